"""Removes and changes entries so that Hermes can go on editing the file: each goes with one separator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ebbscope.models.core.edits import Edit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import CHOSEN, Change, Plan
from ebbscope.models.formats.common.edit_action import ItemEditor, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner, Skip
from ebbscope.models.formats.common.records import DeleteRecords, Record, RestoreRecords

from .memory_file import SEPARATOR, MemoryFile, size_of, with_line_feeds
from .threats import why_blocked

_BARE_RETURNS = "Its file has lines that end in a carriage return alone. Fix that finding first."


def over_cap_warning(memory: MemoryFile, size: int) -> str:
    return (
        f"With {size:,} characters, {memory.file.name} is over its cap of {memory.cap:,}. Nothing is lost, but Hermes "
        "adds nothing to it until there is room."
    )


def _removals(memory: MemoryFile, places: Sequence[int]) -> list[Edit]:
    return [memory.records.edit(place, place + 1) for place in places]


class Prune(DeleteRecords):
    """Removes an entry with its repeats, which Hermes counts as one."""

    def removal(self, record: Record) -> Sequence[Edit]:
        memory: MemoryFile = record.data.memory
        if memory.has_bare_returns:
            raise Skip(_BARE_RETURNS)
        return _removals(memory, memory.places_of(record.text))


class Restore(RestoreRecords):
    """Warns if a file would go over its cap."""

    def finish(self, plan: Plan) -> Plan:
        warnings = list(plan.warnings)
        for memory in self.snapshot.extra.files:
            returning = [change.text for change in plan if change.kind == memory.target.name]
            if returning and (size := size_of([*memory.loaded_texts, *returning])) > memory.cap:
                warnings.append(over_cap_warning(memory, size))
        return replace(plan, warnings=tuple(warnings))


class Editor(ItemEditor):
    """Refuses a text that Hermes would divide, merge with another entry, or find no room for."""

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        memory: MemoryFile = item.data.data.memory
        text = with_line_feeds(wanted["text"]).strip()
        if text == item.text:
            return None
        if memory.has_bare_returns:
            raise EbbscopeError(_BARE_RETURNS)
        if SEPARATOR in f"\n{text}\n":
            raise EbbscopeError("A line that holds only § would end the entry. Put other words on that line.")
        if any(entry.text == text for entry in memory.entries):
            raise EbbscopeError(f"{memory.file.name} has that entry already. To get rid of this one, prune it.")
        if (size := memory.size + len(text) - len(item.text)) > max(memory.cap, memory.size):
            raise EbbscopeError(
                f"{memory.file.name} would have {size:,} characters, and its cap is {memory.cap:,}. "
                "Shorten the text, or prune another entry first."
            )
        if blocked := why_blocked(text):
            self.warnings.append(f"The new text will not be in the prompt. {blocked}")
        first, *repeats = memory.places_of(item.text)
        rewording = memory.records.edit(first, first + 1, text.encode())
        keeping = self.reader.keep_id(item.id, memory.file, text, self.request.at)
        edits = [rewording, *_removals(memory, repeats), keeping]
        return item.change(what_changes(["text"]), {"text": item.text}, {"text": text}, edits)


class Repair(Planner):
    """Rewrites each file of the chosen entries once."""

    def set_up(self) -> None:
        self._planned: set[MemoryFile] = set()

    def plan_item(self, item: Item) -> Change:
        memory: MemoryFile = item.data.data.memory
        if not memory.file.is_utf8:
            raise Skip("Its file is not UTF-8. Save it as UTF-8 in a text editor.")
        is_sound = not (memory.has_byte_order_mark or memory.has_stray_spacing or memory.has_bare_returns)
        if is_sound or memory in self._planned:
            raise Skip("Its file needs no further repair.")
        self._planned.add(memory)
        reason = CHOSEN + f" {memory.file.name} is saved in Hermes's own form. No entry's words change."
        return item.change(reason, {}, {}, [memory.file.replacement(memory.repaired)])
