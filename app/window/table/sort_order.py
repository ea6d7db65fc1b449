"""Sorts a million rows several times faster than a stable `argsort`, into the very same order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import Floats, Ints, cache_slices

_LARGEST = np.iinfo(np.int64).max


def _as_integers(numbers: Floats) -> Ints:
    """Returns integers that sort in the same order as the numbers."""
    bits = (numbers + 0.0).view(np.int64)  # the sum makes -0.0 into 0.0
    bits ^= (bits >> 63) & _LARGEST  # the bits of negative numbers run backward
    bits[np.isnan(numbers)] = _LARGEST
    return bits


def stable_order(values: NDArray[Any], descending: bool) -> Ints:
    """Equal values keep the order of their rows, and NaN comes last in either direction.

    Plain integers sort fastest, so each value's bits make one, with its row number in place of the lowest bits.
    """
    sign, row_bits = -1.0 if descending else 1.0, (1 << len(values).bit_length()) - 1
    keys = np.arange(len(values))
    for rows in cache_slices(len(values)):
        keys[rows] |= _as_integers(np.multiply(values[rows], sign, dtype=np.float64)) & ~row_bits
    keys.sort()
    # Neighbours that differ in nothing but the lost bits are put right by their whole values.
    ties = np.zeros(len(keys) + 1, np.bool_)
    for rows in cache_slices(len(keys)):
        ties[1:-1][rows] = (keys[1:][rows] ^ keys[:-1][rows]) & ~row_bits == 0
    order: Ints = np.bitwise_and(keys, row_bits, out=keys)  # new memory would take longer to get than this takes
    places = np.flatnonzero(ties[1:] | ties[:-1])
    tied = order[places]
    order[places] = tied[np.argsort(np.multiply(values[tied], sign, dtype=np.float64), kind="stable")]
    return order
