"""Changes memories in the ways that Codex respects. A deleted row would come back when its session is resumed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ebbscope.models.core.edits import Edit, FileEdit, Row, RowEdit, edit_from_list
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import DAY, SECOND, iso_or_none, to_datetime
from ebbscope.models.core.plan import CHOSEN, Change, Group, Plan
from ebbscope.models.core.wording import counted, date, first_few
from ebbscope.models.formats.common.edit_action import typed_text, what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner, Skip
from ebbscope.models.formats.common.records import TRASH, Record, RestoreRecords
from ebbscope.models.formats.common.text_files.actions import EditEntry, PruneEntries
from ebbscope.models.formats.common.text_files.disk import TextFile

from .contents import NOTE_MARK, Contents, note_slug
from .databases import ENABLED, MEMORY, THREADS, Memory, with_threads
from .layout import NOTES_FOLDER, TABLE
from .selection import Selection
from .summary import SUMMARY_ENTRY, faults_of

MEMORIES = "database"
"""The `target` of edits to the rows."""
_MAX_NAMED = 5


class _CodexPlanner(Planner):
    """What the actions share."""

    reader: Any

    @property
    def _contents(self) -> Contents:
        contents: Contents = self.snapshot.extra
        return contents

    def _row_edit(self, memory: Memory, new: Row | None, guard: Sequence[str] = ()) -> RowEdit:
        row = memory.row
        old = row if new is None else {name: row[name] for name in new}
        return RowEdit(MEMORIES, TABLE, {"thread_id": row["thread_id"]}, old, new, {name: row[name] for name in guard})

    def _mode_edit(self, thread_id: str, old: str | None, new: str) -> RowEdit:
        return RowEdit(self.reader.state_target, THREADS, {"id": thread_id}, {"memory_mode": old}, {"memory_mode": new})


class Prune(_CodexPlanner, PruneEntries):
    """Also removes the memory's copy, which the agent could still read, and any note that says to keep the item."""

    why_due = "Codex no longer chooses it."
    nothing_due = "No memory has dropped out."

    def _deletes_row(self, memory: Memory) -> bool:
        return memory.thread is None or memory.thread.mode is None

    def group(self, item: Item) -> Group:
        if item.kind != MEMORY:
            return Group("Prune, by removing from the file", deletes=True)
        deletes = self._deletes_row(item.data.data)
        return Group("Prune, by deleting" if deletes else "Prune, by turning memory off", deletes)

    def removal(self, record: Record) -> Sequence[Edit]:
        files = [*self._contents.copies.get(record.id, ()), *self._contents.notes.get(note_slug(record.id), ())]
        removals = [file.replacement(None) for file in files if not file.is_outside]
        if record.kind != MEMORY:
            self.warn_once(
                "A consolidation may write an entry again while a memory supports it. Prune that memory too."
            )
            return [*super().removal(record), *removals]
        memory: Memory = record.data
        if memory.thread is None and not memory.has_lost_thread:
            raise Skip(f"Its session cannot be turned off, because {self.reader.state.path.name} cannot be read.")
        self.warn_once("Pruning a session's memory does not change the prompt until Codex's next consolidation.")
        if not self._deletes_row(memory):
            return [self._mode_edit(memory.id, ENABLED, "disabled"), *removals]
        if memory.thread:
            self.warn_once("This version of Codex makes a deleted memory again if its session is resumed.")
        return [self._row_edit(memory, None), *removals]

    def saved_with(self, record: Record) -> dict[str, Any]:
        """Codex deletes the row in time, and a restore then needs it."""
        return {"row": record.data.row} if record.kind == MEMORY else {}

    def plan_item(self, item: Item) -> Change:
        change = super().plan_item(item)
        return change if self.group(item).deletes else change._replace(after={"status": "pruned"})

    def finish(self, plan: Plan) -> Plan:
        pruning = {change.id for change in plan}
        naming = [
            record.id
            for record in self.snapshot.stored
            if record.kind != MEMORY and record.status != "pruned" and record.id not in pruning
            if pruning.intersection(self._contents.named_in(record.text))
        ]
        if not naming:
            return plan
        offer = (
            f"Codex can still read {counted(len(naming), 'entry that names', 'entries that name')} what is pruned, "
            f"which you can prune too: {first_few(naming, _MAX_NAMED, '.')}"
        )
        return replace(plan, warnings=(*plan.warnings, offer))


class Restore(_CodexPlanner, RestoreRecords):
    """Also turns memory on for a session that Codex itself has turned off."""

    def skip_reason(self, item: Item) -> str:
        return Planner.skip_reason(self, item) if item.kind == MEMORY else super().skip_reason(item)

    def plan_item(self, item: Item) -> Change:
        if item.kind != MEMORY:
            return super().plan_item(item)
        trash, key = self.reader.trash(TRASH), f"{MEMORY}:{item.id}"
        saved = trash.copies[key].data if key in trash.copies else {"edits": []}
        memory = with_threads(self.reader.state, [saved["row"]])[0] if item.is_copy else item.data.data
        edits: list[Edit] = [self._row_edit(memory, None).inverse()] if item.is_copy else []
        if memory.thread and not memory.is_enabled:
            edits.append(self._mode_edit(item.id, memory.thread.mode, ENABLED))
            if memory.thread.mode == "polluted":
                self.warn_once(
                    "Codex turned a session off because it used outside content, which may hold instructions."
                )
        if memory.unused_since + self._contents.settings.max_unused_days * DAY < self.request.at:
            self.warn_once("Codex will delete a restored memory that has gone unused for too long. Promote it too.")
        edits += self._missing_files(saved["edits"])
        if key in trash.copies:
            edits.append(trash.drop(key))
        return item.change(CHOSEN, {"status": "deleted" if item.is_copy else "pruned"}, {"status": "active"}, edits)

    def _missing_files(self, saved: list[Any]) -> Iterator[Edit]:
        for edit in map(edit_from_list, saved):
            if isinstance(edit, FileEdit) and not (self.reader.folder / edit.path).exists():
                yield edit.inverse()


