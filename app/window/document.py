"""The services of one tab, wired together."""

import threading

from ..session import Session
from .action_runner import ActionRunner
from .activity import Activity
from .cutoff import Cutoff
from .events import Event
from .findings import Findings
from .forecasting import Forecasting
from .inspection import Inspection
from .labels import Labels
from .lanes import Lane, Post
from .live_store import LiveStore
from .plotting import Plotting
from .review import Review
from .view_state import ViewState


class Document:
    def __init__(self, session: Session, post: Post, at: int | None = None) -> None:
        self.session = session
        # Apart, so that neither a long reload nor a long search holds up the text of the rows in sight.
        self._lanes = [Lane(name, post) for name in ("store", "frames", "lookups", "plots", "surveys")]
        store_lane, frame_lane, lookup_lane, plot_lane, survey_lane = self._lanes
        self.lookup_lane, self.survey_lane = lookup_lane, survey_lane
        self.view = ViewState(session, frame_lane, at)
        self.labels = Labels(session.store, lookup_lane)
        self.inspection = Inspection(session.store, self.view, lookup_lane)
        self.plotting = Plotting(session.format, self.view, plot_lane)
        self.live = LiveStore(session, store_lane)
        self.actions = ActionRunner(session, self.live, self.view, self.inspection, store_lane)
        self.review = Review(session, self.view, self.actions, lookup_lane)
        self.cutoff = Cutoff(session, self.view, self.actions, plot_lane)
        self.findings = Findings(session, self.live, self.view, self.actions, survey_lane)
        self.activity = Activity(session, self.live, self.view, survey_lane)
        self.forecasting = Forecasting(self.view, plot_lane)
        self.changed: Event[[]] = Event()
        self.live.reloaded.connect(self.view.show)
        for part in (self.live, self.view, self.actions, self.review, self.cutoff, self.activity):
            part.changed.connect(self.changed.fire)

    @property
    def is_settled(self) -> bool:
        """Loaded, or known not to load, with no work under way."""
        return not self.live.is_loading and self.labels.is_idle and all(lane.is_idle for lane in self._lanes)

    @property
    def work(self) -> tuple[str, float | None] | None:
        """The long work that is under way, and how much of it is done."""
        if self.actions.doing:
            return self.actions.doing, self.actions.done_share
        if self.live.is_loading:
            return "Loading", self.live.loaded_share or None
        return None if self.view.searched_share is None else ("Searching", self.view.searched_share)

    def close(self) -> threading.Thread:
        """Returns at once. The thread ends when the workers have, which a stuck server can delay."""

        def wind_down() -> None:
            self.live.close()
            for lane in self._lanes:
                lane.join()
            self.review.close()
            self.activity.close()
            self.session.close()

        for lane in self._lanes:
            lane.close()
        thread = threading.Thread(target=wind_down, name="ebbscope-close")
        thread.start()
        return thread
