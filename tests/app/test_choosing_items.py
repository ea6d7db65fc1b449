"""An action takes only what was chosen: by id, by search and by every other selector."""

import pytest

from ebbscope.app.services.staged_choices import Choice, StagedChoices
from ebbscope.models.core import ids
from ebbscope.models.core.errors import Conflict
from support.custom_database import DELETING_PROFILE, CustomDatabase
from support.memcode import Memcode
from support.memento import Memento
from support.own import Own
from support.processes import run
from support.wayneblacktea import Wayneblacktea


@pytest.fixture
def taken(capsys):
    """The texts of the items that a command would change."""
    return lambda *words: sorted(change["text"] for change in run(capsys, *words, "--json").json["changes"])


@pytest.fixture
def team(tmp_path):
    store = Wayneblacktea(tmp_path / "team.db")
    store.north = store.knowledge("north note", age=150, workspace_id="north")
    store.south = store.knowledge("south note", age=150, workspace_id="south")
    store.atom("south atom", age=150, workspace_id="south")
    return store


@pytest.fixture
def numbered(tmp_path):
    store = CustomDatabase(
        tmp_path / "notes.db", "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, made INTEGER)"
    )
    for number, text in ((3, "Tea at four"), (40, "Tea at four"), (127, "Deploys go out on Tuesday")):
        store.insert("notes", {"id": number, "body": text, "made": store.ago(9)})
    store.describe(DELETING_PROFILE)
    return store


def test_a_workspace_narrows_a_search_ids_and_what_is_due(team, taken):
    for choice in (["--query", "note"], [team.north, team.south], []):
        assert taken("prune", team.path, *choice, "--workspace", "north") == ["north note"]
    assert taken("prune", team.path, team.south, "--workspace", "north") == []


def test_a_threshold_and_an_age_narrow_a_search(tmp_path, taken):
    project = Memcode(tmp_path / "shop")
    for text, age, strength in (("draw old diagrams", 200, 0.5), ("sketch on paper", 2, 0.1), ("use tabs", 1, 0.9)):
        project.signal(text, age=age, strength=strength)
    search = "prune", project.path, "--query", "status:candidate"
    assert taken(*search, "--below", "0.5") == ["draw old diagrams", "sketch on paper"]
    assert taken(*search, "--below", "0.5", "--older-than", "30") == ["draw old diagrams"]


def test_an_age_narrows_chosen_items_of_the_own_store(tmp_path, taken):
    store = Own(tmp_path / "own.db")
    chosen = [store.api.remember("first").id, store.at(days=50).remember("second").id]
    store.close()
    assert taken("prune", store.path, *chosen, "--at", "2024-05-01", "--older-than", "30") == ["first"]


@pytest.mark.parametrize("selector", [("--below", "0.4"), ("--option", "below=0.4"), ("--workspace", "")])
def test_a_selector_that_cannot_apply_is_a_usage_error(team, capsys, selector):
    before = team.state()
    assert run(capsys, "prune", team.path, "--query", "note", *selector, "--apply").status == 2
    assert team.state() == before


def test_the_start_of_a_workspace_name_is_not_that_workspace(team, capsys):
    assert "does not name one workspace" in run(capsys, "prune", team.path, "--workspace", "nor").err


@pytest.mark.parametrize(
    ("item_id", "shortest"),
    [
        ("127", "127"),
        ("order-20270131", "order-20270131"),
        ("release-notes-2", "release-notes-2"),
        ("55998d72248bd9c2", "5599"),
        ("lesson_1b17ac69", "lesson_1b17"),
        ("memories/9bef737f-c2c9-4d75-b0d4-617c5fc9839e", "memories/9bef"),
        ("01890a5d-ac96-774b-bcce-b302099a8057", "01890a5d-ac96-774b-"),
    ],
)
def test_only_a_hash_can_be_shortened(item_id, shortest):
    assert ids.shortest_prefix(item_id) == shortest


def test_a_number_that_is_gone_names_no_item(numbered, capsys):
    done = run(capsys, "prune", numbered.path, "12", "--apply")
    assert (done.status, done.err, len(numbered.table("notes"))) == (1, "ebbscope: No item has the id “12”.\n", 3)


def test_a_hash_needs_four_characters(tmp_path, capsys, taken):
    store = Memento(tmp_path / "team.db")
    store.memory("55998d72248bd9c2", title="Retries")
    assert "give at least 5599." in run(capsys, "prune", store.path, "559").err
    assert taken("prune", store.path, "5599") == ["Retries"]


