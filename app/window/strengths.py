"""The numbers behind the per-item strength plot: bars for few items, points for more, a density for many."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...models.arrays import Floats, Ints, Mask, evenly_sampled
from ...models.instants import DAY
from .frame import Frame

MOST_BARS = 100
MOST_POINTS = 3000
SCRUB_SAMPLE = 30_000
DENSITY_CELLS = (120, 80)


@dataclass(frozen=True, eq=False)
class Strengths:
    frame: Frame
    style: Literal["bars", "points", "density"]
    rows: Ints
    """For bars, strongest first, unless they are held in an earlier order."""
    x: Floats
    y: Floats
    """For bars, strength and place; otherwise age in days and strength."""
    due: Mask
    extent: tuple[float, float]
    density: Floats | None = None
    is_sample: bool = False
    held: tuple[int, ...] = ()
    """While bars are held: the keys in their order, with those that have left the plot since."""

    def action_due(self, place: int) -> str:
        return next((action for action, due in self.frame.moment.due.items() if due[self.rows[place]]), "")

    def held_like(self, earlier: "Strengths") -> "Strengths":
        """Bars keep their order and their scale while time runs. Newcomers go last."""
        if (self.style, earlier.style) != ("bars", "bars"):
            return self
        held = earlier.held or earlier.frame.snapshot.keys[earlier.rows].tolist()
        known = {key: place for place, key in enumerate(held)}
        places = [known.setdefault(key, len(known)) for key in self.frame.snapshot.keys[self.rows].tolist()]
        order, top = np.argsort(places, kind="stable"), max(self.extent[0], earlier.extent[0])
        rows, x, due = self.rows[order], self.x[order], self.due[order]
        return replace(self, rows=rows, x=x, due=due, extent=(top, self.extent[1]), held=tuple(known))

    def rows_within(self, left: float, right: float, low: float, high: float) -> Ints:
        """A bar counts if the box touches it. Never only the rows of a sample."""
        if self.is_sample:
            return compute_strengths(self.frame, may_sample=False).rows_within(left, right, low, high)
        if self.style == "bars":
            return self.rows[(self.y + 0.5 >= low) & (self.y - 0.5 <= high)]
        return self.rows[(self.x >= left) & (self.x <= right) & (self.y >= low) & (self.y <= high)]

    def nearest(self, x: float, y: float, reach_x: float, reach_y: float) -> Ints:
        """The row at a point, or none."""
        if self.is_sample:
            return compute_strengths(self.frame, may_sample=False).nearest(x, y, reach_x, reach_y)
        if self.style == "bars":
            return self.rows[np.flatnonzero(self.y == round(y))]
        distances = np.hypot((self.x - x) / reach_x, (self.y - y) / reach_y)
        place = int(np.argmin(distances))
        return self.rows[place : place + (distances[place] <= 1)]


def ages_in_days(frame: Frame, rows: Ints) -> Floats:
    """An unknown or future creation time counts as age 0."""
    created = frame.snapshot.created[rows]
    created[(created <= 0) | (created > frame.moment.at)] = frame.moment.at
    return np.subtract(frame.moment.at, created, out=created) / DAY


def _rounded_up(days: float) -> float:
    """So that the axis holds still for a while as time runs, and need not be drawn again."""
    step = 10.0 ** math.floor(math.log10(days)) / 5
    return math.ceil(days / step) * step


def compute_strengths(frame: Frame, may_sample: bool = True) -> Strengths:
    """While time runs, many items are stood for by a sample."""
    strength = frame.moment.strength
    every_row = np.flatnonzero(frame.shown & np.isfinite(strength))
    rows = evenly_sampled(every_row, SCRUB_SAMPLE) if may_sample and frame.lens.scrubbing else every_row
    values = strength[rows]
    top = float(values.max(initial=frame.scale))
    due = np.zeros(len(rows), np.bool_)
    for mask in frame.moment.due.values():
        due |= mask[rows]
    if len(rows) <= MOST_BARS:
        order = np.argsort(-values, kind="stable")
        places = np.arange(len(rows), dtype=float)
        return Strengths(frame, "bars", rows[order], values[order], places, due[order], (top, len(rows)))
    ages = ages_in_days(frame, rows)
    oldest = _rounded_up(float(ages.max(initial=1.0)))
    if len(rows) <= MOST_POINTS:
        return Strengths(frame, "points", rows, ages, values, due, (oldest, top))
    across, down = DENSITY_CELLS
    cells = np.minimum(ages * (across / oldest), across - 1).astype(np.int32) * down
    cells += np.clip(values * (down / top), 0, down - 1).astype(np.int32)
    counts = np.bincount(cells, minlength=across * down).reshape(across, down)
    is_sample = len(rows) < len(every_row)
    return Strengths(frame, "density", rows, ages, values, due, (oldest, top), np.log1p(counts), is_sample)
