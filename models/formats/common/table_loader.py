"""Loads the snapshot of a store in SQL tables. Numbers and times become columns; text stays in the database."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.backends.base import PAGE_ROWS, Database, quoted
from ebbscope.models.backends.joined_columns import Numbers
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.arrays import NO_ROWS, Categories, Ints
from ebbscope.models.core.edits import Row, Value, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Field, Snapshot, item_keys
from ebbscope.models.core.tags import Tags
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .disk_cache import DiskCache
from .interface import Location
from .row_cache import CachedRows, RowCache, Source, Span
from .store import FirstRows, Problem, Store, summarise
from .table_pages import KEYS, LOCATORS, Columns, TablePage, joined

KEPT = "_kept"
"""If `to_columns` leaves rows of a page out, it gives under this name a mask of those that its arrays hold."""
TAGS = "_tags"
"""Where tags are not in a column of their own, `to_columns` gives under this name each row's, one to a line."""


class Table(NamedTuple):
    """Where the items of one kind are. The table may lack any of the named columns but its id."""

    kind: str
    name: str
    """Empty for items that come only from `TableLoader.copies`."""
    title: str
    """The column whose text stands for an item in lists. `body` names the columns with the rest of its text."""
    body: tuple[str, ...] = ()
    tags: str = ""
    also_searched: tuple[str, ...] = ()
    id: str = "id"
    where: str = "TRUE"
    """SQL that picks the rows of this kind."""
    trash: str = ""
    """If items are deleted from it: the name of the marks that hold their copies, each with its row under "row"."""
    key: str = ""
    """A unique column by which rows are read in pages. By default the rowid on SQLite, and the id on a server."""
    also_in_title: tuple[str, ...] = ()
    """Further columns that `TableReader.titles` needs."""
    lead: str = ""
    """The column that gives `Label.lead`. List it in `also_in_title` too, unless the items are only copies."""


class Query(NamedTuple):
    """What is read of a table for the snapshot."""

    columns: Sequence[str]
    """SQL for each column that `to_columns` gets."""
    checksum: str = "count(*)"
    """SQL aggregates that change with the agent's usual writes. On SQLite they pick the pages to read again first."""
    joined: Numbers | None = None
    """Set it if the values are short, to read them ahead through `Database.joined_columns`."""


@dataclass(frozen=True, eq=False)
class StoredRows:
    """What a `TableLoader` keeps as `Snapshot.stored`."""

    tables: Mapping[Table, set[str]]
    """The tables that were found, each with the names of its columns."""
    columns: Columns
    """All that `to_columns` gave, joined."""
    locators: NDArray[Any]
    """Each row's value of `Table.key`. A rowid is only a hint, since SQLite reuses and renumbers them."""
    copies: Sequence[Row]
    """The rows that are not read from a table, such as deleted ones. They come last in the snapshot."""
    read_at: int
    side_pages: Sequence[TablePage] = ()
    """Those of `TableLoader.side_sources`. A snapshot of the first rows has none."""
    tags: Sequence[tuple[int, Tags]] | None = None
    """Those of each page, after its first row. Only the window's loads read them."""

    @property
    def first_copy(self) -> int:
        return len(self.locators) - len(self.copies)


