"""Codex's two databases: the memories that it has made of sessions, and the sessions themselves."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ebbscope.models.backends.agent_locks import NestedLock
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.backends.sqlite_edits import SqliteTransaction
from ebbscope.models.core.edits import Row, Value, as_text
from ebbscope.models.core.instants import NO_TIME, from_seconds

MEMORY = "memory"
"""The kind of the items that are rows."""
ENABLED = "enabled"
THREADS = "threads"
_THREAD_COLUMNS = ("id", "memory_mode", "cwd", "first_user_message", "title", "git_branch", "rollout_path")
CONSOLIDATING = "Codex is consolidating its memory, which can take some minutes. Try again when it has finished."


class LockedDatabase(SqliteBackend):
    """A database that is written only while no consolidation runs."""

    def __init__(self, path: Path, lock: NestedLock) -> None:
        super().__init__(path)
        self._lock = lock

    @contextmanager
    def transaction(self) -> Iterator[SqliteTransaction]:
        with self._lock(), super().transaction() as transaction:
            yield transaction


class Thread(NamedTuple):
    """A session. Older versions of Codex have no `mode`."""

    id: str
    mode: str | None
    folder: str
    first_words: str
    branch: str
    transcript: str
    created: int
    commit: str = ""

    @property
    def project(self) -> str:
        return PureWindowsPath(self.folder).name  # which splits at both kinds of slash


def read_threads(database: SqliteBackend, where: str, parameters: Sequence[Value]) -> list[Thread]:
    columns = ", ".join(database.columns(THREADS).intersection((*_THREAD_COLUMNS, "created_at", "git_sha")))
    return [
        Thread(
            as_text(row["id"]),
            as_text(row["memory_mode"]) if "memory_mode" in row else None,
            as_text(row.get("cwd")),
            as_text(row.get("first_user_message") or row.get("title")),
            as_text(row.get("git_branch")),
            as_text(row.get("rollout_path")),
            from_seconds(row.get("created_at")),
            as_text(row.get("git_sha")),
        )
        for row in database.records(f"SELECT {columns or 'id'} FROM {THREADS} WHERE {where}", parameters)
    ]


class Memory(NamedTuple):
    """What Codex has kept of one session."""

    row: Row
    thread: Thread | None
    has_lost_thread: bool = False
    """The state database has been read, and has no such session."""

    @property
    def id(self) -> str:
        return as_text(self.row["thread_id"])

    @property
    def parts(self) -> tuple[str, str]:
        return as_text(self.row["rollout_summary"]), as_text(self.row.get("raw_memory"))

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.parts))

    @property
    def uses(self) -> int:
        count = self.row.get("usage_count")
        return count if isinstance(count, int) else 0

    @property
    def last_use(self) -> int:
        return from_seconds(self.row.get("last_usage"))

    @property
    def session_updated(self) -> int:
        return from_seconds(self.row["source_updated_at"])

    @property
    def unused_since(self) -> int:
        """The time from which Codex counts the unused days."""
        return self.session_updated if self.last_use == NO_TIME else self.last_use

    @property
    def is_enabled(self) -> bool:
        return self.thread is None or self.thread.mode in (ENABLED, None)

    @property
    def is_blank(self) -> bool:
        """Codex tests this with SQLite's trim, which removes spaces only."""
        return not any(part.strip(" ") for part in self.parts)

    @property
    def can_be_chosen(self) -> bool:
        return self.is_enabled and not self.has_lost_thread and not self.is_blank


def with_threads(state: SqliteBackend, rows: Sequence[Row]) -> list[Memory]:
    ids = [as_text(row["thread_id"]) for row in rows]
    found = read_threads(state, "id IN (SELECT value FROM json_each(?))", [json.dumps(ids)]) if ids else []
    threads = {thread.id: thread for thread in found}
    return [Memory(row, threads.get(name), name not in threads) for name, row in zip(ids, rows, strict=True)]


class LastConsolidation(NamedTuple):
    """How Codex's latest rewrite of the summary ended."""

    finished: int = NO_TIME
    error: str = ""


def last_consolidation(database: SqliteBackend) -> LastConsolidation:
    if database.columns("jobs") >= {"kind", "finished_at", "last_error"}:
        sql = "SELECT finished_at, last_error FROM jobs WHERE kind = 'memory_consolidate_global'"
        for finished, error in database.rows(sql):
            return LastConsolidation(from_seconds(finished), as_text(error))
    return LastConsolidation()
