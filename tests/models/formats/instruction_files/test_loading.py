"""Which files each agent loads. tests/programs compares Codex and Gemini CLI with the real programs."""

import json
import os
from pathlib import Path

import pytest

from support.instruction_files import Project
from support.platforms import IS_WINDOWS


@pytest.fixture
def answers(drive):
    """What one agent does with each entry, by its text, in the order of that agent's prompt."""

    def of(agent, files, opened=""):
        app = drive(Project(files, opened=opened))
        items = app.items()
        prompt = next(prompt for prompt in app.snapshot().prompts if prompt.agent == agent)
        ids = [entry.id for file in prompt.files for entry in file.entries]
        return {items[each]["text"]: items[each][agent.lower().replace(" ", "_")] for each in ids}

    return of


def loaded(answers):
    return [text for text, load in answers.items() if load == "loaded"]


def test_claude_code_joins_its_files_from_the_top_down(answers):
    files = {
        "web/CLAUDE.local.md": "local",
        "web/CLAUDE.md": "web",
        "CLAUDE.md": "root",
        ".claude/CLAUDE.md": "dot",
        ".claude/rules/a/b.md": "rule",
        ".claude/rules/scoped.md": "---\npaths: [src/**]\n---\nscoped",
        ".claude/rules/unquoted.md": "---\npaths: **/*.ts\n---\nunquoted",
        "web/ui/CLAUDE.md": "below",
        "api/CLAUDE.md": "beside",
        "~/code/CLAUDE.md": "above",
        "~/.claude/CLAUDE.md": "user",
        "~/.claude/rules/mine.md": "user rule",
    }
    found = answers("Claude Code", files, "web")
    assert loaded(found) == ["user", "user rule", "above", "root", "dot", "rule", "unquoted", "web", "local"]
    assert [text for text, load in found.items() if load != "loaded"] == ["scoped", "below"]
    assert found["scoped"] == found["below"] == "on demand"


def mode(value):
    options = {"agents-md@builtin": {"options": {"instructionFiles": value}}}
    return {"~/.claude/settings.json": json.dumps({"pluginConfigs": options})}


@pytest.mark.parametrize(
    ("files", "load"),
    [
        ({}, "loaded"),
        ({"~/.claude/CLAUDE.md": "user", ".claude/rules/a.md": "rule", "web/CLAUDE.md": "below"}, "loaded"),
        ({"CLAUDE.local.md": ""}, "hidden"),
        ({"~/code/CLAUDE.md": "above"}, "hidden"),
        ({"CLAUDE.local.md": "See @AGENTS.md."}, "loaded"),
        ({"CLAUDE.md": Path("AGENTS.md")}, "loaded"),
        ({"CLAUDE.md": "mine"} | mode("claude-md-and-agents-md"), "loaded"),
        (mode("claude-md"), "off"),
        (mode("managed-only"), "off"),
        ({".claude/settings.local.json": '{"claudeMdExcludes": ["**/shop/AGENTS.md"]}'}, "off"),
        ({".claude/settings.json": '{"claudeMdExcludes": ["AGENTS.md", "!", 7]}'}, "loaded"),
    ],
)
def test_when_claude_code_reads_agents_md(answers, files, load):
    assert answers("Claude Code", {"AGENTS.md": "team", **files})["team"] == load


def test_claude_code_follows_imports_outside_code_for_four_hops(answers):
    files = {f"docs/{number}.md": f"hop {number}\n\n@{number + 1}.md @../CLAUDE.md" for number in range(1, 6)}
    files |= {"~/notes.md": "of the home", "no.md": "never"}
    files["CLAUDE.md"] = "(@docs/1.md) @~/notes.md `@no.md` a@no.md\n\n```\n@no.md\n```\n\n<!-- @no.md -->\n"
    found = answers("Claude Code", files)
    assert [found[f"hop {number}"] for number in range(1, 6)] == [*["loaded"] * 4, "off"]
    assert found["of the home"] == "loaded"
    assert "never" not in found


@pytest.mark.parametrize(("limit", "whole"), [(6, []), (7, ["aé"]), (14, ["aé"]), (15, ["aé", "root"])])
def test_codex_cuts_on_the_exact_byte(answers, limit, whole):
    files = {"AGENTS.md": "\ufeff aé\r\n\r\nroot\r\n", "web/AGENTS.md": "web"}
    files |= {"~/.codex/config.toml": f"project_doc_max_bytes = {limit}", "~/.codex/AGENTS.md": "x" * 100}
    found = answers("Codex", files, "web")
    assert [text.strip() for text in loaded(found)] == ["x" * 100, *whole]
    assert found["web"] == "cut"


def test_codex_takes_one_file_from_each_folder(answers):
    files = {
        "~/.codex/AGENTS.override.md": " \n",
        "~/.codex/AGENTS.md": "user",
        "~/.codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]',
        "~/code/AGENTS.md": "above",
        "AGENTS.override.md": "",
        "AGENTS.md": "root",
        "web/TEAM.md": "fallback",
        "web/ui/AGENTS.md": "below",
    }
    assert answers("Codex", files, "web") == {"user": "loaded", "root": "hidden", "fallback": "loaded", "below": "off"}


