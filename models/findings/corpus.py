"""The texts of a store as numbered words. Items of one scope with the same words share one `NormalizedText`."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import Categories, Ints, Mask
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import Pages

from .words import MAX_CHARACTERS, SHORT_TEXT, LengthLimits, Vocabulary, stem

Hashes = NDArray[np.uint64]
_TEXTS_IN_A_CHUNK = 10_000
_WORDS_IN_A_CHUNK = 100_000
_LIMITS = (
    LengthLimits(),
    LengthLimits(MAX_CHARACTERS, SHORT_TEXT),
    LengthLimits(2000, SHORT_TEXT),
    LengthLimits(SHORT_TEXT, SHORT_TEXT),
)
"""A store gets the first of these under which its long texts do not have too many different words."""
_MAX_NEW_WORDS = 50_000
_MAX_NEW_WORDS_PER_ITEM = 5


def scrambled(values: NDArray[np.integer]) -> Hashes:
    """Scrambles numbers, so that sums of them tell sets apart."""
    state = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    result: Hashes = state ^ (state >> np.uint64(29))
    return result


def hashes_of(words: Iterable[str]) -> Hashes:
    return np.fromiter(map(hash, words), np.int64).view(np.uint64)


def scopes_of(snapshot: Snapshot) -> Ints:
    """Hashes each item's kind, scope and sidebar groups. Only items with the same hash are compared."""
    groups = (field.values for field in snapshot.fields.values() if field.facet and not field.is_place)
    facets = [values for values in groups if isinstance(values, Categories)]
    scopes = scrambled(np.zeros(len(snapshot), np.int64) if snapshot.compares_kinds else snapshot.kind.codes)
    for facet in facets if snapshot.scopes is None else [*facets, snapshot.scopes]:
        scopes = scrambled(scopes + facet.codes.astype(np.uint64))
    return scopes.view(np.int64)


class NormalizedText(NamedTuple):
    """The numbers of a text's words, with the scope of its item."""

    scope: int
    words: bytes


def word_counts(texts: Sequence[NormalizedText]) -> Ints:
    return np.array([len(text.words) for text in texts], np.int64) // np.dtype(np.uint32).itemsize


class Chunk(NamedTuple):
    """The words of many texts, end to end."""

    words: NDArray[np.uint32]
    starts: Ints

    def sums(self, by_word: Hashes) -> Hashes:
        return np.add.reduceat(by_word[self.words], self.starts)

    def positions(self) -> Ints:
        """Each word's place in its text."""
        return np.arange(len(self.words)) - np.repeat(self.starts, np.diff(self.starts, append=len(self.words)))


def chunks(texts: Sequence[NormalizedText], progress: Progress) -> Iterator[Chunk]:
    start = 0
    while some := texts[start : start + _TEXTS_IN_A_CHUNK]:
        progress.check()
        lengths = word_counts(some)
        starts = np.cumsum(lengths) - lengths
        starts = starts[starts < _WORDS_IN_A_CHUNK]
        yield Chunk(np.frombuffer(b"".join(text.words for text in some[: len(starts)]), np.uint32), starts)
        start += len(starts)


def runs(keys: NDArray[np.integer], min_size: int = 1) -> Iterable[Ints]:
    """Yields the places of each key that occurs at least `min_size` times."""
    order = np.argsort(keys, kind="stable")
    bounds = np.flatnonzero(np.concatenate([[True], keys[order][1:] != keys[order][:-1], [True]]))
    large = np.flatnonzero(np.diff(bounds) >= min_size)
    return (order[start:end] for start, end in zip(bounds[large].tolist(), bounds[large + 1].tolist(), strict=True))


class Corpus:
    """The distinct texts of a snapshot, and which row has which."""

    def __init__(self, snapshot: Snapshot, limits: LengthLimits) -> None:
        self.vocabulary = Vocabulary(limits)
        self.scopes = scopes_of(snapshot)
        self.text_number = np.full(len(snapshot), -1, np.int64)
        """Each row's place in `texts`, or -1 if it is not wanted or has no words."""
        self.title_number = np.full(len(snapshot), -1, np.int64)
        """The same for its first line alone."""
        self.spelling_hash = np.zeros(len(snapshot), np.int64)
        """A hash that is equal for texts which differ only in case and spacing."""
        self.texts: list[NormalizedText] = []
        self._places: dict[NormalizedText, int] = {}

    @classmethod
    def of(cls, snapshot: Snapshot, read: Callable[[], Pages], wanted: Mask) -> "Corpus":
        """The words of logs never repeat, and would fill the memory. More texts are then compared as a whole.

        It starts again with lower limits, so that two copies are treated alike wherever they are in the store.
        """
        for limits in _LIMITS:
            corpus, max_words = cls(snapshot, limits), _MAX_NEW_WORDS + _MAX_NEW_WORDS_PER_ITEM * len(snapshot)
            if corpus._fill(read(), wanted, math.inf if limits is _LIMITS[-1] else max_words):
                break
        return corpus

    def _fill(self, pages: Pages, wanted: Mask, max_words: float) -> bool:
        """Gives up once the long texts have brought more than that many new words."""
        vocabulary, new_words = self.vocabulary, 0
        for rows, texts in pages:
            page = zip(rows.tolist(), self.scopes[rows].tolist(), texts, strict=True)
            for row, scope, text in compress(page, wanted[rows].tolist()):
                known = len(vocabulary)
                self._add(row, scope, text.strip())
                if len(text) > SHORT_TEXT and (new_words := new_words + len(vocabulary) - known) > max_words:
                    return False
        self.texts = list(self._places)
        return True

    @property
    def warnings(self) -> tuple[str, ...]:
        if (limits := self.vocabulary.limits) == _LIMITS[0]:
            return ()
        lengths = f"Texts of more than {limits.of_prose:,} characters"
        if limits.of_logs < limits.of_prose:
            lengths += f", and logs of more than {limits.of_logs:,},"
        return (f"This store has very many different words. {lengths} were compared only as a whole.",)

    @cached_property
    def lengths(self) -> Ints:
        """The number of words in each of `texts`."""
        return word_counts(self.texts)

    @cached_property
    def stems(self) -> Hashes:
        """A hash of each word's stem."""
        return hashes_of(map(stem, self.vocabulary.words))

    def hashes(self, by_word: Hashes, progress: Progress) -> Hashes:
        """For each of `texts`, a hash of its scope and of these values of its words, in their order."""
        sums = [
            np.add.reduceat(scrambled(by_word[chunk.words] + scrambled(chunk.positions())), chunk.starts)
            for chunk in chunks(self.texts, progress)
        ]
        scopes = scrambled(np.array([text.scope for text in self.texts], np.int64))
        hashes: Hashes = np.concatenate([scopes[:0], *sums]) + scopes
        return hashes

    def _add(self, row: int, scope: int, text: str) -> None:
        title, _, body = text.partition("\n")
        if len(text) > SHORT_TEXT and self.vocabulary.limits.exceeded_by(text):
            head = self.vocabulary.encode(title) if len(title) <= SHORT_TEXT else b""
            words = self.vocabulary.encode(text)
        else:
            head = self.vocabulary.encode_words(title)
            words = head + self.vocabulary.encode_words(body) if body else head
        if words:
            place = self.text_number[row] = self._places.setdefault(NormalizedText(scope, words), len(self._places))
            if head and body:
                place = self._places.setdefault(NormalizedText(scope, head), len(self._places))
            self.title_number[row] = place
            self.spelling_hash[row] = hash(" ".join(text.casefold().split()))
