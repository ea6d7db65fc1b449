"""A label for text that changes with every step of the time slider."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget


class SteadyLabel(QWidget):
    """Holds a label that takes the room left in its row.

    A plain label has the whole tab laid out again for each new text. This one does so only if its height changes.
    """

    def __init__(self, label: QLabel) -> None:
        super().__init__()
        self._label = label
        label.setParent(self)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(label.wordWrap())
        self.setSizePolicy(policy)

    def set_text(self, text: str) -> None:
        height = self.heightForWidth(self.width())
        self._label.setText(text)
        if not self.isVisible() or self.heightForWidth(self.width()) != height:
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return self._label.sizeHint().expandedTo(self._label.minimumSize())

    def minimumSizeHint(self) -> QSize:
        return QSize(
            self._label.minimumWidth(), max(self._label.minimumSizeHint().height(), self._label.minimumHeight())
        )

    def heightForWidth(self, width: int) -> int:
        return self._label.heightForWidth(width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label.resize(event.size())
