"""Makes common controls and layouts. Qt guesses whether a string is markup, so a store's text goes through these."""

import html
from collections.abc import Mapping
from datetime import date
from typing import cast

from PySide6.QtCore import QDate, QLocale, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QDateEdit,
    QDialog,
    QFrame,
    QInputDialog,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTableView,
    QTextBrowser,
    QWidget,
)

from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.wording import local_and_utc, printable

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def escaped(text: str) -> str:
    return html.escape(printable(text)).replace("\n", "<br>")


def tooltip(text: str) -> str:
    return f"<qt>{escaped(text)}</qt>" if text else ""


def with_time_tooltip(markup: str, at: int) -> str:
    """For rich text that names a time: its tooltip gives that time in UTC too."""
    return markup if at == NO_TIME else f'<span title="{html.escape(local_and_utc(at))}">{markup}</span>'


def menu_text(text: str) -> str:
    """Escapes text for menus, tabs and buttons, where & would mark a shortcut key."""
    return printable(text).replace("&", "&&")


def window_title(text: str) -> str:
    """Escapes text for a window's title, where Qt would drop [*] as a placeholder."""
    return text.replace("[*]", "[*][*]")


def label(text: str = "", role: str = "", wrap: bool = False, scale: float = 1.0) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if scale != 1:
        font = widget.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        widget.setFont(font)
    return widget


def clipped_label(text: str = "", role: str = "") -> QLabel:
    """Makes a label that is cut off where it lacks room, so that a long text does not widen the window."""
    widget = label(text, role)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def button(text: str, role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    return widget


def date_edit(name: str, day: QDate) -> QDateEdit:
    """Makes a field with a calendar. Its months are in English, like all other dates in the window."""
    edit = QDateEdit(day)
    edit.setCalendarPopup(True)
    edit.setLocale(QLocale.c())
    edit.setDisplayFormat("d MMM yyyy")
    edit.setAccessibleName(name)
    return edit


def as_date(day: QDate) -> date:
    return cast(date, day.toPython())


def text_browser(name: str, margin: int = 4) -> QTextBrowser:
    """Makes a view of rich text that opens no link by itself."""
    browser = QTextBrowser(openLinks=False)
    browser.setAccessibleName(name)
    browser.document().setDocumentMargin(margin)
    return browser


def set_html_in_place(browser: QTextBrowser, markup: str) -> None:
    """Keeps the scroll position, and the selection, which also marks the link that has the focus."""
    bar, cursor = browser.verticalScrollBar(), browser.textCursor()
    position, start, end = bar.value(), cursor.anchor(), cursor.position()
    browser.setHtml(markup)
    if start != end and max(start, end) < browser.document().characterCount():
        cursor = browser.textCursor()
        cursor.setPosition(start)
        cursor.setPosition(end, cursor.MoveMode.KeepAnchor)
        browser.setTextCursor(cursor)
    browser.document().size()  # lays all of it out, so that the scroll bar has its range
    bar.setValue(position)


def selected_rows(table: QTableView) -> list[int]:
    """Reads the ranges, since Qt's own `selectedRows` is slow for a large selection."""
    ranges = table.selectionModel().selection().toList()
    return sorted({place for each in ranges for place in range(each.top(), each.bottom() + 1)})


def set_enabled(control: QWidget, why_not: str, about: str = "") -> None:
    """Disables a control if there is a reason to. Its tooltip gives the reason, or else says what it does."""
    control.setEnabled(not why_not)
    control.setToolTip(tooltip(why_not or about))


def scroll_area() -> QScrollArea:
    """Makes a frameless area that scrolls a column of controls up and down."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def style_table(table: QTableView, row_padding: int) -> None:
    """Makes a table read-only and plain, with one line of text in each row."""
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(0)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + row_padding)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setHighlightSections(False)


def message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def input_dialog(parent: QWidget, title: str, question: str, verb: str) -> QInputDialog:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    dialog.setOkButtonText(verb)
    return dialog


class CommandButton(QPushButton):
    """A button that runs a command. It is disabled when the command is, and has the same tooltip."""

    def __init__(self, command: QAction, text: str, role: str = "") -> None:
        super().__init__(text, autoDefault=False)
        self._command = command
        self.setProperty("role", role)
        self.clicked.connect(command.trigger)
        command.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setEnabled(self._command.isEnabled())
        self.setToolTip(self._command.toolTip())


Part = QWidget | QLayout | None
Margins = tuple[int, int, int, int]
Stretch = Mapping[QWidget | QLayout, int] | None
"""The parts that take the spare room, each with its share."""


def _box(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], margins: Margins, spacing: int, stretch: Stretch
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch.get(part, 0) if stretch else 0)
        else:
            layout.addWidget(part, stretch.get(part, 0) if stretch else 0)
    return layout


def row(*parts: Part, margins: Margins = (0, 0, 0, 0), spacing: int = 8, stretch: Stretch = None) -> QBoxLayout:
    """Lays the parts out from left to right. None stands for an empty space that grows."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, margins, spacing, stretch)


def column(*parts: Part, margins: Margins = (0, 0, 0, 0), spacing: int = 0, stretch: Stretch = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margins, spacing, stretch)


class Dialog(QDialog):
    """A dialog that is deleted when it closes, unless it `is_reused`."""

    def __init__(self, parent: QWidget, title: str, is_reused: bool = False) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, not is_reused)
        self.setWindowTitle(window_title(title))

    def cancel_button(self, text: str = "Cancel") -> QPushButton:
        """Makes a button that does what Esc does."""
        widget = button(text)
        widget.clicked.connect(self.reject)
        return widget

    def resize_within_parent(self, width: int, height: int) -> None:
        """Takes this size, or less where the window behind the dialog is smaller."""
        room = (self.parentWidget() or self).window().size()
        self.resize(min(width, room.width() - 40), min(height, room.height() - 50))


class Pane(QWidget):
    """A widget on the theme's surface colour."""

    def __init__(self, layout: QLayout | None = None) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        if layout:
            self.setLayout(layout)
