"""One store's tab: lays out the panes and opens their dialogs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from ..app.window.action_runner import StepListing
from ..app.window.condition import condition_of
from ..app.window.document import Document
from ..app.window.excerpt import Excerpt
from ..app.window.previews import Preview
from ..models.wording import date_and_time
from .idle_loop import IdleLoop
from .inspector import Inspector
from .item_table import ItemTable
from .notice_bar import NoticeBar
from .panels import PANELS
from .plots.curve_pane import CurvePane
from .plots.cutoff_bar import CutoffBar
from .plots.strength_pane import StrengthPane
from .preview_dialog import PreviewDialog
from .review_bar import ReviewBar
from .sidebar import Sidebar
from .text_dialog import TextDialog
from .theme import Theme
from .time_slider import TimeSlider
from .widgets import Pane, column

_TURN_MILLISECONDS = 5
_LAID_OUT_BY = (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show)


def _splitter(orientation: Qt.Orientation, *panes: tuple[QWidget, int, int]) -> QSplitter:
    """Each pane comes with its size and its stretch."""
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for index, (pane, _, stretch) in enumerate(panes):
        splitter.addWidget(pane)
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for _, size, _ in panes])
    return splitter


def _tab_before(pane: QWidget, later: QWidget) -> None:
    """Tab follows the order of building, so a pane that is built late would come last."""

    def is_stop(widget: QWidget) -> bool:
        return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and widget.focusProxy() is None

    earlier = later.previousInFocusChain()
    while earlier and not is_stop(earlier):
        earlier = earlier.previousInFocusChain()
    for stop in filter(is_stop, pane.findChildren(QWidget)):
        QWidget.setTabOrder(earlier or later, stop)
        earlier = stop


class StorePage(QWidget):
    def __init__(self, document: Document, theme: Theme, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self.document = document
        self._theme = theme
        self.panels = {panel.key: panel(document, theme) for panel in PANELS if panel.suits(document)}
        self.sidebar = Sidebar(document, theme, self.panels)
        self._commands = commands
        self._curves_place, self._strengths_place = Pane(), Pane()
        self.slider = TimeSlider(document.view, theme)
        self.condition = NoticeBar(theme, commands)
        self.review = ReviewBar(document, commands)
        self.table = ItemTable(document, theme, commands)
        self.inspector = Inspector(document, theme)
        self.preview: PreviewDialog | None = None
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        plots = _splitter(across, (self._curves_place, 620, 1), (self._strengths_place, 380, 1))
        # The condition sits below the slider, so that its coming and going never moves the slider under the mouse.
        self._upper = Pane(column(plots, *self.panels.values(), self.slider))
        self._lower = column(self.review, self.condition, self.table)
        middle = _splitter(down, (self._upper, 500, 1), (Pane(self._lower), 500, 1))
        whole = _splitter(across, (self.sidebar, 176, 0), (middle, 600, 1), (self.inspector, 350, 0))
        self._splitters = {"plots": plots, "middle": middle, "whole": whole}
        # No layout: it would pass on each label's new text to the tabs, which then repaint the whole window.
        whole.setParent(self)
        for passing in (self.review, self.condition, *self.panels.values()):
            passing.installEventFilter(self)
        self._show_panel()
        self._idle_loop = IdleLoop(document, self)
        document.changed.connect(lambda: self.condition.show_notice(condition_of(document)))
        document.view.changed.connect(self._show_panel)
        document.actions.previewed.connect(self._show_preview)
        document.actions.step_listed.connect(self._show_step)
        document.inspection.opened.connect(self._show_excerpt)
        self._unbuilt = ["table", "curves", "strengths", "cutoff"] if document.session.format.strength_name else []
        self.building = QTimer(self, interval=_TURN_MILLISECONDS)
        self.building.timeout.connect(self._build_next)

    def showEvent(self, event: QShowEvent) -> None:
        self._go_on_building()

    def _go_on_building(self) -> None:
        (self.building.start if self._unbuilt else self.building.stop)()
        self.document.survey_lane.hold(bool(self._unbuilt))  # the plots come before the search for findings

    def _build_next(self) -> None:
        """A turn for each part, since plots are slow to build. Whoever needs one sooner builds it."""
        getattr(self, self._unbuilt.pop(0))
        self._go_on_building()

    @cached_property
    def curves(self) -> CurvePane:
        pane = CurvePane(self.document, self._theme, self._commands)
        self._curves_place.setLayout(column(pane))
        _tab_before(pane, self.slider)
        return pane

    @cached_property
    def strengths(self) -> StrengthPane:
        pane = StrengthPane(self.document, self._theme)
        self._strengths_place.setLayout(column(pane))
        return pane

    @cached_property
    def cutoff(self) -> CutoffBar:
        bar = CutoffBar(self.document, self._theme, self.curves.plot)
        self._lower.insertWidget(0, bar)
        _tab_before(bar, self.table)
        bar.installEventFilter(self)
        return bar

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A bar or tool that closes hands the keyboard to the table, where Qt would pick any button."""
        if event.type() == QEvent.Type.Hide and isinstance(watched, QWidget) and watched.isHidden():
            focused = self.window().focusWidget()
            if focused and watched.isAncestorOf(focused):
                self.table.setFocus()
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in _LAID_OUT_BY:
            self.setMinimumSize(self._splitters["whole"].minimumSizeHint())
            self._splitters["whole"].setGeometry(self.rect())
        return super().event(event)

    def _show_panel(self) -> None:
        chosen, has_plots = self.document.view.panel, bool(self.document.session.format.strength_name)
        shown: dict[QWidget, bool] = {panel: key == chosen for key, panel in self.panels.items()}
        shown |= {self._splitters["plots"]: not chosen, self.slider: has_plots, self._upper: has_plots or bool(chosen)}
        for widget in sorted(shown, key=shown.__getitem__):  # never two at once, which would push the splitter
            widget.setVisible(shown[widget])

    def _show_preview(self, preview: Preview) -> None:
        if self.preview is None:
            self.preview = PreviewDialog(self, self.document.actions, self._theme, self.document.session.title)
        self.preview.show_preview(preview)

    def _show_excerpt(self, excerpt: Excerpt) -> None:
        dialog = TextDialog(self, self._theme, str(excerpt.path), excerpt.lines, excerpt.note)
        dialog.offer("Open in your editor", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(excerpt.path)))
        dialog.open()
        dialog.as_code(excerpt.marked)

    def _show_step(self, listing: StepListing) -> None:
        step = listing.step
        note = f"{date_and_time(step.at)} · {step.outcome}"
        dialog = TextDialog(self, self._theme, f"Step {step.number}: {step.title}", listing.lines, note)
        if step.in_effect:
            title = "Undo this step" if step.in_effect == step.size else "Undo what is left of it"
            dialog.offer(title, lambda: self.document.actions.undo(step.number))
        dialog.open()

    def focus_next_pane(self) -> None:
        panes: list[QWidget] = [
            self.table,
            *self.panels.values(),
            self.inspector,
            self.sidebar.views,
            self.sidebar.history,
            self.slider.slider,
        ]
        panes = [pane for pane in panes if pane.isVisible()]
        focused = next((index for index, pane in enumerate(panes) if pane.hasFocus()), -1)
        panes[(focused + 1) % len(panes)].setFocus()

    def layout_state(self) -> str:
        sizes = {name: bytes(it.saveState().toBase64().data()).decode() for name, it in self._splitters.items()}
        return json.dumps(sizes | {"columns": self.table.chosen_columns})

    def restore_layout(self, state: str) -> None:
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a damaged layout leaves the default one
            saved = json.loads(state)
            for name, splitter in self._splitters.items():
                splitter.restoreState(QByteArray.fromBase64(saved[name].encode()))
            self.table.chosen_columns = dict(saved["columns"])

    def dispose(self) -> None:
        self._idle_loop.stop()
        self.building.stop()
        for panel in self.panels.values():
            panel.dispose()
        for pane in self.findChildren(Pane):
            if isinstance(pane, CurvePane | StrengthPane):
                pane.plot.close()
        self.deleteLater()
