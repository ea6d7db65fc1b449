import itertools
import math

import pytest

from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import row_cache, table_loader, table_scan
from ebbscope.models.formats.common.row_cache import RowCache
from support.on_postgres import ServerWayneblacktea
from support.times import DAY


@pytest.fixture
def store(postgres):
    return ServerWayneblacktea(postgres.new_database())


def test_strength_follows_postgresql_where_the_back_ends_disagree(store, drive):
    frozen = store.knowledge(age=120, base_lambda=0)
    growing = store.knowledge(age=100, base_lambda=-0.01, importance=0.2)
    ahead = store.knowledge(age=1, recall_count=1, last_recalled_at=store.ago(-5))
    driver = drive(store)
    strengths = [driver.items()[item]["strength"] for item in (frozen, growing, ahead)]
    assert strengths == pytest.approx([0.5, 0.2 * math.exp(0.84), 0.6 * math.exp(0.3)], abs=1e-12)
    assert driver.due("prune") == []
    assert "on SQLite" not in driver.explanation(frozen)


def test_the_ninety_days_are_compared_to_the_microsecond(store, drive):
    store.knowledge(age=90)
    older = store.knowledge(age=90 + 1 / DAY)
    assert drive(store).due("prune") == [older]


def test_a_row_that_fails_the_hosts_prune_is_reported(store, drive):
    broken = store.knowledge(age=100, base_lambda=20)
    assert broken in drive(store).problems()


def test_every_action_is_undone_to_the_same_rows(store, drive):
    note, faded = store.knowledge(age=10.123456789), store.knowledge(age=120.5, tags=["a b", "除錯"])
    odd = store.knowledge(importance=float("nan"))
    atoms = [
        store.add("memory_atoms", 100.25, content=f"100% `atom` ? {n}", tags='["x", {"y": 1.50}]') for n in range(2)
    ]
    store.sql("INSERT INTO memory_links VALUES (%s, %s, 'same_time', 0.7)", *atoms)
    before, driver = store.state(), drive(store)
    steps = [("promote", note), ("demote", note), ("prune",), ("restore", faded, *atoms), ("prune", odd)]
    assert [driver.do(*step).count for step in steps] == [1, 1, 3, 3, 1]
    after = store.state()
    assert after["memory_links"] == before["memory_links"]
    assert [driver.undo().skipped for _ in steps] == [[]] * 5
    assert store.state() == before
    assert [driver.redo().skipped for _ in steps] == [[]] * 5
    assert store.state() == after


def test_a_recall_after_the_preview_is_a_conflict(store, drive):
    store.knowledge("first", age=120)
    recalled = store.knowledge("second", age=120)
    driver = drive(store)
    plan = driver.plan("prune")
    store.sql("UPDATE knowledge_items SET recall_count = 1, last_recalled_at = now() WHERE id = %s", recalled)
    before = store.state()
    with pytest.raises(Conflict, match="second"):
        driver.apply(plan)
    assert store.state() == before


def test_pages_search_prefixes_and_tags(store, drive, monkeypatch):
    monkeypatch.setattr(table_loader, "PAGE_ROWS", 2)
    monkeypatch.setattr(table_scan, "PAGE_ROWS", 2)
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    ids = [store.knowledge(f"note {n}", tags=["ops", f'say "{n}", twice']) for n in range(6)]
    driver = drive(store)
    assert sorted(driver.items()) == sorted(ids)
    assert driver.search("OPS 4") == [ids[4]]
    assert driver.detail(ids[4][:12]).facts["tags"] == 'ops, say "4", twice'


def _as_the_window_reads(driver):
    driver.session.checks_quickly = True
    snapshot = driver.snapshot()
    rows, tags = driver.session.store.tag_arrays(snapshot, Progress())
    return repr((driver.listed(), snapshot.problems, rows.tolist(), [tags[place] for place in range(len(rows))]))


@pytest.mark.parametrize(
    "change",
    [
        "ALTER id TYPE text",
        "ALTER id TYPE varchar(40) COLLATE \"und-x-icu\" USING translate(id::text, 'abc', 'Ä_B')",
        "ALTER importance TYPE real, ALTER base_lambda TYPE real, ALTER recall_count TYPE smallint",
        "ALTER importance TYPE numeric, ALTER workspace_id TYPE char(40)",
        "ALTER created_at TYPE timestamp, ALTER last_recalled_at TYPE text",
        "ALTER tags DROP DEFAULT, ALTER tags TYPE jsonb USING to_jsonb(tags)",
    ],
)
def test_joined_columns_of_other_types_give_what_single_rows_do(store, drive, monkeypatch, change):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    for age in range(16):
        store.knowledge(age=age * 10.1, importance=1 / (age + 1), tags=[f"é {age}"], last_recalled_at=store.ago(age))
    store.sql(f"ALTER TABLE knowledge_items {change}")
    joined = _as_the_window_reads(drive(store))
    monkeypatch.setattr(RowCache, "columns", _columns_from_rows)
    assert joined == _as_the_window_reads(drive(store))
    assert len(drive(store).snapshot()) == 16


def _columns_from_rows(cache, source, span):
    rows = cache.rows(source, span)
    return [[row[place] for row in rows] for place in range(len(source.columns) + 1)]


def test_a_server_that_stops_during_the_load_is_reported_and_then_read_whole(store, drive, postgres, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    ids = [store.knowledge() for _ in range(40)]
    driver, columns, pages = drive(store), RowCache.columns, itertools.count()

    def stop_and_read(*page):
        if next(pages) == 4:
            postgres.stop()
        return columns(*page)

    monkeypatch.setattr(RowCache, "columns", stop_and_read)
    try:
        with pytest.raises(EbbscopeError, match=str(postgres.port)):
            _as_the_window_reads(driver)
    finally:
        postgres.start()
    assert sorted(driver.items()) == sorted(ids)
