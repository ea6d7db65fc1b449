"""Plans and makes edits in a file of JSON lines. They go by content, since an agent may reorder and reformat the file.

The file is edited as text, so all that an edit does not name keeps its bytes.
"""

import copy
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .edits import JsonEdit, Spot
from .errors import Conflict
from .json_cells import elements_of, json_object

_BYTE_ORDER_MARK = "\ufeff"
PRESENT = ""
"""The `old` or `new` of an edit of whole lines, where the line is there."""


def _checksum(name: str) -> int:
    return zlib.crc32(name.encode())


class _Series(NamedTuple):
    """The lines of a file or the values of a list, as they are spelled, with what stands around and between them."""

    start: str
    texts: list[str]
    gaps: list[str]
    """One before each text. The first is empty."""
    end: str
    names: list[str]
    """For each text, what identifies it, as JSON in one spelling."""
    usual_gap: str

    def __str__(self) -> str:
        return self.start + "".join(map(str.__add__, self.gaps, self.texts)) + self.end

    def copied(self) -> "_Series":
        return self._replace(texts=self.texts.copy(), gaps=self.gaps.copy(), names=self.names.copy())

    def places_of(self, name: str) -> list[int]:
        places = [-1]
        for _ in range(self.names.count(name)):
            places.append(self.names.index(name, places[-1] + 1))
        return places[1:]

    def _above(self, place: int) -> int:
        return _checksum(self.names[place - 1]) if place else 0

    def remove(self, place: int, line: int) -> Spot:
        above, text = self._above(place), self.texts.pop(place)
        del self.names[place]
        gap = self.gaps.pop(place or min(1, len(self.texts)))
        return Spot(line, place, above, gap, text)

    def insert(self, spot: Spot, name: str) -> None:
        """At its old place if that follows its old neighbour, else after that neighbour, else near its old place."""
        place = spot.place
        if place > len(self.texts) or self._above(place) != spot.above:
            after = (other for other in range(1, len(self.texts) + 1) if self._above(other) == spot.above)
            place = next(after, min(place, len(self.texts) - (self.texts[-1:] == [""])))
        gap = spot.gap or (self.usual_gap if any(self.texts) else "")
        self.gaps.insert(place or min(1, len(self.texts)), gap if self.texts else "")
        self.texts.insert(place, spot.text)
        self.names.insert(place, name)


def _list_in(line: str, member: str) -> _Series | None:
    if (found := elements_of(line, member)) is None:
        return None
    start, elements = found
    texts = [line[first:end] for first, end, _ in elements]
    ends = [elements[0][0] if elements else start, *(end for _, end, _ in elements)]
    gaps = [line[end:first] for end, (first, _, _) in zip(ends, elements, strict=False)]
    names = [json.dumps(value) for _, _, value in elements]
    return _Series(line[: ends[0]], texts, gaps, line[ends[-1] :], names, ",")


