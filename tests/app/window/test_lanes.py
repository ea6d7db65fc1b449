import queue
import threading

import pytest

from ebbscope.app.window.background.workers import LatestOnlyRunner, Worker
from ebbscope.models.core.errors import EbbscopeError


@pytest.fixture
def posted():
    return queue.Queue()


@pytest.fixture
def worker(posted):
    worker = Worker("test", posted.put)
    yield worker
    worker.close()
    worker.join()


def drain(worker, posted):
    while not worker.is_idle:
        posted.get(timeout=20)()


def test_work_runs_on_the_lane_and_its_result_comes_back_by_post(worker, posted):
    results = []
    worker.run(lambda _: threading.current_thread(), lambda it: results.extend([it, threading.current_thread()]), None)
    drain(worker, posted)
    assert [thread is threading.main_thread() for thread in results] == [False, True]


def test_a_held_job_pauses_when_it_reports_and_then_goes_on(worker, posted):
    reports, results, has_started, is_held = [], [], threading.Event(), threading.Event()

    def work(progress):
        has_started.set()
        is_held.wait(20)
        for done in range(3):
            progress.report(done, 3)
        return "all"

    worker.run(work, results.append, None, lambda done, _: reports.append(done))
    has_started.wait(20)
    worker.hold(True)
    is_held.set()
    posted.get(timeout=20)()
    with pytest.raises(queue.Empty):
        posted.get(timeout=0.1)
    assert (reports, results) == ([0], [])
    worker.hold(False)
    drain(worker, posted)
    assert (reports, results) == ([0, 1, 2], ["all"])


def test_a_bug_fails_the_job_and_keeps_its_traceback(worker, posted):
    failures = []
    worker.run(lambda _: 1 / 0, None, failures.append)
    with pytest.raises(ZeroDivisionError):
        drain(worker, posted)
    assert isinstance(failures[0], EbbscopeError)
    assert worker.is_idle


def test_of_a_burst_the_first_and_the_last_are_done(worker, posted):
    results = []
    latest = LatestOnlyRunner(worker, results.append, None)
    for number in range(5):
        latest.request(lambda _, number=number: number)
    drain(worker, posted)
    assert results == [0, 4]


def test_an_interrupted_request_is_dropped_without_an_error(worker, posted):
    results, release = [], threading.Event()
    latest = LatestOnlyRunner(worker, results.append, results.append)
    latest.request(lambda progress: release.wait(20) and progress.check())
    latest.request(lambda _: "newer", interrupt=True)
    release.set()
    drain(worker, posted)
    assert results == ["newer"]


def test_nothing_is_delivered_after_closing(worker, posted):
    results = []
    worker.run(lambda _: "late", results.append, results.append)
    delivery = posted.get(timeout=20)
    worker.close()
    delivery()
    assert results == []
