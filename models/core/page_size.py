"""Pages that hold fewer rows where the texts are long, so that reading a store takes little memory."""

from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from typing import Any, TypeVar

from .arrays import Ints

T = TypeVar("T")
Rows = TypeVar("Rows", Ints, list[Any])
PAGE_CHARACTERS = 2_000_000
_MAX_ROWS = 500
"""Long texts may follow short ones without warning, so this limits the size of the first page of them."""
_FIRST_ROWS = 50
_MAX_GROWTH = 4


def total_length(values: Iterable[object]) -> int:
    """Numbers count as nothing."""
    return sum(map(length_hint, filter(None, values)))


class PageSize:
    """How many rows to read next. It starts small, and follows the length of the texts in the page before."""

    def __init__(self, max_rows: int = _MAX_ROWS) -> None:
        self._max_rows = max_rows
        self.rows = min(_FIRST_ROWS, max_rows)

    def adjust(self, values: Iterable[object]) -> None:
        """Call it with the values of each page."""
        fitting = self.rows * PAGE_CHARACTERS // max(total_length(values), 1)
        self.rows = max(min(fitting, self.rows * _MAX_GROWTH, self._max_rows), 1)

    def pages(self, rows: Rows) -> Iterator[Rows]:
        while len(rows):
            page, rows = rows[: self.rows], rows[self.rows :]
            yield page

    def parts(self, count: int) -> Iterator[slice]:
        """After `adjust`: cuts up a page of that many rows, if its texts have turned out to be long."""
        return (slice(start, start + self.rows) for start in range(0, count, self.rows))


def in_batches(elements: Iterable[T], max_count: int, values_of: Callable[[T], Iterable[object]]) -> Iterator[list[T]]:
    """Collects elements that come one at a time, until there are that many or their values fill a page."""
    batch, length = list[T](), 0
    for element in elements:
        batch.append(element)
        length += total_length(values_of(element))
        if len(batch) == max_count or length >= PAGE_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
