"""The stores on this computer: at each format's usual places, and in or above the working folder.

No folder is searched and no database is opened, so a store is listed because of where it is.
"""

import stat
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core.errors import Cancelled, EbbscopeError, os_cause
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common.interface import Format
from ebbscope.models.formats.common.places import is_above_projects, real

from .paths import stores_of

NO_PROJECT = "Not tied to a project"
TIMEOUT_SECONDS = 3.0
_GRACE_SECONDS = 1.0
_MAX_PLACES = 5000
_MAX_FILES_DATED = 200


class Found(NamedTuple):
    """A store that was found. It is nearby if it, or its project, lies in or above the working folder."""

    format: str
    path: Path
    is_nearby: bool
    modified: int
    title: str = ""
    project: PurePath | None = None
    """The folder of the one project that it belongs to, if any."""


class Discovery(NamedTuple):
    """The stores that were found, and the places that could not be looked at."""

    stores: tuple[Found, ...] = ()
    """Those near the working folder first, then the most recently changed."""
    problems: tuple[str, ...] = ()

    def by_project(self) -> dict[PurePath | None, list[Found]]:
        """The projects in the order of their first stores. Those of no project follow the nearby ones."""
        groups: dict[PurePath | None, list[Found]] = {}
        for store in sorted(self.stores, key=lambda store: 1 if store.project is None else 0 if store.is_nearby else 2):
            groups.setdefault(store.project, []).append(store)
        return groups


class _Search:
    """Looks at each place in a thread of its own, which is abandoned if it hangs, as on a mount that is gone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[threading.Thread, str] = {}
        self._found: list[tuple[int, Found]] = []
        self._problems: list[str] = []
        self._last_start = 0.0
        self._of_projects: list[tuple[int, Format]] = []
        self._projects: set[Path] = set()

    def start(self, what: str, look: Callable[[], object]) -> None:
        def run() -> None:
            try:
                look()
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                self._problems.append(f"Cannot read {error.filename or what}: {os_cause(error)}.")
            except (EbbscopeError, ValueError) as error:
                self._problems.append(f"Cannot look at {what}: {error}")
            finally:
                with self._changed:
                    del self._waiting[thread]
                    self._changed.notify()

        thread = threading.Thread(target=run, name="discovery", daemon=True)
        with self._changed:
            self._waiting[thread], self._last_start = what, time.monotonic()
        thread.start()

    def start_formats(self, formats: Callable[[], Iterable[Format]], folder: Callable[[], Path]) -> None:
        ranked = list(enumerate(formats()))
        self._of_projects = [(rank, known) for rank, known in ranked if known.project_of]
        for rank, known in ranked:
            self.start(f"the usual places of {known.name}", partial(self._usual, rank, known))
            self.start("the working folder", partial(self._above, rank, known, folder))

    def _usual(self, rank: int, known: Format) -> None:
        for place in islice(known.usual_places(), _MAX_PLACES):
            self.start(str(place), partial(self._add, rank, known, place, None))

    def _above(self, rank: int, known: Format, folder: Callable[[], Path]) -> None:
        start = folder()
        for above in (start, *start.parents):
            try:
                if place := known.nearby(above):
                    self._add(rank, known, place, above)
            except PermissionError:  # what is above it may still be open
                continue

    def _add(self, rank: int, known: Format, place: Path, above: Path | None) -> None:
        """`above` is the folder, in or above the working one, that led to the place."""
        found = place.stat()
        if stat.S_ISDIR(found.st_mode):
            paths = [store.path for store in stores_of(known, place)]
        else:
            paths = [place] if stat.S_ISREG(found.st_mode) and found.st_size else []
        for path in map(real, paths):
            project = known.project_of(path) if known.project_of else None
            is_nearby = above is not None and (place.is_relative_to(above) or project == above)
            if project is None and above and is_nearby and not is_above_projects(above):
                project = above
            self._found.append((rank, Found(known.name, path, is_nearby, _modified(path), known.title(path), project)))
            if isinstance(project, Path) and project not in self._projects:
                self._projects.add(project)
                self.start(str(project), partial(self._in_project, project))

    def _in_project(self, project: Path) -> None:
        """A project that one program knows may hold another's store, such as instruction files."""
        for rank, known in self._of_projects:
            if (place := known.nearby(project)) and place.is_relative_to(project):
                self._add(rank, known, place, None)

    def result(self, timeout: float, progress: Progress) -> Discovery:
        with self._changed:
            while self._waiting and time.monotonic() < self._last_start + timeout:
                if progress.cancelled:  # a thread that is inside a library when Python ends can abort the process
                    self._changed.wait_for(lambda: not self._waiting, _GRACE_SECONDS)
                    raise Cancelled
                self._changed.wait(0.05)
            late = [f"No answer in time from {what}." for what in self._waiting.values()]
        stores: dict[Path, Found] = {}
        for _, found in sorted(self._found[:], key=lambda ranked: (ranked[0], not ranked[1].is_nearby)):
            stores.setdefault(found.path, found)
        listed = sorted(stores.values(), key=lambda store: (not store.is_nearby, -store.modified, store.path))
        return Discovery(tuple(listed), tuple(sorted({*self._problems, *late})))


def _modified(place: Path) -> int:
    """When a store last changed. A database's own time does not move while its log grows, nor does a folder's."""
    parts = islice(place.iterdir(), _MAX_FILES_DATED) if place.is_dir() else [Path(f"{place}-wal")]
    changes = [
        file.modified for part in parts if (file := fingerprint(part)) and file.size and part.suffix != ".db-shm"
    ]
    return max([place.stat().st_mtime_ns, *changes]) // 1000


def discover(
    formats: Callable[[], Iterable[Format]],
    progress: Progress,
    folder: Callable[[], Path] = Path.cwd,
    timeout: float = TIMEOUT_SECONDS,
) -> Discovery:
    """Lists the stores. Each place gets `timeout` seconds. `formats` and `folder` are functions, as they can hang."""
    search = _Search()
    search.start("the folder of profiles", partial(search.start_formats, formats, folder))
    return search.result(timeout, progress)
