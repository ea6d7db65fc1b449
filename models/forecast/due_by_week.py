"""Forecasts what becomes due in the coming weeks if nothing new happens, and compares that with a what-if."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Categories, Ints, Mask, in_pages
from ebbscope.models.core.instants import DAY, NEVER
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import NOTHING, counted, date, listed
from ebbscope.models.formats.common.interface import Format

WEEK = 7 * DAY
YEAR_WEEKS = 52
NOW = 0
"""The period number of what is due already. The weeks are numbered from 1."""
_MAIN_ACTIONS = ("prune", "promote", "demote")
_PAGE_ROWS = 100_000


def can_become_due(store_format: Format) -> bool:
    return any(action.unchosen for action in store_format.actions if action.name in _MAIN_ACTIONS)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The first action that becomes due for each row. Later ones depend on it, so each item counts once."""

    start: int
    weeks: int
    what: Categories
    when: Ints
    """It is NEVER if nothing becomes due or the row is left out, and it may lie after the last week."""

    @property
    def end(self) -> int:
        return self.start + self.weeks * WEEK

    @cached_property
    def is_due(self) -> Mask:
        """Marks the rows that become due by the end of the last week."""
        return self.when <= self.end

    @cached_property
    def period(self) -> Ints:
        """Gives each row's week. A week includes its last instant, and `weeks + 1` stands for later or never."""
        return np.minimum(-((self.start - self.when) // WEEK), self.weeks + 1)

    @cached_property
    def counts(self) -> dict[str, Ints]:
        """Gives the number of items in each period, for each outcome that occurs."""
        periods, outcomes = self.weeks + 2, self.what.labels
        cells = np.bincount(self.what.codes.astype(np.int64) * periods + self.period, minlength=len(outcomes) * periods)
        table = cells.reshape(len(outcomes), periods)[:, :-1]
        return {outcome: counts for outcome, counts in zip(outcomes, table, strict=True) if counts.any()}

    @property
    def due_now(self) -> int:
        return sum(int(counts[NOW]) for counts in self.counts.values())

    def total(self, outcome: str) -> int:
        return int(self.counts[outcome].sum()) if outcome in self.counts else 0

    def count(self, outcome: str, period: int) -> int:
        return int(self.counts[outcome][period]) if outcome in self.counts else 0

    def rows(self, period: int, outcome: str = "") -> Ints:
        rows = np.flatnonzero(self.period == period)
        return rows[self.what.codes[rows] == self.what.labels.index(outcome)] if outcome else rows

    def period_name(self, period: int) -> str:
        return "now" if period == NOW else f"in the week from {date(self.start + (period - 1) * WEEK)}"

    def fate(self, row: int) -> str:
        """Says what becomes due for a row, and when."""
        when = int(self.when[row])
        return NOTHING if when == NEVER else f"{self.what[row]} {'now' if when == self.start else date(when)}"


def forecast(snapshot: Snapshot, start: int, weeks: int, chosen: Mask | None, progress: Progress) -> Forecast:
    """Forecasts the `chosen` rows, or all rows if that is None."""
    state, known = snapshot.state_at(start), {name: code for code, name in enumerate(_MAIN_ACTIONS)}
    codes, when = np.zeros(len(snapshot), np.int8), np.full(len(snapshot), NEVER)
    rows = np.arange(len(snapshot)) if chosen is None else np.flatnonzero(chosen)
    for number, page in enumerate(in_pages(rows, _PAGE_ROWS) if state.due else ()):
        progress.report(number * _PAGE_ROWS, len(rows))
        upcoming = snapshot.upcoming(state, page)
        words = upcoming.what.labels
        codes[page] = np.array([known.setdefault(word, len(known)) for word in words], np.int8)[upcoming.what.codes]
        when[page] = np.clip(upcoming.when, start, NEVER)
    result = Forecast(start, weeks, Categories(codes, tuple(known)), when)
    _ = result.counts  # fills the cache here, so that the GUI thread need not
    return result


class Bar(NamedTuple):
    """One bar of the chart. A week has one bar for all outcomes, and "now" has one for each outcome."""

    period: int
    outcome: str
    """It is empty on a bar that holds all outcomes."""
    side: int
    """The bar's index in `Comparison.sides`: 0 for the real forecast and 1 for the what-if."""
    size: int


class Comparison(NamedTuple):
    """The real forecast, and the what-if forecast if the user has changed a parameter."""

    real: Forecast
    what_if: Forecast | None
    differing: Ints
    """The rows whose outcome or day differs within the weeks. Those with another outcome come first."""

    @property
    def sides(self) -> tuple[Forecast, ...]:
        return (self.real, self.what_if) if self.what_if else (self.real,)

    @property
    def side_suffixes(self) -> tuple[str, ...]:
        """What a text about each of `sides` ends in."""
        return (" (real)", " (what if)") if self.what_if else ("",)

    @property
    def outcomes(self) -> list[str]:
        labels = dict.fromkeys(label for side in self.sides for label in side.what.labels)
        return [label for label in labels if any(label in side.counts for side in self.sides)]

    def parts(self, bar: Bar) -> dict[str, int]:
        side, outcomes = self.sides[bar.side], [bar.outcome] if bar.outcome else self.outcomes
        return {outcome: count for outcome in outcomes if (count := side.count(outcome, bar.period))}

    def bars(self) -> list[Bar]:
        """Returns the bars that are not empty, from left to right."""
        slots = [*((NOW, outcome) for outcome in self.outcomes), *((week + 1, "") for week in range(self.real.weeks))]
        bars = (Bar(period, outcome, side, 0) for period, outcome in slots for side in range(len(self.sides)))
        return [bar._replace(size=size) for bar in bars if (size := sum(self.parts(bar).values()))]

    def describe(self, bar: Bar) -> str:
        side = self.side_suffixes[bar.side]
        counts = ", ".join(f"{count:,} to {outcome}" for outcome, count in self.parts(bar).items())
        return f"{counts} {self.real.period_name(bar.period)}{side}"

    @property
    def summary(self) -> str:
        real, what_if, now = self.real, self.what_if, self.real.due_now
        within = "within a year" if real.weeks == YEAR_WEEKS else f"within {counted(real.weeks, 'week')}"
        within += f" (by {date(real.end)})"
        if what_if is None:
            if not real.counts:
                return f"Nothing becomes due {within}."
            totals = listed([f"{real.total(outcome):,} to {outcome}" for outcome in real.counts])
            return f"Due {within} if nothing new happens: {totals}. Of these, {_are(now)} due now."
        at_once = f"; {_more(what_if.due_now - now)} due now" if what_if.due_now != now else ""
        parts = []
        for outcome in self.outcomes:
            change = what_if.total(outcome) - real.total(outcome)
            total = f"{what_if.total(outcome):,} to {outcome}"
            parts.append(f"{total} ({_more(change)})" if change else total)
        due = f"Due {within} under these values: {listed(parts) if parts else 'nothing'}{at_once}."
        if any(what_if.total(outcome) != real.total(outcome) for outcome in self.outcomes):
            return due
        if count := len(self.differing):
            return f"{due} The totals stay the same, but {counted(count, 'item differs', 'items differ')}."
        return f"{due} Nothing changes."


def _are(count: int) -> str:
    return counted(count, "is", "are") if count else "none is"


def _more(change: int) -> str:
    return f"{abs(change):,} {'more' if change > 0 else 'fewer'}"


def compare(real: Forecast, what_if: Forecast | None) -> Comparison:
    if what_if is None:
        return Comparison(real, None, NO_ROWS)
    labels = real.what.labels
    as_real = np.array([labels.index(label) if label in labels else -1 for label in what_if.what.labels])
    other_outcome = (as_real[what_if.what.codes] != real.what.codes) | (real.is_due != what_if.is_due)
    other_day = (real.when // DAY != what_if.when // DAY) | (real.period != what_if.period)
    rows = np.flatnonzero((real.is_due | what_if.is_due) & (other_outcome | other_day))
    days = (np.minimum(real.when[rows], what_if.when[rows]) - real.start) // DAY
    ranks = (days + ~other_outcome[rows] * (7 * real.weeks + 1)).astype(np.int16)  # int16 sorts in linear time
    return Comparison(real, what_if, rows[np.argsort(ranks, kind="stable")])
