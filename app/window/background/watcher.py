"""Notices when a store changes. A file event is only a hint to look; the store's change token decides."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ebbscope.models.core.errors import EbbscopeError

from .cpu_throttle import CpuThrottle

if TYPE_CHECKING:
    from watchdog.observers.api import BaseObserver

POLL_SECONDS = 0.4
POLLING_SHARE = 0.004
"""Of one core. The token of a store with thousands of files takes long, so it is polled less often."""
POLLING_BURST_SECONDS = 0.02
MAX_POLL_SECONDS = 15.0
MAX_WATCHED_FOLDERS = 24
"""Each takes two threads, and on Linux one of the user's 128 inotify instances. Any others are only polled."""
# The event of a commit often comes before the commit can be seen, so a hint is followed by a few quick polls.
_AFTER_A_HINT = (0.02, 0.05, 0.1, 0.2)


class Watcher:
    """Polls a store's change token on its own thread, and polls sooner after a file event."""

    def __init__(
        self,
        token: Callable[[], Hashable],
        folders: Sequence[Path],
        changed: Callable[[], object],
        polled: Callable[[], object] = lambda: None,
    ) -> None:
        """Calls `changed` at the start and whenever the token or its error differs, and `polled` at short intervals.

        Both run on the watcher's thread.
        """
        self._token = token
        self._folders = folders[:MAX_WATCHED_FOLDERS]
        self._changed = changed
        self._polled = polled
        self._hint = threading.Event()
        self._stopped = threading.Event()
        self._last: Hashable = object()
        self._forget = False
        self._observer: BaseObserver | None = None
        self._observed: object = None
        self._thread = threading.Thread(target=self._run, name="ebbscope-watch", daemon=True)
        self._thread.start()

    def look_again(self) -> None:
        """Reports a change at the next poll in any case, so that a read that failed is tried again."""
        self._forget = True

    def stop(self) -> None:
        self._stopped.set()
        self._hint.set()
        self._thread.join()

    def _run(self) -> None:
        polling = CpuThrottle(POLLING_SHARE, POLLING_BURST_SECONDS, MAX_POLL_SECONDS)
        waits: list[float] = []
        is_urgent = is_first = True
        try:
            while not self._stopped.is_set():
                if is_urgent or polling.may_run:
                    with nullcontext() if is_urgent else polling.measured():
                        self._poll()
                self._polled()
                if not is_first:  # setting the watches up would slow the store's first rows
                    self._observe()
                is_urgent, is_first = bool(waits), False
                if self._hint.wait(waits.pop(0) if waits else POLL_SECONDS):
                    self._stopped.wait(_AFTER_A_HINT[0])
                    self._hint.clear()
                    waits, is_urgent = list(_AFTER_A_HINT), True
        finally:
            self._stop_observer()

    def _poll(self) -> None:
        try:
            token = self._token()
        except EbbscopeError as error:
            token = str(error)
        if token != self._last or self._forget:
            self._last, self._forget = token, False
            self._changed()

    def _observe(self) -> None:
        """Sets the file watches up again whenever a folder has been replaced, since a watch ends with its folder."""
        present = {}
        for folder in self._folders:
            with suppress(OSError):
                present[folder] = folder.stat().st_ino
        if present == self._observed:
            return
        from watchdog import events  # imported here, off the GUI thread
        from watchdog.observers import Observer

        hint = self._hint

        class Hints(events.FileSystemEventHandler):
            def dispatch(self, event: events.FileSystemEvent) -> None:
                if not str(event.src_path).endswith("-shm"):  # our own reads touch it
                    hint.set()

        self._stop_observer()
        self._observed, self._observer = present, Observer()
        self._observer.start()
        kinds = [events.FileModifiedEvent, events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent]
        for folder in present:
            with suppress(OSError):  # out of watches, or a mount without events: polling is enough
                self._observer.schedule(Hints(), str(folder), event_filter=kinds)

    def _stop_observer(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
