"""A second process that keeps writing to a sample store, as a working agent does."""

import itertools
import multiprocessing
import time

from .processes import forked
from .sample import topic

_FIRST_NEW_TOPIC = 100_000


class BusyAgent:
    """Adds a topic every `period` seconds while its block runs. Make it before the store is opened in this process.

    Like memcode, it gives up on a write after five seconds.
    """

    def __init__(self, sample, period):
        self.waits = []
        """The seconds that each write took, once the block has ended."""
        self._sample, self._period = sample, period
        self._pipe, self._other_end = multiprocessing.Pipe()
        self._process = forked(self._write_until_stopped)
        self._other_end.close()  # so that the agent's failure ends the wait for its answer

    def _write_until_stopped(self):
        self._other_end.recv()
        for number in itertools.count(_FIRST_NEW_TOPIC):
            started = time.monotonic()
            with self._sample.transaction():
                self._sample.add(topic(number), 0)
            self.waits.append(time.monotonic() - started)
            if len(self.waits) == 1:
                self._other_end.send("writing")
            if self._other_end.poll(max(0, self._period - self.waits[-1])):
                self._other_end.send(self.waits)
                return

    def __enter__(self):
        self._pipe.send("start")
        assert self._pipe.recv() == "writing"

    def __exit__(self, *_):
        self._pipe.send("stop")
        self.waits = self._pipe.recv()

    def close(self):
        self._process.kill()
        self._process.join()
        self._pipe.close()

    @property
    def topics(self):
        return {topic(_FIRST_NEW_TOPIC + number) for number in range(len(self.waits))}
