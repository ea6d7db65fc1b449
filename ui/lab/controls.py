"""A slider for each knob and a box for each switch. They send intents to the bench, and show its state."""

from bisect import bisect_left

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QIcon, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from ...app.lab.bench import Bench
from ...app.lab.chart import Look
from ...models.lab.knobs import KNOBS, SWITCHES
from ..theme import Theme
from ..widgets import label, row, tooltip
from .looks import SAMPLE_SIZE, sample_of

STYLE = """
QSlider { min-height: 20px; }
QSlider::groove { height: 4px; border-radius: 2px; background: $border; }
QSlider::sub-page { border-radius: 2px; background: $accent; }
QSlider::handle { width: 10px; margin: -5px 0; border: 2px solid $accent; border-radius: 7px; background: $surface; }
QSlider::handle:hover { background: $selected; }
QSlider::handle:focus { border-color: $text; background: $accent; }
QSlider::sub-page:disabled { background: $border; }
QSlider::handle:disabled { border-color: $disabled; }
QCheckBox[role="title"] { font-weight: 600; }
QTabBar::tab { padding: 9px 14px; }
QTabBar::tab:selected:focus { background: $selected; }
QPushButton::menu-indicator { image: none; width: 0; }
"""


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling through the list must not turn the sliders that pass under the pointer."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class KnobSlider(QWidget):
    def __init__(self, name: str, bench: Bench, group: str = "", about: str = "") -> None:
        super().__init__()
        self._name, self._knob, self._bench = name, KNOBS[name], bench
        self.title = label(self._knob.title)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(self._knob.stops) - 1)
        self.slider.setPageStep(max(len(self._knob.stops) // 10, 1))
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.setMinimumWidth(36)
        self.slider.setAccessibleName(f"{group}: {self._knob.title}" if group else self._knob.title)
        self.reading = label()
        self.reading.setFixedWidth(self.fontMetrics().horizontalAdvance("30 seconds") + 4)
        self.setToolTip(tooltip(about))
        self.setLayout(row(self.title, self.slider, self.reading))
        self.slider.valueChanged.connect(lambda place: bench.set(name, self._knob.stops[place]))
        bench.changed.connect(self._show)

    def _show(self) -> None:
        value, stops = self._bench.setup[self._name], self._knob.stops
        with QSignalBlocker(self.slider):
            self.slider.setValue(bisect_left(stops, value))
        self.reading.setText(self._knob.worded(value))
        self.slider.setAccessibleDescription(self.reading.text())


class SwitchBox(QCheckBox):
    def __init__(self, name: str, bench: Bench, theme: Theme, look: Look | None = None) -> None:
        super().__init__(SWITCHES[name].title)
        self._theme, self._look = theme, look
        self.clicked.connect(lambda is_on: bench.set(name, is_on))
        bench.changed.connect(lambda: self.setChecked(bool(bench.setup[name])))
        theme.changed.connect(self._draw_sample)
        self._draw_sample()

    def _draw_sample(self) -> None:
        if self._look:
            self.setIconSize(SAMPLE_SIZE)
            self.setIcon(QIcon(sample_of(self._look, self._theme.colors)))
