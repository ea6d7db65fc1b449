"""The forgetting-curve plot, with its title, legend and controls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QCheckBox, QWidget

from ebbscope.app.window.plots.captions import source_of
from ebbscope.app.window.plots.curves import HIGHLIGHTED_BY_DEFAULT, MAX_HIGHLIGHTED, Curves, nearest_curve
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.instants import DAY, SECOND, YEAR
from ebbscope.models.core.wording import counted, date, number
from ebbscope.models.formats.common.age_estimate import ESTIMATE_NAME
from ebbscope.ui.widgets.builders import Pane, button, column, label, row
from ebbscope.ui.widgets.theme import Theme, translucent

from .curve_layers import SYMBOLS, HighlightedCurve, Lines, PercentileBand, SignalStack
from .legend import Entry, Legend, PlotText
from .library import pg
from .parts import DateAxis, Guide, ThresholdGuides, add, make_plot, pen, set_range, style_plot

_REACH_PIXELS = 8
_ZOOM_PAUSE_MILLISECONDS = 40


def curve_plot(parent: QWidget) -> Any:
    plot = make_plot("Forgetting curves", parent, axisItems={"bottom": DateAxis()})
    plot.setMouseEnabled(x=True, y=False)
    plot.setLimits(xMin=0, xMax=8000 * YEAR / SECOND, minXRange=DAY / SECOND / 4)
    return plot


class CurvePane(Pane):
    """Draws the items' strength over time. Clicking a curve selects its item, and clicking a marker its event."""

    def __init__(self, tab: TabController, theme: Theme, commands: Mapping[str, QAction], plot: Any) -> None:
        super().__init__()
        self._tab = tab
        self._plots = tab.plots
        self._theme = theme
        self.plot = plot
        self.plot.setLabel("left", tab.session.format.strength_name)
        self._faint = Lines(self.plot, 10, caches_pixels=True)
        self.second = Lines(self.plot, 20)
        self.band = PercentileBand(self.plot)
        self.stack = SignalStack(self.plot)
        self.highlighted = [HighlightedCurve(self.plot, place) for place in range(MAX_HIGHLIGHTED)]
        self._thresholds = ThresholdGuides(self.plot, tab.session.format.thresholds)
        self._now = Guide(self.plot, 90, "now", (0, 0))
        self.time_line = Guide(self.plot, 90, "", (0, 0))
        self.ring = add(self.plot, pg.ScatterPlotItem(size=17, brush=None), 50)
        self._crossing_point = add(self.plot, pg.ScatterPlotItem(symbol="x", size=10, pen=None), 45)
        self.legend = Legend(theme, min_lines=HIGHLIGHTED_BY_DEFAULT, shortens=True)
        self.stacked = QCheckBox("Stack signals")
        self.stacked.setToolTip("Show what each signal adds to the selected item's curve.")
        self.reset_zoom = button("Reset zoom", "link")
        self.prune_below = button("Prune below…", "link")
        self.prune_below.setToolTip("Drag a threshold on this plot to see which items would be pruned.")
        self.prune_below.clicked.connect(commands["cutoff"].trigger)
        has_decay = tab.session.format.strength_name != ESTIMATE_NAME
        self._title = title = label("Forgetting curves" if has_decay else "Age and use (estimate)", "title")
        title.setMinimumHeight(self.fontMetrics().height() + 6)
        head = row(title, None, self.reset_zoom, self.stacked, self.prune_below, margins=(12, 6, 8, 0))
        self.setLayout(column(head, self.legend, self.plot))
        self.reset_zoom.hide()
        self.stacked.hide()
        self._zoom_timer = QTimer(self, singleShot=True, interval=_ZOOM_PAUSE_MILLISECONDS)
        self._connect()
        self._restyle()
        self._update_prune_button()
        if self._plots.curves:
            self._take(self._plots.curves)

    def _connect(self) -> None:
        tab = self._tab
        self._zoom_timer.timeout.connect(self._send_zoom)
        self.plot.getViewBox().sigRangeChangedManually.connect(lambda _: self._zoom_timer.start())
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.reset_zoom.clicked.connect(lambda: self._plots.zoom(None))
        self.stacked.toggled.connect(self._draw)
        self._theme.changed.connect(self._restyle)
        self._theme.changed.connect(self._draw)
        self._plots.curves_ready.connect(self._take)
        tab.labels.arrived.connect(self._show_legend)
        tab.view.changed.connect(self._show_cursor)
        tab.changed.connect(self._update_prune_button)
        tab.view.event_marked.connect(self._draw)

    def _update_prune_button(self) -> None:
        threshold = self._tab.threshold_prune
        self.prune_below.setVisible(not threshold.is_on and not threshold.why_not_start())

    def _restyle(self) -> None:
        colors = self._theme.colors
        style_plot(self.plot, colors)
        is_sharp = self.devicePixelRatio() >= 1.5  # where a line of one pixel is thin, it needs a stronger colour
        self._faint.style(translucent(colors.muted, 0.6) if is_sharp else translucent(colors.faint, 0.75), 1)
        self.second.style(colors.series[-1], 2)
        self.band.style(colors)
        self._thresholds.style(colors)
        for curve in self.highlighted:
            curve.style(colors)
        self._now.style(colors.muted, colors)
        self.time_line.style(colors.warn, colors)
        self.ring.setPen(pen(colors.series[1], width=2.5))
        self._crossing_point.setBrush(colors.text)
        self._show_cursor()

    def _take(self, curves: Curves) -> None:
        self.reset_zoom.setVisible(self._plots.is_zoomed)
        self.stacked.setVisible(curves.layers is not None)
        if not self._plots.is_zoomed and not self._zoom_timer.isActive():
            set_range(self.plot, xRange=[instant / SECOND for instant in curves.span], padding=0)
        low, high = curves.extent
        if not (self._tab.threshold_prune.is_on and QApplication.mouseButtons()):  # the line must stay under the mouse
            set_range(self.plot, yRange=(low - 0.02 * (high - low), high + 0.12 * (high - low)), padding=0)
        self._thresholds.place_labels(high)
        self._now.line.setValue(curves.now / SECOND)
        self._draw()

    def _draw(self) -> None:
        if (curves := self._plots.curves) is None:
            return
        layers = curves.layers if self.stacked.isChecked() else None
        marked = self._tab.view.marked_event
        self._faint.show(None if layers else curves.faint)
        self.second.show(curves.second)
        self.band.show(None if layers else curves.band)
        self.stack.show(layers, marked, self._theme.colors)
        for place, item in enumerate(self.highlighted):
            item.show(curves.highlights[place] if place < len(curves.highlights) else None)
        self._show_ring(curves, marked)
        self._crossing_point.setData(pos=[(curves.crossing[0] / SECOND, curves.crossing[1])] if curves.crossing else [])
        self._show_legend()

    def _show_ring(self, curves: Curves, event: int | None) -> None:
        """Circles the marker of the event that the user chose."""
        if curves.highlights and event is not None:
            first = curves.highlights[0]
            is_chosen = first.events == event
            self.ring.setData(first.event_times[is_chosen] / SECOND, first.event_values[is_chosen])
        else:
            self.ring.setData([], [])

    def _show_cursor(self) -> None:
        at = self._tab.view.options.at
        self.time_line.line.setVisible(at is not None)
        if at is not None:
            self.time_line.line.setValue(at / SECOND)

    def _show_legend(self) -> None:
        if curves := self._plots.curves:
            self.legend.show_entries(self._entries(curves))

    def _entries(self, curves: Curves) -> list[Entry]:
        series, text = self._theme.colors.series, self._tab.labels.text
        entries = [
            (SYMBOLS[place][1], series[place], text(curves.snapshot, curve.row))
            for place, curve in enumerate(curves.highlights)
        ]
        if curves.second and (names := self._tab.session.format.curve_names):
            entries[0] = (*entries[0][:2], names[0] if len(entries) == 1 else f"{names[0]}: {entries[0][2]}")
            entries.insert(1, ("━", series[-1], names[1]))
        if curves.crossing and len(curves.highlights) == 1:
            at, threshold = curves.crossing
            entries.append(("×", self._theme.colors.text, f"below {threshold:g} on {date(at)}"))
        nothing = "The selected item has no curve." if curves.population else "No item here has a curve."
        return entries or [("", "", nothing)]

    def plot_text(self) -> PlotText:
        curves, result, colors = self._plots.curves, self._tab.view.result, self._theme.colors
        if curves is None or result is None:
            return PlotText(self._title.text(), [], "")
        entries = self._entries(curves)
        if curves.layers and self.stacked.isChecked():
            entries.append(("■", colors.series[0], "each strip is what one signal adds"))
        elif len(curves.faint_rows):
            entries.append(("─", colors.faint, counted(len(curves.faint_rows), "other item")))
        if (at := self._tab.view.options.at) is not None:
            entries.append(("│", colors.warn, date(at)))
        caption = "Solid lines are the past. Dashed lines are a forecast, if nothing new happens."
        return PlotText(self._title.text(), entries, f"{caption} {source_of(self._tab.session, result)}")

    def _curve_at(self, position: QPointF) -> tuple[int, int, float] | None:
        """Returns the row, time and strength of the curve under the mouse."""
        box = self.plot.getViewBox()
        if self._plots.curves is None or not box.sceneBoundingRect().contains(position):
            return None
        point, (_, pixel) = box.mapSceneToView(position), box.viewPixelSize()
        at, with_faint = int(point.x() * SECOND), not (self._plots.curves.layers and self.stacked.isChecked())
        found = nearest_curve(self._plots.curves, at, point.y(), _REACH_PIXELS * pixel, with_faint)
        return found and (found[0], at, found[1])

    def _hover(self, position: QPointF) -> None:
        if self._plots.curves and (found := self._curve_at(position)):
            item_row, at, value = found
            text = self._tab.labels.text(self._plots.curves.snapshot, item_row)
            self.legend.show_entries([(f"{number(value)} on {date(at)} ", self._theme.colors.text, text)])
        else:
            self._show_legend()

    def leaveEvent(self, event: QEvent) -> None:
        self._show_legend()

    def _click(self, event: Any) -> None:
        view, curves = self._tab.view, self._plots.curves
        if curves is None or view.result is None or view.result.snapshot is not curves.snapshot:
            return
        for item, highlight in zip(self.highlighted, curves.highlights, strict=False):
            if len(spots := item.markers.pointsAt(item.markers.mapFromScene(event.scenePos()))):
                if highlight.row != view.current:
                    view.select(np.array([highlight.row]))
                view.mark_event(int(highlight.events[spots[0].index()]))
                return
        if found := self._curve_at(event.scenePos()):
            view.select(np.array([found[0]]), add=bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))

    def _send_zoom(self) -> None:
        start, end = self.plot.viewRange()[0]
        self._plots.zoom((int(start * SECOND), int(end * SECOND)))
