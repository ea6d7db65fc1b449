"""The usual kind of curve: strength falls with time, and an item is due for pruning below a threshold."""

from collections.abc import Mapping

import numpy as np

from ebbscope.models.core.arrays import Categories, Floats, Ints, Mask
from ebbscope.models.core.instants import NEVER
from ebbscope.models.core.snapshot import Curve, Snapshot, StateAtTime, Upcoming
from ebbscope.models.curves.crossing import falls_below


class ThresholdCurve(Curve):
    """A subclass sets `prune_below`, and defines a `strength` that never rises by itself."""

    prune_below: float

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        return {"prune": (strength < self.prune_below) & ~snapshot.pruned}

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        start = np.full(len(rows), state.at)
        when = falls_below(self.prune_below, lambda times: self.strength(snapshot, rows, times), start)
        what = Categories.repeated("prune", len(rows))
        return Upcoming(what, np.where(snapshot.pruned[rows], NEVER, when))
