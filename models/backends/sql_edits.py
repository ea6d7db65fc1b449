"""Compare-and-set of edits inside one SQL write transaction."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ..edits import ROWID, Edit, LinksEdit, Row, RowEdit, Value, content_of
from ..errors import Conflict, EbbscopeError
from .base import quoted


@lru_cache(256)
def _each(pattern: str, separator: str, names: tuple[str, ...]) -> str:
    return separator.join(pattern.format(quoted(name)) for name in names)


def _listed(names: Iterable[str]) -> str:
    return _each("{}", ", ", tuple(names))


def _matching(names: Iterable[str], joint: str = " AND ") -> str:
    return _each("{} = ?", joint, tuple(names))


def _values(row: Row | None) -> Row | None:
    return {name: value for name, value in row.items() if name != ROWID} if row and ROWID in row else row


def _holds(found: Row | None, expected: Row | None, watched: Row | None) -> bool:
    if watched is not None:
        return all((found or watched)[name] == (expected or watched)[name] for name in watched)
    if found is None or expected is None:
        return found is expected
    return expected.items() <= found.items() or not _differing(found, expected)


def _differing(found: Row, expected: Row) -> list[str]:
    """PostgreSQL can store NaN, which is still the same value when read again."""
    return [name for name, value in expected.items() if found[name] != value and repr(found[name]) != repr(value)]


def _ignored(edit: RowEdit) -> EbbscopeError:
    return EbbscopeError(f"A trigger or constraint of {edit.table} ignored the write.")


class SqlTransaction(ABC):
    row_lock = ""
    """Ends a query whose rows must not change before the commit."""

    @abstractmethod
    def _execute(self, sql: str, parameters: Sequence[Value] = ()) -> Any:
        """Returns a DB-API cursor."""

    def _lock_table(self, table: str) -> None:  # noqa: B027
        """Keep everyone else from counting or adding rows until the commit."""

    def _reused_column(self, table: str) -> str:
        """The column, if any, whose values the database hands out again once their rows are gone."""
        return ""

    def _find(self, table: str, key: Row, names: Iterable[str]) -> Row | None:
        names = tuple(names)
        sql = f"SELECT {_listed(names)} FROM {quoted(table)} WHERE {_matching(key)}{self.row_lock}"
        found = self._execute(sql, list(key.values())).fetchall()
        if len(found) > 1:
            raise Conflict(f"{table} has more than one row with its id")
        return dict(zip(names, found[0], strict=True)) if found else None

    def _has(self, table: str, item_id: Value, column: str = "id") -> bool:
        return self._find(table, {column: item_id}, [column]) is not None

    def _insert(self, table: str, row: Row, on_conflict: str = "") -> None:
        if ROWID in row and self._find(table, {ROWID: row[ROWID]}, [ROWID]):
            row = _values(row) or {}
        sql = f"INSERT INTO {quoted(table)} ({_listed(row)}) VALUES ({', '.join('?' * len(row))}) {on_conflict}"
        self._execute(sql, list(row.values()))

    def is_pending(self, edit: Edit) -> bool:
        if isinstance(edit, LinksEdit):
            if edit.remove and self._links_now(edit) - set(map(content_of, edit.links)):
                raise Conflict("its links have changed since")
            if not edit.remove:
                self._require_free_ids(edit)
            return True
        assert isinstance(edit, RowEdit)
        if edit.cap and edit.old is None:
            self._lock_table(edit.table)
        old, new = _values(edit.old), _values(edit.new)
        expected = old and old | (edit.guard or {})
        found = self._find(edit.table, edit.key, edit.watched or expected or new or ())
        if _holds(found, expected, edit.watched):
            if edit.old is None:
                self._require_room(edit)
            return True
        if _holds(found, new, edit.watched):
            return False
        if found is None:
            raise Conflict(f"its row in {edit.table} has been removed since")
        expected = expected or edit.watched
        if expected is None:
            raise Conflict(f"a row with its id has been added to {edit.table} since")
        changed = _differing(found, {name: expected[name] for name in found})
        raise Conflict(f"its {', '.join(changed)} {'has' if len(changed) == 1 else 'have'} changed since")

    def _require_room(self, edit: RowEdit) -> None:
        for table, item_id in edit.needs:
            if not self._has(table, item_id):
                raise Conflict(f"{item_id}, which it refers to, has been removed from {table} since")
        if edit.cap:
            column, most = edit.cap
            sql = f"SELECT count(*) FROM {quoted(edit.table)} WHERE {_matching([column])}"
            if (count := self._execute(sql, [edit.key[column]]).fetchall()[0][0]) >= most:
                raise Conflict(f"{edit.key[column]!s} is full now, with {count} of {most}")

    def _require_free_ids(self, edit: LinksEdit) -> None:
        column = self._reused_column(edit.table) if edit.links else ""
        for link in edit.links if column else ():
            if column in link and self._find(edit.table, {column: link[column]}, link) not in (None, link):
                raise Conflict(f"the id {link[column]!s} in {edit.table} has been given to another row since")

    def _links_now(self, edit: LinksEdit) -> set[frozenset[tuple[str, Value]]]:
        sql = f"SELECT * FROM {quoted(edit.table)} WHERE {_matching(edit.ends, ' OR ')}{self.row_lock}"
        cursor = self._execute(sql, [edit.item_id] * len(edit.ends))
        names = [column[0] for column in cursor.description]
        return {frozenset(zip(names, row, strict=True)) for row in cursor.fetchall()}

    def write(self, edit: Edit) -> None:
        if isinstance(edit, LinksEdit):
            self._write_links(edit)
            return
        assert isinstance(edit, RowEdit)
        table, where, key = quoted(edit.table), _matching(edit.key), list(edit.key.values())
        if edit.new is None:
            deleted = self._execute(f"DELETE FROM {table} WHERE {where}", key).rowcount
            if not deleted and self._find(edit.table, edit.key, edit.key):
                raise _ignored(edit)
            return
        # Never INSERT OR REPLACE: it bypasses the delete triggers that keep full-text indexes right.
        if edit.old is not None or edit.watched is not None:
            new = _values(edit.new) or {}
            if self._execute(
                f"UPDATE {table} SET {_matching(new, ', ')} WHERE {where}", [*new.values(), *key]
            ).rowcount:
                return
            if edit.watched is None:
                raise _ignored(edit)
        self._insert(edit.table, edit.key | edit.new)

    def _write_links(self, edit: LinksEdit) -> None:
        if edit.remove:
            sql = f"DELETE FROM {quoted(edit.table)} WHERE {_matching(edit.ends, ' OR ')}"
            self._execute(sql, [edit.item_id] * len(edit.ends))
            return
        there = self._links_now(edit) if edit.links else ()  # a table without a unique key would take them twice
        ends = {link[end] for link in edit.links for end in edit.ends} - set(edit.dangling)
        gone = {it for it in ends if not self._has(edit.item_table, it, edit.id_column)}
        for link in edit.links:
            if not (there and content_of(link) in there) and not any(link[end] in gone for end in edit.ends):
                self._insert(edit.table, link, "ON CONFLICT DO NOTHING")

    def commit(self) -> None:
        self._execute("COMMIT")
