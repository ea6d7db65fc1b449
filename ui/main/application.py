"""The Qt application around the window."""

import builtins
import gc
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer, qInstallMessageHandler
from PySide6.QtGui import QFontDatabase, QIcon
from PySide6.QtWidgets import QApplication, QWidget

from ebbscope.app.cli.window_request import WindowRequest
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.secrets import masking_from
from ebbscope.resources import resource_path

from . import display
from .main_window import MainWindow

PICTURE_SIZE = (1440, 860)
_COLLECT_MILLISECONDS = 500
_MANY_OBJECTS = 10_000
_QUIET_CPU_SECONDS, _DELAY_FACTOR_WHEN_BUSY = 0.02, 10
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0001  # Windows waits in whole milliseconds
_EXPOSE_SECONDS = 0.2
_NO_INPUT = QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents


def start(offscreen: bool) -> bool:
    """Creates the application. Returns False if there is no screen to show a window on."""
    # For `from __feature__`, which is not used here, PySide reads the source of every module that is imported.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    if QApplication.instance() is None:
        platform = "offscreen" if offscreen else display.platforms() if display.NEEDS_DISPLAY_SERVER else ""
        qInstallMessageHandler(lambda *_: None)  # a failed platform is explained in plain words instead
        QApplication(["ebbscope", *(["-platform", platform] if platform else [])])
        if QApplication.platformName() != "offscreen":  # which only complains of what it lacks
            qInstallMessageHandler(None)
    QApplication.setApplicationName("Ebbscope")
    QApplication.setDesktopFileName("ebbscope")  # by which Wayland finds the icon
    QApplication.setStyle("Fusion")  # the one style that follows a palette on every system
    QApplication.setWindowIcon(QIcon(str(resource_path("icon.svg"))))
    return QApplication.platformName() != "offscreen" or display.wants_offscreen()


class _GarbageCollector(QTimer):
    """Collects garbage on the GUI thread.

    A full collection can take a tenth of a second, so it is put off for a while if the app is busy. The many objects
    that a store's first load makes are there to stay, so no collection walks them until a tab is closed.
    """

    def __init__(self, is_loading: Callable[[], bool]) -> None:
        super().__init__(interval=_COLLECT_MILLISECONDS)
        self._is_loading, self._was_loading = is_loading, False
        self._cpu_seconds = time.process_time()
        self.timeout.connect(self._collect)

    def _collect(self) -> None:
        earlier, self._cpu_seconds = self._cpu_seconds, time.process_time()
        is_busy = self._cpu_seconds - earlier > _QUIET_CPU_SECONDS
        (young, middle, old), limits = gc.get_count(), gc.get_threshold()
        was_loading, self._was_loading = self._was_loading, self._is_loading()
        if was_loading or self._was_loading:
            if young > _MANY_OBJECTS:
                gc.freeze()
        elif old > limits[2] * (_DELAY_FACTOR_WHEN_BUSY if is_busy else 1):
            gc.collect()
        elif young > limits[0]:
            gc.collect(int(middle > limits[1]))


def _free_closed_tabs() -> None:
    gc.unfreeze()
    QTimer.singleShot(_COLLECT_MILLISECONDS, gc.collect)


@contextmanager
def ready_for_workers(is_loading: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Collects garbage on the GUI thread alone, because a collection on a worker could destroy a widget there."""
    was_collecting, interval = gc.isenabled(), sys.getswitchinterval()
    gc.disable()
    sys.setswitchinterval(_SWITCH_SECONDS)  # each call into Python from Qt waits this long for a busy worker
    collector = _GarbageCollector(is_loading)
    collector.start()
    try:
        yield
    finally:
        collector.stop()
        sys.setswitchinterval(interval)
        if was_collecting:
            gc.enable()


def _paint_empty_window(window: MainWindow) -> None:
    """Waits a moment for the window manager to show the window. Keys and clicks wait until it has content."""
    deadline = time.monotonic() + _EXPOSE_SECONDS
    while not window.windowHandle().isExposed() and time.monotonic() < deadline:
        QApplication.processEvents(_NO_INPUT)
        time.sleep(0.001)
    QApplication.processEvents(_NO_INPUT)


@contextmanager
def open_window(request: WindowRequest, remember: bool) -> Iterator[MainWindow]:
    with ready_for_workers(lambda: window.is_loading), ExitStack() as stack:
        window = MainWindow(remember)
        stack.enter_context(masking_from(window.masking_in_front))
        if not remember:
            window.resize(*PICTURE_SIZE)
        window.show()
        try:
            _paint_empty_window(window)
            sessions = request.load_stores()
        except BaseException:
            window.hide()
            window.deleteLater()
            raise
        window.build_content(request.read_only, expects_stores=bool(sessions))
        try:
            window.open_stores.adopt(sessions, request.at, remember, request.reveal)
            if remember and request.reopens_tabs:
                window.open_stores.reopen_last_tabs(request.at)
            yield window
        finally:
            window.shut_down()
            window.open_stores.wait_for_workers()


def stop_on_signals(stop: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, stop))


def run(request: WindowRequest) -> None:
    with open_window(request, remember=True) as window:
        from .error_reports import reporting_errors

        gc.freeze()  # most of what is loaded by now stays, and need not be walked by every full collection
        window.open_stores.closed.connect(_free_closed_tabs)
        stop_on_signals(window.shut_down)
        with reporting_errors(window, window.theme):
            QApplication.exec()


def wait_until(is_settled: Callable[[], bool]) -> None:
    """Runs the event loop until all is settled. That takes a few rounds, since painting asks for more text."""
    quiet_rounds = 0
    while quiet_rounds < 3:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
        quiet_rounds = quiet_rounds + 1 if is_settled() else 0
        time.sleep(0.005)


def wait_until_settled(window: MainWindow) -> None:
    wait_until(lambda: window.is_settled)


def require_font() -> None:
    if not QFontDatabase.families():
        raise EbbscopeError(
            "There is no font to draw a picture with. On Debian or Ubuntu: sudo apt install fonts-dejavu-core"
        )


def save_grab(widget: QWidget, path: Path) -> None:
    if not widget.grab().save(str(path), "PNG"):
        raise EbbscopeError(f"Cannot write {path}. Check that its folder exists and can be written to.")


def save_picture(request: WindowRequest, path: Path) -> None:
    require_font()
    with open_window(request, remember=False) as window:
        wait_until_settled(window)
        if error_text := next(filter(None, (tab.live.error_text for tab in window.open_stores.tabs)), None):
            raise EbbscopeError(error_text)
        save_grab(window, path)


def try_picture(request: WindowRequest, path: Path) -> str:
    """Saves a picture of the window, and returns a sentence that says where it is or why there is none."""
    try:
        save_picture(request, path)
    except EbbscopeError as error:
        return str(error)
    return f"A picture of the window is in {path.resolve()}"
