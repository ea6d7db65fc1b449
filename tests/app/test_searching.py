"""Searches and saved views on the command line."""

import pytest

from support.platforms import are_private
from support.processes import needs_permission_bits, run
from support.wayneblacktea import Wayneblacktea


@pytest.fixture
def team(tmp_path):
    store = Wayneblacktea(tmp_path / "team.db")
    store.knowledge("New tea", id="new")
    store.knowledge("Old tea", id="old", age=100)
    store.knowledge("Archived tea", id="gone", age=200, archived_at=store.ago(1))
    return store


def listed(capsys, team, query, *flags):
    return sorted(
        item["id"] for item in run(capsys, "list", team.path, "--query", query, "--json", *flags).json["items"]
    )


def test_pruned_items_are_listed_only_when_asked_for(team, capsys):
    assert listed(capsys, team, "is:pruned") == listed(capsys, team, "tea status:pruned") == ["gone"]
    assert listed(capsys, team, "-new") == listed(capsys, team, "-is:pruned age>1d") == ["old"]
    assert listed(capsys, team, "age>1d", "--at", "+2d", "--all") == ["gone", "new", "old"]


@pytest.mark.parametrize("query", ["-", '""', "tea or", "-knid:atom", "-view:keep"])
def test_a_mistake_prunes_nothing(team, capsys, query):
    before = team.state()
    result = run(capsys, "prune", team.path, "--query", query, "--apply")
    assert (result.status, result.out, "at character" in result.err, team.state()) == (1, "", True, before)


def test_a_value_that_no_item_has_is_a_warning(team, capsys):
    result = run(capsys, "list", team.path, "--query", "kind:rule", "--json")
    assert (result.json["items"], "No item has the kind “rule”" in result.err) == ([], True)


def test_a_value_that_a_formats_own_column_lacks_is_named_with_that_column(tmp_path, capsys):
    (tmp_path / "AGENTS.md").write_text("- Use pnpm\n")
    result = run(capsys, "list", tmp_path / "AGENTS.md", "--query", "codex:cut")
    assert "No item has “cut” in the column “Codex”." in result.err


def test_a_view_is_saved_used_replaced_and_removed_for_one_store(team, tmp_path, capsys):
    assert run(capsys, "views", team.path, "--save", "Stale  thé", "--query", "age>90d").status == 0
    changes = run(capsys, "prune", team.path, "--query", 'view:"stale the"', "--json").json["changes"]
    assert [change["id"] for change in changes] == ["old"]
    assert "age>90d" in run(capsys, "views", team.path, "--save", "stale the", "--query", "old").out
    assert run(capsys, "views", team.path, "--json").json == {"views": [{"name": "stale the", "query": "old"}]}
    assert run(capsys, "views", Wayneblacktea(tmp_path / "other.db").path, "--json").json == {"views": []}
    assert run(capsys, "views", team.path, "--remove", "STALE THE", "--json").json == {"views": []}


def test_what_cannot_be_saved(team, capsys):
    run(capsys, "views", team.path, "--save", "a", "--query", "tea")
    refused = [
        ("b", "age>"),
        (" ", "tea"),
        ("x" * 61, "tea"),
        ("\x1b", "tea"),
        ("a", "view:a"),
        ("b", "tea", "--read-only"),
    ]
    for name, query, *flags in refused:
        assert run(capsys, "views", team.path, "--save", name, "--query", query, *flags).status == 1
    assert run(capsys, "views", team.path, "--save", "b").status == 2
    assert run(capsys, "views", team.path, "--json").json == {"views": [{"name": "a", "query": "tea"}]}


@needs_permission_bits
@pytest.mark.parametrize(
    ("content", "words"), [('{"version": 2}', "newer"), ("[", "damaged"), ('{"version": 1}', "damaged")]
)
def test_the_file_is_private_and_one_that_cannot_be_read_is_left_alone(team, capsys, home, content, words):
    run(capsys, "views", team.path, "--save", "a", "--query", "tea")
    (file,) = home.rglob("views.json")
    assert are_private([file])
    file.write_text(content)
    result = run(capsys, "views", team.path, "--save", "b", "--query", "tea")
    assert (result.status, words in result.err, file.read_text()) == (1, True, content)
    assert listed(capsys, team, "new or review") == ["new"]
