"""Keeps long texts in less memory, for a plan that must hold every row that it deletes."""

import pickle
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
LONG_TEXT = 4000
"""Below this many characters, compressing saves too little."""


class CompressedList(Sequence[T]):
    """Each look at an element unpacks a new copy of it. The bytes never leave this process."""

    def __init__(self, elements: Iterable[T]) -> None:
        self._packed = [zlib.compress(pickle.dumps(element), level=1) for element in elements]

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(zlib.decompress(self._packed[index]))


def compressed_beside(text: str, value: T) -> Callable[[], T]:
    """Gives the value back on demand. If a text that stays in memory is long, the value is kept without its copies."""
    if len(text) <= LONG_TEXT:
        return lambda: value
    parts = CompressedList(pickle.dumps(value).split(text.encode(errors="surrogatepass")))
    return lambda: pickle.loads(text.encode(errors="surrogatepass").join(parts))
