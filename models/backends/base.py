"""What the engine needs of a place that it writes to."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from ebbscope.models.core.edits import Edit, Row, Value
from ebbscope.models.core.page_size import PageSize

from .joined_columns import JoinedColumns, Numbers

PAGE_ROWS = 5000
PAUSE_SECONDS = 0.15
"""The pause between the transactions of a long write. Without it, other writers would never get their turn."""


class Transaction(Protocol):
    """Checks and writes edits. Nothing lasts unless `commit` is called."""

    def is_pending(self, edit: Edit) -> bool:
        """True if the edit can be made, False if the store already holds its result. Otherwise raises Conflict."""

    def write(self, edit: Edit) -> None: ...

    def commit(self) -> None: ...


class Backend(Protocol):
    """A database or a folder that edits are written to."""

    def transaction(self) -> AbstractContextManager[Transaction]: ...

    def settle(self) -> None:
        """Called once after a step's last transaction."""

    def close(self) -> None: ...


class Database(Backend, ABC):
    """SQLite or PostgreSQL. A query takes `?` for a value and `quoted` names. It must be short, and is read whole."""

    @property
    @abstractmethod
    def refusal(self) -> str:
        """Why it must not be written now, if so."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def columns(self, table: str) -> set[str]: ...

    @abstractmethod
    def token(self, tables: Sequence[str] = ()) -> Hashable:
        """A cheap value that changes with every commit to those tables, by Ebbscope too, and perhaps with others."""

    @abstractmethod
    def _run(self, sql: str, parameters: Sequence[Value]) -> tuple[list[str], list[Any]]:
        """The names of the columns, and every row."""

    @abstractmethod
    def another(self) -> Self:
        """The same database through a connection of its own, so that two queries can run at once. Close it."""

    @abstractmethod
    def joined_columns(
        self, columns: Sequence[str], numbers: Numbers, rest: str, parameters: Sequence[Value]
    ) -> JoinedColumns:
        """The columns of `SELECT columns rest ORDER BY 1`, the first of which is a key. See `joined_columns.py`."""

    def rows(self, sql: str, parameters: Sequence[Value] = ()) -> list[Any]:
        return self._run(sql, parameters)[1]

    def rows_with_key(self, table: str, key: Row) -> list[Row]:
        where = " AND ".join(f"{quoted(column)} = ?" for column in key)
        columns = ", ".join(map(quoted, sorted(self.columns(table))))  # `*` would include generated ones
        return self.records(f"SELECT {columns} FROM {quoted(table)} WHERE {where}", list(key.values()))

    def records(self, sql: str, parameters: Sequence[Value] = ()) -> list[Row]:
        names, rows = self._run(sql, parameters)
        return list(map(dict, map(zip, repeat(names), rows)))

    def pages(
        self, table: str, columns: str, where: str = "TRUE", key: str = "rowid", size: PageSize | None = None
    ) -> Iterator[list[Any]]:
        """A whole table in order of a unique column, which leads each row. No lock is held between pages."""
        after: list[Value] = []
        while True:
            condition = f"({where}) AND {key} > ?" if after else where
            limit = size.rows if size else PAGE_ROWS
            sql = f"SELECT {key} AS _key, {columns} FROM {quoted(table)} WHERE {condition} ORDER BY 1 LIMIT {limit}"
            if page := self.rows(sql, after):
                yield page
            if len(page) < limit:
                return
            after = [page[-1][0]]


def quoted(name: str) -> str:
    # Unlike double quotes, back quotes never turn an unknown column into a string on SQLite.
    return "`" + name.replace("`", "``") + "`"


class Fingerprint(NamedTuple):
    """What the file system says of a file, which is enough to notice a change."""

    inode: int
    size: int
    modified: int


def fingerprint(path: Path | str) -> Fingerprint | None:
    """Does not open the file, so it is safe on a database. Returns None if there is no such file."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return Fingerprint(found.st_ino, found.st_size, found.st_mtime_ns)
