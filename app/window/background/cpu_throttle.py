"""Keeps background work from using much of a core."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class CpuThrottle:
    """Limits repeated work to a share of one core, once it has used up an allowed burst."""

    def __init__(self, share: float, burst_seconds: float, max_pause_seconds: float = math.inf) -> None:
        self._share = share
        self._burst_seconds = burst_seconds
        self._max_pause_seconds = max_pause_seconds
        self._next_run_at = -math.inf

    @property
    def may_run(self) -> bool:
        return time.monotonic() >= self._next_run_at

    @contextmanager
    def measured(self) -> Iterator[None]:
        """Counts the CPU time of the `with` block against the limit."""
        earliest, started = time.monotonic() - self._burst_seconds / self._share, time.thread_time()
        try:
            yield
        finally:
            within_share_at = max(self._next_run_at, earliest) + (time.thread_time() - started) / self._share
            self._next_run_at = min(within_share_at, time.monotonic() + self._max_pause_seconds)
