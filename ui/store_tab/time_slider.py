"""Moves the one clock of a tab, in whole days from now."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider, QWidget

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.playback import DAYS_AHEAD, Playback, days_back
from ebbscope.app.window.table.view_state import days_from_now, days_until
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import evenly_sampled
from ebbscope.models.core.wording import date, relative
from ebbscope.ui.widgets.builders import button, label, row
from ebbscope.ui.widgets.theme import Theme

from .play_controls import PlayControls

if TYPE_CHECKING:
    from .store_presentation import StorePresentation

_INSET = 10
_SNAP_PIXELS = 4
_MAX_TICKS = 200


class _DaySlider(QSlider):
    """A slider that paints itself, to mark today and to tell the recorded past from the forecast."""

    def __init__(self, playback: Playback, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._playback = playback
        self.setPageStep(30)
        self._theme = theme
        self.setMinimumSize(80, 24)

    def position_of(self, days: float) -> float:
        return _INSET + (self.width() - 2 * _INSET) * (days - self.minimum()) / max(1, self.maximum() - self.minimum())

    def _drag_to(self, event: QMouseEvent) -> None:
        x = event.position().x()
        days = self.minimum() + (x - _INSET) * (self.maximum() - self.minimum()) / max(1, self.width() - 2 * _INSET)
        self.setValue(0 if abs(x - self.position_of(0)) <= _SNAP_PIXELS else round(days))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self._drag_to(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self._drag_to(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._playback.play_or_pause(backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

    def _event_positions(self) -> list[float]:
        times = evenly_sampled(np.array([stop.at for stop in self._playback.stops], np.int64), _MAX_TICKS)
        days = ((times - instants.now()) / instants.DAY).tolist()
        return [self.position_of(day) for day in days if self.minimum() <= day <= self.maximum()]

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, y = self._theme.colors, self.height() / 2
        start, now, held, end = (
            QPointF(self.position_of(days), y) for days in (self.minimum(), 0, self.value(), self.maximum())
        )
        accent = QColor(colors.warn if self.value() else colors.accent)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colors.faint), 3))
            painter.drawLine(start, now)
            painter.setPen(QPen(QColor(colors.faint), 3, Qt.PenStyle.DotLine))
            painter.drawLine(now, end)
            painter.setPen(QPen(accent, 3))
            painter.drawLine(now, held)
            painter.setPen(QPen(QColor(colors.accent), 1.5))
            for x in self._event_positions():
                painter.drawLine(QPointF(x, y - 9), QPointF(x, y - 4))
            painter.setPen(QPen(QColor(colors.muted), 2))
            painter.drawLine(now - QPointF(0, 6), now + QPointF(0, 6))
            painter.setPen(QPen(QColor(colors.text if self.hasFocus() else colors.surface), 2))
            painter.setBrush(accent)
            painter.drawEllipse(held, 8, 8)


class TimeSlider(QWidget):
    """The row below the plots, with the Play and Present buttons, the slider, the chosen date and the Now button."""

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__()
        self._tab, self._theme = tab, theme
        self._view = view = tab.view
        self.presentation: StorePresentation | None = None
        self.playback = Playback(view)
        self.controls = PlayControls(self.playback, theme)
        self.slider = _DaySlider(self.playback, theme)
        self.slider.setAccessibleName("Time, in days from now")
        self.slider.setToolTip(
            "Drag left to see past strengths, or right to see the store on a future date. Space plays."
        )
        self.date = label()
        self.date.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.date.setFixedWidth(self.fontMetrics().horizontalAdvance("28 May 2028, 10 mo ago") + 8)
        self.now = button("Now")
        self.present = button("Present")
        self.present.setToolTip("Play this store in full screen, large enough for a room (F5)")
        self.present.clicked.connect(self.start_presenting)
        self.setLayout(
            row(self.controls, self.present, self.slider, self.date, self.now, margins=(12, 4, 12, 6), spacing=4)
        )
        self.slider.valueChanged.connect(self._move)
        self.slider.sliderPressed.connect(self.playback.pause)
        self.playback.changed.connect(self.slider.update)
        self.slider.sliderReleased.connect(lambda: view.update(scrubbing=False))
        self.now.clicked.connect(lambda: view.update(at=None))
        view.changed.connect(self._show)
        self._show()

    def start_presenting(self) -> None:
        from .store_presentation import StorePresentation  # brings the lab, which most tabs never need

        self.presentation = self.presentation or StorePresentation(self, self._tab, self.playback, self._theme)
        self.presentation.fill_screen()

    def hideEvent(self, event: QHideEvent) -> None:
        """Another tab has come to the front, unless the system has only put the window behind the presentation."""
        is_presenting = self.presentation is not None and self.presentation.isVisible()
        if not (event.spontaneous() and is_presenting):
            self.playback.pause()
            if self.presentation:
                self.presentation.close()

    def _move(self, days: int) -> None:
        self._view.update(at=days_from_now(days), scrubbing=self.slider.isSliderDown())

    def _show(self) -> None:
        self.present.setEnabled(not self._view.shows_cached_rows)
        at, result, now = self._view.options.at, self._view.result, instants.now()
        days = days_until(at)
        self.slider.blockSignals(True)
        if not self.slider.isSliderDown():
            self.slider.setRange(min(days, -days_back(result)), max(days, DAYS_AHEAD))
            self.slider.setValue(days)
        self.slider.blockSignals(False)
        self.date.setText(f"{date(now)}, today" if at is None else f"{date(at)}, {relative(at, now)}")
        self.now.setEnabled(at is not None)
