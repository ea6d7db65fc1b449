"""The errors of a profile. Each names its file, the key at fault and the cause."""

import difflib
from collections.abc import Iterable

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.wording import first_few, one_line

_MAX_LISTED = 20


class ProfileError(EbbscopeError):
    """A mistake in a profile, or a profile that does not fit its file."""

    def __init__(self, source: str, key: str, cause: str) -> None:
        self.key = key
        self.cause = one_line(cause, 600)
        super().__init__(": ".join(filter(None, (source, one_line(key, 120), self.cause))))


class ProfileValueError(Exception):
    """A mistake in one value. The caller, which knows the key, turns it into a ProfileError."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that names the closest known word or else lists them all."""
    names = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(word[:100].casefold(), names, 1):
        return f" Did you mean “{names[close[0]]}”?"
    listed = first_few(names.values(), _MAX_LISTED)
    return f" The only choice is {listed}." if len(names) == 1 else f" The choices are {listed}." if names else ""


def is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
