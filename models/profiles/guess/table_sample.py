"""Reads a few rows of a table, quickly however large the file is."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ebbscope.models.backends.base import quoted
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.profiles.encoded_cells import decoded, text_of_parts, to_json
from ebbscope.models.profiles.source import ROWID_NAMES

from .mapping import Source
from .values import is_placeholder, mostly, times

_PLACES = 6
_ROWS_AT_A_PLACE = 20
_MAX_COUNTED = 2000
_MAX_COLUMNS = 80
_MAX_KEYS = 40
_MAX_KEY_DEPTH = 3
_MAX_CELL_LENGTH = 40_000
_SHADOW = re.compile(
    r"data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowids?|info|index|auxiliary"
    r"|(vector_|metadata)?(chunks|text)\d*"
)
_HOLDS_ITS_TEXT = re.compile(r"(?!.*\bcontent\s*=).*\busing\s+fts[345]\b", re.IGNORECASE | re.DOTALL)
_NOT_UTF8 = re.compile("[\ud800-\udfff]")

TableKind = Literal["table", "full-text", "view"]


@dataclass(frozen=True)
class Cells:
    """The sampled values of one column, or of one key of the JSON in it."""

    source: Source
    values: Sequence[Any]
    """There is one for each sampled row. JSON is parsed, and a blob that holds text is a string."""
    declared: str = ""
    is_unique: bool = False
    is_encoded: bool = False
    """Some of the column's cells are JSON or the like."""

    @cached_property
    def present(self) -> list[Any]:
        return [value for value in self.values if value is not None and value != ""]

    @cached_property
    def texts(self) -> list[str]:
        found = (value if isinstance(value, str) else text_of_parts(value) for value in self.present)
        return list(filter(None, found))

    @cached_property
    def times(self) -> tuple[str, list[float]]:
        return times(self.present)

    @cached_property
    def has_times(self) -> bool:
        """Whether the values are times, once the placeholders for "never" are left out."""
        return bool(times([value for value in self.present if not is_placeholder(value)])[0])

    @property
    def filled(self) -> float:
        """The share of the rows that have a value."""
        return len(self.present) / max(len(self.values), 1)


