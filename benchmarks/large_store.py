"""Measures the real window on a generated wayneblacktea store: `python benchmarks/large_store.py [ITEMS]`."""

import itertools
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from ebbscope.app.opening import WindowRequest
from ebbscope.app.session import Session
from ebbscope.models import instants
from ebbscope.models.formats.wayneblacktea import demo
from ebbscope.models.formats.wayneblacktea.timestamps import stamp
from ebbscope.ui import application

WORDS = ["tide", "cache", "index", "refund", "kayak", "harbour", "queue", "retry", "voucher", "schema", "token", "map"]


def generate(folder, count):
    """The demo store, plus `count` notes of 200 bytes. About a tenth of them are due."""
    now, chance = instants.now(), random.Random(1)
    path = demo.write(folder, now)

    def row(number):
        age, recalls = chance.uniform(0, 102), chance.choice([0, 0, 0, 1, 4])
        recalled = stamp(now - int(chance.uniform(0, age) * instants.DAY)) if recalls else None
        words = " ".join(chance.choices(WORDS, k=30))
        item_id, created = str(uuid.UUID(int=chance.getrandbits(128))), stamp(now - int(age * instants.DAY))
        return item_id, created, f"{words[:32]} {number}", words[:160], chance.random(), recalls, recalled

    names = "id, created_at, title, content, importance, recall_count, last_recalled_at, base_lambda, type"
    with closing(sqlite3.connect(path)) as database, database:
        sql = f"INSERT INTO knowledge_items ({names}) VALUES (?, ?, ?, ?, ?, ?, ?, 0.1, 'til')"
        database.executemany(sql, map(row, range(count)))
    return path


def timed(start, is_done):
    """Seconds until done, and the longest gap between ticks of a 5 ms timer on the GUI thread."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=5), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    start()
    loop.exec()
    return ticks[-1] - ticks[0], max(later - earlier for earlier, later in itertools.pairwise(ticks))


def report(name, seconds, stall=None):
    print(f"| {name} | {seconds:.2f} s | {'' if stall is None else f'{stall * 1000:.0f} ms'} |", flush=True)


def measure(window, path):
    def step(name, start, is_done=lambda: True):
        report(name, *timed(start, lambda: is_done() and window.desk.is_settled))

    def commit():
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE knowledge_items SET recall_count = 9 WHERE rowid = 1")

    def scrub():
        frames = []
        for days in range(1, 31):
            at = instants.now() + days * instants.DAY
            frames.append(timed(lambda at=at: view.look(at=at, scrubbing=True), lambda: window.desk.is_settled))
        return statistics.median(seconds for seconds, _ in frames), max(stall for _, stall in frames)

    first = timed(lambda: window.desk.adopt([Session(str(path))]), lambda: window.document.view.frame)
    rest = timed(lambda: None, lambda: window.desk.is_settled)
    report("First rows", *first)
    report("Loaded, sorted and plotted", first[0] + rest[0], max(first[1], rest[1]))
    view, actions = window.document.view, window.document.actions
    report("One frame of the slider (median of 30)", *scrub())
    step("New date, sorted", lambda: view.look(at=None, scrubbing=False))
    step("Search", lambda: view.look(query="kayak 77"))
    step("Clear the search", lambda: view.look(query=""))
    step("Select all", lambda: view.select(view.frame.order))
    view.select_none()
    earlier = view.frame.snapshot
    step("Show another connection's commit", commit, lambda: view.frame.snapshot is not earlier)
    step("Preview what is due", lambda: actions.start("prune"))
    step(window.page.preview.apply.text(), window.page.preview.apply.click)
    step("Undo it", actions.undo)


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EBBSCOPE_HOME"] = scratch
        path = generate(Path(scratch), count)
        print(f"| {count:,} items | Time | Longest stall of the window |\n|---|---|---|")
        started = time.perf_counter()
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT * FROM knowledge_items").fetchall()
        report("Baseline: `fetchall` of the same rows", time.perf_counter() - started)
        application.start(offscreen=True)
        with application.open_window(WindowRequest([]), remember=False) as window:
            import ebbscope.ui.store_page  # noqa: F401  (start-up is not what is measured here)

            measure(window, path)


if __name__ == "__main__":
    main()
