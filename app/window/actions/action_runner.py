"""Previews, applies, undoes and redoes the actions of one tab."""

from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ebbscope.app.services.actions import ActionRequest, apply_now
from ebbscope.app.services.planner import OWN_ACTIONS, no_such_action
from ebbscope.app.services.session import Session
from ebbscope.app.services.step_items import StepListing, list_step
from ebbscope.app.services.store_identity import Question
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.foreground_task import ForegroundTask
from ebbscope.app.window.background.live_store import LiveStore
from ebbscope.app.window.background.notices import STILL_LOADING, Notice, notice_of
from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.app.window.table.view_state import ViewState
from ebbscope.app.window.table.views import ALL
from ebbscope.models.changes.outcome import Outcome
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.detail import Detail
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.plan import Change, Effect, Intent, Plan, action_label
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted
from ebbscope.models.formats.common.interface import Action

from .previews import Options, Preview, Proposal, make_preview, with_pins_instead

if TYPE_CHECKING:
    from ebbscope.app.services.clear_history import ClearPlan

UNANSWERED = "Nothing can be changed until you say whether this is the same store."


def _is_narrowed(result: ViewResult, action: Action) -> bool:
    """Whether the table shows only a part of the store. A form, such as Set fact, takes no rows from the table."""
    return not action.is_form and (bool(result.options.query.strip()) or result.view.key != ALL)


