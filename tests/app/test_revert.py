"""Activity over a period, and reverting what the agent did. Each call of the command line is a restart."""

from types import SimpleNamespace

import pytest

from ebbscope.app.services.old_values import old_values
from ebbscope.models.core import instants
from support.claude_code import ClaudeHome
from support.keys import noise
from support.platforms import are_private
from support.processes import run
from support.samples import SAMPLES, WRITABLE_SAMPLES
from support.wayneblacktea import Wayneblacktea

pytestmark = pytest.mark.usefixtures("no_pauses")

SECRET = "ghp_" + "a1B2c3" * 6
NO_RETURN = ("memcode",)
"""Its items are worked out from the agent's events, which Ebbscope never writes."""


@pytest.fixture
def changes(capsys):
    return lambda store, *flags: run(capsys, "changes", store.path, "--json", *flags).json["changes"]


@pytest.fixture
def revert(capsys):
    def revert(store, found):
        return run(capsys, "changes", store.path, "--json", "--apply", "--revert", *(str(it["number"]) for it in found))

    return revert


@pytest.fixture
def live(capsys):
    return lambda store: sorted(it["text"] for it in run(capsys, "list", store.path, "--json").json["items"])


@pytest.fixture
def team(tmp_path):
    store = Wayneblacktea(tmp_path / "team.db")
    store.ids = {name: store.knowledge(name, age=30) for name in "abc"}
    store.set = lambda name, change: store.sql(f"UPDATE knowledge_items SET {change} WHERE id = '{store.ids[name]}'")
    return store


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop").mkdir()
    (rules := tmp_path / "shop" / "AGENTS.md").write_text(
        "# Rules\n\n- Run the linter before each commit\n- Use tabs\n"
    )
    return SimpleNamespace(path=rules.parent, rules=rules, original=rules.read_text())


def kept(home):
    return b"".join(path.read_bytes() for path in home.rglob("activity*"))


def days_later(monkeypatch, days):
    now = instants.now
    monkeypatch.setattr(instants, "now", lambda: now() + days * instants.DAY)


@pytest.mark.parametrize("sample", [name for name in WRITABLE_SAMPLES if name not in NO_RETURN], indirect=True)
def test_every_format_brings_back_what_the_agent_deleted(sample, changes, revert, live, capsys):
    changes(sample)
    before = live(sample)
    sample.remove(sample.topics[4])
    without, removed = sample.state(), [it for it in changes(sample) if it["what"] == "removed"]
    assert revert(sample, removed).json["skipped"] == []
    assert (live(sample), [it for it in changes(sample) if it["what"] != "changed"]) == (before, [])
    run(capsys, "undo", sample.path)
    assert (sample.state(), [it for it in changes(sample) if it["what"] != "changed"]) == (without, [])


@pytest.mark.parametrize("sample", WRITABLE_SAMPLES, indirect=True)
def test_every_format_takes_out_what_the_agent_added(sample, changes, revert, live):
    changes(sample)
    before = live(sample)
    sample.add("newcomer", 0)
    revert(sample, [it for it in changes(sample) if it["what"] == "added"])
    assert (live(sample), [it for it in changes(sample) if it["what"] != "changed"]) == (before, [])


@pytest.mark.parametrize("sample", [name for name in SAMPLES if "edit" in SAMPLES[name].actions], indirect=True)
def test_every_format_puts_back_the_text_that_another_program_edited(
    sample, changes, revert, live, capsys, monkeypatch, tmp_path
):
    changes(sample)
    before, items = live(sample), run(capsys, "list", sample.path, "--json").json["items"]
    item = next(it for it in items if sample.topics[4] in it["text"])
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("EBBSCOPE_HOME", str(tmp_path / "another home"))
        assert (
            run(capsys, "edit", sample.path, item["id"], "--text", f"Really about {sample.topics[4]}", "--apply").status
            == 0
        )
    assert revert(sample, changes(sample)).status == 0
    assert (live(sample), changes(sample)) == (before, [])


@pytest.mark.parametrize(
    ("sample", "table", "column"),
    [("memento", "nodes", "properties"), ("langgraph", "store", "value"), ("openmemory", "memories", "content")],
    indirect=["sample"],
)
def test_a_format_without_an_editor_puts_back_a_text(sample, table, column, changes, revert, live):
    changes(sample)
    before, word = live(sample), sample.topics[4]
    sample.sql(f"UPDATE {table} SET {column} = replace({column}, 'About {word}', 'Not about {word}')")
    assert live(sample) != before
    revert(sample, changes(sample))
    assert live(sample) == before


