"""Updates the weights that memcode stores, and brings back statuses that it has lost. The decay command does both."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import Row
from ebbscope.models.core.plan import Change, Group, Plan
from ebbscope.models.core.snapshot import item_keys
from ebbscope.models.core.wording import counted, number
from ebbscope.models.formats.common.planner import PlannedPage, Skip

from . import pins, rule_files
from .actions import carried_over, demotion_warning, own_path
from .constants import CONFIRMED, DEMOTED, IN_FORCE, LESSON, PINNED, PREFERENCE, PRUNED
from .draft import Draft
from .items import Rule, Stored
from .planner import MemcodePlanner, Summary


class Decay(MemcodePlanner):
    """Brings rules up to date. With none chosen it covers them all, and drops the rows that belong to no item."""

    nothing_due = "Every stored weight is up to date."

    def due_rows(self) -> Ints:
        return np.arange(len(self.assembly.rules))

    @property
    def _repairs(self) -> bool:
        return not self.request.options.get("weights-only")

    def _is_moved(self, rule: Rule) -> bool:
        return rule.own.recorded_path in self.assembly.contents.foreign_paths

    def _needs_repair(self, rule: Rule) -> bool:
        has_former_row = any(stored.row for stored in rule.former)
        return bool(rule.lost_decision or rule.needs_protection or self._is_moved(rule) or has_former_row)

    def change_rule(self, draft: Draft, rule: Rule, weight: float) -> Summary:
        if not self._repairs and self._needs_repair(rule):
            raise Skip("Run Relink first, which also writes its weight.")
        return _RuleUpdate(draft, rule, weight).plan(self._is_moved(rule), bool(self.request.options.get("rerank")))

    def group_of(self, change: Change) -> Group:
        return Group(f"{change.kind.capitalize()}s: {'relink' if 'status' in change.after else 'update the weight'}")

    def _drop(self, row: Row) -> Change:
        draft = self.new_draft()
        draft.drop_row(row)
        reason = "No signal leads to this id any more, so memcode would drop the row at its next start."
        before, after = {"status": str(row["status"])}, {"status": "deleted"}
        return Change(str(row["id"]), "row", str(row.get("text")), reason, before, after, draft.edits)

    def assemble(self) -> Plan:
        if self.request.rows is None and self._repairs:
            in_use = {stored.id for rule in self.assembly.rules for stored in (rule.own, *rule.former)}
            changes = [self._drop(row) for row_id, row in self.assembly.contents.rows.items() if row_id not in in_use]
            groups = [Group("Rows of no item: delete", deletes=True)] * len(changes)
            keys = item_keys("row", [change.id for change in changes])
            self.add(keys, PlannedPage([""] * len(changes), changes.__getitem__, groups))
        return super().assemble()

    def finish(self, plan: Plan) -> Plan:
        return super().finish(replace(plan, skipped=[]) if self.request.rows is None else plan)

    def warnings_for(self, plan: Plan) -> Iterator[str]:
        yield from super().warnings_for(plan)
        if self.request.action == "decay" and not self.request.options["rerank"]:
            yield "Stored weights do not affect the agent: memcode recomputes them, and ranks by the rule files."
        if not self._repairs and (count := sum(map(self._needs_repair, self.assembly.rules))):
            yield f"This leaves out {counted(count, 'item')} with a broken link. Run Relink for that."


class Relink(Decay):
    """Does the same for only those rules that are no longer linked to their status, file or pin."""

    nothing_due = "No link needs repair."

    def change_rule(self, draft: Draft, rule: Rule, weight: float) -> Summary:
        moving_pin = self.new_draft()
        moving_pin.carry_pin(rule)
        if not (moving_pin.edits or self._needs_repair(rule) or rule.id in self.assembly.contents.unreadable_rows):
            raise Skip("Its links are in order.")
        return super().change_rule(draft, rule, weight)


class _RuleUpdate:
    """Collects the edits and reasons of a decay for one rule."""

    def __init__(self, draft: Draft, rule: Rule, weight: float) -> None:
        self._draft = draft
        self._rule = rule
        self._weight = weight
        self._status = rule.memcode_status
        self._path = rule.own.row["confirmed_path"] if rule.own.row else None
        self._files = {file.path: file for file in rule.own.files}
        self._before: dict[str, str | float | None] = {}
        self._after: dict[str, str | float | None] = {}
        self._reasons: list[str] = []

    def _note(self, name: str, before: str | float | None, after: str | float | None) -> None:
        self._before[name], self._after[name] = before, after

    def _move_files(self, source: Stored, is_protected: bool) -> None:
        self._files = {}
        for file in source.files:
            path = own_path(self._rule, file.path, is_protected)
            if path != file.path and path not in self._files:
                self._draft.set_file(file.path, None)
            self._files.setdefault(path, file)

    def _point_at_own_file(self) -> None:
        has_file = self._files and self._status in IN_FORCE
        self._path = self._draft.absolute(next(iter(self._files))) if has_file else None

    def _relink(self, old: Stored) -> None:
        rule, draft = self._rule, self._draft
        self._status = old.inherited_status
        protects = rule.is_pinned and self._status in IN_FORCE
        if protects and rule.family is PREFERENCE:
            self._status = PINNED
        self._move_files(old, protects)
        self._point_at_own_file()
        marker = rule_files.PERMANENT_MARKER if protects and rule.family is LESSON else old.marker
        if marker is not None:
            draft.set_file(rule_files.marker_path(old.id), None)
            draft.set_file(rule_files.marker_path(rule.id), marker)
        if old is not rule.own:
            draft.remember(rule, {"status": PINNED} if self._status == PINNED else carried_over(rule, old))
        shown = PRUNED if old.chosen_status == PRUNED and self._status == DEMOTED else self._status
        self._note("status", rule.status, shown)
        when = "until memcode lost its row" if old is rule.own else f"under its former id {old.id}"
        self._reasons.append(f"Relinked: it was {shown} {when}.")
        if rule.family is PREFERENCE and self._status == CONFIRMED and rule.is_contested:
            self._reasons.append(demotion_warning(rule))

    def _protect(self) -> None:
        rule = self._rule
        if rule.family is PREFERENCE:
            self._status = PINNED
            self._draft.remember(rule, {"status": PINNED})
        else:
            pins.protect(self._draft, rule)
            self._files = {}  # This step renames the file, so its weight is written by the next decay.
        self._note("status", rule.status, PINNED)
        self._reasons.append("You pinned it, and now memcode cannot demote it.")

    def _write_files(self, reranks: bool) -> None:
        weight = self._weight
        for path, file in self._files.items():
            if reranks and file.text and math.isfinite(weight) and f"{file.weight:.2f}" != f"{weight:.2f}":
                self._draft.set_file(path, rule_files.with_weight(file.content, weight))
                self._note("file_weight", file.weight, round(weight, 2))
            else:
                self._draft.set_file(path, file.content)
        if "file_weight" in self._after:
            self._reasons.append(f"Its rule file now ranks by today's weight, {number(weight)}.")

    def plan(self, is_moved: bool, reranks: bool) -> Summary:
        rule, draft = self._rule, self._draft
        if old := rule.lost_decision:
            self._relink(old)
        elif rule.needs_protection:
            self._protect()
        if is_moved:
            self._point_at_own_file()
            self._reasons.append(f"Its row no longer points into another project, at {rule.own.recorded_path}.")
        self._write_files(reranks)
        draft.carry_pin(rule)
        for stored in rule.former:
            if stored.row:
                draft.drop_row(stored.row)
        if rule.family is PREFERENCE:
            draft.set_row(rule, self._weight, self._status, self._path)
            old_weight = rule.own.row["weight"] if rule.own.row else None
            self._note("stored_weight", old_weight if isinstance(old_weight, float) else None, self._weight)
        if not draft.edits:
            raise Skip("It is up to date." if rule.family is PREFERENCE else "memcode stores no weight for a lesson.")
        default_reason = "Today's weight replaces the stored one." if rule.own.row else "memcode has no row for it yet."
        default_reason = default_reason if rule.family is PREFERENCE else "Its pin moves to its new id."
        return Summary(" ".join(self._reasons) or default_reason, self._before, self._after)
