"""An item that the user has looked at and kept stays out of review and of bulk actions until a date."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import CHOSEN, Change, Group, Plan, Skipped
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import deadline, utc_date
from ebbscope.models.formats.common.interface import Action, Option, Request
from ebbscope.models.formats.common.item_marks import ItemStamp
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.marks import Mark, Marks

from .marked_items import MarkedItems

MARK = "kept"
USUAL_DAYS = 90
_STILL_DUE = "It is due to be pruned. Ebbscope leaves it until then, but only a pin or a promotion stops the agent."
KEEP = Action(
    "keep",
    "Leave it out of review and of bulk actions until a date.",
    options=(Option("until", "Keep until: a date, or an offset", f"+{USUAL_DAYS}d"),),
)


def with_keeps(store: Store, snapshot: Snapshot, marks: Marks) -> Snapshot:
    """Adds the date until which each item is kept."""
    keeps = MarkedItems(marks, MARK)
    if not keeps.saved:
        return snapshot
    by_date: dict[int, list[Name]] = defaultdict(list)
    for name, mark in keeps.saved.items():
        by_date[mark.data].append(name)
    kept_until = np.full(len(snapshot), instants.NO_TIME)
    # In the order in which they were made, since an item that has changed its id may have two.
    for until, names in sorted(by_date.items(), key=lambda pair: max(keeps.saved[name].at for name in pair[1])):
        kept_until[keeps.rows(store, snapshot, names)] = until
    return replace(snapshot, kept_until=kept_until)


def plan_keep(store: Store, snapshot: Snapshot, marks: Marks, request: Request) -> Plan:
    if request.rows is None:
        return request.nothing_due()
    until, earlier = instants.parse_when(request.options["until"], request.at), MarkedItems(marks, MARK)
    if until < request.at - instants.YEAR:
        raise EbbscopeError(f"{deadline(until)} is long past. Give a date ahead, or “now” to review the items again.")
    group = Group(f"Keep, and leave out of review and bulk actions until {deadline(until)}")
    if until <= request.at:
        group = Group("Stop keeping, and include in reviews and bulk actions again", action="stop-keeping")
    due = snapshot.state_at(request.at).due
    labels = zip(request.rows.tolist(), store.labels(snapshot, request.rows), strict=True)
    named = {(snapshot.kind[row], label.id): (row, label) for row, label in labels}
    changes, rows, skipped = [], [], []
    for name, (row, label) in named.items():
        if not label.id:
            skipped.append(Skipped(label.id, label.text, "It has left the store."))
            continue
        is_due = until > request.at and "prune" in due and due["prune"][row]
        reason = _STILL_DUE if is_due else CHOSEN
        old = instants.NO_TIME if snapshot.kept_until is None else int(snapshot.kept_until[row])
        before = {"next_review": "now" if old == instants.NO_TIME else utc_date(old)}
        after = {"next_review": utc_date(until)}
        edits = earlier.edits(name, Mark(request.at, until), ItemStamp.of(snapshot, row, label))
        changes.append((group, Change(label.id, name[0], label.text, reason, before, after, edits)))
        rows.append(row)
    return replace(Plan.of(request.action, request.at, changes, snapshot.keys[rows]), skipped=skipped)
