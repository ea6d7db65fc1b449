"""What the journal holds that findings need: the user's choices, and copies of secrets."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.changes.journal_reader import JournalReader
from ebbscope.models.changes.steps import State, Step
from ebbscope.models.core import secrets
from ebbscope.models.core.cells import WholeRow, blob_text
from ebbscope.models.core.coded_text import Code, code_of
from ebbscope.models.core.edits import MARKS_TARGET, RowEdit, load_exactly
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Change, Shown
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.item_marks import labelled
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .cell_secrets import Match, in_rows

if TYPE_CHECKING:
    from ebbscope.models.changes.journal import Journal

_GONE = ("pruned", "deleted", "archived")
_AUTOMATIC_ACTIONS = ("decay", "consolidate")
_MEASURES = ("importance", "confidence", "strength")


class Choice(NamedTuple):
    """A change that the user made to one item, and has not undone."""

    action: str
    """Either prune or demote. It is empty for any other action, which only cancels an earlier choice."""
    name: Name
    text: str
    at: int
    is_of_copy: bool
    before: Shown
    after: Shown


class JournalSummary(NamedTuple):
    """What the checks need to know of the journal and the marks."""

    choices: list[Choice]
    """Oldest first."""
    changes_with_secrets: int
    marks_with_secrets: int = 0


class PastChoices:
    """The user's latest choice about each item, and where that item is now."""

    def __init__(self, store: Store, snapshot: Snapshot, choices: Sequence[Choice]) -> None:
        names = {choice.name for choice in choices}
        self.name_of = {row: name for row, name, _ in labelled(store, snapshot, snapshot.rows_named(names))}
        self.row_of = {name: row for row, name in self.name_of.items()}
        if not names.issuperset(self.row_of):  # an item's id has changed, and its old id still finds it
            for name in names - self.row_of.keys():
                if len(rows := snapshot.rows_named([name])):
                    self.row_of[name] = int(rows[0])
        latest = {self.row_of.get(choice.name, choice.name): choice for choice in choices}
        self.latest = sorted(latest.values(), key=lambda choice: choice.at)
        pruned = (choice.name for choice in self.latest if choice.action == "prune")
        self.pruned_keys = snapshot.keys[[self.row_of[name] for name in pruned if name in self.row_of]]


def strings_in(value: Any) -> Iterator[str]:
    """Yields every string in a value, also those inside files, and inside JSON that is kept as text."""
    if isinstance(value, bytes):
        yield blob_text(value)
    elif isinstance(value, str):
        if value.startswith(("{", "[")):
            with suppress(ValueError, TypeError, RecursionError):
                yield from strings_in(load_exactly(value))
        yield value
    elif isinstance(value, dict):
        if "key" in value and "value" in value:  # a password may be known only by the name beside it
            yield f"{value['key']}: {value['value']}"
        for name, inner in value.items():
            if isinstance(name, str) and isinstance(inner, str) and secrets.is_telling_name(name):
                yield f"{name}: {inner}"
            if inner is not None and not isinstance(inner, (int, float)):  # most cells, and quick to rule out
                yield from strings_in(inner)
    elif isinstance(value, RowEdit):
        yield from strings_in([value.key | (row or {}) for row in (value.old, value.new, value.guard, value.watched)])
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from strings_in(inner)


def _matches_in(value: Any) -> Iterator[Match]:
    """Searches in the same way as the check of a store, so that a purge misses nothing that the check finds."""
    return (match for _, match in in_rows([WholeRow({}, (), history=[value])]))


def holds_secret(value: Any) -> bool:
    """Text that only has the shape of a key does not count."""
    found = secrets.find("\n".join(strings_in(value)))
    return any(secret.is_certain for secret in found) or any(match.is_certain for match in _matches_in(value))


def holds_possible_key(value: Any, own_id: str) -> bool:
    """Whether some text has the shape of a key. The id of the item that the value belongs to does not count."""
    text = "\n".join(strings_in(value))
    values = [text[secret.start : secret.end] for secret in secrets.find(text) if not secret.is_certain]
    values += [match.value for match in _matches_in(value) if not match.is_certain]
    return any(found not in own_id for found in values)


def lowered(before: Shown, after: Shown) -> dict[str, float]:
    """Returns the old values of the numbers that a change lowered."""
    pairs = ((name, before.get(name), after.get(name)) for name in _MEASURES)
    return {name: old for name, old, new in pairs if isinstance(old, float) and isinstance(new, float) and new < old}


def _action(step: Step, change: Change) -> str | None:
    """Tells the action from the change's result, since a step can join several. None if the user chose nothing."""
    status = change.after.get("status")
    if (
        step.action in _AUTOMATIC_ACTIONS
        or "pin" in change.after
        or (not status and all(edit.target == MARKS_TARGET for edit in change.edits))
    ):
        return None
    if status in _GONE:
        return "prune"
    is_lowered = not status and step.action != "edit" and lowered(change.before, change.after)
    return "demote" if is_lowered or (status == "demoted" and change.before.get("status") not in _GONE) else ""


def open_journal(data_folder: StoreDataFolder) -> "Journal | None":
    """Opens it for writing. Returns None if there is none, and creates none."""
    if fingerprint(data_folder.folder / JOURNAL_FILE) is None:
        return None
    from ebbscope.models.changes.journal import Journal  # brings SQLModel, which takes a second to import

    return Journal(data_folder)


class JournalScanner:
    """Reads the journal and the marks. It reads a step again only after that step has changed."""

    def __init__(self, data_folder: StoreDataFolder, marks: Marks) -> None:
        self._data_folder = data_folder
        self._marks = marks
        self._steps: dict[Hashable, JournalSummary] = {}
        self._marks_counted: tuple[Hashable, int] = None, 0

    def count_marks_with_secrets(self) -> int:
        if (token := self._marks.token()) != self._marks_counted[0]:
            self._marks_counted = token, sum(holds_secret((item, mark.data)) for _, item, mark in self._marks.every())
        return self._marks_counted[1]

    def read(self, progress: Progress) -> JournalSummary:
        current: dict[Hashable, JournalSummary] = {}
        journal = JournalReader(self._data_folder)
        lengths = journal.lengths()
        for step in reversed(journal.history().steps):
            key = step.number, step.at, step.state, step.in_effect, lengths.get(step.number)
            if not step.is_unfinished:
                current[key] = self._steps[key] = self._steps.get(key) or _read_step(journal, step, progress)
        self._steps = current
        return JournalSummary(
            [choice for part in current.values() for choice in part.choices],
            sum(part.changes_with_secrets for part in current.values()),
            self.count_marks_with_secrets(),
        )


def _read_step(journal: JournalReader, step: Step, progress: Progress) -> JournalSummary:
    choices, changes_with_secrets = [], 0
    for number, flags in enumerate(journal.in_effect(step.number)):
        progress.check()
        for change, is_in_effect in zip(journal.changes(step.number, number), flags, strict=False):
            changes_with_secrets += holds_secret(change)
            if is_in_effect and step.state is State.DONE and (action := _action(step, change)) is not None:
                name, is_of_copy = (change.kind, change.id), code_of(change.reason) == Code.COPY
                choices.append(Choice(action, name, change.text, step.at, is_of_copy, change.before, change.after))
    return JournalSummary(choices, changes_with_secrets)
