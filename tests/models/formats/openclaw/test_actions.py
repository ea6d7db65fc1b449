import json
import subprocess
import sys
import time

import numpy as np
import pytest

from ebbscope.models.backends import agent_locks
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Intent
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.builtin.openclaw.backend import WorkspaceTransaction
from support.openclaw import named, sha256
from support.processes import run

MEMORY = "# Memory\n\n- Alpha <!-- trigger: first --> <!-- importance: 9 -->\n- Beta\n- Gamma\n"
NOTE = (
    "# Day\n\n## Garden\n- Prune the quince\n  - with loppers\n- Spread the mould\n\nA paragraph.\n\n## Car\n- Tyres\n"
)


@pytest.fixture
def note(claw):
    claw.write("MEMORY.md", MEMORY)
    claw.write(name := claw.note_name(9), NOTE)
    return name


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_trust_follows_unticking_the_agents_writes_undo_and_redo(claw, drive, start, line_end):
    claw.write("MEMORY.md", text := start + MEMORY.replace("\n", line_end))
    app, row = drive(claw), claw.trust("MEMORY.md")
    app.apply(app.plan("prune", *app.items()).only(np.array([True, False, True])))
    assert claw.trust("MEMORY.md") == row | {"fileHash": sha256(claw.read("MEMORY.md"))} != row
    claw.append("MEMORY.md", added := f"- Delta{line_end}")
    for move in (app.undo, app.redo, app.undo):
        assert move().count == 2 and claw.is_trusted("MEMORY.md")
    assert claw.read("MEMORY.md") == text + added


def test_trust_follows_an_agent_that_writes_after_the_preview(claw, note, drive):
    app = drive(claw)
    plan = app.plan("edit", named(app, "Alpha"), text="Omega")
    claw.append("MEMORY.md", "- Delta\n")
    app.apply(plan)
    assert claw.read("MEMORY.md") == MEMORY.replace("Alpha", "Omega") + "- Delta\n"
    assert claw.is_trusted("MEMORY.md")


def test_trust_is_never_given(claw, drive):
    claw.write("MEMORY.md", "- Old\n")
    claw.save("MEMORY.md", "- Stale\n- Stays\n")
    claw.write("USER.md", "- Outsider\n", origin="untrusted")
    claw.save("memory/plain.md", "- No row\n")
    app, stale = drive(claw), claw.trust("MEMORY.md")
    app.do("prune", *(named(app, text) for text in ("Stale", "Outsider", "No row")))
    assert (claw.trust("MEMORY.md"), claw.trust("memory/plain.md")) == (stale, None)
    assert claw.trust("USER.md")["originClass"] == "untrusted"


@pytest.mark.parametrize("in_undo", [False, True])
def test_trust_outlives_a_crash_between_the_file_and_the_database(claw, note, drive, monkeypatch, in_undo):
    app = drive(claw)
    plan = app.plan("prune", named(app, "Beta"))
    if in_undo:
        app.apply(plan)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(WorkspaceTransaction, "_update_trust_hash", lambda *_: sys.exit())
        app.undo() if in_undo else app.apply(plan)
    assert not claw.is_trusted("MEMORY.md")
    drive(claw).undo()
    assert claw.read("MEMORY.md") == MEMORY and claw.is_trusted("MEMORY.md")


@pytest.mark.parametrize("kind", ["file", "row"])
def test_the_agents_lock_is_respected_and_that_of_a_killed_ebbscope_is_cleared(claw, note, drive, monkeypatch, kind):
    monkeypatch.setattr(agent_locks, "TIMEOUT_SECONDS", 0.1)
    lock = claw.state_folder / "locks" / f"memory-promotion-{sha256(str(claw.path))}.lock"
    lock.parent.mkdir()

    def hold(value):
        return lock.write_text(json.dumps(value)) if kind == "file" else claw.put("short-term-locks", claw.key, value)

    app = drive(claw)
    hold({"pid": 1})
    with pytest.raises(EbbscopeError, match="holds the lock"):
        app.do("prune", named(app, "Beta"))
    assert claw.read("MEMORY.md") == MEMORY
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        hold({"ebbscope": [ended.pid, time.time()]})
    assert app.do("prune", named(app, "Beta")).count == 1
    assert not lock.exists() and not claw.values("short-term-locks")


