from PySide6.QtCore import Qt

from support.user import commit_from_another_process
from support.wayneblacktea import Wayneblacktea


def entries(panel):
    return [[panel.model.index(row, column).data() for column in range(2)] for row in range(panel.model.rowCount())]


def test_a_change_shows_live_and_leads_to_its_item(user, notes):
    panel = user.open(notes.path).panel("Activity")
    assert sorted(entries(panel)) == [["added", "Fresh café note"], ["added", "Young atom"]]
    user.click(panel.seen)
    assert (entries(panel), panel.badge) == ([], "0")
    commit_from_another_process(
        notes.path, "UPDATE knowledge_items SET archived_at = created_at WHERE title LIKE 'Mid%'"
    )
    user.wait_for(lambda: entries(panel) == [["pruned", "Middling note"]])
    user.click(panel.table.viewport(), panel.table.visualRect(panel.model.index(0, 1)).center())
    assert (user.selected(), user.inspector().splitlines()[0]) == (["Middling note"], "Middling note")
    commit_from_another_process(notes.path, "UPDATE knowledge_items SET content = 'new' WHERE title LIKE 'Fresh%'")
    user.wait_for(lambda: sorted(user.column()) == ["Fresh café note", "Middling note"])
    assert user.selected() == ["Middling note"]


def test_opening_activity_leaves_the_selection_until_a_change_is_chosen(user, notes):
    user.open(notes.path).select("Middling note")
    rows, panel = user.column(), user.panel("Activity")
    user.panel("Findings")
    user.panel("Activity")
    assert (user.selected(), user.column()) == (["Middling note"], rows)
    user.press(Qt.Key.Key_Down)
    assert user.selected() == [entries(panel)[panel.table.currentIndex().row()][1]]


def test_a_change_that_was_seen_is_found_under_today_and_reverted(user, notes):
    panel = user.open(notes.path).panel("Activity")
    commit_from_another_process(
        notes.path, "UPDATE knowledge_items SET content = content || ' now' WHERE title LIKE 'Mid%'"
    )
    user.wait_for(lambda: ["changed", "Middling note"] in entries(panel))
    user.click(panel.seen)
    panel.period.setCurrentText("Today")
    user.wait_for(lambda: ["changed", "Middling note"] in entries(panel))
    assert not panel.revert.isEnabled()
    row = entries(panel).index(["changed", "Middling note"])
    user.click(panel.table.viewport(), panel.table.visualRect(panel.model.index(row, 1)).center())
    assert "Ebbscope noticed it" in panel.change.toPlainText()
    assert panel.change.find("now")
    assert panel.change.textCursor().charFormat().font().bold()
    user.click(panel.revert)
    user.apply()
    user.wait_for(lambda: "old text again" in panel.change.toPlainText())
    assert (panel.badge, notes.sql("SELECT 1 FROM knowledge_items WHERE content LIKE '% now'")) == ("0", [])


def test_what_the_agent_deletes_while_the_window_is_open_comes_back(user, notes):
    panel, before = user.open(notes.path).panel("Activity"), notes.table("knowledge_items")
    commit_from_another_process(notes.path, "DELETE FROM knowledge_items WHERE title LIKE 'Mid%'")
    user.wait_for(lambda: entries(panel)[0] == ["removed", "Middling note"])
    user.click(panel.table.viewport(), panel.table.visualRect(panel.model.index(0, 1)).center())
    user.click(panel.revert)
    user.apply()
    assert sorted(map(str, notes.table("knowledge_items"))) == sorted(map(str, before))


def test_a_loss_is_told_after_a_restart_until_it_has_been_seen(launch, tmp_path, monkeypatch):
    team = Wayneblacktea(tmp_path / "team.db")
    for number in range(10):
        team.knowledge(f"note {number}", age=20)

    def visit(look=False):
        user = launch().open(team.path)
        told = user.banner()
        if look:
            user.click(user.page.banner.offer)
            assert entries(user.page.panels["activity"])[0][0] == "removed"
        user.window.close()
        user.window.open_stores.wait_for_workers()
        return told

    assert visit() == ""
    monkeypatch.setattr("ebbscope.app.window.panels.activity.MAX_BACKGROUND_ITEMS", 2)
    team.sql("DELETE FROM knowledge_items WHERE title > 'note 3'")
    told = "6 of 10 items (60%) were pruned or removed since you last looked."
    assert [visit(), visit(look=True), visit()] == [told, told, ""]