@dataclass(frozen=True)
class Sample:
    """What the guess knows about one table."""

    table: str
    size: int
    """How many rows it has, counted up to a few thousand."""
    key: tuple[str, ...]
    """The columns of the primary key."""
    rowid: str
    """A name of the rowid that no column hides. Empty if there is none."""
    kind: TableKind
    cells: tuple[Cells, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(cells.source.column for cells in self.cells if not cells.source.keys)


def table_kinds(database: SqliteBackend) -> dict[str, TableKind]:
    """The tables and views that may hold a program's own rows."""
    found = database.rows("SELECT name, type, rootpage, sql FROM sqlite_master WHERE type != 'trigger' ORDER BY name")
    virtual = [name for name, kind, page, _ in found if kind == "table" and not page]

    def is_internal(name: str) -> bool:
        is_shadow = any(name.startswith(f"{table}_") and _SHADOW.fullmatch(name, len(table) + 1) for table in virtual)
        return is_shadow or name.startswith("sqlite_") or bool(_NOT_UTF8.search(name))

    return {
        name: "full-text" if name in virtual else kind
        for name, kind, _, sql in found
        if kind != "index" and not is_internal(name) and (name not in virtual or _HOLDS_ITS_TEXT.match(sql))
    }


def sample(database: SqliteBackend, table: str, kind: TableKind) -> Sample:
    listed = database.rows("SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1", (table,))
    key = tuple(name for name, _, place in sorted(listed, key=lambda column: column[2]) if place)
    columns = [(name, declared) for name, declared, _ in listed if not _NOT_UTF8.search(name)][:_MAX_COLUMNS]
    rowid = "" if kind == "view" else _rowid_of(database, table, {name.lower() for name, _, _ in listed})
    rows = _rows(database, table, rowid, ", ".join(_bounded(name) for name, _ in columns) or "NULL")
    ((size,),) = database.rows(f"SELECT count(*) FROM (SELECT 1 FROM {quoted(table)} LIMIT {_MAX_COUNTED})")
    unique = _unique_columns(database, table) | set(key if len(key) == 1 else ())
    cells: list[Cells] = []
    for place, (name, declared) in enumerate(columns):
        stored = [_as_text(row[place]) for row in rows]
        parsed = _parsed(stored)
        is_encoded = any(value is not cell for value, cell in zip(parsed, stored, strict=True))
        whole = Cells(Source(name), parsed, declared.upper(), name in unique, is_encoded)
        cells += [whole, *_inside(whole, stored)]
    return Sample(table, size, key, rowid, kind, tuple(cells))


def _rowid_of(database: SqliteBackend, table: str, taken: set[str]) -> str:
    # Asked about a table, this pragma answers only if the table has no rowid.
    if database.rows("SELECT 1 FROM pragma_index_info(?)", (table,)):
        return ""
    return next((name for name in ROWID_NAMES if name not in taken), "")


def _unique_columns(database: SqliteBackend, table: str) -> set[str]:
    sql = """SELECT min(part.name) FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS part
             WHERE list.`unique` AND NOT list.partial GROUP BY list.name HAVING count(*) = 1"""
    return {name for (name,) in database.rows(sql, (table,))}


def _bounded(name: str) -> str:
    cell = quoted(name)
    return f"""CASE typeof({cell}) WHEN 'text' THEN substr({cell}, 1, {_MAX_CELL_LENGTH})
               WHEN 'blob' THEN CASE WHEN length({cell}) > {_MAX_CELL_LENGTH} THEN x'00' ELSE {cell} END
               ELSE {cell} END"""


def _rows(database: SqliteBackend, table: str, rowid: str, columns: str) -> list[Any]:
    """Reads from the start, the end and places between, since what an agent writes changes over the years."""
    name, maximum = quoted(table), _PLACES * _ROWS_AT_A_PLACE
    if not rowid:
        return database.rows(f"SELECT {columns} FROM {name} LIMIT {maximum}")
    select = f"SELECT {columns}, {rowid} FROM {name}"
    last = database.rows(f"{select} ORDER BY {rowid} DESC LIMIT {_ROWS_AT_A_PLACE}")
    rows: list[Any] = []
    while last and len(rows) < maximum - len(last):
        places_left = (maximum - len(rows)) // _ROWS_AT_A_PLACE
        after = rows[-1][-1] if rows else -(2**63)
        leap = max((last[-1][-1] - after) // places_left - _ROWS_AT_A_PLACE, 0) if rows else 0
        sql = f"{select} WHERE {rowid} > ? AND {rowid} < ? ORDER BY {rowid} LIMIT {_ROWS_AT_A_PLACE}"
        bounds = (after + leap, last[-1][-1]), (after, last[-1][-1])
        if not (more := database.rows(sql, bounds[0]) or database.rows(sql, bounds[1])):
            break
        rows += more
    return rows + last[::-1]


def _as_text(value: Any) -> Any:
    if isinstance(value, bytes):
        if value.lstrip()[:1] not in (b"{", b"[") and decoded(value) is not None:  # JSONB
            return value
        try:
            text = value.decode()
        except UnicodeDecodeError:
            return value
        return text if "".join(text[:200].split()).isprintable() else value
    return value


def _parsed(stored: Sequence[Any]) -> list[Any]:
    """A few sentences in quotes among plain ones are quotations, not JSON."""
    found = list(map(decoded, stored))
    are_encoded = mostly([value is not None for value, cell in zip(found, stored, strict=True) if cell])

    def parsed(value: Any, cell: Any) -> Any:
        if value is None and isinstance(cell, str) and len(cell) == _MAX_CELL_LENGTH and cell.lstrip()[:1] in "{[":
            return {}  # JSON that was cut short must not count as prose
        is_quotation = isinstance(value, str) and not are_encoded and "\\u" not in str(cell)
        return cell if value is None or is_quotation else value

    return list(map(parsed, found, stored))


def _is_plain_json(cell: Any) -> bool:
    """Whether SQLite's functions can read the object in a cell."""
    try:
        return isinstance(cell, str) and (len(cell) == _MAX_CELL_LENGTH or isinstance(json.loads(cell), dict))
    except (ValueError, RecursionError):
        return False


def _leaves(value: Any, keys: tuple[str, ...], stored: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(value, dict):
        yield keys, value
    elif len(keys) < _MAX_KEY_DEPTH:
        for key, inner in list(value.items())[:_MAX_KEYS]:
            # SQLite's paths match a key as it is spelled, so one that is stored with escapes cannot be read with them.
            if key.isprintable() and not set(key) & set('"\\') and f'"{key}"' in stored:
                yield from _leaves(inner, (*keys, key), stored)


def _inside(whole: Cells, stored: Sequence[Any]) -> list[Cells]:
    pairs = list(zip(whole.values, stored, strict=True))
    needs_decoding = not all(_is_plain_json(cell) for value, cell in pairs if value and isinstance(value, dict))
    rows = [
        dict(_leaves(value, (), (needs_decoding and to_json(cell)) or cell))
        if value and isinstance(value, dict)
        else {}
        for value, cell in pairs
    ]
    commonest = Counter(keys for row in rows for keys in row).most_common(_MAX_KEYS)
    sources = (Source(whole.source.column, keys, needs_decoding) for keys, _ in commonest)
    return [Cells(source, [row.get(source.keys) for row in rows], is_encoded=True) for source in sources]
