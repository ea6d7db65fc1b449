"""The graphics items of the forgetting-curve plot. They are created once, and given new data for each redraw."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsItem

from ebbscope.app.window.plots.curves import MAX_DRAWN_STRENGTH, Band, Highlight, Layers, Trace
from ebbscope.models.core.arrays import Floats, Ints
from ebbscope.models.core.instants import SECOND
from ebbscope.ui.widgets.theme import Colors, blended, translucent

from .library import pg
from .parts import add, pen

SYMBOLS = (("o", "●"), ("s", "■"), ("t1", "▲"), ("d", "◆"))


def _drawable(values: Floats) -> Floats:
    return np.clip(values, -MAX_DRAWN_STRENGTH, MAX_DRAWN_STRENGTH)


def _set_lines(item: Any, times: Ints, values: Floats) -> None:
    """Draws many curves as one path, with gaps between them and wherever a strength is unknown."""
    known = ~np.isnan(values)
    joined = np.zeros_like(known)
    joined[:, :-1] = known[:, :-1] & known[:, 1:]
    x = np.broadcast_to(times / SECOND, values.shape)
    item.setData(x[known], _drawable(values[known]), connect=joined[known])


class Lines:
    """Draws curves solid up to now, and dashed after it."""

    def __init__(self, plot: Any, depth: int, caches_pixels: bool = False) -> None:
        self.past, self.future = (add(plot, pg.PlotCurveItem(), depth) for _ in range(2))
        self._trace: Trace | None = None
        for item in (self.past, self.future) if caches_pixels else ():
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def style(self, color: Any, width: float) -> None:
        # Many curves stay one pixel of the screen wide: any more is forty times slower to draw.
        make = pen if width > 1 else pg.mkPen
        self.past.setPen(make(color, width=width))
        self.future.setPen(make(color, width=width, dash=[4, 3]))

    def show(self, trace: Trace | None) -> None:
        for item in (self.past, self.future):
            item.setVisible(trace is not None)
        if trace is not None and trace is not self._trace:
            self._trace = trace
            _set_lines(self.past, trace.past_times, trace.past)
            _set_lines(self.future, trace.future_times, trace.future)


class HighlightedCurve:
    """Draws one curve in colour, with a marker at each event."""

    def __init__(self, plot: Any, place: int) -> None:
        self._place = place
        self.lines = Lines(plot, 30 - place)
        self.markers = add(plot, pg.ScatterPlotItem(symbol=SYMBOLS[place][0], size=8), 40 - place)

    def style(self, colors: Colors) -> None:
        self.lines.style(colors.series[self._place], 2)
        self.markers.setBrush(colors.series[self._place])
        self.markers.setPen(colors.surface)

    def show(self, highlight: Highlight | None) -> None:
        self.lines.show(highlight.trace if highlight else None)
        self.markers.setVisible(highlight is not None)
        if highlight:
            self.markers.setData(highlight.event_times / SECOND, _drawable(np.nan_to_num(highlight.event_values)))


class PercentileBand:
    """Draws the range that holds the middle 80% of the items, and their median."""

    def __init__(self, plot: Any) -> None:
        self._area = add(plot, pg.PlotCurveItem(fillLevel="enclosed"), 1)
        self.median = add(plot, pg.PlotCurveItem(), 12)
        box, self.label = plot.getViewBox(), pg.TextItem(anchor=(1, 0))
        self.label.setParentItem(box)  # in the top right corner, whatever the zoom
        box.sigResized.connect(self._place_label)

    def _place_label(self, box: Any) -> None:
        size = self.label.boundingRect()
        is_narrow = box.width() < 3 * size.width()
        self.label.setPos(box.width(), size.height() / 2 if is_narrow else 0)  # clear of the word "now"

    def style(self, colors: Colors) -> None:
        self.label.setColor(colors.muted)
        self._area.setPen(None)
        self._area.setBrush(translucent(colors.accent, 0.16))
        self.median.setPen(pen(colors.text, width=1.5, style=Qt.PenStyle.DotLine))

    def show(self, band: Band | None) -> None:
        for item in (self._area, self.median, self.label):
            item.setVisible(band is not None)
        if band:
            x, (low, middle, high) = band.times / SECOND, _drawable(band.percentiles)
            self._area.setData(np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]]))
            self.median.setData(x, middle)
            size = len(band.sample)
            sample = f"a sample of {size:,}" if size < band.population else f"all {size:,}"
            self.label.setText(f"Median and middle 80%\nof {sample}")
            self._place_label(self.label.parentItem())


class SignalStack:
    """Draws what each signal adds to a curve. Upper layers lie behind lower ones, so each shows as a strip."""

    def __init__(self, plot: Any) -> None:
        self._plot = plot
        self.areas: list[Any] = []

    def show(self, layers: Layers | None, marked_event: int | None, colors: Colors) -> None:
        for place in range(len(self.areas), len(layers.tops) if layers else 0):
            self.areas.append(add(self._plot, pg.PlotCurveItem(fillLevel=0), -place))
        known = layers is not None and marked_event is not None and marked_event < len(layers.of_event)
        marked = layers.of_event[marked_event] if layers and known else None
        for place, area in enumerate(self.areas):
            area.setVisible(layers is not None and place < len(layers.tops))
            if layers and place < len(layers.tops):
                shade = blended(colors.series[0], colors.surface, (0.5, 0.32, 0.18)[place % 3])
                brush = blended(colors.series[1], colors.surface, 0.75) if place == marked else shade
                tops = _drawable(np.nan_to_num(layers.tops[place]))
                area.setData(layers.times / SECOND, tops, brush=brush, pen=colors.surface)
