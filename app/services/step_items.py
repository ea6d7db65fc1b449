"""The items of one step of the history, from which the user chooses some to undo or redo."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ebbscope.models.changes.outcome import Direction
from ebbscope.models.changes.step_lines import what_happened
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import ids
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import first_few

from .session import Session

MAX_LISTED = 5_000
_MAX_MATCHES_SHOWN = 4


class StepItem(NamedTuple):
    """One change of a step, as the history lists it."""

    id: str
    kind: str
    text: str
    what_happened: str
    in_effect: bool


class StepListing(NamedTuple):
    """A step with its first items, for the window."""

    step: Step
    items: list[StepItem]


def step_items(session: Session, step: Step) -> Iterator[StepItem]:
    for change, flag in zip(session.changes_of(step), session.in_effect(step), strict=False):
        yield StepItem(note_id(change.id), change.kind, change.text, what_happened(step.action, change), bool(flag))


def list_step(session: Session, step: Step, progress: Progress) -> StepListing:
    progress.check()
    return StepListing(step, list(islice(step_items(session, step), MAX_LISTED)))


def numbered_step(session: Session, number: int) -> Step:
    step = next((step for step in session.journal.history().steps if step.number == number), None)
    if step is None:
        raise EbbscopeError(f"The history of this store has no step {number}.")
    return step


def step_to(direction: Direction, session: Session, number: int | None) -> Step:
    """The step with that number, or else the one that an undo or a redo takes next."""
    if number is not None:
        return numbered_step(session, number)
    if (step := session.history().next_for(direction)) is None:
        raise EbbscopeError(f"There is nothing to {direction}.")
    return step


def positions_of(session: Session, step: Step, typed_ids: Sequence[str], direction: Direction) -> set[int]:
    """Where the changes to those items are in the step. A hash may be shortened, as in git."""
    step_ids, in_effect, chosen = [change.id for change in session.changes_of(step)], session.in_effect(step), set()
    known = set(step_ids)
    for typed in typed_ids:
        found = [typed] if typed in known else sorted(each for each in known if ids.stands_for(typed, each))
        if not found:
            raise EbbscopeError(f"Step {step.number} ({step.title}) has no item with the id “{typed}”.")
        if len(found) > 1:
            raise EbbscopeError(f"“{typed}” starts more than one id: {first_few(found, _MAX_MATCHES_SHOWN)}")
        chosen.add(found[0])
    is_undo = direction == "undo"
    positions = {at for at, item_id in enumerate(step_ids) if item_id in chosen and in_effect[at] == is_undo}
    if not positions:
        raise EbbscopeError(f"In step {step.number}, those items are {'undone' if is_undo else 'in effect'} already.")
    return positions
