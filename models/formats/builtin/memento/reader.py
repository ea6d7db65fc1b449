"""Reads a memento database: its memories, and the relationships between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core.arrays import NO_ROWS, Floats, Ints, Mask, in_pages
from ebbscope.models.core.cells import Dependent, WholeRow
from ebbscope.models.core.edits import Row, Value, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.snapshot import Field, Snapshot, View, item_key, item_keys
from ebbscope.models.formats.common.interface import Pages, PinEdits, WholeRows
from ebbscope.models.formats.common.item_marks import PIN_MARK, marked_items
from ebbscope.models.formats.common.rewrite import REWRITE
from ebbscope.models.formats.common.row_cache import checksum_sql
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.table_loader import TAGS, Query, Table
from ebbscope.models.formats.common.table_pages import Columns, numbers, words
from ebbscope.models.formats.common.tables import DATABASE, TableReader, where_in
from ebbscope.models.local_data.marks import Marks

from . import pins
from .adjust_actions import Demote, Promote, Repair
from .checks import MementoChecks
from .database import MementoDatabase, Writer
from .decay import DECAY_SQL, Confidences, MementoCurve, decay_columns, decay_values
from .decay_action import Decay
from .explain_memory import MemoryExplainer
from .explain_relationship import RelationshipExplainer
from .graph import Graph, links_saved_with, memory_of
from .properties import MISSING, WORDING, Memory, earlier_wordings, note_of, read_object, relationship_text, wording_of
from .prune_restore import Prune, Restore
from .rewrite import RewritePlanner
from .schema import ENDS, LOW, MEMORY, MEMORY_LABEL, MONTH, RELATIONSHIP, REQUIRED_COLUMNS, WRITTEN
from .timestamps import UNREADABLE, instant_sql, read_times

_LINK_COLUMNS = ("rel_type", "access_count", *ENDS)
_MEMORY_TIMES = ("created_at", "updated_at")
_MEMORY_BOOKKEEPING = ("properties.importance", "properties.version")


class MementoReader(TableReader):
    """Pages hold each row's own values. `complete` then joins the relationships to their memories."""

    tables = (MEMORY, RELATIONSHIP)
    columns = {
        "stored": Column("Stored", "number", in_table=True),
        "decay_factor": Column("Factor", "number", in_table=True),
        "type": Column("Type", facet="Types"),
        "access_count": Column("Accesses", "count"),
        "importance": Column("Importance", "number"),
    }
    planners = {
        "decay": Decay,
        "promote": Promote,
        "demote": Demote,
        "repair": Repair,
        "prune": Prune,
        "restore": Restore,
        REWRITE: RewritePlanner,
    }
    explainer_of_kind = {MEMORY.kind: MemoryExplainer, RELATIONSHIP.kind: RelationshipExplainer}
    checks = MementoChecks
    has_disk_cache = True
    database: MementoDatabase

    def __init__(self, location: Path, marks: Marks) -> None:
        super().__init__(location, marks)
        self.backends = {DATABASE: Writer(self.database)}
        self._end_rows: dict[str, Ints] = {}

    def connect(self, path: Path) -> MementoDatabase:
        return MementoDatabase(path)

    def find_tables(self) -> Mapping[Table, set[str]]:
        tables = {table: self.database.columns(table.name) for table in self.tables}
        for table, columns in tables.items():
            if missing := sorted(REQUIRED_COLUMNS[table] - columns):
                cause = f"it has no column {table.name}.{missing[0]}"
                raise EbbscopeError(f"{self.database.path} cannot be read as a memento store: {cause}.")
        return tables

    def query(self, table: Table, columns: set[str]) -> Query:
        if table is MEMORY:
            return Query(
                ["properties", *map(instant_sql, _MEMORY_TIMES)], checksum_sql(["label", "properties", "updated_at"])
            )
        checksum = checksum_sql(["last_accessed"], reals=["access_count", "confidence", "decay_factor"])
        return Query([*_LINK_COLUMNS, *DECAY_SQL], checksum)

    def to_columns(
        self, table: Table, ids: Sequence[Value], values: list[list[Any]], now: int
    ) -> tuple[Columns, Iterable[Problem]]:
        columns, faults = (_memory_columns if table is MEMORY else _link_columns)(ids, values)
        problems = [Problem(f"{{count}} of {table.name} with {fault}", ids) for fault, ids in faults.items() if ids]
        return columns | {"pruned": np.zeros(len(ids), np.bool_)}, problems

    def copies(self, table: Table) -> Sequence[Row]:
        rows = list(super().copies(table))
        if table is RELATIONSHIP:
            # A memory that came back another way, such as from a backup, has left a copy that is out of date.
            memories = self.trash(MEMORY.trash).copies
            nodes = where_in(self.database, MEMORY.name, "id, label", "id", list(memories))
            back = {node["id"] for node in nodes if node["label"] == MEMORY_LABEL}
            rows += links_saved_with(memories, (memory_id for memory_id in memories if memory_id not in back))
        return list({row["id"]: row for row in rows if isinstance(row["id"], str)}.values())

    def copies_to_columns(self, table: Table, rows: Sequence[Row], now: int) -> Columns:
        def column(name: str) -> list[Any]:
            return [row[name] for row in rows]

        if table is MEMORY:
            values = [column("properties"), *(read_times(column(name)) for name in _MEMORY_TIMES)]
        else:
            values = [*map(column, _LINK_COLUMNS), *decay_values(rows)]
        return self.to_columns(table, column("id"), values, now)[0] | {"pruned": np.ones(len(rows), np.bool_)}

    def complete(self, snapshot: Snapshot) -> Snapshot:
        stored, is_memory, marks = snapshot.stored, snapshot.kind.matching(MEMORY.kind), self.marks_named(WRITTEN)
        marked = zip(snapshot.rows_of(item_keys(RELATIONSHIP.kind, list(marks))).tolist(), marks.values(), strict=True)
        written = ((row, mark) for row, mark in marked if row >= 0)
        confidences = Confidences.of(stored.columns, self._end_traits(snapshot, is_memory), written)
        confidences.documented_factor[is_memory] = np.nan
        applied = confidences.applied_months()
        may_be_odd = ~is_memory
        may_be_odd[snapshot.rows_named(marked_items(self.marks, PIN_MARK))] = False
        deleted_memories = {row["id"]: row for row in compress(stored.copies, is_memory[stored.first_copy :])}
        return replace(
            snapshot,
            fields={
                **snapshot.fields,
                "documented_factor": Field("Documented factor", confidences.documented_factor, "number"),
                # Saved searches can name a field by its heading, so this one keeps its released wording.
                "host_months": Field("Months charged by the host", applied, "count"),
                "critical": Field("Critical", confidences.critical, "flag"),
            },
            views=_views(confidences, may_be_odd, applied, stored.read_at),
            curve=MementoCurve(confidences, stored.read_at),
            extra=Graph(self.database, deleted_memories),
        )

    def _end_traits(self, snapshot: Snapshot, is_memory: Mask) -> list[NDArray[Any]]:
        """Gives an array by end and row for each field of `Traits`. A memory counts as both of its own ends."""
        columns = snapshot.stored.columns
        keys = np.stack([columns.pop(end) for end in ENDS])  # nothing else needs them, and they are large
        rows = np.tile(np.arange(len(snapshot)), (len(ENDS), 1))
        for end, end_rows, end_keys in zip(ENDS, rows, keys, strict=True):
            end_rows[~is_memory] = self._rows_of_ends(snapshot, end, end_keys[~is_memory])
        exists = is_memory | ((rows >= 0) & ~snapshot.pruned[rows])
        importance = np.where(exists, columns["importance"][rows], np.nan)
        traits = [importance, exists & columns["critical"][rows], exists & columns["temporary"][rows], exists]
        if not exists.all():  # an end can also be a node that the snapshot does not list under its id
            pages = self.database.pages(
                MEMORY.name, "id, label, properties", f"({MEMORY.where} AND typeof(id) = 'text') IS NOT 1"
            )
            others = {item_key(MEMORY.kind, node[1]): memory_of(*node[2:]).traits for page in pages for node in page}
            for place in zip(*np.nonzero(~exists & np.isin(keys, list(others))), strict=True):
                for column, value in zip(traits, others[keys[place]], strict=True):
                    column[place] = value
        return traits

    def _rows_of_ends(self, snapshot: Snapshot, end: str, keys: Ints) -> Ints:
        """Most memories are where the last read found them, and checking that is quicker than searching."""
        rows = np.resize(self._end_rows.get(end, NO_ROWS), len(keys)).clip(0, len(snapshot) - 1)
        has_moved = snapshot.keys[rows] != keys
        rows[has_moved] = snapshot.rows_of(keys[has_moved])
        self._end_rows[end] = rows
        return rows

    def titles(self, snapshot: Snapshot, table: Table, rows: Sequence[Row]) -> list[str]:
        graph: Graph = snapshot.extra
        return [Memory.of(row["properties"]).title for row in rows] if table is MEMORY else graph.link_texts(rows)

    def body_of(self, table: Table, row: Row) -> str:
        return as_text(read_object(row["properties"]).get("content")) if table is MEMORY else ""

    def _scan_texts(self, snapshot: Snapshot, table: Table, names: Sequence[str], text: Callable[[Any], str]) -> Pages:
        for rows, values in self.scan(snapshot, table, ", ".join(names), itemgetter(*names)):
            yield rows, list(map(text, values))

    def texts(self, snapshot: Snapshot) -> Pages:
        """Memories come first, since their titles are part of the relationships' text."""
        titles: dict[Value, str] = {}

        def memory_text(values: Sequence[Value]) -> str:
            properties = read_object(values[1])
            memory = Memory.of(properties)
            titles[values[0]] = memory.short_title
            parts = (as_text(properties.get(name)) for name in ("content", "summary", "type"))
            return "\n".join([memory.title, *parts, *memory.tags])

        def link_text(values: Sequence[Value]) -> str:
            start, end, rel_type, properties = values
            text = relationship_text(titles.get(start, MISSING.title), rel_type, titles.get(end, MISSING.title))
            has_no_note = isinstance(properties, str) and '"context": null' in properties  # this spares the parsing
            return text if has_no_note else f"{text}\n{note_of(read_object(properties))}"

        yield from self._scan_texts(snapshot, MEMORY, ("id", "properties"), memory_text)
        yield from self._scan_texts(snapshot, RELATIONSHIP, (*ENDS, "rel_type", "properties"), link_text)

    def contents(self, snapshot: Snapshot) -> Pages:
        return self._scan_texts(snapshot, MEMORY, ["properties"], lambda value: wording_of(read_object(value)))

    def tags(self, snapshot: Snapshot) -> Pages:
        return self._scan_texts(snapshot, MEMORY, ["properties"], lambda value: "\n".join(Memory.of(value).tags))

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        graph: Graph = snapshot.extra
        is_memory = snapshot.kind.matching(MEMORY.kind)[rows]
        size = PageSize()
        index_rowids = graph.index_rowids() if is_memory.sum() > size.rows else None
        for page in size.pages(rows[is_memory]):
            records = self.fetch(snapshot, MEMORY, page)
            size.adjust(record["properties"] for record in records.values())
            ids = [record["id"] for record in records.values()]
            entries = graph.index_rows(ids, index_rowids)
            links = graph.links(ids) if with_linked_items else {}
            for row, record in records.items():
                properties = read_object(record["properties"])
                text = [as_text(properties.get(name)) for name in WORDING]
                dependents = [Dependent(link, ENDS) for link in links.get(record["id"], ())]
                history = earlier_wordings(properties, entries[record["id"]])
                yield row, WholeRow(record, text, dependents, history, _MEMORY_BOOKKEEPING)
        for page in in_pages(rows[~is_memory], PAGE_ROWS):
            yield from ((row, WholeRow(record, ())) for row, record in self.fetch(snapshot, RELATIONSHIP, page).items())

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> list[PinEdits]:
        return pins.pin(self, snapshot, rows, at)

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> list[PinEdits]:
        return pins.unpin(self, snapshot, rows, at, kept)


