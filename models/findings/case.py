"""One store at one moment, with what the checks share."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..arrays import NO_ROWS, Ints, Mask, in_pages
from ..backends.base import PAGE_ROWS
from ..finding import Mend
from ..formats.base import Format, Label, Request, Store
from ..plan import Intent
from ..progress import Progress
from ..secrets import always_masked
from ..snapshot import Snapshot
from ..wording import one_line


def quoted(text: str, most: int = 80) -> str:
    """Masked for good, since a finding outlasts a reveal, and its words go into the journal."""
    return f"“{one_line(always_masked(text, most * 4), most)}”"


def rows_in(groups: Iterable[Ints]) -> Ints:
    return np.concatenate([NO_ROWS, *groups])


class Case:
    def __init__(self, store_format: Format, store: Store, snapshot: Snapshot, at: int, progress: Progress) -> None:
        self.format = store_format
        self.store = store
        self.snapshot = snapshot
        self.moment = snapshot.moment(at)
        self.at = at
        self.progress = progress
        self.live: Mask = ~snapshot.pruned

    @cached_property
    def protected(self) -> Mask:
        """Never pruned as a copy, or as the older side of a conflict."""
        return self.snapshot.pinned | self.snapshot.status.matching(*self.format.in_force)

    def labels(self, rows: Ints) -> dict[int, Label]:
        found: dict[int, Label] = {}
        for page in in_pages(np.unique(rows), PAGE_ROWS):
            self.progress.check()
            found.update(zip(page.tolist(), self.store.labels(self.snapshot, page), strict=True))
        return found

    def quotes(self, rows: Ints) -> dict[int, str]:
        return {row: quoted(f"{it.lead}: {it.text}" if it.lead else it.text) for row, it in self.labels(rows).items()}

    def fitting(self, name: str, rows: Ints) -> Mask:
        """Those of the rows that the action would change. Only the format's planner can tell."""
        action, rows = self.format.action(name), np.unique(rows[~self.snapshot.pinned[rows]])
        if action is None or self.snapshot.read_only or not len(rows):
            return np.zeros(len(self.snapshot), np.bool_)
        request = Request(name, self.at, rows, {option.name: option.default for option in action.options})
        return np.isin(self.snapshot.keys, self.store.plan(self.snapshot, request, self.progress).keys)

    def mend(self, title: str, action: str, rows: Ints, reason: str, keeps: Ints = NO_ROWS) -> Mend | None:
        keys = self.snapshot.keys
        return Mend(title, (Intent(action, keys[rows]),), reason, keys[keeps]) if len(rows) else None
