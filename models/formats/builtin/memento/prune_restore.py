"""Deletes relationships and memories, keeping a copy of each, and puts them back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.compressed_list import CompressedList
from ebbscope.models.core.edits import ROWID, Edit, LinksEdit, Row, RowEdit, Value, content_of
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.plan import CHOSEN, Change, Group, Plan
from ebbscope.models.core.snapshot import item_key
from ebbscope.models.core.wording import beside, counted, one_line
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import PlannedPage, compressed_if_long, is_planned
from ebbscope.models.formats.common.tables import DATABASE

from .decay import confidences_of
from .graph import ends_of, links_saved_with
from .planner import MementoPlanner
from .properties import Memory, read_object
from .schema import ENDS, INDEX, LOW, MEMORY, RELATIONSHIP

_SAME: Any = Ellipsis
"""Stands for the memory's own content. No cell has this value."""
_FADED = Group("Prune faded relationships, by deleting", deletes=True)
_DANGLING = Group("Prune relationships whose memory is missing, by deleting", deletes=True)
_CHOSEN_LINKS = Group("Prune relationships, by deleting", deletes=True)
_MEMORIES = Group("Prune memories with their relationships, by deleting", deletes=True)


def _needs(memory_ids: Set[Value]) -> list[tuple[str, str]]:
    return [(MEMORY.name, name) for name in sorted(name for name in memory_ids if isinstance(name, str))]


def _link_deletion(copy: Any) -> RowEdit:
    row = copy["row"]
    needs = _needs(ends_of([row]) - set(copy["dangling"]))
    return RowEdit(DATABASE, RELATIONSHIP.name, {"id": row["id"]}, row, None, needs=needs)


def _without_repeats(entries: list[Row], memory: Item) -> list[Row]:
    """The search index repeats a memory's text, which a plan need not hold twice."""
    content = read_object(memory.data["properties"]).get("content")
    is_text = isinstance(content, str)
    return [entry | {"content": _SAME} if is_text and entry.get("content") == content else entry for entry in entries]


def _with_repeats(entries: list[Row], memory: Item) -> list[Row]:
    content = read_object(memory.data["properties"]).get("content")
    return [entry | {"content": content} if entry.get("content") is _SAME else entry for entry in entries]


class _PruneOrRestore(MementoPlanner):
    def set_up(self) -> None:
        super().set_up()
        self.memory_trash, self.link_trash = self.reader.trash(MEMORY.trash), self.reader.trash(RELATIONSHIP.trash)
        self.memory_ids: set[Value] = set()
        """The memories that the plan deletes or restores."""

    def memory_deletion(self, copy: Any, links: list[Row], needs: Set[Value]) -> list[Edit]:
        """Foreign keys are off, so nothing cascades."""
        memory_id, ends = copy["row"]["id"], list(ENDS)
        index = LinksEdit(DATABASE, INDEX, ["id"], MEMORY.name, memory_id, copy["index"], [], remove=True)
        return [
            LinksEdit(DATABASE, RELATIONSHIP.name, ends, MEMORY.name, memory_id, links, copy["dangling"], remove=True),
            *([index] if self.graph.has_index else []),
            RowEdit(DATABASE, MEMORY.name, {"id": memory_id}, copy["row"], None, needs=_needs(needs)),
        ]


