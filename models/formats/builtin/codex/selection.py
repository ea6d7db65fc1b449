"""Which memories Codex chooses for a consolidation: the most used of those that have been used lately."""

import heapq
from collections.abc import Mapping, Sequence

import numpy as np

from ebbscope.models.core.arrays import Categories, Floats, Ints, Mask
from ebbscope.models.core.instants import DAY, NEVER, NO_TIME, SECOND
from ebbscope.models.core.snapshot import Curve, Parameter, Risk, Snapshot, StateAtTime, Upcoming

from .databases import Memory
from .settings import CHOSEN_RANGE, UNUSED_DAYS_RANGE


class Selection(Curve):
    """A memory's strength is 1 while it is chosen, and otherwise 0. Until the next use, that is one span of time."""

    def __init__(self, memories: Sequence[Memory | None], max_unused_days: int, max_chosen: int) -> None:
        """`memories` has one value for each row of the snapshot, which is None for an entry of a file."""
        self._memories = memories
        self.max_unused_days, self.max_chosen = max_unused_days, max_chosen
        self.parameters = (
            Parameter("max-unused-days", "Unused for at most", max_unused_days, *UNUSED_DAYS_RANGE, "days"),
            Parameter("max-chosen", "Memories that are chosen", max_chosen, *CHOSEN_RANGE),
        )
        self.is_memory: Mask = np.array([memory is not None for memory in memories], np.bool_)
        self.expires: Ints = np.full(len(memories), NO_TIME)
        """The first instant at which each is too old. It is NO_TIME for one that can never be chosen."""
        self.has_room_from: Ints = np.full(len(memories), NO_TIME)
        """When enough of those that rank above it have expired."""
        ranks = {
            row: (memory.uses, memory.unused_since, memory.session_updated, memory.id)
            for row, memory in enumerate(memories)
            if memory and memory.can_be_chosen
        }
        self._ranked = np.array(sorted(ranks, key=ranks.__getitem__, reverse=True), np.int64)
        latest: list[int] = []  # a heap of the latest expiries among the higher ranks
        for row in self._ranked.tolist():
            # Codex compares whole seconds, and the last one still counts.
            expires = self.expires[row] = ranks[row][1] + max_unused_days * DAY + SECOND
            if len(latest) < max_chosen:
                heapq.heappush(latest, expires)
            else:
                self.has_room_from[row] = latest[0]
                heapq.heappushpop(latest, expires)

    def rank(self, row: int, at: int) -> tuple[int, int]:
        """Its place from 1 among the memories that qualify at that time, and their number. It must be one of them."""
        qualifying = self._ranked[self.expires[self._ranked] > at]
        return int(np.flatnonzero(qualifying == row)[0]) + 1, len(qualifying)

    def strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        is_chosen = (self.has_room_from[rows] <= at) & (at < self.expires[rows])
        return np.where(self.is_memory[rows], is_chosen, np.nan)

    def past_strength(self, snapshot: Snapshot, rows: Ints | slice, at: Ints | int) -> Floats:
        known_from = np.maximum(snapshot.created[rows], snapshot.seen[rows])
        return np.where(at < known_from, np.nan, self.strength(snapshot, rows, at))

    def events(self, snapshot: Snapshot, row: int) -> Ints:
        return np.setdiff1d(snapshot.seen[row : row + 1], [NO_TIME])

    def due(self, snapshot: Snapshot, at: int, strength: Floats) -> Mapping[str, Mask]:
        return {"prune": (strength == 0) & ~snapshot.pruned}

    def upcoming(self, snapshot: Snapshot, state: StateAtTime, rows: Ints) -> Upcoming:
        when = np.where(state.strength[rows] == 1, self.expires[rows], state.at)
        when = np.where(self.is_memory[rows] & ~snapshot.pruned[rows], when, NEVER)
        return Upcoming(Categories.repeated("prune", len(rows)), when)

    def risks(self, snapshot: Snapshot, at: int) -> tuple[Risk, ...]:
        is_waiting = (at < self.has_room_from) & (self.has_room_from < self.expires)
        waiting = Risk("waiting", "prune", "that Codex will choose once there is room", is_waiting)
        return *super().risks(snapshot, at), waiting

    def what_if(self, values: Mapping[str, float]) -> "Selection":
        return Selection(self._memories, int(values["max-unused-days"]), int(values["max-chosen"]))
