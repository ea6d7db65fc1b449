"""Runs an action on the items that ids, a search and options choose: once, or again and again."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ebbscope.models.changes.outcome import Outcome
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.errors import Cancelled, Conflict, EbbscopeError, UsageError
from ebbscope.models.core.folded_text import folded
from ebbscope.models.core.plan import Intent, OptionValue, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import one_line
from ebbscope.models.formats.common.item_marks import labelled

from .planner import Protected, no_such_action
from .searches import Warn, rows_matching
from .session import Session
from .typed_ids import rows_with_ids


@dataclass(frozen=True)
class ActionRequest:
    """An action as the user typed it. Ids, the search and the options each narrow the items; with none, what is due."""

    action: str
    ids: Sequence[str] = ()
    query: str | None = None
    options: Mapping[str, OptionValue] = field(default_factory=dict)

    @property
    def chooses_items(self) -> bool:
        return bool(self.ids) or self.query is not None


def _require_one_item_each(session: Session, snapshot: Snapshot, rows: Ints) -> None:
    """Refuses an id that the agent has given to items of two kinds, such as a memory and a relationship."""
    kinds: dict[str, str] = {}
    for _, (kind, item_id), _ in labelled(session.store, snapshot, rows):
        if kinds.setdefault(item_id, kind) != kind:
            raise EbbscopeError(
                f"Both a {kinds[item_id]} and a {kind} have the id “{one_line(note_id(item_id))}”. "
                f"Say which you mean, for example with --query kind:{kind}."
            )


def _chosen_keys(session: Session, request: ActionRequest, at: int, progress: Progress, warn: Warn) -> Ints:
    snapshot = session.snapshot(progress, at)
    rows = rows_with_ids(session.store, snapshot, request.ids) if request.ids else np.arange(len(snapshot))
    if request.query is not None:
        if not folded(request.query).strip():
            raise EbbscopeError("--query is empty, which would choose every item.")
        rows = rows[rows_matching(session, snapshot, snapshot.state_at(at), request.query, progress, warn)[rows]]
    if request.ids:
        _require_one_item_each(session, snapshot, rows)
    return snapshot.keys[rows]


def plan_action(session: Session, request: ActionRequest, at: int, progress: Progress, warn: Warn) -> Plan:
    keys = _chosen_keys(session, request, at, progress, warn) if request.chooses_items else None
    for name, value in request.options.items():
        if value == "" and (action := session.action(request.action)) and not action.is_form:
            raise UsageError(f"--{name} is empty.")  # such as an unset shell variable, which must not choose everything
    is_bulk = True if request.query is not None else None  # a search is a bulk choice, even if it finds one item
    return session.plan_intent(Intent(request.action, keys, request.options), at, progress, is_bulk)


def apply_now(session: Session, request: ActionRequest, progress: Progress, warn: Warn = lambda _: None) -> Outcome:
    """Plans and applies with no preview. This is one pass of an action that repeats."""
    return session.apply(plan_action(session, request, instants.now(), progress, warn), progress)


def repeat(
    session: Session, request: ActionRequest, seconds: float, progress: Progress, warn: Warn
) -> Iterator[Outcome]:
    """Applies an action after each pause, until `progress` is cancelled.

    Only an error in the first pass ends it. Later ones are warnings, since a server may come back or a conflict pass.
    """
    if session.format.action(request.action) is None:
        raise EbbscopeError(no_such_action(request.action, None))
    is_first = True
    while not progress.cancelled:
        try:
            yield apply_now(session, request, progress, warn)
        except EbbscopeError as error:
            if isinstance(error, Cancelled) or (is_first and not isinstance(error, Conflict)):
                raise
            warn(str(error))
        is_first, resume = False, time.monotonic() + seconds
        while not progress.cancelled and (left := resume - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))


def was_all_refused(session: Session, plan: Plan, items_were_chosen: bool) -> bool:
    """Whether a plan is empty because its items were skipped, and not because there was nothing to do."""
    if len(plan) or items_were_chosen:
        return not len(plan) and bool(plan.skipped)
    # A pinned or kept item is simply not due, and an upkeep such as decay skips what is up to date.
    action = session.action(plan.action)
    is_upkeep = plan.action == "decay" or bool(action and action.repeat_seconds)
    return not is_upkeep and any(not isinstance(item, Protected) for item in plan.skipped)
