"""The state of the Findings panel: when the checks run, what they found, and how a finding is fixed or dismissed."""

import time
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ebbscope.app.config.settings import Settings
from ebbscope.app.services.sentence_model import SETTING, NoModel, load_model, with_earlier_pairs, with_similar_pairs
from ebbscope.app.services.session import Session
from ebbscope.app.window.actions.action_runner import ActionRunner
from ebbscope.app.window.actions.pair_review import PairReview
from ebbscope.app.window.actions.previews import Proposal
from ebbscope.app.window.actions.purge import PurgeRunner
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.live_store import LiveStore
from ebbscope.app.window.background.workers import Worker
from ebbscope.app.window.table.view_state import ViewState
from ebbscope.models.changes.steps import History
from ebbscope.models.core import instants
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.progress import Progress
from ebbscope.models.findings.context import rows_in
from ebbscope.models.findings.dismissals import Entry, plan_dismissal, plan_reopening
from ebbscope.models.findings.results import CheckResults
from ebbscope.models.findings.similar.encoder import Encoder

if TYPE_CHECKING:
    from ebbscope.models.findings.runner import CheckRunner

PANEL = "findings"
MAX_BACKGROUND_ITEMS = 20_000
"""A larger store is checked only while the panel is open."""
PAUSE_WHILE_OPEN, PAUSE_WHILE_CLOSED = 4, 20
"""To save CPU, a change by the agent is checked only after a pause of this many times the last check's duration."""


class _TimedResults(NamedTuple):
    results: CheckResults
    seconds: float


