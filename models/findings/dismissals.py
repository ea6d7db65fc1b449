"""Findings that the user has set aside. One comes back when it gains an item."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, in_pages
from ..backends.base import PAGE_ROWS
from ..edits import dump_exactly
from ..finding import Finding
from ..formats.base import Store
from ..item_marks import Name
from ..marks import Mark, Marks, mark_edit
from ..plan import Change, Group, Plan
from ..snapshot import Snapshot

MARK = "dismissed-finding"
DISMISS, REOPEN = "dismiss", "reopen"


class Entry(NamedTuple):
    finding: Finding
    dismissals: tuple[str, ...] = ()
    """The marks that cover it."""

    @property
    def is_dismissed(self) -> bool:
        return bool(self.dismissals)


def _names(store: Store, snapshot: Snapshot, rows: Ints) -> dict[int, Name]:
    """By key. A key lasts for one process, and a name for good."""
    return {
        int(snapshot.keys[row]): (snapshot.kind[row], label.id)
        for page in in_pages(np.unique(rows[rows >= 0]), PAGE_ROWS)
        for row, label in zip(page.tolist(), store.labels(snapshot, page), strict=True)
    }


def names_of(store: Store, snapshot: Snapshot, findings: Sequence[Finding]) -> list[list[Name]]:
    keys = np.concatenate([np.empty(0, np.int64), *(finding.keys for finding in findings)])
    names = _names(store, snapshot, snapshot.rows_of(keys))
    return [[names[key] for key in finding.keys.tolist() if key in names] for finding in findings]


def id_of(finding: Finding, names: Iterable[Name]) -> str:
    return hashlib.sha256(dump_exactly([finding.code, finding.subject, sorted(names)]).encode()).hexdigest()[:12]


def with_dismissals(store: Store, snapshot: Snapshot, marks: Marks, findings: Iterable[Finding]) -> list[Entry]:
    saved = {mark_id: mark.data for mark_id, mark in marks.each(MARK)}
    covered = {mark_id: {(kind, item) for kind, item in data["items"]} for mark_id, data in saved.items()}
    names = _names(store, snapshot, snapshot.rows_named(set().union(*covered.values()))) if saved else {}
    holding: dict[tuple[str, str, Name | None], list[str]] = defaultdict(list)
    for mark_id, data in saved.items():
        for name in (None, *covered[mark_id]):
            holding[data["code"], data["subject"], name].append(mark_id)

    def entry(finding: Finding) -> Entry:
        items = [names.get(key, ("", "")) for key in finding.keys.tolist()] if saved else []
        likely = holding.get((finding.code, finding.subject, items[0] if items else None), ())
        return Entry(finding, tuple(mark_id for mark_id in likely if covered[mark_id].issuperset(items)))

    return list(map(entry, findings))


def _change(finding: Finding, mark_id: str, old: Mark | None, new: Mark | None) -> Change:
    reason = "It shows again if it gains an item." if new else "It counts again."
    states = ({"finding": "dismissed" if it else "open"} for it in (old, new))
    return Change(
        mark_id, "finding", finding.title, reason, next(states), next(states), [mark_edit(MARK, mark_id, old, new)]
    )


def plan_dismissal(store: Store, snapshot: Snapshot, marks: Marks, findings: Sequence[Finding], at: int) -> Plan:
    saved, changes = dict(marks.each(MARK)), {}
    for finding, names in zip(findings, names_of(store, snapshot, findings), strict=True):
        mark_id, data = id_of(finding, names), {"code": finding.code, "subject": finding.subject, "items": names}
        if mark_id not in saved:
            changes[mark_id] = Group("Dismiss"), _change(finding, mark_id, None, Mark(at, data))
    return Plan.of(DISMISS, at, list(changes.values()))


def plan_reopening(marks: Marks, entries: Sequence[Entry], at: int) -> Plan:
    saved: Mapping[str, Mark] = dict(marks.each(MARK))
    findings = {mark_id: entry.finding for entry in entries for mark_id in entry.dismissals if mark_id in saved}
    return Plan.of(REOPEN, at, [(Group("Reopen"), _change(it, key, saved[key], None)) for key, it in findings.items()])
