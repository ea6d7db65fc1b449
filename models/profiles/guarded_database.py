"""A SQLite file on which a profile's SQL can only read, within limits of time and size."""

import marshal
import re
import sqlite3
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from ebbscope.models.backends.agent_locks import pid_file_lock
from ebbscope.models.backends.base import PAGE_ROWS, fingerprint
from ebbscope.models.backends.sqlite import SqliteBackend, sqlite_problem
from ebbscope.models.backends.sqlite_edits import SqliteTransaction, decode_leniently
from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError

from .cells import julian_day
from .encoded_cells import plain_text, to_json

MAX_SECONDS = 4.0
"""The limit for one query. It counts processor time, so a busy computer does not make a query fail."""
MAX_VALUE_BYTES = 32 * 2**20
MAX_ANSWER_BYTES = 256 * 2**20
_STEPS_BETWEEN_CHECKS = 250
_BATCH_ROWS = 16
_SHORT_TIMEOUT_SHARE = 0.1
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_FORBIDDEN_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_PRAGMAS_WITH_A_NAME = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list")
_PRAGMAS_WITHOUT_VALUE = ("data_version", "schema_version", "user_version", "application_id", "page_size")
_OF_THE_QUERY = ("SQLITE_ERROR", "SQLITE_AUTH", "SQLITE_MISMATCH", "SQLITE_RANGE")
_COLLATION = re.compile(r"""\bCOLLATE\s+["'`\[]?(\w+)""", re.IGNORECASE)


