import base64
import re
import zlib
from contextlib import closing, suppress

import pytest

from ebbscope.app.session import Session
from ebbscope.models.errors import Conflict
from ebbscope.models.findings.purge import Purger
from ebbscope.models.progress import Progress
from support.database import HostDatabase
from support.keys import noise, token
from support.memcode import Memcode
from support.own import Own
from support.processes import run
from support.wayneblacktea import Wayneblacktea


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
    assert {path.stat().st_mode & 0o077 for path in home.rglob("*.db")} == {0}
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
    marks = HostDatabase(next(home.rglob("marks.db")))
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
    run(capsys, "prune", project.path, "team-notes", "--apply")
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
    monkeypatch.setattr("ebbscope.models.findings.purge.WRITE_PATIENCE_SECONDS", 0.05)
    run(capsys, "prune", notes.path, notes.atom(token(1)), "--apply")
    with closing(Session(str(notes.path))) as session:
        purger = Purger(session.records, session.marks)
        previewed = purger.copies(Progress())
        run(capsys, "prune", notes.path, notes.atom(token(2)), "--apply")
        with pytest.raises(Conflict):
            purger.purge(previewed, Progress())
        with session.records.lock(0):
            assert "Another Ebbscope" in run(capsys, "purge", notes.path, "--apply").err
    assert holders(home, token(1)) == holders(home, token(2)) == {"journal.db", "marks.db"}
