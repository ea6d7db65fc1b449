"""Turns an intent into a plan: checks its options, leaves out pinned and kept items, and flags risky ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ebbscope.models.changes.keep import KEEP, plan_keep, with_keeps
from ebbscope.models.changes.pins import PIN, UNPIN, PinPlanner, with_pins
from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask
from ebbscope.models.core.errors import Conflict, EbbscopeError, UsageError
from ebbscope.models.core.plan import Effect, Flag, Intent, OptionValue, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_effects import prompt_effects
from ebbscope.models.core.secrets import require_unmasked
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, deadline, listed
from ebbscope.models.findings.rewrites import REWRITES, plan_rewrite
from ebbscope.models.formats.common.interface import Action, Format, Request
from ebbscope.models.formats.common.item_marks import labelled
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.marks import Marks

OWN_ACTIONS = {action.name: action for action in (PIN, UNPIN, KEEP)}
"""Every store has these, because Ebbscope keeps the record."""
_COVER_PINNED = ("restore", *OWN_ACTIONS)


def action_of(store_format: Format, name: str) -> Action | None:
    return store_format.action(name) or OWN_ACTIONS.get(name) or REWRITES.get(name)


def no_such_action(name: str, snapshot: Snapshot | None) -> str:
    """Says that a store lacks an action. If it is read-only, the reason may explain how to add the action."""
    return f"This store has no {name}. {'' if snapshot is None else snapshot.read_only}".strip()


def _complete(action: Action, given: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Checks the options that were given, and adds the defaults of the others."""
    known = {option.name: option for option in action.options}
    for name, value in given.items():
        if name not in known:
            others = f" It has: {', '.join(known)}." if known else ""
            raise UsageError(f"The {action.name} of this store has no option --{name}.{others}")
        if isinstance(value, float) and isinstance(known[name].default, bool | str):
            raise UsageError(f"--{name} takes no number.")
        if isinstance(value, str):
            require_unmasked(value)
        if isinstance(value, float) and not 0 <= value <= known[name].most:
            raise EbbscopeError(f"--{name} must be between 0 and {known[name].most:g}.")
        if known[name].choices and value not in known[name].choices:
            raise EbbscopeError(f"--{name} must be {' or '.join(known[name].choices)}.")
    defaults = {} if action.on_one_item else {name: option.default for name, option in known.items()}
    return defaults | dict(given)


def _can_harm(action: Action) -> bool:
    is_form = action.is_form and not action.only_for_fixes
    return not (action.covers_pinned or is_form or action.name in _COVER_PINNED)


def spares_protected(action: Action, keys: Ints | None, is_bulk: bool | None) -> bool:
    """Whether this is a bulk action that can do harm, and so leaves out `Snapshot.protected`."""
    return _can_harm(action) and (keys is None or len(keys) > 1 if is_bulk is None else is_bulk)


class Protected(Skipped):
    """An item that a bulk action leaves out because it is pinned, kept or shared."""


