"""What an agent loads at its next start: the files, their limits, and which items fit."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from .arrays import Categories, Ints, Mask
from .ids import Name
from .wording import listed

Load = Literal["loaded", "cut", "hidden", "on demand", "off"]
"""An item is loaded whole, is wholly or partly past a limit, is in a file that another file hides, is loaded only when
the agent needs it, or is left out for another reason, such as a setting."""
LOAD_RANKS: Mapping[Load, int] = {"off": 1, "hidden": 2, "cut": 3, "on demand": 4, "loaded": 5}
"""The higher, the more surely the agent gets the item."""

IN_PROMPT = "in_prompt"
NEXT_PROMPT = "next_prompt"
"""The key of the field that has each item's mark. Every store with a prompt gets it."""
PAST_THE_CUT = "past-the-cut"
"""The code of the finding."""
MARKS = ("", "left out", "hidden", "cut", "leaves", "on demand", "loaded", "enters")
"""What the table says about an item. Where agents or files differ, the last of these that applies is shown."""
LOADED = ("loaded", "enters")
NEVER_SEEN = ("left out", "hidden", "cut", "leaves")


class Size(NamedTuple):
    """An amount, counted as the agent counts it."""

    used: int
    unit: str
    """In the plural, such as "lines", "characters" or "bytes"."""
    limit: int | None = None

    @property
    def share(self) -> float | None:
        """How full it is, where 1 is the limit."""
        return None if self.limit is None else self.used / self.limit if self.limit > 0 else 1.0 + self.used


class PromptEntry(NamedTuple):
    """One item's place in a prompt."""

    id: str
    kind: str
    size: int
    """What it costs, in the unit of its file's first size."""
    load: Load = "loaded"
    line: int | None = None
    """Where it starts in its file, counted from 1."""
    note: str = ""
    """What else to know about it, in a sentence, such as why it is left out if its file's note does not say."""
    change: Literal["", "enters", "leaves"] = ""
    """Where the agent's start itself changes the store: whether that puts the item into the prompt or takes it out."""
    text: str = ""
    """What the agent reads, if that can differ from the item's text."""

    @property
    def name(self) -> Name:
        return self.kind, self.id

    @property
    def mark(self) -> str:
        return self.change or ("left out" if self.load == "off" else self.load)


@dataclass(frozen=True)
class PromptFile:
    """One file, or one part of a prompt that has a limit of its own."""

    name: str
    sizes: tuple[Size, ...]
    """One for each limit that it has. A file without a limit has one size without one."""
    entries: tuple[PromptEntry, ...] = ()
    path: Path | None = None
    load: Load = "loaded"
    """It is "cut" if any of it is."""
    lost_lines: tuple[int, int] | None = None
    """The first and the last line that the cut takes, wholly or partly, counted from 1."""
    note: str = ""
    """Why it is cut or left out, or what its limit does, in a sentence or two."""
    target_name: str = ""
    """If it is reached through a link: the name of the file that holds the entries."""


@dataclass(frozen=True)
class Prompt:
    """What one agent loads. Its files are in the order of loading, and include those that it leaves out."""

    agent: str
    files: tuple[PromptFile, ...]
    total: Size | None = None
    """Where the files share a limit."""
    note: str = ""
    json_lists: Mapping[str, tuple[PromptEntry, ...]] = field(default_factory=dict)
    """Further lists for `prompt --json`, by their keys."""

    @cached_property
    def entries(self) -> list[tuple[PromptFile, PromptEntry]]:
        return [(file, entry) for file in self.files for entry in file.entries]

    @cached_property
    def by_item(self) -> dict[Name, PromptEntry]:
        """One entry for each item. Of an item in several places, it is the one that the agent sees the most of."""
        found: dict[Name, PromptEntry] = {}
        for _, entry in self.entries:
            if (other := found.get(entry.name)) is None or MARKS.index(entry.mark) > MARKS.index(other.mark):
                found[entry.name] = entry
        return found

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(entry.mark for entry in self.by_item.values())

    def count(self, *marks: str) -> int:
        """The number of items that have one of these marks."""
        return sum(self._counts[mark] for mark in marks)

    def loaded_ids(self) -> set[str]:
        return {entry.id for file in self.files for entry in file.entries if entry.load == "loaded"}


def loads_by_item(prompts: Iterable[Prompt]) -> dict[tuple[str, str], dict[str, Load]]:
    """By kind and id, what each agent does with an item. Of several ways to one item, the best counts."""
    found: dict[tuple[str, str], dict[str, Load]] = {}
    for prompt in prompts:
        for entry in (entry for file in prompt.files for entry in file.entries):
            loads = found.setdefault((entry.kind, entry.id), {})
            loads[prompt.agent] = max(loads.get(prompt.agent, "off"), entry.load, key=LOAD_RANKS.__getitem__)
    return found


def who_loads(loads: dict[str, Load]) -> str:
    """Such as "loaded by Codex, and by Claude Code on demand"."""
    always, on_demand = ([name for name, load in loads.items() if load == how] for how in ("loaded", "on demand"))
    parts = [f"by {listed(always)}"] if always else []
    parts += [f"by {listed(on_demand)} on demand"] if on_demand else []
    if parts:
        return f"loaded {', and '.join(parts)}"
    return "loaded by no agent" if loads else "in no prompt at an agent's start"


class Budget:
    """The prompts of all agents at one start, joined with the rows of a snapshot."""

    def __init__(self, prompts: tuple[Prompt, ...], row_count: int, find: Callable[[Sequence[Name]], Ints]) -> None:
        self.prompts = prompts
        self.rows = [find([entry.name for _, entry in prompt.entries]) for prompt in prompts]
        """For each prompt, the row of each of its `entries`, or -1."""
        codes = np.zeros(row_count, np.int8)
        for prompt, rows in zip(prompts, self.rows, strict=True):
            own = np.array([MARKS.index(entry.mark) for _, entry in prompt.entries], np.int8)
            np.maximum.at(codes, rows[rows >= 0], own[rows >= 0])
        self.marks = Categories(codes, MARKS)

    @cached_property
    def loaded(self) -> Mask:
        """The items that at least one agent loads whole."""
        return self.marks.matching(*LOADED)

    @cached_property
    def never_seen(self) -> Mask:
        """The items that are meant for a prompt, and that no agent loads, not even on demand."""
        return self.marks.matching(*NEVER_SEEN)

    def places_of(self, row: int) -> list[tuple[Prompt, PromptFile, PromptEntry]]:
        return [
            (prompt, *prompt.entries[place])
            for prompt, rows in zip(self.prompts, self.rows, strict=True)
            for place in np.flatnonzero(rows == row).tolist()
        ]


def utf16_length(text: str) -> int:
    """The length that a program in JavaScript sees, in which an emoji counts twice."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2
