"""Finds keys and passwords in a store's text, and masks them until the user reveals them.

Whether they are revealed is part of a `Masking`, of which each tab and each command has its own. The functions that
mask text go by the active one.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ebbscope.resources import load_toml

from .errors import EbbscopeError

MASK = "•••masked•••"
NOT_ERASED = "Pruning or redacting does not erase a secret."
MASKED_NOTE = "Keys or passwords in this output are masked. --reveal shows them."
_MIN_LENGTH = 12
_LOOK_AHEAD = 4000
_LONG_TEXT = 30_000
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # in a JSON log, a line starts after the letter n
_MAX_NOTED_IDS = 50_000
_MASK_OR_PART = re.compile(r"•masked|masked(?: \d+)?•")
_ESCAPE = re.compile(r"\\/|\\u00[2-7][0-9a-fA-F]")
_ESCAPE_OR_CHARACTER = re.compile(f"{_ESCAPE.pattern}|.", re.DOTALL)
_PART = re.compile(r"<([a-z_]+)>")
_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_HASH_OR_ULID = re.compile(r"(?i:0x|[a-z])?(?:[0-9a-f]+|[0-9A-F]+)|0[0-9A-HJKMNP-TV-Z]{25}")
_SWITCH = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{3,}+|Id|By|[_./-]|(?<![^_./-])(?:[A-Z]++|[a-z]{1,2}+|v?\d{1,4}+)(?![^_./-]))++")


class Secret(NamedTuple):
    """The place and kind of a secret in a text."""

    start: int
    end: int
    name: str
    is_certain: bool = True
    """False where only its shape suggests a key, since an id can look the same. It is never pruned in bulk."""


class _Shape(NamedTuple):
    name: str
    hints: Sequence[str]
    pattern: str
    """It is compiled on first use, since most commands need few of them."""
    looks: str
    is_certain: bool


class _Patterns(NamedTuple):
    shapes: Sequence[_Shape]
    hints: Mapping[str, re.Pattern[str]]
    """Each hint, with the pattern that finds it where it counts."""
    placeholders: re.Pattern[str]
    long_run: re.Pattern[str]
    long_run_after: Mapping[str, re.Pattern[str]]
    """The same for each separator alone, which is several times quicker in a long text."""


@dataclass(eq=False)
class Masking:
    """Whether one store's secrets are revealed, and what has been noted about its names and ids."""

    is_revealed: bool = False
    has_masked: bool = False
    """Whether anything that was shown had a secret masked."""
    named_values: dict[str, str] = field(default_factory=dict, repr=False)
    """Values that only their name gives away, each with that name."""
    id_parts: set[str] = field(default_factory=set, repr=False)
    """The parts of items' own ids that have the shape of a key."""

    def active(self) -> AbstractContextManager[None]:
        """Makes this the active masking on this thread, for the length of a `with` block."""
        return masking_from(lambda: self)


_find_masking: ContextVar[Callable[[], Masking]] = ContextVar("find_masking")


@contextmanager
def masking_from(find_masking: Callable[[], Masking]) -> Iterator[None]:
    """Within the block, this function is asked for the active masking. The window names the tab in front with it."""
    token = _find_masking.set(find_masking)
    try:
        yield
    finally:
        _find_masking.reset(token)


def active_masking() -> Masking:
    """A thread that was given none gets one of its own, in which secrets are masked."""
    if (find_masking := _find_masking.get(None)) is not None:
        return find_masking()
    masking = Masking()
    _find_masking.set(lambda: masking)
    return masking


@contextmanager
def never_revealed() -> Iterator[None]:
    """Masks secrets within the block or the decorated function, even if the active masking reveals them."""
    masking = active_masking()
    hidden = replace(masking, is_revealed=False)  # it shares the notes
    with hidden.active():
        yield
    if hidden.has_masked and not masking.is_revealed:
        masking.has_masked = True


@cache
def _patterns() -> _Patterns:
    table = load_toml("secrets.toml")
    shapes = [
        _Shape(
            shape["name"],
            shape.get("hints", ()),
            _WORD_START + _PART.sub(lambda part: table["parts"][part[1]], shape["pattern"]),
            shape.get("looks", ""),
            shape.get("certain", True),
        )
        for shape in table["shapes"]
    ]
    after = table["after_hints"]
    hints = {hint: re.compile(re.escape(hint) + after.get(hint, "")) for shape in shapes for hint in shape.hints}
    long_run = re.compile(f"[{re.escape(table['separators'])}]{table['long_run']}")
    long_run_after = {sign: re.compile(re.escape(sign) + table["long_run"]) for sign in table["separators"]}
    return _Patterns(shapes, hints, re.compile(table["placeholders"]), long_run, long_run_after)


