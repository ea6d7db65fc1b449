"""The reader of a store that is made of text files."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ebbscope.models.backends.agent_locks import AgentLock
from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.files import FolderBackend
from ebbscope.models.core.edits import RowEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import IN_PROMPT, Load, Prompt, PromptEntry
from ebbscope.models.core.prompt_effects import PromptsWithTexts
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.spread_plans import parts_of
from ebbscope.models.formats.common.records import FILES, Extra, Record, RecordReader
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.local_data.marks import Marks

from .disk import Disk, TextFile
from .entry_ids import EntryIds, IdAssigner
from .markdown import Entry

T = TypeVar("T")
Results = dict[Hashable, tuple[tuple[Any, ...], Any]]
"""For each call of `Reading.reused`, its arguments and its result."""

ENTRY_COLUMNS = {
    IN_PROMPT: Column("In prompt", "flag"),
    "file": Column("File", in_table=True, facet="Files"),
    "line": Column("Line", "count"),
    "section": Column("Section"),
}


BARE_RETURNS = (
    "Save {count} with LF or CRLF line ends. A carriage return alone ends no line, so entries are joined or missing"
)


class FileEntry(NamedTuple):
    """An entry with its file and its id. The shared actions need it as a record's `data`, or as `data.file_entry`."""

    id: str
    file: TextFile
    entry: Entry

    @property
    def file_entry(self) -> "FileEntry":
        return self

    def record(self, kind: str, fields: Mapping[str, Any] | None = None, **values: Any) -> Record:
        """A record with the fields of `ENTRY_COLUMNS`. `values` replace any of its attributes."""
        place = {"file": self.file.name, "line": self.entry.start + 1, "section": " › ".join(self.entry.headings)}
        usual = {"id": self.id, "text": self.entry.text, "fields": {**place, **(fields or {}), IN_PROMPT: False}}
        return Record(kind=kind, **{**usual, "data": self, **values})

    def in_prompt(self, kind: str, size: int, load: Load = "loaded", note: str = "") -> PromptEntry:
        return PromptEntry(self.id, kind, size, load, self.entry.start + 1, note)


def _file_entries(file: TextFile, ids: Sequence[str], entries: Sequence[Entry]) -> list[FileEntry]:
    return [FileEntry(entry_id, file, entry) for entry_id, entry in zip(ids, entries, strict=True)]


class Reading:
    """One read of the store: its files, and the ids of their entries."""

    def __init__(self, reader: "TextFileReader", disk: Disk, progress: Progress) -> None:
        self.disk = disk
        self.progress = progress
        self._reader = reader
        self.assigners: dict[TextFileReader, IdAssigner] = {}
        """The ids of a shared file's entries are those that its owner gives them."""
        self.shared_files: dict[TextFile, Path] = {}
        """Each with its owner."""
        self._entries: dict[TextFile, list[FileEntry]] = {}
        self._earlier_results = reader.results
        self.results: Results = {}

    def reused(self, key: Hashable, make: Callable[..., T], *arguments: Any) -> T:
        """Returns `make(*arguments)`, or what the last read got under that key if its arguments were equal.

        Snapshots share the result, so it must not be changed. Records that are reused make a reload quick.
        """
        known = self._earlier_results.get((make, key))
        if known is None or known[0] != arguments:
            known = arguments, make(*arguments)
        self.results[make, key] = known
        result: T = known[1]
        return result

    def entries(self, file: TextFile, found: Sequence[Entry] | None = None) -> list[FileEntry]:
        """The file's Markdown entries with their ids. A format that divides or filters a file itself gives `found`."""
        if file not in self._entries:
            self.progress.check()
            found = file.markdown.entries if found is None else found
            if self._reader.has_markdown and file.has_bare_returns:
                self.disk.report(BARE_RETURNS, file.path)
            reader = self._reader
            if owner := reader.owner_of(file):
                self.shared_files[file], reader = owner, reader.owner_at(owner)
            texts, headings = [entry.text for entry in found], [entry.headings for entry in found]
            ids = self._assigner(reader).assign(reader.name_of(file), texts, headings)
            self._entries[file] = self.reused(file, _file_entries, file, ids, found)
        return self._entries[file]

    @property
    def entries_by_file(self) -> Mapping[TextFile, Sequence[FileEntry]]:
        return self._entries

    def ids(self, group: str, texts: Sequence[str]) -> list[str]:
        """Ids for items that are not entries of lines. `group` stands in for their file. Call it once for each."""
        return self._assigner(self._reader).assign(group, texts)

    def _assigner(self, reader: "TextFileReader") -> IdAssigner:
        if reader not in self.assigners:
            self.assigners[reader] = reader.entry_ids.start()
        return self.assigners[reader]


Found = Record | Problem | Extra | Prompt


