"""The findings that ask a person to choose between two items, and the words in which the two differ."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ebbscope.models.core.finding import Finding
from ebbscope.models.findings.checks import conflicts, duplicates, values
from ebbscope.models.findings.words import UNSPACED

from . import CODE

OPPOSING_CODES = frozenset({conflicts.CODE, values.CONFLICT, values.ONE_WORD})
"""These findings have two sides, but more than two items where a side has copies."""
_CODES = OPPOSING_CODES | {duplicates.POSSIBLE, CODE}
# A character of a script without spaces, a word, or any other character. Each takes the space that follows it.
_TOKEN = re.compile(rf"(?:[^\W{UNSPACED}]+|\S)\s*|\s+")


class Stretch(NamedTuple):
    """Neighbouring words of one side that the other side has too, or lacks."""

    text: str
    differs: bool


def is_pair_to_decide(finding: Finding) -> bool:
    return finding.first_side > 0 or (finding.code in _CODES and len(finding.keys) == 2)


def marked_differences(left: str, right: str) -> tuple[list[Stretch], list[Stretch]]:
    """Mask the texts first, since a secret that is cut into words is no longer recognised."""
    tokens = _TOKEN.findall(left), _TOKEN.findall(right)
    sides: tuple[list[Stretch], list[Stretch]] = [], []
    for step in Indel.opcodes(*([token.strip() for token in side] for side in tokens)):
        spans = slice(step.src_start, step.src_end), slice(step.dest_start, step.dest_end)
        for side, words, span in zip(sides, tokens, spans, strict=True):
            if text := "".join(words[span]):
                side.append(Stretch(text, step.tag != "equal"))
    return sides
