"""Checks a profile's SQL against the tables that one file has now."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from ebbscope.models.backends.base import quoted
from ebbscope.models.core.edits import ROWID
from ebbscope.models.core.ids import joined_id_sql

from .errors import ProfileError, suggestion
from .guarded_database import GuardedDatabase, QueryError
from .profile import EvidenceSource, Profile, Sql
from .sql import parameters_in

MAX_EVIDENCE = 1000
ROWID_NAMES = ("rowid", "_rowid_", "oid")
_COLUMN = r"(?:[^\W\d]\w*|`(?:[^`]|``)+`)"
_SLASH = r" ?\|\| ?'/' ?\|\| ?"
_JOINED_COLUMNS = re.compile(rf"\(?{_COLUMN}(?:{_SLASH}{_COLUMN})+\)?")
_MISSING = re.compile(r"no such (column|table): (?:.*\.)?(.+)\.$")


class NotInFileError(ProfileError):
    """The file lacks a table, a column or a guarantee that the profile needs, as an older file may."""


class Expression(NamedTuple):
    """SQL that has been checked against the file, with the profile's key for error messages."""

    key: str
    sql: str
    reads: frozenset[str] = frozenset()
    """The columns of the profile's table that it reads."""

    def as_text(self) -> "Expression":
        return self._replace(sql=f"coalesce(CAST({self.sql} AS TEXT), '')")


class Table(NamedTuple):
    """What the file's schema says about a table or a view."""

    name: str
    is_view: bool
    types: dict[str, str]
    """The declared type of every column."""
    generated: tuple[str, ...]
    primary_key: tuple[str, ...]
    rowid: str
    """The name under which its rowid can be read. It is empty if there is none."""

    @property
    def has_key(self) -> bool:
        return bool(self.rowid or self.primary_key)

    @property
    def stored(self) -> tuple[str, ...]:
        return tuple(name for name in self.types if name not in self.generated)

    def with_rowid(self, columns: Iterable[str]) -> list[str]:
        return [ROWID, *columns] if self.rowid else list(columns)


class EvidenceQuery(NamedTuple):
    """The SQL that reads one kind of an item's evidence."""

    source: EvidenceSource
    entries: Expression
    """A JSON array of [text, time] pairs."""


class Reference(NamedTuple):
    """A foreign key."""

    table: str
    columns: tuple[str, ...]
    refers_to: tuple[str | None, ...]
    """None for the primary key."""
    cascades: bool


def references_to(database: GuardedDatabase, table: str) -> list[Reference]:
    sql = """SELECT child.name, part.id, part.on_delete = 'CASCADE', part.`from`, part.`to`
        FROM sqlite_master AS child, pragma_foreign_key_list(iif(child.rootpage, child.name, '')) AS part
        WHERE child.type = 'table' AND part.`table` = ? COLLATE NOCASE ORDER BY 1, 2, part.seq"""
    found = []
    for (child, _, cascades), parts in groupby(database.rows(sql, (table,)), lambda part: part[:3]):
        columns, refers_to = zip(*(part[3:] for part in parts), strict=True)
        found.append(Reference(child, columns, refers_to, bool(cascades)))
    return found


def table_names(database: GuardedDatabase) -> dict[str, tuple[str, str]]:
    """By name in lower case: the name, and whether it is a table or a view."""
    found = database.rows("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')")
    return {name.lower(): (name, kind) for name, kind in found if not name.startswith("sqlite_")}


def tables_to_read(profile: Profile, database: GuardedDatabase) -> list[str]:
    """The profile's table or, if that may be renamed, each table that has its columns. The first is read."""
    if not profile.may_be_renamed:
        return [profile.table]
    wanted = set(map(str.lower, profile.signature[profile.table]))
    tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage ORDER BY name")
    found = [name for (name,) in tables if wanted <= set(map(str.lower, database.columns(name)))]
    return sorted(found, key=lambda name: name.lower() != profile.table.lower()) or [profile.table]


