"""A database that another program changes, replaces or removes."""

import sqlite3
from contextlib import closing

import pytest

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.errors import EbbscopeError
from support.platforms import replaces_open_files
from support.wayneblacktea import Wayneblacktea


def titles(app):
    return [item["text"] for item in app.listed()]


@pytest.fixture
def backup(tmp_path):
    backup = Wayneblacktea(tmp_path / "backup.db")
    backup.knowledge("From the backup", 100)
    return backup


def test_an_idle_store_is_not_read_again_and_a_commit_is_seen(team, drive):
    app = drive(team)
    assert app.snapshot() is app.snapshot()
    team.knowledge("New")
    assert titles(app) == ["New"]


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_looking_changes_no_byte_and_acting_keeps_the_journal_mode(team, drive, mode):
    note = team.knowledge(age=100)
    team.sql(f"PRAGMA journal_mode = {mode}")
    before, app = team.path.read_bytes(), drive(team)
    assert (app.detail(note).id, app.search("note"), len(app.plan("prune"))) == (note, [note], 1)
    app.close()
    assert team.path.read_bytes() == before
    app.do("prune")
    assert team.sql("PRAGMA journal_mode") == [{"journal_mode": mode}]


def test_a_write_reaches_the_database_file_itself(team, drive):
    team.knowledge(age=100)
    drive(team).do("prune")
    with closing(sqlite3.connect(f"{team.path.as_uri()}?immutable=1", uri=True)) as without_wal:
        assert without_wal.execute("SELECT archived_at FROM knowledge_items").fetchall() == [(team.ago(0),)]


@replaces_open_files
def test_a_replaced_database_is_opened_anew(team, backup, drive):
    team.knowledge("Old")
    app = drive(team)
    assert titles(app) == ["Old"]
    backup.path.replace(team.path)
    assert titles(app) == ["From the backup"]
    assert app.do("prune").count == 1


@replaces_open_files
@pytest.mark.parametrize("seen", [True, False], ids=["last commit seen", "last commit not seen"])
def test_a_leftover_wal_is_not_laid_over_a_replaced_database(team, backup, drive, seen):
    app = drive(team)
    assert titles(app) == []
    team.knowledge("Only in the wal")
    if seen:
        assert titles(app) == ["Only in the wal"]
    backup.path.replace(team.path)
    assert titles(app) == ["From the backup"]
    with pytest.raises(EbbscopeError, match="still belongs to the old file"):
        app.do("prune")
    for ending in ("-wal", "-shm"):
        team.path.with_name(team.path.name + ending).unlink()
    assert app.do("prune").count == 1


@replaces_open_files
def test_a_store_that_vanishes_says_so_and_comes_back(team, drive, tmp_path):
    team.knowledge("Kept")
    app = drive(team)
    plan = app.plan("prune", *app.items())
    team.path.rename(tmp_path / "away.db")
    for step in (app.snapshot, lambda: app.apply(plan)):
        with pytest.raises(EbbscopeError, match="is gone"):
            step()
    assert not team.path.exists()
    (tmp_path / "away.db").rename(team.path)
    assert titles(app) == ["Kept"]


def test_a_path_is_not_taken_for_a_uri(tmp_path, drive):
    team = Wayneblacktea(tmp_path / "50% #1 café" / "a b&mode=memory.db")
    team.knowledge(age=100)
    assert drive(team).do("prune").count == 1


@pytest.mark.parametrize(("table", "write"), [("knowledge_items", "UPDATE"), ("memory_atoms", "DELETE")])
def test_a_write_that_a_trigger_swallows_is_not_counted_as_done(team, drive, table, write):
    team.knowledge(age=200)
    team.atom(age=200)
    team.script(f"CREATE TRIGGER deaf BEFORE {write} ON {table} BEGIN SELECT RAISE(IGNORE); END")
    before = team.state()
    with pytest.raises(EbbscopeError, match=f"{table} ignored the write. Nothing was changed"):
        drive(team).do("prune")
    assert team.state() == before


def test_a_link_whose_number_was_given_to_another_comes_back_under_a_new_one(team, drive):
    team.script(
        "DROP TABLE memory_links; CREATE TABLE memory_links "
        "(number INTEGER PRIMARY KEY, from_atom_id, to_atom_id, link_type, confidence, created_at)"
    )
    old, young, app = team.atom(age=200), team.atom(), drive(team)
    team.link(old, young)
    app.do("prune")
    team.link(young, young)
    assert app.undo().count == 1
    links = [(link["number"], link["from_atom_id"]) for link in team.table("memory_links")]
    assert links == [(1, young), (2, old)]


@pytest.fixture
def as_on_apple(team, monkeypatch):
    """Apple's SQLite makes no side files for a read-only connection, whose first query then fails. Lists those."""
    team.sql("PRAGMA journal_mode = WAL")
    connect, refused = sqlite3.connect, []

    class Failing(sqlite3.Connection):
        def execute(self, *_):
            refused.append(self)
            return connect(f"{team.path.as_uri()}.absent?mode=ro", uri=True)  # a real SQLITE_CANTOPEN

    def connect_as_apple(target, *others, **options):
        has_side_files = all(team.path.with_name(team.path.name + ending).exists() for ending in ("-wal", "-shm"))
        if str(target).endswith(f"{team.path.name}?mode=ro") and not has_side_files:
            options["factory"] = Failing
        return connect(target, *others, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_as_apple)
    return refused


def test_a_resting_wal_store_is_read_and_written_with_apples_sqlite(team, drive, as_on_apple):
    team.knowledge("Old", age=100)
    before, content, app = team.state(), team.path.read_bytes(), drive(team)
    assert (titles(app), team.path.read_bytes(), len(as_on_apple) > 0) == (["Old"], content, True)
    assert (app.do("prune").count, [item["status"] for item in app.listed()]) == (1, ["pruned"])
    assert (app.undo().count, team.state()) == (1, before)
    team.knowledge("New")
    assert sorted(titles(app)) == ["New", "Old"]


def test_an_agent_that_starts_during_an_unlocked_query_is_noticed(team, as_on_apple):
    with closing(SqliteBackend(team.path)) as database:
        database.token()
        database._reader.create_function("agent_writes", 0, lambda: team.knowledge("New"))
        # Only the first connection knows the function, so the error shows that a second one was asked.
        with pytest.raises(EbbscopeError, match="no such function"):
            database.rows("SELECT agent_writes()")
        assert database.rows("SELECT title FROM knowledge_items") == [("New",)]


def test_watching_a_store_does_not_keep_its_log_from_starting_over(tmp_path):
    path, sizes = tmp_path / "agent.db", []

    def commit(sql):
        with closing(sqlite3.connect(path, isolation_level=None)) as agent:
            agent.executescript(f"PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 1; {sql}")

    commit("CREATE TABLE t (cell)")
    with closing(SqliteBackend(path)) as database:
        for _ in range(12):
            database.token()
            commit("INSERT INTO t VALUES (zeroblob(20000))")
            sizes.append((tmp_path / "agent.db-wal").stat().st_size)
    assert max(sizes) < 2 * sizes[0]
