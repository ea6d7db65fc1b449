"""Keeps the pages of a profile's table, so that after a commit only those that have changed are read again."""

import re
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ebbscope.models.backends.base import quoted
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import row_cache
from ebbscope.models.formats.common.row_cache import RowCache, Span, checksum_sql
from ebbscope.models.formats.common.table_pages import TablePage

from .fetch import Fetcher
from .guarded_database import GuardedDatabase
from .loader import page_of
from .source import Source, Table

_REAL_TYPE = re.compile("REAL|FLOA|DOUB", re.IGNORECASE)
_SUB_QUERY = re.compile(r"\bSELECT\b", re.IGNORECASE)
_SLOW_START_SECONDS = 0.003


class PageCache:
    """For a table with a key. The checksums cover the columns of that table which the profile's SQL reads.

    They run none of that SQL, so a change in another table that a sub-query reads is found only by `reread`.
    """

    def __init__(self, database: GuardedDatabase) -> None:
        self._rows = RowCache[TablePage](database, ())
        self._fetcher: Fetcher | None = None
        """That of the last read, if it has succeeded."""
        self._is_slow_to_start = False

    def token(self) -> Hashable:
        return self._rows.token()

    @property
    def is_in_doubt(self) -> bool:
        return self._fetcher is not None and self._rows.is_in_doubt

    def pages(
        self, source: Source, size: int, between_queries: Callable[[Callable[[], TablePage]], None]
    ) -> Iterator[TablePage]:
        """Slow SQL takes many queries for a page. `between_queries` gets a function that returns the rows so far."""
        fetcher, table = Fetcher(source), source.table
        expressions = source.id, source.where, *source.cells
        checksum = _checksum_sql(table, {name for expression in expressions for name in expression.reads})
        rows = row_cache.Source(table.name, source.locator[0], (), checksum, depends_on=expressions)
        earlier, self._fetcher = self._fetcher, None
        if earlier is None:
            self._is_slow_to_start = _is_slow_to_start(fetcher)
        elif self._is_slow_to_start:
            fetcher.continue_from(earlier)
        if self._is_slow_to_start:
            size = 0  # The pages then stay large, so that there are few queries.
        cached = []
        for page in self._rows.read([rows], lambda _, span: _read(fetcher, span, between_queries), True, size):
            cached.append(page)
            yield page.content
        self._rows.pages, self._fetcher = cached, fetcher

    def reread(self, progress: Progress, seconds: float) -> None:
        if fetcher := self._fetcher:
            self._rows.reread(lambda _, span: _read(fetcher, span, lambda _: None), progress, seconds)


def _checksum_sql(table: Table, names: set[str]) -> str:
    reals = sorted(name for name in names if _REAL_TYPE.search(table.types[name]))
    if table.rowid:
        return checksum_sql(sorted(names.difference(reals)), reals)
    # With no rowid to weight them by, their squares show a step in one row that makes up for a step in another.
    sums = (f"total({name}), total({name} * {name})" for name in map(quoted, reals))
    return ", ".join([checksum_sql(sorted(names.difference(reals).union(table.primary_key))), *sums])


def _is_slow_to_start(fetcher: Fetcher) -> bool:
    """Whether a query takes long even for one row, as it does when a sub-query scans a whole table."""
    source = fetcher.source
    has_sub_query = any(_SUB_QUERY.search(each.sql) for each in (source.id, source.where, *source.cells))
    return has_sub_query and fetcher.seconds_for_one_row([source.id, *source.cells]) > _SLOW_START_SECONDS


def _read(fetcher: Fetcher, span: Span, between_queries: Callable[[Callable[[], TablePage]], None]) -> TablePage:
    source, rows = fetcher.source, list[Any]()

    def page() -> TablePage:
        locators, (ids, *cells) = fetcher.split(rows) if rows else ((), [()] * (1 + len(source.cells)))
        return page_of(source, locators, ids, cells)

    for fetched in fetcher.keyed_pages([source.id, *source.cells], span):
        if rows:
            between_queries(page)
        rows += fetched
    return page()