def test_a_prune_takes_only_the_log_entries_about_nothing_else(claw, note, drive):
    own, shared = claw.recall(note, 6), claw.recall(note, 4, 6)
    app, log = drive(claw), claw.log()
    plan = app.plan("prune", item := named(app, "mould"))
    claw.database.sql("UPDATE plugin_state_entries SET created_at = 5")
    app.apply(plan)
    assert list(claw.log()) == [shared]
    app.do("restore", item)
    assert claw.log() == log and own in log
    assert claw.read(note) == NOTE and claw.is_trusted(note)


def test_undo_brings_the_text_back_when_the_agent_has_reused_the_key(claw, note, drive):
    claw.recall(note, 6)
    app = drive(claw)
    app.do("prune", named(app, "mould"))
    key = claw.recall(note, 6, snippet="Another line")
    assert app.undo().count == 1
    assert (claw.read(note), claw.log()[key]["snippet"]) == (NOTE, "Another line")


def test_a_promotion_has_one_heading_whichever_items_are_ticked(claw, note, drive, capsys):
    keys = [claw.recall(note, line) for line in (4, 6, 11)]
    app, log = drive(claw), claw.log()
    app.apply(app.plan("promote").only(np.array([False, True, True])))
    blank, heading, _, marker, copy, *rest = claw.read("MEMORY.md").removeprefix(MEMORY).splitlines()
    assert (blank, heading[:-12], len(rest)) == ("", "## Promoted From Short-Term Memory ", 2)
    assert marker == f"<!-- openclaw-memory-promotion:{keys[1]} -->"
    figures = f"[score=0.902 signals=5 recalls=5 avg=0.900 source={note}:6-6]"
    assert copy == f"- Spread the mould {figures} <!-- trigger: one, two, three --> <!-- importance: 9 -->"
    assert app.due("promote") == [named(app, "quince")] and claw.is_trusted("MEMORY.md")
    assert run(capsys, "check", claw.path, "--json").json["findings"] == []
    app.undo()
    assert (claw.read("MEMORY.md"), claw.log()) == (MEMORY, log)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_promotions_have_one_heading_in_a_step_with_other_actions(claw, note, drive, line_end):
    claw.write("MEMORY.md", memory := MEMORY.replace("\n", line_end))
    app = drive(claw)
    chosen = {"promote": ["quince", "mould", "Tyres"], "prune": ["Beta"]}
    intents = [Intent(action, app.keys_of([named(app, word) for word in words])) for action, words in chosen.items()]
    app.apply(app.session.plan_together("review", app.at, intents, Progress()))
    text = claw.read("MEMORY.md")
    assert (text.count("## Promoted"), text.count("openclaw-memory-promotion"), "Beta" in text) == (1, 3, False)
    app.undo()
    assert claw.read("MEMORY.md") == memory


def test_a_shared_entry_is_promoted_once_and_without_what_was_pruned(claw, note, drive):
    claw.recall(note, 4, 8)
    app = drive(claw)
    app.do("prune", named(app, "mould"))
    assert len(app.due("promote")) == 2 and app.do("promote").count == 1
    assert "\n- Prune the quince - with loppers A paragraph. [score=" in claw.read("MEMORY.md")


def test_an_item_that_the_copy_of_a_long_entry_lacks_gets_its_own(claw, drive):
    claw.save(name := claw.note_name(9), "".join(f"- Line {number} is {'long ' * 10}\n" for number in range(30)))
    claw.recall(name, 1, 30, snippet=" ".join(claw.read(name).split())[:700])
    app = drive(claw)
    item = named(app, "Line 29")
    assert app.do("promote").count == 1 and app.status(item) == "active"
    assert app.do("promote", item).count == 1 and app.status(item) == "promoted"


