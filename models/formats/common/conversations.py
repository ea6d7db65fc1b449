"""Reads the part of a transcript around one place. A format says only how a line or a row becomes turns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ebbscope.models.backends.files import lines_of
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.conversation import TranscriptEntry, Turn
from ebbscope.models.core.edits import as_text
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.json_values import json_object_or_empty
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import cut

from .transcripts import MAX_LINE_BYTES

TurnsOf = Callable[[dict[str, Any]], Iterable[Turn]]
MAX_RAW_LENGTH = 5000
MAX_TURN_LENGTH = 100_000
_BLOCK_BYTES = 2**16
_SEARCH_RADII = (2**18, 2**25)
"""How far from the place's time its line is looked for: first close by, and then further."""
_MAX_LINES_WITHOUT_TIME = 200
_PAGE_ROWS = 50
_NEVER_ESCAPED = re.compile(r"[\w .,:;-]+", re.ASCII)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{cut(text, limit)}… ({len(text) - limit:,} more characters)"


def _entry(start: int, stop: int, raw: str, turns: Iterable[Turn]) -> TranscriptEntry:
    worth_showing = (turn for turn in turns if turn.text.strip() or turn.role in ("tool", "event"))
    kept = tuple(turn._replace(text=_shortened(turn.text.strip(), MAX_TURN_LENGTH)) for turn in worth_showing)
    return TranscriptEntry(start, stop, _shortened(raw, MAX_RAW_LENGTH), kept)


def _line_start(file: BinaryIO, position: int) -> int:
    """The start of the line that holds this byte."""
    while position > 0:
        start = file.seek(max(position - _BLOCK_BYTES, 0))
        if (found := file.read(position - start).rfind(b"\n")) >= 0:
            return start + found + 1
        position = start
    return 0


def _lines_from(file: BinaryIO, position: int) -> Iterator[tuple[int, int, bytes]]:
    file.seek(position)
    for line in lines_of(file, MAX_LINE_BYTES):
        start, position = position, file.tell()
        yield start, position, line


@dataclass(frozen=True)
class LineTranscript:
    """A file of JSON lines. The place is the line that holds all of `words` and is nearest to the time `at`.

    Lines are appended in order of time, so a binary search finds the place without reading the whole file.
    """

    path: Path
    turns_of: TurnsOf
    at: int
    words: tuple[str, ...]
    is_text_file = True

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            if self.path.exists() and not self.path.is_file():  # Opening a pipe would wait for ever.
                raise EbbscopeError(f"{self.path} is no longer a file.")
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise cannot(f"read {self.path}", error) from error

    def _time_of(self, value: dict[str, Any]) -> int:
        return next((turn.at for turn in self.turns_of(value)), NO_TIME)

    def _position_by_time(self, file: BinaryIO) -> int:
        low, high = 0, file.seek(0, 2)
        while low < high:
            start = _line_start(file, (low + high) // 2)
            lines = islice(_lines_from(file, start), _MAX_LINES_WITHOUT_TIME)
            times = ((self._time_of(json_object_or_empty(line)), stop) for _, stop, line in lines)
            at, stop = next((pair for pair in times if pair[0] != NO_TIME), (self.at, start))
            low, high = (stop, high) if at < self.at else (low, start)
        return high

    def _matches(self, file: BinaryIO, first: int, last: int, progress: Progress) -> Iterator[tuple[int, int]]:
        """How far in time each matching line is from the place, and its position."""
        # Programs escape JSON in different ways, so only plain parts of the words are looked for before parsing.
        plain = [max(_NEVER_ESCAPED.findall(word), key=len, default="").encode() for word in self.words]
        spellings = [json.dumps(word, ensure_ascii=False)[1:-1] for word in self.words]
        for start, _, line in _lines_from(file, _line_start(file, first)):
            progress.check()
            if start > last:
                return
            if all(part in line for part in plain) and (value := json_object_or_empty(line)):
                respelled, at = json.dumps(value, ensure_ascii=False), self._time_of(value)
                if any(self.turns_of(value)) and all(word in respelled for word in spellings):
                    yield abs(at - self.at), start

    def find(self, progress: Progress) -> tuple[int, bool]:
        with self._opened() as file:
            middle = self._position_by_time(file)
            for radius in _SEARCH_RADII:
                if best := min(self._matches(file, max(middle - radius, 0), middle + radius, progress), default=None):
                    return best[1], True
            return middle, False

    def _entry(self, start: int, stop: int, line: bytes) -> TranscriptEntry:
        raw = line.decode("utf-8-sig", errors="replace").rstrip()
        if value := json_object_or_empty(line):
            return _entry(start, stop, raw, self.turns_of(value))
        fault = "is too long to read" if len(line) == MAX_LINE_BYTES else "cannot be read"
        return _entry(start, stop, raw, [Turn("event", "", title=f"A line that {fault}")] if raw else [])

    def entries_from(self, position: int) -> Iterator[TranscriptEntry]:
        with self._opened() as file:
            yield from (self._entry(*line) for line in _lines_from(file, position))

    def entries_before(self, position: int) -> Iterator[TranscriptEntry]:
        with self._opened() as file:
            position = min(position, file.seek(0, 2))
            while position > 0:
                position = _line_start(file, position - 1)
                yield from (self._entry(*line) for line in islice(_lines_from(file, position), 1))


@dataclass(frozen=True)
class TableTranscript:
    """The rows of one `session_id` in a SQLite table, in the order of the whole numbers in the column `order`."""

    path: Path
    turns_of: TurnsOf
    table: str
    order: str
    session: str
    position: int
    is_text_file = False

    def find(self, progress: Progress) -> tuple[int, bool]:
        first = next(self.entries_from(self.position), None)
        return self.position, first is not None and first.start == self.position

    def _entries(self, position: int, comparison: str, direction: str) -> Iterator[TranscriptEntry]:
        where = f"session_id = ? AND {self.order} {comparison} ?"
        sql = f"SELECT * FROM {self.table} WHERE {where} ORDER BY {self.order} {direction} LIMIT {_PAGE_ROWS}"
        with closing(SqliteBackend(self.path)) as database:
            while rows := list(database.records(sql, [self.session, position])):
                for row in rows:
                    position = int(as_text(row[self.order]))
                    cells = (f"{name}: {as_text(value)}" for name, value in row.items() if value is not None)
                    yield _entry(position, position + 1, " | ".join(cells), self.turns_of(dict(row)))

    def entries_from(self, position: int) -> Iterator[TranscriptEntry]:
        return self._entries(position - 1, ">", "ASC")

    def entries_before(self, position: int) -> Iterator[TranscriptEntry]:
        return self._entries(position, "<", "DESC")