class TextFileReader(RecordReader):
    """A subclass defines `read_files`. Ebbscope watches what that looks at, and sets `in_prompt` from its prompts."""

    columns: Mapping[str, Column] = ENTRY_COLUMNS
    may_be_rewritten = True
    has_markdown = True
    """False if the files whose `entries` it lists are divided in another way."""

    def __init__(self, location: Path, marks: Marks, folder: Path | None = None, locks: Sequence[AgentLock] = ()):
        """Files in `folder` are known by their path from there, so that undo still works once the store has moved."""
        super().__init__(location, marks)
        self.folder = folder or (location if location.is_dir() else location.parent)
        self.file_backend = FolderBackend(self.folder, locks=locks, reaches_outside=True)
        self.backends = {FILES: self.file_backend}
        self.entry_ids = EntryIds(marks)
        self.results: Results = {}
        self._disk = Disk(self.folder)
        self._shared_files: Mapping[TextFile, Path] = {}
        self._entries: Mapping[TextFile, Sequence[FileEntry]] = {}
        self._loaded: set[str] = set()
        self._read_count = 0
        self._token: Hashable = ()

    @abstractmethod
    def read_files(self, reading: Reading) -> Iterable[Found]:
        """Every item, and a `Prompt` for each agent. A preview calls it too, so it must leave the reader as it is."""

    def owner_of(self, file: TextFile) -> Path | None:
        """For a file that other projects share: the location of the store that has its history and its pins."""
        return None

    def owner_at(self, location: Path) -> "TextFileReader":
        assert self.open_owner
        if not isinstance(owner := self.open_owner(str(location)), TextFileReader):
            raise EbbscopeError(f"{location} is shared with other projects, but opens as another kind of store.")
        return owner

    def name_of(self, file: TextFile) -> str:
        """What this store calls a file that another one has read."""
        return self._disk.name_of(file.path)

    def read(self, now: int, progress: Progress) -> list[Found]:
        disk = Disk(self.folder, self._disk)
        reading = Reading(self, disk, progress)
        found = list(self.read_files(reading))
        self._disk, self._shared_files, self._read_count = disk, reading.shared_files, self._read_count + 1
        self._entries, self.results = reading.entries_by_file, reading.results
        for reader, assigner in reading.assigners.items():
            reader.entry_ids.accept(assigner)
        owners = {
            entry.id: str(owner) for file, owner in reading.shared_files.items() for entry in reading.entries(file)
        }
        prompts = [each for each in found if isinstance(each, Prompt)]
        self._loaded = {entry_id for prompt in prompts for entry_id in prompt.loaded_ids()}
        if owners or IN_PROMPT in self.columns:
            found = [
                self._completed(each, owners.get(each.id, "")) if isinstance(each, Record) else each for each in found
            ]
        return [*found, *disk.problems]

    def _completed(self, record: Record, owner: str) -> Record:
        """With its owner and `in_prompt`. It is the same object if it has them already."""
        is_loaded = record.id in self._loaded
        if IN_PROMPT in self.columns and record.fields.get(IN_PROMPT) != is_loaded:
            return record._replace(owner=owner, fields={**record.fields, IN_PROMPT: is_loaded})
        return record if record.owner == owner else record._replace(owner=owner)

    def deleted_records(self, live: Sequence[Record]) -> list[Record]:
        deleted = super().deleted_records(live)
        for file, location in self._shared_files.items():
            owner = self.owner_at(location)
            deleted += [
                record._replace(owner=str(location), fields={**record.fields, "file": file.name})
                for record in owner.deleted_records(live)
                if record.fields.get("file") == owner.name_of(file) and not record.owner
            ]
        return [self._completed(record, record.owner) for record in deleted]  # A copy's `in_prompt` is out of date.

    def texts_outside_items(self) -> Iterator[tuple[str, str]]:
        """The headings, comments and front matter, which agents load with the entries."""
        for file, entries in self._entries.items() if self.has_markdown else ():
            lines = list(file.markdown.lines)
            for _, _, entry in entries:
                lines[entry.start : entry.stop] = [""] * (entry.stop - entry.start)
            yield self._disk.shown_name(file.path), "\n".join(lines)

    def read_planned(self, planned: Mapping[Path, bytes | None], progress: Progress) -> list[Found]:
        """What `read_files` would give if those files had that content."""
        reading = Reading(self, Disk(self.folder, self._disk, planned), progress)
        return list(self.read_files(reading))

    def prompts_after(self, snapshot: Snapshot, plan: Plan) -> PromptsWithTexts | None:
        planned: dict[Path, bytes | None] = {}
        for owner, part in parts_of(plan) if plan.is_spread else [(plan.owner, plan)]:
            backend = (self.owner_at(Path(owner)) if owner else self).file_backend
            planned |= backend.contents_after([edit for edit in each.edits if edit.target == FILES] for each in part)
        if not planned:
            return None
        found = self.read_planned(planned, Progress())
        texts = {(each.kind, each.id): each.title or each.text for each in found if isinstance(each, Record)}
        prompts = [each for each in found if isinstance(each, Prompt)]
        return PromptsWithTexts(prompts, lambda names: [texts.get(name, name[1]) for name in names])

    def file_at(self, path: Path) -> TextFile:
        """For a planner: a file as it is now, or one that an edit can create."""
        disk = Disk(self.folder, self._disk)
        if (file := disk.read(path)) is None and fingerprint(path) is not None:
            raise EbbscopeError(f"{path} is not a text file that Ebbscope can read.")
        return file or disk.new_file(path)

    def destination(self, snapshot: Snapshot, name: str) -> tuple[TextFile, Sequence[str]]:
        """Where `Format.holds_rules`: the file that an entry may be added to under that name, and any warnings."""
        raise NotImplementedError

    def keep_id(self, entry_id: str, file: TextFile, text: str, at: int) -> RowEdit:
        """Add this edit to a change that rewords an entry or moves it to another file, and its id and pin go along."""
        return self.entry_ids.keeping(entry_id, file.name, text, at)

    def remember(self) -> None:
        self.entry_ids.save()

    def files(self) -> Iterable[Path]:
        return [self.location, *self._disk.seen]

    def watched_folders(self) -> Sequence[Path]:
        return [folder for folder in super().watched_folders() if folder.is_dir()]

    def token(self) -> Hashable:
        """It stays as it is when a read has caught up, since each read may look at other files than the last."""
        if fingerprint(self.location) is None and not self.file_backend.may_create_root:
            raise EbbscopeError(f"{self.location} is gone.")
        seen = self._disk.seen.items()
        if changed := tuple((path, now) for path, then in seen if (now := fingerprint(path)) != then):
            self._token = self._read_count, changed
        return self._token
