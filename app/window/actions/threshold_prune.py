"""Prune by threshold: selects what is weaker than a line that the user drags."""

from typing import NamedTuple

import numpy as np

from ebbscope.app.services.session import Session
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.notices import STILL_LOADING
from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.app.window.table.view_state import ViewState
from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask
from ebbscope.models.core.instants import DAY
from ebbscope.models.core.plan import Intent, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted

from .action_runner import ActionRunner
from .previews import Options, Proposal

DEFAULT_THRESHOLD = 0.05


class _Below(NamedTuple):
    result: ViewResult
    marked: Mask
    keys: Ints
    strongest: int | None
    spared: int
    """How many pinned or kept items lie below the line."""


def _below(result: ViewResult, value: float, min_age_days: int) -> _Below:
    snapshot, moment = result.snapshot, result.moment
    below = result.shown & ~snapshot.pruned & (moment.strength < value)
    if min_age_days:
        below &= (snapshot.created > 0) & (snapshot.created < moment.at - min_age_days * DAY)
    protected = snapshot.protected(moment.at)
    marked = below & ~protected
    rows = np.flatnonzero(marked)
    strongest = int(rows[np.argmax(moment.strength[rows])]) if len(rows) else None
    return _Below(result, marked, snapshot.keys[rows], strongest, int(np.count_nonzero(below & protected)))


class ThresholdPrune:
    """Keeps the items below the line selected as the line or the time moves, and proposes to prune them."""

    def __init__(self, session: Session, view: ViewState, actions: ActionRunner, worker: Worker) -> None:
        self._session = session
        self._view = view
        self._actions = actions
        self.is_on = False
        self.value = min(
            (threshold.value for threshold in session.format.thresholds if not threshold.is_high),
            default=DEFAULT_THRESHOLD,
        )
        self.min_age_days = 0
        self._found: _Below | None = None
        self._wants_prune = False
        self.changed: Event[[]] = Event()
        self._searches: LatestOnlyRunner[_Below] = LatestOnlyRunner(worker, self._take, lambda _: None)
        view.result_changed.connect(self._find)

    def why_not_start(self) -> str:
        store_format, result = self._session.format, self._view.result
        if not store_format.strength_name or store_format.action("prune") is None:
            return "This store's items " + ("cannot be pruned." if store_format.strength_name else "have no strength.")
        if result is None or not result.snapshot.complete:
            return STILL_LOADING
        return self._session.why_read_only(result.snapshot)

    def turn(self, on: bool) -> None:
        self.is_on, self._found, self._wants_prune = on, None, False
        self._view.select_none()
        if on:
            self._view.show_panel("", self._view.options.focus)
        self.changed.fire()

    def move(self, value: float, min_age_days: int) -> None:
        self.value, self.min_age_days, self._wants_prune = value, min_age_days, False
        if self._view.result:
            self._find(self._view.result)
        self.changed.fire()

    def _find(self, result: ViewResult) -> None:
        if self.is_on:
            value, min_age_days = self.value, self.min_age_days
            self._searches.request(lambda _: _below(result, value, min_age_days))

    def _take(self, found: _Below) -> None:
        if not self.is_on or self._view.result is None or found.result.snapshot is not self._view.result.snapshot:
            return
        earlier, self._found = self._found, found
        # Only when they differ, or a reload would take away a row that the user is looking at.
        if not np.array_equal(earlier.keys if earlier else NO_ROWS, found.keys):
            self._view.select_marked(found.marked, found.strongest)
        self.changed.fire()
        if self._wants_prune:
            self.prune()

    @property
    def count(self) -> int:
        return len(self._found.keys) if self._found else 0

    @property
    def summary(self) -> str:
        if (found := self._found) is None:
            return ""
        spared = f", {found.spared:,} pinned or kept stay" if found.spared else ""
        return f"{self.count:,} of {len(found.result.order):,} to prune{spared}"

    def why_not_prune(self) -> str:
        is_empty = not self.count and self._searches.is_idle
        return self._actions.why_not_propose() or ("Nothing is below the line." if is_empty else "")

    def prune(self) -> None:
        """Proposes the prune. If the line or the time has just moved, it first waits for the new selection."""
        is_of_another_time = self._found is not None and self._found.result.options.at != self._view.options.at
        self._wants_prune, action = is_of_another_time or not self._searches.is_idle, self._session.action("prune")
        if self._wants_prune or self._found is None or action is None or self.why_not_prune():
            return
        intent = Intent("prune", self._found.keys)

        def make_plan(at: int, _: Options, progress: Progress) -> Plan:
            return self._session.plan_intent(intent, at, progress, is_bulk=True)

        title = f"Prune {counted(self.count, 'item')} below {self.value:g}"
        self._actions.propose(Proposal(title, action, make_plan, applied=lambda *_: self.turn(False)))
