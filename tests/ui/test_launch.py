import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from ebbscope.ui.main import display
from support.processes import command

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only X11 and Wayland can be missing")
SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def without_a_display(folder, *words, before="", **variables):
    environment = {name: value for name, value in os.environ.items() if name not in SCREEN_VARIABLES} | variables
    call = command(*words, before=before)
    return subprocess.run(call, cwd=folder, env=environment, capture_output=True, text=True, timeout=120, check=False)


def test_a_screenshot_needs_no_display_and_finds_the_store_of_the_working_folder(project, home):
    (project.project / "src").mkdir()
    done = without_a_display(project.project / "src", "--screenshot", "window.png")
    assert (done.returncode, done.stderr) == (0, "")
    picture = QImage(str(project.project / "src" / "window.png"))
    assert picture.pixelColor(picture.width() - 10, picture.height() - 100).name() == "#ffffff"  # the inspector
    assert not (home / "settings.json").exists()


@linux_only
def test_without_a_display_the_demo_prints_tables_and_saves_a_picture(tmp_path):
    done = without_a_display(tmp_path, "demo")
    assert done.returncode == 0
    assert "There is no display" in done.stderr
    assert done.stdout.count("STRENGTH") == 5
    assert QImage(str(tmp_path / "ebbscope-demo.png")).width() > 1000


@linux_only
def test_a_platform_that_does_not_start_is_no_abort(tmp_path, notes):
    done = without_a_display(tmp_path, notes.path, QT_QPA_PLATFORM="no-such-platform")
    assert done.returncode == 0
    assert "The window cannot be shown" in done.stderr
    assert "Middling note" in done.stdout


def test_when_qt_cannot_be_imported_the_store_is_still_printed(tmp_path, notes):
    done = without_a_display(tmp_path, notes.path, before="import sys; sys.modules['PySide6.QtWidgets'] = None")
    assert done.returncode == 0
    assert "Qt" in done.stderr and "Traceback" not in done.stderr
    assert "Middling note" in done.stdout


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
        ("libdbus-1.so.3", "libdbus-1-3"),
        ("libglib-2.0.so.0", "libglib2.0-0"),
    ],
)
def test_a_missing_library_is_named_by_its_package(library, package):
    assert display.debian_package(library) == package


FIRST_PAINT = """
import sys
from ebbscope.ui.main.main_window import MainWindow
MainWindow.paintEvent = lambda *_: print("after" if "numpy" in sys.modules else "before", "NumPy")
"""


def test_the_window_is_painted_before_numpy_loads_and_goes_again_if_its_store_does_not_open(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, but long enough to be read as one. " * 10)
    done = without_a_display(tmp_path, "notes.txt", before=FIRST_PAINT, QT_QPA_PLATFORM="offscreen")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "before NumPy")
    assert done.stderr.strip().endswith("notes.txt is not a SQLite database.")


LATE_IMPORTS = """
import sys
import ebbscope.app.window.open_stores, ebbscope.ui.main.command_bars, ebbscope.ui.store_tab.store_page
print(*{"pyqtgraph", "rapidfuzz", "watchdog", "ebbscope.models.findings.runner"} & set(sys.modules))
from PySide6 import QtWidgets
from ebbscope.ui.plots.library import pg
print("QWizard" in vars(QtWidgets), "QWizard" in dir(QtWidgets), pg.QtWidgets.QWizard is QtWidgets.QWizard)
"""


def test_the_table_does_not_wait_for_slow_imports_and_pyqtgraph_makes_no_unused_classes():
    done = subprocess.run([sys.executable, "-c", LATE_IMPORTS], capture_output=True, text=True, timeout=120, check=True)
    assert done.stdout.splitlines() == ["", "False True True"]


def test_no_window_comes_up_for_a_path_that_does_not_exist(tmp_path):
    done = without_a_display(tmp_path, "typo.db", before=FIRST_PAINT, QT_QPA_PLATFORM="offscreen")
    assert (done.returncode, done.stdout, done.stderr.strip().endswith("typo.db does not exist.")) == (1, "", True)


@linux_only
def test_a_path_that_cannot_be_looked_at_is_refused_in_the_same_words_as_by_the_other_commands(tmp_path):
    (tmp_path / "notes.txt").touch()
    window, listing = (without_a_display(tmp_path, *words, "notes.txt/a.db") for words in ((), ("list",)))
    assert (window.returncode, window.stderr) == (1, listing.stderr)
    assert window.stderr == f"ebbscope: Cannot read {tmp_path / 'notes.txt' / 'a.db'}: not a directory.\n"


def test_a_screenshot_is_not_written_over_a_store_or_into_one(notes, project, tmp_path):
    before = notes.state()
    slip = without_a_display(tmp_path, "--screenshot", str(notes.path))
    assert (slip.returncode, "would be overwritten" in slip.stderr, notes.state()) == (2, True, before)
    inside = without_a_display(project.project, "--screenshot", ".memcode/window.png")
    assert (inside.returncode, "or into it" in inside.stderr, list(tmp_path.rglob("*.png"))) == (1, True, [])


def test_settings_of_a_newer_version_are_named(home, tmp_path):
    (home / "settings.json").write_text('{"version": 2}')
    done = without_a_display(tmp_path, "--screenshot", "window.png")
    assert (done.returncode, "settings.json was written by a newer Ebbscope" in done.stderr) == (0, True)
