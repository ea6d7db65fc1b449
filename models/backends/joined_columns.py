"""Reads many rows as one, in which the database has joined the values of each column into a JSON array.

A query of many rows needs the interpreter's lock for each value. This one needs it once, so other threads can run.
The values are those that the ordinary query would give. Where they might not be, the result is None.
"""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

import numpy as np

from ebbscope.models.core.arrays import Cells

Select = Callable[[str], Sequence[Any]]
"""Takes SQL aggregates, and returns their values over the rows that are being read."""

# SQLite rounds a float in text. So it writes two whole numbers, which hold a float in this range exactly.
_HIGH, _LOW = 2.0**31, 2**62
_EXACT = f"BETWEEN {2.0**-40} AND {_HIGH}"

_POSTGRES_TIME = "timestamp with time zone"
_POSTGRES_FLOATS = ("real", "double precision")
_POSTGRES_SAME_IN_JSON = ("smallint", "integer", "bigint", "boolean", "text", "character varying", "uuid")


def _refuse(text: str) -> NoReturn:
    raise ValueError(f"{text} may have been rounded")


def _whole_numbers(text: str) -> Any:
    return np.fromstring(text, np.int64, sep=",")


def _is_odd(sql: str, is_real: bool) -> str:
    """The plus sign keeps SQLite from converting a value in order to compare it. Only blobs sort after all text."""
    return f"(+({sql}) {_EXACT} OR +({sql}) = 0) IS NOT 1" if is_real else f"+({sql}) >= x''"


def _aggregates(sql: str, is_real: bool) -> str:
    if not is_real:
        return f"json_group_array({sql})"
    high = f"CAST(({sql}) * {_HIGH} AS INTEGER)"
    return f"group_concat({high}), group_concat(CAST((({sql}) * {_HIGH} - {high}) * {_LOW} AS INTEGER))"


def on_sqlite(select: Select, columns: Sequence[str], reals: Collection[str]) -> list[Cells] | None:
    """`reals` are those of the columns that usually hold floats. They come as arrays."""
    is_odd = " OR ".join(_is_odd(sql, sql in reals) for sql in columns)
    aggregates = ["count(*)", f"count(*) FILTER (WHERE {is_odd})", *(_aggregates(sql, sql in reals) for sql in columns)]
    count, odd_count, *joined = select(", ".join(aggregates))
    if odd_count or not count:
        return None
    texts = iter(joined)
    try:
        return [
            (_whole_numbers(next(texts)) + _whole_numbers(next(texts)) / _LOW) / _HIGH
            if sql in reals
            else json.loads(next(texts), parse_float=_refuse)
            for sql in columns
        ]
    except ValueError:
        return None


def _from_postgres(joined: str, type_name: str) -> Cells | None:
    if type_name in _POSTGRES_FLOATS:  # NaN and infinity would come as text
        return None if '"' in joined else list(json.loads(joined, parse_int=float))
    if type_name == _POSTGRES_TIME:
        return None if "BC" in joined else list(json.loads(joined.replace('+00:00"', 'Z"')))
    return list(json.loads(joined)) if type_name in _POSTGRES_SAME_IN_JSON else None


def on_postgres(select: Select, columns: Sequence[str]) -> list[Cells] | None:
    found = select(", ".join(f"json_agg({sql})::text, min(pg_typeof({sql})::oid)::regtype::text" for sql in columns))
    if found[0] is None:
        return None
    cells = [column for column in map(_from_postgres, found[::2], found[1::2]) if column is not None]
    return cells if len(cells) == len(columns) else None