def test_an_item_of_an_untrusted_note_is_promoted_only_with_a_warning(claw, drive):
    claw.write(claw.note_name(1), "- From a forum\n", origin="untrusted")
    app = drive(claw)
    plan = app.plan("promote", *app.items())
    assert "distrusts" in plan.warnings[0] and plan.flags
    app.apply(plan)
    assert claw.read("MEMORY.md").startswith("# Long-Term Memory\n\n## Promoted")
    assert [item["status"] for item in app.listed()] == ["promoted", "promoted"]
    app.undo()
    assert not (claw.path / "MEMORY.md").exists()


def test_a_similar_entry_does_not_take_the_id_of_a_demoted_copy(claw, note, drive):
    claw.append("MEMORY.md", f"<!-- openclaw-memory-promotion:{claw.recall(note, 11)} -->\n- The copy of May\n")
    app = drive(claw)
    app.do("demote", demoted := named(app, "The copy"))
    claw.append("MEMORY.md", "- The copy of June\n")
    assert named(app, "of June") != demoted
    app.undo()
    assert named(app, "of May") == demoted


def test_a_demoted_copy_stays_out(claw, note, drive):
    key = claw.recall(note, 11)
    claw.append("MEMORY.md", f"<!-- openclaw-memory-promotion:{key} -->\n- The copy\n")
    app = drive(claw)
    outcome = app.do("demote", named(app, "The copy"), named(app, "Beta"), named(app, "Tyres"))
    assert (outcome.count, claw.read("MEMORY.md"), app.due("promote")) == (1, MEMORY, [])
    assert "promotedAt" in claw.log()[key]


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize("words", [["quince"], ["Tyres"], ["mould", "Tyres"], ["quince", "mould", "Tyres"]])
def test_the_earlier_log_is_changed_entry_by_entry(claw, note, drive, indent, words):
    entries = {word: claw.entry(note, line) for word, line in (("quince", 4), ("mould", 6), ("Tyres", 11))}
    name, text = "memory/.dreams/short-term-recall.json", json.dumps({"entries": entries}, indent=indent) + "\n"
    claw.save(name, text)
    app = drive(claw)
    ids = [named(app, word) for word in words]
    app.do("prune", *ids)
    assert json.loads(claw.read(name))["entries"] == {key: entries[key] for key in entries if key not in words}
    app.undo()
    app.do("promote", *ids)
    assert [key for key, entry in json.loads(claw.read(name))["entries"].items() if "promotedAt" in entry] == words
    app.undo()
    assert claw.read(name) == text


@pytest.mark.parametrize("words", ["quince", "mould", "A paragraph", "Tyres"])
def test_a_pinned_note_stops_fading_and_an_unpin_puts_it_back(claw, note, drive, words):
    app = drive(claw)
    app.do("pin", item := named(app, words))
    assert (app.items()[item]["file"], app.items()[item]["strength"]) == ("memory/pinned.md", 1)
    assert app.search("is:pinned") == [item] and claw.is_trusted(note)
    app.do("unpin", item)
    assert (claw.read(note), claw.read("memory/pinned.md").strip(), named(app, words)) == (NOTE, "", item)


def test_a_pinned_copy_leaves_its_section(claw, note, drive):
    claw.recall(note, 6)
    claw.recall(note, 11)
    app = drive(claw)
    app.do("promote")
    before, copy = claw.read("MEMORY.md"), app.search("kind:memory mould")[0]
    app.do("pin", copy)
    assert app.items()[copy]["section"].endswith("Pinned") and app.status(copy) == "promoted"
    app.do("unpin", copy)
    assert claw.read("MEMORY.md") == before and claw.is_trusted("MEMORY.md")


def test_a_pin_does_not_move_text_out_of_an_untrusted_note(claw, drive):
    claw.write(name := claw.note_name(1), "- From a forum\n", origin="untrusted")
    app = drive(claw)
    app.do("pin", *app.items())
    assert claw.read(name) == "- From a forum\n" and app.search("is:pinned")
