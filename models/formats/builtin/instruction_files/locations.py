"""Where instruction files are, and which working folder and which history a location stands for."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ebbscope.models.backends.git import repository_root
from ebbscope.models.formats.common.claude_settings import CLAUDE_FILES, claude_home, managed_folder
from ebbscope.models.formats.common.places import (
    demo_home,
    expanded,
    is_above_projects,
    is_file,
    is_folder,
    path_from,
    project_folders,
    real,
    user_home,
)

CODEX_FILES = ("AGENTS.override.md", "AGENTS.md")
AGENTS_FILES_OF_CLAUDE = ("AGENTS.md", ".claude/AGENTS.md")
GEMINI_FILE = "GEMINI.md"
CURSOR_FILE = ".cursorrules"
COPILOT_FILE = ".github/copilot-instructions.md"
FILES = (*AGENTS_FILES_OF_CLAUDE, *CLAUDE_FILES, CODEX_FILES[0], GEMINI_FILE, COPILOT_FILE, CURSOR_FILE)


class RulesFolder(NamedTuple):
    """A folder in which each file with that ending is a rule, at any depth."""

    path: str
    ending: str


CLAUDE_RULES = RulesFolder(".claude/rules", ".md")
CURSOR_RULES = RulesFolder(".cursor/rules", ".mdc")
COPILOT_RULES = RulesFolder(".github/instructions", ".instructions.md")
RULES_FOLDERS = (CLAUDE_RULES, CURSOR_RULES, COPILOT_RULES)


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".mdc", ".markdown") or path.name == CURSOR_FILE


class Homes(NamedTuple):
    """The user's home, and each agent's."""

    user: Path
    claude: Path
    codex: Path
    gemini: Path
    managed: Path | None

    @classmethod
    def near(cls, place: Path) -> "Homes":
        """A place in the demo has homes of its own."""
        if demo := demo_home(place):
            return cls(demo, claude_home(place), demo / ".codex", demo / ".gemini", None)
        user = real(expanded("~"))
        codex = path_from("CODEX_HOME", default=user / ".codex").absolute()
        gemini = path_from("GEMINI_CLI_HOME", default=user).absolute() / ".gemini"
        return cls(user, claude_home(), codex, gemini, managed_folder())

    def main_files(self) -> list[Path]:
        return [self.claude / "CLAUDE.md", *(self.codex / name for name in CODEX_FILES), self.gemini / GEMINI_FILE]

    def holds(self, file: Path) -> bool:
        """Whether a file applies to all projects because of where it is, or where a link to it is."""
        if file in map(real, self.main_files()):
            return True
        folders = filter(None, (self.claude, self.claude / "rules", self.codex, self.gemini, self.managed))
        # An agent may keep the work trees of projects in its home.
        root = repository_root(file.parent)
        return any(
            file.is_relative_to(folder) and not (root and folder in root.parents) for folder in map(real, folders)
        )

    def is_managed(self, file: Path) -> bool:
        return self.managed is not None and (
            file.is_relative_to(real(self.managed)) or file == real(self.managed / "CLAUDE.md")
        )


def project_root(folder: Path) -> Path:
    """The root of its git repository, or else the folder itself."""
    root = repository_root(folder)
    return folder if root is None or is_above_projects(root, user_home(folder)) else root


def folders_down(top: Path, folder: Path) -> list[Path]:
    """From `top` down to the folder, with both."""
    return [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(top)]


def own_files(folder: Path) -> Iterator[Path]:
    """The instruction files that belong to this very folder, under their usual names."""
    yield from (folder / name for name in FILES if is_file(folder / name))
    for rules in RULES_FOLDERS:
        for above, _, names in os.walk(folder / rules.path):
            yield from (Path(above, name) for name in sorted(names) if name.endswith(rules.ending))


def has_own_files(folder: Path) -> bool:
    return next(own_files(folder), None) is not None


def first_own_file(folder: Path) -> Path | None:
    """A file whose path opens this folder's instruction files."""
    return next((file for file in map(real, own_files(folder)) if working_folder(file) == folder), None)


def folder_by_name(file: Path) -> Path | None:
    """The folder that a file belongs to, if it has one of the usual names."""
    for name in sorted(FILES, key=len, reverse=True):
        if file.as_posix().endswith(f"/{name}"):
            return file.parents[name.count("/")]
    for rules in RULES_FOLDERS:
        for above in file.parents if file.name.endswith(rules.ending) else ():
            if above.as_posix().endswith(f"/{rules.path}"):
                return above.parents[1]
    return None


def working_folder(location: Path) -> Path | None:
    """The folder in which the agents are taken to start. None for a file that is a store by itself."""
    if is_folder(location):
        return location
    if Homes.near(location).holds(location):
        return None
    return folder_by_name(location) or next(filter(has_own_files, project_folders(location.parent)), None)


def project_of(location: Path) -> Path | None:
    folder = working_folder(location)
    return project_root(folder) if folder and not is_above_projects(folder) else None


def history_of(location: Path) -> Path:
    """All working folders of a repository have one history."""
    folder = working_folder(location)
    return project_root(folder) if folder else location


def title_in_project(location: Path) -> str:
    if (folder := working_folder(location)) is None:
        return location.name
    return f"{'/'.join(folder.relative_to(project_root(folder)).parts)} instructions".lstrip()


def title(location: Path) -> str:
    if (folder := working_folder(location)) is None:
        return f"{location.parent.name}/{location.name}"
    return f"{folder.relative_to(project_root(folder).parent).as_posix()} instructions"
