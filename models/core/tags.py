"""The tags of many items, as arrays."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from .arrays import NO_ROWS, Categories, Ints


def lines_of(texts: list[str]) -> list[list[str]]:
    return [list(filter(None, text.split("\n"))) for text in texts]


class Tags(NamedTuple):
    """One entry for each tag of each item, in the order of the rows."""

    rows: Ints
    words: Categories

    @classmethod
    def of(cls, texts: Sequence[str], split: Callable[[list[str]], Iterable[Sequence[str]]] = lines_of) -> "Tags":
        """`texts` has one for each row. `split` finds the tags in each text, and each line of those counts as a tag."""
        distinct = list(set(texts))
        tags = dict(zip(distinct, split(distinct), strict=True))
        if not any(tags.values()):
            return NO_TAGS
        by_row = list(map(tags.__getitem__, texts))
        in_order = list(chain.from_iterable(by_row))
        codes = {tag: code for code, tag in enumerate(dict.fromkeys(in_order))}
        if "" in codes or "\n" in "".join(codes):
            return cls.of(["\n".join(found) for found in by_row])
        rows = np.repeat(np.arange(len(texts), dtype=np.min_scalar_type(len(texts))), list(map(len, by_row)))
        numbered = np.fromiter(map(codes.__getitem__, in_order), np.min_scalar_type(len(codes)), len(in_order))
        return cls(rows, Categories(numbered, tuple(codes)))

    @classmethod
    def joined(cls, parts: Iterable[tuple[Ints | int, "Tags"]]) -> "Tags":
        """Each part comes with the rows that it is about, or with the first of them if they are consecutive."""
        rows, words = [NO_ROWS], [NO_TAGS.words]
        for place, part in parts:
            rows.append(part.rows + np.int64(place) if isinstance(place, int) else place[part.rows])
            words.append(part.words)
        return cls(np.concatenate(rows), Categories.joined(words))


NO_TAGS = Tags(NO_ROWS, Categories(NO_ROWS, ()))
