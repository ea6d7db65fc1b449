"""Times the real window from inside its process. `window_figures` runs each probe in a fresh one:

python benchmarks/window_probes.py PROBE [STORE]     prints the probe's measurements as JSON
"""

import gc
import itertools
import json
import sqlite3
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import stores
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

import ebbscope.ui.plots.curve_pane
import ebbscope.ui.store_tab.store_page  # noqa: F401  (start-up has figures of its own)
from ebbscope.app.cli.window_request import WindowRequest
from ebbscope.app.services.session import Session
from ebbscope.ui.main import application
from ebbscope.ui.plots.library import pg

IDLE_SECONDS, RELOADS, WARMING_RELOADS = 5, 1000, 100
_TIMEOUT_SECONDS = 600


class Timing(NamedTuple):
    seconds: float
    stall: float
    """The longest gap between the ticks of a 5 ms timer on the GUI thread."""


def timed(start, is_done):
    """From `start` until `is_done`, and what that has changed is painted."""
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)

    def tick():
        ticks.append(time.perf_counter())
        if is_done() or ticks[-1] - ticks[0] > _TIMEOUT_SECONDS:
            timer.stop()
            loop.quit()

    timer.timeout.connect(tick)
    start()
    timer.start()
    loop.exec()
    timer.timeout.disconnect()  # or Qt keeps `tick`, and all that it has seen, for ever
    assert ticks[-1] - ticks[0] <= _TIMEOUT_SECONDS, "The window never finished."
    QApplication.processEvents()
    ticks.append(time.perf_counter())
    return Timing(ticks[-1] - ticks[0], max(later - earlier for earlier, later in itertools.pairwise(ticks)))


class PaintRecorder(QObject):
    """Records when a widget first painted each value of `state`."""

    def __init__(self, widget, state):
        super().__init__(widget)
        self._state, self.times = state, {}
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            state = self._state()
            QTimer.singleShot(0, self, lambda: self.times.setdefault(state, time.perf_counter()))
        return False


