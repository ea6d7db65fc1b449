"""Runs a search on an open store, with the saved views that it names."""

import re
from collections.abc import Callable

from ebbscope.models.core.arrays import Mask
from ebbscope.models.core.folded_text import as_name
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.query import Search, prepare

from .meaning_search import MeaningSearch
from .saved_views import SavedViews
from .session import Session

Warn = Callable[[str], None]
"""Shows the user a warning, while the work goes on."""


def prepared_search(
    session: Session, snapshot: Snapshot, state: StateAtTime, query: str, progress: Progress, only_shows: bool
) -> Search:
    """Only a search that `only_shows` items, and chooses none for an action, may go by meaning."""
    # A damaged file of views should stop only a search that may use one.
    views = SavedViews(session).read() if re.search(r"\bview\b", as_name(query)) else {}
    by_meaning = MeaningSearch(session, snapshot) if only_shows else None
    return prepare(session.store, snapshot, state, query, progress, views, by_meaning)


def rows_found_by(search: Search, snapshot: Snapshot, state: StateAtTime, warn: Warn, with_pruned: bool) -> Mask:
    """Without `with_pruned`, a search finds pruned items only if it asks for them."""
    found = search.rows(state)
    for note in search.notes:
        warn(note)
    return found if with_pruned or search.asks_for_pruned else found & ~snapshot.pruned


def rows_matching(
    session: Session,
    snapshot: Snapshot,
    state: StateAtTime,
    query: str,
    progress: Progress,
    warn: Warn,
    only_shows: bool = False,
) -> Mask:
    """Returns the rows that a search finds, pruned or not."""
    search = prepared_search(session, snapshot, state, query, progress, only_shows)
    return rows_found_by(search, snapshot, state, warn, with_pruned=True)
