"""A full-screen window whose text can be read across a room."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ebbscope.ui.widgets.builders import Pane, column, label, row

from .line_styles import sized_font

_REFERENCE_SIZE = (1280, 720)
CHART_FONT_SIZE = 19


class Slide(Pane):
    """Has a title, a sentence, a body and a footer, which grow with the screen. Esc closes it."""

    def __init__(self, owner: QWidget, body: QWidget) -> None:
        super().__init__()
        self.setParent(owner, Qt.WindowType.Window)
        self.setWindowTitle("Present – Ebbscope")
        self.setAccessibleName("Presentation")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._owner = owner
        self.title, self.sentence = label(wrap=True), label(wrap=True)
        self.note, self.progress = label(role="muted", wrap=True), label(role="muted")
        self.progress.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.note.setAlignment(Qt.AlignmentFlag.AlignBottom)
        body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        body.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        footer = row(self.note, self.progress, spacing=40, stretch={self.note: 1})
        self._layout = column(self.title, self.sentence, body, footer, stretch={body: 1})
        self.setLayout(self._layout)

    @property
    def scale(self) -> float:
        return min(self.width() / _REFERENCE_SIZE[0], self.height() / _REFERENCE_SIZE[1])

    @property
    def chart_zoom(self) -> float:
        return CHART_FONT_SIZE * self.scale / self.fontInfo().pixelSize()

    def fill_screen(self) -> None:
        """Shows it on the screen that its owner is on."""
        self.setGeometry(self._owner.screen().geometry())
        self.showFullScreen()
        self.activateWindow()

    def fit(self) -> None:
        scale = self.scale
        self.title.setFont(sized_font(40 * scale, is_bold=True))
        self.sentence.setFont(sized_font(23 * scale))
        self.sentence.setMinimumHeight(round(self.sentence.fontMetrics().lineSpacing() * 2.4))
        for small in (self.note, self.progress):
            small.setFont(sized_font(13 * scale))
        self._layout.setContentsMargins(*(round(margin * scale) for margin in (56, 30, 44, 18)))
        self._layout.setSpacing(round(6 * scale))

    def resizeEvent(self, event: object) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
