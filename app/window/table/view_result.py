"""What the user asks to see in the table, and the rows that result from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.app.services.session import Session
from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask, in_pages
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.query import alphabetical_ranks

from .columns import CONTENT, STRENGTH, TAGS, TEXT, sort_values
from .first_matches import FirstMatches
from .search import Matches, Searcher, SearchResult
from .sort_order import stable_order
from .tags import NO_TAGS, TagIndex
from .views import ALL, Facets, ViewEntry, Views, saved_name

SCRUB_SAMPLE = 15_000
"""While the time slider moves, the plots draw a sample of at most this many items."""


@dataclass(frozen=True, eq=False)
class Focus:
    """The items that a panel points at, such as those of a finding. The table shows them in place of a view."""

    title: str
    keys: Ints


@dataclass(frozen=True)
class ViewOptions:
    """The view, search, order and time that the user has chosen."""

    view: str = ALL
    focus: Focus | None = None
    query: str = ""
    sort: str = STRENGTH
    descending: bool = True
    at: int | None = None
    """The time to show. None means now, as it moves on."""
    scrubbing: bool = False
    """Whether the slider is being dragged. Rows keep their order until it is released."""


@dataclass(frozen=True, eq=False)
class ViewResult:
    """The rows, counts and strengths for one snapshot and one set of options."""

    snapshot: Snapshot
    options: ViewOptions
    now: int
    moment: StateAtTime
    views: tuple[ViewEntry, ...]
    view: ViewEntry
    shown: Mask
    order: Ints
    """The rows that are shown, as the table lists them."""
    scale: float
    """The strength of a full bar. It does not follow the slider, so bars shrink as time passes."""
    earliest: int
    moved: Ints | None
    """After a reload: where each row of the previous result is now, or -1."""
    searched: SearchResult
    focused: Ints
    """The rows of `options.focus`, in its order."""
    tags: TagIndex

    @cached_property
    def plotted(self) -> Ints:
        """The shown rows that have a strength."""
        return np.flatnonzero(self.shown & np.isfinite(self.moment.strength))

    @property
    def is_crowded(self) -> bool:
        """Whether it has too many rows to be computed again at every step of the time slider."""
        return len(self.order) > SCRUB_SAMPLE

    @property
    def sorted_by(self) -> str:
        """The key of the column that gives the order, if one does."""
        return "" if _is_closest_first(self.searched, self.options) else self.options.sort

    def place_of(self, row: int | None) -> int | None:
        """Returns the row's place in the table, or None if it is not shown or belongs to a newer result."""
        is_shown = row is not None and 0 <= row < len(self.shown) and self.shown[row]
        return int(np.argmax(self.order == row)) if is_shown else None


def _is_closest_first(searched: SearchResult, options: ViewOptions) -> bool:
    """A search by meaning lists the closest items first, unless the user has chosen an order."""
    return searched.closeness is not None and (options.sort, options.descending) == (STRENGTH, True)


def _rows_in(focus: Focus | None, snapshot: Snapshot) -> Ints:
    return snapshot.rows_found(focus.keys) if focus else NO_ROWS


