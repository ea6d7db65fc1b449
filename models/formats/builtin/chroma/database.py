"""Queries on chroma.sqlite3. Each is short, since a reader keeps Chroma from writing."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.edits import Row, as_text
from ebbscope.models.core.ids import joined_id
from ebbscope.models.formats.common.row_cache import Source, Span, checksum_sql

DOCUMENT = "chroma:document"
QUEUE = "embeddings_queue"
_ARRAYS = "embedding_metadata_array"
_DEFAULTS = ("default_tenant", "default_database")
_PAGE_RECORDS = 1000
_MAX_NUMBER = 2**63 - 1


class Collection(NamedTuple):
    """A collection. Its name is unique only within its database, and that one's within its tenant."""

    id: str
    name: str
    database: str
    tenant: str

    @property
    def full_name(self) -> str:
        is_default = (self.tenant, self.database) == _DEFAULTS
        return self.name if is_default else joined_id([self.tenant, self.database, self.name])


class StoredRecord(NamedTuple):
    """A record without its vector. Its text is among the metadata."""

    collection: Collection
    id: str
    created: str
    metadata: dict[str, Any]


def _collections_by_segment(database: SqliteBackend) -> dict[Any, Collection]:
    sql = "SELECT s.id, c.id, c.name, {} FROM segments s JOIN collections c ON c.id = s.collection"
    if "databases" in database.tables():
        rows = database.rows(sql.format("d.name, d.tenant_id") + " JOIN databases d ON d.id = c.database_id")
    else:
        rows = database.rows(sql.format("?, ?"), _DEFAULTS[::-1])
    return {segment: Collection(*map(as_text, names)) for segment, *names in rows}


def _page_query(database: SqliteBackend) -> str:
    """One statement reads records with their metadata, since Chroma gives a deleted record's number to the next."""
    flag = "m.bool_value" if "bool_value" in database.columns("embedding_metadata") else "NULL"
    select = (
        "SELECT e.id, e.segment_id, e.embedding_id, e.created_at, m.key, "
        f"coalesce(m.string_value, m.int_value, m.float_value), {flag}"
    )
    sql = (
        "WITH e AS (SELECT id, segment_id, embedding_id, created_at FROM embeddings "
        f"WHERE id BETWEEN ? AND ? ORDER BY id LIMIT {_PAGE_RECORDS}) "
        f"{select}, NULL FROM e LEFT JOIN embedding_metadata m ON m.id = e.id"
    )
    if _ARRAYS in database.tables():
        sql += f" UNION ALL {select}, m.rowid FROM e CROSS JOIN {_ARRAYS} m ON m.id = e.id"
    return f"{sql} ORDER BY 1, 8"


class RecordQuery:
    """Reads records from the tables and collections that the database had when this was made."""

    def __init__(self, database: SqliteBackend) -> None:
        self._database = database
        self._collections, self._sql = _collections_by_segment(database), _page_query(database)
        self.size: int = database.rows("SELECT max(id) FROM embeddings")[0][0] or 0
        """About how many records there are."""
        # Every write to a record gives it a new seq_id, so the checksum need not read the metadata.
        checksum = checksum_sql(sorted({"embedding_id", "seq_id"} & database.columns("embeddings")))
        self.source = Source("embeddings", "id", (), checksum, depends_on=(self._sql, *self._collections.items()))

    def records(self, span: Span) -> Iterator[StoredRecord]:
        """Older versions leave the records of a deleted collection behind. Those are left out."""
        first = span.start if isinstance(span.start, int) else -_MAX_NUMBER - 1
        last = span.end - 1 if isinstance(span.end, int) else _MAX_NUMBER
        while first <= last and (page := self._database.rows(self._sql, [first, last])):
            for (_, segment, record_id, created), rows in groupby(page, itemgetter(0, 1, 2, 3)):
                if collection := self._collections.get(segment):
                    yield StoredRecord(collection, as_text(record_id), as_text(created), _metadata(rows))
            first = page[-1][0] + 1


def _metadata(rows: Iterator[Any]) -> dict[str, Any]:
    single: dict[str, Any] = {}
    lists: dict[str, list[Any]] = {}
    for _, _, _, _, key, cell, flag, place_in_list in rows:
        value = bool(flag) if cell is None and flag is not None else cell
        value = as_text(value) if isinstance(value, bytes) else value
        if place_in_list is not None:
            lists.setdefault(as_text(key), []).append(value)
        elif key is not None:
            single[intern(as_text(key))] = value
    return single | lists


def record_ids(file: Path) -> Iterator[str]:
    with closing(SqliteBackend(file)) as database:
        yield from (record_id for page in database.pages("embeddings", "embedding_id") for _, record_id in page)


def requests_for(database: SqliteBackend, collection: Collection, record_id: str) -> list[Row]:
    """What is left in Chroma's log about one record, the oldest first."""
    if QUEUE not in database.tables():
        return []
    sql = f"SELECT created_at, operation, metadata FROM {QUEUE} WHERE id = ? AND topic LIKE ? ORDER BY seq_id"
    return database.records(sql, [record_id, f"%/{collection.id}"])
