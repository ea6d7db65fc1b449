"""A file as a list of lines, and the rules by which a `RecordEdit` finds its record there.

While the file is exactly as the edit expects, the edit goes by line number. Otherwise it goes by the record's text and
by its neighbours. Where a format separates its entries by more than a line break, a "line" is one whole entry.
"""

import codecs
import copy
import hashlib
import re
from collections import Counter
from collections.abc import Sequence

from .edits import Neighbours, RecordEdit
from .errors import Conflict

NO_FILE = 0
"""The digest of a file that does not exist."""
MAX_NEIGHBOURS = 50
UNIQUE_NEIGHBOURS = 3
"""This many lines that occur only once are noted on each side of a record, in case the agent changes the nearest."""
_EDGE = 0
"""The key of the place before the first line, and of the place after the last."""


def _digest(content: bytes) -> int:
    """Digests are saved as numbers, so that the search for secrets does not mistake one for a key."""
    return int.from_bytes(hashlib.sha256(content).digest()[:7])


def file_digest(content: bytes | None) -> int:
    return NO_FILE if content is None else _digest(content)


def _ended(text: bytes, line_end: bytes) -> bytes:
    """A carriage return at the end of the text must not become a part of the line end, or it would leave with that."""
    return text + b"\r" + line_end if text.endswith(b"\r") and line_end.startswith(b"\n") else text + line_end


_BLANK = _digest(b"")
_PARAGRAPH = re.compile(rb"[\r\n]*(?![-*+] |\d+[.)] )\S")


