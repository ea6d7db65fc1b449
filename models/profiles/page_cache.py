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
from .source import Source

_REAL_TYPE = re.compile("REAL|FLOA|DOUB", re.IGNORECASE)
_SUB_QUERY = re.compile(r"\bSELECT\b", re.IGNORECASE)


class PageCache:
    """For a table with a rowid. The checksums cover the columns of that table which the profile's SQL reads.

    They run none of that SQL, so a change in another table that a sub-query reads is found only by `reread`.
    """

    def __init__(self, database: GuardedDatabase) -> None:
        self._rows = RowCache[TablePage](database, ())
        self._source: Source | None = None

    def token(self) -> Hashable:
        return self._rows.token()

    @property
    def is_in_doubt(self) -> bool:
        return self._rows.is_in_doubt

    def pages(
        self, source: Source, size: int, between_queries: Callable[[Callable[[], TablePage]], None]
    ) -> Iterator[TablePage]:
        """Slow SQL takes many queries for a page. `between_queries` gets a function that returns the rows so far."""
        fetcher, table, expressions = Fetcher(source), source.table, (source.id, source.where, *source.cells)
        names = sorted({name for expression in expressions for name in expression.reads})
        reals = [name for name in names if _REAL_TYPE.search(table.types[name])]
        checksum = checksum_sql([name for name in names if name not in reals], reals)
        rows = row_cache.Source(table.name, quoted(table.rowid), (), checksum, depends_on=expressions)
        if any(_SUB_QUERY.search(expression.sql) for expression in expressions):
            size = 0  # It may scan a whole table for each page, so the pages stay large.
        cached = []
        for page in self._rows.read([rows], lambda _, span: _read(fetcher, span, between_queries), True, size):
            cached.append(page)
            yield page.content
        self._rows.pages, self._source = cached, source

    def reread(self, progress: Progress, seconds: float) -> None:
        if self._source:
            fetcher = Fetcher(self._source)
            self._rows.reread(lambda _, span: _read(fetcher, span, lambda _: None), progress, seconds)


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
