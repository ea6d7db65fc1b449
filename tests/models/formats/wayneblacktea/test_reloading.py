"""After a commit only changed pages are read. What the quick check misses, the reread corrects."""

import random

import numpy as np
import pytest

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import row_cache
from support.on_postgres import ServerWayneblacktea
from support.stress import short_or_long
from support.wayneblacktea import Wayneblacktea


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 4)


@pytest.fixture
def notes(team):
    with team.transaction():
        return [team.knowledge(f"Note {place}", 10) for place in range(18)]


@pytest.fixture
def watch(drive):
    def opened(store):
        app = drive(store)
        app.session.checks_quickly = True
        app.snapshot()
        return app

    return opened


@pytest.fixture
def queries(monkeypatch):
    """Each query of a table of items, with the number of rows that it gave."""
    seen, run = [], SqliteBackend._run

    def watched(backend, sql, parameters):
        names, rows = run(backend, sql, parameters)
        if "FROM `" in sql and "max(rowid)" not in sql and backend.path.name != "marks.db":
            seen.append((sql, rows[0][0] if "json_group_array" in sql else len(rows)))
        return names, rows

    monkeypatch.setattr(SqliteBackend, "_run", watched)
    return seen


def all_of(snapshot):
    columns = dict(snapshot.stored.columns)
    workspace = columns.pop("workspace")
    arrays = snapshot.keys, snapshot.stored.locators, snapshot.kind.codes, snapshot.pinned, *columns.values()
    words = [[column[row] for row in range(len(snapshot))] for column in (workspace, snapshot.scopes)]
    return [array.tobytes() for array in arrays], words, workspace.labels, snapshot.problems


def in_full(drive, store):
    fresh = drive(store)
    try:
        return all_of(fresh.snapshot())
    finally:
        fresh.close()


def test_a_recall_shows_at_once_and_only_its_page_and_the_last_are_read(team, notes, watch, drive, queries):
    app = watch(team)
    earlier = app.snapshot()
    team.update(notes[5], recall_count=1, last_recalled_at=team.ago(0))
    queries.clear()
    later = app.snapshot()
    assert [count for sql, count in queries if "json_group_array" in sql and count] == [4, 2]
    assert all_of(later) == in_full(drive, team) != all_of(earlier)
    assert later.keys is earlier.keys


def test_new_tags_show_at_once_without_a_read_of_the_other_pages(team, notes, watch, queries):
    app = watch(team)
    team.update(notes[5], tags='["red", "", "two\\nlines"]')
    snapshot = app.snapshot()
    queries.clear()
    rows, tags = app.session.store.tag_arrays(snapshot, Progress())
    assert (rows.tolist(), [tags[place] for place in range(3)], queries) == ([5] * 3, ["red", "two", "lines"], [])
    assert app.search("tag:red") == [notes[5]]


def test_a_reread_that_finds_nothing_causes_no_reload_and_ends(team, notes, watch, queries):
    app = watch(team)
    team.update(notes[5], title="Renamed")
    quick, token = app.snapshot(), app.session.token()
    assert app.session.store.is_in_doubt
    assert app.session.reread(Progress()) is quick
    assert (app.session.store.is_in_doubt, app.session.token()) == (False, token)
    queries.clear()
    app.session.reread(Progress())
    assert queries == []


def test_a_change_of_marks_alone_reads_only_the_rows_that_identify_the_store(team, notes, watch, queries):
    decision, app = team.decision(), watch(team)
    app.do("pin", decision)
    queries.clear()
    assert app.snapshot().pinned.sum() == 1
    assert [sql for sql, _ in queries if "WHERE `rowid` IN" not in sql] == []


def test_what_is_due_is_never_planned_from_a_snapshot_in_doubt(team, notes, watch):
    app = watch(team)
    team.update(notes[1], created_at=team.ago(200))
    assert app.due("prune") == []
    assert [change.id for change in app.plan("prune")] == [notes[1]]


def test_without_a_watcher_every_read_is_in_full(team, notes, drive):
    app = drive(team)
    app.snapshot()
    team.update(notes[1], created_at=team.ago(200))
    assert app.due("prune") == [notes[1]]


def test_every_page_gets_its_turn_while_the_host_keeps_writing(team, notes, watch):
    app = watch(team)
    team.update(notes[13], created_at=team.ago(200))
    for count in range(4):
        team.update(notes[-1], recall_count=count + 1)
        app.session.reread(Progress(), seconds=0)
    assert app.due("prune") == [notes[13]]


