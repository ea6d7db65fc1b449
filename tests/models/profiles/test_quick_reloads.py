import random

import pytest

from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import row_cache
from ebbscope.models.profiles import guarded_database, page_cache, reader
from support.custom_database import NOTES, Notes

FIELDS = 'seen = "used"\ntags = "labels"\n[fields]\nimportance = "weight"\n'


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 3)
    notes = Notes(tmp_path / "notes.db", f"{NOTES}; CREATE TABLE uses (note)")
    for number in range(10):
        notes.note(f"n{number}", number, weight=0.5, labels="old")
    return notes


@pytest.fixture
def watch(notes, drive):
    def opened(profile):
        notes.profile(profile)
        app = drive(notes)
        app.session.checks_quickly = True
        app.snapshot()
        return app

    return opened


def all_of(app):
    return repr(app.listed()), app.problems()


@pytest.mark.parametrize(
    "change",
    [
        "labels = 'new' WHERE id = 'n4'",
        "used = '2026-01-02 03:04:05' WHERE id = 'n4'",
        "used = 'no time' WHERE id = 'n4'",
        "id = 'm4' WHERE id = 'n4'",
        "weight = weight + iif(id = 'n3', 0.25, -0.25) WHERE id IN ('n3', 'n4')",
    ],
)
def test_a_change_shows_at_once_and_only_its_page_and_the_last_are_read(notes, watch, drive, monkeypatch, change):
    app, spans, read = watch(FIELDS), [], page_cache._read
    before = all_of(app)
    monkeypatch.setattr(
        page_cache, "_read", lambda fetcher, span, *rest: spans.append(span) or read(fetcher, span, *rest)
    )
    notes.sql(f"UPDATE notes SET {change}")
    assert all_of(app) == all_of(drive(notes)) != before
    assert spans == [(4, 7), (10, None)]


@pytest.mark.parametrize("key", ["id", "category, id"])
def test_a_table_without_rowid_is_reloaded_by_pages(notes, watch, drive, monkeypatch, key):
    columns = "id, body, made, used, labels, category, weight"
    notes.script(f"""CREATE TABLE keyed ({columns} REAL, PRIMARY KEY ({key})) WITHOUT ROWID;
        UPDATE notes SET category = rowid / 2; INSERT INTO keyed SELECT {columns} FROM notes;
        DROP TABLE notes; ALTER TABLE keyed RENAME TO notes""")
    app, chance, spans, read = watch(FIELDS), random.Random(1), [], page_cache._read
    monkeypatch.setattr(
        page_cache, "_read", lambda fetcher, span, *rest: spans.append(span) or read(fetcher, span, *rest)
    )
    notes.sql("UPDATE notes SET weight = 0.25 WHERE id = 'n3'")
    assert app.items()["n3"]["importance"] == 0.25
    assert len(spans) == 2
    token = app.session.token()
    app.session.reread(Progress())
    assert app.session.token() == token  # The reread has found every page as it was.
    for step in range(15):
        name = f"n{chance.randrange(12)}"
        notes.sql("UPDATE notes SET category = ? WHERE id = ?", chance.randrange(6), f"n{step}")
        notes.sql("DELETE FROM notes WHERE id = ?", name)
        if chance.random() < 0.7:
            notes.note(name, step, weight=chance.random(), category=chance.randrange(6))
        assert all_of(app) == all_of(drive(notes))


def test_a_change_that_only_a_sub_query_sees_is_found_by_the_reread(notes, watch, drive):
    app = watch('[fields]\nimportance = "(SELECT count(*) FROM uses WHERE note = notes.id)"\n')
    notes.sql("INSERT INTO uses VALUES ('n1')")
    app.snapshot()
    assert app.session.store.is_in_doubt
    app.session.reread(Progress())
    assert app.items()["n1"]["importance"] == 1
    assert all_of(app) == all_of(drive(notes))


def test_values_too_long_for_a_checksum_are_read_every_time(notes, watch, monkeypatch):
    monkeypatch.setattr(guarded_database, "MAX_VALUE_BYTES", 5000)
    notes.sql("UPDATE notes SET meta = ?", "x" * 3000)
    app = watch('[fields]\nimportance = "length(meta)"\n')
    notes.sql("UPDATE notes SET meta = meta || 'x' WHERE id = 'n1'")
    assert app.items()["n1"]["importance"] == 3001


def test_slow_sql_shows_rows_before_its_first_page_is_whole(notes, drive, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 5000)
    monkeypatch.setattr(reader, "FIRST_ROWS_SECONDS", 0)
    for number in range(10, 30):
        notes.note(f"n{number}")
    notes.profile()
    early = []
    whole = drive(notes).session.store.load(notes.now, Progress(), early.append, quickly=True)
    assert [(len(snapshot), snapshot.complete) for snapshot in (*early, whole)] == [(20, False), (30, True)]
