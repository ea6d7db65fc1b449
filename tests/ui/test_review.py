"""Review mode, the prune by threshold, pins and flags, by mouse and keyboard."""

import json
import threading

import pytest
from PySide6.QtCore import QDate, QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from ebbscope.app.window.table.view_result import ViewResultBuilder
from ebbscope.models.core import instants
from support.keys import token
from support.processes import run
from support.user import CTRL, PLAIN, SHIFT
from support.wayneblacktea import Wayneblacktea

Key = Qt.Key


@pytest.fixture
def five(tmp_path):
    """From strong to weak: a, b, c, d, e."""
    store = Wayneblacktea(tmp_path / "five.db")
    store.ids = {name: store.knowledge(name, age=5 + 10 * place) for place, name in enumerate("abcde")}
    return store


def review(user, keys):
    user.press(Key.Key_R, CTRL | SHIFT)
    for key in keys:
        user.press(key)


def test_choices_are_staged_and_applied_as_one_step(user, five, drive):
    before = five.state()
    review(user.open(five.path), "kxpdi")
    assert user.column("Status") == ["→ keep", "→ prune", "→ promote", "→ demote", "→ pin"]
    assert user.page.review.progress.text().startswith("Nothing is left to review here · 1 to keep · 1 to prune")
    assert five.state() == before
    user.press(Key.Key_Return, CTRL)
    user.apply()
    app = drive(five)
    items = {it["text"]: it for it in app.listed()}
    assert (items["b"]["status"], items["c"]["recall_count"], items["d"]["importance"]) == ("pruned", 1, 0.3)
    done = "Demoted 1 item, kept 1 item, pinned 1 item, promoted 1 item and pruned 1 item."
    assert (user.views()["Pinned"], user.notice(), user.tab.review.choices) == ("1", done, {})
    user.use("undo")
    assert (five.state(), len(app.history().steps), "Pinned" in user.views()) == (before, 1, False)


def test_the_item_under_review_is_explained_and_back_changes_a_choice(user, five):
    review(user.open(five.path), "xs")
    assert (user.selected(), user.inspector()[0]) == (["c"], "c")
    assert user.tab.plots.curves.highlights[0].row == user.tab.view.current
    for key in "bbk":
        user.press(key)
    assert (user.column("Status")[:2], user.selected()) == (["→ keep", "active"], ["b"])


def test_letters_typed_into_the_search_are_no_choices(user, five):
    review(user.open(five.path), "")
    user.press(Key.Key_F, CTRL)
    user.press("x")
    assert (user.window.bars.search.text(), user.tab.review.choices) == ("x", {})


def test_choices_survive_a_restart_and_reach_the_command_line(launch, five, capsys):
    first = launch().open(five.path)
    review(first, "sx")
    first.window.close()
    second = launch().open(five.path)
    assert (second.banner(), second.cell("b", "Status")) == ("A review has 1 choice still to be applied.", "→ prune")
    assert [it["text"] for it in run(capsys, "review", five.path, "--apply", "--json").json["changes"]] == ["b"]
    second.wait_for(lambda: "b" not in second.column() and not second.banner())


def test_an_unticked_choice_stays_staged_and_a_discard_can_be_undone(user, five):
    review(user.open(five.path), "xx")
    user.click(user.page.review.discard)
    assert user.tab.review.choices == {}
    user.click(user.window.toast.offer)
    user.click(user.page.review.apply)
    user.tick("a")
    user.apply()
    assert (user.column(), user.cell("a", "Status")) == (["a", "c", "d", "e"], "→ prune")


def test_a_kept_item_stays_out_of_review_until_its_date(user, five, monkeypatch):
    review(user.open(five.path), "")
    user.page.review.until.setDate(QDate.currentDate().addDays(10))
    user.press("k")
    user.click(user.page.review.apply)
    user.apply()
    user.press(Key.Key_Escape)
    review(user, "")
    assert (user.selected(), user.page.review.progress.text()) == (["b"], "4 left · 1 kept or pinned earlier")
    user.window.close_tab()
    later = instants.now() + 12 * instants.DAY
    monkeypatch.setattr(instants, "now", lambda: later)
    review(user.open(five.path), "")
    assert user.selected() == ["a"]


