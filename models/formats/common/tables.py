"""Stores whose items are rows of SQL tables. Numbers and times are held as columns; text stays in the database."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, compress, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.backends.base import PAGE_ROWS, Database, quoted
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.arrays import NO_ROWS, Categories, Ints, columns_of, in_pages
from ebbscope.models.core.cells import Dependent, WholeRow, names_a_vector
from ebbscope.models.core.edits import Row, RowEdit, Value, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.plan import Change
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Field, Snapshot, item_keys
from ebbscope.models.core.tags import Tags
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .disk_cache import DiskCache
from .interface import GONE, CellPages, Item, Label, Location, Pages, WholeRows
from .row_cache import CachedRows, RowCache, Source, Span
from .store import FirstRows, Problem, Store, summarise
from .table_pages import KEYS, LOCATORS, Columns, TablePage, joined
from .table_scan import TableScan

DATABASE = "database"
"""The `target` of edits to the store's database."""
KEPT = "_kept"
"""If `to_columns` leaves rows of a page out, it gives under this name a mask of those that its arrays hold."""
TAGS = "_tags"
"""Where tags are not in a column of their own, `to_columns` gives under this name each row's, one to a line."""
_SELECTS_PER_QUERY = 50
_VALUES_PER_QUERY = 900
_NO_ID = "It has no id in text."


class Table(NamedTuple):
    """Where the items of one kind are. The table may lack any of the named columns but its id."""

    kind: str
    name: str
    """Empty for items that come only from `TableReader.copies`."""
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
    reals: tuple[str, ...] | None = None
    """Set it to read short values on two threads, through `Database.joined_columns`. These columns usually hold floats.

    `to_columns` must then be safe on any thread, and may get those columns as arrays.
    """


@dataclass(frozen=True, eq=False)
class StoredRows:
    """What a `TableReader` keeps as `Snapshot.stored`."""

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
    """Those of `TableReader.side_sources`. A snapshot of the first rows has none."""
    tags: Sequence[tuple[int, Tags]] | None = None
    """Those of each page, after its first row. Only the window's loads read them."""

    @property
    def first_copy(self) -> int:
        return len(self.locators) - len(self.copies)


