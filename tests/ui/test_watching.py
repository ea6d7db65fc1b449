import json
import shutil
import sqlite3
from contextlib import closing

from ebbscope.app.window.background import watcher
from ebbscope.models.backends import sqlite
from support.platforms import replaces_open_files
from support.processes import run_in_subprocess
from support.user import commit_from_another_process
from support.wayneblacktea import Wayneblacktea

ADD_NOTE = "INSERT INTO knowledge_items (id, title, created_at, importance) VALUES (?, ?, ?, 1)"


def top_text(user):
    table = user.page.table
    return table.items.index(table.rowAt(2), 1).data()


def test_a_commit_of_another_process_shows_without_losing_the_place(user, tmp_path):
    store = Wayneblacktea(tmp_path / "many.db")
    with store.transaction():
        for number in range(80):
            store.knowledge(f"note {number}", age=number)
    user.open(store.path).select("note 50")
    top = top_text(user)
    commit_from_another_process(store.path, ADD_NOTE, "new", "Newcomer", store.ago(0))
    user.wait_for(lambda: user.views()["All"] == "81")
    assert top_text(user) == top != "note 0"
    assert user.column()[0] == "Newcomer"
    assert user.selected() == ["note 50"]


def test_a_file_event_is_enough_without_polling(user, notes, monkeypatch):
    user.open(notes.path)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 3600)
    user.qtbot.wait(900)  # the poll that was under way runs out
    commit_from_another_process(notes.path, ADD_NOTE, "new", "Newcomer", notes.ago(0))
    user.wait_for(lambda: user.views()["All"] == "8")
    assert "Newcomer" in user.column()


def test_edited_text_shows_in_the_table_and_the_inspector(user, notes):
    user.open(notes.path).select("Middling note")
    commit_from_another_process(notes.path, "UPDATE knowledge_items SET title = 'Renamed' WHERE title LIKE 'Mid%'")
    user.wait_for(lambda: user.inspector().startswith("Renamed"))
    assert user.selected() == ["Renamed"]


def test_an_idle_store_causes_no_reload(user, notes, project, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.02)
    tabs = [user.open(path).tab for path in (notes.path, project.project)]
    snapshots = [tab.live.snapshot for tab in tabs]
    user.select("keep commits small")
    assert run_in_subprocess("list", notes.path).status == 0
    user.qtbot.wait(500)
    assert [tab.live.snapshot for tab in tabs] == snapshots


def test_a_rule_stays_selected_when_a_new_signal_changes_its_id(user, project):
    user.open(project.project).select("run the linter first")
    old_id = user.tab.inspector.item.detail.id
    payload = json.dumps({"text": "run the linter first please", "axis": "workflow", "strength": 0.5})
    insert = "INSERT INTO events (ts, kind, payload_json) VALUES (?, 'preference_signal', ?)"
    commit_from_another_process(project.file, insert, project.ago(0), payload)
    user.wait_for(lambda: "Signals (4)" in user.inspector())
    assert user.tab.inspector.item.detail.id != old_id
    assert user.selected() == ["run the linter first"]


def test_a_changed_rule_file_shows(user, project):
    user.open(project.project).select("keep commits small")
    (path,) = (project.path / "prefs").iterdir()
    path.write_text(path.read_text().replace("2.25", "7.50"))
    user.wait_for(lambda: "records the weight 7.50" in user.inspector())
    path.unlink()
    user.wait_for(lambda: user.views()["Never loaded"] == "1")


@replaces_open_files
def test_a_replaced_database_shows_and_the_selection_follows_the_id(user, notes, tmp_path):
    other = Wayneblacktea(tmp_path / "other.db")
    other.knowledge("Only here", id="first")
    other.knowledge("Same item", id=notes.sql("SELECT id FROM knowledge_items WHERE title LIKE 'Fresh%'")[0]["id"])
    user.open(notes.path).select("Fresh café note")
    other.path.replace(notes.path)
    user.wait_for(lambda: user.views()["All"] == "2")
    assert user.selected() == ["Same item"]


@replaces_open_files
def test_a_store_that_vanishes_says_so_and_comes_back(user, notes, project, tmp_path):
    for path, text in ((notes.path, "Middling note"), (project.path, "keep commits small")):
        user.open(path).select(text)
        shutil.move(path, tmp_path / "away")
        user.wait_for(lambda: "is gone" in user.banner())
        assert user.window.status.health.text() == "Cannot be read"
        assert not user.tool("prune").isEnabled()
        shutil.move(tmp_path / "away", path)
        user.wait_for(lambda: not user.banner())
        assert user.selected() == [text]
        assert user.tool("prune").isEnabled()


@replaces_open_files
def test_a_store_that_is_gone_says_what_is_shown_and_what_happens_next(user, notes, tmp_path):
    user.open(notes.path)
    notes.path.rename(tmp_path / "elsewhere.db")
    user.wait_for(lambda: "is gone" in user.banner())
    assert user.banner().endswith("The table shows what was last read. Ebbscope keeps trying to read the store.")


def test_a_locked_store_says_so_and_carries_on(user, notes, monkeypatch):
    monkeypatch.setattr(sqlite, "READ_TIMEOUT_SECONDS", 0.05)
    notes.sql("PRAGMA journal_mode = DELETE")
    user.open(notes.path)
    with closing(sqlite3.connect(notes.path, isolation_level=None)) as host:
        host.execute("BEGIN EXCLUSIVE")
        user.qtbot.waitUntil(lambda: "locked by another program" in user.banner(), timeout=20_000)
    user.wait_for(lambda: not user.banner())
    assert len(user.column()) == 7


def test_an_action_on_the_command_line_can_be_undone_in_the_window(user, notes):
    before = notes.state()
    user.open(notes.path)
    assert run_in_subprocess("prune", notes.path, "--apply").status == 0
    user.wait_for(lambda: user.tool("undo").isEnabled() and not user.banner())
    assert user.views()["Prune due"] == "0"
    user.use("undo")
    assert notes.state() == before


def test_an_interrupted_action_is_reported_and_taken_back(user, notes):
    before = notes.state()
    die = "import os\nfrom ebbscope.models.changes.journal import Journal\nJournal.finish = lambda *_: os._exit(9)"
    assert run_in_subprocess("prune", notes.path, "--apply", before=die).status == 9
    user.open(notes.path)
    assert notes.state() != before
    assert "interrupted" in user.banner()
    assert not user.tool("prune").isEnabled()
    user.click(user.page.banner.offer)
    assert notes.state() == before
    assert user.banner() == ""
