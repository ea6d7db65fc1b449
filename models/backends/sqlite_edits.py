"""What a write transaction does differently on SQLite."""

import re
import sqlite3
import time
from collections.abc import Callable, Sequence

from ..edits import Value
from ..errors import EbbscopeError
from .sql_edits import SqlTransaction

_RAW_BYTE = re.compile("[\udc80-\udcff]")


def decode_leniently(raw: bytes) -> str:
    """Text that is not UTF-8 keeps its bytes, so that `bound` can write it back exactly."""
    return raw.decode("utf-8", "surrogateescape")


def bound(sql: str, parameters: Sequence[Value]) -> tuple[str, Sequence[Value]]:
    raw = {
        place: value.encode("utf-8", "surrogateescape")
        for place, value in enumerate(parameters)
        if isinstance(value, str) and not value.isascii() and _RAW_BYTE.search(value)
    }
    if not raw:
        return sql, parameters
    first, *rest = sql.split("?")
    sql = first + "".join(("CAST(? AS TEXT)" if place in raw else "?") + after for place, after in enumerate(rest))
    return sql, [raw.get(place, value) for place, value in enumerate(parameters)]


def take_write_lock(connection: sqlite3.Connection, patience_seconds: float) -> None:
    """SQLite itself soon tries only ten times a second, and can miss every gap between a busy host's commits."""
    deadline = time.monotonic() + patience_seconds
    connection.execute("PRAGMA busy_timeout = 3")
    while True:
        try:
            connection.execute("BEGIN IMMEDIATE")
            break
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.001)
    connection.execute(f"PRAGMA busy_timeout = {patience_seconds * 1000:.0f}")


class SqliteTransaction(SqlTransaction):
    """It holds the database's one write lock from the start, so it needs no lock of its own."""

    def __init__(self, connection: sqlite3.Connection, problem: Callable[[sqlite3.Error], EbbscopeError]) -> None:
        self._connection = connection
        self._problem = problem

    def _reused_column(self, table: str) -> str:
        keys = self._execute("SELECT name, upper(type) FROM pragma_table_info(?) WHERE pk", (table,)).fetchall()
        return str(keys[0][0]) if [kind for _, kind in keys] == ["INTEGER"] else ""

    def _execute(self, sql: str, parameters: Sequence[Value] = ()) -> sqlite3.Cursor:
        try:
            return self._connection.execute(*bound(sql, parameters))
        except sqlite3.Error as error:
            raise self._problem(error) from error
        except OverflowError as error:
            raise EbbscopeError("A number is too large for SQLite to store.") from error
