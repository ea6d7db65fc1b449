"""Text from a store stays text, and the output goes wherever it is sent."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

from support.memcode import Memcode
from support.processes import command, run, run_in_subprocess
from support.wayneblacktea import Wayneblacktea

CONTROL_CHARACTERS = "red \x1b[31m \x1b]0;title\x07 \x9b2J \r \u202e"


@pytest.fixture
def team(tmp_path):
    return Wayneblacktea(tmp_path / "team.db")


def test_csv_cells_are_never_formulas(team, capsys):
    formulas = ["=1+1", " +SUM(A1)", "-2", "@cmd", "\tx"]
    for title in (*formulas, 'a, "b"\nc'):
        team.knowledge(title, importance=-1)
    rows = list(csv.DictReader(io.StringIO(run(capsys, "list", team.path, "--csv").out)))
    assert [row["text"] for row in rows] == [*(f"'{title}" for title in formulas), 'a, "b"\nc']
    assert rows[0]["importance"] == "-1.0"


@pytest.mark.parametrize("words", [("list",), ("list", "--csv"), ("show", "ID"), ("prune", "ID", "--apply")])
def test_no_escape_reaches_the_terminal(team, tmp_path, capsys, words):
    note = team.knowledge(
        CONTROL_CHARACTERS,
        id="a" + CONTROL_CHARACTERS,
        content=CONTROL_CHARACTERS,
        workspace_id=CONTROL_CHARACTERS,
        tags=CONTROL_CHARACTERS,
    )
    project = Memcode(tmp_path / "shop")
    rule = project.signal(
        CONTROL_CHARACTERS, axis=CONTROL_CHARACTERS, session=CONTROL_CHARACTERS, head_sha=CONTROL_CHARACTERS
    )
    for path, item in ((team.path, note), (project.path, rule)):
        result = run(capsys, words[0], path, *(item if word == "ID" else word for word in words[1:]))
        assert (result.status, "red" in result.out) == (0, True)
        assert not set(result.out.replace("\r\n", "") + result.err) & set("\x1b\x07\x9b\r\u202e")


def test_json_keeps_text_exactly_and_has_no_infinities(tmp_path, capsys):
    Memcode(tmp_path).lesson_signal(CONTROL_CHARACTERS, "retry", ts="9999-01-01T00:00:00Z")
    (listed,) = run(capsys, "list", tmp_path, "--json").json["items"]
    (item,) = run(capsys, "show", tmp_path, listed["id"], "--json").json["items"]
    assert (item["text"], item["strength"]) == (f"{CONTROL_CHARACTERS} → retry", None)


def test_warnings_stay_out_of_the_results(team, capsys):
    team.knowledge(importance="high")
    result = run(capsys, "list", team.path, "--json")
    assert (len(result.json["items"]), result.err.startswith("warning: 1 row of knowledge_items")) == (1, True)


def test_a_terminal_without_unicode_is_no_error(team, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    team.knowledge("日本語 note")
    assert "??? note" in run_in_subprocess("list", team.path).out


def test_a_closed_pipe_is_quiet(team):
    team.knowledge()
    with subprocess.Popen(command("list", team.path), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as closed:
        closed.stdout.close()
        assert (closed.stderr.read(), closed.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_a_full_disk_is_named(team):
    team.knowledge()
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command("list", team.path), stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"ebbscope: Stopped: no space left on device.\n")


def test_secrets_are_masked_in_json_and_csv_until_revealed(team, capsys):
    key = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lX4"
    note = team.knowledge(f"use {key}", content=key, workspace_id=key)
    for words in (("list", "--json"), ("list", "--csv"), ("show", note, "--json"), ("prune", note, "--json")):
        assert key in run(capsys, words[0], team.path, *words[1:], "--reveal").out
        out = run(capsys, words[0], team.path, *words[1:]).out
        assert (key in out, "masked" in out) == (False, True)
