"""One selection and one time, which drive the table, the plots and the inspector together."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ebbscope.app.services.session import Session
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot

from .tags import NO_TAGS, TagIndex, TagReader
from .view_result import Focus, ViewOptions, ViewResult, ViewResultBuilder

PROMPT_PANEL = "prompt"
_SCRUB_DELAY_SECONDS = 0.12
_PROGRESS_STEP = 0.1
"""Each step of a search's progress updates the whole window, which takes time from the search."""


def days_from_now(days: int) -> int | None:
    """Returns the `ViewOptions.at` for a position of the slider."""
    return max(0, instants.now() + days * instants.DAY) if days else None


def days_until(at: int | None) -> int:
    return 0 if at is None else round((at - instants.now()) / instants.DAY)


class ViewState:
    """Holds a tab's view options and its selection, and has a new result computed when they change."""

    def __init__(self, session: Session, worker: Worker, tag_worker: Worker, at: int | None) -> None:
        self.options = ViewOptions(at=at)
        self.panel = ""
        """The key of the panel that is shown in place of the plots, if any."""
        self._format = session.format
        self._is_first_snapshot = True
        self.result: ViewResult | None = None
        self.first_matches: ViewResult | None = None
        """What an unfinished search has found. Only the table lists it; all else goes by `result`, which is whole."""
        self._selects_all_next = False
        self.marked: Mask = np.zeros(0, np.bool_)
        """Selected rows, shown or not, so that a row that leaves the view and returns is still selected."""
        self._selected: tuple[Mask | None, Mask | None, Ints] = None, None, NO_ROWS
        self._current = -1
        self._to_select: Focus | None = None
        self.marked_event: int | None = None
        """The piece of evidence that is pointed out on the current item's curve."""
        self.error_text = ""
        self.searched_share: float | None = None
        self.result_changed: Event[[ViewResult]] = Event()
        self.first_matches_changed: Event[[]] = Event()
        self.selected: Event[[]] = Event()
        self.event_marked: Event[[]] = Event()
        self.changed: Event[[]] = Event()
        self._snapshot: Snapshot | None = None
        self._worker = worker
        self._builder = ViewResultBuilder(session)
        self._results: LatestOnlyRunner[ViewResult] = LatestOnlyRunner(worker, self._take, self._fail, self._advance)
        self._tag_reader = TagReader(session.store)
        self._tags = NO_TAGS
        # A store that cannot be read is reported elsewhere, and keeps the tags that it had.
        self._tag_reads: LatestOnlyRunner[TagIndex] = LatestOnlyRunner(tag_worker, self._take_tags, lambda _: None)

    def show(self, snapshot: Snapshot) -> None:
        if self._is_first_snapshot and snapshot.complete:
            self._is_first_snapshot = False
            if self._format.has_prompt and snapshot.curve.is_estimate:  # the budget says more than an estimate does
                self.panel = self.panel or PROMPT_PANEL
        self._snapshot = snapshot
        self.update()
        if snapshot.complete:
            self._tag_reads.request(partial(self._tag_reader.read, snapshot))

    def _take_tags(self, tags: TagIndex) -> None:
        if len(tags.rows) or len(self._tags.rows):
            self._tags = tags
            self.update()

    @property
    def shows_cached_rows(self) -> bool:
        return self.result is not None and self.result.snapshot.is_cached

    @property
    def shown_panel(self) -> str:
        """The chosen panel. A store with a prompt and no plots shows its prompt budget when none is chosen."""
        return self.panel or (PROMPT_PANEL if self._format.has_prompt and not self._format.strength_name else "")

    def update(self, **changes: Any) -> None:
        """Changes fields of the view options, and asks for a new result. With no changes, only the clock moves on."""
        snapshot, earlier, options = self._snapshot, self.options, replace(self.options, **changes)
        self.options = options
        self._selects_all_next &= (options.query, options.view) == (earlier.query, earlier.view)
        if snapshot is not None:
            outdated = (options.query, options.sort) != (earlier.query, earlier.sort)
            self._results.request(partial(self._result, snapshot, options), interrupt=outdated)
        self.changed.fire()

    def _result(self, snapshot: Snapshot, options: ViewOptions, progress: Progress) -> ViewResult:
        """Runs on the worker.

        While the slider is dragged in a large store, it waits a little, so that the plot's sample gets the processor.
        """
        if options.scrubbing and self.options.scrubbing and self.result and self.result.is_crowded:
            time.sleep(_SCRUB_DELAY_SECONDS)
            options = self.options if self.options.scrubbing else options
        self._builder.find_first_matches(
            snapshot, options, progress, lambda found: self._worker.deliver(partial(self._take_first_matches, found))
        )
        return self._builder.result(snapshot, options, progress, self._tags)

    def choose_view(self, key: str) -> None:
        self.panel = ""
        self.update(view=key, focus=None)

    def show_panel(self, key: str, focus: Focus | None = None) -> None:
        self.panel = key
        self.update(focus=focus)

    def focus_on(self, title: str, keys: Ints, select: bool = True) -> None:
        """Narrows the table to those items, pruned or not. They are selected once their rows have been found."""
        self.update(focus=Focus(title, keys))
        self.select_none()
        self._to_select = self.options.focus if select else None

    def _take_first_matches(self, found: ViewResult) -> None:
        if found.options.query == self.options.query:
            self.first_matches = found
            self.first_matches_changed.fire()
            self.changed.fire()

    def _take(self, result: ViewResult) -> None:
        earlier, self.result, self.first_matches = self.result, result, None
        if earlier is None or earlier.snapshot is not result.snapshot:
            self._carry_selection(result)
        self.error_text, self.searched_share = "", None
        self.result_changed.fire(result)
        if self._to_select and self._to_select is result.options.focus is self.options.focus:
            self.select(result.focused)
        if self._selects_all_next and not self.is_searching:
            self.select_all()
        self.changed.fire()

    def _carry_selection(self, result: ViewResult) -> None:
        moved = NO_ROWS if result.moved is None else result.moved
        rows = moved[self.marked]
        self.marked = np.zeros(len(result.snapshot), np.bool_)
        self.marked[rows[rows >= 0]] = True
        self._current = int(moved[self._current]) if self._current >= 0 else -1

    def _advance(self, done: int, total: int) -> None:
        if done and (self.searched_share is None or abs(done / total - self.searched_share) >= _PROGRESS_STEP):
            self.searched_share = done / total
            self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.error_text, self.searched_share = str(error), None
        self.first_matches, self._selects_all_next = None, False
        self.first_matches_changed.fire()
        self.changed.fire()

    @property
    def listed(self) -> ViewResult | None:
        """What the table lists."""
        return self.first_matches or self.result

    @property
    def is_searching(self) -> bool:
        """Whether the whole result of the search in the box is still to come."""
        is_behind = self.result is not None and self.result.options.query != self.options.query
        return self.first_matches is not None or (is_behind and not self.error_text)

    @property
    def is_up_to_date(self) -> bool:
        """Whether the table has caught up with the search and the view that the user chose last."""
        shown, wanted = self.result.options if self.result else None, self.options
        if shown and wanted.at is None and shown.at is not None:  # the slider has just come back to today
            return False
        if shown is None or self.first_matches:
            return False
        return (shown.query, shown.view, shown.focus) == (wanted.query, wanted.view, wanted.focus)

    @property
    def selection(self) -> Ints:
        """The rows that an action applies to. They never include a row that the table does not show."""
        if self.result is None:
            return NO_ROWS
        marked, shown, _ = self._selected
        if marked is not self.marked or shown is not self.result.shown:  # every command asks, at each change
            self._selected = self.marked, self.result.shown, np.flatnonzero(self.marked & self.result.shown)
        return self._selected[2]

    def selects_any(self, rows: Mask) -> bool:
        return self.result is not None and bool((rows & self.marked & self.result.shown).any())

    @property
    def current(self) -> int | None:
        """The selected row that the inspector shows."""
        if self.result and self._current >= 0 and self.marked[self._current] and self.result.shown[self._current]:
            return self._current
        return next((int(row) for row in self.selection[:1]), None)

    def select(self, rows: Ints, current: int | None = None, add: bool = False) -> None:
        self.marked = self.marked.copy() if add else np.zeros(len(self.marked), np.bool_)
        self.marked[rows] = True
        self._set_current(current if current is not None else int(rows[0]) if len(rows) else -1)

    def select_marked(self, marked: Mask, current: int | None) -> None:
        """Selects the rows of a mask, which is quicker than `select` for many rows."""
        self.marked = marked
        self._set_current(-1 if current is None else current)

    def select_all(self) -> None:
        """During a search, it waits for all the matches."""
        if self.is_searching:
            self._selects_all_next = True
        elif result := self.result:
            current = self.current
            self.select_marked(result.shown, int(result.order[0]) if current is None and len(result.order) else current)

    def select_none(self) -> None:
        self.select(NO_ROWS)

    def toggle(self, row: int) -> None:
        self.marked = self.marked.copy()
        self.marked[row] ^= True
        self._set_current(row)

    def _set_current(self, current: int) -> None:
        if current != self._current:
            self.marked_event = None
        self._current, self._to_select, self._selects_all_next = current, None, False
        self.selected.fire()
        self.changed.fire()

    def mark_event(self, event: int | None) -> None:
        self.marked_event = event
        self.event_marked.fire()