class TableReader(Store):
    """A subclass sets `tables`, and defines `query` and `to_columns`."""

    tables: Sequence[Table]
    other_tables: Sequence[str] = ()
    """Further tables whose change makes Ebbscope read the store again."""
    bookkeeping: Sequence[str] = ()
    """The columns that hold scores, counters and the like. See `WholeRow.bookkeeping`."""
    has_disk_cache = False
    """Set it if `to_columns` gives the same arrays in every process and at any time, on SQLite."""

    def __init__(self, location: Location, marks: Marks) -> None:
        super().__init__(marks)
        self.on_server = not isinstance(location, Path)
        self.database = self.connect(location) if isinstance(location, Path) else location
        self.backends = {DATABASE: self.database}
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

    def titles(self, snapshot: Snapshot, table: Table, rows: Sequence[Row]) -> list[str]:
        """The text that stands for each of those rows in lists."""
        return [as_text(row.get(table.title)) for row in rows]

    def split_tags(self, texts: list[str]) -> Iterable[Sequence[str]]:
        """The tags in each of those values of `Table.tags`."""
        return map(str.splitlines, texts)

    def dependents(self, snapshot: Snapshot, items: Sequence[Item]) -> Mapping[str, Sequence[Dependent]]:
        """By id, the rows of other tables that a prune takes along. The items are of one kind."""
        return {}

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

    def _key(self, table: Table) -> str:
        return table.key or (table.id if self.on_server else "rowid")

    def _source(self, table: Table, columns: set[str], with_tags: bool) -> Source:
        query = self.query(table, columns)
        selected, checksum = (quoted(table.id), *query.columns), query.checksum
        if with_tags and table.tags in columns:
            selected, checksum = (*selected, _as_text(table.tags)), f"{checksum}, group_concat({quoted(table.tags)})"
        checksum = "" if self.on_server else checksum
        source = Source(table.name, self._key(table), selected, checksum, table.where, reals=query.reals)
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
        keys = row_keys(table, ids, locators)
        if set(map(type, ids)) - {str}:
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

    def table_of(self, kind: str) -> Table:
        return next(table for table in self.tables if table.kind == kind)

    def _by_table(self, snapshot: Snapshot, rows: Ints) -> Iterator[tuple[Table, Ints]]:
        codes = snapshot.kind.codes[rows]
        return ((self.tables[code], rows[codes == code]) for code in np.flatnonzero(np.bincount(codes)).tolist())

    def items(self, snapshot: Snapshot, rows: Ints, columns: Sequence[str] | None = None) -> Iterator[Item]:
        found: dict[int, Item] = {}
        first_copy = snapshot.stored.first_copy
        for table, table_rows in self._by_table(snapshot, rows):
            fetched = self.fetch(snapshot, table, table_rows, columns)
            titles = self.titles(snapshot, table, list(fetched.values()))
            for (row, cells), title in zip(fetched.items(), titles, strict=True):
                if isinstance(item_id := cells[table.id], str):
                    found[row] = Item(row, item_id, table.kind, title, cells, row >= first_copy)
                else:
                    found[row] = Item(row, as_text(item_id), table.kind, title, cells, problem=_NO_ID)
        return filter(None, map(found.get, rows.tolist()))

    def labels(self, snapshot: Snapshot, rows: Ints) -> list[Label]:
        found: dict[int, Label] = {}
        for table, table_rows in self._by_table(snapshot, rows):
            size = PageSize()  # a short title may come from a long cell
            for page in size.pages(np.sort(table_rows)):
                fetched = self.fetch(snapshot, table, page, ())
                records = list(fetched.values())
                size.adjust([cells.get(table.title) for cells in records])
                ids = [as_text(cells[table.id]) for cells in records]
                leads = [as_text(cells.get(table.lead)) for cells in records] if table.lead else repeat("")
                found.update(zip(fetched, map(Label, ids, self.titles(snapshot, table, records), leads), strict=True))
        return [found.get(row, GONE) for row in rows.tolist()]

    def bodies(self, snapshot: Snapshot, rows: Ints) -> list[str]:
        found: dict[int, str] = {}
        for table, table_rows in self._by_table(snapshot, rows):
            fetched = self.fetch(snapshot, table, table_rows, table.body)
            found |= {row: self.body_of(table, cells) for row, cells in fetched.items()}
        return [found.get(row, "") for row in rows.tolist()]

    def body_of(self, table: Table, row: Row) -> str:
        return "\n".join(as_text(row.get(name)) for name in table.body)

    def fetch(
        self, snapshot: Snapshot, table: Table, rows: Ints, columns: Sequence[str] | None = None
    ) -> dict[int, Row]:
        """Reads items of one table, by their row in the snapshot. One that has left the store is left out."""
        stored = snapshot.stored
        found = {row: stored.copies[row - stored.first_copy] for row in rows[rows >= stored.first_copy].tolist()}
        live, cells = self._fetch_columns(snapshot, table, rows[rows < stored.first_copy], columns)
        records = map(dict, map(zip, repeat(cells), zip(*cells.values(), strict=True)))
        return found | dict(zip(live.tolist(), records, strict=True))

    def column_pages(
        self, snapshot: Snapshot, table: Table, rows: Ints, columns: Sequence[str] | None = None
    ) -> CellPages:
        """As `fetch`, but by column and a page at a time, for very many rows. None of them may be a copy."""
        size = PageSize()
        for page in size.pages(rows):
            found, cells = self._fetch_columns(snapshot, table, page, columns)
            size.adjust(chain.from_iterable(cells.values()))
            for part in size.parts(len(found)):
                yield found[part], {name: values[part] for name, values in cells.items()}

    def _fetch_columns(
        self, snapshot: Snapshot, table: Table, rows: Ints, columns: Sequence[str] | None
    ) -> tuple[Ints, dict[str, list[Any]]]:
        stored, key, known = snapshot.stored, self._key(table), snapshot.stored.tables[table]
        wanted = (name for name in known if not names_a_vector(name)) if columns is None else columns
        names = sorted({table.id, table.title, *table.also_in_title, *wanted} & known)
        locators = stored.locators[rows].tolist()
        locators = list(map(bytes.decode, locators)) if _has_text_keys(stored) else locators
        queries = _queries_in(table.name, ", ".join([key, *map(quoted, names)]), key, locators)
        by_locator = {record[0]: record for query in queries for record in self.database.rows(*query)}
        if not by_locator:
            return NO_ROWS, {}
        records = list(filter(None, map(by_locator.get, locators)))
        if len(records) < len(rows):
            rows = rows[[locator in by_locator for locator in locators]]
        cells = dict(zip(names, columns_of(records)[1:], strict=True))
        is_same = item_keys(table.kind, cells[table.id]) == snapshot.keys[rows]  # a rowid may now hold another item
        if is_same.all():
            return rows, cells
        is_same |= [not isinstance(item_id, str) for item_id in cells[table.id]]
        return rows[is_same], {name: list(compress(values, is_same)) for name, values in cells.items()}

    def row_deletions(self, snapshot: Snapshot, prunes: Mapping[int, Change]) -> dict[int, RowEdit]:
        return deletions_of_updated_rows(self.database, prunes)

    def scan(
        self,
        snapshot: Snapshot,
        table: Table,
        sql: str,
        of_copy: Callable[[Row], Any],
        read: Callable[[TableScan], Pages] = TableScan.pages,
    ) -> Pages:
        """Yields the value of an SQL expression for each item of a table. `of_copy` computes it for a saved copy.

        Several expressions, with commas between them, give a tuple for each item.
        """
        stored, key = snapshot.stored, self._key(table)
        of_kind = snapshot.kind.codes == self.tables.index(table)
        if table.name:
            first = int(of_kind.argmax()) if len(snapshot) else 0
            rows = range(first, first + np.count_nonzero(of_kind[: stored.first_copy]))
            source, keys_of = Source(table.name, key, (sql,), "", table.where), partial(row_keys, table)
            yield from read(TableScan(self.database, self.on_server, source, table.id, snapshot, rows, keys_of))
        if len(places := np.flatnonzero(of_kind[stored.first_copy :])):
            yield places + stored.first_copy, [of_copy(stored.copies[place]) for place in places.tolist()]

    def _joined_texts(
        self, snapshot: Snapshot, wanted: Callable[[Table], Sequence[str]], in_order: bool = True
    ) -> Pages:
        """Those of the wanted columns that each table has, one to a line."""
        line_break = " || chr(10) || " if self.on_server else " || char(10) || "
        for table, known in snapshot.stored.tables.items():
            if names := [name for name in wanted(table) if name in known]:
                lines = list(map(_as_text, names))
                read = partial(TableScan.pages if in_order else TableScan.pages_in_any_order, lines=lines)
                yield from self.scan(snapshot, table, line_break.join(lines), partial(_lines_of, names), read)

    def texts(self, snapshot: Snapshot) -> Pages:
        return self._joined_texts(
            snapshot, lambda table: (table.title, *table.body, table.tags, *table.also_searched), in_order=False
        )

    def contents(self, snapshot: Snapshot) -> Pages:
        return self._joined_texts(snapshot, lambda table: (table.title, *table.body))

    def tags(self, snapshot: Snapshot) -> Pages:
        for rows, texts in self._joined_texts(snapshot, lambda table: (table.tags,)):
            yield rows, list(map("\n".join, self.split_tags(list(texts))))

    def tag_arrays(self, snapshot: Snapshot, progress: Progress) -> Tags:
        known = snapshot.stored.tags
        return super().tag_arrays(snapshot, progress) if known is None else Tags.joined(known)

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        for table, table_rows in self._by_table(snapshot, rows):
            size = PageSize()
            for page in size.pages(table_rows):
                items = list(self.items(snapshot, page))
                size.adjust(chain.from_iterable(item.data.values() for item in items))
                dependents = self.dependents(snapshot, items) if items else {}
                for item in items:
                    text = [as_text(item.data.get(name)) for name in (table.title, *table.body)]
                    yield item.row, WholeRow(item.data, text, dependents.get(item.id, ()), bookkeeping=self.bookkeeping)

    def find(self, snapshot: Snapshot, prefix: str, limit: int) -> Ints:
        stored = snapshot.stored
        kinds = (snapshot.kind[row] for row in range(stored.first_copy, len(snapshot)))
        copies = ((kind, as_text(row[self.table_of(kind).id])) for kind, row in zip(kinds, stored.copies, strict=True))
        names = [name for name in copies if name[1].startswith(prefix)]
        if _has_text_keys(stored):  # the snapshot has the ids, and a server cannot search a uuid by its start
            starts = np.strings.startswith(stored.locators[: stored.first_copy], prefix.encode(errors="replace"))
            rows = np.flatnonzero(starts)[:limit].tolist()
            names += [(snapshot.kind[row], stored.locators[row].decode()) for row in rows]
        else:
            names += [(table.kind, found) for table in stored.tables for found in self._ids_from(table, prefix, limit)]
        return snapshot.rows_named(sorted(names, key=lambda name: name[1]))[:limit]

    def _ids_from(self, table: Table, prefix: str, limit: int) -> list[str]:
        if not table.name:
            return []
        name = f'CAST({quoted(table.id)} AS TEXT) COLLATE "C"' if self.on_server else quoted(table.id)
        where = f"{name} >= ? AND {name} < ? AND ({table.where})"
        sql = f"SELECT {name} FROM {quoted(table.name)} WHERE {where} ORDER BY 1 LIMIT ?"
        return [found for (found,) in self.database.rows(sql, (prefix, prefix + "\U0010ffff", limit))]


