"""Applies, undoes and redoes plans. The journal is written first, and makes rows, files and batches one step."""

import pickle
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import accumulate, islice

from ebbscope.models.backends.base import Backend
from ebbscope.models.backends.row_identity import with_inferred_identity
from ebbscope.models.core import instants
from ebbscope.models.core.edits import RowEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.number_history import NumberHistory

from .batches import BatchWriter, Mode
from .journal import Journal
from .outcome import Direction, Outcome
from .renumberer import Renumberer
from .step_parts import ReturnPlaces, apart_error, broken_dependency
from .steps import History, State, Step
from .unwritten_records import UnwrittenRecords

LOCK_TIMEOUT_SECONDS = 2.0


@dataclass
class _Replay:
    """What an undo or redo has done so far."""

    count: int = 0
    refused: list[Skipped] = field(default_factory=list)
    _written: dict[int, bytes] = field(default_factory=dict)
    """By batch: the changes that were written, without their edits. They are pickled, as a step may have a million."""

    def add_written(self, batch: int, changes: list[Change]) -> None:
        self.count += len(changes)
        self._written[batch] = pickle.dumps([change[:-1] for change in changes])

    def outcome(self, step: Step, direction: Direction, renumberer: Renumberer) -> Outcome:
        def changes() -> Iterator[Change]:
            for _, written in sorted(self._written.items()):
                yield from (renumberer.renamed(Change._make((*fields, ()))) for fields in pickle.loads(written))

        return Outcome(step.action, direction, step.number, self.count, changes, self.refused, renumberer.warnings())