class Source:
    """A profile together with one file. Making it checks all the SQL that reads items, and raises ProfileError."""

    def __init__(self, profile: Profile, database: GuardedDatabase) -> None:
        self.profile = profile
        self.database = database
        self._tables = table_names(database)
        table, *self.tables_not_read = tables_to_read(profile, database)
        self.table = self.table_named(table, "table")
        self.where = self.checked(profile.where) if profile.where else Expression("table", "1")
        self.id = self.checked(profile.id)
        self.id_parts: list[str] = re.findall(_COLUMN, self.id.sql) if _JOINED_COLUMNS.fullmatch(self.id.sql) else []
        """The columns of an id that joins them with slashes. Such an id is escaped where it would be ambiguous."""
        if self.id_parts:
            self.id = self.id._replace(sql=joined_id_sql(self.id_parts))
        self.text = self.checked(profile.text).as_text()
        cells = [(column, self.checked(column.sql)) for column in profile.columns]
        self.cells = [cell.as_text() if column.is_words else cell for column, cell in cells]
        self.evidence = [self._evidence(evidence) for evidence in profile.evidence]
        names = (self.table.rowid,) if self.table.rowid else self.table.primary_key
        self.locator = [quoted(name) for name in names] or [self.id.sql]
        """The SQL for the values that find a row again."""

    def table_named(self, name: str, key: str) -> Table:
        if name.lower() not in self._tables:
            hint = suggestion(name, (known for known, _ in self._tables.values()))
            raise NotInFileError(self.profile.source, key, f"{self.database.path.name} has no table “{name}”.{hint}")
        name, kind = self._tables[name.lower()]
        try:
            found = self.database.rows("SELECT name, type, pk, hidden FROM pragma_table_xinfo(?)", (name,))
        except QueryError as error:
            raise self.profile.error(key, error.cause) from error
        types = {column: declared for column, declared, _, hidden in found if hidden != 1}
        generated = tuple(column for column, _, _, hidden in found if hidden > 1)
        primary_key = tuple(column[0] for column in sorted(found, key=lambda column: column[2]) if column[2])
        rowid = next((alias for alias in ROWID_NAMES if alias not in map(str.lower, types) and kind == "table"), "")
        try:
            self.database.compile(f"SELECT {rowid or 1} FROM {quoted(name)}", {})
        except QueryError:
            rowid = ""
        return Table(name, kind == "view", types, generated, primary_key, rowid)

    def column_named(self, table: Table, name: str, key: str) -> str:
        if found := next((column for column in table.types if column.lower() == name.lower()), None):
            return found
        raise NotInFileError(
            self.profile.source, key, f"{table.name} has no column “{name}”.{suggestion(name, table.types)}"
        )

    def _columns_near(self, sql: str) -> Iterable[str]:
        yield from self.table.types
        for word in {word.lower() for word in re.findall(r"\w+", sql)} & self._tables.keys():
            try:
                yield from self.database.columns(self._tables[word][0])
            except QueryError:  # a virtual table whose module is not here
                continue

    def _sql_error(self, key: str, sql: str, cause: str) -> ProfileError:
        if missing := _MISSING.search(cause):
            what, name = missing.groups()
            known = self._columns_near(sql) if what == "column" else (table for table, _ in self._tables.values())
            return NotInFileError(self.profile.source, key, f"There is no {what} “{name}”.{suggestion(name, known)}")
        if "misuse of" in cause:
            cause += " A value is worked out from one row; to count or add up, use a sub-query."
        return self.profile.error(key, cause)

    def checked(self, sql: Sql, within: Callable[[str], str] = str) -> Expression:
        errors = []
        for choice in sql.choices:
            # As a condition, since SQLite refuses aggregates there, which would turn all rows into one.
            query = f"SELECT 1 FROM {quoted(self.table.name)} WHERE {within(choice)} IS NULL"
            try:
                reads = self.database.compile(query, dict.fromkeys(parameters_in(choice)))
            except QueryError as error:
                errors.append(self._sql_error(sql.key, within(choice), error.cause))
                if not isinstance(errors[-1], NotInFileError):
                    raise errors[-1] from error
            else:
                own = (column for table, column in reads if table == self.table.name and column in self.table.types)
                return Expression(sql.key, choice, frozenset(own))
        raise errors[0]

    def _evidence(self, evidence: EvidenceSource) -> EvidenceQuery:
        def part(sql: Sql | None, default: str) -> str:
            return self.checked(sql, lambda choice: f"(SELECT {choice} FROM {evidence.rows})").sql if sql else default

        part(Sql(f"{evidence.key}.from", ("1",)), "")
        text, where = part(evidence.text, ""), part(evidence.where, "1")
        at = part(evidence.at.sql if evidence.at else None, "NULL")
        entries = (
            f"(SELECT json_group_array(json_array(_text || '', _at)) FROM (SELECT CAST({text} AS TEXT) AS _text, "
            # As text, a real keeps the digits that SQLite's JSON would drop.
            f"CASE typeof({at}) WHEN 'real' THEN printf('%!.17g', {at}) ELSE CAST({at} AS TEXT) END AS _at "
            f"FROM {evidence.rows} WHERE {where} ORDER BY 2 DESC LIMIT {MAX_EVIDENCE}))"
        )
        return EvidenceQuery(evidence, self.checked(Sql(evidence.key, (entries,))))
