"""The controls for pruning every item below a threshold."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QSpinBox

from ebbscope.app.window.tab_controller import TabController
from ebbscope.ui.widgets.builders import button, label, row, set_enabled
from ebbscope.ui.widgets.theme import Theme, translucent

from .library import pg
from .parts import add, pen

_DECIMALS = 3
_MAX_THRESHOLD = 1000


class ThresholdBar(QFrame):
    """Adds a line to drag on the curve plot, and counts the items that lie below it."""

    def __init__(self, tab: TabController, theme: Theme, plot: Any) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._threshold = threshold = tab.threshold_prune
        self._theme = theme
        self._shade = add(plot, pg.LinearRegionItem(orientation="horizontal", movable=False, pen=pen(None)), 5)
        options = {"position": 0.75, "anchors": [(0.5, 1), (0.5, 1)]}
        line = pg.InfiniteLine(angle=0, movable=True, bounds=(0, _MAX_THRESHOLD), label=" ", labelOpts=options)
        self.line = add(plot, line, 60)
        self.line.setCursor(Qt.CursorShape.SizeVerCursor)
        self.value = QDoubleSpinBox(decimals=_DECIMALS, maximum=_MAX_THRESHOLD, singleStep=0.01)
        self.value.setAccessibleName("Prune what is weaker than")
        self.days = QSpinBox(maximum=36500, singleStep=10, suffix=" days")
        self.days.setAccessibleName("Prune only what is older than")
        self.summary = label(role="title")
        self.summary.setMinimumWidth(60)
        self.leave, self.prune = button("Cancel", "link"), button("Prune…", "primary")
        controls = label("Below"), self.value, label("and older than"), self.days
        self.setLayout(row(*controls, self.summary, None, self.leave, self.prune, margins=(12, 6, 8, 6)))
        self.line.sigDragged.connect(lambda: self.value.setValue(self.line.value()))
        for spin in (self.value, self.days):
            spin.valueChanged.connect(lambda _: threshold.move(self.value.value(), self.days.value()))
        self.leave.clicked.connect(lambda: threshold.turn(False))
        self.prune.clicked.connect(lambda: self.value.setFocus())  # the button loses the keyboard while it is disabled
        self.prune.clicked.connect(threshold.prune)
        tab.changed.connect(self.follow)
        theme.changed.connect(self._restyle)
        self._restyle()
        self.hide()

    def _restyle(self) -> None:
        colors = self._theme.colors
        self.line.setPen(pen(colors.bad, 3))
        self.line.setHoverPen(pen(colors.bad, 5))
        self.line.label.setColor(colors.bad)
        self.line.label.fill = pg.mkBrush(translucent(colors.surface, 0.85))
        self._shade.setBrush(translucent(colors.bad, 0.12))

    def follow(self) -> None:
        threshold, was_hidden = self._threshold, self.isHidden()
        for part in (self, self.line, self._shade):
            part.setVisible(threshold.is_on)
        if not threshold.is_on:
            return
        if self.value.value() != threshold.value:  # the line on the strength plot has been dragged
            self.value.setValue(threshold.value)
        if was_hidden and self.isVisible():  # it may be built behind another tab
            self.value.setFocus()
        self.line.setValue(threshold.value)
        self.line.label.setFormat(f"↕ drag: {threshold.count:,} below {threshold.value:g}")
        self._shade.setRegion((-_MAX_THRESHOLD, threshold.value))
        self.summary.setText(threshold.summary)
        set_enabled(self.prune, threshold.why_not_prune(), "Preview what would be pruned (Enter)")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.prune.click()
        else:
            super().keyPressEvent(event)
