"""Takes an action from intent to preview to result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from ...models import instants
from ...models.arrays import Ints
from ...models.errors import Cancelled, Conflict, EbbscopeError
from ...models.formats.base import Action
from ...models.joining import joined
from ...models.outcome import Outcome
from ...models.plan import Intent, Plan, Report, describe
from ...models.progress import Progress
from ...models.steps import Step
from ...models.wording import counted, one_line
from ..planning import OWN_ACTIONS
from ..session import Session
from .events import Event
from .frame import Frame
from .inspection import Inspection
from .lanes import Lane
from .live_store import LiveStore
from .notices import Notice, notice_of
from .previews import Options, Preview, Proposal, make_preview
from .view_state import ViewState

FAST_FORWARD_DAYS = 30
MOST_LISTED = 500
_NOT_NARROWED = "This covers the whole store, not only what the table shows. Select rows first to narrow it."
Result = TypeVar("Result")


class StepListing(NamedTuple):
    step: Step
    lines: list[str]


class ActionRunner:
    def __init__(self, session: Session, live: LiveStore, view: ViewState, inspection: Inspection, lane: Lane) -> None:
        self._inspection = inspection
        self._session = session
        self._live = live
        self._view = view
        self._lane = lane
        self._job: Progress | None = None
        self.repeats = False
        """Whether the user has asked for the repeating action to run by itself."""
        self.is_writing = False
        self.doing = ""
        self.done_share: float | None = None
        self.previewed: Event[[Preview]] = Event()
        self.step_listed: Event[[StepListing]] = Event()
        self.noticed: Event[[Notice]] = Event()
        self.changed: Event[[]] = Event()

    def _why_not_write(self) -> str:
        if self._live.fault or self._live.journal_fault:
            return self._live.fault or self._live.journal_fault
        if self._live.snapshot is None or self._live.is_loading:
            return "The store is still loading."
        if self.doing:
            return f"{self.doing} is under way."
        away = "The time slider is away from now. Press Now first." if self._view.lens.at is not None else ""
        return self._session.why_read_only(self._live.snapshot) * self._session.is_locked or away

    def why_not_propose(self) -> str:
        interrupted = "An action was interrupted. Undo it first." if self._live.history.unfinished else ""
        return self._why_not_write() or interrupted

    def why_not(self, name: str) -> str:
        """Why an action, undo or redo cannot run now; empty if it can."""
        action, history, snapshot = self._session.action(name), self._live.history, self._live.snapshot
        if action and action.clock_only:
            return ""
        if reason := self._why_not_write():
            return reason
        if name in ("undo", "redo"):
            return "" if (history.to_undo if name == "undo" else history.to_redo) else f"There is nothing to {name}."
        if snapshot is not None and snapshot.read_only and name not in OWN_ACTIONS:
            return snapshot.read_only
        if action is None:
            return f"A {self._session.format.name} store has no {name}."
        if reason := self.why_not_propose():
            return reason
        selection, frame = self._view.selection, self._view.frame
        if name == "restore" and not (frame and frame.snapshot.pruned[selection].any()):
            return "Select items in the Pruned view first."
        if name == "unpin" and not (frame and frame.snapshot.pinned[selection].any()):
            return "Select pinned items first."
        if action.on_one_item and len(selection) != 1:
            return f"Select the one item to {name} first."
        return "" if action.unchosen or len(selection) else f"Select the items to {name} first."

    def start(self, name: str) -> None:
        action, frame, selection = self._session.action(name), self._view.frame, self._view.selection
        if reason := self.why_not(name):
            self.noticed.fire(Notice(reason))
        elif action and action.clock_only:
            self._view.look(at=max(self._view.lens.at or 0, instants.now()) + FAST_FORWARD_DAYS * instants.DAY)
            self.noticed.fire(Notice(f"{action.summary} The time slider has moved {FAST_FORWARD_DAYS} days on."))
        elif action and frame:
            keys = frame.snapshot.keys[selection] if len(selection) else None
            self._propose_action(action, None if action.is_form and not action.on_one_item else keys, frame)

    def _propose_action(self, action: Action, keys: Ints | None, frame: Frame) -> None:
        is_narrowed = keys is None and (bool(frame.lens.query.strip()) or frame.view.section != "Views")
        scope = action.unchosen if keys is None else f"the {counted(len(keys), 'selected item')}"
        item = self._inspection.item
        proposal = Proposal(
            f"{action.name.capitalize()} {scope}",
            action,
            lambda at, options, progress: self._session.plan(action.name, at, keys, options, progress),
            has_chosen_items=keys is not None,
            began_with=item.detail if item and action.is_form else None,
            caution=_NOT_NARROWED * is_narrowed,
        )
        self.preview(proposal, {} if action.on_one_item else proposal.prefilled)

    def propose(self, proposal: Proposal) -> None:
        """For a plan that is not one of the format's actions on the selection."""
        if reason := self.why_not_propose():
            self.noticed.fire(Notice(reason))
        else:
            self.preview(proposal, {})

    def propose_together(self, title: str, action: Action, intents: Sequence[Intent]) -> None:
        """`action` gives the step its name, and the preview its summary."""

        def make_plan(at: int, _: Options, progress: Progress) -> Plan:
            return self._session.plan_together(action.name, at, intents, progress)

        self.propose(Proposal(title, action, make_plan))

    def preview(self, proposal: Proposal, options: Options, conflict: str = "") -> None:
        fields = self._live.snapshot.fields if self._live.snapshot is not None else {}
        make = partial(make_preview, proposal, options, fields, conflict)
        self._run("Preparing the preview", make, self.previewed.fire)

    def pin_instead(self, preview: Preview, keys: Ints) -> None:
        """The same preview, but those of its items get pinned in the same step."""
        proposal = preview.proposal

        def make_plan(at: int, options: Options, progress: Progress) -> Plan:
            plan, pins = proposal.make_plan(at, options, progress), self._session.plan("pin", at, keys, {}, progress)
            rest = plan.only(~np.isin(plan.keys, keys))
            return joined(f"{plan.action.removesuffix(' and pin')} and pin", at, [pins, rest])

        self.preview(replace(proposal, make_plan=make_plan), preview.options)

    def apply(self, preview: Preview, plan: Plan) -> None:
        """`plan` is the ticked part of the preview's."""

        def start_over(conflict: Conflict) -> None:
            self.preview(preview.proposal, preview.options, str(conflict))

        def finish(outcome: Outcome) -> None:
            self._finish(outcome, plan.report())
            preview.proposal.applied(plan, outcome)

        self._write("Applying", lambda progress: self._session.apply(plan, progress), finish, start_over)

    def apply_at_once(self, make_plan: Callable[[int, Progress], Plan]) -> None:
        """With no preview, so only for a plan that changes nothing but Ebbscope's own marks. Undo takes it back."""

        def run(progress: Progress) -> Outcome:
            return self._session.apply(make_plan(instants.now(), progress), progress)

        self._write("Applying", run, self._finish)

    @property
    def repeating_action(self) -> Action | None:
        return next((action for action in self._session.format.actions if action.repeat_seconds), None)

    def set_repeats(self, repeats: bool) -> None:
        self.repeats = repeats
        self.changed.fire()

    def repeat(self) -> bool:
        """One pass of the repeating action, with no preview. False if now is not the time."""
        action = self.repeating_action
        if action is None or self.why_not(action.name):
            return False

        def run(progress: Progress) -> Outcome:
            return self._session.apply(self._session.plan(action.name, instants.now(), None, {}, progress), progress)

        # After a conflict nothing has changed, and the next pass catches up.
        self._write("Applying", run, lambda outcome: self._finish(outcome) if outcome.count else None, lambda _: None)
        return True

    def undo(self, step: int | None = None) -> None:
        self._write("Undoing", lambda progress: self._session.undo(progress, step), self._finish)

    def redo(self) -> None:
        self._write("Redoing", self._session.redo, self._finish)

    def _write(
        self,
        doing: str,
        work: Callable[[Progress], Outcome],
        done: Callable[[Outcome], object],
        on_conflict: Callable[[Conflict], None] | None = None,
    ) -> None:
        if reason := self._why_not_write():
            self.noticed.fire(Notice(reason))
        else:
            self._run(doing, work, done, on_conflict)
            self.is_writing = True

    def _finish(self, outcome: Outcome, report: Report | None = None) -> None:
        self._live.refresh()
        # By its number: another program may apply a step while the notice is still up.
        undo_it = partial(self.undo, outcome.step) if outcome.direction != "undo" else None
        self.noticed.fire(replace(notice_of(outcome, report), run=undo_it))

    def list_step(self, step: Step) -> None:
        def read(_: Progress) -> StepListing:
            lines = [
                f"{one_line(it.text or it.id, 120)}\n    {describe(it.before)} → {describe(it.after)}. {it.reason}"
                for it in islice(self._session.changes_of(step.number), MOST_LISTED)
            ]
            return StepListing(step, lines + [f"… and {step.size - len(lines):,} more."] * (step.size > len(lines)))

        if not self.doing:
            self._run("Reading the journal", read, self.step_listed.fire)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def abandon(self) -> None:
        """Drop a preview that is still being made."""
        self.cancel()
        self._job, self.doing, self.done_share = None, "", None
        self.changed.fire()

    def _run(
        self,
        doing: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        on_conflict: Callable[[Conflict], None] | None = None,
    ) -> None:
        def state(text: str, share: float | None) -> None:
            self.doing, self.done_share = text, share
            self.is_writing &= bool(text)
            self.changed.fire()

        def succeeded(result: Result) -> None:
            if self._job is job:
                state("", None)
                done(result)

        def failed(error: EbbscopeError) -> None:
            if self._job is not job:  # a newer preview has overtaken it
                return
            state("", None)
            if on_conflict and isinstance(error, Conflict):
                on_conflict(error)
            else:
                self.noticed.fire(Notice(str(error), "info" if isinstance(error, Cancelled) else "error"))

        def advanced(count: int, total: int) -> None:
            if self._job is job:
                state(doing, count / max(total, 1))

        self.cancel()
        job = self._job = self._lane.run(work, succeeded, failed, advanced)
        state(doing, None)
