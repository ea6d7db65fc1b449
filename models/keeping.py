"""An item that the user has looked at and kept stays out of review until a date."""

from dataclasses import replace

import numpy as np

from . import instants
from .arrays import Mask
from .errors import EbbscopeError
from .formats.base import Action, Option, Request, Store
from .item_marks import item_mark_edit, marked_items
from .marks import Mark, Marks
from .plan import CHOSEN, Change, Group, Plan, Skipped
from .snapshot import Snapshot
from .wording import date

MARK = "kept"
USUAL_DAYS = 90
KEEP = Action(
    "keep",
    "Leave it as it is, and out of review for a while.",
    options=(Option("until", "When review asks again: a date, or an offset", f"+{USUAL_DAYS}d"),),
)


def kept_rows(snapshot: Snapshot, marks: Marks, at: int) -> Mask:
    kept = np.zeros(len(snapshot), np.bool_)
    kept[snapshot.rows_named(name for name, mark in marked_items(marks, MARK).items() if mark.data > at)] = True
    return kept


def plan_keep(store: Store, snapshot: Snapshot, marks: Marks, request: Request) -> Plan:
    if request.rows is None:
        return request.nothing_due()
    until, earlier = instants.parse_when(request.options["until"], request.at), marked_items(marks, MARK)
    if until < request.at - instants.YEAR:
        raise EbbscopeError(f"{date(until)} is long past. Give a date ahead, or “now” to review the items again.")
    group, due = Group(f"Keep, and leave out of review until {date(until)}"), snapshot.moment(request.at).due
    labels = zip(request.rows.tolist(), store.labels(snapshot, request.rows), strict=True)
    named = {(snapshot.kind[row], label.id): (row, label) for row, label in labels}
    changes, rows, skipped = [], [], []
    for name, (row, label) in named.items():
        old = earlier.get(name)
        if not label.id:
            skipped.append(Skipped(label.id, label.text, "It has left the store."))
            continue
        is_due = "prune" in due and due["prune"][row]
        reason = "It is still due to be pruned: pin or promote it to prevent that." if is_due else CHOSEN
        before, after = {"next_review": date(old.data) if old else "now"}, {"next_review": date(until)}
        edit = item_mark_edit(MARK, name, old, Mark(request.at, until))
        changes.append((group, Change(label.id, name[0], label.text, reason, before, after, [edit])))
        rows.append(row)
    return replace(
        Plan.of(request.action, request.at, changes, snapshot.keys[np.array(rows, np.int64)]), skipped=skipped
    )
