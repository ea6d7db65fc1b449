"""Tells from a column's values whether they are times, numbers, ids, prose or tags."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from ebbscope.models.profiles.errors import is_finite_number

from .mapping import SEPARATORS

_FIRST_SECOND, _LAST_SECOND = 946_684_800, 4_102_444_800  # the years 2000 to 2099
_UNITS = {
    "seconds": (0, 1),
    "milliseconds": (0, 1e-3),
    "microseconds": (0, 1e-6),
    "nanoseconds": (0, 1e-9),
    "julian": (2_440_587.5, 86_400),
}
"""Each unit's value at the start of 1970, and its length in seconds."""
_TEXT_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?(?=$|[Z+ -])", re.ASCII)
_NUMBER = re.compile(r"-?\d{1,20}(\.\d+)?", re.ASCII)
_TOKEN = re.compile(r"(?=.*\d)[\w.:/+=-]{12,}", re.ASCII)
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af\u0e00-\u0e7f]{1,2}|[^\W\d_]{2,}")
_PLACEHOLDER = re.compile(r"(0|-1)(\.0)?|none|null|nil|undefined|(0000|0001|9999)-.*|1970-01-01.*", re.IGNORECASE)
_MOSTLY = 0.8
_LEVELS = ("trivial", "lowest", "low", "minor", "normal", "medium", "moderate", "high", "major", "highest", "critical")


def mostly(tests: Sequence[object]) -> bool:
    return bool(tests) and sum(map(bool, tests)) >= _MOSTLY * len(tests)


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value) else None
    return float(value) if is_finite_number(value) else None


def numbers(values: Sequence[Any]) -> list[float]:
    """The values as numbers, or nothing unless nearly all of them are numbers."""
    found = [number for number in map(as_number, values) if number is not None]
    return found if len(found) >= _MOSTLY * len(values) else []


def _as_time(value: Any) -> tuple[str, float] | None:
    if (number := as_number(value)) is not None:
        for unit, (zero, seconds_each) in _UNITS.items():
            if _FIRST_SECOND <= (seconds := (number - zero) * seconds_each) < _LAST_SECOND:
                return unit, seconds
        return None
    if isinstance(value, str) and len(value) < 60 and (match := _TEXT_TIME.match(value)):
        try:
            return "time", datetime.fromisoformat(match[0]).replace(tzinfo=UTC).timestamp()
        except ValueError:
            return None
    return None


def times(values: Sequence[Any]) -> tuple[str, list[float]]:
    """Their unit and the seconds since 1970, or nothing if these are not times. A zero stands for never."""
    found = [_as_time(value) for value in values if value not in (0, -1, "0")]
    if not mostly(found):
        return "", []
    units = {time[0] for time in found if time}
    return units.pop() if len(units) == 1 else "time", [time[1] for time in found if time]


def is_placeholder(value: Any) -> bool:
    """Whether a value is what programs write for "never" or "none" in place of NULL."""
    return value is not None and bool(_PLACEHOLDER.fullmatch(str(value)))


def variety(values: Sequence[Any]) -> float:
    return len({str(value) for value in values}) / max(len(values), 1)


def are_categories(texts: Sequence[str]) -> bool:
    """Whether the texts are a few short labels that repeat."""
    labels = set(texts)
    return 2 * len(labels) <= len(texts) and all(len(label) <= 30 and label.count(" ") < 3 for label in labels)


def are_tokens(values: Sequence[Any]) -> bool:
    """Whether the values look like hashes or UUIDs."""
    return mostly([isinstance(value, str) and _TOKEN.fullmatch(value) for value in values])


def prose(values: Sequence[Any]) -> float:
    """Scores from 0 to 1 how much the values read like distinct sentences."""

    def of_one(value: Any) -> float:
        if not isinstance(value, str) or _as_time(value) or (value.isascii() and " " not in value.strip()):
            return 0
        words = _WORD.findall(start := value[:300])
        return min(len(words) / 6, 1) * min(1.5 * sum(map(len, words)) / len(start), 1)

    return fmean(map(of_one, values)) * math.sqrt(variety(values)) if values else 0


def tag_spelling(values: Sequence[Any]) -> str:
    """How the values spell a list of tags. It is empty if they cannot be lists of short words."""
    if mostly([isinstance(value, list) for value in values]):
        inner = [tag for value in values if isinstance(value, list) for tag in value]
        return "json" if all(isinstance(tag, str) and len(tag) <= 60 for tag in inner) else ""
    if not mostly([isinstance(value, str) for value in values]):
        return ""
    texts = [value for value in values if isinstance(value, str)]
    uses = {name: sum(mark in text for text in texts) for name, mark in SEPARATORS.items() if mark != " "}
    name = max(uses, key=uses.__getitem__)
    if not uses[name] and any(" " in text for text in texts):
        name = "spaces"
    return name if mostly([len(tag) <= 40 for text in texts for tag in text.split(SEPARATORS[name])]) else ""


def levels(values: Sequence[Any]) -> tuple[str, ...]:
    """The levels of importance, the lowest first, if the values are words such as low and high."""
    found = {value.lower() for value in values if isinstance(value, str)}
    if not mostly([isinstance(value, str) and value.lower() in _LEVELS for value in values]):
        return ()
    return tuple(level for level in _LEVELS if level in found | {"low", "high"})
