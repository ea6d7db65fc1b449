"""The Forecast panel, which shows how many items become due each week."""

from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from ebbscope.app.window.panels.forecast import PANEL, PERIODS, Result
from ebbscope.app.window.plots.captions import source_of
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.snapshot import Parameter
from ebbscope.models.core.wording import counted, listed, one_line, printable
from ebbscope.models.forecast.due_by_week import can_become_due
from ebbscope.ui.plots.legend import Legend, PlotText
from ebbscope.ui.widgets.builders import Pane, button, clipped_label, column, label, row, scroll_area, tooltip
from ebbscope.ui.widgets.stop_slider import slider_style
from ebbscope.ui.widgets.theme import Theme

from .forecast_differences import DifferenceTable
from .panel import Panel
from .parameter_row import ParameterRow


class ForecastPanel(Panel):
    """Shows the what-if parameters on the left, and the chart or the list of differences on the right."""

    key = PANEL
    title = "Forecast"

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__(tab, theme)
        self._controller = tab.forecast
        self._result: Result | None = None
        self._parameters: tuple[Parameter, ...] = ()
        self.rows: dict[str, ParameterRow] = {}

    @classmethod
    def suits(cls, tab: TabController) -> bool:
        return can_become_due(tab.session.format)

    def build(self) -> None:
        from ebbscope.ui.plots.forecast_chart import ForecastChart  # brings pyqtgraph

        self.reset = button("Reset", "link")
        self._scroll = scroll_area()
        heading = row(label("What if", "title"), None, self.reset, margins=(12, 6, 4, 0))
        self._what_if = Pane(column(heading, self._scroll))
        self._what_if.setFixedWidth(self.fontMetrics().horizontalAdvance("Contradictions to demote  real 2") + 112)
        self.heading, self.switch = clipped_label(role="title"), button("", "link")
        self.heading.setMinimumHeight(self.reset.sizeHint().height() + 2)
        self.summary = label(wrap=True)
        self.summary.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)  # so that the chart holds still
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.legend, self.chart = Legend(self.theme, min_lines=2), ForecastChart(self.theme)
        self.differences = DifferenceTable(self.tab.labels, self.theme)
        self._pages = QStackedWidget()
        self._pages.addWidget(Pane(column(self.legend, self.chart)))
        self._pages.addWidget(self.differences)
        self.period = QComboBox()
        self.period.setAccessibleName("The forecast's period")
        self.period.addItems(list(PERIODS))
        self.period.setCurrentIndex(list(PERIODS.values()).index(self._controller.weeks))
        self.period.currentTextChanged.connect(lambda name: self._controller.set_weeks(PERIODS[name]))
        head = row(self.period, self.heading, self.switch, margins=(12, 6, 8, 4), stretch={self.heading: 1})
        results = column(head, row(self.summary, margins=(12, 0, 8, 0)), self._pages, stretch={self._pages: 1})
        self.setLayout(row(self._what_if, results, spacing=0))
        self.reset.clicked.connect(self._controller.reset)
        self.switch.clicked.connect(lambda: self._show_differences(not self._pages.currentIndex()))
        self.chart.chosen.connect(self._controller.point_at_bar)
        self.chart.pointed.connect(self._show_legend)
        self.differences.chosen.connect(self._controller.point_at_differences)
        self.theme.changed.connect(self._restyle)
        self._controller.changed.connect(self._follow)
        self.tab.view.changed.connect(self._follow_view)
        self._restyle()
        self._follow()

    def _restyle(self) -> None:
        self._what_if.setStyleSheet(slider_style(self.theme.colors))
        self._show_legend()

    def _follow_view(self) -> None:
        options = self.tab.view.options
        self.chart.show_time(options.at)
        if options.focus is None and self.chart.current:
            self.chart.current = None
            self.chart.update()
        self._show_legend()

    def _follow(self) -> None:
        controller, result = self._controller, self._controller.result
        if controller.parameters != self._parameters:
            self._build_rows(controller.parameters)
        self._what_if.setVisible(bool(self.rows))
        for name, parameter_row in self.rows.items():
            parameter_row.show_value(controller.values.get(name, parameter_row.parameter.value))
        self.reset.setEnabled(bool(controller.values))
        self.reset.setToolTip("Go back to the real values." if controller.values else "These are the real values.")
        query = f"“{one_line(result.source.query, 40)}”" if result and result.source.query else ""
        self.heading.setText(f"{query}{' …' if controller.is_outdated else ''}")
        summary = result.comparison.summary if result else "Computing the forecast…"
        self.summary.setText(printable(controller.error_text or summary))
        self.summary.setToolTip(tooltip(self.summary.text()))
        if result is not self._result:
            earlier, self._result = self._result, result
            self.chart.show_comparison(result.comparison if result else None)
            self.differences.show_result(result)
            if (
                earlier
                and result
                and (earlier.values, earlier.source.weeks) != (result.values, result.source.weeks)
                and self.tab.view.options.focus
            ):
                self.tab.view.update(focus=None)  # the table was narrowed to items of the earlier forecast
        self._show_page(bool(self._pages.currentIndex() and controller.values))
        self._show_legend()

    def _build_rows(self, parameters: tuple[Parameter, ...]) -> None:
        self._parameters, self.rows = parameters, {parameter.name: ParameterRow(parameter) for parameter in parameters}
        self._scroll.setWidget(Pane(column(*self.rows.values(), None, margins=(12, 0, 8, 0), spacing=1)))
        chain: list[QWidget] = [self.reset]
        for parameter_row in self.rows.values():
            chain += [parameter_row.slider, parameter_row.box]
            parameter_row.value_chosen.connect(self._controller.set_value)
        for control, following in pairwise([*chain, self.period, self.switch, self.chart, self.differences]):
            self.setTabOrder(control, following)

    def _show_page(self, lists_differences: bool) -> None:
        count = len(self._result.comparison.differing) if self._result else 0
        self._pages.setCurrentIndex(int(lists_differences))
        self.main_control = self.differences if lists_differences else self.chart
        self.switch.setText("Show the chart" if lists_differences else f"List {counted(count, 'difference')}")
        self.switch.setVisible(lists_differences or count > 0)

    def _show_differences(self, shown: bool) -> None:
        self._show_page(shown)
        if shown:
            self._controller.point_at_differences()
        else:
            self.tab.view.update(focus=None)

    def _show_legend(self) -> None:
        comparison, bar = self.chart.comparison, self.chart.hovered or self.chart.current
        entries = self.chart.legend()
        if comparison and bar:
            entries.append(("", "", comparison.describe(bar)))
        elif comparison and entries and not comparison.what_if:
            entries.append(("", "", "Click a bar to list its items"))
        self.legend.show_entries(entries)
        self.chart.setAccessibleDescription(self.legend.accessibleName())

    def plot_text(self) -> PlotText:
        shown, result = self._result, self.tab.view.result
        if shown is None or result is None:
            return PlotText(self.chart.accessibleName(), [], "")
        labels = {parameter.name: parameter.label for parameter in self._parameters}
        values = [f"{labels.get(name, name)} {value:g}" for name, value in shown.values.items()]
        sentences = [f"What if: {listed(values)}."] if values else []
        sentences += [shown.comparison.summary, source_of(self.tab.session, result, follows_view=False)]
        return PlotText(self.chart.accessibleName(), self.chart.legend(), " ".join(sentences))
