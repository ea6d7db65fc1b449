"""The commands that only read: list, show and history."""

from argparse import ArgumentParser, Namespace

import numpy as np

from ...models import instants
from ...models.errors import EbbscopeError
from ...models.progress import Progress
from ...models.query import search
from ...models.snapshot import Snapshot
from ...models.wording import date_and_time
from ..session import Session
from . import printing, records
from .command import add_json, add_query, add_time, on_store
from .printing import say, warn


def clock_of(arguments: Namespace) -> int:
    return instants.parse_when("now" if arguments.at is None else arguments.at, instants.now())


def read_with_warnings(session: Session, at: int, progress: Progress) -> Snapshot:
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
    at = clock_of(arguments)
    snapshot = read_with_warnings(session, at, progress)
    moment, shown = snapshot.moment(at), np.ones(len(snapshot), np.bool_) if arguments.all else ~snapshot.pruned
    if arguments.query:
        shown &= search(session.store, snapshot, moment, arguments.query, progress)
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
    at = clock_of(arguments)
    snapshot = read_with_warnings(session, at, progress)
    moment, rows = snapshot.moment(at), session.rows_for(snapshot, arguments.ids)
    details = [session.store.detail(snapshot, row, moment) for row in rows.tolist()]
    if arguments.json:
        pairs = zip(records.item_records(session.store, snapshot, moment, rows), details, strict=True)
        items = (item | records.detail_record(detail) for item, detail in pairs)
        printing.print_json({"format": session.format.name, "at": instants.iso(at), "items": items})
    else:
        for detail in details:
            printing.print_detail(detail)


def show_history(session: Session, arguments: Namespace, progress: Progress) -> None:
    steps = session.history().steps
    if arguments.json:
        printing.print_json({"steps": map(records.step_record, steps)})
        return
    for step in steps:
        say(f"{step.number:>4}  {date_and_time(step.at):<23} {step.title}: {step.outcome}")
    if not steps:
        say("No action has been applied to this store.")


def _declare_list(parser: ArgumentParser) -> None:
    add_query(parser)
    add_time(parser)
    parser.add_argument("--all", action="store_true", help="include pruned items")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--csv", action="store_true", help="print CSV")


def _declare_show(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="an id, or a unique prefix of one")
    add_time(parser)
    add_json(parser)


COMMANDS = {
    "list": on_store(list_items, _declare_list),
    "show": on_store(show_items, _declare_show),
    "history": on_store(show_history, add_json),
}
