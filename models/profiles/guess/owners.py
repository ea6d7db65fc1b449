"""Guesses which columns say whose an item is, such as a user, an agent or a project."""

from collections.abc import Iterable

from .mapping import MIN_SCORE, UNSUITABLE, Choice, Fit, Source
from .names import own_words
from .table_sample import Cells, Sample
from .values import variety

# Where a table has several, the first is the one that the table of items shows.
_OWNERS = (
    *("user", "username", "userid", "uid", "owner", "customer", "person", "resource", "project", "projectid", "repo"),
    *("repository", "workspace", "agent", "agentid", "assistant", "bot", "character", "persona", "profile"),
    *("namespace", "tenant", "organization", "org", "account", "team", "group", "guild", "app", "scope"),
)
_ENDINGS = ("id", "uuid", "name", "key", "handle", "slug", "path", "dir", "root", "hash", "email")
_BEFORE_OWNER = (["owner"], ["owning"], ["created", "by"], ["owned", "by"])
_MAX_OWNERS = 4
_MAX_LENGTH = 200


def _owner(source: Source) -> str:
    """The kind of owner that a name stands for. `user_id` names one, and `user_input` and `user_agent` do not."""
    words = [word for word in own_words(source) if word not in _ENDINGS]
    if words[:-1] in _BEFORE_OWNER:
        words = words[-1:]
    return words[0] if len(words) == 1 and words[0] in _OWNERS else ""


def field_of(source: Source) -> tuple[str, str]:
    """The name and the title of the profile's field for a group."""
    if owner := _owner(source):
        return "_".join(own_words(source)), "User" if owner in ("uid", "userid") else owner.capitalize()
    return "group", source.label


def _holds_names(cells: Cells) -> bool:
    return all(isinstance(value, str | int | bytes) and len(str(value)) <= _MAX_LENGTH for value in cells.present)


def _names_owners(sample: Sample, cells: Cells) -> bool:
    owner = _owner(cells.source)
    is_own_id = cells.is_unique or (owner == "uid" and variety(cells.values) == 1)
    return bool(owner and _holds_names(cells) and (cells.present or not sample.size)) and not is_own_id


def groups(sample: Sample) -> Iterable[Fit]:
    found: dict[str, Source] = {}
    for cells in sorted(sample.cells, key=lambda cells: len(cells.source.keys)):
        if is_owner := _names_owners(sample, cells):
            found.setdefault(_owner(cells.source), cells.source)
        yield Fit(MIN_SCORE if is_owner else 0 if _holds_names(cells) else UNSUITABLE, Choice((cells.source,)))
    if len(found) > 1:
        owners = [found[owner] for owner in _OWNERS if owner in found]
        yield Fit(MIN_SCORE + 1, Choice(tuple(owners[:_MAX_OWNERS])))
