"""What the actions write."""

import os
import shutil

import pytest

from ebbscope.models.core.errors import EbbscopeError
from support.claude_code import filler, topic_file
from support.processes import run

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def files(claude):
    paths = (path for folder in (claude.path, claude.project) for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode) for path in paths}


def named(app, text):
    return next(item["id"] for item in app.listed() if item["text"] == text)


def test_a_prune_takes_every_line_and_the_file_and_undo_restores_times_and_modes(claude, drive):
    claude.write("MEMORY.md", "\ufeff- [A](deep/a.md) one\r\n- stays\r\n- [A](deep/a.md#two) two")
    claude.write("deep/a.md", b"caf\xe9")
    (claude.path / "deep/a.md").chmod(0o600)
    os.utime(claude.path / "deep/a.md", (1e9, 1e9))
    before, app = files(claude), drive(claude)
    app.do("prune", "deep/a.md")
    assert {path: content for path, (content, *_) in files(claude).items()} == {claude.index: "\ufeff- stays".encode()}
    assert not app.items()["deep/a.md"]["in_prompt"]
    (claude.path / "deep").rmdir()
    app.undo()
    assert files(claude) == before


def test_a_linked_topic_is_edited_in_its_target_and_never_deleted(claude, drive):
    (target := claude.project / "guide.md").write_text("Old\n")
    (claude.path / "a.md").symlink_to(target)
    claude.append("- [A](a.md)\n")
    app = drive(claude)
    assert "symbolic link" in app.plan("prune", "a.md").skipped[0].reason
    app.do("edit", "a.md", text="New")
    assert (target.read_text(), (claude.path / "a.md").is_symlink()) == ("New\n", True)


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("# Title\n\n## Never\n", "# Title\n- last\n  - nested\n\n## Never\n"),
        ("# Title\n\n", "# Title\n\n- last\n  - nested\n"),
        ("# Title\nWords\n\n", "# Title\n- last\n  - nested\n\nWords\n\n"),
        ("# Title\n```\ncode\n```\n", "# Title\n```\ncode\n```\n\n- last\n  - nested\n"),
        ("---\na: b\n---\n## Never\n", "---\na: b\n---\n- last\n  - nested\n## Never\n"),
    ],
)
def test_a_note_moves_above_all_sections_with_its_pin(claude, drive, top, expected):
    claude.append(top + filler(200) + "- last\n  - nested\n")
    app = drive(claude)
    last = named(app, "last\n- nested")
    app.do("pin", last)
    app.do("move-up", last)
    assert claude.index.read_text() == expected + filler(200)
    assert (app.items()[last]["in_prompt"], app.search("is:pinned")) == (True, [last])


def test_topics_move_up_to_the_other_topics_and_undo_keeps_the_agents_new_line(claude, drive):
    claude.append("## Index\n")
    claude.topic("first", "Body")
    claude.append(filler(200))
    claude.topic("late", "Body")
    claude.write("lost (1).md", topic_file("lost", "Body"))
    claude.append("- " + "x" * 25_000 + "\n")
    before, app = claude.index.read_text(), drive(claude)
    plan = app.plan("move-up", "first.md", "late.md", "lost (1).md", named(app, "x" * 25_000))
    assert [skipped.reason.split()[2] for skipped in plan.skipped] == ["above", "too"]
    app.apply(plan)
    moved = ["- [Late](late.md) — About late", "- [lost](lost%20%281%29.md) — About lost"]
    assert claude.index.read_text().split("\n")[1:3] == moved
    assert app.items()["lost (1).md"]["in_prompt"]
    claude.append("- added\n")
    app.undo()
    assert claude.index.read_text() == before + "- added\n"


def test_a_folder_without_an_index_gets_one(claude, drive):
    claude.write("a.md", "# Heading\n\nBody")
    app = drive(claude)
    app.do("move-up", "a.md")
    assert claude.index.read_text(encoding="utf-8") == "- [a](a.md) — Heading\n"
    app.undo()
    assert not claude.index.exists()


def test_demote_moves_entries_to_the_end_and_keeps_them_apart(claude, drive):
    claude.append("First words\r\n\r\n- one\r\n- two\r\n\r\nLast words")
    app = drive(claude)
    before = {item["id"]: item["text"] for item in app.listed()}
    app.do("demote", named(app, "First words"), named(app, "one"))
    assert claude.index.read_bytes() == b"- two\r\n\r\nLast words\r\n\r\nFirst words\r\n\r\n- one"
    assert {item["id"]: item["text"] for item in app.listed()} == before


def test_moved_entries_never_join(claude, drive):
    claude.append("# Title\n```\ncode\n```\n\nWords\n\n3. third\n\n- last\n")
    app = drive(claude)
    before = sorted(item["text"] for item in app.listed())
    assert app.do("demote", *app.items()).count == 2
    assert sorted(item["text"] for item in app.listed()) == before


def test_promote_writes_rule_files_and_demote_takes_them_back(claude, drive):
    claude.topic("tests", "Use a real database.")
    claude.append("\n## Money\n- Count in cents\n")
    (rules := claude.project / ".claude/rules").mkdir(parents=True)
    (rules / "tests.md").write_text("Mine")
    before, app = files(claude), drive(claude)
    ids = list(app.items())
    app.do("promote", *ids)
    assert {path.name: content for path, (content, *_) in files(claude).items()} == {
        "MEMORY.md": b"## Money\n",
        "tests.md": b"Mine",
        "tests-2.md": b"Use a real database.\n",
        "count-in-cents.md": b"# Money\n\n- Count in cents\n",
    }
    app.do("demote", *ids)
    assert {path: file[0] for path, file in files(claude).items()} == {path: file[0] for path, file in before.items()}