class TableLoader(Store):
    """The half of `TableReader` that makes snapshots. A format sets `tables`, and defines `query` and `to_columns`."""

    tables: Sequence[Table]
    other_tables: Sequence[str] = ()
    """Further tables whose change makes Ebbscope read the store again."""
    has_disk_cache = False
    """Set it if `to_columns` gives the same arrays in every process and at any time, on SQLite."""

    def __init__(self, location: Location, marks: Marks) -> None:
        super().__init__(marks)
        self.on_server = not isinstance(location, Path)
        self.database = self.connect(location) if isinstance(location, Path) else location
        self._folders = [location.parent] if isinstance(location, Path) else []
        watched = dict.fromkeys([*(table.name for table in self.tables if table.name), *self.other_tables])
        self._cache = RowCache[TablePage](self.database, list(watched))
        self._disk_cache: DiskCache | None = None
        self._queries: dict[Source, tuple[Table, Query]] = {}

    @abstractmethod
    def query(self, table: Table, columns: set[str]) -> Query:
        """Says what to read of a table for the snapshot. `columns` are those that the table has."""

    @abstractmethod
    def to_columns(
        self, table: Table, ids: Sequence[Value], values: list[Any], now: int
    ) -> tuple[Columns, Iterable[Problem]]:
        """Turns a page of a table into arrays. `values` has a list for each column of the query.

        Every table gives the same names: "created", "seen", "pruned", those of `Store.columns`, and any others.
        """

    # What few formats need.

    def connect(self, path: Path) -> Database:
        return SqliteBackend(path)

    def find_tables(self) -> Mapping[Table, set[str]]:
        """The tables to read, with their columns. It is asked before each read, and may refuse the store."""
        names = self.database.tables()
        return {table: self.database.columns(table.name) for table in self.tables if table.name in names}

    def side_sources(self) -> Sequence[Source]:
        """Large tables that hold no items, but that `complete` needs. They too are read again only in part."""
        return ()

    def side_page(self, source: Source, rows: list[Any]) -> TablePage:
        """Turns a page of one of `side_sources` into arrays. Each row starts with its key."""
        raise NotImplementedError

    def copies(self, table: Table) -> Sequence[Row]:
        """Rows to list besides those of the table. Any whose id is in the table is left out."""
        return [copy.data["row"] for copy in self.trash(table.trash).copies.values()] if table.trash else []

    def copies_to_columns(self, table: Table, rows: Sequence[Row], now: int) -> Columns:
        """As `to_columns`, for `copies`. A format that has any defines it."""
        raise NotImplementedError

    def split_tags(self, texts: list[str]) -> Iterable[Sequence[str]]:
        """The tags in each of those values of `Table.tags`."""
        return map(str.splitlines, texts)

    # The rest is the same for every format.

    def token(self) -> Hashable:
        return self._cache.token()

    def watched_folders(self) -> Sequence[Path]:
        return self._folders

    @property
    def is_in_doubt(self) -> bool:
        return self._cache.is_in_doubt

    def reread(self, now: int, progress: Progress, seconds: float) -> None:
        self._cache.reread(partial(self._page, now), progress, seconds)

    def use_disk_cache(self, data_folder: StoreDataFolder) -> None:
        if self.has_disk_cache and isinstance(self.database, SqliteBackend):
            self._disk_cache = DiskCache(self._cache, self.database, data_folder)

    def save_disk_cache(self) -> None:
        if self._disk_cache:
            self._disk_cache.save()

    def _key_column(self, table: Table) -> str:
        return table.key or (table.id if self.on_server else "rowid")

    def _source(self, table: Table, columns: set[str], with_tags: bool) -> Source:
        query = self.query(table, columns)
        selected, checksum = (quoted(table.id), *query.columns), query.checksum
        # All the kinds in one table read its tags. They then share its checksums, which a reload takes only once.
        tags = max(other.tags for other in self.tables if other.name == table.name)
        if with_tags and tags in columns:
            selected, checksum = (*selected, text_sql(tags)), f"{checksum}, group_concat({quoted(tags)})"
        checksum = "" if self.on_server else checksum
        source = Source(table.name, self._key_column(table), selected, checksum, table.where, joined=query.joined)
        self._queries[source] = table, query
        return source

    def _size(self, table: Table) -> int:
        """About how many rows a table has, without counting them."""
        if self.on_server:
            sql = "SELECT reltuples::bigint FROM pg_class WHERE oid = to_regclass(quote_ident(?))"
            return sum(size for (size,) in self.database.rows(sql, [table.name]))
        return self.database.rows(f"SELECT max(rowid) FROM {quoted(table.name)}")[0][0] or 0

    def _page(self, now: int, source: Source, span: Span) -> TablePage:
        if source not in self._queries:
            return self.side_page(source, self._cache.rows(source, span))
        table, query = self._queries[source]
        locators, ids, *values = self._cache.columns(source, span)
        tags = values.pop() if len(values) > len(query.columns) else ()
        columns, problems = self.to_columns(table, ids, values, now)
        if (kept := columns.pop(KEPT, None)) is not None and not kept.all():
            locators, ids, tags = (list(compress(column, kept)) for column in (locators, ids, tags))
        are_all_text = set(map(type, ids)) <= {str}
        keys = item_keys(table.kind, ids) if are_all_text else row_keys(table, ids, locators)
        if not are_all_text:
            nameless = [not isinstance(item_id, str) for item_id in ids]
            places = [f"rowid {locator}" for locator in compress(locators, nameless)]
            message = f"{{count}} of {table.name} with no id in text, so Ebbscope cannot change it"
            problems = [Problem(message, places), *problems]
        found = self._tags_of_page(columns, tags)
        return TablePage.of(self.tables.index(table), keys, locators, columns, problems, found)

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        tables = self.find_tables()
        if not tables:
            raise EbbscopeError(f"The table {self.tables[0].name} is gone.")
        sources = [self._source(table, columns, quickly) for table, columns in tables.items() if table.name]
        all_sources = [*sources, *self.side_sources()]
        if quickly and self._disk_cache and not self._cache.pages and (saved := self._disk_cache.restore(all_sources)):
            if first_rows and not self._cache.pages:
                first_rows(replace(self._whole(tables, saved, now, quickly, is_complete=False), is_cached=True))
            first_rows = None
            del saved
        total, done = sum(map(self._size, {table.name: table for table in tables if table.name}.values())), 0
        cached: list[CachedRows[TablePage]] = []
        with closing(self._cache.read(all_sources, partial(self._page, now), quickly, total)) as reading:
            for page in reading:
                progress.report(done, max(total, done, 1))
                cached.append(page)
                done += len(page.content.keys) if page.source in sources else 0
                if first_rows and done >= PAGE_ROWS:
                    first_rows(self._snapshot(tables, [page.content for page in cached], [], now, is_complete=False))
                    first_rows = None
        snapshot = self._whole(tables, cached, now, quickly, is_complete=True)
        self._cache.pages = cached if quickly else []
        return snapshot

    def _whole(
        self,
        tables: Mapping[Table, set[str]],
        cached: Sequence[CachedRows[TablePage]],
        now: int,
        has_tags: bool,
        is_complete: bool,
    ) -> Snapshot:
        """The snapshot of all those pages, and of the copies."""
        pages, copies = [page.content for page in cached if page.source in self._queries], []
        side_pages = [page.content for page in cached if page.source not in self._queries]
        for table in tables:
            if rows := self._missing_copies(table, pages):
                keys = item_keys(table.kind, [row[table.id] for row in rows])
                columns = self.copies_to_columns(table, rows, now)
                tags = self._tags_of_page(columns, [as_text(row.get(table.tags)) for row in rows])
                pages.append(TablePage.of(self.tables.index(table), keys, [0] * len(rows), columns, (), tags))
                copies += rows
        return self._snapshot(tables, pages, copies, now, is_complete, side_pages, has_tags)

    def _tags_of_page(self, columns: Columns, cells: Sequence[str]) -> Tags:
        return Tags.of(columns.pop(TAGS)) if TAGS in columns else Tags.of(cells, self.split_tags)

    def _missing_copies(self, table: Table, pages: Sequence[TablePage]) -> list[Row]:
        if not (rows := self.copies(table)):
            return []
        present = np.concatenate([NO_ROWS, *(page.keys for page in pages if self.tables[page.kind] == table)])
        return list(compress(rows, ~np.isin(item_keys(table.kind, [row[table.id] for row in rows]), present)))

    def _snapshot(
        self,
        tables: Mapping[Table, set[str]],
        pages: Sequence[TablePage],
        copies: Sequence[Row],
        now: int,
        is_complete: bool,
        side_pages: Sequence[TablePage] = (),
        has_tags: bool = False,
    ) -> Snapshot:
        starts = accumulate((len(page.keys) for page in pages), initial=0)
        tags = list(zip(starts, (page.tags for page in pages), strict=False)) if has_tags else None
        columns = joined(pages)
        keys, locators = columns.pop(KEYS), columns.pop(LOCATORS)
        kinds = np.repeat(np.array([page.kind for page in pages], np.int8), [len(page.keys) for page in pages])
        fields = {
            name: Field(column.title, columns[name], column.style, column.in_table, column.facet)
            for name, column in self.columns.items()
        }
        snapshot = Snapshot(
            keys=keys,
            kind=Categories(kinds, tuple(table.kind for table in self.tables)),
            status=Categories(columns["pruned"].view(np.int8), ("active", "pruned")),
            pruned=columns["pruned"],
            created=columns["created"],
            seen=columns["seen"],
            fields=fields,
            problems=summarise(problem for page in pages for problem in page.problems),
            read_only=self.database.refusal,
            complete=is_complete,
            curve=self.curve,
            stored=StoredRows(tables, columns, locators, copies, now, side_pages, tags),
        )
        return self.complete(snapshot)

    def tag_arrays(self, snapshot: Snapshot, progress: Progress) -> Tags:
        known = snapshot.stored.tags
        return super().tag_arrays(snapshot, progress) if known is None else Tags.joined(known)


def row_keys(table: Table, ids: Sequence[Value], locators: Sequence[Value]) -> Ints:
    """The rows' entries in `Snapshot.keys`. A row whose id is not text goes by its value of `Table.key`."""
    if set(map(type, ids)) - {str}:
        ids = [item_id if isinstance(item_id, str) else locator for item_id, locator in zip(ids, locators, strict=True)]
    return item_keys(table.kind, ids)


def text_sql(column: str) -> str:
    return f"coalesce(CAST({quoted(column)} AS TEXT), '')"
