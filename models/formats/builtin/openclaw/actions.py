"""Prune, promote, demote and edit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ebbscope.models.core.edits import Edit
from ebbscope.models.core.instants import iso
from ebbscope.models.core.plan import CHOSEN, Change, Plan
from ebbscope.models.core.prompt_budget import utf16_length
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.edit_action import typed_text, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner, Skip
from ebbscope.models.formats.common.records import DeleteRecords, Record
from ebbscope.models.formats.common.text_files.actions import EditEntry, removal
from ebbscope.models.formats.common.text_files.disk import TextFile

from . import promotion
from .constants import MEMORY_FILE
from .items import Memory
from .promotion import Copy
from .recall_log import LogEntry, best_of, collapsed
from .workspace import Workspace


class _WorkspacePlanner(Planner):
    @property
    def workspace(self) -> Workspace:
        found: Workspace = self.snapshot.extra
        return found

    def warn_if_stale(self, name: str) -> None:
        if name in self.workspace.files and self.workspace.has_stale_hash(name):
            self.warn_once(
                f"{name} was changed outside the agent's file tools before this, so OpenClaw will distrust it after "
                "the agent's next write. This step neither causes nor prevents that."
            )

    def promotion_edits(self, entry: LogEntry | None) -> list[Edit]:
        if entry is None or entry.promoted_at:
            return []
        return self.workspace.stored_log.promotion(entry.key, iso(self.request.at, "milliseconds"))

    def removal_edits(self, memory: Memory) -> list[Edit]:
        """Removes an entry with its marker. Without `promotedAt`, the next sweep would add a promoted copy again."""
        self.warn_if_stale(memory.name)
        lines = removal(memory.file_entry.file, memory.first_line, memory.entry.stop)
        return [lines, *self.promotion_edits(self.workspace.log.get(memory.marker_key))]


class Prune(_WorkspacePlanner, DeleteRecords):
    """Removes entries, and the log entries that are about nothing else."""

    def removal(self, record: Record) -> Sequence[Edit]:
        memory: Memory = record.data
        workspace, edits = self.workspace, self.removal_edits(memory)
        for entry in memory.log:
            if len(workspace.members[entry]) == 1:
                edits += workspace.stored_log.removal(entry.key)
        if workspace.has_copy(memory):
            self.warn_once(f"The promoted copy of “{one_line(memory.text, 60)}” stays in {MEMORY_FILE}.")
        return edits


class Demote(_WorkspacePlanner):
    """Takes promoted copies out of MEMORY.md."""

    deletes = True

    def plan_item(self, item: Item) -> Change:
        memory: Memory = item.data.data
        if self.workspace.has_copy(memory):
            raise Skip(f"This is the note, which stays. Demote its copy in {MEMORY_FILE}.")
        if not memory.marker_key:
            raise Skip("It is not a promoted copy of a note. To get rid of it, prune it.")
        notes = (file.text for name, file in self.workspace.files.items() if name != MEMORY_FILE)
        entry, text = self.workspace.log.get(memory.marker_key), collapsed(memory.text)
        if not (self.workspace.members[entry] if entry else any(text in collapsed(note) for note in notes)):
            self.warn_once(
                f"Ebbscope finds no note that still holds “{one_line(memory.text, 60)}”, so only undo brings it back."
            )
        # Its id leaves the file with it, or a similar entry that the agent adds next could be taken for its rewording.
        leaving = self.reader.entry_ids.keeping(item.id, f"demoted {item.id}", memory.entry.text, self.request.at)
        edits = [*self.removal_edits(memory), leaving]
        return item.change(CHOSEN, {"status": "promoted"}, {"status": "demoted"}, edits)


class Promote(_WorkspacePlanner):
    """Appends copies to MEMORY.md as OpenClaw's own promotion does."""

    nothing_due = "No log entry passes OpenClaw's gates for promotion."

    def set_up(self) -> None:
        self._file: TextFile = self.reader.file_at(self.reader.folder / MEMORY_FILE)
        self._heading = f"## {promotion.heading(self.workspace, self.request.at)}"
        self._start = self._section_start()
        self._records = replace(self._file.records, heading_lines=self._start.count("\n"))
        self._copies: dict[str, Copy] = {}

    def _copy(self, memory: Memory) -> tuple[Copy, LogEntry | None]:
        workspace, at = self.workspace, self.request.at
        fitting_a_marker = (entry for entry in memory.log if entry.key.isprintable() and "-->" not in entry.key)
        if entry := best_of(fitting_a_marker, at, workspace.dreaming.gates):
            copy = promotion.copy_of_entry(workspace, entry, at)
            if self.request.rows is None or memory.is_in(copy.text):
                return copy, entry
        return promotion.copy_of_item(memory), None

    def _section_start(self) -> str:
        """What must stand between the file's end and the first copy."""
        markdown = self._file.markdown
        if not self._file.text.strip("\ufeff \t\r\n"):
            return f"{promotion.FILE_TITLE}\n\n{self._heading}\n\n"
        last = markdown.entries[-1] if markdown.entries else None
        if last and last.headings[-1:] == (self._heading[3:],) and not "".join(markdown.lines[last.stop :]).strip():
            return ""
        gap = "" if markdown.is_blank(len(self._file.records.lines.lines) - 1) else "\n"
        return f"{gap}{self._heading}\n\n"

    def plan_item(self, item: Item) -> Change:
        memory: Memory = item.data.data
        if not memory.is_note:
            raise Skip(f"It is in {memory.name} already.")
        copy, entry = self._copy(memory)
        if not self.workspace.marker_keys.isdisjoint([copy.key, memory.claim_key]):
            raise Skip(f"It has a copy in {MEMORY_FILE} already.")
        if copy.key in self._copies:
            raise Skip(f"Its log entry is promoted once, as “{one_line(self._copies[copy.key].text, 60)}”.")
        self._copies[copy.key] = copy
        if self.workspace.is_untrusted(memory.name) or (entry and entry.origin in ("untrusted", "system")):
            self.warn_once(
                f"OpenClaw distrusts the text from {memory.name}, which may come from a web page or a stranger, and "
                f"would not promote it. In {MEMORY_FILE} the agent takes it as its own memory."
            )
        reason = self.reason("It passes OpenClaw's gates for promotion.")
        if entry and (others := len(self.workspace.members[entry]) - 1):
            reason += f" Search found it together with {counted(others, 'other item')}, and they get one copy."
        if entry and not all(member.is_in(copy.text) for member in self.workspace.members[entry]):
            reason += f" As in OpenClaw, the copy ends after {self.workspace.dreaming.max_snippet_chars:,} characters."
        end = len(self._records.lines.lines)
        lines = self._records.edit(end, end, f"{self._start}{copy.markdown}".encode(errors="replace"))
        edits = [lines, *self.promotion_edits(entry)]
        return item.change(reason, {"status": item.data.status}, {"status": "promoted"}, edits)

    def finish(self, plan: Plan) -> Plan:
        if len(plan):
            self.warn_if_stale(MEMORY_FILE)
            added = "".join(f"{copy.markdown}\n" for copy in self._copies.values())
            limit = self.workspace.max_chars_to_promote
            if utf16_length(f"{self._file.text}{self._start}{added}") > limit:
                self.warn_once(
                    f"{MEMORY_FILE} will have more than {limit:,} characters, so OpenClaw adds nothing more to it."
                )
        return replace(plan, warnings=tuple(self.warnings))


class Reword(_WorkspacePlanner, EditEntry):
    """Changes an entry's text, and keeps its trailing comments."""

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        memory: Memory = item.data.data
        text = typed_text(wanted)
        if text == memory.text:
            return None
        self.warn_if_stale(memory.name)
        if memory.log:
            self.warn_once(
                "The recall log keeps the old text, so the recalls of a reworded line no longer count for it."
            )
        edits = self.edits(memory.file_entry, memory.with_trailer(text))
        return item.change(what_changes(["text"]), {"text": memory.text}, {"text": text}, edits)
