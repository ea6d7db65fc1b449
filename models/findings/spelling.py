"""The capitals and punctuation that can change what a text means: "10 Mb" and "10 MB", "No, use" and "No use".

Texts are grouped by their words, which ignore these. Two texts of a group are copies only if these are the same too.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from .words import MAX_CHARACTERS, lexicon, whole_text_digest, without_lead_in

_TO_ASCII = str.maketrans(
    {"’": "'", "\ufeff": "", "\uff0c": ", ", "、": ", ", "。": ". ", "\uff01": "! ", "\uff1f": "? "}
)
_BULLET = re.compile(r"\s*[-*•]\s+")
_PAUSES, _STOPS = ",;،", ".:!?…।؟"
_OPENING, _CLOSING = "\"'(*“„«¿¡「", "\"')*”“»」"
_HAS_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_ORDINARY_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_MAX_UNIT_LENGTH = 4
_MAX_DETAILS = 10
_LONG_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,}\b")


def _capitals_matter(word: str, previous: str, starts_sentence: bool, is_all_capitals: bool) -> bool:
    if is_all_capitals:
        is_unit = previous[-1:].isdigit() and len(word) <= _MAX_UNIT_LENGTH
        return is_unit or (word == "A" and previous in lexicon().lettered)
    if starts_sentence or word.partition("'")[0] == "I":
        word = word[1:]
    return word != word.lower()


def _is_the_letter_a(previous: str, following: str) -> bool:
    """An "a" is no article in "vitamin a", before "every", or where no word follows it."""
    return previous in lexicon().lettered or not following or following in lexicon().never_after_article


def _details_of_line(line: str, is_all_capitals: bool) -> Iterator[str]:
    known = lexicon()
    tokens = without_lead_in(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line).split()
    previous, pause, starts_sentence = "", "", True
    # The comma in "Before a release, run it" goes when that clause moves to the end.
    in_opening_clause = bool(tokens) and tokens[0].casefold() in known.openers
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if not pause and token.isalpha() and token.islower() and token != "a":  # most words, decided quickly
            previous, starts_sentence = previous if token.casefold() in known.fillers else token.casefold(), False
            continue
        if not _HAS_LETTER_OR_DIGIT.search(token):  # as in "git add ." or "3 - 1"
            if following or token not in "!?":  # French puts a space before these
                yield f"{previous} {token}"
            continue
        unpunctuated = token.rstrip(_PAUSES + _STOPS + _CLOSING)
        word, ending = unpunctuated.lstrip(_OPENING), token[len(unpunctuated) :]
        folded = word.casefold()
        if not _ORDINARY_WORD.fullmatch(word):  # a number, a path or code: every character counts
            yield token.rstrip(_PAUSES + _STOPS)
        elif _capitals_matter(word, previous, starts_sentence, is_all_capitals) or (
            folded == "a" and _is_the_letter_a(previous, "" if ending else following.casefold().rstrip(_STOPS))
        ):
            yield word
        if folded not in known.fillers:
            if pause:
                yield previous + pause
            previous, pause = folded, ""
        starts_sentence = any(mark in ending for mark in _STOPS)
        if previous and (starts_sentence or any(mark in ending for mark in _PAUSES)):
            if not in_opening_clause or starts_sentence or previous in known.negations:
                pause = "?" if "?" in ending else ","
            in_opening_clause = False


def spelling_details(text: str) -> tuple[str, ...]:
    """Returns the words whose exact spelling matters, and those that punctuation sets apart from the next word.

    In a very long text, every character matters. Many details are given as their digest, to save memory.
    """
    if len(text) > MAX_CHARACTERS:
        return (whole_text_digest(text),)
    details = _details(text)
    return (whole_text_digest(repr(details)),) if len(details) > _MAX_DETAILS else details


@lru_cache(20)
def _details(text: str) -> tuple[str, ...]:
    is_all_capitals = text.isupper() and len(_LONG_WORD.findall(text)) > 1
    lines = text.translate(_TO_ASCII).splitlines()
    return tuple(sorted(detail for line in lines for detail in _details_of_line(line, is_all_capitals)))
