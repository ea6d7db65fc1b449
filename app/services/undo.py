"""Finds the store whose step an undo or a redo takes, and says what that means for the agent."""

from collections.abc import Sequence, Set
from dataclasses import replace

from ebbscope.models.changes.outcome import Direction, Outcome
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Effect
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_effects import prompt_effects
from ebbscope.models.core.snapshot import Snapshot

from .linked_steps import links_of, replay_linked
from .store_session import StoreSession


def undo_or_redo(
    session: StoreSession,
    direction: Direction,
    chosen: int | None,
    owner: str,
    only: Set[int] | None,
    progress: Progress,
) -> Outcome:
    """`chosen` is a step in the journal of `owner`, or of the session itself. Without it, the next step is taken."""
    snapshot = session.snapshot(progress)  # the store may have moved, or given way to another
    spans_stores = snapshot.owners or session.store.member_addresses
    if chosen is None and spans_stores and (latest := session.history().next_for(direction)) and latest.owner:
        chosen, owner = latest.number, latest.owner
    if owner:
        outcome = replace(undo_or_redo(session.session_at(owner), direction, chosen, "", only, progress), owner=owner)
    elif links := links_of(session, session.journal.next_step(direction)[0] if chosen is None else chosen):
        if only is not None:
            raise EbbscopeError(f"This step changed several stores, so {direction} takes it whole. Choose no items.")
        outcome = replay_linked(session, direction, links, progress)
    else:
        outcome = session.replay(direction, chosen, progress, only)
    return replace(outcome, effects=_prompt_effects_since(session, snapshot))


def _prompt_effects_since(session: StoreSession, before: Snapshot) -> Sequence[Effect]:
    if not session.format.has_prompt:
        return ()
    now = instants.now()
    try:
        after = session.snapshot(Progress())
    except EbbscopeError:  # the next read reports the cause
        return ()
    return prompt_effects(session.store.prompts_at(before, now), session.store.prompts_at(after, now))


def what_the_agent_does_next(session: StoreSession, outcome: Outcome) -> tuple[str, ...]:
    """Warnings about what the agent will do by itself to the items that were just undone or redone."""
    try:
        snapshot = session.snapshot(Progress())
    except EbbscopeError:  # the step is done all the same, and the next read reports the cause
        return ()
    rows = snapshot.rows_named((change.kind, change.id) for change in outcome.changes())
    due = snapshot.state_at(instants.now()).due
    return tuple(session.store.warnings_after_undo(snapshot)) + tuple(
        f"The agent will {action.name} {count:,} of them {action.when_agent_does_it}."
        for action in session.format.actions
        if action.when_agent_does_it and (count := int(due[action.name][rows].sum()))
    )
