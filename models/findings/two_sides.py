"""Findings that set older items against newer ones, of which only a person can choose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding, Severity
from ebbscope.models.core.wording import counted, date

from .context import CheckContext, rows_in, sentences
from .other_fields import Cells

Pair = tuple[Ints, Ints]
"""The rows on each side. A side has several where an item has copies."""
INCONSISTENT = "The agent may recall either of them, so it will act inconsistently."
_ONLY_ALONE = "Only you can tell which side of a conflict is right, as in the window's review of pairs."
_CHOOSE = "Select the side that is wrong, and prune or demote it."


class PairWording(NamedTuple):
    """What the findings of one code say."""

    code: str
    relation: str
    """Stands between the newer text and the older one."""
    reason: str
    """Completes "The newer one …"."""
    why: str
    severity: Severity


def by_owner(pairs: Iterable[Pair], owners: Mapping[int, Cells]) -> Iterator[Pair]:
    """What holds for one user or project does not contradict what holds for another."""
    for pair in pairs:
        sides: dict[Cells, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for number, side in enumerate(pair):
            for row in filter(owners.__contains__, side.tolist()):
                sides[owners[row]][number].append(row)
        yield from ((np.array(one), np.array(other)) for one, other in sides.values() if one and other)


def findings_of_pairs(context: CheckContext, wording: PairWording, found: Iterable[Pair]) -> Iterator[Finding]:
    snapshot = context.snapshot

    def newest_first(side: Ints) -> Ints:
        return side[np.argsort(-snapshot.created[side])] if len(side) > 1 else side

    pairs = [sorted(map(newest_first, pair), key=lambda side: snapshot.created[side[0]]) for pair in found]
    quotes = context.quotes(rows_in(side[:1] for pair in pairs for side in pair))
    can_prune = context.changeable("prune", rows_in(older for older, _ in pairs))
    for older, newer in pairs:
        old, new = quotes[int(older[0])], quotes[int(newer[0])]
        then, since = int(snapshot.created[older[0]]), int(snapshot.created[newer[0]])
        fix, why_no_fix, advice = None, "", _CHOOSE
        if len(refused := older[~can_prune[older] | context.protected[older]]):
            why_no_fix = sentences("The older side cannot be pruned here.", context.why_refused("prune", refused))
            advice = sentences(why_no_fix, "" if snapshot.read_only else _CHOOSE)
        elif 0 < then < since:
            title = f"Prune the older {'one' if len(older) == 1 else counted(len(older), 'item')}"
            fix = context.fix(title, "prune", older, f"The newer {new} {wording.reason}.", newer[:1], _ONLY_ALONE)
            advice = f"The fix keeps the newer one, from {date(since)}, and prunes the older one, from {date(then)}."
        else:
            why_no_fix = "Neither side is known to be the older one."
        title, keys = f"{new} {wording.relation} {old}", snapshot.keys[np.concatenate([newer, older])]
        why = f"{wording.why} {advice}"
        yield Finding(wording.code, title, why, keys, wording.severity, fix, "", why_no_fix, first_side=len(newer))
