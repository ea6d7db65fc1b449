"""The entries of a workspace's files, with the comments and markers that OpenClaw puts beside them."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ebbscope.models.core.instants import NO_TIME, from_iso
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.markdown import Entry
from ebbscope.models.formats.common.text_files.reader import FileEntry

from .constants import CURATED_FILES, DATED_NOTE, MARKER, MEMORY_FILE, PROMOTED_HEADING
from .recall_log import LogEntry, collapsed

_DREAMING = re.compile(r"<!--\s*openclaw:dreaming:[a-z][a-z0-9-]*:(start|end)\s*-->", re.IGNORECASE)
COMMENT = r"<!--(?:(?!-->).){0,2000}-->"
_TRAILER = re.compile(
    rf"(?<=\S)(?:[ \t]{{0,9}}(?:{COMMENT}|\[score=[\d.]+ [^\]\n]{{0,500}}\])){{1,9}}[ \t]*$", re.MULTILINE
)


def own_entries(file: TextFile) -> list[Entry]:
    """Without those in the blocks that the nightly sweep writes."""
    if "openclaw:dreaming:" not in file.text:
        return file.markdown.entries
    is_generated, is_inside = [], False
    for line in file.markdown.lines:
        if found := _DREAMING.search(line):
            is_inside = found[1].lower() == "start"
        is_generated.append(is_inside)
    return [entry for entry in file.markdown.entries if not is_generated[entry.start]]


@dataclass(eq=False)
class Memory:
    """One item: an entry, with what the log has about it."""

    file_entry: FileEntry
    name: str
    """Its file's path in the workspace, with links not followed."""
    log: list[LogEntry] = field(default_factory=list)

    @property
    def entry(self) -> Entry:
        return self.file_entry.entry

    @property
    def is_note(self) -> bool:
        return self.name not in CURATED_FILES

    @property
    def kind(self) -> str:
        return "note" if self.is_note else "memory"

    @cached_property
    def _trailer(self) -> re.Match[str] | None:
        text = self.entry.text
        return _TRAILER.search(text) if "-->" in text or "[score=" in text else None

    @property
    def trailer(self) -> str:
        """The comments at the end of a line, and the figures that a promotion has put before them."""
        return self._trailer[0] if self._trailer else ""

    @cached_property
    def text(self) -> str:
        text, found = self.entry.text, self._trailer
        return text[: found.start()] + text[found.end() :] if found else text

    def with_trailer(self, text: str) -> str:
        """A new text, with the trailer at the end of the same line. Comments that the user has typed replace theirs."""
        if not self._trailer:
            return text
        trailer, lines = self.trailer, text.split("\n")
        for name in re.findall(r"<!--\s*(\w+)\s*:", text):
            trailer = re.sub(rf"[ \t]*(?=<!--\s*{name}\s*:){COMMENT}", "", trailer)
        is_last = "\n" in self.entry.text and self._trailer.end() == len(self.entry.text)
        last, old_place = len(lines) - 1, self.entry.text.count("\n", 0, self._trailer.start())
        place = last if is_last else min(old_place, last)
        if trailer.strip() not in text:
            lines[place] += trailer
        return "\n".join(lines)

    def annotation(self, name: str) -> list[str]:
        """The values of comments such as `<!-- importance: 9 -->`. They count only in MEMORY.md and USER.md."""
        found = () if self.is_note else re.findall(rf"<!--\s*{name}\s*:(.*?)-->", self.entry.text, re.IGNORECASE)
        return [value.strip() for value in found]

    @cached_property
    def importance(self) -> int | None:
        values = self.annotation("importance")
        return max((int(value) for value in values if re.fullmatch("[1-9]|10", value)), default=None)

    @cached_property
    def marker_key(self) -> str:
        """For a promoted copy: the key of its log entry, from the line above it."""
        above = self.file_entry.file.markdown.lines[self.entry.start - 1].strip() if self.entry.start else ""
        found = MARKER.fullmatch(above) if self.name == MEMORY_FILE else None
        return found[1].strip() if found else ""

    def is_in(self, copy: str) -> bool:
        """A promotion cuts a long copy short, so that it may lack some of its log entry's items."""
        return collapsed(self.text)[:100] in copy

    @cached_property
    def claim_key(self) -> str:
        """Its key in a marker if the log has none for it. It comes from the text, since line numbers are reused."""
        digest = hashlib.sha1(collapsed(self.text).encode(errors="replace"), usedforsecurity=False)
        return f"memory:claim:{digest.hexdigest()[:12]}"

    @property
    def first_line(self) -> int:
        return self.entry.start - bool(self.marker_key)

    @property
    def promoted_section(self) -> str:
        """The heading of the sweep's section that it stands in, if any."""
        headings = self.entry.headings if self.marker_key else ()
        return next((heading for heading in headings if heading.startswith(f"{PROMOTED_HEADING} (")), "")


@lru_cache(4096)
def date_of(name: str) -> int | None:
    """The date in a note's name. It is None for a name without one, and NO_TIME for a date that does not exist."""
    found = DATED_NOTE.search(name)
    return from_iso(found[1]) if found else None


def fades_from(name: str, file: TextFile) -> int:
    """NO_TIME for a file that does not fade."""
    date = date_of(name)
    if date == NO_TIME and file.modified is not None:
        return file.modified // 1000
    return NO_TIME if date is None else date
