"""The plot of how strength is spread at the slider's time, with its title and legend."""

from ebbscope.app.window.plots.captions import source_of
from ebbscope.app.window.plots.strengths import Strengths
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.wording import date
from ebbscope.ui.widgets.builders import Pane, column, label, row
from ebbscope.ui.widgets.steady_label import SteadyLabel
from ebbscope.ui.widgets.theme import Theme

from .legend import Legend, PlotText
from .strength_chart import StrengthChart


class StrengthPane(Pane):
    """Connects the histogram to the tab's selection and to its prune by threshold."""

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__()
        self._tab = tab
        self.chart, self.legend = StrengthChart(theme, tab.session.format.strength_name), Legend(theme, min_lines=3)
        self.chart.setToolTip("Click a bar, or drag across several, to select their items.")
        self.title = label(role="title")
        self.title.setMinimumSize(1, self.fontMetrics().height() + 6)
        self._title_holder = SteadyLabel(self.title)
        self.setLayout(column(row(self._title_holder, margins=(12, 6, 8, 0)), self.legend, self.chart))
        self.chart.chosen.connect(self._select)
        self.chart.pointed.connect(self._show_text)
        self.chart.prune_line_dragged.connect(self._move_prune_line)
        theme.changed.connect(self._show_text)
        tab.plots.strengths_ready.connect(self._take)
        tab.view.selected.connect(self._show_selection)
        tab.threshold_prune.changed.connect(self._show_prune_line)
        self._show_prune_line()
        if tab.plots.strengths:
            self._take(tab.plots.strengths)

    @property
    def strengths(self) -> Strengths | None:
        return self.chart.strengths

    def _current(self) -> Strengths | None:
        """Returns the data on screen, or None if the store has been reloaded since they were computed."""
        result, drawn = self._tab.view.result, self.strengths
        return drawn if drawn and result and drawn.result.snapshot is result.snapshot else None

    def _take(self, strengths: Strengths) -> None:
        self.chart.show_strengths(strengths)
        self._show_selection()

    def _show_selection(self) -> None:
        if strengths := self._current():
            self.chart.selected = strengths.counts_among(self._tab.view.selection)
            self.chart.update()
        self._show_text()

    def _show_text(self) -> None:
        if strengths := self.strengths:
            bar, name = self.chart.hovered, self._tab.session.format.strength_name
            self._title_holder.set_text(f"{name} {'now' if strengths.at is None else 'on ' + date(strengths.at)}")
            self.legend.show_entries(self.chart.legend() if bar is None else [("", "", self.chart.describe(bar))])
            self.chart.setAccessibleDescription(self.legend.accessibleName())

    def _select(self, first: int, last: int, add: bool) -> None:
        if strengths := self._current():
            self._tab.view.select(strengths.rows_in(first, last), add=add)

    def _show_prune_line(self) -> None:
        threshold = self._tab.threshold_prune
        self.chart.prune_line = threshold.value if threshold.is_on else None
        self.chart.update()

    def _move_prune_line(self, value: float) -> None:
        threshold = self._tab.threshold_prune
        threshold.move(round(value, 3), threshold.min_age_days)

    def plot_text(self) -> PlotText:
        if (strengths := self.strengths) is None:
            return PlotText(self.chart.accessibleName(), [], "")
        result, session = strengths.result, self._tab.session
        title = f"{session.format.strength_name} on {date(strengths.at or result.now)}"
        caption = "Each bar counts the items in a range of strength."
        if strengths.today is not None:
            caption += " This is a forecast, if nothing new happens."
        return PlotText(title, self.chart.legend(), f"{caption} {source_of(session, result)}")
