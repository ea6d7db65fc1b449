"""Keeps the pages of a store's tables, so that after a commit only those with a new checksum are read again.

A checksum can miss a change. So each page stays in doubt until `reread` has read it since the last commit.
"""

import json
import marshal
import time
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, pairwise, starmap
from typing import Any, Generic, NamedTuple, TypeVar

from xxhash import xxh3_64_intdigest

from ebbscope.models.backends.base import PAGE_ROWS, Database, quoted
from ebbscope.models.backends.joined_columns import JoinedColumns, Numbers
from ebbscope.models.backends.parallel_reads import read_ahead
from ebbscope.models.backends.sqlite import is_lock
from ebbscope.models.core.arrays import columns_of
from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.page_size import total_length
from ebbscope.models.core.progress import Progress

_MIN_PAGE_ROWS = 1000
_PAGES_WANTED = 100
_SAMPLE_ROWS = 10
_MAX_PAGE_CHARACTERS = 10_000_000
_NEVER = object()
_NEVER_EQUAL = float("nan")
_ROW_VERSIONS = "count(*), sum(xmin::text::bigint), min(tableoid::bigint)"


class Source(NamedTuple):
    """A table, with SQL for what is read of it."""

    table: str
    key: str
    """A unique column, which leads each row."""
    columns: tuple[str, ...]
    """Empty if the reader makes its own queries. The checksum must then cover the ids."""
    checksum: str
    """See `Query.checksum`. Empty on PostgreSQL, where the rows' versions are summed, which every write changes."""
    where: str = "TRUE"
    """Spans and checksums go by all rows, so that the sources of one table can share them."""
    depends_on: Hashable = None
    """Whatever else goes into its pages. When it changes, all of them are read again."""
    joined: Numbers | None = None
    """See `Query.joined`."""


class Span(NamedTuple):
    """The keys from `start` and below `end`. None leaves that side open."""

    start: Value
    end: Value


Page = TypeVar("Page")
"""What a reader makes of a span of rows. It must compare by value."""
ReadPage = Callable[[Source, Span], Page]
Checksums = Callable[[Database, Span], Any]


def checksum_sql(columns: Iterable[str], reals: Iterable[str] = ()) -> str:
    """A checksum of columns of any type, on SQLite. `reals` are summed instead, since they are slow to write as text.

    They are weighted by the rowid, so that a step in one row does not make up for a step in another.
    """
    joined = (f"CAST(group_concat({quoted(name)}) AS BLOB)" for name in columns)
    return ", ".join(["count(*)", *joined, *(f"total({quoted(name)} * _rowid_)" for name in reals)])


@dataclass(eq=False)
class CachedRows(Generic[Page]):
    """One page of a table, with what is needed to tell whether it is still up to date."""

    source: Source
    span: Span
    checksum: Any
    content: Page
    summed_at: Hashable
    read_at: Hashable
    """Both are tokens of the database, taken before the query."""
    waits_since: float
    """When it was last read, by the monotonic clock."""