def test_a_promoted_memory_stays_in_the_prompt_or_enters_it(claude, drive):
    claude.topic("first", "Body")
    claude.append(filler(200))
    claude.topic("late", "Body")
    app = drive(claude)
    entering = {("Enters the prompt", name) for name in ("late.md", named(app, "Filler number 199"))}
    plan = app.plan("promote", "first.md", "late.md")
    assert {(effect.label, effect.id) for effect in plan.effects()} == entering
    app.apply(plan)
    assert app.items()["late.md"]["in_prompt"]
    assert [(effect.label, effect.id) for effect in app.plan("demote", "late.md").effects()] == [
        ("Leaves the prompt", "late.md")
    ]


def test_undoing_a_promotion_removes_the_folders_that_it_made(claude, drive):
    claude.topic("a", "Body")
    app = drive(claude)
    app.do("promote", "a.md")
    assert (claude.project / ".claude/rules/a.md").exists()
    app.undo()
    assert list(claude.project.iterdir()) == []


def test_a_rule_that_was_edited_since_is_not_lost_by_a_demotion(claude, drive):
    claude.topic("a", "Body")
    app = drive(claude)
    app.do("promote", "a.md")
    (claude.project / ".claude/rules/a.md").write_text("Better")
    plan = app.plan("demote", "a.md")
    assert (len(plan), "has been changed" in plan.skipped[0].reason) == (0, True)
    (claude.project / ".claude/rules/a.md").unlink()
    app.do("demote", "a.md")
    assert app.status("a.md") == "active"


def test_undo_works_in_a_folder_that_was_removed_and_made_again(claude, capsys):
    claude.write("a.md", "Body")
    run(capsys, "prune", claude.path, "a.md", "--apply")
    claude.path.rmdir()
    claude.path.mkdir()
    run(capsys, "history", claude.path, "--same-store")
    assert run(capsys, "undo", claude.path, "--json").json["applied"]
    assert (claude.path / "a.md").read_text() == "Body"


def test_promote_needs_the_project_and_spreads_no_secret(claude, drive):
    claude.topic("key", f"The token is {KEY}")
    claude.topic("a", "Body")
    claude.transcript().says("Hello")
    assert "secret" in drive(claude).plan("promote", "key.md").skipped[0].reason
    shutil.rmtree(claude.project)
    assert "not on this computer" in drive(claude).plan("promote", "a.md").skipped[0].reason


def test_an_edit_changes_only_what_was_given(claude, drive):
    claude.append("* **[A](a.md)**: old\r\n- A note\r\n")
    claude.write("a.md", b"---\r\ndescription: >\r\n  old\r\ntype: user\r\n---\r\n\r\nOld\r\ncaf\xe9")
    before, app = files(claude), drive(claude)
    assert "summary" in app.plan("edit", "a.md", text="New").warnings[0]
    text = app.items()["a.md"]["text"].replace("Old", "New")
    app.do("edit", "a.md", text=text, summary="new", description='a: "b"')
    assert claude.index.read_bytes() == b"* **[A](a.md)**: new\r\n- A note\r\n"
    expected = b'---\r\ndescription: "a: \\"b\\""\r\ntype: user\r\n---\r\n\r\nNew\r\ncaf\xe9'
    assert (claude.path / "a.md").read_bytes() == expected
    with pytest.raises(EbbscopeError, match="Only a topic"):
        app.plan("edit", named(app, "A note"), summary="new")
    app.undo()
    assert files(claude) == before


def test_the_fixes(claude, capsys):
    claude.topic("key", f"The token is {KEY}", summary=f"Use {KEY}")
    claude.append("- [Gone](gone.md) — The staging server needs the VPN\n")
    claude.write("lost.md", topic_file("lost", "Invoices go out on Mondays."))
    for code in ("broken-index-line", "unlisted-topic", "secret"):
        assert run(capsys, "check", claude.path, "--mend", code, "--apply", "--json").json["applied"]
    lines = ["- [lost](lost.md) — About lost", "- [Key](key.md) — Use ghp_[redacted]"]
    assert claude.index.read_text(encoding="utf-8").splitlines() == lines
    assert KEY not in (claude.path / "key.md").read_text()


def test_a_fix_of_copies_keeps_the_one_that_loads(claude, capsys):
    copy = "- Refund webhooks can arrive twice in a row\n"
    claude.append(copy + "\n" * 200 + copy)
    claude.transcript().calls("Edit", claude.index, new_string=copy)
    assert run(capsys, "check", claude.path, "--mend", "duplicate", "--apply", "--json").json["applied"]
    assert [item["in_prompt"] for item in run(capsys, "list", claude.path, "--json").json["items"]] == [True]


def test_a_topic_is_compared_by_the_first_line_of_its_body(claude, capsys):
    claude.topic("staging", "Always run migrations against the staging database.\n\n**Why:** It has real data.")
    claude.append("\n## Lessons\n- Never run migrations against the staging database.\n")
    findings = run(capsys, "check", claude.path, "--json").json["findings"]
    assert [(finding["code"], len(finding["ids"])) for finding in findings] == [("conflict", 2)]