def test_an_edit_is_a_word_diff_with_a_preview_and_an_undo(project, changes, capsys):
    changes(project)
    project.rules.write_text(edited := project.original.replace("linter before each", "tests before each"))
    listing = run(capsys, "changes", project.path).out
    assert "Run the [-linter-] {+tests+} before each commit" in listing
    assert "noticed just now" in listing
    number = str(changes(project, "--since", "today")[0]["number"])
    assert "Add --apply" in run(capsys, "changes", project.path, "--revert", number).out
    assert project.rules.read_text() == edited
    run(capsys, "changes", project.path, "--revert", number, "--apply")
    assert project.rules.read_text() == project.original
    assert "old text again" in run(capsys, "changes", project.path, "--revert", number, "--apply").err
    run(capsys, "undo", project.path)
    assert (project.rules.read_text(), changes(project)) == (edited, [])


def test_entries_return_even_if_their_file_was_deleted(project, changes, revert, live):
    (project.path / "CLAUDE.md").write_text("- Be brief\n- Be kind\n")
    changes(project)
    (project.path / "CLAUDE.md").unlink()
    revert(project, [it for it in changes(project) if it["what"] == "removed"])
    assert (project.path / "CLAUDE.md").read_text() == "- Be brief\n- Be kind\n"


@pytest.mark.parametrize("summary", ["Never on a Friday", "Deploy days"])
@pytest.mark.parametrize(("file", "old"), [("deploys.md", "Friday."), ("deploys.md", "Nobody"), ("MEMORY.md", "— ")])
def test_a_topic_gets_back_its_body_and_its_summary_exactly(tmp_path, changes, revert, summary, file, old):
    home = ClaudeHome(tmp_path)
    home.topic("deploys", "Never on a Friday.\n\n**Why:** Nobody is on call.", summary, description="Deploying")
    before = {path: path.read_text() for path in home.path.iterdir()}
    changes(home)
    home.write(file, before[home.path / file].replace(old, "— Now " if old == "— " else "Other"))
    revert(home, changes(home))
    assert ({path: path.read_text() for path in home.path.iterdir()}, changes(home)) == (before, [])


def test_an_old_body_is_not_written_into_a_summary_that_the_new_body_equals(tmp_path, changes, revert):
    home = ClaudeHome(tmp_path)
    home.topic("deploys", "A longer body", "Never on a Friday")
    changes(home)
    home.write("deploys.md", (home.path / "deploys.md").read_text().replace("A longer body", "Never on a Friday"))
    assert "cannot edit" in revert(home, changes(home)).err
    assert "Never on a Friday" in home.index.read_text()


@pytest.mark.parametrize(
    ("values", "old"),
    [
        (["One\nTwo", "New"], {"New": "Three\nFour"}),
        (["New\nTwo", "Three\nFour"], {"New\nTwo": "One\nTwo"}),
        (["Title", "New"], {"Title": "One", "New": "Two\nThree\nFour"}),
        (["Both\nare", "new"], {}),
    ],
)
def test_lines_go_back_to_their_own_value_or_not_at_all(values, old):
    assert old_values(values, "\n".join(values), "One\nTwo\nThree\nFour") == old


def test_a_title_a_body_and_a_status_go_back_but_a_later_edit_is_not_overwritten(team, changes, revert):
    team.set("a", "content = 'one\ntwo'")
    changes(team)
    team.set("a", "content = 'three'")
    team.set("b", f"archived_at = '{team.ago(0)}'")
    first = changes(team)
    team.set("a", "content = 'four'")
    second = changes(team)
    assert ["changed since" in it["reason"] for it in revert(team, first).json["skipped"]] == [True]
    revert(team, second), revert(team, first)
    rows = {row["title"]: row for row in team.table("knowledge_items")}
    assert (rows["a"]["content"], rows["b"]["archived_at"]) == ("one\ntwo", None)


def test_periods_go_by_the_stores_time_or_else_by_when_it_was_noticed(team, changes, monkeypatch):
    changes(team)
    team.set("a", "content = 'other'")
    team.set("b", f"archived_at = '{team.ago(-1)}'")
    days_later(monkeypatch, 3)
    times = {it["text"]: it["at"] and it["at"][:10] for it in changes(team)}
    assert times == {"a": None, "b": instants.iso(team.now + instants.DAY)[:10]}

    def texts(*flags):
        return [it["text"] for it in changes(team, *flags)]

    assert [texts(), texts("--since", "today"), texts("--since", "week")] == [[], ["a"], ["a", "b"]]
    assert texts("--since", "-4d", "--until", "yesterday") == ["b"]
    days_later(monkeypatch, 91)
    assert texts("--since", "2000-01-01") == []


