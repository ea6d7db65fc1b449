"""Reads a value for each item of a table, a page at a time, and finds the items' rows in a snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS, Database, quoted
from ebbscope.models.backends.sqlite import is_lock
from ebbscope.models.core.arrays import Ints, columns_of
from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.joined_texts import SEPARATOR, JoinedTexts, count_values
from ebbscope.models.core.page_size import PAGE_CHARACTERS, PageSize, total_length
from ebbscope.models.core.snapshot import Snapshot

from .interface import CellPages, Pages
from .row_cache import Source

_MAX_SEARCHED_AT_ONCE = 2 * PAGE_CHARACTERS
# Before version 14, each query for some blocks would read all of them.
_BLOCK_COUNT = """SELECT pg_relation_size(to_regclass(quote_ident(?))) / current_setting('block_size')::int
    WHERE current_setting('server_version_num')::int >= 140000"""


def _cell_sql(name: str, on_server: bool) -> str:
    """A number is left out on SQLite, where it sorts before all text, and a blob after it. A server escapes a blob."""
    cell = quoted(name)
    if on_server:
        return f"coalesce(CAST({cell} AS TEXT), '')"
    return f"CASE WHEN +{cell} >= '' THEN CASE WHEN +{cell} < x'' THEN {cell} ELSE '\\' END ELSE '' END"


class _Page(NamedTuple):
    rows: Ints
    values: Sequence[Any]
    last_key: Value
    is_last: bool = False


@dataclass
class TableScan:
    """One pass over a table. No lock is held between pages."""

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
    in_large_pages: bool
    """They are a little quicker, but take much memory where long texts follow short ones."""

    def __post_init__(self) -> None:
        self._size = PageSize(PAGE_ROWS) if self.in_large_pages else PageSize()

    @property
    def _from_where(self) -> str:
        return f"FROM {quoted(self.source.table)} WHERE ({self.source.where})"

    def pages(self, lines: Sequence[str] = ()) -> Pages:
        """In the order of the key. If the value is a text, `lines` has SQL for each of its lines, which is quicker."""
        after: list[Value] = []
        is_joined = lines and not self.on_server  # a server would lose the gain in sorting the rows
        while True:
            rest = f"{self._from_where} AND {self.source.key} > ?" if after else self._from_where
            page = self._next_joined(lines, rest, after) if is_joined and self.rows_left else None
            if not (page := page or self._row_by_row(rest, after)):
                return
            if len(page.rows):
                self.rows_left = range(int(page.rows[-1]) + 1, self.rows_left.stop)
            yield page.rows, page.values
            if page.is_last:
                return
            after = [page.last_key]

    def pages_in_any_order(self, lines: Sequence[str]) -> Pages:
        """As `pages`. A server's rows are read as they lie on its disk, which is much quicker than by a random id.

        An update can move a row to a block that has been read. So the rows that were missed are then read by key.
        """
        is_large = self.on_server and len(self.rows_left) > PAGE_ROWS
        found = self.database.rows(_BLOCK_COUNT, [self.source.table]) if is_large else []
        block_count = found[0][0] if found else 0
        if not block_count:  # a table with partitions has none either
            yield from self.pages(lines)
            return
        is_missing, start = np.zeros(len(self.snapshot), np.bool_), 0
        is_missing[self.rows_left.start : self.rows_left.stop] = True
        while start < block_count:
            end = start + max(block_count * self._size.rows // len(self.rows_left), 1)
            joined = self._joined(lines, f"{self._from_where} AND ctid >= '({start},0)' AND ctid < '({end},0)'", ())
            if joined and (rows := self.snapshot.rows_of(joined[0])).min() >= 0 and is_missing[rows].all():
                is_missing[rows] = False
                yield rows, joined[1]
            start = end
        for rows in self._size.pages(np.flatnonzero(is_missing)):
            rest = f"{self._from_where} AND {self.source.key} IN ({','.join('?' * len(rows))})"
            if page := self._row_by_row(rest, self._keys_at(rows)):
                yield page.rows, page.values

    def cells(self, rows: Ints, names: Sequence[str]) -> CellPages:
        """Gives `Store.cell_pages` of some rows, from the columns with those names."""
        selected = [_cell_sql(name, self.on_server) for name in names]
        for page in self._size.pages(rows):
            rest = f"{self._from_where} AND {self.source.key} IN ({','.join('?' * len(page))})"
            joined = self._joined(selected, rest, self._keys_at(page))
            if joined and total_length(joined[1].columns) <= _MAX_SEARCHED_AT_ONCE:
                found = self.snapshot.rows_of(joined[0])
                if np.array_equal(np.sort(found), np.sort(page)):
                    yield found, dict(zip(names, joined[1].columns, strict=True))
                    continue
            joined = None  # frees its texts
            yield page, {}

    def _next_rows(self, keys: Ints) -> Ints | None:
        """The next rows of the snapshot, if they have those keys. They do, unless the store has changed since."""
        start, end = self.rows_left.start, self.rows_left.start + len(keys)
        return np.arange(start, end) if np.array_equal(keys, self.snapshot.keys[start:end]) else None

    def _row_by_row(self, rest: str, parameters: Sequence[Value]) -> _Page | None:
        source, limit = self.source, self._size.rows
        selected = ", ".join([f"{source.key} AS _key", quoted(self.id_column), *source.columns])
        if not (found := self.database.rows(f"SELECT {selected} {rest} ORDER BY 1 LIMIT {limit}", parameters)):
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

    def _keys_at(self, rows: Ints) -> list[Value]:
        """The rows' values of `Source.key`."""
        keys = self.snapshot.stored.locators[rows].tolist()
        return [key.decode() if isinstance(key, bytes) else key for key in keys]

    def _next_joined(self, lines: Sequence[str], rest: str, after: Sequence[Value]) -> _Page | None:
        """None if the next rows cannot be joined, or are not those of the snapshot."""
        (last_key,) = self._keys_at(np.array([self.rows_left[: self._size.rows][-1]]))
        joined = self._joined(lines, f"{rest} AND {self.source.key} <= ?", [*after, last_key])
        rows = self._next_rows(joined[0]) if joined else None
        return _Page(rows, joined[1], last_key) if joined and rows is not None else None

    def _joined(self, lines: Sequence[str], rest: str, parameters: Sequence[Value]) -> tuple[Ints, JoinedTexts] | None:
        """Has the database join the ids of some rows into one string, and each of their columns into another.

        Returns their entries in `Snapshot.keys` and their texts, or None if they cannot be split again for certain.
        """
        join = "string_agg" if self.on_server else "group_concat"
        joined = (f"{join}({sql}, '{SEPARATOR}')" for sql in (f"CAST({quoted(self.id_column)} AS TEXT)", *lines))
        try:
            found = self.database.rows(f"SELECT count(*), {', '.join(joined)} {rest}", parameters)
        except EbbscopeError as error:
            if is_lock(error):
                raise
            return None  # The texts may be too long to be joined. Any other error comes again.
        count, joined_ids, *columns = (value or "" for value in found[0]) if found else (0, "")
        ids = joined_ids.split(SEPARATOR)
        if {len(ids), *map(count_values, columns)} != {count}:
            return None
        self._size.adjust(columns)
        return self.keys_of(ids, ()), JoinedTexts(columns, len(ids))
