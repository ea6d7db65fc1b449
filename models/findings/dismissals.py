"""Dismisses and reopens findings. A dismissed finding is shown again when it gains an item."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ebbscope.models.core import ids
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import dump_exactly
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Change, Group, Plan
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.item_marks import ItemStamp, labelled, may_be_same_item
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.marks import Mark, Marks, mark_edit

from .context import rows_in

MARK = "dismissed-finding"
DISMISS, REOPEN = "dismiss", "reopen"


class Entry(NamedTuple):
    """A finding, and whether the user has dismissed it."""

    finding: Finding
    dismissals: tuple[str, ...] = ()
    """The ids of the marks that dismiss it."""

    @property
    def is_dismissed(self) -> bool:
        return bool(self.dismissals)


def _items(store: Store, snapshot: Snapshot, rows: Ints) -> dict[int, tuple[Name, ItemStamp]]:
    """Maps each item's key to its name, which is what a dismissal saves."""
    return {
        int(snapshot.keys[row]): (name, ItemStamp.of(snapshot, row, label))
        for row, name, label in labelled(store, snapshot, np.unique(rows))
    }


def _items_of(store: Store, snapshot: Snapshot, findings: Sequence[Finding]) -> list[list[tuple[Name, ItemStamp]]]:
    keys = rows_in(finding.keys for finding in findings)
    items = _items(store, snapshot, snapshot.rows_found(keys))
    return [[items[key] for key in finding.keys.tolist() if key in items] for finding in findings]


def names_of(store: Store, snapshot: Snapshot, findings: Sequence[Finding]) -> list[list[Name]]:
    return [[name for name, _ in items] for items in _items_of(store, snapshot, findings)]


def id_of(finding: Finding, names: Iterable[Name]) -> str:
    return hashlib.sha256(dump_exactly([finding.code, finding.subject, sorted(names)]).encode()).hexdigest()[:12]


def _covers(dismissal: Mark, covered: set[Name], items: Sequence[tuple[Name, ItemStamp]]) -> bool:
    """An item that merely reuses the integer id of a dismissed one is new to the finding."""
    stamps = dismissal.data.get("stamps", {})
    return all(
        name in covered and (not ids.is_number(name[1]) or may_be_same_item(stamps.get(name[1]), dismissal.at, stamp))
        for name, stamp in items
    )


def with_dismissals(store: Store, snapshot: Snapshot, marks: Marks, findings: Iterable[Finding]) -> list[Entry]:
    saved = dict(marks.each(MARK))
    if not saved:
        return list(map(Entry, findings))
    covered = {mark_id: {(kind, item) for kind, item in mark.data["items"]} for mark_id, mark in saved.items()}
    known = _items(store, snapshot, snapshot.rows_named(set().union(*covered.values())))
    holding: dict[tuple[str, str, Name | None], list[str]] = defaultdict(list)
    for mark_id, mark in saved.items():
        for name in (None, *covered[mark_id]):
            holding[mark.data["code"], mark.data["subject"], name].append(mark_id)

    def entry(finding: Finding) -> Entry:
        items = [known[key] for key in finding.keys.tolist() if key in known]
        if len(items) < len(finding.keys):
            return Entry(finding)
        likely = holding.get((finding.code, finding.subject, items[0][0] if items else None), ())
        return Entry(finding, tuple(key for key in likely if _covers(saved[key], covered[key], items)))

    return list(map(entry, findings))


def _change(finding: Finding, mark_id: str, old: Mark | None, new: Mark | None) -> Change:
    reason = "It is shown again if it gains an item." if new else "It is shown again."
    before, after = ({"finding": state} for state in (("open", "dismissed") if new else ("dismissed", "open")))
    return Change(mark_id, "finding", finding.title, reason, before, after, [mark_edit(MARK, mark_id, old, new)])


def plan_dismissal(store: Store, snapshot: Snapshot, marks: Marks, entries: Sequence[Entry], at: int) -> Plan:
    findings = [entry.finding for entry in entries if not entry.is_dismissed]
    saved, changes = dict(marks.each(MARK)), {}
    for finding, items in zip(findings, _items_of(store, snapshot, findings), strict=True):
        names = [name for name, _ in items]
        stamps = {item_id: stamp for (_, item_id), stamp in items if ids.is_number(item_id)}
        data = {"code": finding.code, "subject": finding.subject, "items": names, "stamps": stamps}
        mark_id = id_of(finding, names)
        if (old := saved.get(mark_id)) is None or not _covers(old, set(names), items):
            changes[mark_id] = Group("Dismiss"), _change(finding, mark_id, old, Mark(at, data))
    return Plan.of(DISMISS, at, list(changes.values()))


def plan_reopening(marks: Marks, entries: Sequence[Entry], at: int) -> Plan:
    saved = dict(marks.each(MARK))
    findings = {mark_id: entry.finding for entry in entries for mark_id in entry.dismissals if mark_id in saved}
    return Plan.of(
        REOPEN, at, [(Group("Reopen"), _change(finding, key, saved[key], None)) for key, finding in findings.items()]
    )
