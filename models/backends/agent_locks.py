"""The locks that agents take before they write their memory, so that Ebbscope can take them too."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from ebbscope.models.core import instants
from ebbscope.models.core.edits import Row, RowEdit
from ebbscope.models.core.errors import Conflict, EbbscopeError, cannot
from ebbscope.models.core.json_cells import json_object

from .atomic_write import atomic_draft, remove_drafts
from .base import Database, quoted

AgentLock = Callable[[], AbstractContextManager[None]]
"""One of the functions below, with its arguments bound by `functools.partial`."""

TIMEOUT_SECONDS = 10.0
MAX_HELD_SECONDS = 60
"""Ebbscope holds a lock for one short transaction. An older one is abandoned, even if its process id is in use."""
_POLL_SECONDS = 0.05
_OWNER_KEY = "ebbscope"


def _wait_for(name: object, try_to_lock: Callable[[], bool]) -> None:
    ends_at = time.monotonic() + TIMEOUT_SECONDS
    try:
        while not try_to_lock():
            if time.monotonic() >= ends_at:
                raise EbbscopeError(f"Another program holds the lock {name}. Try again when the agent has finished.")
            time.sleep(_POLL_SECONDS)
    except OSError as error:
        raise cannot(f"take the lock {name}", error) from error


def _signed(**fields: object) -> str:
    """The JSON that the agent expects in its lock, and a key by which Ebbscope knows the lock as its own."""
    return json.dumps({**fields, _OWNER_KEY: [os.getpid(), time.time()]})


def _is_abandoned(content: str | bytes) -> bool:
    """Whether an Ebbscope that no longer runs has left this lock. A lock of the agent's is never cleared."""
    match (json_object(content) or {}).get(_OWNER_KEY):
        case [int(process_id), float(taken_at)]:
            return time.time() - taken_at > MAX_HELD_SECONDS or _has_ended(process_id)
    return False


def _has_ended(process_id: int) -> bool:
    if sys.platform == "win32":  # There, signal 0 would interrupt the process.
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
        except OSError as error:
            return not isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(process)
    try:
        os.kill(process_id, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@contextmanager
def system_lock(path: Path, refusal: str = "") -> Iterator[None]:
    """An `flock` on a file, or on Windows a lock of its first byte. The system frees it when the process ends.

    With a `refusal`, it raises that at once if the lock is held. This suits an agent that holds it as long as it runs.
    The filelock library is not used, since it may delete the file while the agent waits for it.
    """

    def try_to_lock() -> bool:
        with suppress(BlockingIOError, PermissionError):
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if refusal:
            raise EbbscopeError(refusal)
        return False

    try:
        handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise cannot(f"take the lock {path}", error) from error
    try:
        _wait_for(path, try_to_lock)
        yield
    finally:
        os.close(handle)


class NestedLock:
    """A `system_lock` with a refusal that one step can take several times, as when it writes to several files."""

    def __init__(self, path: Path, refusal: str) -> None:
        self._lock = partial(system_lock, path, refusal)
        self._mutex = threading.RLock()
        self._depth = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._mutex, nullcontext() if self._depth else self._lock():
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1


@contextmanager
def pid_file_lock(path: Path) -> Iterator[None]:
    """A file that exists only while the lock is held, and names the process and the time in JSON."""

    def try_to_lock() -> bool:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if not _is_abandoned(path.read_bytes()):
                return False
            path.unlink()
        # The file appears with its content, since an empty one could not be told from the agent's after a kill.
        with suppress(FileExistsError, FileNotFoundError):
            with atomic_draft(path, replace=False) as draft:
                draft.write_text(_signed(pid=os.getpid(), createdAt=instants.iso(instants.now())), encoding="utf-8")
            return True
        return False

    _wait_for(path, try_to_lock)
    try:
        remove_drafts(path.parent)
        yield
    finally:
        with suppress(OSError):  # The next write clears a lock that is left.
            path.unlink()


@contextmanager
def row_lock(database: Database, table: str, key: Row, column: str, values: Callable[[], Row]) -> Iterator[None]:
    """A row that exists only while the lock is held. Of its other `values`, `column` is a JSON object.

    It is committed by itself, so take it before any other transaction on that database.
    """
    row: Row = {}
    query = f"SELECT {quoted(column)} FROM {quoted(table)} WHERE {' AND '.join(f'{quoted(name)} = ?' for name in key)}"

    def change(old: Row | None, new: Row | None) -> bool:
        edit = RowEdit("", table, key, old, new)
        with suppress(Conflict), database.transaction() as transaction:
            if transaction.is_pending(edit):
                transaction.write(edit)
                transaction.commit()
                return True
        return False

    def try_to_lock() -> bool:
        for (holder,) in database.rows(query, list(key.values())):
            if not (_is_abandoned(holder) and change({column: holder}, None)):
                return False
        row.update(values())
        row[column] = _signed(**json_object(row[column]) or {})
        return change(None, row)

    _wait_for(f"in the table {table}", try_to_lock)
    try:
        yield
    finally:
        with suppress(EbbscopeError):  # The next write clears a lock that is left.
            change({column: row[column]}, None)
