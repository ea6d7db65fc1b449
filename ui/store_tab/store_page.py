"""One store's tab: lays out the panes and opens their dialogs."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QShowEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy, QSplitter, QWidget

from ebbscope.app.services.step_items import StepListing
from ebbscope.app.window.actions.previews import Preview
from ebbscope.app.window.banner import banner_of
from ebbscope.app.window.panels.conversation import ConversationPart
from ebbscope.app.window.panels.excerpt import Excerpt
from ebbscope.app.window.tab_controller import TabController
from ebbscope.ui.dialogs.preview import PreviewDialog
from ebbscope.ui.dialogs.step import StepDialog
from ebbscope.ui.panels import PANELS
from ebbscope.ui.widgets.builders import Pane, column
from ebbscope.ui.widgets.notice_bar import NoticeBar
from ebbscope.ui.widgets.text_dialog import TextDialog
from ebbscope.ui.widgets.theme import Theme

from .idle_loop import IdleLoop
from .inspector import Inspector
from .item_table import ItemTable
from .keyboard import FocusReturner, focus_next, tab_before
from .review_bar import ReviewBar
from .sidebar import Sidebar
from .time_slider import TimeSlider

if TYPE_CHECKING:
    from ebbscope.ui.plots.curve_pane import CurvePane
    from ebbscope.ui.plots.strength_pane import StrengthPane
    from ebbscope.ui.plots.threshold_bar import ThresholdBar

_BUILD_STEP_MILLISECONDS = 5
_MAX_STEPS_FOR_ROWS = 40
_LAYOUT_EVENTS = (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show)


def _splitter(orientation: Qt.Orientation) -> QSplitter:
    return QSplitter(orientation, handleWidth=1, childrenCollapsible=False)


def _add_panes(splitter: QSplitter, *panes: tuple[QWidget, int, int]) -> None:
    """Adds panes to a splitter. Each is given with its size and its stretch factor."""
    for index, (pane, _, stretch) in enumerate(panes):
        splitter.addWidget(pane)
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for _, size, _ in panes])


class StorePage(QWidget):
    """The widgets of one tab.

    Widgets are slow to build, so the table comes first, and the plots and bars follow in short steps.
    """

    curves: "CurvePane | None" = None
    strengths: "StrengthPane | None" = None
    threshold_bar: "ThresholdBar | None" = None
    review: ReviewBar | None = None

    def __init__(self, tab: TabController, theme: Theme, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self.tab = tab
        self._theme = theme
        self.panels = {panel.key: panel(tab, theme) for panel in PANELS if panel.suits(tab)}
        self.sidebar = Sidebar(tab, theme, self.panels)
        self.slider = TimeSlider(tab, theme)
        self.banner = NoticeBar(theme, commands)
        self.table = ItemTable(tab, theme, commands)
        self.inspector = Inspector(tab, theme)
        self.preview: PreviewDialog | None = None
        self._lay_out()
        self._focus_returner = FocusReturner(self.table)
        for widget in (self.banner, *self.panels.values()):
            widget.installEventFilter(self._focus_returner)
        self._show_panel()
        self._idle_loop = IdleLoop(tab, self)
        tab.changed.connect(lambda: self.banner.show_notice(banner_of(tab)))
        tab.view.changed.connect(self._show_panel)
        tab.actions.previewed.connect(self._show_preview)
        tab.actions.step_listed.connect(self._show_step)
        tab.inspector.opened.connect(self._show_excerpt)
        tab.inspector.conversation_opened.connect(self._show_conversation)
        self._build_steps = self._build_the_rest(commands)
        self.building = QTimer(self, interval=_BUILD_STEP_MILLISECONDS)
        self.building.timeout.connect(self._build_next)

    def _lay_out(self) -> None:
        """Builds the layout from the outside in, since Qt styles a widget again when an ancestor gets a new parent."""
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        whole, middle, plots = _splitter(across), _splitter(down), _splitter(across)
        self._splitters = {"plots": plots, "middle": middle, "whole": whole}
        self._upper, lower, self._curves_place, self._strengths_place = Pane(), Pane(), Pane(), Pane()
        # No layout: it would pass on each label's new text to the tabs, which then repaint the whole window.
        whole.setParent(self)
        _add_panes(whole, (self.sidebar, 176, 0), (middle, 600, 1), (self.inspector, 350, 0))
        _add_panes(middle, (self._upper, 500, 1), (lower, 500, 1))
        self._upper.setLayout(column(plots, *self.panels.values(), self.slider))
        self.slider.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        _add_panes(plots, (self._curves_place, 620, 1), (self._strengths_place, 380, 1))
        # The banner sits below the slider, so that its coming and going never moves the slider under the mouse.
        self._lower = column(self.banner, self.table)
        lower.setLayout(self._lower)
        for pane in (self._upper, lower):
            tab_before(pane, self.inspector)

    def showEvent(self, event: QShowEvent) -> None:
        self.building.start()
        self.tab.check_worker.hold(True)  # the plots come before the search for findings

    def _build_next(self) -> None:
        if next(self._build_steps, True):
            self.building.stop()
            self.tab.check_worker.hold(False)
            self.tab.store_worker.hold(False)

    def _build_the_rest(self, commands: Mapping[str, QAction]) -> Iterator[None]:
        tab, theme = self.tab, self._theme
        tab.plot_worker.hold(True)
        for _ in range(_MAX_STEPS_FOR_ROWS):  # building would slow the worker that reads the rows
            had_rows = tab.view.result and tab.view.result.snapshot.complete and tab.labels.is_idle
            yield  # a paint asks for their text
            if (had_rows and tab.labels.is_idle) or tab.live.error_text:
                break
        yield  # and another shows it
        tab.plot_worker.hold(False)
        tab.store_worker.hold(tab.live.is_loading)  # beside a long load, each step would take three times as long
        if tab.session.format.strength_name:
            # These bring pyqtgraph, which the table should not wait for.
            from ebbscope.ui.plots.curve_pane import CurvePane, curve_plot
            from ebbscope.ui.plots.strength_pane import StrengthPane
            from ebbscope.ui.plots.threshold_bar import ThresholdBar

            yield
            plot = curve_plot(self._curves_place)
            yield
            self.curves = CurvePane(tab, theme, commands, plot)
            self._curves_place.setLayout(column(self.curves))
            tab_before(self.curves, self.slider)
            yield
            self.strengths = StrengthPane(tab, theme)
            self._strengths_place.setLayout(column(self.strengths))
            tab_before(self.strengths, self.slider)
            yield
            self.threshold_bar = ThresholdBar(tab, theme, self.curves.plot)
            self._add_bar(self.threshold_bar)
            yield
        self.review = ReviewBar(tab, commands)
        self._add_bar(self.review)

    def _add_bar(self, bar: "ThresholdBar | ReviewBar") -> None:
        self._lower.insertWidget(0, bar)
        tab_before(bar, self.table)
        bar.installEventFilter(self._focus_returner)
        bar.follow()

    def event(self, event: QEvent) -> bool:
        if event.type() in _LAYOUT_EVENTS:
            self.setMinimumSize(self._splitters["whole"].minimumSizeHint())
            self._splitters["whole"].setGeometry(self.rect())
        return super().event(event)

    def _show_panel(self) -> None:
        chosen, has_plots = self.tab.view.shown_panel, bool(self.tab.session.format.strength_name)
        if (panel := self.panels.get(chosen)) and panel.layout() is None:
            panel.build()
            tab_before(panel, self.slider)
        shown: dict[QWidget, bool] = {panel: key == chosen for key, panel in self.panels.items()}
        shown |= {self._splitters["plots"]: not chosen, self.slider: has_plots, self._upper: has_plots or bool(chosen)}
        for widget in sorted(shown, key=shown.__getitem__):  # never two at once, which would push the splitter
            widget.setVisible(shown[widget])

    def _show_preview(self, preview: Preview) -> None:
        if self.preview is None:
            self.preview = PreviewDialog(self, self.tab.actions, self._theme, self.tab.session.title)
        self.preview.show_preview(preview)

    def _show_conversation(self, part: ConversationPart) -> None:
        from ebbscope.ui.dialogs.conversation import ConversationDialog  # most tabs never need it

        dialog = ConversationDialog(self, self._theme, self.tab.inspector, part)
        dialog.open()
        dialog.show_place()

    def _show_excerpt(self, excerpt: Excerpt) -> None:
        dialog = TextDialog(self, self._theme, str(excerpt.path), excerpt.lines, excerpt.note)
        dialog.offer("Open in your editor", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(excerpt.path)))
        dialog.open()
        dialog.as_code(excerpt.marked)

    def _show_step(self, listing: StepListing) -> None:
        StepDialog(self, self._theme, self.tab.actions, listing).open()

    def focus_next_pane(self) -> None:
        lists = self.sidebar.views, self.sidebar.history
        tools = (panel.main_control for panel in self.panels.values() if panel.isVisible())
        spread = [self.strengths.chart] if self.strengths and self.strengths.isVisible() else []
        focus_next([self.table, *tools, self.inspector, *lists, *spread, self.slider.slider])

    def layout_state(self) -> str:
        sizes = {
            name: bytes(splitter.saveState().toBase64().data()).decode() for name, splitter in self._splitters.items()
        }
        return json.dumps(sizes | {"columns": self.table.chosen_columns})

    def restore_layout(self, state: str) -> None:
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a damaged layout leaves the default one
            saved = json.loads(state)
            for name, splitter in self._splitters.items():
                splitter.restoreState(QByteArray.fromBase64(saved[name].encode()))
            self.table.chosen_columns = dict(saved["columns"])

    def dispose(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        for plot in self.findChildren(QGraphicsView):
            plot.close()
        self.deleteLater()
