"""Finding a memento database."""

import os
import re
from contextlib import closing
from pathlib import Path

from ...backends.sqlite import SqliteBackend
from .schema import is_recognised

_FOLDER, _FILE, _PROJECT_SETTINGS = ".mcp-memento", "context.db", "memento.yaml"
_USER_SETTINGS = "config.yaml"
_VARIABLES = ("MEMENTO_DB_PATH", "MEMENTO_SQLITE_PATH")
_KEYS = ("db_path", "sqlite_path")
_VALUE = r""":[ \t]+(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#].*?))(?:[ \t]+#.*|[ \t]*)$"""


def _is_store(path: Path | None) -> bool:
    if path is None or not os.path.isfile(path):  # noqa: PTH113  (Path raises where a setting names a closed folder)
        return False
    with closing(SqliteBackend(path)) as database:
        return is_recognised(database)


def _within(folder: Path, name: str) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111  (Path raises on an unknown ~user)


def _configured(settings: Path, folder: Path) -> Path | None:
    """Reads just the one top-level key, which spares a YAML library."""
    try:
        text = settings.read_text(encoding="utf-8-sig", errors="replace") if settings.is_file() else ""
    except OSError:
        return None
    for key in _KEYS:
        if match := re.search(f"^{key}{_VALUE}", text, re.MULTILINE):
            return _within(folder, (match[1] or "").replace("\\\\", "\\") or match[2] or match[3] or "")
    return None


def _named(folder: Path) -> list[Path]:
    return [_within(folder, os.environ[name]) for name in _VARIABLES if os.environ.get(name)]


def usual_places() -> list[Path]:
    folder = _within(Path(), f"~/{_FOLDER}")
    return [*_named(Path()), *filter(None, [_configured(folder / _USER_SETTINGS, Path())]), folder / _FILE]


def locate(path: Path) -> Path | None:
    places = [_configured(path / _PROJECT_SETTINGS, path), path / _FILE, path / _FOLDER / _FILE]
    return next(filter(_is_store, places if path.is_dir() else [path]), None)


def nearby(folder: Path) -> Path | None:
    """Not the user-wide store, which would hide other formats' stores and the welcome page in every folder."""
    path = next(filter(None, [*_named(folder), _configured(folder / _PROJECT_SETTINGS, folder)]), None)
    return path if path and os.path.isfile(path) else None  # noqa: PTH113
