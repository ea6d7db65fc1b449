"""One open store and all that can be done with it. Calls block; the window makes them from its lanes."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..models import instants
from ..models.arrays import Ints
from ..models.backends.base import fingerprint
from ..models.errors import EbbscopeError
from ..models.formats.base import Action, OptionValue, Request
from ..models.formats.registry import open_store
from ..models.outcome import Direction, Outcome
from ..models.plan import Change, Plan
from ..models.progress import Progress
from ..models.records import JOURNAL_FILE, StoreBusy
from ..models.snapshot import Snapshot
from ..models.steps import History
from ..models.wording import counted, one_line
from .settings import home

if TYPE_CHECKING:
    from ..models.engine import Engine

_MATCHES_SHOWN = 4


class Session:
    def __init__(self, address: str, read_only: bool = False) -> None:
        self.format, self.store, self.records, self.address, title = open_store(address, home())
        self.title = one_line(title, 60)
        self._read_only = read_only
        self._latest: tuple[Hashable, Snapshot] | None = None

    def close(self) -> None:
        self.store.close()

    @cached_property
    def _engine(self) -> "Engine":
        from ..models.engine import Engine  # brings SQLModel, which takes a second to import

        return Engine(self.store.backends, self.records)

    def _journal_token(self) -> Hashable:
        return fingerprint(self.records.folder / JOURNAL_FILE)

    def token(self) -> Hashable:
        return self.store.token(), self._journal_token()

    def snapshot(
        self, progress: Progress, now: int | None = None, first_rows: Callable[[Snapshot], None] | None = None
    ) -> Snapshot:
        """The store as it stands; read again only if it has changed."""
        token = self.store.token()  # taken first, so that a commit during the read counts as a change
        if self._latest is None or self._latest[0] != token:
            self._latest = token, self.store.read(instants.now() if now is None else now, progress, first_rows)
        return self._latest[1]

    def rows_for(self, snapshot: Snapshot, prefixes: Iterable[str]) -> Ints:
        """The items that ids or unique prefixes of ids name, in the order given."""
        rows: list[int] = []
        for prefix in prefixes:
            found = self.store.find(snapshot, prefix, _MATCHES_SHOWN + 1) if prefix else np.empty(0, np.int64)
            ids = [label.id for label in self.store.labels(snapshot, found)]
            if not ids:
                raise EbbscopeError(f"No item has an id that starts with “{prefix}”.")
            if prefix not in ids and len(set(ids)) > 1:
                shown = ", ".join(ids[:_MATCHES_SHOWN]) + (", …" if len(ids) > _MATCHES_SHOWN else "")
                raise EbbscopeError(f"“{prefix}” starts more than one id: {shown}")
            rows += [
                int(row) for row, item_id in zip(found, ids, strict=True) if item_id == prefix or prefix not in ids
            ]
        return np.array(list(dict.fromkeys(rows)), np.int64)

    def why_read_only(self, snapshot: Snapshot) -> str:
        return "The store is opened read-only." if self._read_only else snapshot.read_only

    def plan(
        self, name: str, at: int, keys: Ints | None, options: Mapping[str, OptionValue], progress: Progress
    ) -> Plan:
        """For the items with those keys, or for what is due."""
        action = self.format.action(name)
        if action is None or action.clock_only:
            return Plan.empty(name, at, action.summary if action else f"A {self.format.name} store has no {name}.")
        settings = _complete(action, options)
        snapshot = self.snapshot(progress)
        rows = None if keys is None else snapshot.rows_of(keys)
        plan = self.store.plan(
            snapshot, Request(name, at, None if rows is None else rows[rows >= 0], settings), progress
        )
        gone = 0 if rows is None else int((rows < 0).sum())
        notes = [f"{counted(gone, 'chosen item')} left the store." if gone else "", self.why_read_only(snapshot)]
        return replace(plan, warnings=(*plan.warnings, *filter(None, notes)))

    def _require_writable(self, progress: Progress) -> None:
        if reason := self.why_read_only(self._latest[1] if self._latest else self.snapshot(progress)):
            raise EbbscopeError(f"{reason} Nothing was changed.")

    def apply(self, plan: Plan, progress: Progress) -> Outcome:
        if plan.at > instants.now():
            raise EbbscopeError("A plan for a future time can be previewed, but not applied.")
        self._require_writable(progress)
        if not len(plan):
            return Outcome(plan.action, "apply", None, 0, plan.__iter__, plan.skipped)
        return self._engine.apply(plan, progress)

    def undo(self, progress: Progress, step: int | None = None) -> Outcome:
        return self._retrace("undo", progress, lambda: self._engine.undo(progress, step))

    def redo(self, progress: Progress) -> Outcome:
        return self._retrace("redo", progress, lambda: self._engine.redo(progress))

    def _retrace(self, direction: Direction, progress: Progress, run: Callable[[], Outcome]) -> Outcome:
        self._require_writable(progress)
        outcome = run() if self._journal_token() else Outcome.nothing(direction)
        return replace(outcome, warnings=self._what_the_host_does_next(outcome)) if outcome.count else outcome

    def _what_the_host_does_next(self, outcome: Outcome) -> tuple[str, ...]:
        try:
            snapshot = self.snapshot(Progress())
        except EbbscopeError:  # the step is done all the same, and the next read reports the cause
            return ()
        rows = snapshot.rows_named((change.kind, change.id) for change in outcome.changes())
        due = snapshot.moment(instants.now()).due
        return tuple(
            f"The host will {action.name} {count:,} of them {action.host_does_it}."
            for action in self.format.actions
            if action.host_does_it and (count := int(due[action.name][rows].sum()))
        )

    def changes_of(self, step: int) -> Iterator[Change]:
        return self._engine.changes_of(step)

    def history(self) -> History:
        if self._journal_token() is None:
            return History()
        history = self._engine.history()
        if history.unfinished:
            try:
                with self.records.lock(0):
                    return self._engine.history()
            except StoreBusy:  # not interrupted: another process is still at it
                return History(tuple(step for step in history.steps if not step.is_unfinished))
        return history


def _complete(action: Action, given: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """The options that were given, checked, with the defaults of the rest."""
    known = {option.name: option for option in action.options}
    for name, value in given.items():
        if name not in known:
            raise EbbscopeError(f"The {action.name} of this store has no option --{name}.")
        if isinstance(value, float) and not 0 <= value <= known[name].most:
            raise EbbscopeError(f"--{name} must be between 0 and {known[name].most:g}.")
        if known[name].choices and value not in known[name].choices:
            raise EbbscopeError(f"--{name} must be {' or '.join(known[name].choices)}.")
    return {name: given.get(name, option.default) for name, option in known.items()}