def _looks_generated(value: str) -> bool:
    """Random text switches between small letters, capitals and digits at four characters in ten, and words seldom."""
    if not _RUN.search(value) or len(_SWITCH.findall(value)) < len(value) / 6:
        return False
    return value.islower() or sum(map(len, _WORD.findall(value))) < 0.65 * len(value)


def _is_real(value: str, looks: str) -> bool:
    """Whether a matched value looks like a real secret, and not like a placeholder, a hash or words."""
    start = value[:200]
    # A long random value holds "xxxx" now and then, but a made-up one has few different characters.
    if len(set(start)) < 3 or (len(set(start)) < 24 and _patterns().placeholders.search(start)):
        return False
    if not looks:
        return True
    start = start.partition(" ")[0]
    if not start.isascii() and start.replace("-", "").isalpha():  # a word of another language
        return False
    if looks == "unlike-ids" and all(map(_HASH_OR_ULID.fullmatch, _RUN.findall(start))):
        return False
    if looks in ("generated", "unlike-ids"):
        return _looks_generated(start)
    if _WORDS.fullmatch(start) and (looks == "unlike-words" or start.islower() or start.isupper()):
        return False
    return any(map(str.isalpha, start))


def _search(text: str) -> list[Secret]:
    table, lowered = _patterns(), text.lower()
    present = {hint for hint in filter(lowered.__contains__, table.hints) if table.hints[hint].search(lowered)}
    has_long_run = table.long_run.search(text)
    if not present and not has_long_run:
        return []
    matches = [
        (*match.span(1), rank)
        for rank, shape in enumerate(table.shapes)
        if (not present.isdisjoint(shape.hints) if shape.hints else has_long_run)
        for match in re.finditer(shape.pattern, text, re.ASCII)
        if _is_real(match[1], shape.looks)
    ]
    merged: list[tuple[int, int, int]] = []
    for start, end, rank in sorted(matches):
        if merged and start < merged[-1][1]:  # the pattern that secrets.toml lists first gives the name
            last_start, last_end, last_rank = merged[-1]
            merged[-1] = last_start, max(last_end, end), min(last_rank, rank)
        else:
            merged.append((start, end, rank))
    return [Secret(start, end, table.shapes[rank].name, table.shapes[rank].is_certain) for start, end, rank in merged]


def _search_behind_escapes(text: str) -> list[Secret]:
    """JSON that is shown as it is stored may spell any character of a secret as an escape."""
    characters = _ESCAPE_OR_CHARACTER.findall(text)
    plain = "".join(chr(int(spelled[2:], 16)) if len(spelled) > 2 else spelled[-1] for spelled in characters)
    starts = list(accumulate(map(len, characters), initial=0))
    return [secret._replace(start=starts[secret.start], end=starts[secret.end]) for secret in _search(plain)]


def find(text: str) -> list[Secret]:
    """Returns the secrets in the text, in order and without overlaps."""
    if len(text) >= _LONG_TEXT and not worth_searching([text]):
        return []
    if "\\" in text and _ESCAPE.search(text):
        return _search_behind_escapes(text)
    return _search(text) if len(text) >= _MIN_LENGTH else []


def _places_with(patterns: Iterable[re.Pattern[str]], texts: Sequence[str], whole: str) -> set[int]:
    """The indexes of the texts in which any of the patterns is found. `whole` is the texts, one to a line."""
    places: set[int] = set()
    ends: list[int] = []
    for pattern in patterns:
        start = 0
        while match := pattern.search(whole, start):
            ends = ends or list(accumulate(len(text) + 1 for text in texts))
            places.add(place := bisect_right(ends, match.start()))
            start = ends[place]
    return places


def _possible_hints(lowered: str) -> list[str]:
    # Looking for one character is many times quicker than looking for a word, and rules out many hints.
    lacking = {character for character in set("".join(_patterns().hints)) if character not in lowered}
    hints = list(filter(lacking.isdisjoint, _patterns().hints))
    if not hints or len(lowered) < _LONG_TEXT:
        return hints
    from .substrings import possibly_in  # brings NumPy, which the window's start should not wait for

    return possibly_in(lowered, hints)


def worth_searching(texts: Sequence[str]) -> set[int]:
    """The indexes of the texts that may hold a secret. One search through all of them rules out the others."""
    table, whole = _patterns(), "\n".join(texts)
    by_first_sign = {**table.long_run_after, "\\": _ESCAPE}
    places = _places_with((pattern for sign, pattern in by_first_sign.items() if sign in whole), texts, whole)
    lowered = whole.lower() if whole.isascii() else "\n".join(map(str.lower, texts))  # most of which may be ASCII
    if len(lowered) != len(whole):  # İ becomes two characters
        texts = list(map(str.lower, texts))
    return places | _places_with((table.hints[hint] for hint in _possible_hints(lowered)), texts, lowered)


