"""Draws the lab's charts, in the window or enlarged in a presentation."""

from itertools import pairwise, starmap
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontInfo, QFontMetrics
from PySide6.QtWidgets import QWidget

from ebbscope.app.lab.chart import Axis, Chart, Line, TabResult
from ebbscope.models.lab.parameters import COMPARE, CONSOLIDATION, SPACING
from ebbscope.ui.plots.legend import PlotText
from ebbscope.ui.plots.library import pg
from ebbscope.ui.plots.parts import add, make_plot, pen, style_plot
from ebbscope.ui.widgets.builders import column, label, row
from ebbscope.ui.widgets.theme import Theme, blended

from .chart_labels import ChartLabels
from .line_styles import color_of, sized_font, styled, width_of

_WIDEST_TICK = "0,000"
_OVERHANG = 200
"""How many pixels a tick's text may reach past the end of its axis before it is left out."""
SIGNS = {"solid": "━", "long": "╍", "dashed": "┅", "dotted": "┉", "mixed": "╸·", "rings": "○"}
_SOURCE = "From Ebbscope's decay lab. The curves are computed from formulas, and do not measure a real agent."
_SIZE_SHARES = {COMPARE: (1,), SPACING: (5, 3), CONSOLIDATION: (1, 1)}


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    return [(float(axis.placed(value)), text) for value, text in axis.ticks]


