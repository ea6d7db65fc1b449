"""Times programs from their launch, each in a fresh process."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_QUIET_SECONDS, _QUIET_CPU_SECONDS = 1.0, 0.04

# Each prints the time of its window's first paint. Ebbscope then prints when `is_ready` has painted what it waits for.
_BARE = """
import os, time
from PySide6.QtWidgets import QApplication, QMainWindow, QTableView
class Window(QMainWindow):
    def paintEvent(self, event):
        print(time.time(), flush=True)
        os._exit(0)
application, window = QApplication([]), Window()
window.setCentralWidget(QTableView())
window.resize(1440, 900)
window.show()
application.exec()
"""
_EBBSCOPE = """
import os, time
from ebbscope.app.main import main
from ebbscope.ui.main.main_window import MainWindow, QTimer
def look(window):
    page = hasattr(window, "tab_widget") and window.page
    if page and is_ready(page):
        print(time.time(), flush=True)
        os._exit(0)
def painted(window, event):
    if not hasattr(window, "looking"):
        print(time.time(), flush=True)
        window.looking = QTimer(interval=5, timeout=lambda: look(window))
        window.looking.start()
MainWindow.paintEvent = painted
main()
"""
_PLOTS = """
def is_ready(page):
    if page.strengths and page.tab.plots.curves and page.strengths.strengths:
        page.window().repaint()
        return True
"""
# The whole store is in the table, the rows in sight have their text, and a click has selected one.
_TABLE = """
def is_ready(page):
    table, view = page.table, page.tab.view
    if not (result := table.items.result) or not result.snapshot.complete:
        return False
    in_sight = result.order[: table.rowAt(table.viewport().height() - 1) + 1]
    if not len(in_sight) or not all([page.tab.labels.text(result.snapshot, row) for row in in_sight]):
        return False
    from PySide6.QtTest import QTest
    from PySide6.QtCore import Qt
    place = table.visualRect(table.items.index(1, 1)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert view.current == result.order[1]
    table.repaint()
    return True
"""


@contextmanager
def window_environment():
    """The environment for a window: a home of its own, compiled bytecode, and Xvfb if installed, or else no screen."""
    with tempfile.TemporaryDirectory() as home:
        unwanted = ("DISPLAY", "WAYLAND_DISPLAY", "PYTHONDONTWRITEBYTECODE")
        variables = {name: value for name, value in os.environ.items() if name not in unwanted}
        variables |= dict.fromkeys(("HOME", "EBBSCOPE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"), home)
        variables.setdefault("PYTHONPYCACHEPREFIX", f"{home}/bytecode")
        if not shutil.which("Xvfb"):
            yield variables | {"QT_QPA_PLATFORM": "offscreen"}
            return
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1600x1000x24"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
            try:
                yield variables | {"QT_QPA_PLATFORM": "xcb", "DISPLAY": f":{int(screen.stdout.readline())}"}
            finally:
                screen.terminate()


def python(variables, *arguments):
    """Runs Python with those arguments and environment variables, and returns what it prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout


def paint_times(variables, store, runs=6):
    """A bare Qt window's first paint, Ebbscope's, its plots and its table. The best of some runs, taken in turns."""

    def once(*arguments):
        started = time.time()
        return [float(printed) - started for printed in python(variables, "-c", *arguments).split()]

    def each():
        return once(_BARE) + once(_PLOTS + _EBBSCOPE, store) + once(_TABLE + _EBBSCOPE, store)[1:]

    return [min(times) for times in zip(*(each() for _ in range(runs)), strict=True)]


def _cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def seconds_until_idle(variables, *command):
    """Until the start of the first second in which the program uses next to no CPU. Needs Linux."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = busy_at = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), env=variables, **quiet) as process:
        try:
            used = 0.0
            while time.perf_counter() - busy_at < _QUIET_SECONDS:
                time.sleep(0.02)
                assert process.poll() is None, f"{command[0]} has ended."
                if (now_used := _cpu_seconds(process)) - used >= _QUIET_CPU_SECONDS:
                    used, busy_at = now_used, time.perf_counter()
            return busy_at - started
        finally:
            process.kill()
