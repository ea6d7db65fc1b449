"""The store as the window and the command line see it."""

from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest

from ebbscope.app.api import EbbscopeError, MemoryStore
from ebbscope.models.backends import base
from ebbscope.models.core.instants import DAY, HOUR, NEVER, from_datetime
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.builtin.own import FORMAT
from ebbscope.models.formats.common import row_cache, table_loader
from support.own import START, Own
from support.processes import run_in_subprocess

ZERO = from_datetime(START)
on_a_file = pytest.mark.parametrize("place", ["sqlite"], indirect=True)


def test_memories_links_and_facts_are_items(own, drive):
    first = own.api.remember("Crème first\nThen 100% sugar?", importance=0.9, tags=["baking", "order"])
    second = own.api.remember("Oven")
    link = own.api.link(second.id, first.id, relation="needs")
    own.at(hours=24).facts.set("shop", "owner", "Ada")
    app = drive(own)
    assert [(it["id"], it["kind"], it["project"], it["key"]) for it in app.listed()] == [
        (first.id, "memory", None, None),
        (second.id, "memory", None, None),
        (link.id, "link", None, None),
        ("shop/owner", "fact", "shop", "owner"),
    ]
    assert [it["text"] for it in app.listed()][1:] == ["Oven", f"needs: Oven → {first.text}", "Ada"]
    assert app.items()[first.id]["strength"] == pytest.approx(0.3438966638612363, abs=1e-15)
    assert [app.search(it) for it in ("BAKING creme", "needs", "owner")] == [[first.id], [link.id], ["shop/owner"]]
    assert [app.row(it) for it in (second.id[:13], link.id, "shop/owner")] == [1, 2, 3]
    assert app.snapshot().rows_named([("link", link.id), ("fact", "shop/owner"), ("memory", "x")]).tolist() == [2, 3]
    detail = app.detail(first.id)
    assert (detail.title, detail.body, detail.facts["tags"]) == ("Crème first", "Then 100% sugar?", ["baking", "order"])
    assert [it.record for it in detail.evidence[1].entries] == [
        {"id": link.id, "relation": "needs", "from": second.id, "status": "active"}
    ]
    assert "0.857 × e^(−24.0 / 24) + 0.143 × (1 + 24.0)^−0.5" in app.explanation(first.id)
    assert [section.title for section in app.snapshot().overview] == ["Settings", "Room for facts"]


