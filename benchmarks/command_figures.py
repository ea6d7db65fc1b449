"""Measures commands on large stores: `python benchmarks/command_figures.py [ITEMS] [FOLDER]`.

Each command runs in a fresh process. Times are CPU time, and the two sides of a ratio take turns. Memory is the rise
of the peak resident size over that of the same command on a tiny store. At 1,000,000, which the targets are for, the
list has 100,000 items, the preview 300,000, and the stores of long notes 4,000.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import stores
from data_figures import fetch_all
from measure import TARGETS_FROM, Figure, cpu_seconds, run_alone

RUNS = 5
PLAIN_LIST = """
import json, sqlite3, sys
cursor = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True).execute("SELECT * FROM knowledge_items")
names = [column[0] for column in cursor.description]
print(json.dumps([dict(zip(names, row)) for row in cursor.fetchall()]))
"""
# A child's own count of its peak starts from that of its parent, but the one in /proc starts anew.
REPORTING_PEAK = """
import sys
from ebbscope.app.main import main
status = main()
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")), file=sys.stderr)
sys.exit(status)
"""
EBBSCOPE = ("-m", "ebbscope.app.main")


class Run(NamedTuple):
    """What a process took, and what it wrote to stderr."""

    seconds: float
    wall_seconds: float
    stderr: str


def run_python(*arguments) -> Run:
    with tempfile.TemporaryDirectory() as home:
        before, started = os.times(), time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | {"EBBSCOPE_HOME": home},
            text=True,
            check=True,
        )
        after, waited = os.times(), time.perf_counter() - started
    return Run(sum(after[2:4]) - sum(before[2:4]), waited, done.stderr)


def list_figure(folder, size) -> Figure:
    store = stores.wayneblacktea(folder, size)
    turns = [
        (run_python(*EBBSCOPE, "list", store, "--json").seconds, run_python("-c", PLAIN_LIST, store).seconds)
        for _ in range(RUNS)
    ]
    name = "`list --json`, against a script that prints the rows as JSON"
    return Figure(name, size, *map(min, zip(*turns, strict=True)), 1.5)


def preview_figures(folder, size) -> Iterator[Figure]:
    """The load has the database work on other threads, so the wait is shorter than the CPU time."""
    store, tiny = stores.wayneblacktea(folder, size), stores.wayneblacktea(folder, 100)
    turns = [
        (
            *run_python(*EBBSCOPE, "prune", store)[:2],
            *run_python(*EBBSCOPE, "prune", tiny)[:2],
            cpu_seconds(lambda: fetch_all(store)),
        )
        for _ in range(RUNS)
    ]
    cpu, wall, start_up_cpu, start_up_wall, baseline = map(min, zip(*turns, strict=True))
    yield Figure("A `prune` preview less start-up, against `fetchall`", size, cpu - start_up_cpu, baseline, 0.7)
    yield Figure("The wait for it (wall), against the same", size, wall - start_up_wall, baseline, 0.7)


def peak_megabytes(command, store, *flags) -> float:
    return int(run_python("-c", REPORTING_PEAK, command, store, *flags).stderr.split()[-1]) / 1024


def memory_figures(folder, size) -> Iterator[Figure]:
    preview, export, check = ("a preview", "prune"), ("an export", "list", "--json"), ("`check`", "check")
    as_csv, of_all = ("an export as CSV", "list", "--csv"), ("a preview", "prune", "--query", "kind:memory")
    on_tiny_store = cache(lambda command: peak_megabytes(command, stores.wayneblacktea(folder, 100)))
    for build, notes, count, length, commands in (
        (stores.long_notes, "long notes", size, stores.LONG_NOTE_BYTES, (preview, export, check)),
        (stores.late_long_logs, "long logs after short notes", size, stores.LONG_NOTE_BYTES, (preview, export, check)),
        (stores.long_atoms, "long atoms", size, stores.LONG_NOTE_BYTES, (preview, export, as_csv, check)),
        (stores.shorter_logs, "logs of 15 KB", 3 * size, stores.SHORTER_LOG_BYTES, (check,)),
        (stores.long_memories, "memento's long memories", size, stores.LONG_NOTE_BYTES, (of_all,)),
    ):
        for name, command, *flags in commands:
            added = peak_megabytes(command, build(folder, count), *flags) - on_tiny_store(command)
            title = f"Memory of {name} of {notes}, against their text"
            yield Figure(title, count, added, count * length / 2**20, 1, "MB")


def _figures(folder, size) -> Iterator[Figure]:
    yield list_figure(folder, size // 10)
    yield from preview_figures(folder, size * 3 // 10)
    if sys.platform == "linux":
        yield from memory_figures(folder, size // 250)


def figures(folder, size) -> Iterator[Figure]:
    return (figure if size >= TARGETS_FROM else figure._replace(target=None) for figure in _figures(folder, size))


if __name__ == "__main__":
    run_alone(figures)
