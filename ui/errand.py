"""One piece of work on a lane of its own, with a progress dialog if it takes a while."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar

from ..app.window.lanes import Lane
from ..app.window.notices import Notice
from ..models.errors import Cancelled, EbbscopeError
from ..models.progress import Progress
from .bridge import Bridge
from .widgets import button, column, label, row

if TYPE_CHECKING:
    from .main_window import MainWindow

_UNSEEN_MILLISECONDS = 300
_STEPS = 1000


class Errand(QDialog):
    """It stops if the tab in front is closed, since the work reads that store."""

    def __init__(
        self,
        window: "MainWindow",
        title: str,
        work: Callable[[Progress], Notice],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._then = then
        self.setWindowTitle(title)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(340)
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setFixedHeight(10)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel")
        self.cancel.clicked.connect(self.reject)
        parts = label(f"{title}…", "title"), self._bar, row(None, self.cancel)
        self.setLayout(column(*parts, margins=(16, 14, 16, 14), spacing=12))
        self._unseen = QTimer(self, singleShot=True, interval=_UNSEEN_MILLISECONDS)
        self._unseen.timeout.connect(self.show)
        self._unseen.start()
        self._lane = Lane("errand", Bridge(self).post)
        self._job = job = self._lane.run(work, self._succeed, self._fail, self._advance)
        document, desk = window.document, window.desk
        desk.closed.connect(lambda: None if document in desk.documents else job.cancel())

    def reject(self) -> None:
        """The dialog stays until the work has cleared up after itself."""
        self._job.cancel()

    def _advance(self, done: int, total: int) -> None:
        self._bar.setMaximum(_STEPS)
        self._bar.setValue(_STEPS * done // max(total, done, 1))

    def _succeed(self, notice: Notice) -> None:
        self._end(notice)
        self._then()

    def _fail(self, error: EbbscopeError) -> None:
        self._end(
            Notice("Cancelled. Nothing was written.") if isinstance(error, Cancelled) else Notice(str(error), "error")
        )

    def _end(self, notice: Notice) -> None:
        self._unseen.stop()
        self._lane.close()
        self._lane.join()
        self.accept()
        self.deleteLater()
        self._window.toast.show_notice(notice)
