"""Reads the records of every collection of a Chroma store, without their vectors."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.edits import as_text
from ebbscope.models.core.instants import DAY, NO_TIME
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.builtin.mem0 import memories
from ebbscope.models.formats.common.records import Record
from ebbscope.models.formats.common.row_cache import RowCache, Source, Span
from ebbscope.models.formats.common.store import Column, FirstRows, Problem
from ebbscope.models.local_data.marks import Marks

from .database import DOCUMENT, RecordQuery, StoredRecord
from .explain import ChromaChecks, ChromaExplainer

READ_ONLY = (
    "Ebbscope only reads Chroma stores, because it could not undo a change exactly. To delete records, save their "
    "ids with File ▸ Export the selection or `ebbscope list STORE --query … --json`, and delete them in your program."
)


def _record(stored: StoredRecord) -> Record | None:
    """None for what mem0 keeps beside its memories."""
    collection, record_id, created, metadata = stored
    name, document = collection.full_name, metadata.pop(DOCUMENT, None)
    if document is None and memories.is_memory(metadata):
        record = memories.memory_record(name, record_id, metadata)
    elif document is None and memories.is_bookkeeping(collection.name, metadata):
        return None
    else:
        record = memories.plain_record(name, record_id, as_text(document), NO_TIME, metadata)
    # A collection's name has no slash or colon, so two records never get one id.
    return record._replace(
        id=f"{name.replace('/', ':')}/{record_id}",
        created=memories.instant_of(created) if record.created == NO_TIME else record.created,
        lead="" if record.text else "(no text)",
        data=collection,
    )


def _page(query: RecordQuery, now: int, _: Source, span: Span) -> list[Record]:
    return [memories.pruned_if_expired(record, now) for record in map(_record, query.records(span)) if record]


class ChromaReader(memories.MemoryReader):
    """Each record's `data` is its `Collection`."""

    columns = {**memories.MemoryReader.columns, "record_id": Column("Chroma id")}
    explainer = ChromaExplainer
    checks = ChromaChecks
    reads_marks = False
    why_no_backup = "Chroma keeps its vectors in other files. Stop the program that uses it, then copy the folder."

    def __init__(self, location: Path, marks: Marks) -> None:
        super().__init__(location, marks)
        self.database = SqliteBackend(location)
        self.backends = {"database": self.database}
        self._cache = RowCache[list[Record]](self.database, ())

    def token(self) -> Hashable:
        return self._cache.token(), super().token()

    @property
    def is_in_doubt(self) -> bool:
        return self._cache.is_in_doubt

    def reread(self, now: int, progress: Progress, seconds: float) -> None:
        if self.is_in_doubt:
            self._cache.reread(self._read_page, progress, seconds)

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        self._quickly = quickly
        return super().load(now, progress, first_rows, quickly)

    def read(self, now: int, progress: Progress) -> Iterator[Record | Problem]:
        query, pages = RecordQuery(self.database), []
        self._read_page = partial(_page, query, now)
        source = query.source._replace(depends_on=(query.source.depends_on, now // DAY))  # for `pruned_if_expired`
        for page in self._cache.read([source], self._read_page, self._quickly, query.size):
            pages.append(page)
            yield from page.content
        self._cache.pages = pages if self._quickly else []
        if any(record.fields["is_mem0"] for page in pages for record in page.content):
            yield from memories.warning_if_temporary(self.location)

    def complete(self, snapshot: Snapshot) -> Snapshot:
        return replace(super().complete(snapshot), read_only=READ_ONLY)
