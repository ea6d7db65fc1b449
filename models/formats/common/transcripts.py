"""Reads an agent's transcripts: files of JSON lines, which can be huge and may be growing."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.backends.files import lines_of

MAX_LINE_BYTES = 16 * 2**20


class TranscriptLine(NamedTuple):
    """One line of a transcript, parsed."""

    number: int
    """Counted from 1."""
    value: dict[str, Any]


def json_spellings(words: Iterable[str]) -> set[bytes]:
    """The bytes by which a line may hold one of the words, since programs escape JSON in different ways."""
    spelled = (json.dumps(word, ensure_ascii=escapes)[1:-1] for word in words for escapes in (True, False))
    return {spelling.encode(errors="replace") for spelling in spelled}


def read_transcript(path: Path, words: Iterable[str] = (), max_lines: int | None = None) -> Iterator[TranscriptLine]:
    """The JSON objects among the first `max_lines` lines. With `words`, only lines that hold one of them are parsed.

    A bad, torn or overlong line is skipped. A file that is missing or cannot be read has no lines.
    """
    wanted = json_spellings(words)
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return
        with path.open("rb", buffering=2**18) as file:
            for number, line in enumerate(islice(lines_of(file, MAX_LINE_BYTES), max_lines), 1):
                if (not wanted or any(word in line for word in wanted)) and (value := json_object_or_empty(line)):
                    yield TranscriptLine(number, value)
    except OSError:
        return


def json_object_or_empty(text: object) -> dict[str, Any]:
    """The object that some JSON text holds. It is empty for anything else."""
    found = json_value(text)
    return found if isinstance(found, dict) else {}


def json_value(text: object) -> Any:
    """What some JSON text holds, or None if it is not JSON text."""
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def value_at(value: Any, *keys: str) -> Any:
    """Follows keys into nested objects. It gives None where one is missing, or something is not an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    """The text under those keys: a string, or the "text" of each part in a list, as a message's content has it."""
    found = value_at(value, *keys)
    parts = [value_at(part, "text") for part in found] if isinstance(found, list) else [found]
    return "\n".join(part for part in parts if isinstance(part, str))
