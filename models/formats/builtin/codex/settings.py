"""What Codex's config.toml says about memory."""

from typing import Any, NamedTuple

from ebbscope.models.core.json_values import value_at

CONFIG_FILE = "config.toml"
UNUSED_DAYS_RANGE = (0, 365)
CHOSEN_RANGE = (1, 4096)
"""Codex moves a setting that is outside its range to the nearest end."""


class Settings(NamedTuple):
    """The defaults are Codex's own."""

    is_on: bool = False
    uses_summary: bool = True
    version: str = "v1"
    max_unused_days: int = 30
    max_chosen: int = 256
    sqlite_home: str = ""
    error: str = ""
    """Why the file cannot be read, if so."""

    def why_not_loaded(self, version: str) -> str:
        """Why the summary of that version's store stays out of the prompt, if it does."""
        if self.error:
            return f"Codex does not start, because it cannot read {CONFIG_FILE}."
        if not self.is_on:
            return f"Memory is off. To turn it on, set memories = true under [features] in {CONFIG_FILE}."
        if version != self.version:
            return f"Codex uses its {self.version} store, and this is the {version} store. See {CONFIG_FILE}."
        return "" if self.uses_summary else f"{CONFIG_FILE} has use_memories = false under [memories]."


def parse_settings(text: str) -> Settings:
    import tomllib  # most starts of Ebbscope do not need it

    try:
        config = tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        return Settings(error=str(error))

    def value(table: Any, key: str, default: Any) -> Any:
        return found if type(found := value_at(table, key)) is type(default) else default

    def number(key: str, default: int, allowed: tuple[int, int]) -> int:
        return int(min(max(value(memories, key, default), allowed[0]), allowed[1]))

    usual, features, memories = Settings(), config.get("features"), config.get("memories")
    return Settings(
        is_on=value(features, "memories", value(features, "memory_tool", usual.is_on)),  # its former name
        uses_summary=value(memories, "use_memories", usual.uses_summary),
        version=value(memories, "version", usual.version),
        max_unused_days=number("max_unused_days", usual.max_unused_days, UNUSED_DAYS_RANGE),
        max_chosen=number("max_raw_memories_for_consolidation", usual.max_chosen, CHOSEN_RANGE),
        sqlite_home=value(config, "sqlite_home", ""),
    )
