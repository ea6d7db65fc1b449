"""Pure values derived from a snapshot and what the user asks to see."""

from dataclasses import dataclass

import numpy as np

from ...models import instants
from ...models.arrays import Ints, Mask
from ...models.progress import Progress
from ...models.query import alphabetical_ranks
from ...models.snapshot import Moment, Snapshot
from ..session import Session
from .columns import STRENGTH, TEXT, sort_values
from .searching import Searched, Searcher
from .views import ALL, ViewEntry, Views, saved_name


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


class Framer:
    """Lives on one lane, and keeps what the next frame is likely to need again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last: Frame | None = None
        self._due_actions: list[str] = []
        self._searcher = Searcher(session)
        self._ranks: tuple[int, Ints] | None = None
        self._sorted: tuple[tuple[int, str, bool], Ints] | None = None

    def frame(self, snapshot: Snapshot, lens: Lens, progress: Progress) -> Frame:
        now, last = instants.now(), self._last
        at = now if lens.at is None else lens.at
        moment = snapshot.replay(at) if at < now else snapshot.moment(at)
        every_row = self._sort(snapshot, moment, lens, progress)
        if last and last.snapshot is snapshot:
            scale, earliest, moved = last.scale, last.earliest, None
        else:
            present = moment if lens.at is None else snapshot.moment(now)
            scale, earliest = self._extent(snapshot, present)
            self._due_actions = [
                name for name in present.due if (it := self._session.format.action(name)) and it.unchosen
            ]
            moved = snapshot.rows_since(last.snapshot) if last else None
            self._searcher.show(snapshot, list(present.due))
        searched = self._searcher.search(lens.query, saved_name(lens.view), moment, lens.scrubbing, progress)
        views = Views(self._session.format, snapshot, moment, searched, self._due_actions)
        view = views.entry(lens.view) if lens.focus is None else views.focused(lens.focus.title, lens.focus.keys)
        shown = views.rows(view)
        order = every_row[shown[every_row]]
        self._last = Frame(
            snapshot, lens, now, moment, tuple(views.entries), view, shown, order, scale, earliest, moved, searched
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
        self._sorted = wanted, np.argsort(-values if lens.descending else values, kind="stable")
        return self._sorted[1]