@pytest.mark.parametrize(("trust", "load"), [("trusted", "cut"), ("untrusted", "off"), ("", "loaded")])
def test_codex_goes_by_the_trust_of_a_project(answers, trust, load):
    config = f"[projects.'{Path.home().resolve() / 'code' / 'shop'}']\ntrust_level = '{trust}'"
    files = {"web/AGENTS.md": "a rule", ".codex/config.toml": "project_doc_max_bytes = 2"}
    assert answers("Codex", files | {"~/.codex/config.toml": config}, "web") == {"a rule": load}


def test_gemini_cli_sorts_by_path_and_imports_only_from_the_project(answers):
    files = {
        "~/.gemini/settings.json": '{"context": {"fileName": "AGENTS.md"} // and a comment\n}',
        "~/.gemini/GEMINI.md": "user",
        "~/code/outside.md": "outside",
        # Windows ignores a dot at the end of a file's name.
        "GEMINI.md": f"root\n\n<!-- @a.md @b.md{',' if IS_WINDOWS else '.'} @../outside.md `@b.md` -->",
        "a.md": "imported",
        "b.md": "never",
        "API/AGENTS.md": "api",
    }
    assert loaded(answers("Gemini CLI", files, "API")) == ["user", "api", "root", "imported"]


def test_gemini_cli_loads_only_the_users_files_in_a_folder_that_it_does_not_trust(answers):
    root = str(Path.home().resolve() / "code" / "shop")
    files = {
        "~/.gemini/trustedFolders.json": json.dumps({str(Path.home()): "TRUST_FOLDER", root: "DO_NOT_TRUST"}),
        "~/.gemini/projects.json": json.dumps({"projects": {os.path.normcase(root): "shop"}}),
        "~/.gemini/tmp/shop/memory/MEMORY.md": "private",
        "GEMINI.md": "root",
    }
    assert answers("Gemini CLI", files) == {"root": "off", "private": "loaded"}


def test_cursor_and_copilot_count_only_for_their_own_files(drive):
    files = {
        ".cursor/rules/a.mdc": "---\r\nglobs: **/*.sql\r\nalwaysApply: true\r\n---\r\nalways",
        ".cursor/rules/b.mdc": "---\nalwaysApply: false\n---\nby glob",
        ".cursorrules": "old",
        ".github/copilot-instructions.md": "copilot",
        ".github/instructions/py.instructions.md": "by applyTo",
        "AGENTS.md": "team",
    }
    assert {item["text"]: (item["loaded_by"], item["in_prompt"]) for item in drive(Project(files)).listed()} == {
        "always": ("Cursor", True),
        "by glob": (None, False),
        "old": ("Cursor", True),
        "copilot": ("Copilot", True),
        "by applyTo": (None, False),
        "team": ("Claude Code, Codex", True),
    }


def test_the_variables_move_the_agents_homes(drive, monkeypatch):
    project = Project({"AGENTS.md": "a", "~/x/CLAUDE.md": "b", "~/y/AGENTS.md": "c", "~/z/.gemini/GEMINI.md": "d"})
    for name, folder in {"CLAUDE_CONFIG_DIR": "x", "CODEX_HOME": "y", "GEMINI_CLI_HOME": "z"}.items():
        monkeypatch.setenv(name, str(project.home / folder))
    found = {item["text"]: item["loaded_by"] for item in drive(project).listed() if item["shared"]}
    assert found == {"b": "Claude Code", "c": "Codex", "d": "Gemini CLI"}


def test_the_search_of_subfolders_skips_what_is_not_the_projects(drive):
    skipped = ("node_modules/a", "env", "build", "docs/old", "vendored")
    files = {f"{folder}/AGENTS.md": folder for folder in (*skipped, "docs/kept")}
    files |= {"env/pyvenv.cfg": "", "vendored/.git": "", "loop": Path(), "docs/CLAUDE.local.md": "local"}
    files |= {".gitignore": "\ufeffbuild/\r\n*.local.md\r\n!\r\n", "docs/.gitignore": "*/\n!kept/\n"}
    assert sorted(item["text"] for item in drive(Project(files)).listed()) == ["docs/kept", "local"]


def test_a_new_file_in_a_subfolder_is_noticed_and_other_work_is_not(drive):
    project = Project({"AGENTS.md": "root", "a/b/code.py": ""})
    app = drive(project)
    app.snapshot()
    token = app.session.token()
    project.write({"a/b/more.py": "", ".git/index": ""})
    assert app.session.token() == token
    project.write({"a/b/c/CLAUDE.md": "new"})
    assert sorted(item["text"] for item in app.listed()) == ["new", "root"]


def test_a_bad_file_hides_nothing(drive):
    files = {"AGENTS.md": b"- caf\xe9 @a\0b.md\n", "GEMINI.md": "x".encode("utf-16"), "CLAUDE.md": Path("gone.md")}
    files |= {"~/.codex/config.toml": "x =", "~/.gemini/settings.json": "[", ".claude/settings.json": "7"}
    app = drive(Project(files))
    assert [item["in_prompt"] for item in app.listed()] == [True]
    assert "3 settings files" in app.problems()
    assert "UTF-16" in app.problems()
