"""An action that changes several stores is a step in the history of each. Undo and redo take these steps together.

The steps of one action have the same time. The links are saved before the first step, so they also hold after a crash.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ebbscope.models.changes.outcome import Direction, Outcome
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.spread_plans import parts_of
from ebbscope.models.local_data.own_file import OwnFile

from .store_session import StoreSession
from .transfer import MOVE

LINKS_FILE = "links.json"
VERSION = 1


class Link(NamedTuple):
    """One store's step."""

    address: str
    """Empty for the store that has saved the link."""
    at: int
    size: int
    """The number of its items, which a purge can lower. It is 0 until the whole action has been applied."""


def _file_of(session: StoreSession) -> OwnFile:
    return OwnFile(session.data_folder.folder / LINKS_FILE, VERSION)


def _parse(saved: Any) -> dict[int, list[Link]]:
    groups = ([Link(str(address), int(at), int(size)) for address, at, size in group] for group in saved["steps"])
    return {group[0].at: group for group in groups}


def links_by_step(session: StoreSession) -> dict[int, list[Link]]:
    """The steps of each action in the order in which they were applied, by their time."""
    return _file_of(session).read(_parse) or {}


def links_of(session: StoreSession, number: int | None) -> list[Link]:
    """All steps of the action that this step belongs to. Empty if that changed no other store."""
    groups = links_by_step(session)
    step = next((step for step in session.journal.history().steps if step.number == number), None) if groups else None
    return groups.get(step.at, []) if step else []


def _step_of(session: StoreSession, link: Link) -> Step | None:
    return next((step for step in session.journal.history().steps if step.at == link.at), None)


def _save(session: StoreSession, links: Sequence[Link]) -> None:
    """Gives each of the stores the whole list of links, in which its own address is empty."""
    for link in links if len(links) > 1 else ():
        other = session.session_at(link.address)
        named = [each._replace(address="" if each is link else each.address or session.address) for each in links]
        other.prepare_own_write()
        with (file := _file_of(other)).locked():
            file.write({"steps": list((links_by_step(other) | {link.at: named}).values())})


def apply_spread(session: StoreSession, plan: Plan, progress: Progress) -> Outcome:
    """Applies each store's part. If one fails, those before it are undone."""
    if plan.verify:
        plan.verify(plan)
    parts, at, applied, warnings = dict(parts_of(plan)), instants.now(), dict[str, int](), list[str]()
    for address in parts:
        session.session_at(address).snapshot(progress)
    _save(session, [Link(address, at, 0) for address in parts])
    try:
        for address, part in parts.items():
            (other := session.session_at(address)).snapshot(progress)
            outcome = other.apply(replace(part, step_time=at), progress)
            applied |= {address: outcome.step} if outcome.step else {}
            warnings += outcome.warnings
    except EbbscopeError as error:
        for address, step in reversed(applied.items()):
            if (other := session.session_at(address)).replay("undo", step, Progress()).skipped:
                raise EbbscopeError(f"{error} But the change to {other.title} could not be taken back.") from error
        raise
    _save(session, [Link(address, at, len(parts[address])) for address in applied])
    owner, number = next(reversed(applied.items()), ("", None))
    done = Outcome(plan.action, "apply", number, len(plan), plan.__iter__, plan.skipped, tuple(warnings), plan.counts())
    return replace(done, owner=owner)


def _session_of(session: StoreSession, link: Link) -> StoreSession:
    try:
        return session.session_at(link.address)
    except EbbscopeError as error:
        advice = "If it has moved, open it in its new place, and try there."
        raise EbbscopeError(f"This step also changed a store that cannot be opened. {error} {advice}") from error


def _require_redoable(steps: Sequence[tuple[StoreSession, Link, Step | None]]) -> None:
    for other, link, step in steps:
        if not link.size:
            raise EbbscopeError("This step was never finished, so it cannot be redone. Run the action again.")
        if step is None:
            raise EbbscopeError(f"A part of this step was in the history of {other.title}, which has been cleared.")
        if step.in_effect < step.size and not step.can_be_redone:
            raise EbbscopeError(
                f"This step cannot be redone, because {other.title} has had another action since. Run it again."
            )


def _require_sources(steps: Sequence[tuple[StoreSession, Link, Step | None]]) -> None:
    """A move's first step adds the items. It may be undone only if the later ones can put them back."""
    (destination, _, addition), *removals = steps
    if addition is None or addition.action != MOVE:
        return
    for other, link, step in removals:
        if link.size > (step.size if step else 0):
            raise EbbscopeError(
                f"The move cannot be undone, because its step in the history of {other.title} has been erased. "
                f"The items stay in {destination.title}, or they would be in neither place."
            )


def replay_linked(session: StoreSession, direction: Direction, links: Sequence[Link], progress: Progress) -> Outcome:
    """Stops at the first refusal, so that a moved entry never ends up in neither place."""
    steps, outcomes, notes = [], list[Outcome](), list[str]()
    for link in links:
        other = _session_of(session, link)
        other.snapshot(progress)
        steps.append((other, link, _step_of(other, link)))
    (_require_sources if direction == "undo" else _require_redoable)(steps)
    for other, link, step in steps[::-1] if direction == "undo" else steps:
        if step is None:
            if link.size:
                notes.append(f"The change to {other.title} stays, because its history has been cleared.")
            continue
        outcomes.append(other.replay(direction, step.number, progress))
        if outcomes[-1].skipped:
            notes.append(f"The step changed several stores. Its {direction} stopped at {other.title}.")
            break
    if not (outcomes := [outcome for outcome in outcomes if outcome.step]):
        return Outcome.nothing(direction)
    changes = {(change.kind, change.id): change for outcome in outcomes for change in outcome.changes()}
    warnings = (*notes, *(warning for outcome in outcomes for warning in outcome.warnings))
    number = next(step.number for _, link, step in steps if step and not link.address)
    action, skipped = outcomes[0].action, outcomes[-1].skipped
    return Outcome(action, direction, number, len(changes), lambda: iter(changes.values()), skipped, warnings)
