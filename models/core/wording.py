"""Numbers, dates and store text as people read them. Dates are local, and nothing depends on the locale."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from itertools import islice

from .instants import DAY, EARLIEST, HOUR, LATEST, MINUTE, YEAR, to_datetime
from .secrets import masked

NOTHING = "–"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_MAX_LINE = 300

_uses_utc = ContextVar("uses_utc", default=False)

# Control characters, overrides of the writing direction, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Masks secrets, and replaces characters that could control a terminal or a label. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub("\ufffd", masked(text).replace("\r\n", "\n"))


def one_line(text: str, limit: int = _MAX_LINE) -> str:
    """Like `printable`, but joins the text into one line of at most `limit` characters."""
    return _joined(masked(text, limit * 4), limit)


def _joined(text: str, limit: int) -> str:
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def unmasked_lines(texts: Sequence[str]) -> list[str]:
    """`one_line` of many texts, for a caller that looks for their secrets itself."""
    return [
        text
        if len(text) <= _MAX_LINE and text.isprintable() and "  " not in text and text.strip() == text
        else _joined(text[: _MAX_LINE * 4], _MAX_LINE)
        for text in texts
    ]


def is_plain(text: str) -> bool:
    """Whether the text has no NUL or stray byte, so that SQLite and PostgreSQL both store it exactly."""
    return "\0" not in text and text.encode(errors="replace").decode() == text


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str]) -> str:
    """Joins one or more parts, as in "a, b and c"."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def paragraphs_in_line(text: str, limit: int = 300) -> str:
    """Like `one_line`, with a dot between the paragraphs, so that an item's title does not run into its body."""
    paragraphs = re.split(r"\n\s*\n", masked(text, limit * 4).strip())
    return one_line(" · ".join(paragraphs), limit)


def first_few(words: Iterable[str], limit: int, ending: str = "") -> str:
    """Joins the first words, as in "a, b, …". `ending` is added only if no word is left out."""
    shown = list(islice(words, limit + 1))
    return ", ".join(shown[:limit]) + (", …" if len(shown) > limit else ending)


def with_rest_counted(lines: list[str], total: int) -> list[str]:
    """Ends the first lines of a longer list with one that says how many of the total are left out."""
    return [*lines, f"… and {total - len(lines):,} more."] if total > len(lines) else lines


def with_capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the capitals in the rest of the text."""
    return text[:1].upper() + text[1:]


def number(value: float) -> str:
    """Formats a strength with two decimals, or more if it is small."""
    if math.isnan(value):
        return NOTHING
    if abs(value) >= 1e6:
        return f"{value:.1e}"
    if 0 < value < 0.001:
        return "<0.001"
    return f"{value:.3f}" if 0 < abs(value) < 0.1 else f"{value:.2f}"


def beside(value: float, limit: float) -> str:
    """Formats a strength with enough digits to tell it from a limit, so that 1.998 does not read as 2.00 of 2.0."""
    shown = number(value)
    if abs(value - limit) > 0.011:  # two decimals tell them apart
        return shown
    for digits in range(3, 13):
        if value == limit or shown not in (f"{limit:.{places}f}" for places in range(digits + 1)):
            break
        shown = f"{value:.{digits}f}"
    return shown


@contextmanager
def in_utc() -> Iterator[None]:
    """Words dates in UTC for a while, on this thread. JSON is written so, to be the same in every time zone."""
    token = _uses_utc.set(True)
    try:
        yield
    finally:
        _uses_utc.reset(token)


def local_time(instant: int) -> datetime:
    """The instant on the user's clock, with the offset that held then."""
    moment = to_datetime(instant)
    with suppress(OverflowError, OSError, ValueError):  # the system has no offset for the ends of the calendar
        return moment if _uses_utc.get() else moment.astimezone()
    return moment


def date(instant: int) -> str:
    if not EARLIEST < instant <= LATEST:
        return "an unknown date"
    day = local_time(instant)
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def day_and_month(instant: int) -> str:
    if not EARLIEST < instant <= LATEST:
        return date(instant)
    day = local_time(instant)
    return f"{day.day} {MONTHS[day.month - 1]}"


def date_and_time(instant: int) -> str:
    return f"{date(instant)}, {local_time(instant):%H:%M %Z}" if EARLIEST < instant <= LATEST else date(instant)


def utc_date(instant: int) -> str:
    """For a day that a store names without a time, and for values that are saved and printed as JSON."""
    with in_utc():
        return date(instant)


def deadline(instant: int) -> str:
    """A date, with the time unless that is the start of the day."""
    moment = local_time(instant)
    return date_and_time(instant) if moment.hour or moment.minute else date(instant)


def utc_date_and_time(instant: int) -> str:
    with in_utc():
        return date_and_time(instant)


def local_and_utc(instant: int) -> str:
    """For the tooltip of a time: the local time, and below it the same in UTC."""
    return "\n".join(dict.fromkeys([date_and_time(instant), utc_date_and_time(instant)]))


def span(length: int) -> str:
    length = abs(length)
    for minimum, unit, name in ((2 * YEAR, YEAR, "y"), (100 * DAY, 30 * DAY, "mo"), (DAY, DAY, "d"), (HOUR, HOUR, "h")):
        if length >= minimum:
            return f"{round(length / unit)} {name}"
    return f"{length // MINUTE} min"


def relative(instant: int, at: int) -> str:
    if not EARLIEST < instant <= LATEST:
        return NOTHING
    if abs(instant - at) < MINUTE:
        return "just now"
    return f"in {span(instant - at)}" if instant > at else f"{span(at - instant)} ago"
