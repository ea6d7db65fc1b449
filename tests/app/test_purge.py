import base64
import re
import zlib
from contextlib import closing, suppress

import pytest

from ebbscope.app.services.session import Session
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.progress import Progress
from ebbscope.models.findings.purge import Purger
from support.database import AgentDatabase
from support.keys import files_that_hold, noise, token
from support.memcode import Memcode
from support.own import Own
from support.platforms import are_private
from support.processes import run
from support.wayneblacktea import Wayneblacktea

ERASE = "--erase-from-store"


def holders(home, secret):
    """The files that hold it anywhere: plain, in base64, or in any compressed stream, live or freed."""
    raw = secret.encode()
    forms = [raw, *(base64.b64encode(raw[shift:])[:20] for shift in range(3))]
    found = set()
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        layers = [content := path.read_bytes()]
        for start in re.finditer(b"\x78\x01", content):
            with suppress(zlib.error):
                layers.append(zlib.decompressobj().decompress(content[start.start() :]))
        found |= {path.name for layer in layers for form in forms if form in layer}
    return found


@pytest.fixture
def notes(tmp_path):
    return Wayneblacktea(tmp_path / "notes.db")


def test_the_bytes_go_and_only_that_item_loses_its_undo(capsys, notes, home):
    leak, other = notes.atom(f"Deploy with {token()}"), notes.atom("Harmless")
    run(capsys, "prune", notes.path, leak, other, "--apply")
    pruned, preview = notes.state(), run(capsys, "purge", notes.path)
    assert "gives up the undo of 1 item and the restore of 1 item" in preview.out
    assert holders(home, token()) == {"journal.db", "marks.db"}
    assert run(capsys, "purge", notes.path, "--apply", "--read-only").status == 1
    assert run(capsys, "purge", notes.path, "--apply", "--json").json["applied"]
    assert (holders(home, token()), notes.state()) == (set(), pruned)
    assert are_private(home.rglob("*.db"))
    assert run(capsys, "check", notes.path, "--json").json["findings"] == []
    assert [change["id"] for change in run(capsys, "undo", notes.path, "--json").json["changes"]] == [other]


def test_where_only_a_description_holds_it_undo_still_works(capsys, notes, home):
    leak, before = notes.knowledge(f"Deploy with {token()}"), notes.state()
    run(capsys, "prune", notes.path, leak, "--apply")
    assert "gives up no undo" in run(capsys, "purge", notes.path, "--apply").out
    assert holders(home, token()) == set()
    run(capsys, "undo", notes.path)
    assert notes.state() == before


def test_what_was_left_in_free_pages_goes_too(capsys, notes, home):
    run(capsys, "prune", notes.path, notes.atom("Harmless"), "--apply")
    marks = AgentDatabase(next(home.rglob("marks.db")))
    marks.script(
        f"PRAGMA secure_delete = OFF; INSERT INTO marks VALUES ('old', 'x', 0, '{f'{token()} ' * 500}');"
        "DELETE FROM marks WHERE mark = 'old';"
    )
    assert holders(home, token()) == {"marks.db"}
    run(capsys, "purge", notes.path, "--apply")
    assert holders(home, token()) == set()


def test_a_saved_rule_file_is_erased_and_its_step_with_it(capsys, tmp_path, home):
    project = Memcode(tmp_path / "shop")
    project.rule_file("team-notes", "Deploy on Fridays", slug="x")
    path = next(tmp_path.rglob("prefs/*.md"))
    path.write_text(f"# Deploy on Fridays\n\nwith {token()}\n")
    run(capsys, "prune", project.path, "--query", "Fridays", "--apply")
    assert holders(home, token()) == {"journal.db", "marks.db"}
    run(capsys, "purge", project.path, "--apply")
    assert (holders(home, token()), run(capsys, "history", project.path, "--json").json["steps"]) == (set(), [])


def test_a_password_that_only_its_key_gives_away_is_erased(capsys, tmp_path, home):
    store, password = Own(tmp_path / "own.db"), noise(24)
    store.close()
    run(capsys, "facts", store.path, "set", "shop", "db_password", password, "--apply")
    run(capsys, "facts", store.path, "delete", "shop", "db_password", "--apply")
    run(capsys, "purge", store.path, "--apply")
    assert holders(home, password) == set()


def test_a_purge_erases_only_what_was_previewed_and_waits_for_the_lock(capsys, notes, home, monkeypatch):
    monkeypatch.setattr("ebbscope.models.findings.purge.WRITE_TIMEOUT_SECONDS", 0.05)
    run(capsys, "prune", notes.path, notes.atom(token(1)), "--apply")
    with closing(Session(str(notes.path))) as session:
        purger = Purger(session.data_folder, session.marks)
        previewed = purger.copies(Progress())
        run(capsys, "prune", notes.path, notes.atom(token(2)), "--apply")
        with pytest.raises(Conflict):
            purger.purge(previewed, Progress())
        with session.data_folder.lock(0):
            assert "Another Ebbscope" in run(capsys, "purge", notes.path, "--apply").err
    assert holders(home, token(1)) == holders(home, token(2)) == {"journal.db", "marks.db"}


