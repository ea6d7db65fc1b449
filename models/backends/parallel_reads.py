"""Runs many queries on two threads, each with a connection of its own, ahead of the thread that uses their results."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ebbscope.models.core.errors import EbbscopeError

from .base import Database

_THREADS = 2
"""Two keep up with the one thread that can run Python."""
_MIN_JOBS = 6
_MAX_AHEAD = 8

Job = TypeVar("Job")
Result = TypeVar("Result")


def read_ahead(
    database: Database, read: Callable[[Database, Job], Result], jobs: Sequence[Job]
) -> Generator[Result, None, None]:
    """Yields the results in order. It works only a little ahead, so it soon stops when nobody takes them."""
    if len(jobs) < _MIN_JOBS:
        yield from (read(database, job) for job in jobs)
        return
    opened: list[Database] = []
    of_thread = threading.local()

    def connect() -> None:
        of_thread.database = database
        with suppress(EbbscopeError):  # A server may allow no further connection.
            opened.append(another := database.another())
            another.rows("SELECT 1")
            of_thread.database = another

    pool, running = ThreadPoolExecutor(_THREADS, "ebbscope-read", connect), deque[Future[Result]]()
    try:
        for job in jobs:
            running.append(pool.submit(lambda job: read(of_thread.database, job), job))
            if len(running) >= _MAX_AHEAD:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        for another in opened:
            another.close()
