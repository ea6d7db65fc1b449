"""The strengths and due dates that a profile's formulas give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Categories, Floats, Ints, Mask, in_pages
from ebbscope.models.core.instants import HOUR, NEVER, SECOND
from ebbscope.models.core.snapshot import Curve, Parameter, Snapshot, StateAtTime, Upcoming
from ebbscope.models.curves.crossing import HORIZON

from .calculation import ALL_ROWS, Constant, Evaluator, truth
from .profile import CREATED, SEEN, STRENGTH, ActionSpec, Profile

_SEARCH_CELLS = 4096
_SEARCH_ROWS = 32_768


def can_take(snapshot: Snapshot, action: str) -> Mask:
    """The items whose status allows an action."""
    return snapshot.pruned if action == "restore" else ~snapshot.pruned


@dataclass(eq=False)
class ProfileCurve(Curve):
    """Evaluates a profile's formulas over the columns of one snapshot.

    `is_estimate` stays False even for an estimated curve, because the user can set a threshold for it. Until then,
    the default formula for what is due selects nothing.
    """

    profile: Profile
    evaluator: Evaluator
    read_at: int

    def __post_init__(self) -> None:
        self._with_due = [spec for spec in self.profile.actions.values() if spec.due]
        calculation, parameters = self.profile.calculation, {}
        needed = calculation.needed_for(STRENGTH, *(spec.due for spec in self._with_due))
        self._parameter_keys: dict[str, str] = {}
        for key, term in calculation.terms.items():
            if key in needed and isinstance(term.value, Constant):
                name = term.name.replace("_", "-")
                name = key if name in self._parameter_keys else name
                self._parameter_keys[name] = key
                parameters[name] = Parameter(name, term.title, *term.value, is_logarithmic=term.value.minimum > 0)
        self.parameters = tuple(parameters.values())

    def what_if(self, values: Mapping[str, float]) -> "ProfileCurve":
        changed = {key: values[name] for name, key in self._parameter_keys.items()}
        return replace(self, evaluator=self.evaluator.with_constants(changed))

    def with_options(self, spec: ActionSpec, options: Mapping[str, Any]) -> Evaluator:
        return self.evaluator.with_constants(
            {key: options[name] for name, key in spec.options.items() if name in options}
        )

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        if self.profile.curve is None:
            return super().strength(snapshot, rows, at)
        values = self.evaluator.values(STRENGTH, rows, at)
        values[np.isinf(values)] = np.nan
        return values

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        known = {STRENGTH: strength.copy()} if self.profile.curve and self._with_due else {}
        if known:  # an infinite strength is shown as missing, but formulas see it as it is
            missing = np.flatnonzero(np.isnan(strength))
            known[STRENGTH][missing] = self.evaluator.values(STRENGTH, missing, at)
        return {
            name: truth(self.evaluator.values(spec.due, ALL_ROWS, at, known)) & can_take(snapshot, name)
            for name, spec in self.profile.actions.items()
            if spec.due
        }

    def selected_by(self, snapshot: Snapshot, action: str, options: Mapping[str, Any], at: int) -> Mask:
        spec = self.profile.actions.get(action)
        if spec is None or not spec.due:
            return super().selected_by(snapshot, action, options, at)
        # In the default formula each option is a test of its own, and one that was not given leaves nothing out.
        unlimited = {"below": np.inf, "older-than": -np.inf} if spec.has_default_due else {}
        selected: Mask = truth(self.with_options(spec, {**unlimited, **options}).values(spec.due, ALL_ROWS, at))
        return selected

    @cached_property
    def _known_from(self) -> Ints:
        """The latest recorded time that each strength rests on. The store does not say what the row held before."""
        needed, columns = self.profile.calculation.needed_for(STRENGTH), self.evaluator.columns
        latest = np.fmax(columns[CREATED], columns[SEEN])
        for column in self.profile.fields:
            if column.is_time and column.key in needed:
                times = columns[column.key]
                latest = np.fmax(latest, np.where(times <= self.read_at, times, np.nan))
        return np.where(np.isnan(latest), self.read_at, latest).astype(np.int64)

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return np.where(at < self._known_from[rows], np.nan, self.strength(snapshot, rows, at))

    def events(self, snapshot: Snapshot, row: int) -> Ints:
        return snapshot.seen[row : row + 1] if snapshot.seen[row] > snapshot.created[row] else NO_ROWS

    def due_from(self, snapshot: Snapshot, spec: ActionSpec, rows: Ints, at: int) -> Ints:
        """Finds when each row first becomes due, from `at` on, by trying an ever finer grid of times."""
        steps = int(np.clip(_SEARCH_CELLS // max(len(rows), 1), 2, 256))
        precision = SECOND if len(rows) <= _SEARCH_ROWS else HOUR
        when = np.full(len(rows), NEVER)
        for places in in_pages(np.flatnonzero(can_take(snapshot, spec.action.name)[rows]), _SEARCH_ROWS):
            times = at + np.r_[0, np.geomspace(HOUR, HORIZON, steps - 1)[:-1], HORIZON].astype(np.int64)
            due = truth(self.evaluator.values(spec.due, rows[places], times[:, None]))
            first = due.argmax(axis=0)
            when[places[due[0]]] = at
            places, low, high = places[first > 0], times[first[first > 0] - 1], times[first[first > 0]]
            each = np.arange(len(places))
            while np.any(high - low > precision):
                grid = low + ((high - low) * np.linspace(0, 1, steps + 1)[:, None]).astype(np.int64)
                due = truth(self.evaluator.values(spec.due, rows[places], grid[1:-1]))
                first = np.where(due.any(axis=0), due.argmax(axis=0), steps - 1)
                low, high = grid[first, each], grid[first + 1, each]
            when[places] = high
        return when

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        if not (specs := [spec for spec in self._with_due if spec.action.name != "decay"]):
            return super().upcoming(snapshot, state, rows)
        times = np.array([self.due_from(snapshot, spec, rows, state.at) for spec in specs])
        names = tuple(spec.action.name for spec in specs)
        return Upcoming(Categories(times.argmin(axis=0), names), times.min(axis=0))


def curve_of(snapshot: Snapshot) -> ProfileCurve:
    assert isinstance(snapshot.curve, ProfileCurve)
    return snapshot.curve
