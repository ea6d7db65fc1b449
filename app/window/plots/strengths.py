"""Computes the data of the strength plot: a histogram, and how many items are near each threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ebbscope.app.window.table.view_result import SCRUB_SAMPLE, ViewResult
from ebbscope.models.core.arrays import Floats, Ints, Mask, cache_slices, evenly_sampled
from ebbscope.models.formats.common.interface import Threshold

from .curves import MAX_DRAWN_STRENGTH

MAX_BARS = 25
_NEAR_BARS = 2


class Nearness(NamedTuple):
    """How the items lie around one threshold."""

    threshold: Threshold
    past: int
    """How many are below a low threshold, or at or above a high one."""
    near: int
    """How many of the others are within `span`."""
    span: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Strengths:
    """Everything that the strength plot draws. The counts of a sample are scaled up to all items."""

    result: ViewResult
    at: int | None
    """The slider's time, or None for now. For a sample it can be newer than the time of `result`."""
    step: float
    """The width of a bar, unless a threshold splits it."""
    edges: Floats
    """A bar holds the strengths from its left edge to just below its right. The outer bars also hold all beyond."""
    counts: Ints
    due: Ints
    today: Ints | None
    """For a future time, the counts that the same items have today."""
    nearness: tuple[Nearness, ...]
    bar_of_row: NDArray[np.int8] | None
    """For each row of the snapshot, its bar, or -1. A sample has none."""

    @property
    def is_sample(self) -> bool:
        return self.bar_of_row is None

    def counts_among(self, rows: Ints) -> Ints:
        if self.bar_of_row is None:
            return np.zeros_like(self.counts)
        return np.bincount(self.bar_of_row.take(rows) + 1, minlength=len(self.edges))[1:]

    def rows_in(self, first: int, last: int) -> Ints:
        """Returns the rows in a range of bars, from all items even if a sample is drawn."""
        if self.bar_of_row is not None:
            return np.flatnonzero((self.bar_of_row >= first) & (self.bar_of_row <= last))
        values = _strengths_at(self.result, self.result.plotted, self.at)
        bars = _bars_of(values, self.edges)
        return self.result.plotted[np.isfinite(values) & (bars >= first) & (bars <= last)]


def _strengths_at(result: ViewResult, rows: Ints, at: int | None) -> Floats:
    instant = result.now if at is None else at
    return result.snapshot.trace(rows, np.array([instant]), replay=instant < result.now)[:, 0]


def _sampled_strengths(result: ViewResult, at: int | None) -> tuple[Floats, float]:
    """Also returns how many items each of them stands for."""
    sample = evenly_sampled(result.plotted, SCRUB_SAMPLE)
    return _strengths_at(result, sample, at), len(result.plotted) / max(len(sample), 1)


def _edges(top: float, thresholds: Sequence[Threshold]) -> tuple[float, Floats]:
    """Returns a round width and the edges. Each threshold is an edge, so that no bar has items on both its sides."""
    size = 10.0 ** math.floor(math.log10(top / MAX_BARS))
    step = next(digit * size for digit in (1, 2, 5, 10) if top / (digit * size) <= MAX_BARS)
    even = {float(f"{place * step:.12g}") for place in range(math.ceil(top / step) + 1)}
    return step, np.array(sorted(even | {line.value for line in thresholds if 0 < line.value < top}))


def _bars_of(values: Floats, edges: Floats) -> NDArray[np.int8]:
    """Counts the edges that each value has reached. With so few edges, that is quicker than a search among them."""
    bars = np.empty(len(values), np.int8)
    for rows in cache_slices(len(values)):
        (values[rows] >= edges[1:-1, None]).view(np.int8).sum(axis=0, out=bars[rows], dtype=np.int8)
    return bars


def _count_bars(bars: NDArray[np.int8], edges: Floats) -> Ints:
    """In slices, since `bincount` copies what it is given into numbers that are eight times as large."""
    counts = np.zeros(len(edges) - 1, np.int64)
    for rows in cache_slices(len(bars)):
        counts += np.bincount(bars[rows], minlength=len(counts))
    return counts


def _scaled_counts(values: Floats, scale: float, edges: Floats) -> Ints:
    counts = _count_bars(_bars_of(values[np.isfinite(values)], edges), edges)
    scaled: Ints = np.rint(counts * scale).astype(np.int64)
    return scaled


def _nearness(values: Floats, counted: Mask, threshold: Threshold, reach: float, scale: float) -> Nearness:
    line = threshold.value
    low, high = (line - reach, line) if threshold.is_high else (line, float(f"{line + reach:.12g}"))
    past = np.count_nonzero(counted & (values >= line if threshold.is_high else values < line))
    near = np.count_nonzero(counted & (values >= low) & (values < high))
    return Nearness(threshold, round(past * scale), round(near * scale), (low, high))


def compute_strengths(
    result: ViewResult, thresholds: Sequence[Threshold], at: int | None, may_sample: bool = False
) -> Strengths:
    """A sample can be taken at any time, much more quickly than a whole view result. Otherwise `at` is not used."""
    is_sample = may_sample and len(result.plotted) > SCRUB_SAMPLE
    if is_sample:
        values, scale = _sampled_strengths(result, at)
        counted = np.isfinite(values)
    else:  # by a mask, since a copy of a million strengths takes longer than all the rest
        values, scale, at = result.moment.strength, 1.0, result.options.at
        counted = result.shown & np.isfinite(values)
    step, edges = _edges(min(float(values.max(where=counted, initial=result.scale)), MAX_DRAWN_STRENGTH), thresholds)
    today = _scaled_counts(*_sampled_strengths(result, None), edges) if at is not None and at > result.now else None
    nearness = tuple(_nearness(values, counted, threshold, _NEAR_BARS * step, scale) for threshold in thresholds)
    if is_sample:
        counts = _scaled_counts(values, scale, edges)
        return Strengths(result, at, step, edges, counts, np.zeros_like(counts), today, nearness, None)
    bars, is_due = _bars_of(values, edges), np.zeros(len(values), np.bool_)
    for mask in result.moment.due.values():
        is_due |= mask
    bars[~counted] = -1
    counts, due = _count_bars(bars[counted], edges), _count_bars(bars[is_due & counted], edges)
    return Strengths(result, at, step, edges, counts, due, today, nearness, bars)
