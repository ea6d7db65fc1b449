"""One open store and all that can be done with it. Calls block; the window makes them from its lanes."""

import math
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..models import instants, marks
from ..models.arrays import Ints
from ..models.backends.base import Backend, fingerprint
from ..models.backends.mounts import shared_file_system
from ..models.backends.sqlite import SqliteBackend
from ..models.errors import EbbscopeError
from ..models.formats.base import Action
from ..models.formats.registry import open_store
from ..models.joining import joined
from ..models.outcome import Direction, Outcome
from ..models.pins import with_pins
from ..models.plan import Change, Intent, OptionValue, Plan
from ..models.progress import Progress
from ..models.records import JOURNAL_FILE, StoreBusy
from ..models.snapshot import Snapshot
from ..models.steps import History
from ..models.wording import first_few, one_line
from .planning import Planning, action_of
from .settings import home

if TYPE_CHECKING:
    from ..models.engine import Engine

_MATCHES_SHOWN = 4


def _shared_mount_of(backend: Backend) -> str:
    return shared_file_system(backend.path) if isinstance(backend, SqliteBackend) else ""


class Session:
    def __init__(self, address: str, read_only: bool = False, profile: Path | None = None) -> None:
        self.format, self.store, self.records, self.marks, self.address, title = open_store(address, home(), profile)
        self.title = one_line(title, 60)
        self.is_locked = read_only
        """The user has asked that nothing be written, not even a pin."""
        self._mount = next(
            filter(None, (_shared_mount_of(it) for name, it in self.store.backends.items() if name != marks.TARGET)), ""
        )
        self.trusts_locks = os.environ.get("EBBSCOPE_TRUST_LOCKS") == "1"
        self.checks_quickly = False
        """Whoever sets it must call `reread` for as long as the store is in doubt."""
        self._read: tuple[Hashable, Snapshot] | None = None
        self._latest: tuple[Hashable, Snapshot] | None = None
        """Each under its token: what the store gave, and the same with pins and warnings."""

    def close(self) -> None:
        self.store.close()
        self.marks.backend.close()

    @cached_property
    def _engine(self) -> "Engine":
        from ..models.engine import Engine  # brings SQLModel, which takes a second to import

        return Engine({**self.store.backends, marks.TARGET: self.marks.backend}, self.records)

    def _journal_token(self) -> Hashable:
        return fingerprint(self.records.folder / JOURNAL_FILE)

    def token(self) -> Hashable:
        return self.store.token(), self.marks.token(), self._journal_token()

    def snapshot(
        self, progress: Progress, now: int | None = None, first_rows: Callable[[Snapshot], None] | None = None
    ) -> Snapshot:
        """The store as it stands; read again only if it has changed."""
        # Taken first, so that a commit during the read counts as a change.
        token = self.store.token(), self.marks.token(), self.trusts_locks
        if self._latest is None or self._latest[0] != token:
            now = instants.now() if now is None else now
            if self._read is None:
                snapshot = self.store.read(now, progress, first_rows)
            elif self._read[0] == token[0]:
                snapshot = self._read[1].following(self._read[1])
            else:
                read = self.store.read_quickly if self.checks_quickly else self.store.read
                snapshot = read(now, progress).following(self._read[1])
            self._read = token[0], snapshot
            self._latest = token, self._with_mount_warning(with_pins(snapshot, self.marks))
        return self._latest[1]

    def reread(self, progress: Progress, seconds: float = math.inf) -> Snapshot:
        """As `snapshot`, after spending up to about that long on what a quick check may have missed."""
        self.snapshot(progress)
        self.store.reread(instants.now(), progress, seconds)
        return self.snapshot(progress)

    @property
    def doubts_locks(self) -> bool:
        return bool(self._mount) and not self.trusts_locks

    def _with_mount_warning(self, snapshot: Snapshot) -> Snapshot:
        if not self._mount:
            return snapshot
        risk = f"The store is on a network or VM mount ({self._mount}), where SQLite's locks may not hold."
        way = "It is read-only until you stop the host and allow writing, or set EBBSCOPE_TRUST_LOCKS=1."
        read_only = snapshot.read_only or f"{risk} {way}" * self.doubts_locks
        return replace(snapshot, problems=(*snapshot.problems, risk), read_only=read_only)

    def rows_for(self, snapshot: Snapshot, prefixes: Iterable[str]) -> Ints:
        """The items that ids or unique prefixes of ids name, in the order given."""
        rows: list[int] = []
        for prefix in prefixes:
            found = self.store.find(snapshot, prefix, _MATCHES_SHOWN + 1) if prefix else np.empty(0, np.int64)
            ids = [label.id for label in self.store.labels(snapshot, found)]
            if not ids:
                raise EbbscopeError(f"No item has an id that starts with “{prefix}”.")
            if prefix not in ids and len(set(ids)) > 1:
                raise EbbscopeError(f"“{prefix}” starts more than one id: {first_few(ids, _MATCHES_SHOWN)}")
            rows += [
                int(row) for row, item_id in zip(found, ids, strict=True) if item_id == prefix or prefix not in ids
            ]
        return np.array(list(dict.fromkeys(rows)), np.int64)

    def why_read_only(self, snapshot: Snapshot) -> str:
        return "The store is opened read-only." if self.is_locked else snapshot.read_only

    def action(self, name: str) -> Action | None:
        return action_of(self.format, name)

    def plan(
        self, name: str, at: int, keys: Ints | None, options: Mapping[str, OptionValue], progress: Progress
    ) -> Plan:
        """For the items with those keys, or for what is due."""
        return self.plan_intent(Intent(name, keys, options), at, progress)

    def plan_intent(self, intent: Intent, at: int, progress: Progress, is_bulk: bool | None = None) -> Plan:
        return self._with_refusal(self._planning(at, [intent], progress).plan(intent, progress, is_bulk))

    def plan_together(
        self, name: str, at: int, intents: Sequence[Intent], progress: Progress, is_bulk: bool = True
    ) -> Plan:
        """One step, under a name of its own, for actions on different items."""
        planning = self._planning(at, intents, progress)
        return self._with_refusal(joined(name, at, [planning.plan(it, progress, is_bulk) for it in intents]))

    def _planning(self, at: int, intents: Sequence[Intent], progress: Progress) -> Planning:
        """A plan reads its own rows afresh, but it takes the snapshot's word for which rows are due."""
        needs_all = self.checks_quickly and any(intent.keys is None for intent in intents)
        snapshot = self.reread(progress) if needs_all else self.snapshot(progress)
        return Planning(self.format, self.store, self.marks, snapshot, at)

    def _with_refusal(self, plan: Plan) -> Plan:
        reason = self._why_not_write(plan.__iter__, Progress()) if len(plan) else ""
        return replace(plan, warnings=(*plan.warnings, reason)) if reason else plan

    def _why_not_write(self, changes: Callable[[], Iterable[Change]], progress: Progress) -> str:
        """A store that cannot be written can still have pins and the like, which are Ebbscope's own records."""
        reason = self.why_read_only(self._latest[1] if self._latest else self.snapshot(progress))
        if not reason or self.is_locked:
            return reason
        are_marks = (edit.target == marks.TARGET for change in changes() for edit in change.edits)
        return "" if next(are_marks, False) and all(are_marks) else reason

    def _require_writable(self, changes: Callable[[], Iterable[Change]], progress: Progress) -> None:
        if reason := self._why_not_write(changes, progress):
            raise EbbscopeError(f"{reason} Nothing was changed.")

    def apply(self, plan: Plan, progress: Progress) -> Outcome:
        if plan.at > instants.now():
            raise EbbscopeError("A plan for a future time can be previewed, but not applied.")
        self._require_writable(plan.__iter__, progress)
        if not len(plan):
            return Outcome(plan.action, "apply", None, 0, plan.__iter__, plan.skipped)
        return self._engine.apply(plan, progress)

    def undo(self, progress: Progress, step: int | None = None) -> Outcome:
        latest = self.history().to_undo
        number = latest.number if latest and step is None else step
        return self._retrace("undo", number, progress, lambda: self._engine.undo(progress, step))

    def redo(self, progress: Progress, step: int | None = None) -> Outcome:
        latest = self.history().to_redo
        number = latest.number if latest and step is None else step
        return self._retrace("redo", number, progress, lambda: self._engine.redo(progress, step))

    def _retrace(
        self, direction: Direction, step: int | None, progress: Progress, run: Callable[[], Outcome]
    ) -> Outcome:
        self._require_writable(lambda: self.changes_of(step) if step and self._journal_token() else (), progress)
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
