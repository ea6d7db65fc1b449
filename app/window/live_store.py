"""Keeps the latest snapshot and history of a store that may be changing."""

from ...models.errors import EbbscopeError
from ...models.progress import Progress
from ...models.snapshot import Snapshot
from ...models.steps import History
from ..session import Session
from .events import Event
from .lanes import Lane, Latest
from .watcher import Watcher


class LiveStore:
    def __init__(self, session: Session, lane: Lane) -> None:
        self._session = session
        self._lane = lane
        self.snapshot: Snapshot | None = None
        self.history = History()
        self.fault = ""
        """Why the store cannot be read just now. The last snapshot stays."""
        self.journal_fault = ""
        self.loaded_share = 0.0
        self.reloaded: Event[[Snapshot]] = Event()
        self.changed: Event[[]] = Event()
        self._reads: Latest[Snapshot] = Latest(lane, self._take, self._fail, self._advance)
        self._histories: Latest[History] = Latest(lane, self._take_history, self._fail_history)
        self._watcher = Watcher(session.token, session.store.watched_folders(), lambda: lane.deliver(self.refresh))

    @property
    def is_loading(self) -> bool:
        return not self.fault and (self.snapshot is None or not self.snapshot.complete)

    def refresh(self) -> None:
        is_first = self.snapshot is None

        def show_early(snapshot: Snapshot) -> None:
            self._lane.deliver(lambda: self._take(snapshot))

        def read(progress: Progress) -> Snapshot:
            return self._session.snapshot(progress, first_rows=show_early if is_first else None)

        self._reads.request(read)
        self._histories.request(lambda _: self._session.history())

    def _advance(self, done: int, total: int) -> None:
        if self.is_loading:
            self.loaded_share = done / max(total, done, 1)
            self.changed.fire()

    def _take(self, snapshot: Snapshot) -> None:
        is_back, self.fault = bool(self.fault), ""
        if snapshot is not self.snapshot or is_back:
            self.snapshot = snapshot
            self.reloaded.fire(snapshot)
        self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self._watcher.look_again()
        if self.fault != str(error):
            self.fault = str(error)
            self.changed.fire()

    def _take_history(self, history: History) -> None:
        if (history, "") != (self.history, self.journal_fault):
            self.history, self.journal_fault = history, ""
            self.changed.fire()

    def _fail_history(self, error: EbbscopeError) -> None:
        self.journal_fault = str(error)
        self.changed.fire()

    def close(self) -> None:
        self._watcher.stop()
