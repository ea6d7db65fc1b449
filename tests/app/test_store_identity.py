"""A history stays with its own store, wherever that goes and whatever takes its place."""

import shutil
import threading
from types import SimpleNamespace

import pytest

from ebbscope.app.services import store_identity
from ebbscope.app.services.store_identity import IdentityCheck
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.item_sample import compare
from ebbscope.models.detection.place import file_id
from support.custom_database import DELETING_PROFILE, CustomDatabase
from support.memcode import Memcode
from support.on_postgres import Facts
from support.platforms import replaces_open_files
from support.processes import run


def make_notes(path, subject="garden", made=1_700_000_000):
    path.parent.mkdir(exist_ok=True)
    store = CustomDatabase(path, "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, made INTEGER)")
    for number in range(1, 7):
        store.insert("notes", {"body": f"Fact {number} about the {subject}", "made": made + number})
    store.describe(DELETING_PROFILE)
    return store


def ids_in(path):
    return [row["id"] for row in CustomDatabase(path, "").sql("SELECT id FROM notes")]


@pytest.fixture
def ebbscope(capsys):
    return lambda *words: run(capsys, *words)


@pytest.fixture
def used(tmp_path, ebbscope):
    """The path of a store in which note 1 is pinned, note 2 is pruned and a view is saved."""
    path = make_notes(tmp_path / "project" / "notes.db").path
    shutil.copytree(path.parent, tmp_path / "template")
    assert ebbscope("pin", path, "1", "--apply").status == ebbscope("prune", path, "2", "--apply").status == 0
    assert ebbscope("views", path, "--save", "old", "--query", "age>9d").status == 0
    return path


def history_of(ebbscope, path):
    pinned = ebbscope("list", path, "--query", "is:pinned", "--json").json["items"]
    steps, views = (ebbscope(command, path, "--json").json for command in ("history", "views"))
    return [item["id"] for item in pinned], len(steps["steps"]), len(views["views"])


WHOLE, NONE = (["1"], 2, 1), ([], 0, 0)


def assert_asks(ebbscope, path):
    before = ids_in(path)
    assert "--same-store" in ebbscope("list", path).err and "--same-store" in ebbscope("history", path).err
    for words in (("prune", "--query", "fact", "--apply"), ("undo",), ("pin", "3", "--apply")):
        refused = ebbscope(words[0], path, *words[1:])
        assert (refused.status, "--other-store" in refused.err) == (1, True)
    assert ids_in(path) == before


@pytest.mark.parametrize("renamed", ["folder", "file"])
def test_the_history_follows_a_rename(used, ebbscope, renamed):
    if renamed == "folder":
        moved = used.parent.rename(used.parent.with_name("new name")) / used.name
    else:
        moved = used.rename(used.with_name("other.db"))
    assert history_of(ebbscope, moved) == WHOLE
    assert (ebbscope("undo", moved).status, ids_in(moved)) == (0, [1, 2, 3, 4, 5, 6])


def test_two_stores_that_change_places_keep_their_own_histories(used, tmp_path, ebbscope):
    other = make_notes(tmp_path / "other" / "notes.db", "kitchen").path
    ebbscope("pin", other, "5", "--apply")
    used.rename(tmp_path / "aside.db")
    other.rename(used)
    (tmp_path / "aside.db").rename(other)
    assert (history_of(ebbscope, used), history_of(ebbscope, other)) == ((["5"], 1, 0), WHOLE)


def test_another_store_at_the_old_path_starts_afresh_and_the_first_keeps_its_history(used, tmp_path, ebbscope):
    moved = used.rename(tmp_path / "moved.db")
    make_notes(used, "kitchen", made=1_600_000_000).sql("DELETE FROM notes WHERE id = 2")
    assert (ebbscope("undo", used).out, ids_in(used)) == ("There is nothing to undo.\n", [1, 3, 4, 5, 6])
    assert len(ebbscope("list", used, "--all", "--json").json["items"]) == 5
    assert (history_of(ebbscope, used), history_of(ebbscope, moved)) == (NONE, WHOLE)


def test_a_store_that_is_written_over_in_place_is_asked_about(used, tmp_path, ebbscope):
    backup = shutil.copy(used, tmp_path / "backup.db")
    shutil.copyfile(make_notes(tmp_path / "other.db", "kitchen").path, used)
    assert_asks(ebbscope, used)
    assert ebbscope("history", used, "--other-store").status == 0
    assert history_of(ebbscope, used) == NONE
    assert ebbscope("history", backup, "--same-store").status == 0
    assert history_of(ebbscope, backup) == WHOLE


def test_a_copy_beside_its_original_has_no_history_and_takes_none(used, tmp_path, ebbscope):
    copy = shutil.copytree(used.parent, tmp_path / "copy") / used.name
    assert ebbscope("prune", copy, "3", "--apply").status == 0
    assert (history_of(ebbscope, copy), history_of(ebbscope, used)) == (([], 1, 0), WHOLE)


