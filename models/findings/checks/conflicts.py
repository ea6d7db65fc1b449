"""Items that say the opposite of each other: "always" and "never", or "X over Y" and "Y over X"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.findings.context import Check, CheckContext, rows_in
from ebbscope.models.findings.corpus import Corpus, chunks, runs, scrambled
from ebbscope.models.findings.rejected import rejected_pairs
from ebbscope.models.findings.two_sides import INCONSISTENT, PairWording, by_owner, findings_of_pairs
from ebbscope.models.findings.words import NOT, Words, decode, lexicon, stem

CODE = "conflict"
_MAX_CHOICES_COMPARED = 30
_MAX_CHOICE_LENGTH = 60
_WORDING = PairWording(CODE, "contradicts", "says the opposite", INCONSISTENT, "warn")


class _Stance(NamedTuple):
    terms: tuple[str, ...]
    """The stems of its words, without negations."""
    negated: tuple[int, ...]
    """The places in `terms` that follow a negation."""


def _terms(corpus: Corpus) -> list[str]:
    """Returns the stem of each word, or an empty string for a word that takes no side."""
    known, same = lexicon(), {"instead": "over", "rather": "over"}
    terms = ["" if word in known.neutral else same.get(word) or stem(word) for word in corpus.vocabulary.words]
    terms[NOT] = ""
    return terms


def _stance(words: Words, terms: list[str]) -> _Stance:
    kept: list[str] = []
    negated = []
    for word in words:
        if word == NOT:
            negated.append(len(kept))
        elif terms[word]:
            kept.append(terms[word])
    return _Stance(tuple(kept), tuple(negated))


def _sides(stance: _Stance, pivots: set[str]) -> Iterator[tuple[str, tuple[str, ...], tuple[str, ...]]]:
    """Yields each way to read a text as a choice of one thing over another. "X, not Y" is one."""
    terms, negated = stance
    if len(negated) == 1 and negated[0]:
        yield "over", terms[: negated[0]], terms[negated[0] :]
    elif not negated:
        yield from ((term, terms[:place], terms[place + 1 :]) for place, term in enumerate(terms) if term in pivots)


def _are_swapped(one: _Stance, other: _Stance, pivots: set[str]) -> bool:
    for pivot, left, right in _sides(one, pivots):
        for other_pivot, other_left, other_right in _sides(other, pivots):
            for shared in range(min(len(left), len(other_left))) if pivot == other_pivot else ():
                first, second = left[shared:], other_left[shared:]
                rest = right[len(second) :]
                if first != second and (right, other_right) == (second + rest, first + rest):
                    return True
                if left[shared] != other_left[shared]:
                    break
    return False


def _opposed(stances: dict[int, _Stance], pivots: set[str]) -> Iterator[tuple[list[int], list[int]]]:
    """Yields the two sides of each conflict among texts that have the same terms, in any order."""
    by_terms: dict[tuple[str, ...], dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, stance in stances.items():
        by_terms[stance.terms][stance.negated].append(place)
    for by_negations in by_terms.values():
        sides: tuple[list[int], list[int]] = [], []
        for negated, places in by_negations.items():
            sides[len(negated) % 2].extend(places)
        if all(sides):
            yield sides
    choices = [stance for stance in dict.fromkeys(stances.values()) if len(stance.terms) <= _MAX_CHOICE_LENGTH]
    for one, other in combinations(choices[:_MAX_CHOICES_COMPARED], 2):
        if _are_swapped(one, other, pivots):
            yield by_terms[one.terms][one.negated], by_terms[other.terms][other.negated]


def _pairs(context: CheckContext, corpus: Corpus, rows: Ints, terms: list[str]) -> Iterable[tuple[Ints, Ints]]:
    """Yields the rows on the two sides of each conflict. Whole texts are compared, and so are first lines."""
    places, owners = np.concatenate([corpus.text_number[rows], corpus.title_number[rows]]), np.concatenate([rows, rows])
    order = np.argsort(places, kind="stable")
    distinct, starts = np.unique(places[order], return_index=True)
    bounds = [*starts.tolist(), len(order)]
    texts = [corpus.texts[place] for place in distinct.tolist()]
    pivots = {stem(word) for word in lexicon().pivots}
    by_word = np.array([hash(term) if term and term not in pivots else 0 for term in terms], np.int64).view(np.uint64)
    topics = np.concatenate([chunk.sums(by_word) for chunk in chunks(texts, context.progress)])

    def rows_with(side: list[int]) -> Ints:
        return np.unique(rows_in(owners[order[bounds[place] : bounds[place + 1]]] for place in side))

    found: list[tuple[Ints, Ints]] = []
    for run in runs(topics + scrambled(np.array([text.scope for text in texts])), min_size=2):
        context.progress.check()
        if topics[run[0]]:
            stances = {place: _stance(decode(texts[place].words), terms) for place in run.tolist()}
            found += [(rows_with(one), rows_with(other)) for one, other in _opposed(stances, pivots)]
    taken: set[int] = set()
    for one, other in sorted(found, key=lambda pair: -len(pair[0]) - len(pair[1])):
        members = {*one.tolist(), *other.tolist()}
        if len(members) == len(one) + len(other) and not members <= taken:
            taken |= members
            yield one, other


def _find(context: CheckContext) -> Iterator[Finding]:
    corpus = context.corpus
    if len(rows := np.flatnonzero(context.comparable)):
        terms = _terms(corpus)
        pairs = [*_pairs(context, corpus, rows, terms), *rejected_pairs(context, corpus, rows, terms)]
        owners = context.owners(rows_in(side for pair in pairs for side in pair))
        yield from findings_of_pairs(context, _WORDING, by_owner(pairs, owners))


CHECK = Check({CODE: "Conflicts"}, _find)