def test_an_id_that_two_kinds_of_item_have_chooses_neither(tmp_path, capsys, taken):
    store = Memento(tmp_path / "team.db")
    for name in ("a", "b", "twin"):
        store.memory(name)
    store.link("twin")
    assert "Say which you mean" in run(capsys, "prune", store.path, "twin").err
    assert taken("prune", store.path, "twin", "--query", "kind:memory") == ["Twin"]


def test_keep_protects_from_bulk_actions_until_its_date(team, capsys, taken):
    run(capsys, "keep", team.path, team.north, "--until", "+30d", "--apply")
    for choice in ([], ["--query", "note"], [team.north, team.south]):
        assert "north note" not in taken("prune", team.path, *choice)
    assert taken("demote", team.path, "--query", "note") == ["south note"]
    assert taken("prune", team.path, team.north) == ["north note"]
    assert "north note" in taken("prune", team.path, "--at", "+31d")


def test_a_keep_that_is_made_after_the_preview_stops_a_bulk_prune(team, drive):
    app = drive(team)
    plan = app.plan("prune")
    drive(team).do("keep", team.north)
    with pytest.raises(Conflict, match="pinned or kept since the preview"):
        app.apply(plan)


def test_a_kept_relationship_does_not_go_with_its_memory(tmp_path, capsys, taken):
    store = Memento(tmp_path / "team.db")
    for name in "abc":
        store.memory(name)
    store.link("link")
    run(capsys, "keep", store.path, "link", "--apply")
    assert taken("prune", store.path, "--query", "kind:memory") == ["C"]


def give_number_to_a_new_row(store, number, text="Another thing"):
    store.sql("DELETE FROM notes WHERE id = ?", number)
    store.insert("notes", {"id": number, "body": text, "made": store.ago(0)})


@pytest.mark.parametrize("mark", ["pin", "keep"])
def test_a_mark_stays_with_a_reworded_row_and_does_not_pass_to_a_new_one(numbered, capsys, taken, mark):
    everything = "prune", numbered.path, "--query", "-tea"
    run(capsys, mark, numbered.path, "127", "--apply")
    numbered.sql("UPDATE notes SET body = 'Deploys go out on Monday' WHERE id = 127")
    assert taken(*everything) == []
    give_number_to_a_new_row(numbered, 127)
    assert taken(*everything) == ["Another thing"]
    assert run(capsys, mark, numbered.path, "127", "--apply").status == 0
    assert taken(*everything) == []


@pytest.mark.parametrize("mark", ["pin", "keep"])
def test_a_mark_follows_an_item_that_comes_back_under_a_new_number(numbered, capsys, taken, mark):
    run(capsys, mark, numbered.path, "127", "--apply")
    run(capsys, "prune", numbered.path, "127", "--apply")
    give_number_to_a_new_row(numbered, 127)
    (back,) = run(capsys, "undo", numbered.path, "--json").json["changes"]
    assert (back["id"], taken("prune", numbered.path, "--query", "-tea")) == ("128", ["Another thing"])
    release = ("unpin",) if mark == "pin" else ("keep", "--until", "now")
    run(capsys, release[0], numbered.path, "128", *release[1:], "--apply")
    assert len(taken("prune", numbered.path, "--query", "-tea")) == 2


def test_keeping_until_now_says_that_it_ends_the_keeping(numbered, capsys):
    assert "Kept 1 item." in run(capsys, "keep", numbered.path, "127", "--apply").out
    assert "Stopped keeping 1 item." in run(capsys, "keep", numbered.path, "127", "--until", "now", "--apply").out


def test_a_staged_choice_does_not_pass_to_a_new_row(numbered, drive, taken):
    app = drive(numbered)
    StagedChoices(app.session).update(app.snapshot(), {int(app.snapshot().keys[app.row("127")]): Choice("prune")})
    assert taken("review", numbered.path) == ["Deploys go out on Tuesday"]
    give_number_to_a_new_row(numbered, 127)
    assert taken("review", numbered.path) == []


def test_a_dismissal_does_not_pass_to_new_rows(numbered, capsys):
    run(capsys, "check", numbered.path, "--dismiss", "duplicate", "--apply")
    assert run(capsys, "check", numbered.path, "--json").json["findings"] == []
    for number in (3, 40):
        give_number_to_a_new_row(numbered, number)
    assert [found["code"] for found in run(capsys, "check", numbered.path, "--json").json["findings"]] == ["duplicate"]
    assert run(capsys, "check", numbered.path, "--dismiss", "duplicate", "--apply", "--json").json["applied"]
