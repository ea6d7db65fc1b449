"""Writes batches of whole items, in short transactions, and lets the agent write between them."""

import posixpath
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from enum import Enum, auto

from ebbscope.models.backends.base import PAUSE_SECONDS, Backend, Transaction
from ebbscope.models.backends.files import FolderBackend, FolderTransaction
from ebbscope.models.core.edits import MARKS_TARGET, Edit, FileEdit, FolderEdit, RecordEdit, RowEdit
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.plan import Change
from ebbscope.models.core.record_file import EditSequence
from ebbscope.models.core.wording import one_line

from .renumberer import Renumberer
from .unwritten_records import UnwrittenRecords

TARGET_SECONDS = 0.25
FIRST_BATCH_COST = 500
MAX_BATCH_COST = 10_000
FILE_COST = 10
"""A batch's cost is its number of edits, where writing a whole file counts as this many."""
MAX_TURN_SECONDS = 0.5
"""Once a transaction has lasted so long, it takes no further item, and the rest of its batch waits for the next."""
FILE_SECONDS = 0.005
"""What a file is expected to add to a transaction. It is only written, and synced, at the commit."""


class Mode(Enum):
    """What a conflict does to a batch."""

    APPLY = auto()
    """One conflict fails the batch."""
    REDO = auto()
    """A conflict refuses its item."""
    UNDO = auto()
    """As REDO, and edits that already hold are passed over, so that an interrupted step can be taken back."""


class BatchWriter:
    """Splits a step into batches and writes them. Create one for each apply, undo or redo."""

    def __init__(self, backends: Mapping[str, Backend], renumberer: Renumberer, unwritten: UnwrittenRecords) -> None:
        """Backends commit in their order, so the agent's database should come last."""
        self._backends = backends
        self.renumberer, self.unwritten = renumberer, unwritten
        self._missing_folders: dict[tuple[str, str, str], int] = {}
        self._written: set[str] = set()
        self._free_at = 0.0
        self._budget = float(FIRST_BATCH_COST)
        self.is_recovering = False
        """True while an interrupted step is undone, of which only a part may have been written."""
        self.in_doubt = False
        """True if the last transaction failed while committing, so that part of it may be in the store."""

    @property
    def has_written(self) -> bool:
        return bool(self._written)

    def split(self, changes: Iterator[Change]) -> Iterator[list[Change]]:
        """Each batch is sized by how long the one before held the lock."""
        batch: list[Change] = []
        cost = 0
        sequence = EditSequence()
        for change in changes:
            if any(isinstance(edit, FolderEdit) for edit in change.edits):
                change = change._replace(edits=list(map(self._with_new_folders, sequence.fitted(change.edits))))
            batch.append(change)
            cost += sum(FILE_COST if isinstance(edit, FileEdit) else 1 for edit in change.edits)
            if cost >= self._budget:
                yield batch
                batch, cost = [], 0
        if batch:
            yield batch

    def _with_new_folders(self, edit: Edit) -> Edit:
        """Every file that a step puts into a new folder notes that, so that the last of them to go removes it."""
        if not (isinstance(edit, FileEdit | RecordEdit) and edit.creates_file):
            return edit
        backend, folder = self._backends[edit.target], (edit.target, edit.root, posixpath.dirname(edit.path))
        if folder not in self._missing_folders and isinstance(backend, FolderBackend):
            self._missing_folders[folder] = backend.missing_folders(edit.path, edit.root)
        return edit._replace(new_folders=self._missing_folders.get(folder, 0))

    @contextmanager
    def _transactions(self, changes: Sequence[Change]) -> Iterator[dict[str, Transaction]]:
        targets = {edit.target for change in changes for edit in change.edits}
        time.sleep(max(0.0, self._free_at - time.monotonic()))
        with ExitStack() as stack:
            stack.callback(lambda: setattr(self, "_free_at", time.monotonic() + PAUSE_SECONDS))
            names = [name for name in self._backends if name in targets]
            yield {name: stack.enter_context(self._backends[name].transaction()) for name in names}

    def write(self, changes: Sequence[Change], mode: Mode) -> list[str]:
        """Writes as many of the changes as fit in one transaction. Returns why each was refused, or an empty text."""
        refusals = []
        self.in_doubt = False
        self.renumberer.expect(changes)
        with self._transactions(changes) as transactions:
            started = time.monotonic()
            for transaction in transactions.values():
                if isinstance(transaction, FolderTransaction):
                    transaction.tracker = self.unwritten
            for change in _in_one_turn(changes):
                # A plan has today's row numbers, except where it puts back a saved copy.
                has_saved_numbers = mode is not Mode.APPLY or _inserts_numbered_row(change)
                try:
                    adapted = change
                    if has_saved_numbers:
                        adapted = self.renumberer.adapted(change, transactions, mode is Mode.UNDO, self.is_recovering)
                    pending = _pending(adapted, transactions, mode, self.is_recovering)
                except Conflict as conflict:
                    if mode is Mode.APPLY:
                        name = one_line(change.text or change.id, 60)
                        raise Conflict(f"The store changed after the preview. “{name}”: {conflict}.") from None
                    refusals.append(str(conflict))
                    continue
                for edit in pending:
                    transactions[edit.target].write(edit)
                if has_saved_numbers:
                    self.renumberer.confirm()
                refusals.append("")
            if not all(refusals):
                self.renumberer.history.save()  # It goes first, so that a renumbered row is found after a crash.
                self.in_doubt = True
                self._written.update(transactions)
                for transaction in transactions.values():
                    transaction.commit()
                self.in_doubt = False
        growth = min(2.0, TARGET_SECONDS / max(time.monotonic() - started, 1e-3))
        self._budget = min(max(self._budget * growth, 1), MAX_BATCH_COST)
        return refusals

    def overwritten(self, changes: Sequence[Change]) -> list[Change]:
        """Returns those of the changes just written that the agent has overwritten already."""
        lost, done = [], 0
        while rest := changes[done:]:
            with self._transactions(rest) as transactions:
                for change in _in_one_turn(rest):
                    done += 1
                    try:
                        _pending(change.inverse(), transactions, Mode.REDO)
                    except Conflict:
                        lost.append(change)
        return lost

    def settle(self) -> None:
        for name in self._written:
            self._backends[name].settle()


