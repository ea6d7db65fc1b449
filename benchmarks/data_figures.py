"""Measures reading, reloading and writing, without the window: `python benchmarks/data_figures.py [ITEMS] [FOLDER]`.

Times are CPU time of this process with the garbage collector off, as it is on the window's worker threads, unless a
figure says "wall". Memory is the rise of a fresh process's peak resident size. The targets are for 1,000,000 items.
"""

import gc
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import stores
from measure import TARGETS_FROM, Figure, cpu_seconds, run_alone, wall_seconds

from ebbscope.app.services.session import Session
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.changes import batches
from ebbscope.models.core import instants
from ebbscope.models.core.progress import Progress
from support.database import AgentDatabase
from support.memcode_model import MemcodeModel
from support.postgres import Postgres

ALL_ROWS = "SELECT * FROM knowledge_items"
RECALL = "UPDATE knowledge_items SET recall_count = recall_count + 1 WHERE rowid = ?"
RELOADS = 1000


@contextmanager
def open_session(store) -> Iterator[Session]:
    """A session as the window keeps it, loaded."""
    with closing(Session(str(store), profile=stores.profile_of(Path(store)))) as session:
        session.checks_quickly = True
        ready(session)
        yield session


def ready(session):
    """Loads what sorting and selection need: every column, and every strength."""
    snapshot = session.snapshot(Progress())
    return snapshot, snapshot.state_at(instants.now())


def load(store):
    with open_session(store) as session:
        return session


def fetch_all(path, sql=ALL_ROWS):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def after_commits(session, commit, runs=3, clock=time.process_time):
    """The best time from a commit to the new snapshot."""
    times = []
    for _ in range(runs):
        earlier = session.snapshot(Progress())
        commit()
        times.append(cpu_seconds(lambda: session.snapshot(Progress()), clock=clock))
        if session.snapshot(Progress()) is earlier:
            raise RuntimeError("The commit went unnoticed.")
    return min(times)


def _megabytes(name):
    """From Linux's account of this process."""
    lines = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(lines[name].split()[0]) / 1024


def _added_megabytes(work, store, warm_up):
    work(warm_up)  # imports are not counted
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _megabytes("VmRSS")
    work(store)
    return _megabytes("VmHWM") - before


