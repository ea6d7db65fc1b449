"""MEMORY.md or USER.md, divided and measured as Hermes does it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ebbscope.models.core.record_file import RecordFile
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.markdown import Entry

from .layout import NOTES_FILE, USER_FILE
from .threats import why_blocked

SEPARATOR = "\n§\n"
_BYTE_ORDER_MARK = "\ufeff"


class Target(NamedTuple):
    """One of the two files. Its name is also the kind of its entries."""

    name: str
    file_name: str
    usual_cap: int
    cap_key: str
    switch_key: str
    """The keys under `memory:` in config.yaml."""


NOTES = Target("memory", NOTES_FILE, 2200, "memory_char_limit", "memory_enabled")
USER = Target("user", USER_FILE, 1375, "user_char_limit", "user_profile_enabled")


def size_of(entries: Iterable[str]) -> int:
    return len(SEPARATOR.join(entries))


def with_line_feeds(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def _entry_texts(text: str) -> list[str]:
    return [part.strip() for part in with_line_feeds(text).split(SEPARATOR) if part.strip()]


@dataclass(frozen=True, eq=False)
class MemoryFile:
    """A file with its settings."""

    target: Target
    file: TextFile
    cap: int
    is_enabled: bool

    @cached_property
    def loaded_texts(self) -> list[str]:
        """The entries as Hermes has them: without repeats, and with any byte order mark as a part of the first."""
        return list(dict.fromkeys(_entry_texts(self.file.text)))

    @cached_property
    def size(self) -> int:
        return size_of(self.loaded_texts)

    @cached_property
    def records(self) -> RecordFile:
        return self.file.with_separator(SEPARATOR.encode())

    @cached_property
    def _entries_and_places(self) -> tuple[list[Entry], dict[str, list[int]]]:
        entries, places, line = dict[str, Entry](), dict[str, list[int]](), 0
        for place, record in enumerate(self.records.lines.lines):
            raw = self.records.lines.text_of(record).decode(errors="replace")
            start = line + raw[: len(raw) - len(raw.lstrip())].count("\n")
            for text in _entry_texts(raw):
                entries.setdefault(text, Entry(start, start + raw.strip().count("\n") + 1, text))
                places.setdefault(text, []).append(place)
            line += record.count(b"\n")
        return list(entries.values()), places

    @property
    def entries(self) -> list[Entry]:
        return self._entries_and_places[0]

    def places_of(self, text: str) -> list[int]:
        """The numbers of the records that hold an entry and its repeats."""
        return self._entries_and_places[1][text]

    @cached_property
    def blocked(self) -> dict[str, str]:
        """By text, why Hermes keeps an entry out of the prompt."""
        marked = self.loaded_texts[0] if self.has_byte_order_mark else ""
        texts = (entry.text for entry in self.entries)
        reasons = {text: why_blocked(marked if text == marked[1:].strip() else text) for text in texts}
        return {text: why for text, why in reasons.items() if why}

    @property
    def has_byte_order_mark(self) -> bool:
        return self.file.text.startswith(_BYTE_ORDER_MARK)

    @cached_property
    def has_bare_returns(self) -> bool:
        """Whether a separator's line ends in a carriage return alone, so that a record holds several entries."""
        return any(len(_entry_texts(record.decode(errors="replace"))) > 1 for record in self.records.lines.lines)

    @property
    def has_stray_spacing(self) -> bool:
        """Hermes refuses to replace or remove in a file that it would not write back the same."""
        return with_line_feeds(self.file.text).strip() != SEPARATOR.join(_entry_texts(self.file.text))

    @property
    def repaired(self) -> bytes:
        """The same entries in Hermes's own form, with the file's line ends."""
        text = SEPARATOR.join(_entry_texts(self.file.text.removeprefix(_BYTE_ORDER_MARK)))
        return text.replace("\n", "\r\n" if "\r\n" in self.file.text else "\n").encode()

    def has_room_for(self, text: str) -> bool:
        return size_of([*self.loaded_texts, text]) <= self.cap
