"""The commands that work on one store."""

from argparse import Namespace
from collections.abc import Callable

import numpy as np

from ...models import instants
from ...models.errors import EbbscopeError
from ...models.formats.base import ACTIONS
from ...models.outcome import Outcome
from ...models.plan import Plan
from ...models.progress import Progress
from ...models.query import folded, search
from ...models.snapshot import Snapshot
from ...models.wording import counted, date_and_time, one_line
from ..session import Session
from . import printing, records
from .arguments import OPTION_PREFIX
from .printing import say, warn


def _clock(arguments: Namespace) -> int:
    return instants.parse_when("now" if arguments.at is None else arguments.at, instants.now())


def _read(session: Session, at: int, progress: Progress) -> Snapshot:
    snapshot = session.snapshot(progress, at)
    for problem in snapshot.problems:
        warn(f"warning: {problem}")
    try:
        if step := session.history().unfinished:
            warn(f"warning: step {step.number} ({step.title}) was interrupted. `ebbscope undo` takes it back.")
    except EbbscopeError as error:  # looking needs no journal
        warn(f"warning: {error}")
    return snapshot


def list_items(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = _clock(arguments)
    snapshot = _read(session, at, progress)
    moment, shown = snapshot.moment(at), np.ones(len(snapshot), np.bool_) if arguments.all else ~snapshot.pruned
    if arguments.query:
        shown &= search(session.store, snapshot, arguments.query, progress)
    rows = np.flatnonzero(shown)
    rows = rows[np.argsort(-moment.strength[rows], kind="stable")]
    items = records.item_records(session.store, snapshot, moment, rows)
    if arguments.json:
        head = {"format": session.format.name, "at": instants.iso(at), "warnings": snapshot.problems}
        printing.print_json(head | {"items": items})
    elif arguments.csv:
        printing.print_csv([*records.COMMON_KEYS, *snapshot.fields], items)
    else:
        widths = [len(label.id) for label in session.store.labels(snapshot, rows[:20])]
        printing.print_items(items, min(max(widths, default=2), 36))


def show_items(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = _clock(arguments)
    snapshot = _read(session, at, progress)
    moment, rows = snapshot.moment(at), session.rows_for(snapshot, arguments.ids)
    details = [session.store.detail(snapshot, row, moment) for row in rows.tolist()]
    if arguments.json:
        pairs = zip(records.item_records(session.store, snapshot, moment, rows), details, strict=True)
        items = (item | records.detail_record(detail) for item, detail in pairs)
        printing.print_json({"format": session.format.name, "at": instants.iso(at), "items": items})
    else:
        for detail in details:
            printing.print_detail(detail)


def _plan(session: Session, arguments: Namespace, progress: Progress) -> Plan:
    at = _clock(arguments)
    snapshot = _read(session, at, progress)
    rows = session.rows_for(snapshot, arguments.ids) if arguments.ids else None
    if arguments.query is not None:
        if not folded(arguments.query).strip():
            raise EbbscopeError("--query is empty, which would choose every item.")
        found = search(session.store, snapshot, arguments.query, progress)
        rows = np.flatnonzero(found) if rows is None else rows[found[rows]]
    given = vars(arguments).items()
    options = {name.removeprefix(OPTION_PREFIX): value for name, value in given if name.startswith(OPTION_PREFIX)}
    return session.plan(arguments.command, at, None if rows is None else snapshot.keys[rows], options, progress)


def run_action(session: Session, arguments: Namespace, progress: Progress) -> None:
    plan = _plan(session, arguments, progress)
    outcome = session.apply(plan, progress) if arguments.apply else None
    applied, warnings = bool(outcome and outcome.count), (*plan.warnings, *(outcome.warnings if outcome else ()))
    if arguments.json:
        extra = {"warnings": warnings, "effects": [effect._asdict() for effect in plan.effects()]}
        printing.print_json(records.plan_record(plan.action, applied, plan, plan.skipped) | extra)
        return
    for group, start, end in plan.runs():
        say(f"{one_line(group.title)} ({end - start:,})")
        printing.print_changes(plan[index] for index in range(start, end))
    printing.print_skipped("Skipped", plan.skipped)
    for effect in plan.effects():
        say(f"{effect.label}: {one_line(effect.text)}")
    for warning in warnings:
        warn(f"note: {warning}")
    if outcome and applied:
        say(f"{outcome.summary} `ebbscope undo` takes it back.")
    elif len(plan):
        say(f"This is a preview of {counted(len(plan), 'change')}. Add --apply to make them.")
    else:
        say("Nothing to change.")


def _report(outcome: Outcome, as_json: bool) -> None:
    warnings = outcome.warnings
    if outcome.skipped and outcome.direction == "undo":
        warnings += (f"`ebbscope undo STORE --step {outcome.step}` tries the refused items again.",)
    if as_json:
        record = records.plan_record(outcome.action, outcome.count > 0, outcome.changes(), outcome.skipped)
        printing.print_json(record | {"warnings": warnings, "direction": outcome.direction, "step": outcome.step})
        return
    printing.print_changes(outcome.changes())
    printing.print_skipped("Refused", outcome.skipped)
    say(outcome.summary)
    for warning in warnings:
        warn(f"note: {warning}")


def show_history(session: Session, arguments: Namespace, progress: Progress) -> None:
    steps = session.history().steps
    if arguments.json:
        printing.print_json({"steps": map(records.step_record, steps)})
        return
    for step in steps:
        say(f"{step.number:>4}  {date_and_time(step.at):<23} {step.title}: {step.outcome}")
    if not steps:
        say("No action has been applied to this store.")


HANDLERS: dict[str, Callable[[Session, Namespace, Progress], None]] = {
    "list": list_items,
    "show": show_items,
    "history": show_history,
    "undo": lambda session, arguments, progress: _report(session.undo(progress, arguments.step), arguments.json),
    "redo": lambda session, arguments, progress: _report(session.redo(progress), arguments.json),
    **dict.fromkeys(ACTIONS, run_action),
}
