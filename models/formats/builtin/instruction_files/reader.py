"""Reads every instruction file that applies in a working folder."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.prompt_budget import loads_by_item
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.age_estimate import AgeEstimate
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.places import is_above_projects
from ebbscope.models.formats.common.records import Extra, Record
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.git_history import CommitDates
from ebbscope.models.formats.common.text_files.markdown import Entry
from ebbscope.models.formats.common.text_files.reader import ENTRY_COLUMNS, Found, Reading, TextFileReader
from ebbscope.models.local_data.marks import Marks

from . import destinations
from .actions import Edit, Prune, Restore
from .agents import LOADERS, all_loads
from .checks import InstructionChecks
from .detect import opens_as_file
from .explain import InstructionExplainer
from .loads import AgentStart, Loads
from .locations import Homes, is_markdown, project_root, working_folder
from .overview import Overview
from .prompts import KIND, prompt_of
from .subfolders import MAX_FOLDERS, SubfolderSearch

_AGENT_KEYS = {agent: agent.lower().replace(" ", "_") for agent in LOADERS}
_MAX_DATED_FILES = 40
_PROSE_ENDINGS = (".txt", "README", "rules")
_NOT_READ = "not read"


def _imported_code(loads: Sequence[Loads]) -> set[TextFile]:
    """An import may be of any file, such as package.json, whose parts are not rules."""
    files = [loaded for each in loads for loaded in each.files]
    named = {loaded.file for loaded in files if not loaded.is_imported}
    others = (loaded.file for loaded in files if loaded.file not in named)
    return {file for file in others if not is_markdown(file.path) and not file.path.name.endswith(_PROSE_ENDINGS)}


def _as_one_entry(file: TextFile) -> Sequence[Entry]:
    text = file.text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip()
    return [Entry(0, text.count("\n") + 1, text)] if text and "\0" not in text else []


class InstructionReader(TextFileReader):
    """Its location is the working folder or a file of that folder, or else a file that is a store by itself."""

    columns = {
        **ENTRY_COLUMNS,
        "file": ENTRY_COLUMNS["file"]._replace(is_place=True),
        "section": ENTRY_COLUMNS["section"]._replace(is_place=True),
        "loaded_by": Column("Loaded by", in_table=True),
        **{key: Column(agent) for agent, key in _AGENT_KEYS.items()},
        "shared": Column("Shared", "flag"),
    }
    curve = AgeEstimate()
    planners = {"prune": Prune, "restore": Restore, EDIT: Edit}
    explainer = InstructionExplainer
    checks = InstructionChecks
    pin_note = "The pin holds in Ebbscope only. An agent or a person can still change the file."

    def __init__(self, location: Path, marks: Marks) -> None:
        self.homes = Homes.near(location)
        self.working_folder = folder = working_folder(location)
        super().__init__(location, marks, project_root(folder) if folder else location.parent)
        is_project = folder is not None and not is_above_projects(folder)
        self.project = self.folder if is_project else None
        self.part = folder.relative_to(self.folder).as_posix() if folder and folder != self.folder else ""
        self._dates = CommitDates()
        self._search = SubfolderSearch(folder) if folder and is_project else None

    def is_shared(self, file: TextFile) -> bool:
        if file.path == self.location:
            return False
        return file.is_outside or self.homes.holds(file.path)

    def owner_of(self, file: TextFile) -> Path | None:
        if not self.is_shared(file) or not opens_as_file(file.path):
            return None
        try:
            return file.path if isinstance(self.owner_at(file.path), InstructionReader) else None
        except EbbscopeError:  # it is a part of another kind of store, or that cannot be opened
            return None

    def why_unchangeable(self, file: TextFile, overview: Overview) -> str:
        if self.homes.is_managed(file.path):
            return "Your organisation manages its file, so Ebbscope never writes to that."
        if file in overview.imported_code:
            return "It is a whole imported file that is not Markdown. To unload it, remove the import."
        linked = (other for other in overview.entries if other.hard_link == file.hard_link and other is not file)
        if file.hard_link and (other := next(linked, None)):
            return (
                f"Its file is also {overview.name_of(other)}, by a hard link that saving it would break. "
                "Make that a symbolic link first."
            )
        if self.is_shared(file) and self.owner_of(file) is None:
            return f"Its file is not this project's, so it cannot be changed from here: {file.path}"
        return ""

    def _loads(self, start: AgentStart) -> list[Loads]:
        found = all_loads(start, self._search)
        if self.working_folder:
            return found
        alone = (
            replace(each, files=[loaded for loaded in each.files if loaded.file.path == self.location])
            for each in found
        )
        return [loads for loads in alone if loads.files]

    def read_files(self, reading: Reading) -> Iterator[Found]:
        start = AgentStart(reading.disk, self.homes, self.working_folder)
        loads = self._loads(start)
        files = list(dict.fromkeys(loaded.file for each in loads for loaded in each.files))
        opened = reading.disk.read(self.location) if self.location != start.folder else None
        if opened and opened not in files:
            files.append(opened)
            yield Problem(
                f"No agent loads {opened.name} by itself. It counts only where an instruction file leads to it."
            )
        if self._search and not self._search.is_complete:
            yield Problem(f"Only the nearest {MAX_FOLDERS:,} subfolders were searched for instruction files.")
        code = _imported_code(loads)
        entries = {file: reading.entries(file, _as_one_entry(file) if file in code else None) for file in files}
        prompts = [prompt_of(start, each, entries) for each in loads]
        item_loads = loads_by_item(prompts)
        at_start = {loaded.file for each in loads for loaded in each.files if loaded.load in ("loaded", "cut")}
        by_priority = [] if reading.disk.is_planned else sorted(files, key=lambda file: file not in at_start)
        dates = self._dates.of(by_priority[:_MAX_DATED_FILES], reading.disk)
        for file, found in entries.items():
            of_file = {"file": start.name_of(file.path), "shared": self.is_shared(file) or not self.working_folder}
            for entry in found:
                by_agent = item_loads.get((KIND, entry.id), {})
                fields = {key: by_agent.get(agent, _NOT_READ) for agent, key in _AGENT_KEYS.items()}
                loaded_by = ", ".join(agent for agent, load in by_agent.items() if load == "loaded")
                lines = range(entry.entry.start, entry.entry.stop)
                created = min((dates[file][line] for line in lines if line in dates.get(file, ())), default=NO_TIME)
                yield entry.record(KIND, {**fields, **of_file, "loaded_by": loaded_by}, created=created)
        yield from prompts
        yield Extra(Overview(start, loads, entries, code))

    def deleted_records(self, live: Sequence[Record]) -> list[Record]:
        name_of = self._disk.shown_name
        return [
            record._replace(fields={**record.fields, "file": name_of(Path(record.fields["file"])), "shared": True})
            if record.owner
            else record
            for record in super().deleted_records(live)
        ]

    def complete(self, snapshot: Snapshot) -> Snapshot:
        overview: Overview = snapshot.extra
        files = [file for file in overview.entries if not self.why_unchangeable(file, overview)] if overview else []
        names = destinations.choices(overview, self.project, files) if overview else ()
        return replace(super().complete(snapshot), read_as=self.part, destinations=names)

    def destination(self, snapshot: Snapshot, name: str) -> tuple[TextFile, Sequence[str]]:
        overview: Overview = snapshot.extra
        assert self.project
        file = self.file_at(destinations.path_named(overview, self.project, name))
        if file.content is None:
            destinations.require_creatable(self.project, file.path)
        elif overview.name_of(file) not in snapshot.destinations:
            raise EbbscopeError(
                f"Cannot add to {file.path}. The files to choose from: {', '.join(snapshot.destinations)}"
            )
        return file, list(destinations.warnings_about(overview, file))

    def whole_row(self, record: Record) -> WholeRow:
        return WholeRow({}, [record.text])

    def token(self) -> Hashable:
        return super().token(), self._search.token() if self._search else None

    def watched_folders(self) -> Sequence[Path]:
        """Each costs the system a watch and a thread, so the other folders are only polled."""
        folders = (self.working_folder, self.folder, self.homes.claude, self.homes.codex, self.homes.gemini)
        return [folder for folder in dict.fromkeys(folders) if folder and folder.is_dir()]
