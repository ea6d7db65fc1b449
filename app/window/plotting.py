"""Keeps the numbers of both plots up to date with the view."""

import numpy as np

from ...models.formats.base import Format
from ...models.instants import DAY
from .curves import Curves, compute_curves
from .events import Event
from .frame import Frame
from .lanes import Lane, Latest
from .strengths import Strengths, compute_strengths
from .view_state import ViewState


class Plotting:
    def __init__(self, store_format: Format, view: ViewState, lane: Lane) -> None:
        self._view = view
        self._thresholds = [threshold.value for threshold in store_format.thresholds]
        self._days_back, self._days_ahead = store_format.days_plotted
        self._zoomed: tuple[int, int] | None = None
        self._drawn_for: Frame | None = None
        self.curves_ready: Event[[Curves]] = Event()
        self.strengths_ready: Event[[Strengths]] = Event()
        # Both are pure arithmetic, so only a bug can fail them, and the lane reports that.
        self._curves: Latest[Curves] = Latest(lane, self.curves_ready.fire, lambda _: None)
        self._strengths: Latest[Strengths] = Latest(lane, self.strengths_ready.fire, lambda _: None)
        view.framed.connect(self._follow)
        view.selected.connect(self._request_curves)

    @property
    def is_zoomed(self) -> bool:
        return self._zoomed is not None

    def span(self, frame: Frame) -> tuple[int, int]:
        """What the time axis covers: the user's zoom, or else the recent past, the near future and the slider."""
        start = min(max(frame.earliest, frame.now - self._days_back * DAY), frame.now - 14 * DAY, frame.moment.at)
        ahead = max(self._days_ahead, -((frame.now - frame.moment.at) // (self._days_ahead * DAY)) * self._days_ahead)
        return self._zoomed or (start - 3 * DAY, frame.now + (ahead + 3) * DAY)

    def zoom(self, span: tuple[int, int] | None) -> None:
        self._zoomed = span
        self._request_curves()

    def _follow(self, frame: Frame) -> None:
        self._strengths.request(lambda _: compute_strengths(frame))
        drawn = self._drawn_for
        # While the slider is held, only the cursor moves over the curves.
        still = drawn and frame.lens.scrubbing and drawn.snapshot is frame.snapshot
        if not (still and drawn and np.allclose(self.span(drawn), self.span(frame), rtol=0, atol=DAY)):
            self._request_curves()

    def _request_curves(self) -> None:
        if frame := self._view.frame:
            self._drawn_for = frame
            selection, current, span = self._view.selection, self._view.current, self.span(frame)
            self._curves.request(lambda _: compute_curves(frame, selection, current, span, self._thresholds))
