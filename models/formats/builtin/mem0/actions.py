"""Prunes, restores and edits mem0's memories. Each action writes only rows of `points`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ebbscope.models.core.compressed_list import compressed_beside
from ebbscope.models.core.edits import Edit, Row, RowEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import CHOSEN, Change, LazyEdits, Plan
from ebbscope.models.formats.common.edit_action import ItemEditor, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner, Skip
from ebbscope.models.formats.common.records import DeleteRecords, Record, RestoreRecords
from ebbscope.models.formats.common.rewrite import NOTHING_TO_REWRITE, REWRITE, rewritten_text

from .inert_pickle import Unreadable
from .memories import OWNERS, spelled_out
from .point import with_changes
from .qdrant import POINTS

_STOP_FIRST = "Stop the program that uses mem0 first. Ebbscope writes nothing while that has the store open."
_CHANGED = "mem0 has changed or deleted it since the store was read."


class _PointPlanner(Planner):
    note = ""
    """What mem0 will do after the action."""

    def cells(self, record: Record) -> list[tuple[Any, bytes]]:
        """The memory's rows, the one that counts first. Their vectors are not kept in memory, so they are read now."""
        collection = self.reader.qdrant.collection(record.fields["collection"])
        cells = [(row.key, collection.point_at(row.key)) for row in record.data]
        if [hash(cell) for _, cell in cells] != [row.digest for row in record.data]:
            raise Skip(_CHANGED)
        return cells

    def finish(self, plan: Plan) -> Plan:
        return replace(plan, warnings=(*plan.warnings, *filter(None, (_STOP_FIRST, self.note)))) if len(plan) else plan


class Prune(_PointPlanner, DeleteRecords):
    """Setting `expiration_date` would not do: an expired memory still pushes others out of mem0's search results."""

    note = "mem0 can learn a pruned fact again, under a new id, from the last 10 chat messages that it keeps."

    def skip_reason(self, item: Item) -> str:
        """An expired memory counts as pruned, but is still there to be deleted."""
        return super().skip_reason(item) if item.is_copy else ""

    def removal(self, record: Record) -> Sequence[Edit]:
        """An outdated row of the same memory goes too, or it would count again."""
        collection, cells = record.fields["collection"], compressed_beside(record.text, self.cells(record))
        return LazyEdits(
            lambda: [RowEdit(POINTS, collection, {"id": key}, {"point": cell}, None) for key, cell in cells()]
        )


class Restore(_PointPlanner, RestoreRecords):
    def skip_reason(self, item: Item) -> str:
        if self.snapshot.pruned[item.row] and not item.is_copy:
            return "It has expired. Only your program can give it another expiration date."
        return super().skip_reason(item)


class _TextPlanner(_PointPlanner):
    note = "mem0 will give the new text, but find it by the meaning of the old one, which its history.db keeps."

    def change(self, item: Item, reason: str, changes: dict[str, Any]) -> Change:
        """`changes` has new values for keys of the payload."""
        key, cell = self.cells(item.data)[0]
        try:
            point = with_changes(cell, changes)
        except Unreadable as fault:
            raise Skip(f"This memory cannot be edited, because its row is {fault}.") from None
        payload = {**item.data.fields["metadata"], "data": item.text}
        before, after = (
            {"text" if name == "data" else name: spelled_out(values[name]) for name in changes}
            for values in (payload, changes)
        )
        # The texts are spelled out beside the pickles, so that a purge finds a secret in them.
        old: Row = {"point": cell, "text": spelled_out(before)}
        new: Row = {"point": point, "text": spelled_out(after)}
        edit = RowEdit(POINTS, item.data.fields["collection"], {"id": key}, old, new)
        return item.change(reason, before, after, [edit])


class Reword(_TextPlanner, ItemEditor):
    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        if (text := wanted["text"]) == item.text:
            return None
        try:
            return self.change(item, what_changes(["text"]), {"data": text})
        except Skip as skip:
            raise EbbscopeError(str(skip)) from None


class RewritePlanner(_TextPlanner):
    """Takes a secret or hidden characters out of the text and the metadata. Whose memory it is never changes."""

    def plan_item(self, item: Item) -> Change:
        rewrite, changes = self.request.options[REWRITE][item.row], {}
        for name, value in {**item.data.fields["metadata"], "data": item.text}.items():
            if name not in OWNERS and (new := rewritten_text(spelled_out(value), rewrite)) != spelled_out(value):
                changes[name] = new if isinstance(value, str) else json.loads(new)
        if not changes:
            raise Skip(NOTHING_TO_REWRITE)
        return self.change(item, CHOSEN, changes)
