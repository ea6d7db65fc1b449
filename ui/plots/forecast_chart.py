"""The bar chart of the Forecast panel."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ebbscope.models.core.instants import DAY
from ebbscope.models.core.wording import MONTHS, date, day_and_month, local_time
from ebbscope.models.forecast.due_by_week import NOW, WEEK, Bar, Comparison, Forecast
from ebbscope.ui.widgets.theme import Theme, blended

from .legend import Entry
from .parts import CENTRED, paint_count_axis, round_top, short_count

REAL_BAR_OPACITY = 0.38
_MARKS = {"prune": ("■", 0), "promote": ("▲", 2), "demote": ("▼", 1)}
_OTHER_MARKS = (("◆", 3), ("●", 4))
"""Each outcome has a symbol, and the place of its colour in the theme's series."""
_REACH_PIXELS = 10
_MAX_NOW_TO_WEEK_RATIO = 4
_MAX_WEEKS_DATED = 5
_OFF_SCALE = "now (off scale)"


class _Layout(NamedTuple):
    weeks: QRectF
    top: int
    rects: dict[Bar, QRectF]


class ForecastChart(QWidget):
    """Shows how many items become due each week. It is custom-painted, so that the arrow keys can choose a bar."""

    chosen = Signal(object)
    pointed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.comparison: Comparison | None = None
        self.bars: list[Bar] = []
        self.current: Bar | None = None
        self.hovered: Bar | None = None
        self._at: int | None = None
        self.setAccessibleName("Items due per week")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(220, 80)

    def show_comparison(self, comparison: Comparison | None) -> None:
        self.comparison, self.bars, self.hovered = comparison, comparison.bars() if comparison else [], None
        self.current = self.current if self.current in self.bars else None
        self.update()

    def show_time(self, at: int | None) -> None:
        if at != self._at:
            self._at = at
            self.update()

    def _mark(self, comparison: Comparison, outcome: str, side: int) -> tuple[str, QColor]:
        """Returns the symbol and the colour for both the bars and the legend. Beside a what-if, the real is pale."""
        others, colors = [name for name in comparison.outcomes if name not in _MARKS], self._theme.colors
        sign, place = _MARKS.get(outcome) or _OTHER_MARKS[others.index(outcome) % len(_OTHER_MARKS)]
        is_pale = comparison.what_if is not None and not side
        return sign, blended(colors.series[place], colors.surface, REAL_BAR_OPACITY if is_pale else 1)

    def legend(self) -> list[Entry]:
        """Returns an entry for each colour that is drawn."""
        if (comparison := self.comparison) is None:
            return []
        entries = []
        for outcome in comparison.outcomes:
            for side, suffix in enumerate(comparison.side_suffixes):
                if comparison.sides[side].total(outcome):
                    sign, color = self._mark(comparison, outcome, side)
                    entries.append((sign, color.name(), f"to {outcome}{suffix}"))
        if entries and (at := self._time_in(comparison.real)):
            entries.append(("│", self._theme.colors.muted, date(at)))
        return entries

    def _time_in(self, real: Forecast) -> int | None:
        """Returns the slider's time if it lies within the forecast."""
        return self._at if self._at is not None and real.start < self._at <= real.end else None

    def lay_out(self) -> _Layout:
        """Places the bars. The bars for "now" get a scale of their own if they are much taller than the weeks'."""
        assert self.comparison is not None
        metrics, sides, outcomes = self.fontMetrics(), self.comparison.sides, self.comparison.outcomes
        weekly = max((bar.size for bar in self.bars if bar.period != NOW), default=1)
        largest = max((bar.size for bar in self.bars), default=1)
        top = round_top(largest if largest <= _MAX_NOW_TO_WEEK_RATIO * weekly else weekly)
        now_top = max(top, largest)
        line, now_width = metrics.height(), max(14, metrics.horizontalAdvance(short_count(now_top)) + 4)
        present = [outcome for outcome in outcomes if any(bar.outcome == outcome for bar in self.bars)]
        group, height = now_width * len(sides) + 4, self.height() - 2 * line - 8
        left = len(present) * group + 24 + metrics.horizontalAdvance(short_count(top))
        left = max(left, metrics.horizontalAdvance(_OFF_SCALE if now_top > top else "now") + 28)
        weeks = QRectF(left, line + 4, self.width() - left - 12, height)
        step, rects = weeks.width() / self.comparison.real.weeks, {}
        for bar in self.bars:
            if bar.period == NOW:
                x, width = 12.0 + present.index(bar.outcome) * group + bar.side * now_width, now_width - 2.0
            else:
                width = step * 0.88 / len(sides)
                x = weeks.left() + (bar.period - 1) * step + bar.side * width
                x, width = round(x), max(1, round(width))  # thin bars would blur
            bar_height = max(2, height * bar.size / (now_top if bar.period == NOW else top))
            rects[bar] = QRectF(x, weeks.bottom() - bar_height, width, bar_height)
        return _Layout(weeks, top, rects)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.comparison is None or not self.bars:
            return
        layout, colors = self.lay_out(), self._theme.colors
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for bar in (self.hovered, self.current):
                if bar:
                    rect = layout.rects[bar]
                    band = QRectF(rect.left() - 2, 2, rect.width() + 4, layout.weeks.bottom() - 2)
                    painter.fillRect(band, QColor(colors.selected if bar == self.current else colors.hover))
                    if bar == self.current and self.hasFocus():
                        painter.setPen(QColor(colors.text))
                        painter.drawRect(band)
            self._paint_axes(painter, self.comparison, layout)
            for bar, rect in layout.rects.items():
                self._paint_bar(painter, self.comparison, bar, rect)

    def _paint_axes(self, painter: QPainter, comparison: Comparison, layout: _Layout) -> None:
        area, colors, real, line = layout.weeks, self._theme.colors, comparison.real, self.fontMetrics().height()

        def x_of(at: int) -> float:
            return area.left() + area.width() * (at - real.start) / (real.weeks * WEEK)

        paint_count_axis(painter, area, layout.top, colors)
        now = _OFF_SCALE if any(bar.size > layout.top for bar in self.bars) else "now"
        painter.drawText(QPointF(12, area.bottom() + 3 + self.fontMetrics().ascent()), now)
        painter.drawText(QPointF(area.left() + 2, line - 2), "items per week")
        for at, name in self._ticks(real, area.width()):
            painter.drawLine(QPointF(x_of(at), area.bottom()), QPointF(x_of(at), area.bottom() + 3))
            painter.drawText(QRectF(x_of(at), area.bottom() + 3, 0, line), CENTRED, name)
        if slider_at := self._time_in(real):
            x = round(x_of(slider_at)) + 0.5
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))

    def _ticks(self, real: Forecast, width: float) -> Iterator[tuple[int, str]]:
        """Names the start of each week in a short period, and otherwise as many months as fit."""
        if real.weeks <= _MAX_WEEKS_DATED:
            yield from ((at, day_and_month(at)) for at in range(real.start + WEEK, real.end, WEEK))
            return
        month_width = width * 30 * DAY / (real.end - real.start)
        every = math.ceil((self.fontMetrics().horizontalAdvance("2028") + 4) / max(month_width, 1))
        for at in range(real.start + DAY, real.end - 5 * DAY, DAY):
            if (day := local_time(at)).day == 1 and (day.month - 1) % every == 0:
                yield at, str(day.year) if day.month == 1 else MONTHS[day.month - 1]

    def _paint_bar(self, painter: QPainter, comparison: Comparison, bar: Bar, rect: QRectF) -> None:
        """Paints a bar. Every outcome but pruning gets its symbol above it, so that colour is not the only cue."""
        bottom, line, signs = rect.bottom(), self.fontMetrics().height(), []
        for outcome, count in comparison.parts(bar).items():
            sign, fill = self._mark(comparison, outcome, bar.side)
            bar_height = rect.height() * count / bar.size
            painter.fillRect(QRectF(rect.left(), bottom - bar_height, rect.width(), bar_height), fill)
            bottom -= bar_height
            if outcome != "prune":
                signs.append((sign, fill))
        above = QRectF(rect.left(), rect.top() - line, rect.width(), line)
        if bar.period == NOW:
            painter.setPen(QColor(self._theme.colors.text))
            painter.drawText(above, CENTRED, short_count(bar.size))
            if rect.height() >= line:  # it may reach the top, so its symbol goes inside
                above.translate(0, rect.height())
                signs = [(sign, QColor(self._theme.colors.surface)) for sign, _ in signs]
            else:
                above.translate(0, -0.8 * line)
        for sign, color in signs:
            painter.setPen(color)
            painter.drawText(above, CENTRED, sign)
            above.translate(0, -0.8 * line)

    def _bar_at(self, x: float) -> Bar | None:
        rects = self.lay_out().rects if self.bars else {}
        gaps = {bar: max(rect.left() - x, x - rect.right()) for bar, rect in rects.items()}
        return min((bar for bar, gap in gaps.items() if gap <= _REACH_PIXELS), key=gaps.__getitem__, default=None)

    def _hover(self, bar: Bar | None) -> None:
        if bar != self.hovered:
            self.hovered = bar
            self.setCursor(Qt.CursorShape.PointingHandCursor if bar else Qt.CursorShape.ArrowCursor)
            self.pointed.emit()
            self.update()

    def choose(self, bar: Bar | None) -> None:
        self.current, self.hovered = bar, None
        self.chosen.emit(bar)
        self.pointed.emit()
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._bar_at(event.position().x()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.choose(self._bar_at(event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        place, keys = self.bars.index(self.current) if self.current else -1, Qt.Key
        moves: dict[int, int] = {keys.Key_Left: place - 1, keys.Key_Right: place + 1, keys.Key_Home: 0}
        moves |= {keys.Key_End: len(self.bars), keys.Key_Space: place, keys.Key_Return: place, keys.Key_Enter: place}
        if self.bars and event.key() in moves:
            self.choose(self.bars[min(max(moves[event.key()], 0), len(self.bars) - 1)])
        else:
            super().keyPressEvent(event)
