"""Clears a store's history: the journal's steps, the saved copies of deleted items, and the agent's activity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ebbscope.models.backends.sqlite import WRITE_TIMEOUT_SECONDS
from ebbscope.models.changes.journal_reader import JournalReader
from ebbscope.models.changes.steps import Step
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.core.instants import NEVER
from ebbscope.models.core.wording import counted, date_and_time, listed
from ebbscope.models.findings.journal_summary import open_journal
from ebbscope.models.findings.purge import compact
from ebbscope.models.findings.similar.vectors import delete_vectors, vectors_saved_at
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .activity_erasure import clear_activity, oldest_activity
from .store_session import StoreSession

WHAT_STAYS = "The store itself, pins, kept items, dismissals and saved views stay as they are."


@dataclass(frozen=True, eq=False)
class ClearPlan:
    """What would be cleared: all that is older than `before`."""

    steps: tuple[Step, ...]
    copy_times: Ints
    """When each deleted item's copy was saved."""
    oldest_activity: int
    """The time of the oldest thing that is kept for Activity. NEVER if there is none."""
    before: int = NEVER
    vectors_saved: int = NEVER
    """When the vectors for comparing by meaning were last saved. NEVER if there are none."""
    elsewhere: tuple[str, ...] = ()
    """The addresses of the other stores whose steps this store's history lists. Those are not cleared."""

    def only_before(self, before: int) -> "ClearPlan":
        steps = tuple(step for step in self.steps if step.at < before)
        return replace(self, steps=steps, copy_times=self.copy_times[self.copy_times < before], before=before)

    @property
    def not_cleared(self) -> str:
        where = listed(self.elsewhere) if self.elsewhere else ""
        return where and f"The steps in {where} stay, with their saved copies. Open each to clear its own history."

    @property
    def is_empty(self) -> bool:
        return (
            not self.steps and not len(self.copy_times) and min(self.oldest_activity, self.vectors_saved) >= self.before
        )

    @property
    def lines(self) -> Iterator[str]:
        for step in self.steps:
            yield f"Step {step.number}, {date_and_time(step.at)}: {step.title}, {step.outcome}"
        if self.oldest_activity != NEVER and not self.is_empty:
            yield "The agent's changes that Activity lists, and the old values from which they can be reverted"
        if self.vectors_saved != NEVER and not self.is_empty:
            yield "The vectors that were saved for comparing by meaning, which are computed again when needed"

    @property
    def loss(self) -> str:
        """What is given up, as a sentence."""
        to_undo = [step for step in self.steps if step.in_effect]
        to_redo = [step for step in self.steps if step.can_be_redone]
        items = counted(sum(step.in_effect for step in to_undo), "change")
        losses = [
            (len(to_undo), f"{counted(len(to_undo), 'step')} ({items}) can no longer be undone"),
            (len(to_redo), f"{counted(len(to_redo), 'step')} can no longer be redone"),
            (len(self.copy_times), f"{counted(len(self.copy_times), 'deleted item')} can no longer be restored"),
        ]
        sentences = [sentence for count, sentence in losses if count]
        return f"After this, {listed(sentences)}." if sentences else "No undo, redo or restore is lost."


def plan_clearing(data_folder: StoreDataFolder, marks: Marks) -> ClearPlan:
    steps = JournalReader(data_folder).history().steps
    if step := next((step for step in steps if step.is_unfinished), None):
        raise EbbscopeError(f"Step {step.number} ({step.title}) is unfinished. Undo it before clearing the history.")
    copy_times = np.array([at for _, _, at in marks.copies()], np.int64)
    return ClearPlan(
        steps, copy_times, oldest_activity(data_folder), vectors_saved=vectors_saved_at(data_folder) or NEVER
    )


def preview_clearing(session: StoreSession) -> ClearPlan:
    elsewhere = tuple(dict.fromkeys(step.owner for step in session.history().steps if step.owner))
    return replace(plan_clearing(session.data_folder, session.marks), elsewhere=elsewhere)


def clear(data_folder: StoreDataFolder, marks: Marks, previewed: ClearPlan) -> None:
    """Clears what was previewed. If that is cut short, clearing again does the rest."""
    if previewed.is_empty:
        return
    with data_folder.lock(WRITE_TIMEOUT_SECONDS):
        now = plan_clearing(data_folder, marks).only_before(previewed.before)
        if now.steps != previewed.steps or not np.array_equal(now.copy_times, previewed.copy_times):
            raise Conflict("The history changed after the preview. Nothing was cleared.")
        if journal := open_journal(data_folder):
            journal.clear([step.number for step in now.steps])
        marks.delete([(name, item) for name, item, at in marks.copies() if at < now.before])
        marks.erase_texts(now.before)
        clear_activity(data_folder, now.before)
        delete_vectors(data_folder)
        data_folder.delete_cache()
        compact(data_folder.folder / JOURNAL_FILE)
        compact(marks.backend.path)
