"""Turns text into numbered words, so that a large store can be compared in arrays."""

import hashlib
import re
import string
import unicodedata
from array import array
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from ebbscope.resources import load_toml

NOT = 0
"""The number that all negations share."""
Words = tuple[int, ...]
MAX_CHARACTERS = 16_000
"""No longer text is compared word by word."""
SHORT_TEXT = 500
"""No shorter text is compared as a whole."""

_OPENING, _CLOSING = "\"'([{*`“„«¿¡", "\"')]}*`”“».,;:!?…।؟،"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_HYPHENATED = re.compile(r"[^\W\d_]{2,}+(?:-[^\W\d_]{2,}+)++")
_LEAD_IN = re.compile(
    r"(?:[-*•\s]*+(?:note|n\.?b\.?|fyi|reminder|remember|important|tip)\**:\**\s+)?"
    r"(?:(?:please |always )?(?:remember|make sure|be sure|keep in mind|note) (?:to|that) )?",
    re.IGNORECASE,
)
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_ENDING = re.compile(r"(?<=...)(?:(.)\1(?=ing$|ed$))?(?:ing|ed|es|e|(?<!s)s)$")


class Lexicon(NamedTuple):
    """The word lists of resources/words.toml, which explains each."""

    fillers: frozenset[str]
    negations: frozenset[str]
    neutral: frozenset[str]
    pivots: frozenset[str]
    openers: frozenset[str]
    lettered: frozenset[str]
    never_after_article: frozenset[str]
    weighty: frozenset[str]
    not_negations: frozenset[str]
    numbered: frozenset[str]
    of_a_version: frozenset[str]
    events: frozenset[str]
    several: frozenset[str]
    before_value: frozenset[str]
    particles: frozenset[str]
    habits: frozenset[str]
    alternatives: list[str]
    cardinals: list[str]
    ordinals: list[str]
    empty: list[str]
    empty_or_answer: list[str]
    opposites: dict[str, str]
    relative_dates: dict[str, int]
    unspaced_word: re.Pattern[str]
    """In scripts without spaces, each character is a word unless it starts a listed one."""


@cache
def lexicon() -> Lexicon:
    table = load_toml("words.toml")
    lists = {name: frozenset(words.casefold().split()) for name, words in table.items() if isinstance(words, str)}
    listed = sorted(filter(_HAS_UNSPACED.match, chain(*lists.values())), key=len, reverse=True)
    pattern = re.compile("|".join([*listed, f"[{UNSPACED}]", f"[^{UNSPACED}、。「」]+"]))
    table.update(lists)
    return Lexicon(**table, unspaced_word=pattern)


def without_lead_in(text: str) -> str:
    """Drops a start that adds nothing, such as "Note:" or "Remember to"."""
    return _LEAD_IN.sub("", text, count=1)


def whole_text_digest(text: str) -> str:
    """Stands for all of a text but its spacing. It has no digits, so that no check takes it for a counter."""
    unspaced = " ".join(text.split()).encode(errors="surrogatepass")
    return hashlib.sha256(unspaced).hexdigest().translate(_DIGITS_AS_LETTERS)


@lru_cache(10_000)
def stem(word: str) -> str:
    """Returns a rough stem, which is the same for "commit", "commits" and "committing"."""
    found = _ENDING.search(word) if len(word) < 30 else None
    root = word[: found.start()] + (found[1] or "") if found else word
    return root[:-1] if len(root) > 3 and root.isalpha() and root[-1] == root[-2] else root


class LengthLimits(NamedTuple):
    """The lengths above which a text counts as one word, its digest."""

    of_prose: int = MAX_CHARACTERS
    of_logs: int = MAX_CHARACTERS

    def exceeded_by(self, text: str) -> bool:
        return len(text) > self.of_prose or (len(text) > self.of_logs and _is_like_a_log(text))


def _is_like_a_log(text: str) -> bool:
    """More than a tenth of it is digits. Spacing does not count, since copies may differ in it."""
    return sum(map(text.count, string.digits)) * 10 > len(text) - sum(map(text.count, string.whitespace))


class Vocabulary(dict[str, Words]):
    """Maps each piece of text between two spaces to the numbers of its words. New words get the next number."""

    def __init__(self, limits: LengthLimits) -> None:
        super().__init__()
        self.limits = limits
        self.words = ["not"]
        self.plain: set[int] = set()
        """The ordinary words: only letters, and seen in lower case. The rest are names, numbers, paths and the like."""
        self.capitalised: set[int] = set()
        """The words that were seen with a capital, as a name has."""
        self._numbers: dict[str, int] = {}

    def encode(self, text: str) -> bytes:
        if self.limits.exceeded_by(text):
            return array("I", [self._number(whole_text_digest(text.casefold()), False)]).tobytes()
        return self.encode_words(text)

    def encode_words(self, text: str) -> bytes:
        return array("I", chain.from_iterable(map(self.__getitem__, without_lead_in(text).split()))).tobytes()

    def __missing__(self, written: str) -> Words:
        text = written
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("\ufeff", "")
        parts = lexicon().unspaced_word.findall(text) if _HAS_UNSPACED.search(text) else [text]
        words = self[written] = tuple(number for part in parts for number in self._read(part))
        return words

    def _read(self, part: str) -> Words:
        bare, known = part.lstrip(_OPENING).rstrip(_CLOSING), lexicon()
        word = bare if bare.startswith("-") else bare.casefold()  # -d and -D are different flags
        if not word or word in known.fillers or word in ("-", "–", "—", "•"):
            return ()
        if word in known.negations:
            return (NOT,)
        if word in known.not_negations:
            return tuple(self._number(character, False) for character in word)
        if word in known.opposites:
            return NOT, self._number(known.opposites[word], True)
        if "-" in word and _HYPHENATED.fullmatch(bare):
            return tuple(number for half in bare.split("-") for number in self._read(half))
        number = self._number(word, bare.isalpha() and bare.islower())
        if bare[0].isupper():
            self.capitalised.add(number)
        return (number,)

    def _number(self, word: str, is_plain: bool) -> int:
        number = self._numbers.setdefault(word, len(self.words))
        if number == len(self.words):
            self.words.append(word)
        if is_plain:
            self.plain.add(number)
        return number


def decode(encoded: bytes) -> Words:
    return tuple(array("I", encoded))
