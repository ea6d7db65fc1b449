"""Many texts in a few strings, for work that needs no Python object for each of them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

SEPARATOR = "\x01"
"""It is rare in text, every database can hold it, and ASCII text stays ASCII with it."""


def count_values(column: str) -> int:
    """How many values the string splits into. NumPy counts several times as fast as `str.count`."""
    encoded = np.frombuffer(column.encode(errors="surrogatepass"), np.uint8)
    return int(np.count_nonzero(encoded == ord(SEPARATOR))) + 1


class JoinedTexts(Sequence[str]):
    """The texts of some rows, which are made only when one is asked for. A text has a line for each column."""

    def __init__(self, columns: Sequence[str], count: int) -> None:
        self.columns = columns
        """Each has `count` values, with `SEPARATOR` between them."""
        self._count = count

    @cached_property
    def _texts(self) -> list[str]:
        return list(map("\n".join, zip(*(column.split(SEPARATOR) for column in self.columns), strict=True)))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> Any:
        return self._texts[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)
