"""Compares a store with the user's last look at it. Calls block."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..models import instants
from ..models.activity.digest import Digest, Digester
from ..models.activity.digest_file import load_digest, save_digest
from ..models.activity.entries import Entries, compare, is_large_loss
from ..models.activity.own_changes import OwnChanges, steps_in_effect
from ..models.progress import Progress
from ..models.snapshot import Snapshot
from .session import Session

FIRST_LOOK_DAYS = 7


class Lookout:
    def __init__(self, session: Session, saves: bool) -> None:
        self._session = session
        self._saves = saves and not session.is_locked
        self._digester = Digester(session.store)
        self._own = OwnChanges(session.changes_of)

    @cached_property
    def _earlier(self) -> Digest | None:
        return load_digest(self._session.records)

    def has_shrunk(self, snapshot: Snapshot) -> bool:
        """Cheap: it only counts."""
        had = 0 if self._earlier is None else int(np.count_nonzero(~self._earlier.pruned))
        return is_large_loss(had - int(np.count_nonzero(~snapshot.pruned)), had)

    def entries(self, snapshot: Snapshot, progress: Progress) -> Entries:
        now, history = instants.now(), self._session.history()
        digest = self._digester.digest(snapshot, now, steps_in_effect(history), progress)
        earlier = self._earlier or self._keep(replace(digest, records_since=now - FIRST_LOOK_DAYS * instants.DAY))
        touches = self._own.since(earlier.steps, history)
        return compare(snapshot, earlier, digest, touches, self._session.format.in_force)

    def mark_seen(self, entries: Entries) -> None:
        self._keep(entries.digest)

    def _keep(self, digest: Digest) -> Digest:
        self._earlier = digest
        if self._saves:
            save_digest(self._session.records, digest)
        return digest
