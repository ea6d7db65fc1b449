"""Reads the two files of a Hermes home, with their caps and the sessions that wrote their entries."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from ebbscope.models.backends.agent_locks import system_lock
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.json_values import value_at
from ebbscope.models.core.prompt_budget import Prompt, PromptEntry, PromptFile, Size
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.age_estimate import AgeEstimate
from ebbscope.models.formats.common.records import Extra
from ebbscope.models.formats.common.store import Problem
from ebbscope.models.formats.common.text_files.disk import Disk
from ebbscope.models.formats.common.text_files.reader import FileEntry, Found, Reading, TextFileReader
from ebbscope.models.local_data.marks import Marks

from . import actions
from .checks import HermesChecks
from .contents import Contents, HermesEntry
from .explain import HermesExplainer
from .layout import CONFIG_FILE, SESSIONS_FILE, home_of, lock_of
from .memory_file import NOTES, SEPARATOR, USER, MemoryFile
from .sessions import Sessions, Write


class HermesReader(TextFileReader):
    """Nothing fades, and nothing is cut: a full file only stops taking entries."""

    curve = AgeEstimate()
    has_markdown = False
    planners = {"prune": actions.Prune, "restore": actions.Restore, "edit": actions.Editor, "repair": actions.Repair}
    explainer = HermesExplainer
    checks = HermesChecks
    pin_note = "Hermes knows nothing of pins, and can still replace or remove it."

    def __init__(self, location: Path, marks: Marks) -> None:
        self._paths = {target: location / target.file_name for target in (NOTES, USER)}
        if not location.is_dir():
            self._paths = {NOTES: location}
        super().__init__(location, marks, locks=[partial(system_lock, lock_of(path)) for path in self._paths.values()])
        self._home = home_of(location)
        self.sessions = Sessions(SqliteBackend(self._home / SESSIONS_FILE)) if self._home else None

    def read_files(self, reading: Reading) -> Iterator[Found]:
        problems: list[Problem] = []
        settings, files = self._settings(reading.disk, problems), []
        for target, path in self._paths.items():
            if file := reading.disk.read(path):
                if not isinstance(cap := settings.get(target.cap_key, target.usual_cap), int):
                    problems.append(Problem(f"{target.cap_key} in {CONFIG_FILE} is not a whole number."))
                    cap = target.usual_cap
                is_enabled = bool(settings.get(target.switch_key, True))
                files.append(MemoryFile(target, file, cap, is_enabled))
        made: dict[tuple[str, str], list[Write]] = {}
        rejected: dict[str, Write] = {}
        try:
            if self.sessions and self.sessions.database.path.exists():
                made, rejected = _made_and_rejected(self.sessions, self.sessions.writes(reading.progress), files)
        except Cancelled:
            raise
        except EbbscopeError as error:
            problems.append(Problem(f"The entries have no dates or evidence: {error}"))
        yield Extra(Contents(files, rejected))
        yield from problems
        prompt_files = []
        for memory in files:
            entries = reading.entries(memory.file, memory.entries)
            for found in entries:
                writes = made.get((memory.target.name, found.entry.text), [])
                created = writes[0].at if writes else NO_TIME
                yield found.record(memory.target.name, created=created, data=HermesEntry(found, memory, writes))
            prompt_files.append(_in_prompt(memory, entries, files))
        yield Prompt("Hermes", tuple(prompt_files), note="A session keeps the entries that it started with.")

    def _settings(self, disk: Disk, problems: list[Problem]) -> dict[str, Any]:
        try:
            found = value_at(yaml.safe_load(disk.text_of(self._home / CONFIG_FILE)), "memory") if self._home else None
        except (yaml.YAMLError, ValueError, RecursionError):
            problems.append(Problem(f"{CONFIG_FILE} is not valid YAML, so the usual caps apply."))
            return {}
        return found if isinstance(found, dict) else {}

    def warnings_after_undo(self, snapshot: Snapshot) -> Sequence[str]:
        return [
            actions.over_cap_warning(memory, memory.size) for memory in snapshot.extra.files if memory.size > memory.cap
        ]

    def files(self) -> Iterable[Path]:
        return [*super().files(), *([self.sessions.database.path] if self.sessions else [])]

    def token(self) -> Hashable:
        sessions = None
        with suppress(EbbscopeError):  # The read reports it, unless there is no such database.
            sessions = self.sessions.database.token() if self.sessions else None
        return super().token(), sessions

    def close(self) -> None:
        super().close()
        if self.sessions:
            self.sessions.database.close()


def _made_and_rejected(
    sessions: Sessions, writes: Sequence[Write], files: Sequence[MemoryFile]
) -> tuple[dict[tuple[str, str], list[Write]], dict[str, Write]]:
    """The writes that made each entry, by target and text, and each target's last write if it found no room."""
    present = {(memory.target.name, entry.text) for memory in files for entry in memory.entries}
    made: dict[tuple[str, str], list[Write]] = {}
    for write in writes:
        if (write.target, write.text) in present and sessions.result_of(write).get("success"):
            made.setdefault((write.target, write.text), []).append(write)
    last = {write.target: write for write in writes}
    refusals = {target: str(sessions.result_of(write).get("error")) for target, write in last.items()}
    return made, {target: last[target] for target, error in refusals.items() if " chars" in error}


def _in_prompt(memory: MemoryFile, entries: Sequence[FileEntry], files: Sequence[MemoryFile]) -> PromptFile:
    why_off = "" if memory.is_enabled else f"{CONFIG_FILE} has {memory.target.switch_key}: false."
    if broken := [other.file.name for other in files if not other.file.is_utf8]:
        why_off = f"{broken[0]} is not saved as UTF-8, so Hermes loads no memory at all."
    placed: list[PromptEntry] = []
    for found in entries:
        blocked = memory.blocked.get(found.entry.text, "")
        size = len(found.entry.text) + (len(SEPARATOR) if placed else 0)
        placed.append(found.in_prompt(memory.target.name, size, "off" if why_off or blocked else "loaded", blocked))
    note = why_off or "Hermes never cuts it. It rejects a new entry that would take the file over this cap."
    sizes = (Size(memory.size, "characters", memory.cap),)
    return PromptFile(
        memory.file.name, sizes, tuple(placed), memory.file.path, "off" if why_off else "loaded", note=note
    )
