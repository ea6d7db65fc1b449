"""Finding and opening a wayneblacktea database."""

import os
from contextlib import closing
from pathlib import Path

from ...backends.base import Database
from ...backends.sqlite import SqliteBackend
from ...marks import Marks
from .dialects import POSTGRES, SQLITE
from .schema import SIGNATURE
from .store import WayneblackteaStore

_IN_WORKING_FOLDER = "wayneblacktea.db"
_IN_HOME = ".wayneblacktea/data.db"
_IN_A_FOLDER = (_IN_WORKING_FOLDER, "data.db", _IN_HOME)


def _is_store(path: Path) -> bool:
    if not path.is_file():
        return False
    with closing(SqliteBackend(path)) as database:
        return database.tables() >= SIGNATURE


def locate(path: Path) -> Path | None:
    return next(filter(_is_store, [path / name for name in _IN_A_FOLDER] if path.is_dir() else [path]), None)


def nearby(folder: Path) -> Path | None:
    path = folder / _IN_WORKING_FOLDER
    return path if path.is_file() else None


def usual_places() -> list[Path]:
    names = filter(None, (os.environ.get("SQLITE_PATH"), f"~/{_IN_HOME}"))
    return [Path(os.path.expanduser(name)) for name in names]  # noqa: PTH111  (Path raises on an unknown ~user)


def open_file(path: Path, marks: Marks) -> WayneblackteaStore:
    return WayneblackteaStore(SqliteBackend(path), SQLITE, marks, [path.parent])


def open_on_server(database: Database, marks: Marks) -> WayneblackteaStore | None:
    return WayneblackteaStore(database, POSTGRES, marks) if database.tables() >= SIGNATURE else None
