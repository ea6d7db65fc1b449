"""The side-by-side review, and the comparison by meaning in the window."""

import json
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from ebbscope.models.core.secrets import MASK
from ebbscope.models.findings.similar import pairs
from support.custom_database import Notes
from support.keys import files_that_hold, noise, token
from support.model_hub import model_hub
from support.sentence_model import real_model
from support.user import CTRL
from support.wayneblacktea import Wayneblacktea

Key = Qt.Key
RULES = ("squash <b>commits</b>", "deploy on the first Friday", "pin the versions of all test tools")


@pytest.fixture
def store(tmp_path):
    """Three conflicts, each with "Always" as its older side. The review shows the longest rule first."""
    built = Wayneblacktea(tmp_path / "rules.db")
    for rule in RULES:
        built.knowledge(f"Always {rule}", age=5, content="")
        built.knowledge(f"Never {rule}", age=2, content="")
    return built


@pytest.fixture
def reworded(tmp_path):
    built = Wayneblacktea(tmp_path / "reworded.db")
    for age, text in enumerate(("User plays the piano", "Has a peanut allergy", "User is allergic to peanuts")):
        built.knowledge(text, age=age, content="")
    return built


def checked(user):
    findings = user.tab.findings
    user.wait_for(lambda: findings.results and not findings.is_outdated and not findings.is_checking)


def findings_panel(user, store):
    panel = user.open(store.path).panel("Findings")
    checked(user)
    return panel


def review(user, panel):
    checked(user)
    user.press(Key.Key_R)
    assert panel.pair_dialog.isVisible()
    return panel.pair_dialog


def shown(dialog):
    return [side.toPlainText().partition("\n")[0] for side in dialog.sides]


def press(user, *keys):
    for key in keys:
        user.press(key)


def live(store):
    return {row["title"] for row in store.sql("SELECT title FROM knowledge_items WHERE archived_at IS NULL")}


def test_three_keys_decide_three_pairs_as_one_step_that_can_be_undone(user, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)  # the review needs no extra
    panel, before = findings_panel(user, store), store.state()
    dialog = review(user, panel)
    assert shown(dialog) == [f"Always {RULES[2]}", f"Never {RULES[2]}"]
    assert "Older. Created" in dialog.sides[0].toPlainText()
    press(user, Key.Key_Left, Key.Key_Right)
    assert shown(dialog) == [f"Always {RULES[0]}", f"Never {RULES[0]}"]
    press(user, Key.Key_B, Key.Key_Return)
    assert store.state() == before
    user.press(Key.Key_Return)
    assert live(store) == {f"Always {RULES[2]}", f"Never {RULES[1]}", f"Always {RULES[0]}", f"Never {RULES[0]}"}
    checked(user)
    assert (panel.badge, panel.review.isVisible()) == ("0", False)
    user.use("undo")
    assert store.state() == before
    assert review(user, panel).progress.text() == "3 undecided"
    assert not panel.meaning.box.isEnabled()
    user.press(Key.Key_Escape)
    user.click(panel.meaning.link)
    assert "[similar]" in QApplication.activeModalWidget().text()


def test_choices_can_be_changed_and_outlive_a_restart_unless_a_text_changes(launch, store):
    user = launch()
    dialog = review(user, findings_panel(user, store))
    press(user, Key.Key_Left, Key.Key_Backspace)
    assert dialog.note.text() == "You chose to keep the left one."
    press(user, Key.Key_B, Key.Key_Space, Key.Key_Right, Key.Key_Escape)
    user.window.close()
    store.sql(f"UPDATE knowledge_items SET title = title || '!' WHERE title = 'Never {RULES[0]}'")
    user = launch()
    assert review(user, findings_panel(user, store)).progress.text() == "2 undecided · keep both: 1"


@pytest.mark.parametrize("previews_first", [False, True])
def test_nothing_is_pruned_if_the_kept_side_has_changed(user, store, previews_first):
    review(user, findings_panel(user, store))
    press(user, Key.Key_Left, *([Key.Key_Return] if previews_first else []))
    store.sql(f"UPDATE knowledge_items SET title = 'Something else' WHERE title = 'Always {RULES[2]}'")
    user.press(Key.Key_Return)
    assert "has changed since you saw it" in user.page.preview.notes.toPlainText()
    assert len(live(store)) == 6 and not user.page.preview.apply.isEnabled()


