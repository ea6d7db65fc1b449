"""The known formats, and how a path leads to one of them."""

import os
from contextlib import closing
from pathlib import Path

from ..backends.sqlite import SqliteBackend
from ..errors import EbbscopeError, os_cause
from ..wording import one_line
from .base import Format
from .memcode import MEMCODE
from .wayneblacktea import WAYNEBLACKTEA

FORMATS = (MEMCODE, WAYNEBLACKTEA)


def _database_of(path: Path) -> Path:
    """A side file stands for its database. Opening it would drop the locks that this process holds on it."""
    name, _, ending = path.name.rpartition("-")
    is_side_file = name and ending in ("wal", "shm", "journal") and path.is_file()
    return path.parent / name if is_side_file and (path.parent / name).is_file() else path


def detect(address: str) -> tuple[Format, Path]:
    """The format and the resolved location of the store at a path that the user gave."""
    if "://" in address:  # not repeated in the message: it may hold a password
        raise EbbscopeError("Ebbscope opens files and folders, not URLs.")
    if not address:  # such as an unset shell variable, which must not stand for the working folder
        raise EbbscopeError("The store's path is empty.")
    path = Path(os.path.realpath(os.path.expanduser(address)))  # noqa: PTH111  (Path raises on an unknown ~user)
    try:
        path.stat()
        path = _database_of(path)
        if not path.is_dir() and not path.is_file():
            raise EbbscopeError(f"{path} is neither a file nor a folder.")
        for known in FORMATS:
            if location := known.locate(path):
                return known, location.resolve()
    except FileNotFoundError:
        raise EbbscopeError(f"{path} does not exist.") from None
    except OSError as error:
        raise EbbscopeError(f"Cannot read {path}: {os_cause(error)}.") from error
    names = " or ".join(known.name for known in FORMATS)
    if path.is_dir():
        raise EbbscopeError(f"The folder {path} holds no {names} store.")
    with closing(SqliteBackend(path)) as database:
        tables = sorted(database.tables())
    holds = f"its tables are {one_line(', '.join(tables), 200)}" if tables else "it is empty"
    raise EbbscopeError(f"{path} is not a {names} store: {holds}.")


def find_nearby(folder: Path) -> Path | None:
    return next((found for known in FORMATS if (found := known.nearby(folder))), None)
