"""The loop that turns a request into a plan. A format only says what happens to one item, or to a page of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, groupby
from operator import not_
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask
from ebbscope.models.core.compressed_list import LONG_TEXT, CompressedList
from ebbscope.models.core.page_size import PageSize, in_batches, total_length
from ebbscope.models.core.plan import CHOSEN, Change, Group, ListedChanges, ListingMaker, Plan, Skipped, in_listed_pages
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot

from .interface import Item, Request

LEFT_THE_STORE = Skipped("", "", "An item has left the store.")


class Skip(Exception):
    """Raised by `plan_item` to leave an item out of the plan. Its message tells the user why."""


class PlannedPage(NamedTuple):
    """What an action does to a page of items."""

    skip_reasons: Sequence[str]
    """For each item, why it is left out, or an empty string."""
    change: Callable[[int], Change]
    """Makes the change of the item at a place in the page. It is called on demand, so it must not read the store."""
    groups: Sequence[Group] = ()
    """For each item, its group. If this is empty, `Planner.group` is asked."""
    listed: Callable[[Ints], ListedChanges] | None = None
    """Gives what a list shows of the changes at those places, more quickly than `change` can."""


def first_match(*cases: tuple[Mask, str]) -> list[str]:
    """Makes `PlannedPage.skip_reasons`: for each item, the text of the first mask that has it, or an empty string."""
    texts = [*(text for _, text in cases), ""]
    codes = np.select([rows for rows, _ in cases], range(len(cases)), len(cases))
    return [texts[code] for code in codes.tolist()]


def is_planned(skip_reasons: Sequence[str]) -> Mask:
    return np.frombuffer(bytearray(map(not_, skip_reasons)), np.bool_)


def _values_of(item: Item) -> Iterable[object]:
    return item.data.values() if isinstance(item.data, dict) else (item.text,)


def compressed_if_long(items: Sequence[Item]) -> Sequence[Item]:
    """For a `PlannedPage.change` that needs the whole rows of a database, and so keeps them as long as the plan."""
    length = total_length(chain.from_iterable(map(_values_of, items)))
    return CompressedList(items) if length > LONG_TEXT * len(items) else items


class Planner:
    """Plans one request. A subclass defines `plan_item`, or `plan_page` where a plan can have very many items."""

    deletes = False
    """The action removes items from the store, so the preview warns of it."""
    nothing_due = ""
    """What to tell the user if no item was chosen and none is due."""
    page_rows = PAGE_ROWS

    def __init__(self, reader: Any, snapshot: Snapshot, request: Request) -> None:
        self.reader = reader
        self.snapshot = snapshot
        self.request = request
        self.skipped: list[Skipped] = []
        self.warnings: list[str] = []
        self._changes: list[Callable[[int], Change]] = []
        self._listings: list[Callable[[Ints], ListedChanges] | None] = []
        self._places: list[Ints] = []
        self._keys = [NO_ROWS]
        self._group_of: list[int] = []
        self._groups: dict[Group, int] = {}
        self._done = self._total = 0
        self.set_up()

    def set_up(self) -> None:
        """Where a subclass sets its own attributes."""

    def plan_item(self, item: Item) -> Change:
        """Returns what happens to one item, or raises `Skip`."""
        raise NotImplementedError

    def plan_page(self, items: Sequence[Item]) -> PlannedPage:
        """The items are all of one kind, and have just been read from the store."""
        reasons, changes = [""] * len(items), {}
        for place, item in enumerate(items):
            try:
                changes[place] = self.plan_item(item)
            except Skip as skip:
                reasons[place] = str(skip)
        return PlannedPage(reasons, changes.__getitem__)

    def finish(self, plan: Plan) -> Plan:
        """Adds what spans items: warnings, effects, a report or a check before the first write."""
        return plan

    def due_rows(self) -> Ints | None:
        """What the action covers when no item is chosen. None if it needs chosen items."""
        due = self.snapshot.state_at(self.request.at).due.get(self.request.action)
        return None if due is None else np.flatnonzero(due)

    def ordered(self, rows: Ints) -> Ints:
        """The rows to plan, in order. Groups that delete come last all the same."""
        return np.sort(rows)

    def columns(self, kind: str) -> Sequence[str] | None:
        """The columns of a database that the action needs. None fetches all."""
        return None

    def items(self, rows: Ints) -> Iterable[Item]:
        """Reads a page of items of one kind. An action that needs more than `columns` can read them itself."""
        items: Iterable[Item] = self.reader.items(self.snapshot, rows, self.columns(self.snapshot.kind[rows[0]]))
        return items

    def skip_reason(self, item: Item) -> str:
        """Why an item is left out before it is planned, if it is."""
        is_pruned = self.snapshot.pruned[item.row]
        if self.request.action == "restore":
            return "" if is_pruned else "It is not pruned."
        if self.request.action == "prune" and is_pruned:
            return "It is pruned already."
        return "It is deleted. Restore it first." if item.is_copy else ""

    def group(self, item: Item) -> Group:
        """The heading under which the preview lists an item."""
        return Group(self.request.action.capitalize(), deletes=self.deletes)

    def warn_once(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def reason(self, if_due: str) -> str:
        """The reason of a change: the user's choice, or else the rule that made the item due."""
        return if_due if self.request.rows is None else CHOSEN

    def add(self, keys: Ints, page: PlannedPage) -> None:
        """Adds changes to the plan. A subclass calls it for changes to things that are not among the planned rows."""
        planned = is_planned(page.skip_reasons)
        for group, run in groupby(compress(page.groups, planned.tolist())):
            self._group_of += [self._groups.setdefault(group, len(self._groups))] * len(list(run))
        self._places.append(np.flatnonzero(planned))
        self._keys.append(keys[self._places[-1]])
        self._changes.append(page.change)
        self._listings.append(page.listed)

    def plan(self, progress: Progress) -> Plan:
        request = self.request
        rows = self.due_rows() if request.rows is None else request.rows
        if rows is None:
            return request.nothing_due()
        self._total = len(rows := self.ordered(rows))
        for of_one_kind in np.split(rows, np.flatnonzero(np.diff(self.snapshot.kind.codes[rows])) + 1):
            if len(of_one_kind):
                self.plan_rows(of_one_kind, progress)
        plan = self.assemble()
        if request.rows is None and not len(plan) and self.nothing_due:
            self.warnings.insert(0, self.nothing_due)
        return self.finish(replace(plan, skipped=self.skipped, warnings=tuple(self.warnings)))

    def plan_rows(self, rows: Ints, progress: Progress) -> None:
        """Reads and plans items of one kind. A subclass that reads them by column does so here, and calls `add`."""
        for found in in_batches(self._read(rows, progress), self.page_rows, _values_of):
            self._plan_items(found)

    def advance(self, count: int, progress: Progress) -> None:
        progress.report(self._done, self._total)
        self._done += count

    def _read(self, rows: Ints, progress: Progress) -> Iterator[Item]:
        size = PageSize()
        for page in size.pages(rows):
            self.advance(len(page), progress)
            found = list(self.items(page))
            size.adjust(chain.from_iterable(map(_values_of, found)))
            self.skipped += [LEFT_THE_STORE] * (len(page) - len(found))
            yield from found

    def _plan_items(self, found: Sequence[Item]) -> None:
        reasons = [item.problem or self.skip_reason(item) for item in found]
        self._skip(found, reasons)
        if items := [item for item, reason in zip(found, reasons, strict=True) if not reason]:
            page = self.plan_page(items)
            self._skip(items, page.skip_reasons)
            keys = self.snapshot.keys[[item.row for item in items]]
            self.add(keys, page._replace(groups=page.groups or list(map(self.group, items))))

    def _skip(self, items: Sequence[Item], reasons: Sequence[str]) -> None:
        self.skipped += [Skipped(item.id, item.text, why) for item, why in zip(items, reasons, strict=True) if why]

    def assemble(self) -> Plan:
        """The plan of the changes that have been added so far."""
        changes, listings, places = self._changes, self._listings, np.concatenate([NO_ROWS, *self._places])
        page_of = np.repeat(np.arange(len(changes), dtype=np.int32), [len(page) for page in self._places])

        def make_change(index: int) -> Change:
            return changes[int(page_of[index])](int(places[index]))

        def list_changes(indexes: Ints) -> Iterator[ListedChanges]:
            for run in filter(len, np.split(indexes, np.flatnonzero(np.diff(page_of[indexes])) + 1)):
                listed = listings[page_of[run[0]]]
                yield from [listed(places[run])] if listed else in_listed_pages(map(make_change, run.tolist()))

        maker, group_of = ListingMaker(make_change, list_changes), np.array(self._group_of, np.int64)
        keys = np.concatenate(self._keys)
        return Plan.grouped(self.request.action, self.request.at, maker, keys, group_of, list(self._groups))
