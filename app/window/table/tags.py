"""The items' tags, for their column and their views. They are put together after the table is shown."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Categories, Floats, Ints
from ebbscope.models.core.folded_text import as_name
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.store import Store
from ebbscope.models.query.text_search import alphabetical_ranks

MAX_LISTED = 20
_MAX_IN_A_CELL = 100
_SLOW_SECONDS, _REST_FACTOR = 1.0, 4


@dataclass(frozen=True, eq=False)
class TagIndex:
    """One entry for each tag of each item, in the order of the rows. Tags that a search takes as equal are one."""

    keys: Ints
    """Those of the snapshot that `rows` belong to."""
    rows: Ints
    codes: Ints
    labels: tuple[str, ...]

    @classmethod
    def read(cls, store: Store, snapshot: Snapshot, progress: Progress) -> "TagIndex":
        rows, words = store.tag_arrays(snapshot, progress)
        names = Categories.of(as_name(label).strip() for label in words.labels)
        first_spellings = np.unique(names.codes, return_index=True)[1]
        has_name = ~names.matching("")[words.codes]
        count = max(len(names.labels), 1)
        pairs = np.sort(rows[has_name] * count + names.codes[words.codes[has_name]])
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        labels = tuple(words.labels[code] for code in first_spellings.tolist())
        return cls(snapshot.keys, pairs // count, pairs % count, labels)

    def moved_to(self, snapshot: Snapshot) -> "TagIndex":
        """The same tags on the rows of another snapshot, to show until its own have been read."""
        if self.keys is snapshot.keys or not len(self.rows):
            return self
        if np.array_equal(snapshot.keys[: len(self.keys)], self.keys):
            return TagIndex(snapshot.keys, self.rows, self.codes, self.labels)
        rows = snapshot.rows_of(self.keys)[self.rows]
        order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        return TagIndex(snapshot.keys, rows[order], self.codes[order], self.labels)

    @cached_property
    def totals(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.labels))

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.totals))

    @cached_property
    def most_common(self) -> dict[str, Ints]:
        """The rows of each tag that the sidebar lists."""
        codes = np.argsort(-self.totals, kind="stable")[: min(MAX_LISTED, self.count)].tolist()
        return {self.labels[code]: self.rows[self.codes == code] for code in codes}

    def rows_with(self, tag: str) -> Ints:
        if tag in self.most_common:
            return self.most_common[tag]
        return self.rows[self.codes == self.labels.index(tag)] if tag in self.labels else NO_ROWS

    def text(self, row: int) -> str:
        start, end = np.searchsorted(self.rows, (row, row + 1))
        return ", ".join(sorted((self.labels[code] for code in self.codes[start:end][:_MAX_IN_A_CELL]), key=as_name))

    def sort_values(self, size: int, progress: Progress) -> Floats:
        """By each item's first tag in the alphabet. NaN where it has none."""
        ranks = alphabetical_ranks([(np.arange(len(self.labels)), list(self.labels))], len(self.labels), progress)
        values = np.full(size, np.nan)
        np.fmin.at(values, self.rows, ranks[self.codes].astype(np.float64))
        return values


class TagReader:
    """Reads the tags after each reload. After a slow read it rests, or a busy agent would keep it reading."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rests_until = 0.0

    def read(self, snapshot: Snapshot, progress: Progress) -> TagIndex:
        while (start := time.monotonic()) < self._rests_until:
            progress.check()
            time.sleep(0.05)
        tags = TagIndex.read(self._store, snapshot, progress)
        _ = tags.most_common  # fills the cache here, so that the table's worker need not
        if (seconds := time.monotonic() - start) > _SLOW_SECONDS:
            self._rests_until = time.monotonic() + _REST_FACTOR * seconds
        return tags


NO_TAGS = TagIndex(NO_ROWS, NO_ROWS, NO_ROWS, ())
