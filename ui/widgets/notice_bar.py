"""Shows a notice, either as a banner or floating over the window."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from ebbscope.app.window.background.notices import Notice
from ebbscope.models.core.wording import printable

from .builders import button, label, row
from .steady_label import SteadyLabel
from .text_dialog import TextDialog
from .theme import Theme

_ICONS = {"info": "info", "done": "check-circle", "warn": "warning", "error": "warning-octagon"}
_SHOWN_MILLISECONDS = 12_000


class NoticeBar(QFrame):
    """Shows a notice's text and icon, with buttons for its details and for the command that it offers."""

    def __init__(self, theme: Theme, commands: Mapping[str, QAction], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("notice")
        self._theme = theme
        self._commands = commands
        self.notice: Notice | None = None
        self._icon = label()
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(100)
        self._text_holder = SteadyLabel(self.text)
        self.details = button("Details", "link")
        self.offer = button("", "link")
        self._row = row(self._icon, self._text_holder, self.details, self.offer, margins=(10, 6, 8, 6))
        self.setLayout(self._row)
        self.details.clicked.connect(self._show_details)
        self.offer.clicked.connect(self._take_offer)
        theme.changed.connect(self._draw_icon)
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        earlier, self.notice = self.notice, notice
        if notice and notice != earlier:
            self._text_holder.set_text(printable(notice.text))
            self.details.setVisible(bool(notice.details))
            self.offer.setVisible(bool(notice.offer))
            self.offer.setText(self._commands[notice.offer].text() if notice.offer else "")
            if notice.tone != self.property("tone"):
                self.setProperty("tone", notice.tone)
                self.style().polish(self)
                self._draw_icon()
        self.setVisible(notice is not None)

    def _draw_icon(self) -> None:
        tone, colors = self.property("tone") or "info", self._theme.colors
        color = {"info": colors.accent, "done": colors.good, "warn": colors.warn, "error": colors.bad}[tone]
        self._icon.setPixmap(self._theme.icon(_ICONS[tone], color).pixmap(18, 18))

    def _take_offer(self) -> None:
        if self.notice:
            (self.notice.run or self._commands[self.notice.offer].trigger)()

    def _show_details(self) -> None:
        if self.notice:
            TextDialog(self, self._theme, self.notice.text, self.notice.details).open()


class Toast(NoticeBar):
    """Floats over the bottom of its parent. A warning or an error stays until it is closed."""

    def __init__(self, over: QWidget, theme: Theme, commands: Mapping[str, QAction]) -> None:
        super().__init__(theme, commands, over)
        self._over = over
        self.setProperty("floating", True)
        close = button("Close", "link")
        close.clicked.connect(self.hide)
        self._row.addWidget(close)
        self._timer = QTimer(self, singleShot=True, interval=_SHOWN_MILLISECONDS)
        self._timer.timeout.connect(self.hide)
        over.installEventFilter(self)

    def show_notice(self, notice: Notice | None) -> None:
        super().show_notice(notice)
        self._timer.stop()
        if notice and notice.tone in ("info", "done"):
            self._timer.start()
        self._place()
        self.raise_()

    def _place(self) -> None:
        self._text_holder.updateGeometry()  # unlike a banner, it is only as wide as its text
        buttons = self.sizeHint().width() - self.text.sizeHint().width()
        width = min(self.fontMetrics().horizontalAdvance(self.text.text()) + buttons + 16, 760, self._over.width() - 32)
        height = max(self.heightForWidth(width), 38)
        self.setGeometry((self._over.width() - width) // 2, self._over.height() - height - 16, width, height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False
