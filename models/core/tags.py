"""The tags of many items, as arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .arrays import NO_ROWS, Categories, Ints


class Tags(NamedTuple):
    """One entry for each tag of each item, in the order of the rows."""

    rows: Ints
    words: Categories

    @classmethod
    def of(cls, texts: Sequence[str], split: Callable[[str], Iterable[str]] = lambda text: [text]) -> "Tags":
        """`texts` has one for each row. `split` finds the tags in it, and each line of those counts as a tag."""
        tags = {text: list(filter(None, "\n".join(split(text)).split("\n"))) for text in set(texts)}
        if not any(tags.values()):
            return NO_TAGS
        by_row = list(map(tags.__getitem__, texts))
        words = Categories.of(tag for found in by_row for tag in found)
        rows = np.repeat(np.arange(len(texts), dtype=np.min_scalar_type(len(texts))), list(map(len, by_row)))
        return cls(rows, Categories(words.codes.astype(np.min_scalar_type(len(words.labels))), words.labels))

    @classmethod
    def joined(cls, parts: Iterable[tuple[Ints | int, "Tags"]]) -> "Tags":
        """Each part comes with the rows that it is about, or with the first of them if they are consecutive."""
        rows, words = [NO_ROWS], [NO_TAGS.words]
        for place, part in parts:
            rows.append(part.rows + np.int64(place) if isinstance(place, int) else place[part.rows])
            words.append(part.words)
        return cls(np.concatenate(rows), Categories.joined(words))


NO_TAGS = Tags(NO_ROWS, Categories(NO_ROWS, ()))
