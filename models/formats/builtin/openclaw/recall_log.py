"""The entries of the recall log, read as leniently as OpenClaw reads them, and their promotion score."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ebbscope.models.core.instants import DAY, NO_TIME, from_iso

from .constants import DATED_NOTE, Gates
from .settings import object_at

_PHASE_HALF_LIFE_DAYS = 14
_SESSION_EXCERPT = re.compile(r"(?:^|/)memory/\.dreams/session-corpus/\d{4}-\d\d-\d\d\.(?:md|txt)$")
_CHAT_TURN = re.compile(r"(?:[-*+]\s*)?(?:user|assistant):\s", re.IGNORECASE)
_OWN_OUTPUT = re.compile(
    r"<!--\s*openclaw-memory-promotion:|^(?:[-*+]\s*)?Conversation Summary:"
    r"|\bSession (?:Key\b.{0,260}\bSession ID|ID\b.{0,260}\bSession Key)\b"
    r"|dreaming-narrative[^\]]*\] ?(?:User|Assistant): ?Write a dream diary entry"
    r"|Save important context from this session to the daily memory file\. ?STRICT RULES:"
    r"|\[ ?score=[\d.]+ (?:signals=\d+ )?recalls=\d+ avg=[\d.]+ source=memory/"
    r"|^(?=.{0,200}?(?:\b(?:Candidate|Reflections?):|# Reflections?\b))(?=.*\bconfidence: ?\d)"
    r"(?=.*\bevidence: ?memory/)(?:(?=.*\bstatus: ?staged\b)(?=.*\brecalls: ?\d)|(?=.*\bnote: ?reflection\b))",
    re.IGNORECASE,
)


def collapsed(text: str) -> str:
    return " ".join(text.replace("\ufeff", " ").split())


def number(value: Any) -> float:
    """As JavaScript converts it, with NaN for what is no finite number."""
    with suppress(ValueError, TypeError, OverflowError):
        if math.isfinite(found := float(value or 0)):
            return found
    return math.nan


def _count(value: Any) -> int:
    return int(found) if (found := number(value)) > 0 else 0


def _texts(value: Any) -> list[str]:
    return [each.strip() for each in value if isinstance(each, str) and each.strip()] if isinstance(value, list) else []


def log_path(value: Any) -> str:
    return value.replace("\\", "/").removeprefix("./") if isinstance(value, str) else ""


def _within_0_and_1(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _faded(since: int, at: int, half_life_days: float) -> float:
    return float(0.5 ** (max(at - since, 0) / DAY / half_life_days))


class Term(NamedTuple):
    """One term of the score."""

    name: str
    weight: float
    value: float
    """From 0 to 1."""


@dataclass(frozen=True)
class LogEntry:
    """What search has recorded about some lines of a note."""

    key: str
    path: str
    first_line: int
    last_line: int
    snippet: str
    values: Mapping[str, Any] = field(hash=False)
    phase: Mapping[str, Any] = field(hash=False)

    @cached_property
    def recalls(self) -> int:
        return _count(self.values.get("recallCount"))

    @cached_property
    def signals(self) -> int:
        return self.recalls + _count(self.values.get("dailyCount")) + _count(self.values.get("groundedCount"))

    @cached_property
    def queries(self) -> int:
        hashes = self.values.get("userQueryHashes")
        if not isinstance(hashes, list) and self.signals == self.recalls:
            hashes = self.values.get("queryHashes")
        return min(len(set(_texts(hashes))), 32)

    @cached_property
    def average(self) -> float:
        total = number(self.values.get("totalScore"))
        return _within_0_and_1(total / max(self.signals, 1)) if total > 0 else 0.0

    @cached_property
    def last_recalled(self) -> int:
        return from_iso(self.values.get("lastRecalledAt"))

    @cached_property
    def days(self) -> list[str]:
        days = _texts(self.values.get("recallDays"))
        return [day[:10] for day in days if re.match(r"\d{4}-\d\d-\d\d", day)][-16:]

    @cached_property
    def tags(self) -> list[str]:
        """OpenClaw always writes them. Where they are missing it derives them, and this comes close to that."""
        tags = self.values.get("conceptTags")
        found = _texts(tags) if isinstance(tags, list) else re.findall(r"[^\W\d_]{4,}", self.snippet)
        return list(dict.fromkeys(tag.lower() for tag in found))[:8]

    @property
    def promoted_at(self) -> str:
        return found if isinstance(found := self.values.get("promotedAt"), str) else ""

    @property
    def origin(self) -> str:
        """Empty in a log from before OpenClaw recorded it."""
        if not isinstance(provenance := self.values.get("provenance"), dict):
            return ""
        return str(found) if (found := provenance.get("originClass")) in ("owner", "agent", "system") else "untrusted"

    @cached_property
    def is_of_dated_note(self) -> bool:
        path = self.path if "/" in self.path else f"memory/{self.path}"
        return bool(DATED_NOTE.search(path) or _SESSION_EXCERPT.search(path)) and "memory/dreaming/" not in path

    def age_in_days(self, at: int) -> float:
        """A time that cannot be read counts as now."""
        return 0.0 if self.last_recalled == NO_TIME else max(at - self.last_recalled, 0) / DAY

    @cached_property
    def _spread(self) -> float:
        days = [day for day in map(from_iso, self.days) if day != NO_TIME]
        if len(days) < 2:
            return 0.2 if self.days else 0.0
        return 0.55 * _within_0_and_1(math.log(len(days), 5)) + 0.45 * _within_0_and_1(
            (max(days) - min(days)) / (7 * DAY)
        )

    def _phase_value(self, hits_key: str, time_key: str, at: int) -> float:
        if not self.phase or (last := from_iso(self.phase.get(time_key))) == NO_TIME:
            return 0.0
        return _within_0_and_1(math.log(1 + _count(self.phase.get(hits_key)), 7)) * _faded(
            last, at, _PHASE_HALF_LIFE_DAYS
        )

    def terms(self, at: int, gates: Gates) -> list[Term]:
        return [
            Term("Relevance", 0.30, self.average),
            Term("Frequency", 0.24, _within_0_and_1(math.log(1 + self.signals, 11))),
            Term("Different queries", 0.15, _within_0_and_1(self.queries / 5)),
            Term("Recency", 0.15, 0.5 ** (self.age_in_days(at) / gates.recency_half_life)),
            Term(
                "Spread over days",
                0.10,
                max(self._spread, _within_0_and_1(_count(self.values.get("groundedCount")) / 3)),
            ),
            Term("Concept tags", 0.06, _within_0_and_1(len(self.tags) / 6)),
            Term("Light sleep", 0.06, self._phase_value("lightHits", "lastLightAt", at)),
            Term("REM sleep", 0.09, self._phase_value("remHits", "lastRemAt", at)),
        ]

    def score(self, at: int, gates: Gates) -> float:
        return _within_0_and_1(sum(term.weight * term.value for term in self.terms(at, gates)))

    def passes(self, at: int, gates: Gates) -> dict[str, bool]:
        """Whether it meets each condition for promotion."""
        return {
            "score": self.score(at, gates) >= gates.min_score,
            "signals": self.signals >= max(gates.min_signals, 1),
            "queries": self.queries >= gates.min_queries,
            "age": self.age_in_days(at) <= gates.max_age_days,
            "origin": self.origin not in ("untrusted", "system"),
            "new": not self.promoted_at,
            "dated": self.is_of_dated_note,
        }

    def is_due(self, at: int, gates: Gates) -> bool:
        return all(self.passes(at, gates).values())


def best_of(entries: Iterable[LogEntry], at: int, gates: Gates) -> LogEntry | None:
    """The entry that OpenClaw would promote first, or else the one with the highest score."""
    return max(entries, key=lambda entry: (entry.is_due(at, gates), entry.score(at, gates)), default=None)


def log_entries(recalls: Mapping[str, Any], phases: Mapping[str, Any]) -> list[LogEntry]:
    """Without those that OpenClaw skips: the malformed, chat turns and its own output."""
    entries = []
    for key, stored in recalls.items():
        values = object_at(stored)
        path, lines = log_path(values.get("path")), [number(values.get(name, "?")) for name in ("startLine", "endLine")]
        snippet = collapsed(text) if isinstance(text := values.get("snippet"), str) else ""
        is_valid = path and values.get("source") == "memory" and all(line.is_integer() for line in lines)
        is_chat = _CHAT_TURN.match(snippet) and not _SESSION_EXCERPT.search(path)
        if is_valid and not is_chat and not _OWN_OUTPUT.search(snippet):
            entries.append(LogEntry(key, path, int(lines[0]), int(lines[1]), snippet, values, object_at(phases, key)))
    return entries
