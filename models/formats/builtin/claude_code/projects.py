"""How a project and its folder in Claude Code's home lead to each other."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath, PureWindowsPath

from ebbscope.models.backends.git import repository_root
from ebbscope.models.core.json_values import text_at
from ebbscope.models.formats.common.places import demo_home, is_folder, paths_in, real, settings_text
from ebbscope.models.formats.common.transcripts import read_transcript

MAX_NAME_LENGTH = 200
"""A longer name is cut there, and gets a hash that the manual does not describe."""
_FIRST_LINES = 20
_TRANSCRIPTS_TRIED = 3


def has_memories(folder: Path) -> bool:
    return any(path.suffix.lower() == ".md" for path in paths_in(folder))


def name_of(path: PurePath | str) -> str:
    """What Claude Code calls the folder in which it keeps the sessions of a project at that path."""
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def is_named_after(name: str, path: PurePath) -> bool:
    whole = name_of(path)
    return name == whole or (len(whole) > MAX_NAME_LENGTH and name.startswith(whole[:MAX_NAME_LENGTH]))


def main_checkout(folder: Path) -> Path:
    """The folder whose memory a session in this one uses. A repository's subfolders and worktrees share one."""
    root = repository_root(folder)
    if root is None or demo_home(root) != demo_home(folder):
        return folder
    own_data = root / settings_text(root / ".git").removeprefix("gitdir:").strip()
    if own_data != root and (common := settings_text(own_data / "commondir").strip()):
        shared = real(own_data / common)
        return shared.parent if shared.name == ".git" else shared
    return root


def sessions_folder(home: Path, project: Path) -> Path:
    """The project's folder in the home, whether or not it exists."""
    projects, name = home / "projects", name_of(project)
    chosen = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "").strip()
    if chosen and os.environ.get("CLAUDE_CONFIG_DIR", "").strip() and not demo_home(home):
        return projects / chosen
    longer = paths_in(projects) if len(name) > MAX_NAME_LENGTH else []
    matching = [folder for folder in longer if is_named_after(folder.name, project)]
    own = (folder for folder in matching if working_folder(folder) in (project, None))
    return next(own, projects / name[:MAX_NAME_LENGTH])


def working_folder(sessions: Path) -> PurePath | None:
    """Where the sessions in that folder started, from a transcript's first lines. It may be another system's path."""
    for transcript in [path for path in paths_in(sessions) if path.suffix == ".jsonl"][:_TRANSCRIPTS_TRIED]:
        for line in read_transcript(transcript, ["cwd"], _FIRST_LINES):
            if (text := text_at(line, "cwd")) and "\0" not in text:
                is_foreign = not Path(text).is_absolute()
                return PureWindowsPath(text) if is_foreign else Path(text)
    return None


def _folders_named(name: str, start: Path) -> Iterator[Path]:
    """A name does not say where its slashes were, so this follows the folders that fit it."""
    for folder in paths_in(start):
        if name == name_of(folder) and is_folder(folder):
            yield folder
        elif name.startswith(f"{name_of(folder)}-"):
            yield from _folders_named(name, folder)


def project_of(sessions: Path) -> PurePath | None:
    """The project of a folder in the home. It is a `Path` if it could be on this computer, but it may be gone."""
    name = sessions.name
    if started := working_folder(sessions):
        return next((each for each in (started, *started.parents) if is_named_after(name, each)), started)
    root = Path(f"{name[0]}:/" if re.match("[A-Za-z]--", name) else "/")
    found = list(_folders_named(name, root)) if root.is_absolute() and not demo_home(sessions) else []
    return found[0] if len(found) == 1 else None


def known_projects(home: Path) -> Iterator[Path]:
    """The projects on this computer in which Claude Code has run."""
    found = (project_of(sessions) for sessions in paths_in(home / "projects"))
    return (project for project in found if isinstance(project, Path) and is_folder(project))


def shares_memory(sessions: Path, project: PurePath) -> bool:
    """Whether the sessions in that folder ran in a subfolder or a worktree of the project."""
    started = None if has_memories(sessions / "memory") else working_folder(sessions)
    if started is None:
        return False
    if isinstance(started, Path) and is_folder(project) and (is_folder(started) or started.is_relative_to(project)):
        return main_checkout(started) == project
    return started.is_relative_to(project)


def worktrees(project: Path) -> list[Path]:
    links = (settings_text(each / "gitdir").strip() for each in paths_in(project / ".git" / "worktrees"))
    return [Path(link).parent for link in links if link]