@pytest.mark.parametrize(("answer", "history"), [("--same-store", WHOLE), ("--other-store", NONE)])
def test_a_move_to_another_disk_is_asked_about_once(used, tmp_path, ebbscope, answer, history):
    copy = shutil.copytree(used.parent, tmp_path / "other disk") / used.name
    assert history_of(ebbscope, copy) == NONE
    shutil.rmtree(used.parent)
    assert_asks(ebbscope, copy)
    assert ebbscope("history", copy, answer).status == 0
    assert history_of(ebbscope, copy) == history
    assert ebbscope("prune", copy, "3", "4", "--apply").status == 0


def test_a_clone_that_is_equal_to_the_byte_does_not_get_the_edits_of_the_one_it_replaces(used, tmp_path, ebbscope):
    moved = used.parent.rename(tmp_path / "first clone")
    shutil.copytree(moved, used.parent)
    assert_asks(ebbscope, used)
    assert history_of(ebbscope, moved / used.name) == WHOLE
    assert history_of(ebbscope, used) == NONE


def test_a_fresh_copy_of_a_template_is_not_taken_for_a_deleted_earlier_one(used, tmp_path, ebbscope):
    shutil.rmtree(used.parent)
    fresh = shutil.copytree(tmp_path / "template", tmp_path / "second run") / used.name
    assert ebbscope("prune", fresh, "--query", "fact", "--apply").status == 0


@pytest.mark.parametrize("migration", ["SELECT 1", "UPDATE notes SET body = body || '.'"])
def test_a_store_that_is_rewritten_under_its_name_is_asked_about(used, ebbscope, migration):
    compacted = used.with_name("compacted.db")
    CustomDatabase(used, "").sql(migration)
    CustomDatabase(used, "").sql("VACUUM INTO ?", str(compacted))
    compacted.replace(used)
    assert_asks(ebbscope, used)
    assert ebbscope("history", used, "--same-store").err == ""
    assert history_of(ebbscope, used) == WHOLE


def test_a_copy_in_the_place_of_a_file_that_has_moved_away_leaves_it_its_history(used, tmp_path, ebbscope):
    moved = used.rename(tmp_path / "archived.db")
    shutil.copy(moved, used)
    assert_asks(ebbscope, used)
    assert (history_of(ebbscope, moved), history_of(ebbscope, used)) == (WHOLE, NONE)


def test_a_copy_is_asked_about_once_another_store_has_replaced_its_original(used, tmp_path, ebbscope):
    copy = shutil.copy(used, tmp_path / "archived.db")
    used.unlink()
    make_notes(used, "kitchen", made=1_600_000_000)
    assert_asks(ebbscope, copy)


def test_a_reused_number_does_not_hide_a_move_to_another_disk(used, tmp_path, ebbscope):
    CustomDatabase(used, "").insert("notes", {"id": 2, "body": "Something new", "made": 1_800_000_000})
    copy = shutil.copytree(used.parent, tmp_path / "other disk") / used.name
    shutil.rmtree(used.parent)
    assert_asks(ebbscope, copy)


@pytest.mark.parametrize(("pruned", "rows"), [("3", "id > 0"), ("fact", "id < 6")], ids=["empty", "all pruned"])
def test_a_store_with_nothing_to_know_it_by_is_asked_about_when_it_is_written_over(
    used, tmp_path, ebbscope, pruned, rows
):
    ebbscope("unpin", used, "1", "--apply")
    ebbscope("prune", used, "--query", pruned, "--apply")
    other = make_notes(tmp_path / "other.db", "kitchen", made=1_600_000_000)
    other.sql(f"DELETE FROM notes WHERE {rows}")
    shutil.copyfile(other.path, used)
    assert ebbscope("undo", used).status == 1


def test_a_store_whose_items_were_all_pruned_raises_no_doubt_about_itself_or_others(used, tmp_path, ebbscope):
    ebbscope("unpin", used, "1", "--apply")
    for _ in range(2):
        assert ebbscope("prune", used, "--query", "fact", "--apply").status == ebbscope("undo", used).status == 0
    ebbscope("prune", used, "--query", "fact", "--apply")
    shutil.rmtree(used.parent)
    other = make_notes(tmp_path / "other" / used.name, "kitchen").path
    assert ebbscope("prune", other, "3", "4", "--apply").status == 0


def test_the_rewording_of_the_last_item_raises_no_doubt(used, ebbscope):
    ebbscope("prune", used, "--query", "fact", "--apply")
    CustomDatabase(used, "").sql("UPDATE notes SET body = 'Reworded'")
    assert ebbscope("undo", used).status == 0


def test_the_history_outlasts_a_gradual_change_of_every_item(used, ebbscope):
    store = CustomDatabase(used, "")
    for number in range(3, 7):
        store.sql("UPDATE notes SET body = 'Reworded ' || id WHERE id = ?", number)
        assert history_of(ebbscope, used) == WHOLE


def test_another_profile_for_the_same_file_raises_no_doubt(used, ebbscope):
    CustomDatabase(used, "").describe(DELETING_PROFILE.replace('text = "body"', 'text = "upper(body)"'))
    assert history_of(ebbscope, used) == WHOLE
    assert ebbscope("undo", used).status == 0


