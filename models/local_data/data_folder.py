"""The folder in which Ebbscope keeps its own records about one store."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ebbscope.models.core.errors import EbbscopeError, cannot, os_cause

JOURNAL_FILE = "journal.db"
MARKS_FILE = "marks.db"
LOCATION_FILE = "location.txt"
UNWRITTEN_FILE = "unwritten-records.json"
"""It exists only while a step that edits records in files is under way, or was interrupted."""
_CACHE_FOLDER = "cache"
_CACHE_DAYS = 30


def _delete(folder: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    except OSError as error:
        raise cannot(f"delete {folder}", error) from error


class StoreDataFolder:
    """Holds a store's journal and marks. It is named after the store's location, and renamed when the store moves."""

    def __init__(self, folder: Path, location: str) -> None:
        self.folder = folder
        self.location = location

    @classmethod
    def at(cls, home: Path, location: str) -> "StoreDataFolder":
        return cls(home / "stores" / hashlib.sha256(os.fsencode(os.path.normcase(location))).hexdigest()[:24], location)

    def _problem(self, error: OSError) -> EbbscopeError:
        return EbbscopeError(
            f"Cannot keep the journal in {self.folder}: {os_cause(error)}. "
            "Set EBBSCOPE_HOME to a folder that you can write to."
        )

    def private_file(self, name: str) -> Path:
        """Make sure that the file is there, and that only the user can read it."""
        path = self.folder / name
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # an existing database must not be opened: that drops its locks
                path.touch(0o600, exist_ok=False)
        except OSError as error:
            raise self._problem(error) from error
        return path

    @property
    def cache_folder(self) -> Path:
        """Holds the columns of a large store as they were last read."""
        return self.folder / _CACHE_FOLDER

    def all_cache_folders(self) -> list[Path]:
        """Those of every store. One that has moved without a history leaves its cache behind, under its old name."""
        try:
            return list(self.folder.parent.glob(f"*/{_CACHE_FOLDER}"))
        except OSError as error:
            raise cannot(f"read {self.folder.parent}", error) from error

    def make_cache_folder(self) -> None:
        """Makes it anew. It also deletes the old caches of other stores, which are large and may be unused."""
        for folder in self.all_cache_folders():
            if folder == self.cache_folder or time.time() - folder.stat().st_mtime > _CACHE_DAYS * 24 * 3600:
                shutil.rmtree(folder, ignore_errors=True)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.cache_folder.mkdir(0o700, exist_ok=True)

    def delete_cache(self) -> None:
        _delete(self.cache_folder)

    def delete_all_caches(self) -> None:
        for folder in self.all_cache_folders():
            _delete(folder)

    @contextmanager
    def lock(self, timeout_seconds: float) -> Iterator[None]:
        """Held for a whole apply, undo or redo. The system frees it when its process dies."""
        from filelock import FileLock, Timeout

        note = self.private_file(LOCATION_FILE)
        lock = FileLock(self.folder / "lock", mode=0o600)
        try:
            if not note.stat().st_size:
                note.write_bytes(os.fsencode(self.location))
            lock.acquire(timeout_seconds)
        except Timeout:
            raise StoreBusy("Another Ebbscope is changing this store. Try again when it has finished.") from None
        except OSError as error:
            raise self._problem(error) from error
        try:
            yield
        finally:
            lock.release()


class StoreBusy(EbbscopeError):
    """Another process holds the store's lock."""


def require_known_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise EbbscopeError(f"{path} was written by a newer Ebbscope (format {found}). Upgrade to use it.")
