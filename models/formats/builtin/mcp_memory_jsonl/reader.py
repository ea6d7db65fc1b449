"""Lists the observations, the relations and the empty entities of the server's file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import first_few
from ebbscope.models.formats.common.records import Extra, Record
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.text_files.reader import Found, Reading, TextFileReader

from . import actions
from .checks import GraphChecks
from .explain import GraphExplainer
from .graph import ENTITY, OBSERVATION, RELATION, Graph, GraphLine, checksum_id


class GraphReader(TextFileReader):
    """The file has no times, so nothing has a strength."""

    columns = {
        "entity": Column("Entity"),
        "entity_type": Column("Entity type", in_table=True, facet="Entity types"),
        "relation_type": Column("Relation type"),
        "to": Column("To"),
        "line": Column("Line", "count"),
    }
    planners = {"prune": actions.Prune, "restore": actions.Restore, "edit": actions.Editor}
    explainer = GraphExplainer
    checks = GraphChecks
    agent_may_overwrite = True
    pin_note = "The server knows nothing of pins, so the agent can still delete it."

    def read_files(self, reading: Reading) -> Iterator[Found]:
        if (file := reading.disk.read(self.location)) is None:
            return
        graph = Graph(file, reading)
        yield Extra(graph)
        if lines := [str(fault.line) for fault in graph.faults if fault.stops_all_calls]:
            where = f"{'line' if len(lines) == 1 else 'lines'} {first_few(lines, 3)}"
            yield Problem(f"The agent remembers nothing, because the server cannot read {where}. See the findings.")
        if graph.ignored:
            message = "Left out {count} that the server ignores, and erases with its next write"
            yield Problem(message, [f"line {number}" for number in graph.ignored], ("line", "lines"))
        if lines := [f"line {fault.line}" for fault in graph.faults if not fault.stops_all_calls]:
            yield Problem("The server's read_graph fails on {count} with a missing value", lines, ("line", "lines"))
        for name, entity_lines in graph.entities.items():
            reading.progress.check()
            ids = reading.ids(reading.reused(name, checksum_id, name), graph.observations[name])
            yield from reading.reused(name, _entity_records, entity_lines, ids)
        for line in graph.relations.values():
            yield reading.reused(line, _relation_record, line)

    def complete(self, snapshot: Snapshot) -> Snapshot:
        """Only the copies of pruned items have their line among their fields. The others' lines move too often."""
        if (graph := snapshot.extra) is None:
            return snapshot
        field, live = snapshot.fields["line"], len(snapshot) - np.count_nonzero(snapshot.pruned)
        numbers = np.array(field.values)
        numbers[:live] = list(map(graph.line_numbers.__getitem__, map(attrgetter("data"), snapshot.stored[:live])))
        return replace(snapshot, fields={**snapshot.fields, "line": replace(field, values=numbers)})

    def search_text(self, record: Record) -> str:
        """As in the server's own search, the name and the type of an observation's entity count."""
        return "\n".join((record.text, record.lead, record.fields.get("entity_type", "")))

    def content(self, record: Record) -> str:
        """Relations and names that differ by one word are no duplicates or conflicts, so they are not compared."""
        return record.text if record.kind == OBSERVATION else ""


def _entity_records(lines: Sequence[GraphLine], ids: Sequence[str]) -> list[Record]:
    """Its observations or, if it has none, the entity itself."""
    (name,), first_lines = lines[0].names, dict[str, GraphLine]()
    fields = {"entity": name, "entity_type": str(lines[0].value.get("entityType") or "")}
    for line in lines:
        first_lines |= {text: line for text in line.observations if text not in first_lines}
    return [
        Record(item_id, text, OBSERVATION, fields=fields, data=line, scope=name, lead=name)
        for item_id, (text, line) in zip(ids, first_lines.items(), strict=True)
    ] or [Record(checksum_id(name), name, ENTITY, fields=fields, data=lines[0])]


def _relation_record(line: GraphLine) -> Record:
    fields = dict(zip(("entity", "relation_type", "to"), line.names, strict=True))
    return Record(checksum_id(*line.names), " ".join(line.names), RELATION, fields=fields, data=line)
