import pytest

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Intent
from ebbscope.models.core.progress import Progress
from support.memento import Memento
from support.processes import run
from support.wayneblacktea import Wayneblacktea


@pytest.fixture
def team(tmp_path):
    store = Wayneblacktea(tmp_path / "team.db")
    store.old, store.older = store.atom("old", age=100), store.atom("older", age=200)
    return store


def test_an_id_of_more_digits_than_any_number_can_be_kept(team, drive):
    team.sql("UPDATE memory_atoms SET id = ? WHERE id = ?", digits := "9" * 5000, team.old)
    app = drive(team)
    app.do("keep", digits)
    assert app.snapshot().protected(app.at)[app.row(digits)]


def test_a_pin_keeps_an_item_out_of_every_bulk_action(team, capsys):
    assert run(capsys, "pin", team.path, team.old, "--apply").out.endswith(
        "Pinned 1 item. `ebbscope undo` takes it back.\n"
    )
    for choice in ([], [team.old, team.older], ["--query", "old"]):
        plan = run(capsys, "prune", team.path, *choice, "--json").json
        assert [it["id"] for it in plan["changes"]] == [team.older]
        assert [(it["id"], it["reason"]) for it in plan["skipped"]] == [(team.old, "It is pinned.")]
    assert run(capsys, "prune", team.path, "--query", team.old, "--json").json["changes"] == []
    alone = run(capsys, "prune", team.path, team.old, "--json").json
    assert (len(alone["changes"]), "pinned" in " ".join(alone["warnings"])) == (1, True)


def test_pins_are_steps_like_any_other(team, drive):
    app = drive(team)
    app.do("pin", team.old)
    assert [it.reason for it in app.plan("pin", team.old).skipped] == ["It is pinned already."]
    app.do("unpin", team.old)
    assert len(app.plan("prune")) == 2
    app.undo()
    assert len(drive(team).plan("prune")) == 1


def test_a_store_that_cannot_be_written_takes_pins_unless_the_user_forbids_it(tmp_path, drive):
    team = Wayneblacktea(tmp_path / "data.db", "before-decay")
    note, before = team.knowledge("Note"), team.state()
    with pytest.raises(EbbscopeError, match="opened read-only"):
        drive(team, read_only=True).do("pin", note)
    app = drive(team)
    app.do("pin", note)
    assert (app.snapshot().pinned.tolist(), team.state()) == ([True], before)
    assert (app.undo().count, app.snapshot().pinned.tolist()) == (1, [False])


def test_a_joined_plan_applies_only_its_ticked_parts(team, drive):
    app = drive(team)
    keys = app.snapshot().keys
    intents = [Intent("keep", keys[[app.row(team.old)]]), Intent("prune", keys[[app.row(team.older)]])]
    plan = app.session.plan_together("review", app.at, intents, Progress())
    assert [(group.deletes, start) for group, start, _ in plan.runs()] == [(False, 0), (True, 1)]
    assert [it.id for it in app.apply(plan.only(plan.keys != plan.keys[0])).changes()] == [team.older]


def test_the_command_line_flags_risky_items(team, capsys):
    vital = team.knowledge("Vital", age=400, importance=0.9)
    assert [it["ids"] for it in run(capsys, "prune", team.path, "--json").json["flags"]] == [[vital]]
    assert f"1 item with an importance of 0.7 or more: {vital}" in run(capsys, "prune", team.path).err


def test_a_choice_that_touches_the_row_of_another_is_put_off(tmp_path, drive):
    store = Memento(tmp_path / "context.db")
    store.memory("a"), store.memory("b"), store.link("link")
    app = drive(store)
    link, memory = (app.snapshot().keys[[app.row(name)]] for name in ("link", "a"))
    plan = app.session.plan_together("review", app.at, [Intent("demote", link), Intent("prune", memory)], Progress())
    assert ([it.id for it in plan.skipped], plan.put_off.tolist(), app.apply(plan).count) == (["a"], memory.tolist(), 1)


def test_pinned_items_are_listed_once_whether_chosen_or_reached_through_another(tmp_path, drive):
    store = Memento(tmp_path / "context.db")
    for name in "abcd":
        store.memory(name)
    store.link("reached"), store.link("both"), store.link("free"), store.link("chosen", "c", "d")
    app = drive(store)
    app.do("pin", "reached", "both", "chosen")
    plan = app.plan("demote", "a", "both", "chosen")
    assert [it.id for it in plan] == ["free"]
    assert sorted((it.id, it.reason) for it in plan.skipped) == [
        (name, "It is pinned.") for name in ("both", "chosen", "reached")
    ]
