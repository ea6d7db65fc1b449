import queue
import threading

import pytest

from ebbscope.app.window.lanes import Lane, Latest
from ebbscope.models.errors import EbbscopeError


@pytest.fixture
def posted():
    return queue.Queue()


@pytest.fixture
def lane(posted):
    lane = Lane("test", posted.put)
    yield lane
    lane.close()
    lane.join()


def drain(lane, posted):
    while not lane.is_idle:
        posted.get(timeout=20)()


def test_work_runs_on_the_lane_and_its_result_comes_back_by_post(lane, posted):
    results = []
    lane.run(lambda _: threading.current_thread(), lambda it: results.extend([it, threading.current_thread()]), None)
    drain(lane, posted)
    assert [thread is threading.main_thread() for thread in results] == [False, True]


def test_a_bug_fails_the_job_and_keeps_its_traceback(lane, posted):
    failures = []
    lane.run(lambda _: 1 / 0, None, failures.append)
    with pytest.raises(ZeroDivisionError):
        drain(lane, posted)
    assert isinstance(failures[0], EbbscopeError)
    assert lane.is_idle


def test_of_a_burst_the_first_and_the_last_are_done(lane, posted):
    results = []
    latest = Latest(lane, results.append, None)
    for number in range(5):
        latest.request(lambda _, number=number: number)
    drain(lane, posted)
    assert results == [0, 4]


def test_an_interrupted_request_is_dropped_without_an_error(lane, posted):
    results, release = [], threading.Event()
    latest = Latest(lane, results.append, results.append)
    latest.request(lambda progress: release.wait(20) and progress.check())
    latest.request(lambda _: "newer", interrupt=True)
    release.set()
    drain(lane, posted)
    assert results == ["newer"]


def test_nothing_is_delivered_after_closing(lane, posted):
    results = []
    lane.run(lambda _: "late", results.append, results.append)
    delivery = posted.get(timeout=20)
    lane.close()
    delivery()
    assert results == []
