"""The histogram of strengths. Its sizes follow its font, so that it can also fill a screen."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ebbscope.app.window.plots.strengths import Strengths
from ebbscope.models.core.arrays import NO_ROWS, Ints
from ebbscope.models.core.wording import counted
from ebbscope.ui.widgets.theme import Colors, Theme, blended, translucent

from .legend import Entry
from .parts import CENTRED, paint_count_axis, round_top, short_count

_REACH_PIXELS = 6
_MIN_BAR_PIXELS = 3


def _plain_color(colors: Colors) -> QColor:
    return blended(colors.accent, colors.surface, 0.55)


def _near_color(colors: Colors) -> QColor:
    return blended(colors.warn, colors.surface, 0.14)


class StrengthChart(QWidget):
    """Counts the items by strength. A click, a drag or the arrow keys choose a range of bars."""

    chosen = Signal(int, int, bool)
    """The first and the last bar, and whether to add them to the selection."""
    pointed = Signal()
    prune_line_dragged = Signal(float)

    def __init__(self, theme: Theme, axis_title: str) -> None:
        super().__init__()
        self._theme, self._axis_title = theme, axis_title
        self.strengths: Strengths | None = None
        self.selected: Ints = NO_ROWS
        """How many of each bar's items are selected."""
        self.prune_line: float | None = None
        """The line of a prune by threshold, while that is on."""
        self.hovered: int | None = None
        self.current: int | None = None
        self._anchor, self._top = 0, 2
        self._is_dragging = self._drags_prune_line = False
        self.setAccessibleName("Spread of strength")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        self.setMinimumSize(170, 100)
        theme.changed.connect(self.update)

    def show_strengths(self, strengths: Strengths) -> None:
        earlier, self.strengths = self.strengths, strengths
        tallest = max(int(counts.max()) for counts in (strengths.counts, strengths.today) if counts is not None)
        # While the time moves the axis only grows, so that the bars do not jump.
        self._top = max(round_top(tallest), self._top if strengths.result.options.scrubbing else 0)
        if earlier is None or not np.array_equal(earlier.edges, strengths.edges):
            self.hovered, self.current, self._anchor, self._is_dragging = None, None, 0, False
            self.selected = np.zeros_like(strengths.counts)
        self.update()

    def legend(self) -> list[Entry]:
        strengths, colors = self.strengths, self._theme.colors
        if strengths is None or not (total := int(strengths.counts.sum())):
            return [("", "", "No item here has a strength.")]
        plain, due = _plain_color(colors).name(), int(strengths.due.sum())
        if strengths.is_sample:
            entries = [("■", plain, f"{counted(total, 'item')}, from a sample")]
        elif due == total:
            entries = [("■", colors.warn, f"{due:,} due")]
        elif due:
            entries = [("■", plain, f"{total - due:,} not due"), ("■", colors.warn, f"{due:,} due")]
        else:
            entries = [("■", plain, counted(total, "item"))]
        if self.selected.any():
            entries.append(("□", colors.text, "selected"))
        if strengths.today is not None:
            entries.append(("━", colors.muted, "today"))
        shade = _near_color(colors).name()
        for threshold, past, near, (low, high) in strengths.nearness:
            side = "above" if threshold.is_high else "below"
            entries.append(("╎", colors.warn, f"{threshold.label} {threshold.value:g}: {past:,} {side} it"))
            entries.append(("■", shade, f"{near:,} near it, from {low:.3g} to {high:.3g}"))
        return entries

    def describe(self, bar: int) -> str:
        assert self.strengths is not None
        edges, count, due = self.strengths.edges, int(self.strengths.counts[bar]), int(self.strengths.due[bar])
        about = "About " if self.strengths.is_sample else ""
        text = f"{about}{counted(count, 'item')} from {edges[bar]:g} to {edges[bar + 1]:g}"
        return f"{text}, {due:,} due" if due else text

    def _area(self) -> QRectF:
        metrics = self.fontMetrics()
        line, left = metrics.height(), metrics.horizontalAdvance(max(short_count(self._top), "00", key=len)) + 18
        return QRectF(left, 1.6 * line, self.width() - left - line, max(self.height() - 4 * line, 1))

    def x_of(self, strength: float) -> float:
        assert self.strengths is not None
        area = self._area()
        return area.left() + area.width() * min(max(strength / float(self.strengths.edges[-1]), 0), 1)

    def _strength_at(self, x: float) -> float:
        assert self.strengths is not None
        area = self._area()
        return min(max((x - area.left()) / area.width(), 0), 1) * float(self.strengths.edges[-1])

    def _bar_at(self, x: float) -> int:
        assert self.strengths is not None
        return int(np.searchsorted(self.strengths.edges[1:-1], self._strength_at(x), side="right"))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (strengths := self.strengths) is None or not strengths.counts.any():
            return
        area, colors, thick = self._area(), self._theme.colors, max(1.5, self.fontMetrics().height() / 10)
        xs = [round(self.x_of(edge)) for edge in strengths.edges.tolist()]

        def strip(left: float, right: float) -> QRectF:
            return QRectF(left, area.top(), right - left, area.height())

        def box(bar: int, count: int) -> QRectF:
            """Even one item among a million gets a bar that can be seen."""
            height = max(area.height() * count / self._top, _MIN_BAR_PIXELS) if count else 0
            return QRectF(xs[bar], area.bottom() - height, max(xs[bar + 1] - xs[bar] - 1, 1), height)

        with QPainter(self) as painter:
            for nearness in strengths.nearness:
                painter.fillRect(strip(*map(self.x_of, nearness.span)), _near_color(colors))
            if self._is_dragging or (self.hasFocus() and self.current is not None):
                first, last = self._range()
                painter.fillRect(strip(xs[first], xs[last + 1]), translucent(colors.accent, 0.15))
            self._paint_axes(painter, strengths, area)
            for bar in np.flatnonzero(strengths.counts).tolist():
                painter.fillRect(box(bar, strengths.counts[bar]), _plain_color(colors))
                painter.fillRect(box(bar, strengths.due[bar]), QColor(colors.warn))
            if strengths.today is not None:
                painter.setPen(QPen(QColor(colors.muted), thick))
                tops = [box(bar, count).top() for bar, count in enumerate(strengths.today.tolist())]
                painter.drawPolyline([QPointF(x, top) for bar, top in enumerate(tops) for x in xs[bar : bar + 2]])
            painter.setPen(QPen(QColor(colors.text), thick))
            for bar in np.flatnonzero(self.selected).tolist():
                painter.drawRect(box(bar, self.selected[bar]))
            painter.setPen(QPen(QColor(colors.warn), thick, Qt.PenStyle.DashLine))
            for x in (self.x_of(nearness.threshold.value) for nearness in strengths.nearness):
                painter.drawLine(QPointF(x, area.top() - 2 * thick), QPointF(x, area.bottom()))
            if self.prune_line is not None:
                x = self.x_of(self.prune_line)
                painter.fillRect(strip(area.left(), x), translucent(colors.bad, 0.12))
                painter.fillRect(strip(x - 1.5, x + 1.5), QColor(colors.bad))

    def _paint_axes(self, painter: QPainter, strengths: Strengths, area: QRectF) -> None:
        colors, metrics = self._theme.colors, self.fontMetrics()
        line, end = metrics.height(), float(strengths.edges[-1])
        paint_count_axis(painter, area, self._top, colors)
        painter.drawText(QPointF(12, metrics.ascent() + 2), "Items")
        room = metrics.horizontalAdvance(f"{end + strengths.step:g}") + line / 2
        steps = [strengths.step * every for every in (2, 5, 10)]
        step = next((step for step in steps if step / end * area.width() >= room), end)
        for value in (step * place for place in range(int(end / step + 1e-9) + 1)):
            painter.drawText(QRectF(self.x_of(value), area.bottom() + 3, 0, line), CENTRED, f"{value:g}")
        painter.drawText(QRectF(area.center().x(), area.bottom() + line + 3, 0, line), CENTRED, self._axis_title)

    def _range(self) -> tuple[int, int]:
        current = self.current or 0
        return min(self._anchor, current), max(self._anchor, current)

    def _choose(self, modifiers: Qt.KeyboardModifier) -> None:
        self.chosen.emit(*self._range(), bool(modifiers & Qt.KeyboardModifier.ControlModifier))
        self.update()

    def _is_on_prune_line(self, x: float) -> bool:
        return self.prune_line is not None and abs(x - self.x_of(self.prune_line)) <= _REACH_PIXELS

    def _point_at(self, bar: int | None) -> None:
        if bar != self.hovered:
            self.hovered = bar
            self.pointed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.strengths and event.button() == Qt.MouseButton.LeftButton:
            self._drags_prune_line = self._is_on_prune_line(event.position().x())
            if not self._drags_prune_line:
                self._is_dragging = True
                self._anchor = self.current = self._bar_at(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.strengths is None:
            return
        x = event.position().x()
        if self._drags_prune_line:
            self.prune_line_dragged.emit(self._strength_at(x))
        elif self._is_dragging:
            self.current = self._bar_at(x)
            self.update()
        else:
            self.setCursor(
                Qt.CursorShape.SizeHorCursor if self._is_on_prune_line(x) else Qt.CursorShape.PointingHandCursor
            )
        self._point_at(self._bar_at(x))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging, self._is_dragging, self._drags_prune_line = self._is_dragging, False, False
        if was_dragging:
            self._choose(event.modifiers())

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def focusOutEvent(self, event: QEvent) -> None:
        self._point_at(None)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The keys skip empty bars. With Shift they extend the range."""
        filled, keys = np.flatnonzero(self.strengths.counts).tolist() if self.strengths else [], Qt.Key
        here = -1 if self.current is None else self.current
        candidates: dict[int, list[int]] = {
            keys.Key_Right: [bar for bar in filled if bar > here],
            keys.Key_Left: [bar for bar in reversed(filled) if bar < here or here < 0],
            keys.Key_Home: filled,
            keys.Key_End: filled[::-1],
        }
        if event.key() not in candidates:
            super().keyPressEvent(event)
        elif bars := candidates[event.key()]:
            self.current = bars[0]
            if here < 0 or not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._anchor = self.current
            self._point_at(self.current)
            self._choose(event.modifiers())
