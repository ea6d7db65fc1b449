"""All that one read has found in a workspace, for the curve, the actions, the inspector and the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ebbscope.models.formats.common.text_files.disk import TextFile

from .constants import MARKER, MAX_CHARS_TO_PROMOTE, MEMORY_FILE
from .items import Memory
from .recall_log import LogEntry
from .settings import Agent, Dreaming
from .snippets import SnippetMatcher
from .state import StoredLog, Trust, content_hash


@dataclass(frozen=True, eq=False)
class Workspace:
    """Files are known by their path in the workspace."""

    agents: Sequence[Agent]
    dreaming: Dreaming
    files: Mapping[str, TextFile]
    memories: Mapping[str, Sequence[Memory]]
    trust: Mapping[str, Trust]
    stored_log: StoredLog
    log: Mapping[str, LogEntry]
    members: Mapping[LogEntry, Sequence[Memory]]
    """The items that each log entry is about."""
    matchers: Mapping[str, SnippetMatcher]

    def is_untrusted(self, name: str) -> bool:
        return name in self.trust and not self.trust[name].is_trusted

    def has_stale_hash(self, name: str) -> bool:
        """Whether the agent's next write will make the file untrusted."""
        trust = self.trust.get(name)
        return bool(trust and trust.is_trusted and trust.file_hash != content_hash(self.files[name].content))

    @property
    def memory_text(self) -> str:
        return self.files[MEMORY_FILE].text if MEMORY_FILE in self.files else ""

    @cached_property
    def marker_keys(self) -> set[str]:
        """The log entries that have a copy in MEMORY.md."""
        return {key.strip() for key in MARKER.findall(self.memory_text)}

    def has_copy(self, memory: Memory) -> bool:
        """Whether an item of a note is also in MEMORY.md, by a promotion."""
        if not memory.is_note or not self.marker_keys:
            return False
        return memory.claim_key in self.marker_keys or any(
            len(self.members[entry]) == 1 or memory.is_in(self.memory_text)
            for entry in memory.log
            if entry.key in self.marker_keys
        )

    @property
    def max_chars_to_promote(self) -> int:
        return min(MAX_CHARS_TO_PROMOTE, *(agent.max_file_chars for agent in self.agents))