def _memory_columns(ids: Sequence[Value], values: list[list[Any]]) -> tuple[Columns, Mapping[str, list[Value]]]:
    properties, created, updated = values
    memories, size = [Memory.of(value) for value in properties], len(ids)
    faults = defaultdict(list)
    for memory_id, memory in zip(ids, memories, strict=True):
        if memory.fault:
            faults[memory.fault].append(memory_id)
    return {
        **dict.fromkeys(("stored", "decay_factor", "first", "access_count"), np.full(size, np.nan)),
        **dict.fromkeys(("clock", *ENDS), np.full(size, NO_TIME)),
        "created": np.array(created, np.int64),
        "seen": np.array(updated, np.int64),
        TAGS: ["\n".join(memory.tags) for memory in memories],
        "type": words([memory.type for memory in memories]),
        "importance": numbers([memory.traits.importance for memory in memories]),
        "critical": np.array([memory.traits.critical for memory in memories], np.bool_),
        "temporary": np.array([memory.traits.temporary for memory in memories], np.bool_),
    }, faults


def _link_columns(ids: Sequence[Value], values: list[list[Any]]) -> tuple[Columns, Mapping[str, list[Value]]]:
    types, counts, from_ids, to_ids, *decay = values
    columns, faults = decay_columns(decay), {}
    for name, column, cells in (("confidence", "stored", decay[0]), ("factor", "decay_factor", decay[1])):
        rows = np.flatnonzero(np.isnan(columns[column])).tolist()
        faults[f"a {name} that is not a number, so no strength"] = [ids[row] for row in rows if cells[row] is not None]
    clock = columns["clock"]
    faults["a last_accessed that memento's decay cannot read"] = list(compress(ids, (clock == UNREADABLE).tolist()))
    return columns | {
        **dict.fromkeys(("critical", "temporary"), np.zeros(len(ids), np.bool_)),
        "seen": np.where(clock > UNREADABLE, clock, NO_TIME),
        "type": words(types),
        "importance": np.full(len(ids), np.nan),
        "access_count": numbers(counts),
        "from_id": item_keys(MEMORY.kind, from_ids),
        "to_id": item_keys(MEMORY.kind, to_ids),
    }, faults


def _views(rows: Confidences, may_be_odd: Mask, applied_months: Floats, now: int) -> tuple[View, ...]:
    odd = may_be_odd & (~rows.has_clock | (rows.clock > now + MONTH) | ~(rows.stored <= 1) | np.isnan(rows.factor))
    return (
        View("low", "Low confidence", rows.stored < LOW, f"No stored confidence is below {LOW}."),
        View("unprotected", "Critical, yet fading", rows.unprotected, "No critical relationship is fading."),
        View("charged", "Already decayed", applied_months >= 1, "Nothing shows that memento's decay has run."),
        View("dangling", "Missing a memory", rows.dangling, "Every relationship has both its memories."),
        View("odd", "Suspect values", odd, "Every confidence, factor and time of last access is in order."),
    )
