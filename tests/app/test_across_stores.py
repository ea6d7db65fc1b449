"""Opening a project's stores together, comparing them, and copying or moving an entry."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from ebbscope.app.services.fixes import check_runner_of
from ebbscope.app.services.open_folder import open_sessions, open_working_folder
from ebbscope.app.services.pair_choices import BOTH, LEFT, RIGHT, PairChoice, plan_choices
from ebbscope.app.services.pairs import read_pairs
from ebbscope.app.services.session import Session
from ebbscope.models.changes.engine import Engine
from ebbscope.models.core import instants
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.progress import Progress
from support.agent_project import AgentProject
from support.memcode import Memcode
from support.processes import run


@pytest.fixture
def shop():
    return AgentProject().filled()


def items(capsys, store, *flags):
    return run(capsys, "list", store, *flags, "--json").json["items"]


def id_of(capsys, shop, words, file="MEMORY.md"):
    found = items(capsys, shop.root, "--all-stores")
    return next(item["id"] for item in found if words in item["text"] and file in (None, item["file"]))


def findings(capsys, shop):
    return {found["code"]: found for found in run(capsys, "compare", shop.root, "--json").json["findings"]}


def steps(capsys, store, *flags):
    return [step["action"] for step in run(capsys, "history", store, *flags, "--json").json["steps"]]


def formats(sessions):
    for session in sessions:
        session.close()
    return [session.format.name for session in sessions]


def test_a_project_opens_every_store_that_applies_also_from_a_subfolder(shop):
    shop.write(shop.hermes_memory, "Likes tea")
    expected = ["comparison", "claude-code", "instruction-files", "hermes"]
    assert formats(open_working_folder(shop.write("src/app/main.py", "").parent, False)) == expected
    assert formats(open_sessions(str(shop.root), False)) == expected
    assert formats(open_sessions(str(shop.memory), False)) == ["claude-code"]
    assert formats(open_sessions(str(shop.root / "AGENTS.md"), False)) == ["instruction-files"]
    assert formats(open_sessions(str(shop.user / ".claude"), False)) == ["claude-code"]
    assert open_working_folder(shop.user, False) == []


def test_the_users_own_rules_apply_in_a_project_without_any():
    shop = AgentProject()
    assert open_working_folder(shop.root, False) == []
    shop.write(shop.own_file, "- Answer in English.\n")
    assert formats(open_working_folder(shop.root, False)) == ["instruction-files"]


def test_a_folder_keeps_opening_its_memcode_store(capsys, tmp_path):
    project = Memcode(tmp_path / "shop")
    (project.project / "AGENTS.md").write_text("- Use uv.\n")
    assert run(capsys, "list", project.project, "--json").json["format"] == "memcode"
    assert formats(open_sessions(str(project.project), False)) == ["memcode", "comparison", "instruction-files"]
    assert "Use uv." in [item["text"] for item in items(capsys, project.project, "--all-stores")]


def test_find_groups_stores_by_project_and_honours_the_programs_variable(capsys, shop, monkeypatch):
    (shop.user / ".claude").rename(shop.user / "elsewhere")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(shop.user / "elsewhere"))
    monkeypatch.chdir(shop.root)
    found = {(store["format"], store["project"]) for store in run(capsys, "find", "--json").json["stores"]}
    assert found == {
        ("claude-code", str(shop.root)),
        ("instruction-files", str(shop.root)),
        ("instruction-files", None),
    }
    monkeypatch.chdir(shop.user)  # Only Claude Code's memory now leads to the project.
    assert {(store["format"], store["project"]) for store in run(capsys, "find", "--json").json["stores"]} == found
    monkeypatch.chdir(shop.root)
    assert run(capsys, "find").out.splitlines()[1] == f"shop ({shop.root})"


def test_a_memory_that_contradicts_a_rule_fails_the_check_and_both_places_are_named(capsys, shop):
    before = shop.files()
    assert sorted(findings(capsys, shop)["conflict"]["places"]) == [
        "“Always squash commits.” is in MEMORY.md, line 1 (Claude Code), loaded by Claude Code.",
        "“Never squash commits.” is in CLAUDE.md, line 3 (instructions), loaded by Claude Code.",
    ]
    assert run(capsys, "check", shop.root, "--all-stores", "--fail-on", "conflict").status == 3
    assert shop.files() == before
    run(capsys, "compare", shop.root, "--dismiss", "conflict", "--apply")
    assert run(capsys, "compare", shop.root, "--fail-on", "conflict").status == 0


def test_only_the_copy_that_no_agent_needs_is_pruned_and_the_step_is_its_stores(capsys, shop):
    before, found = shop.files(), findings(capsys, shop)
    assert found["same-rule"]["mend"] is None
    run(capsys, "compare", shop.root, "--mend", found["duplicate"]["id"], "--apply")
    assert shop.files() == before | {shop.index: b"- Always squash commits.\n- Prices are whole cents.\n"}
    assert steps(capsys, shop.memory) == steps(capsys, shop.root, "--all-stores") == ["mend"]
    run(capsys, "undo", shop.root, "--all-stores")
    assert shop.files() == before


def test_a_memory_for_all_projects_is_no_copy_of_one_projects_rule(capsys):
    shop = AgentProject()
    shop.write("AGENTS.md", "- Run the linter first.\n")
    shop.write(shop.hermes_memory, "Run the linter first.")
    assert {code: found["mend"] for code, found in findings(capsys, shop).items()} == {"same-rule": None}


@pytest.mark.parametrize("action", ["prune", "move"])
def test_a_memory_for_all_projects_stays_out_of_one_projects_bulk_actions(capsys, shop, action):
    memory = shop.write(shop.hermes_memory, "Likes tea.\n§\nLikes short docstrings.")
    done = run(capsys, action, f"{shop.root}#all-stores", "--query", "docstrings", "--apply", "--json")
    assert (done.json["applied"], "docstrings" in shop.read(memory)) == (True, True)
    alone = run(capsys, action, f"{shop.root}#all-stores", id_of(capsys, shop, "tea"), "--apply", "--json").json
    assert ("tea" in shop.read(memory), "all projects" in " ".join(alone["warnings"])) == (False, True)
    run(capsys, "pin", shop.root, "--all-stores", "--query", "Likes", "--apply")
    assert [item["text"] for item in items(capsys, memory, "--query", "is:pinned -is:pruned")] == [
        "Likes short docstrings."
    ]


def test_an_imported_memory_index_is_no_copy_of_itself_and_takes_no_entry(capsys):
    shop = AgentProject()
    shop.write("CLAUDE.md", f"@{shop.index}\n\n- Use uv.\n")
    shop.write(shop.index, "- Prices are whole cents.\n")
    assert sum("Prices" in item["text"] for item in items(capsys, shop.root, "--all-stores")) == 1
    refused = run(capsys, "copy", shop.root, id_of(capsys, shop, "uv", "CLAUDE.md"), "--to", shop.index, "--apply")
    assert (refused.status, shop.read(shop.index)) == (1, "- Prices are whole cents.\n")


@pytest.mark.parametrize("undone_in", ["comparison", "source", "destination"])
def test_a_move_between_stores_says_who_loads_it_and_is_one_undo_in_any_of_them(capsys, shop, undone_in):
    before = shop.files()
    (change,) = run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--apply", "--json").json["changes"]
    assert change["reason"] == "In AGENTS.md, it is loaded by Codex. Claude Code will lose it."
    assert shop.read("AGENTS.md") == "- Run the linter first.\r\n- Prices are whole cents.\r\n"
    assert "Prices" not in shop.read(shop.index)
    assert steps(capsys, shop.root) == steps(capsys, shop.memory) == ["move"]
    moved = shop.files()
    store = {"comparison": f"{shop.root}#all-stores", "source": shop.memory, "destination": shop.root}[undone_in]
    run(capsys, "undo", store)
    assert shop.files() == before
    run(capsys, "redo", store)
    assert shop.files() == moved


def test_a_refused_undo_of_a_move_leaves_the_entry_in_its_new_place(capsys, shop):
    shop.write(shop.index, "- [Tax](tax.md) — Round per line\n")
    shop.write(shop.memory / "tax.md", "Round per line\n")
    run(capsys, "move", shop.root, "tax.md", "--apply")
    shop.write(shop.memory / "tax.md", "Something new\n")
    assert run(capsys, "undo", shop.root, "--all-stores").status == 1
    assert "Round per line" in shop.read("AGENTS.md")


def test_a_move_is_not_undone_by_half_once_the_sources_history_is_cleared(capsys, shop):
    run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--apply")
    run(capsys, "history", shop.memory, "--clear", "--apply")
    refused = run(capsys, "undo", shop.root)
    assert (refused.status, "neither place" in refused.err, "Prices" in shop.read("AGENTS.md")) == (1, True, True)


@pytest.mark.parametrize("finished_steps", [1, 2])
def test_a_move_that_was_killed_is_undone_whole_in_its_destination(capsys, shop, monkeypatch, finished_steps):
    before, item, apply, done = shop.files(), id_of(capsys, shop, "Prices"), Engine.apply, []

    def apply_and_die(*arguments):
        done.append(apply(*arguments))
        if len(done) == finished_steps:
            raise SystemExit(9)
        return done[-1]

    monkeypatch.setattr(Engine, "apply", apply_and_die)
    assert run(capsys, "move", shop.root, item, "--apply").status == 9
    assert "Prices" in shop.read("AGENTS.md")
    run(capsys, "undo", shop.root)
    assert "never finished" in run(capsys, "redo", shop.root).err
    assert shop.files() == before


def test_a_move_into_a_project_that_was_renamed_is_undone_there(capsys, shop):
    run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--apply")
    renamed = shop.root.rename(shop.root.with_name("store"))
    assert "in its new place" in run(capsys, "undo", shop.memory).err
    run(capsys, "undo", renamed)
    assert ("Prices" in shop.read(shop.index), "Prices" in shop.read(renamed / "AGENTS.md")) == (True, False)


def test_a_redo_that_one_store_cannot_make_changes_no_store(capsys, shop):
    run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--apply")
    run(capsys, "undo", shop.root)
    run(capsys, "prune", shop.memory, "--query", "docstrings", "--apply")
    before = shop.files()
    assert (run(capsys, "redo", shop.root).status, shop.files()) == (1, before)


def test_a_moved_topic_keeps_its_title_and_description(capsys, shop):
    shop.write(shop.index, "- [Tax](tax.md) — Round per line\n")
    shop.write(shop.memory / "tax.md", "---\ndescription: For invoices only\n---\nRound per line\n")
    run(capsys, "move", shop.root, "tax.md", "--apply")
    assert shop.read("AGENTS.md").split()[5:] == ["-", "Tax", "For", "invoices", "only", "Round", "per", "line"]


def test_the_preview_says_that_an_entry_leaves_its_heading(capsys, shop):
    shop.write("CLAUDE.md", "# Never do this\n\n- Push to main.\n")
    (change,) = run(capsys, "copy", shop.root, "--query", "Push", "--json").json["changes"]
    assert change["reason"].endswith("It was under “Never do this”, and will be under no heading.")


def test_a_command_in_a_subfolder_opens_or_names_the_projects_memory(capsys, shop):
    blog = AgentProject("blog")
    blog.write(blog.index, "- Use uv.\n")
    found = run(capsys, "list", blog.write("src/a.py", "").parent, "--json")
    assert (found.json["format"], str(blog.memory) in found.err) == ("claude-code", True)
    assert str(shop.memory) in run(capsys, "list", shop.write("src/a.py", "").parent).err
    assert "--all-stores" in run(capsys, "prompt", AgentProject("new").root).err


def test_a_command_on_a_home_says_which_store_it_took(capsys, shop):
    assert str(shop.memory) in run(capsys, "list", shop.user / ".claude").err
    for name in ("SOUL.md", "MEMORY.md"):
        workspace = shop.write(shop.user / ".openclaw" / "workspace" / name, "- Tea.\n").parent
    assert f"This is {workspace}." in run(capsys, "list", shop.user).err


def test_newer_stores_do_not_keep_a_folder_from_opening_its_memcode_store(capsys, shop):
    Memcode(shop.root)
    shop.write("memories_1.sqlite", "not a database " * 50)
    for number in range(8):
        shop.write(f".claude/agent-memory/helper-{number}/MEMORY.md", "- A note.\n")
    assert run(capsys, "list", shop.root, "--json").json["format"] == "memcode"
    assert formats(open_sessions(str(shop.root), False)) == [
        "memcode",
        "comparison",
        "claude-code",
        "instruction-files",
    ]


def test_a_newer_profile_does_not_take_the_place_of_a_released_one(capsys, tmp_path, build_sample):
    for name, file in (("agno", "agno.db"), ("openmemory", "openmemory.db")):
        with closing(sqlite3.connect(build_sample(name).path)) as built:
            built.execute("VACUUM INTO ?", (str(tmp_path / file),))
    assert run(capsys, "list", tmp_path, "--json").json["format"] == "openmemory"


def test_a_move_whose_source_has_changed_since_the_preview_changes_nothing(shop):
    with closing(Session(f"{shop.root}#all-stores")) as session:
        snapshot = session.snapshot(Progress())
        row = next(row for row, record in enumerate(snapshot.stored) if "Prices" in record.text)
        plan = session.plan("move", instants.now(), np.array([snapshot.keys[row]]), {}, Progress())
        shop.write(shop.index, "- Prices are in euros.\n")
        before = shop.files()
        with pytest.raises(Conflict):
            session.apply(plan, Progress())
    assert shop.files() == before


def test_a_move_to_the_users_own_file_is_in_that_files_history_and_in_no_other_projects(capsys, shop):
    before, other = shop.files(), AgentProject("blog")
    other.write("AGENTS.md", "- Use uv.\n")
    run(capsys, "move", shop.root, id_of(capsys, shop, "Never", "CLAUDE.md"), "--to", "~/.claude/CLAUDE.md", "--apply")
    assert shop.read(shop.own_file) == "- Answer in English.\n- Never squash commits.\n"
    assert steps(capsys, shop.own_file) == steps(capsys, shop.root) == ["move"]
    assert steps(capsys, other.root) == steps(capsys, other.root, "--all-stores") == []
    assert not run(capsys, "undo", other.root, "--json").json["applied"]
    run(capsys, "undo", shop.own_file)
    assert {path: shop.files()[path] for path in before} == before


def test_a_shared_entry_has_one_pin_and_stays_out_of_bulk_actions(capsys, shop):
    english = id_of(capsys, shop, "English", "~/.claude/CLAUDE.md")
    run(capsys, "pin", shop.root, english, "--all-stores", "--apply")
    for store in (shop.own_file, shop.root, f"{shop.root}#all-stores"):
        assert [item["id"] for item in items(capsys, store, "--query", "is:pinned")] == [english]
    run(capsys, "undo", shop.root, "--all-stores")
    assert items(capsys, shop.own_file, "--query", "is:pinned") == []
    for action in (["prune", "--all-stores"], ["move"]):
        assert run(capsys, *action, shop.root, "--query", "English", "--json").json["changes"] == []
    before = shop.files()
    run(capsys, "move", shop.root, english, "--apply")
    assert (shop.read(shop.own_file), "English" in shop.read("AGENTS.md")) == ("", True)
    run(capsys, "undo", shop.root, "--all-stores")
    assert shop.files() == before


def test_a_pin_moves_with_its_entry_to_another_instruction_file(capsys, shop):
    entry = id_of(capsys, shop, "Never", "CLAUDE.md")
    run(capsys, "pin", shop.root, entry, "--all-stores", "--apply")
    run(capsys, "move", shop.root, entry, "--apply")
    assert [item["file"] for item in items(capsys, shop.root, "--query", "is:pinned")] == ["AGENTS.md"]
    assert "came-back" not in findings(capsys, shop)


def test_a_prune_and_an_edit_reach_the_stores_of_their_items(capsys, shop):
    before = shop.files()
    run(capsys, "edit", shop.root, id_of(capsys, shop, "Prices"), "--text", "Use cents.", "--all-stores", "--apply")
    run(capsys, "prune", shop.root, "--query", "squash", "--all-stores", "--apply")
    assert shop.read(shop.index) == "- Write short docstrings.\n- Use cents.\n"
    assert "squash" not in shop.read("CLAUDE.md")
    for _ in range(2):
        run(capsys, "undo", shop.root, "--all-stores")
    assert shop.files() == before


def test_a_first_agents_file_is_created_and_undo_removes_it(capsys):
    shop = AgentProject()
    shop.write(shop.index, "- One.\n- Two, with\n  - a detail.\n")
    before = shop.files()
    assert run(capsys, "copy", shop.root, "--query", "kind:note", "--apply").status == 0
    assert shop.read("AGENTS.md") == shop.read(shop.index)
    run(capsys, "undo", shop.root, "--all-stores")
    assert shop.files() == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("CLAUDE.local.md", "creates no"),
        (".claude/CLAUDE.md", "creates no"),
        (".claude/rules/claude.md", "creates no"),
        ("../AGENTS.md", "only in the project"),
        ("notes.md", "No agent would read"),
        ("README.md", "Cannot add"),
        ("AGENTS.md", "inside a code block"),
    ],
)
def test_a_file_that_would_hide_another_or_never_load_is_refused(capsys, shop, name, cause):
    shop.write("README.md", "Hello\n")
    shop.write("AGENTS.md", "```sh\nmake\n")
    before = shop.files()
    refused = run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--to", name, "--apply")
    assert (refused.status, cause in refused.err, shop.files()) == (1, True, before)


def test_a_secret_is_found_and_redacted_but_never_copied(capsys, shop):
    key = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    shop.write(shop.index, f"- Deploy with {key}\n")
    assert run(capsys, "copy", shop.root, "--query", "Deploy", "--apply").status == 1
    run(capsys, "compare", shop.root, "--mend", "secret", "--apply")
    assert shop.read(shop.index) == "- Deploy with ghp_[redacted]\n"
    assert run(capsys, "purge", shop.root, "--all-stores", "--json").json["copies"]


def test_a_purge_of_all_stores_reaches_each_history_and_clearing_names_those_that_stay(capsys, shop, home):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9" * 2
    for file, word in ((shop.own_file, "Mine"), (shop.index, "Ours")):
        shop.write(file, f"- Be brief.\n- {word} is {key}\n")
        run(capsys, "prune", shop.root, "--all-stores", id_of(capsys, shop, word, None), "--apply")
    note = run(capsys, "history", shop.root, "--all-stores", "--clear").err
    assert (str(shop.own_file) in note, str(shop.memory) in note) == (True, True)
    copies = run(capsys, "purge", shop.root, "--all-stores", "--apply", "--json").json["copies"]
    assert {copy["store"] for copy in copies} == {str(shop.own_file), str(shop.memory)}
    assert not [file for file in home.rglob("*") if file.is_file() and key.encode() in file.read_bytes()]


def test_a_project_with_several_stores_of_its_own_offers_all_stores(capsys, shop):
    shop.write(".claude/agent-memory/helper/MEMORY.md", "- A note.\n")
    assert "Or add --all-stores" in run(capsys, "list", shop.root).err


def test_a_review_of_pairs_that_prunes_in_two_stores_and_dismisses_is_one_undo(capsys, shop):
    shop.write("CLAUDE.md", "- Never squash commits.\n- Never rebase branches.\n- Never sign tags.\n")
    shop.write(shop.index, "- Always squash commits.\n- Always rebase branches.\n- Always sign tags.\n")
    before, now, progress = shop.files(), instants.now(), Progress()
    with closing(Session(f"{shop.root}#all-stores")) as session:
        snapshot = session.snapshot(progress)
        pairs = read_pairs(
            session.store, snapshot, check_runner_of(session).run(snapshot, now, progress), now, progress
        )
        decided = list(zip(pairs, map(PairChoice, (LEFT, RIGHT, BOTH)), strict=True))
        session.apply(plan_choices(session, decided, now, progress), progress)
    assert [shop.read(file).count("\n") for file in ("CLAUDE.md", shop.index)] == [2, 2]
    assert "conflict" not in findings(capsys, shop)
    run(capsys, "undo", shop.memory)
    assert (shop.files(), "conflict" in findings(capsys, shop)) == (before, True)


def test_a_prune_from_the_comparison_is_not_reported_as_the_agents(capsys, shop):
    def changes():
        return run(capsys, "changes", shop.root, "--all-stores", "--json").out

    changes()
    run(capsys, "prune", shop.root, id_of(capsys, shop, "Prices"), "--all-stores", "--apply")
    shop.write(shop.index, shop.read(shop.index) + "- Refunds come twice.\n")
    found = changes()
    assert ("Refunds" in found, "Prices" in found) == (True, False)


def test_a_link_to_the_same_file_is_no_other_place_and_a_link_stays_a_link(capsys):
    shop = AgentProject()
    shop.write("AGENTS.md", "- Use uv.\n")
    shop.write(shop.index, "- Prices are whole cents.\n")
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert run(capsys, "move", shop.root, "--query", "uv", "--to", "CLAUDE.md", "--apply").status == 1
    run(capsys, "move", shop.root, "--query", "Prices", "--to", "CLAUDE.md", "--apply")
    assert (shop.root / "CLAUDE.md").is_symlink()
    assert shop.read("AGENTS.md") == "- Use uv.\n- Prices are whole cents.\n"


def test_read_only_moves_nothing(capsys, shop):
    before = shop.files()
    refused = run(capsys, "move", shop.root, id_of(capsys, shop, "Prices"), "--read-only", "--apply")
    assert (refused.status, shop.files()) == (1, before)
