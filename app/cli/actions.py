"""The commands that change a store: its actions, undo and redo."""

import json
import math
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from ebbscope.app.export.records import Record
from ebbscope.app.services.actions import ActionRequest, plan_action, repeat, was_all_refused
from ebbscope.app.services.planner import OWN_ACTIONS, no_such_action
from ebbscope.app.services.session import Session
from ebbscope.app.services.step_items import positions_of, step_to
from ebbscope.models.changes.outcome import Direction, Outcome
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change, Effect, Flag, Plan, Report, Skipped, describe_counts, in_listed_pages
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_effects import NO_EFFECTS, described_effects
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.interface import ACTIONS

from .change_list import print_changes
from .command import add_apply, add_query, add_time, on_store
from .options import add_options, given_options
from .store_access import read_with_warnings, time_of
from .terminal import print_json, print_warning, say, say_fitted, shown_id, warn


def run_action(session: Session, arguments: Namespace, progress: Progress) -> None:
    request = ActionRequest(arguments.command, arguments.ids, arguments.query, given_options(arguments))
    at = time_of(arguments)
    read_with_warnings(session, at, progress)
    if (seconds := getattr(arguments, "every", None)) is not None:
        for outcome in repeat(session, request, seconds, progress, print_warning):
            _print_pass(outcome, arguments.json)
        return
    plan = plan_action(session, request, at, progress, print_warning)
    apply_and_print(session, plan, arguments, progress, request.chooses_items)
    if arguments.apply and session.action(plan.action) is None:
        raise EbbscopeError(f"{no_such_action(plan.action, None)} Nothing was changed.")


def _print_pass(outcome: Outcome, as_json: bool) -> None:
    at = instants.iso(instants.now(), "seconds")
    if as_json:
        line = json.dumps({"at": at, "action": outcome.action, "items": outcome.count, "step": outcome.step})
    else:
        line = f"{at}  {outcome.summary if outcome.count else 'Nothing to change.'}"
    print(line, flush=True)


def _flagged(plan: Plan, flag: Flag) -> Plan:
    return plan.only(np.isin(plan.keys, flag.keys))


def apply_and_print(
    session: Session, plan: Plan, arguments: Namespace, progress: Progress, items_were_chosen: bool = True
) -> None:
    """Applies a plan if --apply was given, and prints it. It is then an error if every item was skipped."""
    report, effects = plan.report(), plan.effects()
    outcome = session.apply(plan, progress) if arguments.apply else None
    _print_plan(plan, report, effects, outcome, arguments)
    if outcome and was_all_refused(session, plan, items_were_chosen):
        first = plan.skipped[0]
        raise EbbscopeError(
            f"Nothing was changed, because every item was skipped. {shown_id(first.id)}: {first.reason}"
        )


def _plan_record(action: str, applied: bool, changes: Iterable[Change], skipped: Iterable[Skipped]) -> Record:
    shown = ("id", "kind", "text", "reason", "before", "after")
    return {
        "action": action,
        "applied": applied,
        "changes": ({name: getattr(change, name) for name in shown} for change in changes),
        "skipped": (item._asdict() for item in skipped),
    }


def _print_skipped(title: str, skipped: Sequence[Skipped]) -> None:
    if skipped:
        say(f"{title} ({len(skipped):,})")
    for item in skipped:
        say(f"  {shown_id(item.id)}  {one_line(item.text, 60)}: {item.reason}")


def _print_effects(effects: Sequence[Effect]) -> None:
    for heading, text in described_effects(effects):
        say_fitted(f"{heading}: {one_line(text)}")


def _how_to_undo(arguments: Namespace) -> str:
    return f"`ebbscope undo {shlex.quote(arguments.store)} --all-stores`" if arguments.all_stores else "`ebbscope undo`"


