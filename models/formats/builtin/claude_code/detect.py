"""Finds Claude Code's memory folders. Of a transcript, it reads no more than the first lines."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ebbscope.models.backends.git import repository_root
from ebbscope.models.formats.common.claude_settings import ClaudeSettings, claude_home
from ebbscope.models.formats.common.interface import Match, Specificity
from ebbscope.models.formats.common.places import is_folder, paths_in, real

from .memory_folder import (
    INDEX,
    SUBAGENT_FOLDERS,
    chosen_folder,
    is_home,
    is_in_projects,
    locate,
    located_by_path,
    located_by_reference,
    memory_of,
)
from .projects import has_memories, known_projects

_INDEX_LINE = re.compile(rb"^\s*(?:[-+*]|\d+[.)])\s+[*_]*\[.*\]\(.+\.md", re.MULTILINE)
_TOPIC = re.compile(
    rb"(?:\xef\xbb\xbf)?---\s*\n(?=(?:.*\n){0,20}?description:)(?:.*\n){0,20}?\s*(?:type|node_type|originSessionId):"
)
_BYTES_SAMPLED = 2**15
_FILES_SAMPLED = 30
_MAX_TOPIC_DEPTH = 3


def _start_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(_BYTES_SAMPLED)


def _looks_like_memory_folder(folder: Path) -> bool:
    """Other programs have a MEMORY.md too, but none with index lines and with such front matter beside it."""
    if not _INDEX_LINE.search(_start_of(folder / INDEX)):
        return False
    topics = (path for pattern in ("*.md", "*/*.md") for path in folder.glob(pattern))
    return any(_TOPIC.match(_start_of(topic)) for topic in islice(topics, _FILES_SAMPLED))


def has_index(folder: Path) -> bool:
    return (folder / INDEX).is_file()


def may_be_emptied(folder: Path) -> bool:
    """Claude Code also removes a folder of its own that has long been empty."""
    return has_index(folder) or (is_folder(folder.parent) and located_by_path(folder) is not None)


def _is_store(folder: Path) -> bool:
    if is_in_projects(folder) or located_by_path(folder):  # The first spares reading a transcript.
        return True
    return has_index(folder) and (_looks_like_memory_folder(folder) or located_by_reference(folder) is not None)


def _memory_places_in(folder: Path) -> list[Path]:
    """The places for memory in a home, or in a project's `.claude`."""
    of_projects = [sessions / "memory" for sessions in paths_in(folder / "projects")]
    of_subagents = [path for name in SUBAGENT_FOLDERS for path in paths_in(folder / name)]
    return [*of_projects, folder / "memory", *of_subagents]


def _stores_in(folder: Path) -> list[Path]:
    if folder.name == ".claude" or is_home(folder):
        places = _memory_places_in(folder)
    elif folder.name in ("projects", *SUBAGENT_FOLDERS) and (folder.parent.name == ".claude" or is_home(folder.parent)):
        places = [place for place in _memory_places_in(folder.parent) if place.is_relative_to(folder)]
    elif is_in_projects(folder / "memory"):
        return [folder / "memory"] if is_folder(folder / "memory") else []
    else:
        places = [] if is_home(folder / ".claude") else _memory_places_in(folder / ".claude")
        if repository_root(folder) in (folder, None):  # A folder inside a project may be another program's store.
            places.insert(0, memory_of(folder))
    return [place for place in places if has_memories(place) and _is_store(real(place))]


def detect(place: Path) -> Iterator[Match]:
    if not place.is_dir():
        above = islice(place.parents, _MAX_TOPIC_DEPTH) if place.suffix.lower() == ".md" else ()
        # Further up, only the folder's place counts: a project can have a MEMORY.md above all its other documents.
        found = (each for each in above if (_is_store(each) if each == place.parent else located_by_path(each)))
        yield from (Match(folder, Specificity.AROUND) for folder in islice(found, 1))
    elif _is_store(place):
        yield Match(place)
    else:
        yield from (Match(folder, Specificity.INSIDE) for folder in _stores_in(place))


def nearby(folder: Path) -> Path | None:
    return next(filter(has_memories, (memory_of(folder), folder / ".claude" / "memory")), None)


def usual_places() -> Iterator[Path]:
    home = claude_home()
    yield home  # It stands for all the stores in it.
    if chosen := chosen_folder(ClaudeSettings(home)):
        yield chosen.value
    for project in known_projects(home):
        if is_folder(project / ".claude") and not is_home(project / ".claude"):
            yield from (place for place in _stores_in(project) if not is_in_projects(place))


def title_in_project(folder: Path) -> str:
    if subagent := locate(folder).subagent:
        return f"Claude Code, {subagent}"
    return ".claude/memory" if folder.parent.name == ".claude" else "Claude Code"


def title(folder: Path) -> str:
    found = locate(folder)
    unnamed = found.sessions.name.lstrip("-") if found.sessions else folder.name
    project = (found.project.name or str(found.project)) if found.project else ""
    if found.subagent:
        return f"{project or 'All projects'} (Claude Code, {found.subagent})"
    is_in_project = folder.parent.name == ".claude" and project
    return f"{project}/.claude/memory" if is_in_project else f"{project or unnamed} (Claude Code)"
