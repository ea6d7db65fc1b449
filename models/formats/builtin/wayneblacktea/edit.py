"""Changes one item's wording, tags or importance by a plain update, which wayneblacktea's triggers index."""

import json
from collections.abc import Iterator
from typing import Any

from ebbscope.models.core.edits import Row, RowEdit, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change
from ebbscope.models.formats.common.edit_action import ItemEditor, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.table_loader import Table
from ebbscope.models.formats.common.tables import DATABASE

from .decay import DecayColumns
from .schema import ATOM, AUDIT_TRAIL, DECISION, KNOWLEDGE, TABLES, words_of


class EditPlanner(ItemEditor):
    def skip_reason(self, item: Item) -> str:
        return AUDIT_TRAIL if item.kind == DECISION.kind else super().skip_reason(item)

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        table, row = TABLES[item.kind], item.data
        columns = {"text": table.title, "tags": "tags"}
        if table is not ATOM:
            columns |= {"content": "content", "importance": "importance"}
        if lacking := [name for name in wanted if columns.get(name) not in row]:
            raise EbbscopeError(f"This {table.kind} has no {lacking[0]} to change.")
        changed = [name for name, value in wanted.items() if not _holds(row, columns[name], value)]
        if not changed:
            return None
        new: Row = {columns[name]: wanted[name] for name in changed}
        if "tags" in changed:
            new["tags"] = self._stored_tags(table, wanted["tags"])
        if "updated_at" in row:
            new["updated_at"] = self.snapshot.extra.stamp(self.request.at)
        before, after = ({name: _shown(cells, columns[name]) for name in changed} for cells in (row, new))
        if "importance" in changed:
            before["strength"], after["strength"] = self._strength(row)[0], self._strength(row | new)[0]
        self.warnings += self._warnings(table, row, new)
        edit = RowEdit(DATABASE, table.name, {"id": item.id}, {name: row[name] for name in new}, new)
        return item.change(what_changes(changed), before, after, [edit])

    def _stored_tags(self, table: Table, tags: tuple[str, ...]) -> Any:
        """Spelled as the database gives them back, or undo would take them for a change by the agent."""
        as_json = json.dumps(tags, ensure_ascii=False, separators=(",", ":"))
        if self.snapshot.extra.is_sqlite:
            return as_json
        sql = "?::jsonb::text" if table is ATOM else "ARRAY(SELECT jsonb_array_elements_text(?::jsonb))::text"
        return self.reader.database.rows(f"SELECT {sql}", [as_json])[0][0]

    def _strength(self, row: Row) -> tuple[float, bool]:
        """The strength, and whether the daily job takes the item."""
        decay = DecayColumns.of_rows([row], self.snapshot.extra.is_sqlite)
        strength = decay.strength(self.request.at)
        return float(strength[0]), bool(decay.due(self.request.at, strength)[0])

    def _warnings(self, table: Table, row: Row, new: Row) -> Iterator[str]:
        if new.keys() & {"title", "content"} and table is KNOWLEDGE:
            yield "Its embedding goes stale: wayneblacktea's search by meaning will still go by the old wording."
            if self._has_children(KNOWLEDGE, row) or self._has_children(ATOM, row):
                yield "The sections and atoms that were made from it keep their wording."
        if self.snapshot.extra.fades(table) and self._strength(row | new)[1]:
            yield "The next daily job will archive it. An edit is not a recall."

    def _has_children(self, table: Table, parent: Row) -> bool:
        if "parent_id" not in self.snapshot.extra.columns.get(table, ()):
            return False
        sql = f"SELECT 1 FROM {table.name} WHERE parent_id = ? LIMIT 1"
        return bool(self.reader.database.rows(sql, [parent["id"]]))


def _holds(row: Row, column: str, value: Any) -> bool:
    """Tags that only read the same may not be JSON, which stops the daily job, so those count as different."""
    if column == "tags":
        return as_text(row[column]).startswith(("[", "{")) and words_of(row[column]) == value
    return bool(row[column] == value)


def _shown(row: Row, column: str) -> str | int | float | None:
    value = row[column]
    if column == "tags":
        return ", ".join(words_of(value))
    return as_text(value) if isinstance(value, bytes) else value
