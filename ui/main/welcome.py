"""What the window shows when no store is open."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QIcon, QShowEvent
from PySide6.QtWidgets import QWidget

from ebbscope.app.window.open_stores import OpenStores
from ebbscope.models.core.wording import counted
from ebbscope.models.detection.discovery import Discovery
from ebbscope.models.detection.registry import FORMATS
from ebbscope.resources import resource_path
from ebbscope.ui.widgets.builders import button, column, label, row, tooltip

from .store_list import Row, StoreFilter, StoreList, rows_by_project

_MAX_WIDTH = 720
_MAX_RECENT_ROWS = 3
_MAX_FOUND_ROWS = 12


class WelcomePage(QWidget):
    """Offers the ways to open a store, the recent stores, and those found on this computer."""

    def __init__(self, open_stores: OpenStores, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self._open_stores = open_stores
        logo = label()
        logo.setPixmap(QIcon(str(resource_path("icon.svg"))).pixmap(64, 64))
        name = column(
            label("Ebbscope", "title", scale=2),
            label("See what your agent is about to forget, and why something became a rule.", "muted"),
        )
        names = "open-folder", "open-file", "connect", "demo", "lab"
        self.buttons = {name: button(commands[name].text()) for name in names}
        self.buttons["open-folder"].setProperty("role", "primary")
        for command, widget in self.buttons.items():
            widget.clicked.connect(commands[command].trigger)
        formats = ", ".join(store_format.name for store_format in FORMATS)
        hint = (
            "Or drop a folder or a file here. Nothing is changed without a preview.\n"
            f"Formats: {formats}, and any other SQLite file."
        )
        self.found = StoreList("On this computer", "Stores found on this computer", open_stores.open, _MAX_FOUND_ROWS)
        self.filter = StoreFilter(self.found)
        self.filter.textChanged.connect(self._narrow)
        self.no_match = label("No store matches.", "muted")
        self.recent = StoreList("Recent", "Recent stores", open_stores.open, _MAX_RECENT_ROWS)
        self.unread = label(role="muted")
        found = column(
            row(self.found.title, self.filter, spacing=24), self.no_match, self.found, self.unread, spacing=6
        )
        lists = column(column(self.recent.title, self.recent, spacing=6), found, None, spacing=14, stretch={found: 100})
        middle = QWidget()
        middle.setMaximumWidth(_MAX_WIDTH)
        *to_open, demo, lab = self.buttons.values()
        buttons = column(row(*to_open), row(demo, lab), spacing=8)  # one row would not fit a small screen at 200%
        parts = row(logo, name, None, spacing=16), buttons, label(hint, "muted", wrap=True)
        layout = column(None, *parts, lists, spacing=14)
        layout.setStretch(0, 1)  # in fixed shares, so that the buttons stay where they are when stores are found
        layout.setStretch(len(parts) + 1, 8)
        middle.setLayout(layout)
        self.setLayout(row(None, middle, None, margins=(16, 16, 16, 16), spacing=0, stretch={middle: 1}))
        open_stores.discovered.connect(self._show_found)
        self._show_found(Discovery())

    def _show_found(self, discovery: Discovery) -> None:
        self.found.show_rows(list(rows_by_project(discovery)))
        self.filter.setVisible(self.found.is_long)
        if self.found.is_long:
            self.filter.setFocus()
        else:
            self.filter.clear()
        self._narrow()
        self.unread.setVisible(bool(discovery.problems))
        self.unread.setText(f"{counted(len(discovery.problems), 'place')} could not be read. “ebbscope find” says why.")
        self.unread.setToolTip(tooltip("\n".join(discovery.problems)))

    def _narrow(self) -> None:
        self.no_match.setVisible(not self.found.narrow(self.filter.text()) and bool(self.filter.text()))

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.show_rows([Row(address, address) for address in self._open_stores.settings.recent])
        if not event.spontaneous():
            self._open_stores.discover()
        super().showEvent(event)
