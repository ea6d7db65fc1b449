"""Every item has an id of its own, and nothing is due by an estimate alone."""

import sqlite3
import tomllib
from contextlib import closing
from itertools import product

import pytest

from ebbscope.models.core.ids import joined_id, joined_id_sql
from ebbscope.models.core.progress import Progress
from ebbscope.models.forecast.due_by_week import forecast
from ebbscope.models.profiles import source
from support.custom_database import HEAD, CustomDatabase
from support.processes import run_in_subprocess

ESTIMATE = '[curve]\nname = "half-life"\nestimate = true\n[actions.prune]\ndelete = true\n'


@pytest.mark.parametrize("count", [2, 3])
def test_different_parts_give_different_ids_in_python_and_in_sql(count):
    every = list(product(["", "a", "/", "a/", "/a", "%2F", ":", "/:", "a/a"], repeat=count))
    ids = [joined_id(parts) for parts in every]
    query = f"SELECT {joined_id_sql([f'?{number + 1}' for number in range(count)])}"
    with closing(sqlite3.connect(":memory:")) as database:
        assert [database.execute(query, parts).fetchone()[0] for parts in every] == ids
    assert len(set(ids)) == len(ids)


@pytest.fixture
def spaces(tmp_path):
    built = CustomDatabase(
        tmp_path / "spaces.db",
        """CREATE TABLE notes (space TEXT, name TEXT, body, PRIMARY KEY (space, name));
        INSERT INTO notes VALUES ('files/docs', 'readme', 'inner'), ('x/y', 'z', 'other')""",
    )
    built.describe(f'{HEAD}[item]\nid = "space || \'/\' || name"\ntext = "body"\n[actions.prune]\ndelete = true')
    return built


def test_slashes_do_not_make_two_ids_alike(spaces, drive):
    spaces.sql("INSERT INTO notes VALUES ('files', 'docs/readme', 'outer')")
    store = drive(spaces)
    assert sorted(store.items()) == ["files%2Fdocs:readme", "files/docs/readme", "x%2Fy:z"]
    store.do("prune", "files/docs/readme")
    assert sorted(row["body"] for row in spaces.table("notes")) == ["inner", "other"]


def test_pins_and_copies_under_an_unescaped_id_still_work(spaces, drive, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(source, "joined_id_sql", " || '/' || ".join)
        drive(spaces).do("pin", "x/y/z")
        drive(spaces).do("prune", "files/docs/readme")
    spaces.sql("INSERT INTO notes VALUES ('files', 'docs/readme', 'outer')")
    store = drive(spaces)
    assert store.search("is:pinned") == ["x%2Fy:z"]
    store.do("prune", "files/docs/readme")
    store.do("restore", "files%2Fdocs:readme", "files/docs/readme")
    assert sorted(row["body"] for row in spaces.table("notes")) == ["inner", "other", "outer"]


def test_items_that_share_an_id_are_listed_and_pinned_apart(tmp_path, drive):
    built = CustomDatabase(
        tmp_path / "a.db", "CREATE TABLE notes (id, body); INSERT INTO notes VALUES ('a', 1), ('a', 2)"
    )
    built.describe(f'{HEAD}[item]\nid = "id"\ntext = "body"')
    store = drive(built)
    store.do("pin", "a#2")
    assert (sorted(store.items()), store.search("is:pinned"), store.detail("a#2").id) == (
        ["a#1", "a#2"],
        ["a#2"],
        "a#2",
    )


@pytest.fixture
def aged(notes):
    notes.note("old", age=400)
    notes.note("young", age=40)
    return notes


def test_nothing_is_due_by_an_estimate(aged, drive):
    aged.profile(ESTIMATE)
    store = drive(aged)
    assert store.due("prune") == []
    assert not forecast(store.snapshot(), store.at, 52, None, Progress()).counts
    for plan in (store.plan("prune"), store.plan("prune", older_than=1.0)):
        assert (len(plan), "--below" in plan.warnings[0]) == (0, True)
    assert [change.id for change in store.plan("prune", below=0.05)] == ["old"]


@pytest.mark.parametrize("threshold", ["options = { below = 0.05 }", 'due = "strength < 0.05"'])
def test_a_threshold_in_the_profile_makes_items_due(aged, drive, threshold):
    aged.profile(ESTIMATE + threshold)
    assert drive(aged).due("prune") == ["old"]


def test_the_forecast_calls_a_deletion_a_prune(aged, drive):
    """The outcomes are keys of `forecast --json`."""
    aged.profile(ESTIMATE + "options = { below = 0.05 }")
    store = drive(aged)
    assert list(forecast(store.snapshot(), store.at, 52, None, Progress()).counts) == ["prune"]


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ({"below": 0.5}, [True, True]),
        ({"older-than": 50}, [True, False]),
        ({"below": 0.5, "older-than": 500}, [False, False]),
    ],
)
def test_only_the_options_that_are_given_narrow_a_choice(aged, drive, options, selected):
    aged.profile(ESTIMATE)
    store = drive(aged)
    assert store.snapshot().selected_by("prune", options, store.at).tolist() == selected


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "utf-8"])
def test_a_redirected_profile_reads_the_same_under_any_code_page(tmp_path, monkeypatch, encoding):
    built = CustomDatabase(
        tmp_path / "größe.db", "CREATE TABLE 記憶é (id, 本文𠮷 TEXT); INSERT INTO 記憶é VALUES (1, 'A note to keep')"
    )
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    saved = tomllib.loads(run_in_subprocess("profile", built.path).out)
    assert (saved["places"], saved["detect"]) == ([str(built.path)], {"記憶é": ["id", "本文𠮷"]})


def test_a_pin_outlasts_a_change_of_the_kind(aged, drive):
    item = '[item]\nid = "id"\ntext = "body"'
    aged.describe(f'{HEAD}kind = "note"\n{item}')
    drive(aged).do("pin", "old")
    aged.describe(f'{HEAD}kind = "fact"\n{item}')
    assert drive(aged).search("is:pinned kind:fact") == ["old"]


def test_the_inspector_uses_the_profiles_titles_and_leaves_out_missing_values(aged, drive):
    created = 'created = { sql = "made", title = "Written" }'
    aged.describe(f'{HEAD}[item]\nid = "id"\ntext = "body"\n{created}\n[fields]\nnone = "NULL"\nword = "1"')
    (about,) = drive(aged).detail("old").sections
    assert [line.label for line in about.lines] == ["Written", "Word"]
