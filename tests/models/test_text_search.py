"""The search of text finds exactly what a plain Python search of each item finds."""

import random
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from ebbscope.models.backends import sqlite
from ebbscope.models.core.folded_text import searchable
from ebbscope.models.core.joined_texts import JoinedTexts
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import table_scan
from ebbscope.models.query import text_page
from ebbscope.models.query.text_search import TextSearch
from support.driver import Driver
from support.on_postgres import ServerWayneblacktea
from support.samples import SAMPLES
from support.wayneblacktea import Wayneblacktea

PLAIN = [
    "a",
    "b",
    "ab",
    "Tea",
    "AZ",
    "@[`{",
    "ss",
    "%",
    "_",
    "\\",
    "'",
    "7",
    "a" * 31,
    " ",
    " ",
    "  ",
    "\n",
    "\t",
    "\x1c",
]
FOREIGN = [
    "É",
    "e\u0301",
    "ß",
    "\ufb01",
    "\u212a",
    "\uff21",
    "\u0130",
    "한",
    "\u1112",
    "😀",
    "\u200b",
    "\xa0",
    "\u2028",
]


def some_text(chance, rare):
    pieces = chance.choices([PLAIN, PLAIN + FOREIGN, PLAIN + rare], [20, 4, 1])[0]
    return "".join(chance.choices(pieces, k=chance.randrange(7)))


def parts_of(texts, chance):
    """Words and phrases that are cut from the texts, also across two of them."""
    whole = "".join(chance.choice(["", " ", "\x01"]) + text for text in texts)
    cuts = (whole[start : start + chance.choice([1, 2, 3, 5, 8, 33, 50])] for start in range(0, len(whole), 7))
    cuts = sorted({cut for cut in cuts if searchable(cut).strip()})
    cuts = chance.sample(cuts, min(len(cuts), 100))
    return {
        *cuts,
        *map(str.upper, cuts[:20]),
        *map(searchable, cuts[:20]),
        "a a",
        "a b a",
        "tea ab",
        "a" * 32,
        "a" * 33,
    }


def assert_finds_the_same(store, snapshot, text_by_row, chance):
    def encoded(text):
        return searchable(text).encode(errors="surrogatepass")

    wanted = parts_of(text_by_row.values(), chance)
    found = TextSearch(store, snapshot, 0).find(wanted, Progress())
    texts = {row: encoded(text) for row, text in sorted(text_by_row.items())}
    for words in wanted:
        pattern = re.compile(rb"\s+".join(map(re.escape, encoded(words).split())))
        assert np.flatnonzero(found[words]).tolist() == [row for row, text in texts.items() if pattern.search(text)], (
            words
        )
    assert any(mask.any() for mask in found.values())


def assert_finds_notes(app, snapshot, text_by_id, chance):
    rows = snapshot.rows_named([("knowledge", item) for item in text_by_id]).tolist()
    assert_finds_the_same(app.session.store, snapshot, dict(zip(rows, text_by_id.values(), strict=True)), chance)


def ways_of_reading(app, snapshot):
    return {type(texts) for _, texts in app.session.store.texts(snapshot)}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(table_scan, "PAGE_ROWS", 5)


