"""The order of items by their text."""

import numpy as np

from ..arrays import Ints
from ..formats.base import Store
from ..progress import Progress
from ..snapshot import Snapshot
from .folding import folded

_SORTED_BYTES = 32


def alphabetical_ranks(store: Store, snapshot: Snapshot, progress: Progress) -> Ints:
    """Each row's place when sorted by the start of its text."""
    starts = np.zeros(len(snapshot), f"S{_SORTED_BYTES}")
    for rows, texts in store.texts(snapshot):
        progress.check()
        starts[rows] = [folded(text[:_SORTED_BYTES]).lstrip().encode(errors="replace") for text in texts]
    ranks = np.empty(len(snapshot), np.int64)
    ranks[np.argsort(starts, kind="stable")] = np.arange(len(snapshot))
    return ranks
