"""Finds the rows that match the search box and each saved view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ebbscope.app.services.meaning_search import MeaningSearch
from ebbscope.app.services.saved_views import SavedViews
from ebbscope.app.services.session import Session
from ebbscope.models.core.arrays import Floats, Mask
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.folded_text import as_name
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.query import Finder, QueryError, Search
from ebbscope.models.query.text_search import FoundSoFar
from ebbscope.models.query.vocabulary import Vocabulary

MAX_TEXT_BYTES = 256 * 2**20
"""Bytes of item text to cache while the box holds a search, so that only its first word waits for the store."""
LARGE_STORE = 100_000
"""With more items than this, a saved view is not counted if that would slow a reload or the slider."""


class Matches(NamedTuple):
    """The rows that match one search, or the error in it."""

    rows: Mask | None
    """None if the search was too slow to run."""
    asks_for_pruned: bool = False
    error: QueryError | None = None
    closeness: Floats | None = None


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The outcome of the search box and of all saved views, at one time."""

    rows: Mask
    """If the search has an error, these are the rows of the last search that had none."""
    asks_for_pruned: bool
    error: QueryError | None
    notes: Sequence[str]
    saved: Mapping[str, Matches]
    vocabulary: Vocabulary
    views_error: str
    """Why the saved views cannot be read, if so."""
    closeness: Floats | None
    """For a search by meaning: how close each row is."""


class Searcher:
    """Runs a tab's searches, on its table worker.

    When only the time moves, it compares again only what depends on the time.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._saved = SavedViews(session)
        self._views: Mapping[str, str] = {}
        self._finder: Finder | None = None
        self._parsed: dict[str, Search | QueryError] = {}
        self._last_good = ""

    def show(self, snapshot: Snapshot, due_actions: Sequence[str]) -> None:
        if self._finder is None or self._finder.snapshot is not snapshot:
            if self._finder:
                self._finder.release_text()
            by_meaning = MeaningSearch(self._session, snapshot)
            self._finder = Finder(self._session.store, snapshot, due_actions, MAX_TEXT_BYTES, by_meaning)
            self._parsed = {}

    def _read_views(self) -> str:
        try:
            views, error_text = self._saved.read(), ""
        except EbbscopeError as error:
            views, error_text = {}, str(error)
        if views != self._views:
            self._views, self._parsed = views, {}
        return error_text

    def _parse(self, finder: Finder, query: str, progress: Progress) -> Search | QueryError:
        if query not in self._parsed:
            try:
                self._parsed[query] = finder.parse(query, self._views, progress)
            except QueryError as error:
                self._parsed[query] = error
        return self._parsed[query]

    def _read_text(self, finder: Finder, search: Search, progress: Progress, so_far: FoundSoFar | None = None) -> None:
        """The words of the saved views come along."""
        views = (self._parsed.get(saved_query) for saved_query in self._views.values())
        finder.read_text([search, *(view for view in views if isinstance(view, Search))], progress, so_far)

    def read_ahead(
        self,
        query: str,
        moment: StateAtTime,
        progress: Progress,
        advanced: Callable[[float, Callable[[], Matches]], object],
    ) -> None:
        """Looks for the words of a search that is to follow.

        After each page, `advanced` gets the share that is done, and a function that gives the matches so far.
        """
        finder = self._finder
        assert finder is not None
        search = self._parse(finder, query, progress) if query.strip() else None
        if not isinstance(search, Search) or search.phrases or not search.lacks_text:
            return

        def so_far(found: Mapping[str, Mask], searched: Mask) -> None:
            share = np.count_nonzero(searched) / len(searched)
            advanced(float(share), lambda: Matches(search.rows_so_far(moment, found, searched), search.asks_for_pruned))

        self._read_text(finder, search, progress, so_far)

    def _find(self, finder: Finder, query: str, moment: StateAtTime, progress: Progress) -> Matches:
        if not query.strip():
            return Matches(np.ones(len(finder.snapshot), np.bool_))
        search = self._parse(finder, query, progress)
        try:
            if isinstance(search, Search):
                if search.lacks_text:
                    self._read_text(finder, search, progress)
                    finder.read_meanings(search, progress)
                return Matches(search.rows(moment), search.asks_for_pruned, closeness=search.closeness)
        except QueryError as error:
            search = error
        return Matches(np.zeros(len(finder.snapshot), np.bool_), error=search)

    def search(
        self, query: str, chosen: str, moment: StateAtTime, is_scrubbing: bool, progress: Progress
    ) -> SearchResult:
        """Runs the search and the saved views. `chosen` is the name of the saved view that is shown, if any."""
        finder, error_text = self._finder, self._read_views()
        assert finder is not None
        views = {name: self._parse(finder, saved_query, progress) for name, saved_query in self._views.items()}
        if "tag:" in as_name(query):  # for the completion
            finder.tags(progress)
        found = self._find(finder, query, moment, progress)
        error = found.error
        if error is None:
            self._last_good = query
        else:
            found = self._find(finder, self._last_good, moment, progress)
        saved = dict.fromkeys(views, Matches(None))
        for name in sorted(views, key=lambda name: name != chosen):
            is_slow = is_scrubbing or (isinstance(view := views[name], Search) and view.lacks_text)
            if name == chosen or len(finder.snapshot) <= LARGE_STORE or not is_slow:
                saved[name] = self._find(finder, self._views[name], moment, progress)
        self._forget_all_but(query, self._last_good, *self._views.values())
        if not query.strip():
            finder.release_text()
        notes = search.notes if isinstance(search := self._parsed.get(query), Search) else ()
        assert found.rows is not None
        vocabulary = finder.vocabulary(self._views)
        return SearchResult(
            found.rows, found.asks_for_pruned, error, notes, saved, vocabulary, error_text, found.closeness
        )

    def _forget_all_but(self, *queries: str) -> None:
        self._parsed = {query: search for query, search in self._parsed.items() if query in queries}
