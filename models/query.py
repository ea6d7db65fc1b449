"""Text search: every word must occur, whatever its case or accents. The start of an id finds its item too."""

import re
import unicodedata

import numpy as np

from .arrays import Ints, Mask
from .formats.base import Store
from .progress import Progress
from .snapshot import Moment, Snapshot

_ACCENTS = re.compile("[\u0300-\u036f]")
_SORTED_BYTES = 32
# A short word or number, such as "dead" or "404", would be found in ids by chance.
_SHORTEST_ID = 8
_MOST_BY_ID = 100


def folded(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def search(store: Store, snapshot: Snapshot, moment: Moment, query: str, progress: Progress) -> Mask:
    words = folded(query).split()
    found = np.zeros(len(snapshot), np.bool_)
    done = 0
    for rows, texts in store.texts(snapshot):
        progress.report(done, len(snapshot))
        hits = list(enumerate(map(folded, texts)))
        for word in words:
            hits = [hit for hit in hits if word in hit[1]]
        found[rows[[place for place, _ in hits]]] = True
        done += len(rows)
    if len(words) == 1 and len(words[0]) >= _SHORTEST_ID:
        found[store.find(snapshot, query.strip(), _MOST_BY_ID)] = True
    return found


def alphabetical_ranks(store: Store, snapshot: Snapshot, progress: Progress) -> Ints:
    """Each row's place when sorted by the start of its text."""
    starts = np.zeros(len(snapshot), f"S{_SORTED_BYTES}")
    for rows, texts in store.texts(snapshot):
        progress.check()
        starts[rows] = [folded(text[:_SORTED_BYTES]).lstrip().encode(errors="replace") for text in texts]
    ranks = np.empty(len(snapshot), np.int64)
    ranks[np.argsort(starts, kind="stable")] = np.arange(len(snapshot))
    return ranks
