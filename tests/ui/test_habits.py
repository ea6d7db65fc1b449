import csv
import io
import json
import re

import pytest
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtWidgets import QApplication

from ebbscope.app.services.session import Session
from ebbscope.app.window.table import tags
from ebbscope.ui.commands import COMMANDS, export
from ebbscope.ui.dialogs.manual import ManualDialog
from ebbscope.ui.main.command_lists import CommandPalette, KeyList
from support.user import CTRL
from support.wayneblacktea import Wayneblacktea

TOKEN = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


@pytest.fixture
def tagged(tmp_path):
    store = Wayneblacktea(tmp_path / "tagged.db")
    store.knowledge("Cache", content="Use redis\nfor it", tags='["redis", "Ops", "redis"]', age=1)
    store.knowledge("Deploy", content="On Fridays", tags='["ops"]', created_at="2026-01-15T18:30:00.000Z")
    store.knowledge("Plain", content="", age=2)
    return store


def addresses(user):
    user.settle()
    return [page.tab.session.address for page in user.window.store_pages()]


def test_content_tags_and_creation_have_columns(user, tagged):
    user.open(tagged.path)
    assert [user.cell("Cache", title) for title in ("Content", "Tags")] == ["Use redis for it", "Ops, redis"]
    assert [user.cell("Plain", title) for title in ("Content", "Tags")] == ["–", "–"]
    model = user.page.table.items
    created = model.index(user.column().index("Deploy"), [each.title for each in model.columns].index("Created"))
    assert "15 Jan 2026, 18:30 UTC" in created.data(Qt.ItemDataRole.ToolTipRole)
    for key, order in (("item.content", ["Plain", "Deploy", "Cache"]), ("item.tags", ["Cache", "Deploy", "Plain"])):
        user.tab.view.update(sort=key, descending=False)
        assert user.column() == order


def test_a_tag_is_a_view_that_follows_the_store(user, tagged, monkeypatch):
    monkeypatch.setattr(tags, "MAX_LISTED", 1)
    user.open(tagged.path)
    assert (user.views()["Ops"], "redis" in user.views()) == ("2", False)
    assert user.tab.view.result.views[-1].section == "1 of 2 tags"
    user.page.sidebar.views.scrollToBottom()
    user.view("Ops")
    assert sorted(user.column()) == ["Cache", "Deploy"]
    for number in range(3):
        tagged.knowledge(f"New {number}", tags='["new"]')
    user.wait_for(lambda: user.views().get("new") == "3")
    assert sorted(user.column()) == ["Cache", "Deploy"]


def test_copied_rows_are_safe_for_a_spreadsheet(launch, tmp_path, monkeypatch):
    store = Wayneblacktea(tmp_path / "odd.db")
    for age, text in enumerate(["=1+1", '"=2\t+2"\nmore', f"key {TOKEN}"]):
        store.knowledge(text, age=age)
    user = launch().open(store.path)
    user.command("reveal")
    user.press(Qt.Key.Key_A, CTRL)
    user.press(Qt.Key.Key_C, CTRL)
    copied = QApplication.clipboard().text()
    rows = list(csv.DictReader(io.StringIO(copied), dialect="excel-tab"))
    assert [row["Text"] for row in rows] == ["'=1+1", '"=2 +2" more', "key ghp_•••masked•••"]
    assert float(rows[0]["Strength"]) > 0 and rows[0]["Id"] and user.notice() == "Copied 3 rows."
    monkeypatch.setattr(export, "MAX_ROWS", 2)
    user.press(Qt.Key.Key_C, CTRL)
    assert "the limit is 2 rows" in user.notice() and QApplication.clipboard().text() == copied
    user.select("=1+1")
    user.page.inspector.setFocus()
    assert user.page.inspector.find("=1+1")
    user.press(Qt.Key.Key_C, CTRL)
    assert QApplication.clipboard().text() == "=1+1"


