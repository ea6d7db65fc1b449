"""Groups of items that state one fact. Each member is like the one that is kept, so no group grows by a chain."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Categories, Ints, Mask
from ..finding import Finding
from ..wording import counted
from .candidates import candidate_pairs
from .case import Case, rows_in
from .corpus import Corpus, runs
from .likeness import Likeness
from .words import decode

EXACT, NEAR = "duplicate", "near-duplicate"
COPY_OF = "A copy of"
"""Starts the reason of a pruned copy, by which the journal tells it from a rejection of what it says."""
_WHY = "Copies crowd other memories out of the agent's searches, and each is recalled and fades apart."


def _best_first(case: Case, rows: Ints, shunned: Mask) -> Ints:
    snapshot, importance = case.snapshot, case.snapshot.fields.get("importance")
    numbers = [case.moment.strength]
    if importance and not isinstance(importance.values, Categories):
        numbers.insert(0, importance.values)
    merits = [snapshot.seen[rows], *(np.nan_to_num(it[rows], nan=-np.inf) for it in numbers)]
    return rows[np.lexsort((-rows, *merits, ~shunned[rows], case.protected[rows]))[::-1]]


def _groups(case: Case, corpus: Corpus, shunned: Mask) -> list[Ints]:
    """Each starts with the item to keep."""
    rows = _best_first(case, np.flatnonzero(case.live & (corpus.said >= 0)), shunned)
    _, firsts, inverse = np.unique(corpus.said[rows], return_index=True, return_inverse=True)
    rank_of_row = np.argsort(np.argsort(firsts))[inverse]
    sayings = [corpus.sayings[place] for place in corpus.said[rows[np.sort(firsts)]].tolist()]
    keepers, likeness = list(range(len(sayings))), Likeness(corpus.vocabulary)
    stronger, weaker = candidate_pairs(corpus.vocabulary, sayings, case.progress)
    for one, other in zip(stronger.tolist(), weaker.tolist(), strict=True):
        if keepers[one] == one and keepers[other] == other and sayings[one].scope == sayings[other].scope:
            case.progress.check()
            if likeness.are_alike(decode(sayings[one].words), decode(sayings[other].words)):
                keepers[other] = one
    return [rows[places] for places in runs(np.array(keepers, np.int64)[rank_of_row], least=2)]


def duplicates(case: Case, corpus: Corpus, shunned: Mask) -> Iterator[Finding]:
    """A `shunned` item, which another finding would prune, is not the one that is kept if there is a choice."""
    groups = _groups(case, corpus, shunned)
    spare = rows_in(group[1:] for group in groups)
    can_go = case.fitting("prune", spare[~case.protected[spare]])
    quotes = case.quotes(rows_in(group[:1] for group in groups))
    for group in groups:
        keeper, going = int(group[0]), group[1:][can_go[group[1:]]]
        is_exact = bool((corpus.spelled[group] == corpus.spelled[keeper]).all())
        if not len(going):
            advice = "None can be pruned here: the rest are pinned, in force, or of a kind that this store keeps."
        elif case.protected[group].any():
            advice = "The mend keeps what is pinned or in force."
        else:
            advice = "The mend keeps the strongest."
        differences = "" if is_exact else "They differ only in punctuation, spelling, order or a minor word. "
        title, reason = f"Prune {counted(len(going), 'copy', 'copies')}", f"{COPY_OF} {quotes[keeper]}, which stays."
        yield Finding(
            EXACT if is_exact else NEAR,
            f"{len(group):,} {'copies' if is_exact else 'wordings'} of {quotes[keeper]}",
            f"{_WHY} {differences}{advice}",
            case.snapshot.keys[group],
            "info",
            case.mend(title, "prune", going, reason, group[:1]),
        )
