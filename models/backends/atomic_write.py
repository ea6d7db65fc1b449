"""Writes a file whole or not at all: a reader sees the old content or the new."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# No agent loads a file whose name ends in .tmp.
_PREFIX, _SUFFIX = ".ebbscope-", ".tmp"
_PRIVATE = 0o600


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """Gives an empty, private file in the folder of `path`, and removes it afterwards unless it has been renamed."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=_PREFIX, suffix=_SUFFIX)
    os.close(handle)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def finish_draft(draft: Path, mode: int) -> None:
    """Makes it ready to be renamed."""
    sync_file(draft)
    if mode != _PRIVATE:  # It has that mode already, and some disks, such as USB sticks, refuse any change.
        draft.chmod(mode)


@contextmanager
def atomic_draft(path: Path, mode: int = _PRIVATE, replace: bool = True) -> Iterator[Path]:
    """Gives an empty file beside `path`, which is synced and takes its place unless the block raises.

    Without `replace`, raises FileExistsError if something has that name by then.
    """
    with draft_beside(path) as draft:
        yield draft
        finish_draft(draft, mode)
        if not replace:
            with suppress(OSError):  # Unlike a rename, a link fails if the name is taken. Some disks have no links.
                os.link(draft, path)
                return
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        draft.replace(path)


def write_atomically(path: Path, content: bytes, mode: int = _PRIVATE) -> None:
    with atomic_draft(path, mode) as draft:
        draft.write_bytes(content)


def remove_drafts(folder: Path) -> None:
    """Removes the drafts that a killed Ebbscope has left in a folder."""
    with suppress(OSError):
        for draft in folder.glob(f"{_PREFIX}*{_SUFFIX}"):
            draft.unlink()


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Makes the renames and removals in a folder last through a power cut."""
    with suppress(OSError):  # Windows cannot open a folder, and some file systems cannot sync one.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
