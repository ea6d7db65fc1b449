"""What the window shows when no store is open."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from ..app.window.desk import Desk
from ..models.formats.registry import FORMATS
from ..models.wording import one_line
from ..resources import resource_path
from .widgets import button, column, label, row

_WIDTH = 560


class WelcomePage(QWidget):
    def __init__(self, desk: Desk, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self._desk = desk
        logo = label()
        logo.setPixmap(QIcon(str(resource_path("icon.svg"))).pixmap(64, 64))
        name = column(
            label("Ebbscope", "title", scale=2),
            label("See what your agent is about to forget, and why something became a rule.", "muted"),
        )
        self.buttons = {name: button(commands[name].text()) for name in ("open-folder", "open-file", "connect", "demo")}
        self.buttons["open-folder"].setProperty("role", "primary")
        for command, widget in self.buttons.items():
            widget.clicked.connect(commands[command].trigger)
        formats = ", ".join(known.name for known in FORMATS)
        hint = f"Or drop a folder or a file here. Nothing is changed without a preview.\nFormats: {formats}."
        self._recent_title = label("Recent", "title")
        self.recent = QListWidget()
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setSpacing(3)
        self.recent.setObjectName("recent")
        self.recent.setAccessibleName("Recent stores")
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        middle = QWidget()
        middle.setMinimumWidth(_WIDTH)
        parts = row(logo, name, None, spacing=16), row(*self.buttons.values()), label(hint, "muted", wrap=True)
        middle.setLayout(column(None, *parts, column(self._recent_title, self.recent, spacing=6), None, spacing=18))
        self.setLayout(row(None, middle, None, margins=(16, 16, 16, 48)))

    def _open_recent(self, item: QListWidgetItem) -> None:
        self._desk.open(self._locations[self.recent.row(item)])

    def showEvent(self, event: QShowEvent) -> None:
        self._locations = self._desk.settings.recent
        self.recent.clear()
        self.recent.addItems([one_line(location, 1000) for location in self._locations])
        self.recent.setFixedHeight(
            len(self._locations) * (self.recent.sizeHintForRow(0) + 6) + 6 if self._locations else 0
        )
        for widget in (self._recent_title, self.recent):
            widget.setVisible(bool(self._locations))
        super().showEvent(event)
