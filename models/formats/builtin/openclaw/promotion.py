"""What a promotion adds to MEMORY.md, and what the sweep will do with the entries that are due.

The sweep is the job in which OpenClaw promotes each night. Its settings call that dreaming.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ebbscope.models.core.instants import to_datetime
from ebbscope.models.core.prompt_budget import utf16_length

from .constants import MARKER, MEMORY_FILE, PROMOTED_HEADING
from .items import Memory
from .recall_log import LogEntry, collapsed
from .workspace import Workspace

FILE_TITLE = "# Long-Term Memory"
_RESERVED_CHARS = 21
_OWN_SECTION = re.compile(
    rf"^## ({PROMOTED_HEADING} \([^)\n]+\))[ \t]*$((?:\n+### (?:Global|Project: .+)|\n+{MARKER.pattern}\n- .*)+)"
    r"\s*?(?:\n(?= {0,3}#{1,6}\s)|\Z)",
    re.MULTILINE,
)
"""A section to which nobody has added anything. The sweep drops no other."""


def heading(workspace: Workspace, at: int) -> str:
    zone = None
    with suppress(ValueError, KeyError, OSError):
        zone = ZoneInfo(workspace.dreaming.time_zone)
    with suppress(OverflowError):
        return f"{PROMOTED_HEADING} ({to_datetime(at).astimezone(zone):%Y-%m-%d})"
    return f"{PROMOTED_HEADING} ({to_datetime(at):%Y-%m-%d})"


def _shortened(text: str, limit: int) -> str:
    """At the end of a sentence or a word, if one is near the limit."""
    if utf16_length(text) <= limit:
        return text
    start = text.encode("utf-16-le", "replace")[: 2 * limit].decode("utf-16-le", "ignore")
    sentence, word = max(start.rfind(f"{sign} ") for sign in ".!?"), start.rfind(" ")
    end = sentence + 1 if sentence >= int(limit * 0.55) else word if word >= int(limit * 0.65) else limit
    return f"{start[:end].rstrip()}..."


def _lines_of(members: Sequence[Memory]) -> str:
    return collapsed(" ".join(f"{member.entry.marker}{member.text}" for member in members))


class Copy(NamedTuple):
    """One entry for MEMORY.md."""

    key: str
    text: str
    notes: str
    """The figures and comments that follow the text."""

    @property
    def markdown(self) -> str:
        return f"<!-- openclaw-memory-promotion:{self.key} -->\n- {self.text} {self.notes}"


def copy_of_item(memory: Memory) -> Copy:
    """For an item that the log says nothing about."""
    source = f"{memory.name}:{memory.entry.start + 1}-{memory.entry.stop}"
    figures = f"[score=0.000 signals=0 recalls=0 avg=0.000 source={source}]"
    return Copy(memory.claim_key, collapsed(memory.text), figures)


def copy_of_entry(workspace: Workspace, entry: LogEntry, at: int) -> Copy:
    """It holds the note's text of today, so that nothing returns that was pruned or reworded since the recall."""
    text, lines = entry.snippet, f"{entry.first_line}-{entry.last_line}"
    if members := workspace.members[entry]:
        first, present = members[0], _lines_of(members)
        title = f"{first.entry.headings[-1]}: " if first.entry.headings else ""
        is_enough = collapsed(members[-1].text) in text or len(text) > workspace.dreaming.max_snippet_chars
        if not (is_enough and workspace.matchers[first.name].has_unchanged(entry)):
            text = title + present.removeprefix("- ") if title and text.startswith(title) else present
        if not entry.first_line <= first.entry.start + 1 <= members[-1].entry.stop <= entry.last_line:
            lines = f"{first.entry.start + 1}-{members[-1].entry.stop}"
    score = entry.score(at, workspace.dreaming.gates)
    triggers = (collapsed(re.sub("<!--|-->|[,;]", " ", tag))[:64] for tag in entry.tags[:3])
    notes = (
        f"[score={score:.3f} signals={entry.signals} recalls={entry.recalls} avg={entry.average:.3f} "
        f"source={entry.path}:{lines}] <!-- trigger: {', '.join(filter(None, triggers))} --> "
        f"<!-- importance: {max(int(score * 10 + 0.5), 3)} -->"
    )
    if isinstance(project := entry.values.get("projectKey"), str) and re.fullmatch(r"[^\r\n<>]+", project):
        notes += f" <!-- project: {project} -->"
    return Copy(entry.key, _shortened(re.sub("^[-*+] ", "", text), workspace.dreaming.max_snippet_chars), notes)


class Sweep:
    """What the next sweep would do if it ran at that time, and if no model rewrote MEMORY.md in it."""

    def __init__(self, workspace: Workspace, at: int) -> None:
        self._workspace, self._at = workspace, at
        dreaming = workspace.dreaming
        self.refusals: dict[LogEntry, str] = {}
        """Why it will not promote an entry that is due."""
        self.dropped_sections: list[str] = []
        """The headings of the sections that it will drop to make room."""
        due = [entry for entry in workspace.log.values() if entry.is_due(at, dreaming.gates)]
        due.sort(key=lambda entry: (-entry.score(at, dreaming.gates), -entry.recalls, entry.path))
        self.waiting = due[dreaming.limit :]
        """The entries that rank too low for one sweep."""
        for entry in due:
            if refusal := self._refusal(entry):
                self.refusals[entry] = refusal
        taken = [entry for entry in due[: dreaming.limit] if entry not in self.refusals]
        taken = [entry for entry in taken if entry.key not in workspace.marker_keys]
        if taken and not self._makes_room(taken):
            limit = workspace.max_chars_to_promote
            refusal = f"{MEMORY_FILE} would have more than {limit:,} characters, and the sweep then adds nothing."
            self.refusals = dict.fromkeys([*taken, *self.waiting], refusal) | self.refusals

    def _refusal(self, entry: LogEntry) -> str:
        workspace = self._workspace
        if workspace.stored_log.why_unseen:
            return "OpenClaw 2026.9.6 does not see this recall log."
        if not workspace.dreaming.is_on:
            return "Dreaming is turned off in the settings, so there is no sweep."
        if workspace.is_untrusted(entry.path):
            return "The note is untrusted."
        if not entry.origin:
            return "The log does not say where the text came from."
        is_gone = entry.path in workspace.files and not workspace.members[entry]
        return "The text is no longer in the note." if is_gone else ""

    def _makes_room(self, entries: Sequence[LogEntry]) -> bool:
        workspace, text = self._workspace, self._workspace.memory_text
        copies = "".join(f"{copy_of_entry(workspace, entry, self._at).markdown}\n" for entry in entries)
        before = text.removesuffix("\n") + "\n" if text.strip() else f"{FILE_TITLE}\n\n{text}"
        length = utf16_length(f"{before}\n## {heading(workspace, self._at)}\n\n{copies}")
        found = _OWN_SECTION.finditer(text.replace("\r\n", "\n"))
        sections = [(each[1], len(MARKER.findall(each[0])), utf16_length(each[0])) for each in found]
        may_lose, dropped = workspace.dreaming.max_lost_share * sum(count for _, count, _ in sections), []
        for title, count, size in sorted(sections, key=lambda section: section[0]):
            if length <= workspace.max_chars_to_promote - _RESERVED_CHARS or count > may_lose:
                break
            length, may_lose = length - size, may_lose - count
            dropped.append(title)
        fits = length <= workspace.max_chars_to_promote
        self.dropped_sections = dropped if fits else []
        return fits
