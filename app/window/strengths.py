"""The numbers behind the per-item strength plot: bars for few items, points for more, a density for many."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...models.arrays import Floats, Ints, evenly_sampled
from ...models.instants import DAY
from .frame import Frame

MOST_BARS = 100
MOST_POINTS = 3000
SCRUB_SAMPLE = 100_000
DENSITY_CELLS = (120, 80)


@dataclass(frozen=True, eq=False)
class Strengths:
    frame: Frame
    style: Literal["bars", "points", "density"]
    rows: Ints
    """Strongest first for bars."""
    x: Floats
    y: Floats
    """For bars, strength and place; otherwise age in days and strength."""
    extent: tuple[float, float]
    density: Floats | None = None
    is_sample: bool = False

    def rows_within(self, left: float, right: float, low: float, high: float) -> Ints:
        """A bar counts if the box touches it."""
        if self.style == "bars":
            return self.rows[(self.y + 0.5 >= low) & (self.y - 0.5 <= high)]
        return self.rows[(self.x >= left) & (self.x <= right) & (self.y >= low) & (self.y <= high)]

    def nearest(self, x: float, y: float, reach_x: float, reach_y: float) -> Ints:
        """The row at a point, or none."""
        if self.style == "bars":
            return self.rows[np.flatnonzero(self.y == round(y))]
        distances = np.hypot((self.x - x) / reach_x, (self.y - y) / reach_y)
        place = int(np.argmin(distances))
        return self.rows[place : place + (distances[place] <= 1)]


def ages_in_days(frame: Frame, rows: Ints) -> Floats:
    """An unknown or future creation time counts as age 0."""
    created = frame.snapshot.created[rows]
    return np.where(created > 0, np.maximum(frame.moment.at - created, 0), 0) / DAY


def compute_strengths(frame: Frame) -> Strengths:
    strength = frame.moment.strength
    every_row = np.flatnonzero(frame.shown & np.isfinite(strength))
    rows = evenly_sampled(every_row, SCRUB_SAMPLE) if frame.lens.scrubbing else every_row
    values = strength[rows]
    top = float(values.max(initial=frame.scale))
    if len(rows) <= MOST_BARS:
        order = np.argsort(-values, kind="stable")
        return Strengths(frame, "bars", rows[order], values[order], np.arange(len(rows), dtype=float), (top, len(rows)))
    ages = ages_in_days(frame, rows)
    oldest = float(ages.max(initial=1.0))
    if len(rows) <= MOST_POINTS:
        return Strengths(frame, "points", rows, ages, values, (oldest, top))
    across, down = DENSITY_CELLS
    cells = np.minimum(ages * (across / oldest), across - 1).astype(np.int64) * down
    cells += np.clip(values * (down / top), 0, down - 1).astype(np.int64)
    counts = np.bincount(cells, minlength=across * down).reshape(across, down)
    return Strengths(frame, "density", rows, ages, values, (oldest, top), np.log1p(counts), len(rows) < len(every_row))