class JsonLines:
    """The content of a file. A line is known by its values under `key_names`."""

    def __init__(self, content: bytes, key_names: Sequence[str]) -> None:
        self.key_names = tuple(key_names)
        text = content.decode(errors="surrogateescape")
        parts = re.split(r"(\r?\n)", text.removeprefix(_BYTE_ORDER_MARK))
        lines, gaps = parts[::2], ["", *parts[1::2]]
        names = [self._name(json_object(line) or {}) for line in lines]
        self._lines = _Series(
            _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else "", lines, gaps, "", names, gaps[-1] or "\n"
        )

    def _name(self, line: Any) -> str:
        return json.dumps([line.get(name) for name in self.key_names])

    @cached_property
    def content(self) -> bytes:
        return str(self._lines).encode(errors="surrogateescape")

    def edited(self, edit: JsonEdit) -> "tuple[JsonLines, list[Spot]] | None":
        """The file after the edit, and where what it has removed was. None if it is made already. Raises Conflict."""
        result = copy.copy(self)
        result.__dict__.pop("content", None)
        result._lines = self._lines.copied()
        places = self._lines.places_of(self._name(edit.key))
        spots = result._edit_list(edit, places) if edit.member else result._edit_lines(edit, places)
        return None if spots is None else (result, spots)

    def _edit_lines(self, edit: JsonEdit, places: list[int]) -> list[Spot] | None:
        if bool(places) == (edit.new is not None):
            return None
        for line in (json_object(self._lines.texts[place]) or {} for place in places):
            if changed := [name for name in edit.empty if line.get(name)]:
                raise Conflict(f"it has been given {changed[0]} since")
        if places:
            return [self._lines.remove(place, 0) for place in reversed(places)][::-1]
        for spot in map(Spot._make, edit.spots):
            self._lines.insert(spot, self._name(edit.key))
        return []

    def _edit_list(self, edit: JsonEdit, places: list[int]) -> list[Spot] | None:
        lists = [(place, found) for place in places if (found := _list_in(self._lines.texts[place], edit.member))]
        old, new = json.dumps(edit.old), json.dumps(edit.new)
        has_old, has_new = (
            value is not None and any(json.dumps(value) in found.names for _, found in lists)
            for value in (edit.old, edit.new)
        )
        if not has_old and (has_new or edit.new is None):
            return None
        if not lists:
            raise Conflict(f"the line of {edit.path} that it belongs to has been removed since")
        if has_new or has_old != (edit.old is not None):
            raise Conflict(f"its text in {edit.path} has been changed, removed or added again since")
        removed = [
            spot
            for line, (_, found) in enumerate(lists)
            for spot in [found.remove(place, line) for place in reversed(found.places_of(old) if has_old else [])][::-1]
        ]
        for spot in _spots_for_new(edit, removed):
            lists[min(spot.line, len(lists) - 1)][1].insert(spot, new)
        for place, found in lists:
            self._lines.texts[place] = str(found)
        return removed


def _spots_for_new(edit: JsonEdit, removed: Sequence[Spot]) -> Iterator[Spot]:
    """A replacement stands where the old value was. It is spelled as it once was, if it has been in the file before."""
    saved = list(map(Spot._make, edit.spots))
    if edit.old is None:
        yield from saved
    elif edit.new is not None:
        spellings = [spot.text for spot in saved if json.loads(spot.text, strict=False) == edit.new]
        for number, spot in enumerate(removed):
            text = spellings[number] if number < len(spellings) else json.dumps(edit.new, ensure_ascii=False)
            above = _checksum(json.dumps(edit.new)) if spot.above == _checksum(json.dumps(edit.old)) else spot.above
            yield spot._replace(text=text, above=above)


@dataclass(frozen=True, eq=False)
class JsonLinesFile:
    """A file as a format has read it. Any of the edits that are planned on it can be applied together."""

    target: str
    path: str
    root: str
    content: bytes
    key_names: tuple[str, ...]

    @cached_property
    def lines(self) -> JsonLines:
        return JsonLines(self.content, self.key_names)

    def line_removal(self, line: dict[str, Any], empty: Sequence[str] = ()) -> JsonEdit:
        """Removes that line and its repeats, unless the agent has put something under one of the `empty` keys."""
        return self._planned(line, "", PRESENT, None, empty)

    def value_edit(self, line: dict[str, Any], member: str, old: str, new: str | None) -> JsonEdit:
        """Replaces or, with None, removes a text and its repeats in a list of that line, and of the line's repeats."""
        return self._planned(line, member, old, new, ())

    def _planned(self, line: dict[str, Any], member: str, old: str, new: str | None, empty: Sequence[str]) -> JsonEdit:
        key = {name: line.get(name) for name in self.key_names}
        edit = JsonEdit(self.target, self.path, self.root, key, member, old, new, empty=empty)
        return fitted_json_edit(edit, self.lines)[0]._replace(source=self)


def fitted_json_edit(edit: JsonEdit, before: JsonLines) -> tuple[JsonEdit, JsonLines]:
    """The edit with the spots that undo needs in a file that earlier edits have turned into `before`, and that file."""
    if (result := before.edited(edit)) is None:
        raise Conflict(f"Two changes of this step are to the same item of {edit.path}. Apply them one by one.")
    return edit._replace(spots=result[1], source=None), result[0]
