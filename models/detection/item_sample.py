"""A few of a store's items, by which the store is recognised later. It holds their ids, and none of their text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ebbscope.models.core import ids, secrets
from ebbscope.models.core.arrays import NO_ROWS, Ints, evenly_sampled
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.item_marks import ItemStamp, labelled
from ebbscope.models.formats.common.store import Store

SAMPLE_SIZE = 32
_MAX_REWORDED_ALONE = 2
"""If more items than this are reworded and none is unchanged, it may be another store with the same ids."""


class SampledItem(NamedTuple):
    """What is noted about one item of the sample."""

    kind: str
    id: str
    created: int
    text_checksum: int
    is_deleted: bool = False
    """Ebbscope has deleted it. It counts as found if it is back, and is left out of the count if it is not."""


class Comparison(NamedTuple):
    """What has become of the sampled items. Items that have been pruned since count for neither side."""

    unchanged: list[SampledItem]
    reworded: int
    missing: int

    @property
    def share(self) -> float | None:
        """How much of the sample is in the store. None if the sample says nothing."""
        trusts_reworded = self.unchanged or self.reworded <= _MAX_REWORDED_ALONE
        found = len(self.unchanged) + (self.reworded if trusts_reworded else 0)
        total = len(self.unchanged) + self.reworded + self.missing
        return found / total if total else None

    @property
    def has_nothing_in_common(self) -> bool:
        return self.missing > 0 and not self.unchanged and not self.reworded


def take_sample(store: Store, snapshot: Snapshot, deleting: Ints = NO_ROWS) -> list[SampledItem]:
    """Spread evenly over the items that are not pruned. `deleting` has the keys of items that are about to go."""
    live, is_deleted = ~(snapshot.pruned | snapshot.shared), np.isin(snapshot.keys, deleting)
    parts = (evenly_sampled(np.flatnonzero(live & part), SAMPLE_SIZE) for part in (~is_deleted, is_deleted))
    sample = [
        SampledItem(*name, *ItemStamp.of(snapshot, row, label), bool(is_deleted[row]))
        for row, name, label in labelled(store, snapshot, np.concatenate(list(parts)))
        if not secrets.find(label.id)
    ]
    can_be_found = {item.id for item in compare(sample, store, snapshot).unchanged}  # a damaged id may lead nowhere
    sample = [item for item in sample if item.id in can_be_found]
    # With only deleted items, the sample would claim that the store has been emptied.
    return [] if (live & ~is_deleted).any() and all(item.is_deleted for item in sample) else sample


def compare(sample: Sequence[SampledItem], store: Store, snapshot: Snapshot) -> Comparison:
    """An item counts as unchanged if it has the same text, or an id that no other store would have by chance."""
    rows = snapshot.rows_named((item.kind, item.id) for item in sample)
    present = {label.id: (row, ItemStamp.of(snapshot, row, label)) for row, _, label in labelled(store, snapshot, rows)}
    unchanged, reworded, missing = [], 0, 0
    for item in sample:
        if item.id not in present:
            missing += not item.is_deleted
            continue
        row, stamp = present[item.id]
        if snapshot.pruned[row]:  # it may be listed from Ebbscope's own copy
            continue
        if stamp.text_checksum == item.text_checksum or ids.ends_in_hash(item.id):
            unchanged.append(SampledItem(item.kind, item.id, *stamp))
        elif item.is_deleted:
            continue
        elif not ids.is_number(item.id) or stamp.may_be(ItemStamp(item.created, item.text_checksum)):
            reworded += 1
        else:
            missing += 1
    # A format may answer an id that has changed, as memcode's do, with the item that now has another.
    renamed = len(present.keys() - {item.id for item in sample})
    return Comparison(unchanged, reworded + renamed, max(missing - renamed, 0))
