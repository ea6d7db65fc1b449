"""Pure values derived from a snapshot and what the user asks to see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...models import instants
from ...models.arrays import NO_ROWS, Ints, Mask
from ...models.progress import Progress
from ...models.query import alphabetical_ranks
from ...models.snapshot import Moment, Snapshot
from ..session import Session
from .columns import STRENGTH, TEXT, sort_values
from .ordering import stable_order
from .searching import Searched, Searcher
from .views import ALL, Facets, ViewEntry, Views, saved_name


@dataclass(frozen=True, eq=False)
class Focus:
    """Items that a tool points at. The table shows them in place of a view."""

    title: str
    keys: Ints


@dataclass(frozen=True)
class Lens:
    view: str = ALL
    focus: Focus | None = None
    query: str = ""
    sort: str = STRENGTH
    descending: bool = True
    at: int | None = None
    """None follows the clock."""
    scrubbing: bool = False
    """The slider is held: rows keep their order until it is let go."""


@dataclass(frozen=True, eq=False)
class Frame:
    snapshot: Snapshot
    lens: Lens
    now: int
    moment: Moment
    views: tuple[ViewEntry, ...]
    view: ViewEntry
    shown: Mask
    order: Ints
    """The rows that are shown, as the table lists them."""
    scale: float
    """The strength of a full bar. It does not follow the slider, so bars shrink as time passes."""
    earliest: int
    moved: Ints | None
    """After a reload: where each row of the frame before is now, or -1."""
    searched: Searched
    focused: Ints
    """The rows of the lens's focus, in its order."""

    @cached_property
    def plotted(self) -> Ints:
        """The shown rows that have a strength."""
        return np.flatnonzero(self.shown & np.isfinite(self.moment.strength))

    def place_of(self, row: int | None) -> int | None:
        """Its place in the table, if it is shown. A row of a newer frame may lie beyond this one's."""
        is_shown = row is not None and 0 <= row < len(self.shown) and self.shown[row]
        return int(np.argmax(self.order == row)) if is_shown else None


def _rows_in(focus: Focus | None, snapshot: Snapshot) -> Ints:
    return snapshot.rows_found(focus.keys) if focus else NO_ROWS


class Framer:
    """Lives on one lane, and keeps what the next frame is likely to need again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last: Frame | None = None
        self._due_actions: list[str] = []
        self._facets: Facets | None = None
        self._searcher = Searcher(session)
        self._ranks: tuple[int, Ints] | None = None
        self._sorted: tuple[tuple[int, str, bool], Ints] | None = None
        self._listed_from: Ints = NO_ROWS
        """The order of every row, as the last frame had it."""

    def frame(self, snapshot: Snapshot, lens: Lens, progress: Progress) -> Frame:
        now, last = instants.now(), self._last
        at = now if lens.at is None else lens.at
        moment = snapshot.replay(at) if at < now else snapshot.moment(at)
        every_row = self._sort(snapshot, moment, lens, progress)
        alike = last if last and last.snapshot is snapshot else None
        if alike and self._facets:
            scale, earliest, moved, facets = alike.scale, alike.earliest, None, self._facets
        else:
            present = moment if lens.at is None else snapshot.moment(now)
            scale, earliest = self._extent(snapshot, present)
            self._due_actions = [
                name for name in present.due if (it := self._session.format.action(name)) and it.unchosen
            ]
            moved, facets = snapshot.rows_since(last.snapshot) if last else None, Facets(snapshot)
            self._searcher.show(snapshot, list(present.due))
        searched = self._searcher.search(lens.query, saved_name(lens.view), moment, lens.scrubbing, progress)
        views = Views(self._session.format, snapshot, moment, searched, self._due_actions, facets)
        focused = alike.focused if alike and alike.lens.focus is lens.focus else _rows_in(lens.focus, snapshot)
        view = views.entry(lens.view) if lens.focus is None else views.focused(lens.focus.title, focused)
        shown = views.rows(view)
        shown = alike.shown if alike and np.array_equal(shown, alike.shown) else shown
        if alike and every_row is self._listed_from and shown is alike.shown:
            order = alike.order
        else:
            order = every_row if view.count_shown == len(snapshot) else every_row[shown.take(every_row)]
        entries, self._facets, self._listed_from = tuple(views.entries), facets, every_row
        self._last = Frame(
            snapshot, lens, now, moment, entries, view, shown, order, scale, earliest, moved, searched, focused
        )
        return self._last

    def _extent(self, snapshot: Snapshot, present: Moment) -> tuple[float, int]:
        strength = present.strength
        limits = [1.0, *(1.25 * threshold.value for threshold in self._session.format.thresholds)]
        scale = float(strength.max(where=np.isfinite(strength), initial=max(limits)))
        return scale, int(snapshot.created.min(where=snapshot.created > 0, initial=present.at))

    def _sort(self, snapshot: Snapshot, moment: Moment, lens: Lens, progress: Progress) -> Ints:
        wanted = snapshot.generation, lens.sort, lens.descending
        if self._sorted and self._sorted[0] == wanted and (lens.scrubbing or lens.sort == TEXT):
            return self._sorted[1]
        if lens.sort != TEXT:
            values = sort_values(snapshot, moment, lens.sort)
        else:
            if self._ranks is None or self._ranks[0] != snapshot.generation:
                self._ranks = snapshot.generation, alphabetical_ranks(self._session.store, snapshot, progress)
            values = self._ranks[1]
        self._sorted = wanted, stable_order(values, lens.descending)
        return self._sorted[1]
