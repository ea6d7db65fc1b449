"""A SQLite file that another program may be writing to.

Never open such a file in any other way: closing a plain handle drops every SQLite lock that this process holds on it.
"""

import copy
import os
import sqlite3
import stat
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.progress import Progress

from .base import Database, Fingerprint, fingerprint
from .joined_columns import JoinedColumns, Numbers, on_sqlite
from .sqlite_copy import copy_database
from .sqlite_edits import SqliteTransaction, bound, decode_leniently, take_write_lock

READ_TIMEOUT_SECONDS = 2.0
WRITE_TIMEOUT_SECONDS = 5.0
MAX_VALUE_BYTES = 128 * 2**20
SETTLED_SECONDS = 2.0
"""Some disks keep times in steps of up to this, so a second write within it might leave a file's time as it is."""
_MAX_HASHED_LOG_BYTES = 256 * 2**20
SIDE_FILES = ("-wal", "-shm", "-journal")

_CAUSES = {
    "SQLITE_NOTADB": "is not a SQLite database",
    "SQLITE_CORRUPT": "is damaged",
    "SQLITE_BUSY": "is locked by another program. Try again when it has finished",
    "SQLITE_READONLY": "is read-only, or its folder is",
    "SQLITE_READONLY_ROLLBACK": "holds a transaction that a crash cut short. Start the agent once, which clears it",
    "SQLITE_CANTOPEN": "cannot be opened. Check the permissions of the file and its folder",
    "SQLITE_FULL": "cannot grow: the disk is full",
    "SQLITE_TOOBIG": f"holds a value of more than {MAX_VALUE_BYTES >> 20} MiB, which Ebbscope does not read",
}


def sqlite_problem(path: Path, error: BaseException) -> EbbscopeError:
    name = getattr(error, "sqlite_errorname", "")
    cause = _CAUSES.get(name) or _CAUSES.get("_".join(name.split("_")[:2]))
    return EbbscopeError(f"{path} {cause}." if cause else f"SQLite cannot work with {path}: {error}.")


def is_lock(error: BaseException) -> bool:
    """Whether the error came from a database that another program has locked."""
    return str(getattr(error.__cause__, "sqlite_errorname", "")).startswith("SQLITE_BUSY")


def is_not_a_database(error: BaseException) -> bool:
    """Whether the error came from a file that SQLite does not recognise."""
    return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_NOTADB"


def sqlite_uri(path: Path, options: str) -> str:
    """SQLite refuses a URI with a host, so the server of a Windows share stays in the path."""
    place = path.as_uri().removeprefix("file:")
    return f"file:{'' if place.startswith('///') else '//'}{place}?{options}"


