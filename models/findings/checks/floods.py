"""Many items that differ only in a counter or a time, such as a heartbeat that was saved as a memory."""

import re
from collections.abc import Iterator

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.findings.context import Check, CheckContext, rows_in, sentences
from ebbscope.models.findings.corpus import hashes_of, runs

CODE = "flood"
MIN_TEXTS = 8
_COUNTER = re.compile(r"\b(?=[a-f-]*\d)[\da-f]{6,}(?:-[\da-f]{4,})*\b|\d+(?:[.,]\d+)*(?:st|nd|rd|th|[ap]m)?")
_PART_OF_A_TIME = re.compile(
    r"[ap]\.?m|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_WHY = "If a program logged them, they push real memories out of the agent's search results."
_ONLY_ALONE = "Only you can tell whether each item of a flood is a fact of its own, as each of many orders would be."


def groups(context: CheckContext) -> list[Ints]:
    """The rows of each flood, the newest first."""
    corpus = context.corpus
    rows = np.flatnonzero(context.comparable)
    shapes = ["0" if _PART_OF_A_TIME.fullmatch(word) else _COUNTER.sub("0", word) for word in corpus.vocabulary.words]
    keys = corpus.hashes(hashes_of(shapes), context.progress)
    found = (rows[places] for places in runs(keys[corpus.text_number[rows]], MIN_TEXTS))
    return [
        group[np.lexsort((group, context.snapshot.created[group]))[::-1]]
        for group in found
        if len(np.unique(corpus.text_number[group])) >= MIN_TEXTS
    ]


def _find(context: CheckContext) -> Iterator[Finding]:
    floods = groups(context)
    quotes = context.quotes(rows_in(rows[:1] for rows in floods))
    for rows in floods:
        fix, why_no_fix = context.prune_to_confirm(rows[1:], _ONLY_ALONE, keeps=rows[:1])
        yield Finding(
            CODE,
            f"{quotes[int(rows[0])]} and {len(rows) - 1:,} more differ only in a number or a time",
            sentences(
                _WHY, "If each is a fact of its own, dismiss this finding.", why_no_fix or "The fix keeps the newest."
            ),
            context.snapshot.keys[rows],
            "info",
            fix,
            why_no_fix=why_no_fix,
        )


CHECK = Check({CODE: "Floods"}, _find)
