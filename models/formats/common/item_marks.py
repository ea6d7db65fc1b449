"""Marks that any item of any store can have, such as a pin, and how each stays with its own item."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import RowEdit, dump_exactly, load_exactly
from ebbscope.models.core.ids import Name
from ebbscope.models.core.instants import DAY, NO_TIME
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.local_data.marks import Mark, Marks, mark_edit

from .interface import Label
from .store import Store

PIN_MARK = "pin"


def marked_items(marks: Marks, mark: str) -> dict[Name, Mark]:
    return {tuple(load_exactly(name)): found for name, found in marks.each(mark)}


def item_mark_edit(mark: str, name: Name, old: Mark | None, new: Mark | None) -> RowEdit:
    return mark_edit(mark, dump_exactly(name), old, new)


def each_label(store: Store, snapshot: Snapshot, rows: Ints) -> Iterator[Label]:
    """Gives `Store.labels` of any number of rows, a page at a time."""
    size = PageSize()
    for page in size.pages(rows):
        labels = store.labels(snapshot, page)
        size.adjust(label.text for label in labels)
        yield from labels


def labelled(store: Store, snapshot: Snapshot, rows: Ints) -> Iterator[tuple[int, Name, Label]]:
    """Each of those rows that is still in the store, with its name and its label."""
    for row, label in zip(map(int, rows), each_label(store, snapshot, rows), strict=True):
        if label.id:
            yield row, (snapshot.kind[row], label.id), label


def text_checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


class ItemStamp(NamedTuple):
    """Tells an item whose id is a number from a later one that is given the same number."""

    created: int
    text_checksum: int

    @classmethod
    def of(cls, snapshot: Snapshot, row: int, label: Label) -> "ItemStamp":
        return cls(int(snapshot.created[row]), text_checksum(label.text))

    @property
    def _has_exact_time(self) -> bool:
        return self.created != NO_TIME and self.created % DAY != 0

    def is_surely(self, other: "ItemStamp") -> bool:
        return self.text_checksum == other.text_checksum or (self.created == other.created and self._has_exact_time)

    def may_be(self, other: "ItemStamp") -> bool:
        """Without an exact time of creation, a reworded item cannot be told from a new one."""
        return self.is_surely(other) or self.created == other.created or NO_TIME in (self.created, other.created)


def may_be_same_item(saved: Sequence[int] | None, marked_at: int, found: ItemStamp) -> bool:
    """For a mark with no stamp, only the creation time tells. A day's margin allows for a time in an unknown zone."""
    return ItemStamp(*saved).may_be(found) if saved else found.created <= marked_at + DAY