class ViewResultBuilder:
    """Computes results on one worker, and caches what the next result is likely to need again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last: ViewResult | None = None
        self._due_actions: list[str] = []
        self._facets: Facets | None = None
        self._searcher = Searcher(session)
        self._tags = self._tags_as_read = NO_TAGS
        self._ranks: tuple[tuple[int, str], Ints] | None = None
        self._sorted: tuple[tuple[int, str, bool], Ints] | None = None
        self._listed_from: Ints = NO_ROWS
        """The order of every row, as the last result had it."""

    def result(
        self, snapshot: Snapshot, options: ViewOptions, progress: Progress, tags: TagIndex = NO_TAGS
    ) -> ViewResult:
        if tags is not self._tags_as_read:
            self._tags = self._tags_as_read = tags
            self._sorted = None if options.sort == TAGS else self._sorted
        self._tags = tags = self._tags.moved_to(snapshot)
        now, last = instants.now(), self._last
        at = now if options.at is None else options.at
        moment = snapshot.replay(at) if at < now else snapshot.state_at(at)
        every_row = self._sort(snapshot, moment, options, progress)
        same_snapshot = last if last and last.snapshot is snapshot else None
        if same_snapshot and self._facets:
            scale, earliest, moved, facets = same_snapshot.scale, same_snapshot.earliest, None, self._facets
        else:
            present = moment if options.at is None else snapshot.state_at(now)
            scale, earliest = self._extent(snapshot, present)
            self._due_actions = [
                name for name in present.due if (action := self._session.format.action(name)) and action.unchosen
            ]
            moved, facets = snapshot.rows_since(last.snapshot) if last else None, Facets(snapshot)
            self._searcher.show(snapshot, list(present.due))
        searched = self._searcher.search(options.query, saved_name(options.view), moment, options.scrubbing, progress)
        if searched.closeness is not None and _is_closest_first(searched, options):
            every_row = stable_order(searched.closeness, descending=True)
        views = Views(self._session.format, snapshot, moment, searched, self._due_actions, facets)
        views.add_tags(tags, options.view)
        focused = (
            same_snapshot.focused
            if same_snapshot and same_snapshot.options.focus is options.focus
            else _rows_in(options.focus, snapshot)
        )
        view = views.entry(options.view) if options.focus is None else views.focused(options.focus.title, focused)
        shown = views.rows(view)
        shown = same_snapshot.shown if same_snapshot and np.array_equal(shown, same_snapshot.shown) else shown
        if same_snapshot and every_row is self._listed_from and shown is same_snapshot.shown:
            order = same_snapshot.order
        else:
            order = every_row if view.count_shown == len(snapshot) else every_row[shown.take(every_row)]
        entries, self._facets, self._listed_from = tuple(views.entries), facets, every_row
        self._last = ViewResult(
            snapshot, options, now, moment, entries, view, shown, order, scale, earliest, moved, searched, focused, tags
        )
        return self._last

    def find_first_matches(
        self, snapshot: Snapshot, options: ViewOptions, progress: Progress, show: Callable[[ViewResult], object]
    ) -> None:
        """If only the search has changed, this reads its words for `result`, and shows the matches meanwhile.

        Each is the last result with other rows. Its strengths, its order and the counts of its views are the old ones.
        """
        last, facets = self._last, self._facets
        if not (last and facets and last.snapshot is snapshot and last.searched.closeness is None):
            return
        if options == last.options or options != replace(last.options, query=options.query):
            return

        def show_matches(matches: Matches, even_if_empty: bool) -> bool:
            assert matches.rows is not None
            if not (even_if_empty or matches.rows.any()):
                return False
            searched = replace(last.searched, rows=matches.rows, asks_for_pruned=matches.asks_for_pruned)
            views = Views(self._session.format, snapshot, last.moment, searched, self._due_actions, facets)
            views.add_tags(last.tags, options.view)
            shown = views.rows(views.focused(last.view.title, last.focused) if options.focus else last.view)
            if not (even_if_empty or shown.any()):
                return False
            order = self._listed_from[shown.take(self._listed_from)]
            show(replace(last, options=options, shown=shown, order=order, moved=None))
            return True

        self._searcher.read_ahead(options.query, last.moment, progress, FirstMatches(show_matches))

    def _extent(self, snapshot: Snapshot, present: StateAtTime) -> tuple[float, int]:
        strength = present.strength
        limits = [1.0, *(1.25 * threshold.value for threshold in self._session.format.thresholds)]
        scale = float(strength.max(where=np.isfinite(strength), initial=max(limits)))
        return scale, int(snapshot.created.min(where=snapshot.created > 0, initial=present.at))

    def _text_ranks(self, snapshot: Snapshot, key: str, progress: Progress) -> Ints:
        if self._ranks is None or self._ranks[0] != (snapshot.generation, key):
            store = self._session.store
            bodies = ((rows, store.bodies(snapshot, rows)) for rows in in_pages(np.arange(len(snapshot)), PAGE_ROWS))
            pages = store.texts(snapshot) if key == TEXT else bodies
            self._ranks = (snapshot.generation, key), alphabetical_ranks(pages, len(snapshot), progress)
        return self._ranks[1]

    def _sort(self, snapshot: Snapshot, moment: StateAtTime, options: ViewOptions, progress: Progress) -> Ints:
        wanted = snapshot.generation, options.sort, options.descending
        if self._sorted and self._sorted[0] == wanted and (options.scrubbing or options.sort in (TEXT, CONTENT, TAGS)):
            return self._sorted[1]
        if options.sort in (TEXT, CONTENT):
            values: NDArray[Any] = self._text_ranks(snapshot, options.sort, progress)
        elif options.sort == TAGS:
            values = self._tags.sort_values(len(snapshot), progress)
        else:
            values = sort_values(snapshot, moment, options.sort)
        self._sorted = wanted, stable_order(values, options.descending)
        return self._sorted[1]
