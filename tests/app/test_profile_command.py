import re
import shlex
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from ebbscope.app.services import saved_profiles
from ebbscope.models.backends.base import quoted
from ebbscope.models.profiles.guess.actions import offers
from ebbscope.models.profiles.guess.best_mapping import guess
from support.custom_database import CustomDatabase
from support.environment import empty_computer
from support.platforms import are_private
from support.processes import run
from support.schemas import build, jottings
from support.shapes import SHAPES
from support.wayneblacktea import Wayneblacktea

PAGE = Path(__file__).parents[2] / "docs" / "your-own-table.md"


def rows(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def test_the_guide_works_word_for_word(tmp_path, monkeypatch, capsys, home):
    empty_computer(tmp_path, monkeypatch)
    deleted = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        if language == "python":
            subprocess.run([sys.executable, "-c", block], check=True, timeout=60)
        elif language == "toml":
            with (home / "profiles" / "agent.toml").open("a") as profile:
                profile.write(block)
        else:
            for command, shown in re.findall(r"^\$ ebbscope (.*)\n([^$]*)", block, re.MULTILINE):
                status, out, err = run(capsys, *shlex.split(command))
                assert status == 0, err
                assert not shown or shown.split() == out.split()
                deleted.append(rows("agent.db", "SELECT id FROM notes WHERE deleted_at NOT NULL"))
    assert deleted == [[], [], [], [(3,)], [(3,)], []]


def test_the_printed_profile_reads_as_the_guess_does(tmp_path, capsys, home):
    path = build(tmp_path / "a.db", *SHAPES["hostile names"][0])
    (tmp_path / "mine.toml").write_text(run(capsys, "profile", path).out, "utf-8")
    guessed, described = (
        run(capsys, "list", path, "--json", "--at", "2026-01-01", *more).json
        for more in ([], ["--profile", tmp_path / "mine.toml"])
    )
    assert (guessed["format"], described["format"]) == ("guessed", "mine")
    assert guessed["items"] == described["items"]
    assert not (home / "profiles").exists()


def test_a_name_cannot_steer_the_terminal(tmp_path, capsys):
    name = "a\x1b[2J\x9b\u202eb"
    printed = run(capsys, "profile", build(tmp_path / "a.db", f'CREATE TABLE "{name}" ("{name}" TEXT)')).out
    assert printed.isascii() and "\x1b" not in printed
    assert tomllib.loads(printed)["table"] == name


def test_another_table_can_be_asked_for(tmp_path, capsys):
    path = jottings(tmp_path / "a.db")
    assert "--table: chat_log" in run(capsys, "profile", path).err
    assert tomllib.loads(run(capsys, "profile", path, "--table", "Chat_Log").out)["item"]["text"] == "message"
    assert "The tables are chat_log, jottings" in run(capsys, "profile", path, "--table", "nope").err


def test_a_known_store_is_named(tmp_path, capsys):
    assert "wayneblacktea, which is built in" in run(capsys, "profile", Wayneblacktea(tmp_path / "a.db").path).err


def test_saving_is_private_and_never_overwrites_unasked(tmp_path, capsys, home):
    path, file = jottings(tmp_path / "a.db"), home / "profiles" / "a.toml"
    assert run(capsys, "profile", path, "--save").out == f"{file}\n"
    assert are_private([file])
    file.write_text(edited := file.read_text("utf-8") + "# mine\n", "utf-8")
    refused = run(capsys, "profile", path, "--save")
    assert (refused.status, "--replace" in refused.err, file.read_text("utf-8")) == (1, True, edited)
    assert run(capsys, "profile", path, "--save", "--replace").status == 0
    assert (file.with_name("a.toml.1.old").read_text("utf-8"), "# mine" in file.read_text("utf-8")) == (edited, False)
    file.write_text("version = 2\n")
    assert "another version" in run(capsys, "profile", path, "--save", "--name", "a", "--replace").err
    assert file.read_text() == "version = 2\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_that_an_editor_saved_is_still_its_files_own(tmp_path, capsys, home, encoding):
    path, file = jottings(tmp_path / "a.db"), home / "profiles" / "mine.toml"
    run(capsys, "profile", path, "--save", "--name", "mine")
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert saved_profiles.name_for(path, file.parent) == "mine"
    assert saved_profiles.as_saved(guess(path), file) == guess(path)[0]


def test_files_of_one_name_and_shape_each_keep_their_own_profile(tmp_path, capsys):
    paths = []
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        paths.append(jottings(tmp_path / folder / "a.db"))
        assert run(capsys, "profile", paths[-1], "--save").status == 0
    assert [run(capsys, "list", path, "--json").json["format"] for path in paths] == ["a", "a-2"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["missing.db"], 1, "does not exist"),
        (["words.txt"], 1, "not a SQLite database"),
        (["postgresql:///memory"], 1, "describes a SQLite file"),
        (["a.db", "--save", "--name", "../out"], 1, "letters, digits"),
        (["a.db", "--replace"], 2, "need --save"),
    ],
)
def test_bad_input_is_explained(tmp_path, monkeypatch, capsys, words, status, cause):
    jottings(empty_computer(tmp_path, monkeypatch) / "a.db")
    (tmp_path / "words.txt").write_text("plain words" * 99)
    done = run(capsys, "profile", *words)
    assert (done.status, cause in done.err) == (status, True), done.err


