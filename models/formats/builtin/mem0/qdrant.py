"""A local Qdrant folder: one SQLite file for each collection, and a lock that a running mem0 holds."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ebbscope.models.backends.agent_locks import NestedLock
from ebbscope.models.backends.base import Transaction
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.edits import Edit, Row, RowEdit
from ebbscope.models.core.errors import Conflict, EbbscopeError, cannot
from ebbscope.models.formats.common.places import real

from .inert_pickle import Unreadable
from .layout import COLLECTIONS, LOCK_FILE, META_FILE, POINTS_FILE
from .point import MAX_POINT_BYTES, decode

POINTS = "points"
"""The table of every collection, and the `target` of all edits. An edit's `table` is the name of its collection."""
_COLUMNS = ("id", "point")
_PAGE_ROWS = 250
"""A row holds a whole vector, so a page of the usual size would take over 100 MB."""
_CELL = f"CASE WHEN length(point) <= {MAX_POINT_BYTES} THEN point END"
_IN_USE = (
    "A program that uses mem0 has this store open. It works from a copy in its memory, so it would not see the "
    "change, and could overwrite it. Stop that program, and try again."
)


class Collection(SqliteBackend):
    """The file of one collection. Every write takes the folder's lock, also that of a purge."""

    def __init__(self, path: Path, lock: NestedLock) -> None:
        super().__init__(path)
        self._lock = lock

    @contextmanager
    def writer(self) -> Iterator[sqlite3.Connection]:
        with self._lock(), super().writer() as connection:
            yield connection

    def each_row(self) -> Iterator[tuple[int, Any, Any]]:
        """The rowid and both cells, the oldest first. A point that is too large is None."""
        sql, last = f"SELECT rowid, id, {_CELL} FROM {POINTS} WHERE rowid > ? ORDER BY 1 LIMIT {_PAGE_ROWS}", -(2**63)
        while page := self.rows(sql, [last]):
            yield from page
            last = page[-1][0]

    def point_at(self, key: Any) -> Any:
        return next((cell for (cell,) in self.rows(f"SELECT {_CELL} FROM {POINTS} WHERE id = ?", [key])), None)


class QdrantFolder:
    """The backend of all collections, since mem0 may add one while the store is open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._collections: dict[str, Collection] = {}
        self.lock = NestedLock(path / LOCK_FILE, _IN_USE)
        """mem0 cannot start while it is held."""

    def names(self) -> list[str]:
        meta = self.path / META_FILE
        try:
            content = json.loads(meta.read_bytes())
        except OSError as error:
            raise cannot(f"read {meta}", error) from error
        except (ValueError, RecursionError) as error:
            raise EbbscopeError(f"{meta} is damaged: it is not JSON.") from error
        match content:
            case {"collections": dict(collections)}:
                return list(collections)
        raise EbbscopeError(f"{meta} lists no collections, so {self.path} is not a Qdrant folder.")

    def collection(self, name: str) -> Collection:
        if name not in self._collections:
            file = self.path / COLLECTIONS / name / POINTS_FILE
            if not name.isprintable() or not real(file).is_relative_to(real(self.path / COLLECTIONS)):
                raise EbbscopeError("Its name, or a symbolic link, leads out of the store's folder.")
            self._collections.setdefault(name, Collection(file, self.lock))
        return self._collections[name]

    @classmethod
    def point_ids(cls, path: Path) -> Iterator[str]:
        with closing(cls(path)) as folder:
            for name in folder.names():
                for _, _, cell in folder.collection(name).each_row():
                    with suppress(Unreadable):
                        yield decode(cell).id

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.lock(), ExitStack() as stack:
            yield _FolderTransaction(self, stack)

    def settle(self) -> None:
        """Qdrant's files have a rollback journal, so every commit is in its file already."""

    def close(self) -> None:
        for collection in list(self._collections.values()):
            collection.close()


class _FolderTransaction:
    """Hands each edit to a transaction on its collection."""

    def __init__(self, folder: QdrantFolder, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._open: dict[str, Transaction] = {}

    def _route(self, edit: Edit) -> tuple[Transaction, RowEdit]:
        assert isinstance(edit, RowEdit)
        if (name := edit.table) not in self._open:
            if name not in self._folder.names():
                raise Conflict("its collection has been deleted since")
            self._open[name] = self._stack.enter_context(self._folder.collection(name).transaction())
        return self._open[name], edit._replace(table=POINTS, old=_cells(edit.old), new=_cells(edit.new))

    def is_pending(self, edit: Edit) -> bool:
        transaction, routed = self._route(edit)
        return transaction.is_pending(routed)

    def write(self, edit: Edit) -> None:
        transaction, routed = self._route(edit)
        transaction.write(routed)

    def commit(self) -> None:
        for transaction in self._open.values():
            transaction.commit()


def _cells(row: Row | None) -> Row | None:
    """An edit may also spell out what its pickle holds, so that a purge can find a secret in the journal."""
    return row and {name: row[name] for name in _COLUMNS if name in row}
