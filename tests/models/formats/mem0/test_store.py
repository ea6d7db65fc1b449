"""mem0's Qdrant folder: finding it, reading it, and changing it only while mem0 is stopped."""

import hashlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ebbscope.models.backends.agent_locks import system_lock
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import from_datetime
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.builtin.mem0 import layout, reader
from ebbscope.models.formats.builtin.mem0.inert_pickle import load
from ebbscope.models.formats.builtin.mem0.point import decode
from support.keys import files_that_hold, token
from support.platforms import replaces_open_files
from support.processes import run
from support.vector_stores import History, Qdrant, memory_id, payload, pickled_point

pytestmark = pytest.mark.usefixtures("no_pauses")


@pytest.fixture
def store(tmp_path):
    return Qdrant(tmp_path / "project" / "qdrant")


def texts(capsys, path, *words):
    return [item["text"] for item in run(capsys, "list", path, *words, "--json").json["items"]]


def findings(capsys, store, code):
    return [found for found in run(capsys, "check", store.path, "--json").json["findings"] if found["code"] == code]


def test_only_memories_are_listed_from_every_collection(store, drive):
    store.add("Likes tea", topic="drinks")
    store.add("Ships on Tuesday", collection="work_entities", user_id=None, agent_id="builder")
    store.put("e", pickled_point("e", {"data": "Tea", "entity_type": "PROPER"}), "mem0_entities")
    store.put(1, pickled_point(1, {"page_content": "A document"}), "langchain")
    app = drive(store)
    assert [(item["text"], item["collection"], item["user_id"], item["agent_id"]) for item in app.listed()] == [
        ("Likes tea", "mem0", "dana", None),
        ("Ships on Tuesday", "work_entities", None, "builder"),
    ]
    assert app.search("drinks") == app.search("user_id:dana") == [memory_id("Likes tea")]
    assert app.problems() == "Left out 1 record of the collection langchain that mem0 did not write."


@pytest.mark.parametrize("part", ["..", "meta.json", "collection", "collection/mem0", "collection/mem0/storage.sqlite"])
def test_a_part_of_the_store_or_the_folder_above_opens_it(store, capsys, part):
    store.add("Likes tea")
    assert texts(capsys, store.path / part) == ["Likes tea"]


def test_find_lists_the_default_store_and_one_nearby_but_not_that_of_telemetry(store, capsys, monkeypatch):
    default = Qdrant(layout.TEMPORARY_FOLDER / "qdrant")
    Qdrant(Path.home() / ".mem0" / "migrations_qdrant")
    monkeypatch.chdir(store.path.parent)
    found = [found["path"] for found in run(capsys, "find", "--json").json["stores"] if found["format"] == "mem0"]
    assert found == [str(store.path), str(default.path)]
    assert "may empty" in run(capsys, "list", default.path).err


def test_a_memory_is_in_use_until_its_last_day_has_ended(store, capsys):
    store.add("Permit", expiration_date="2030-01-15")
    store.add("Odd date", expiration_date="soon")
    assert texts(capsys, store.path, "--at", "2030-01-15T23:59:59Z") == ["Permit", "Odd date"]
    assert texts(capsys, store.path, "--at", "2030-01-16T00:00:00Z") == ["Odd date"]


def test_an_expired_memory_can_be_deleted_but_not_restored(store, drive):
    expired, app = store.add("Permit", expiration_date="2020-01-15"), drive(store)
    assert "has expired" in app.plan("restore", expired).skipped[0].reason
    app.do("prune", expired)
    assert store.rows() == {"mem0": []}


def test_copies_count_only_within_one_collection_and_scope(store, capsys):
    text = "Is allergic to peanuts"
    copies = {store.add(text, "a", role="user"), store.add(text, "b", attributed_to="user", created_at="2026-04-01")}
    for name, others in enumerate([{"user_id": "lee"}, {"run_id": "1"}, {"collection": "other"}]):
        store.add(text, str(name), role="user", **others)
    assert [set(found["ids"]) for found in findings(capsys, store, "duplicate")] == [copies]