class Promote(_CodexPlanner):
    """A use gives a memory its days again. Only a note lasts, and it is all that can be done for an entry."""

    def skip_reason(self, item: Item) -> str:
        return "It is pruned. Restore it first." if self.snapshot.pruned[item.row] else ""

    def plan_item(self, item: Item) -> Change:
        wants_note = item.kind != MEMORY or self.request.options["for-good"]
        notes = [self._note(item)] if wants_note and note_slug(item.id) not in self._contents.notes else []
        if item.kind != MEMORY:
            if not notes:
                raise Skip("A note already tells Codex to keep it.")
            return item.change(CHOSEN + " A note tells Codex to keep it.", {"note": False}, {"note": True}, notes)
        memory: Memory = item.data.data
        at, used = self.request.at, self.request.at // SECOND
        if not memory.can_be_chosen:
            raise Skip("Codex never chooses it, because it has no text or its session is gone.")
        if "last_usage" not in memory.row:
            raise Skip("This version of Codex does not record uses.")
        edits = [self._row_edit(memory, {"last_usage": used})] if memory.unused_since < used * SECOND else []
        if not edits and not notes:
            raise Skip("It has just been used.")
        self.warn_once("This records a use at the present time, although no reply has cited the memory.")
        if isinstance(selection := self.snapshot.curve, Selection) and selection.has_room_from[item.row] > at:
            self.warn_once("Codex ranks by the number of uses, which stays as it is, so there may still be no room.")
        until = date(max(at, memory.unused_since) + self._contents.settings.max_unused_days * DAY)
        reason = CHOSEN + f" It qualifies until {until}{', and a note tells Codex to keep it' if notes else ''}."
        before, after = ({"last_used": iso_or_none(time)} for time in (memory.last_use, used * SECOND))
        return item.change(reason, before, after if edits else before, [*edits, *notes])

    def _note(self, item: Item) -> Edit:
        name = f"{to_datetime(self.request.at):%Y-%m-%dT%H-%M-%S}{NOTE_MARK}{note_slug(item.id)}.md"
        text = f"The user asks you to remember this, and to keep it in the summary:\n\n{item.text.strip()}\n"
        self.warn_once("Codex gives a note to the model at its next consolidation, and tells the model to obey it.")
        file: TextFile = self.reader.file_at(self.reader.layout.folder / NOTES_FOLDER / name)
        return file.replacement(_bytes(text))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _summary_and_details(text: str, old_details: str) -> tuple[str, str]:
    """Divides a row's new text into its two columns, where the second starts as it did."""
    start = text.find(f"\n\n{old_details.strip()}")
    if start < 0:
        start = text.find("\n\n" + old_details.strip().partition("\n")[0])
    return (text[:start], text[start + 2 :]) if old_details.strip() and start >= 0 else (text, "")


class Editor(_CodexPlanner, EditEntry):
    """Changes an entry's lines, or a row's text together with the files that repeat it."""

    reader: Any

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        text = typed_text(wanted)
        if text == item.text.strip("\n"):
            return None
        change = self._edit_row(item, text) if item.kind == MEMORY else self._edit_entry(item, text)
        notes = self._contents.notes.get(note_slug(item.id), ())
        reworded = (note.replacement(_bytes(note.text.replace(item.text.strip(), text))) for note in notes)
        return change._replace(edits=[*change.edits, *(edit for edit in reworded if edit.old != edit.new)])

    def _edit_entry(self, item: Item, text: str) -> Change:
        change = super().edit(item, {"text": text})
        assert change is not None
        if item.kind == SUMMARY_ENTRY:
            old, version = item.data.data.file, self.reader.layout.version
            new = old.records.lines.edited(change.edits[0]).content.decode(errors="replace")
            if not any(faults_of(old.text, version)) and (fault := next(faults_of(new, version), "")):
                raise EbbscopeError(f"With that text the summary {fault}, which would make a consolidation fail.")
        self.warn_once(
            "A consolidation may bring the old wording back while a memory supports it. Edit that memory too."
        )
        return change

    def _edit_row(self, item: Item, text: str) -> Change:
        memory: Memory = item.data.data
        old_summary, old_details = memory.parts
        summary, details = _summary_and_details(text, old_details)
        new: Row = {"rollout_summary": summary}
        if old_details:
            new["raw_memory"] = details
        edits: list[Edit] = [self._row_edit(memory, new, guard=["source_updated_at"])]
        for copy in self._contents.copies.get(item.id, ()):
            header, found, rest = copy.text.rpartition(old_summary.strip() or "\0")
            if found and found != summary.strip():
                edits.append(copy.replacement(_bytes(header + summary.strip() + rest)))
        self.warn_once("The prompt stays as it is until Codex's next consolidation.")
        self.warn_once("If the session is resumed, Codex writes this memory anew.")
        return item.change(what_changes(["text"]), {"text": item.text}, {"text": text}, edits)
