"""Sorts a million rows several times faster than a stable `argsort`, into the very same order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.arrays import Ints

_LARGEST = np.iinfo(np.int64).max


def stable_order(values: NDArray[Any], descending: bool) -> Ints:
    """Equal values keep the order of their rows, and NaN comes last in either direction.

    Plain integers sort fastest, so each value's bits make one, with its row number in place of the lowest bits.
    """
    numbers = np.multiply(values, -1.0 if descending else 1.0, dtype=np.float64)
    numbers += 0.0  # makes -0.0 into 0.0
    keys = numbers.view(np.int64) >> 63
    keys &= _LARGEST
    keys ^= numbers.view(np.int64)  # the bits of negative numbers run backward
    keys[np.isnan(numbers)] = _LARGEST
    row_bits = (1 << len(keys).bit_length()) - 1
    keys &= ~row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order: Ints = keys & row_bits
    # Neighbours that differ in nothing but the lost bits are put right by their whole values.
    keys ^= order
    ties = np.zeros(len(keys) + 1, np.bool_)
    ties[1:-1] = keys[1:] == keys[:-1]
    places = np.flatnonzero(ties[1:] | ties[:-1])
    tied = order[places]
    order[places] = tied[np.argsort(numbers[tied], kind="stable")]
    return order
