"""The search box of the toolbar."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit

if TYPE_CHECKING:
    from .main_window import MainWindow

_TYPING_PAUSE_MILLISECONDS = 120


class SearchBox(QLineEdit):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(placeholderText="Search", clearButtonEnabled=True)
        self._window = window
        self.setObjectName("search")
        self.setAccessibleName("Search the items")
        self.setMinimumWidth(130)
        self.setMaximumWidth(340)
        self._magnifier = QAction(self)
        self.addAction(self._magnifier, QLineEdit.ActionPosition.LeadingPosition)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._typing.timeout.connect(self._send_query)
        self.textChanged.connect(lambda: self._typing.start())
        self.returnPressed.connect(window.focus_next_pane)
        window.theme.changed.connect(self._draw_icon)
        self._draw_icon()

    def _draw_icon(self) -> None:
        theme = self._window.theme
        self._magnifier.setIcon(theme.icon("magnifying-glass", theme.colors.muted))

    def _send_query(self) -> None:
        document = self._window.document
        if document and document.view.lens.query != self.text():
            document.view.look(query=self.text())

    def show_query(self) -> None:
        document = self._window.document
        self.setText(document.view.lens.query if document else "")
        self.setEnabled(document is not None)
