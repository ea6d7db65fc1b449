"""A slider for each knob and a box for each switch. They send intents to the bench, and show its state."""

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCheckBox, QWidget

from ...app.lab.bench import Bench
from ...app.lab.chart import Look
from ...models.lab.knobs import KNOBS, SWITCHES
from ..stop_slider import StopSlider
from ..theme import Theme
from ..widgets import label, row, tooltip
from .looks import SAMPLE_SIZE, sample_of


class KnobSlider(QWidget):
    def __init__(self, name: str, bench: Bench, group: str = "", about: str = "") -> None:
        super().__init__()
        self._name, self._knob, self._bench = name, KNOBS[name], bench
        self.title = label(self._knob.title)
        self.slider = StopSlider(f"{group}: {self._knob.title}" if group else self._knob.title, self._knob.stops)
        self.slider.setMinimumHeight(20)
        self.reading = label()
        self.reading.setFixedWidth(self.fontMetrics().horizontalAdvance("30 seconds") + 4)
        self.setToolTip(tooltip(about))
        self.setLayout(row(self.title, self.slider, self.reading))
        self.slider.turned.connect(lambda value: bench.set(name, value))
        bench.changed.connect(self._show)

    def _show(self) -> None:
        value = self._bench.setup[self._name]
        self.reading.setText(self._knob.worded(value))
        self.slider.show_value(value, self.reading.text())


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
