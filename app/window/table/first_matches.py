"""When to show the matches of a search that is still running."""

import time
from collections.abc import Callable

from .search import Matches

FIRST_SECONDS = 0.01
"""Before that, the pace of a search says little."""
LONG_SECONDS = 0.3
"""The time between two updates. A search that will end sooner than that is not shown unfinished."""
_BACK_OFF = 1.3


class FirstMatches:
    """Shows the first match soon and later ones now and then, since each update takes time from the search."""

    def __init__(self, show: Callable[[Matches, bool], bool]) -> None:
        """`show` is told whether to show even an empty table, and says whether it has shown anything."""
        self._show = show
        self._started = time.monotonic()
        self._next_seconds = FIRST_SECONDS

    def __call__(self, share_done: float, matches: Callable[[], Matches]) -> None:
        seconds = time.monotonic() - self._started
        if seconds >= self._next_seconds and seconds * (1 - share_done) >= LONG_SECONDS * share_done:
            is_shown = self._show(matches(), seconds >= LONG_SECONDS)
            self._next_seconds = seconds + LONG_SECONDS if is_shown else seconds * _BACK_OFF