def find_in_each(texts: Sequence[str]) -> Iterator[tuple[int, Secret]]:
    """Yields each secret with the index of its text. This is quicker than calling `find` on each text."""
    for place in sorted(worth_searching(texts)):
        yield from ((place, secret) for secret in find(texts[place]))


def find_named(name: str, value: str) -> list[Secret]:
    """Finds secrets in a value that is stored apart from its name, such as that of a fact called "db_password"."""
    lead = f"{name}: "
    shift = len(lead) - (len(value) - len(value.lstrip()))
    return [
        secret._replace(start=max(secret.start - shift, 0), end=secret.end - shift)
        for secret in find(lead + value.lstrip())
        if secret.end > len(lead)
    ]


@lru_cache(1000)
def is_telling_name(name: str) -> bool:
    """Whether a value may be a secret only because it has this name, as under "password" or "api_key"."""
    lowered = name.lower()
    return "authorization" in lowered or any(hint in lowered for hint in _patterns().hints)


def is_secret_by_name(name: str, value: str) -> bool:
    """Whether the name shows a secret in the value that would not be found without it."""
    return is_telling_name(name) and bool(found := find_named(name, value)) and found != find(value)


def note_named(name: str, value: str) -> str:
    """Notes that this value is a secret if its name says so, and returns it.

    From then on the active masking masks the value even where it is shown without its name.
    """
    if is_secret_by_name(name, value):
        active_masking().named_values[value.strip()] = name
    return value


def note_id(item_id: str) -> str:
    """Notes an item's own id, and returns it.

    The user needs the id to name the item, so the active masking no longer masks it for its shape alone.
    """
    if _patterns().long_run.search(item_id):
        id_parts = active_masking().id_parts
        if len(id_parts) > _MAX_NOTED_IDS:  # each id is noted just before it is shown
            id_parts.clear()
        id_parts.update(item_id[secret.start : secret.end] for secret in find(item_id) if not secret.is_certain)
    return item_id


def to_mask(text: str, limit: int | None = None) -> list[Secret]:
    """Returns the secrets to mask. With `limit`, those that start after that many characters may be left out."""
    masking = active_masking()
    if masking.named_values and (name := masking.named_values.get(text.strip())) is not None:
        return find_named(name, text)
    found = find(text if limit is None else text[: limit + _LOOK_AHEAD])
    return [secret for secret in found if secret.is_certain or text[secret.start : secret.end] not in masking.id_parts]


def may_be_masked(texts: Iterable[str]) -> set[str]:
    """Picks out, quickly, all of many texts that `masked` may change or `note_id` may note. The rest need neither."""
    distinct, named = list(set(texts)), active_masking().named_values
    found = {distinct[place] for place in worth_searching(distinct)}
    return found | {text for text in distinct if text.strip() in named} if named else found


def always_masked(text: str, limit: int | None = None) -> str:
    """Masks the text even while secrets are revealed.

    With `limit`, only that many characters are returned, but never half a secret.
    """
    end = len(text) if limit is None else limit
    parts, place = [], 0
    for secret in to_mask(text, limit):
        if secret.start < end:
            parts += [text[place : secret.start], MASK]
            place = secret.end
    return "".join([*parts, text[place:end]]) if parts else text[:end]


def cut(text: str, limit: int) -> str:
    """Shortens the text without masking it.

    Half a secret would no longer be recognised, so the cut comes before a secret, never inside it.
    """
    found = find(text[: limit + _LOOK_AHEAD]) if len(text) > limit else ()
    return text[: next((secret.start for secret in found if secret.start < limit < secret.end), limit)]


def masked(text: str, limit: int | None = None) -> str:
    """Masks the text, unless secrets are revealed. The result is for display, and must never be written to a store."""
    masking = active_masking()
    if masking.is_revealed:
        return text[:limit]
    shown = always_masked(text, limit)
    if MASK in shown and shown != text[:limit]:
        masking.has_masked = True
    return shown


def require_unmasked(text: str) -> None:
    """Refuses text that is about to be written if it holds a mask, as when it was copied from the screen."""
    if _MASK_OR_PART.search(text):
        raise EbbscopeError(
            f"The text holds “{MASK}” where a secret was hidden, and would replace the secret with that. "
            "Take it out, or reveal secrets and copy the text again."
        )