def test_a_merge_keeps_a_masked_secret_and_never_prunes_without_its_edit(user, tmp_path, home):
    store = Wayneblacktea(tmp_path / "keys.db")
    store.knowledge("Always publish by hand", age=5, content=f"Use {token()}")
    store.knowledge("Never publish by hand", age=2, content="The pipeline does it")
    before, dialog = store.state(), review(user, findings_panel(user, store))
    assert MASK in dialog.sides[0].toPlainText() and token()[4:] not in dialog.sides[0].toHtml()
    user.press(Key.Key_M)
    merge = QApplication.activeModalWidget()
    assert merge.fields["content"].toPlainText() == f"The pipeline does it\nUse ghp_{MASK}"
    merge.fields["text"].setPlainText("Publish by hand only in an outage")
    user.press(Key.Key_Return, CTRL)
    assert files_that_hold(home, token()) == set()
    user.press(Key.Key_Return)
    user.tick(user.preview_rows()[1][0])
    user.apply()
    assert "unticked" in user.notice() and store.state() == before
    user.click(user.page.panels["findings"].review)
    press(user, Key.Key_Return, Key.Key_Return)
    rows = store.sql("SELECT title, content FROM knowledge_items WHERE archived_at IS NULL")
    assert rows == [{"title": "Publish by hand only in an outage", "content": f"The pipeline does it\nUse {token()}"}]
    user.use("undo")
    assert store.state() == before


def test_a_store_with_a_profile_and_no_edit_action_can_merge_too(user, tmp_path):
    store = Notes(tmp_path / "notes.db")
    store.profile('pruned = "gone IS NOT NULL"\n[actions.prune]\nset = { gone = ":now_text" }\n')
    store.note("old", age=5, body="User has visited Spain")
    store.note("new", age=1, body="User has visited Japan")
    before = store.everything()
    review(user, findings_panel(user, store))
    user.press(Key.Key_M)
    (field,) = QApplication.activeModalWidget().fields.values()
    assert field.toPlainText() == "User has visited Japan\nUser has visited Spain"
    field.setPlainText("User has visited Japan and Spain")
    user.press(Key.Key_Return, CTRL)
    press(user, Key.Key_Return, Key.Key_Return)
    assert store.sql("SELECT body FROM notes WHERE gone IS NULL") == [{"body": "User has visited Japan and Spain"}]
    user.tab.actions.undo(1, only={0})
    user.wait_for(lambda: "Choose both" in user.notice())  # The pruned side's words would be lost.
    user.use("undo")
    assert store.everything() == before


def test_a_pinned_side_cannot_be_pruned_and_the_key_says_why(user, store):
    user.open(store.path).select(f"Never {RULES[2]}")
    user.command("pin")
    user.apply()
    dialog = review(user, user.panel("Findings"))
    user.press(Key.Key_Left)
    assert (dialog.note.text(), dialog.progress.text()) == ("That would prune a pinned item.", "3 undecided")


def test_the_model_is_downloaded_only_after_a_click_on_download(user, reworded, monkeypatch):
    with model_hub(real_model(), monkeypatch) as requests:
        panel = findings_panel(user, reworded)
        user.press(Key.Key_M, Qt.KeyboardModifier.AltModifier)
        user.wait_for(QApplication.activeModalWidget)
        user.press(Key.Key_Escape)
        assert (requests, panel.meaning.box.isChecked()) == ([], False)
        user.click(panel.meaning.link)
        user.click(QApplication.activeModalWidget().standard)
        checked(user)
    assert (panel.meaning.box.isChecked(), panel.badge, panel.fix_all.isEnabled()) == (True, "1", False)
    panel.list.setFocus()
    user.press(Key.Key_Return)
    assert shown(panel.pair_dialog) == ["User is allergic to peanuts", "Has a peanut allergy"]
    press(user, Key.Key_B, Key.Key_Return, Key.Key_Return)
    checked(user)
    assert (panel.badge, len(live(reworded))) == ("0", 3)


