"""Rules out most of many words in one pass through a long text, where a search would take a pass for each."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_HASH_BITS = 18
_MULTIPLIER = np.uint32(0x9E3779 << 8)  # the shift drops the last of four bytes from the product
_BYTES_AT_ONCE = 2**16


def _trigram_hashes(data: bytes) -> NDArray[np.uint32]:
    """A hash of every three bytes in a row."""
    windows: NDArray[np.uint32] = np.ndarray(max(len(data) - 2, 0), "<u4", data + b"\0", strides=(1,))
    return windows * _MULTIPLIER >> np.uint32(32 - _HASH_BITS)


def possibly_in(text: str, words: Iterable[str]) -> list[str]:
    """Every one of the words that is in the text, and now and then one that is not."""
    data, is_seen = text.encode(errors="surrogatepass"), np.zeros(2**_HASH_BITS, np.bool_)
    for start in range(0, len(data), _BYTES_AT_ONCE):
        is_seen[_trigram_hashes(data[start : start + _BYTES_AT_ONCE + 2]).astype(np.intp)] = True
    return [word for word in words if is_seen[_trigram_hashes(word.encode())].all()]
