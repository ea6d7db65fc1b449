"""The panel that shows what each agent loads at its next start, and what it will never see."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent

from ebbscope.app.window.panels.prompt import PromptController
from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_state import PROMPT_PANEL
from ebbscope.ui.widgets.builders import column, label, row

from .panel import Panel
from .prompt_lists import EntryList, FileList


class PromptPanel(Panel):
    """A headline, the files with their bars, and beside them the items of the chosen agent's prompt."""

    key = PROMPT_PANEL
    title = "Prompt budget"

    def build(self) -> None:
        tab, theme = self.tab, self.theme
        self.state = state = PromptController(tab.view, tab.lookup_worker)
        self.headline, self.note = label(role="title", wrap=True, scale=1.1), label(role="muted", wrap=True)
        self.files, self.entries = FileList(state, theme), EntryList(state, tab.labels, theme)
        lists = row(self.files, self.entries, spacing=6, stretch={self.files: 42, self.entries: 58})
        head = column(self.headline, self.note, margins=(12, 8, 12, 6), spacing=2)
        self.setLayout(column(head, lists, stretch={lists: 1}))
        self.main_control = self.entries
        self.files.chosen.connect(lambda place, _: state.choose_file(place))
        self.entries.chosen.connect(self._select)
        state.changed.connect(self._show_state)
        # Later, because a new note changes the room that the lists have.
        state.file_chosen.connect(lambda: QTimer.singleShot(0, self, self._scroll_to_file))
        tab.view.selected.connect(self._follow_selection)
        tab.labels.arrived.connect(self.entries.viewport().update)
        theme.changed.connect(self._show_state)

    @classmethod
    def suits(cls, tab: TabController) -> bool:
        return tab.session.format.has_prompt

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.state.request()

    def _show_state(self) -> None:
        self.headline.setText(self.state.headline)
        self.note.setText(self.state.note)
        style = f"QTableView {{ border-top: 1px solid {self.theme.colors.border}; }}"
        if style != self.styleSheet():
            self.setStyleSheet(style)
        self.files.refresh()
        self.entries.refresh()

    def _scroll_to_file(self) -> None:
        if (line := self.state.file) is not None:
            self.files.go_to(self.state.chosen)
            hints = self.entries.ScrollHint
            hint = hints.PositionAtCenter if line.lines and line.lines[line.place].is_cut else hints.PositionAtTop
            self.entries.go_to(line.place)
            self.entries.scrollTo(self.entries.currentIndex(), hint)

    def _select(self, place: int, keys: Qt.KeyboardModifier) -> None:
        extends, toggles = keys & Qt.KeyboardModifier.ShiftModifier, keys & Qt.KeyboardModifier.ControlModifier
        self.state.select(place, bool(extends), bool(toggles))

    def _follow_selection(self) -> None:
        """Scrolls to the item that is selected elsewhere. While the user works in the list, it holds still."""
        if self.isVisible() and not self.entries.hasFocus() and (place := self.state.place_of_current()) is not None:
            self.entries.go_to(place)
        self.entries.viewport().update()
