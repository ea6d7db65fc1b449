"""Looks for secrets in everything that items' rows hold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Mask
from ebbscope.models.core.cells import CellPath, WholeRow, leaves, names_a_vector, words_in_name
from ebbscope.models.core.joined_texts import SEPARATOR

_ID_WORDS = frozenset(("id", "ids", "uuid", "guid", "hash"))
_NUMBERS = (int, float)
_MAX_NAMED = 1000
NAME_KEYS = ("key", "name")
_PAIR_KEYS = (*NAME_KEYS, "value")


class Match(NamedTuple):
    """A secret, or text that may be one, in an item's rows."""

    value: str
    name: str
    is_certain: bool
    path: CellPath
    """Where it is in the item's own row. Empty if it is in the text, or in another row."""


def _text_cells(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: cell
        for name, cell in cells.items()
        if cell and not isinstance(cell, _NUMBERS) and not (isinstance(cell, bytes) and names_a_vector(name))
    }


def _named_texts(value: Any) -> Iterator[tuple[CellPath, str, str]]:
    """Yields each text with its path and name. In {"name": X, "value": Y}, the text Y has the name X."""
    names: dict[CellPath, str] = {}
    for place, leaf in leaves(value):
        if isinstance(leaf, str):
            name = place[-1] if place else ""
            if name in NAME_KEYS:
                names[place[:-1]] = leaf[:100]
            yield place, names.get(place[:-1], name) if name == "value" else name, leaf


def _parts(whole: WholeRow) -> list[Any]:
    """Returns everything about an item except the cells of its own row."""
    return [*whole.text, *whole.history, *(_text_cells(dependent.cells) for dependent in whole.dependents)]


def _needs_decoding(text: str) -> bool:
    return "\\" in text or ('"' in text and '"value"' in text)  # one character is found much more quickly


def may_hold_secrets(columns: Mapping[str, str], count: int) -> Mask:
    """Picks out all of the `count` rows of one of `Store.cell_pages` in which `in_rows` may find something."""
    found = np.zeros(count, np.bool_)
    for name, joined in columns.items():
        if len(joined) < count:  # it is only separators
            continue
        cells = joined.split(SEPARATOR)
        if name in _PAIR_KEYS or secrets.is_telling_name(name):
            found |= list(map(bool, cells))
        elif _needs_decoding(joined):
            found |= list(map(_needs_decoding, cells))
        found[list(secrets.worth_searching(cells))] = True
    return found


def _as_one_text(whole: WholeRow) -> str:
    """Joins all values for a quick first search. JSON is decoded only if it has escapes or a name-value pair."""
    lines, to_decode = [], {}
    for name, cell in _text_cells(whole.cells).items():
        if isinstance(cell, str) and not _needs_decoding(cell) and name not in _PAIR_KEYS:
            lines.append(f"{name}: {cell}")
        else:
            to_decode[name] = cell
    rest = [part for part in _parts(whole) if part and part not in whole.cells.values()]
    if rest or to_decode:
        lines += [f"{name}: {text}" for _, name, text in _named_texts([rest, to_decode])]
    return "\n".join(lines)


def _in_text(text: str, path: CellPath, name: str) -> Iterator[Match]:
    """An id can look like a key, and a field called "token" may hold a cursor, so neither is certain."""
    holds_ids = not _ID_WORDS.isdisjoint(words_in_name(name)[-1:])
    found = secrets.find(text)
    for secret in found:
        if secret.is_certain or not holds_ids:
            yield Match(text[secret.start : secret.end], secret.name, secret.is_certain, path)
    if name and not found:
        for secret in secrets.find_named(name, text[:_MAX_NAMED]):
            if secret.is_certain:
                yield Match(text[secret.start : secret.end], secret.name, False, path)


def _in_value(value: Any) -> Iterator[Match]:
    """Searches a cell, or any nesting of lists and mappings."""
    for path, name, text in _named_texts(value):
        yield from _in_text(text, path, name)


def in_rows(page: Sequence[WholeRow]) -> Iterator[tuple[int, Match]]:
    """Yields each match with its item's place in the page. A match in the text comes first."""
    for place in dict.fromkeys(place for place, _ in secrets.find_in_each([_as_one_text(whole) for whole in page])):
        whole = page[place]
        yield from ((place, match._replace(path=())) for match in _in_value(_parts(whole)))
        for match in _in_value(_text_cells(whole.cells)):
            if match.is_certain or len(match.path) > 1 or match.path[0] not in whole.bookkeeping:
                yield place, match
