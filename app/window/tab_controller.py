"""Creates and connects the services of one tab."""

import threading
from functools import partial

from ebbscope.app.services.session import Session
from ebbscope.models.core.secrets import Masking
from ebbscope.models.core.wording import NOTHING

from .actions.action_runner import ActionRunner
from .actions.review import Review
from .actions.threshold_prune import ThresholdPrune
from .background.events import Event
from .background.live_store import LiveStore
from .background.workers import Post, Worker
from .panels.activity import Activity
from .panels.findings import Findings
from .panels.forecast import ForecastController
from .panels.inspector import InspectorController
from .plots.controller import PlotController
from .table.labels import Labels, label_texts
from .table.view_state import ViewState


class TabController:
    """Everything behind one tab: the open store, what is shown of it, and the workers that keep that up to date."""

    def __init__(self, session: Session, post: Post, at: int | None = None, reveal: bool = False) -> None:
        self.session = session
        self.masking = Masking(is_revealed=reveal)
        with self.masking.active():  # the workers and events that are made here keep it
            self._create_services(session, post, at)

    def _create_services(self, session: Session, post: Post, at: int | None) -> None:
        # Separate threads, so that neither a long reload nor a long search holds up the text of the visible rows.
        self._workers = [Worker(name, post) for name in ("store", "table", "lookups", "plots", "checks", "tags")]
        store_worker, table_worker, lookup_worker, plot_worker, check_worker, tag_worker = self._workers
        self.store_worker, self.lookup_worker = store_worker, lookup_worker
        self.plot_worker, self.check_worker = plot_worker, check_worker
        self.view = ViewState(session, table_worker, tag_worker, at)
        self.labels = Labels(partial(label_texts, session.store), "(no text)", lookup_worker)
        self.bodies = Labels(session.store.bodies, NOTHING, lookup_worker)
        self.inspector = InspectorController(session.store, self.view, lookup_worker)
        self.plots = PlotController(session.format, self.view, plot_worker)
        self.live = LiveStore(session, store_worker)
        self.actions = ActionRunner(session, self.live, self.view, store_worker)
        self.review = Review(session, self.view, self.actions, lookup_worker)
        self.threshold_prune = ThresholdPrune(session, self.view, self.actions, plot_worker)
        self.findings = Findings(session, self.live, self.view, self.actions, check_worker, lookup_worker)
        self.activity = Activity(session, self.live, self.view, self.actions, check_worker)
        self.forecast = ForecastController(self.view, plot_worker)
        self.changed: Event[[]] = Event()
        self.live.reloaded.connect(self.view.show)
        for part in (self.live, self.view, self.actions, self.review, self.threshold_prune, self.activity):
            part.changed.connect(self.changed.fire)

    @property
    def is_settled(self) -> bool:
        """Whether the store is loaded, or has failed to load, and no work is running."""
        has_texts = self.labels.is_idle and self.bodies.is_idle
        return not self.live.is_loading and has_texts and all(worker.is_idle for worker in self._workers)

    @property
    def work(self) -> tuple[str, float | None] | None:
        """The name of the long task that is running, if any, and the share of it that is done."""
        if self.actions.doing:
            return self.actions.doing, self.actions.done_share
        if self.live.is_loading:
            is_cached = self.live.snapshot is not None and self.live.snapshot.is_cached
            return "Checking" if is_cached else "Loading", self.live.loaded_share or None
        return None if self.view.searched_share is None else ("Searching", self.view.searched_share)

    def toggle_reveal(self) -> None:
        """Shows or masks this store's secrets, and redraws whatever shows its text."""
        self.masking.is_revealed = not self.masking.is_revealed
        self.labels.forget()
        self.bodies.forget()
        self.view.update()  # a new result redraws the inspector and the plots
        self.live.changed.fire()

    def close(self) -> threading.Thread:
        """Starts to close the store and returns at once.

        The returned thread ends when the workers have ended, which a stuck server can delay.
        """

        def finish_closing() -> None:
            self.live.close()
            for worker in self._workers:
                worker.join()
            with self.masking.active():
                self.review.close()
                self.findings.pair_review.close()
                self.activity.close()
            self.session.save_disk_cache()
            self.session.close()

        for worker in self._workers:
            worker.close()
        thread = threading.Thread(target=finish_closing, name="ebbscope-close")
        thread.start()
        return thread
