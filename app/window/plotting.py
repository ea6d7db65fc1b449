"""Keeps the numbers of both plots up to date with the view."""

import numpy as np

from ...models.formats.base import Format
from ...models.instants import DAY
from .curves import Curves, compute_curves
from .events import Event
from .frame import Frame
from .lanes import Lane, Latest
from .strengths import Strengths, compute_strengths, is_crowded, sample_strengths
from .view_state import ViewState

_LEAST_PAST, _MARGIN = 14 * DAY, 3 * DAY


def _doubled(usual: int, least: int) -> int:
    """So that an axis seldom changes while the slider moves."""
    return usual << max(0, (least - 1) // usual).bit_length()


class Plotting:
    def __init__(self, store_format: Format, view: ViewState, lane: Lane) -> None:
        self._view = view
        self._thresholds = [threshold.value for threshold in store_format.thresholds]
        self._days_back, self._days_ahead = store_format.days_plotted
        self._zoomed: tuple[int, int] | None = None
        self._drawn_for: Frame | None = None
        self._sampled_at: int | None = None
        self.curves: Curves | None = None
        self.strengths: Strengths | None = None
        self.curves_ready: Event[[Curves]] = Event()
        self.strengths_ready: Event[[Strengths]] = Event()
        # Both are pure arithmetic, so only a bug can fail them, and the lane reports that.
        self._curves: Latest[Curves] = Latest(lane, self._take_curves, lambda _: None)
        self._strengths: Latest[Strengths] = Latest(lane, self._take_strengths, lambda _: None)
        view.framed.connect(self._follow)
        view.changed.connect(self._follow_slider)
        view.selected.connect(self._request_curves)

    def _take_curves(self, curves: Curves) -> None:
        self.curves = curves
        self.curves_ready.fire(curves)

    def _take_strengths(self, strengths: Strengths) -> None:
        self.strengths = strengths
        self.strengths_ready.fire(strengths)

    @property
    def is_zoomed(self) -> bool:
        return self._zoomed is not None

    def span(self, frame: Frame) -> tuple[int, int]:
        """What the time axis covers: the user's zoom, or else the recent past, the near future and the slider."""
        recorded, slid = max(frame.now - frame.earliest, _LEAST_PAST), frame.moment.at - frame.now
        usual_past = min(recorded, max(self._days_back * DAY, _LEAST_PAST))
        past = min(_doubled(usual_past, -slid), max(recorded, -slid))
        future = _doubled(self._days_ahead * DAY, slid)
        return self._zoomed or (frame.now - past - _MARGIN, frame.now + future + _MARGIN)

    def zoom(self, span: tuple[int, int] | None) -> None:
        self._zoomed = span
        self._request_curves()

    def _follow_slider(self) -> None:
        """Frames of many items come too seldom for a moving picture, so a sample does not wait for them."""
        frame, lens = self._view.frame, self._view.lens
        if frame and lens.scrubbing and lens.at != self._sampled_at and is_crowded(frame):
            self._request_sample(frame)

    def _request_sample(self, frame: Frame) -> None:
        at = self._sampled_at = self._view.lens.at
        self._strengths.request(lambda _: sample_strengths(frame, at))

    def _follow(self, frame: Frame) -> None:
        if frame.lens.scrubbing and is_crowded(frame):
            self._request_sample(frame)
        else:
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
            limits, earlier = self._thresholds, self.curves
            self._curves.request(lambda _: compute_curves(frame, selection, current, span, limits, earlier))