def test_the_manual_follows_links_and_is_searched(user):
    user.press(Qt.Key.Key_F1)
    manual = user.window.findChild(ManualDialog)
    assert manual.text.toPlainText().startswith("The window")
    manual.text.anchorClicked.emit(QUrl("pruning.md#pins"))
    assert manual.page_name == "pruning.md" and manual.text.verticalScrollBar().value() > 0
    user.click(manual.back)
    assert manual.page_name == "window.md"
    user.qtbot.keyClicks(manual.search, "wayneblacktea archived_at")
    assert "archived_at" in manual.text.toPlainText() and manual.pages.isRowHidden(0)


def test_the_question_mark_lists_the_keys_unless_it_is_typed(user, notes):
    user.open(notes.path).press(Qt.Key.Key_F, CTRL)
    user.press(Qt.Key.Key_Question)
    assert (user.window.bars.search.text(), user.window.findChild(KeyList)) == ("?", None)
    user.page.table.setFocus()
    user.press(Qt.Key.Key_Question)
    listed = user.window.findChild(KeyList).text.toPlainText()
    assert all(command.title.rstrip("…") in listed for command in COMMANDS if command.shortcuts)
    assert re.search(r"Ctrl\+K\s+Find a command", listed)


def test_the_palette_runs_a_command_or_says_why_not(user, notes):
    user.open(notes.path).press(Qt.Key.Key_K, CTRL)
    palette = user.window.findChild(CommandPalette)
    user.qtbot.keyClicks(palette.box, "copy rows")
    user.press(Qt.Key.Key_Return)
    assert palette.isVisible() and palette.note.text() == "Not available: Select some rows first."
    palette.box.setText("prune")
    user.press(Qt.Key.Key_Return)
    assert user.page.preview.isVisible()


def test_an_empty_preview_says_why(user, notes):
    user.open(notes.path).select("A decision")
    user.tab.actions.start("prune")
    user.settle()
    preview = user.page.preview
    assert preview.model.plan.skipped[0].reason in preview.table.empty_message


def test_tabs_come_back_as_they_were_without_a_store_that_is_gone(launch, notes, tagged, tmp_path):
    gone = Wayneblacktea(tmp_path / "gone.db")
    first = launch(load_stores=lambda: [Session(str(notes.path), read_only=True)], reveal=True)
    session = first.open(gone.path).tab.session
    first.open(tagged.path).window.close()
    session.close()  # as the end of the process would; Windows deletes no open file
    gone.path.unlink()
    second = launch(reopens_tabs=True)
    assert addresses(second) == [str(notes.path), str(tagged.path)]
    assert (second.tab.session.address, second.notice()) == (str(tagged.path), "")
    tabs = second.window.open_stores.tabs
    assert [(tab.session.is_locked, tab.masking.is_revealed) for tab in tabs] == [(True, False), (False, False)]
    assert addresses(launch()) == []


def test_another_project_does_not_get_the_last_tabs(launch, notes, tagged, tmp_path, monkeypatch):
    launch().open(notes.path).window.close()
    request = {"reopens_tabs": True, "load_stores": lambda: [Session(str(tagged.path))]}
    assert addresses(launch(**request)) == [str(tagged.path), str(notes.path)]
    monkeypatch.chdir(tmp_path)
    assert addresses(launch(**request)) == [str(tagged.path)]


def test_a_server_is_neither_saved_nor_connected_to(launch, home, build_sample):
    address = str(build_sample("ebbscope-postgres").path)
    first = launch().open(address)
    assert len(addresses(first)) == 1
    first.window.close()
    saved = json.loads((home / "settings.json").read_text())
    assert saved["tabs"] == []
    saved["tabs"] = [{"address": address, "profile": "", "read_only": False, "is_in_front": True}, 3, {}]
    (home / "settings.json").write_text(json.dumps(saved))
    assert addresses(launch(reopens_tabs=True)) == []


def test_a_window_from_a_larger_screen_fits_this_one(launch, project):
    launch(size=(3000, 2000)).window.close()
    user = launch(size=None).open(project.project)
    assert user.window.screen().availableGeometry().contains(user.window.frameGeometry())
    user.window.resize(630, 320)
    user.settle()
    assert user.window.size() == QSize(630, 320) and user.window.bars.search.isVisible()
