"""A large store opens from its saved columns, and never shows anything else for it."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from ebbscope.models.backends import sqlite
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import disk_cache, row_cache
from ebbscope.models.formats.common.row_cache import RowCache
from support.driver import Driver
from support.processes import run
from support.sample import topic
from support.wayneblacktea import Wayneblacktea

cached_formats = pytest.mark.parametrize("sample", ["wayneblacktea", "memento", "ebbscope"], indirect=True)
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
