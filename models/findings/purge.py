"""Erases the secrets that Ebbscope's own journal and marks hold. It never touches the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..backends.base import fingerprint
from ..backends.sqlite import WRITE_PATIENCE_SECONDS, sqlite_problem
from ..errors import Conflict, EbbscopeError
from ..marks import Marks, mark_edit
from ..plan import Change, Shown
from ..progress import Progress
from ..records import JOURNAL_FILE, Records
from ..secrets import always_masked
from ..steps import Step
from ..wording import counted
from .case import quoted
from .traces import holds_secret, open_journal

if TYPE_CHECKING:
    from ..journal import Journal


class Copy(NamedTuple):
    place: str
    """The journal or the marks."""
    step: int | None
    id: str
    text: str
    gives_up: str
    """Undo, redo or restore. Empty where only a description holds the secret, which is then masked."""

    @property
    def line(self) -> str:
        where = f"Step {self.step}" if self.step else "Saved copy"
        return f"{where}: {self.text}. " + (
            f"Its {self.gives_up} is given up." if self.gives_up else "Undo still works."
        )


def summary(copies: list[Copy]) -> str:
    lost = [(name, sum(copy.gives_up == name for copy in copies)) for name in ("undo", "redo", "restore")]
    costs = " and ".join(f"the {name} of {counted(count, 'item')}" for name, count in lost if count)
    return f"gives up {costs}, for good" if costs else "gives up no undo and no restore"


def _masked(values: Shown) -> Shown:
    return {name: always_masked(it) if isinstance(it, str) else it for name, it in values.items()}


def _cleaned(change: Change) -> Change | None:
    """None if its edits hold the secret. They are dropped whole, or undo would write a mask into the store."""
    text, reason = always_masked(change.text), always_masked(change.reason)
    cleaned = change._replace(text=text, reason=reason, before=_masked(change.before), after=_masked(change.after))
    return None if holds_secret(cleaned) else cleaned


def _compact(path: Path) -> None:
    """Writes the file anew, so that no free page keeps what was deleted from it, now or earlier."""
    if fingerprint(path) is None:
        return
    try:
        with closing(sqlite3.connect(path, timeout=WRITE_PATIENCE_SECONDS, isolation_level=None)) as connection:
            for statement in ("PRAGMA secure_delete = ON", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
                connection.execute(statement).fetchall()
    except sqlite3.Error as error:
        raise EbbscopeError(f"{sqlite_problem(path, error)} Purge again, to finish.") from error


class Purger:
    def __init__(self, records: Records, marks: Marks) -> None:
        self._records = records
        self._marks = marks

    def _batches(self, journal: "Journal", progress: Progress) -> Iterator[tuple[Step, int, list[Change], bytes]]:
        for step in reversed(journal.history().steps):
            if step.is_unfinished:
                raise EbbscopeError(f"Step {step.number} ({step.title}) is unfinished. Undo it before a purge.")
            for number, flags in enumerate(journal.in_effect(step.number)):
                progress.check()
                yield step, number, journal.changes(step.number, number), flags

    def copies(self, progress: Progress) -> list[Copy]:
        journal, found, texts = open_journal(self._records), [], {}
        for step, _, changes, flags in self._batches(journal, progress) if journal else ():
            for change, is_in_effect in zip(changes, flags, strict=False):
                if holds_secret(change):
                    loss = "" if _cleaned(change) else "undo" if is_in_effect else "redo"
                    texts[change.id] = quoted(change.text or change.id)
                    found.append(Copy("journal", step.number, always_masked(change.id), texts[change.id], loss))
        for _, item, mark in self._marks.every():
            if holds_secret((item, mark.data)):
                found.append(Copy("marks", None, always_masked(item), texts.get(item) or quoted(item), "restore"))
        return found

    def purge(self, previewed: list[Copy], progress: Progress) -> None:
        """If it is cut short, what is done stays done, and the next purge does the rest."""
        if fingerprint(self._records.folder) is None:
            return
        with self._records.lock(WRITE_PATIENCE_SECONDS):
            if self.copies(progress) != previewed:
                raise Conflict("The journal changed after the preview. Nothing was purged.")
            if journal := open_journal(self._records):
                self._purge_journal(journal)
            if doomed := [it for it in self._marks.every() if holds_secret((it[1], it[2].data))]:
                with self._marks.backend.transaction() as transaction:
                    for name, item, mark in doomed:
                        transaction.write(mark_edit(name, item, mark, None))
                    transaction.commit()
            _compact(self._records.folder / JOURNAL_FILE)
            _compact(self._marks.backend.path)

    def _purge_journal(self, journal: "Journal") -> None:
        for step, number, changes, flags in self._batches(journal, Progress()):
            cleaned = [_cleaned(change) if holds_secret(change) else change for change in changes]
            if cleaned != changes:
                kept_flags = bytes(flag for flag, change in zip(flags, cleaned, strict=True) if change)
                journal.rewrite_batch(step.number, number, [change for change in cleaned if change], kept_flags)
        for step in journal.history().steps:
            if not step.size:
                journal.discard(step.number)
