"""wayneblacktea's strength and its daily job, over columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core import ids
from ebbscope.models.core.arrays import NO_ROWS, ROWS_IN_CACHE, Categories, Floats, Ints, Mask, cache_slices
from ebbscope.models.core.edits import Row, Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import DAY, NEVER, NO_TIME, YEAR
from ebbscope.models.core.snapshot import Curve, Parameter, Snapshot, StateAtTime, Upcoming
from ebbscope.models.core.wording import one_line
from ebbscope.models.curves import ebbinghaus
from ebbscope.models.formats.common.table_pages import numbers

from .schema import CURVE_COLUMNS, DEFAULT_LAMBDA, MINIMUM_AGE, PINNED_LAMBDA, THRESHOLD
from .timestamps import are_present, read_creation, read_times


def _creation(values: Sequence[Value], is_sqlite: bool) -> tuple[Ints, Ints]:
    """When each row was made, and the first cutoff that counts it as older."""
    if is_sqlite:
        return read_creation(values)
    created = read_times(values)
    return created, np.where(created == NO_TIME, NEVER, created + 1)


@dataclass(frozen=True, eq=False)
class DecayColumns:
    """The columns that decide each row's strength. Rows without a curve have NaN for their numbers."""

    created: Ints
    old_from: Ints
    """From when the daily job counts the row as old enough; NEVER for a row that it does not take."""
    anchor: Ints
    """The last recall, or else the creation. The age in the formula counts from it."""
    importance: Floats
    recalls: Floats
    base_lambda: Floats
    """As it is stored."""
    rate: Floats
    peak: Floats
    archived: Mask
    expires: Mask
    """True for an atom, which the daily job deletes for its age alone."""
    is_sqlite: bool
    """On SQLite a negative age counts as 0, a base_lambda of 0 or less as the default, and times compare as text."""
    threshold: float = THRESHOLD

    @classmethod
    def of_curves(
        cls,
        created_at: Sequence[Value],
        importance: Sequence[Value],
        base_lambda: Sequence[Value],
        recall_count: Sequence[Value],
        last_recalled_at: Sequence[Value],
        archived_at: Sequence[Value],
        is_sqlite: bool,
    ) -> "DecayColumns":
        (created, cutoffs), recalled = _creation(created_at, is_sqlite), read_times(last_recalled_at)
        weight, lambdas, recalls = numbers(importance), numbers(base_lambda), numbers(recall_count)
        rate = ebbinghaus.decay_rate(np.where((lambdas <= 0) & is_sqlite, DEFAULT_LAMBDA, lambdas), weight)
        archived = are_present(archived_at)
        old_from = np.where(archived, NEVER, cutoffs + MINIMUM_AGE)
        anchor = np.where(recalled != NO_TIME, recalled, created)
        peak = ebbinghaus.peak(weight, recalls)
        expires = np.zeros_like(archived)
        return cls(created, old_from, anchor, weight, recalls, lambdas, rate, peak, archived, expires, is_sqlite)

    @classmethod
    def of_dates(
        cls, created_at: Sequence[Value], is_sqlite: bool, expires: bool, archived: bool = False
    ) -> "DecayColumns":
        created, cutoffs = _creation(created_at, is_sqlite)
        size = len(created)
        old_from, none = cutoffs + MINIMUM_AGE if expires else np.full(size, NEVER), np.full(size, np.nan)
        flags = np.full(size, archived), np.full(size, expires)
        return cls(created, old_from, created, none, none, none, none, none, *flags, is_sqlite)

    @classmethod
    def of_rows(cls, rows: Sequence[Row], is_sqlite: bool) -> "DecayColumns":
        return cls.of_curves(is_sqlite=is_sqlite, **{name: [row[name] for row in rows] for name in CURVE_COLUMNS})

    @classmethod
    def of_columns(cls, columns: Mapping[str, Any], is_sqlite: bool) -> "DecayColumns":
        return cls(**{name: columns[column] for name, column in _COLUMNS.items()}, is_sqlite=is_sqlite)

    def columns(self) -> dict[str, Any]:
        """Its arrays, under the names that a snapshot uses."""
        return {column: getattr(self, name) for name, column in _COLUMNS.items()}

    def __getitem__(self, rows: Ints | slice) -> "DecayColumns":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def what_if(self, usual_lambda: float, threshold: float, minimum_age: int) -> "DecayColumns":
        """Every row's rate changes in proportion to the usual one."""
        old_from = np.where(self.old_from < NEVER, self.old_from + (minimum_age - MINIMUM_AGE), NEVER)
        return replace(self, rate=self.rate * (usual_lambda / DEFAULT_LAMBDA), old_from=old_from, threshold=threshold)

    @property
    def has_pinned_rate(self) -> Mask:
        return (self.base_lambda > 0) & (self.base_lambda <= PINNED_LAMBDA)

    def age_days(self, at: int | Ints) -> Floats:
        """For a column of instants, by instant and row. wayneblacktea takes no readable anchor as age 0."""
        age = (at - self.anchor).astype(np.float64)
        age /= DAY
        age[((age < 0) & self.is_sqlite) | (self.anchor == NO_TIME)] = 0
        return age

    def strength(self, at: int | Ints) -> Floats:
        if len(self.peak) <= ROWS_IN_CACHE:
            return ebbinghaus.strength(self.peak, self.rate, self.age_days(at))
        values = np.empty(np.broadcast_shapes(np.shape(at), self.peak.shape))
        for rows in cache_slices(len(self.peak)):
            values[..., rows] = self[rows].strength(at)
        return values

    def due(self, at: int, strength: Floats) -> Mask:
        return (self.old_from <= at) & (self.expires | (strength < self.threshold))

    def weak_from(self) -> Ints:
        """From when strength is below the threshold."""
        days = ebbinghaus.days_until_below(self.threshold, self.peak, self.rate)
        soon = (days * DAY < 5000 * YEAR) & (self.anchor != NO_TIME)
        crossing = self.anchor + (np.where(soon & (days > 0), days, 0) * DAY).astype(np.int64) + 1
        return np.where(days < 0, NO_TIME, np.where(soon, crossing, NEVER))

    def due_from(self) -> Ints:
        return np.minimum(np.where(self.expires, self.old_from, np.maximum(self.old_from, self.weak_from())), NEVER)


