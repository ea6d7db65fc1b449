"""The searches that the user has saved for one store."""

from collections.abc import Hashable
from typing import Any

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.folded_text import as_name
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.core.wording import one_line
from ebbscope.models.local_data.own_file import OwnFile
from ebbscope.models.query import prepare
from ebbscope.models.query.errors import advice, cited
from ebbscope.models.query.syntax import quoted
from ebbscope.models.query.vocabulary import search_named

from .history_folders import VIEWS_FILE
from .meaning_search import MeaningSearch
from .session import Session

VERSION = 1
MAX_VIEWS = 50
MAX_NAME_LENGTH = 60


def term_for(name: str) -> str:
    return f"view:{quoted(name)}"


def _without(views: dict[str, str], name: str) -> dict[str, str]:
    return {other: query for other, query in views.items() if as_name(other) != as_name(name)}


def _parse(saved: Any) -> dict[str, str]:
    if not all(isinstance(query, str) for query in saved["views"].values()):
        raise TypeError
    return dict(saved["views"])


class SavedViews:
    """Reads and writes the file of a store's views."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = OwnFile(session.data_folder.folder / VIEWS_FILE, VERSION)
        self._latest: tuple[Hashable, dict[str, str]] = None, {}

    def read(self) -> dict[str, str]:
        """Returns the search of each view, by its name."""
        if (token := fingerprint(self._file.path)) != self._latest[0]:
            self._latest = token, self._file.read(_parse) or {}
        return self._latest[1]

    def _require_unlocked(self) -> None:
        if self._session.is_locked:
            raise EbbscopeError("The store is opened read-only, so its saved views stay as they are.")

    def save(self, name: str, query: str, snapshot: Snapshot, state: StateAtTime, progress: Progress) -> str:
        """Refuses a search with an error. Returns the search that had the name before, if any."""
        self._require_unlocked()
        name = " ".join(name.split())
        if not as_name(name) or name != one_line(name, MAX_NAME_LENGTH):
            raise EbbscopeError(f"The name of a view must have 1 to {MAX_NAME_LENGTH} printable characters.")
        would_be = _without(self.read(), name) | {name: query}
        if len(would_be) > MAX_VIEWS:
            raise EbbscopeError(f"A store can have {MAX_VIEWS} saved views at most. Remove one first.")
        by_meaning = MeaningSearch(self._session, snapshot)
        prepare(self._session.store, snapshot, state, query, progress, would_be, by_meaning).rows(state)
        self._session.prepare_own_write()
        with self._file.locked():
            views = self.read()
            named = _without(views, name) | {name: query}
            self._file.write({"views": dict(sorted(named.items(), key=lambda view: as_name(view[0])))})
        return search_named(views, name) or ""

    def remove(self, name: str) -> str:
        """Returns the search of the removed view."""
        self._require_unlocked()
        self._session.prepare_own_write()
        with self._file.locked():
            views = self.read()
            if (query := search_named(views, name)) is None:
                raise EbbscopeError(f"No view is saved as {cited(name)}.{advice(name, views)}")
            self._file.write({"views": _without(views, name)})
        return query
