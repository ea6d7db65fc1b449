"""Describes which column of a table plays which role, in plain values that the user corrects one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ebbscope.models.core.wording import one_line

ROLES = {
    "id": "Id",
    "text": "Text",
    "created": "Created",
    "seen": "Last used",
    "importance": "Importance",
    "count": "Use count",
    "tags": "Tags",
    "group": "Belongs to",
    "deleted": "Deleted",
    "outdated": "Outdated",
}
NEEDED = ("id", "text")
TIMES = ("created", "seen")


class CurveChoice(NamedTuple):
    """A curve that the wizard offers."""

    title: str
    about: str
    parameter: str = ""
    """The parameter that the wizard lets the user set, in days."""


CURVES = {
    "half-life": CurveChoice("Half-life", "halves every {days} days", "half_life"),
    "power-law": CurveChoice("Power law", "loses a tenth in {days} days, then fades ever more slowly", "stability"),
    "staircase": CurveChoice("Staircase", "drops by 5% every {days} days", "period"),
    "ebbinghaus": CurveChoice(
        "Weighted exponential", "fades within weeks, more slowly for an important or often used item"
    ),
}
MAX_DAYS = 3650
_TIME_UNITS = {
    "time": "text, or a Unix time in any unit",
    "seconds": "seconds",
    "milliseconds": "milliseconds",
    "microseconds": "microseconds",
    "nanoseconds": "nanoseconds",
    "julian": "Julian days",
}
SCALES = (1, 2, 3, 5, 10, 100, 1000)
SEPARATORS = {"commas": ",", "spaces": " ", "semicolons": ";", "bars": "|"}
READINGS: Mapping[str, Mapping[str, str]] = {
    "created": _TIME_UNITS,
    "seen": _TIME_UNITS,
    "importance": {str(maximum): f"0 to {maximum}" for maximum in SCALES},
    "tags": {"json": "JSON array", **{name: name for name in SEPARATORS}},
}
"""How the values of a role can be spelled, with what to call each way."""


class Source(NamedTuple):
    """A column, or a key of the JSON in it."""

    column: str
    keys: tuple[str, ...] = ()
    needs_decoding: bool = False
    """The keys are in JSONB, in a Python dict or in JSON that was encoded twice, which SQLite cannot read as JSON."""

    @property
    def label(self) -> str:
        return one_line(" › ".join((self.column, *self.keys)), 80) or "(no name)"


@dataclass(frozen=True)
class Choice:
    """One way to fill a role."""

    sources: tuple[Source, ...]
    """The parts of an id, or else alternatives, of which the first with a value counts."""
    reading: str = ""
    """One of the role's `READINGS`. For deleted: `set`, `true`, `false` or `words`."""
    words: tuple[str, ...] = ()
    """Where the values are words: the levels of importance from the lowest, or those that mean deleted."""
    marks: tuple[str, str] | None = None
    """SQL for what a deleted row holds there, and for what the others hold."""
    spellings: tuple[str, ...] = ()
    """SQL for each way in which the column says "never" or "false", where it has several."""
    is_spelled_out: bool = False
    """Its numbers are stored as text."""
    is_encoded: bool = False
    """Some of its texts are JSON or the like, and must be decoded to be read."""
    expression: str = ""
    """Its whole SQL, where that does not follow from the rest."""

    @property
    def label(self) -> str:
        names = ", ".join(source.label for source in self.sources)
        if self.reading == "words":
            return one_line(f"{names} is {' or '.join(self.words)}", 80)
        return f"{names} is {self.reading}" if self.reading in ("set", "true", "false") else names


class Fit(NamedTuple):
    """How well a choice fits a role. A higher score is better."""

    score: float
    choice: Choice


MIN_SCORE = 1.0
"""A role is left empty unless something fits it this well."""
UNSUITABLE = -20.0


@dataclass(frozen=True)
class TableMapping:
    """All that the wizard needs to write a profile for one table."""

    table: str
    columns: tuple[str, ...]
    chosen: Mapping[str, Choice]
    """The choice for each role. A role that no column plays is left out."""
    candidates: Mapping[str, tuple[Choice, ...]]
    """The possible choices for each role, the likeliest first."""
    is_view: bool = False
    dependents: tuple[Mapping[str, Any], ...] = ()
    """What the table's foreign keys delete with a row, as a profile's `also_delete`."""
    curve: str = "half-life"
    """One of `CURVES`, or empty for none. It is only ever an estimate."""
    days: int = 30
    actions: frozenset[str] = frozenset()
    doubts: tuple[str, ...] = ()
    """A sentence for each part of the guess that may be wrong."""

    @property
    def caution(self) -> str:
        return " ".join(("The guess is unsure.", *self.doubts)) if self.doubts else ""

    @property
    def has_time(self) -> bool:
        return any(role in self.chosen for role in TIMES)

    def with_choice(self, role: str, choice: Choice | None) -> "TableMapping":
        others = {name: other for name, other in self.chosen.items() if name != role}
        return replace(self, chosen=others | {role: choice} if choice else others)