def _megabytes_over_reloads(store):
    """Resident after the first tenth of the reloads, and after all. Each adds a recall, and every tenth an item."""
    agent, sizes = AgentDatabase(store), []
    with open_session(store) as session:
        for number in range(1, RELOADS + 1):
            agent.sql(RECALL, number * 7)
            if number % 10 == 0:
                agent.insert("knowledge_items", {"id": f"new-{number}", "title": "New", "created_at": "2025-01-01"})
            ready(session)
            if number in (RELOADS // 10, RELOADS):
                sizes.append(_megabytes("VmRSS"))
    return sizes


def in_new_process(work, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def load_figures(folder, size) -> Iterator[Figure]:
    store, tenth, tiny = (stores.wayneblacktea(folder, count) for count in (size, size // 10, 100))
    seconds = cpu_seconds(lambda: load(store), 3)
    yield Figure(
        "Load, against `fetchall` of the same rows", size, seconds, cpu_seconds(lambda: fetch_all(store), 2), 1
    )
    # Ten in a row take as long as the one, so that both meet the same swings in the machine's speed.
    turns = [
        (cpu_seconds(lambda: load(store)), sum(cpu_seconds(lambda: load(tenth)) for _ in range(10))) for _ in range(3)
    ]
    whole, ten_tenths = np.median(turns, axis=0)
    yield Figure("Load, against a tenth of the items", size, whole, ten_tenths / 10, 12)
    if sys.platform != "linux":
        return
    added, of_tenth = (in_new_process(_added_megabytes, load, path, tiny) for path in (store, tenth))
    baseline = in_new_process(_added_megabytes, fetch_all, store, tiny)
    yield Figure("Memory of a load, against `fetchall`", size, added, baseline, 0.25, "MB")
    yield Figure("Memory of a load, against a tenth of the items", size, added, of_tenth, 12, "MB")
    with stores.copy_of(stores.wayneblacktea(folder, 10_000)) as copy:
        early, late = in_new_process(_megabytes_over_reloads, copy)
    yield Figure(f"Memory after {RELOADS:,} reloads, against after {RELOADS // 10}", 10_000, late, early, 1.05, "MB")


def reload_figures(session, store, size) -> Iterator[Figure]:
    full = cpu_seconds(lambda: load(store), 2)
    seconds = after_commits(session, lambda: AgentDatabase(store).sql(RECALL, size // 2))
    yield Figure("New snapshot after the agent updates one row, against the full load", size, seconds, full, 0.15)
    seconds = cpu_seconds(lambda: session.reread(Progress()))
    yield Figure("The background reread that follows, against the full load", size, seconds, full)
    snapshot = session.snapshot(Progress())
    seconds = cpu_seconds(lambda: sum(len(rows) for rows, _ in session.store.texts(snapshot)), 2)
    baseline = cpu_seconds(lambda: fetch_all(store, "SELECT title, content, tags FROM knowledge_items"))
    yield Figure("All text for a search, against `fetchall` of its columns", size, seconds, baseline)


@contextmanager
def timed_locks() -> Iterator[list[float]]:
    """Collects how long each write transaction lasts. The pauses between them are left out."""
    held, transaction = [], SqliteBackend.transaction

    @contextmanager
    def timed(backend):
        with transaction(backend) as opened:
            started = time.perf_counter()
            yield opened
        held.append(time.perf_counter() - started)

    with patch.object(SqliteBackend, "transaction", timed), patch.object(batches, "PAUSE_SECONDS", 0):
        yield held


def prune_figures(session, store, size) -> Iterator[Figure]:
    """A random tenth of the items. The baseline is one `executemany` by id in one transaction, on the same file.

    Both pay for the agent's trigger, which indexes a row's text again at every update.
    """
    snapshot, now = session.snapshot(Progress()), instants.now()
    rows = np.sort(np.random.default_rng(1).choice(size, size // 10, replace=False))
    ids = [label.id for label in session.store.labels(snapshot, rows)]

    def update(value):
        with closing(sqlite3.connect(store)) as database, database:
            database.executemany(
                "UPDATE knowledge_items SET archived_at = ? WHERE id = ?", ((value, item_id) for item_id in ids)
            )

    def require_all(outcome):
        if outcome.count != len(ids):
            raise RuntimeError(f"Only {outcome.count} of {len(ids)} items were written.")

    def prune():
        require_all(session.apply(session.plan("prune", now, snapshot.keys[rows], {}, Progress()), Progress()))

    there, back = cpu_seconds(lambda: update("2025-01-01T00:00:00.000Z")), cpu_seconds(lambda: update(None))
    import ebbscope.models.changes.engine  # noqa: F401  (imports are not counted)

    ready(session)
    with timed_locks() as held:
        seconds = cpu_seconds(prune)
        yield Figure("Plan and apply a prune, against updating those rows by id", len(ids), seconds, there, 5)
        seconds = cpu_seconds(lambda: require_all(session.undo(Progress())))
        yield Figure("Undo it and reload, against updating them back", len(ids), seconds, back, 5)
    yield Figure("Longest hold of the write lock in both (wall), against a second", len(ids), max(held), 1, 1)


def memcode(folder, size) -> Iterator[Figure]:
    """The baseline is the tests' model of the agent, which shares no code with Ebbscope."""
    with stores.copy_of(stores.memcode(folder, size)) as store:
        built = AgentDatabase(store / "state.db")
        built.now = instants.now()
        seconds = cpu_seconds(lambda: load(store), 3)
        baseline = cpu_seconds(lambda: [MemcodeModel(built).items(kind) for kind in ("preference", "lesson")])
        name = "memcode: load, with one signal in 200 events, against a plain Python reading"
        yield Figure(name, size, seconds, baseline, 1 / 5)
        with open_session(store) as session:
            again = after_commits(session, lambda: built.insert("events", {"ts": "", "kind": "prompt"}))
        yield Figure("memcode: reload after an event, against the load", size, again, seconds)


def postgres(size) -> Iterator[Figure]:
    """In wall time, so that the server's work counts."""
    with stores.wayneblacktea_on_postgres(size) as url:
        if url is None:
            return
        import psycopg

        with psycopg.connect(url) as connection:
            baseline = wall_seconds(lambda: connection.execute(ALL_ROWS).fetchall())
        recall = "UPDATE knowledge_items SET recall_count = recall_count + 1 WHERE id = %s"
        ((first,),) = (row.values() for row in Postgres.sql(url, "SELECT id FROM knowledge_items LIMIT 1"))
        with closing(Session(url)) as session:
            session.checks_quickly = True
            seconds = wall_seconds(lambda: ready(session))
            yield Figure("PostgreSQL: load (wall), against `fetchall`", size, seconds, baseline, 1)

            def commit():
                Postgres.sql(url, recall, first)
                session.store.backends["database"].settle()  # else its token rests for a while after each look

            again = after_commits(session, commit, 2, time.perf_counter)
        yield Figure("PostgreSQL: reload after one update (wall), against the load", size, again, seconds)


def other_formats(folder, size) -> Iterator[Figure]:
    """Each beside a wayneblacktea store of as many items."""
    reference = stores.wayneblacktea(folder, size)
    baseline = cpu_seconds(lambda: load(reference), 2)
    for name, make in (
        ("memento", stores.memento),
        ("Ebbscope's own", stores.own),
        ("A profile", stores.profiled),
        ("shodh", stores.shodh),
    ):
        load(make(folder, 100))  # imports are not counted
        store = make(folder, size)
        seconds = cpu_seconds(lambda store=store: load(store), 3)
        yield Figure(f"{name}: load, against wayneblacktea's", size, seconds, baseline)


@contextmanager
def own_home_and_no_gc() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, EBBSCOPE_HOME=home):
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on:
                gc.enable()


def figures(folder, size) -> Iterable[Figure]:
    """wayneblacktea, PostgreSQL and memcode's events at `size`; the other formats at a tenth of it."""
    return (figure if size >= TARGETS_FROM else figure._replace(target=None) for figure in _figures(folder, size))


def _figures(folder, size) -> Iterator[Figure]:
    with own_home_and_no_gc():
        yield from load_figures(folder, size)
        with stores.copy_of(stores.wayneblacktea(folder, size)) as store, open_session(store) as session:
            yield from reload_figures(session, store, size)
            yield from prune_figures(session, store, size)
        yield from memcode(folder, size)
        yield from postgres(size)
        yield from other_formats(folder, size // 10)


if __name__ == "__main__":
    run_alone(figures)
