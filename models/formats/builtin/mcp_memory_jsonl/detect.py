"""Finds the server's file: by its lines, in the settings of MCP clients, and in the cache of npx."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ebbscope.models.backends.sqlite import SqliteBackend, is_not_a_database
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.json_values import text_at, value_at
from ebbscope.models.formats.common.interface import Match, Specificity
from ebbscope.models.formats.common.places import (
    demo_home,
    expanded,
    parse_json5,
    path_from,
    settings_folder,
    settings_text,
    windows_local_folder,
)
from ebbscope.models.formats.common.transcripts import read_transcript

_PACKAGE = "node_modules/@modelcontextprotocol/server-memory/dist"
_USUAL_NAMES = ("memory.jsonl", "memory.json")
_JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
_VARIABLE = "MEMORY_FILE_PATH"
_PROJECT_SETTINGS = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json")
_PLACEHOLDER = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_MAX_LINES_TO_DETECT = 20


def _may_be_database(path: Path) -> bool:
    """Only SQLite is asked, since opening a database as a file would drop the locks that this process holds on it."""
    try:
        with closing(SqliteBackend(path)) as database:
            database.version()
    except EbbscopeError as error:
        return not is_not_a_database(error)
    return True


def opens_when_empty(path: Path) -> bool:
    """An empty file counts by its name, so that the prune that has emptied it can be undone."""
    return path.suffix in _JSON_SUFFIXES or path in _configured(path.parent)


def _holds_graph(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.stat().st_size < 16:
        return opens_when_empty(path) and not settings_text(path).strip()
    if path.suffix not in _JSON_SUFFIXES and _may_be_database(path):
        return False
    with path.open("rb") as file:
        start = file.read(2**12)
    # These files are opened even if no line can be read, so that the user learns why.
    is_usual_or_utf16 = path.name in _USUAL_NAMES or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_usual_or_utf16 and b'"entityType"' in start.replace(b"\0", b""):
        return True
    return any(
        (line.get("type") == "entity" and "name" in line and ("observations" in line or "entityType" in line))
        or (line.get("type") == "relation" and line.keys() >= {"from", "to", "relationType"})
        for line in read_transcript(path, ["entity", "relation"], _MAX_LINES_TO_DETECT)
    )


def _settings(path: Path) -> dict[str, Any]:
    """Some clients allow comments. Only a file that may name this server is parsed, as some are large."""
    text = settings_text(path)
    if _VARIABLE not in text and "server-memory" not in text:
        return {}
    return found if isinstance(found := parse_json5(text), dict) else {}


def _package_folders(project: Path | None) -> list[Path]:
    """Where the server is installed. It looks there for a file whose path is relative."""
    usual = expanded("~/.npm")
    if sys.platform == "win32":
        usual = windows_local_folder() / "npm-cache"
    cache = path_from("npm_config_cache", "NPM_CONFIG_CACHE", default=usual)
    if project and (project / _PACKAGE).is_dir():
        return [project / _PACKAGE]
    return sorted(cache.glob(f"_npx/*/{_PACKAGE}"))


def _files_named(name: str, project: Path | None) -> Iterator[Path]:
    if name and Path(name).is_absolute():
        yield Path(name)
        return
    for folder in _package_folders(project):
        paths = [folder / each for each in ([name] if name else _USUAL_NAMES)]
        yield from [path for path in paths if path.is_file()][:1]


def _files_in(settings: Any, project: Path | None) -> Iterator[Path]:
    """The files of the memory servers that a client's settings start."""
    known = {**os.environ, "workspaceFolder": str(project or ""), "userHome": str(expanded("~"))}
    servers = value_at(settings, "mcpServers") or value_at(settings, "servers")
    for server in servers.values() if isinstance(servers, dict) else ():
        name = text_at(server, "env", _VARIABLE)
        if name or "server-memory" in str([value_at(server, "command"), value_at(server, "args")]):
            name = _PLACEHOLDER.sub(lambda found: known.get(found[1]) or found[2] or "", name)
            yield from _files_named(name or os.environ.get(_VARIABLE, ""), project)


def _configured(project: Path) -> list[Path]:
    return [path for name in _PROJECT_SETTINGS for path in _files_in(_settings(project / name), project)]


def _claude_code_settings() -> dict[str, Any]:
    return _settings(path_from("CLAUDE_CONFIG_DIR", default=expanded("~")) / ".claude.json")


def _with_graph(paths: Iterable[Path]) -> list[Path]:
    """The most recently written first, since npx keeps a folder for each version that it has run."""
    found = (path.resolve() for path in paths if "\0" not in str(path) and _holds_graph(path))
    return sorted(set(found), key=lambda path: (-path.stat().st_mtime_ns, path))


def detect(place: Path) -> Iterator[Match]:
    if place.is_dir():
        own = (path for name in _USUAL_NAMES if (path := place / name).is_file() and path.stat().st_size)
        yield from (Match(path, Specificity.INSIDE) for path in _with_graph([*_configured(place), *own])[:1])
    elif _holds_graph(place):
        yield Match(place)
    elif place.name == _PROJECT_SETTINGS[0]:
        yield from (Match(path, Specificity.AROUND) for path in _with_graph(_configured(place.parent))[:1])


def nearby(folder: Path) -> Path | None:
    """The file of the project's own server or, failing that, of the one that Claude Code starts in every project."""
    found = _with_graph(_configured(folder))
    if not found and not demo_home(folder) and (settings := _claude_code_settings()):
        of_project = _with_graph(_files_in(value_at(settings, "projects", str(folder)), folder))
        found = of_project or _with_graph(_files_in(settings, folder))
    return next(iter(found), None)


def usual_places() -> list[Path]:
    claude_code = _claude_code_settings()
    projects = found if isinstance(found := claude_code.get("projects"), dict) else {}
    clients = (settings_folder() / "Claude/claude_desktop_config.json", *map(expanded("~").joinpath, _PROJECT_SETTINGS))
    return _with_graph(
        [
            *(path for name in {"", os.environ.get(_VARIABLE, "")} for path in _files_named(name, None)),
            *(path for settings in (claude_code, *map(_settings, clients)) for path in _files_in(settings, None)),
            *(path for name, settings in projects.items() for path in _files_in(settings, Path(name))),
        ]
    )


def title(path: Path) -> str:
    return f"MCP memory ({path.name})" if path.parent.match(_PACKAGE) else f"{path.parent.name}/{path.name}"
