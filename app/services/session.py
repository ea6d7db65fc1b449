"""One open store and all that can be done with it. Calls block, so the window makes them on its worker threads."""

import math
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ebbscope.app.config.settings import home
from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.changes.keep import with_keeps
from ebbscope.models.changes.outcome import Direction, Outcome
from ebbscope.models.changes.pins import with_pins
from ebbscope.models.changes.steps import History, Step
from ebbscope.models.core import instants, secrets
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import MARKS_TARGET
from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.core.plan import Change, Intent, OptionValue, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import one_line
from ebbscope.models.detection.open_store import open_store
from ebbscope.models.detection.project import compared_folder
from ebbscope.models.formats.common.interface import Action

from .combined_history import combined_history
from .history_folders import IDENTITY_FILE, data_folder_for
from .linked_steps import apply_spread
from .mount_check import doubtful_mount, with_mount_warning
from .planner import ActionPlanner, action_of, spares_protected
from .shared_files import SharedFiles, only_owner, plan_in_owner
from .store_identity import IdentityCheck, Question
from .store_journal import StoreJournal
from .transfer import Transfer, transfer_action
from .undo import undo_or_redo, what_the_agent_does_next

if TYPE_CHECKING:
    from .clear_history import ClearPlan


class Session:
    """An open store with its marks and its journal. Close it when done.

    `IdentityCheck` tells whose history it is, `ActionPlanner` plans, and `StoreJournal` keeps the steps. The session
    gives them a current snapshot, and refuses every write while the store is read-only or may be another one.
    What involves other stores is in `shared_files`, `combined_history`, `linked_steps`, `transfer` and `undo`.
    """

    def __init__(
        self, address: str, read_only: bool = False, profile: Path | None = None, is_owner: bool = False
    ) -> None:
        """An owner leaves out the marks of its own shared files, as two stores may each share a file of the other."""
        self._shared = SharedFiles(lambda owner: Session(owner, read_only, is_owner=True))
        if not profile and (folder := compared_folder(address)):
            from .comparison.opener import open_comparison

            opened = open_comparison(folder, lambda member: self._shared.adopt(Session(member, read_only)))
        else:
            opened = open_store(address, home(), profile, partial(data_folder_for, home()))
        self.format, self.store = opened.format, opened.store
        self.data_folder, self.marks = opened.data_folder, opened.marks
        self.address, self.title = opened.address, one_line(opened.title, 60)
        self.profile = profile and profile.resolve()
        self.opened_as = self.address
        """For the list of recent stores: its address, or the project's folder if it was opened with the others."""
        self._identity = IdentityCheck(opened, self.marks.backend.close)
        self.journal = StoreJournal(opened)
        self._is_owner = is_owner
        self.store.open_owner = lambda owner: self._shared.owner(owner).store
        self.is_locked = read_only
        """The user has asked that nothing be written, not even a pin."""
        self._mount = doubtful_mount(self.databases)
        self.neighbours = opened.neighbours
        self.notes: tuple[str, ...] = ()
        """What to add to the warnings of every snapshot."""
        self.trusts_locks = os.environ.get("EBBSCOPE_TRUST_LOCKS") == "1"
        self.checks_quickly = False
        """Whether a reload may trust checksums. Whoever sets it must call `reread` while `store.is_in_doubt`."""
        self._read: tuple[Hashable, Snapshot] | None = None
        """The last snapshot as the store gave it, with the store's change token at that time."""
        self._latest: tuple[Hashable, Snapshot] | None = None
        """The same snapshot with pins, Keep and warnings added, and the tokens of all that went into it."""

    @property
    def databases(self) -> list[SqliteBackend]:
        """The agent's SQLite files. A backend that wraps one has it as its `database`."""
        inner = (getattr(backend, "database", backend) for backend in self.store.backends.values())
        return [found for found in inner if isinstance(found, SqliteBackend) and found is not self.marks.backend]

    def close(self) -> None:
        self._shared.close()
        self.store.close()
        self.marks.backend.close()

    def token(self) -> Hashable:
        """A value that changes whenever the store, its marks or its journal do."""
        return self.store.token(), self.marks.token(), self.journal.token(), self._answer_token(), self._shared.token()

    def _answer_token(self) -> Hashable:
        """Changes when another Ebbscope answers the question of which store this is."""
        return fingerprint(self.data_folder.folder / IDENTITY_FILE) if self.question else None

    def snapshot(
        self, progress: Progress, now: int | None = None, first_rows: Callable[[Snapshot], None] | None = None
    ) -> Snapshot:
        """The store as it stands; read again only if it has changed."""
        if self._read is None:
            self._identity.follow_move()
        # Taken first, so that a commit during the read counts as a change.
        token = (
            (self.store.load_token(), self._shared.token()),
            self.marks.token(),
            self.trusts_locks,
            self._answer_token(),
        )
        if self._latest is None or self._latest[0] != token:
            now = instants.now() if now is None else now
            if self._read is None:
                if self.checks_quickly and not self._mount:  # Files that another machine writes may look unchanged.
                    self.store.use_disk_cache(self.data_folder)
                show_early = first_rows and partial(self._show_early, first_rows)
                snapshot = self.store.load(now, progress, show_early, self.checks_quickly)
            elif self._read[0] == token[0]:
                snapshot = self._read[1].following(self._read[1])
            else:
                snapshot = self.store.load(now, progress, None, self.checks_quickly).following(self._read[1])
            self._read, self._latest, moves = (token[0], snapshot), None, self._identity.moves
            self._identity.check(snapshot)
            if self._identity.moves != moves:
                return self.snapshot(progress, now)
            if not self.is_locked and not self.question and (self.journal.token() or self.marks.token()):
                with suppress(EbbscopeError):  # a data folder that cannot be written is reported by the next change
                    self.store.remember()
            marked = self._with_own_marks(snapshot)
            marked = marked if self._is_owner else self._shared.with_marks(marked, progress)
            marked = marked.with_prompt_field(now) if self.format.has_prompt else marked
            self._latest = token, self._with_notes(with_mount_warning(marked, self._mount, self.trusts_locks))
        return self._latest[1]

    def _with_own_marks(self, snapshot: Snapshot) -> Snapshot:
        return with_keeps(self.store, with_pins(self.store, snapshot, self.marks), self.marks)

    def _show_early(self, show: Callable[[Snapshot], None], snapshot: Snapshot) -> None:
        """Cached rows stand for the whole store, so they need its pins and its Keep dates too."""
        show(self._with_own_marks(snapshot) if snapshot.is_cached else snapshot)

    def save_disk_cache(self) -> None:
        """Saves what the next window needs to open a large store quickly. It must not run beside a load."""
        if not self.is_locked and not self.question:
            self.store.save_disk_cache()

    def history(self) -> History:
        """The store's steps, with those in the files that it shares with other projects, as of the last read."""
        return combined_history(self, self._latest[1] if self._latest else None)

    def session_at(self, address: str) -> "Session":
        """That of a compared store or of a shared file's owner. An empty address stands for this one."""
        return self._shared.owner(address) if address and address != self.address else self

    @property
    def owners(self) -> list["Session"]:
        """The stores that have the histories of its shared files, and those that it compares, as of the last read."""
        return self._shared.opened

    def changes_of(self, step: Step) -> Iterator[Change]:
        return self.session_at(step.owner).journal.changes_of(step.number)

    def in_effect(self, step: Step) -> bytes:
        """A flag for each of `changes_of`."""
        return b"".join(self.session_at(step.owner).journal.reader.in_effect(step.number))

    def is_current(self, snapshot: Snapshot) -> bool:
        """Whether the store is still as that snapshot shows it."""
        read = self._read
        token = self.store.load_token(), self._shared.token()
        return read is not None and read[1].stored is snapshot.stored and read[0] == token

    @property
    def question(self) -> Question | None:
        """What must be answered before anything is changed, as of the last read."""
        return self._identity.question

    @property
    def question_text(self) -> str:
        """The question, with how to answer it; empty if there is none."""
        if (question := self.question) is None:
            return ""
        return (
            f"{question.text} Ebbscope changes nothing until you say whether this is the same store, whose undo, pins "
            "and saved views then apply. Answer in the window, or with `ebbscope history STORE --same-store` or "
            "--other-store."
        )

    def _with_notes(self, snapshot: Snapshot) -> Snapshot:
        notes = (*self.notes, self.question_text) if self.question else self.notes
        return replace(snapshot, problems=(*snapshot.problems, *notes)) if notes else snapshot

    def answer(self, question: Question, is_same: bool, progress: Progress) -> None:
        if self.is_locked:
            raise EbbscopeError("The store is opened read-only, so its history stays as it is.")
        self.snapshot(progress)
        if self.question != question:
            raise EbbscopeError("The store has changed since Ebbscope asked. Nothing was changed.")
        self._identity.answer(question, is_same)
        self._latest = None
        self.snapshot(progress)

    def prepare_own_write(self) -> None:
        """Call this before anything is added to the store's history. It refuses while that may be another's."""
        if self.question:
            raise EbbscopeError(self.question_text)
        self._identity.remember(makes_folder=True)
        self.store.remember()

    def clear_history(self, previewed: "ClearPlan") -> None:
        from .clear_history import clear

        if self.is_locked or self.question:
            raise EbbscopeError(self.question_text or "The store is opened read-only. Nothing was cleared.")
        clear(self.data_folder, self.marks, previewed)

    def reread(self, progress: Progress, seconds: float = math.inf) -> Snapshot:
        """Returns the snapshot, after looking for about that long for changes that a quick reload has missed."""
        self.snapshot(progress)
        self.store.reread(instants.now(), progress, seconds)
        return self.snapshot(progress)

    @property
    def doubts_locks(self) -> bool:
        return bool(self._mount) and not self.trusts_locks

    def why_read_only(self, snapshot: Snapshot) -> str:
        return "The store is opened read-only." if self.is_locked else self.question_text or snapshot.read_only

    def action(self, name: str) -> Action | None:
        return action_of(self.format, name) or transfer_action(name, self._latest[1] if self._latest else None)

    def plan(
        self, name: str, at: int, keys: Ints | None, options: Mapping[str, OptionValue], progress: Progress
    ) -> Plan:
        """Plans an action for the items with those keys or, with None, for what is due."""
        return self.plan_intent(Intent(name, keys, options), at, progress)

    @secrets.never_revealed()  # a plan's descriptions are written to the journal
    def plan_intent(
        self, intent: Intent, at: int, progress: Progress, is_bulk: bool | None = None, within: Ints | None = None
    ) -> Plan:
        planner, action = self._planner(at, [intent], progress), self.action(intent.action)
        if transfer_action(intent.action, planner.snapshot):
            plan = Transfer(self, intent, at, progress).plan(is_bulk)
            return self._warned_if_read_only(planner.with_prompt_effects(plan))
        owner = only_owner(planner.snapshot, intent.keys)
        is_compared = owner in self.store.member_addresses  # Its items have other keys there.
        if owner and action and not is_compared and not spares_protected(action, intent.keys, is_bulk):
            plan = plan_in_owner(self.session_at(owner), owner, intent, at, progress, is_bulk)
            return planner.with_prompt_effects(plan)  # on this project's prompts, not on the owner's
        return self._warned_if_read_only(planner.plan(intent, progress, is_bulk, within))

    @secrets.never_revealed()
    def plan_together(self, name: str, at: int, intents: Sequence[Intent], progress: Progress) -> Plan:
        """Plans several actions on different items as one step, which has a name of its own."""
        planner = self._planner(at, intents, progress)
        plans = [planner.plan(intent, progress, is_bulk=True) for intent in intents]
        return self._warned_if_read_only(joined(name, at, plans))

    def _planner(self, at: int, intents: Sequence[Intent], progress: Progress) -> ActionPlanner:
        """A plan rereads its own rows, but which rows are due comes from the snapshot, so that must be exact."""
        needs_all = self.checks_quickly and any(intent.keys is None for intent in intents)
        snapshot = self.reread(progress) if needs_all else self.snapshot(progress)
        return ActionPlanner(self.format, self.store, self.marks, snapshot, at)

    def _warned_if_read_only(self, plan: Plan) -> Plan:
        reason = self._why_not_write(plan.__iter__, Progress()) if len(plan) else ""
        return replace(plan, warnings=(*plan.warnings, reason)) if reason and not self.question else plan

    def _why_not_write(self, changes: Callable[[], Iterable[Change]], progress: Progress) -> str:
        """A store that cannot be written can still have pins and the like, which are Ebbscope's own records."""
        reason = self.why_read_only(self._latest[1] if self._latest else self.snapshot(progress))
        if not reason or self.is_locked or self.question:
            return reason
        are_marks = (edit.target == MARKS_TARGET for change in changes() for edit in change.edits)
        return "" if next(are_marks, False) and all(are_marks) else reason

    def _require_writable(self, changes: Callable[[], Iterable[Change]], progress: Progress) -> None:
        if reason := self._why_not_write(changes, progress):
            raise EbbscopeError(f"{reason} Nothing was changed.")

    @secrets.never_revealed()
    def apply(self, plan: Plan, progress: Progress) -> Outcome:
        if plan.owner:
            return replace(self.session_at(plan.owner).apply(replace(plan, owner=""), progress), owner=plan.owner)
        if plan.is_spread:
            self._require_writable(plan.__iter__, progress)
            return apply_spread(self, plan, progress)
        if plan.at > instants.now():
            raise EbbscopeError("A plan for a future time can be previewed, but not applied.")
        if self._identity.is_replaced:
            raise Conflict("Another file has taken the store's place since the preview. Nothing was changed.")
        self._require_writable(plan.__iter__, progress)
        if not len(plan):
            return Outcome(plan.action, "apply", None, 0, plan.__iter__, plan.skipped)
        self._identity.expect_return()
        if self._latest:
            deletes = np.array([group.deletes for group in plan.groups], np.bool_)[plan.group_of]
            self._identity.expect_deletion(self._latest[1], plan.keys[deletes])
        self.prepare_own_write()
        outcome = self.journal.engine.apply(plan, progress)
        self._identity.expect_rewording(outcome)
        return replace(outcome, counts=plan.counts())

    def undo(
        self, progress: Progress, step: int | None = None, owner: str = "", only: Set[int] | None = None
    ) -> Outcome:
        return undo_or_redo(self, "undo", step, owner, only, progress)

    def redo(
        self, progress: Progress, step: int | None = None, owner: str = "", only: Set[int] | None = None
    ) -> Outcome:
        return undo_or_redo(self, "redo", step, owner, only, progress)

    def replay(
        self, direction: Direction, chosen: int | None, progress: Progress, only: Set[int] | None = None
    ) -> Outcome:
        """Undoes or redoes a step of this store's own journal, without the steps that are linked to it."""
        journal = self.journal
        step, notes = journal.next_step(direction) if chosen is None else (chosen, [])
        self._require_writable(lambda: journal.changes_of(step) if step and journal.token() else (), progress)
        if journal.token() is None:
            if step is not None:
                raise EbbscopeError(f"The history of this store has no step {step}.")
            return Outcome.nothing(direction)
        if step is not None:
            self._identity.expect_return()
        outcome = (journal.engine.undo if direction == "undo" else journal.engine.redo)(progress, chosen, only)
        self._identity.expect_rewording(outcome)
        what_comes_next = what_the_agent_does_next(self, outcome) if outcome.count else ()
        return replace(outcome, warnings=(*notes, *outcome.warnings, *what_comes_next))
