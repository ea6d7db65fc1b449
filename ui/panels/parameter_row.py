"""The controls for one parameter of a what-if forecast."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QWidget

from ebbscope.models.core.snapshot import Parameter
from ebbscope.models.core.wording import one_line
from ebbscope.models.forecast.parameters import bounds, is_whole, range_of, stops_of, with_unit
from ebbscope.ui.widgets.builders import clipped_label, column, label, row, tooltip
from ebbscope.ui.widgets.stop_slider import StopSlider


class _NumberBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        """Leaves out trailing zeros."""
        text, point = self.locale().toString(value, "f", self.decimals()), self.locale().decimalPoint()
        return text.rstrip("0").removesuffix(point) if point in text else text

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Lets the wheel scroll the list of parameters instead of changing the value."""
        event.ignore()


class ParameterRow(QWidget):
    """Shows a parameter's name and real value, with a slider and a box to change it."""

    value_chosen = Signal(str, float)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter = parameter
        name = one_line(parameter.label, 60)
        self.slider = StopSlider(name, stops_of(parameter))
        self.slider.setFixedHeight(14)
        self.box = _NumberBox(decimals=0 if is_whole(parameter) else 6)
        self.box.setKeyboardTracking(False)
        self.box.setRange(*bounds(parameter))
        self.box.setAccessibleName(name)
        self.box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.box.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        if not is_whole(parameter):
            self.box.setStepType(QAbstractSpinBox.StepType.AdaptiveDecimalStepType)
        if parameter.unit and parameter.unit.casefold() not in name.casefold():
            self.box.setSuffix(f" {one_line(parameter.unit, 20)}")
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000 a day") + 14)
        self.title, self.real = clipped_label(name), label(role="muted")
        real = with_unit(parameter, parameter.value)
        self.setToolTip(tooltip(f"{name}, from {range_of(parameter)}. The real value is {real}."))
        names = row(self.title, self.real, spacing=4, stretch={self.title: 1})
        self.setLayout(row(column(names, self.slider), self.box))
        self.slider.value_chosen.connect(lambda value: self.value_chosen.emit(parameter.name, value))
        self.box.valueChanged.connect(self._take_typed)

    def _take_typed(self, value: float) -> None:
        is_real = value == round(self.parameter.value, self.box.decimals())
        self.value_chosen.emit(self.parameter.name, self.parameter.value if is_real else value)

    def show_value(self, value: float) -> None:
        self.real.setText("" if value == self.parameter.value else f"real {self.parameter.value:.4g}")
        self.slider.show_value(value, with_unit(self.parameter, value))
        if round(value, self.box.decimals()) != self.box.value():  # or a reload would wipe what is being typed
            with QSignalBlocker(self.box):
                self.box.setValue(value)
