"""What counts as an item, and which items load."""

import json
import sys
from pathlib import PureWindowsPath

import pytest

from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common.places import is_local
from support.claude_code import filler, topic_file


def kinds(app):
    return {item["text"].partition("\n")[0]: (item["kind"], item["status"]) for item in app.listed()}


def findings(app):
    snapshot, store = app.snapshot(), app.session.store
    return {
        finding.code: [label.id for label in store.labels(snapshot, snapshot.rows_found(finding.keys))]
        for finding in store.findings(snapshot, snapshot.state_at(app.at), Progress())
    }


def last_in_prompt(claude, drive, above, last="- last\n"):
    claude.write("MEMORY.md", above + last)
    app = drive(claude)
    entry = app.snapshot().prompts[0].files[0].entries[-1]
    assert app.items()[entry.id]["in_prompt"] == (entry.load == "loaded")
    return entry.load, "edge" if entry.note else "sure"


@pytest.mark.parametrize(
    "line",
    [
        "- [T](a b.md) — hook",
        "* **[T](./a%20b.md)**: hook",
        "+ [**T**](a%20b.md#part) - hook",
        '1. [T](<a b.md> "title") hook',
        "- [T](/home/other/.claude/projects/{name}/memory/a%20b.md) – hook",
    ],
)
def test_an_index_line_owns_its_file(claude, drive, line):
    claude.write("MEMORY.md", line.format(name=claude.sessions.name))
    claude.write("a b.md", "Body")
    assert [(item["id"], item["text"]) for item in drive(claude).listed()] == [("a b.md", "T — hook\n\nBody")]


def test_notes_broken_lines_and_unlisted_topics(claude, drive):
    (claude.project / "GUIDE.md").write_text("A document of the project")
    lines = ["See [A](a.md)", "[Gone](gone.md)", "[Web](https://example.com/x.md)", "[Guide](GUIDE.md)", "`deep/b.md`"]
    claude.write("MEMORY.md", "".join(f"- {line}\n" for line in lines) + "- data.md\n")
    for name in ("a", "deep/b", "ta"):
        claude.write(f"{name}.md", name)
    app = drive(claude)
    assert kinds(app) == {
        **dict.fromkeys([*lines, "data.md"], ("note", "active")),
        "[Gone](gone.md)": ("note", "broken"),
        **dict.fromkeys(("a", "deep/b", "ta"), ("topic", "unlisted")),
    }
    assert findings(app) == {"broken-index-line": app.search("gone"), "unlisted-topic": ["ta.md"]}


def test_one_bad_file_hides_nothing(claude, drive):
    claude.topic("colon", "")
    claude.write("colon.md", "---\ndescription: a: b: c\ntype: user\n---\nColon")
    claude.write("bytes.md", b"caf\xe9")
    claude.write("wide.md", "Wide".encode("utf-16"))
    (claude.home / "settings.json").write_text("{")
    app = drive(claude)
    assert {name: item["type"] for name, item in app.items().items()} == {"colon.md": "user", "bytes.md": None}
    assert "UTF-16" in app.problems() and "~/.claude/settings.json" in app.problems()


LONG = "- " + "x" * 24_990 + "\n"


@pytest.mark.parametrize(
    ("above", "last", "expected"),
    [
        (filler(199), "- last\n", ("loaded", "sure")),
        (filler(200), "- last\n", ("cut", "sure")),
        ("# Title\n\n" + filler(198), "- last", ("cut", "sure")),
        (filler(199), "- last\n  - nested\n", ("cut", "sure")),
        ("---\na: b\n---\n<!-- one\ntwo -->\n" + filler(198), "- last\n", ("loaded", "sure")),
        ("<!-- one -->\n" + filler(199), "- last\n", ("loaded", "edge")),
        ("```\n<!-- code -->\n```\n" + filler(197), "- last\n", ("cut", "sure")),
        ("\n" + filler(199), "- last\n", ("cut", "edge")),
        (LONG, "- 中中中中中\n", ("loaded", "sure")),
        (LONG, "- 中中中中😀\n", ("cut", "sure")),
        (LONG.replace("\n", "\r\n"), "- 12345", ("cut", "sure")),
        ("\ufeff" + LONG, "- 12345", ("loaded", "edge")),
        ("", "- " + "x" * 25_000, ("cut", "edge")),
    ],
    ids=range(13),
)
def test_the_cut(claude, drive, above, last, expected):
    assert last_in_prompt(claude, drive, above, last) == expected


def test_a_topic_needs_only_its_index_line(claude, drive):
    claude.write("a.md", topic_file("a", "Body"))
    assert last_in_prompt(claude, drive, filler(199), "- [A](a.md)\n  - nested\n") == ("loaded", "sure")


@pytest.mark.parametrize("setting", [{"autoMemoryEnabled": False}, {"autoMemoryDirectory": "~/elsewhere"}, None])
def test_nothing_loads_where_memory_is_off_or_elsewhere(claude, drive, monkeypatch, setting):
    claude.topic("a", "Body")
    app = drive(claude)
    assert (app.items()["a.md"]["in_prompt"], findings(app)) == (True, {})
    if setting:
        (claude.project / ".claude").mkdir()
        (claude.project / ".claude" / "settings.local.json").write_text(json.dumps(setting))
    else:
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        app = drive(claude)
    assert (app.items()["a.md"]["in_prompt"], findings(app)) == (False, {"memory-not-loaded": []})


def test_a_folder_in_the_project_needs_something_that_points_at_it(claude, drive):
    claude.path.rmdir()
    claude.path = claude.project / ".claude" / "memory"
    claude.write("MEMORY.md", filler(201))
    app = drive(claude)

    def state():
        return sum(item["in_prompt"] for item in app.listed()), list(findings(app))

    (claude.project / "CLAUDE.md").write_text("Do not use `@.claude/memory/MEMORY.md`.")
    assert state() == (200, ["memory-not-loaded"])
    (claude.project / "CLAUDE.md").write_text("See @.claude/memory/MEMORY.md")
    assert state() == (201, [])
    (claude.project / "CLAUDE.md").unlink()
    (claude.project / ".claude" / "settings.json").write_text(json.dumps({"autoMemoryDirectory": str(claude.path)}))
    assert state() == (200, [])


@pytest.mark.skipif(sys.platform == "win32", reason="If it failed there, it would contact a server.")
@pytest.mark.parametrize("target", ["//server/share/notes.md", r"\\server\share\notes.md"])
def test_a_link_to_a_network_share_is_not_looked_at(claude, drive, target):
    """On Windows, a look at such a path would log in to that server."""
    claude.write("MEMORY.md", f"- [Notes]({target}) — elsewhere\n")
    app = drive(claude)
    assert list(kinds(app).values()) == [("note", "active")]
    assert not [path for path in app.session.store.files() if "server" in path.parts]


def test_an_import_may_name_only_a_share_that_the_store_is_on():
    target = PureWindowsPath("//server/share/notes.md")
    assert not is_local(target, PureWindowsPath("C:/project"), None)
    assert is_local(target, PureWindowsPath("//server/share/project")) and is_local(PureWindowsPath("D:/notes.md"))
