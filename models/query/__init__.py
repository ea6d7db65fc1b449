"""The search language, which is the same for every format. docs/search.md describes it."""

from collections.abc import Mapping

from ..formats.base import Store
from ..progress import Progress
from ..snapshot import Moment, Snapshot
from .finder import Finder, Search
from .folding import folded
from .mistakes import Mistake
from .sorting import alphabetical_ranks

__all__ = ["Finder", "Mistake", "Search", "alphabetical_ranks", "folded", "prepare"]


def prepare(
    store: Store, snapshot: Snapshot, moment: Moment, query: str, progress: Progress, views: Mapping[str, str]
) -> Search:
    """For a search that is made once. `views` has the saved searches by name."""
    finder = Finder(store, snapshot, (snapshot.moment(moment.at) if moment.is_replay else moment).due)
    understood = finder.understand(query, views, progress)
    finder.read_text([understood], progress)
    return understood
