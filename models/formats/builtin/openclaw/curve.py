"""How a dated note fades in search, and which items are due for promotion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import Categories, Floats, Ints, Mask
from ebbscope.models.core.instants import DAY, NEVER, NO_TIME
from ebbscope.models.core.snapshot import Curve, Parameter, Risk, Snapshot, StateAtTime, Upcoming

from .constants import HALF_LIFE_DAYS, Gates
from .recall_log import LogEntry

SCORE = "promotion_score"
IS_DUE = "promotion_due"


@dataclass(eq=False)
class NoteCurve(Curve):
    """The curve of one snapshot."""

    fades_from: Ints
    """NO_TIME where an item does not fade."""
    rows_of_entries: Mapping[LogEntry, Sequence[int]]
    in_untrusted_note: Mask
    gates: Gates
    half_life_days: float = HALF_LIFE_DAYS

    def __post_init__(self) -> None:
        gates = self.gates
        age, recency = gates.max_age_days, gates.recency_half_life
        self.parameters = (
            Parameter("promotion-bar", "Score to promote", gates.min_score, 0.0, 1.0),
            Parameter("signals", "Signals to promote", gates.min_signals, 0, max(20, gates.min_signals), "signals"),
            Parameter("queries", "Queries to promote", gates.min_queries, 0, max(20, gates.min_queries), "queries"),
            Parameter("max-age", "Last recalled within", age, 1.0, max(365.0, age), "days", True),
            Parameter("recency-half-life", "Half-life of a recall", recency, 1.0, max(365.0, recency), "days", True),
            Parameter("half-life", "Half-life of a note", self.half_life_days, 1.0, 365.0, "days", True),
        )

    def what_if(self, values: Mapping[str, float]) -> Curve:
        *gates, half_life_days = (values[parameter.name] for parameter in self.parameters)
        return replace(self, gates=Gates(*gates), half_life_days=half_life_days)

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        start = self.fades_from[rows]
        days = np.where(start == NO_TIME, 0, np.maximum(at - start, 0)) / DAY
        return np.where(snapshot.pruned[rows], np.nan, 0.5 ** (days / self.half_life_days))

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        """A recall does not refresh a note, so its whole past is known."""
        return np.where(at < snapshot.created[rows], np.nan, self.strength(snapshot, rows, at))

    def fields_at(self, snapshot: Snapshot, at: int) -> Mapping[str, NDArray[Any]]:
        score = np.full(len(snapshot), np.nan)
        for entry, rows in self.rows_of_entries.items():
            if entry.signals:
                score[rows] = np.fmax(score[rows], entry.score(at, self.gates))
        return {SCORE: score, IS_DUE: self._due(at)}

    def past_fields(self, snapshot: Snapshot, at: int) -> Mapping[str, NDArray[Any]]:
        return {SCORE: np.full(len(snapshot), np.nan), IS_DUE: np.zeros(len(snapshot), np.bool_)}

    def _due(self, at: int) -> Mask:
        due = np.zeros(len(self.fades_from), np.bool_)
        for entry, rows in self.rows_of_entries.items():
            due[rows] |= entry.is_due(at, self.gates)
        return due

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        return {"promote": self._due(at)}

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        """Without a new recall a score only falls, so what is not due now never will be."""
        what = Categories.repeated("promote", len(rows))
        return Upcoming(what, np.where(state.due["promote"][rows], state.at, NEVER))

    def risks(self, snapshot: Snapshot, at: int) -> tuple[Risk, ...]:
        untrusted = Risk("untrusted-note", "promote", "from an untrusted note", self.in_untrusted_note)
        return *super().risks(snapshot, at), untrusted
