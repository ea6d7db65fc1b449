"""Every command on damaged stores of every format: no traceback, hang or stray write, and undo is exact."""

import math
import sys
from random import Random

import pytest

from support import damage
from support.stress import sized
from support.subjects import IN_SQLITE, SEED, FactsSubject, ShodhSubject, Subject, long_only
from support.tour import EVERYTHING, Tour

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and alarms")

_SHARE = sized(0.12, 1.0)
_HAS_NOTHING_TO_DO_WITH_DAMAGE = ("has no project facts", "does not decide", "no actions", "only reads shodh")


def seeds(count):
    return pytest.mark.parametrize("seed", range(sized(1, count)))


@pytest.fixture
def random(request):
    return Random(request.node.name + SEED)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Also the working folder, so that a relative path cannot lead out of sight."""
    (tmp_path / "work" / "in" / "here").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work" / "in" / "here")
    return tmp_path


def toured(subject, random, done=(), share=_SHARE, may_refuse=False):
    tour = Tour(subject)
    ids = tour.everything(random, share)
    refusals = [it for it in tour.refusals if not any(words in it for words in _HAS_NOTHING_TO_DO_WITH_DAMAGE)]
    if faults := tour.faults + ([] if may_refuse else refusals):
        pytest.fail("\n".join([*faults[:3], "after:", *done]).encode(errors="replace").decode(), pytrace=False)
    return ids


@seeds(2)
@pytest.mark.parametrize("name", IN_SQLITE)
def test_odd_values_in_some_rows_hide_no_others_and_stop_no_command(root, random, name, seed):
    subject = Subject(name, root)
    done = damage.loud_texts(subject, random) if seed % 2 == 0 else []
    before = Tour(subject).ids()
    done += damage.odd_cells(subject, random)
    missing = set(before) - set(toured(subject, random, done))
    if name == "memcode":  # its ids are made of its signals' words
        assert len(missing) <= sum("_signal" in repr(row) for row in subject.harmed) + len(before) // 4
    else:
        harmed = {str(value) for row in subject.harmed for value in row}
        assert [it for it in missing if not harmed & {it, *it.replace(":", "/").split("/")}] == []


@seeds(2)
def test_odd_shodh_records_hide_no_others(root, random, seed):
    ids = toured(ShodhSubject(root, random), random)
    assert {int(it[:8], 16) for it in ids} >= set(range(2, 41, 2))


@seeds(2)
def test_odd_project_facts_hide_no_others(root, random, postgres, seed):
    ids = toured(FactsSubject(root, postgres.new_database(), random), random)
    assert sum(it.startswith("sound") for it in ids) == 10


@seeds(3)
def test_odd_rule_files_and_logs_stop_no_command(root, random, seed):
    subject = Subject("memcode", root)
    if seed % 2 == 0:  # then the logs are read
        subject.database.unlink()
    assert toured(subject, random, damage.odd_lines(subject, random))


@long_only
@pytest.mark.parametrize("name", IN_SQLITE)
def test_a_text_of_ten_megabytes_stops_no_command(root, random, name):
    subject = Subject(name, root)
    assert toured(subject, random, damage.huge_cell(subject, random), 0.15)


@seeds(2)
@pytest.mark.parametrize("name", sized(("memcode", "memento", "ebbscope", "wayneblacktea"), IN_SQLITE))
def test_another_schema_is_read_or_refused(root, random, name, seed):
    subject = Subject(name, root)
    done = damage.other_schema(subject, random) + (damage.odd_cells(subject, random) if seed % 2 else [])
    toured(subject, random, done, _SHARE / 2, may_refuse=True)


@seeds(2)
@pytest.mark.parametrize("harm", [damage.broken_bytes, damage.stand_ins])
@pytest.mark.parametrize("name", sized(("memcode", "shodh"), (*IN_SQLITE, "shodh")))
def test_broken_files_and_things_in_their_place_are_read_or_refused(root, random, name, harm, seed):
    subject = ShodhSubject(root) if name == "shodh" else Subject(name, root)
    toured(subject, random, harm(subject, random), _SHARE / 2, may_refuse=True)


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
    subject = Subject("ebbscope", root)
    with damage.connect(subject.database) as database:
        database.execute(change)
    assert said in Tour(subject).run("list").err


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
    tour = Tour(subject := Subject(name, root))
    damage.allow_null(subject.database)
    with damage.connect(subject.database) as database:
        database.create_function("odd", 1, lambda number: _ONE_OF_EACH[number % len(_ONE_OF_EACH)])
        database.execute(f"UPDATE {table} SET {column} = odd(rowid)")
    tour.run("show", *tour.ids())
    tour.change("promote", "--query", EVERYTHING)
    assert (tour.faults, tour.refusals, tour.undone) == ([], [], 1)