def where_in(database: Database, table: str, columns: str, column: str, values: Sequence[Value]) -> list[Row]:
    """Selects `columns`, which is SQL, from the rows whose `column` has one of the values."""
    return [record for query in _queries_in(table, columns, column, values) for record in database.records(*query)]


def _queries_in(
    table: str, columns: str, column: str, values: Sequence[Value]
) -> Iterator[tuple[str, Sequence[Value]]]:
    for start in range(0, len(values), _VALUES_PER_QUERY):
        page = values[start : start + _VALUES_PER_QUERY]
        yield f"SELECT {columns} FROM {quoted(table)} WHERE {quoted(column)} IN ({','.join('?' * len(page))})", page


def deletions_of_updated_rows(database: Database, changes: Mapping[int, Change]) -> dict[int, RowEdit]:
    """For each change, an edit that deletes the row that it updates first, with all that the row holds now."""
    alike = defaultdict[tuple[str, ...], dict[int, RowEdit]](dict)
    for row, change in changes.items():
        if isinstance(edit := next(iter(change.edits), None), RowEdit) and edit.is_update:
            alike[edit.table, *edit.key][row] = edit
    deletions = {}
    for (table, *key), updates in alike.items():
        names = sorted(database.columns(table))  # `*` would include generated columns
        where = " AND ".join(f"{quoted(column)} = ?" for column in key)
        source = f"{', '.join(map(quoted, names))} FROM {quoted(table)} WHERE {where}"
        for rows in in_pages(np.array(list(updates)), _SELECTS_PER_QUERY):
            sql = " UNION ALL ".join(f"SELECT {place}, {source}" for place in range(len(rows)))
            values = [value for row in rows for value in updates[row].key.values()]
            for place, *cells in reversed(database.rows(sql, values)):  # of several rows with a key, the first counts
                edit, old = updates[rows[place]], dict(zip(names, cells, strict=True))
                deletions[int(rows[place])] = RowEdit(edit.target, table, edit.key, old, None, identity=edit.identity)
    return deletions


def row_keys(table: Table, ids: Sequence[Value], locators: Sequence[Value]) -> Ints:
    """The rows' entries in `Snapshot.keys`. A row whose id is not text goes by its value of `Table.key`."""
    if set(map(type, ids)) - {str}:
        ids = [item_id if isinstance(item_id, str) else locator for item_id, locator in zip(ids, locators, strict=True)]
    return item_keys(table.kind, ids)


def _as_text(column: str) -> str:
    return f"coalesce(CAST({quoted(column)} AS TEXT), '')"


def _has_text_keys(stored: StoredRows) -> bool:
    return stored.locators.dtype.kind == "S"


def _lines_of(names: Sequence[str], row: Row) -> str:
    return "\n".join(as_text(row.get(name)) for name in names)