class Lines:
    """The content of a file. Each line keeps its own ending, and has a key: the digest of its text without that."""

    def __init__(self, content: bytes | None, separator: bytes) -> None:
        self.separator = separator
        self._separator_pattern = re.compile(rb"\r?\n".join(map(re.escape, separator.split(b"\n"))))
        self._exists, self.digest = content is not None, file_digest(content)
        content = content or b""
        self._byte_order_mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self.lines = self.split(content.removeprefix(self._byte_order_mark))
        self.keys = self._keys(self.lines)
        self._counts = dict(Counter(self.keys))

    @property
    def content(self) -> bytes | None:
        return self._byte_order_mark + b"".join(self.lines) if self._exists else None

    def split(self, text: bytes) -> list[bytes]:
        ends = [match.end() for match in self._separator_pattern.finditer(text)]
        return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]

    def text_of(self, line: bytes) -> bytes:
        """The line without its ending. The last entry of a file may end in a line break that is no separator."""
        match = self._separator_pattern.search(line)
        return line[: match.start()] if match else re.sub(rb"\r?\n\Z", b"", line)

    def ending_of(self, line: bytes) -> bytes:
        return line[len(self.text_of(line)) :]

    def is_separated(self, line: bytes) -> bool:
        """Whether another line can follow this one as it is."""
        return self._separator_pattern.search(line) is not None

    def _keys(self, lines: Sequence[bytes]) -> list[int]:
        return [_digest(self.text_of(line)) for line in lines]

    def keys_of(self, record: bytes) -> list[int]:
        return self._keys(self.split(record))

    def copies(self, record: Sequence[int]) -> list[int]:
        """The numbers of the lines at which the record starts. Only whole lines match."""
        starts, start = [], -1
        for _ in range(self._counts.get(record[0], 0) if record else 0):
            start = self.keys.index(record[0], start + 1)
            if self.keys[start : start + len(record)] == record:
                starts.append(start)
        return starts

    def _key_at(self, number: int) -> int:
        return self.keys[number] if 0 <= number < len(self.keys) else _EDGE

    def _is_unique(self, key: int) -> bool:
        return key == _EDGE or self._counts.get(key) == 1

    def neighbours(self, nearest: int, direction: int) -> Neighbours:
        """Describes the lines from `nearest` upwards (direction -1) or downwards (1), for an edit to remember."""
        found: list[tuple[int, bool]] = []
        for distance in range(MAX_NEIGHBOURS):
            key = self._key_at(nearest + distance * direction)
            # A blank line marks no place, even where the file has only one.
            found.append((key, self._is_unique(key) and key != _BLANK))
            if key == _EDGE or sum(is_unique for _, is_unique in found) == UNIQUE_NEIGHBOURS:
                break
        return found

    def replaced(self, start: int, count: int, new: bytes, line_end: bytes, is_exact: bool) -> "Lines":
        """A copy with `new` in the place of `count` lines. The file goes on ending as it did, with a newline or not."""
        added, lines = self.split(new), self.lines.copy()
        is_at_end = start + count == len(lines)
        ends_open = not self.is_separated(lines[-1]) if lines else self.separator != b"\n"
        last_ending = self.ending_of(lines[-1]) if lines else b""
        if added and not is_exact:
            text = self.text_of(added[-1])
            if is_at_end and ends_open and text:
                added[-1] = text + last_ending
            elif not self.is_separated(added[-1]):
                added[-1] = _ended(text, line_end)
        if is_at_end and ends_open and start and (previous := self.text_of(lines[start - 1])):
            if not added:
                lines[start - 1] = previous + last_ending
            elif not count:
                lines[start - 1] = _ended(previous, line_end)
        lines[start : start + count] = added
        result = copy.copy(self)
        result.lines, result._exists = lines, True
        result.keys, result._counts, new_keys = self.keys.copy(), self._counts.copy(), self._keys(added)
        result.keys[start : start + count] = new_keys
        for keys, change in ((self.keys[start : start + count], -1), (new_keys, 1)):
            for key in keys:
                result._counts[key] = result._counts.get(key, 0) + change
        result.digest = _digest(result.content or b"")
        return result

    def edited(self, edit: RecordEdit) -> "Lines | None":
        """The file after the edit, or None if it already holds the edit's result. Raises Conflict."""
        old, new = self.keys_of(edit.old), self.keys_of(edit.new)
        if self.digest == edit.new_digest:
            return None
        # An agent may remove a file that is empty.
        if self.digest == edit.old_digest or (not self._exists and edit.old_digest == _digest(b"")):
            if edit.new_digest == NO_FILE:
                return Lines(None, self.separator)
            return self.replaced(edit.line, len(old), edit.new, edit.line_end, is_exact=True)
        if not self._exists and new:
            raise Conflict(f"{edit.path} has been removed since")
        if (start := self._locate(edit, old, new)) is None:
            return None
        if old and self._is_newly_nested(start + len(old), edit):
            raise Conflict(f"lines have been added to it in {edit.path} since")
        text = edit.new if old else self._kept_apart(edit, start)
        return self.replaced(start, len(old), text, edit.line_end, is_exact=False)

    def _kept_apart(self, edit: RecordEdit, start: int) -> bytes:
        """The record to insert. A paragraph that stood apart gets a blank line where it would now join a neighbour."""
        keys = self.keys_of(edit.new)
        stood_apart = _BLANK in (*keys[:1], *(key for key, _ in edit.above[:1]))
        if self.separator != b"\n" or not stood_apart or not _PARAGRAPH.match(edit.new):
            return edit.new
        was_last = [key for key, _ in edit.below] == [_EDGE]
        needs_gap_below = was_last and _BLANK in self.keys[start:]  # Paragraphs have been put back below it.
        joins_above = {keys[0], self._key_at(start - 1)}.isdisjoint((_BLANK, _EDGE))
        joins_below = needs_gap_below and {keys[-1], self._key_at(start)}.isdisjoint((_BLANK, _EDGE))
        text = edit.line_end + edit.new if joins_above else edit.new
        return text.rstrip(b"\r\n") + edit.line_end + edit.line_end if joins_below else text

    def _locate(self, edit: RecordEdit, old: list[int], new: list[int]) -> int | None:
        """The line at which to make the edit in a file that has changed, or None if the edit is made already."""
        start = self._next_to(edit.above, -1)
        if fitting := [record for record in (old, new) if self._fits(record, start, edit.below)]:
            return start if max(fitting, key=len) == old else None
        has_new = len(self.copies(new)) >= edit.new_copies
        if not old:
            return None if has_new else self._place_to_insert(edit)
        copies = self.copies(old)
        if not copies and not has_new:
            raise Conflict(f"its text in {edit.path} has been changed or removed since")
        if not copies or (len(copies) < edit.old_copies and new and has_new):
            return None
        if len(copies) < edit.old_copies:  # The copy that is gone may be the one that was meant.
            copies = []
        elif len(copies) > 1:
            stop = self._next_to(edit.below, 1)
            copies = [first for first in copies if first == start or first + len(old) == stop]
            copies = [first for first in copies if self._has_same_twins(edit, first, old)]
        if len(copies) != 1:
            raise Conflict(f"{edit.path} has changed since, and Ebbscope cannot tell which equal entry is meant")
        return copies[0]

    def _fits(self, record: list[int], start: int | None, below: Neighbours) -> bool:
        """Whether the record stands at `start` with its old neighbours below it. Lines may have been appended."""
        expected = record.copy()
        for key, was_unique in below:
            if key != _EDGE or not expected:
                expected.append(key)
            if was_unique:
                return start is not None and all(self._key_at(at) == key for at, key in enumerate(expected, start))
        return False

    def _next_to(self, neighbours: Neighbours, direction: int, may_differ: bool = False) -> int | None:
        """Where the record starts (direction -1) or ends (1), going by the nearest neighbour that occurs only once.

        The lines between that neighbour and the record must be unchanged, unless `may_differ`.
        """
        for distance, (key, was_unique) in enumerate(neighbours):
            if was_unique and self._is_unique(key):
                number = self.keys.index(key) if key != _EDGE else -1 if direction < 0 else len(self.keys)
                for nearer, _ in reversed(neighbours[:distance]):
                    if self._key_at(number - direction) == nearer:
                        number -= direction
                    elif not may_differ:
                        return None
                return number + 1 if direction < 0 else number
        return None

    def _has_same_twins(self, edit: RecordEdit, first: int, record: list[int]) -> bool:
        """Whether the equal lines right beside this copy are still as they were. If not, it may be one of them."""
        for neighbours, nearest, direction in ((edit.above, first - 1, -1), (edit.below, first + len(record), 1)):
            for distance, (key, was_unique) in enumerate(neighbours):
                if was_unique:
                    break
                if key in record and self._key_at(nearest + distance * direction) != key:
                    return False
        return True

    def _is_newly_nested(self, number: int, edit: RecordEdit) -> bool:
        """Whether this is an indented line that the agent has added, which belongs to the entry above it."""
        if number == len(self.lines) or any(key == self.keys[number] for key, _ in edit.below):
            return False
        return re.match(rb"[ \t]+\S", self.lines[number]) is not None

    def _place_to_insert(self, edit: RecordEdit) -> int:
        """Beside a neighbour that is left, at best an unchanged one, and otherwise at the end of the file."""
        above, below = ([line for line in side if line[0] != _EDGE] for side in (edit.above, edit.below))
        places = (
            self._next_to(above, -1),
            self._next_to(below, 1),
            self._next_to(edit.above, -1, may_differ=True),
            self._next_to(edit.below, 1, may_differ=True),
        )
        number = next((place for place in places if place is not None), len(self.lines))
        while self._is_newly_nested(number, edit):
            number += 1
        return number