class TimedWindow:
    """Opens a store in the window, and times what a user does with it."""

    def __init__(self, window, path):
        self.window, self.path = window, path
        self._session = Session(str(path), profile=stores.profile_of(Path(path)))

    def _open(self):
        self.window.open_stores.adopt([self._session], remember=False)
        self.page, self.tab, self.view = self.window.page, self.window.tab, self.window.tab.view

    def step(self, start=lambda: None, is_done=lambda: True):
        """Until the table, both plots and the inspector are up to date."""
        timing = timed(start, lambda: is_done() and self.window.is_settled)
        assert not (error_text := self.tab.live.error_text or self.view.error_text), error_text
        return timing

    def load(self):
        """From before the tab is built. The first rows count once their text is there."""

        def has_rows():
            result = self.view.result
            return result and len(result.order) and self.tab.labels.text(result.snapshot, result.order[0])

        first = timed(self._open, has_rows)
        rest = self.step()
        return first, Timing(first.seconds + rest.seconds, max(first.stall, rest.stall))

    def drag(self, days):
        """Moves the held slider a day every 8 ms, as a mouse does.

        The mean time between new pictures in the strength plot, and in the table.
        """
        slider, pane, days = self.page.slider.slider, self.page.strengths, list(days)
        paints = PaintRecorder(pane.chart, lambda: pane.strengths.at), self._table_paints()
        mouse = QTimer(interval=8, timerType=Qt.TimerType.PreciseTimer)
        mouse.timeout.connect(lambda: days and slider.setValue(days.pop(0)))
        slider.setSliderDown(True)
        self.step(mouse.start, lambda: not days)
        mouse.stop()
        self.step(lambda: slider.setSliderDown(False))
        self.step(self.page.slider.now.click)
        return [np.diff(sorted(recorder.times.values())[:-2]).mean() for recorder in paints]

    def _table_paints(self):
        return PaintRecorder(self.page.table.viewport(), lambda: self.page.table.items.result.options.at)

    def new_date(self):
        """Median times until the table is painted, and until everything is."""
        slider, paints, times = self.page.slider.slider, self._table_paints(), []
        for day in range(1, 45, 4):
            started = time.perf_counter()
            everything = self.step(lambda day=day: slider.setValue(day)).seconds
            times.append((paints.times[self.view.options.at] - started, everything))
        self.step(self.page.slider.now.click)
        return list(np.median(times, axis=0))

    def command(self, name):
        action = self.window.bars.named[name]
        assert action.isEnabled(), action.toolTip()
        return self.step(action.trigger)

    def first_search(self, query):
        """Seconds until the table has painted its first matches with their text, and until everything is up to date."""
        table, labels = self.page.table, self.tab.labels

        def has_match():
            result = table.items.result
            texts = [labels.text(result.snapshot, row) for row in result.order[:10].tolist()]
            return result.options.query == query and bool(texts) and all(texts)

        paints, started = PaintRecorder(table.viewport(), has_match), time.perf_counter()
        whole = self.step(lambda: self.view.update(query=query)).seconds
        self.step()
        return paints.times[True] - started, whole

    def browse(self):
        view = self.view
        steps = {"search": self.step(lambda: view.update(query="kayak 77"))}
        self.step(lambda: view.update(query=""))
        steps["select all"] = self.command("select-all")
        self.command("select-none")
        keys = view.result.snapshot.keys[view.result.order[: len(view.result.order) * 2 // 5]]
        steps["pointing at 40% of the items"] = self.step(lambda: view.focus_on("these", keys))
        self.command("select-none")
        self.step(lambda: view.update(focus=None))
        return steps

    def curate(self):
        cutoff, review, steps = self.tab.threshold_prune, self.tab.review, {}
        self.command("cutoff")
        steps["moving the prune threshold"] = self.step(lambda: cutoff.move(0.2, 7))
        self.command("select-none")
        steps["starting a review"] = self.command("review")
        steps["a choice in a review"] = self.step(lambda: review.choose("skip"))
        self.step(lambda: review.turn(False))
        self.step(self.view.select_none)
        steps["preview"] = self.command("prune")
        steps["apply"] = self.step(self.page.preview.apply.click)
        steps["undo"] = self.command("undo")
        return steps

    def idle(self, seconds=IDLE_SECONDS):
        """Seconds of CPU, in all threads, to a second."""
        loop, started = QEventLoop(), time.process_time()
        QTimer.singleShot(1000 * seconds, loop.quit)
        loop.exec()
        return (time.process_time() - started) / seconds

    def reload(self, number):
        """From the moment the commit is noticed, until all is painted."""
        earlier = self.view.result.snapshot
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("UPDATE knowledge_items SET recall_count = ? WHERE rowid = 1", [100 + number])
        return self.step(self.tab.live.refresh, lambda: self.view.result.snapshot is not earlier).seconds


@contextmanager
def opened(path):
    with application.open_window(WindowRequest(), remember=False) as window:
        application.wait_until_settled(window)
        gc.freeze()  # as `application.run` does
        yield TimedWindow(window, path)


def whole(path):
    with opened(path) as timed_window:
        first, load = timed_window.load()
        speeds = {"first rows": first.seconds, "new date": timed_window.new_date(), "idle": timed_window.idle()}
        speeds["forward"], speeds["table"] = timed_window.drag(range(1, 301))
        speeds["backward"], _ = timed_window.drag([*range(-1, -101, -1), *range(-100, 0)])
        steps = {"load": load} | timed_window.browse() | timed_window.curate()
        return speeds | {
            "steps": steps,
            "update": statistics.median(timed_window.reload(number) for number in range(5)),
        }


def fluid(path):
    """What every format can do. One without strengths has no slider to drag."""
    with opened(path) as timed_window:
        steps = {"load": timed_window.load()[1]} | timed_window.browse()
        forward = timed_window.drag(range(1, 201))[0] if timed_window.page.strengths else None
        for panel in ("activity", "findings"):
            timed_window.view.show_panel(panel)
            end = time.monotonic() + 3
            steps[panel] = timed(lambda: None, lambda end=end: timed_window.window.is_settled or time.monotonic() > end)
        return {"forward": forward, "steps": steps}


def search(path, query):
    """The times of `TimedWindow.first_search`, once the work that follows a load has ended."""
    with opened(path) as timed_window:
        timed_window.load()
        return timed_window.first_search(query)


def reloads(path):
    """Resident megabytes after the first reloads, and after all the rest. Needs Linux."""

    def resident():
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) / 1024 for line in lines if line.startswith("VmRSS"))

    with opened(path) as timed_window:
        timed_window.load()
        sizes = []
        for numbers in (range(WARMING_RELOADS), range(WARMING_RELOADS, WARMING_RELOADS + RELOADS)):
            for number in numbers:
                timed_window.reload(number)
            sizes.append(resident())
        return sizes


def idle(path):
    with opened(path) as timed_window:
        timed_window.load()
        timed_window.idle(15)  # what follows a load
        return timed_window.idle(30)


def scatter():
    """The median time to give 100,000 points of a pyqtgraph scatter plot new values, and paint them."""
    plot, points, chance = pg.PlotWidget(), pg.ScatterPlotItem(size=5, pen=None), np.random.default_rng(1)
    plot.addItem(points)
    plot.setRange(xRange=(0, 1), yRange=(0, 1))
    plot.resize(800, 400)
    plot.show()
    frames = [timed(lambda: points.setData(*chance.random((2, 100_000))), lambda: True).seconds for _ in range(5)]
    plot.close()
    return statistics.median(frames)


def fetchall(path):
    """The stall while another thread reads the notes with one `fetchall`, and turns them into columns."""

    def read():
        with closing(sqlite3.connect(path)) as database:
            names = "id, title, content, created_at, last_recalled_at, importance, base_lambda, recall_count"
            rows = database.execute(f"SELECT {names} FROM knowledge_items").fetchall()
        return [np.array(column, object) for column in zip(*rows, strict=True)]

    with ThreadPoolExecutor(1) as thread:
        jobs = []
        return timed(lambda: jobs.append(thread.submit(read)), lambda: jobs[0].done()).stall


if __name__ == "__main__":
    application.start(offscreen=False)
    probe = {function.__name__: function for function in (whole, fluid, search, reloads, idle, scatter, fetchall)}[
        sys.argv[1]
    ]
    print(json.dumps(probe(*sys.argv[2:])))