@pytest.mark.parametrize("seed", range(6))
def test_on_sqlite_with_any_value_in_a_cell_and_after_the_store_has_changed(tmp_path, drive, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(text_page, "LONG_VALUE_BYTES", 10)
    chance, store, texts = random.Random(seed), Wayneblacktea(tmp_path / "team.db", "between"), {}
    store.script("ALTER TABLE knowledge_items DROP content; ALTER TABLE knowledge_items ADD content")

    texts[store.knowledge("a\x01b", content="")] = "a\x01b\n\n[]"
    with store.transaction():
        for _ in range(150):
            title, text = some_text(chance, ["\x01", "\0"]), some_text(chance, ["\x01", "\0"])
            odd = [None, 77, 0.5, text.encode(), b"a\xffb\xc3"]
            content = chance.choice(odd) if chance.random() < 0.1 else text
            shown = content.decode(errors="surrogateescape") if isinstance(content, bytes) else content
            texts[store.knowledge(title, content=content)] = f"{title}\n{'' if shown is None else shown}\n[]"
    app = drive(store)
    snapshot = app.snapshot()
    assert ways_of_reading(app, snapshot) == {JoinedTexts, list}
    assert_finds_notes(app, snapshot, texts, chance)

    for item in chance.sample(sorted(texts), 6):  # another item takes the rowid of every second one
        ((rowid,),) = (
            row.values() for row in store.sql("DELETE FROM knowledge_items WHERE id = ? RETURNING rowid", item)
        )
        del texts[item]
        if len(texts) % 2:
            store.knowledge("a b tea", rowid=rowid)
    assert_finds_notes(app, snapshot, texts, chance)
    store.script("UPDATE knowledge_items SET rowid = 1000 - rowid")
    assert_finds_notes(app, snapshot, texts, chance)


@pytest.mark.parametrize("seed", range(2))
def test_on_postgresql(postgres, drive, seed):
    chance, store = random.Random(seed), ServerWayneblacktea(postgres.new_database())
    ids = [f"{chance.getrandbits(32):08x}-0000-0000-0000-000000000000" for _ in range(150)]
    titles, contents = ([some_text(chance, []) for _ in ids] for _ in range(2))
    titles[7] += "\x01"
    rows = "SELECT *, now() FROM unnest(%s::uuid[], %s::text[], %s::text[])"
    store.sql(f"INSERT INTO knowledge_items (id, title, content, created_at) {rows}", ids, titles, contents)
    texts = {item: f"{title}\n{content}\n{{}}" for item, title, content in zip(ids, titles, contents, strict=True)}
    app = drive(store)
    snapshot = app.snapshot()
    assert ways_of_reading(app, snapshot) == {JoinedTexts, list}
    assert_finds_notes(app, snapshot, texts, chance)

    for item in ids[:4]:
        store.sql("DELETE FROM knowledge_items WHERE id = %s", item)
        store.knowledge("a b tea")
        del texts[item]
    assert_finds_notes(app, snapshot, texts, chance)


def test_rows_that_move_on_the_server_during_a_search_are_read_once(postgres, drive):
    store = ServerWayneblacktea(postgres.new_database())
    rows = "SELECT gen_random_uuid(), n, repeat('x', 500), now() FROM generate_series(1, 90) n"
    store.sql(f"INSERT INTO knowledge_items (id, title, content, created_at) {rows}")
    app = drive(store)
    pages = app.session.store.texts(app.snapshot())
    read = [next(pages), next(pages)]
    store.sql("CLUSTER knowledge_items USING knowledge_items_pkey")
    text_by_row = sorted(pair for rows, texts in [*read, *pages] for pair in zip(rows.tolist(), texts, strict=True))
    labels = app.session.store.labels(app.snapshot(), np.arange(90))
    assert [(row, text.split()[0]) for row, text in text_by_row] == list(enumerate(label.text for label in labels))


@pytest.mark.parametrize("sample", SAMPLES, indirect=True)
def test_in_every_format(sample, monkeypatch):
    with closing(Driver(sample)) as app:
        store, snapshot = app.session.store, app.snapshot()
        with monkeypatch.context() as row_by_row:
            row_by_row.setattr(table_scan.TableScan, "_joined", lambda *_: None)
            texts = {row: text for rows, page in store.texts(snapshot) for row, text in zip(rows, page, strict=True)}
        assert_finds_the_same(store, snapshot, texts, random.Random(1))


def test_texts_that_are_too_long_to_be_joined(tmp_path, drive, monkeypatch):
    monkeypatch.setattr(sqlite, "MAX_VALUE_BYTES", 5000)
    store = Wayneblacktea(tmp_path / "team.db")
    ids = [store.knowledge(content=f"{'long ' * 400} note-{number}") for number in range(8)]
    assert drive(store).search("note-3") == [ids[3]]


def test_ids_that_are_not_text_and_a_database_in_utf_16(tmp_path, drive):
    with closing(sqlite3.connect(tmp_path / "team.db")) as database:
        database.executescript("PRAGMA encoding = 'UTF-16'; CREATE TABLE first (a)")
    store = Wayneblacktea(tmp_path / "team.db")
    ids = [store.knowledge(f"Café {number}") for number in range(6)]
    for item_id in (None, b"raw", "one\x01two"):
        store.knowledge("Odd café", id=item_id)
    app = drive(store)
    assert (app.search('"cafe 2"'), len(app.search("odd")), len(app.search("cafe"))) == ([ids[2]], 3, 9)