def test_a_chosen_folder_is_remembered_only_if_it_works_and_serves_the_search(user, reworded, monkeypatch, tmp_path):
    panel = findings_panel(user, reworded)
    user.search("similar:peanuts")
    assert "not been downloaded" in user.tab.view.result.searched.error.reason
    folders = iter([tmp_path, real_model()])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(next(folders)))
    user.click(panel.meaning.link)
    user.click(QApplication.activeModalWidget().own)
    dialog = QApplication.activeModalWidget()
    assert "no tokenizer.json" in dialog.text.text() and "You have chosen" not in dialog.text.text()
    user.click(dialog.own)
    assert user.column() == ["User is allergic to peanuts", "Has a peanut allergy"]


def test_a_pair_is_not_asked_once_one_of_its_items_is_to_be_pruned(user, reworded, monkeypatch):
    monkeypatch.setenv("EBBSCOPE_MODEL", str(real_model()))
    reworded.knowledge("Peanuts give the user an allergic reaction", age=4, content="")
    panel = findings_panel(user, reworded)
    user.press(Key.Key_M, Qt.KeyboardModifier.AltModifier)
    user.wait_for(lambda: panel.badge == "3")
    panel.list.setFocus()
    dialog = review(user, panel)
    press(user, Key.Key_Left, Key.Key_Right)
    assert dialog.progress.text() == "0 undecided · keep one: 2"
    press(user, Key.Key_Return, Key.Key_Return)
    assert len(live(reworded)) == 2


def test_a_side_is_pruned_with_its_copies_but_not_with_an_item_that_says_more(user, tmp_path):
    store = Wayneblacktea(tmp_path / "copies.db")
    for age, content in ((5, ""), (6, ""), (7, ""), (8, "Except for vendored code")):
        store.knowledge("Always squash commits", age=age, content=content)
    store.knowledge("Never squash commits", age=2, content="")
    store.knowledge("Always deploy by hand", age=4, content="")
    store.knowledge("Never deploy by hand", age=3, content="")
    dialog = review(user, findings_panel(user, store))
    user.press(Key.Key_B)
    assert "With 2 copies" in dialog.sides[0].toPlainText()
    press(user, Key.Key_Right, Key.Key_Return)
    assert user.page.preview.apply.text() == "Prune 3 items and dismiss 1 finding"
    user.press(Key.Key_Return)
    rows = store.sql(
        "SELECT content FROM knowledge_items WHERE archived_at IS NULL AND title = 'Always squash commits'"
    )
    assert rows == [{"content": "Except for vendored code"}]


def test_findings_do_not_wait_for_the_comparison_by_meaning(user, reworded, monkeypatch):
    monkeypatch.setenv("EBBSCOPE_MODEL", str(real_model()))
    panel = findings_panel(user, reworded)
    user.press(Key.Key_M, Qt.KeyboardModifier.AltModifier)
    user.wait_for(lambda: panel.badge == "1")
    may_compare = threading.Event()
    monkeypatch.setattr(pairs, "find_pairs", lambda *_: [] if may_compare.wait(60) else None)
    reworded.knowledge("asdf", age=1, content="")
    try:
        user.qtbot.waitUntil(lambda: panel.badge == "2", timeout=20_000)
        assert user.tab.findings.is_checking and panel.review.text() == "Review 1 pair…"
    finally:
        may_compare.set()


@pytest.mark.parametrize(
    "meta", [{"name": "password", "value": noise(14)}, {"api_key": ["none", noise(20)]}, {"note": f"x {token()}"}]
)
def test_the_review_masks_a_secret_in_another_field(user, tmp_path, meta):
    store = Notes(tmp_path / "notes.db")
    store.profile('pruned = "gone IS NOT NULL"\n[actions.prune]\nset = { gone = ":now_text" }\n')
    store.note("old", age=5, body="Always log in by hand", meta=json.dumps(meta))
    store.note("new", age=1, body="Never log in by hand")
    text = review(user, findings_panel(user, store)).sides[0].toPlainText()
    assert MASK in text and noise(14) not in text
