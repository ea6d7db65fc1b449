"""A pin keeps an item out of bulk actions and, where its format has a way, safe from the agent."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core.arrays import Ints, in_pages
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Change, Group, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted
from ebbscope.models.formats.common.interface import Action, Label, PinEdits, Request
from ebbscope.models.formats.common.item_marks import PIN_MARK, ItemStamp
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.marks import Mark, Marks

from .marked_items import MarkedItems

PIN = Action("pin", "Keep it out of bulk actions and, where the store has a way, safe from the agent.")
UNPIN = Action("unpin", "Let it fade, and be pruned, as before it was pinned.")
_GROUPS = {
    (True, True): Group("Pin, and protect from the agent"),
    (True, False): Group("Pin in Ebbscope only"),
    (False, True): Group("Unpin, and let the agent manage it again"),
    (False, False): Group("Unpin"),
}
_IN_VAIN = Group("Pin, though the agent will still prune these")


def with_pins(store: Store, snapshot: Snapshot, marks: Marks) -> Snapshot:
    """Adds Ebbscope's pins to those that the store itself holds."""
    pins = MarkedItems(marks, PIN_MARK)
    if not pins.saved:
        return snapshot
    pinned = snapshot.pinned.copy()
    pinned[pins.rows(store, snapshot, list(pins.saved))] = True
    return replace(snapshot, pins=pinned)


class PinPlanner:
    """Plans a pin or an unpin: Ebbscope's own mark, and any edits that make the agent respect it."""

    def __init__(self, store: Store, snapshot: Snapshot, marks: Marks, request: Request) -> None:
        self._store = store
        self._snapshot = snapshot
        self._request = request
        self._is_pinning = request.action == PIN.name
        self._pins = MarkedItems(marks, PIN_MARK)
        self._changes: list[tuple[Group, Change]] = []
        self._rows: list[int] = []
        self._named: set[Name] = set()
        self._skipped: list[Skipped] = []

    def plan(self, progress: Progress) -> Plan:
        request = self._request
        if request.rows is None:
            return request.nothing_due()
        for number, rows in enumerate(in_pages(np.sort(request.rows), PAGE_ROWS)):
            progress.report(number * PAGE_ROWS, len(request.rows))
            self._add(rows)
        plan = Plan.of(request.action, request.at, self._changes, self._snapshot.keys[np.array(self._rows, np.int64)])
        if in_vain := sum(group == _IN_VAIN for group, _ in self._changes):
            warning = f"A pin does not stop the agent from pruning {counted(in_vain, 'item')} here. Each says why."
            plan = replace(plan, warnings=(warning,))
        return replace(plan, skipped=self._skipped, read_back=self._store.agent_may_overwrite)

    def _refusal(self, row: int, label: Label) -> str:
        if not label.id:
            return "It has left the store."
        if (self._snapshot.kind[row], label.id) in self._named:
            return "Another item has its id, and the two share one pin."
        if not self._is_pinning:
            return "" if self._snapshot.pinned[row] else "It is not pinned."
        if self._snapshot.pinned[row]:
            return "It is pinned already."
        return "It is pruned. Restore it first." if self._snapshot.pruned[row] else ""

    def _store_edits(self, rows: Ints, names: Sequence[Name]) -> Sequence[PinEdits]:
        if self._snapshot.read_only:
            return [PinEdits()] * len(rows)
        if self._is_pinning:
            return self._store.plan_pin(self._snapshot, rows, self._request.at)
        kept = [self._pins.saved[name].data if name in self._pins.saved else None for name in names]
        return self._store.plan_unpin(self._snapshot, rows, self._request.at, kept)

    def _add(self, page: Ints) -> None:
        accepted: dict[int, Label] = {}
        for row, label in zip(page.tolist(), self._store.labels(self._snapshot, page), strict=True):
            if reason := self._refusal(row, label):
                self._skipped.append(Skipped(label.id, label.text, reason))
            else:
                accepted[row] = label
                self._named.add((self._snapshot.kind[row], label.id))
        names = [(self._snapshot.kind[row], label.id) for row, label in accepted.items()]
        if not self._is_pinning:
            names = self._pins.saved_names(self._store, self._snapshot, dict(zip(accepted, names, strict=True)))
        all_edits = self._store_edits(np.array(list(accepted), np.int64), names)
        for (row, label), name, in_store in zip(accepted.items(), names, all_edits, strict=True):
            new = Mark(self._request.at, in_store.kept) if self._is_pinning else None
            edits = [*in_store.edits, *self._pins.edits(name, new, ItemStamp.of(self._snapshot, row, label))]
            if not edits:
                self._skipped.append(
                    Skipped(label.id, label.text, in_store.reason or "The agent itself has pinned it.")
                )
                continue
            usual = "Bulk actions will skip it." if self._is_pinning else "Bulk actions will include it again."
            reason = f"{usual} {in_store.reason}".strip()
            before = {"pin": not self._is_pinning, **in_store.before}
            after = {"pin": self._is_pinning, **in_store.after}
            change = Change(label.id, self._snapshot.kind[row], label.text, reason, before, after, edits)
            group = _IN_VAIN if in_store.is_in_vain else _GROUPS[self._is_pinning, bool(in_store.edits)]
            self._changes.append((group, change))
            self._rows.append(row)