class Prune(_PruneOrRestore):
    """Deletes relationships, and memories with their relationships and their entries in the search index."""

    def due_rows(self) -> Ints:
        confidences, request = confidences_of(self.snapshot), self.request
        due = confidences.due(confidences.strength(request.at), request.options["below"])
        return np.flatnonzero(due & ~self.snapshot.pruned)

    def ordered(self, rows: Ints) -> Ints:
        """A relationship leaves before its memories do."""
        return rows[np.lexsort((rows, self.snapshot.kind.matching(MEMORY.kind)[rows]))]

    def columns(self, kind: str) -> Sequence[str]:
        """A deleted row is saved whole."""
        return list(self.snapshot.stored.tables[self.reader.table_of(kind)])

    def _whole_row(self, item: Item) -> Row:
        return {ROWID: int(self.snapshot.stored.locators[item.row]), **item.data}

    def plan_page(self, items: Sequence[Item]) -> PlannedPage:
        return self._memories(items) if items[0].kind == MEMORY.kind else self._relationships(items)

    def _relationships(self, items: Sequence[Item]) -> PlannedPage:
        confidences, at, below = self.confidences(items), self.request.at, self.request.options["below"]
        strength = confidences.strength(at)
        if self.request.rows is None:
            due = confidences.due(strength, below).tolist()
            reasons = ["" if is_due else "It has changed and is no longer due." for is_due in due]
            groups = [_DANGLING if dangles else _FADED for dangles in confidences.dangling.tolist()]
        else:
            # If it were unpinned while out of the store, it could not get its time of last access back.
            reasons = ["It is pinned. Unpin it first." if item.id in self.pinned_ids else "" for item in items]
            groups = [_CHOSEN_LINKS] * len(items)

        def change(place: int) -> Change:
            item, row = items[place], self._whole_row(items[place])
            why_due = (
                f"Its confidence {beside(float(strength[place]), below)} is below {below:g}, and it is not critical."
            )
            reason = self.reason("One of its memories is missing." if confidences.dangling[place] else why_due)
            copy = {"row": row, "dangling": [row[end] for end in ENDS if not self.ends[row[end]].traits.exists]}
            return item.deletion(reason, [_link_deletion(copy), self.link_trash.save(item.id, copy, at)])

        return PlannedPage(reasons, change, groups)

    @cached_property
    def _deleted_links(self) -> dict[Value, dict[Value, Row]]:
        """By memory and id, the relationships that were deleted together with the memory at their other end."""
        found: dict[Value, dict[Value, Row]] = defaultdict(dict)
        for memory_id in self.graph.deleted_memories:
            for link in links_saved_with(self.memory_trash.copies, [memory_id]):
                for other in ends_of([link]) - {memory_id}:
                    found[other][link["id"]] = link
        return found

    @cached_property
    def _kept_keys(self) -> set[int]:
        return set(self.snapshot.keys[self.snapshot.kept(self.request.at)].tolist())

    @cached_property
    def _index_rowids(self) -> Mapping[Value, list[Value]]:
        """For the pages after the first, so that each does not read the whole index again."""
        return self.graph.index_rowids()

    def _why_memory_stays(self, links: list[Row]) -> str:
        if any(link["id"] in self.pinned_ids for link in links):
            return "It has a pinned relationship, which would go with it. Unpin that first."
        if any(item_key(RELATIONSHIP.kind, link["id"]) in self._kept_keys for link in links):
            return "It has a relationship that you chose to keep, which would go with it. Prune that first."
        return ""

    def _memories(self, items: Sequence[Item]) -> PlannedPage:
        ids = [item.id for item in items]
        entries = self.graph.index_rows(ids, self._index_rowids if self.memory_ids else None)
        self.memory_ids.update(ids)
        index: Sequence[list[Row]] = [_without_repeats(entries[item.id], item) for item in items]
        links, items = self.graph.links(ids), compressed_if_long(items)
        index = CompressedList(index) if isinstance(items, CompressedList) else index
        neighbours = self.graph.memories(ends_of(link for found in links.values() for link in found))
        missing = {memory_id for memory_id, memory in neighbours.items() if not memory.traits.exists}

        def change(place: int) -> Change:
            item, live = items[place], links[ids[place]]
            ends, live_ids = ends_of(live), {link["id"] for link in live}
            # Those that left with a neighbour are saved here too, so that they return with whichever comes back last.
            earlier = [link for name, link in self._deleted_links.get(item.id, {}).items() if name not in live_ids]
            dangling = sorted(ends & missing, key=str)
            copy = {
                "row": self._whole_row(item),
                "links": live + earlier,
                "index": _with_repeats(index[place], item),
                "dangling": dangling,
            }
            reason: str = CHOSEN
            if Memory.of(item.data["properties"]).traits.critical:
                reason += " It has a critical tag."
            if live:
                reason += f" This also deletes its {counted(len(live), 'relationship')}."
            edits = self.memory_deletion(copy, live, ends - missing - self.memory_ids)
            return item.deletion(reason, [*edits, self.memory_trash.save(item.id, copy, self.request.at)])

        return PlannedPage([self._why_memory_stays(links[name]) for name in ids], change, [_MEMORIES] * len(ids))

    def remarks(self, plan: Plan) -> Sequence[str]:
        if not len(plan):
            below = self.request.options["below"]
            nothing_due = f"No relationship is missing a memory, and none but critical ones are below {below:g}."
            return [nothing_due] if self.request.rows is None else []
        remarks = ["memento has no archive, so these are deleted. Ebbscope keeps a copy of each for undo and restore."]
        if not self.memory_ids:
            remarks.append(
                "memento's search will find the same memories as before: only pruning a memory changes that."
            )
        return remarks

    def finish(self, plan: Plan) -> Plan:
        return super().finish(replace(plan, verify=self.require_same_ends if self.request.rows is None else None))


