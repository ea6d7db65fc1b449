"""Compares a store with how Ebbscope last saw it, and keeps the log of its activity. The window uses a worker."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ebbscope.models.activity.copies import ItemCopy, copies_of
from ebbscope.models.activity.differences import compare
from ebbscope.models.activity.digest import Digest, Digester, Wording, indexes_in, may_be_reused
from ebbscope.models.activity.digest_file import read_released
from ebbscope.models.activity.entries import Entries, Entry, Look, Period, is_large_loss
from ebbscope.models.activity.log import (
    DamagedLog,
    KeptItem,
    Log,
    copy_in_memory,
    delete_file,
    file_name,
    open_log,
)
from ebbscope.models.activity.own_changes import OwnChange, OwnChanges, OwnSteps
from ebbscope.models.activity.recorder import SECRET, Recorder, without_secrets
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import instants, secrets
from ebbscope.models.core.arrays import Ints, in_pages
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.local_data.number_history import NumberHistory

from .session import Session

FIRST_LOOK_DAYS = 7
MAX_COPYING_SECONDS = 10
"""The copies that one look has no time for are made by the next."""
_COPIES_AT_ONCE = 250


class ActivityTracker:
    """Notices the agent's changes. Create it before the snapshots that it is given are read."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._digester = Digester(session.store)
        self._own = OwnSteps(session.changes_of, session.in_effect)
        self._earlier: Digest | None = None
        self._checked = instants.now()
        self._memory: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    @property
    def _saves(self) -> bool:
        return not self._session.is_locked and not self._session.question

    @property
    def _path(self) -> Path:
        return self._session.data_folder.folder / file_name("activity", self._session.store.part, ".db")

    @property
    def _released_path(self) -> Path:
        return self._path.with_name(file_name("digest", self._session.store.part, ".npz"))

    @contextmanager
    def _open(self) -> Iterator[Log]:
        with self._lock:
            if self._saves:
                self._session.data_folder.private_file(self._path.name)
            elif self._memory is None:
                self._memory = copy_in_memory(self._path)
            with open_log(self._path, None if self._saves else self._memory) as log:
                yield log

    def has_shrunk(self, snapshot: Snapshot) -> bool:
        """Whether many items have gone since the last look. It is quick, because it only counts them."""
        had = 0
        if self._path.exists():
            with suppress(DamagedLog), self._open() as log:
                had = Look(*log.get("look")).live_items if log.get("look") else 0
        elif released := read_released(self._released_path):
            had = _live_items(released[0])
        return is_large_loss(had - int(np.count_nonzero(~snapshot.pruned)), had)

    def last_number(self) -> int:
        """That of the newest change in the log, before any further comparison."""
        with suppress(DamagedLog), self._open() as log:
            return log.last_number()
        return 0

    def entries(self, snapshot: Snapshot, period: Period, progress: Progress) -> Entries:
        """Logs what has changed, and returns the entries of a period."""
        steps = self._steps()
        is_current = self._session.is_current(snapshot)
        digest, wording = self._digester.digest(snapshot, instants.now(), self._own.states(steps), progress)

        def record_and_list() -> Entries:
            self._record(snapshot, digest, wording, steps, is_current, progress)
            return self.listed(snapshot, digest, period)

        try:
            entries = record_and_list()
        except DamagedLog:
            if self._saves:
                delete_file(self._path)
            else:
                self._memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            entries = record_and_list()
        if self._saves:
            delete_file(self._released_path)
            self._remember_ids(snapshot)
        return entries

    def listed(self, snapshot: Snapshot, digest: Digest, period: Period) -> Entries:
        with self._open() as log:
            this_look = Look(log.get("checked") or digest.at, log.last_number(), _live_items(digest))
            last_look = Look(*log.get("look") or this_look)
            saved, began = log.entries(period, last_look.last_number), log.get("began") or digest.at
            entries = Entries(
                snapshot, digest, period, saved, last_look, this_look, began, *log.unseen(last_look.last_number)
            )
        _ = entries.rows, entries.counts  # computed here, since they take too long for the GUI thread
        return entries

    def _steps(self) -> list[Step]:
        """With a step that another Ebbscope is still writing, which the history leaves out."""
        journal, steps = self._session.journal, self._session.history().steps
        under_way = journal.reader.history().unfinished
        return [under_way, *steps] if under_way and under_way not in steps else list(steps)

    def _remember_ids(self, snapshot: Snapshot) -> None:
        """An entry that the agent rewords then keeps its id across a restart, so that its edit shows as one."""
        store = self._session.store
        store.remember()
        for owner in filter(None, snapshot.owners.labels if snapshot.owners else ()):
            assert store.open_owner
            store.open_owner(owner).remember()

    def _earlier_digest(self, log: Log, digest: Digest) -> Digest:
        """What to compare with. Where there is nothing, that is the digest itself."""
        if self._earlier is None or self._earlier.at != log.get("digest_at"):
            self._earlier = log.digest()
        if self._earlier and self._earlier.read_as == digest.read_as:
            return self._earlier
        log.forget_items()
        if log.get("look"):
            return digest
        earlier, labels = read_released(self._released_path) or (
            replace(digest, records_since=digest.at - FIRST_LOOK_DAYS * instants.DAY),
            [],
        )
        for name, (kind, item_id, text) in zip(earlier.names.tolist(), labels, strict=False):
            log.keep_item(name, -1, without_secrets(KeptItem(kind, item_id, text)))
        log.set("look", Look(min(earlier.at, earlier.records_since), 0, _live_items(earlier)))
        log.set("began", earlier.at)
        log.set("checked", earlier.at if earlier.at < earlier.records_since else None)
        return earlier

    def _own_changes(self, earlier: Digest, digest: Digest, steps: list[Step]) -> dict[object, OwnChange]:
        """The journal has the number that a row had at first, but it may have come back under another."""
        by_id = self._own.since(earlier.steps, digest.steps, steps)
        history, renumbered = NumberHistory(self._session.data_folder.folder), dict[object, OwnChange]()
        for item_id, change in by_id.items():
            if isinstance(item_id, str) and may_be_reused(item_id):
                renumbered |= dict.fromkeys(map(str, history.in_any_table(int(item_id))), change)
        return renumbered | by_id

    def _record(
        self,
        snapshot: Snapshot,
        digest: Digest,
        wording: Wording,
        steps: list[Step],
        is_current: bool,
        progress: Progress,
    ) -> None:
        session = self._session

        def ids_at(rows: Ints) -> list[str]:
            return [label.id for label in session.store.labels(snapshot, rows)] if len(rows) else []

        with self._open() as log, secrets.never_revealed():
            if (log.get("checked") or 0) > self._checked and not session.is_current(snapshot):
                return  # Another Ebbscope may have seen a later state, and going back would log its reverse.
            earlier = self._earlier_digest(log, digest)
            own = OwnChanges(self._own_changes(earlier, digest, steps), snapshot.kind.labels, wording, log)
            found = compare(snapshot, earlier, digest, own, session.format.in_force, ids_at)
            if not is_current or any(step.is_unfinished for step in steps):  # the snapshot may lack some of a step
                digest = replace(digest, steps=earlier.steps)
            is_changed = len(found.touched) or len(earlier.names) != len(digest.names) or earlier.steps != digest.steps
            if is_changed or earlier is not self._earlier:
                recorder = Recorder(session.store, snapshot, wording, log, progress)
                recorder.add_entries(found, own, log.get("checked") or NO_TIME)
                recorder.keep_items(digest, found.touched)
                log.set_digest(digest)
                self._earlier = digest
            log.set("checked", digest.at)
            log.trim(digest.at)
        self._checked = digest.at

    def make_copies(self, entries: Entries, progress: Progress, seconds: float = MAX_COPYING_SECONDS) -> bool:
        """Saves what would bring back each new or changed item. Returns whether the time ran out first."""
        if not self._saves:
            return False
        session, digest, ends_at = self._session, entries.digest, time.monotonic() + seconds
        with self._open() as log:
            rows, room = indexes_in(np.array(log.awaiting_copies(), np.int64), digest.names), log.room_for_items()
        for page in in_pages(np.sort(rows[rows >= 0]), _COPIES_AT_ONCE):
            if room <= 0:
                break
            with secrets.never_revealed():
                copies = copies_of(session.format, session.store, entries.snapshot, page, digest.at, progress)
            with_secrets = _rows_with_secrets(copies)
            with self._open() as log:
                for row in page.tolist():
                    name, checksum = int(digest.names[row]), int(digest.contents[row])
                    packed = copies[row].packed() if row in copies else None
                    if row in with_secrets and (item := log.item(name)[0]):
                        log.keep_item(name, checksum, item._replace(why_not_kept=SECRET))
                    else:
                        room -= len(packed or b"")
                        log.keep_copy(name, checksum, packed if room >= 0 else None)
            if time.monotonic() > ends_at:
                return True
        return False

    def copy_of(self, entry: Entry) -> ItemCopy | None:
        with self._open() as log:
            return ItemCopy.unpacked(log.copy_of(entry.number))

    def mark_seen(self, entries: Entries) -> None:
        if not self._saves or self._path.exists():  # The history may have been cleared since.
            with self._open() as log:
                if (last := log.get("look")) and Look(*last).at <= entries.this_look.at:
                    log.set(
                        "look",
                        entries.this_look._replace(last_number=min(entries.this_look.last_number, log.last_number())),
                    )


def _live_items(digest: Digest) -> int:
    return int(np.count_nonzero(~digest.pruned))


def _rows_with_secrets(copies: dict[int, ItemCopy]) -> set[int]:
    from ebbscope.models.findings.journal_summary import strings_in  # brings the checks

    rows, texts = list(copies), ["\n".join(strings_in(copy.edits)) for copy in copies.values()]
    return {rows[place] for place, secret in secrets.find_in_each(texts) if secret.is_certain}