_RENAMED = {"anchor": "seen", "archived": "pruned", "recalls": "recall_count"}
_COLUMNS = {
    column.name: _RENAMED.get(column.name, column.name)
    for column in fields(DecayColumns)
    if column.name not in ("is_sqlite", "threshold")
}
_PARAMETERS = (
    Parameter("rate", "Decay rate", DEFAULT_LAMBDA, 0.001, 1.0, "a day", is_logarithmic=True),
    Parameter("below", "Prune below", THRESHOLD, 0.001, 1.0, is_logarithmic=True),
    Parameter("older-than", "Prune older than", MINIMUM_AGE / DAY, 0.0, 730.0, "days"),
)


class WayneblackteaCurve(Curve):
    """An item is due when wayneblacktea's daily job would archive or delete it."""

    def __init__(self, decay: DecayColumns, has_decay: bool = True) -> None:
        self.decay = decay
        self.parameters = _PARAMETERS if has_decay else ()

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return self.decay[rows].strength(at)

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        return {"prune": self.decay.due(at, strength)}

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        when = self.decay[rows].due_from()
        when = np.where(state.due["prune"][rows], state.at, np.where(when > state.at, when, NEVER))
        return Upcoming(Categories.repeated("prune", len(when)), when)

    def what_if(self, values: Mapping[str, float]) -> Curve:
        minimum_age = round(values["older-than"] * DAY)
        return WayneblackteaCurve(self.decay.what_if(values["rate"], values["below"], minimum_age))

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return np.where(snapshot.seen[rows] == NO_TIME, np.nan, super().past_strength(snapshot, rows, at))

    def past_fields(self, snapshot: Snapshot, at: int) -> Mapping[str, NDArray[Any]]:
        is_unknown = (snapshot.seen > at) | (snapshot.seen == NO_TIME)
        return {"recall_count": np.where(is_unknown, np.nan, self.decay.recalls)}

    def events(self, snapshot: Snapshot, row: int) -> Ints:
        anchor = self.decay.anchor[row : row + 1]
        return NO_ROWS if anchor[0] == NO_TIME or np.isnan(self.decay.peak[row]) else anchor

    def selected_by(self, snapshot: Snapshot, action: str, options: Mapping[str, Any], at: int) -> Mask:
        """The only such option is the workspace. Its id may be shortened."""
        workspaces: Categories = snapshot.stored.columns["workspace"]
        name, known = options["workspace"], workspaces.labels
        matches = [name] if name in known else [label for label in known if ids.stands_for(name, label)]
        if len(matches) != 1:
            names = one_line(", ".join(filter(None, known)) or "none")
            raise EbbscopeError(f"“{name}” does not name one workspace. This store has: {names}.")
        return workspaces.matching(*matches)


def decay_columns_of(snapshot: Snapshot) -> DecayColumns:
    assert isinstance(snapshot.curve, WayneblackteaCurve)
    return snapshot.curve.decay
