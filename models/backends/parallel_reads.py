"""Reads the pages of a large table on two threads, each with a connection of its own."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ebbscope.models.core.errors import EbbscopeError

from .base import Database

_THREADS = 2
"""While one thread waits for the database, the other runs Python. A third would only wait for the interpreter."""
_MIN_JOBS = 6
_MAX_AHEAD = 8

Job = TypeVar("Job")
Result = TypeVar("Result")


class ParallelReads:
    """A job that `map` runs finds its thread's connection as `database`. On any other thread that is the usual one."""

    def __init__(self, database: Database) -> None:
        self._usual = database
        self._of_thread = threading.local()

    @property
    def database(self) -> Database:
        return getattr(self._of_thread, "database", self._usual)

    def map(self, read: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Yields the results in order. It works only a little ahead, so it soon stops when nobody takes them."""
        if len(jobs) < _MIN_JOBS:
            yield from map(read, jobs)
            return
        opened: list[Database] = []

        def connect() -> None:
            with suppress(EbbscopeError):  # A server may allow no further connection.
                opened.append(database := self._usual.another())
                database.rows("SELECT 1")
                self._of_thread.database = database

        pool, running = ThreadPoolExecutor(_THREADS, "ebbscope-read", connect), deque[Future[Result]]()
        try:
            for job in jobs:
                running.append(pool.submit(read, job))
                if len(running) >= _MAX_AHEAD:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
            for database in opened:
                database.close()