class RowCache(Generic[Page]):
    """`pages` is a whole store as it was last read. The reader sets it once a read has succeeded."""

    def __init__(self, database: Database, tables: Sequence[str]) -> None:
        self._database = database
        self._tables = tables
        self._token: Hashable = _NEVER
        self._corrections = 0
        self._page_rows = PAGE_ROWS
        self._fetched: dict[tuple[Source, Span], JoinedColumns] = {}
        self.pages: list[CachedRows[Page]] = []

    def token(self) -> Hashable:
        """Also changes when `reread` has found a page to be wrong."""
        return self.database_token(), self._corrections

    def database_token(self) -> Hashable:
        return self._database.token(self._tables)

    def _select(self, source: Source, what: str, span: Span, ending: str = "", *first: Value) -> list[Any]:
        rest, bounds = _from_where(source, span)
        return self._database.rows(f"SELECT {what} {rest} {ending}", [*first, *bounds])

    def rows(self, source: Source, span: Span) -> list[Any]:
        """Each has its key, and then `Source.columns`."""
        return self._select(source, ", ".join([f"{source.key} AS _key", *source.columns]), span, "ORDER BY 1")

    def columns(self, source: Source, span: Span) -> Sequence[Any]:
        """The same as `rows`, by column."""
        wanted = _key_and_columns(source)
        if source.joined is not None:
            fetched = self._fetched.pop((source, span), None) or _joined_columns(self._database, source, span)
            if found := fetched():
                by_sql = dict(zip(dict.fromkeys(wanted), found, strict=True))
                return [by_sql[sql] for sql in wanted]
        rows = self.rows(source, span)
        return columns_of(rows) if rows else [[] for _ in wanted]

    def _checksums(self, source: Source, spans: Sequence[Span]) -> Checksums:
        """Returns a function that gives the checksum of any of those adjoining spans."""
        known: dict[Span, Any] = {}
        if not source.checksum:  # In one scan: a table on a server does not lie in the order of its key.
            starts = json.dumps([span.start for span in spans[1:]], ensure_ascii=False)[1:-1]
            what, whole = f"width_bucket({source.key}, ?), {_ROW_VERSIONS}", Span(spans[0].start, spans[-1].end)
            buckets = self._select(source, what, whole, "GROUP BY 1", f"{{{starts}}}")
            known = {spans[bucket]: checksum for bucket, *checksum in buckets}

        def checksum_of(database: Database, span: Span) -> Any:
            if source.checksum and span not in known:
                known[span] = _checksum(database, source, span)
            return known.get(span)

        return checksum_of

    def read(
        self, sources: Sequence[Source], read_page: ReadPage[Page], quickly: bool, size: int = 0
    ) -> Generator[CachedRows[Page], None, None]:
        """Yields every page. Only with `quickly` are checksums taken, and known pages kept while theirs is unchanged.

        `size` is about how many rows there are. A reload reads a few pages, so those must be a small part of them.
        """
        token = self._token = self.database_token()
        is_divided_finely = quickly and size > PAGE_ROWS
        self._page_rows = min(max(size // _PAGES_WANTED, _MIN_PAGE_ROWS), PAGE_ROWS) if is_divided_finely else PAGE_ROWS

        checksums = cache(self._checksums)

        def read_afresh(source: Source, whole: Span) -> Iterator[CachedRows[Page]]:
            pieces = self._split(_unfiltered(source), whole, self._rows_per_page(source, whole))
            for spans in map(tuple, (islice(pieces, 1), pieces)):  # the first rows do not wait for the rest to be split
                checksum_of = checksums(_unfiltered(source), spans) if quickly and spans else None
                with closing(self._fetch(source, spans, checksum_of)) as fetched:
                    for span, checksum in fetched:
                        content = read_page(source, span)
                        yield CachedRows(source, span, checksum, content, token, token, time.monotonic())

        for source in sources:
            known = [page for page in self.pages if quickly and page.source == source]
            if not known:
                yield from read_afresh(source, Span(None, None))
            checksums_of_known = cache(partial(checksums, _unfiltered(source), tuple(page.span for page in known)))
            for page in known:
                if _is_unchanged(page, self._database, checksums_of_known, token):
                    yield page
                else:
                    yield from read_afresh(source, page.span)

    def _fetch(
        self, source: Source, spans: Sequence[Span], checksum_of: Checksums | None
    ) -> Generator[tuple[Span, Any], None, None]:
        """Yields each span with its checksum. Joined columns are fetched ahead, and kept for `columns`."""

        def fetch(database: Database, span: Span) -> tuple[Span, Any, JoinedColumns | None]:
            checksum = checksum_of(database, span) if checksum_of else None  # first, so that a commit in between shows
            return span, checksum, None if source.joined is None else _joined_columns(database, source, span)

        in_turn = (fetch(self._database, span) for span in spans)
        with closing(in_turn if source.joined is None else read_ahead(self._database, fetch, spans)) as results:
            for span, checksum, joined in results:
                self._fetched = {(source, span): joined} if joined else {}
                yield span, checksum

    def _rows_per_page(self, source: Source, span: Span) -> int:
        """Fewer than usual if the first rows hold long texts."""
        what = ", ".join(source.columns)
        sample = self._select(source, what, span, f"LIMIT {_SAMPLE_ROWS}") if what else []
        length = total_length(value for row in sample for value in row)
        return min(self._page_rows, len(sample) * _MAX_PAGE_CHARACTERS // length + 1) if length else self._page_rows

    def _split(self, source: Source, rest: Span, size: int) -> Iterator[Span]:
        """Counting off the rows reads the whole table. Rowids with few gaps need only be divided."""
        is_whole = rest == Span(None, None)
        while found := self._select(source, source.key, rest, f"ORDER BY 1 LIMIT 1 OFFSET {size}"):
            if found[0][0] in (None, rest.start):  # the key is not unique after all
                break
            yield Span(rest.start, found[0][0])
            rest = Span(found[0][0], rest.end)
            if is_whole and source.key == "rowid" and (starts := self._even_starts(source, found[0][0], size)):
                yield from starmap(Span, pairwise([*starts, None]))
                return
            is_whole = False
        yield rest

    def _even_starts(self, source: Source, first: int, size: int) -> range | None:
        table = quoted(source.table)
        ((last, count),) = self._database.rows(f"SELECT max(rowid), (SELECT count(*) FROM {table}) FROM {table}")
        return range(first, last + 1, size) if count and last - first < 2 * count else None

    @property
    def is_in_doubt(self) -> bool:
        return any(page.read_at != self._token for page in self.pages)

    @property
    def is_current(self) -> bool:
        """Whether every page has been read since the last commit, and none was found to be wrong."""
        token = self.database_token()
        return all(page.read_at == token == page.summed_at for page in self.pages)

    def reread(self, read_page: ReadPage[Page], progress: Progress, seconds: float) -> None:
        """Reads the pages in doubt, the longest waiting first, so that each gets its turn while the agent writes."""
        token, until = self._token, time.monotonic() + seconds
        for page in sorted((page for page in self.pages if page.read_at != token), key=lambda page: page.waits_since):
            progress.check()
            try:
                is_same = read_page(page.source, page.span) == page.content
            except EbbscopeError:  # the next read meets it too, and reports it
                is_same = False
            if not is_same:
                page.checksum, page.summed_at = _NEVER_EQUAL, _NEVER
                self._corrections += 1
            page.read_at, page.waits_since = token, time.monotonic()
            if page.waits_since >= until:
                break


def _from_where(source: Source, span: Span) -> tuple[str, list[Value]]:
    sides = zip((">=", "<"), span, strict=True)
    bounds = {f"{source.key} {sign} ?": key for sign, key in sides if key is not None}
    return f"FROM {quoted(source.table)} WHERE {' AND '.join([f'({source.where})', *bounds])}", list(bounds.values())


def _key_and_columns(source: Source) -> tuple[str, ...]:
    return quoted(source.key), *source.columns


def _joined_columns(database: Database, source: Source, span: Span) -> JoinedColumns:
    distinct = list(dict.fromkeys(_key_and_columns(source)))
    return database.joined_columns(distinct, source.joined or Numbers(), *_from_where(source, span))


def _checksum(database: Database, source: Source, span: Span) -> object:
    """A page's last row shows when rows have been renumbered, or the file is another."""
    rest, bounds = _from_where(source, span)
    last_row = f"SELECT {', '.join([source.key, *source.columns])} {rest} ORDER BY 1 DESC LIMIT 1"
    sql = f"SELECT * FROM (SELECT {source.checksum} {rest}) LEFT JOIN ({last_row})"
    try:
        # Version 2 of marshal writes equal values alike. Unlike `hash`, this is the same in every process.
        return xxh3_64_intdigest(marshal.dumps(database.rows(sql, [*bounds, *bounds]), 2))
    except EbbscopeError as error:
        if is_lock(error):
            raise
        return _NEVER_EQUAL  # Its values may be too long to be joined. The page is then read every time.


def _unfiltered(source: Source) -> Source:
    return source._replace(where="TRUE")


def _is_unchanged(
    page: CachedRows[Any], database: Database, checksums: Callable[[], Checksums], token: Hashable
) -> bool:
    """The last page of a table is always read: new rows go there, and so do rowids that are used again."""
    if page.summed_at != token:
        if page.span.end is None or checksums()(database, page.span) != page.checksum:
            return False
        page.summed_at = token
        page.read_at = page.read_at if page.source.checksum else token
    return True
