"""Runs one job in the background, with a progress dialog if it takes a while."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.background.workers import Worker
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.ui.widgets.bridge import Bridge
from ebbscope.ui.widgets.builders import Dialog, column, label, row

_SHOW_AFTER_MILLISECONDS = 300
_STEPS = 1000


class TaskDialog(Dialog):
    """Starts the work at once, and passes the notice of its result or failure to `notify`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        work: Callable[[Progress], Notice],
        notify: Callable[[Notice], object],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(parent, title)
        self._notify = notify
        self._then = then
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(340)
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setFixedHeight(10)
        self._bar.setAccessibleName("Progress")
        self.cancel = self.cancel_button()
        parts = label(f"{title}…", "title"), self._bar, row(None, self.cancel)
        self.setLayout(column(*parts, margins=(16, 14, 16, 14), spacing=12))
        self._show_timer = QTimer(self, singleShot=True, interval=_SHOW_AFTER_MILLISECONDS)
        self._show_timer.timeout.connect(self.show)
        self._show_timer.start()
        self._worker = Worker("task", Bridge(self).post)
        self.job = self._worker.run(work, self._succeed, self._fail, self._advance)

    def reject(self) -> None:
        """Cancels the job. The dialog stays until the job has cleaned up."""
        self.job.cancel()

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
        self._show_timer.stop()
        self._worker.close()
        self._worker.join()
        self.accept()
        self._notify(notice)
