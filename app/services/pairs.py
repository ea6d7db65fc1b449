"""The pairs that a person must decide on, with what each side says."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.ids import Name
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import cut
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.findings.context import rows_in
from ebbscope.models.findings.dismissals import Entry
from ebbscope.models.findings.other_fields import OtherFields, other_fields_of, read_whole
from ebbscope.models.findings.results import CheckResults
from ebbscope.models.formats.common.item_marks import labelled
from ebbscope.models.formats.common.store import Store

from .fix_guards import current_rows

_MAX_COMPARED = 500


class Side(NamedTuple):
    """One item of a pair, as it was when it was read."""

    key: int
    name: Name
    lead: str
    parts: tuple[str, ...]
    """The values that make up its text, unmasked."""
    other_fields: OtherFields
    """What else a person wrote in it."""
    created: int
    seen: int
    strength: float
    protection: str
    """"pinned" or "kept" if a review must leave it alone, or else empty."""
    is_shared: bool
    """Other projects share its file, so a review leaves it alone."""
    copies: tuple["Side", ...] = ()
    """The other items on its side of the finding that hold just the same. They are pruned with it."""

    @property
    def with_copies(self) -> tuple["Side", ...]:
        return self, *self.copies

    @property
    def content(self) -> tuple[str, list[list[str]], OtherFields]:
        """What copies have in common. Case is ignored, but `other_fields` has the capitals that carry meaning."""
        return self.lead, [part.casefold().split() for part in self.parts], self.other_fields

    @property
    def start(self) -> str:
        """The start of its text."""
        return cut("\n".join(self.parts), _MAX_COMPARED)


class Pair(NamedTuple):
    """A finding with its two sides. The older one is on the left."""

    id: str
    """It changes with either text, so that a choice holds only for what the user saw."""
    heading: str
    entry: Entry
    left: Side
    right: Side


def read_sides(store: Store, snapshot: Snapshot, keys: Ints, at: int, progress: Progress) -> dict[int, Side]:
    """Reads those items by key, without any that is pruned, superseded or gone."""
    rows = current_rows(snapshot, np.unique(keys))
    labels = {row: (name, label.lead) for row, name, label in labelled(store, snapshot, rows)}
    protections = {"pinned": snapshot.pinned, "kept": snapshot.kept(at)}
    strengths = snapshot.state_at(at).strength
    sides = (
        Side(
            int(snapshot.keys[row]),
            *labels[row],
            tuple(filter(None, whole.text)),
            other_fields_of(whole),
            int(snapshot.created[row]),
            int(snapshot.seen[row]),
            float(strengths[row]),
            next((name for name, rows in protections.items() if rows[row]), ""),
            bool(snapshot.shared[row]),
        )
        for row, whole in read_whole(store, snapshot, rows, progress)
        if row in labels
    )
    return {side.key: side for side in sides}


def pair_id(left: Side, right: Side) -> str:
    return hashlib.sha256(ascii([(side.name, side.parts) for side in (left, right)]).encode()).hexdigest()[:24]


def _likeness(pair: Pair) -> float:
    from rapidfuzz import fuzz  # slow to import, and every window imports this module

    return pair.entry.finding.similarity or fuzz.ratio(pair.left.start, pair.right.start) / 100


def open_pairs(entries: Sequence[Entry]) -> list[Entry]:
    from ebbscope.models.findings.similar.sides import is_pair_to_decide  # brings the checks

    return [entry for entry in entries if not entry.is_dismissed and is_pair_to_decide(entry.finding)]


def _shown_side(items: Sequence[Side]) -> Side:
    """The first item stands for its copies. Any other item of that side is left for the next check to raise."""
    first, *rest = items
    free = (item for item in rest if not (item.protection or item.is_shared))
    return first._replace(copies=tuple(item for item in free if item.content == first.content))


def read_pairs(store: Store, snapshot: Snapshot, results: CheckResults, at: int, progress: Progress) -> list[Pair]:
    """Returns the likeliest first: what a check warns of, and then the rest by how alike the two sides are."""
    entries, pairs = open_pairs(results.entries), []
    sides = read_sides(store, snapshot, rows_in(entry.finding.keys for entry in entries), at, progress)
    for entry in entries:
        halves = np.split(entry.finding.keys, [entry.finding.first_side or 1])
        if all(found := [[sides[key] for key in half.tolist() if key in sides] for half in halves]):
            left, right = sorted(map(_shown_side, found), key=lambda side: (side.created, side.name))
            pairs.append(Pair(pair_id(left, right), results.titles[entry.finding.code], entry, left, right))
    return sorted(pairs, key=lambda pair: (pair.entry.finding.severity == "info", -_likeness(pair), pair.id))