class Engine:
    """Makes every change to one store, whatever its format, and keeps the journal from which it is undone."""

    def __init__(self, backends: Mapping[str, Backend], data_folder: StoreDataFolder) -> None:
        self._backends = backends
        self._data_folder = data_folder
        self._journal = Journal(data_folder)

    def history(self) -> History:
        return self._journal.history()

    def changes_of(self, step: int) -> Iterator[Change]:
        return self._journal.changes_of(step)

    @contextmanager
    def _locked(self) -> Iterator[tuple[History, BatchWriter]]:
        """Keeps other Ebbscopes out of the store, and gives its history and a writer."""
        folder = self._data_folder.folder
        renumberer = Renumberer(NumberHistory(folder))
        with self._data_folder.lock(LOCK_TIMEOUT_SECONDS):
            history = self._journal.history()
            writer = BatchWriter(self._backends, renumberer, UnwrittenRecords(folder, history.unfinished is not None))
            try:
                yield history, writer
            finally:
                writer.settle()

    def apply(self, plan: Plan, progress: Progress) -> Outcome:
        """Applies all of the plan or none of it: on a conflict, an error or a cancel, finished batches are reversed."""
        with self._locked() as (history, writer):
            _require_finished(history)
            if plan.verify:
                plan.verify(plan)
            step = self._journal.begin(plan.action, plan.step_time or instants.now())
            done = 0
            try:
                for number, batch in enumerate(writer.split(iter(plan))):
                    progress.report(done, len(plan))
                    changes = dict(enumerate(batch))
                    writer.unwritten.start_batch(number, changes, is_undo=False)
                    self._journal.add_batch(step, number, batch)
                    self._write(step, number, bytearray(len(batch)), changes, writer, Mode.APPLY)
                    done += len(batch)
            except EbbscopeError as error:
                raise type(error)(f"{error} {self._abandon(step, writer)}") from error
            writer.unwritten.forget()
            self._journal.finish(step)
            warnings = self._read_back(step, writer) if plan.read_back else ()
        rename, warnings = writer.renumberer.renamed, (*warnings, *writer.renumberer.warnings())
        return Outcome(plan.action, "apply", step, len(plan), lambda: map(rename, plan), plan.skipped, warnings)

    def _write(
        self, step: int, number: int, flags: bytearray, changes: Mapping[int, Change], writer: BatchWriter, mode: Mode
    ) -> dict[int, str]:
        """Writes changes of a batch, by their places, and keeps its `flags` true. Returns why any were refused."""
        places, refused = list(changes), {}
        try:
            while places:
                refusals = writer.write([changes[place] for place in places], mode)
                for place, refusal in zip(places, refusals, strict=False):
                    if refusal:
                        refused[place] = refusal
                    else:
                        flags[place] = mode is not Mode.UNDO
                places = places[len(refusals) :]
        except EbbscopeError:
            if not writer.in_doubt:  # The journal runs ahead of the store, so set it back to what is known.
                self._journal.set_in_effect(step, number, bytes(flags))
            raise
        return refused

    def _abandon(self, step: int, writer: BatchWriter) -> str:
        """Takes back an apply that has failed. Returns a sentence that says what is left of it."""
        writer.is_recovering = True
        try:
            replay = self._replay(step, writer, Progress(), forward=False)
            if not replay.refused:
                self._journal.discard(step)
                return "Nothing was changed."
            self._journal.set_state(step, State.UNDONE)
        except EbbscopeError:
            return "The step is unfinished; undo takes it back."
        kept = counted(len(replay.refused), "item")
        return f"It was taken back, except for {kept} that the agent has changed since. See step {step} in the history."

    def _read_back(self, step: int, writer: BatchWriter) -> tuple[str, ...]:
        lost: list[Change] = []
        with suppress(EbbscopeError):  # The step is done, whether or not it can be read again.
            for number in range(len(self._journal.in_effect(step))):
                lost += writer.overwritten(self._journal.changes(step, number))
        return tuple(
            f"The agent at once overwrote the change to “{one_line(change.text, 60)}”. Repeat it." for change in lost
        )

    def in_effect(self, step: int) -> bytes:
        """A flag for each of `changes_of`."""
        return b"".join(self._journal.in_effect(step))

    def _check_part(self, step: Step, only: Set[int], forward: bool) -> None:
        if step.is_unfinished:
            raise EbbscopeError(f"Step {step.number} ({step.title}) was interrupted, so it can only be undone whole.")
        wanted = [forward if position in only else flag for position, flag in enumerate(self.in_effect(step.number))]
        if pair := broken_dependency(self.changes_of(step.number), wanted, only):
            chosen_first = pair if forward else pair[::-1]
            raise apart_error(*(next(islice(self.changes_of(step.number), at, None)) for at in chosen_first))

    def undo(self, progress: Progress, number: int | None = None, only: Set[int] | None = None) -> Outcome:
        """Take back the latest step, or what is still in effect of step `number`. `only` has positions in it."""
        with self._locked() as (history, writer):
            step = history.to_undo if number is None else _numbered(history, number)
            if step is None or not (number is None or step.in_effect or step.is_unfinished):
                return Outcome.nothing("undo")
            if not step.is_unfinished:
                _require_finished(history)
            if only is not None:
                self._check_part(step, only, forward=False)
            writer.is_recovering = step.is_unfinished
            with self._marked(step, State.UNDOING, writer):
                replay = self._replay(step.number, writer, progress, forward=False, only=only)
            # Only the batches that were reached are in the journal, so an interrupted apply cannot be redone.
            rank = max(_ranks(history)) + 1
            if only is not None and replay.count < step.in_effect:  # the user has left the rest in effect
                self._journal.set_state(step.number, step.state, rank if replay.count else step.redo_rank)
            else:
                self._journal.set_state(step.number, State.UNDONE, None if step.state is State.APPLYING else rank)
        return replay.outcome(step, "undo", writer.renumberer)

    def redo(self, progress: Progress, number: int | None = None, only: Set[int] | None = None) -> Outcome:
        """Apply the last undone step again, or what is not in effect of step `number`."""
        with self._locked() as (history, writer):
            _require_finished(history)
            step = history.to_redo if number is None else _numbered(history, number)
            if step is None or step.in_effect == step.size:
                return Outcome.nothing("redo")
            if not step.can_be_redone:
                raise EbbscopeError(
                    f"Step {step.number} ({step.title}) cannot be redone: it was interrupted, "
                    "or another action has been applied since. Run the action again."
                )
            if only is not None:
                self._check_part(step, only, forward=True)
            with self._marked(step, State.REDOING, writer):
                replay = self._replay(step.number, writer, progress, forward=True, only=only)
            # What was refused waits behind the other undone steps, so that it never blocks them.
            rank = min(_ranks(history)) - 1 if replay.refused else None
            if only is not None and step.in_effect + replay.count < step.size:
                rank = step.redo_rank
            self._journal.set_state(step.number, State.DONE if replay.count else step.state, rank)
        return replay.outcome(step, "redo", writer.renumberer)

    @contextmanager
    def _marked(self, step: Step, state: State, writer: BatchWriter) -> Iterator[None]:
        """Leave the step marked as unfinished if the work stops after its first write."""
        if not step.is_unfinished:
            self._journal.set_state(step.number, state)
        try:
            yield
        except EbbscopeError as error:
            if writer.has_written:
                raise type(error)(f"{error} The step is unfinished; undo takes it back.") from error
            self._journal.set_state(step.number, step.state, step.redo_rank)
            if not step.is_unfinished:
                writer.unwritten.forget()
            raise

    def _replay(
        self, step: int, writer: BatchWriter, progress: Progress, forward: bool, only: Set[int] | None = None
    ) -> _Replay:
        """Redo the changes that are not in effect, or undo those that are, refusing item by item."""
        replay, direction = _Replay(), 1 if forward else -1
        by_batch, in_effect = self._journal.in_effect(step), self.in_effect(step)
        starts = [0, *accumulate(map(len, by_batch))]
        total = in_effect.count(not forward) if only is None else len(only)
        is_in_parts = not forward and not writer.is_recovering and (only is not None or 0 in in_effect)
        returns = ReturnPlaces(self.changes_of(step) if is_in_parts else (), in_effect, only)
        for number, flags in list(enumerate(by_batch))[::direction]:
            places = [place for place, flag in enumerate(flags) if flag != forward][::direction]
            if only is not None:
                places = [place for place in places if starts[number] + place in only]
            if not places:
                continue
            progress.report(replay.count + len(replay.refused), total)
            saved = list(map(_with_identities, self._journal.changes(step, number)))
            changes = {place: saved[place] for place in places}
            if is_in_parts:
                changes = returns.adapted(changes, starts[number])
            if not forward:
                changes = {place: change.inverse() for place, change in changes.items()}
            writer.unwritten.start_batch(number, changes, is_undo=not forward)
            if forward:
                self._journal.set_in_effect(step, number, bytes(flag or at in changes for at, flag in enumerate(flags)))
            updated = bytearray(flags)
            refused = self._write(step, number, updated, changes, writer, Mode.REDO if forward else Mode.UNDO)
            self._journal.set_in_effect(step, number, bytes(updated))
            writer.unwritten.drop_unflagged(number, bytes(updated))
            replay.add_written(number, [changes[place] for place in sorted(places) if place not in refused])
            replay.refused += [Skipped(changes[place].id, changes[place].text, why) for place, why in refused.items()]
        writer.unwritten.forget()
        return replay


def _with_identities(change: Change) -> Change:
    """Version 0.1 saved its row edits without identities, so they are inferred."""
    edits = [with_inferred_identity(edit, change.text) if isinstance(edit, RowEdit) else edit for edit in change.edits]
    return Change._make((*change[:-1], edits))


def _require_finished(history: History) -> None:
    if step := history.unfinished:
        raise EbbscopeError(f"Step {step.number} ({step.title}) was interrupted. Undo it before any other action.")


def _ranks(history: History) -> list[int]:
    return [0, *(step.redo_rank or 0 for step in history.steps)]


def _numbered(history: History, number: int) -> Step:
    step = next((step for step in history.steps if step.number == number), None)
    if step is None:
        raise EbbscopeError(f"The history of this store has no step {number}.")
    return step