class Findings:
    """Runs a store's checks in the background, and again when the store changes."""

    def __init__(
        self,
        session: Session,
        live: LiveStore,
        view: ViewState,
        actions: ActionRunner,
        worker: Worker,
        lookup_worker: Worker,
    ) -> None:
        self._session = session
        self._live = live
        self._view = view
        self._actions = actions
        self._worker = worker
        self._job: Progress | None = None
        self._last_checked: tuple[int, History] | None = None
        """The snapshot's generation and the history at the start of the last check."""
        self._ended_at, self._last_duration = 0.0, 0.0
        self._is_stopped = False
        self.results: CheckResults | None = None
        self.open_count: int | None = None
        self.error_text = ""
        self.doing = ""
        self.done_share = 0.0
        self._encoder: Encoder | None = None
        """The sentence model, while the user wants items compared by meaning."""
        self._model_job: Progress | None = None
        self.model_needed: Event[[str]] = Event()
        """Asks the user to choose a model, and says what is wrong with the one that was tried, if anything."""
        self.pair_review = PairReview(session, live, actions, lookup_worker)
        self.changed: Event[[]] = Event()
        self.results_changed: Event[[]] = Event()
        self.postponed: Event[[float]] = Event()
        """Asks the panel, which owns the timer, to call `catch_up` after that many seconds."""
        self.purge = PurgeRunner(session, actions, worker)
        self.purge.finished.connect(self._check_after_purge)
        for part in (live, view, actions):
            part.changed.connect(self.catch_up)

    @cached_property
    def _runner(self) -> "CheckRunner":
        from ebbscope.app.services.fixes import check_runner_of  # brings the checks, which the table need not wait for

        return check_runner_of(self._session)

    @property
    def is_checking(self) -> bool:
        return self._job is not None or self._model_job is not None

    @property
    def is_outdated(self) -> bool:
        return self.results is not None and self.results.snapshot is not self._live.snapshot

    def catch_up(self) -> None:
        """Checks again if the store has changed and the pause is over. The user's own changes skip the pause."""
        snapshot, history, is_open = self._live.snapshot, self._live.history, self._view.panel == PANEL
        if snapshot is None or not snapshot.complete or self._live.error_text:
            return
        if not is_open and len(snapshot) > MAX_BACKGROUND_ITEMS:
            if self._job:
                self._job.cancel()
                self._last_checked = None
            return
        is_user_change = is_open and self._last_checked is not None and self._last_checked[1] != history
        if self._job and is_user_change:
            self._job.cancel()
        is_up_to_date = self._last_checked == (snapshot.generation, history)
        if self.is_checking or self._is_stopped or self._actions.is_writing or is_up_to_date:
            return
        pause = self._last_duration * (PAUSE_WHILE_OPEN if is_open else PAUSE_WHILE_CLOSED)
        left = self._ended_at + pause - time.monotonic()
        if left > 0 and self._last_checked and not is_user_change:
            self.postponed.fire(left)
            self.changed.fire()
        else:
            self.check()

    def check(self) -> None:
        snapshot = self._live.snapshot
        if snapshot is None or not snapshot.complete or self.is_checking:
            return

        earlier, encoder = self.results, self._encoder
        is_user_change = self._last_checked is not None and self._last_checked[1] != self._live.history

        def work(progress: Progress) -> _TimedResults:
            started = time.thread_time()
            if earlier and is_user_change:  # a dismissal, or its undo, should not wait for the whole check
                self._worker.deliver(partial(self._show, self._runner.with_current_dismissals(earlier)))
            results = self._runner.run(snapshot, instants.now(), progress)
            if encoder:  # the comparison takes longest, so the other findings are shown first
                self._worker.deliver(partial(self._show, with_earlier_pairs(self._session, results, earlier)))
                self._worker.deliver(partial(self._begin, "Comparing by meaning"))
                results = with_similar_pairs(self._session, results, encoder, progress)
            return _TimedResults(results, time.thread_time() - started)

        self._last_checked, self._is_stopped = (snapshot.generation, self._live.history), False
        self._job = self._worker.run(work, self._take, self._fail, self._show_progress)
        self._begin("Checking")

    def _begin(self, doing: str) -> None:
        self.doing, self.done_share = doing, 0.0
        self.changed.fire()

    @property
    def compares_meaning(self) -> bool:
        return self._encoder is not None or self._model_job is not None

    def compare_meaning(self, is_wanted: bool) -> None:
        """Turns the comparison on with the model that is there, or off. If there is none, the user is asked."""
        if is_wanted:
            self._load_model(None, may_download=False)
        else:
            self._check_with(None)

    def use_model(self, folder: Path | None, may_download: bool) -> None:
        """Takes the user's choice of a folder, or else of the standard model."""
        if folder is None:
            Settings().update(**{SETTING: ""})
        self._load_model(folder, may_download)

    def _load_model(self, folder: Path | None, may_download: bool) -> None:
        def loaded(encoder: Encoder) -> None:
            if self._model_job is job:
                if folder:
                    Settings().update(**{SETTING: str(folder)})
                self._check_with(encoder)
                self._view.update()  # a search by meaning may have been waiting for a model

        def failed(error: EbbscopeError) -> None:
            if self._model_job is job:
                self._check_with(None)
                if not isinstance(error, Cancelled):
                    self.model_needed.fire("" if isinstance(error, NoModel) else str(error))

        self._cancel_jobs()
        load = partial(load_model, folder=folder, may_download=may_download)
        job = self._model_job = self._worker.run(load, loaded, failed, self._show_progress)
        self._begin("Downloading the model" if may_download else "Loading the model")

    def _cancel_jobs(self) -> None:
        for job in filter(None, (self._job, self._model_job)):
            job.cancel()

    def _check_with(self, encoder: Encoder | None) -> None:
        self._cancel_jobs()
        self._encoder, self._model_job, self._last_checked, self._is_stopped = encoder, None, None, False
        self.changed.fire()
        self.catch_up()

    def stop(self) -> None:
        """Cancels the check, and starts no other until `check` is called."""
        self._is_stopped |= self._job is not None
        self._cancel_jobs()

    def _show_progress(self, done: int, total: int) -> None:
        self.done_share = done / total
        self.changed.fire()

    def _take(self, checked: _TimedResults) -> None:
        self._last_duration, self.error_text = checked.seconds, ""
        self._show(checked.results)
        self._end()

    def _show(self, results: CheckResults) -> None:
        self.results, self.open_count = results, sum(not entry.is_dismissed for entry in results.entries)
        self.results_changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.error_text = "" if isinstance(error, Cancelled) else str(error)
        self._end()

    def _end(self) -> None:
        self._job, self._ended_at = None, time.monotonic()
        self.changed.fire()
        self.catch_up()

    def show_items(self, title: str, findings: Sequence[Finding], select: bool) -> None:
        if len(keys := rows_in(finding.keys for finding in findings)):
            self._view.focus_on(title, keys, select)
        else:
            self._view.update(focus=None)
            self._view.select_none()

    def fix(self, title: str, entries: Sequence[Entry], chosen_alone: bool = False) -> None:
        from ebbscope.app.services.fixes import FIX, plan_fixes

        if self.results:
            plan = partial(plan_fixes, self._session, self.results.snapshot, [entry.finding for entry in entries])
            self._actions.propose(Proposal(title, FIX, lambda at, _, progress: plan(at, progress, chosen_alone)))

    def dismiss(self, entries: Sequence[Entry]) -> None:
        if self.results:
            session = self._session
            plan = partial(plan_dismissal, session.store, self.results.snapshot, session.marks, entries)
            self._actions.apply_at_once(lambda at, _: plan(at))

    def reopen(self, entries: Sequence[Entry]) -> None:
        self._actions.apply_at_once(lambda at, _: plan_reopening(self._session.marks, entries, at))

    def _check_after_purge(self) -> None:
        self._last_checked = None
        self._live.refresh()
        self.catch_up()
