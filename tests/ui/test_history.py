import shutil

from PySide6.QtCore import QDate, QLocale, Qt
from PySide6.QtWidgets import QLabel, QMessageBox

from ebbscope.app.services.step_items import StepListing
from ebbscope.models.changes.steps import State, Step
from ebbscope.ui.dialogs.history import ClearHistoryDialog
from ebbscope.ui.dialogs.step import StepDialog
from ebbscope.ui.widgets.builders import date_edit
from support.processes import run


def test_history_is_cleared_after_a_preview_of_what_is_lost(user, notes):
    user.open(notes.path).select("Old atom")
    user.use("prune")
    user.apply()
    user.command("clear-history")
    dialog = user.window.findChild(ClearHistoryDialog)
    assert (dialog.loss.text(), dialog.clear.isEnabled()) == ("Nothing is that old.", False)
    dialog.all.setFocus()
    user.press(Qt.Key.Key_Space)
    assert "prune of 1 item" in dialog.steps.toPlainText()
    assert "1 deleted item can no longer be restored" in dialog.loss.text()
    user.click(dialog.clear)
    assert (user.notice(), user.tool("undo").isEnabled()) == ("Cleared 1 step of the history.", False)
    assert user.views()["Pruned"] == "1"


def test_clearing_only_the_activity_does_not_speak_of_zero_steps(user, notes):
    user.open(notes.path).command("clear-history")
    dialog = user.window.findChild(ClearHistoryDialog)
    dialog.all.click()
    user.click(dialog.clear)
    assert user.notice() == "Cleared what was listed."


def test_a_long_step_of_a_shared_file_names_the_store_whose_history_has_its_number(user, notes):
    user.open(notes.path)
    step = Step(3, "prune", 0, State.DONE, 6000, 6000, None, owner="/my rules/CLAUDE.md")
    dialog = StepDialog(user.window, user.window.theme, user.page.tab.actions, StepListing(step, []))
    command = "`ebbscope history '/my rules/CLAUDE.md' --step 3`"
    assert any(command in each.text() for each in dialog.findChildren(QLabel))


def test_a_date_field_is_in_english_whatever_the_locale(qapp):
    earlier = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        assert date_edit("Day", QDate(2026, 10, 3)).text() == "3 Oct 2026"
    finally:
        QLocale.setDefault(earlier)


def test_a_store_in_doubt_allows_no_action_until_the_user_has_answered(user, notes, tmp_path, capsys):
    run(capsys, "prune", notes.path, "--apply")
    (tmp_path / "other disk").mkdir()
    copy = shutil.copy(notes.path, tmp_path / "other disk")
    notes.path.unlink()
    user.open(copy)
    assert "looks like the one that Ebbscope last saw at" in user.banner()
    assert not user.tool("prune").isEnabled()
    user.click(user.page.banner.offer)
    (same,) = (it for it in user.window.findChild(QMessageBox).buttons() if it.text() == "The &same store")
    user.click(same)
    assert (user.banner(), user.tool("undo").isEnabled()) == ("", True)
    user.use("undo")
    assert "Old atom" in user.column()
