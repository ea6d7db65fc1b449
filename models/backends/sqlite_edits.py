"""Compare-and-set of edits inside one SQLite write transaction."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from ..edits import Edit, LinksEdit, Row, RowEdit, Value
from ..errors import Conflict, EbbscopeError

_RAW_BYTE = re.compile("[\udc80-\udcff]")


def quoted(name: str) -> str:
    # Unlike double quotes, back quotes never turn an unknown column into a string.
    return "`" + name.replace("`", "``") + "`"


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


@lru_cache(256)
def _each(pattern: str, separator: str, names: tuple[str, ...]) -> str:
    return separator.join(pattern.format(quoted(name)) for name in names)


def _listed(names: Iterable[str]) -> str:
    return _each("{}", ", ", tuple(names))


def _matching(names: Iterable[str], joint: str = " AND ") -> str:
    return _each("{} = ?", joint, tuple(names))


def _holds(found: Row | None, expected: Row | None, watched: Row | None) -> bool:
    if watched is not None:
        return all((found or watched)[name] == (expected or watched)[name] for name in watched)
    if found is None or expected is None:
        return found is expected
    return expected.items() <= found.items()


class SqliteTransaction:
    def __init__(self, connection: sqlite3.Connection, problem: Callable[[sqlite3.Error], EbbscopeError]) -> None:
        self._connection = connection
        self._problem = problem

    def _execute(self, sql: str, parameters: Sequence[Value] = ()) -> sqlite3.Cursor:
        try:
            return self._connection.execute(*bound(sql, parameters))
        except sqlite3.Error as error:
            raise self._problem(error) from error

    def _find(self, table: str, key: Row, names: Iterable[str]) -> Row | None:
        names = tuple(names)
        sql = f"SELECT {_listed(names)} FROM {quoted(table)} WHERE {_matching(key)}"
        found = self._execute(sql, list(key.values())).fetchall()
        if len(found) > 1:
            raise Conflict(f"{table} has more than one row with its id")
        return dict(zip(names, found[0], strict=True)) if found else None

    def _insert(self, table: str, row: Row, on_conflict: str = "") -> None:
        sql = f"INSERT INTO {quoted(table)} ({_listed(row)}) VALUES ({', '.join('?' * len(row))}) {on_conflict}"
        self._execute(sql, list(row.values()))

    def is_pending(self, edit: Edit) -> bool:
        if isinstance(edit, LinksEdit):
            return self._links_are_as_planned(edit)
        assert isinstance(edit, RowEdit)
        expected = edit.old and edit.old | (edit.guard or {})
        found = self._find(edit.table, edit.key, edit.watched or expected or edit.new or ())
        if _holds(found, expected, edit.watched):
            return True
        if _holds(found, edit.new, edit.watched):
            return False
        if found is None:
            raise Conflict(f"its row in {edit.table} has been removed since")
        expected = expected or edit.watched
        if expected is None:
            raise Conflict(f"a row with its id has been added to {edit.table} since")
        changed = [name for name, value in found.items() if value != expected[name]]
        raise Conflict(f"its {', '.join(changed)} {'has' if len(changed) == 1 else 'have'} changed since")

    def _links_are_as_planned(self, edit: LinksEdit) -> bool:
        if edit.remove:
            sql = f"SELECT * FROM {quoted(edit.table)} WHERE {_matching(edit.ends, ' OR ')}"
            cursor = self._execute(sql, [edit.item_id] * len(edit.ends))
            names = [column[0] for column in cursor.description]
            planned = {tuple(link.get(name) for name in names) for link in edit.links}
            if not planned.issuperset(cursor.fetchall()):
                raise Conflict("its links have changed since")
        return True

    def write(self, edit: Edit) -> None:
        if isinstance(edit, LinksEdit):
            self._write_links(edit)
            return
        assert isinstance(edit, RowEdit)
        table, where, key = quoted(edit.table), _matching(edit.key), list(edit.key.values())
        if edit.new is None:
            self._execute(f"DELETE FROM {table} WHERE {where}", key)
            return
        # Never INSERT OR REPLACE: it bypasses the delete triggers that keep full-text indexes right.
        update = f"UPDATE {table} SET {_matching(edit.new, ', ')} WHERE {where}"
        if not self._execute(update, [*edit.new.values(), *key]).rowcount:
            self._insert(edit.table, edit.key | edit.new)

    def _write_links(self, edit: LinksEdit) -> None:
        if edit.remove:
            sql = f"DELETE FROM {quoted(edit.table)} WHERE {_matching(edit.ends, ' OR ')}"
            self._execute(sql, [edit.item_id] * len(edit.ends))
            return
        for link in edit.links:
            ends = (link[end] for end in edit.ends)
            if all(end in edit.dangling or self._find(edit.item_table, {"id": end}, ["id"]) for end in ends):
                self._insert(edit.table, link, "ON CONFLICT DO NOTHING")

    def commit(self) -> None:
        self._execute("COMMIT")
