"""Reads a value for each item of a table, a page at a time, and finds the items' rows in a snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS, Database, quoted
from ebbscope.models.backends.sqlite import is_lock
from ebbscope.models.core.arrays import Ints, columns_of
from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.joined_texts import SEPARATOR, JoinedTexts, count_values
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.snapshot import Snapshot

from .interface import Pages
from .row_cache import Source


class _Page(NamedTuple):
    rows: Ints
    values: Sequence[Any]
    last_key: Value
    is_last: bool = False


@dataclass
class TableScan:
    """One pass over a table, in the order of its key. No lock is held between pages."""

    database: Database
    on_server: bool
    source: Source
    """Its `columns` give each item's value."""
    id_column: str
    snapshot: Snapshot
    rows_left: range
    """The table's rows in the snapshot that come after the last page."""
    keys_of: Callable[[Sequence[Value], Sequence[Value]], Ints]
    """Gives the entries in `Snapshot.keys` for some ids and their values of `Source.key`."""
    _size: PageSize = field(default_factory=lambda: PageSize(PAGE_ROWS))

    def pages(self, lines: Sequence[str] = ()) -> Pages:
        """`lines` has SQL for each line of the value, if that is a text. It is then read several times as fast."""
        source, after = self.source, list[Value]()
        while True:
            rest = f"FROM {quoted(source.table)} WHERE ({source.where})" + (f" AND {source.key} > ?" if after else "")
            page = self._joined(lines, rest, after) if lines and self.rows_left else None
            if not (page := page or self._row_by_row(rest, after)):
                return
            if len(page.rows):
                self.rows_left = range(int(page.rows[-1]) + 1, self.rows_left.stop)
            yield page.rows, page.values
            if page.is_last:
                return
            after = [page.last_key]

    def _next_rows(self, keys: Ints) -> Ints | None:
        """The next rows of the snapshot, if they have those keys. They do, unless the store has changed since."""
        start, end = self.rows_left.start, self.rows_left.start + len(keys)
        return np.arange(start, end) if np.array_equal(keys, self.snapshot.keys[start:end]) else None

    def _row_by_row(self, rest: str, after: Sequence[Value]) -> _Page | None:
        selected, limit = f"{self.source.key} AS _key, {quoted(self.id_column)}, {self.source.columns}", self._size.rows
        if not (found := self.database.rows(f"SELECT {selected} {rest} ORDER BY 1 LIMIT {limit}", after)):
            return None
        locators, ids, *columns = columns_of(found)
        self._size.adjust(chain(*columns))
        values, keys = (
            columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)),
            self.keys_of(ids, locators),
        )
        if (rows := self._next_rows(keys)) is None:
            rows = self.snapshot.rows_of(keys)
            rows, values = rows[rows >= 0], list(compress(values, (rows >= 0).tolist()))
        return _Page(rows, values, locators[-1], len(found) < limit)

    def _joined(self, lines: Sequence[str], rest: str, after: Sequence[Value]) -> _Page | None:
        """Has the database join the ids of the next rows into one string, and each of their columns into another.

        None if those cannot be split again for certain, or if the rows are not those of the snapshot.
        """
        last_key = self.snapshot.stored.locators[self.rows_left[: self._size.rows][-1]].item()
        last_key = last_key.decode() if isinstance(last_key, bytes) else last_key
        join, rest = "group_concat", f"{rest} AND {self.source.key} <= ?"
        if self.on_server:  # its rows do not lie in the order of the key
            join, rest = "string_agg", f"FROM (SELECT * {rest} ORDER BY {self.source.key}) AS page"
        joined = (f"{join}({sql}, '{SEPARATOR}')" for sql in (f"CAST({quoted(self.id_column)} AS TEXT)", *lines))
        try:
            found = self.database.rows(f"SELECT count(*), {', '.join(joined)} {rest}", [*after, last_key])
        except EbbscopeError as error:
            if is_lock(error):
                raise
            return None  # The texts may be too long to be joined. Any other error comes again.
        count, joined_ids, *columns = (value or "" for value in found[0]) if found else (0, "")
        ids = joined_ids.split(SEPARATOR)
        if {len(ids), *map(count_values, columns)} != {count} or (
            rows := self._next_rows(self.keys_of(ids, ()))
        ) is None:
            return None
        self._size.adjust(columns)
        return _Page(rows, JoinedTexts(columns, len(ids)), last_key)
