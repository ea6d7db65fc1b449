"""Finds the items that have a pin or a Keep, also when the store has reused or changed their numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from ebbscope.models.core import ids
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import RowEdit
from ebbscope.models.core.ids import Name
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.item_marks import (
    ItemStamp,
    item_mark_edit,
    labelled,
    marked_items,
    may_be_same_item,
)
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.marks import Mark, Marks
from ebbscope.models.local_data.number_history import NumberHistory


class MarkedItems:
    """The marks of one name, as they are saved now. A mark on a numbered item has a second one with its stamp."""

    def __init__(self, marks: Marks, mark: str) -> None:
        self._mark = mark
        self._stamp_mark = f"stamp of {mark}"
        self.saved: Mapping[Name, Mark] = marked_items(marks, mark)
        self._stamps = marked_items(marks, self._stamp_mark)
        self._numbers = NumberHistory(marks.backend.path.parent)

    def rows(self, store: Store, snapshot: Snapshot, names: Sequence[Name]) -> Ints:
        """The rows of the items that have these marks, without those that only have a marked item's number."""
        others = snapshot.rows_named(name for name in names if not ids.is_number(name[1]))
        return np.concatenate([others, np.array(list(self._numbered(store, snapshot, names)), np.int64)])

    def _numbered(self, store: Store, snapshot: Snapshot, names: Sequence[Name]) -> dict[int, Name]:
        """The name that each marked row was saved under. A deleted row may have come back under another number."""
        numbers = {name: self._numbers.in_any_table(int(name[1])) for name in names if ids.is_number(name[1])}
        rows = snapshot.rows_named({(kind, str(number)) for (kind, _), each in numbers.items() for number in each})
        present = {
            label.id: (row, ItemStamp.of(snapshot, row, label)) for row, _, label in labelled(store, snapshot, rows)
        }
        found: dict[int, Name] = {}
        for name, each in numbers.items():
            saved = self._stamps[name].data if name in self._stamps else None
            candidates = [present[str(number)] for number in each if str(number) in present]
            same = [row for row, stamp in candidates if saved and ItemStamp(*saved).is_surely(stamp)]
            if not same and name[1] in present and may_be_same_item(saved, self.saved[name].at, present[name[1]][1]):
                same = [present[name[1]][0]]
            found |= dict.fromkeys(same[:1], name)
        return found

    def saved_names(self, store: Store, snapshot: Snapshot, names: Mapping[int, Name]) -> list[Name]:
        """The name under which each row's mark was saved, since its kind or its id may have changed."""
        numbered = self._numbered(store, snapshot, list(self.saved))

        def saved_name(row: int, name: Name) -> Name:
            alike = (other for other in self.saved if other[1] == name[1] or other[1].count("/") > 1)
            return next((other for other in alike if row in snapshot.rows_named([other])), name)

        return [
            numbered.get(row) or (name if name in self.saved else saved_name(row, name)) for row, name in names.items()
        ]

    def edits(self, name: Name, new: Mark | None, stamp: ItemStamp) -> list[RowEdit]:
        """What gives an item this mark, or with None takes its mark away."""
        new_stamp = Mark(new.at, stamp) if new and ids.is_number(name[1]) else None
        changes = (self._mark, self.saved.get(name), new), (self._stamp_mark, self._stamps.get(name), new_stamp)
        return [item_mark_edit(mark, name, old, new) for mark, old, new in changes if old or new]
