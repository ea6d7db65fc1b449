"""Review mode: the user chooses an action for each item in turn, and then applies all choices as one step."""

from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ebbscope.app.services.planner import no_such_action
from ebbscope.app.services.session import Session
from ebbscope.app.services.staged_choices import CHOICES, REVIEW, Choice, StagedChoices
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.notices import STILL_LOADING, Notice
from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.app.window.table.view_state import ViewState
from ebbscope.models.changes.keep import USUAL_DAYS
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Ints, Mask, first_wanted
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, local_time

from .action_runner import ActionRunner
from .previews import Options, Proposal, left_over

MAX_AT_ONCE = 50_000


class _Loaded(NamedTuple):
    edits_seen: int
    choices: dict[int, Choice]


class Review:
    """Moves the selection from item to item, and saves the user's choices until they are applied or discarded."""

    def __init__(self, session: Session, view: ViewState, actions: ActionRunner, worker: Worker) -> None:
        self._session = session
        self._view = view
        self._actions = actions
        self._worker = worker
        self._staging = StagedChoices(session)
        self.is_on = False
        self.choices: dict[int, Choice] = {}
        """The choice for each item, by the item's key."""
        self.until = local_time(instants.now() + USUAL_DAYS * instants.DAY).date()
        self.error_text = ""
        self._visited: list[Ints] = []
        """The keys of the items that each choice was made for, so that Back can return to them."""
        self._unsaved: deque[tuple[Snapshot, Mapping[int, Choice | None], bool]] = deque()
        self._edits = 0
        self._loaded_for: Snapshot | None = None
        self._loads: LatestOnlyRunner[_Loaded] = LatestOnlyRunner(worker, self._take, self._fail)
        self.changed: Event[[]] = Event()
        view.result_changed.connect(self._follow)

    def _follow(self, result: ViewResult) -> None:
        snapshot, edits = result.snapshot, self._edits
        if self.is_on and not len(self._view.selection):  # its item has left the table
            self._advance(None)
        if snapshot is not self._loaded_for and snapshot.complete:
            self._loaded_for = snapshot

            def load(_: Progress) -> _Loaded:
                return _Loaded(edits, self._staging.by_key(snapshot))

            self._loads.request(load)

    def _take(self, loaded: _Loaded) -> None:
        self.error_text = ""
        if loaded.edits_seen == self._edits:
            self.choices = loaded.choices
        self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.error_text = str(error)
        self.changed.fire()

    def _rows_with_keys(self, snapshot: Snapshot, *keys: Ints) -> Mask:
        mask = np.zeros(len(snapshot), np.bool_)
        mask[snapshot.rows_found(np.concatenate(keys))] = True
        return mask

    def _waiting(self, result: ViewResult) -> Mask:
        """Returns the items that the review has yet to ask about."""
        chosen = np.fromiter(self.choices, np.int64, len(self.choices))
        done = self._rows_with_keys(result.snapshot, chosen, *self._visited) | result.snapshot.protected(result.now)
        return result.shown & ~(done | result.snapshot.pruned)

    @property
    def progress(self) -> str:
        if (result := self._view.result) is None:
            return ""
        left = int(np.count_nonzero(self._waiting(result)))
        protected = result.snapshot.protected(result.now)
        parts = [f"{left:,} left" if left else "Nothing is left to review here"]
        if count := int(np.count_nonzero(protected & result.shown)):
            parts.append(f"{count:,} kept or pinned earlier")
        counts = Counter(choice.action for choice in self.choices.values())
        return " · ".join([*parts, *(f"{counts[name]:,} to {name}" for name in CHOICES if counts[name])])

    def why_not_start(self) -> str:
        if self._session.is_locked:
            return "The store is opened read-only."
        return self.error_text or ("" if self._loaded_for is not None else STILL_LOADING)

    def turn(self, on: bool) -> None:
        self.is_on, self._visited = on, []
        if on:
            self._view.show_panel("", self._view.options.focus)
            self._advance(self._view.current if len(self._view.selection) == 1 else None, including=True)
        self.changed.fire()

    def _advance(self, start: int | None, including: bool = False) -> None:
        """Selects the next item that awaits a choice, and starts again from the top at the end of the table."""
        if result := self._view.result:
            waiting, here = self._waiting(result), result.place_of(start)
            ahead = result.order if here is None else result.order[here if including else here + 1 :]
            found = first_wanted(ahead, waiting, 1) or first_wanted(result.order, waiting, 1)
            self._view.select(np.array(found, np.int64))

    def why_not(self, action: str) -> str:
        """Says why this choice, or "skip", cannot be made for the selection. It is empty if it can."""
        result, selection = self._view.result, self._view.selection
        if result is None or not len(selection):
            return "Select an item first."
        if len(selection) > MAX_AT_ONCE:
            return f"A review takes at most {MAX_AT_ONCE:,} items at once. Use the Actions menu instead."
        if action != "skip" and result.snapshot.shared[selection].all():
            return "Other projects share its file, so a review leaves it alone. Use the Actions menu instead."
        if action in ("skip", "keep", "pin"):
            return ""
        if self._session.action(action) is None:
            return no_such_action(action, result.snapshot)
        if result.snapshot.read_only:
            return result.snapshot.read_only
        if result.snapshot.pinned[selection].all():
            return "It is pinned. Unpin it first."
        if result.snapshot.protected(result.now)[selection].all():
            return f"It is kept, so a review leaves it alone. Use {action.capitalize()} on this one item instead."
        return ""

    def choose(self, action: str) -> None:
        """Records the choice for the selected items, and moves on. A skip removes an earlier choice."""
        if (result := self._view.result) is None or self.why_not(action):
            return
        keys, current = result.snapshot.keys[self._view.selection], self._view.current
        choice = (
            None
            if action == "skip"
            else Choice(action, instants.iso(instants.start_of_day(self.until)) if action == "keep" else "")
        )
        self._stage({key: choice for key in keys.tolist() if choice or key in self.choices})
        self._visited.append(keys)
        self._advance(current)
        self.changed.fire()

    @property
    def can_go_back(self) -> bool:
        return bool(self._visited)

    def back(self) -> None:
        if self._visited and (result := self._view.result):
            self._view.select(result.snapshot.rows_found(self._visited.pop()))
            self.changed.fire()

    def _stage(self, changes: Mapping[int, Choice | None], ends_review: bool = False) -> None:
        if changes and (result := self._view.result):
            self._edits += 1
            self.choices = {key: choice for key, choice in {**self.choices, **changes}.items() if choice}
            self._unsaved.append((result.snapshot, changes, ends_review))
            self._worker.run(lambda _: self._save(), lambda _: None, self._actions.report)

    def _save(self) -> None:
        while self._unsaved:
            self._staging.update(*self._unsaved[0])
            self._unsaved.popleft()

    def close(self) -> None:
        """Saves the choices whose jobs were dropped when the workers closed. Call it after they have ended."""
        with suppress(EbbscopeError):
            self._save()

    def discard(self) -> None:
        earlier, self._visited = dict(self.choices), []

        def bring_back() -> None:
            self._stage(earlier)
            self.changed.fire()

        self._stage(dict.fromkeys(earlier), ends_review=True)
        self._actions.noticed.fire(
            Notice(f"Discarded {counted(len(earlier), 'choice')}.", "done", "undo", (), bring_back)
        )
        self.changed.fire()

    @property
    def chosen_actions(self) -> set[str]:
        return {choice.action for choice in self.choices.values()}

    def apply(self) -> None:
        choices = dict(self.choices)

        def make_plan(at: int, _: Options, progress: Progress) -> Plan:
            return self._staging.plan(choices, at, progress)

        def applied(previewed: Plan, ticked: Plan) -> None:
            self._stage(dict.fromkeys(choices.keys() - left_over(previewed, ticked)), ends_review=True)
            self.turn(False)

        title = f"Apply {counted(len(choices), 'choice')}"
        self._actions.propose(Proposal(title, REVIEW, make_plan, applied=applied, parts=self.chosen_actions))