def _inserts_numbered_row(change: Change) -> bool:
    return any(isinstance(edit, RowEdit) and edit.inserts_numbered_row for edit in change.edits)


def _in_one_turn(changes: Sequence[Change]) -> Iterator[Change]:
    """Yields changes until the transaction has had its time. The first is always written, however long it takes."""
    ends_at = time.monotonic() + MAX_TURN_SECONDS
    for change in changes:
        yield change
        for edit in change.edits:
            ends_at -= FILE_SECONDS if isinstance(edit, FileEdit) else 0
        if time.monotonic() >= ends_at:
            return


def _was_restored(undoing: Change, transactions: Mapping[str, Transaction]) -> bool:
    """Whether a pruned entry is back, perhaps a few lines away. The copy being used up tells it from an equal entry."""
    insertions = [edit for edit in undoing.edits if isinstance(edit, RecordEdit) and not edit.old.strip()]
    marks = (edit for edit in undoing.edits if isinstance(edit, RowEdit) and edit.target == MARKS_TARGET)
    if not insertions or not any(edit.new is None and not transactions[edit.target].is_pending(edit) for edit in marks):
        return False
    folder = transactions[insertions[0].target]
    return isinstance(folder, FolderTransaction) and folder.has_new_text(insertions[0])


def _pending(
    change: Change, transactions: Mapping[str, Transaction], mode: Mode, is_recovering: bool = False
) -> list[Edit]:
    """The edits of a change that are still to be made. Raises Conflict."""
    for transaction in transactions.values():
        if isinstance(transaction, FolderTransaction):
            transaction.start_item()
    if mode is Mode.UNDO and not is_recovering and _was_restored(change, transactions):
        return []
    pending = [edit for edit in change.edits if transactions[edit.target].is_pending(edit)]
    if mode is not Mode.UNDO and len(pending) < len(change.edits):
        raise Conflict("another program has made the same change since")
    return pending
