"""Times the launch on a large store: `python benchmarks/launch_figures.py [ITEMS] [FOLDER]`. It needs Linux.

Each figure is the wall time until the program's first idle second, and the best of a few runs. The baseline is DB
Browser for SQLite, on a view that is ordered by strength.
"""

import math
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing

import launch
import stores
from measure import TARGETS_FROM, Figure, run_alone

from ebbscope.models.backends.sqlite import SETTLED_SECONDS

RUNS = 3
STRENGTH = """min(1, importance * (1 + 0.2 * recall_count) * exp(-base_lambda * (1 - 0.8 * importance)
    * (julianday('now') - julianday(coalesce(last_recalled_at, created_at)))))"""
_VIEW = f"""CREATE VIEW by_strength AS SELECT {STRENGTH} AS strength, title, content, created_at, importance,
    recall_count FROM knowledge_items ORDER BY strength DESC"""
_RECALL = "UPDATE knowledge_items SET recall_count = recall_count + 1 WHERE rowid = 1"
# Few items have the same three.
_TAGS = "UPDATE knowledge_items SET tags = json_array('a' || (rowid % 7), 'b' || (rowid % 101), 'c' || (rowid % 1009))"


def _write(store, statement):
    """Returns once the write is old enough for Ebbscope to rely on the file's time."""
    with closing(sqlite3.connect(store)) as database:
        triggers = database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall()
        database.executescript("".join(f"DROP TRIGGER {name};" for (name,) in triggers) + statement)
    time.sleep(SETTLED_SECONDS)


def _launches(variables, store, between=None):
    """The first launch with a new home and the next one, and then one after the statement `between`."""
    with tempfile.TemporaryDirectory() as home:
        command = variables | {"EBBSCOPE_HOME": home}, sys.executable, "-m", "ebbscope.app.main", store
        seconds = [launch.seconds_until_idle(*command), launch.seconds_until_idle(*command)]
        if between:
            _write(store, between)
            seconds.append(launch.seconds_until_idle(*command))
        return seconds


def _peer(variables, store):
    if "DISPLAY" not in variables or not shutil.which("sqlitebrowser"):
        return math.nan
    options = "--read-only", "--option", "checkversion/enabled=false", "--table", "by_strength"
    return launch.seconds_until_idle(variables, "sqlitebrowser", *options, store)


def figures(folder, size) -> Iterator[Figure]:
    if sys.platform != "linux":
        return
    with launch.window_environment() as variables, stores.copy_of(stores.wayneblacktea(folder, size)) as store:
        _launches(variables, stores.wayneblacktea(folder, 100))  # compiles the bytecode
        _write(store, _VIEW)
        turns = [(*_launches(variables, store, _RECALL), _peer(variables, store)) for _ in range(RUNS)]
        first, again, after_write, peer = map(min, zip(*turns, strict=True))
        _write(store, _TAGS)
        tagged_first, tagged_again = _launches(variables, store)
    for name, seconds, target in (
        ("Launch until sorted and idle, against DB Browser for SQLite", first, 0.5),
        ("The same when reopened", again, 0.2),
        ("The same when reopened after the agent has written", after_write, None),
        ("The first launch with three tags on every item", tagged_first, None),
        ("That store when reopened", tagged_again, None),
    ):
        yield Figure(name, size, seconds, peer, target if size >= TARGETS_FROM else None)


if __name__ == "__main__":
    run_alone(figures)
