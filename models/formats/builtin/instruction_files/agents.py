"""Asks the loader of every agent which files it loads, and the agents' settings which projects they know."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ebbscope.models.formats.common.claude_settings import CLAUDE_FILES
from ebbscope.models.formats.common.places import is_above_projects
from ebbscope.models.formats.common.text_files.disk import Disk

from . import claude_code, codex, editors, gemini_cli
from .loads import AgentStart, Loads, texts_in
from .locations import AGENTS_FILES_OF_CLAUDE, CURSOR_RULES, Homes, has_own_files
from .subfolders import SubfolderSearch

LOADERS: Mapping[str, Callable[[AgentStart], Loads]] = {
    claude_code.AGENT: claude_code.loads,
    codex.AGENT: codex.loads,
    gemini_cli.AGENT: gemini_cli.loads,
    editors.CURSOR: editors.cursor_loads,
    editors.COPILOT: editors.copilot_loads,
}


def _configured_names(start: AgentStart) -> list[str]:
    """The names that Codex and Gemini CLI look for, with those that their settings add."""
    return [*codex.CodexSettings(start).names, *gemini_cli.GeminiSettings(start).names]


def all_loads(start: AgentStart, search: SubfolderSearch | None) -> list[Loads]:
    if search:
        names = (*CLAUDE_FILES, *AGENTS_FILES_OF_CLAUDE, CURSOR_RULES.path, *_configured_names(start))
        start = start._replace(subfolders=search.find(frozenset(name.partition("/")[0] for name in names)))
    return [loads for loader in LOADERS.values() if (loads := loader(start)).files]


def has_other_files(folder: Path, max_folders: int) -> bool:
    """Whether a folder has instruction files in its nearest subfolders, or under a name that a setting gives."""
    start = AgentStart(Disk(folder), Homes.near(folder), folder)
    names = _configured_names(start)
    if any(start.disk.is_file(folder / name) for name in names):
        return True
    if is_above_projects(folder):
        return False
    wanted = frozenset(name.partition("/")[0] for name in (*CLAUDE_FILES, CURSOR_RULES.path, *names))
    found = SubfolderSearch(folder, max_folders).find(wanted)
    return any(has_own_files(subfolder) or not set(names).isdisjoint(found[subfolder]) for subfolder in found)


def known_projects(homes: Homes) -> Iterator[Path]:
    """The folders that the agents' own settings list."""
    start = AgentStart(Disk(homes.user), homes, None)
    claude_state = (homes.claude if os.environ.get("CLAUDE_CONFIG_DIR") else homes.user) / ".claude.json"
    lists = (
        start.settings(claude_state, json.loads),
        start.settings(homes.codex / "config.toml", tomllib.loads),
        start.settings(homes.gemini / "projects.json", json.loads),
    )
    names = (name for found in lists if isinstance(found.get("projects"), dict) for name in found["projects"])
    return (folder for folder in map(Path, texts_in(list(dict.fromkeys(names)))) if folder.is_absolute())
