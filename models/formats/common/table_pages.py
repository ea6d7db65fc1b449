"""A page of a table as arrays, and how the pages of a store are joined into its columns."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import NO_ROWS, Categories, Cells, Floats, Ints
from ebbscope.models.core.edits import Value, as_text
from ebbscope.models.core.tags import NO_TAGS, Tags

from .store import Problem

Columns = dict[str, Any]
"""By name, an array or `Categories` with a value for each row."""
KEYS, LOCATORS = "_keys", "_locators"
_EMPTY_WORD = Categories(NO_ROWS, ("",))
"""Joined first, so that the empty word always has the code 0."""


def numbers(values: Cells) -> Floats:
    """A page's column of numbers, with NaN for whatever is not one."""
    if isinstance(values, np.ndarray):
        return values.astype(np.float64, copy=False)
    try:
        return np.array(array("d", values))  # unlike NumPy, it refuses "1.5"
    except TypeError:
        return np.array([value if isinstance(value, int | float) else np.nan for value in values], np.float64)


def words(values: Sequence[Value]) -> Categories:
    """A page's column of few distinct words. NULL counts as the empty word."""
    known = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.zeros(len(values), np.min_scalar_type(len(known)))
    if len(known) > 1:
        codes[:] = np.fromiter(map(known.__getitem__, values), codes.dtype, len(values))
    return Categories(codes, tuple(map(as_text, known)))


@dataclass(eq=False)
class TablePage:
    """A page of rows as arrays. It compares by value, which tells whether a page that was read again has changed."""

    kind: int
    """The place of its table in `TableLoader.tables`."""
    columns: Columns
    """The format's own, with KEYS and LOCATORS."""
    problems: list[Problem]
    tags: Tags = NO_TAGS

    @property
    def keys(self) -> Ints:
        keys: Ints = self.columns[KEYS]
        return keys

    @classmethod
    def of(
        cls, kind: int, keys: Ints, locators: Sequence[Any], columns: Columns, problems: Iterable[Problem], tags: Tags
    ) -> "TablePage":
        is_text = len(locators) > 0 and isinstance(locators[0], str)
        found = np.array(list(map(str.encode, locators)), np.bytes_) if is_text else np.array(locators, np.int64)
        return cls(kind, {KEYS: keys, LOCATORS: found, **columns}, list(problems), tags)

    def _values(self) -> list[object]:
        return [self.problems, *map(_comparable, (*self.tags, *self.columns.values()))]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TablePage) and self._values() == other._values()


def _comparable(column: Any) -> object:
    if isinstance(column, Categories):
        return column.labels, column.codes.tobytes()
    # Joining pads text to the longest of all pages. Numbers go by their bytes, so that NaN equals NaN.
    return column.tolist() if column.dtype.kind in "SO" else column.tobytes()


def concatenated(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """NumPy copies records field by field, which takes many times as long as copying their bytes."""
    if parts[0].dtype.names:
        return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
    return np.concatenate(parts)


def joined(pages: Sequence[TablePage]) -> Columns:
    """The columns of one or more pages. Each page is left with views of them, which take no memory."""
    columns: Columns = {}
    ends = np.cumsum([len(page.keys) for page in pages]).tolist()
    for name, first in list(pages[0].columns.items()):
        if isinstance(first, Categories):
            columns[name] = Categories.joined([_EMPTY_WORD, *(page.columns[name] for page in pages)])
            continue
        columns[name] = concatenated([page.columns[name] for page in pages])
        for page, start, end in zip(pages, [0, *ends], ends, strict=False):
            page.columns[name] = columns[name][start:end]
    return columns
