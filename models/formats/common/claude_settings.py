"""Claude Code's home, and its settings files in the order in which they override each other."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.core.json_values import json_value, value_at

from .places import demo_home, expanded, path_from, settings_text

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
"""Its own instruction files in a project's folder."""


def claude_home(near: Path | None = None) -> Path:
    """`near` is the store or the project that it is needed for, as the demo has a home of its own."""
    if near and (in_demo := demo_home(near)):
        return in_demo / ".claude"
    return path_from("CLAUDE_CONFIG_DIR", default=expanded("~/.claude")).absolute()


def managed_folder() -> Path:
    """Where an organisation puts the settings and the CLAUDE.md that apply to all users."""
    if sys.platform == "win32":
        return Path(os.environ.get("PROGRAMFILES") or "C:/Program Files", "ClaudeCode")
    if sys.platform == "darwin":
        return Path("/Library/Application Support/ClaudeCode")
    return Path("/etc/claude-code")


class Setting(NamedTuple):
    """A value, and the file that sets it."""

    value: Any
    file: Path


class ClaudeSettings:
    """The settings that apply in a project, or without one, those of the user.

    `read` gives a file's text, which is empty if there is no such file. A reader passes `Disk.text_of`, so that the
    files are watched.
    """

    def __init__(self, home: Path, project: Path | None = None, read: Callable[[Path], str] = settings_text) -> None:
        self.user_file = home / "settings.json"
        managed = [] if demo_home(home) else [managed_folder() / "managed-settings.json"]
        of_project = (
            [project / ".claude" / name for name in ("settings.local.json", "settings.json")] if project else []
        )
        self.broken: list[Path] = []
        """The files that are not a JSON object. They set nothing."""
        self._layers = {file: self._parse(file, read(file)) for file in (*managed, *of_project, self.user_file)}

    def _parse(self, file: Path, text: str) -> Any:
        found = json_value(text.removeprefix("\ufeff").strip() or "{}")
        if not isinstance(found, dict) and file not in self.broken:
            self.broken.append(file)
        return found

    def each(self, *keys: str) -> Iterator[Setting]:
        """The value under those nested keys in each file that has one. The file that wins comes first."""
        for file, values in self._layers.items():
            if (value := value_at(values, *keys)) is not None:
                yield Setting(value, file)

    def get(self, *keys: str) -> Setting | None:
        return next(self.each(*keys), None)

    def merged(self, *keys: str) -> list[str]:
        """The texts of a list, such as `claudeMdExcludes`, to which every file adds."""
        lists = (found.value for found in self.each(*keys) if isinstance(found.value, list))
        return [text for values in lists for text in values if isinstance(text, str)]
