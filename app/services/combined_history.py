"""The history that a tab shows: its store's own steps, with those of its shared files or of the compared stores."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ebbscope.models.changes.steps import History, Step
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.snapshot import Snapshot

from .linked_steps import links_by_step
from .shared_files import rows_by_owner
from .store_session import StoreSession


def combined_history(session: StoreSession, snapshot: Snapshot | None) -> History:
    own, owners = session.journal.history(), dict(rows_by_owner(snapshot)) if snapshot is not None else {}
    known = {*owners, *session.store.member_addresses}
    if session.store.member_addresses:
        others = list(_steps_of_members(session, known))
    else:
        others = list(_steps_of_owners(session, snapshot, owners)) if snapshot is not None else []
    return History(tuple(sorted((*own.steps, *others), key=lambda step: -step.at))) if others else own


def _steps_within(session: StoreSession, addresses: Collection[str]) -> Iterator[Step]:
    """The steps of a store that many projects use, without those that also changed a store outside `addresses`."""
    links = links_by_step(session)
    for step in session.journal.history().steps:
        if all(not link.address or link.address in addresses for link in links.get(step.at, ())):
            yield step


def _steps_of_members(comparison: StoreSession, known: Collection[str]) -> Iterator[Step]:
    for member in map(comparison.session_at, comparison.store.member_addresses):
        steps = member.history().steps if member.format.project_of else _steps_within(member, known)
        yield from (step if step.owner else replace(step, owner=member.address, store=member.title) for step in steps)


def _steps_of_owners(session: StoreSession, snapshot: Snapshot, owners: dict[str, Ints]) -> Iterator[Step]:
    for address, rows in owners.items():
        owner = session.session_at(address)
        for step in _steps_within(owner, owners):
            # If the history belongs to this one file, every step counts, even one whose items are no longer there.
            if owner.data_folder.location == address or _changes_any(owner, step, snapshot, rows):
                yield replace(step, owner=address)


def _changes_any(owner: StoreSession, step: Step, snapshot: Snapshot, rows: Ints) -> bool:
    names = ((change.kind, change.id) for change in owner.journal.changes_of(step.number))
    return bool(np.isin(snapshot.rows_named(names), rows).any())
