"""Keeps each history with its own store: it follows a store that moves, and is withheld from one that takes its place.

A store is known by its file's id, which a rename keeps and a copy does not, and by a sample of its items. Where the two
disagree, the user is asked.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ebbscope.models.changes.journal_reader import JournalReader
from ebbscope.models.changes.outcome import Outcome
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import ids, instants
from ebbscope.models.core.arrays import NO_ROWS, Ints
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Change
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import one_line
from ebbscope.models.detection.item_sample import SAMPLE_SIZE, Comparison, SampledItem, compare, take_sample
from ebbscope.models.detection.open_store import OpenedStore
from ebbscope.models.detection.place import Place, is_still_there
from ebbscope.models.formats.common.item_marks import labelled

from .history_folders import HistoryFolder, Identity, other_histories

_MIN_SHARE_IN_SAME_FILE = 0.25
_MIN_SHARE_IN_OTHER_FILE = 0.5
_MAX_CHANGES_READ = 1000
_TEXT_FIELDS = frozenset(("text", "title", "content", "value"))
_TEXT_COMPARED = 40
"""The journal holds only the start of a long text."""


class Question(NamedTuple):
    """Whether the history in `folder` belongs to the open store."""

    folder: HistoryFolder
    text: str


class IdentityCheck:
    """Checks at each read that the open store is the one that its history belongs to."""

    def __init__(self, opened: OpenedStore, before_move: Callable[[], None]) -> None:
        """`before_move` closes whatever is open in the store's folder."""
        self._opened = opened
        self._before_move = before_move
        self._own = HistoryFolder(opened.data_folder.folder)
        self._lock = threading.RLock()
        """A review saves its choices on one thread while another reloads the store."""
        self._confirmed: Identity | None = None
        self._to_sample: Snapshot | None = None
        """The confirmed snapshot, until its sample is needed. A store with no history never pays for one."""
        self._last_comparison: tuple[Snapshot, Sequence[SampledItem], Comparison] | None = None
        """A check needs the same one twice, and each costs a query of the store."""
        self._searched_for = ""
        """The file id for which the other histories have been searched in vain."""
        self.question: Question | None = None
        self.moves = 0
        """How often a history has taken the place of the store's folder, or has left it."""

    def _place(self) -> Place:
        return self._opened.place()._replace(location=self._opened.data_folder.location)

    def _read_as(self, snapshot: Snapshot) -> str:
        return f"{self._opened.format.name} {snapshot.read_as}".strip()

    def _take(self, folder: HistoryFolder, identity: Identity, place: Place) -> None:
        self._before_move()
        folder.move_to(self._own)
        self._own.save(replace(identity, place=place))
        self.moves += 1

    def _set_own_aside(self) -> str:
        self._before_move()
        self.moves += 1
        return self._own.set_aside()

    def follow_move(self) -> None:
        """Fetches the history that this very file had at another location. It reads none of the store's items."""
        place, own = self._place(), self._own.identity()
        if not place.file_id or (own and own.place.file_id == place.file_id and self._own.has_history):
            return
        for folder, identity in other_histories(self._own):
            known = identity.place
            if known.file_id != place.file_id:
                continue
            # A copy of a whole disk or server has the same ids as its original.
            if known.location == place.location or not (known.is_on_server or is_still_there(known)):
                self._take(folder, identity, place)
                return

    def check(self, snapshot: Snapshot) -> None:
        """Sets `question`. If it raises `moves`, the snapshot was read with the wrong marks."""
        with self._lock:
            self.question = self._check(snapshot)
            self._last_comparison = None

    def _check(self, snapshot: Snapshot) -> Question | None:
        moves, place, question = self.moves, self._place(), None
        self._confirmed = self._to_sample = None
        if self._searched_for != place.file_id:
            self.follow_move()
        if self.moves != moves:
            return None
        known = self._own.identity() or Identity(place)
        if self._own.has_history:
            question = self._doubt_own(known, place, snapshot)
        elif self._searched_for != place.file_id:
            question = self._find_lost_history(known, place, snapshot)
        if question is None and self.moves == moves:
            self._searched_for = place.file_id
            is_same_file = known.place.file_id == place.file_id
            self._confirmed = replace(known, place=place, samples=known.samples if is_same_file else {})
            self._to_sample = snapshot
            self.remember()
        return question

    def _compare(self, known: Identity, snapshot: Snapshot) -> Comparison:
        sample, last = known.samples.get(self._read_as(snapshot), ()), self._last_comparison
        if last is None or last[0] is not snapshot or last[1] != sample:
            last = self._last_comparison = snapshot, sample, compare(sample, self._opened.store, snapshot)
        return last[2]

    def _compare_outside_unfinished_step(self, known: Identity, snapshot: Snapshot) -> Comparison:
        """An interrupted step may have deleted or reworded its items before it could note that."""
        in_step = _ids_in_unfinished_step(self._own)
        sample = [item for item in known.samples.get(self._read_as(snapshot), ()) if item.id not in in_step]
        return compare(sample, self._opened.store, snapshot)

    def _doubt_own(self, known: Identity, place: Place, snapshot: Snapshot) -> Question | None:
        if not known.place.file_id or not place.file_id:
            return None
        is_same_file = known.place.file_id == place.file_id
        if is_same_file and self._opened.store.may_be_rewritten:
            return None
        comparison = self._compare(known, snapshot)
        if not is_same_file:
            if comparison.has_nothing_in_common:
                self._set_own_aside()
                return None
            return Question(self._own, "This store has been replaced since Ebbscope last saw it, perhaps by a copy.")
        if _is_mostly_gone(comparison) and _is_mostly_gone(self._compare_outside_unfinished_step(known, snapshot)):
            return Question(self._own, "Most of the items that Ebbscope last saw in this store are gone or changed.")
        sample = known.samples.get(self._read_as(snapshot))
        all_deleted = sample and all(item.is_deleted for item in sample)
        if comparison.share is None and all_deleted and _has_older_items(snapshot, known):
            return Question(self._own, "This store holds old items that were not in it when Ebbscope last saw it.")
        return None

    def _find_lost_history(self, own: Identity, place: Place, snapshot: Snapshot) -> Question | None:
        """A move to another disk is a copy and a deletion, which no id tells from a second clone."""
        for folder, known in other_histories(self._own):
            if folder.path.name in own.declined or (known.samples and self._read_as(snapshot) not in known.samples):
                continue
            if (share := self._compare(known, snapshot).share) is None:
                # There is no sample to go by: that store was empty, or version 0.1 took none.
                is_alike = known.place.name == place.name and (
                    snapshot.pruned.all() if known.samples else self._has_items_of_its_steps(folder, snapshot)
                )
            else:
                is_alike = share >= _MIN_SHARE_IN_OTHER_FILE
            if is_alike and folder.has_lost_its_store(known.place) and not self._lacks_last_step(folder, snapshot):
                where = one_line(known.place.location.partition("?")[0])
                return Question(folder, f"This store looks like the one that Ebbscope last saw at {where}.")
        return None

    def _has_items_of_its_steps(self, folder: HistoryFolder, snapshot: Snapshot) -> bool:
        """Whether the store has an item that the history's steps left in place. It is true if they left none."""
        left: dict[Name, bool] = {}
        for step, changes in _latest_steps(folder):
            for change in changes:
                is_pruned = step.in_effect > 0 and change.after.get("status") not in (None, "active")
                left.setdefault((change.kind, change.id), not is_pruned)
        names = {name for name, is_left in left.items() if is_left}
        return not names or len(snapshot.rows_named(names)) > 0

    def _lacks_last_step(self, folder: HistoryFolder, snapshot: Snapshot) -> bool:
        """Whether the items of that history's last step are all as they were before it, as in a fresh clone."""
        changes = next((changes for step, changes in _latest_steps(folder) if step.in_effect == step.size > 0), [])
        moved = {change.id: change for change in changes if change.before.get("status") != change.after.get("status")}
        rows = snapshot.rows_named((change.kind, change.id) for change in moved.values())
        as_before = {
            label.id
            for row, _, label in labelled(self._opened.store, snapshot, rows)
            if (change := moved.get(label.id))
            and snapshot.status[row] == change.before.get("status")
            and (not ids.is_number(label.id) or label.text[:_TEXT_COMPARED] == change.text[:_TEXT_COMPARED])
        }
        return bool(moved) and as_before == moved.keys()

    def _renew_sample(self, confirmed: Identity, snapshot: Snapshot) -> None:
        """The sample is renewed only once much of it has left the store, so that most looks write nothing."""
        comparison, live = (
            self._compare(confirmed, snapshot),
            int(np.count_nonzero(~(snapshot.pruned | snapshot.shared))),
        )
        is_current = self._read_as(snapshot) in confirmed.samples and not comparison.reworded
        if not is_current or len(comparison.unchanged) < min(SAMPLE_SIZE * 3 // 4, live):
            self._take_sample(snapshot)
        self._to_sample = None

    def _take_sample(self, snapshot: Snapshot, deleting: Ints = NO_ROWS) -> None:
        self._to_sample = None
        if self._confirmed:
            sample = take_sample(self._opened.store, snapshot, deleting)
            if sample != self._confirmed.samples.get(self._read_as(snapshot)):
                samples = {**self._confirmed.samples, self._read_as(snapshot): sample}
                self._confirmed = replace(self._confirmed, samples=samples, sampled_at=instants.now())

    def expect_deletion(self, snapshot: Snapshot, keys: Ints) -> None:
        """Notes which items Ebbscope itself deletes, so that their absence is not held against the store."""
        if len(keys):
            self._take_sample(snapshot, deleting=keys)

    def expect_rewording(self, outcome: Outcome) -> None:
        """Takes the items that Ebbscope itself has reworded out of the sample, or they would count against it."""
        if self._confirmed and 0 < outcome.count <= _MAX_CHANGES_READ:
            reworded = {change.id for change in outcome.changes() if _may_reword(change)}
            samples = {
                name: [item for item in sample if item.id not in reworded]
                for name, sample in self._confirmed.samples.items()
            }
            self._confirmed = replace(self._confirmed, samples=samples)
            self.remember()

    def expect_return(self) -> None:
        """Drops the sample of a store that Ebbscope has emptied, because the next step may put old items back."""
        if self._confirmed:
            samples = self._confirmed.samples.items()
            kept = {name: sample for name, sample in samples if not all(item.is_deleted for item in sample)}
            self._confirmed = replace(self._confirmed, samples=kept)
            self.remember()

    def remember(self, makes_folder: bool = False) -> None:
        """Saves what was last confirmed, if the store has a history or is about to get one."""
        with self._lock:
            if self._confirmed and (makes_folder or self._own.has_history):
                if self._to_sample is not None:
                    self._renew_sample(self._confirmed, self._to_sample)
                with suppress(EbbscopeError):  # a data folder that cannot be written is reported by whatever needs it
                    if self._own.identity() != self._confirmed:
                        self._own.save(self._confirmed)

    @property
    def is_replaced(self) -> bool:
        """Whether another file has taken the store's place since the last check."""
        return self._confirmed is not None and self._place().file_id not in ("", self._confirmed.place.file_id)

    def answer(self, question: Question, is_same: bool) -> None:
        place, known = self._place(), question.folder.identity()
        if known is None:
            raise EbbscopeError("That history has just been moved by another Ebbscope. Nothing was changed.")
        if is_same:
            if question.folder != self._own:
                self._take(question.folder, known, place)
            self._own.save(Identity(place, {}, known.declined))
        elif question.folder == self._own:
            if known.place.file_id == place.file_id:  # the file was written over, so its id no longer means that store
                self._own.save(replace(known, place=known.place._replace(file_id="")))
            self._own.save(Identity(place, {}, (self._set_own_aside(),)))
        else:
            own = self._own.identity() or Identity(place)
            self._own.save(replace(own, place=place, declined=(*own.declined, question.folder.path.name)))
        self.question, self._searched_for = None, ""


def _is_mostly_gone(comparison: Comparison) -> bool:
    return comparison.share is not None and comparison.share < _MIN_SHARE_IN_SAME_FILE


def _ids_in_unfinished_step(folder: HistoryFolder) -> set[str]:
    journal = JournalReader(folder.data_folder)
    with suppress(EbbscopeError):
        if step := journal.history().unfinished:
            return {change.id for change in journal.changes_of(step.number)}
    return set()


def _may_reword(change: Change) -> bool:
    return not _TEXT_FIELDS.isdisjoint(change.before.keys() & change.after.keys())


def _latest_steps(folder: HistoryFolder) -> Iterator[tuple[Step, list[Change]]]:
    """The steps of a history, newest first, each with its first changes. One that cannot be read has none."""
    journal = JournalReader(folder.data_folder)
    with suppress(EbbscopeError):
        for step in journal.history().steps[:SAMPLE_SIZE]:
            yield step, list(islice(journal.changes(step.number, 0), SAMPLE_SIZE))


def _has_older_items(snapshot: Snapshot, known: Identity) -> bool:
    """Whether it holds an item from before the sample was taken. A day's margin allows for time zones."""
    created = snapshot.created[~snapshot.pruned]
    return bool(((created != instants.NO_TIME) & (created < known.sampled_at - instants.DAY)).any())
