"""Runs a profile's expressions over its table: in pages, or for chosen rows. A failure names the key at fault."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ebbscope.models.backends.base import PAGE_ROWS, quoted
from ebbscope.models.core.arrays import columns_of
from ebbscope.models.core.edits import Value
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.formats.common.row_cache import Span

from .errors import ProfileError
from .guarded_database import MAX_SECONDS, QueryError
from .source import ROWID_NAMES, Expression, Source
from .sql import Bindings

MAX_VIEW_ROWS = 5_000_000
ROWS_PER_QUERY = 500
_FIRST_PAGE_ROWS = 20
_PAGE_SECONDS = 0.1
_ALL_ROWS = Span(None, None)

Locator = Any
"""What finds a row again: its rowid, or a tuple of the values of its key."""


class Fetcher:
    """Builds and runs the queries that read a profile's table."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._table = quoted(source.table.name)
        self._locator = ", ".join(source.locator)
        self._width = len(source.locator)
        self._page_rows, self._quickest = _FIRST_PAGE_ROWS, MAX_SECONDS

    def continue_from(self, earlier: "Fetcher") -> None:
        """Starts with pages as large as those that an earlier fetcher of the same SQL had reached."""
        self._page_rows, self._quickest = earlier._page_rows, earlier._quickest

    def seconds_for_one_row(self, expressions: Sequence[Expression]) -> float:
        started = time.thread_time()
        self._keyed_page(expressions, (), 1, _ALL_ROWS)
        return time.thread_time() - started

    def _query(self, expressions: Sequence[Expression], rest: str) -> str:
        return f"SELECT {self._locator}, {', '.join(expression.sql for expression in expressions)} {rest}"

    def _error_with_key(
        self, error: QueryError, rest: str, expressions: Sequence[Expression], bindings: Bindings, base_key: str
    ) -> ProfileError:
        """Finds the key at fault by running each expression alone. If none fails alike, the slowest is named."""
        seconds = {}
        for expression in (Expression(base_key, "1"), *expressions):
            key, started = expression.key, time.thread_time()
            try:
                with self.source.database.short_timeout():
                    self.source.database.fetch(self._query([expression], rest), bindings)
            except QueryError as own:
                if own.cause == error.cause:
                    return self.source.profile.error(key, own.cause)
            seconds[key] = time.thread_time() - started
        return self.source.profile.error(max(seconds, key=seconds.__getitem__), error.cause)

    def _run(self, rest: str, expressions: Sequence[Expression], bindings: Bindings, base_key: str) -> list[Any]:
        try:
            return self.source.database.fetch(self._query(expressions, rest), bindings)
        except QueryError as error:
            raise self._error_with_key(error, rest, expressions, bindings, base_key) from error

    def split(self, page: list[Any]) -> tuple[Sequence[Locator], list[Sequence[Any]]]:
        columns: list[Sequence[Any]] = [*columns_of(page)]
        locators = columns[0] if self.source.table.rowid else list(zip(*columns[: self._width], strict=True))
        return locators, columns[self._width :]

    def _keyed_page(self, expressions: Sequence[Expression], last: Sequence[Value], size: int, span: Span) -> list[Any]:
        bindings = Bindings()
        after = f"({self._locator}) > ({', '.join(map(bindings.place, last))})" if last else "1"
        if span.start is not None and not last:
            after = f"{self.source.locator[0]} >= {bindings.place(span.start)}"
        if span.end is not None:
            after += f" AND {self.source.locator[0]} < {bindings.place(span.end)}"
        rest = f"FROM {self._table} WHERE {after} AND {self.source.where.sql} ORDER BY {self._locator} LIMIT {size}"
        return self._run(rest, expressions, bindings, self.source.where.key)

    def keyed_pages(self, expressions: Sequence[Expression], span: Span = _ALL_ROWS) -> Iterator[list[Any]]:
        """Pages grow while they are quick, so that slow SQL neither locks the file long nor times out."""
        last, by_length = (), PageSize(PAGE_ROWS)
        while True:
            started, size = time.thread_time(), self._page_rows
            page = self._keyed_page(expressions, last, size, span)
            seconds = max(time.thread_time() - started, 1e-6)
            if page:
                yield page
            if len(page) < size:
                return
            # A sub-query over the whole table costs the same for any page, so smaller pages would only repeat it.
            self._quickest = min(self._quickest, seconds)
            growth = min(max(_PAGE_SECONDS, min(3 * self._quickest, MAX_SECONDS / 2)) / seconds, 8)
            by_length.rows = size
            by_length.adjust(chain.from_iterable(page))
            self._page_rows, last = min(max(int(size * growth), 1), by_length.rows), page[-1][: self._width]

    def _view_pages(self, expressions: Sequence[Expression]) -> Iterator[list[Any]]:
        """A view has no key to continue from, so it is read in one query."""
        rest, count = f"FROM {self._table} WHERE {self.source.where.sql}", 0
        try:
            for page in self.source.database.stream(self._query(expressions, rest)):
                if (count := count + len(page)) > MAX_VIEW_ROWS:
                    raise self.source.profile.error(
                        "table", f"Reading the view was stopped after {MAX_VIEW_ROWS:,} rows."
                    )
                yield page
        except QueryError as error:
            rest += f" LIMIT {2 * PAGE_ROWS} OFFSET {count}"
            key = self.source.where.key
            raise self._error_with_key(error, rest, expressions, Bindings(), key) from error

    def pages(self, expressions: Sequence[Expression]) -> Iterator[tuple[Sequence[Locator], list[Sequence[Any]]]]:
        """Yields all items in pages, each with the rows' locators and a column for each expression."""
        return map(
            self.split, self.keyed_pages(expressions) if self.source.table.has_key else self._view_pages(expressions)
        )

    def size(self) -> int:
        """About how many rows there are, to show progress. It is 0 if counting would take long."""
        if not self.source.table.has_key:
            return 0
        rowid = self.source.table.rowid
        ends = f"SELECT (SELECT max({rowid}) FROM {self._table}) - (SELECT min({rowid}) FROM {self._table}) + 1"
        try:
            if rowid and (span := int(self.source.database.rows(ends)[0][0] or 0)) < 10**7:
                return span
            return int(self.source.database.rows(f"SELECT count(*) FROM {self._table}")[0][0])
        except QueryError:
            return 0

    def _among(self, locators: Sequence[Locator], bindings: Bindings) -> str:
        if self.source.table.rowid:
            return f"{self._locator} IN ({', '.join(map(str, locators))})"
        rows = ", ".join(f"({', '.join(map(bindings.place, locator))})" for locator in locators)
        # Without the SELECT around them, SQLite does not use the key for pairs of values.
        return f"({self._locator}) IN ({rows if self._width == 1 else f'SELECT * FROM (VALUES {rows})'})"

    def _by_locator(self, found: list[Any]) -> dict[Locator, Sequence[Any]]:
        width = self._width
        return {row[0] if self.source.table.rowid else row[:width]: row[width:] for row in reversed(found)}

    def chosen(self, locators: Sequence[Locator], expressions: Sequence[Expression]) -> dict[Locator, Sequence[Any]]:
        """The expressions' values for those of the rows that are still there."""
        found = []
        # A view may be scanned for each query, so it is asked less often.
        step = ROWS_PER_QUERY * (4 if self.source.table.is_view else 1)
        for start in range(0, len(locators), step):
            bindings = Bindings()
            among = self._among(locators[start : start + step], bindings)
            rest = f"FROM {self._table} WHERE {among} AND {self.source.where.sql}"
            found += self._run(rest, expressions, bindings, self.source.where.key)
        return self._by_locator(found)

    def preview_update(
        self,
        locators: Sequence[Locator],
        assignments: Mapping[str, Expression],
        parameters: Mapping[str, Value],
        expressions: Sequence[Expression],
    ) -> dict[Locator, Sequence[Any]]:
        """For each row, its new values and then what the expressions would give with them. Nothing is written."""
        table, bindings = self.source.table, Bindings(parameters)
        columns = [
            f"{assignments[name].sql if name in assignments else quoted(name)} AS {quoted(name)}"
            for name in table.types
        ]
        columns += [f"{name} AS {name}" for name in ROWID_NAMES if table.rowid and name not in table.types]
        among = self._among(locators, bindings)
        rest = f"FROM (SELECT {', '.join(columns)} FROM {self._table} WHERE {among}) AS {self._table}"
        new = [Expression(value.key, quoted(name)) for name, value in assignments.items()]
        return self._by_locator(self._run(rest, [*new, *expressions], bindings, "table"))
