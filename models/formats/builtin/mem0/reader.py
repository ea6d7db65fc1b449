"""Reads the memories of a Qdrant folder. It keeps no vector, and decodes only the rows that are new or changed."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.backends.sqlite import is_lock
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.ids import joined_id
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.records import Record
from ebbscope.models.formats.common.rewrite import REWRITE
from ebbscope.models.formats.common.store import FirstRows, Problem
from ebbscope.models.local_data.marks import Marks

from .actions import Prune, Restore, Reword, RewritePlanner
from .explain import MemoryChecks, MemoryExplainer
from .inert_pickle import Unreadable
from .layout import META_FILE
from .memories import MemoryReader, is_bookkeeping, is_memory, memory_record, pruned_if_expired, warning_if_temporary
from .point import decode
from .qdrant import POINTS, Collection, QdrantFolder

_FIRST_ROWS = 1000


class StoredRow(NamedTuple):
    """A row of `points`, with a hash in place of its pickle."""

    key: Any
    digest: int


class _Decoded(NamedTuple):
    """What one row holds."""

    point_id: str
    memory: Record | None
    is_foreign: bool
    """Another program than mem0 wrote it."""


class _Contents(NamedTuple):
    """What one collection held when its file had that token."""

    token: Hashable
    rows: dict[StoredRow, _Decoded]
    memories: list[Record]
    problems: list[Problem]


def _decode(name: str, row: StoredRow, cell: object) -> _Decoded:
    point_id, payload = decode(cell)
    if is_memory(payload):
        return _Decoded(point_id, memory_record(name, point_id, payload)._replace(data=(row,)), False)
    return _Decoded(point_id, None, not is_bookkeeping(name, payload))


def _read_collection(name: str, collection: Collection, earlier: _Contents | None, progress: Progress) -> _Contents:
    token = collection.token()
    if earlier and earlier.token == token:
        return earlier
    known, rows, problems = earlier.rows if earlier else {}, {}, []
    for rowid, key, cell in collection.each_row():
        progress.check()
        row = StoredRow(key, hash(cell))
        try:
            rows[row] = known.get(row) or _decode(name, row, cell)
        except Unreadable as fault:
            message = f"Left out {{count}} that cannot be read ({fault}), which may stop mem0 from starting"
            problems.append(Problem(message, [f"row {rowid} of {name}"]))
    memories: dict[str, Record | None] = {}
    for point_id, memory, _ in rows.values():  # Where several rows hold one id, the last counts.
        if memory and (outdated := memories.get(point_id)):
            memory = memory._replace(data=memory.data + outdated.data)
        memories[point_id] = memory
    if foreign := sum(row.is_foreign for row in rows.values()):
        left_out = counted(foreign, "record")
        problems.append(Problem(f"Left out {left_out} of the collection {one_line(name)} that mem0 did not write."))
    return _Contents(token, rows, list(filter(None, memories.values())), problems)


class Mem0Reader(MemoryReader):
    """Each record's `data` is its `StoredRow`s, the one that counts first."""

    explainer = MemoryExplainer
    checks = MemoryChecks
    planners = {"prune": Prune, "restore": Restore, "edit": Reword, REWRITE: RewritePlanner}
    why_no_backup = "A mem0 store is a folder of several files. Stop the program that uses it, then copy the folder."
    pin_note = "mem0 has no pins, so your program can still change or delete it."

    def __init__(self, location: Path, marks: Marks) -> None:
        super().__init__(location, marks)
        self.qdrant = QdrantFolder(location)
        self._contents: dict[str, _Contents] = {}
        self._list_databases()

    def _collections(self) -> dict[str, Collection]:
        """Without those that cannot be reached. `read` says why."""
        collections = {}
        with suppress(EbbscopeError):
            for name in self.qdrant.names():
                with suppress(EbbscopeError):
                    collections[name] = self.qdrant.collection(name)
        return collections

    def _list_databases(self) -> None:
        """Edits go through the folder, but a purge and the check for network mounts need each file."""
        databases = {f"collection {name}": collection for name, collection in self._collections().items()}
        self.backends = {POINTS: self.qdrant, **databases}

    def files(self) -> list[Path]:
        return [self.location / META_FILE, *(collection.path for collection in self._collections().values())]

    def token(self) -> Hashable:
        """A file's time can be too coarse to show a commit, so SQLite is asked too."""
        commits = []
        for collection in self._collections().values():
            with suppress(EbbscopeError):
                commits.append(collection.token())
        return super().token(), tuple(commits)

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        """`read` yields nothing until it has seen every id, so the first rows of a large store are read apart."""
        if first_rows and (memories := self._first_memories()):
            first_rows(self._snapshot([pruned_if_expired(memory, now) for memory in memories], (), is_complete=False))
        return super().load(now, progress, None, quickly)

    def _first_memories(self) -> list[Record]:
        """Empty if the store is small, or cannot be read."""
        rows = ((name, row) for name, collection in self._collections().items() for row in collection.each_row())
        memories, count = [], 0
        with suppress(EbbscopeError):
            for name, (_, key, cell) in islice(rows, _FIRST_ROWS):
                count += 1
                with suppress(Unreadable):
                    memories.append(_decode(name, StoredRow(key, hash(cell)), cell).memory)
        return list(filter(None, memories)) if count == _FIRST_ROWS else []

    def read(self, now: int, progress: Progress) -> Iterator[Record | Problem]:
        names, contents, errors = self.qdrant.names(), {}, {}
        self._list_databases()
        for name in names:
            try:
                contents[name] = _read_collection(
                    name, self.qdrant.collection(name), self._contents.get(name), progress
                )
            except EbbscopeError as error:
                if isinstance(error, Cancelled) or is_lock(error):
                    raise
                errors[name] = f"Cannot read the collection {one_line(name)}. {error}"
        self._contents = contents
        memories = [memory for collection in contents.values() for memory in collection.memories]
        if errors and not memories:
            raise EbbscopeError(" ".join(errors.values()))
        yield from map(Problem, errors.values())
        yield from (problem for collection in contents.values() for problem in collection.problems)
        yield from warning_if_temporary(self.location)
        yield from (pruned_if_expired(memory, now) for memory in self._with_unique_ids(memories))

    def _with_unique_ids(self, memories: Sequence[Record]) -> Iterator[Record]:
        """A memory that was copied to another collection is named with its collection, also once a copy is pruned."""
        saved = {(copy.fields["collection"], copy.fields["record_id"]) for copy in self.deleted_records(())}
        places = saved.union((memory.fields["collection"], memory.id) for memory in memories)
        counts = Counter(memory_id for _, memory_id in places)
        for memory in memories:
            is_shared = counts[memory.id] > 1
            yield memory._replace(id=joined_id([memory.fields["collection"], memory.id])) if is_shared else memory