def test_the_history_that_knows_most_memories_is_the_evidence(store, drive):
    moved, other = store.add("Lives in Lisbon"), store.add("Likes tea")
    History(store.path.parent / "history.db").log(other, None, "Likes tea")
    history = History(Path.home() / ".mem0" / "history.db")
    history.log(other, None, "Likes tea")
    history.log(moved, None, "Lives in Porto")
    history.log(moved, "Lives in Porto", "Lives in Lisbon", "2026-05-01T00:00:00-07:00")
    history.log("of a lost store", None, "Plays the cello")
    app = drive(store)
    (group,) = app.detail(moved).evidence
    assert ([entry.text for entry in group.entries], len(app.items())) == (["Lives in Porto", "Lives in Lisbon"], 2)
    assert group.entries[1].at == from_datetime(datetime(2026, 5, 1, 7, tzinfo=UTC))
    assert str(history.file) in group.note


def test_the_user_can_name_the_history_and_a_bad_one_hides_nothing(store, drive, tmp_path, monkeypatch):
    tea = store.add("Likes tea")
    (store.path / "history.db").write_text("Not a database")
    assert "without their history" in drive(store).problems()
    monkeypatch.setenv("EBBSCOPE_MEM0_HISTORY", str(tmp_path / "log.sqlite"))
    app = drive(store)
    assert "not a mem0 history" in app.problems()
    History(tmp_path / "log.sqlite").log(tea, None, "Likes tea")
    assert (app.problems(), len(app.detail(tea).evidence[0].entries)) == ("", 1)


def test_a_history_leads_to_its_store_and_is_never_listed_itself(store, capsys):
    history = History(store.path.parent / "history.db")
    history.log("of a lost store", None, "Plays the cello")
    tea = store.add("Likes tea")
    assert "log of changes, and not its store" in run(capsys, "list", history.file).err
    history.log(tea, None, "Likes tea")
    assert texts(capsys, history.file) == ["Likes tea"]


def test_a_bad_row_or_collection_costs_only_itself(store, drive):
    store.add("Likes tea")
    store.put("cut", pickled_point("cut", payload("Cut"))[:40])
    store.put("text", "not a blob")
    store.collection("broken").file.write_text("Not a database")
    Qdrant(store.path.parent / "elsewhere").add("Is outside")
    (store.path / "meta.json").write_text(
        '{"collections": {"mem0": {}, "broken": {}, "../../elsewhere/collection/mem0": {}, "\\u0000": {}}}'
    )
    app = drive(store)
    assert [item["text"] for item in app.listed()] == ["Likes tea"]
    for words in ("(damaged)", "row 2 of mem0", "row 3 of mem0", "is not a SQLite database", "leads out"):
        assert words in app.problems()


@pytest.mark.parametrize(
    ("file", "cause"), [("meta.json", "not JSON"), ("collection/mem0/storage.sqlite", "not a SQL")]
)
def test_a_store_that_cannot_be_read_is_not_shown_as_empty(store, capsys, file, cause):
    (store.path / file).write_text("{ cut short")
    done = run(capsys, "list", store.path)
    assert (done.status, cause in done.err) == (1, True)


def test_nothing_is_written_while_mem0_holds_its_lock(store, drive):
    tea, dog, app = store.add("Likes tea"), store.add("Has a dog"), drive(store)
    app.do("prune", tea)
    before = store.rows()
    with system_lock(store.path / ".lock"):
        for write in (lambda: app.do("prune", dog), lambda: app.do("edit", dog, text="New"), app.undo):
            with pytest.raises(EbbscopeError, match="Stop that program"):
                write()
    assert (store.rows(), len(app.history().steps)) == (before, 1)
    assert app.undo().count == 1


def test_the_last_row_of_an_id_counts_and_a_prune_takes_them_all(store, drive):
    one = memory_id("one")
    for protocol, text in ((5, "Outdated"), (4, "Current")):
        store.put(one, pickled_point(one, payload(text)), protocol=protocol)
    app = drive(store)
    app.do("prune", one)
    assert store.rows() == {"mem0": []}
    app.do("restore", one)
    assert [item["text"] for item in app.listed()] == ["Current"]


def test_one_id_in_two_collections_names_two_memories_also_after_a_prune(store, drive):
    tea, app = store.add("Likes tea"), drive(store)
    app.do("pin", store.add("Has a dog"))
    store.add("Likes tea", collection="added later")
    before, first, second = store.rows(), f"mem0/{tea}", f"added later/{tea}"
    app.do("prune", first)
    assert (app.status(first), app.status(second)) == ("pruned", "active")
    app.undo()
    app.do("prune", first, second)
    app.undo()
    assert store.rows() == before


