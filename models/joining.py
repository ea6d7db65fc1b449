"""Makes one step of several plans."""

from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import NO_ROWS
from .plan import Change, Effect, Flag, Plan


def _flags_of(plans: Sequence[Plan]) -> Iterator[Flag]:
    flags = [Flag(it.title, it.keys[np.isin(it.keys, plan.keys)]) for plan in plans for it in plan.flags]
    for title in dict.fromkeys(flag.title for flag in flags if len(flag.keys)):
        yield Flag(title, np.concatenate([flag.keys for flag in flags if flag.title == title]))


def joined(action: str, at: int, plans: Sequence[Plan]) -> Plan:
    """The plans must be for different items. Where they touch the same row all the same, a guard stops the step."""
    starts = np.cumsum([0, *map(len, plans)])
    first_groups = np.cumsum([0, *(len(plan.groups) for plan in plans)])

    def make_change(index: int) -> Change:
        part = int(np.searchsorted(starts, index, side="right")) - 1
        return plans[part][index - int(starts[part])]

    def parts_of(ticked: Plan) -> Iterator[Plan]:
        is_ticked = np.zeros(starts[-1], np.bool_)
        is_ticked[ticked.order] = True
        parts = (plan.only(is_ticked[start : start + len(plan)]) for plan, start in zip(plans, starts, strict=False))
        return filter(len, parts)

    def verify(ticked: Plan) -> None:
        for part in parts_of(ticked):
            if part.verify:
                part.verify(part)

    def find_effects(ticked: Plan) -> list[Effect]:
        return list(dict.fromkeys(effect for part in parts_of(ticked) for effect in part.effects()))

    group_of = [plan.group_of + first for plan, first in zip(plans, first_groups, strict=False)]
    return Plan(
        action,
        at,
        make_change,
        np.arange(starts[-1]),
        np.concatenate([NO_ROWS, *(plan.keys for plan in plans)]),
        np.concatenate([NO_ROWS, *group_of]),
        tuple(group for plan in plans for group in plan.groups),
        skipped=[item for plan in plans for item in plan.skipped],
        warnings=tuple(dict.fromkeys(warning for plan in plans for warning in plan.warnings)),
        flags=tuple(_flags_of(plans)),
        find_effects=find_effects,
        verify=verify,
        read_back=any(plan.read_back for plan in plans),
    )
