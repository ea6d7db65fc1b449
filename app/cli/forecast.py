"""`ebbscope forecast`: what becomes due each week, also under other parameters."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from ebbscope.app.export.records import Record
from ebbscope.app.services.searches import rows_matching
from ebbscope.app.services.session import Session
from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Ints, in_pages
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, date, one_line
from ebbscope.models.forecast.due_by_week import (
    NOW,
    WEEK,
    YEAR_WEEKS,
    Comparison,
    Forecast,
    can_become_due,
    compare,
    forecast,
)
from ebbscope.models.forecast.parameters import bounds, changed_values, range_of, read_values, with_unit

from .command import add_query, add_time, on_store
from .store_access import read_with_warnings, time_of
from .terminal import print_json, print_warning, say, say_fitted, shown_id

MAX_WEEKS = 520
_BAR_WIDTH = 24
_MAX_DIFFERENCES_SHOWN = 20
_SIGNS = "#+-*"


def show_forecast(session: Session, arguments: Namespace, progress: Progress) -> None:
    at = time_of(arguments)
    if at + arguments.weeks * WEEK > instants.LATEST:
        raise EbbscopeError("The forecast would end after the year 9999. Give an earlier time, or fewer weeks.")
    snapshot = read_with_warnings(session, at, progress)
    values = changed_values(snapshot.parameters(), read_values(snapshot.parameters(), arguments.set))
    query = (arguments.query or "").strip()
    chosen = (
        rows_matching(session, snapshot, snapshot.state_at(at), query, progress, print_warning, only_shows=True)
        if query
        else None
    )
    comparison = compare(
        forecast(snapshot, at, arguments.weeks, chosen, progress),
        forecast(snapshot.what_if(values), at, arguments.weeks, chosen, progress) if values else None,
    )
    if arguments.json:
        print_json(_record(session, snapshot, values, comparison))
    elif not can_become_due(session.format):
        say(f"Nothing becomes due: the format {session.format.name} has no rule for pruning, promoting or demoting.")
    else:
        say(comparison.summary)
        _print_chart(comparison)
        _print_differences(session, snapshot, comparison)
        _print_parameters(snapshot, values)


def _side_record(side: Forecast, outcomes: list[str]) -> Record:
    def due(period: int) -> dict[str, int]:
        return {outcome: side.count(outcome, period) for outcome in outcomes}

    weeks = [{"start": instants.iso(side.start + week * WEEK), "due": due(week + 1)} for week in range(side.weeks)]
    return {"now": due(NOW), "weeks": weeks, "total": {outcome: side.total(outcome) for outcome in outcomes}}


def _fate_record(side: Forecast | None, row: int) -> Record | None:
    at = instants.iso_or_none(int(side.when[row])) if side else None
    return {"outcome": side.what[row], "at": at} if side and at else None


def _item_records(session: Session, snapshot: Snapshot, comparison: Comparison) -> Iterator[Record]:
    first = np.minimum.reduce([side.when for side in comparison.sides])
    rows, differs = np.flatnonzero(first <= comparison.real.end), np.zeros(len(snapshot), np.bool_)
    differs[comparison.differing] = True
    for page in in_pages(rows[np.argsort(first[rows], kind="stable")], PAGE_ROWS):
        for row, label in zip(page.tolist(), session.store.labels(snapshot, page), strict=True):
            yield {
                "id": label.id,
                "kind": snapshot.kind[row],
                "text": label.text,
                "real": _fate_record(comparison.real, row),
                "what_if": _fate_record(comparison.what_if, row),
                "differs": bool(differs[row]),
            }


def _record(session: Session, snapshot: Snapshot, values: Mapping[str, float], comparison: Comparison) -> Record:
    real, what_if, outcomes = comparison.real, comparison.what_if, comparison.outcomes
    parameters = [
        {
            "name": parameter.name,
            "label": parameter.label,
            "unit": parameter.unit,
            "real": parameter.value,
            "value": values.get(parameter.name, parameter.value),
        }
        | dict(zip(("least", "most"), bounds(parameter), strict=True))
        for parameter in snapshot.parameters()
    ]
    return {
        "format": session.format.name,
        "at": instants.iso(real.start),
        "until": instants.iso(real.end),
        "warnings": snapshot.problems,
        "summary": comparison.summary,
        "constants": parameters,
        "real": _side_record(real, outcomes),
        "what_if": what_if and _side_record(what_if, outcomes),
        "items": _item_records(session, snapshot, comparison),
    }


def _print_chart(comparison: Comparison) -> None:
    """What is due now gets no bar, since that would often be far longer than those of the weeks."""
    sides, outcomes, start = comparison.sides, comparison.outcomes, comparison.real.start
    if not outcomes:
        return
    signs = {outcome: _SIGNS[place % len(_SIGNS)] for place, outcome in enumerate(outcomes)}
    totals: list[Ints] = [sum(side.counts.values(), np.zeros(side.weeks + 1, np.int64)) for side in sides]
    scale = min(1.0, _BAR_WIDTH / max(1, *(int(total[1:].max()) for total in totals)))
    now = [
        ", ".join(f"{side.count(outcome, NOW):,} to {outcome}" for outcome in outcomes if side.count(outcome, NOW))
        for side in sides
    ]
    width = max(_BAR_WIDTH + len(outcomes), len(now[0]))

    def line(title: str, cells: list[tuple[str, str]]) -> None:
        say((f"{title:<12}" + "".join(f"{count:>10}  {bar:<{width}}" for count, bar in cells)).rstrip())

    def bar(side: Forecast, week: int) -> str:
        return "".join(signs[outcome] * int(np.ceil(side.count(outcome, week) * scale)) for outcome in outcomes)

    say()
    line("WEEK FROM", [(title, "") for title in (("REAL", "WHAT IF") if comparison.what_if else ("DUE",))])
    line("due now", [(f"{total[NOW]:,}", text) for total, text in zip(totals, now, strict=True)])
    for has_any, run in groupby(range(1, sides[0].weeks + 1), lambda week: any(total[week] for total in totals)):
        weeks = list(run)
        for week in weeks if has_any or len(weeks) == 1 else ():
            cells = [(f"{total[week]:,}", bar(side, week)) for side, total in zip(sides, totals, strict=True)]
            line(f"{date(start + (week - 1) * WEEK):>11}", cells)
        if not has_any and len(weeks) > 1:
            say(f"{'':<14}(none for {len(weeks)} weeks)")
    if drawn := [
        outcome for outcome in outcomes if any(side.total(outcome) > side.count(outcome, NOW) for side in sides)
    ]:
        say(" " * 24 + "   ".join(f"{signs[outcome]} to {outcome}" for outcome in drawn))


def _print_differences(session: Session, snapshot: Snapshot, comparison: Comparison) -> None:
    real, what_if, differing = comparison
    if what_if is None or not len(differing):
        return
    rows = differing[:_MAX_DIFFERENCES_SHOWN]
    say(f"\nThe forecast differs for {counted(len(differing), 'item')}:\n  {'REAL':<21}{'WHAT IF':<21}ID, TEXT")
    for row, label in zip(rows.tolist(), session.store.labels(snapshot, rows), strict=True):
        say_fitted(f"  {real.fate(row):<21}{what_if.fate(row):<21}{shown_id(label.id)}  {one_line(label.text)}")
    if len(differing) > len(rows):
        say(f"  … and {len(differing) - len(rows):,} more, which --json lists.")


def _print_parameters(snapshot: Snapshot, values: Mapping[str, float]) -> None:
    if parameters := snapshot.parameters():
        say("\nParameters, which --set NAME=VALUE changes for a comparison:")
    for parameter in parameters:
        shown = with_unit(parameter, values.get(parameter.name, parameter.value))
        if parameter.name in values:
            shown = f"{parameter.value:g} → {shown}"
        width = max(len(other.name) for other in parameters)
        say(f"  {parameter.name:<{width}}  {shown:<24} {parameter.label}, {range_of(parameter)}")


def _declare(parser: ArgumentParser) -> None:
    add_time(parser)
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="compare with another value of one of the agent's parameters; can be repeated",
    )
    parser.add_argument(
        "--weeks", metavar="N", type=int, default=YEAR_WEEKS, help="how many weeks to look ahead (default: 52)"
    )
    add_query(parser)


def _usage_error(arguments: Namespace) -> str:
    if not 1 <= arguments.weeks <= MAX_WEEKS:
        return f"--weeks must be between 1 and {MAX_WEEKS}"
    return "" if all("=" in setting for setting in arguments.set) else "--set takes NAME=VALUE"


COMMANDS = {"forecast": on_store(show_forecast, _declare, _usage_error)}
