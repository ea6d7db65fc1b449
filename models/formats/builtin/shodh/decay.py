"""shodh's salience, which falls in steps with a memory's age."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import Categories, Floats, Ints
from ebbscope.models.core.instants import DAY, HOUR, NEVER
from ebbscope.models.core.snapshot import Curve, Parameter, Risk, Snapshot, StateAtTime, Upcoming
from ebbscope.models.curves import hybrid
from ebbscope.models.curves.salience import STEP_DAYS, salience

_FIRST_DAYS = np.array((0, *STEP_DAYS))
"""The age at which each level of recency starts."""


@dataclass(frozen=True, eq=False)
class Salience(Curve):
    """The curve of one snapshot. Nothing becomes due by it, since shodh only ranks by salience."""

    importance: Floats
    accesses: Floats
    changed: Ints
    """The last access or revision. Before it, the importance and the count are unknown."""
    step_days: tuple[int, ...] = STEP_DAYS

    parameters = (Parameter("speed", "Speed of fading", 1.0, 0.1, 10.0, "×", is_logarithmic=True),)

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        level = np.searchsorted(self.step_days, (at - snapshot.created[rows]) // DAY, side="right")
        return salience(_FIRST_DAYS[level], self.importance[rows], self.accesses[rows])

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return np.where(at < self.changed[rows], np.nan, self.strength(snapshot, rows, at))

    def past_fields(self, snapshot: Snapshot, at: int) -> Mapping[str, NDArray[Any]]:
        fields = {"importance": self.importance, "access_count": self.accesses}
        return {name: np.where(at < self.changed, np.nan, values) for name, values in fields.items()}

    def second_strength(self, snapshot: Snapshot, rows: Ints, at: Ints) -> Floats:
        """It starts from the salience at the last access or revision, so that the two curves start together."""
        start = self.changed[rows]
        values = self.strength(snapshot, rows, start) * hybrid.retention((at - start) / HOUR)
        return np.where(at < start, np.nan, values)

    def _falls(self, snapshot: Snapshot, rows: Ints) -> Ints:
        """By step and row: when the salience falls, or NEVER where the cap of 1 hides that step."""
        steps = snapshot.created[rows] + np.array(self.step_days)[:, None] * DAY
        return np.where(self.strength(snapshot, rows, steps) < self.strength(snapshot, rows, steps - 1), steps, NEVER)

    def events(self, snapshot: Snapshot, row: int) -> Ints:
        """The last access comes first."""
        falls = self._falls(snapshot, np.array([row]))[:, 0]
        return np.concatenate([snapshot.seen[row : row + 1], falls[(falls > self.changed[row]) & (falls < NEVER)]])

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        falls = self._falls(snapshot, rows)
        when = np.where((falls > state.at) & ~snapshot.pruned[rows], falls, NEVER).min(axis=0)
        return Upcoming(Categories.repeated("falls", len(rows)), when)

    def risks(self, snapshot: Snapshot, at: int) -> tuple[Risk, ...]:
        """Neither shodh nor Ebbscope prunes here."""
        return ()

    def what_if(self, values: Mapping[str, float]) -> "Salience":
        return replace(self, step_days=tuple(math.ceil(days / values["speed"]) for days in STEP_DAYS))
