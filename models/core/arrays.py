"""The NumPy types of a snapshot's columns, and small helpers for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Cells = Sequence[Any] | NDArray[Any]
"""The values of one column of a table, as they were read."""

NO_ROWS: Ints = np.empty(0, np.int64)
ROWS_IN_CACHE = 32_000
"""This many rows fit into the processor's cache, so a formula runs fastest on slices of this size."""


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of few distinct words, held as codes."""

    codes: NDArray[np.integer]
    labels: tuple[str, ...]

    @classmethod
    def of(cls, words: Iterable[str]) -> "Categories":
        known: dict[str, int] = {}
        codes = np.fromiter((known.setdefault(word, len(known)) for word in words), np.int32)
        return cls(codes, tuple(known))

    @classmethod
    def repeated(cls, word: str, count: int) -> "Categories":
        return cls(np.zeros(count, np.int8), (word,))

    @classmethod
    def joined(cls, parts: Sequence["Categories"]) -> "Categories":
        labels = tuple(chain.from_iterable(part.labels for part in parts))
        starts = accumulate((len(part.labels) for part in parts), initial=0)
        codes = np.concatenate([part.codes + np.int32(start) for part, start in zip(parts, starts, strict=False)])
        if len(set(labels)) == len(labels):  # as in a column that has another word in every row
            return cls(codes.astype(np.int32, copy=False), labels)
        merged = cls.of(labels)
        return cls(merged.codes.take(codes), merged.labels)

    def __getitem__(self, row: int) -> str:
        return self.labels[int(self.codes[row])]

    def matching(self, *words: str) -> Mask:
        wanted: Mask = np.array([label in words for label in self.labels], np.bool_)[self.codes]
        return wanted

    def ranks(self) -> Ints:
        """Each row's place in the alphabet of labels, for sorting."""
        order = sorted(range(len(self.labels)), key=lambda code: self.labels[code].casefold())
        ranks: Ints = np.argsort(np.array(order, np.int64))[self.codes]
        return ranks


def columns_of(rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Turns one or more rows into columns. It is quicker than `zip`, which makes an iterator for each of them."""
    values, width = list(chain.from_iterable(rows)), len(rows[0])
    return [values[place::width] for place in range(width)]


def in_pages(rows: Ints, size: int) -> Iterator[Ints]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def first_wanted(rows: Ints, wanted: Mask, count: int) -> list[int]:
    """The first few of `rows` that the mask has, without a look at all the rest."""
    pages = (page[wanted[page]] for page in in_pages(rows, ROWS_IN_CACHE))
    return [int(row) for row in islice(chain.from_iterable(pages), count)]


def cache_slices(count: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_IN_CACHE) for start in range(0, count, ROWS_IN_CACHE))


def made_unique(keys: Ints) -> Ints:
    """Makes the keys unique. The first of equal keys stays as it is, and the others count up from it."""
    if (np.diff(np.sort(keys)) != 0).all():
        return keys
    order = np.argsort(keys, kind="stable")
    in_order, apart = keys[order], np.empty_like(keys)
    apart[order] = in_order + np.arange(len(keys)) - np.searchsorted(in_order, in_order)
    return apart


def evenly_sampled(rows: Ints, limit: int) -> Ints:
    return rows if len(rows) <= limit else rows[np.linspace(0, len(rows) - 1, limit).astype(np.int64)]
