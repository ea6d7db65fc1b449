"""Reads many rows as one, in which the database has joined the values of each column into a text.

A query of many rows needs the interpreter's lock for each value. This one needs it once, so other threads can run.
The values are those that the ordinary query would give. Where they might not be, the result is None.
"""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ebbscope.models.core.arrays import Cells

Select = Callable[[str], Sequence[Any]]
"""Takes SQL aggregates, and returns their values over the rows that are being read."""
JoinedColumns = Callable[[], list[Cells] | None]
"""The answer to such a query. Calling it splits the columns, which can be left to another thread."""

# SQLite rounds a float in text. So it writes two whole numbers, which hold a float in this range exactly.
# The second is nearly always 0, which is quick to write and to read.
_HIGH, _LOW = 2**61, 2**62
_EXACT = f"BETWEEN {2.0**-70} AND 3.9"

_POSTGRES_TIME = "timestamp with time zone"
_POSTGRES_FLOATS = ("real", "double precision")
_POSTGRES_SAME_IN_JSON = ("smallint", "integer", "bigint", "boolean", "text", "character varying", "uuid")


class Numbers(NamedTuple):
    """The SQL of those columns that usually hold floats between 0 and 1, or integers. They may come as arrays."""

    reals: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()


def _refuse(text: str) -> NoReturn:
    raise ValueError(f"{text} may have been rounded")


def _whole_numbers(text: str) -> Any:
    return np.fromstring(text, np.int64, sep=",")


def _from_json(joined: str, may_be_integers: bool) -> Any:
    if may_be_integers and joined.encode(errors="replace").translate(None, b"0123456789-, ") == b"[]":
        return _whole_numbers(joined[1:-1])
    return json.loads(joined, parse_float=_refuse)


def _is_odd(sql: str, is_real: bool) -> str:
    """The plus sign keeps SQLite from converting a value in order to compare it. Only blobs sort after all text."""
    return f"(+({sql}) {_EXACT} OR +({sql}) = 0) IS NOT 1" if is_real else f"+({sql}) >= x''"


def _aggregates(sql: str, is_real: bool) -> str:
    if not is_real:
        return f"json_group_array({sql})"
    high = f"CAST(({sql}) * {_HIGH} AS INTEGER)"
    return f"group_concat({high}), group_concat(CAST((({sql}) * {_HIGH} - {high}) * {_LOW} AS INTEGER))"


def _from_sqlite(columns: Sequence[str], numbers: Numbers, answer: Sequence[Any]) -> list[Cells] | None:
    count, odd_count, *joined = answer
    if odd_count or not count:
        return None
    texts = iter(joined)
    try:
        found = [
            (_whole_numbers(next(texts)) + _whole_numbers(next(texts)) / float(_LOW)) / float(_HIGH)
            if sql in numbers.reals
            else _from_json(next(texts), sql == columns[0] or sql in numbers.integers)
            for sql in columns
        ]
    except ValueError:
        return None
    # SQLite nearly always takes the rows in the order of the key. Asking it to would cost a fifth more.
    keys = found[0]
    return found if isinstance(keys, np.ndarray) and (keys[:-1] < keys[1:]).all() else None


def on_sqlite(select: Select, columns: Sequence[str], numbers: Numbers) -> JoinedColumns:
    is_odd = " OR ".join(_is_odd(sql, sql in numbers.reals) for sql in columns)
    aggregates = ", ".join(_aggregates(sql, sql in numbers.reals) for sql in columns)
    return partial(_from_sqlite, columns, numbers, select(f"count(*), count(*) FILTER (WHERE {is_odd}), {aggregates}"))


def _postgres_column(joined: str, type_name: str, may_be_integers: bool) -> Any:
    if type_name in _POSTGRES_FLOATS:  # NaN and infinity would come as text
        return None if '"' in joined else json.loads(joined, parse_int=float)
    if type_name == _POSTGRES_TIME:
        return None if "BC" in joined else json.loads(joined.replace('+00:00"', 'Z"'))
    return _from_json(joined, may_be_integers) if type_name in _POSTGRES_SAME_IN_JSON else None


def _from_postgres(are_integers: Sequence[bool], answer: Sequence[Any]) -> list[Cells] | None:
    if answer[0] is None:
        return None
    found = list(map(_postgres_column, answer[::2], answer[1::2], are_integers))
    return None if any(column is None for column in found) else found


def on_postgres(select: Select, names: Sequence[str], are_integers: Sequence[bool]) -> JoinedColumns:
    what = ", ".join(f"json_agg({name})::text, min(pg_typeof({name})::oid)::regtype::text" for name in names)
    return partial(_from_postgres, are_integers, select(what))
