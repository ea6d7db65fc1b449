"""Shows plain text: a rule file, lines of a log, warnings or an error report."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QColor, QFontDatabase, QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QWidget

from ebbscope.models.core.secrets import always_masked
from ebbscope.models.core.wording import one_line, printable

from .builders import Dialog, button, column, label, row
from .theme import Theme


class TextDialog(Dialog):
    """A dialog with a title, read-only text and a Close button. `offer` adds more buttons."""

    def __init__(self, parent: QWidget, theme: Theme, title: str, lines: Sequence[str], note: str = "") -> None:
        super().__init__(parent.window(), one_line(always_masked(title), 80))
        self._theme = theme
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setPlainText(printable("\n".join(lines)))
        self.text.setAccessibleName(printable(title))
        close = self.cancel_button("Close")
        close.setDefault(True)
        self._buttons = row(None, close)
        headings = [label(printable(title), "title", wrap=True)]
        if note:
            headings.append(label(printable(note), "muted", wrap=True))
        self._column = column(*headings, self.text, self._buttons, margins=(16, 14, 16, 14), spacing=8)
        self.setLayout(self._column)
        self.resize_within_parent(900, 520)

    def as_code(self, marked_line: int | None) -> None:
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        if marked_line is not None:
            cursor = QTextCursor(self.text.document().findBlockByNumber(marked_line))
            marked = QTextBlockFormat()
            marked.setBackground(QColor(self._theme.colors.selected))
            cursor.setBlockFormat(marked)
            self.text.setTextCursor(cursor)
            self.text.centerCursor()

    def add_below(self, widget: QWidget) -> None:
        """Adds a widget between the text and the buttons."""
        self._column.insertWidget(self._column.count() - 1, widget)

    def offer(self, title: str, run: Callable[[], object]) -> QPushButton:
        offered = button(title)
        offered.clicked.connect(self.accept)
        offered.clicked.connect(lambda: run())
        self._buttons.insertWidget(0, offered)
        return offered
