"""Timestamps as wayneblacktea reads, writes and compares them on SQLite."""

import bisect
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.edits import Value
from ebbscope.models.core.instants import EARLIEST, LATEST, MILLISECOND, NEVER, NO_TIME, SECOND, iso, rfc3339_instant

_WITHOUT_ZONE = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)", re.ASCII)
_FRACTIONS = [f".{milliseconds:03}Z" for milliseconds in range(1000)]
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_WIDTH = 32
_SHAPE = np.frombuffer(b"0000-00-00T00:00:00", np.uint8)
_IS_DIGIT = ord("0") == _SHAPE
_MICROSECONDS = 10 ** np.arange(5, -1, -1)
# By the number of decimals: how far a cutoff must go on before "Z" no longer meets one of its digits.
_CUTOFF_STEP = np.array([SECOND, 100 * MILLISECOND, 10 * MILLISECOND, MILLISECOND, *[0] * _WIDTH])


def stamp(instant: int) -> str:
    return iso(instant, "milliseconds")


def read_time(value: Value) -> int:
    """NO_TIME for a spelling that wayneblacktea treats as absent."""
    if not isinstance(value, str):
        return NO_TIME
    if match := _WITHOUT_ZONE.fullmatch(value):
        value = f"{match[1]}T{match[2]}Z"
    return rfc3339_instant(value)


def first_cutoff_after(value: Value) -> int:
    """The earliest cutoff that a stored `created_at` sorts before. wayneblacktea compares the text, not the time."""
    if not isinstance(value, str):
        return NO_TIME if isinstance(value, int | float) else NEVER
    second = read_time(value[:19] + "Z")
    if second != NO_TIME:
        return second + bisect.bisect_right(_FRACTIONS, value[19:]) * MILLISECOND
    return _search_cutoffs(value[:24] if value[10:11] == "T" else value[:11])


@lru_cache(4096)
def _search_cutoffs(text: str) -> int:
    cutoffs = range(EARLIEST, LATEST, MILLISECOND)
    place = bisect.bisect_right(cutoffs, text, key=stamp)
    return cutoffs[place] if place < len(cutoffs) else NEVER


def are_present(values: Sequence[Value]) -> Mask:
    if not any(values) and values.count(None) == len(values):
        return np.zeros(len(values), np.bool_)
    return np.frombuffer(bytearray([value is not None for value in values]), np.bool_)


def _read_standard_stamps(values: Sequence[Value]) -> Ints | None:
    """Reads a whole column at once. Returns None unless every value is spelled as `stamp` spells it."""
    try:
        joined = "\n".join([*values, ""]).encode("ascii")  # type: ignore[list-item]
        if joined.translate(_DIGITS_AS_ZERO) != b"0000-00-00T00:00:00.000Z\n" * len(values):
            return None
        instants = np.frombuffer(joined, "S25").astype("S23").astype("datetime64[ms]").view(np.int64) * MILLISECOND
    except (TypeError, ValueError):
        return None
    return instants if (instants >= EARLIEST).all() else None


def _read_usual(values: Sequence[Value]) -> tuple[Ints, Ints, Mask]:
    """Reads the values that have `T` and `Z` at once. Returns instants, counts of decimals, and which those are."""
    if (own := _read_standard_stamps(values)) is not None:
        return own, np.full(len(own), 3), np.ones(len(own), np.bool_)
    if set(map(type, values)) != {str} or not "".join(values).isascii():  # type: ignore[arg-type]
        values = [value if isinstance(value, str) and value.isascii() else "" for value in values]
    texts = np.array(values, f"S{_WIDTH}")
    letters = texts.view(np.uint8).reshape(len(texts), _WIDTH)
    digits = letters - np.uint8(ord("0"))
    is_digit = digits < 10
    length = np.strings.str_len(texts)
    decimals = np.maximum(length - 21, 0)
    usual = np.where(_IS_DIGIT, is_digit[:, :19], letters[:, :19] == _SHAPE).all(axis=1) & (length < _WIDTH)
    usual &= letters[np.arange(len(texts)), length - 1] == ord("Z")
    usual &= (length == 20) | (
        (letters[:, 19] == ord(".")) & (decimals > 0) & (is_digit[:, 20:].sum(axis=1) == decimals)
    )
    instants = np.full(len(texts), NO_TIME)
    try:
        instants[usual] = texts[usual].astype("S19").astype("datetime64[s]").view(np.int64) * SECOND
    except ValueError:  # such as 30 February
        usual[:] = False
    instants[usual] += (digits[usual, 20:26] * is_digit[usual, 20:26]) @ _MICROSECONDS
    return instants, decimals, usual & (instants >= EARLIEST)


def read_times(values: Sequence[Value]) -> Ints:
    is_present = are_present(values)
    present = list(compress(values, is_present.tobytes()))
    found, _, usual = _read_usual(present)
    for place in np.flatnonzero(~usual).tolist():
        found[place] = read_time(present[place])
    instants = np.full(len(values), NO_TIME)
    instants[is_present] = found
    return instants


def read_creation(values: Sequence[Value]) -> tuple[Ints, Ints]:
    """`read_time` and `first_cutoff_after` of a whole column."""
    instants, decimals, usual = _read_usual(values)
    cutoffs = instants // MILLISECOND * MILLISECOND + _CUTOFF_STEP[decimals]
    for place in np.flatnonzero(~usual).tolist():
        instants[place], cutoffs[place] = read_time(values[place]), first_cutoff_after(values[place])
    return instants, cutoffs
