"""What an id's spelling says about it, and ids that are made of several parts, such as a namespace and a key."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise

from .edits import Value

Name = tuple[str, str]
"""An item's kind and id."""

MIN_PREFIX_LENGTH = 4
COPY_SEPARATOR = "~"
"""A saved copy whose id has been reused is listed under that id, this separator and a number, such as 3~1."""
_MAX_DIGITS = 18
"""A number with more digits may not fit into SQLite's integers."""
_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-(?P<version>[0-9a-f])[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"
# A run of digits alone may be a counter or a date, so a hash needs a letter.
_HASH_AT_END = re.compile(rf"(?<![0-9a-z])(?:{_UUID}|(?=[0-9]*[a-f])[0-9a-f]{{8,}})\Z", re.IGNORECASE)
_TIME_ORDERED_UUIDS = ("6", "7")
_UUID_TIME_LENGTH = len("00000000-0000-7")
_NUMBER = re.compile(r"-?[0-9]+")
_ESCAPES = (("%", "%25"), ("/", "%2F"), (":", "%3A"))
_MAX_POSSIBLE_IDS = 1000


def ends_in_hash(item_id: str) -> bool:
    return _HASH_AT_END.search(item_id) is not None


def is_number(item_id: str) -> bool:
    """SQLite gives the number of a deleted last row to the next new one, so such an id may pass to another item."""
    return len(item_id.removeprefix("-")) <= len(str(2**63)) and _NUMBER.fullmatch(item_id) is not None


def shortest_prefix(item_id: str) -> str:
    """The least that may stand for an id: four characters of the hash that it ends in, or else all of it.

    A prefix of any other id may be the whole id of an item that is gone, as 12 is a prefix of 127.
    """
    found = _HASH_AT_END.search(item_id)
    if found is None:
        return item_id
    shared_with_neighbours = _UUID_TIME_LENGTH if found["version"] in _TIME_ORDERED_UUIDS else 0
    return item_id[: found.start() + shared_with_neighbours + MIN_PREFIX_LENGTH]


def stands_for(typed: str, item_id: str) -> bool:
    """Whether what the user typed is a long enough prefix of this id."""
    is_start = ends_in_hash(item_id) and item_id.lower().startswith(typed.lower())
    return is_start and len(typed) >= len(shortest_prefix(item_id))


def as_number(value: Value) -> int | None:
    """The integer that a cell holds, if any. A column of text holds the number 1 as '1'."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) <= _MAX_DIGITS:
        return int(value)
    return value if isinstance(value, int) else None


def spelled_like(value: Value, number: int) -> Value:
    """The number as text if `value` is text, so that it fits the same column."""
    return str(number) if isinstance(value, str) else number


def joined_id(parts: Sequence[str]) -> str:
    """The parts with slashes between them, as long as only the last has a slash of its own.

    Otherwise that would be ambiguous, so they are escaped and joined by colons. Such an id has no slash, and so is
    never one of the first kind.
    """
    if not any("/" in part for part in parts[:-1]):
        return "/".join(parts)
    for plain, escaped in _ESCAPES:
        parts = [part.replace(plain, escaped) for part in parts]
    return ":".join(parts)


def joined_id_sql(columns: Sequence[str]) -> str:
    """The SQL expression that gives the same id as `joined_id`."""
    escaped = list(columns)
    for plain, code in _ESCAPES:
        escaped = [f"replace({column}, '{plain}', '{code}')" for column in escaped]
    has_slash = " OR ".join(f"instr({column}, '/')" for column in columns[:-1])
    with_colons, with_slashes = " || ':' || ".join(escaped), " || '/' || ".join(columns)
    return f"(CASE WHEN {has_slash} THEN {with_colons} ELSE {with_slashes} END)"


def possible_ids(stored_id: str, count: int) -> Iterator[str]:
    """The ids that `count` parts with slashes between them can stand for. Pins of version 0.1 are stored so."""
    slashes = [place for place, letter in enumerate(stored_id) if letter == "/"]
    for cuts in islice(combinations(slashes, count - 1), _MAX_POSSIBLE_IDS):
        yield joined_id([stored_id[start + 1 : end] for start, end in pairwise((-1, *cuts, len(stored_id)))])
