"""The layout that the lab's tabs share."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QMenu, QWidget

from ebbscope.app.lab.chart import LineStyle, TabResult
from ebbscope.app.lab.controller import LabController
from ebbscope.app.lab.scenes import presets
from ebbscope.ui.widgets.builders import Pane, Part, button, column, label, row, scroll_area, tooltip
from ebbscope.ui.widgets.theme import Theme

from .chart_view import Charts
from .controls import ParameterSlider, SwitchBox
from .result_table import ResultTable

INDENT = 21
"""Lines a control up with the text of the check box above it."""
_UNZOOMED_HEIGHT = 700
_MAX_ZOOM = 1.35


def _widgets_of(layout: QLayout | None) -> list[QWidget]:
    found: list[QWidget] = []
    for item in filter(None, map(layout.itemAt, range(layout.count())) if layout else ()):
        widget = item.widget()
        found += [widget, *_widgets_of(widget.layout())] if widget else _widgets_of(item.layout())
    return found


class LabTab(QWidget):
    """A tab with controls on the left, and charts, a table and a note on the right."""

    def __init__(self, tab: str, controller: LabController, theme: Theme) -> None:
        super().__init__()
        self.tab, self._controller, self._theme = tab, controller, theme
        self.result: TabResult | None = None
        self.sliders: dict[str, ParameterSlider] = {}
        self.switches: dict[str, SwitchBox] = {}
        self.presets, self.reset = button("Presets ▾"), button("Reset")
        self.presets.setMenu(QMenu(self.presets))
        for preset in (preset for preset in presets() if preset.setup.tab == tab):
            self.presets.menu().addAction(preset.name, partial(controller.open, None, preset.setup))
        self.reset.setToolTip("Put this tab back to its defaults")
        self.reset.clicked.connect(controller.reset)
        self.status = label(role="muted")
        self._controls = column(row(self.presets, self.reset, None, self.status), margins=(14, 10, 8, 10), spacing=2)
        side = scroll_area()
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 47)
        controls = QWidget()
        controls.setLayout(column(self._controls, None))
        side.setWidget(controls)
        self.charts, self.table, self.note = Charts(tab, theme), ResultTable(theme), label(role="muted", wrap=True)
        parts = self.charts, self.table, self.note
        self.body = column(*parts, margins=(18, 12, 14, 10), spacing=8, stretch={self.charts: 1})
        self.setLayout(row(side, Pane(self.body), spacing=0))
        controller.computed.connect(self._take)

    def slider(self, name: str, group: str = "", about: str = "") -> ParameterSlider:
        self.sliders[name] = ParameterSlider(name, self._controller, group, about)
        return self.sliders[name]

    def switch(self, name: str, style: LineStyle | None = None, about: str = "") -> SwitchBox:
        self.switches[name] = SwitchBox(name, self._controller, self._theme, style)
        self.switches[name].setToolTip(tooltip(about))
        return self.switches[name]

    def add_group(self, heading: Part, *controls: QWidget, indent: int = 0) -> None:
        titles = [control.title for control in controls if isinstance(control, ParameterSlider)]
        width = max(map(self.fontMetrics().horizontalAdvance, ["Time constant", *(title.text() for title in titles)]))
        for title in titles:
            title.setFixedWidth(width + 4)
        self._controls.addSpacing(8)
        self._controls.addLayout(column(heading, column(*controls, margins=(indent, 0, 0, 0), spacing=2), spacing=3))

    def order_tab_stops(self) -> None:
        """Makes the Tab key follow the layout. Call it after every control has been added."""
        widgets = _widgets_of(self._controls) + _widgets_of(self.body)
        stops = [widget for widget in widgets if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for first, second in pairwise(stops):
            self.setTabOrder(first, second)

    def _take(self, result: TabResult) -> None:
        if result.setup.tab == self.tab:
            self.result = result
            self.table.show_result(result)
            self.show_note(result.note)
            self._draw_charts()

    def show_note(self, note: str) -> None:
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _draw_charts(self) -> None:
        if self.result:
            self.charts.show_result(self.result, min(max(self.height() / _UNZOOMED_HEIGHT, 1), _MAX_ZOOM))

    def resizeEvent(self, event: object) -> None:
        self._draw_charts()