@pytest.mark.parametrize(("content", "cause"), [("{", "damaged"), (json.dumps({"version": 2}), "newer Ebbscope")])
def test_choices_that_cannot_be_read_are_left_alone(user, five, drive, content, cause):
    path = drive(five).session.data_folder.private_file("review.json")
    path.write_text(content)
    command = user.open(five.path).window.bars.named["review"]
    assert (command.isEnabled(), cause in command.toolTip(), path.read_text()) == (False, True, content)


def test_dragging_the_threshold_selects_what_goes(user, five, drive):
    app = drive(five)
    strengths = {it["text"]: it["strength"] for it in app.listed()}
    user.open(five.path).click(user.page.curves.prune_below)
    bar, plot = user.page.threshold_bar, user.page.curves.plot
    x = sum(plot.viewRange()[0]) / 2
    user.qtbot.mouseMove(plot.viewport(), start := user.point(plot, x, bar.line.value()))
    user.drag(plot.viewport(), start, user.point(plot, x, (strengths["a"] + strengths["b"]) / 2))
    assert (user.selected(), bar.summary.text()) == (["b", "c", "d", "e"], "4 of 5 to prune")
    app.do("pin", five.ids["e"])
    bar.days.setValue(20)
    user.wait_for(lambda: user.selected() == ["c", "d"])
    user.press(Key.Key_Return)
    user.apply()
    assert (sorted(user.column()), bar.isVisible()) == (["a", "b", "e"], False)


def test_a_prune_straight_after_a_move_takes_the_items_below_the_new_line(user, five, drive):
    strengths = {it["text"]: it["strength"] for it in drive(five).listed()}
    user.open(five.path).click(user.page.curves.prune_below)
    user.page.threshold_bar.value.setValue((strengths["a"] + strengths["b"]) / 2)
    user.qtbot.keyClick(user.page.threshold_bar.value, Key.Key_Return)
    user.settle()
    assert sorted(row[0] for row in user.preview_rows()[1:]) == ["b", "c", "d", "e"]


def test_a_prune_straight_after_coming_back_takes_what_is_below_the_line_now(user, five):
    user.open(five.path).click(user.page.curves.prune_below)
    user.page.threshold_bar.value.setValue(1)
    user.click(user.page.threshold_bar.leave)
    user.search("strength<0.1")
    shown = user.column()
    user.window.bars.named["cutoff"].trigger()
    user.qtbot.keyClick(user.page.threshold_bar.value, Key.Key_Return)
    user.settle()
    assert 0 < len(shown) < 5
    assert sorted(row[0] for row in user.preview_rows()[1:]) == shown


def test_a_prune_straight_after_going_back_to_now_spares_what_fades_later(user, five, monkeypatch):
    user.open(five.path).click(user.page.curves.prune_below)
    user.page.threshold_bar.value.setValue(0.1)
    user.settle()
    weak_now = user.selected()
    user.slide_to(200)
    assert len(user.selected()) > len(weak_now) > 0
    searched, result = threading.Event(), ViewResultBuilder.result
    # In a large store, the new frame comes later than the search of the old one.
    monkeypatch.setattr(ViewResultBuilder, "result", lambda *arguments: searched.wait(20) and result(*arguments))
    user.page.slider.now.click()
    user.qtbot.keyClick(user.page.threshold_bar.value, Key.Key_Return)
    user.tab.threshold_prune.changed.connect(searched.set)
    user.settle()
    assert sorted(row[0] for row in user.preview_rows()[1:]) == weak_now


def test_a_threshold_bar_that_is_built_behind_another_tab_leaves_the_keyboard_alone(user, five, notes):
    front = user.open(notes.path).page
    user.window.open_stores.raised.connect(lambda _: user.page.building.stop())
    user.window.open_stores.open(str(five.path))
    cut = user.window.bars.named["cutoff"]
    user.qtbot.waitUntil(lambda: user.page is not front and cut.isEnabled())
    behind = user.page
    assert behind.threshold_bar is None
    cut.trigger()
    user.window.tab_widget.setCurrentWidget(front)
    behind.building.start()
    user.settle()
    assert (user.window.focusWidget(), behind.threshold_bar.isHidden()) == (front.table, False)


def test_a_finished_review_goes_on_with_an_item_that_the_host_adds(user, five):
    user.open(five.path)
    review(user, "sssss")
    five.decision("f", age=0)
    user.wait_for(lambda: len(user.tab.view.selection))
    assert user.selected() == ["f"]


