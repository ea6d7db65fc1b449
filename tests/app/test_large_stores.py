"""What is done a page at a time gives the same result as one item at a time, and takes little memory."""

import io
import json
import os
import random
import re
import tracemalloc
from contextlib import closing, redirect_stdout
from dataclasses import replace

import numpy as np
import pytest

from ebbscope.app.cli import change_list
from ebbscope.app.export import records
from ebbscope.app.main import main
from ebbscope.models.core import instants, page_size, secrets, substrings
from ebbscope.models.core.page_size import PageSize, in_batches
from ebbscope.models.core.progress import Progress
from ebbscope.models.findings.cell_secrets import in_rows, may_hold_secrets
from ebbscope.models.findings.checks.leaks import any_leaks
from support.driver import Driver
from support.keys import noise, token
from support.memento import Memento
from support.on_postgres import ServerWayneblacktea
from support.processes import run
from support.vector_stores import Qdrant
from support.wayneblacktea import Wayneblacktea

KEY = token()
ESCAPED_KEY = f"\\u00{ord(KEY[0]):x}{KEY[1:]}"
ID_LIKE_A_KEY = f"msg_{noise(30)}"
TITLES = [
    *(f"Use {KEY}", ESCAPED_KEY, f"İİİİ token: {noise(30)}", f"{'word ' * 70}{KEY}", f"see {ID_LIKE_A_KEY}"),
    *("the token key", '100% "of"\n%s\r', "\x1b[2J日本", "NaN", ""),
]


@pytest.fixture
def odd_store(tmp_path):
    store = Wayneblacktea(tmp_path / "data.db")
    for number in range(70):
        title = TITLES[number % 30] if number % 30 < len(TITLES) else f"Note {number}"
        store.knowledge(title, age=200 + number, workspace_id=[None, "home", KEY][number % 3] if number < 9 else None)
    store.knowledge("Its id looks like a key", age=222.5, id=ID_LIKE_A_KEY.lower())
    store.atom("It has no strength", age=300)
    store.insert("knowledge_items", {"id": "no-time", "title": "No time", "created_at": "soon"})
    return store


def test_a_json_list_is_the_same_as_its_records_written_one_by_one(odd_store):
    with closing(Driver(odd_store)) as driver:
        snapshot, by_pages, one_by_one = driver.snapshot(), io.StringIO(), io.StringIO()
        state, rows = snapshot.state_at(driver.at), np.arange(len(snapshot))
        with secrets.Masking().active():
            records.write_items(by_pages, "json", driver.session, snapshot, state, rows, Progress())
        with secrets.Masking().active():
            items = records.item_records(driver.session.store, snapshot, state, rows)
            records.write_json(one_by_one, json.loads(by_pages.getvalue()) | {"items": items})
    assert by_pages.getvalue() == one_by_one.getvalue()
    items = json.loads(by_pages.getvalue())["items"]
    assert len(items) == 73 and KEY[8:] not in by_pages.getvalue()
    assert [item["created"] for item in items] == list(map(instants.iso_or_none, snapshot.created))


def test_times_are_written_as_everywhere_else():
    times = [0, -1, 1000, instants.EARLIEST, instants.LATEST, instants.LATEST + 1, instants.NO_TIME, instants.NEVER]
    assert records._times(np.array(times)) == list(map(instants.iso_or_none, times))


def test_a_value_that_only_its_name_gives_away_is_masked_in_a_json_list():
    value = noise(12)
    with secrets.Masking().active():
        named = records._page_as_json({"text": ["a", value], "password": [value, None]})
        later = records._page_as_json({"text": [value]})
    assert value not in "".join([*named, *later])


def test_a_preview_is_the_same_as_with_every_text_searched(odd_store, capsys, monkeypatch):
    words = "prune", odd_store.path, "--at", instants.iso(odd_store.now)
    quick = run(capsys, *words)
    monkeypatch.setattr(change_list, "may_be_masked", set)
    assert quick == run(capsys, *words)
    assert secrets.MASK in quick.out and KEY[8:] not in quick.out and "\x1b" not in quick.out


