"""Reads one version's store: the rows of its database, and the entries of its two files."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ebbscope.models.backends.agent_locks import NestedLock
from ebbscope.models.core.detail import Line, Section
from ebbscope.models.core.edits import RowEdit, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NO_TIME, from_seconds
from ebbscope.models.core.plan import Change
from ebbscope.models.core.prompt_budget import Prompt
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import date_and_time
from ebbscope.models.formats.common.records import FILES, Extra, Record
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile
from ebbscope.models.formats.common.text_files.reader import ENTRY_COLUMNS, Found, Reading, TextFileReader
from ebbscope.models.local_data.marks import Marks

from . import actions, explain, summary
from .checks import CodexChecks
from .citations import CitationSearch
from .contents import NOTE_MARK, Contents
from .databases import (
    CONSOLIDATING,
    MEMORY,
    LastConsolidation,
    LockedDatabase,
    Memory,
    last_consolidation,
    with_threads,
)
from .layout import COPIES_FOLDER, HANDBOOK_FILE, NOTES_FOLDER, SUMMARY_FILE, TABLE, layout_of
from .selection import Selection
from .settings import CONFIG_FILE, parse_settings


class CodexReader(TextFileReader):
    """The rows are few, since Codex deletes the old ones, so all of them are held in memory."""

    columns = {
        **ENTRY_COLUMNS,
        "file": Column("File"),
        "uses": Column("Uses", "count", in_table=True),
        "project": Column("Project", in_table=True, facet="Projects"),
        "memory_mode": Column("Memory mode"),
    }
    planners = {"prune": actions.Prune, "restore": actions.Restore, "promote": actions.Promote, "edit": actions.Editor}
    explainer = explain.CodexEntryExplainer
    explainer_of_kind = {MEMORY: explain.MemoryExplainer}
    checks = CodexChecks
    pin_note = "Codex knows nothing of pins, and can still drop or rewrite it. To prevent that, promote it for good."

    def __init__(self, location: Path, marks: Marks) -> None:
        layout = self.layout = layout_of(location)
        lock = NestedLock(layout.lock, CONSOLIDATING)
        super().__init__(location, marks, layout.folder if layout.folder.is_dir() else layout.home, [lock])
        self.database = self.state = LockedDatabase(layout.database, lock)
        self.backends = {FILES: self.file_backend, actions.MEMORIES: self.database}
        self.state_target = actions.MEMORIES
        if layout.state_database != layout.database:
            self.state, self.state_target = LockedDatabase(layout.state_database, lock), "state"
            self.backends = {**self.backends, self.state_target: self.state}
        self.citations = CitationSearch(layout.home, self.state)

    def row_deletions(self, snapshot: Snapshot, prunes: Mapping[int, Change]) -> dict[int, RowEdit]:
        return {
            row: RowEdit(actions.MEMORIES, TABLE, {"thread_id": record.id}, record.data.row, None)
            for row in prunes
            if (record := snapshot.stored[row]).kind == MEMORY
        }

    def read_files(self, reading: Reading) -> Iterator[Found]:
        disk, layout, problems = reading.disk, self.layout, list[Problem]()
        settings = parse_settings(disk.text_of(layout.home / CONFIG_FILE))
        if settings.error:
            problems.append(Problem(f"{CONFIG_FILE} is not valid TOML, so the defaults are shown: {settings.error}."))
        memories, consolidation = self._read_rows(problems)
        summary_file, prompt_files = disk.read(layout.folder / SUMMARY_FILE), []
        by_id = {memory.id: memory for memory in memories}
        yield Extra(Contents(settings, by_id, self._copies(disk), self._notes(disk), summary_file, consolidation))
        yield from problems
        yield from map(_record, memories)
        why_off = settings.why_not_loaded(layout.version)
        if summary_file:
            entries = reading.entries(summary_file, summary.summary_entries(summary_file))
            yield from (found.record(summary.SUMMARY_ENTRY) for found in entries)
            prompt_files.append(summary.summary_in_prompt(summary_file, entries, why_off))
        if layout.version == "v1" and (handbook := disk.read(layout.folder / HANDBOOK_FILE)):
            entries = reading.entries(handbook)
            yield from (found.record(summary.HANDBOOK_ENTRY) for found in entries)
            prompt_files.append(summary.handbook_in_prompt(handbook, entries))
        note = "The memories of sessions are not in the prompt. Codex writes the summary from those that it chooses."
        yield Prompt("Codex", tuple(prompt_files), note=note)

    def _read_rows(self, problems: list[Problem]) -> tuple[list[Memory], LastConsolidation]:
        try:
            rows = self.database.records(f"SELECT * FROM {TABLE} ORDER BY generated_at, thread_id")
            consolidation = last_consolidation(self.database)
        except EbbscopeError as error:
            if self.location == self.database.path:
                raise
            cause = error if self.database.path.exists() else f"there is no {self.database.path}."
            problems.append(Problem(f"The memories of sessions are left out: {cause}"))
            return [], LastConsolidation()
        try:
            return with_threads(self.state, rows), consolidation
        except EbbscopeError as error:
            cause = error if self.state.path.exists() else f"there is no {self.state.path}."
            problems.append(Problem(f"Every session counts as enabled, because the sessions cannot be read: {cause}"))
            return [Memory(row, None) for row in rows], consolidation

    def _copies(self, disk: Disk) -> dict[str, list[TextFile]]:
        copies: dict[str, list[TextFile]] = {}
        for path in disk.contents(self.layout.folder / COPIES_FOLDER)[1]:
            if path.suffix == ".md" and (file := disk.read(path)):
                key, _, thread_id = file.text.removeprefix("\ufeff").partition("\n")[0].partition(":")
                if key == "thread_id":
                    copies.setdefault(thread_id.strip(), []).append(file)
        return copies

    def _notes(self, disk: Disk) -> dict[str, list[TextFile]]:
        notes: dict[str, list[TextFile]] = {}
        for path in disk.contents(self.layout.folder / NOTES_FOLDER)[1]:
            if (slug := path.stem.partition(NOTE_MARK)[2]) and (file := disk.read(path)):
                notes.setdefault(slug, []).append(file)
        return notes

    def complete(self, snapshot: Snapshot) -> Snapshot:
        contents: Contents = snapshot.extra
        settings, finished = contents.settings, contents.consolidation.finished
        memories = [record.data if isinstance(record.data, Memory) else None for record in snapshot.stored]
        rule = (
            f"Codex chooses up to {settings.max_chosen:,} memories that were made or used in the last "
            f"{settings.max_unused_days} days, the most used first, and writes its summary from them."
        )
        lines = [Line(rule), Line(self.layout.version, label="Version")]
        if finished != NO_TIME:
            lines.append(Line(date_and_time(finished), label="Last consolidation", at=finished))
        if why_off := settings.why_not_loaded(self.layout.version):
            lines.append(Line(why_off, "warn"))
        curve = Selection(memories, settings.max_unused_days, settings.max_chosen)
        return replace(snapshot, curve=curve, overview=(Section("Codex", tuple(lines)),))

    def search_text(self, record: Record) -> str:
        return "\n".join((record.text, record.fields.get("first_user_message", "")))

    def files(self) -> Iterable[Path]:
        return [*super().files(), self.database.path, self.state.path]

    def token(self) -> Hashable:
        return super().token(), _token_of(self.database), _token_of(self.state)


def _token_of(database: LockedDatabase) -> Hashable:
    try:
        return database.token()
    except EbbscopeError as error:  # The read reports it, and still lists the rest.
        return str(error)


def _record(memory: Memory) -> Record:
    thread = memory.thread
    fields: dict[str, object] = {"uses": memory.uses, "rollout_slug": as_text(memory.row.get("rollout_slug"))}
    if thread:
        fields |= {"project": thread.project, "memory_mode": thread.mode, "first_user_message": thread.first_words}
    status = "active" if memory.is_enabled else "pruned"
    created = from_seconds(memory.row.get("generated_at"))
    return Record(memory.id, memory.text, MEMORY, created, memory.last_use, status, fields=fields, data=memory)