class ChartView(QWidget):
    """Draws one chart with its title."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.chart: Chart | None = None
        self.note = ""
        self.bottom_margin = 0.0
        """The space to keep free under the lowest value, as a share of the range."""
        self._zoom, self._widest_tick, self._has_x_title = 1.0, _WIDEST_TICK, True
        self.title = label(role="title")
        self.plot = make_plot("Chart")
        self.plot.setMouseEnabled(False, False)
        self.box = self.plot.getViewBox()
        self.box.setFlag(self.box.GraphicsItemFlag.ItemClipsChildrenToShape)
        self._grid = add(self.plot, pg.PlotCurveItem(connect="pairs", antialias=False), 0)
        self._threshold = add(self.plot, pg.PlotCurveItem(), 1)
        self.curves: list[Any] = []
        self._dots = add(self.plot, pg.ScatterPlotItem(useCache=False), 50)
        self.chart_labels = ChartLabels(self.box)
        self.setLayout(column(self.title, self.plot, spacing=2))
        self.box.sigResized.connect(self._arrange_labels)
        theme.changed.connect(self._draw)

    @property
    def _font_size(self) -> float:
        return QFontInfo(self.font()).pixelSize() * self._zoom

    def show_chart(
        self, chart: Chart, zoom: float = 1, beside: tuple[Chart, ...] = (), has_x_title: bool = True
    ) -> None:
        """Shows a chart. Its plotting area lines up with those of the charts in `beside`."""
        texts = [text for other in (chart, *beside) for _, text in other.y.ticks]
        self.chart, self._zoom, self._has_x_title = chart, zoom, has_x_title
        self._widest_tick = max([_WIDEST_TICK, *texts], key=self.fontMetrics().horizontalAdvance)
        self.plot.setAccessibleName(chart.title)
        self.plot.setAccessibleDescription(", ".join(line.name for line in chart.lines))
        self._draw()

    def plot_text(self) -> PlotText:
        assert self.chart is not None
        colors = self._theme.colors
        legend = [(SIGNS[line.style.pattern], color_of(line.style, colors), line.name) for line in self.chart.lines]
        return PlotText(self.chart.title, legend, " ".join([_SOURCE, *self.note.split()]))

    def _draw(self) -> None:
        if chart := self.chart:
            self.title.setText(chart.title)
            self.title.setFont(sized_font(self._font_size * 1.1, is_bold=True))
            self._draw_axes(chart)
            self.curves += [add(self.plot, pg.PlotCurveItem(), 10) for _ in chart.lines[len(self.curves) :]]
            for place, curve in enumerate(self.curves):
                curve.setVisible(place < len(chart.lines) and chart.lines[place].style.pattern != "rings")
            for curve, line in zip(self.curves, chart.lines, strict=False):
                self._draw_line(curve, chart, line)
            self._draw_dots(chart)
            self._arrange_labels()

    def _draw_axes(self, chart: Chart) -> None:
        colors, font = self._theme.colors, sized_font(self._font_size)
        metrics = QFontMetrics(font)
        style_plot(self.plot, colors)
        for side in ("bottom", "left"):
            item = self.plot.getAxis(side)
            item.setStyle(tickFont=font, tickTextOffset=round(5 * self._zoom), hideOverlappingLabels=_OVERHANG)
        below = self.plot.getAxis("bottom")
        self.plot.getAxis("left").setPen(None)
        self.plot.getAxis("left").setWidth(metrics.horizontalAdvance(self._widest_tick) + 10 * self._zoom)
        below.setLabel(chart.x.title if self._has_x_title else None, color=colors.muted)
        below.label.setFont(font)
        below.setHeight(metrics.height() * (2.5 if self._has_x_title else 1.3))
        self.plot.getPlotItem().setContentsMargins(0, metrics.height() / 3, metrics.horizontalAdvance("years"), 0)
        (left, right), (bottom, top) = (axis.placed(np.array([axis.low, axis.high])) for axis in (chart.x, chart.y))
        room = (top - bottom) * 0.025  # for the thickness of a line that runs along an edge
        self.box.setRange(
            xRange=(left, right + (right - left) * 0.004),
            yRange=(bottom - room - (top - bottom) * self.bottom_margin, top + room),
            padding=0,
        )
        levels = [level for level, _ in _ticks(chart.y)]
        faint = pen(blended(colors.border, colors.surface, 0.55))
        self._grid.setData(np.tile([left, right], len(levels)), np.repeat(levels, 2), pen=faint)
        self._threshold.setVisible(chart.threshold is not None and bool(chart.lines))
        dashes = pen(colors.muted, self._zoom, style=Qt.PenStyle.DashLine)
        self._threshold.setData([left, right], [chart.threshold or 0] * 2, pen=dashes)

    def _draw_line(self, curve: Any, chart: Chart, line: Line) -> None:
        stroke = pen(color_of(line.style, self._theme.colors), width_of(line.style) * self._zoom)
        curve.setSegmentedLineMode("off")  # segments would restart the dashes at each point
        curve.setData(chart.x.placed(line.x), chart.y.placed(line.y), pen=styled(stroke, line.style), connect="finite")
        curve.setZValue(10 if line.style.pattern == "solid" else 11)  # a solid line shows in the gaps of a dashed one

    def _draw_dots(self, chart: Chart) -> None:
        colors, zoom = self._theme.colors, self._zoom
        dots = [
            (mark.x, mark.y, 9, color_of(mark.style, colors), pen(colors.surface, 1.2 * zoom)) for mark in chart.marks
        ]
        for line in (line for line in chart.lines if line.style.pattern == "rings"):
            rim = pen(color_of(line.style, colors), 2 * zoom)
            dots += [(x, y, 9, colors.surface, rim) for x, y in zip(line.x, line.y, strict=True)]
        self._dots.setData(
            [
                {"pos": (chart.x.placed(x), chart.y.placed(y)), "size": size * zoom, "brush": fill, "pen": rim}
                for x, y, size, fill, rim in dots
            ]
        )

    def _legible_ticks(self, axis: Axis, pixels: float, is_vertical: bool) -> list[tuple[float, str]]:
        """Keeps only every second or third tick if their texts would touch."""
        ticks, metrics = _ticks(axis), QFontMetrics(sized_font(self._font_size))
        scale = pixels / float(axis.placed(axis.high) - axis.placed(axis.low))

        def fit(first: tuple[float, str], second: tuple[float, str]) -> bool:
            needed = self._font_size if is_vertical else metrics.horizontalAdvance(f"{first[1]}  {second[1]}") / 2
            return (second[0] - first[0]) * scale >= needed

        choices = (ticks[::every] for every in range(1, len(ticks) + 1))
        return next(chosen for chosen in choices if all(starmap(fit, pairwise(chosen))))

    def _arrange_labels(self) -> None:
        if self.chart and self.isVisible():
            for side, axis, room in (
                ("left", self.chart.y, self.box.height() / 1.15),
                ("bottom", self.chart.x, self.box.width()),
            ):
                self.plot.getAxis(side).setTicks([self._legible_ticks(axis, room, side == "left")])
            self.chart_labels.arrange(self.chart, self._theme.colors, self._font_size, self.bottom_margin)

    def showEvent(self, event: object) -> None:
        self._arrange_labels()


class Charts(QWidget):
    """Lays out the charts of one tab. Those that share a time axis are stacked, unless `is_wide` is set."""

    def __init__(self, tab: str, theme: Theme, is_wide: bool = False) -> None:
        super().__init__()
        self._is_stacked = tab == SPACING and not is_wide
        self.views = [ChartView(theme) for _ in _SIZE_SHARES[tab]]
        layout = column(spacing=6) if self._is_stacked else row(spacing=12)
        for view, share in zip(self.views, _SIZE_SHARES[tab], strict=True):
            layout.addWidget(view, share)
        self.setLayout(layout)

    def show_result(self, result: TabResult, zoom: float = 1) -> None:
        for view, chart in zip(self.views, result.charts, strict=True):
            view.note = result.note
            if self._is_stacked:
                view.show_chart(chart, zoom, result.charts, has_x_title=view is self.views[-1])
            else:
                view.show_chart(chart, zoom)
