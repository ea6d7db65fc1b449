import gc
import itertools
import multiprocessing.process
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from ebbscope.models.changes import batches
from ebbscope.models.formats.builtin.mem0 import layout as mem0_layout
from support import platforms
from support.driver import Driver
from support.environment import forget_real_stores
from support.postgres import Postgres, find_binaries
from support.samples import SAMPLES, WRITERS
from support.stress import IS_LONG, figures

_IN_MEMORY = "/dev/shm"
_FOLDER_NUMBERS = itertools.count()
_NOT_QUICK_FOLDERS = {Path(__file__).with_name("ui")}
_NOT_QUICK_FIXTURES = {"postgres", "qapp", "qtbot", "second_process"}

pytest.register_assert_rewrite("support.fault_trial")
forget_real_stores()
os.environ["QT_QPA_PLATFORM"] = os.environ.get("EBBSCOPE_TEST_PLATFORM", "offscreen")
if platforms.IS_WINDOWS:  # Without a screen, Qt does not look for the system's fonts there.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

try:
    import PySide6.QtWidgets
except ImportError as error:
    if os.environ.get("CI"):
        raise
    QT_PROBLEM = str(error)
    collect_ignore = ["ui"]
else:
    QT_PROBLEM = ""
    pytest_plugins = ["pytestqt.plugin"]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out tests that need a window, server or process")


def pytest_ignore_collect(collection_path, config):
    return True if config.getoption("quick") and collection_path in _NOT_QUICK_FOLDERS else None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        left_out = {item for item in items if _NOT_QUICK_FIXTURES.intersection(item.fixturenames)}
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", autouse=True)
def no_process_when_quick(request):
    """With --quick, a test is skipped at the moment that it would start a process, a server included."""

    def skip(*_, **__):
        pytest.skip("starts a second process")

    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("quick"):
            patch.setattr(subprocess.Popen, "_execute_child", skip)
            patch.setattr(multiprocessing.process.BaseProcess, "start", skip)
        yield


@pytest.fixture(scope="session", autouse=True)
def same_files_on_windows(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        if platforms.IS_WINDOWS:
            platforms.write_text_as_on_linux(patch)
            platforms.skip_at_symbolic_links_if_missing(patch, tmp_path_factory.mktemp("links"))
        yield


def pytest_runtest_teardown(item):
    if item.config.getoption("quick") and not QT_PROBLEM:
        assert PySide6.QtWidgets.QApplication.instance() is None, "A test that starts Qt needs the fixture qtbot."


def pytest_configure():
    """Tests keep their files in memory, where a sync is quick. TMPDIR overrides this."""
    if sys.platform == "linux" and os.access(_IN_MEMORY, os.W_OK) and "TMPDIR" not in os.environ:
        space = os.statvfs(_IN_MEMORY)
        if space.f_bavail * space.f_frsize > 4 * 2**30:
            tempfile.tempdir = _IN_MEMORY


def pytest_terminal_summary(terminalreporter):
    if IS_LONG:
        for line in figures(terminalreporter.stats.get("passed", ())):
            terminalreporter.write_line(line)
    if QT_PROBLEM:
        terminalreporter.write_line(
            f"The window's tests were skipped, because Qt cannot load: {QT_PROBLEM}", yellow=True
        )


@pytest.fixture(scope="session")
def postgres(request):
    if request.config.getoption("quick"):
        pytest.skip("needs a server")
    binaries = find_binaries()
    if binaries is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no PostgreSQL server is installed (initdb was not found)"
        )
    server = Postgres(binaries)
    yield server
    server.remove()


def pytest_collection_finish(session):
    """Collection has imported everything. Frozen, those objects are not walked again at each garbage collection."""
    gc.freeze()
    if session.config.getoption("quick"):
        gc.set_threshold(20_000)


def _new_folder(tmp_path_factory, name):
    """pytest's own numbering lists all earlier folders for each new one, which adds up over thousands of tests."""
    return tmp_path_factory.mktemp(f"{name}-{next(_FOLDER_NUMBERS)}", numbered=False)


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    return _new_folder(tmp_path_factory, re.sub(r"\W", "_", request.node.name)[:26])


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own journal and settings."""
    folder = _new_folder(tmp_path_factory, "home")
    monkeypatch.setenv("EBBSCOPE_HOME", str(folder))
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME"):  # or the real stores of whoever runs them would be found
        monkeypatch.setenv(name, str(folder.with_name(f"{folder.name}-user")))
    monkeypatch.setattr(mem0_layout, "TEMPORARY_FOLDER", folder.with_name(f"{folder.name}-tmp"))
    return folder


@pytest.fixture
def drive():
    """Opens a built store. A second call stands for a restart of Ebbscope."""
    with ExitStack() as stack:
        yield lambda built, **options: stack.enter_context(closing(Driver(built, **options)))


@pytest.fixture
def second_process():
    """Leaves a test out of --quick before it starts, which saves time if it has much to set up before its process."""


@pytest.fixture
def no_pauses(monkeypatch):
    """Ebbscope does not wait between batches for an agent that the test does not have."""
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 0)


@pytest.fixture
def build_sample(request, tmp_path):
    """Builds the sample store of that name, in a new PostgreSQL database if it needs one."""
    with ExitStack() as stack:

        def build(name, **options):
            builder = (SAMPLES | WRITERS)[name]
            url = request.getfixturevalue("postgres").new_database() if builder.on_server else None
            return stack.enter_context(closing(builder(tmp_path / name, url, **options)))

        yield build


@pytest.fixture
def sample(request, build_sample):
    """The sample store that the test's indirect parameter names."""
    return build_sample(request.param)
