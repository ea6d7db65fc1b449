"""The window's figures, in wall time. `window_probes` and `launch` say how each is taken."""

import json
import math
import sqlite3
import statistics
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import launch
import stores
from launch_figures import STRENGTH
from measure import TARGETS_FROM, Figure, wall_seconds

OTHER_FORMATS_AT, START_UP_AT, RELOADS_AT = 100_000, 10_000, 1000
_OTHER_FORMATS = (
    *(stores.memcode, stores.memento, stores.own, stores.shodh, stores.profiled),
    *(stores.mem0, stores.chroma, stores.mcp_memory),
)
_IS_LINUX = sys.platform == "linux"


def _probe(variables, *arguments):
    return json.loads(launch.python(variables, Path(__file__).with_name("window_probes.py"), *arguments))


def _baseline(variables, *arguments):
    """The median of three, since many figures hang on it."""
    return statistics.median(_probe(variables, *arguments) for _ in range(3))


def _ordering_seconds(store):
    with closing(sqlite3.connect(store)) as database:
        sql = f"SELECT rowid FROM knowledge_items ORDER BY {STRENGTH} DESC"
        return wall_seconds(lambda: database.execute(sql).fetchall(), runs=2)


def _wayneblacktea(variables, folder, size, scatter):
    def figure(name, measured, baseline, target=None, unit="s"):
        return Figure(name, size, measured, baseline, target if size >= TARGETS_FROM else None, unit)

    store = stores.wayneblacktea(folder, size)
    with stores.copy_of(store) as copy:
        ordering, stall = _ordering_seconds(copy), _baseline(variables, "fetchall", copy)
        timings = _probe(variables, "whole", copy)
    yield figure(
        "First rows on screen, against the window's full load", timings["first rows"], timings["steps"]["load"][0], 0.1
    )
    table, everything = timings["new date"]
    yield figure("New date, table sorted and painted, against SQL ordering every row", table, ordering, 1 / 25)
    yield figure("New date, with both plots, against the same", everything, ordering)
    yield figure("Scrub frame, against a frame of 100,000 scatter points", timings["forward"], scatter, 1 / 20)
    yield figure("The table's and the counts' frame meanwhile, against the same", timings["table"], scatter)
    yield figure("Scrub frame in a replay, against the same", timings["backward"], scatter)
    for name, (_, longest) in timings["steps"].items():
        yield figure(f"Longest stall in {name}, against a threaded `fetchall`", longest, stall, 1 / 15)
    name = "The agent's update of one row, until its tags are read too, against the window's full load"
    yield figure(name, timings["update"], timings["steps"]["load"][0], 0.15)
    yield figure("CPU of an idle window, against one core", 100 * timings["idle"], 100, 0.01, "%")
    if size >= TARGETS_FROM:
        with stores.wayneblacktea_on_postgres(size) as url:
            yield from _fluid(variables, "PostgreSQL", url, size, scatter, stall) if url else ()


def _fluid(variables, name, store, size, scatter, stall):
    timings = _probe(variables, "fluid", store)
    during_load, *others = (longest for _, longest in timings["steps"].values())
    for when, longest in (("in load", during_load), ("after that", max(others))):
        yield Figure(f"{name}: longest stall {when}, against a threaded `fetchall`", size, longest, stall, 1 / 15)
    if timings["forward"]:
        yield Figure(f"{name}: scrub frame, against the scatter frame", size, timings["forward"], scatter, 1 / 20)


def _other_formats(variables, folder, size, scatter):
    with stores.copy_of(stores.wayneblacktea(folder, TARGETS_FROM)) as copy:
        stall = _baseline(variables, "fetchall", copy)
    for make in _OTHER_FORMATS:
        with stores.copy_of(make(folder, size)) as copy:
            yield from _fluid(variables, make.__name__, copy, size, scatter, stall)


def _start_up(variables, folder, size):
    with stores.copy_of(stores.wayneblacktea(folder, size)) as copy:
        bare, first, plots, table = launch.paint_times(variables, copy)
    yield Figure("First paint, against a bare Qt window", size, first, bare, 2)
    yield Figure("Table usable, against a bare Qt window", size, table, bare, 4)
    yield Figure("Plots ready, against a bare Qt window", size, plots, bare, 5.5)
    with stores.copy_of(stores.wayneblacktea(folder, RELOADS_AT)) as copy:
        before, after = _probe(variables, "reloads", copy) if _IS_LINUX else (math.nan, math.nan)
    yield Figure("Memory of a window after 1,000 more reloads, against before", RELOADS_AT, after, before, 1.05, "MB")


def figures(folder, size) -> Iterable[Figure]:
    """Start-up and reloads come with START_UP_AT items, and the other formats with OTHER_FORMATS_AT."""
    with launch.window_environment() as variables:
        launch.paint_times(variables, stores.wayneblacktea(folder, RELOADS_AT), runs=1)  # compiles the bytecode
        scatter = _baseline(variables, "scatter")
        yield from _wayneblacktea(variables, folder, size, scatter)
        if size == START_UP_AT:
            yield from _start_up(variables, folder, size)
        if size == OTHER_FORMATS_AT:
            yield from _other_formats(variables, folder, size, scatter)
