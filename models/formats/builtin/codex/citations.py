"""Finds the replies that have cited a memory. They are only in the transcripts, which are read on demand."""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.instants import NO_TIME, SECOND, rfc3339_instant
from ebbscope.models.core.json_values import text_at
from ebbscope.models.formats.common.transcripts import read_transcript

from .contents import THREAD_ID
from .databases import Memory, Thread, read_threads

OPENING_TAG = "<oai-mem-citation>"
MAX_NEW_BYTES = 2**29
"""One search reads about this much that no earlier search has read, so that the inspector soon has an answer."""
_CITED_IDS = re.compile(r"<(?:rollout|thread)_ids>([^<]*)")
_NOTE = re.compile(r"\|note=\[(.*)\]")
_ARCHIVE = "archived_sessions"


class Citation(NamedTuple):
    """A reply that names memories as its sources."""

    thread: Thread
    transcript: Path
    timestamp: str
    reply: str
    notes: tuple[str, ...]
    cited: frozenset[str]

    @property
    def at(self) -> int:
        return rfc3339_instant(self.timestamp)


def transcript_of(home: Path, thread: Thread) -> Path | None:
    """Codex saves the whole path, which is wrong once the home has been moved or copied."""
    parts = PureWindowsPath(thread.transcript).parts  # which splits at both kinds of slash
    inside = [home.joinpath(*parts[place:]) for place, part in enumerate(parts) if part in ("sessions", _ARCHIVE)]
    places = (*inside[-1:], home.joinpath(_ARCHIVE, *parts[-1:]), Path(thread.transcript))
    return next((path for path in places if path.suffix == ".jsonl" and fingerprint(path)), None)


def _citations_in(path: Path, thread: Thread) -> Iterator[Citation]:
    for line in read_transcript(path, [OPENING_TAG]):
        if line.get("type") == "response_item" and text_at(line, "payload", "role") == "assistant":
            reply, _, block = text_at(line, "payload", "content").partition(OPENING_TAG)
            cited = frozenset(THREAD_ID.findall(" ".join(_CITED_IDS.findall(block))))
            yield Citation(thread, path, text_at(line, "timestamp"), reply.strip(), tuple(_NOTE.findall(block)), cited)


class CitationSearch:
    """Remembers the citations in each transcript that it has read, until that changes."""

    def __init__(self, home: Path, state: SqliteBackend) -> None:
        self._home = home
        self._state = state
        self._known: dict[Path, tuple[Hashable, list[Citation]]] = {}

    def uses_of(self, memory: Memory) -> tuple[list[Citation], bool]:
        """The citations in order of time, and whether the search has stopped at its limit."""
        found: dict[tuple[str, str], Citation] = {}  # A forked session repeats its parent's replies.
        new_bytes = 0
        for thread in self._threads_after(memory):
            if len(found) >= memory.uses or new_bytes > MAX_NEW_BYTES:
                break
            if (path := transcript_of(self._home, thread)) and (state := fingerprint(path)):
                if path not in self._known or self._known[path][0] != state:
                    self._known[path] = state, list(_citations_in(path, thread))
                    new_bytes += state.size
                found |= {(use.timestamp, use.reply): use for use in self._known[path][1] if memory.id in use.cited}
        return sorted(found.values(), key=lambda use: use.at), new_bytes > MAX_NEW_BYTES and len(found) < memory.uses

    def _threads_after(self, memory: Memory) -> list[Thread]:
        if not memory.uses or (memory.thread is None and not memory.has_lost_thread):
            return []
        began = memory.thread.created if memory.thread else NO_TIME
        return read_threads(self._state, "updated_at >= ? ORDER BY updated_at DESC", [began // SECOND])