def test_a_plan_lists_what_its_changes_say(odd_store):
    with closing(Driver(odd_store)) as driver:
        plan = driver.session.plan("prune", driver.at, None, {}, Progress())
    plan = plan.only(np.arange(len(plan)) % 7 != 1)
    reworded = replace(plan, make_change=lambda index: plan.make_change(index)._replace(reason="Another"))
    for each in (plan, reworded):
        listed = [change for page in each.listed(0, len(each)) for change in zip(*page, strict=True)]
        assert listed == [(change.id, change.text, change.reason, (change.before, change.after)) for change in each]
        assert len(listed) > 60


def test_a_skipped_item_keeps_its_whole_title(tmp_path, capsys):
    store, title = Wayneblacktea(tmp_path / "data.db"), "A long title " * 40
    printed = run(capsys, "restore", store.path, store.knowledge(title), "--json")
    assert [item["text"] for item in json.loads(printed.out)["skipped"]] == [title]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(("content", title) for title in TITLES[:5]),
        ("password", noise(12)),
        ("extra", KEY.encode("utf-16")),
        ("extra", json.dumps([{"name": "password", "value": noise(12)}])),
        ("tags", json.dumps([f"token:\t{KEY}"])),
    ],
    ids=range(9),
)
def test_the_search_by_column_picks_the_row_with_a_secret(tmp_path, drive, name, cell):
    store = Wayneblacktea(tmp_path / "data.db")
    store.script("ALTER TABLE knowledge_items ADD password; ALTER TABLE knowledge_items ADD extra")
    with store.transaction():
        for number in range(120):
            store.knowledge("İ ordinary words " * 40, **({name: cell} if number == 110 else {"extra": number / 7}))
    app = drive(store)
    reader, snapshot, rows = app.session.store, app.snapshot(), np.arange(120)
    assert {place for place, _ in in_rows([whole for _, whole in reader.whole_rows(snapshot, rows, True)])} == {110}
    pages = reader.cell_pages(snapshot, rows)
    assert [row for page, cells in pages for row in page[may_hold_secrets(cells, len(page))]] == [110]


@pytest.mark.parametrize("change", ["title = char(1)", "id = x'07'"])
def test_a_page_that_cannot_be_searched_by_column_is_searched_by_row(tmp_path, drive, change):
    store = Wayneblacktea(tmp_path / "data.db")
    store.knowledge("Plain")
    store.sql(f"UPDATE knowledge_items SET {change} WHERE id = ?", store.knowledge(content=KEY))
    app = drive(store)
    assert any_leaks(app.session.store, app.snapshot(), np.arange(2))


def test_a_server_is_searched_by_column_too(postgres, drive):
    store = ServerWayneblacktea(postgres.new_database())
    ids = [store.knowledge(title) for title in ("One", f"Use {KEY}", "Three")]
    app = drive(store)
    ((rows, cells),) = app.session.store.cell_pages(app.snapshot(), np.arange(3))
    assert rows[may_hold_secrets(cells, 3)].tolist() == [app.row(ids[1])]


def test_no_word_is_ruled_out_that_is_in_the_text(monkeypatch):
    monkeypatch.setattr(substrings, "_BYTES_AT_ONCE", 7)
    for length in range(16):
        assert substrings.possibly_in(f"{'x' * length}ghp_é\udc80", ["ghp_", "npm_", "p_é"]) == ["ghp_", "p_é"]
        assert substrings.possibly_in(f"{'x' * length}sk-", ["sk-", "sk_"]) == ["sk-"]


def test_the_quick_search_for_secrets_misses_none(monkeypatch):
    chance = random.Random(1)
    names = ["token", "API key", "client_secret", "SECRET", "Password", "İ accessKey"]
    between = ["", " ", "  ", ":", "=", '"', '\\"', "'", "**", " is", "\n", "`"]
    values = [noise(24), f"ab.{noise(24)}", KEY, ESCAPED_KEY, "plain"]
    texts = [
        "".join([chance.choice(names), *chance.choices(between, k=chance.randint(0, 4)), chance.choice(values)])
        for _ in range(4000)
    ]
    with secrets.Masking().active():
        found, doubtful = list(map(secrets.find, texts)), secrets.may_be_masked(texts)
    patterns = secrets._patterns()
    bare_hints = {hint: re.compile(re.escape(hint)) for hint in patterns.hints}
    monkeypatch.setattr(secrets, "_patterns", lambda: patterns._replace(hints=bare_hints))
    assert found == list(map(secrets.find, texts))
    assert set() < {text for text, secret in zip(texts, found, strict=True) if secret} < doubtful < set(texts)


