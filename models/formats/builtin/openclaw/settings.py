"""OpenClaw's state folder, and what its settings say about a workspace."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.core.json_values import value_at
from ebbscope.models.formats.common.places import (
    demo_home,
    expanded,
    is_file,
    is_folder,
    parse_json5,
    real,
    settings_text,
)

from . import constants
from .constants import Gates

_parsed = lru_cache(8)(parse_json5)
_SETTINGS_FILES = ("openclaw.json", "clawdbot.json")


def _variable(name: str) -> str:
    return os.environ.get(f"OPENCLAW_{name}", "").strip()


def _home() -> Path:
    return expanded(_variable("HOME") or "~")


def _path(text: str) -> Path:
    """With links not followed, since OpenClaw names a workspace's log after the path as it is written."""
    return Path(os.path.abspath(_home() / text[2:] if re.match(r"~(?:[/\\]|$)", text) else text))  # noqa: PTH100


def usual_state_folder() -> Path:
    if named := _variable("STATE_DIR"):
        return _path(named)
    if (profile := _variable("PROFILE")).lower() not in ("", "default"):
        return _path(f"~/.openclaw-{profile}")
    new, old = _path("~/.openclaw"), _path("~/.clawdbot")
    return old if is_folder(old) and not is_folder(new) else new


def is_same_place(one: Path | str, other: Path | str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def is_state_folder(folder: Path) -> bool:
    """A new one has neither settings nor a database yet, but it has the usual name."""
    if folder.name == ".openclaw":
        return is_folder(folder)
    return any(is_file(folder / name) for name in (*_SETTINGS_FILES, constants.DATABASE))


def settings_file(state: Path) -> Path:
    if (named := _variable("CONFIG_PATH")) and is_same_place(state, usual_state_folder()):
        return _path(named)
    paths = [state / name for name in _SETTINGS_FILES]
    return next(filter(is_file, paths), paths[0])


def object_at(value: Any, *keys: str) -> Mapping[str, Any]:
    """The object under those keys, or an empty one."""
    return found if isinstance(found := value_at(value, *keys), dict) else {}


def _text(value: Any) -> str:
    return value.strip().replace("\0", "") if isinstance(value, str) else ""


def _whole_number(value: Any, default: float, least: int = 0) -> int:
    is_whole = re.fullmatch(r"\+?\d{1,15}(?:\.0)?", str(value).strip(), re.ASCII)
    return int(float(value) if is_whole and float(value) >= least else default)


def _share(value: Any, default: float) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(str(value))) <= 1:
            return number
    return default


def _is_on(value: Any) -> bool:
    return str(value).strip().lower() != "false"


class Agent(NamedTuple):
    """One agent of the settings."""

    id: str
    workspace: Path
    values: Mapping[str, Any]
    """Its own settings, over the defaults for all agents."""

    def _limit(self, key: str, default: int) -> int:
        value = self.values.get(key)
        return int(value) if type(value) in (int, float) and value and 0 < value < 2**53 else default

    @property
    def max_file_chars(self) -> int:
        return self._limit("bootstrapMaxChars", constants.MAX_FILE_CHARS)

    @property
    def max_prompt_chars(self) -> int:
        return self._limit("bootstrapTotalMaxChars", constants.MAX_PROMPT_CHARS)


class Dreaming(NamedTuple):
    """The settings of the nightly sweep that promotes."""

    is_on: bool
    gates: Gates
    limit: int
    max_snippet_chars: int
    max_lost_share: float
    time_zone: str


class Settings:
    """The settings in a state folder. A workspace that belongs to none has the defaults."""

    def __init__(self, state: Path | None) -> None:
        self.state = state
        self.file = settings_file(state) if state else None
        text = settings_text(self.file).strip() if self.file else ""
        parsed = _parsed(text or "{}")
        self.is_broken = not isinstance(parsed, dict)
        self._values = object_at(parsed)

    def agents(self) -> list[Agent]:
        """The default agent comes first."""
        if self.state is None:
            return []
        all_agents, defaults = object_at(self._values, "agents"), object_at(self._values, "agents", "defaults")
        listed = map(object_at, all_agents["list"]) if isinstance(all_agents.get("list"), list) else ()
        entries = object_at(all_agents, "entries") or {_text(own.get("id")): own for own in listed} or {"main": {}}
        shared, agents = _text(defaults.get("workspace")), []
        for name, entry in sorted(entries.items(), key=lambda entry: object_at(entry[1]).get("default") is not True):
            agent_id = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-") or "main"
            own = {key: value for key, value in object_at(entry).items() if value is not None}
            if named := _text(own.get("workspace")):
                workspace = _path(named)
            elif len(entries) == 1 or own.get("default") is True:
                variable = _variable("WORKSPACE_DIR") if is_same_place(self.state, usual_state_folder()) else ""
                workspace = _path(shared or variable) if shared or variable else self.state / "workspace"
            else:
                workspace = _path(shared) / agent_id if shared else self.state / f"workspace-{agent_id}"
            agents.append(Agent(agent_id, workspace, {**defaults, **own}))
        return agents

    def agents_of(self, workspace: Path) -> list[Agent]:
        """The agents that use a workspace, or else one with the default settings and no id."""
        agents = self.agents()
        found = [agent for agent in agents if is_same_place(agent.workspace, workspace)]
        if not found and self.state and workspace.is_relative_to(real(self.state.parent)):
            # The settings of a home that was moved or copied still name the old place.
            found = [agent._replace(workspace=workspace) for agent in agents if agent.workspace.name == workspace.name]
        return found or [Agent("", workspace, object_at(self._values, "agents", "defaults"))]

    def dreaming(self) -> Dreaming:
        plugin = object_at(self._values, "plugins", "entries", "memory-core")
        dreaming, usual = object_at(plugin, "config", "dreaming"), Gates()
        deep = object_at(dreaming, "phases", "deep")
        return Dreaming(
            all(_is_on(each.get("enabled")) for each in (plugin, dreaming, deep)),
            Gates(
                _share(deep.get("minScore"), usual.min_score),
                _whole_number(deep.get("minRecallCount"), usual.min_signals),
                _whole_number(deep.get("minUniqueQueries"), usual.min_queries),
                _whole_number(deep.get("maxAgeDays"), usual.max_age_days, least=1),
                _whole_number(deep.get("recencyHalfLifeDays"), usual.recency_half_life, least=1),
            ),
            _whole_number(deep.get("limit"), 10),
            4 * _whole_number(deep.get("maxPromotedSnippetTokens"), 160, least=1),
            _share(deep.get("maxPriorEntryLossFraction"), 0.25),
            _text(dreaming.get("timezone")) or _text(object_at(self._values, "agents", "defaults").get("userTimezone")),
        )


def state_folder_of(workspace: Path) -> Path | None:
    """The state folder that a workspace lies in, or whose settings name it. None for a bare workspace."""
    if demo_home(workspace):
        return None
    usual = usual_state_folder()
    if is_state_folder(workspace.parent):
        return usual if is_same_place(usual, workspace.parent) else workspace.parent
    beside = (folder / ".openclaw" for folder in workspace.parents)
    for state in filter(is_state_folder, (usual, *workspace.parents, *beside)):
        if any(is_same_place(agent.workspace, workspace) for agent in Settings(state).agents()):
            return state
    return next(filter(is_state_folder, workspace.parents[:2]), None)
