"""Keeps pinned items safe from the host, where the profile says how."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Ints, in_pages
from ..formats.base import Shield
from .fetching import CHOSEN_ROWS
from .looking_up import fetch_rows
from .snapshot import ProfileSnapshot
from .source import Absent
from .updating import Updater, briefly, update_edit
from .writing import Writing


def _writing(snapshot: ProfileSnapshot, action: str) -> Writing | None:
    recipe = snapshot.profile.recipes.get(action)
    try:
        return Writing(snapshot.source, recipe) if recipe else None
    except Absent:
        return None


def _by_recipe(snapshot: ProfileSnapshot, action: str, rows: Ints, at: int) -> dict[int, Shield]:
    if (writing := _writing(snapshot, action)) is None:
        return {}
    updater, shields = Updater(snapshot, writing, at, {}), {}
    reason = f"{writing.recipe.action.summary} {writing.recipe.warning}".strip()
    for page in in_pages(rows, CHOSEN_ROWS):
        for update in updater.updates(updater.fresh(page)):
            edit = update_edit(writing, update.raw, dict(zip(writing.assignments, update.new, strict=True)))
            shields[update.row] = Shield(
                reason, update.before, update.after, [edit], {"old": edit.old, "new": edit.new}
            )
    return shields | {row: Shield(why) for row, why in updater.refused.items()}


def shields(snapshot: ProfileSnapshot, rows: Ints, at: int) -> list[Shield]:
    found = _by_recipe(snapshot, "pin", rows, at)
    return [found.get(row, Shield()) for row in rows.tolist()]


def _reversed(snapshot: ProfileSnapshot, kept: dict[int, Any]) -> dict[int, Shield]:
    """For the rows that still hold what the pin wrote."""
    if (writing := _writing(snapshot, "pin")) is None:
        return {}
    lifted = {}
    for row, (_, *raw) in fetch_rows(snapshot, np.array(list(kept), np.int64), writing.raw_expressions()).items():
        old, new = kept[row]["old"], kept[row]["new"]
        if new.items() <= writing.row_of(raw).items():
            edit = update_edit(writing, raw, old)
            lifted[row] = Shield("What the pin changed is put back.", briefly(new), briefly(old), [edit])
    return lifted


def lift_shields(snapshot: ProfileSnapshot, rows: Ints, at: int, kept: Sequence[Any]) -> list[Shield]:
    written = {row: it for row, it in zip(rows.tolist(), kept, strict=True) if it}
    lifted = _reversed(snapshot, written)
    changed = [row for row in written if row not in lifted]
    left_alone = Shield("The host has changed what the pin wrote, so that is left as it is.")
    by_recipe = _by_recipe(snapshot, "unpin", np.array(changed, np.int64), at)
    lifted |= {row: replace(by_recipe.get(row, left_alone), kept=None) for row in changed}
    return [lifted.get(row, Shield()) for row in rows.tolist()]
