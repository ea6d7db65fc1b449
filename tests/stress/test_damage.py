"""Every command on damaged stores of every format: no traceback, hang or stray write, and undo is exact."""

import math
import os
import sys
from random import Random

import pytest

from ebbscope.models.core.instants import iso
from support import damage
from support.command_runner import EVERYTHING, CommandRunner
from support.stress import DEMOS, short_or_long
from support.watched_stores import (
    EVERY_FORMAT,
    IN_SQLITE,
    IN_TEXT_FILES,
    SEED,
    WatchedFactsStore,
    WatchedShodhStore,
    WatchedStore,
    long_only,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and alarms")

_SHARE = short_or_long(0.12, 1.0)
_HAS_NOTHING_TO_DO_WITH_DAMAGE = ("has no project facts", "does not decide", "no actions", "Ebbscope only reads")


def seeds(count):
    return pytest.mark.parametrize("seed", range(short_or_long(1, count)))


@pytest.fixture
def random(request):
    return Random(request.node.name + SEED)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Also the working folder, so that a relative path cannot lead out of sight."""
    (tmp_path / "work" / "in" / "here").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work" / "in" / "here")
    return tmp_path


def run_every_command(store, random, done=(), share=_SHARE, may_refuse=False):
    """With `may_refuse`, a refusal must still give a cause, and leave the store as it was."""
    runner = CommandRunner(store)
    ids = runner.everything(random, share)
    refusals = [it for it in runner.refusals if not any(words in it for words in _HAS_NOTHING_TO_DO_WITH_DAMAGE)]
    if may_refuse:
        refusals = [refusal for refusal in refusals if not refusal.partition(":")[2].strip()]
    if faults := runner.faults + refusals:
        pytest.fail("\n".join([*faults[:3], "after:", *done]).encode(errors="replace").decode(), pytrace=False)
    return ids


@pytest.mark.parametrize("name", short_or_long((*DEMOS, "openmemory", "mem0", "codex", "guessed"), IN_SQLITE))
def test_odd_values_in_some_rows_hide_no_others_and_stop_no_command(root, random, name):
    store = WatchedStore(name, root)
    done = damage.markup_in_texts(store, random)
    before = CommandRunner(store).ids()
    done += damage.odd_cells(store, random)
    missing = set(before) - set(run_every_command(store, random, done))
    if name == "memcode":  # its ids are made of its signals' words
        assert len(missing) <= sum("_signal" in repr(row) for row in store.harmed) + len(before) // 4
    elif name in ("mem0", "chroma", "openclaw"):  # their ids are in other rows, or inside a value
        assert len(missing) <= len(store.harmed)
    else:
        harmed = {str(value) for row in store.harmed for value in row}
        assert [it for it in missing if not harmed & {it, *it.replace(":", "/").split("/")}] == []


@seeds(2)
def test_odd_shodh_records_hide_no_others(root, random, seed):
    ids = run_every_command(WatchedShodhStore(root, random), random)
    assert {int(it[:8], 16) for it in ids} >= set(range(2, 41, 2))


@seeds(2)
def test_odd_project_facts_hide_no_others(root, random, postgres, seed):
    ids = run_every_command(WatchedFactsStore(root, postgres.new_database(), random), random)
    assert sum(it.startswith("sound") for it in ids) == 10


@seeds(3)
def test_odd_rule_files_and_logs_stop_no_command(root, random, seed):
    store = WatchedStore("memcode", root)
    if seed % 2 == 0:  # then the logs are read
        store.database.unlink()
    assert run_every_command(store, random, damage.odd_lines(store, random))


@pytest.mark.parametrize("name", IN_TEXT_FILES)
@pytest.mark.parametrize("harm", short_or_long([damage.odd_lines], [damage.markup_in_files, damage.odd_lines]))
def test_odd_text_files_cause_no_crash_or_stray_write(root, random, name, harm):
    store = WatchedStore(name, root)
    run_every_command(store, random, harm(store, random), may_refuse=harm is damage.odd_lines)


@long_only
@pytest.mark.parametrize("name", (*DEMOS, "openmemory", "guessed"))
def test_a_text_of_ten_megabytes_stops_no_command(root, random, name):
    store = WatchedStore(name, root)
    assert run_every_command(store, random, damage.huge_cell(store, random), 0.15)


_MAIN_COLUMNS = {
    "memcode": ("events", "payload_json"),
    "memento": ("nodes", "properties"),
    "ebbscope": ("ebbscope_items", "text"),
    "wayneblacktea": ("knowledge_items", "title"),
}
_RENAME_COLUMN = "ALTER TABLE {table} RENAME {column} TO other"
_RENAME_TABLE = "ALTER TABLE {table} RENAME TO moved"
_AS_VIEW = _RENAME_TABLE + "; CREATE VIEW {table} AS SELECT * FROM moved"


def change_schema(store, script):
    table, column = _MAIN_COLUMNS[store.name]
    with damage.connect(store.database) as database:
        database.executescript(script.format(table=table, column=column))


def listed(store):
    done = CommandRunner(store).run("list", "--all", "--json", "--at", iso(store.now))
    assert done.status == 0, done.err
    return done.json["format"], [(item["id"], item["text"], item["strength"]) for item in done.json["items"]]


@pytest.mark.parametrize("name", _MAIN_COLUMNS)
def test_more_columns_and_tables_or_fewer_constraints_change_no_item(root, name):
    store = WatchedStore(name, root)
    before = listed(store)
    assert len(before[1]) > 10
    for script in (
        "ALTER TABLE {table} ADD newer NOT NULL DEFAULT x'ff'",
        "ALTER TABLE {table} ADD computed AS (length({column}))",
        "CREATE TABLE newer (a); PRAGMA user_version = 999",
        "CREATE TABLE lax AS SELECT * FROM {table}; DROP TABLE {table}; ALTER TABLE lax RENAME TO {table}",
    ):
        change_schema(store, script)
        assert listed(store) == before, script


@pytest.mark.parametrize(
    ("name", "script", "status", "said"),
    [
        ("memcode", _RENAME_COLUMN, 1, "no such column: payload_json"),
        ("ebbscope", _RENAME_COLUMN, 1, "no such column: text"),
        ("ebbscope", _RENAME_TABLE, 1, "no such table: ebbscope_items"),
        ("wayneblacktea", _RENAME_COLUMN, 1, "knowledge_items has no column title"),
        ("wayneblacktea", _RENAME_TABLE, 0, "guessed"),
        ("wayneblacktea", _AS_VIEW, 0, "guessed"),
        ("memento", _RENAME_COLUMN, 0, "guessed"),
        ("memento", _RENAME_TABLE, 0, "guessed"),
        ("memento", _AS_VIEW, 0, "guessed"),
    ],
)
def test_a_missing_table_or_column_is_named_or_the_store_is_said_to_be_guessed(root, name, script, status, said):
    change_schema(store := WatchedStore(name, root), script)
    done = CommandRunner(store).run("list")
    assert (done.status, said in done.err) == (status, True), done.err


@pytest.mark.parametrize("name", short_or_long(tuple(_MAIN_COLUMNS), IN_SQLITE))
def test_another_schema_causes_no_crash_or_stray_write(root, random, name):
    store = WatchedStore(name, root)
    done = damage.other_schema(store, random) + (damage.odd_cells(store, random) if random.random() < 0.5 else [])
    assert done
    run_every_command(store, random, done, _SHARE / 2, may_refuse=True)


_HARMS = {
    "cut": lambda path, moved: path.write_bytes(moved.read_bytes()[: moved.stat().st_size // 2]),
    "pipe": lambda path, _: os.mkfifo(path),
    "folder": lambda path, _: path.mkdir(),
    "link": lambda path, moved: path.symlink_to(moved),
    "broken link": lambda path, moved: path.symlink_to(moved.with_name("nothing")),
}


@pytest.mark.parametrize(
    ("name", "pattern", "harm", "cause"),
    [
        ("memcode", "state.db", "cut", "state.db is damaged"),
        ("memcode", "state.db", "pipe", "state.db is not a plain file"),
        ("memcode", "state.db", "folder", "state.db is not a plain file"),
        ("memcode", "state.db", "link", None),
        *(("memcode", "prefs/*.md", harm, None) for harm in _HARMS),
        ("shodh", "*.sst", "cut", "file size mismatch"),
        ("shodh", "*.sst", "pipe", "is a named pipe"),
        ("shodh", "*.sst", "broken link", ".sst is missing"),
        ("shodh", "*.sst", "link", None),
        ("shodh", "CURRENT", "cut", "CURRENT file does not end with newline"),
        ("shodh", "MANIFEST-*", "cut", "is cut short"),
    ],
)
def test_a_broken_file_loses_no_item_or_is_refused_with_its_cause(root, name, pattern, harm, cause):
    store = WatchedShodhStore(root) if name == "shodh" else WatchedStore(name, root)
    before, path = CommandRunner(store).ids(), min(store.folder.rglob(pattern))
    _HARMS[harm](path, path.rename(store.outside / "moved"))
    if cause:
        done = CommandRunner(store).run("list")
        assert (done.status, cause in done.err) == (1, True), done.err
    else:
        assert before and CommandRunner(store).ids() == before


@pytest.mark.parametrize("harm", [damage.broken_bytes, damage.wrong_file_types])
@pytest.mark.parametrize("name", short_or_long(("memcode", "shodh"), EVERY_FORMAT))
def test_broken_files_and_things_in_their_place_cause_no_crash_or_stray_write(root, random, name, harm):
    store = WatchedShodhStore(root) if name == "shodh" else WatchedStore(name, root)
    done = harm(store, random)
    assert done
    run_every_command(store, random, done, _SHARE / 2, may_refuse=True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("UPDATE ebbscope_items SET pinned = 7 WHERE number = 1", "Left out 1 row"),
        ("UPDATE ebbscope_items SET recalls = 0.5 WHERE number = 1", "Left out 1 row"),
        ("UPDATE ebbscope_facts SET key = x'ff' WHERE key = (SELECT min(key) FROM ebbscope_facts)", "Left out 1 fact"),
        ("ALTER TABLE ebbscope_facts RENAME value TO other", "no column “value”"),
    ],
)
def test_what_the_own_store_cannot_take_is_named(root, change, said):
    store = WatchedStore("ebbscope", root)
    with damage.connect(store.database) as database:
        database.execute(change)
    assert said in CommandRunner(store).run("list").err


_ONE_OF_EACH = (None, "x y", b"\xff", -1e308, math.inf, 2**63 - 1, -(2**63), 0.5, "")


@pytest.mark.parametrize(
    ("name", "table", "column"),
    [
        ("ebbscope", "ebbscope_events", "optimal_interval"),
        ("ebbscope", "ebbscope_items", "tags"),
        ("wayneblacktea", "knowledge_items", "recall_count"),
    ],
)
def test_a_column_of_every_type_is_shown_and_promoted(root, name, table, column):
    runner = CommandRunner(store := WatchedStore(name, root))
    damage.allow_null(store.database)
    with damage.connect(store.database) as database:
        database.create_function("odd", 1, lambda number: _ONE_OF_EACH[number % len(_ONE_OF_EACH)])
        database.execute(f"UPDATE {table} SET {column} = odd(rowid)")
    runner.run("show", *runner.ids())
    runner.change("promote", "--query", EVERYTHING)
    assert (runner.faults, runner.refusals, runner.undone) == ([], [], 1)