@pytest.mark.parametrize("way_out", ["leave", "prune"])
def test_the_threshold_bar_hands_the_keyboard_back_to_the_table(user, five, way_out):
    user.open(five.path).click(user.page.curves.prune_below)
    user.page.threshold_bar.value.setValue(0.3)
    user.settle()
    way = getattr(user.page.threshold_bar, way_out)
    way.setFocus()
    user.click(way)
    if way_out == "prune":
        user.apply()
    assert user.window.focusWidget() is user.page.table


def test_tab_leads_from_the_threshold_bar_to_the_table(user, five):
    user.open(five.path).click(user.page.curves.prune_below)
    bar, stops = user.page.threshold_bar, []
    bar.value.setValue(0.3)
    user.settle()
    for _ in range(4):
        user.press(Key.Key_Tab)
        stops.append(user.window.focusWidget())
    assert stops == [bar.days, bar.leave, bar.prune, user.page.table]


@pytest.fixture
def risky(tmp_path):
    store = Wayneblacktea(tmp_path / "risky.db")
    store.knowledge("Vital", age=400, importance=0.9)
    store.knowledge("Junk", age=400)
    return store


@pytest.mark.parametrize(("way", "done"), [(0, "Pruned 1 item."), (1, "Pinned 1 item and pruned 1 item.")])
def test_a_flagged_item_is_spared_with_one_click(user, risky, way, done):
    user.open(risky.path).use("prune")
    flags = user.page.preview.flags
    user.click(flags.buttons["This includes 1 item with an importance of 0.7 or more."][way])
    assert not flags.isVisible()
    user.apply()
    assert (user.column(), user.notice(), user.views().get("Pinned", "0")) == (["Vital"], done, str(way))


def test_edit_writes_only_what_the_user_changed(user, five, drive):
    user.open(five.path).select("b")
    user.press(Key.Key_F2)
    five.sql("UPDATE knowledge_items SET importance = 0.75")
    field = user.page.preview.options.named["text"]
    user.qtbot.keyClicks(field, "etter")
    user.wait_for(user.page.preview.apply.isEnabled)
    user.apply()
    item = drive(five).items()[five.ids["b"]]
    assert (item["text"], item["importance"]) == ("better", 0.75)


def test_a_review_that_starts_from_the_search_takes_the_letters(user, five):
    user.open(five.path).press(Key.Key_F, CTRL)
    review(user, "x")
    assert (user.window.bars.search.text(), user.column("Status")[0]) == ("", "→ prune")


def test_a_held_enter_does_not_apply_the_preview_that_it_opened(user, risky):
    before = risky.state()
    user.open(risky.path).use("prune")
    QApplication.sendEvent(user.page.preview.table, QKeyEvent(QEvent.Type.KeyPress, Key.Key_Return, PLAIN, "\r", True))
    user.settle()
    assert (user.page.preview.isVisible(), risky.state()) == (True, before)


def test_edit_starts_from_its_own_item_while_the_inspector_lags(user, five):
    user.open(five.path).select("a")
    gate = threading.Event()
    user.tab.lookup_worker.run(lambda _: gate.wait(10), lambda _: None, print)
    user.qtbot.keyClick(user.page.table, Key.Key_Down)
    user.tab.actions.start("edit")
    gate.set()
    user.settle()
    assert user.page.preview.options.named["text"].text() == "b"


@pytest.mark.parametrize(
    ("text", "fields"), [("Old atom", ["text", "tags"]), ("Middling note", ["text", "content", "tags", "importance"])]
)
def test_edit_offers_only_what_the_item_has(user, notes, text, fields):
    user.open(notes.path).select(text)
    user.press(Key.Key_F2)
    assert list(user.page.preview.options.named) == fields


def test_the_prune_of_a_secret_offers_the_purge(user, five):
    five.knowledge(f"Deploy with {token()}", age=0)
    review(user.open(five.path), "x")
    user.press(Key.Key_Return, CTRL)
    assert user.page.preview.apply.text() == "Prune 1 item"
    user.apply()
    assert user.notice() == "Pruned 1 item. Pruning or redacting does not erase a secret."
    user.click(user.window.toast.offer)
    assert "Step 1: “Deploy with ghp_•••masked•••”" in user.dialog().text.toPlainText()


def test_review_goes_on_when_the_host_removes_its_item(user, five):
    review(user.open(five.path), "x")
    five.sql("DELETE FROM knowledge_items WHERE title = 'b'")
    user.wait_for(lambda: len(user.tab.view.result.order) == 4)
    assert user.selected() == ["c"]
