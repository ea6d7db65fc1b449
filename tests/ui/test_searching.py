"""The search box, saved views, exports and backups, by keys and clicks."""

import csv
import json
import threading
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLineEdit, QMessageBox, QToolButton

from ebbscope.ui.dialogs.task import TaskDialog
from support.database import AgentDatabase
from support.processes import run
from support.user import CTRL
from support.vector_stores import Chroma

Key = Qt.Key


def shown(user, kind):
    def visible():
        return [it for it in user.window.findChildren(kind) if it.isVisible()]

    user.wait_for(visible)
    return visible()[0]


def answer(user, kind, text):
    field = shown(user, kind).findChild(QLineEdit)
    field.selectAll()
    user.qtbot.keyClicks(field, str(text))
    user.qtbot.keyClick(field, Key.Key_Return)


def offers(user):
    popup = user.window.bars.search.offers
    return [popup.list.item(row).text() for row in range(popup.list.count())] if popup.isVisible() else []


def test_a_mistake_is_explained_while_the_last_result_stays(user, notes):
    user.open(notes.path).search("faded")
    box = user.window.bars.search
    user.search("<b>faded age>90")
    user.wait_for(box.hint.isVisible)
    assert ("such as 30d" in box.hint.text.text(), "&lt;b&gt;" in box.hint.where.text()) == (True, True)
    assert (len(user.column()), user.banner(), user.window.bars.named["save-view"].isEnabled()) == (2, "", False)
    user.search("is:pruned")
    assert (box.hint.isVisible(), user.column()) == (False, ["Archived note"])


def test_a_search_is_completed_by_keyboard(user, notes):
    notes.knowledge("Tagged 🍵", tags='["green tea"]')
    user.open(notes.path).press(Key.Key_F, CTRL)
    box = user.window.bars.search
    user.press(Key.Key_Down)
    assert {"kind:", "workspace:"} <= set(offers(user))
    user.press(Key.Key_Escape)
    assert (offers(user), box.hasFocus()) == ([], True)
    box.insert("🍵 ")
    user.qtbot.keyClicks(box, "ta")
    user.press(Key.Key_Tab)
    user.wait_for(lambda: offers(user) == ['tag:"green tea"'])
    for key in (Key.Key_Down, Key.Key_Return, Key.Key_Return):
        user.press(key)
    assert (box.text(), user.column(), user.page.table.hasFocus()) == ('🍵 tag:"green tea" ', ["Tagged 🍵"], True)


def test_a_saved_view_is_counted_outlives_a_restart_and_can_be_removed(launch, notes):
    user = launch().open(notes.path)
    user.search("note age>90d")
    user.press(Key.Key_S, CTRL)
    answer(user, QInputDialog, "Stale")
    user.wait_for(lambda: user.views().get("Stale") == "2")
    assert (user.window.bars.search.text(), len(user.column())) == ("", 2)
    user.window.close()
    user = launch().open(notes.path)
    user.view("Stale")
    user.search("south")
    assert (user.views()["Stale"], user.column()) == ("1", ["Faded south note"])
    user.command("remove-view")
    user.wait_for(lambda: "Stale" not in user.views())
    assert user.window.bars.search.text() == "note age>90d"


def test_the_view_is_exported_in_its_order_as_the_command_line_lists_it(user, notes, tmp_path, capsys):
    notes.knowledge("=cmd() café note")
    user.open(notes.path).search("note")
    user.sort_by("Text")
    for name in ("view.csv", "view.json"):
        user.command("export-view")
        answer(user, QFileDialog, tmp_path / name)
        user.wait_for(lambda: name in user.notice())  # noqa: B023
    with (tmp_path / "view.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=cmd() café note", *user.column()[1:]]
    exported = json.loads((tmp_path / "view.json").read_text())
    listed = run(capsys, "list", notes.path, "--query", "note", "--at", exported["at"], "--json").json
    assert sorted(exported.pop("items"), key=str) == sorted(listed.pop("items"), key=str)
    assert exported == listed


def test_the_selected_records_of_a_read_only_store_are_exported_with_their_ids(user, tmp_path):
    store = Chroma(tmp_path / "chroma")
    for record_id, text in enumerate(("Old plan", "Likes tea", "Old rota")):
        store.add(str(record_id), text, "team" if record_id else "notes")
    user.open(store.path).select("Old plan")
    user.select("Old rota", CTRL)
    assert ("Export the selection" in user.banner(), user.views()["team"]) == (True, "2")
    assert user.cell("Old plan", "Created")[-4:].isdigit()
    user.command("export-selection")
    answer(user, QFileDialog, tmp_path / "chosen.json")
    user.wait_for(lambda: "2 items" in user.notice())
    items = json.loads((tmp_path / "chosen.json").read_text())["items"]
    assert sorted((item["collection"], item["record_id"]) for item in items) == [("notes", "0"), ("team", "2")]


