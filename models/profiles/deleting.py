"""Deletes rows with their dependents, keeping a copy among Ebbscope's marks; and puts them back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ..backends.base import quoted
from ..edits import ROWID, Edit, LinksEdit, Row, RowEdit, Value, edit_from_list, edit_to_list
from ..marks import Mark, Marks, mark_edit
from ..plan import Change
from .fetching import CHOSEN_ROWS
from .source import Source
from .sql import Bindings
from .updating import Fresh
from .writing import DATABASE, Links, Writing

_PRUNED, _DELETED = {"status": "pruned"}, {"status": "deleted"}


def _mark_name(source: Source) -> str:
    return f"deleted from {source.table.name}"


def deleted_marks(source: Source, marks: Marks | None) -> dict[str, Mark]:
    return dict(marks.each(_mark_name(source))) if marks else {}


def _saved_edits(mark: Mark) -> list[Edit]:
    return [edit_from_list(it) for it in mark.data["edits"]]


def restoration(source: Source, mark: Mark) -> Change:
    item_id = mark.data["id"]
    edits = [*(it.inverse() for it in reversed(_saved_edits(mark))), mark_edit(_mark_name(source), item_id, mark, None)]
    reason = "Put back the copy that Ebbscope kept."
    return Change(item_id, source.profile.kind, mark.data["text"], reason, _PRUNED, {"status": "active"}, edits)


class Deleter:
    def __init__(self, writing: Writing, earlier: dict[str, Mark], at: int) -> None:
        self._writing = writing
        self._source = writing.source
        self._earlier = earlier
        self._at = at
        self._gone_before: dict[tuple[str, Value], list[Row]] = defaultdict(list)
        """Links that went with their other end. Both copies hold them, so that they return with the last."""
        for edit in (it for mark in earlier.values() for it in _saved_edits(mark) if isinstance(it, LinksEdit)):
            for link in edit.links:
                for other in {link[end] for end in edit.ends} - {edit.item_id}:
                    self._gone_before[edit.table, other].append(link)

    def _holding(self, table: str, selected: Sequence[str], columns: Sequence[str], values: list[Value]) -> list[Any]:
        found = []
        for start in range(0, len(values), CHOSEN_ROWS):
            bindings = Bindings()
            listed = ", ".join(map(bindings.place, values[start : start + CHOSEN_ROWS]))
            where = " OR ".join(f"{quoted(column)} IN ({listed})" for column in columns)
            sql = f"SELECT {', '.join(map(quoted, selected))} FROM {quoted(table)} WHERE {where}"
            found += self._source.database.fetch(sql, bindings)
        return found

    def _link_edits(self, links: Links, rows: Sequence[Row]) -> Iterator[LinksEdit]:
        """Values are paired up as text, since SQLite finds 1 in a column of text that holds '1'."""
        ids: list[Any] = [row[links.refers_to] for row in rows]
        items = self._source.table.name
        names = [*[ROWID] * bool(links.table.rowid), *links.table.types]
        by_end: dict[str, list[Row]] = defaultdict(list)
        ends: set[Value] = set()
        for values in self._holding(links.table.name, names, links.ends, ids):
            link = dict(zip(names, values, strict=True))
            ends.update(link[end] for end in links.ends)
            for end in {str(link[end]) for end in links.ends}:
                by_end[end].append(link)
        there = {str(it) for (it,) in self._holding(items, [links.refers_to], [links.refers_to], list(ends))}
        for item_id in ids:
            own = by_end[str(item_id)]
            dangling = list({link[end] for link in own for end in links.ends if str(link[end]) not in there})
            yield LinksEdit(
                DATABASE, links.table.name, links.ends, items, item_id, own, dangling, True, links.refers_to
            )

    def _to_keep(self, edit: Edit) -> list[Any]:
        if isinstance(edit, LinksEdit):
            edit = edit._replace(links=[*edit.links, *self._gone_before.get((edit.table, edit.item_id), ())])
        return edit_to_list(edit)

    def _change(self, item: Fresh, links: Sequence[LinksEdit], status: str, reason: str) -> Change:
        source, row = self._source, self._writing.row_of(item.raw)
        edits: list[Edit] = [*links, RowEdit(DATABASE, source.table.name, self._writing.key_of(row), row, None)]
        cells = {column.key: value for column, value in zip(source.profile.columns, item.cells, strict=True)}
        copy = Mark(
            self._at, {"id": item.id, "text": item.text, "cells": cells, "edits": list(map(self._to_keep, edits))}
        )
        edits.append(mark_edit(_mark_name(source), item.id, self._earlier.get(item.id), copy))
        return Change(item.id, source.profile.kind, item.text, reason, {"status": status}, _DELETED, edits)

    def _sharing(self, items: Sequence[Fresh], column: str) -> list[int]:
        """Those that do not hold a value of their own there, so that their dependents may be another's too."""
        values = [self._writing.row_of(item.raw)[column] for item in items]
        bindings, table, name = Bindings(), quoted(self._source.table.name), quoted(column)
        sql = f"SELECT min({name}) FROM {table} WHERE {name} IN ({', '.join(map(bindings.place, values))})"
        own = {it for (it,) in self._source.database.fetch(f"{sql} GROUP BY {name} HAVING count(*) = 1", bindings)}
        return [item.row for item, value in zip(items, values, strict=True) if value not in own]

    def deletions(
        self, items: Sequence[Fresh], refused: dict[int, str]
    ) -> Iterator[tuple[int, Callable[[str, str], Change]]]:
        """Each item's row, with what makes its change from its status and a reason. The others go into `refused`."""
        for column in {links.refers_to for links in self._writing.links}:
            refused |= dict.fromkeys(self._sharing(items, column), f"Its {column} is missing, or another row's too.")
        items = [item for item in items if item.row not in refused]
        rows = [self._writing.row_of(item.raw) for item in items]
        for item, *links in zip(items, *(self._link_edits(it, rows) for it in self._writing.links), strict=True):
            yield item.row, partial(self._change, item, links)
