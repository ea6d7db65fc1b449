"""Shows the conversation that a piece of evidence comes from, for any format that keeps transcripts."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QWidget

from ebbscope.app.window.panels.conversation import ConversationPart, with_earlier, with_later
from ebbscope.app.window.panels.inspector import InspectorController
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.wording import printable
from ebbscope.ui.widgets.builders import (
    Dialog,
    button,
    clipped_label,
    column,
    label,
    row,
    set_html_in_place,
    text_browser,
    tooltip,
)
from ebbscope.ui.widgets.theme import Theme

from .conversation_html import QUOTE_ANCHOR, ConversationHtml, anchor_of, commit_html

_NOT_FOUND = "The transcript does not have this record where it should be. These are the turns from about its time."
_COMMIT_WIDTH = 230


class ConversationDialog(Dialog):
    """The turns are on the left, and the commit, if there is one, on the right."""

    def __init__(self, parent: QWidget, theme: Theme, controller: InspectorController, part: ConversationPart) -> None:
        title = f"Conversation with {part.conversation.agent}"
        super().__init__(parent.window(), title)
        self._theme = theme
        self._controller = controller
        self._part = part
        self._switched: set[str] = set()
        self.text, self.commit = text_browser("Conversation", margin=10), text_browser("Commit", margin=10)
        self.text.anchorClicked.connect(self._follow)
        self.commit.setFixedWidth(_COMMIT_WIDTH)
        self.raw = QCheckBox("Show the &raw lines")
        self.raw.toggled.connect(self.show_place)
        self.note = label("" if part.is_found else _NOT_FOUND, wrap=True)
        path = clipped_label(printable(str(part.path)), "muted")
        path.setToolTip(tooltip(str(part.path)))
        editor, close = button("Open in your editor"), self.cancel_button("Close")
        editor.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(part.path)))
        parts = label(title, "title"), path, self.note, row(self.text, self.commit), row(self.raw, None, editor, close)
        self.setLayout(column(*parts, margins=(16, 14, 16, 14), spacing=8))
        self.note.setVisible(not part.is_found)
        self.commit.setVisible(bool(part.conversation.commit or part.conversation.branch))
        editor.setVisible(part.conversation.transcript.is_text_file)
        self.resize_within_parent(960, 640)
        self.finished.connect(controller.stop_extending)
        theme.changed.connect(self._draw)

    def _draw(self) -> None:
        colors = self._theme.colors
        self.commit.setHtml(commit_html(self._part, colors))
        set_html_in_place(self.text, ConversationHtml(self._part, colors, self._switched).page(self.raw.isChecked()))

    def _scroll_to(self, anchor: str) -> None:
        """Leaves room above the anchor for the turns before it. It also clears the selection, which may have moved."""
        bar = self.text.verticalScrollBar()
        bar.setValue(0)
        self.text.scrollToAnchor(anchor)
        if bar.value() < bar.maximum():
            bar.setValue(bar.value() - self.text.viewport().height() // 3)
        self.text.setTextCursor(self.text.cursorForPosition(self.text.viewport().rect().center()))

    def show_place(self) -> None:
        self._draw()
        part, is_raw = self._part, self.raw.isChecked()
        shown = [entry for entry in part.entries if is_raw or entry.turns]
        if part.quoted and not is_raw:
            self._scroll_to(QUOTE_ANCHOR)
        elif shown:
            self._scroll_to(anchor_of(next((entry for entry in shown if entry.start >= part.place), shown[-1])))

    def _follow(self, url: QUrl) -> None:
        if url.scheme() == "turn":
            self._switched ^= {url.toString()}
            self._draw()
            return
        is_earlier = url.scheme() == "earlier"
        shown = [entry for entry in self._part.entries if self.raw.isChecked() or entry.turns]

        def take(part: ConversationPart) -> None:
            self._part = part
            self._draw()
            if shown:
                self._scroll_to(anchor_of(shown[0 if is_earlier else -1]))

        self._controller.extend(self._part, with_earlier if is_earlier else with_later, take, self._fail)

    def _fail(self, error: EbbscopeError) -> None:
        self.note.setText(printable(str(error)))
        self.note.show()
