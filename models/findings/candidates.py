"""Picks the pairs of texts that are worth comparing, in time that grows with their number and not its square."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import NO_ROWS, Ints
from ebbscope.models.core.progress import Progress

from .corpus import Chunk, Hashes, NormalizedText, chunks, scrambled, word_counts
from .similarity import MAX_TYPOS, WORDS_PER_EXTRA, unaccented
from .words import Vocabulary

BANDS, HASHES_PER_BAND = 8, 4
NEIGHBOURS = 6
"""In a bucket, each text is compared with the first one and with this many before it."""
_LETTER_BINS = 32
_TYPO_BANDS = 2


def _outline(word: str) -> int:
    """Encodes the first and last letter, which a typo rarely changes."""
    bare = unaccented(word)
    return ord(bare[0]) << 24 | ord((bare.rstrip("es") or bare)[-1])


class _Signatures:
    def __init__(self, vocabulary: Vocabulary) -> None:
        count, plain = len(vocabulary.words), np.array(sorted(vocabulary.plain), np.int64)
        words = [vocabulary.words[number] for number in plain.tolist()]
        self._numbers = np.arange(count)
        self._fixed = scrambled(self._numbers)
        self._fixed[plain] = 0
        self._outlines = np.zeros(count, np.uint64)
        self._outlines[plain] = scrambled(np.fromiter(map(_outline, words), np.int64) + count)
        self._anagrams = np.zeros(count, np.uint64)
        self._anagrams[plain] = scrambled(
            np.array([zlib.crc32(ascii(sorted(word)).encode()) for word in words], np.int64)
        )
        self._letters = np.zeros((count, _LETTER_BINS), np.uint8)
        bare = [unaccented(word) for word in words]
        letters = np.frombuffer("".join(bare).encode("utf-32-le"), np.uint32) % _LETTER_BINS
        np.add.at(self._letters, (np.repeat(plain, np.fromiter(map(len, bare), np.int64)), letters), 1)
        salts = scrambled(np.arange(BANDS * HASHES_PER_BAND))
        self._shuffles = [scrambled(self._numbers.astype(np.uint64) + salt).astype(np.uint32) for salt in salts]

    def keys(self, chunk: Chunk) -> Hashes:
        """Returns a key for each band and text. Two bands find typos, and the MinHash bands find added words.

        Names, numbers and negations are part of every key, so texts that differ in those never meet.
        """
        words = chunk.words.astype(np.int64)
        smallest = np.array([np.minimum.reduceat(shuffle[words], chunk.starts) for shuffle in self._shuffles])
        bands = scrambled(smallest).reshape(BANDS, HASHES_PER_BAND, -1).sum(axis=1)
        typos = chunk.sums(self._outlines), chunk.sums(self._anagrams)
        keys: Hashes = np.vstack([*typos, bands]) + chunk.sums(self._fixed)
        return keys

    def letters(self, chunk: Chunk) -> NDArray[np.uint8]:
        """Counts how often each letter occurs. Counts wrap round, which leaves small differences as they are."""
        packed = self._letters.view(np.uint64)
        halves = (packed & np.uint64(0x00FF00FF00FF00FF), packed >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF))
        sums = [np.add.reduceat(half[chunk.words], chunk.starts).view(np.uint16) for half in halves]
        return np.hstack(sums).astype(np.uint8)


def _in_buckets(keys: Hashes, members: Ints) -> Iterator[tuple[Ints, Ints]]:
    order = members[np.argsort(keys[members], kind="stable")]
    ordered, places = keys[order], np.arange(len(order))
    firsts = np.maximum.accumulate(np.where(np.concatenate([[True], ordered[1:] != ordered[:-1]]), places, 0))
    for gap in range(1, NEIGHBOURS + 1):
        later = np.flatnonzero(places - firsts >= gap)
        yield order[later - gap], order[later]
    later = np.flatnonzero(places - firsts > NEIGHBOURS)
    yield order[firsts[later]], order[later]


def candidate_pairs(vocabulary: Vocabulary, texts: Sequence[NormalizedText], progress: Progress) -> tuple[Ints, Ints]:
    """Returns pairs of places in `texts`. The earlier place comes first, and the pairs are sorted by it."""
    if len(texts) < 2:
        return NO_ROWS, NO_ROWS
    signatures = _Signatures(vocabulary)
    parts = [(signatures.keys(chunk), signatures.letters(chunk)) for chunk in chunks(texts, progress)]
    keys = np.hstack([part[0] for part in parts]) + scrambled(np.array([text.scope for text in texts]))
    letters = np.vstack([part[1] for part in parts])
    lengths = word_counts(texts)
    found = [NO_ROWS]
    for band, band_keys in enumerate(keys):
        finds_typos = band < _TYPO_BANDS
        members = np.flatnonzero(lengths >= (0 if finds_typos else WORDS_PER_EXTRA))
        for one, other in _in_buckets(band_keys, members) if len(members) else ():
            progress.check()
            # Another word brings letters and takes others away. An added word only brings some, and a typo few.
            change = (letters[one] - letters[other]).view(np.int8)
            gained, lost = (np.maximum(side, 0).sum(axis=1) for side in (change, -change))
            is_even = lengths[one] == lengths[other]
            close = np.where(is_even, (gained + lost <= 2 * MAX_TYPOS) & finds_typos, np.minimum(gained, lost) == 0)
            found.append(one[close] * len(texts) + other[close])
    pairs = np.unique(np.concatenate(found))
    return pairs // len(texts), pairs % len(texts)