@on_a_file
def test_the_past_is_the_true_saw_tooth(own, drive):
    own.api.remember("other")
    memory = own.api.remember("a")
    own.at(hours=12).recall(memory.id, note="first use")
    own.at(hours=60).recall(memory.id)
    app = drive(own)
    snapshot, times = app.snapshot(), ZERO + np.array([-1, 0, 12 * HOUR - 1, 12 * HOUR, 36 * HOUR, 60 * HOUR])
    expected = [np.nan, 1, 0.5830177624554892, 1.025, 1.025 * 0.3438966638612363, 1.0625]
    np.testing.assert_allclose(snapshot.trace(np.array([1]), times, replay=True)[0], expected)
    np.testing.assert_allclose([snapshot.replay(int(it)).strength[1] for it in times], expected)
    assert snapshot.replay(ZERO + 36 * HOUR).fields["recalls"].tolist() == [0, 1]
    assert ((snapshot.events(1) - ZERO) // HOUR).tolist() == [0, 12, 60]
    assert [
        (it.event, it.headline, it.text, it.record["spaced"]) for it in app.detail(memory.id).evidence[0].entries
    ] == [
        (0, "create 1.00", "Added to the store.", False),
        (1, "recall 0.58 → 1.02", "first use", False),
        (2, "recall 0.14 → 1.06", "Recalled.", True),
    ]
    then = app.session.store.detail(snapshot, 1, snapshot.replay(ZERO + 36 * HOUR))
    assert then.sections[0].lines[0].text == "= base 1.025 × retention 0.3439"


@on_a_file
def test_due_dates_follow_the_dip_and_the_rise(own, drive):
    memory = own.api.remember("a", strength=0.05 / 0.07 - 0.0375)
    own.at(days=100).recall(memory.id)
    snapshot = drive(own).snapshot()

    def next_due(hours):
        moment = snapshot.state_at(own.now + hours * HOUR)
        when = snapshot.upcoming(moment, np.array([0])).when[0]
        return bool(moment.due["prune"][0]), round((when - own.now) / HOUR, 2)

    assert list(map(next_due, (0, 100, 140, 170, 300))) == [
        (False, 82.69),
        (True, 100),
        (False, 203.08),
        (False, 203.08),
        (True, 300),
    ]


@on_a_file
def test_only_old_faint_memories_that_await_no_replay_are_due(own, drive):
    faint, owed = own.api.remember("faint"), own.api.remember("owed", importance=1)
    own.api.remember("strong", strength=10)
    own.api.facts.set("shop", "owner", "Ada")
    own.clock.set(days=90)
    app = drive(own)
    assert (app.due("prune"), app.due("prune", 0.001), app.due("consolidate")) == ([], [faint.id], [owed.id])
    upcoming = app.snapshot().upcoming(app.snapshot().state_at(own.now), np.arange(4))
    assert [upcoming.what[row] for row in range(3)] == ["prune", "replay", "prune"]
    assert (upcoming.when - own.now).tolist() == [1, 0, pytest.approx(39_999 * HOUR - 90 * DAY), NEVER - own.now]
    own.api.consolidate()
    assert app.due("prune", 0.001) == sorted([faint.id, owed.id])


@pytest.mark.parametrize(
    ("curve", "expected", "formula"),
    [("exponential", 2**-1.5, "2^(−3.0 / 2)"), ("linear", 0.375, "straight"), ("ebbinghaus", 2**-0.9, "e^(−0.2079 ")],
)
def test_another_curve(tmp_path, drive, curve, expected, formula):
    with closing(Own(tmp_path / "own.db", curve=curve, half_life_days=2)) as own:
        memory = own.api.remember("a", strength=2)
        app = drive(own)
        app.at += 3 * DAY
        forecast = own.api.strength(memory.id, at=START + timedelta(days=3))
        assert app.items()[memory.id]["strength"] == forecast == pytest.approx(2 * expected)
        assert formula in app.explanation(memory.id)


def test_a_read_in_pages_ignores_events_that_came_after_their_items(own, drive, monkeypatch):
    for module in (base, row_cache, table_loader):
        monkeypatch.setattr(module, "PAGE_ROWS", 2)
    ids = [own.api.remember(text).id for text in "abc"]
    early, written = [], []

    def write_meanwhile(done, _):
        if done == 3 and not written:  # The memories have been read, but not their events.
            written.append(True)
            own.api.recall(ids[0])
            own.api.remember("d")

    snapshot = drive(own).session.store.load(own.now, Progress(write_meanwhile), early.append, quickly=False)
    assert [(len(it), it.complete) for it in (*early, snapshot)] == [(2, False), (3, True)]
    assert [len(snapshot.events(row)) for row in range(3)] == [1, 1, 1]
    assert len(own.api.history(ids[0])) == 2


def test_a_quick_reload_sees_a_recall_a_pin_and_new_settings_in_an_early_page(own, drive, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    ids = [own.api.remember(text).id for text in "abcde"]
    store = drive(own).session.store
    store.load(own.now, Progress(), None, quickly=True)
    own.api.recall(ids[0])
    own.sql("UPDATE ebbscope_items SET pinned = 1 WHERE number = 3")
    own.api.configure(curve="exponential")
    snapshot = store.load(own.now, Progress(), None, quickly=True)
    assert snapshot.state_at(own.now + 7 * DAY).strength.tolist() == pytest.approx([0.5125, 0.5, 0.5, 0.5, 0.5])
    assert (np.flatnonzero(snapshot.pinned).tolist(), len(snapshot.events(0))) == ([2], 2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE ebbscope_store SET version = 2, settings = 'new'", r"newer Ebbscope \(format 2\)"),
        ("UPDATE ebbscope_store SET settings = '{\"boost\": -1}'", "settings are damaged: boost must be"),
        ("UPDATE ebbscope_store SET settings_since = 9e999", "settings are damaged: settings_since"),
        ("DELETE FROM ebbscope_store", "must have one row"),
    ],
)
@on_a_file
def test_a_newer_or_damaged_store_is_refused_even_while_open(own, drive, damage, message):
    own.sql(damage)
    for attempt in (drive(own).snapshot, lambda: own.api.remember("a"), lambda: MemoryStore.open(own.path)):
        with pytest.raises(EbbscopeError, match=message):
            attempt()
    assert own.sql("SELECT * FROM ebbscope_items") == []


def test_a_new_store_is_empty_and_is_listed_without_sqlmodel(place):
    FORMAT.create(str(place))
    with pytest.raises(EbbscopeError, match="already"):
        FORMAT.create(str(place))
    listed = run_in_subprocess(
        "list", place, "--json", after="assert not {'sqlmodel', 'sqlalchemy'} & set(sys.modules)"
    ).json
    assert (listed["format"], listed["items"]) == ("ebbscope", [])


def test_a_damaged_row_is_reported_and_hides_no_other(own, drive):
    on_server = isinstance(own.path, str)
    damages = ["base = 'NaN'", "importance = 7", f"created_at = {1 - 2**63}", f"since = {2**63 - 1}"]
    damages += ["base = 'Infinity'"] if on_server else ["base = 9e999", "recalls = 'many'"]
    ids = [own.api.remember("a", importance=1).id for _ in range(len(damages) + 1)]
    link = own.api.link(ids[-1], ids[0])
    for number, damage in enumerate(damages, 1):
        own.sql(f"UPDATE ebbscope_items SET {damage} WHERE number = {number}")
    own.at(days=1).recall(ids[-1])
    own.sql("UPDATE ebbscope_events SET base = -1 WHERE what = 'create' AND importance = 1")
    own.clock.set(days=4)
    app = drive(own)
    assert (list(app.items()), [it.id for it in own.api.search("a")]) == ([ids[-1], link.id], ids[-1:])
    assert f"{len(damages)} rows of ebbscope_items with a damaged value, by number: 1, 2, 3, …" in app.problems()
    assert "rows of ebbscope_events" in app.problems()
    assert len(app.detail(ids[-1]).evidence[0].entries) == len(own.api.history(ids[-1])) == 1
    assert len(app.plan("consolidate")) == own.api.consolidate().memories_replayed == 1
    with pytest.raises(EbbscopeError, match="damaged"):
        own.api.recall(ids[0])


@on_a_file
def test_blobs_and_stray_bytes_hide_nothing(own, drive):
    memory, _ = own.api.remember("a"), own.api.remember("b")
    own.api.facts.set("shop", "owner", "Ada")
    own.sql("UPDATE ebbscope_items SET text = x'61ff', tags = x'74'")
    own.sql("UPDATE ebbscope_items SET id = x'ff' WHERE number = 2")
    own.sql("UPDATE ebbscope_events SET note = x'6e'")
    own.sql("UPDATE ebbscope_facts SET value = x'76', created_at = 'once'")
    app = drive(own)
    assert (list(app.items()), "number: 2." in app.problems()) == ([memory.id, "shop/owner"], True)
    assert (app.detail(memory.id).facts["tags"], own.api.history(memory.id)[0].note) == (["t"], "n")
    assert [(it.text, it.tags) for it in own.api.search("a")] == [("a\ufffd", ("t",))]
    assert [(it.value, it.created.year, it.updated) for it in own.api.facts.list()] == [("v", 1, START)]


@on_a_file
def test_a_reload_takes_each_checksum_once_for_memories_and_links(own, drive, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 4)
    memories = [own.api.remember(f"Memory {number}", tags=["kept"]) for number in range(10)]
    own.api.link(memories[0].id, memories[1].id, relation="needs")
    app = drive(own)
    app.session.checks_quickly = True
    app.snapshot()
    summed, checksum = [], row_cache._checksum

    def watched(database, source, span):
        summed.append((source.table, span))
        return checksum(database, source, span)

    monkeypatch.setattr(row_cache, "_checksum", watched)
    own.api.remember("One more")
    snapshot = app.snapshot()
    assert len(summed) == len(set(summed)) > 2
    assert app.session.store.tag_arrays(snapshot, Progress()).rows.tolist() == list(range(10))