@pytest.mark.parametrize(("length", "sizes"), [(10, [50, 200, 500, 250]), (8000, [50, 200, 250, 250, 250])])
def test_pages_follow_the_length_of_their_texts(length, sizes):
    size, pages = PageSize(500), []
    for page in size.pages(np.arange(1000)):
        size.adjust(["x" * length, None, 5] * len(page))
        pages.append(page)
    assert list(map(len, pages)) == sizes and np.concatenate(pages).tolist() == list(range(1000))


def test_a_batch_ends_at_its_count_or_at_a_long_text():
    texts = ["a", "b", "c", "x" * page_size.PAGE_CHARACTERS, "d"]
    assert list(in_batches(texts, 3, lambda text: [text])) == [texts[:3], texts[3:4], texts[4:]]


@pytest.mark.parametrize(
    ("kind", "command"),
    [("knowledge", ["prune"]), ("knowledge", ["check"]), ("atom", ["prune"]), ("atom", ["list", "--json"])],
)
def test_long_texts_are_not_all_held_at_once(tmp_path, monkeypatch, kind, command):
    monkeypatch.setattr(page_size, "PAGE_CHARACTERS", 50_000)
    monkeypatch.setattr(page_size, "_FIRST_ROWS", 2)
    store, chance, count, length = Wayneblacktea(tmp_path / "data.db"), random.Random(1), 100, 27_000
    for _ in range(count):
        getattr(store, kind)(content=chance.randbytes(length * 4 // 9).hex(" ", 4), age=400)
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
        main([command[0], str(Wayneblacktea(tmp_path / "empty.db").path), *command[1:]])  # imports do not count
        tracemalloc.start()
        try:
            assert main([command[0], str(store.path), *command[1:]]) == 0
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < count * length


def test_long_rows_that_a_plan_keeps_compressed_come_back_exactly(tmp_path, capsys):
    store = Wayneblacktea(tmp_path / "data.db")
    for number in range(60):
        store.atom(f"{number} {'日本 text ' * 5000}", age=400)
    before = store.sql("SELECT * FROM memory_atoms ORDER BY id")
    assert run(capsys, "prune", store.path, "--apply").status == 0
    assert store.sql("SELECT * FROM memory_atoms") == []
    assert run(capsys, "undo", store.path).status == 0
    assert store.sql("SELECT * FROM memory_atoms ORDER BY id") == before


LONG_TEXT = '日本 "text"\n' * 900


def test_a_long_memory_of_mem0_comes_back_exactly(tmp_path, capsys):
    store = Qdrant(tmp_path / "qdrant")
    store.add(LONG_TEXT, note=LONG_TEXT.upper())
    before = store.rows()
    assert run(capsys, "prune", store.path, "--query", "text", "--apply").status == 0
    assert store.rows() != before
    assert run(capsys, "restore", store.path, "--query", "is:pruned", "--apply").status == 0
    assert store.rows() == before


def test_a_long_memory_of_memento_comes_back_with_its_search_index(tmp_path, capsys):
    store = Memento(tmp_path / "context.db")
    store.memory("a", content=LONG_TEXT, indexed=2)
    store.sql("UPDATE nodes_fts SET content = 'An earlier wording' WHERE rowid = 1")
    before = store.state()
    assert run(capsys, "prune", store.path, "a", "--apply").status == 0
    assert store.state() != before
    assert run(capsys, "undo", store.path).status == 0
    assert store.state() == before


def test_a_page_of_long_texts_after_short_ones_is_limited_and_cut_up():
    size = PageSize()
    for _ in range(9):
        size.adjust(["short"] * size.rows)
    count = size.rows
    size.adjust(["x" * 50_000] * count)
    parts = [range(count)[part] for part in size.parts(count)]
    assert count == 500 and max(map(len, parts)) == 40 and [row for part in parts for row in part] == list(range(500))
