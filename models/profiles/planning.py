"""Turns a request into a plan, by the profile's recipe for the action."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Ints, in_pages
from ..formats.base import Request
from ..marks import Marks
from ..plan import CHOSEN, Change, Group, Plan, Skipped
from ..progress import Progress
from ..wording import number
from .calculation import truth
from .deleting import Deleter, deleted_marks, restoration
from .fetching import CHOSEN_ROWS
from .looking_up import labels
from .side_effects import side_effects
from .snapshot import ProfileSnapshot
from .source import Absent
from .updating import Update, Updater, update_edit
from .writing import Writing


class Planner:
    def __init__(self, snapshot: ProfileSnapshot, marks: Marks | None, request: Request) -> None:
        self._snapshot = snapshot
        self._marks = marks
        self._request = request
        self._recipe = snapshot.profile.recipes.get(request.action)
        self._changes: list[Callable[[], Change]] = []
        self._rows: list[int] = []
        self._refused: dict[int, str] = {}
        self._warnings: list[str] = []

    def plan(self, progress: Progress) -> Plan:
        request, recipe, snapshot = self._request, self._recipe, self._snapshot
        if request.rows is None and not (recipe and recipe.due):
            return request.nothing_due()
        try:
            writing = Writing(snapshot.source, recipe) if recipe else None
        except Absent as absent:
            return Plan.empty(request.action, request.at, f"This file is not fit for {request.action}. {absent.cause}")
        rows = self._restore_deleted(self._fitting(request.rows)) if request.rows is not None else None
        if writing:
            self._write(writing, rows, progress)
        elif rows is not None:
            self._refused |= dict.fromkeys(rows.tolist(), "The profile does not say how to restore it.")
        group = Group("Delete", deletes=True) if recipe and recipe.deletes else Group(request.action.capitalize())
        keys, changes = snapshot.keys[np.array(self._rows, np.int64)], self._changes
        plan = Plan.grouped(request.action, request.at, lambda it: changes[it](), keys, np.zeros_like(keys), [group])
        named = labels(snapshot, np.array(list(self._refused), np.int64))
        skipped = [Skipped(it.id, it.text, why) for it, why in zip(named, self._refused.values(), strict=True)]
        return replace(plan, skipped=skipped, warnings=tuple(self._warnings))

    def _fitting(self, rows: Ints) -> Ints:
        action = self._request.action
        fits = self._snapshot.fits(action)[rows]
        reasons = {"restore": "It is not pruned.", "prune": "It is pruned already."}
        self._refused |= dict.fromkeys(rows[~fits].tolist(), reasons.get(action, "It is pruned. Restore it first."))
        return rows[fits]

    def _restore_deleted(self, rows: Ints) -> Ints:
        """Returns the others."""
        snapshot = self._snapshot
        for row in rows[rows >= snapshot.first_deleted].tolist():
            self._add(row, partial(restoration, snapshot.source, snapshot.deleted[row - snapshot.first_deleted]))
        return rows[rows < snapshot.first_deleted]

    def _add(self, row: int, change: Callable[[], Change]) -> None:
        self._rows.append(row)
        self._changes.append(change)

    def _write(self, writing: Writing, rows: Ints | None, progress: Progress) -> None:
        snapshot, request, recipe = self._snapshot, self._request, writing.recipe
        updater, count = Updater(snapshot, writing, request.at, request.options), len(self._changes)
        if rows is None:
            due = truth(snapshot.sheet.with_constants(updater.constants).values([recipe.due], None, request.at)[0])
            rows = self._restore_deleted(np.flatnonzero(due & snapshot.fits(request.action)))
        deleter = Deleter(writing, deleted_marks(snapshot.source, self._marks), request.at) if recipe.deletes else None
        for page_number, page in enumerate(in_pages(np.sort(rows), CHOSEN_ROWS)):
            progress.report(page_number * CHOSEN_ROWS, len(rows))
            items = updater.fresh(page, only_due=request.rows is None)
            strengths = dict(zip(page.tolist(), snapshot.strengths(page, request.at).tolist(), strict=True))
            if deleter:
                for row, deletion in deleter.deletions(items, updater.refused):
                    self._add(row, partial(deletion, snapshot.status[row], self._reason(strengths[row])))
            else:
                for update in updater.updates(items):
                    self._add(update.row, partial(self._change, writing, update, strengths[update.row]))
        self._refused |= updater.refused
        if len(self._changes) > count:
            self._warnings += [*filter(None, [recipe.warning]), *side_effects(writing)]
            if (curve := snapshot.profile.curve) and curve.is_estimate and request.rows is None:
                self._warnings.append("What is due rests on an estimated strength, not on a rule of the host.")

    def _reason(self, strength: float) -> str:
        assert self._recipe is not None
        if self._request.rows is not None:
            return CHOSEN
        at = "" if np.isnan(strength) else f", at a strength of {number(float(strength))}"
        return f"It is among {self._recipe.action.unchosen}{at}."

    def _change(self, writing: Writing, update: Update, strength: float) -> Change:
        reason = self._reason(strength)
        edit = update_edit(writing, update.raw, dict(zip(writing.assignments, update.new, strict=True)))
        return Change(update.id, self._snapshot.profile.kind, update.text, reason, update.before, update.after, [edit])
