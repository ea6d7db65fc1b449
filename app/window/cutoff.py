"""Prune by threshold: selects what is weaker than a line that the user drags."""

import numpy as np

from ...models.arrays import NO_ROWS, Ints
from ...models.instants import DAY
from ...models.plan import Intent, Plan
from ...models.progress import Progress
from ...models.wording import counted
from ..session import Session
from .action_runner import ActionRunner
from .events import Event
from .frame import Frame
from .previews import Options, Proposal
from .view_state import ViewState

USUAL = 0.05
_HIGHEST_START = 0.5


class Cutoff:
    def __init__(self, session: Session, view: ViewState, actions: ActionRunner) -> None:
        self._session = session
        self._view = view
        self._actions = actions
        self.is_on = False
        # A high threshold is a bar to climb over, such as for a promotion.
        self.value = min((it.value for it in session.format.thresholds if it.value <= _HIGHEST_START), default=USUAL)
        self.least_days = 0
        self.rows: Ints = NO_ROWS
        self.spared = 0
        """How many pinned items lie below the line."""
        self._keys: Ints = NO_ROWS
        self.changed: Event[[]] = Event()
        view.framed.connect(self._find)

    def why_not_start(self) -> str:
        known, frame = self._session.format, self._view.frame
        if not known.strength_name or known.action("prune") is None:
            return f"This store has {'no prune' if known.strength_name else 'no strength'}."
        return "The store is still loading." if frame is None else self._session.why_read_only(frame.snapshot)

    def turn(self, on: bool) -> None:
        self.is_on, self.rows, self._keys = on, NO_ROWS, NO_ROWS
        self._view.select_none()
        if on:
            self._view.show_panel("", self._view.lens.focus)
        self.changed.fire()

    def move(self, value: float, least_days: int) -> None:
        self.value, self.least_days = value, least_days
        if self._view.frame:
            self._find(self._view.frame)

    def _find(self, frame: Frame) -> None:
        if not self.is_on:
            return
        snapshot, moment = frame.snapshot, frame.moment
        below = frame.shown & ~snapshot.pruned & (moment.strength < self.value)
        if self.least_days:
            below &= (snapshot.created > 0) & (snapshot.created < moment.at - self.least_days * DAY)
        self.rows, self.spared = (
            np.flatnonzero(below & ~snapshot.pinned),
            int(np.count_nonzero(below & snapshot.pinned)),
        )
        earlier, self._keys = self._keys, snapshot.keys[self.rows]
        if not np.array_equal(earlier, self._keys):  # or a reload would take away a row that the user is looking at
            strongest = int(self.rows[np.argmax(moment.strength[self.rows])]) if len(self.rows) else None
            self._view.select(self.rows, strongest)
        self.changed.fire()

    @property
    def summary(self) -> str:
        shown = len(self._view.frame.order) if self._view.frame else 0
        return f"{len(self.rows):,} of {shown:,} go" + f", {self.spared:,} pinned stay" * bool(self.spared)

    def why_not_prune(self) -> str:
        return self._actions.why_not_propose() or ("" if len(self.rows) else "Nothing is below the line.")

    def prune(self) -> None:
        intent, action = Intent("prune", self._keys), self._session.action("prune")

        def make_plan(at: int, _: Options, progress: Progress) -> Plan:
            return self._session.plan_intent(intent, at, progress, is_bulk=True)

        if action:
            title = f"Prune {counted(len(self.rows), 'item')} below {self.value:g}"
            self._actions.propose(Proposal(title, action, make_plan, applied=lambda *_: self.turn(False)))
