"""What the agents' loaders share: where an agent starts, and the list of files that it makes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.core.prompt_budget import Load, Size
from ebbscope.models.formats.common.places import is_local
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile

from .locations import Homes, RulesFolder


class AgentStart(NamedTuple):
    """The working folder in which the agents are started, with the means to read the files around it."""

    disk: Disk
    homes: Homes
    folder: Path | None
    """None to load only what applies in every project."""
    subfolders: Mapping[Path, Sequence[str]] = {}
    """Those that may have instruction files, each with the names that it has of those."""

    def in_subfolder(self, subfolder: Path, names: Sequence[str]) -> list[Path]:
        """Those of the files or folders that the search of the subfolders has found there."""
        return [subfolder / name for name in names if name.partition("/")[0] in self.subfolders[subfolder]]

    def rules(self, folder: Path, rules: RulesFolder) -> list[Path]:
        return sorted(path for path in self.disk.walk(folder / rules.path) if path.name.endswith(rules.ending))

    def is_local(self, path: Path) -> bool:
        return is_local(path, self.homes.user, self.folder)

    def name_of(self, path: Path) -> str:
        return self.disk.shown_name(path)

    def settings(self, path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
        """Empty if there is no such file. One that is broken becomes a problem."""
        if not (text := self.disk.text_of(path).removeprefix("\ufeff")).strip():
            return {}
        try:
            if isinstance(found := parse(text), dict):
                return found
        except (ValueError, RecursionError):
            pass
        self.disk.report_broken_settings(path)
        return {}


def texts_in(value: Any) -> list[str]:
    """A setting that is one text or a list of them."""
    values = value if isinstance(value, list) else [value]
    return [text.strip() for text in values if isinstance(text, str) and text.strip() and "\0" not in text]


class LoadedFile(NamedTuple):
    """What one agent does with one file."""

    file: TextFile
    path: Path
    """The path by which the agent reaches it, which may be a link."""
    load: Load = "loaded"
    note: str = ""
    hidden_by: Path | None = None
    room: int | None = None
    """The bytes that are left for it, where the agent has a limit."""
    size: int | None = None
    """In bytes, where the agent does not take the file as it is."""
    is_imported: bool = False


class Import(NamedTuple):
    """An `@path` in a file."""

    file: TextFile
    line: int
    """Counted from 0."""
    written: str
    target: TextFile | None
    failure: str = ""
    """Why nothing is imported, completing "… cannot import it, because"."""


@dataclass
class Loads:
    """The files that one agent loads, in order, with those that it leaves out."""

    agent: str
    note: str = ""
    total: Size | None = None
    files: list[LoadedFile] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    broken_rules: list[TextFile] = field(default_factory=list)
    """The rules that always load only because their front matter is broken."""

    def add_once(self, start: AgentStart, path: Path, load: Load, note: str = "", is_imported: bool = False) -> None:
        """Lists a file, if it exists and is not listed yet."""
        if (file := start.disk.read(path)) and all(listed.file is not file for listed in self.files):
            self.files.append(LoadedFile(file, path, load, note, is_imported=is_imported))
