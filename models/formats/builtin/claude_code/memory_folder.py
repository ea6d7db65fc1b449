"""Whose memory a folder is: its home, its project, and the sessions that can have used it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from ebbscope.models.formats.common.claude_settings import ClaudeSettings, Setting, claude_home
from ebbscope.models.formats.common.places import demo_home, expanded, is_folder, paths_in, real

from .projects import known_projects, main_checkout, project_of, sessions_folder

INDEX = "MEMORY.md"
SUBAGENT_FOLDERS = ("agent-memory", "agent-memory-local")


class MemoryFolder(NamedTuple):
    """A memory folder, with what its place says about it."""

    path: Path
    home: Path
    project: PurePath | None = None
    sessions: Path | None = None
    """The project's folder in the home, which holds its transcripts."""
    subagent: str = ""

    @property
    def local_project(self) -> Path | None:
        """None if the project is unknown or gone."""
        return self.project if isinstance(self.project, Path) and is_folder(self.project) else None

    @property
    def is_usual(self) -> bool:
        """Whether it is where Claude Code looks by default, or a link leads from there to it."""
        return self.sessions is not None and real(self.sessions / "memory") == self.path


def chosen_folder(settings: ClaudeSettings) -> Setting | None:
    """The folder that `autoMemoryDirectory` puts in the place of the usual one. A relative path does not count."""
    for value, file in settings.each("autoMemoryDirectory"):
        if isinstance(value, str) and "\0" not in value and (value.startswith("~/") or Path(value).is_absolute()):
            return Setting(real(expanded(value)), file)
    return None


def memory_of(working_folder: Path) -> Path:
    """The folder that a session started there uses, whether or not it exists."""
    home, project = claude_home(working_folder), main_checkout(working_folder)
    for folder in dict.fromkeys((working_folder, project)):
        settings = ClaudeSettings(home, folder)
        if (chosen := chosen_folder(settings)) and (folder == project or chosen.file != settings.user_file):
            return Path(chosen.value)
    return sessions_folder(home, project) / "memory"


def is_home(folder: Path) -> bool:
    """Whether it is the user's home of Claude Code, or a copy of one."""
    if real(folder) == real(claude_home(folder)):
        return True
    is_named_so = folder.name.startswith(".claude")
    return is_named_so and is_folder(folder / "projects")


def is_in_projects(folder: Path) -> bool:
    """Whether it is at `<home>/projects/<name>/memory`. People also have folders of their own called projects."""
    if folder.name != "memory" or folder.parent.parent.name != "projects":
        return False
    name = folder.parent.name
    return name.startswith("-") or name[1:3] == "--" or is_home(folder.parents[2])


def _of_project(folder: Path, project: Path, subagent: str = "") -> MemoryFolder:
    home = claude_home(folder)
    return MemoryFolder(folder, home, project, sessions_folder(home, main_checkout(project)), subagent)


def located_by_path(folder: Path) -> MemoryFolder | None:
    """For a folder whose path says that it is Claude Code's."""
    above = folder.parent
    if is_in_projects(folder):
        return MemoryFolder(folder, above.parent.parent, project_of(above), above)
    subagent = folder.name if above.name in SUBAGENT_FOLDERS else ""
    owner = above.parent if subagent else above
    if subagent and is_home(owner):
        return MemoryFolder(folder, owner, subagent=subagent)
    if owner.name == ".claude" and (subagent or folder.name == "memory"):
        return MemoryFolder(folder, owner) if is_home(owner) else _of_project(folder, owner.parent, subagent)
    return None


def _working_folder() -> Iterator[Path]:
    with suppress(OSError):
        yield main_checkout(Path.cwd())


def located_by_reference(folder: Path) -> MemoryFolder | None:
    """For a folder that a setting or a link leads to."""
    home = claude_home(folder)
    if (chosen := chosen_folder(ClaudeSettings(home))) and chosen.value == folder:
        return MemoryFolder(folder, home)
    for sessions in paths_in(home / "projects"):
        if real(sessions / "memory") == folder:
            return MemoryFolder(folder, home, project_of(sessions), sessions)
    for project in () if demo_home(folder) else chain(folder.parents, _working_folder(), known_projects(home)):
        if (chosen := chosen_folder(ClaudeSettings(home, project))) and chosen.value == folder:
            return _of_project(folder, project)
    return None


def locate(folder: Path) -> MemoryFolder:
    return located_by_path(folder) or located_by_reference(folder) or MemoryFolder(folder, claude_home(folder))
