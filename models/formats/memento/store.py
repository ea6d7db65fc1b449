"""An open memento database."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from ... import marks as marks_module
from ...arrays import Ints
from ...detail import Detail
from ...edits import Value
from ...errors import EbbscopeError
from ...marks import Marks
from ...plan import Plan
from ...progress import Progress
from ...snapshot import Moment, Snapshot
from ..base import Label, Request, Store
from .database import Database, Writer
from .describing import MemoryDescriber
from .explaining import RelationshipExplainer
from .fetching import Fetcher, ends_of, text_of
from .keeping import Kept
from .loading import Loader
from .pages import Context
from .planning import Planner
from .properties import GONE, Memory, as_text, note_of, read_object, relationship_text
from .schema import DATABASE, MEMORY, MEMORY_LABEL, RELATIONSHIP, TABLES
from .snapshot import MementoSnapshot, keys_of

_LEFT = Label("", "(no longer in the store)")
_SEARCHED = {MEMORY: ("id", "properties"), RELATIONSHIP: ("id", "from_id", "rel_type", "to_id", "properties")}
_ITEMS = {MEMORY: f"label = '{MEMORY_LABEL}'", RELATIONSHIP: "TRUE"}


class _SearchText:
    """Takes memories first, whose titles then name the relationships."""

    def __init__(self) -> None:
        self._titles: dict[Value, str] = {}

    def of_memory(self, memory_id: Value, properties: Value) -> str:
        found = read_object(properties)
        memory = Memory.of(found)
        self._titles[memory_id] = memory.title
        return "\n".join(
            [memory.title, *(as_text(found.get(it)) for it in ("content", "summary", "type")), *memory.tags]
        )

    def of_relationship(self, _: Value, start: Value, rel_type: Value, end: Value, properties: Value) -> str:
        text = relationship_text(self._titles.get(start, GONE.title), rel_type, self._titles.get(end, GONE.title))
        has_no_note = isinstance(properties, str) and '"context": null' in properties  # the usual case needs no parsing
        return text if has_no_note else f"{text}\n{note_of(read_object(properties))}"


class MementoStore(Store):
    def __init__(self, path: Path, marks: Marks) -> None:
        self._database = Database(path)
        self._marks = marks
        self._last_kept: tuple[Hashable, Kept] | None = None
        self.backends = {marks_module.TARGET: marks.backend, DATABASE: Writer(self._database)}

    def token(self) -> Hashable:
        return self._database.token(), self._marks.token()

    def _kept(self) -> Kept:
        """Marks change far less often than the host's rows do."""
        token, last = self._marks.token(), self._last_kept
        if last is None or last[0] != token:
            self._last_kept = last = token, Kept(self._marks)
        return last[1]

    def watched_folders(self) -> Sequence[Path]:
        return [self._database.path.parent]

    def read(
        self, now: int, progress: Progress, first_rows: Callable[[Snapshot], None] | None = None
    ) -> MementoSnapshot:
        return Loader(self._database, self._kept(), now).load(progress, first_rows)

    def labels(self, snapshot: MementoSnapshot, rows: Ints) -> list[Label]:
        fetcher = Fetcher(self._database, snapshot)
        memories, links = (fetcher.rows(table, snapshot.of_table(table, rows)) for table in TABLES)
        ends = fetcher.memories(ends_of(links.values()))
        found = {row: Label(as_text(it["id"]), Memory.of(it["properties"]).title) for row, it in memories.items()}
        found |= {row: Label(as_text(it["id"]), text_of(it, ends)) for row, it in links.items()}
        return [found.get(row, _LEFT) for row in rows.tolist()]

    def texts(self, snapshot: MementoSnapshot) -> Iterator[tuple[Ints, Sequence[str]]]:
        maker = _SearchText()
        for table, names in _SEARCHED.items():
            text: Callable[..., str] = maker.of_memory if table is MEMORY else maker.of_relationship
            for page in self._database.pages(table.name, ", ".join(names), _ITEMS[table]):
                rows = snapshot.rows_of(keys_of(table, [it[1] for it in page], [it[0] for it in page]))
                yield rows[rows >= 0], [text(*it[1:]) for it in compress(page, rows >= 0)]
            rows = snapshot.of_table(table, np.arange(snapshot.first_deleted, len(snapshot)))
            saved = (snapshot.deleted[place] for place in (rows - snapshot.first_deleted).tolist())
            yield rows, [text(*(row[name] for name in names)) for row in saved]

    def find(self, snapshot: MementoSnapshot, prefix: str, most: int) -> Ints:
        deleted = ((row, as_text(saved["id"])) for row, saved in enumerate(snapshot.deleted, snapshot.first_deleted))
        names = [(snapshot.kind[row], item_id) for row, item_id in deleted if item_id.startswith(prefix)]
        for table in TABLES:
            # The plus keeps SQLite on the index of ids.
            sql = f"SELECT id FROM {table.name} WHERE id >= ? AND id < ? AND +{_ITEMS[table]} ORDER BY id LIMIT ?"
            names += [(table.kind, it) for (it,) in self._database.rows(sql, (prefix, prefix + "\U0010ffff", most))]
        return snapshot.rows_named(sorted(names, key=lambda name: name[1])[:most])

    def detail(self, snapshot: MementoSnapshot, row: int, moment: Moment) -> Detail:
        fetcher, table = Fetcher(self._database, snapshot), snapshot.table(row)
        record = fetcher.rows(table, np.array([row])).get(row)
        if record is None:
            raise EbbscopeError("This item has left the store.")
        return (MemoryDescriber if table is MEMORY else RelationshipExplainer)(fetcher, row, record, moment).detail()

    def plan(self, snapshot: MementoSnapshot, request: Request, progress: Progress) -> Plan:
        return Planner(Context(request, Fetcher(self._database, snapshot), self._kept()), progress).plan()
