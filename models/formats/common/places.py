"""Helps a format find its stores: the user's folders, paths in variables and settings, and a database's tables."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

from ebbscope.models.backends.git import repository_root
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.json_values import text_at

from .interface import Location

DEMO_MARKER = ".ebbscope-demo"
"""In each demo store's folder. It lists what the demo wrote there, which is all that a later demo removes."""


def has_tables(place: Location, columns: Mapping[str, Iterable[str]]) -> bool:
    """Whether a place is a database with each of these tables, and in it at least these columns. No view counts."""
    if not isinstance(place, Path):
        tables = place.tables()
        return all(table in tables and place.columns(table).issuperset(names) for table, names in columns.items())
    if not is_file(place):
        return False
    with closing(SqliteBackend(place)) as database:
        return has_tables(database, columns)


def expanded(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  (Path raises on an unknown ~user)


def real(path: PurePath) -> Path:
    """With symbolic links followed. Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_file(path: PurePath | str) -> bool:
    """Unlike `Path.is_file`, it does not raise for a folder that may not be read."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: PurePath | str) -> bool:
    """Unlike `Path.is_dir`, it does not raise for a folder that may not be read."""
    return os.path.isdir(path)  # noqa: PTH112


def is_local(path: PurePath, *own_places: PurePath | None) -> bool:
    """False for a path on a Windows share that holds none of `own_places`. A look at it would contact that server."""
    return not path.drive.startswith("\\\\") or any(place and place.drive == path.drive for place in own_places)


def paths_in(folder: Path) -> list[Path]:
    """Sorted. It is empty for anything that cannot be listed, so that the other places are still tried."""
    try:
        return sorted(folder.iterdir(), key=str)
    except (OSError, ValueError):
        return []


def demo_home(place: Path) -> Path | None:
    """For a place in the demo, the folder that stands in for `~`. Nothing outside it, and no variable, counts there."""
    return next((folder for folder in (place, *place.parents) if is_file(folder / DEMO_MARKER)), None)


def user_home(near: Path) -> Path:
    """The folder that `~` stands for at a place, with links followed."""
    return demo_home(near) or real(expanded("~"))


def is_above_projects(folder: Path, home: Path | None = None) -> bool:
    """The user's home and the folders above it are no project, even where the home is a git repository."""
    return (home or user_home(folder)).is_relative_to(folder) or folder == folder.parent


def project_folders(folder: Path) -> list[Path]:
    """From a folder up to its repository's root or, without one, to just below the user's home."""
    home, root = user_home(folder), repository_root(folder)
    folders = list(takewhile(lambda each: not is_above_projects(each, home), (folder, *folder.parents)))
    return folders[: folders.index(root) + 1] if root in folders else folders


def from_variables(*variables: str) -> list[Path]:
    """The paths in those of the environment variables that are set."""
    return [expanded(value) for name in variables if (value := os.environ.get(name, "").strip())]


def path_from(*variables: str, default: Path) -> Path:
    """The path in the first of the environment variables that is set."""
    return next(iter(from_variables(*variables)), default)


def windows_local_folder() -> Path:
    """Where Windows keeps a user's data that stays on this computer."""
    return path_from("LOCALAPPDATA", default=expanded("~/AppData/Local"))


def xdg_data_folder() -> Path:
    return expanded(os.environ.get("XDG_DATA_HOME") or "~/.local/share")


def _system_folder(on_linux: Path) -> Path:
    if sys.platform == "win32":
        return expanded(os.environ.get("APPDATA") or "~/AppData/Roaming")
    if sys.platform == "darwin":
        return expanded("~/Library/Application Support")
    return on_linux


def data_folder() -> Path:
    """Where this operating system keeps a user's data."""
    return _system_folder(xdg_data_folder())


def settings_folder() -> Path:
    """Where this operating system keeps a user's settings."""
    return _system_folder(expanded(os.environ.get("XDG_CONFIG_HOME") or "~/.config"))


def settings_text(settings: Path) -> str:
    """Empty if the file cannot be read, so that the other places are still tried."""
    try:
        return settings.read_text(encoding="utf-8-sig", errors="replace") if settings.is_file() else ""
    except OSError:
        return ""


def parse_json5(text: str) -> Any:
    """For settings that may have comments. It gives None if they cannot be parsed."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    import json5  # It is slow to import and to run, so it gets only what is not plain JSON.

    with suppress(ValueError, RecursionError):
        return json5.loads(text)
    return None


def from_yaml(settings: Path, *keys: str) -> Path | None:
    """The path under the first of the top-level keys that has one. None also if the file cannot be parsed."""
    if text := settings_text(settings):
        import yaml  # slow to import

        with suppress(yaml.YAMLError, ValueError, RecursionError):
            values = yaml.safe_load(text)
            return next((expanded(name) for key in keys if (name := text_at(values, key))), None)
    return None