class SqliteBackend(Database):
    """Reads through one read-only connection that all threads share, so queries must be short."""

    def __init__(self, path: Path, create: Callable[[], Sequence[str]] | None = None, own: bool = False) -> None:
        """With `create`, the file may be missing; the first write makes it, with those statements.

        The reader of a file that is Ebbscope's `own` may write, which it takes to roll back after a crash.
        """
        self.path = path
        self._reading_mode = "mode=rw" if own else "mode=ro"
        self._wal = path.with_name(path.name + "-wal")
        self._create = create
        self._mutex = threading.RLock()
        self._reader: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._openings = 0
        self._file_when_opened: Fingerprint | None = None
        self._unlocked_state: Hashable = None
        """The fingerprints of the file and its log, while the reader is one that takes no locks."""
        self._last_wal: Fingerprint | None = None
        self._foreign_wal: Hashable = None
        """The fingerprint of a -wal file that belongs to an earlier database of this name."""

    @property
    def refusal(self) -> str:
        """Why the file must not be written now, if so."""
        if self._foreign_wal is None:
            return ""
        return (
            f"{self.path.name} was replaced, but {self._wal.name} still belongs to the old file, and SQLite would "
            "lay it over the new one. Stop the agent, then move the -wal and -shm files away."
        )

    def _connect(self, options: str, timeout: float) -> sqlite3.Connection:
        uri = sqlite_uri(self.path, options)
        connection = sqlite3.connect(uri, uri=True, timeout=timeout, isolation_level=None, check_same_thread=False)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        return connection

    def _current_reader(self) -> sqlite3.Connection | None:
        """The connection, opened anew if the file was replaced. None if an optional file is missing."""
        try:
            found = self.path.stat()
        except OSError as error:
            self.close()
            if not isinstance(error, FileNotFoundError):
                raise cannot(f"read {self.path}", error) from error
            if self._create:
                return None
            raise EbbscopeError(f"{self.path} is gone.") from error
        identity, wal = (found.st_dev, found.st_ino), fingerprint(self._wal)
        state = fingerprint(self.path), wal
        if identity != self._identity or self._unlocked_state not in (None, state):
            replaced = self._identity not in (None, identity)
            left_over = wal and (self._is_of_old_file(wal, found.st_ctime_ns) if replaced else wal == self._foreign_wal)
            self._foreign_wal = wal if left_over and wal and wal.size else None
            self.close()
        self._identity, self._last_wal = identity, wal
        if self._reader is None:
            self._reader = None if self._foreign_wal else self._open_live()
            if self._reader is None:
                self._reader, self._unlocked_state = self._connect("immutable=1", 0), state
            self._openings, self._file_when_opened = self._openings + 1, state[0]
        return self._reader

    def _is_of_old_file(self, wal: Fingerprint, replaced_at: int) -> bool:
        """Whether the log is unchanged since the last look, or is the reader's own and older than the new database."""
        is_held = self._reader is not None and self._unlocked_state is None
        same_file = is_held and self._last_wal is not None and wal.inode == self._last_wal.inode
        return wal == self._last_wal or (same_file and wal.modified <= replaced_at)

    def _open_live(self) -> sqlite3.Connection | None:
        """None where there is no log beside the file, so that no agent is writing, and SQLite cannot make one.

        That is so for a read-only file or folder. Apple's SQLite also makes none for a read-only connection.
        """
        for path in (f"{self.path}{ending}" for ending in ("", *SIDE_FILES)):
            with suppress(OSError):  # opening a pipe would wait forever
                if not stat.S_ISREG(Path(path).stat().st_mode):
                    raise EbbscopeError(f"{path} is not a plain file. Move it away.")
        if not any(self._logs()) and not os.access(self.path, os.W_OK):
            return None  # side files would be left behind with rights that lock the agent out
        connection = self._connect(self._reading_mode, READ_TIMEOUT_SECONDS)
        try:
            connection.execute("PRAGMA schema_version").fetchall()
        except sqlite3.Error as error:
            connection.close()
            if error.sqlite_errorname not in ("SQLITE_READONLY_DIRECTORY", "SQLITE_CANTOPEN"):
                raise
            if any(log and log.size for log in self._logs()):  # reading without it would miss commits
                raise
            return None
        return connection

    def _logs(self) -> list[Fingerprint | None]:
        return [fingerprint(Path(f"{self.path}-{ending}")) for ending in ("wal", "journal")]

    def _has_changed_unlocked(self) -> bool:
        """Whether the file was written since a connection that takes no locks was opened on it."""
        return self._unlocked_state not in (None, (fingerprint(self.path), fingerprint(self._wal)))

    def _run(self, sql: str, parameters: Sequence[Value]) -> tuple[list[str], list[Any]]:
        """Reads again if an agent started and wrote in the middle of a query that held no lock."""
        statement = bound(sql, parameters)
        with self._mutex:
            try:
                answer = self._answer(*statement)
                if not self._has_changed_unlocked():
                    return answer
            except EbbscopeError:
                if not self._has_changed_unlocked():
                    raise
            return self._answer(*statement)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection | None]:
        try:
            yield self._current_reader()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise sqlite_problem(self.path, error) from error

    def _fetch(self, cursor: sqlite3.Cursor) -> list[Any]:
        return cursor.fetchall()

    def _answer(self, sql: str, parameters: Sequence[Value] | Mapping[str, Value]) -> tuple[list[str], list[Any]]:
        """SQLite's own decoding is quicker, so the one that keeps stray bytes is used only where that fails."""

        def run(reader: sqlite3.Connection, decode: Callable[[bytes], str]) -> tuple[list[str], list[Any]]:
            reader.text_factory = decode
            with closing(reader.execute(sql, parameters)) as cursor:
                return [column[0] for column in cursor.description or ()], self._fetch(cursor)

        with self._reading() as reader:
            if reader is None:
                return [], []
            try:
                return run(reader, str)
            except sqlite3.OperationalError as error:
                if not str(error).startswith("Could not decode"):
                    raise
            return run(reader, decode_leniently)

    def another(self) -> Self:
        with self._mutex:
            other = copy.copy(self)  # with what is known of the file and its log
        other._mutex, other._reader, other._unlocked_state = threading.RLock(), None, None
        return other

    def joined_columns(
        self, columns: Sequence[str], numbers: Numbers, rest: str, parameters: Sequence[Value]
    ) -> JoinedColumns:
        try:
            return on_sqlite(lambda what: self.rows(f"SELECT {what} {rest}", parameters)[0], columns, numbers)
        except EbbscopeError as error:  # JSON cannot hold a blob, and the whole may be too long
            if is_lock(error):
                raise
            return lambda: None

    def tables(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", (table,))}

    def version(self) -> int:
        return next((int(version) for (version,) in self.rows("PRAGMA user_version")), 0)

    def token(self, tables: Sequence[str] = ()) -> Hashable:
        """Changes with every commit of another connection, and when the file is replaced or written over."""
        with self._mutex, ExitStack() as afterwards:
            was, now = self._file_when_opened, fingerprint(self.path)
            if was and now and was != now and was.inode == now.inode and self._unlocked_state is None:
                # A backup may have been copied over the file, which an open connection does not notice.
                if self._reader and (wal := fingerprint(self._wal)) and wal.size:
                    # With no connection open, SQLite forgets how much of the log it has copied, and the log only grows.
                    afterwards.callback(self._reader.close)
                    self._reader = None
                self.close()
            version = self.rows("PRAGMA data_version")
            return (self._openings, version[0]) if version else None

    def state_on_disk(self) -> str | None:
        """Like `token`, but it can be compared between processes. None where the files do not tell for certain.

        The log goes by its content, since Windows may not update the time of a file that is held open. Unlike the
        database, it has no locks that reading it could drop.
        """
        self.token()  # which refuses a log that is not a plain file
        wal, journal = (log if log and log.size else None for log in self._logs())
        try:
            found = self.path.stat()
            written_at = max(found.st_mtime_ns, found.st_ctime_ns, *(log.modified for log in (wal, journal) if log))
            if self.refusal or time.time() - written_at / 1e9 < SETTLED_SECONDS:
                return None
            if wal and wal.size > _MAX_HASHED_LOG_BYTES:
                return None
            log = xxh3_64_hexdigest(self._wal.read_bytes()) if wal else ""
        except OSError:
            return None
        return repr((found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, log, journal))

    @contextmanager
    def writer(self) -> Iterator[sqlite3.Connection]:
        """A connection that may write, outside any transaction."""
        if self._unlocked_state is not None and not self.refusal:
            self.close()  # its permissions may have been fixed since
        self.token()
        if self.refusal:
            raise EbbscopeError(self.refusal)
        if self._unlocked_state is not None and not all(
            os.access(path, os.W_OK) for path in (self.path, self.path.parent)
        ):
            raise EbbscopeError(f"{self.path} {_CAUSES['SQLITE_READONLY']}.")
        is_new = fingerprint(self.path) is None
        try:
            with closing(self._connect("mode=rwc" if self._create else "mode=rw", WRITE_TIMEOUT_SECONDS)) as writer:
                writer.text_factory = decode_leniently
                writer.execute("PRAGMA trusted_schema = ON")  # Agents update their full-text indexes by triggers.
                if is_new:  # With a rollback journal, a crash would leave a file that no reader can open.
                    writer.execute("PRAGMA journal_mode = WAL").fetchall()
                elif (
                    sys.platform == "win32"
                    and fingerprint(Path(f"{self.path}-journal"))
                    and writer.execute("PRAGMA journal_mode").fetchall() == [("delete",)]
                ):  # An agent that keeps its rollback journal holds it open, so Windows would not let us delete it.
                    writer.execute("PRAGMA journal_mode = TRUNCATE").fetchall()
                yield writer
        except sqlite3.Error as error:
            raise sqlite_problem(self.path, error) from error

    @contextmanager
    def transaction(self) -> Iterator[SqliteTransaction]:
        statements = self._create() if self._create else ()
        with self.writer() as writer:
            take_write_lock(writer, WRITE_TIMEOUT_SECONDS)
            for statement in statements:
                writer.execute(statement)
            yield SqliteTransaction(writer, lambda error: sqlite_problem(self.path, error))

    def copy_to(self, path: Path, progress: Progress) -> None:
        """Copies into an empty file, through a connection of its own, so that other readers need not wait."""
        with self._mutex:
            if self.token() is None:
                raise EbbscopeError(f"There is no {self.path} yet, so there is nothing to back up.")
            unlocked_at = None if self._unlocked_state is None else fingerprint(self.path)
            options = "immutable=1" if unlocked_at else "mode=ro"
        try:
            with (
                closing(self._connect(options, READ_TIMEOUT_SECONDS)) as source,
                closing(sqlite3.connect(path)) as target,
            ):
                copy_database(source, target, progress)
        except sqlite3.Error as error:
            if error.sqlite_errorname in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
                raise EbbscopeError(f"There is no room for the backup in {path.parent}.") from error
            raise sqlite_problem(self.path, error) from error
        if unlocked_at not in (None, fingerprint(self.path)):
            raise EbbscopeError(f"Another program began to write to {self.path} during the backup. Try again.")

    def settle(self) -> None:
        """Move our commits from the -wal file into the database, unless that means waiting for the agent.

        Our reader keeps SQLite from doing so on close, and a copy of the database alone would then miss them.
        """
        with self._mutex, suppress(sqlite3.Error), closing(self._connect("mode=rw", 0)) as writer:
            writer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        with self._mutex:
            if self._reader is not None:
                self._reader.close()
            self._reader = self._unlocked_state = None