def test_a_backup_asks_before_it_replaces_a_file_and_never_replaces_an_open_store(user, notes, project, tmp_path):
    copy = tmp_path / "copy.db"
    copy.write_text("mine")
    user.open(notes.path).open(project.path)
    for path, words in ((tmp_path / "copy", "rule files"), (notes.path, "over the store")):
        user.command("backup")
        answer(user, QFileDialog, path)
        user.click(next(it for it in shown(user, QMessageBox).buttons() if it.text() == "&Replace"))
        user.wait_for(lambda: words in user.notice())  # noqa: B023
    assert AgentDatabase(copy).table("events") == project.table("events") != []


def test_a_long_export_can_be_cancelled(user, notes, tmp_path):
    user.open(notes.path)
    store, go_on = user.tab.session.store, threading.Event()
    labels = store.labels

    def slow_labels(*arguments):
        if "ebbscope-task" in threading.current_thread().name:
            go_on.wait(20)
        return labels(*arguments)

    store.labels = slow_labels
    user.command("export-view")
    answer(user, QFileDialog, tmp_path / "view.csv")
    user.click(shown(user, TaskDialog).cancel)
    go_on.set()
    user.wait_for(lambda: "Cancelled" in user.notice())
    assert [*tmp_path.glob("*.csv"), *tmp_path.glob(".ebbscope*")] == []


def test_a_plot_in_sight_is_saved_with_its_title_legend_and_caption(user, project, tmp_path):
    user.open(project.path).select("run the linter first")
    for name in ("curves.png", "curves.svg"):
        user.command("export-plot")
        assert shown(user, QInputDialog).comboBoxItems()[0] == "Forgetting curves"
        user.press(Key.Key_Return)
        answer(user, QFileDialog, tmp_path / name)
        user.wait_for(lambda name=name: user.notice() == f"Saved {tmp_path / name}")
    with Image.open(tmp_path / "curves.png") as picture:
        assert picture.width == 2 * 720
        assert len(picture.getcolors(10**6)) > 100
    drawing = ElementTree.parse(tmp_path / "curves.svg")
    words = {it.text.strip() for it in drawing.findall(".//{*}text")}
    assert {"Forgetting curves", "run the linter first", "Weight", "now"} <= words
    assert "Dashed lines are a forecast" in drawing.find("{*}desc").text
    assert any(word.startswith("Solid lines are the past.") for word in words)
    shapes = drawing.findall(".//{*}g/{*}path")
    assert {it.get("vector-effect") for it in shapes} == {"none"}
    assert "e+" not in "".join(it.get("d") for it in shapes)  # in pixels, not in seconds since 1970
    user.panel("Forecast")
    user.command("export-plot")
    answer(user, QFileDialog, tmp_path / "weeks.svg")
    user.wait_for((tmp_path / "weeks.svg").exists)
    weeks = (tmp_path / "weeks.svg").read_text(encoding="utf-8")
    assert all(words in weeks for words in (">now<", ">to promote<", ">Due within a year")) and "estimate" not in weeks


@pytest.mark.parametrize("keys", [(), (Key.Key_Down,)], ids=["curves", "histogram"])
def test_an_exported_estimate_says_that_it_is_one(user, tmp_path, keys):
    (rules := tmp_path / "project").mkdir()
    (rules / "AGENTS.md").write_text("- Keep commits small.\n", encoding="utf-8")
    user.open(rules / "AGENTS.md").view("All")
    user.command("export-plot")
    for key in (*keys, Key.Key_Return):
        user.press(key)
    answer(user, QFileDialog, tmp_path / "plot.svg")
    user.wait_for((tmp_path / "plot.svg").exists)
    drawing = ElementTree.parse(tmp_path / "plot.svg")
    assert "(estimate)" in drawing.find("{*}title").text
    assert "Ebbscope's estimate" in " ".join(text.text.strip() for text in drawing.findall(".//{*}text"))


@pytest.mark.parametrize(
    ("name", "cause"), [("plot.png", "over the store, or into it"), ("../plot.gif", "End the name")]
)
def test_a_plot_is_not_saved_into_a_store_or_as_another_kind(user, project, name, cause):
    user.open(project.path).command("export-plot")
    user.press(Key.Key_Return)
    answer(user, QFileDialog, project.project / ".memcode" / name)
    user.wait_for(lambda: cause in user.notice())
    assert list(project.project.rglob("plot.*")) == []


def test_the_search_box_has_a_button_that_clears_it(user, notes):
    box = user.open(notes.path).window.bars.search
    everything = user.column()
    (button,) = (found for found in box.findChildren(QToolButton) if found.defaultAction() is box.clear_button)
    assert not button.isVisible()
    user.search("faded")
    assert len(user.column()) == 2
    user.click(button)
    user.wait_for(lambda: user.column() == everything)
    assert (box.text(), button.isVisible()) == ("", False)
