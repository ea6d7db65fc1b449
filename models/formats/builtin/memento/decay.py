"""How the confidence of relationships falls over time, computed on columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import Categories, Floats, Ints, Mask
from ebbscope.models.core.edits import Row, Value
from ebbscope.models.core.instants import DAY, MILLISECOND, NEVER, NO_TIME, SECOND
from ebbscope.models.core.snapshot import RECENT_DAYS, Curve, Parameter, Risk, Snapshot, StateAtTime, Upcoming
from ebbscope.models.curves import staircase
from ebbscope.models.formats.common.table_pages import Columns, numbers
from ebbscope.models.local_data.marks import Mark

from .factors import documented_factors
from .properties import MISSING, Memory, Traits, first_confidence
from .schema import ENDS, FLOOR, LOW, MEMORY, MONTH, USUAL_FACTOR
from .timestamps import UNREADABLE, instant_sql, read_times

_WHOLE_NUMBER_TOLERANCE = 1e-6
_MAX_MONTHS = 60_000

DECAY_SQL = (
    "confidence",
    "decay_factor",
    "CASE WHEN json_valid(properties) THEN json_extract(properties, '$.confidence') END",
    instant_sql("last_accessed", UNREADABLE),
    instant_sql("created_at"),
)


def decay_values(rows: Sequence[Row]) -> list[list[Any]]:
    """What DECAY_SQL gives, for relationships that have been fetched already."""
    return [
        [row["confidence"] for row in rows],
        [row["decay_factor"] for row in rows],
        [first_confidence(row["properties"]) for row in rows],
        read_times([row["last_accessed"] for row in rows], UNREADABLE),
        read_times([row["created_at"] for row in rows]),
    ]


def decay_columns(values: Sequence[Sequence[Value]]) -> Columns:
    """Turns the values of DECAY_SQL into arrays."""
    stored, factor, first = map(numbers, values[:3])
    clock, created = (np.array(times, np.int64) for times in values[3:])
    return {"stored": stored, "decay_factor": factor, "first": first, "clock": clock, "created": created}


@dataclass(frozen=True, eq=False)
class Confidences:
    """All that decides the confidence of some rows. A NULL is NaN, and so is every number in a memory's row."""

    stored: Floats
    factor: Floats
    clock: Ints
    """The time from which months are counted, which is `last_accessed`. It can be NO_TIME or UNREADABLE."""
    documented_factor: Floats
    rule: Ints
    critical: Mask
    dangling: Mask
    baseline: Floats
    """The last confidence that the row is known to have had with its present `last_accessed`."""
    baseline_at: Ints
    earlier_months: Floats
    """The months of decay that memento had applied when the baseline was written."""

    @classmethod
    def of(cls, columns: Columns, ends: Sequence[NDArray[Any]], written: Iterable[tuple[int, Mark]]) -> "Confidences":
        """`ends` has an array by end and row for each field of `Traits`. `written` has rows with their WRITTEN mark."""
        stored, factor, clock, created = (columns[name] for name in ("stored", "decay_factor", "clock", "created"))
        importances, criticals, temporaries, exist = ends
        critical, temporary, dangling = np.logical_or(*criticals), np.logical_or(*temporaries), ~np.logical_and(*exist)
        documented, rule = documented_factors(factor, importances, critical, temporary)
        baseline = np.where((created != NO_TIME) & (np.abs(clock - created) <= SECOND), columns["first"], np.nan)
        baseline_at, earlier = created.copy(), np.zeros(len(clock))
        for row, mark in written:
            if abs(mark.data["clock"] - int(clock[row])) <= MILLISECOND:
                baseline[row], baseline_at[row] = mark.data["confidence"], mark.at
                earlier[row] = mark.data.get("host_months", 0)
        return cls(stored, factor, clock, documented, rule, critical, dangling, baseline, baseline_at, earlier)

    @classmethod
    def of_rows(cls, rows: Sequence[Row], ends: Mapping[Value, Memory], written: Mapping[Any, Mark]) -> "Confidences":
        traits = chain.from_iterable(ends.get(row[end], MISSING).traits for end in ENDS for row in rows)
        by_end = np.fromiter(traits, np.float64).reshape(len(ENDS), len(rows), len(Traits._fields))
        marks = ((place, written[row["id"]]) for place, row in enumerate(rows) if row["id"] in written)
        return cls.of(decay_columns(decay_values(rows)), list(np.moveaxis(by_end, 2, 0)), marks)

    def __getitem__(self, rows: Ints | slice) -> "Confidences":
        return Confidences(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def has_clock(self) -> Mask:
        return self.clock > UNREADABLE

    @property
    def visited(self) -> Mask:
        """The rows that memento's decay writes, and counts as updated."""
        return (self.stored > FLOOR) & (self.clock > NO_TIME)

    @property
    def decays(self) -> Mask:
        return self.visited & self.has_clock

    @property
    def unprotected(self) -> Mask:
        return self.critical & (self.factor < 1) & (self.clock > NO_TIME)

    def months(self, at: int | Ints) -> Ints:
        """The whole months since the last access, or 0 where there is no such time."""
        months: Ints = staircase.whole_periods(at - at % MILLISECOND - self.clock, MONTH) * self.has_clock
        return months

    def by_memento(self, months: Ints | Floats) -> Floats:
        """The confidence that memento's decay leaves, which may be infinite."""
        decayed = staircase.value(self.stored, np.where(self.has_clock, self.factor, np.nan), months)
        return np.where(self.visited, decayed, self.stored)

    def by_documentation(self, months: Ints | Floats) -> Floats:
        decayed = np.maximum(FLOOR, staircase.value(self.stored, self.documented_factor, np.maximum(months, 0)))
        return np.where(self.decays, decayed, self.stored)

    def strength(self, at: int | Ints) -> Floats:
        values = self.by_memento(self.months(at))
        values[np.isinf(values)] = np.nan
        return values

    def applied_months(self) -> Floats:
        """Infers the months of decay that memento has applied. It is NaN where another change came in between."""
        with np.errstate(all="ignore"):
            months = np.log(self.stored / self.baseline) / np.log(self.factor)
            whole = np.rint(months) + 0.0  # never -0
            fits = (np.abs(months - whole) <= _WHOLE_NUMBER_TOLERANCE) & (whole >= 0)
        known = fits & (self.factor > 0) & (self.factor < 1) & (self.stored > 0)
        return np.where(known, whole + self.earlier_months, np.nan)

    def due(self, strength: Floats, threshold: float = LOW) -> Mask:
        return self.dangling | ((strength < threshold) & ~self.critical)

    def low_from(self, threshold: float = LOW) -> Ints:
        """When the strength falls below the threshold, or NEVER."""
        month = staircase.periods_until_below(threshold, self.stored, self.factor)
        falls = self.decays & (np.abs(month) < _MAX_MONTHS)
        month = np.where(falls, month, 0).astype(np.int64)
        wait = np.where(month > 0, month * MONTH, (month - 1) * MONTH + MILLISECOND)
        return np.where(falls, self.clock + wait, NEVER)


@dataclass(frozen=True, eq=False)
class MementoCurve(Curve):
    """A relationship's strength is the confidence that one run of memento's decay would leave."""

    confidences: Confidences
    read_at: int
    threshold: float = LOW

    parameters = (
        Parameter("factor", "Usual monthly factor", USUAL_FACTOR, 0.5, 1.0),
        Parameter("below", "Prune below", LOW, 0.01, 1.0),
    )

    @cached_property
    def _known_from(self) -> Ints:
        """A confidence that differs from its baseline was changed at a time that the store does not record."""
        rows = self.confidences
        return np.minimum(np.where(rows.stored == rows.baseline, rows.baseline_at, NEVER), self.read_at)

    def _where_known(self, values: Floats, rows: Ints | slice, at: Ints | int) -> Floats:
        return np.where((at >= self._known_from[rows]) & np.isfinite(values), values, np.nan)

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return self.confidences[rows].strength(at)

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        return self._where_known(self.strength(snapshot, rows, at), rows, at)

    def past_fields(self, snapshot: Snapshot, at: int) -> Mapping[str, Floats]:
        return {"stored": np.where(self._known_from <= at, self.confidences.stored, np.nan)}

    def second_strength(self, snapshot: Snapshot, rows: Ints, at: Ints) -> Floats:
        confidences = self.confidences[rows]
        return self._where_known(confidences.by_documentation(confidences.months(at)), rows, at)

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        return {"prune": self.confidences.due(strength, self.threshold) & ~snapshot.pruned & ~snapshot.pinned}

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        confidences = self.confidences[rows]
        when = confidences.low_from(self.threshold)
        when[confidences.critical | snapshot.pruned[rows] | snapshot.pinned[rows] | (when <= state.at)] = NEVER
        what = Categories.repeated("prune", len(rows))
        return Upcoming(what, np.where(state.due["prune"][rows], state.at, when))

    def what_if(self, values: Mapping[str, float]) -> "MementoCurve":
        """Every row's rate changes in proportion to the usual one, so a factor of 1 stays 1."""
        real, power = self.confidences, np.log(values["factor"]) / np.log(USUAL_FACTOR)
        with np.errstate(all="ignore"):
            factor, documented = (np.where(old > 0, old**power, old) for old in (real.factor, real.documented_factor))
        return MementoCurve(replace(real, factor=factor, documented_factor=documented), self.read_at, values["below"])

    def risks(self, snapshot: Snapshot, at: int) -> tuple[Risk, ...]:
        """Ebbscope's decay moves `last_accessed` too, so that time counts as a use only if an access set it."""
        rows = self.confidences
        accessed = (snapshot.stored.columns["access_count"] > 0) & ~(rows.baseline_at > rows.clock + SECOND)
        updated = snapshot.kind.matching(MEMORY.kind) & (snapshot.seen > snapshot.created)
        recent = (accessed | updated) & (snapshot.seen >= at - RECENT_DAYS * DAY)
        critical = rows.critical & ~rows.dangling
        return (
            Risk("recently-used", "prune", f"used or updated in the last {RECENT_DAYS} days", recent),
            *(risk for risk in super().risks(snapshot, at) if risk.code == "important"),
            *(Risk("critical", action, "with a critical tag", critical) for action in ("prune", "demote")),
        )


def confidences_of(snapshot: Snapshot) -> Confidences:
    assert isinstance(snapshot.curve, MementoCurve)
    return snapshot.curve.confidences
