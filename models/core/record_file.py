"""Plans edits of single records in a file, and fits the edits of one step to each other."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .edits import Edit, JsonEdit, RecordEdit
from .errors import Conflict
from .json_lines import JsonLines, fitted_json_edit
from .record_lines import Lines


@dataclass(frozen=True, eq=False)
class RecordFile:
    """A file as a format has read it. Plan every edit on this content: any of them can then be applied together."""

    target: str
    path: str
    content: bytes | None
    """None for a file that the first insertion creates."""
    root: str = ""
    separator: bytes = b"\n"
    """What stands between two records, written with LF. It also matches with CRLF."""
    modified: int | None = None
    """The file's modification time in nanoseconds, if undo is to restore it."""
    keeps_time: bool = False
    """Whether the edits themselves leave that time as it is."""
    heading_lines: int = 0
    """Each edit starts with a heading of this many lines, which only the first edit of a step is to write."""

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.content, self.separator)

    def edit(self, start: int, stop: int, new: bytes = b"") -> RecordEdit:
        """Replaces the lines from `start` up to `stop`, counted from 0. With `start == stop` it inserts there.

        With another separator, the numbers count entries. `new` gets the file's line ends, and needs no last one.
        """
        if not 0 <= start <= stop <= len(self.lines.lines):
            raise IndexError(f"{self.path} has no lines {start} to {stop}")
        return self.edit_of(self.lines, start, stop, new)[0]._replace(source=self)

    def edit_of(self, before: Lines, start: int, stop: int, new: bytes) -> tuple[RecordEdit, Lines]:
        """The edit for a file that earlier edits have turned into `before`, and the file after it."""
        old = before.lines[start:stop]
        nearby = [*before.lines[max(start - 1, 0) : stop], *before.lines[:1], *self.lines.lines[:1], self.separator]
        line_end = before.ending_of(next(filter(before.is_separated, nearby)))
        own_end = before.ending_of(old[-1]) if old and before.is_separated(old[-1]) else line_end
        added = before.split(re.sub(rb"\r?\n", b"\r\n" if own_end.endswith(b"\r\n") else b"\n", new))
        if added:
            added[-1] = before.text_of(added[-1]) + own_end
        after = before.replaced(start, len(old), b"".join(added), line_end, is_exact=False)
        edit = RecordEdit(
            self.target,
            self.path,
            self.root,
            old=b"".join(old),
            new=b"".join(after.lines[start : start + len(added)]),
            separator=self.separator,
            line_end=line_end,
            line=start,
            above=before.neighbours(start - 1, -1),
            below=before.neighbours(stop, 1),
            old_copies=len(before.copies(before.keys[start:stop])),
            new_copies=len(after.copies(after.keys[start : start + len(added)])),
            old_digest=before.digest,
            new_digest=after.digest,
            old_time=self.modified,
            new_time=self.modified if self.keeps_time else None,
        )
        return edit, after


class EditSequence:
    """Takes the edits of one step in order, and describes each on the file as the edits before it leave it.

    A plan cannot do this itself, because the user may untick any of its items.
    """

    def __init__(self) -> None:
        self._files: dict[tuple[str, str, str, int], tuple[Lines, list[float]]] = {}
        """Each file so far, with the number that each line had in the plan. A new line has a number in between."""
        self._json_files: dict[tuple[str, str, str], JsonLines] = {}
        self._with_heading: set[RecordFile] = set()

    def fitted(self, edits: Sequence[Edit]) -> list[Edit]:
        fitted = (self._fitted_json(edit) if isinstance(edit, JsonEdit) else edit for edit in edits)
        return [self._fitted(edit) if isinstance(edit, RecordEdit) else edit for edit in fitted]

    def _fitted_json(self, edit: JsonEdit) -> JsonEdit:
        if edit.source is None:
            return edit
        name = edit.target, edit.root, edit.path
        fitted, self._json_files[name] = fitted_json_edit(edit, self._json_files.get(name) or edit.source.lines)
        return fitted

    def _fitted(self, edit: RecordEdit) -> RecordEdit:
        source: RecordFile | None = edit.source
        if source is None:
            return edit
        name = (edit.target, edit.root, edit.path, edit.old_digest)
        lines, numbers = self._files.get(name) or (source.lines, list(range(len(source.lines.lines))))
        planned = lines.split(edit.old)
        start = bisect_left(numbers, edit.line)
        stop = bisect_right(numbers, edit.line + len(planned) - 0.75) if planned else start
        # Two records may both claim the blank line between them, and it goes with the first.
        if _texts(lines, lines.lines[start:stop]) != _texts(lines, planned):
            raise Conflict(f"Two changes of this step are to the same lines of {edit.path}. Apply them one by one.")
        new = b"".join(lines.split(edit.new)[source.heading_lines :]) if source in self._with_heading else edit.new
        if source.heading_lines:
            self._with_heading.add(source)
        fitted, lines = source.edit_of(lines, start, stop, new)
        numbers[start:stop] = [edit.line + (0.25 if planned else -0.5)] * len(lines.split(fitted.new))
        self._files[name] = lines, numbers
        return fitted


def _texts(file: Lines, lines: Iterable[bytes]) -> list[bytes]:
    return [text for text in map(file.text_of, lines) if text.strip()]
