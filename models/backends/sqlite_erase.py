"""Erases what a SQLite file still holds of deleted text: in full-text indexes, free space and the write-ahead log."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from ebbscope.models.core.progress import Progress

from .base import quoted
from .sqlite import WRITE_TIMEOUT_SECONDS, SqliteBackend
from .sqlite_edits import take_write_lock

Query = Callable[[str], list[Any]]

_FULL_TEXT = re.compile(r"\bUSING\s+[\"'`\[]?fts[345]\b(.*)", re.IGNORECASE | re.DOTALL)
_CONTENT = re.compile(r"""[(,]\s*content\s*=\s*(''|""|``|\[\]|(?=[,)]))?""", re.IGNORECASE)
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_ROWID_INDEX_PREFIX = "ebbscope_keeps_rowids_of_"
_STEPS_BETWEEN_CHECKS = 100_000
_ONLY_MERGED = "Merging drops only the entries that the agent has deleted from it."


class TextSource(Enum):
    """Where a full-text index can read its text again."""

    OWN_COPY = auto()
    OTHER_TABLE = auto()
    NOWHERE = auto()


class Index(NamedTuple):
    """A full-text index, which may still hold the words of deleted rows."""

    name: str
    source: TextSource
    why_not_rebuilt: str = ""


class Erased(NamedTuple):
    """What `erase_deleted_text` has done, and what it could not do."""

    indexes: list[Index]
    unfinished: list[str]
    """Each part that failed, in a sentence."""


def full_text_indexes(query: Query) -> list[Index]:
    """Lists the database's full-text indexes, without changing anything."""
    tables = dict(query("SELECT name, sql FROM sqlite_master WHERE type = 'table' ORDER BY name"))
    indexes = []
    for name, sql in tables.items():
        if not sql.upper().startswith("CREATE VIRTUAL") or not (module := _FULL_TEXT.search(_COMMENT.sub(" ", sql))):
            continue
        content = _CONTENT.search(module[1])
        if content is None or f"{name}_content" in tables:
            indexes.append(Index(name, TextSource.OWN_COPY))
        elif content[1] is not None:
            indexes.append(Index(name, TextSource.NOWHERE, f"It is contentless: it keeps no text. {_ONLY_MERGED}"))
        elif f"{name}_docsize" not in tables:
            indexes.append(Index(name, TextSource.NOWHERE, f"It does not record which rows it covers. {_ONLY_MERGED}"))
        else:
            indexes.append(Index(name, TextSource.OTHER_TABLE))
    return indexes


def erase_deleted_text(database: SqliteBackend, progress: Progress) -> Erased:
    """Changes no row. Each part is a transaction of its own, so the agent gets its turn between them."""
    with database.writer() as connection:
        connection.execute("PRAGMA secure_delete = ON")
        indexes = full_text_indexes(lambda sql: connection.execute(sql).fetchall())
        unfinished = []
        for place, index in enumerate(indexes):
            try:
                with _transaction(connection), _cancellable(connection, progress):
                    indexes[place] = _clean_index(connection, index)
            except sqlite3.OperationalError as error:
                _require_lack_of_extension(error)
                indexes[place] = index._replace(why_not_rebuilt=f"SQLite says: {error}.")
                unfinished.append(f"The index {index.name} is as it was, since only the agent can work with it.")
        try:
            with _rowids_kept(connection), _cancellable(connection, progress):
                connection.execute("VACUUM")
        except sqlite3.OperationalError as error:
            _require_lack_of_extension(error)
            unfinished.append(f"Free space was not cleared, which only the agent can do. SQLite says: {error}.")
        is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            unfinished.append("Another program is still reading the old pages. Stop the agent, and purge again.")
    return Erased(indexes, unfinished)


def _require_lack_of_extension(error: sqlite3.OperationalError) -> None:
    """A missing tokenizer, collation or function is a plain error. A lock or a full disk stops the work."""
    if not error.sqlite_errorname.startswith("SQLITE_ERROR"):
        raise error


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    take_write_lock(connection, WRITE_TIMEOUT_SECONDS)
    with connection:
        yield


