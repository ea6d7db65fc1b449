"""Erases the secrets that Ebbscope's own journal and marks hold. It never touches the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.sqlite import WRITE_TIMEOUT_SECONDS, sqlite_problem
from ebbscope.models.changes.steps import Step
from ebbscope.models.core.coded_text import CodedText, code_of
from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.core.plan import Change, Shown
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import always_masked, note_id
from ebbscope.models.core.wording import counted
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .context import quoted
from .journal_summary import holds_possible_key, holds_secret, open_journal

if TYPE_CHECKING:
    from ebbscope.models.changes.journal import Journal

ACTIVITY = "activity"


class Copy(NamedTuple):
    """A change in the journal, or a saved item, that holds a secret."""

    place: str
    """The journal, the marks, or the activity."""
    step: int | None
    id: str
    text: str
    gives_up: str
    """What erasing it makes impossible: undo, redo, restore or revert. Empty where masking a text is enough."""
    is_certain: bool = True
    """False where only the shape of some text suggests a key. Such a copy is erased only on request."""
    store: str = ""
    """For a file that projects share: the store whose history holds the copy."""

    @property
    def name(self) -> str:
        place = f"Step {self.step}" if self.step else "Activity" if self.place == ACTIVITY else "Saved copy"
        return f"{place} of {self.store}: {self.text}" if self.store else f"{place}: {self.text}"

    @property
    def line(self) -> str:
        return f"{self.name}. " + (f"Its {self.gives_up} is given up." if self.gives_up else "Undo still works.")


def erased_and_left(found: list[Copy], with_possible: bool) -> tuple[list[Copy], list[Copy]]:
    """Returns the copies that a purge erases, and those that it leaves."""
    if with_possible:
        return found, []
    return [copy for copy in found if copy.is_certain], [copy for copy in found if not copy.is_certain]


def cost_of_erasing(copies: list[Copy]) -> str:
    lost = [(name, sum(copy.gives_up == name for copy in copies)) for name in ("undo", "redo", "restore", "revert")]
    costs = " and ".join(f"the {name} of {counted(count, 'item')}" for name, count in lost if count)
    return f"gives up {costs}, for good" if costs else "gives up no undo and no restore"


def _effects(found: list[Copy], with_possible: bool) -> list[tuple[str, int | None, str, str]]:
    """Leaves out the texts, whose masks depend on the ids that have been shown meanwhile."""
    copies = (copy for copy in erased_and_left(found, with_possible)[0] if copy.place != ACTIVITY)
    return [(copy.place, copy.step, copy.id, copy.gives_up) for copy in copies]


def _masked(values: Shown) -> Shown:
    return {name: always_masked(value) if isinstance(value, str) else value for name, value in values.items()}


def _needs_erasing(value: object, item_id: str, with_possible: bool) -> bool:
    return holds_secret(value) or (with_possible and holds_possible_key(value, item_id))


def _cleaned(change: Change, with_possible: bool) -> Change | None:
    """Masks a change. Returns None if its edits hold the secret, since undo must not write a mask to the store."""
    if not _needs_erasing(change, change.id, with_possible):
        return change
    text, reason = always_masked(change.text), CodedText(always_masked(change.reason), code_of(change.reason))
    cleaned = change._replace(text=text, reason=reason, before=_masked(change.before), after=_masked(change.after))
    return None if _needs_erasing(cleaned, change.id, with_possible) else cleaned


def compact(path: Path) -> None:
    """Writes the file anew, so that no free page keeps what was deleted from it, now or earlier."""
    if fingerprint(path) is None:
        return
    try:
        with closing(sqlite3.connect(path, timeout=WRITE_TIMEOUT_SECONDS, isolation_level=None)) as connection:
            for statement in ("PRAGMA secure_delete = ON", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
                connection.execute(statement).fetchall()
    except sqlite3.Error as error:
        raise EbbscopeError(f"{sqlite_problem(path, error)} Run the purge again to finish it.") from error


class Purger:
    """Finds and erases the copies of secrets in one store's journal and marks."""

    def __init__(self, data_folder: StoreDataFolder, marks: Marks) -> None:
        self._data_folder = data_folder
        self._marks = marks

    def _batches(self, journal: "Journal", progress: Progress) -> Iterator[tuple[Step, int, list[Change], bytes]]:
        for step in reversed(journal.history().steps):
            if step.is_unfinished:
                raise EbbscopeError(f"Step {step.number} ({step.title}) is unfinished. Undo it before a purge.")
            for number, flags in enumerate(journal.in_effect(step.number)):
                progress.check()
                yield step, number, journal.changes(step.number, number), flags

    def copies(self, progress: Progress) -> list[Copy]:
        """A change is listed twice if its description holds a secret and its edits hold a possible key."""
        journal, found, texts = open_journal(self._data_folder), [], {}
        for step, _, changes, flags in self._batches(journal, progress) if journal else ():
            for change, is_in_effect in zip(changes, flags, strict=False):
                left: Change | None = change
                for with_possible in (False, True):
                    if left is not None and (cleaned := _cleaned(left, with_possible)) != left:
                        loss = "" if cleaned else "undo" if is_in_effect else "redo"
                        item_id = always_masked(note_id(change.id))
                        texts[change.id] = quoted(change.text or change.id)
                        found.append(Copy("journal", step.number, item_id, texts[change.id], loss, not with_possible))
                        left = cleaned
        for _, item, mark in self._marks.every():
            if _needs_erasing((item, mark.data), item, with_possible=True):
                item_id, is_certain = always_masked(note_id(item)), holds_secret((item, mark.data))
                found.append(Copy("marks", None, item_id, texts.get(item) or quoted(item), "restore", is_certain))
        return found

    def purge(self, previewed: list[Copy], progress: Progress, with_possible: bool = False) -> None:
        """`previewed` is all that `copies` gave. If it is cut short, the next purge does the rest."""
        if fingerprint(self._data_folder.folder) is None:
            return
        with self._data_folder.lock(WRITE_TIMEOUT_SECONDS):
            if _effects(self.copies(progress), with_possible) != _effects(previewed, with_possible):
                raise Conflict("The history changed after the preview. Nothing was erased from it.")
            if journal := open_journal(self._data_folder):
                self._purge_journal(journal, with_possible)
            marks = self._marks.every()
            self._marks.delete(
                [(name, item) for name, item, mark in marks if _needs_erasing((item, mark.data), item, with_possible)]
            )
            compact(self._data_folder.folder / JOURNAL_FILE)
            compact(self._marks.backend.path)

    def _purge_journal(self, journal: "Journal", with_possible: bool) -> None:
        for step, number, changes, flags in self._batches(journal, Progress()):
            cleaned = [_cleaned(change, with_possible) for change in changes]
            if cleaned != changes:
                kept_flags = bytes(flag for flag, change in zip(flags, cleaned, strict=True) if change)
                journal.rewrite_batch(step.number, number, [change for change in cleaned if change], kept_flags)
        for step in journal.history().steps:
            if not step.size:
                journal.discard(step.number)
