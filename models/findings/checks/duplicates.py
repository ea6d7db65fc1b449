"""Groups of items that state one fact. A copy holds nothing that the item which is kept does not hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.coded_text import Code, CodedText
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.candidates import candidate_pairs
from ebbscope.models.findings.context import Check, CheckContext, rows_in, sentences
from ebbscope.models.findings.corpus import Corpus, runs
from ebbscope.models.findings.loading import Readers, are_in_one_place, readers_by_row
from ebbscope.models.findings.other_fields import Cells, OtherFields
from ebbscope.models.findings.similarity import TextComparer
from ebbscope.models.findings.words import Words, decode

from . import came_back, leaks

EXACT, NEAR, POSSIBLE = "duplicate", "near-duplicate", "possible-duplicate"
SAME_RULE = "same-rule"
_NOT_LOADED_TOGETHER = (
    "Each is read by an agent that does not load the other, so neither can be pruned as a copy. "
    "To keep the rule in one place, put it in a file that all of those agents load or import."
)
_IN_OTHER_PLACES = "The copies are in different files or sections, where each may be needed."
_WHY = "Copies push other memories out of the agent's search results, and each copy fades separately."
_MAY_DIFFER = (
    "These texts differ in a letter, a word, capitals or punctuation, which may or may not change their meaning. "
    "If they mean the same, prune the one that you do not need."
)
_MAX_KEEPERS_TRIED = 8


def _best_first(context: CheckContext, rows: Ints, unwanted: Mask) -> Ints:
    snapshot = context.snapshot
    numbers = [values for values in (context.importance, context.state.strength) if values is not None]
    ranking = [snapshot.seen[rows], *(np.nan_to_num(values[rows], nan=-np.inf) for values in numbers)]
    is_demoted = snapshot.status.matching("demoted")[rows]
    return rows[np.lexsort((-rows, *ranking, ~unwanted[rows], context.protected[rows], ~is_demoted))[::-1]]


def _alike(context: CheckContext, corpus: Corpus, unwanted: Mask) -> list[Ints]:
    """Groups items by text, the best first. Each member is like that one, so a group cannot grow through a chain."""
    rows = _best_first(context, np.flatnonzero(context.current & (corpus.text_number >= 0)), unwanted)
    _, firsts, inverse = np.unique(corpus.text_number[rows], return_index=True, return_inverse=True)
    rank_of_row = np.argsort(np.argsort(firsts))[inverse]
    texts = [corpus.texts[place] for place in corpus.text_number[rows[np.sort(firsts)]].tolist()]
    keepers, comparer = list(range(len(texts))), TextComparer(corpus.vocabulary)
    stronger, weaker = candidate_pairs(corpus.vocabulary, texts, context.progress)
    for one, other in zip(stronger.tolist(), weaker.tolist(), strict=True):
        if keepers[one] == one and keepers[other] == other and texts[one].scope == texts[other].scope:
            context.progress.check()
            if comparer.are_alike(decode(texts[one].words), decode(texts[other].words)):
                keepers[other] = one
    return [rows[places] for places in runs(np.array(keepers, np.int64)[rank_of_row], min_size=2)]


class _CopyFinder:
    """Splits items whose texts are alike into sure copies and possible ones."""

    def __init__(self, corpus: Corpus, other_fields: Mapping[int, OtherFields], readers: Mapping[int, Readers]) -> None:
        self._readers = readers
        self._corpus = corpus
        self._other_fields = other_fields
        self._comparer = TextComparer(corpus.vocabulary)
        self.copies: list[Ints] = []
        """Each starts with the item to keep."""
        self.possible: list[Ints] = []
        self.loaded_apart: list[Ints] = []
        """Items with the same text, of which none reaches every agent that another does."""

    def _words(self, row: int) -> Words:
        return decode(self._corpus.texts[self._corpus.text_number[row]].words)

    def _is_copy(self, row: int, keeper: int) -> bool:
        has_no_more = self._other_fields[row].dependents <= self._other_fields[keeper].dependents
        return has_no_more and self._readers[row] <= self._readers[keeper] and self._has_same_text(row, keeper)

    def _has_same_text(self, row: int, other: int) -> bool:
        is_spelled_alike = self._other_fields[row].spelling == self._other_fields[other].spelling
        return is_spelled_alike and self._comparer.are_same(self._words(row), self._words(other))

    def add(self, alike: Ints) -> None:
        by_cells: dict[Cells, list[int]] = defaultdict(list)
        for row in alike.tolist():
            if row in self._other_fields:
                by_cells[self._other_fields[row].cells].append(row)
        for rows in by_cells.values():
            if len(rows) > 1:
                self._split(sorted(rows, key=lambda row: -len(self._readers[row])))

    def _split(self, rows: list[int]) -> None:
        groups: dict[int, list[int]] = {}
        keeper_of: dict[tuple[int, OtherFields, Readers], int] = {}
        for row in rows:
            content = int(self._corpus.text_number[row]), self._other_fields[row], self._readers[row]
            if content not in keeper_of:
                keepers = (keeper for keeper in islice(groups, _MAX_KEEPERS_TRIED) if self._is_copy(row, keeper))
                keeper_of[content] = next(keepers, row)
            groups.setdefault(keeper_of[content], []).append(row)
        self.copies += [np.array(group, np.int64) for group in groups.values() if len(group) > 1]
        apart = (row for row in groups if not self._readers[row] <= self._readers[rows[0]])
        if same := [row for row in apart if self._has_same_text(rows[0], row)]:
            self.loaded_apart.append(np.array([rows[0], *same], np.int64))
        first = self._words(rows[0])
        others = [row for row in groups if not self._has_same_text(rows[0], row)]
        if others := [row for row in others if self._comparer.are_alike(first, self._words(row))]:
            self.possible.append(np.array([rows[0], *others], np.int64))


def _of_copies(context: CheckContext, corpus: Corpus, group: Ints, can_prune: Mask, quote: str) -> Finding:
    to_prune = group[1:][can_prune[group[1:]]]
    is_exact = bool((corpus.spelling_hash[group] == corpus.spelling_hash[group[0]]).all())
    why_no_fix = (
        "" if len(to_prune) else sentences("No copy can be pruned here.", context.why_refused("prune", group[1:]))
    )
    kept = "what is pinned, kept or in force" if context.protected[group].any() else "the strongest copy"
    differences = "" if is_exact else "They differ only in punctuation, order or words such as “the” and “please”."
    title = f"Prune {counted(len(to_prune), 'copy', 'copies')}"
    reason = CodedText(f"A copy of {quote}, which stays.", Code.COPY)
    only_alone = "" if are_in_one_place(context.snapshot, group) else _IN_OTHER_PLACES
    return Finding(
        EXACT if is_exact else NEAR,
        f"{len(group):,} {'copies' if is_exact else 'wordings'} of {quote}",
        sentences(_WHY, differences, only_alone, why_no_fix or f"The fix keeps {kept}."),
        context.snapshot.keys[group],
        "info",
        context.fix(title, "prune", to_prune, reason, group[:1], only_alone),
        why_no_fix=why_no_fix,
    )


def _find(context: CheckContext) -> Iterator[Finding]:
    # An item that holds a sure secret or has come back will be pruned, so another copy should be the one that stays.
    with_secrets = [finding for finding in context.findings_of(leaks.CHECK) if finding.severity == "danger"]
    to_be_pruned = [*with_secrets, *context.findings_of(came_back.CHECK)]
    unwanted = np.isin(context.snapshot.keys, rows_in(finding.keys for finding in to_be_pruned))
    corpus = context.corpus
    groups = _alike(context, corpus, unwanted)
    other_fields = context.other_fields(rows_in(groups))
    finder = _CopyFinder(corpus, other_fields, readers_by_row(context, rows_in(groups)))
    # An item with links can stand in for one without, but not the other way round.
    preferred = np.zeros(len(context.snapshot), np.bool_)
    preferred[[row for row, found in other_fields.items() if found.dependents]] = True
    preferred &= ~unwanted & ~context.snapshot.status.matching("demoted")
    for group in groups:
        finder.add(group[np.argsort(~preferred[group], kind="stable")])
    spare = rows_in(group[1:] for group in finder.copies)
    can_prune = context.changeable("prune", spare[~context.protected[spare]])
    quotes = context.quotes(rows_in(group[:2] for group in (*finder.possible, *finder.loaded_apart)))
    quotes |= context.quotes(rows_in(group[:1] for group in finder.copies))
    for group in finder.loaded_apart:
        title = f"{quotes[int(group[0])]} is written in {len(group):,} places, for different agents"
        yield Finding(SAME_RULE, title, _NOT_LOADED_TOGETHER, context.snapshot.keys[group], "info")
    for group in finder.copies:
        yield _of_copies(context, corpus, group, can_prune, quotes[int(group[0])])
    for group in finder.possible:
        more = f" and {len(group) - 2:,} more" if len(group) > 2 else ""
        first, second = quotes[int(group[0])], quotes[int(group[1])]
        other = "another item that starts the same way" if second == first else second
        title = f"{first} is very similar to {other}{more}"
        yield Finding(POSSIBLE, title, _MAY_DIFFER, context.snapshot.keys[group], "info", why_no_fix=_MAY_DIFFER)


_TITLES = {EXACT: "Duplicates", NEAR: "Near duplicates", POSSIBLE: "Possible duplicates", SAME_RULE: "Same rule"}
CHECK = Check(_TITLES, _find)
