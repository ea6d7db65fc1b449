import gc
import json
import weakref
from itertools import groupby

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QSlider, QSplitter

from ebbscope.app.api import MemoryStore
from ebbscope.ui.commands import COMMANDS
from support.user import CTRL, LEFT, PLAIN


def test_the_welcome_page_opens_the_demo(user):
    user.click(user.window.welcome.buttons["demo"])
    assert user.window.tab_widget.count() == 6
    for index in range(5):
        user.window.tab_widget.setCurrentIndex(index)
        user.settle()
        assert all(view.count_shown for view in user.tab.view.result.views if view.section == "Views")


def test_a_closed_store_is_offered_as_recent(user, notes):
    user.open(notes.path).press(Qt.Key.Key_W, CTRL)
    recent = user.window.welcome.recent
    assert recent.item(0).text() == str(notes.path)
    user.click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    assert user.window.windowTitle() == "notes.db – Ebbscope"


def test_the_open_dialog_opens_a_file(user, notes):
    user.click(user.window.welcome.buttons["open-file"])
    name = user.window.findChild(QFileDialog).findChild(QLineEdit)
    name.setText(str(notes.path))
    user.qtbot.keyClick(name, Qt.Key.Key_Return)
    user.settle()
    assert user.tab.session.address == str(notes.path)


# Qt 6.10 enters a drag only at a QPoint, which 6.12 deprecates.
@pytest.mark.filterwarnings("ignore:Function. 'QDragEnterEvent:DeprecationWarning")
def test_dropped_stores_open_once_each_and_are_never_moved(user, notes, project):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in (notes.path, project.project, project.file)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(99, 99), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
        QApplication.sendEvent(user.window, event)
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    user.settle()
    assert [user.window.tab_widget.tabText(index) for index in range(user.window.tab_widget.count())] == [
        "notes.db",
        "shop/.memcode",
    ]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"plain words" * 99, "not a SQLite database")]
)
def test_what_cannot_be_opened_is_explained(user, tmp_path, content, cause):
    if content:
        (tmp_path / "x.db").write_bytes(content)
    user.open(tmp_path / "x.db")
    assert cause in user.notice()
    assert user.window.welcome.isVisible()


def test_each_tab_keeps_its_own_search(user, notes, project):
    user.open(notes.path).search("faded")
    user.open(project.project)
    assert (user.window.bars.search.text(), len(user.column())) == ("", 3)
    tabs = user.window.tab_widget.tabBar()
    user.click(tabs, tabs.tabRect(0).center())
    assert (user.window.bars.search.text(), len(user.column())) == ("faded", 2)


def test_the_dark_theme_reaches_the_plots_and_is_remembered(launch, notes):
    def lightness(user):
        parts = user.page.curves.plot, user.page.strengths, user.page.inspector, user.page.sidebar
        return [part.grab().toImage().pixelColor(1, 1).lightness() for part in parts]

    first = launch().open(notes.path)
    assert min(lightness(first)) > 200
    first.window.bars.named["theme-dark"].trigger()
    assert max(lightness(first)) < 60
    first.window.close()
    assert max(lightness(launch().open(notes.path))) < 60


def test_the_layout_is_remembered(launch, notes):
    first = launch(size=(1200, 600)).open(notes.path)
    handle, before = first.page.findChild(QSplitter).handle(1), first.page.sidebar.width()
    first.qtbot.mousePress(handle, LEFT, PLAIN, QPoint(0, 50))
    first.qtbot.mouseMove(handle, QPoint(-25, 50))
    first.qtbot.mouseRelease(handle, LEFT)
    width = first.page.sidebar.width()
    assert width < before
    first.window.close()
    second = launch(size=None)
    assert second.window.height() == 600
    second.window.resize(1200, 600)  # Qt has narrowed it to the test screen
    assert second.open(notes.path).page.sidebar.width() == width


@pytest.mark.parametrize("saved", ["{broken", "[]", '{"version": 1, "recent": 3, "layout": "[1]", "window": "?"}'])
def test_damaged_settings_do_not_stop_the_window(launch, home, notes, saved):
    (home / "settings.json").write_text(saved)
    assert len(launch().open(notes.path).column()) == 7


def test_settings_of_a_newer_version_are_left_alone(launch, home, notes):
    saved = json.dumps({"version": 99, "recent": ["elsewhere"]})
    (home / "settings.json").write_text(saved)
    launch().open(notes.path).window.close()
    assert (home / "settings.json").read_text() == saved


def test_the_window_fits_a_small_screen(user, project):
    user.open(project.project).select("keep commits small")
    least = user.window.centralWidget().widget().minimumSizeHint()
    assert least.width() <= 1024 and least.height() <= 500
    assert not user.page.table.horizontalScrollBar().isVisible()


def test_the_search_box_stays_in_sight_at_every_width(user, notes):
    bars = user.open(notes.path).window.bars
    for width in range(900, 1281, 20):
        user.window.resize(width, 720)
        user.settle()
        assert bars.search.isVisible(), width
    assert bars.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonTextBesideIcon


def test_the_search_box_stays_in_sight_when_a_store_has_more_buttons(user, notes, tmp_path):
    bars = user.open(notes.path).window.bars
    user.window.resize(bars.sizeHint().width(), 720)
    user.settle()
    assert bars.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonTextBesideIcon
    MemoryStore.create(tmp_path / "own.db").close()
    user.open(tmp_path / "own.db")
    assert bars.named["consolidate"].isVisible() and bars.search.isVisible()


def test_no_two_commands_share_a_shortcut():
    shortcuts = [keys for command in COMMANDS for keys in command.shortcuts]
    assert len(shortcuts) == len(set(shortcuts))


def test_the_columns_in_sight_hold_still(user, project):
    table, seen = user.open(project.project).page.table, set()
    for width in range(1280, 1284):
        user.window.resize(width, 720)
        user.settle()
        seen.add(tuple(map(table.isColumnHidden, range(table.items.columnCount()))))
    assert len(seen) == 1


def test_a_closed_tab_frees_its_store(user, notes):
    user.open(notes.path).select("Middling note")
    snapshot = weakref.ref(user.tab.live.snapshot)
    user.press(Qt.Key.Key_W, CTRL)

    def is_freed():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return snapshot() is None

    user.qtbot.waitUntil(is_freed, timeout=20_000)


@pytest.mark.parametrize("tool", ["", "findings", "activity", "forecast", "prompt"])
def test_tab_goes_from_the_sidebar_down_the_middle_to_the_inspector(user, project, tool):
    page = user.open(project.path).page
    user.tab.view.show_panel(tool)
    user.settle()
    panes = [page.sidebar, page.panels.get(tool, page.curves), page.slider, page.table, page.inspector]
    page.sidebar.views.setFocus()
    stops = []
    while (focused := user.window.focusWidget()) not in stops:
        stops.append(focused)
        user.window.focusNextChild()
    reached = [pane for stop in stops for pane in panes if pane.isAncestorOf(stop)]
    controls = [it for it in page.findChildren(QAbstractButton) + page.findChildren(QSlider) if it.isVisible()]
    assert (focused, [it for it in controls if it.isEnabled() and it not in stops]) == (page.sidebar.views, [])
    assert [pane for pane, _ in groupby(reached)] == panes
