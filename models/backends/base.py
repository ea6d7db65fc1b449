"""What the engine needs of a place that it writes to."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from ..edits import Edit


class Transaction(Protocol):
    """Nothing lasts unless `commit` is called."""

    def is_pending(self, edit: Edit) -> bool:
        """True if the edit can be made, False if the store already holds its result. Otherwise raises Conflict."""

    def write(self, edit: Edit) -> None: ...

    def commit(self) -> None: ...


class Backend(Protocol):
    def transaction(self) -> AbstractContextManager[Transaction]: ...

    def settle(self) -> None:
        """Called once after a step's last transaction."""

    def close(self) -> None: ...


class Fingerprint(NamedTuple):
    inode: int
    size: int
    modified: int


def fingerprint(path: Path) -> Fingerprint | None:
    """Changes with a file's content, without opening it. None if there is no such file."""
    try:
        found = path.stat()
    except OSError:
        return None
    return Fingerprint(found.st_ino, found.st_size, found.st_mtime_ns)