class ActionRunner(ForegroundTask):
    """Says which actions can run now, prepares their previews, and applies them in the background."""

    def __init__(self, session: Session, live: LiveStore, view: ViewState, worker: Worker) -> None:
        super().__init__(worker)
        self._session = session
        self._live = live
        self._view = view
        self.repeats = False
        """Whether the user has asked for the repeating action to run by itself."""
        self.previewed: Event[[Preview]] = Event()
        self.step_listed: Event[[StepListing]] = Event()
        self.effects_found: Event[[Plan, Sequence[Effect]]] = Event()
        self._effects: LatestOnlyRunner[tuple[Plan, Sequence[Effect]]] = LatestOnlyRunner(
            worker, lambda found: self.effects_found.fire(*found), self.report
        )
        self._waiting_action = ""
        view.changed.connect(self._start_waiting_action)

    def _why_not_write(self) -> str:
        if self._live.error_text or self._live.journal_error:
            return self._live.error_text or self._live.journal_error
        if self._live.snapshot is None or self._live.is_loading or self._view.shows_cached_rows:
            return STILL_LOADING
        if self.doing:
            return f"{self.doing} is under way."
        if self._session.question:
            return UNANSWERED
        if self._session.is_locked:
            return self._session.why_read_only(self._live.snapshot)
        return ""

    def _why_not_at_this_time(self, names: Collection[str]) -> str:
        """Pin, Keep, undo and redo also work at a future date, since that is where users see what is about to go."""
        at = self._view.options.at
        protects = bool(names) and all(name in (*OWN_ACTIONS, "undo", "redo") for name in names)
        if at is None or (protects and at > instants.now()):
            return ""
        return "The time slider is not at today. Press Now first."

    def why_not_propose(self, names: Collection[str] = (), at_today: bool = False) -> str:
        """`names` are the actions in the plan, if they are known. `at_today` ignores the time slider."""
        interrupted = "An action was interrupted. Undo it first." if self._live.history.unfinished else ""
        return self._why_not_write() or ("" if at_today else self._why_not_at_this_time(names)) or interrupted

    def why_not(self, name: str, at_today: bool = False) -> str:
        """Says why an action, undo or redo cannot run now. It is empty if it can."""
        action, history, snapshot = self._session.action(name), self._live.history, self._live.snapshot
        if reason := self._why_not_write() or ("" if at_today else self._why_not_at_this_time([name])):
            return reason
        if name in ("undo", "redo"):
            return "" if history.next_for(name) else f"There is nothing to {name}."
        if snapshot is not None and snapshot.read_only and name not in OWN_ACTIONS:
            return snapshot.read_only
        if action is None:
            return no_such_action(name, snapshot)
        if reason := self.why_not_propose([name], at_today):
            return reason
        selection, result = self._view.selection, self._view.result
        if name == "restore" and not (result and self._view.selects_any(result.snapshot.pruned)):
            return "Select items in the Pruned view first."
        if name == "unpin" and not (result and self._view.selects_any(result.snapshot.pinned)):
            return "Select pinned items first."
        if action.on_one_item and len(selection) != 1:
            return f"Select the one item to {name} first."
        return "" if action.unchosen or len(selection) else f"Select the items to {name} first."

    def start(self, name: str) -> None:
        """Prepares the preview of an action on the selected items, or on its default items if none is selected."""
        action, result, selection = self._session.action(name), self._view.result, self._view.selection
        self._waiting_action = ""
        if reason := self.why_not(name):
            self.noticed.fire(Notice(reason))
        elif not self._view.is_up_to_date:  # the table still has the rows from before the search, or of another day
            self._waiting_action = name
        elif action and result:
            keys = result.snapshot.keys[selection] if len(selection) else None
            names_its_item = action.is_form and not action.on_one_item and name not in OWN_ACTIONS
            self._propose_action(action, None if names_its_item else keys, result)

    def _start_waiting_action(self) -> None:
        if self._view.error_text:
            self._waiting_action = ""
        elif self._waiting_action and self._view.is_up_to_date:
            self.start(self._waiting_action)

    def _propose_action(self, action: Action, keys: Ints | None, result: ViewResult) -> None:
        in_view = result.snapshot.keys[result.shown] if keys is None and _is_narrowed(result, action) else None
        if keys is not None:
            scope = "the selected item" if len(keys) == 1 else f"the {len(keys):,} selected items"
        elif in_view is not None:
            scope = f"{action.unchosen}, among the {counted(len(in_view), 'item')} in view"
        else:
            scope = action.unchosen

        def make_plan(at: int, options: Options, progress: Progress) -> Plan:
            switches = {option.name: True for option in action.options if option.always_on_in_window}
            return self._session.plan_intent(
                Intent(action.name, keys, {**options, **switches}), at, progress, within=in_view
            )

        proposal = Proposal(
            f"{action_label(action.name).capitalize()} {scope}", action, make_plan, has_chosen_items=keys is not None
        )

        def begin_with(detail: Detail | None) -> None:
            filled = replace(proposal, began_with=detail)
            self.preview(filled, {} if action.on_one_item else filled.prefilled)

        row = int(self._view.selection[0]) if action.on_one_item else self._view.current
        if not action.is_form or row is None:
            begin_with(None)
        else:
            read = partial(self._session.store.detail, result.snapshot, row, result.moment)
            self._run("Reading the item", lambda _: read(), begin_with)

    def propose(self, proposal: Proposal) -> None:
        """Previews a plan that is not an action on the selection, such as a fix or a review."""
        if reason := self.why_not_propose(proposal.action_names):
            self.noticed.fire(Notice(reason))
        else:
            self.preview(proposal, {})

    def preview(self, proposal: Proposal, options: Options, conflict: str = "") -> None:
        fields = self._live.snapshot.fields if self._live.snapshot is not None else {}
        make = partial(make_preview, proposal, options, fields, conflict)
        self._run("Preparing the preview", make, self.previewed.fire)

    def find_effects(self, plan: Plan) -> None:
        """Works out what a plan does to the prompt, in the background, and fires `effects_found`."""

        def find(progress: Progress) -> tuple[Plan, Sequence[Effect]]:
            def make_change(index: int) -> Change:
                progress.check()
                return plan.make_change(index)

            return plan, replace(plan, make_change=make_change).effects()

        self._effects.request(find, interrupt=True)

    def stop_finding_effects(self) -> None:
        self._effects.cancel()

    def pin_instead(self, preview: Preview, keys: Ints) -> None:
        self.preview(with_pins_instead(preview.proposal, keys, self._session), preview.options)

    def apply(self, preview: Preview, plan: Plan) -> None:
        """Applies `plan`, which is the part of the preview's plan that the user left ticked."""

        def start_over(conflict: Conflict) -> None:
            self.preview(preview.proposal, preview.options, str(conflict))

        def finish(outcome: Outcome) -> None:
            self._finish(outcome, plan)
            preview.proposal.applied(preview.plan, plan)

        if reason := self._why_not_at_this_time(preview.proposal.action_names):
            self.noticed.fire(Notice(reason))
        else:
            self._write("Applying", lambda progress: self._session.apply(plan, progress), finish, start_over)

    def apply_at_once(self, make_plan: Callable[[int, Progress], Plan]) -> None:
        """Applies a plan with no preview. Use it only for plans that change nothing but Ebbscope's own marks."""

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
        """Applies the repeating action once, with no preview. Returns False if it cannot run now."""
        action = self.repeating_action
        if action is None or self.why_not(action.name):
            return False

        def run(progress: Progress) -> Outcome:
            return apply_now(self._session, ActionRequest(action.name), progress)

        # After a conflict nothing has changed, and the next pass catches up.
        self._write("Applying", run, lambda outcome: self._finish(outcome) if outcome.count else None, lambda _: None)
        return True

    def undo(self, step: int | None = None, owner: str = "", only: Set[int] | None = None) -> None:
        finish = partial(self._finish, only=only)
        self._write("Undoing", lambda progress: self._session.undo(progress, step, owner, only), finish)

    def redo(self, step: int | None = None, owner: str = "", only: Set[int] | None = None) -> None:
        finish = partial(self._finish, only=only)
        self._write("Redoing", lambda progress: self._session.redo(progress, step, owner, only), finish)

    def answer(self, question: Question, is_same: bool) -> None:
        """Records whether this is the same store as the one whose history Ebbscope has."""

        def finish(_: None) -> None:
            self._live.refresh()
            text = "Its undo, pins and saved views apply here." if is_same else "This store has a history of its own."
            self.noticed.fire(Notice(text, "done"))

        self._run("Finding the history", partial(self._session.answer, question, is_same), finish, writes=True)

    def preview_clearing(self, show: Callable[["ClearPlan"], object]) -> None:
        # This brings the findings, which the first paint should not wait for.
        from ebbscope.app.services.clear_history import preview_clearing

        self._run("Reading the history", lambda _: preview_clearing(self._session), show)

    def clear_history(self, previewed: "ClearPlan") -> None:
        def finish(_: None) -> None:
            self._live.refresh()
            cleared = (
                f"{counted(len(previewed.steps), 'step')} of the history" if previewed.steps else "what was listed"
            )
            self.noticed.fire(Notice(f"Cleared {cleared}.", "done"))

        self._run("Clearing the history", lambda _: self._session.clear_history(previewed), finish, writes=True)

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
            self._run(doing, work, done, on_conflict, writes=True)

    def _finish(self, outcome: Outcome, plan: Plan | None = None, only: Set[int] | None = None) -> None:
        self._live.refresh()
        notice = notice_of(outcome, plan)
        # The step is named by its number, since another program may apply a step while the notice is still up.
        if (outcome.direction == "redo" and outcome.skipped) or (only and notice.offer == "redo"):
            notice = replace(notice, offer="redo", run=partial(self.redo, outcome.step, outcome.owner, only))
        elif notice.offer == "undo":
            notice = replace(notice, run=partial(self.undo, outcome.step, outcome.owner, only))
        self.noticed.fire(notice)

    def list_step(self, step: Step) -> None:
        if not self.doing:
            self._run("Reading the history", partial(list_step, self._session, step), self.step_listed.fire)