class ActionPlanner:
    """Plans actions on one snapshot, with the rules that hold for every format."""

    def __init__(self, store_format: Format, store: Store, marks: Marks, snapshot: Snapshot, at: int) -> None:
        self._format = store_format
        self._store = store
        self._marks = marks
        self.snapshot = snapshot
        self._at = at

    def plan(self, intent: Intent, progress: Progress, is_bulk: bool | None = None, within: Ints | None = None) -> Plan:
        """Unless `is_bulk` says otherwise, anything but a single chosen item is a bulk action.

        With `within`, what is due is taken only from the items with those keys.
        """
        name, keys, snapshot = intent.action, intent.keys, self.snapshot
        action = action_of(self._format, name)
        if action is None or action.clock_only:
            why = action.summary if action else no_such_action(name, snapshot)
            return Plan.empty(name, self._at, why)
        if action.on_one_item and (keys is None or len(keys) != 1):
            raise EbbscopeError(f"Choose one item to {name}.")
        options, protected = _complete(action, intent.options), snapshot.protected(self._at)
        can_harm, spares = _can_harm(action), spares_protected(action, keys, is_bulk)
        rows, notes = (None, []) if keys is None else self._chosen_rows(action, keys, intent.options)
        spared = NO_ROWS
        # In a comparison, each item's own store decides whether it can change a shared file.
        if rows is not None and (spares or (snapshot.owners and not self._store.member_addresses)):
            left_out = (protected if spares else snapshot.shared)[rows]
            rows, spared = rows[~left_out], rows[left_out]
        plan = self._make(Request(name, self._at, rows, options), progress)
        if keys is None and within is not None:
            plan = self._only_within(plan, within)
        if can_harm and (reached := self._among(plan, protected)).any():
            if spares:
                spared, plan = np.union1d(spared, snapshot.rows_of(plan.keys[reached])), plan.only(~reached)
            else:
                mark = "pinned" if self._among(plan, snapshot.pinned).any() else "kept"
                notes.append(f"It is {mark}, which only keeps it out of bulk actions.")
        skipped = [*plan.skipped, *self._as_protected(spared)] if len(spared) else plan.skipped
        plan = self._refusing_newly_protected(plan) if spares else plan
        warnings = (*plan.warnings, *notes, *self._about_secrets(plan))
        plan = replace(plan, skipped=skipped, warnings=warnings, flags=self._flags(plan))
        return self.with_prompt_effects(plan)

    def with_prompt_effects(self, plan: Plan) -> Plan:
        """Adds what enters and leaves the prompt to the plan's own effects."""

        def find_effects(ticked: Plan) -> list[Effect]:
            after = self._store.prompts_after(self.snapshot, ticked) if len(ticked) else None
            before = self._store.prompts_at(self.snapshot, self._at)
            effects = prompt_effects(before.reworded_by(ticked), after) if after else []
            return list(dict.fromkeys([*effects, *(plan.find_effects(ticked) if plan.find_effects else ())]))

        return replace(plan, find_effects=find_effects) if self._format.has_prompt else plan

    def _chosen_rows(self, action: Action, keys: Ints, given: Mapping[str, OptionValue]) -> tuple[Ints, list[str]]:
        """Returns the chosen items that pass every selector that was given, and notes about the others."""
        rows, notes = self.snapshot.rows_found(keys), []
        if gone := len(keys) - len(rows):
            notes.append(f"{counted(gone, 'chosen item')} left the store.")
        names = [option.name for option in action.options if option.only_when_due and option.name in given]
        if names:
            passes = self.snapshot.selected_by(action.name, {name: given[name] for name in names}, self._at)[rows]
            if left_out := int((~passes).sum()):
                flags = listed([f"--{name}" for name in names])
                notes.append(f"Left out by {flags}: {left_out:,} of the chosen items.")
            rows = rows[passes]
        return rows, notes

    def _only_within(self, plan: Plan, keys: Ints) -> Plan:
        snapshot, skipped = self.snapshot, plan.skipped
        named = snapshot.rows_named((kind, item.id) for item in skipped for kind in snapshot.kind.labels)
        rows = named[np.isin(snapshot.keys[named], keys)]
        wanted = {label.id for _, _, label in labelled(self._store, snapshot, rows)}
        return replace(plan.only(np.isin(plan.keys, keys)), skipped=[item for item in skipped if item.id in wanted])

    def _refusing_newly_protected(self, plan: Plan) -> Plan:
        """Keeps and most pins are not in the store, so no edit notices one that is made after the preview."""

        def verify(ticked: Plan) -> None:
            if plan.verify:
                plan.verify(ticked)
            latest = with_keeps(self._store, with_pins(self._store, self.snapshot, self._marks), self._marks)
            if self._among(ticked, latest.protected(self._at)).any():
                raise Conflict("One of the items has been pinned or kept since the preview. Nothing was changed.")

        return replace(plan, verify=verify)

    def _about_secrets(self, plan: Plan) -> list[str]:
        if plan.action != "prune" or not len(plan) or self._store.member_addresses:  # each compared store says it
            return []
        from ebbscope.models.findings.checks import leaks  # slow to import

        has_any = leaks.any_leaks(self._store, self.snapshot, self.snapshot.rows_found(plan.keys))
        return [leaks.prune_warning(self._format)] if has_any else []

    def _make(self, request: Request, progress: Progress) -> Plan:
        if self._store.member_addresses:
            return self._store.plan(self.snapshot, request, progress)
        if request.action in (PIN.name, UNPIN.name):
            return PinPlanner(self._store, self.snapshot, self._marks, request).plan(progress)
        if request.action == KEEP.name:
            return plan_keep(self._store, self.snapshot, self._marks, request)
        if request.action in REWRITES:
            return plan_rewrite(self._format, self._store, self.snapshot, request, progress)
        return self._store.plan(self.snapshot, request, progress)

    def _among(self, plan: Plan, rows: Mask) -> Mask:
        """Returns which changes of a plan are to those rows."""
        return np.isin(plan.keys, self.snapshot.keys[rows])

    def _as_protected(self, rows: Ints) -> Sequence[Skipped]:
        pinned, kept_until, owners = self.snapshot.pinned, self.snapshot.kept_until, self.snapshot.owners

        def reason(row: int) -> str:
            if owners and owners[row]:
                return f"Other projects share its file. Choose it alone, or open {owners[row]} to change several."
            if pinned[row] or kept_until is None:
                return "It is pinned."
            return f"It is kept until {deadline(int(kept_until[row]))}."

        return [
            Protected(label.id, label.text, reason(row)) for row, _, label in labelled(self._store, self.snapshot, rows)
        ]

    def _flags(self, plan: Plan) -> tuple[Flag, ...]:
        if not len(plan):
            return ()
        risks = [risk for risk in self.snapshot.risks(self._at) if risk.action == plan.action]
        rows = self.snapshot.rows_of(plan.keys) if risks else NO_ROWS
        flags = (Flag(risk.title, plan.keys[(rows >= 0) & risk.rows[rows]]) for risk in risks if risk.rows.any())
        return tuple(flag for flag in flags if len(flag.keys))