def test_on_postgres_the_quick_check_misses_nothing(postgres, watch, drive):
    store = ServerWayneblacktea(postgres.new_database())
    ids = sorted(store.knowledge(age=10) for _ in range(18))
    app = watch(store)
    earlier = list(app.session.store._cache.pages)
    store.sql("UPDATE knowledge_items SET created_at = %s WHERE id = %s", store.ago(200), ids[1])
    store.sql("DELETE FROM knowledge_items WHERE id = %s", ids[4])
    store.knowledge(id="ffffffff-ffff-ffff-ffff-ffffffffffff")
    assert all_of(app.snapshot()) == in_full(drive, store)
    assert not app.session.store.is_in_doubt
    assert [page in earlier for page in app.session.store._cache.pages[:5]] == [False, False, True, True, False]


def write_at_random(team, generator):
    table = generator.choice(["knowledge_items"] * 4 + ["memory_atoms"])
    rows = team.sql(f"SELECT rowid, id FROM {table} ORDER BY rowid")
    add = team.knowledge if table == "knowledge_items" else team.atom
    if len(rows) < 3:
        add(age=generator.randrange(200))
        return
    place = generator.randrange(len(rows) - 1)
    one, neighbour = rows[place], rows[place + 1]
    match generator.choice(["add", "delete", "reuse", "tail", "vacuum", "text", "number", "cancel", "replace"]):
        case "add":
            for _ in range(generator.randint(1, 6)):
                add(age=generator.randrange(200))
        case "delete":
            team.sql(f"DELETE FROM {table} WHERE rowid BETWEEN ?1 AND ?1 + ?2", one["rowid"], generator.choice([0, 5]))
        case "reuse":
            team.sql(f"DELETE FROM {table} WHERE id = ?", one["id"])
            add(rowid=one["rowid"])
        case "tail":
            team.sql(f"DELETE FROM {table} WHERE rowid >= ?", one["rowid"])
            for _ in rows[place:]:
                add()
        case "vacuum":
            team.script("VACUUM")
        case "text":
            odd = {"created_at": team.ago(generator.randrange(200)), "workspace_id": f"w{place % 3}", "tags": "["}
            team.update(one["id"], table, **dict([generator.choice(list(odd.items()))]))
        case "number" if table == "knowledge_items":
            name = generator.choice(["importance", "base_lambda", "recall_count", "archived_at", "last_recalled_at"])
            team.update(one["id"], **{name: generator.choice([1e-9, 0.25, 2, np.inf, "many", team.ago(1)])})
        case "cancel" if table == "knowledge_items":
            for row, step in ((one, 0.25), (neighbour, -0.25)):
                team.sql(f"UPDATE {table} SET importance = importance + ? WHERE id = ?", step, row["id"])
        case "replace":
            other = team.path.with_name("other.db")
            team.sql("VACUUM INTO ?", str(other))
            other.replace(team.path)


@pytest.mark.parametrize("seed", range(short_or_long(1, 10)))
def test_after_any_writes_the_quick_snapshot_is_right_or_is_corrected(tmp_path, watch, drive, seed):
    team, generator, missed = Wayneblacktea(tmp_path / "data.db", "between"), random.Random(seed), 0
    team.sql("PRAGMA journal_mode = DELETE")  # so that the file can be replaced under its reader
    with team.transaction():
        for _ in range(20):
            team.knowledge(age=10)
            team.atom()
    app = watch(team)
    for _ in range(40):
        for _ in range(generator.randint(1, 2)):
            write_at_random(team, generator)
        quick, truth = app.snapshot(), in_full(drive, team)
        if all_of(quick) != truth:
            missed += 1
            assert app.session.store.is_in_doubt
        if generator.random() < 0.3:  # the host writes again before the reread has ended
            app.session.reread(Progress(), seconds=0)
            continue
        assert all_of(app.session.reread(Progress())) == truth
        assert not app.session.store.is_in_doubt
    assert missed, "the writes should include some that the sums miss"


@pytest.mark.parametrize("rowids", [[-3, *range(1, 9), *range(20, 40)], [*range(6), 2**40, 2**62, 2**63 - 1]], ids=len)
def test_every_row_is_read_once_whatever_gaps_its_rowids_have(team, watch, rowids):
    with team.transaction():
        ids = [team.knowledge(f"Note {rowid}", 10, rowid=rowid) for rowid in rowids]
    app = watch(team)
    assert app.snapshot().stored.locators.tolist() == rowids
    assert list(app.items()) == ids
