"""One constant of a what-if: its name and real value, a slider, and a box to type in."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QSizePolicy, QSlider, QWidget

from ..models.forecast_knobs import bounds, is_whole, range_of, with_unit
from ..models.snapshot import Knob
from ..models.wording import one_line
from .widgets import column, label, row, tooltip

_STEPS = 100


class _NumberBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        """Without trailing zeros."""
        text, point = self.locale().toString(value, "f", self.decimals()), self.locale().decimalPoint()
        return text.rstrip("0").removesuffix(point) if point in text else text


class KnobRow(QWidget):
    turned = Signal(str, float)

    def __init__(self, knob: Knob) -> None:
        super().__init__()
        self.knob = knob
        self._least, self._most = bounds(knob)
        self._is_logarithmic = knob.is_logarithmic and self._least > 0
        self._steps = round(self._most - self._least) if is_whole(knob) else _STEPS
        name = one_line(knob.label, 60)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(self._steps)
        self.slider.setPageStep(max(1, self._steps // 10))
        self.slider.setFixedHeight(14)
        self.box = _NumberBox(decimals=0 if is_whole(knob) else 6)
        self.box.setKeyboardTracking(False)
        self.box.setRange(self._least, self._most)
        self.box.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        if not is_whole(knob):
            self.box.setStepType(QAbstractSpinBox.StepType.AdaptiveDecimalStepType)
        if knob.unit and knob.unit.casefold() not in name.casefold():
            self.box.setSuffix(f" {one_line(knob.unit, 20)}")
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000 per day") + 22)
        self.title, self.real = label(name), label(role="muted")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for control in (self.slider, self.box):
            control.setAccessibleName(name)
        self.setToolTip(tooltip(f"{name}, from {range_of(knob)}. The real value is {with_unit(knob, knob.value)}."))
        names = row(self.title, self.real, spacing=4)
        names.setStretch(0, 1)
        self.setLayout(row(column(names, self.slider), self.box))
        self.slider.valueChanged.connect(lambda step: self.turned.emit(knob.name, self._value_at(step)))
        self.box.valueChanged.connect(self._take_typed)

    def _take_typed(self, value: float) -> None:
        is_real = value == round(self.knob.value, self.box.decimals())
        self.turned.emit(self.knob.name, self.knob.value if is_real else value)

    def _scaled(self, value: float) -> float:
        return math.log(value) if self._is_logarithmic else value

    def _step_of(self, value: float) -> int:
        low, high = self._scaled(self._least), self._scaled(self._most)
        return round(self._steps * (self._scaled(value) - low) / ((high - low) or 1))

    def _value_at(self, step: int) -> float:
        """A round number; or the real value, at its own step."""
        if step == self._step_of(self.knob.value):
            return self.knob.value
        low, high = self._scaled(self._least), self._scaled(self._most)
        value = low + (high - low) * step / self._steps
        value = math.exp(value) if self._is_logarithmic else value
        return min(max(round(value) if is_whole(self.knob) else float(f"{value:.2g}"), self._least), self._most)

    def show_value(self, value: float) -> None:
        self.real.setText("" if value == self.knob.value else f"real {self.knob.value:.4g}")
        self.blockSignals(True)
        if value != self._value_at(self.slider.value()):  # two steps can round to one number
            self.slider.setValue(self._step_of(value))
        if round(value, self.box.decimals()) != self.box.value():  # or a reload would wipe what is being typed
            self.box.setValue(value)
        self.blockSignals(False)
