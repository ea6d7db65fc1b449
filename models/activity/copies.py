"""The copy from which an item that the agent deletes can be brought back: the edits that would delete it now."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import (
    MARKS_TARGET,
    Edit,
    LinksEdit,
    RecordEdit,
    RowEdit,
    dump_exactly,
    edit_from_list,
    edit_to_list,
    load_exactly,
)
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.plan import Change, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import Format, Request
from ebbscope.models.formats.common.store import Store


class ItemCopy(NamedTuple):
    """The edits that delete one item, and where it was."""

    edits: Sequence[Edit]
    row: int
    """Items return in the order of their rows, so that each finds the one that it followed."""
    status: str
    owner: str

    def packed(self) -> bytes:
        return zlib.compress(dump_exactly([list(map(edit_to_list, self.edits)), *self[1:]]).encode(), 1)

    @classmethod
    def unpacked(cls, content: bytes | None) -> "ItemCopy | None":
        """None if there is no copy, or if it is damaged."""
        try:
            edits, *place = load_exactly(zlib.decompress(content or b"").decode())
        except zlib.error:
            return None
        return cls(list(map(edit_from_list, edits)), *place)


def _removes(edit: Edit) -> bool:
    if isinstance(edit, RecordEdit):
        return not edit.new.strip()
    return isinstance(edit, LinksEdit) or edit.new is None


def _deletions(edits: Sequence[Edit]) -> list[Edit]:
    """A prune may also update something, or save a copy. The agent's deletion has done neither."""
    return [edit for edit in edits if edit.target != MARKS_TARGET and _removes(edit)]


def _plan_prune(
    store_format: Format, store: Store, snapshot: Snapshot, rows: Ints, at: int, progress: Progress
) -> Plan:
    prune = store_format.action("prune")
    if prune is None or prune.name not in store.planners:
        return Plan.of("prune", at, ())
    options = {option.name: option.default for option in prune.options}
    return store.plan(snapshot, Request(prune.name, at, rows, options), progress)


def copies_of(
    store_format: Format, store: Store, snapshot: Snapshot, rows: Ints, at: int, progress: Progress
) -> dict[int, ItemCopy]:
    """By row. It takes the edits from the format's own prune, so it holds just what that can put back."""
    found: dict[int, list[Edit]] = {}
    rowless: dict[int, Change] = {}
    try:
        plan = _plan_prune(store_format, store, snapshot, rows, at, progress)
        for row, group, change in zip(snapshot.rows_of(plan.keys).tolist(), plan.group_of, plan, strict=True):
            edits = _deletions(change.edits)
            has_row = any(isinstance(edit, RowEdit) for edit in edits)
            if not has_row:
                rowless[row] = change
            if edits and (has_row or plan.groups[group].deletes):
                found[row] = edits
        for row, deletion in store.row_deletions(snapshot, rowless).items():
            found[row] = [*_deletions(rowless[row].edits), deletion]
    except Cancelled:
        raise
    except EbbscopeError:  # A prune would fail now, so there is nothing that a revert could reverse.
        return {}
    return {
        row: ItemCopy(edits, row, snapshot.status[row], snapshot.owners[row] if snapshot.owners else "")
        for row, edits in found.items()
    }