@contextmanager
def _cancellable(connection: sqlite3.Connection, progress: Progress) -> Iterator[None]:
    progress.check()
    connection.set_progress_handler(lambda: progress.cancelled, _STEPS_BETWEEN_CHECKS)
    try:
        yield
    finally:
        connection.set_progress_handler(None, 0)
        progress.check()


def _command(connection: sqlite3.Connection, index: Index, command: str) -> None:
    connection.execute(f"INSERT INTO {quoted(index.name)} ({quoted(index.name)}) VALUES (?)", (command,))


def _clean_index(connection: sqlite3.Connection, index: Index) -> Index:
    if index.source is TextSource.OWN_COPY:
        _command(connection, index, "rebuild")
    elif index.source is TextSource.OTHER_TABLE and not _rebuild_from_table(connection, index):
        index = index._replace(why_not_rebuilt=f"The agent gives it other text than its table holds. {_ONLY_MERGED}")
    _command(connection, index, "optimize")
    return index


def _rebuild_from_table(connection: sqlite3.Connection, index: Index) -> bool:
    """A plain rebuild would index every row as it is stored. The agent may leave rows out, or prepare their text.

    Rows that were left out are taken out again. If more than a tenth of the rest get another number of words, the
    text was prepared, and the rebuild is taken back, since it would change what the agent's search finds.
    """
    read_sizes = f"SELECT * FROM {quoted(f'{index.name}_docsize')}"
    sizes = {row[0]: row[1] for row in connection.execute(read_sizes)}
    connection.execute("SAVEPOINT rebuild")
    _command(connection, index, "rebuild")
    left_out, changed = [], 0
    for rowid, size, *_ in connection.execute(read_sizes):
        if rowid not in sizes:
            left_out.append((rowid,))
        elif size != sizes[rowid]:
            changed += 1
    if changed > max(1, len(sizes) // 10):
        connection.execute("ROLLBACK TO rebuild")
        return False
    connection.executemany(f"DELETE FROM {quoted(index.name)} WHERE rowid = ?", left_out)
    return True


def _vacuum_keeps_indexed_rowids() -> bool:
    """SQLite has long done so, but does not promise it."""
    with closing(sqlite3.connect(":memory:")) as probe:
        probe.executescript(
            "CREATE TABLE t (a); CREATE INDEX i ON t (a) WHERE 0; INSERT INTO t (rowid) VALUES (7); VACUUM"
        )
        return probe.execute("SELECT rowid FROM t").fetchall() == [(7,)]


@contextmanager
def _rowids_kept(connection: sqlite3.Connection) -> Iterator[None]:
    """VACUUM renumbers the rows of a table that has neither a primary key nor an index.

    Full-text indexes and vector tables refer to rows by those numbers, so such a table gets an empty index meanwhile.
    """
    if not _vacuum_keeps_indexed_rowids():
        raise sqlite3.NotSupportedError("this version would renumber its rows")
    unkeyed = """
        SELECT name, (SELECT name FROM pragma_table_info(tables.name)) FROM sqlite_master AS tables
        WHERE CASE WHEN type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' THEN
            NOT EXISTS (SELECT 1 FROM pragma_table_info(tables.name) WHERE pk)
            AND NOT EXISTS (SELECT 1 FROM pragma_index_list(tables.name))
        END"""
    with _transaction(connection):
        for table, column in connection.execute(unkeyed).fetchall():
            connection.execute(
                f"CREATE INDEX {quoted(_ROWID_INDEX_PREFIX + table)} ON {quoted(table)} ({quoted(column)}) WHERE 0"
            )
    try:
        yield
    except BaseException:
        with suppress(sqlite3.Error):  # the first error says more
            _drop_rowid_indexes(connection)
        raise
    _drop_rowid_indexes(connection)


def _drop_rowid_indexes(connection: sqlite3.Connection) -> None:
    """Drops the indexes that `_rowids_kept` has made, also those that a crash has left."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'index' AND name GLOB ?"
    if names := connection.execute(sql, (f"{_ROWID_INDEX_PREFIX}*",)).fetchall():
        with _transaction(connection):
            for (name,) in names:
                connection.execute(f"DROP INDEX {quoted(name)}")