@pytest.mark.parametrize(
    "name",
    [
        "camel case and milliseconds",
        "JSON in blobs, with a key of two columns",
        "Julian days",
        "hostile names",
        "words for importance and state",
    ],
)
def test_what_the_wizard_offers_does_what_it_says_and_is_undone(name, tmp_path, capsys, home):
    path = build(tmp_path / "a.db", *SHAPES[name][0])
    mappings = guess(path)
    allowed = {key: offer for key, offer in offers(mappings[0]).items() if offer.actions}
    mapping = replace(mappings[0], actions=frozenset(allowed))
    saved_profiles.save(file := home / "profiles" / "a.toml", saved_profiles.text_for(path, mapping), False)
    assert saved_profiles.as_saved(mappings, file) == mapping
    before = rows(path, everything := f"SELECT * FROM {quoted(mapping.table)}")

    def items():
        return {it["id"]: it for it in run(capsys, "list", path, "--all", "--json").json["items"]}

    live = [it for it in items().values() if it["status"] == "active" and 0.2 < it.get("importance", 0.5) < 0.9]
    actions = [action for offer in allowed.values() for action in offer.actions]
    assert live and actions
    for action in actions:
        earlier = items()[live[0]["id"]]
        assert run(capsys, action, path, earlier["id"], "--apply", "--json").json["applied"]
        later = items()[earlier["id"]]
        if action in ("prune", "restore"):
            assert later["status"] == ("pruned" if action == "prune" else "active")
            if action == "prune" and "restore" not in actions:
                run(capsys, "undo", path)
        else:
            assert 0.09 < (later["importance"] - earlier["importance"]) * (1 if action == "promote" else -1) < 0.21
    for _ in actions:
        run(capsys, "undo", path)
    assert rows(path, everything) == before


def test_the_offered_delete_takes_the_rows_that_foreign_keys_would(tmp_path, capsys, home):
    schema = """CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'Some kept words');
        CREATE TABLE "a part" (note REFERENCES notes ON DELETE CASCADE); INSERT INTO "a part" VALUES (1)"""
    path = CustomDatabase(tmp_path / "a.db", schema).path
    mapping = guess(path)[0]
    mapping = replace(mapping, actions=frozenset(offers(mapping)))
    saved_profiles.save(home / "profiles" / "a.toml", saved_profiles.text_for(path, mapping), False)
    for words, left in ((["prune", path, "1", "--apply"], []), (["undo", path], [(1,)])):
        assert (run(capsys, *words).status, rows(path, 'SELECT * FROM "a part"')) == (0, left)


@pytest.mark.parametrize("name", ["$cost [1].db", "100%of%.db", "two\nlines.db"])
def test_a_saved_profile_acts_on_its_file_of_any_name_and_on_no_other(name, tmp_path, capsys):
    own, other = jottings(tmp_path / name), jottings(tmp_path / "other.db")
    with Path(run(capsys, "profile", own, "--save").out.strip()).open("a") as file:
        file.write("[actions.prune]\ndelete = true")
    assert [run(capsys, "prune", path, "30", "--apply").status for path in (own, other)] == [0, 1]
