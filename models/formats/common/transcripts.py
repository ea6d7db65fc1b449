"""Reads an agent's transcripts: files of JSON lines, which can be huge and may be growing."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ebbscope.models.backends.files import lines_of
from ebbscope.models.core.json_values import json_object_or_empty

MAX_LINE_BYTES = 16 * 2**20


def json_spellings(words: Iterable[str]) -> set[bytes]:
    """The bytes by which a line may hold one of the words, since programs escape JSON in different ways."""
    spelled = (json.dumps(word, ensure_ascii=escapes)[1:-1] for word in words for escapes in (True, False))
    return {spelling.encode(errors="replace") for spelling in spelled}


def read_transcript(path: Path, words: Iterable[str] = (), max_lines: int | None = None) -> Iterator[dict[str, Any]]:
    """The JSON objects among the first `max_lines` lines. With `words`, only lines that hold one of them are parsed.

    A bad, torn or overlong line is skipped. A file that is missing or cannot be read has no lines.
    """
    wanted = json_spellings(words)
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return
        with path.open("rb", buffering=2**18) as file:
            for line in islice(lines_of(file, MAX_LINE_BYTES), max_lines):
                if (not wanted or any(word in line for word in wanted)) and (value := json_object_or_empty(line)):
                    yield value
    except OSError:
        return
