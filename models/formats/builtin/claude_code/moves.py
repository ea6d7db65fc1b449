"""The actions that move a memory within the index: move up, and demote."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote

from ebbscope.models.core.plan import CHOSEN, Change, Group
from ebbscope.models.core.prompt_budget import utf16_length
from ebbscope.models.core.secrets import cut
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.planner import Planner, Skip
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.markdown import Entry

from .contents import Contents
from .cut import MAX_CHARACTERS, MAX_LINES
from .memories import Memory, Topic, last_needed_line
from .memory_folder import INDEX
from .removal import RULE_FILE, Restore, index_removals

_MAX_SUMMARY = 120


def _own_lines(memory: Memory) -> bytes:
    lines = (
        index.records.lines.text_of(line)
        for _, index, entry in memory.entries
        for line in index.records.lines.lines[entry.start : entry.stop]
    )
    return b"\n".join(lines) + b"\n"


def _new_line(topic: Topic) -> bytes:
    title = " ".join((topic.value("name") or PurePosixPath(topic.id).stem).split())
    summary = topic.value("description") or topic.body.text.partition("\n")[0].lstrip("# ")
    title = re.sub(r"[\[\]\\]", r"\\\g<0>", title)
    target = re.sub(r'[\s()<>#%":]', lambda character: quote(character[0]), topic.id)
    line = " — ".join(filter(None, (f"- [{title}]({target})", cut(" ".join(summary.split()), _MAX_SUMMARY))))
    return f"{line}\n".encode(errors="replace")


def _is_code(index: TextFile, entry: Entry) -> bool:
    """A code block is an item only right after a heading. After an entry, it counts as a part of that."""
    blocks = (token for token in index.markdown.tokens if token.level == 0 and token.type in ("fence", "code_block"))
    return any(token.map and token.map[0] == entry.start for token in blocks)


def _with_blank_lines(lines: bytes, memory: Memory, index: TextFile, at: int) -> bytes:
    """Adds the blank lines that keep an entry from joining its new neighbours. Each counts towards the cut."""
    markdown = index.markdown
    marker = memory.entries[0].entry.marker if memory.entries else "- "
    if not marker and _is_code(index, memory.entries[0].entry):
        raise Skip(
            "It is a code block, which would become a part of the entry above it. Add a line that introduces it."
        )
    above = next((entry for entry in markdown.entries if entry.stop == at), None)
    below = next((entry for entry in markdown.entries if entry.start == at), None)
    # Another entry of the same step may come to stand above it, and only a bullet can follow any entry directly.
    gap_above = marker.strip() not in ("-", "+", "*") or (above is not None and not above.marker)
    gap_below = below is not None and not (marker and below.marker)
    return (b"\n" if gap_above else b"") + lines + (b"\n" if gap_below else b"")


def _top(index: TextFile) -> int:
    """Below the title but above every other heading, which would give an entry another meaning."""
    markdown = index.markdown
    headings = [token for token in markdown.tokens if token.type == "heading_open" and token.level == 0]
    spans = [token.map for token in headings if token.map]
    first_entry = markdown.entries[0].start if markdown.entries else len(index.records.lines.lines)
    above = [span for span in spans if span[0] < first_entry]
    if above and headings[0].tag != "h1":
        return markdown.body_start
    if len(above) > 1:
        return above[0][1]
    return markdown.entries[0].stop if markdown.entries and _is_code(index, markdown.entries[0]) else first_entry


def _place_of(memory: Memory) -> dict[str, str | int]:
    return {"line": memory.entries[0].entry.start + 1} if memory.entries else {"status": "unlisted"}


class MoveUp(Planner):
    """Goes to the top, not just above the cut, where the next line that the agent inserts would push it out again."""

    def set_up(self) -> None:
        self._contents: Contents = self.snapshot.extra
        index, limits = self._contents.index, self._contents.cut
        if index.content is None:
            self.reader.file_at(index.path)  # It raises if there is an index that cannot be read.
        self._top = self._top_of_topics = _top(index)
        topics = (memory for memory in self._contents.memories if isinstance(memory, Topic) and memory.lines)
        first = next((topic.entries[0].entry.start for topic in topics), None)
        if first is not None and limits.has_room(first, MAX_LINES // 2, MAX_CHARACTERS // 2):
            self._top_of_topics = first

    def group(self, item: Item) -> Group:
        return Group("Move up" if item.data.data.entries else "Add to the index")

    def plan_item(self, item: Item) -> Change:
        memory: Memory = item.data.data
        index, limits = self._contents.index, self._contents.cut
        if memory.entries and limits.loads(stop := last_needed_line(memory)) and not limits.is_at_edge(stop):
            raise Skip("It is above the cut already.")
        at = self._top_of_topics if isinstance(memory, Topic) else self._top
        lines = _new_line(memory) if isinstance(memory, Topic) and not memory.lines else _own_lines(memory)
        lines = _with_blank_lines(lines, memory, index, at)
        if not limits.has_room(at, lines.count(b"\n"), utf16_length(lines.decode(errors="replace"))):
            raise Skip("It is too long to load, even at the top of the index. Shorten it first.")
        edits = [*index_removals(memory), index.records.edit(at, at, lines)]
        return item.change(CHOSEN, _place_of(memory), {"line": at + 1}, edits)


class Demote(Restore):
    """Takes back a promotion, or else moves the item to the end of the index."""

    def skip_reason(self, item: Item) -> str:
        if item.is_copy:
            return "" if RULE_FILE in item.data.fields else "It is deleted. Restore it first."
        entries = item.data.data.entries
        if not entries:
            return f"It is not in {INDEX}."
        return "It is last already." if entries[0].entry == entries[0].file.markdown.entries[-1] else ""

    def group(self, item: Item) -> Group:
        return Group("Turn the rule back into a memory" if item.is_copy else "Move to the end of the index")

    def plan_item(self, item: Item) -> Change:
        if item.is_copy:
            return super().plan_item(item)
        memory: Memory = item.data.data
        index: TextFile = self.snapshot.extra.index
        end = len(index.records.lines.lines)
        lines = _with_blank_lines(_own_lines(memory), memory, index, end)
        edits = [*index_removals(memory), index.records.edit(end, end, lines)]
        reason = CHOSEN + " At the end, it is the first to be cut."
        return item.change(reason, _place_of(memory), {"line": "at the end"}, edits)
