"""Items that are the same but for one word: a conflict if that is a value, such as a port, and else a doubt."""

from collections.abc import Iterator

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.findings.context import Check, CheckContext, rows_in
from ebbscope.models.findings.corpus import Corpus
from ebbscope.models.findings.other_fields import owner_of
from ebbscope.models.findings.replaced_words import MAX_WORDS, candidates, verdict
from ebbscope.models.findings.two_sides import INCONSISTENT, Pair, PairWording, by_owner, findings_of_pairs

from . import floods

CONFLICT, ONE_WORD = "value-conflict", "one-word-apart"
_WORDINGS = {
    "conflict": PairWording(CONFLICT, "gives another value than", "gives another value", INCONSISTENT, "warn"),
    "doubt": PairWording(
        ONE_WORD,
        "differs in one word from",
        "differs from it in one word",
        "One may have replaced the other, or both may be true. If both are, dismiss this finding.",
        "info",
    ),
}


def _pairs(context: CheckContext, corpus: Corpus, rows: Ints) -> Iterator[Pair]:
    """Sets the newest text of each group against each of the others."""
    by_stems = corpus.hashes(corpus.stems, context.progress)[corpus.text_number[rows]]
    _, firsts, of_row = np.unique(by_stems, return_index=True, return_inverse=True)
    texts = [corpus.texts[place] for place in corpus.text_number[rows[firsts]].tolist()]
    groups = candidates(corpus, texts, context.progress)
    by_text = rows[np.lexsort((context.snapshot.created[rows], of_row))]
    ends = np.cumsum(np.bincount(of_row))
    bounds, latest = [0, *ends.tolist()], context.snapshot.created[by_text[ends - 1]].tolist()
    for group in groups:
        *older, newest = (by_text[bounds[place] : bounds[place + 1]] for place in sorted(group, key=latest.__getitem__))
        yield from ((side, newest) for side in older)


def _find(context: CheckContext) -> Iterator[Finding]:
    corpus = context.corpus
    wanted = context.comparable.copy()
    wanted[rows_in(floods.groups(context))] = False
    rows = np.flatnonzero(wanted)
    lengths = corpus.lengths[corpus.text_number[rows]]
    if not len(rows := rows[(lengths > 1) & (lengths <= MAX_WORDS)]):
        return
    pairs = list(_pairs(context, corpus, rows))
    compared = np.unique(rows_in(side for pair in pairs for side in pair))
    wholes = context.whole_rows(compared)
    labels = context.labels(compared)
    found: dict[str, list[Pair]] = {name: [] for name in (*_WORDINGS, "")}
    for pair in pairs:
        one, other = int(pair[0][0]), int(pair[1][0])
        if one in wholes and other in wholes and labels[one].lead == labels[other].lead:
            texts = ("\n".join(dict.fromkeys(wholes[row].text)) for row in (one, other))
            found[verdict(corpus.vocabulary, *texts)].append(pair)
    owners = {row: owner_of(whole) for row, whole in wholes.items()}
    for name, wording in _WORDINGS.items():
        if context.is_on(wording.code):
            yield from findings_of_pairs(context, wording, by_owner(found[name], owners))


CHECK = Check({CONFLICT: "Conflicting values", ONE_WORD: "One word apart"}, _find)
