"""The folded text of some thousands of items in a few pieces, and how a word or phrase is found in it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Ints
from ebbscope.models.core.folded_text import searchable
from ebbscope.models.core.joined_texts import SEPARATOR, JoinedTexts

_MAX_COMPARED_BYTES = 32
"""Each takes a step over every place that still matches, which a long run of one letter would make slow."""
LONG_VALUE_BYTES = 2000
"""In longer values, it is quicker to look for only the first place in each."""


def _encoded(text: str) -> bytes:
    return searchable(text).encode(errors="surrogatepass")


def _lowered(text: bytes) -> bytes:
    """As `bytes.lower`, in a third of its time."""
    codes = np.frombuffer(text, np.uint8)
    is_capital = codes - ord("A") < 26  # a smaller byte wraps around
    return (codes + is_capital.view(np.uint8) * (ord("a") - ord("A"))).tobytes()


class Pattern:
    """A word or phrase to look for. Any white space may separate the words of a phrase."""

    def __init__(self, text: str) -> None:
        words = _encoded(text).split()
        self.expression = re.compile(rb"\s+".join(map(re.escape, words)))
        self.plain = b" ".join(words)[:_MAX_COMPARED_BYTES]
        """How most matches begin."""
        self.is_plain_enough = self.plain.split() == words and SEPARATOR not in text
        """Whether `plain` is a match wherever it is found."""


class _Column(NamedTuple):
    """A value for each row as `searchable` gives it, in UTF-8, each followed by `SEPARATOR`."""

    text: bytes
    starts: Ints
    """Where each value starts, and where one more would."""

    @classmethod
    def of_values(cls, values: Sequence[str]) -> "_Column":
        parts = [value.encode() if value.isascii() else _encoded(value) for value in values]
        lengths = np.fromiter(map(len, parts), np.int64, len(parts))
        return cls(_lowered(SEPARATOR.encode().join([*parts, b""])), np.append(0, np.cumsum(lengths + 1)))

    @classmethod
    def of_joined(cls, joined: str) -> "_Column":
        if not joined.isascii():  # most values may still be, and those are far quicker to fold
            return cls.of_values(joined.split(SEPARATOR))
        text = _lowered((joined + SEPARATOR).encode())
        separators = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(SEPARATOR))
        return cls(text, np.append(0, separators + 1))

    def find(self, plain: bytes) -> tuple[Ints, Ints]:
        """The values that hold those words with single spaces, and those that may hold them with other white space.

        NumPy finds every place sooner than `bytes.find` finds that there is none.
        """
        first_word = plain.split()[0]
        if len(self.text) > LONG_VALUE_BYTES * (len(self.starts) - 1):
            return self._values_with(plain), NO_ROWS if plain == first_word else self._values_with(first_word)
        text, last = np.frombuffer(self.text, np.uint8), len(first_word) - 1
        places = np.flatnonzero((text[: max(len(text) - last, 0)] == plain[0]) & (text[last:] == plain[last]))
        in_doubt = [NO_ROWS]
        for offset in range(1, len(plain)):
            if not len(places):
                break
            found = text.take(places + offset, mode="clip")
            if b" " in plain[offset - 1 : offset + 1]:  # more white space may follow, or the next column
                in_doubt.append(places[(found != plain[offset]) & (found <= ord(" "))])
            places = places[found == plain[offset]]
        return self._values_at(places), self._values_at(np.sort(np.concatenate(in_doubt)))

    def _values_with(self, part: bytes) -> Ints:
        return np.flatnonzero([self.text.find(part, *span) >= 0 for span in pairwise(self.starts.tolist())])

    def _values_at(self, places: Ints) -> Ints:
        return np.flatnonzero(np.diff(np.searchsorted(places, self.starts))) if len(places) else NO_ROWS

    def values(self, chosen: Ints) -> Iterator[bytes]:
        starts, ends = self.starts[chosen].tolist(), (self.starts[chosen + 1] - 1).tolist()
        return map(self.text.__getitem__, map(slice, starts, ends))


class TextPage(NamedTuple):
    """The texts of some rows. Each text has a line for each column."""

    rows: Ints
    columns: Sequence[_Column]

    @classmethod
    def of(cls, rows: Ints, texts: Sequence[str]) -> "TextPage":
        if isinstance(texts, JoinedTexts):
            return cls(rows, list(map(_Column.of_joined, texts.columns)))
        return cls(rows, [_Column.of_values(texts)])

    @property
    def size(self) -> int:
        return sum(len(column.text) for column in self.columns)

    def rows_with(self, pattern: Pattern) -> Ints:
        matches, in_doubt = np.zeros((2, len(self.rows)), np.bool_)
        for column in self.columns:
            plainly, perhaps = column.find(pattern.plain)
            (matches if pattern.is_plain_enough else in_doubt)[plainly] = True
            in_doubt[perhaps] = True
        if len(chosen := np.flatnonzero(in_doubt & ~matches)):
            texts = map(b"\n".join, zip(*(column.values(chosen) for column in self.columns), strict=True))
            matches[chosen] = list(map(bool, map(pattern.expression.search, texts)))
        rows: Ints = self.rows[matches]
        return rows
