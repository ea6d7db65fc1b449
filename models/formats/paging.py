"""Keeps the pages of a store's tables, so that after a commit only those whose sums have changed are read again.

Sums can miss a change. So each page stays in doubt until it has been read since the last commit, which `reread` does.
"""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from ..backends.base import PAGE_ROWS, Database, quoted
from ..edits import Value
from ..errors import EbbscopeError
from ..progress import Progress

Part = TypeVar("Part")
_NEVER = object()


class Source(NamedTuple):
    """A table, with SQL for what is read of it."""

    table: str
    key: str
    """A unique column, which leads each row."""
    columns: str
    sums: str
    sums_are_proof: bool = False
    """They change with every write, as those of row versions do."""


@dataclass(eq=False)
class Page(Generic[Part]):
    """The rows with keys above `after` and up to `last`. None leaves that end open."""

    source: Source
    after: Value
    last: Value
    sums: Any
    part: Part
    """What the format makes of the rows. It compares by value."""
    summed_at: Hashable
    read_at: Hashable
    """Both are tokens of the database, taken before the query."""
    turn: float


class Pager(Generic[Part]):
    """`pages` is a whole store as it was last read. The format sets it once a read has succeeded."""

    def __init__(self, database: Database, tables: Sequence[str]) -> None:
        self._database = database
        self._tables = tables
        self._token: Hashable = _NEVER
        self._corrections = 0
        self.pages: list[Page[Part]] = []

    def token(self) -> Hashable:
        """Also changes when `reread` has found a page to be wrong."""
        return self._database.token(self._tables), self._corrections

    def _select(self, source: Source, what: str, after: Value, last: Value, ending: str = "") -> list[Any]:
        bounds = {f"{source.key} {sign} ?": it for sign, it in ((">", after), ("<=", last)) if it is not None}
        sql = f"SELECT {what} FROM {quoted(source.table)} WHERE {' AND '.join(bounds) or 'TRUE'} {ending}"
        return self._database.rows(sql, list(bounds.values()))

    def _rows(self, source: Source, after: Value, last: Value, order: str = "") -> list[Any]:
        return self._select(source, f"{source.key} AS _key, {source.columns}", after, last, f"ORDER BY 1 {order}")

    def _sums(self, source: Source, after: Value, last: Value) -> list[Any]:
        """With the page's last row, which shows when rows have been renumbered or the file is another."""
        return self._select(source, source.sums, after, last) + self._rows(source, after, last, "DESC LIMIT 1")

    def read(
        self, sources: Sequence[Source], convert: Callable[[Source, list[Any]], Part], quickly: bool
    ) -> Iterator[Page[Part]]:
        token = self._token = self._database.token(self._tables)
        for source in sources:
            known = [page for page in self.pages if quickly and page.source == source]
            for page in known or [None]:
                if page and self._still_holds(page, token):
                    yield page
                    continue
                for after, last in self._ranges(source, *((page.after, page.last) if page else (None, None))):
                    sums = self._sums(source, after, last)  # first, so that a commit in between shows
                    part = convert(source, self._rows(source, after, last))
                    yield Page(source, after, last, sums, part, token, token, time.monotonic())

    def _ranges(self, source: Source, after: Value, last: Value) -> Iterator[tuple[Value, Value]]:
        ending = f"ORDER BY 1 LIMIT 2 OFFSET {PAGE_ROWS - 1}"
        while len(ends := self._select(source, source.key, after, last, ending)) == 2:
            yield after, ends[0][0]
            after = ends[0][0]
        yield after, last

    def _still_holds(self, page: Page[Part], token: Hashable) -> bool:
        """The last page of a table is always read: new rows go there, and so do rowids that are used again."""
        if page.summed_at != token:
            if page.last is None or self._sums(page.source, page.after, page.last) != page.sums:
                return False
            page.summed_at = token
            page.read_at = token if page.source.sums_are_proof else page.read_at
        return True

    @property
    def is_in_doubt(self) -> bool:
        return any(page.read_at != self._token for page in self.pages)

    def reread(self, convert: Callable[[Source, list[Any]], Part], progress: Progress, seconds: float) -> None:
        """Those that have waited longest come first, so that every page gets its turn while the host keeps writing."""
        token, until = self._token, time.monotonic() + seconds
        for page in sorted((page for page in self.pages if page.read_at != token), key=lambda page: page.turn):
            progress.check()
            try:
                holds = convert(page.source, self._rows(page.source, page.after, page.last)) == page.part
            except EbbscopeError:  # the next read meets it too, and reports it
                holds = False
            if not holds:
                page.sums, page.summed_at = None, _NEVER
                self._corrections += 1
            page.read_at, page.turn = token, time.monotonic()
            if page.turn >= until:
                break
