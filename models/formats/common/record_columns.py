"""Turns records into columns. After a reload, only the records that were not there before are looked at."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Generic, TypeVar

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Categories, Ints

from .table_pages import Columns

T = TypeVar("T")


class RecordColumns(Generic[T]):
    """A record counts as unchanged if it is the very same object, so a format gains by keeping those it has decoded."""

    def __init__(self, make: Callable[[Sequence[T]], Columns]) -> None:
        self._make = make
        self._last: tuple[Sequence[T], Ints, Columns] = (), NO_ROWS, {}
        """The records are held so that no other object gets one of their addresses."""

    def of(self, records: Sequence[T]) -> Columns:
        _, known_addresses, known = self._last
        addresses = np.fromiter(map(id, records), np.int64, len(records))
        rows = _places(addresses, known_addresses)
        new_rows = np.flatnonzero(rows < 0)
        columns = self._make([records[row] for row in new_rows.tolist()])
        if len(new_rows) < len(records):
            rows[new_rows] = len(known_addresses) + np.arange(len(new_rows))
            if columns.keys() == known.keys():
                columns = {name: _taken(known[name], column, rows) for name, column in columns.items()}
            else:
                columns = self._make(records)
        self._last = records, addresses, columns
        return columns


def _places(wanted: Ints, among: Ints) -> Ints:
    """Where each value is, or -1."""
    if not len(among):
        return np.full(len(wanted), -1, np.int64)
    order = np.argsort(among)
    places = order.take(np.searchsorted(among[order], wanted), mode="clip")
    return np.where(among[places] == wanted, places, -1)


def _taken(first: Any, second: Any, rows: Ints) -> Any:
    """Those rows of two columns, one after the other. Words are numbered as `Categories.of` would."""
    if not isinstance(first, Categories):
        return np.concatenate([first, second])[rows]
    known = dict(zip(first.labels, count()))
    second_codes = np.array([known.setdefault(word, len(known)) for word in second.labels], np.int32)
    codes, labels = np.concatenate([first.codes, second_codes[second.codes]])[rows], tuple(known)
    first_row = np.full(len(labels), len(rows))
    np.minimum.at(first_row, codes, np.arange(len(rows)))
    order = np.argsort(first_row)
    used = order[first_row[order] < len(rows)].tolist()
    return Categories(np.argsort(order).astype(np.int32)[codes], tuple(map(labels.__getitem__, used)))