class QueryError(EbbscopeError):
    """A query failed because of its SQL, not because of the file."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"Reading {path} failed. {cause}")
        self.cause = cause


def locked_by(agent: str, path: Path) -> EbbscopeError:
    return EbbscopeError(f"{path} is locked while {agent} has it open. Close {agent}, then try again.")


def _without_case(left: str, right: str) -> int:
    left, right = left.casefold(), right.casefold()
    return (left > right) - (left < right)


class GuardedDatabase(SqliteBackend):
    """Runs SQL that a user wrote, with limits on its time and on the size of its answer."""

    def __init__(self, path: Path, exclusive_agent: str = "", lock_suffix: str = "") -> None:
        """An `exclusive_agent` cannot start while any connection is open, so none is kept between queries."""
        super().__init__(path)
        self._exclusive_agent = exclusive_agent
        self._lock_suffix = lock_suffix
        self._guarded: sqlite3.Connection | None = None
        self._deadline = self._earliest_deadline = 0.0
        """In this thread's processor time, and by the monotonic clock."""
        self._share = 1.0
        self._reads: set[tuple[str, str]] = set()
        self._compiled = 0

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            self._reads.add((first or "", second or ""))
        if action == sqlite3.SQLITE_FUNCTION:
            allowed = (second or "").lower() not in _FORBIDDEN_FUNCTIONS
        elif action == sqlite3.SQLITE_PRAGMA:
            allowed = first in _PRAGMAS_WITH_A_NAME or (first in _PRAGMAS_WITHOUT_VALUE and second is None)
        else:  # SQLite asks for the update, and makes none, when it first uses a table such as json_each
            allowed = action in _ALLOWED or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def _guard(self, reader: sqlite3.Connection) -> None:
        reader.text_factory = decode_leniently
        schema = reader.execute("SELECT CAST(sql AS TEXT) FROM sqlite_master WHERE sql LIKE '%COLLATE%'").fetchall()
        # A stand-in for the agent's own collations. Writers get none, so they cannot corrupt an index with it.
        for name in {name.lower() for (sql,) in schema for name in _COLLATION.findall(sql)}:
            if name not in ("binary", "nocase", "rtrim"):
                reader.create_collation(name, _without_case)
        for function in (to_json, plain_text, julian_day):
            reader.create_function(f"_{function.__name__}", 1, function, deterministic=True)
        reader.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        reader.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        reader.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)
        reader.set_authorizer(self._authorize)
        reader.set_progress_handler(self._is_overdue, _STEPS_BETWEEN_CHECKS)
        self._guarded = reader

    def _allow(self, seconds: float) -> None:
        self._deadline, self._earliest_deadline = time.thread_time() + seconds, time.monotonic() + seconds

    def _is_overdue(self) -> bool:
        """SQLite asks this very often, and processor time is slow to read."""
        return time.monotonic() > self._earliest_deadline and time.thread_time() > self._deadline

    def _problem(self, error: Exception) -> EbbscopeError:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_INTERRUPT":
            return QueryError(
                self.path, f"The query was stopped after {MAX_SECONDS:g} s: it never ends, or it needs an index."
            )
        if name == "SQLITE_TOOBIG" or isinstance(error, MemoryError):
            return QueryError(
                self.path, f"The query was stopped at a value of more than {MAX_VALUE_BYTES // 2**20} MB."
            )
        if name.startswith(_OF_THE_QUERY) and "file format" not in str(error):
            return QueryError(self.path, f"SQLite says: {error}.")
        if name.startswith("SQLITE_BUSY") and self._exclusive_agent:
            return locked_by(self._exclusive_agent, self.path)
        return sqlite_problem(self.path, error)

    @contextmanager
    def short_timeout(self) -> Iterator[None]:
        """Gives the queries inside it a fraction of the usual time limit."""
        with self._mutex:
            self._share = _SHORT_TIMEOUT_SHARE
            try:
                yield
            finally:
                self._share = 1.0

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._mutex:
            try:
                self._allow(MAX_SECONDS * self._share)
                reader = self._current_reader()
                assert reader is not None
                if reader is not self._guarded:
                    self._guard(reader)
                yield reader
            except (sqlite3.Error, UnicodeError, MemoryError) as error:
                raise self._problem(error) from error
            finally:
                if self._exclusive_agent:
                    self.close()

    def _fetch(self, cursor: sqlite3.Cursor, max_rows: float = float("inf")) -> list[Any]:
        """Batches start small, so that huge rows are noticed before many are held."""
        rows: list[Any] = []
        size = 0
        while len(rows) < max_rows and (batch := cursor.fetchmany(min(len(rows) + 1, _BATCH_ROWS))):
            rows += batch
            size += len(marshal.dumps(batch, 2))  # many times quicker than adding up the values
            if size > MAX_ANSWER_BYTES:
                raise QueryError(self.path, f"The query was stopped at an answer of {MAX_ANSWER_BYTES // 2**20} MB.")
        return rows

    def fetch(self, sql: str, parameters: Mapping[str, Value]) -> list[Any]:
        return self._answer(sql, parameters)[1]

    def compile(self, sql: str, parameters: Mapping[str, Value]) -> set[tuple[str, str]]:
        """Checks a query without running it. Returns the tables and columns that it reads."""
        with self._mutex:
            self._reads = set()
            self._compiled += 1  # a cached statement would not be shown to the authorizer
            self.fetch(f"EXPLAIN {sql} -- {self._compiled}", parameters)
            return set(self._reads)

    def stream(self, sql: str) -> Iterator[list[Any]]:
        """Yields the pages of one long query from a connection of its own, which holds a read lock until the end."""
        with closing(GuardedDatabase(self.path, self._exclusive_agent)) as own, own._reading() as reader:
            reader.text_factory = decode_leniently
            with closing(reader.execute(sql)) as cursor:
                while page := own._fetch(cursor, PAGE_ROWS):
                    yield page
                    own._allow(MAX_SECONDS)

    @contextmanager
    def transaction(self) -> Iterator[SqliteTransaction]:
        """An agent that rewrites the whole file would lose a write that is made without its lock."""
        lock = pid_file_lock(Path(f"{self.path}{self._lock_suffix}")) if self._lock_suffix else nullcontext()
        with lock, super().transaction() as transaction:
            yield transaction

    def token(self, tables: Sequence[str] = ()) -> Hashable:
        if not self._exclusive_agent or (file := fingerprint(self.path)) is None:
            return super().token(tables)
        log = fingerprint(self._wal)
        return file, log if log and log.size else None
