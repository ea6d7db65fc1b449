"""Lets the user add, move and remove recalls on a chart, by mouse and by keyboard."""

from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from ebbscope.app.lab.controller import LabController
from ebbscope.app.lab.spacing_tab import STYLES
from ebbscope.models.lab.parameters import duration
from ebbscope.models.lab.setup import MAX_RECALLS
from ebbscope.ui.plots.library import pg
from ebbscope.ui.plots.parts import add, pen
from ebbscope.ui.widgets.builders import button, label, row, set_enabled
from ebbscope.ui.widgets.theme import Theme

from .chart_view import ChartView
from .line_styles import color_of

Key = Qt.Key
BY_MOUSE = "Click the plot to add a recall of your own. Drag one to move it; right-click removes it."
BY_KEYS = "←→ move, Shift by the hour · ↑↓ choose · Enter adds · Delete removes"
FULL = f"There are {MAX_RECALLS} recalls already. Remove one first."
_REACH_PIXELS = 8
_BOTTOM_MARGIN = 0.07
_STEPS = {Key.Key_Left: -1, Key.Key_Right: 1}
_CHOICES = {Key.Key_Down: -1, Key.Key_Up: 1}


class RecallEditor(QObject):
    """Draws a handle for each of the user's recalls, and takes the chart's mouse and key events."""

    def __init__(self, view: ChartView, controller: LabController, theme: Theme) -> None:
        super().__init__(view)
        self._view, self._controller, self._theme = view, controller, theme
        self._chosen: float | None = None
        self._is_dragging = False
        self._handles = add(view.plot, pg.ScatterPlotItem(symbol="t1", useCache=False), 60)
        view.bottom_margin = _BOTTOM_MARGIN
        self.hint = label(role="muted", wrap=True)
        self.add, self.remove, self.clear = button("Add a recall"), button("Remove"), button("Clear")
        self.bar = row(self.hint, self.add, self.remove, self.clear, stretch={self.hint: 1})
        self.add.clicked.connect(self._add_in_widest_gap)
        self.remove.clicked.connect(self._remove)
        self.clear.clicked.connect(lambda: controller.set_recalls(()))
        view.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.plot.installEventFilter(self)
        self._viewport = view.plot.viewport()
        self._viewport.installEventFilter(self)
        controller.changed.connect(self._draw)
        theme.changed.connect(self._draw)

    @property
    def _until(self) -> float:
        return self._controller.setup["spacing_days"]

    @property
    def _visible_days(self) -> list[float]:
        return [day for day in self._controller.setup.recalls if day <= self._until]

    def _draw(self) -> None:
        days, colors, has_focus = self._visible_days, self._theme.colors, self._view.plot.hasFocus()
        if self._chosen not in days:
            self._chosen = min(days, key=lambda day: abs(day - (self._chosen or 0)), default=None)
        rims = [pen(colors.text, 2) if day == self._chosen else pen(colors.surface) for day in days]
        sizes = [18 if day == self._chosen and has_focus else 14 for day in days]
        level = self._view.box.viewRange()[1][0] / 2
        self._handles.setData(days, [level] * len(days), size=sizes, pen=rims, brush=color_of(STYLES["yours"], colors))
        is_full = len(self._controller.setup.recalls) >= MAX_RECALLS
        where = "" if self._chosen is None else f"Recall after {duration(self._chosen)} · "
        self.hint.setText(FULL if is_full else where + BY_KEYS if has_focus else BY_MOUSE)
        none = "You have not added a recall."
        set_enabled(self.add, FULL if is_full else "")
        set_enabled(self.remove, "" if days else none)
        set_enabled(self.clear, "" if self._controller.setup.recalls else none)

    def _place_recall(self, day: float, instead_of: float | None = None) -> bool:
        """Puts a recall on the nearest whole hour, and says whether it could. Two recalls at one time would merge."""
        day = min(max(round(day * 24), 1), int(self._until * 24)) / 24
        others = [other for other in self._controller.setup.recalls if other != instead_of]
        if is_free := day not in others and len(others) < MAX_RECALLS:
            self._chosen = day
            self._controller.set_recalls([*others, day])
        return is_free

    def _add_in_widest_gap(self) -> None:
        self._view.plot.setFocus()
        self._place_recall(
            sum(max(pairwise([0, *self._visible_days, self._until]), key=lambda gap: gap[1] - gap[0])) / 2
        )

    def _remove(self) -> None:
        self._controller.set_recalls(day for day in self._controller.setup.recalls if day != self._chosen)

    def _nudge(self, step: float) -> None:
        if (start := self._chosen) is not None:
            day = start + step
            while not self._place_recall(day, start) and 0 < day < self._until:
                day += step

    def _press_key(self, event: QKeyEvent) -> bool:
        key, days = Key(event.key()), self._visible_days
        if key in _STEPS:
            is_fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier or self._until <= 5
            self._nudge(_STEPS[key] * (1 / 24 if is_fine else 1))
        elif key in _CHOICES and self._chosen is not None:
            self._chosen = days[(days.index(self._chosen) + _CHOICES[key]) % len(days)]
            self._draw()
        elif key in (Key.Key_Return, Key.Key_Enter, Key.Key_Insert):
            self._add_in_widest_gap()
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self._remove()
        else:
            return False
        return True

    def _use_mouse(self, event: QMouseEvent) -> None:
        box = self._view.box
        day = box.mapSceneToView(QPointF(self._view.plot.mapToScene(event.position().toPoint()))).x()
        reach = _REACH_PIXELS * self._until / max(box.width(), 1)
        within_reach = [other for other in self._visible_days if abs(other - day) <= reach]
        near = min(within_reach, key=lambda other: abs(other - day), default=None)
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._is_dragging = False
        elif event.type() == QEvent.Type.MouseMove:
            if self._is_dragging and self._chosen is not None:
                self._place_recall(day, self._chosen)
            self._viewport.setCursor(Qt.CursorShape.CrossCursor if near is None else Qt.CursorShape.SizeHorCursor)
        elif near is not None:
            self._chosen, self._is_dragging = near, event.button() == Qt.MouseButton.LeftButton
            (self._remove if event.button() == Qt.MouseButton.RightButton else self._draw)()
        elif event.button() == Qt.MouseButton.LeftButton and 0 <= day <= self._until:
            self._is_dragging = self._place_recall(day)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and watched is self._viewport:
            self._use_mouse(event)
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._press_key(event)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._draw()
        return False
