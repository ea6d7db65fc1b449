"""Plays the open store in full screen, large enough for a room."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ebbscope.app.lab.store_chart import store_chart
from ebbscope.app.window.plots.captions import estimate_note, totals_of
from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.playback import Playback
from ebbscope.app.window.table.view_state import days_from_now, days_until
from ebbscope.models.core import instants
from ebbscope.models.core.wording import counted, date, one_line
from ebbscope.ui.lab.chart_view import SIGNS, ChartView
from ebbscope.ui.lab.line_styles import color_of, sized_font
from ebbscope.ui.lab.slide import CHART_FONT_SIZE, Slide
from ebbscope.ui.plots.legend import Legend
from ebbscope.ui.plots.library import pg
from ebbscope.ui.plots.parts import add, pen
from ebbscope.ui.plots.strength_chart import StrengthChart
from ebbscope.ui.widgets.builders import column, row
from ebbscope.ui.widgets.theme import Theme

Key = Qt.Key
_DAYS_BY_KEY: dict[int, int] = {Key.Key_Right: 7, Key.Key_Left: -7, Key.Key_PageDown: 30, Key.Key_PageUp: -30}
_SPEED_BY_KEY: dict[int, int] = {Key.Key_Up: 1, Key.Key_Down: -1}


def _in_words(days: int) -> str:
    if not days:
        return "today"
    return f"in {counted(days, 'day')}" if days > 0 else f"{counted(-days, 'day')} ago"


class StorePresentation(Slide):
    """A window of its own on the tab's time, so the tab's panels and layout stay as they are. It changes no item."""

    def __init__(self, owner: QWidget, tab: TabController, playback: Playback, theme: Theme) -> None:
        body = QWidget()
        super().__init__(owner, body)
        self._tab, self._playback, self._theme = tab, playback, theme
        self.curves, self.names = ChartView(theme), Legend(theme, min_lines=3, shortens=True)
        self.time_line = add(self.curves.plot, pg.InfiniteLine(angle=90), 40)
        self.dots = add(self.curves.plot, pg.ScatterPlotItem(useCache=False), 60)
        self.spread, self.legend = StrengthChart(theme, tab.session.format.strength_name), Legend(theme, min_lines=3)
        self.spread.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        left, right = column(self.names, self.curves, spacing=6), column(self.legend, self.spread)
        body.setLayout(row(left, right, spacing=24, stretch={left: 6, right: 5}))
        tab.plots.curves_ready.connect(lambda _: self._show_curves())
        tab.labels.arrived.connect(self._show_curves)
        tab.plots.strengths_ready.connect(lambda _: self._show_time())
        playback.changed.connect(self._show_keys)
        self._show_keys()

    def fit(self) -> None:
        super().fit()
        self.sentence.setMinimumHeight(round(self.sentence.fontMetrics().lineSpacing() * 1.5))
        for widget in (self.names, self.spread, self.legend):
            widget.setFont(sized_font(CHART_FONT_SIZE * self.scale))
        self._show_curves()

    def showEvent(self, event: QShowEvent) -> None:
        self.fit()

    def _show_keys(self) -> None:
        space = "plays" if self._playback.mode == "paused" else "pauses"
        speed = f"↑ ↓ speed: {self._playback.speed} per second"
        self.progress.setText(f"Space {space} · {speed}\n← → a week · Home today · Esc exits")

    def _show_curves(self) -> None:
        if not self.isVisible() or (curves := self._tab.plots.curves) is None:
            return
        store_format = self._tab.session.format
        traces = [
            (np.concatenate([trace.past_times, trace.future_times]), np.concatenate([trace.past[0], trace.future[0]]))
            for _, trace, *_ in curves.highlights
        ]
        threshold = next(iter(store_format.thresholds), None)
        chart = store_chart(store_format.strength_name, traces, curves.span, curves.extent[1], threshold)
        self.curves.show_chart(chart, self.chart_zoom)
        names = (self._tab.labels.text(curves.snapshot, highlight.row) for highlight in curves.highlights)
        self.names.show_entries(
            [
                (SIGNS[line.style.pattern], color_of(line.style, self._theme.colors), name)
                for line, name in zip(chart.lines, names, strict=True)
            ]
        )
        self._show_time()

    def _show_time(self) -> None:
        """Runs for every frame, so it leaves the curves and their labels where they are."""
        if not self.isVisible() or (strengths := self._tab.plots.strengths) is None:
            return
        result, session, colors = strengths.result, self._tab.session, self._theme.colors
        at = result.now if strengths.at is None else strengths.at
        self.title.setText(f"{date(at)}, {_in_words(days_until(at))}")
        self.sentence.setText(f"{one_line(session.title, 60)}: {totals_of(result)}")
        about_time = session.format.past if at < result.now else "The future is a forecast, if nothing new happens."
        self.note.setText(f"{estimate_note(session, result)} {about_time}".strip())
        self.spread.show_strengths(strengths)
        self.legend.show_entries(self.spread.legend())
        day, zoom = at / instants.DAY, self.chart_zoom
        self.time_line.setPen(pen(colors.text, zoom))
        self.time_line.setValue(day)
        lines = self.curves.chart.lines if self.curves.chart else ()
        points = [(float(np.interp(day, line.x, line.y)), color_of(line.style, colors)) for line in lines]
        spots = [{"pos": (day, value), "brush": color} for value, color in points if np.isfinite(value)]
        self.dots.setData(spots, size=12 * zoom, pen=pen(colors.surface, zoom))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view = event.key(), self._tab.view
        if key == Key.Key_Space:
            self._playback.play_or_pause(backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif key in _DAYS_BY_KEY:
            view.update(at=days_from_now(days_until(view.options.at) + _DAYS_BY_KEY[key]))
        elif key in _SPEED_BY_KEY:
            self._playback.shift_speed(_SPEED_BY_KEY[key])
        elif key == Key.Key_Home:
            view.update(at=None)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._playback.play_or_pause()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._playback.pause()
