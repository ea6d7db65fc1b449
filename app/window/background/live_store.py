"""Keeps the latest snapshot and history of a store that may be changing."""

from ebbscope.app.services.session import Session
from ebbscope.models.changes.steps import History
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot

from .cpu_throttle import CpuThrottle
from .events import Event
from .watcher import Watcher
from .workers import LatestOnlyRunner, Worker

RELOADING_SHARE = 0.25
RELOADING_BURST_SECONDS = 5.0
REREADING_SHARE = 0.1
REREADING_STEP_SECONDS = 0.04


class LiveStore:
    """Reads a store again whenever it changes, without using more than a share of one core."""

    def __init__(self, session: Session, worker: Worker) -> None:
        self._session = session
        self._worker = worker
        self.snapshot: Snapshot | None = None
        self.history = History()
        self.error_text = ""
        """Why the store cannot be read just now. The last snapshot stays."""
        self.journal_error = ""
        self.loaded_share = 0.0
        self.reloaded: Event[[Snapshot]] = Event()
        self.changed: Event[[]] = Event()
        self._reads: LatestOnlyRunner[Snapshot] = LatestOnlyRunner(worker, self._take, self._fail, self._advance)
        self._histories: LatestOnlyRunner[History] = LatestOnlyRunner(worker, self._take_history, self._fail_history)
        self._reloading = CpuThrottle(RELOADING_SHARE, RELOADING_BURST_SECONDS)
        self._rereading = CpuThrottle(REREADING_SHARE, REREADING_STEP_SECONDS)
        self._has_changed = False
        session.checks_quickly = True
        self._watcher = Watcher(session.token, session.store.watched_folders(), self._note_change, self._polled)

    @property
    def is_loading(self) -> bool:
        return not self.error_text and (self.snapshot is None or not self.snapshot.complete)

    def _note_change(self) -> None:
        self._has_changed = True

    def _polled(self) -> None:
        """Runs on the watcher's thread. An agent that never stops writing must not keep a core busy."""
        if self._session.store.is_in_doubt and self._rereading.may_run and not self.error_text:
            self._worker.deliver(self._reread)
        if self._has_changed and self._reloading.may_run:
            self._has_changed = False
            self._worker.deliver(self.refresh)

    def _reread(self) -> None:
        """Checks a little more of what a quick reload may have missed. The watcher reports any change found."""

        def reread(progress: Progress) -> None:
            with self._rereading.measured():
                self._session.store.reread(instants.now(), progress, REREADING_STEP_SECONDS)

        if self._worker.is_idle:
            self._worker.run(reread, lambda _: None, self._fail)

    def refresh(self) -> None:
        is_first = self.snapshot is None

        def show_early(snapshot: Snapshot) -> None:
            self._worker.deliver(lambda: self._take(snapshot))

        def read(progress: Progress) -> Snapshot:
            if is_first:
                return self._session.snapshot(progress, first_rows=show_early)
            with self._reloading.measured():
                return self._session.snapshot(progress)

        self._reads.request(read)
        self._histories.request(lambda _: self._session.history())

    def _advance(self, done: int, total: int) -> None:
        if self.is_loading:
            self.loaded_share = done / max(total, done, 1)
            self.changed.fire()

    def _take(self, snapshot: Snapshot) -> None:
        is_back, self.error_text = bool(self.error_text), ""
        if snapshot.complete and not (self.snapshot and self.snapshot.complete):
            self._worker.run(lambda _: self._session.save_disk_cache(), lambda _: None, self._fail)
        if snapshot is not self.snapshot or is_back:
            self.snapshot = snapshot
            self.reloaded.fire(snapshot)
        self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self._watcher.look_again()
        if self.error_text != str(error):
            self.error_text = str(error)
            self.changed.fire()

    def _take_history(self, history: History) -> None:
        if (history, "") != (self.history, self.journal_error):
            self.history, self.journal_error = history, ""
            self.changed.fire()

    def _fail_history(self, error: EbbscopeError) -> None:
        self.journal_error = str(error)
        self.changed.fire()

    def close(self) -> None:
        self._watcher.stop()
