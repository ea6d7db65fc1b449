"""Helpers and small items that all plots share."""

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter
from PySide6.QtWidgets import QWidget

from ebbscope.models.core.instants import DAY, SECOND
from ebbscope.models.core.wording import day_and_month, local_time
from ebbscope.models.formats.common.interface import Threshold
from ebbscope.ui.widgets.theme import Colors, translucent

from .library import pg

_DAY_SECONDS = DAY / SECOND
_STEPS_IN_DAYS = (1, 2, 4, 7, 14, 21)
_LABEL_PIXELS = 60
CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def _local_midnight(utc_midnight: float) -> float:
    offset = local_time(int(utc_midnight * SECOND)).utcoffset()
    guess = utc_midnight - (offset.total_seconds() if offset else 0)
    offset = local_time(int(guess * SECOND)).utcoffset()  # the clocks may change between the two midnights
    return utc_midnight - (offset.total_seconds() if offset else 0)


class DateAxis(pg.DateAxisItem):  # type: ignore[misc]
    """A date axis in local time. It names days where pyqtgraph would name too few months to read a date from."""

    def __init__(self) -> None:
        super().__init__()
        self._names_days = False

    def tickValues(self, start: float, end: float, pixels: float) -> list[tuple[float, list[float]]]:
        days = (end - start) / _DAY_SECONDS
        step = next((count * _DAY_SECONDS for count in _STEPS_IN_DAYS if count * pixels >= days * _LABEL_PIXELS), None)
        self._names_days = step is not None and days >= 3
        if step is None or not self._names_days:
            return list(super().tickValues(start, end, pixels))
        places = range(math.floor(start / step), math.ceil(end / step) + 1)
        midnights = (_local_midnight(place * step) for place in places)
        return [(step, [midnight for midnight in midnights if start <= midnight <= end])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._names_days:
            return [day_and_month(int(value * SECOND)) for value in values]
        return list(super().tickStrings(values, scale, spacing))


def round_top(count: int) -> int:
    """Rounds the top of an axis up to an even number, so that the middle tick is a whole number too."""
    size: int = 10 ** int(math.log10(max(count, 1)))
    return next(step * size for step in (1, 2, 4, 6, 8, 10) if step * size >= max(count, 2))


def short_count(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 999_500 else f"{count / 1000:.0f}k" if count >= 1000 else str(count)


def paint_count_axis(painter: QPainter, area: QRectF, top: int, colors: Colors) -> None:
    """Paints three lines across the area, with their counts to its left. It leaves the pen set for further labels."""
    line = painter.fontMetrics().height()
    for count in (0, top // 2, top):
        y = round(area.bottom() - area.height() * count / top) + 0.5  # in the middle of a pixel, so that it is sharp
        painter.setPen(QColor(colors.border if count else colors.faint))
        painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        painter.setPen(QColor(colors.muted))
        place = QRectF(0, y - line / 2, area.left() - 4, line)
        painter.drawText(place, Qt.AlignmentFlag.AlignRight, short_count(count))


def make_plot(name: str, parent: QWidget | None = None, **options: Any) -> Any:
    plot = pg.PlotWidget(parent, enableMenu=False, **options)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setAcceptDrops(False)  # a store dropped on a plot goes to the window
    plot.viewport().setAcceptDrops(False)
    plot.setMinimumSize(170, 110)
    plot.hideButtons()
    plot.disableAutoRange()
    plot.getPlotItem().setContentsMargins(2, 4, 10, 2)
    for side in ("left", "bottom"):
        plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1, tickLength=3)
    return plot


def set_range(plot: Any, **ranges: Any) -> None:
    plot.setRange(**ranges)
    # Left to the paint, this would ask for a second one. Before the first layout the plot has no area, and pyqtgraph
    # would invert its transform with a call that NumPy 2.5 deprecates.
    if not plot.getViewBox().rect().isEmpty():
        plot.scene().prepareForPaint()


def style_plot(plot: Any, colors: Colors) -> None:
    plot.setBackground(colors.surface)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(colors.faint)
        plot.getAxis(side).setTextPen(colors.muted)


def pen(color: Any, width: float = 1, **options: Any) -> Any:
    """Makes a pen whose width follows the screen's scale. pyqtgraph's would be half as thick at 200%."""
    if color is None:
        return pg.mkPen(None)
    return pg.mkPen(color, width=width * QGuiApplication.primaryScreen().devicePixelRatio(), **options)


def add(plot: Any, item: Any, depth: int) -> Any:
    item.setZValue(depth)
    plot.getViewBox().addItem(item, ignoreBounds=True)
    return item


class Guide:
    """A straight line across a plot, with a label that stays legible over the curves."""

    def __init__(self, plot: Any, angle: int, text: str, anchor: tuple[float, float]) -> None:
        depth = 35 if text else 15  # a label lies over the curves, but under their markers
        options = {"position": 1, "anchors": [anchor, anchor]}
        self.line = add(plot, pg.InfiniteLine(angle=angle, label=text or " ", labelOpts=options), depth)
        self.line.label.setVisible(bool(text))

    def style(self, color: str | QColor, colors: Colors, pattern: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        self.line.setPen(pen(color, style=pattern))
        self.line.label.setColor(color)
        self.line.label.fill = pg.mkBrush(translucent(colors.surface, 0.8))


class ThresholdGuides:
    """Draws a line at each of a format's thresholds."""

    def __init__(self, plot: Any, thresholds: Sequence[Threshold]) -> None:
        self._guides = []
        for threshold in thresholds:
            text = f"{threshold.label} {threshold.value:g}"
            guide = Guide(plot, 0, text, (1, 1))
            guide.line.setValue(threshold.value)
            self._guides.append(guide)

    def style(self, colors: Colors) -> None:
        for guide in self._guides:
            guide.style(colors.warn, colors, Qt.PenStyle.DashDotLine)

    def place_labels(self, top: float) -> None:
        """Puts the label of a low line at the left, because falling curves crowd the bottom right."""
        for guide in self._guides:
            side = int(guide.line.value() > top / 3)
            guide.line.label.anchors = [(side, 1), (side, 1)]
            guide.line.label.setPosition(side)