def _print_plan(
    plan: Plan, report: Report | None, effects: Sequence[Effect], outcome: Outcome | None, arguments: Namespace
) -> None:
    applied, warnings = bool(outcome and outcome.count), (*plan.warnings, *(outcome.warnings if outcome else ()))
    if arguments.json:
        extra: Record = {"warnings": warnings, "effects": [effect._asdict() for effect in effects]}
        extra["flags"] = [
            {"title": flag.title, "ids": [change.id for change in _flagged(plan, flag)]} for flag in plan.flags
        ]
        extra |= {"report": dict(report.record)} if report else {}
        print_json(_plan_record(plan.action, applied, plan, plan.skipped) | extra)
        return
    for group, start, end in plan.runs():
        say(f"{one_line(group.title)} ({end - start:,})")
        print_changes(plan.listed(start, end))
    _print_skipped("Skipped", plan.skipped)
    _print_effects(effects)
    if plan.find_effects and len(plan) and not effects:
        say(NO_EFFECTS)
    for line in report.lines if report else ():
        say(line)
    for flag in plan.flags:
        flagged = _flagged(plan, flag)
        some = one_line(" ".join(note_id(change.id) for change in islice(flagged, 20)), 200)
        warn(f"warning: this includes {counted(len(flagged), 'item')} {flag.title}: {some}")
    for warning in warnings:
        warn(f"note: {warning}")
    if outcome and applied:
        say(f"{outcome.summary} {_how_to_undo(arguments)} takes it back.")
    elif len(plan):
        kinds = f": {describe_counts(plan.counts()).lower()}" if plan.is_joined else ""
        say(f"This is a preview of {counted(len(plan), 'change')}{kinds}. Add --apply to go ahead.")
    else:
        say("Nothing to change.")


def _print_undo_or_redo(outcome: Outcome, as_json: bool) -> None:
    warnings, is_refused = outcome.warnings, bool(outcome.skipped) and not outcome.count
    if outcome.owner:
        warnings += (f"The step is in the history of {outcome.owner}.",)
    elif is_refused and outcome.direction == "undo":
        warnings += ("`ebbscope history STORE` lists the steps, and `undo --step N` takes back an earlier one.",)
    elif outcome.skipped:
        warnings += (f"`ebbscope {outcome.direction} STORE --step {outcome.step}` tries the refused items again.",)
    if as_json:
        record = _plan_record(outcome.action, outcome.count > 0, outcome.changes(), outcome.skipped)
        record["effects"] = [effect._asdict() for effect in outcome.effects]
        print_json(record | {"warnings": warnings, "direction": outcome.direction, "step": outcome.step})
    else:
        print_changes(in_listed_pages(outcome.changes()))
        _print_skipped("Refused", outcome.skipped)
        _print_effects(outcome.effects)
        if not is_refused:
            say(outcome.summary)
        for warning in warnings:
            warn(f"note: {warning}")
    if is_refused:
        raise EbbscopeError(outcome.summary)


def _run_undo_or_redo(direction: Direction, session: Session, arguments: Namespace, progress: Progress) -> None:
    run = session.undo if direction == "undo" else session.redo
    if arguments.ids:
        session.snapshot(progress)
        step = step_to(direction, session, arguments.step)
        outcome = run(progress, step.number, step.owner, positions_of(session, step, arguments.ids, direction))
    else:
        outcome = run(progress, arguments.step)
    _print_undo_or_redo(outcome, arguments.json)


def _declare_action(name: str, parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        metavar="ID",
        nargs="*",
        help="an item's id, or 4 or more characters that start its hash; with no id or --query, all that is due",
    )
    add_query(parser)
    add_time(parser)
    add_apply(parser)
    add_options(parser, name)


def _usage_error(arguments: Namespace) -> str:
    every = getattr(arguments, "every", None)
    is_wrong = every is not None and (not 0 < every < math.inf or arguments.at or arguments.ids)
    return "--every needs a number of seconds above 0, and cannot be used with --at or ids" if is_wrong else ""


def _declare_undo_or_redo(verb: str, parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="*", help=f"{verb} only these items of the step, and leave the rest")
    parser.add_argument(
        "--step", type=int, metavar="N", help=f"{verb} this step instead; `ebbscope history` lists the numbers"
    )


COMMANDS = {
    **{
        name: on_store(run_action, partial(_declare_action, name), _usage_error)
        for name in (*ACTIONS, *OWN_ACTIONS, "edit", "consolidate", "move-up", "relink")
    },
    "undo": on_store(partial(_run_undo_or_redo, "undo"), partial(_declare_undo_or_redo, "undo")),
    "redo": on_store(partial(_run_undo_or_redo, "redo"), partial(_declare_undo_or_redo, "redo")),
}