@replaces_open_files
def test_undo_refuses_a_memory_whose_collection_is_gone(store, drive):
    store.add("Has a dog")
    tea, app = store.add("Likes tea", collection="other"), drive(store)
    app.do("prune", tea)
    shutil.rmtree(store.path / "collection" / "other")
    (store.path / "meta.json").write_text('{"collections": {"mem0": {}}}')
    assert "collection has been deleted" in app.undo().skipped[0].reason


def test_an_edit_changes_the_text_and_its_hash_and_keeps_the_vector(store, drive):
    drive(store).do("edit", store.add("Likes tea", topic="drinks"), text="Likes café ☕")
    fields = load(store.rows()["mem0"][0]["point"]).state["__dict__"]
    assert fields["vector"] == {"": [0.5, 0.25]}
    assert fields["payload"] == payload("Likes café ☕", topic="drinks", text_lemmatized="Likes café ☕")
    assert fields["payload"]["hash"] == hashlib.md5("Likes café ☕".encode()).hexdigest()


@pytest.mark.parametrize("removal", [("prune",), ("edit", "--text", "Has a key")])
def test_a_purge_leaves_a_secret_only_in_the_history_and_the_check_says_so(store, capsys, home, removal):
    history = History(store.path.parent / "history.db")
    history.log(store.add("Likes tea"), None, "Likes tea")
    text = f"{token()} is the key to deploy with"  # The pickle has its length, which is a letter, just before it.
    leak = store.add(text)
    history.log(leak, None, text)
    assert [found["ids"] for found in findings(capsys, store, "secret")] == [[leak]]
    assert run(capsys, removal[0], store.path, leak, *removal[1:], "--apply").status == 0
    with system_lock(store.path / ".lock"):
        assert "Stop that program" in run(capsys, "purge", store.path, "--erase-from-store", "--apply").err
    assert run(capsys, "purge", store.path, "--erase-from-store", "--apply").status == 0
    assert files_that_hold(home, token()) | files_that_hold(store.path.parent, token()) == {"history.db"}
    assert "1 row of mem0's history" in findings(capsys, store, "secret-in-history")[0]["message"]


def test_a_large_store_hands_over_its_first_rows_early(store, drive, monkeypatch):
    monkeypatch.setattr(reader, "_FIRST_ROWS", 2)
    store.put("cut", b"")
    for text in "abc":
        store.add(text)
    early = []
    whole = drive(store).session.snapshot(Progress(), first_rows=early.append)
    assert [(snapshot.keys.tolist(), snapshot.complete) for snapshot in early] == [(whole.keys[:1].tolist(), False)]


def test_a_backup_of_one_file_is_refused(store, capsys, tmp_path):
    assert "copy the folder" in run(capsys, "backup", store.path, tmp_path / "copy.db").err


def test_the_fix_of_a_secret_keeps_the_rest_of_the_memory(store, capsys):
    store.add(f"Deploys with {token()} on Tuesdays")
    assert run(capsys, "check", store.path, "--mend", "secret", "--apply").status == 0
    (text,) = texts(capsys, store.path, "--reveal")
    assert (text.startswith("Deploys with"), text.endswith("on Tuesdays"), token() in text) == (True, True, False)


def test_a_secret_in_the_metadata_is_redacted_and_the_memory_stays(store, capsys, home):
    def add(first, second):
        store.add("Likes tea", note=first, links={"all": [2, f'"{second}"']})
        ((row,),) = store.rows().values()
        return decode(row["point"])

    redacted, _, before = add("ghp_[redacted]", "ghp_[redacted]"), add(token(), token(1)), store.rows()
    assert run(capsys, "check", store.path, "--mend", "all", "--apply").status == 0
    assert [decode(row["point"]) for row in store.rows()["mem0"]] == [redacted]
    assert (run(capsys, "undo", store.path).status, store.rows()) == (0, before)
    assert run(capsys, "purge", store.path, "--apply").status == 0
    assert files_that_hold(home, token()) == set()