def test_copies_with_only_the_shape_of_a_key_keep_their_undo_until_asked(capsys, notes, home):
    call = f"call_{noise(24, 9)}"
    leak, harmless = notes.atom(f"Deploy with {token()}"), notes.atom(f"The tool answered {call}")
    run(capsys, "prune", notes.path, leak, harmless, "--apply")
    assert "Left alone: 2 copies" in run(capsys, "purge", notes.path).out
    result = run(capsys, "purge", notes.path, "--apply", "--json").json
    assert [result[key][0]["id"] for key in ("copies", "possible_keys")] == [leak, harmless]
    assert run(capsys, "check", notes.path, "--json").out.count("secret-in-journal") == 0
    assert [change["id"] for change in run(capsys, "undo", notes.path, "--json").json["changes"]] == [harmless]
    assert holders(home, call)
    run(capsys, "purge", notes.path, "--apply", "--possible-keys")
    assert holders(home, call) == set()


def test_an_id_with_the_shape_of_a_key_is_printed_and_is_no_copy(capsys, notes):
    for seed, words in enumerate((["list"], ["list", "--json"], ["prune", "--json"], ["prune"]), 60):
        item_id = notes.atom("Harmless", age=400, id=f"mem_{noise(24, seed)}")
        assert item_id in run(capsys, words[0], notes.path, *words[1:]).out
    run(capsys, "prune", notes.path, item_id, "--apply")
    assert run(capsys, "purge", notes.path, "--possible-keys", "--json").json["copies"] == []


def test_the_list_of_changes_prints_an_id_with_the_shape_of_a_key(capsys, notes):
    item_id = notes.atom("Harmless", age=0, id=f"mem_{noise(24, 60)}")
    assert item_id in run(capsys, "changes", notes.path).out


def test_a_key_that_was_edited_out_leaves_the_store_only_on_request(capsys, notes, tmp_path):
    item = notes.knowledge("Deploy", content=f"Push with {token()}")
    run(capsys, "edit", notes.path, item, "--content", "Push with the key in the vault", "--apply")
    rows = notes.state()
    assert "--erase-from-store" in run(capsys, "purge", notes.path, "--apply").err
    content = notes.path.read_bytes()
    assert "Rebuild the full-text index knowledge_items_fts" in run(capsys, "purge", notes.path, ERASE).out
    assert run(capsys, "purge", notes.path, ERASE, "--apply", "--read-only").status == 1
    assert (notes.path.read_bytes(), files_that_hold(tmp_path, token())) == (content, {"notes.db"})
    done = run(capsys, "purge", notes.path, ERASE, "--apply")
    assert (done.status, "transcripts" in done.out, "Not erased" in done.out) == (0, True, False)
    assert (files_that_hold(tmp_path, token()), notes.state()) == (set(), rows)
    assert len(notes.sql("SELECT rowid FROM knowledge_items_fts('vault')")) == 1


def test_erasing_names_the_rows_that_still_hold_a_secret(capsys, notes):
    live = notes.knowledge(f"Uses {token(1)}")
    pruned = notes.knowledge(f"Used {token(2)}", archived_at=notes.ago(1))
    run(capsys, "prune", notes.path, notes.atom(f"Deleted with {token(3)}"), "--apply")
    notes.knowledge(f"Answered call_{noise(24, 9)}")
    notes.script("CREATE TABLE settings (name TEXT PRIMARY KEY, password TEXT) WITHOUT ROWID")
    notes.insert("settings", {"name": "mail", "password": noise(20)})
    store = run(capsys, "purge", notes.path, ERASE, "--apply", "--json").json["store"]
    assert (store["live_ids"], store["pruned_ids"]) == ([live], [pruned])
    assert store["files"][0]["rows_with_secrets"] == {"knowledge_items": 2, "settings": 1}


def test_a_server_is_named_as_beyond_reach_and_is_not_erased_from(capsys, postgres):
    store = Own(postgres.new_database())
    store.close()
    assert "PostgreSQL's own files" in run(capsys, "purge", store.path).out
    refused = run(capsys, "purge", store.path, ERASE, "--apply")
    assert (refused.status, "only from a SQLite file" in refused.err) == (1, True)


def test_a_key_in_the_name_of_a_rule_file_is_masked(capsys, tmp_path):
    project = Memcode(tmp_path / "shop")
    project.preference(f"push with {token()}", ages=(3, 2, 1))
    (item,) = run(capsys, "list", project.path, "--json").json["items"]
    output = run(capsys, "promote", project.path, item["id"], "--apply").out
    output += run(capsys, "show", project.path, item["id"]).out + run(capsys, "list", project.path, "--json").out
    (name,) = (path.name for path in tmp_path.rglob("prefs/*.md"))
    assert token()[4:].lower() in name
    assert token()[4:14].lower() not in output.lower()
