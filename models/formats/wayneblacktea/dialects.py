"""Where the host's two back ends differ."""

from collections.abc import Callable
from typing import NamedTuple

from ...instants import iso_trimmed
from .timestamps import stamp


class Dialect(NamedTuple):
    lenient: bool
    """A negative age counts as 0, a base_lambda of 0 or less as the default, and times are compared as text."""
    stamp: Callable[[int], str]
    locator: str
    """The column that pages and single rows are found by."""
    size: str
    """SQL for about how many rows a table has."""
    bad_tags: str
    """SQL for whether tags cannot be read."""
    line_break: str


SQLITE = Dialect(True, stamp, "rowid", "SELECT max(rowid) FROM {}", "NOT json_valid(ifnull({}, '[]'))", "char(10)")
POSTGRES = Dialect(
    False, iso_trimmed, "id", "SELECT reltuples::bigint FROM pg_class WHERE oid = '{}'::regclass", "FALSE", "chr(10)"
)
