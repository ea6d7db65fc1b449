"""The search box of the toolbar."""

from typing import cast
from weakref import WeakSet

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.models.query.completion import Completion, complete
from ebbscope.ui.commands.command import Window
from ebbscope.ui.widgets.builders import tooltip

from .search_hints import CompletionList, SearchHint

_TYPING_PAUSE_MILLISECONDS = 120
_HINT_PAUSE_MILLISECONDS = 700  # a half-typed term is not yet an error
_HELP = (
    'Search for words, "an exact phrase" or fields such as strength<0.1, age>90d or is:pinned.\n'
    "Put - before a term to exclude it. Combine terms with “or” and parentheses.\n"
    "Press ↓ to list this store's fields."
)
_NO_COMPLETION = Completion(0, 0, ())


class SearchBox(QLineEdit):
    """Searches the tab in front as the user types, offers completions, and explains errors."""

    def __init__(self, window: Window) -> None:
        self._is_built = False
        super().__init__(placeholderText="Search, or ↓ for fields")
        self._window = window
        self._followed: WeakSet[TabController] = WeakSet()
        self._completion = _NO_COMPLETION
        self._is_completing = self._is_asked = False
        self.offers = CompletionList(self, window.window(), window.theme)
        self.hint = SearchHint(self, window.window())
        self.setObjectName("search")
        self.setAccessibleName("Search the items")
        self.setToolTip(tooltip(_HELP))
        self.setMinimumWidth(130)
        self.setMaximumWidth(460)
        policy = self.sizePolicy()
        policy.setHorizontalStretch(100)  # ahead of the toolbar's gap
        self.setSizePolicy(policy)
        self._magnifier = QAction(self)
        self.addAction(self._magnifier, QLineEdit.ActionPosition.LeadingPosition)
        # Qt's own button looks through the desktop's icons, which would delay the start by a tenth.
        self.clear_button = QAction("Clear the search", self, visible=False)
        self.addAction(self.clear_button, QLineEdit.ActionPosition.TrailingPosition)
        self.clear_button.triggered.connect(self._clear)
        self.textChanged.connect(lambda text: self.clear_button.setVisible(bool(text)))
        self._search_timer = QTimer(self, singleShot=True)
        self._search_timer.timeout.connect(self.send_query)
        self._hint_timer = QTimer(self, singleShot=True, interval=_HINT_PAUSE_MILLISECONDS)
        self._hint_timer.timeout.connect(self._show_hint)
        self.textChanged.connect(self._wait_for_a_pause)
        self.textEdited.connect(lambda: self._complete())
        self.cursorPositionChanged.connect(self._show_offers)
        self.offers.list.itemClicked.connect(lambda: self._accept())
        window.theme.changed.connect(self._draw_icon)
        self._draw_icon()
        self._is_built = True

    @property
    def _result(self) -> ViewResult | None:
        tab = self._window.tab
        return tab.view.result if tab else None

    def _draw_icon(self) -> None:
        theme, is_wrong = self._window.theme, self.hint.where.isVisible()
        name, color = ("warning", theme.colors.warn) if is_wrong else ("magnifying-glass", theme.colors.muted)
        self._magnifier.setIcon(theme.icon(name, color))
        self.clear_button.setIcon(theme.icon("x", theme.colors.muted))

    def _clear(self) -> None:
        self._stop_completing()
        self.clear()

    def _wait_for_a_pause(self) -> None:
        # The start of a field's name would be looked for as a word, and empty the table.
        self._search_timer.start(_HINT_PAUSE_MILLISECONDS if self._completion.offers else _TYPING_PAUSE_MILLISECONDS)
        self._hint_timer.start()
        self._show_hint()

    def send_query(self) -> None:
        tab = self._window.tab
        if tab and tab.view.options.query != self.text():
            tab.view.update(query=self.text())

    def show_query(self) -> None:
        tab = self._window.tab
        if tab and tab not in self._followed:
            self._followed.add(tab)
            tab.view.result_changed.connect(self._show_result)
        self._stop_completing()
        self.setText(tab.view.options.query if tab else "")
        self.setEnabled(tab is not None)
        self._show_hint()

    def _show_result(self, result: ViewResult) -> None:
        if result is self._result:
            self._show_offers()
            self._show_hint()

    def _show_hint(self) -> None:
        result, text, error = self._result, "", None
        if (
            result
            and result.options.query == self.text()
            and not self._hint_timer.isActive()
            and not self._completion.offers
        ):
            searched, error = result.searched, result.searched.error
            text = error.reason if error else " ".join([*searched.notes, searched.views_error]).strip()
            if not error and not self.hasFocus():
                text = ""
        if text or not self.hint.isHidden():
            self.hint.show_hint(text, self.text(), error)
            self.setAccessibleDescription(text)
            self._draw_icon()

    def _complete(self, is_asked: bool = False) -> None:
        self._is_completing, self._is_asked = True, is_asked
        self._show_offers()

    def _stop_completing(self) -> None:
        self._is_completing = False
        self._show_offers()

    def _show_offers(self) -> None:
        earlier, self._completion = self._completion, _NO_COMPLETION
        if self._is_completing and self.hasFocus() and (result := self._result):
            # Qt counts an emoji as two characters.
            cursor = len(self.text().encode("utf-16-le", "replace")[: 2 * self.cursorPosition()].decode("utf-16-le"))
            self._completion = complete(self.text(), cursor, result.searched.vocabulary, self._is_asked)
        if self._completion.offers != earlier.offers:
            self.offers.show_offers(self._completion.offers)
            self._show_hint()

    def _accept(self) -> None:
        start, end, offers = self._completion
        offer, text = offers[max(self.offers.list.currentRow(), 0)], self.text()
        first, last = (len(text[:place].encode("utf-16-le", "replace")) // 2 for place in (start, end))
        self.setSelection(first, last - first)
        self.insert(f"{offer.text} " if offer.is_whole and end == len(text) else offer.text)
        if offer.is_whole:
            self._stop_completing()

    def _choose(self, step: int) -> None:
        offers = self.offers.list
        offers.setCurrentRow((max(offers.currentRow(), -1 if step > 0 else 0) + step) % offers.count())
        self.setAccessibleDescription(offers.currentItem().text())

    def _take_key(self, key: int) -> bool:
        is_open = bool(self._completion.offers)
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_open and key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self._choose(1 if key == Qt.Key.Key_Down else -1)
        elif is_open and (key == Qt.Key.Key_Tab or (is_enter and self.offers.list.currentRow() >= 0)):
            self._accept()
        elif is_open and key == Qt.Key.Key_Escape:
            self._stop_completing()
        elif key == Qt.Key.Key_Down:
            self._complete(is_asked=True)
        elif is_enter:
            self.send_query()
            if self._window.page:
                self._window.page.focus_next_pane()
        else:
            return False
        return True

    def event(self, event: QEvent) -> bool:
        kind = event.type() if self._is_built else None
        if kind == QEvent.Type.KeyPress and self._take_key(cast(QKeyEvent, event).key()):
            return True
        if kind == QEvent.Type.ShortcutOverride:
            pressed = cast(QKeyEvent, event)
            if pressed.key() == Qt.Key.Key_Escape and self._completion.offers:  # or it would clear the selection
                event.accept()
                return True
            if pressed.modifiers() & Qt.KeyboardModifier.ControlModifier:  # a command must see what has been typed
                self.send_query()
        if kind in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._stop_completing()
            self._show_hint()
        elif kind in (QEvent.Type.Move, QEvent.Type.Resize):
            self.offers.place()
            self.hint.place()
        return super().event(event)
