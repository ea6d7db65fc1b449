"""The review of pairs: the user decides on each pair in turn, and then applies all choices as one step."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from ebbscope.app.services.pair_choices import BOTH, MERGE, PAIR_REVIEW, PairChoice, SavedPairChoices, plan_choices
from ebbscope.app.services.pair_merge import can_merge, merge_form
from ebbscope.app.services.pairs import Pair, Side, read_pairs
from ebbscope.app.services.planner import no_such_action
from ebbscope.app.services.session import Session
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.live_store import LiveStore
from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.models.core import instants
from ebbscope.models.core.detail import Detail
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.results import CheckResults
from ebbscope.models.formats.common.interface import Option

from .action_runner import ActionRunner
from .previews import Options, Proposal, left_over

Details = tuple[Detail, Detail]


class PairReview:
    """Holds the pairs, the one that is shown, and the choices that are not applied yet."""

    def __init__(self, session: Session, live: LiveStore, actions: ActionRunner, worker: Worker) -> None:
        self._session = session
        self._live = live
        self._actions = actions
        self._worker = worker
        self._saved = SavedPairChoices(session)
        self._unsaved: deque[Mapping[str, PairChoice | None]] = deque()
        self.pairs: Sequence[Pair] = ()
        self.place = 0
        """The place of the pair that is shown. It is `len(pairs)` after the last one."""
        self.choices: dict[str, PairChoice] = {}
        self.details: Details | None = None
        """The explanations and evidence of the pair that is shown, once they are read."""
        self.error_text = ""
        self.is_reading = False
        self._visited: list[int] = []
        self._changed_by: dict[int, str] = {}
        """For each item that a choice prunes or rewrites, the id of that pair."""
        self._detail_reads: LatestOnlyRunner[tuple[Pair, Details]] = LatestOnlyRunner(worker, self._take, self._fail)
        self.changed: Event[[]] = Event()

    def start(self, results: CheckResults, first_of: Sequence[Finding], show: Callable[[], object]) -> None:
        """Reads the pairs, goes to the likeliest undecided one of `first_of` or else of all, and calls `show`."""
        snapshot, wanted = self._live.snapshot or results.snapshot, set(first_of)

        def read(progress: Progress) -> tuple[list[Pair], dict[str, PairChoice]]:
            return read_pairs(self._session.store, snapshot, results, instants.now(), progress), self._saved.read()

        def begin(found: tuple[list[Pair], dict[str, PairChoice]]) -> None:
            self.is_reading = False
            self.pairs, known = found[0], found[1] | self.choices
            self.choices, self._visited, self._changed_by = {}, [], {}
            for pair in self.pairs:
                # Choices made at different times could otherwise prune A for B, B for C, and C for A.
                if (choice := known.get(pair.id)) and not self.is_settled_elsewhere(pair):
                    self._record(pair, choice)
            waiting = [place for place, pair in enumerate(self.pairs) if self._is_waiting(pair)]
            chosen = [place for place in waiting if self.pairs[place].entry.finding in wanted]
            self._go_to(next(iter(chosen or waiting), len(self.pairs)))
            show()

        def fail(error: EbbscopeError) -> None:
            self.is_reading = False
            self._actions.report(error)
            self.changed.fire()

        if not self.is_reading:
            self.is_reading = True
            self._worker.run(read, begin, fail)
            self.changed.fire()

    @property
    def pair(self) -> Pair | None:
        return self.pairs[self.place] if self.place < len(self.pairs) else None

    def is_settled_elsewhere(self, pair: Pair) -> bool:
        """Whether the choice for another pair prunes or rewrites one of its items."""
        return any(self._changed_by.get(side.key, pair.id) != pair.id for side in (pair.left, pair.right))

    def _is_waiting(self, pair: Pair) -> bool:
        return pair.id not in self.choices and not self.is_settled_elsewhere(pair)

    @property
    def waiting_count(self) -> int:
        return sum(map(self._is_waiting, self.pairs))

    @property
    def progress(self) -> str:
        counts = Counter(choice.keep if choice.keep in (BOTH, MERGE) else "one" for choice in self.choices.values())
        names = {"one": "keep one", BOTH: "keep both", MERGE: "merge"}
        chosen = (f"{name}: {counts[keep]:,}" for keep, name in names.items() if counts[keep])
        return " · ".join([f"{self.waiting_count:,} undecided", *chosen])

    def _go_to(self, place: int) -> None:
        self.place, self.details, self.error_text = place, None, ""
        if (pair := self.pair) and (snapshot := self._live.snapshot) is not None:

            def read(_: Progress) -> tuple[Pair, Details]:
                rows = snapshot.rows_found(np.array([pair.left.key, pair.right.key])).tolist()
                if len(rows) < 2:
                    raise EbbscopeError("One of these items has left the store.")
                state = snapshot.state_at(instants.now())
                left, right = (self._session.store.detail(snapshot, row, state) for row in rows)
                return pair, (left, right)

            self._detail_reads.request(read)
        self.changed.fire()

    def _take(self, found: tuple[Pair, Details]) -> None:
        if found[0] is self.pair:
            self.details, self.error_text = found[1], ""
            self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.error_text = str(error)
        self.changed.fire()

    def merge_draft(self) -> Mapping[Option, str]:
        """The values that a merge of the shown pair starts from, unmasked."""
        if self.pair is None or self.details is None:
            return {}
        earlier = self.choices[self.pair.id].edited if self.pair.id in self.choices else {}
        form = merge_form(self._session, self.pair, *self.details)
        return {option: earlier.get(option.name, text) for option, text in form.items()}

    def why_not(self, keep: str) -> str:
        """Says why this choice cannot be made for the shown pair. It is empty if it can."""
        if (pair := self.pair) is None:
            return "No pair is left."
        if self._session.is_locked or self._session.question:
            return self._actions.why_not_propose()
        if self.is_settled_elsewhere(pair):
            return "Your choice for another pair already changes one of these items."
        lost = PairChoice(keep).pruned_side(pair)
        if lost is None:
            return ""
        if lost.is_shared or (keep == MERGE and pair.right.is_shared):
            return "That would change a file that other projects share. Use the Actions menu instead."
        return self._why_not_prune(lost) or (self._why_not_merge() if keep == MERGE else "")

    def _why_not_prune(self, side: Side) -> str:
        snapshot = self._live.snapshot
        if snapshot is not None and snapshot.read_only:
            return snapshot.read_only
        if self._session.action("prune") is None:
            return no_such_action("prune", snapshot)
        return f"That would prune a {side.protection} item." if side.protection else ""

    def _why_not_merge(self) -> str:
        if not can_merge(self._session):
            return "A merge rewrites an item, and Ebbscope cannot edit the items of this store."
        return "Ebbscope cannot edit the text of the right item." if self.details and not self.merge_draft() else ""

    def _record(self, pair: Pair, choice: PairChoice | None) -> None:
        if self.choices.pop(pair.id, None):
            self._changed_by = {key: other for key, other in self._changed_by.items() if other != pair.id}
        if choice:
            self.choices[pair.id] = choice
            changed = [*choice.pruned(pair), *([pair.right] if choice.keep == MERGE else [])]
            self._changed_by.update({side.key: pair.id for side in changed})

    def choose(self, choice: PairChoice | None) -> None:
        """Records the choice, and moves to the next undecided pair. None skips, and takes an earlier choice back."""
        if (pair := self.pair) is None or (choice and self.why_not(choice.keep)):
            return
        if choice or pair.id in self.choices:
            self._record(pair, choice)
            self._save_later({pair.id: choice})
        self._visited.append(self.place)
        visited, count = set(self._visited), len(self.pairs)
        ahead = (place % count for place in range(self.place + 1, self.place + count))
        self._go_to(next((at for at in ahead if at not in visited and self._is_waiting(self.pairs[at])), count))

    @property
    def can_go_back(self) -> bool:
        return bool(self._visited or self.place)

    def back(self) -> None:
        """Returns to the pair that was shown before, and or else to the pair above it in the list."""
        if self.can_go_back:
            self._go_to(self._visited.pop() if self._visited else self.place - 1)

    def _save_later(self, changes: Mapping[str, PairChoice | None]) -> None:
        self._unsaved.append(changes)
        self._worker.run(lambda _: self._save(), lambda _: None, self._fail)

    def _save(self) -> None:
        if waiting := self._unsaved.copy():  # one write for all keys that were pressed during the last one
            self._saved.update({key: choice for changes in waiting for key, choice in changes.items()})
            for _ in waiting:
                self._unsaved.popleft()

    def close(self) -> None:
        """Saves the choices whose jobs were dropped when the workers closed. Call it after they have ended."""
        with suppress(EbbscopeError):
            self._save()

    def apply(self) -> None:
        decided = [(pair, self.choices[pair.id]) for pair in self.pairs if pair.id in self.choices]

        def make_plan(at: int, _: Options, progress: Progress) -> Plan:
            return plan_choices(self._session, decided, at, progress)

        def applied(previewed: Plan, ticked: Plan) -> None:
            """A choice whose prune was unticked or put off stays for the next step."""
            waiting = left_over(previewed, ticked)
            done = [pair for pair, choice in decided if waiting.isdisjoint(lost.key for lost in choice.pruned(pair))]
            for pair in done:
                self._record(pair, None)
            self._save_later(dict.fromkeys(pair.id for pair in done))

        title = f"Apply your choices for {counted(len(decided), 'pair')}"
        self._actions.propose(Proposal(title, PAIR_REVIEW, make_plan, applied=applied))