def test_two_names_for_one_file_share_one_history(used, ebbscope):
    """A hard link stands in for a path in another case, which only some file systems have."""
    link = used.with_name("NOTES-link.db")
    link.hardlink_to(used)
    assert ebbscope("pin", link, "3", "--apply").status == 0
    assert history_of(ebbscope, used) == history_of(ebbscope, link) == (["1", "3"], 3, 1)


def test_a_new_file_is_not_taken_for_the_deleted_one_whose_inode_it_may_get(tmp_path):
    path = tmp_path / "file"
    path.touch()
    first = file_id(str(path))
    if "born" not in first:
        pytest.skip("this file system does not record when a file was made")
    made = path.stat().st_mtime_ns
    while path.stat().st_mtime_ns == made:  # the file system's clock moves in ticks
        path.unlink()
        path.touch()
    assert file_id(str(path)) != first


def test_a_folder_store_is_followed_and_its_clone_is_not(tmp_path, ebbscope):
    project = Memcode(tmp_path / "shop")
    rule = project.confirmed("keep commits small")
    project.confirmed("run the linter first")
    ebbscope("prune", tmp_path / "shop", rule, "--apply")
    clone = shutil.copytree(tmp_path / "shop", tmp_path / "clone")
    assert ebbscope("undo", clone).out == "There is nothing to undo.\n"
    moved = (tmp_path / "shop").rename(tmp_path / "moved")
    assert [change["id"] for change in ebbscope("undo", moved, "--json").json["changes"]] == [rule]


@replaces_open_files
def test_a_plan_is_not_applied_to_a_file_that_has_taken_the_place_of_the_previewed_one(used, tmp_path, drive):
    app = drive(SimpleNamespace(path=used, now=1_750_000_000_000_000))
    plan = app.plan("prune", "3")
    shutil.copy(used, tmp_path / "clone.db").replace(used)
    with pytest.raises(Conflict, match="Another file"):
        app.apply(plan)


def test_answering_when_nothing_was_asked_is_refused(used, ebbscope):
    assert ebbscope("history", used, "--other-store").status == 1
    assert history_of(ebbscope, used) == WHOLE


@pytest.fixture
def facts(postgres, ebbscope):
    store = Facts(postgres.new_database())
    for key in ("editor", "shell", "city"):
        store.add("shop", key, f"the {key}")
    assert ebbscope("facts", store.path, "delete", "shop", "city", "--apply").status == 0
    return store


def test_two_addresses_of_one_server_share_one_history(facts, ebbscope):
    assert ebbscope("undo", facts.path.replace("127.0.0.1", "localhost"), "--json").json["applied"]
    assert [step["in_effect"] for step in ebbscope("history", facts.path, "--json").json["steps"]] == [0]


def test_a_table_that_is_made_anew_with_other_rows_gets_no_edits(facts, ebbscope):
    facts.sql("DROP TABLE project_memory")
    other = Facts(facts.path)
    other.add("blog", "theme")
    assert ebbscope("undo", facts.path).out == "There is nothing to undo.\n"
    assert other.values("shop") == {}


def test_a_write_on_another_thread_waits_for_the_check_that_is_under_way(used, drive, monkeypatch):
    session = drive(SimpleNamespace(path=used, now=1_750_000_000_000_000)).session
    doubt_own, writers = IdentityCheck._doubt_own, []

    def while_another_thread_writes(*arguments):
        writers.append(threading.Thread(target=session.prepare_own_write))
        writers[0].start()
        writers[0].join(0.1)
        assert writers[0].is_alive()
        return doubt_own(*arguments)

    monkeypatch.setattr(IdentityCheck, "_doubt_own", while_another_thread_writes)
    session.snapshot(Progress())
    writers[0].join()


def test_a_reload_compares_the_sample_once(tmp_path, drive, monkeypatch):
    notes, comparisons = make_notes(tmp_path / "notes.db"), []
    app = drive(notes)
    app.do("pin", "1")
    app.snapshot()
    monkeypatch.setattr(store_identity, "compare", lambda *given: comparisons.append(given) or compare(*given))
    notes.insert("notes", {"body": "One more"})
    assert len(app.snapshot()) == 7
    assert len(comparisons) == 1


def test_the_history_of_a_store_that_cannot_be_read_is_listed_with_a_warning(tmp_path, ebbscope):
    agent = Memcode(tmp_path)
    agent.preference("Always run the linter first")
    (item,) = ebbscope("list", agent.path, "--json").json["items"]
    ebbscope("pin", agent.path, item["id"], "--apply")
    agent.script("DROP TABLE IF EXISTS preference_candidates; CREATE TABLE preference_candidates AS SELECT 1 AS other")
    listed = ebbscope("history", agent.path, "--json")
    assert len(listed.json["steps"]) == 1
    assert "The store cannot be read" in listed.err
    assert "is not memcode's" in listed.err
