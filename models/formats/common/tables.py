"""Fetches, scans and finds the items of a store in SQL tables, whose snapshot `table_loader.py` has loaded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from ebbscope.models.backends.base import Database, quoted
from ebbscope.models.core.arrays import NO_ROWS, Ints, columns_of, in_pages
from ebbscope.models.core.cells import Dependent, WholeRow, names_a_vector
from ebbscope.models.core.edits import Row, RowEdit, Value, as_text
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.plan import Change
from ebbscope.models.core.snapshot import Snapshot, item_keys
from ebbscope.models.local_data.marks import Marks

from .interface import GONE, CellPages, Item, Label, Location, Pages, WholeRows
from .row_cache import Source
from .table_loader import StoredRows, Table, TableLoader, row_keys, text_sql
from .table_scan import TableScan

DATABASE = "database"
"""The `target` of edits to the store's database."""
_SELECTS_PER_QUERY = 50
_VALUES_PER_QUERY = 900
_NO_ID = "It has no id in text."


class TableReader(TableLoader):
    """What a format extends. `TableLoader` says what it must define."""

    bookkeeping: Sequence[str] = ()
    """The columns that hold scores, counters and the like. See `WholeRow.bookkeeping`."""

    def __init__(self, location: Location, marks: Marks) -> None:
        super().__init__(location, marks)
        self.backends = {DATABASE: self.database}

    # What few formats need.

    def titles(self, snapshot: Snapshot, table: Table, rows: Sequence[Row]) -> list[str]:
        """The text that stands for each of those rows in lists."""
        return [as_text(row.get(table.title)) for row in rows]

    def dependents(self, snapshot: Snapshot, items: Sequence[Item]) -> Mapping[str, Sequence[Dependent]]:
        """By id, the rows of other tables that a prune takes along. The items are of one kind."""
        return {}

    # The rest is the same for every format.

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
    ) -> Iterator[tuple[Ints, dict[str, list[Any]]]]:
        """As `fetch`, but by column and a page at a time, for very many rows. None of them may be a copy."""
        size = PageSize()
        for page in size.pages(rows):
            found, cells = self._fetch_columns(snapshot, table, page, columns)
            size.adjust(chain.from_iterable(cells.values()))
            for part in size.parts(len(found)):
                yield found[part], {name: values[part] for name, values in cells.items()}

    def own_cells(self, snapshot: Snapshot, table: Table, rows: Ints) -> CellPages:
        """Gives `cell_pages` for a table that has no copies, and whose items have nothing in other tables."""
        names = [name for name in sorted(snapshot.stored.tables[table]) if not names_a_vector(name)]
        source, keys_of = Source(table.name, self._key_column(table), (), "", table.where), partial(row_keys, table)
        scan = TableScan(self.database, self.on_server, source, table.id, snapshot, range(0), keys_of, False)
        return scan.cells(rows, names)

    def _fetch_columns(
        self, snapshot: Snapshot, table: Table, rows: Ints, columns: Sequence[str] | None
    ) -> tuple[Ints, dict[str, list[Any]]]:
        stored, key, known = snapshot.stored, self._key_column(table), snapshot.stored.tables[table]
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
        in_large_pages: bool = False,
    ) -> Pages:
        """Yields the value of an SQL expression for each item of a table. `of_copy` computes it for a saved copy.

        Several expressions, with commas between them, give a tuple for each item.
        """
        stored, key = snapshot.stored, self._key_column(table)
        of_kind = snapshot.kind.codes == self.tables.index(table)
        if table.name:
            first = int(of_kind.argmax()) if len(snapshot) else 0
            rows = range(first, first + np.count_nonzero(of_kind[: stored.first_copy]))
            source, keys_of = Source(table.name, key, (sql,), "", table.where), partial(row_keys, table)
            scan = TableScan(self.database, self.on_server, source, table.id, snapshot, rows, keys_of, in_large_pages)
            yield from read(scan)
        if len(places := np.flatnonzero(of_kind[stored.first_copy :])):
            yield places + stored.first_copy, [of_copy(stored.copies[place]) for place in places.tolist()]

    def _joined_texts(
        self,
        snapshot: Snapshot,
        wanted: Callable[[Table], Sequence[str]],
        in_order: bool = True,
        in_large_pages: bool = True,
    ) -> Pages:
        """Those of the wanted columns that each table has, one to a line."""
        line_break = " || chr(10) || " if self.on_server else " || char(10) || "
        for table, known in snapshot.stored.tables.items():
            if names := [name for name in wanted(table) if name in known]:
                lines = list(map(text_sql, names))
                read = partial(TableScan.pages if in_order else TableScan.pages_in_any_order, lines=lines)
                yield from self.scan(
                    snapshot, table, line_break.join(lines), partial(_lines_of, names), read, in_large_pages
                )

    def texts(self, snapshot: Snapshot) -> Pages:
        return self._joined_texts(
            snapshot, lambda table: (table.title, *table.body, table.tags, *table.also_searched), in_order=False
        )

    def contents(self, snapshot: Snapshot) -> Pages:
        return self._joined_texts(snapshot, lambda table: (table.title, *table.body), in_large_pages=False)

    def tags(self, snapshot: Snapshot) -> Pages:
        for rows, texts in self._joined_texts(snapshot, lambda table: (table.tags,)):
            yield rows, list(map("\n".join, self.split_tags(list(texts))))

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


def _has_text_keys(stored: StoredRows) -> bool:
    return stored.locators.dtype.kind == "S"


def _lines_of(names: Sequence[str], row: Row) -> str:
    return "\n".join(as_text(row.get(name)) for name in names)