class Restore(_PruneOrRestore):
    """Puts saved rows back. Memories come first, since a relationship needs both of its own."""

    def set_up(self) -> None:
        super().set_up()
        self._awaited: list[tuple[Item, set[Value]]] = []
        """Relationships, each with those of its memories that the same plan restores."""

    def plan_page(self, items: Sequence[Item]) -> PlannedPage:
        if items[0].kind == MEMORY.kind:
            self.memory_ids.update(item.id for item in items)
            reasons = ["" if item.id in self.memory_trash.copies else "It is not pruned." for item in items]
            groups = [Group("Restore memories")] * len(items)
            return PlannedPage(reasons, lambda place: self._memory(items[place]), groups)
        confidences = self.confidences(items)
        reasons = [self._why_link_stays_out(item) for item in items]
        warning = (
            f"{{}} will be due for pruning again: below {LOW}, or missing a memory. memento itself deletes nothing."
        )
        self.warn(is_planned(reasons) & confidences.due(confidences.strength(self.request.at)), warning)
        groups = [Group("Restore relationships")] * len(items)
        return PlannedPage(reasons, lambda place: self._relationship(items[place]), groups)

    def _was_pruned_itself(self, link: Row) -> bool:
        """False if it has been back in the store since, and then left with a memory."""
        copy = self.link_trash.copies.get(link["id"])
        return copy is not None and content_of(copy.data["row"]) == content_of(link)

    def _why_link_stays_out(self, item: Item) -> str:
        if not self._was_pruned_itself(item.data):
            return "It was deleted with a memory, and returns with it."
        needed = ends_of([item.data]) - set(self.link_trash.copies[item.id].data["dangling"])
        absent = {end for end in needed if not self.ends[end].traits.exists}
        if gone := absent - self.memory_ids:
            if all(end in self.memory_trash.copies for end in gone):
                return "One of its memories is pruned. Restore that first."
            return "One of its memories has left the store."
        if absent:
            self._awaited.append((item, absent))
        return ""

    def _relationship(self, item: Item) -> Change:
        edits = [_link_deletion(self.link_trash.copies[item.id].data), self.link_trash.drop(item.id).inverse()]
        return item.deletion(CHOSEN, edits).inverse()

    def _memory(self, item: Item) -> Change:
        copy = self.memory_trash.copies[item.id].data
        links = [link for link in copy["links"] if not self._was_pruned_itself(link)]
        remark = " Its relationships return where their other memory is there." if links else ""
        edits = [*self.memory_deletion(copy, links, set()), self.memory_trash.drop(item.id).inverse()]
        return item.deletion(CHOSEN + remark, edits).inverse()

    def finish(self, plan: Plan) -> Plan:
        return super().finish(replace(plan, verify=self._require_ticked_memories))

    def _require_ticked_memories(self, ticked: Plan) -> None:
        keys = set(ticked.keys.tolist())
        for item, memory_ids in self._awaited:
            if item_key(item.kind, item.id) in keys and {item_key(MEMORY.kind, name) for name in memory_ids} - keys:
                name = one_line(item.text, 60)
                raise Conflict(
                    f"“{name}” cannot return without its memory. Tick both, or neither. Nothing was changed."
                )
