"""The one way to work in the background: plain values in and out, and results delivered on the GUI thread."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import active_masking

Result = TypeVar("Result")
Post = Callable[[Callable[[], object]], None]
"""Schedules a function to be called on the GUI thread. Any thread may use it."""


class Worker:
    """A thread that does its jobs in order. Use it from the GUI thread.

    Its jobs and their callbacks run with the masking that was active when the worker was made.
    """

    def __init__(self, name: str, post: Post) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=f"ebbscope-{name}")
        self._post = post
        self._masking = active_masking()
        self._jobs: set[Progress] = set()
        self._closed = False
        self._may_work = threading.Event()
        self._may_work.set()

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    def hold(self, is_held: bool) -> None:
        """Pauses or resumes the queue. A running job pauses only if it has `advanced`, when it next reports."""
        (self._may_work.clear if is_held else self._may_work.set)()

    def deliver(self, call: Callable[[], object]) -> None:
        """Has the function called on the GUI thread, unless the worker is closed by then. Safe on any thread."""

        def call_if_open() -> None:
            if not self._closed:
                with self._masking.active():
                    call()

        self._post(call_if_open)

    def run(
        self,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object],
        failed: Callable[[EbbscopeError], object],
        advanced: Callable[[int, int], object] | None = None,
    ) -> Progress:
        """Queues a job. Exactly one of `done` and `failed` is then called on the GUI thread, even after a cancel."""

        def report(count: int, total: int) -> None:
            if advanced:
                self.deliver(lambda: advanced(count, total))
                self._may_work.wait()

        progress = Progress(report)

        def finish(result: Result | None, error: Exception | None) -> None:
            self._jobs.discard(progress)
            if error is None:
                done(result)  # type: ignore[arg-type]
            elif isinstance(error, EbbscopeError):
                failed(error)
            else:  # a bug: the window goes on, and the traceback is kept
                failed(EbbscopeError(f"Ebbscope ran into an unexpected error: {error!r}"))
                raise error

        def job() -> None:
            result, error = None, None
            self._may_work.wait()
            try:
                progress.check()
                with self._masking.active():
                    result = work(progress)
            except Exception as raised:
                error = raised
            self.deliver(lambda: finish(result, error))

        if not self._closed:
            self._jobs.add(progress)
            self._executor.submit(job)
        return progress

    def close(self) -> None:
        """Cancels every job, and delivers nothing more."""
        self._closed = True
        for progress in self._jobs:
            progress.cancel()
        self.hold(False)
        self._executor.shutdown(wait=False, cancel_futures=True)

    def join(self) -> None:
        """Waits for the running job, after `close` and on any thread. A cancelled apply reverses its writes first."""
        self._executor.shutdown()


class LatestOnlyRunner(Generic[Result]):
    """Runs one request at a time, and keeps only the newest one waiting.

    By default the running request is allowed to finish, so results still appear while the user drags a slider.
    """

    def __init__(
        self,
        worker: Worker,
        done: Callable[[Result], object],
        failed: Callable[[EbbscopeError], object],
        advanced: Callable[[int, int], object] | None = None,
    ) -> None:
        self._worker = worker
        self._done = done
        self._failed = failed
        self._advanced = advanced
        self._running: Progress | None = None
        self._waiting: Callable[[Progress], Result] | None = None

    @property
    def is_idle(self) -> bool:
        return self._running is None

    def request(self, work: Callable[[Progress], Result], interrupt: bool = False) -> None:
        self._waiting = work
        if self._running is None:
            self._start()
        elif interrupt:
            self._running.cancel()

    def cancel(self) -> None:
        self._waiting = None
        if self._running:
            self._running.cancel()

    def _start(self) -> None:
        work, self._waiting, self._running = self._waiting, None, None
        if work is not None:
            self._running = self._worker.run(work, self._finished, self._stopped, self._advanced)

    def _finished(self, result: Result) -> None:
        self._start()
        self._done(result)

    def _stopped(self, error: EbbscopeError) -> None:
        self._start()
        if not isinstance(error, Cancelled):
            self._failed(error)
