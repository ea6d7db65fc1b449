"""A large store opens from its saved columns, and never shows anything else for it."""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from ebbscope.models.backends import sqlite
from ebbscope.models.core.errors import Cancelled
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import disk_cache, row_cache
from ebbscope.models.formats.common.row_cache import RowCache
from support.driver import Driver
from support.processes import run
from support.sample import topic
from support.wayneblacktea import Wayneblacktea

cached_formats = pytest.mark.parametrize("sample", ["wayneblacktea", "memento", "ebbscope"], indirect=True)
_COPY = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
_SAVE = """
import sys
from ebbscope.app.services.session import Session
from ebbscope.models.backends import sqlite
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import disk_cache, row_cache
row_cache.PAGE_ROWS, disk_cache.MIN_ROWS, sqlite.SETTLED_SECONDS = 2, 1, -1
session = Session(sys.argv[1])
session.checks_quickly = True
session.snapshot(Progress())
session.save_disk_cache()
"""


@pytest.fixture(autouse=True)
def every_store_is_large(monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    monkeypatch.setattr(disk_cache, "MIN_ROWS", 1)
    monkeypatch.setattr(sqlite, "SETTLED_SECONDS", -1)


@pytest.fixture
def pages_read(monkeypatch):
    spans, columns = [], RowCache.columns
    monkeypatch.setattr(RowCache, "columns", lambda rows, *page: spans.append(page) or columns(rows, *page))
    return spans


@pytest.fixture
def watch(drive):
    """Opens a store as the window does. The result's `early` has what was shown before the load had ended."""

    def opened(store, read_only=False):
        app = drive(store, read_only=read_only)
        app.session.checks_quickly, app.early = True, []
        app.session.snapshot(Progress(), first_rows=app.early.append)
        app.session.save_disk_cache()
        return app

    return opened


@pytest.fixture
def team(tmp_path):
    team = Wayneblacktea(tmp_path / "data.db")
    team.ids = [team.knowledge(f"Note {place}", 10, tags='["blue"]', content="unsaved words") for place in range(20)]
    return team


def all_of(app):
    snapshot = app.snapshot()
    rows, tags = app.session.store.tag_arrays(snapshot, Progress())
    named = [(row, tags[place]) for place, row in enumerate(rows.tolist())]
    return repr((app.listed(), snapshot.keys.tolist(), snapshot.problems, named))


def in_full(store):
    with closing(Driver(store)) as fresh:
        return all_of(fresh)


def cache_file(app):
    (file,) = app.session.data_folder.cache_folder.iterdir()
    return file


@cached_formats
def test_what_another_process_saved_is_shown_without_reading_and_reloads_quickly(sample, watch, pages_read):
    subprocess.run([sys.executable, "-c", _SAVE, str(sample.path)], check=True, timeout=120)
    app = watch(sample)
    assert (pages_read, app.early) == ([], [])
    assert all_of(app) == in_full(sample)
    whole = len(pages_read)
    sample.add(topic(99), 3)
    pages_read.clear()
    reloaded = all_of(app)
    assert 0 < len(pages_read) < whole
    assert reloaded == in_full(sample)


@cached_formats
def test_after_a_write_the_saved_rows_are_marked_until_all_has_been_read(sample, watch):
    before = watch(sample).snapshot()
    sample.add(topic(99), 3)
    sample.remove(sample.topics[2])
    app = watch(sample)
    (early,) = app.early
    saved = slice(before.stored.first_copy)  # What comes after those, such as facts, is always read afresh.
    assert (early.is_cached, early.complete, early.keys[saved].tolist()) == (True, False, before.keys[saved].tolist())
    assert (app.snapshot().is_cached, app.session.store.is_in_doubt) == (False, False)
    assert all_of(app) == in_full(sample)


def test_a_commit_that_leaves_the_size_and_time_of_the_log_alone_is_noticed(team, watch):
    with closing(sqlite.sqlite3.connect(team.path, isolation_level=None)) as agent:
        agent.execute("PRAGMA journal_mode = WAL")
        log = team.path.with_name("data.db-wal")
        agent.execute("UPDATE knowledge_items SET workspace_id = 'one'")
        agent.execute("PRAGMA wal_checkpoint(RESTART)")
        watch(team)
        was = log.stat()
        agent.execute("UPDATE knowledge_items SET workspace_id = 'two' WHERE rowid = 1")
        os.utime(log, ns=(was.st_atime_ns, was.st_mtime_ns))
        assert log.stat().st_size == was.st_size
        assert watch(team).snapshot().fields["workspace"].values[0] == "two"


def test_files_that_were_written_a_moment_ago_are_not_trusted_to_be_unchanged(team, watch, monkeypatch):
    monkeypatch.setattr(sqlite, "SETTLED_SECONDS", 3600)
    watch(team)
    assert [early.is_cached for early in watch(team).early] == [True]


def test_pages_in_doubt_or_behind_the_store_are_not_saved(team, watch):
    app = watch(team)
    team.update(team.ids[0], workspace_id="moved")
    saved = cache_file(app).read_bytes()
    app.session.save_disk_cache()
    assert app.snapshot().fields["workspace"].values[0] == ""
    app.session.save_disk_cache()
    assert cache_file(app).read_bytes() == saved
    app.session.reread(Progress())
    app.session.save_disk_cache()
    assert b"moved" in cache_file(app).read_bytes()


@pytest.mark.parametrize("damage", [lambda content: content[:-1], lambda content: content[:-1] + b"?", lambda _: b""])
def test_a_damaged_file_is_replaced(team, watch, damage):
    file = cache_file(watch(team))
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert all_of(watch(team)) == in_full(team)
    assert file.read_bytes() == whole


def test_a_file_of_other_code_is_not_used(team, watch, pages_read, monkeypatch):
    watch(team)
    pages_read.clear()
    monkeypatch.setattr(disk_cache, "_code_version", lambda: "another")
    assert not any(early.is_cached for early in watch(team).early)
    assert pages_read


def test_it_holds_tags_but_no_text_and_a_purge_deletes_it(team, watch, capsys):
    file = cache_file(watch(team))
    assert [word in file.read_bytes() for word in (b"blue", b"Note", b"unsaved")] == [True, False, False]
    assert "numbers and tags" in run(capsys, "purge", team.path).err
    assert file.exists()
    assert run(capsys, "purge", team.path, "--apply").status == 0
    assert not file.parent.exists()


def test_nothing_is_saved_of_a_small_or_read_only_store(team, watch, monkeypatch):
    folder = watch(team, read_only=True).session.data_folder.cache_folder
    assert not folder.exists()
    watch(team)
    monkeypatch.setattr(disk_cache, "MIN_ROWS", 21)
    watch(team)
    assert not folder.exists()


def test_the_old_caches_of_other_stores_are_deleted(team, watch, tmp_path):
    others = [Wayneblacktea(tmp_path / name) for name in ("old.db", "recent.db")]
    old, recent = (cache_file(watch(other)).parent for other in others if other.knowledge())
    os.utime(old, (0, 0))
    watch(team)
    assert (old.exists(), recent.exists()) == (False, True)


def sql_file(path, script):
    with closing(sqlite.sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_backup_that_is_copied_over_an_open_store_is_read_and_not_taken_for_the_saved_rows(
    team, watch, tmp_path, mode
):
    sql_file(team.path, f"PRAGMA journal_mode = {mode}")
    backup = shutil.copy(team.path, tmp_path / "backup.db")
    for path, workspace in ((team.path, "one"), (backup, "two")):  # SQLite counts as many commits in each
        sql_file(path, f"UPDATE knowledge_items SET workspace_id = '{workspace}'")
    app = watch(team)
    # In another process, since closing the file in this one would drop the window's locks.
    subprocess.run([sys.executable, "-c", _COPY, backup, team.path], check=True, timeout=120)
    app.session.save_disk_cache()
    assert watch(team).snapshot().fields["workspace"].values[0] == "two"
    assert app.session.reread(Progress()).fields["workspace"].values[0] == "two"


def _vacuum(team):
    sql_file(team.path, "DELETE FROM knowledge_items WHERE rowid % 3 = 0; VACUUM")


def _replace_by_another(team):
    other = Wayneblacktea(team.path.with_name("other.db"))
    other.concept("Another", id="another", tags='["red"]')
    other.path.replace(team.path)


def _in_utf16(team):
    with closing(sqlite.sqlite3.connect(team.path)) as database:
        database.executescript("""DROP TABLE knowledge_items_fts; DROP TRIGGER knowledge_items_ai;
            DROP TRIGGER knowledge_items_ad; DROP TRIGGER knowledge_items_au;
            UPDATE knowledge_items SET tags = '["blå 😀"]', workspace_id = 'år' WHERE rowid < 5""")
        script = "\n".join(database.iterdump())
    team.path.unlink()
    sql_file(team.path, f"PRAGMA encoding = 'UTF-16le'; {script}")


def _odd_rows(team):
    odd = [None, b"\xff\0", 1.5, -1, "", "\0", float("inf"), '["a\\nb", "", "\\ud83d", 1]', "[,]", "{a,b}"]
    for name in ("id", "workspace_id", "created_at", "tags", "importance", "recall_count", "archived_at"):
        for value in odd[name in ("created_at", "tags", "importance", "recall_count") :]:
            team.knowledge(**{name: value})
    for rowid in (-(2**63), -1, 0, 2**63 - 1):
        team.knowledge(rowid=rowid)


def _migrate(script):
    return lambda team: sql_file(team.path, script)


@pytest.mark.parametrize(
    "change",
    [
        *(_vacuum, _replace_by_another, _in_utf16, _odd_rows),
        _migrate("ALTER TABLE knowledge_items DROP workspace_id"),
        _migrate("ALTER TABLE knowledge_items DROP base_lambda; DROP TABLE memory_atoms"),
        _migrate("PRAGMA journal_mode = DELETE"),
    ],
)
def test_whatever_happens_to_a_store_between_windows_they_show_what_a_full_read_does(team, watch, pages_read, change):
    watch(team).close()
    change(team)
    with closing(watch(team)) as app:
        assert all_of(app) == in_full(team)
    pages_read.clear()
    reopened = watch(team)
    assert not pages_read
    assert all_of(reopened) == in_full(team)


@cached_formats
def test_rows_with_problems_are_told_alike_from_the_saved_pages(sample, watch):
    broken = {
        "wayneblacktea": "UPDATE knowledge_items SET importance = 'x', id = NULL WHERE rowid = 1",
        "memento": "UPDATE relationships SET confidence = 'x', id = CAST(id AS BLOB)",
        "ebbscope": "UPDATE ebbscope_items SET base = 'x' WHERE number = 1",
    }
    sql_file(sample.path, broken[watch(sample).session.format.name])
    problems = watch(sample).snapshot().problems
    assert watch(sample).snapshot().problems == problems != ()


@pytest.mark.parametrize("has_history", [False, True])
def test_a_purge_reaches_what_was_saved_before_the_store_moved(team, watch, capsys, has_history):
    if has_history:
        assert run(capsys, "pin", team.path, team.ids[0], "--apply").status == 0
    with closing(watch(team)) as app:
        stores = app.session.data_folder.folder.parent
    for file in team.path.parent.glob("data.db*"):
        file.rename(file.with_name(file.name.replace("data", "moved")))
    team.path = team.path.with_name("moved.db")
    assert "numbers and tags" in run(capsys, "purge", team.path).err
    assert all_of(watch(team)) == in_full(team)
    assert run(capsys, "purge", team.path, "--apply").status == 0
    assert not list(stores.glob("*/cache"))


@pytest.mark.parametrize("column", ["tags", "workspace_id"])
def test_a_store_with_a_secret_among_its_short_words_is_not_saved(team, watch, column):
    folder = cache_file(watch(team)).parent
    team.update(team.ids[0], **{column: '["gh' + 'p_Zx81Qw4Er7Ty2Ui9Op3As6Df5Gh0Jk1Lm8Nb"]'})
    app = watch(team)
    assert not folder.exists()
    team.update(team.ids[0], **{column: "[]"})
    app.session.reread(Progress())
    app.session.save_disk_cache()
    assert b"p_Zx81" not in cache_file(app).read_bytes()


def test_a_file_that_does_not_fit_on_the_disk_is_not_left_there(team, watch):
    resource = pytest.importorskip("resource")
    app, limits = watch(team), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert cache_file(app).stat().st_mode & 0o077 == 0
    team.knowledge()
    app.session.reread(Progress())
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        app.session.save_disk_cache()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not app.session.data_folder.cache_folder.exists()


def test_a_store_opens_where_its_cache_can_be_neither_read_nor_written(team, watch):
    folder = cache_file(watch(team)).parent
    shutil.rmtree(folder)
    folder.touch()
    assert all_of(watch(team)) == in_full(team)


def test_a_load_that_is_cancelled_saves_nothing_and_the_next_reads_all(team, watch, drive):
    file = cache_file(watch(team))
    saved, app, progress = file.read_bytes(), drive(team), Progress()
    team.update(team.ids[0], workspace_id="moved")
    app.session.checks_quickly = True
    with pytest.raises(Cancelled):
        app.session.snapshot(progress, first_rows=lambda _: progress.cancel())
    app.session.save_disk_cache()
    assert file.read_bytes() == saved
    assert all_of(app) == in_full(team)


@pytest.mark.parametrize("moment", range(1, 12, 2))
def test_a_write_during_the_load_is_never_missing_from_the_next_window(team, watch, monkeypatch, moment):
    columns, counter = RowCache.columns, itertools.count(1)

    def read_and_write(*page):
        found = columns(*page)
        if next(counter) == moment:
            team.sql("UPDATE knowledge_items SET workspace_id = 'moved'")
        return found

    monkeypatch.setattr(RowCache, "columns", read_and_write)
    first = watch(team)
    first.snapshot()
    first.session.save_disk_cache()
    assert all_of(watch(team)) == in_full(team)


def test_the_saved_rows_have_their_marks(team, watch, capsys):
    watch(team)
    assert run(capsys, "keep", team.path, team.ids[3], "--apply").status == 0
    team.knowledge()
    app = watch(team)
    assert app.early[0].protected(team.now).nonzero()[0].tolist() == [3]
