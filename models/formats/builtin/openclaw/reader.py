"""Reads a workspace."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NO_TIME, from_iso
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import PinEdits
from ebbscope.models.formats.common.records import FILES, Extra, Record, RestoreRecords
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile
from ebbscope.models.formats.common.text_files.reader import ENTRY_COLUMNS, FileEntry, Found, Reading, TextFileReader
from ebbscope.models.local_data.marks import Marks

from . import actions
from .backend import WorkspaceBackend
from .checks import WorkspaceChecks
from .constants import CURATED_FILES, DATABASE, GENERATED_FOLDERS, NOTES_FOLDER, PROMOTED_HEADING
from .curve import IS_DUE, SCORE, NoteCurve
from .explain import MemoryExplainer
from .items import Memory, fades_from, own_entries
from .json_log import JsonLog
from .pins import PinMoves
from .prompt import prompt_of
from .recall_log import LogEntry, log_entries
from .settings import Settings, state_folder_of
from .snippets import SnippetMatcher
from .state import DatabaseLog, StoredLog, Trust, digest_of_rows, read_trust
from .workspace import Workspace


class _FileMemories:
    """The items of one file, each with the log entries that are about it."""

    def __init__(self, name: str, entries: Sequence[FileEntry], log: Sequence[LogEntry]) -> None:
        self.memories = [Memory(entry, name) for entry in entries]
        self.matcher = SnippetMatcher(self.memories) if entries and log else None
        self.members = {entry: self.matcher.members(entry) for entry in log} if self.matcher else {}
        for entry, members in self.members.items():
            for memory in members:
                memory.log.append(entry)


class OpenClawReader(TextFileReader):
    """One workspace, with its rows in the database of the state folder that it belongs to."""

    columns = {
        SCORE: Column("Promotion score", "number", in_table=True),
        IS_DUE: Column("Promotion due", "flag"),
        "recall_count": Column("Recalls", "count", in_table=True),
        **ENTRY_COLUMNS,
        "file": Column("File", in_table=True),  # There is a file for each day, which is too many for the sidebar.
        "importance": Column("Importance", "number"),
        "project": Column("Project", facet="Projects"),
        "untrusted": Column("Untrusted", "flag"),
    }
    planners = {
        "prune": actions.Prune,
        "restore": RestoreRecords,
        "promote": actions.Promote,
        "demote": actions.Demote,
        "edit": actions.Reword,
    }
    explainer = MemoryExplainer
    checks = WorkspaceChecks

    def __init__(self, location: Path, marks: Marks) -> None:
        super().__init__(location, marks)
        self._backend = WorkspaceBackend(location, state_folder_of(location), lambda: marks.backend.path.parent)
        self.file_backend = self._backend
        self.backends = {FILES: self._backend}
        self._rows_token: tuple[Hashable, int] = None, 0

    def token(self) -> Hashable:
        with suppress(EbbscopeError):  # A read reports what is wrong with the database, and still lists the files.
            if state := self._backend.open_state():
                if (version := state.token()) != self._rows_token[0]:
                    self._rows_token = version, digest_of_rows(state)
                return super().token(), self._rows_token[1]
        return super().token()

    def files(self) -> Iterable[Path]:
        state_folder = self._backend.state_folder
        return [*super().files(), *([state_folder / DATABASE] if state_folder else [])]

    def _memory_files(self, disk: Disk) -> dict[str, TextFile]:
        """By their path in the workspace. A file that links also lead to is there once."""
        generated = [self.folder / name for name in GENERATED_FOLDERS]
        notes = (path for path in disk.walk(self.folder / NOTES_FOLDER, generated.__contains__) if path.suffix == ".md")
        names: dict[TextFile, str] = {}
        for path in (*(self.folder / name for name in CURATED_FILES), *sorted(notes, key=os.path.islink)):
            if file := disk.read(path):
                names.setdefault(file, disk.name_of(path))
        return {name: file for file, name in names.items()}

    def _log_and_trust(self, disk: Disk, settings: Settings) -> tuple[StoredLog, dict[str, Trust]]:
        log, trust = None, {}
        try:
            if state := self._backend.open_state():
                keys = self._backend.keys(state, settings)
                log, trust = DatabaseLog(state, keys), read_trust(state, keys)
        except EbbscopeError as error:
            disk.problems.append(Problem(f"{error} The recall log and the trust in each file are unknown."))
        return log if log and log.recalls else JsonLog(disk, self.folder), trust

    def read_files(self, reading: Reading) -> Iterator[Found]:
        disk, settings = reading.disk, Settings(self._backend.state_folder)
        if settings.file and disk.watch(settings.file) and settings.is_broken:
            yield Problem(f"{settings.file} is not valid JSON5, so Ebbscope uses OpenClaw's default settings.")
        files = self._memory_files(disk)
        stored_log, trust = self._log_and_trust(disk, settings)
        if stored_log.why_unseen:
            yield Problem(stored_log.why_unseen)
        log = {entry.key: entry for entry in log_entries(stored_log.recalls, stored_log.phases)}
        logged: dict[str, list[LogEntry]] = {}
        for entry in log.values():
            logged.setdefault(entry.path if "/" in entry.path else f"{NOTES_FOLDER}/{entry.path}", []).append(entry)
        memories, matchers, members = {}, {}, {entry: list[Memory]() for entry in log.values()}
        for name, file in files.items():
            entries = reading.entries(file, reading.reused(file, own_entries, file))
            of_file = reading.reused(name, _FileMemories, name, entries, logged.get(name, ()))
            memories[name] = of_file.memories
            if of_file.matcher:
                matchers[name] = of_file.matcher
                members |= of_file.members
        agents = settings.agents_of(self.folder)
        workspace = Workspace(agents, settings.dreaming(), files, memories, trust, stored_log, log, members, matchers)
        yield Extra(workspace)
        for name, listed in memories.items():
            with_copy = set(filter(workspace.has_copy, listed))
            yield from reading.reused(name, _records, listed, with_copy, workspace.is_untrusted(name))
        untrusted = list(filter(workspace.is_untrusted, CURATED_FILES))
        for agent in agents:
            name = f"OpenClaw ({agent.id})" if len(agents) > 1 else "OpenClaw"
            yield prompt_of(agent, name, disk, memories, untrusted)

    def complete(self, snapshot: Snapshot) -> Snapshot:
        workspace: Workspace = snapshot.extra
        rows = {record.data: row for row, record in enumerate(snapshot.stored) if isinstance(record.data, Memory)}
        starts, is_untrusted = np.full(len(snapshot), NO_TIME), np.zeros(len(snapshot), np.bool_)
        for name, memories in workspace.memories.items():
            of_file = [rows[memory] for memory in memories]
            starts[of_file] = fades_from(name, workspace.files[name])
            is_untrusted[of_file] = workspace.is_untrusted(name)
        rows_of_entries = {entry: [rows[memory] for memory in found] for entry, found in workspace.members.items()}
        curve = NoteCurve(starts, rows_of_entries, is_untrusted, workspace.dreaming.gates)
        timed = curve.fields_at(snapshot, instants.now())
        fields = {name: replace(field, values=timed.get(name, field.values)) for name, field in snapshot.fields.items()}
        return replace(snapshot, curve=curve, fields=fields)

    def whole_row(self, record: Record) -> WholeRow:
        """Notes are copies of each other across files, but a note is never a copy of an entry in the prompt."""
        fields = record.fields
        cells = {"part": NOTES_FOLDER if record.kind == "note" else fields["file"], "comments": fields["comments"]}
        return WholeRow(cells, [record.text])

    def search_text(self, record: Record) -> str:
        return "\n".join((record.text, *record.tags, record.fields["section"]))

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> Sequence[PinEdits]:
        moves = PinMoves(self, snapshot.extra, at)
        return [moves.pin(snapshot.stored[row].data) for row in rows]

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> Sequence[PinEdits]:
        moves = PinMoves(self, snapshot.extra, at)
        memories = (snapshot.stored[row].data for row in rows)
        return [
            moves.unpin(memory, origin) if origin and isinstance(memory, Memory) else PinEdits()
            for memory, origin in zip(memories, kept, strict=True)
        ]


def _records(memories: Sequence[Memory], with_copy: Set[Memory], is_untrusted: bool) -> list[Record]:
    return [_record(memory, memory in with_copy, is_untrusted) for memory in memories]


def _record(memory: Memory, has_copy: bool, is_untrusted: bool) -> Record:
    created = fades_from(memory.name, memory.file_entry.file)
    if section := memory.promoted_section:
        created = from_iso(section.removeprefix(f"{PROMOTED_HEADING} (")[:10])
    project = "; ".join(memory.annotation("project"))
    fields = {
        "file": memory.name,
        "recall_count": sum(entry.recalls for entry in memory.log) if memory.is_note else None,
        "importance": memory.importance / 10 if memory.importance else None,
        "project": project,
        "untrusted": is_untrusted,
        "comments": memory.trailer.strip(),
    }
    return memory.file_entry.record(
        memory.kind,
        fields,
        text=memory.text,
        created=created,
        seen=max((entry.last_recalled for entry in memory.log), default=NO_TIME),
        status="promoted" if memory.marker_key or has_copy else "active",
        tags=[tag.strip() for value in memory.annotation("trigger") for tag in value.split(",") if tag.strip()],
        scope=project,
        data=memory,
    )