def test_an_agents_edit_after_a_step_of_ebbscopes_is_still_news(team, changes, capsys):
    changes(team)
    run(capsys, "pin", team.path, team.ids["a"], team.ids["b"], "--apply")
    run(capsys, "edit", team.path, team.ids["c"], "--text", "mine", "--apply")
    team.set("a", "content = 'other'")
    team.set("c", "title = 'theirs'")
    team.sql("DELETE FROM knowledge_items WHERE title = 'b'")
    assert {it["text"]: it["what"] for it in changes(team)} == {"a": "changed", "b": "removed", "theirs": "changed"}


def test_a_step_in_a_shared_file_is_no_news_and_the_agents_deletion_there_is_reverted(
    project, changes, revert, capsys, tmp_path, monkeypatch
):
    (shared := tmp_path / "claude" / "CLAUDE.md").parent.mkdir()
    shared.write_text("- Be brief\n- Be kind\n")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(shared.parent))
    changes(project)
    brief = next(it for it in run(capsys, "list", project.path, "--json").json["items"] if it["text"] == "Be brief")
    run(capsys, "edit", project.path, brief["id"], "--text", "Be short", "--apply")
    assert changes(project) == []
    shared.write_text("- Be short\n")
    revert(project, changes(project))
    assert (shared.read_text(), changes(project)) == ("- Be short\n- Be kind\n", [])
    run(capsys, "undo", project.path)
    assert (shared.read_text(), changes(project)) == ("- Be short\n", [])


def test_a_secret_is_not_kept_and_a_purge_erases_what_may_be_one(team, changes, revert, capsys, home):
    possible = f"call_{noise(24, 9)}"
    team.set("a", f"content = 'use {SECRET}'")
    team.set("b", f"content = 'use {possible}'")
    changes(team)
    team.sql("DELETE FROM knowledge_items")
    found = {it["text"]: it for it in changes(team)}
    assert ("held a secret" in found["a"]["why_not_revert"], possible in found["b"]["old_text"]) == (True, False)
    assert (SECRET.encode() in kept(home), possible.encode() in kept(home)) == (False, True)
    run(capsys, "purge", team.path, "--possible-keys", "--apply")
    assert possible.encode() not in kept(home)
    assert len(revert(team, found.values()).json["skipped"]) == 2
    assert [row["title"] for row in team.table("knowledge_items")] == ["c"]
    assert are_private(home.rglob("activity*"))


def test_each_of_many_deleted_rows_comes_back_whole_except_one_with_a_secret_in_another_column(team, changes, revert):
    for number in range(120):
        team.knowledge(f"Note {number}", age=30, content=f"Body {number}", importance=number / 120)
    team.set("b", f"workspace_id = '{SECRET}'")
    before = {row["id"]: row for row in team.table("knowledge_items") if row["title"] != "b"}
    changes(team)
    team.sql("DELETE FROM knowledge_items")
    revert(team, changes(team))
    assert {row["id"]: row for row in team.table("knowledge_items")} == before


def test_a_read_only_look_writes_nothing(team, changes, home):
    changes(team, "--read-only")
    assert kept(home) == b""
    changes(team)
    team.set("a", "content = 'other'")
    before = kept(home)
    assert ([it["what"] for it in changes(team, "--read-only")], kept(home)) == (["changed"], before)


def test_clearing_what_is_old_leaves_the_newer_changes(team, changes, capsys, home, monkeypatch):
    changes(team)
    team.set("a", "content = 'an old edit'")
    changes(team)
    days_later(monkeypatch, 10)
    team.set("b", "content = 'a new edit'")
    changes(team)
    run(capsys, "history", team.path, "--clear", "--before=-5d", "--apply")
    assert b"an old edit" not in kept(home)
    assert [it["text"] for it in changes(team, "--since=-30d")] == ["b"]


def test_changes_past_the_limit_are_counted(team, changes, capsys, monkeypatch):
    monkeypatch.setattr("ebbscope.models.activity.recorder.MAX_ENTRIES", 9)
    changes(team)
    team.sql("DELETE FROM knowledge_items")
    found = run(capsys, "changes", team.path, "--json").json
    assert (found["counts"], sorted(it["items"] for it in found["changes"])) == ({"removed": 3}, [1, 2])


def test_the_oldest_entries_make_room(team, changes, monkeypatch):
    monkeypatch.setattr("ebbscope.models.activity.log.MAX_ENTRIES", 2)
    for name in "abc":
        changes(team)
        team.set(name, "content = 'other'")
    assert [it["text"] for it in changes(team, "--since", "week")] == ["c", "b"]
