"""Removes and changes items. The server takes no lock, so the file is read again after each step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import Edit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import CHOSEN, Change, Group, Plan
from ebbscope.models.core.wording import one_line
from ebbscope.models.formats.common.edit_action import ItemEditor, typed_text, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner
from ebbscope.models.formats.common.records import TRASH, DeleteRecords, Record, RestoreRecords

from .detect import opens_when_empty
from .graph import ENTITY, OBSERVATION, OBSERVATIONS, RELATION, Graph, checksum_id


class _GraphPlanner(Planner):
    """What the actions share."""

    def _records(self, rows: Ints, kind: str) -> list[Record]:
        return [record for record in map(self.snapshot.stored.__getitem__, rows.tolist()) if record.kind == kind]

    def _relations_of(self, names: set[str]) -> list[int]:
        return [
            row
            for row, record in enumerate(self.snapshot.stored if names else ())
            if record.kind == RELATION and {record.fields["entity"], record.fields["to"]} & names
        ]

    def finish(self, plan: Plan) -> Plan:
        return replace(plan, read_back=True)


class Prune(_GraphPlanner, DeleteRecords):
    """An entity takes its relations, as it does in the server. Each is a change of its own, which can be unticked."""

    _needed_row: int | None = None

    def ordered(self, rows: Ints) -> Ints:
        snapshot = self.snapshot
        stays = snapshot.pruned | snapshot.protected(self.request.at)
        names = {record.text for record in self._records(rows, ENTITY) if record.status != "pruned"}
        self._following = {row for row in self._relations_of(names) if not stays[row]} - set(rows.tolist())
        rows = np.union1d(rows, np.array(list(self._following), np.int64))
        self._needed_row = self._row_needed_to_open(rows)
        return rows

    def _row_needed_to_open(self, rows: Ints) -> int | None:
        """The item that must stay, if without it Ebbscope would not recognise the file, and so could not undo."""
        graph: Graph | None = self.snapshot.extra
        live = np.flatnonzero(~self.snapshot.pruned)
        if not graph or any(graph.observations.values()) or not live.size or not np.isin(live, rows).all():
            return None
        has_other_lines = graph.ignored or graph.faults
        return int(live[-1]) if has_other_lines or not opens_when_empty(self.reader.location) else None

    def skip_reason(self, item: Item) -> str:
        why = "It is the last item. Without it, Ebbscope could not open this file again to undo the prune."
        return super().skip_reason(item) or (why if item.row == self._needed_row else "")

    def group(self, item: Item) -> Group:
        if item.row in self._following:
            return Group("Relations of the pruned entities", deletes=True)
        return super().group(item)

    def plan_item(self, item: Item) -> Change:
        record, graph = item.data, self.snapshot.extra
        with_line = record._replace(fields={**record.fields, "line": graph.line_numbers[record.data]})  # for its copy
        change = super().plan_item(item._replace(data=with_line))
        if item.kind == OBSERVATION:
            return change._replace(reason=CHOSEN + f" It is about {one_line(item.data.scope, 60)}.")
        return change._replace(reason="Its entity is pruned.") if item.row in self._following else change

    def removal(self, record: Record) -> Sequence[Edit]:
        graph: Graph = self.snapshot.extra
        if record.kind == OBSERVATION:
            return [graph.editable.value_edit(record.data.value, OBSERVATIONS, record.text, None)]
        return [graph.editable.line_removal(record.data.value, [OBSERVATIONS] if record.kind == ENTITY else [])]


class Restore(_GraphPlanner, RestoreRecords):
    """An entity brings back the relations that were pruned with it."""

    def ordered(self, rows: Ints) -> Ints:
        stored, copies = self.snapshot.stored, self.reader.trash(TRASH).copies

        def pruned_at(record: Record) -> int | None:
            return copies[f"{record.kind}:{record.id}"].at if record.status == "pruned" else None

        entities = [record for record in self._records(rows, ENTITY) if pruned_at(record)]
        times = set(map(pruned_at, entities))
        following = [
            row for row in self._relations_of({each.text for each in entities}) if pruned_at(stored[row]) in times
        ]
        all_rows = np.union1d(rows, np.array(following, np.int64)).tolist()
        # Each finds its place after the one that it followed.
        return np.array(sorted(all_rows, key=self.snapshot.fields["line"].values.__getitem__), np.int64)

    def skip_reason(self, item: Item) -> str:
        graph: Graph = self.snapshot.extra
        entity = item.data.fields["entity"]
        if item.is_copy and item.kind == OBSERVATION and entity not in graph.entities:
            return "Its entity is no longer in the file. Restore that first, or have the agent create it."
        if item.is_copy and item.kind == ENTITY and entity in graph.entities:
            return "The agent has created it again."
        if item.is_copy and item.kind == OBSERVATION and item.text in graph.observations[entity]:
            return "Its entity has the same observation again."
        return super().skip_reason(item)


class Editor(_GraphPlanner, ItemEditor):
    """Changes an observation. A relation or an entity is only names, by which other lines refer to it."""

    def skip_reason(self, item: Item) -> str:
        return super().skip_reason(item) or ("" if item.kind == OBSERVATION else "Only an observation can be edited.")

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        graph: Graph = self.snapshot.extra
        entity, text = item.data.scope, typed_text(wanted)
        if text == item.text:
            return None
        if text in graph.observations[entity]:
            raise EbbscopeError("Its entity has that observation already. To get rid of this one, prune it.")
        rewording = graph.editable.value_edit(item.data.data.value, OBSERVATIONS, item.text, text)
        keeping = self.reader.entry_ids.keeping(item.id, checksum_id(entity), text, self.request.at)
        return item.change(what_changes(["text"]), {"text": item.text}, {"text": text}, [rewording, keeping])
