"""Finds the items that a log entry is about, from the snippet of text that it holds."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ebbscope.models.core.prompt_budget import utf16_length

from .items import COMMENT, Memory
from .recall_log import LogEntry, collapsed

_LIST_MARKER = re.compile(r"^(?:[-*+]|\d+[.)]) ")
_MIN_CUT_SNIPPET = 270
"""The nightly scan cuts a snippet at 280 units and search at 700, so a shorter one is whole."""
_MAX_SCAN_SNIPPET = 280
_MIN_PART_OF_LINE = 30


def _without_comments(text: str) -> str:
    return collapsed(re.sub(COMMENT, " ", text))


class SnippetMatcher:
    """Finds the items of one file that a snippet is about. The log's line numbers go stale, so the text decides."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._memories = memories
        lines = list(map(_without_comments, memories[0].file_entry.file.markdown.lines))
        self._text = "".join(f"{line} " if line else "" for line in lines)
        self._starts = [0, *accumulate(len(line) + bool(line) for line in lines)]
        self._owners: dict[str, list[Memory]] = {}
        for memory in memories:
            for line in lines[memory.entry.start : memory.entry.stop]:
                if re.search(r"\w", text := _LIST_MARKER.sub("", line)):
                    self._owners.setdefault(text, []).append(memory)
        self._longest_first = sorted(self._owners, key=len, reverse=True)

    def has_unchanged(self, entry: LogEntry) -> bool:
        return _without_comments(entry.snippet) in self._text

    def _on_lines(self, start: int, stop: int) -> list[Memory]:
        return [memory for memory in self._memories if memory.entry.start < stop and start < memory.entry.stop]

    def members(self, entry: LogEntry) -> list[Memory]:
        start, stop = entry.first_line - 1, entry.last_line
        if not (snippet := _without_comments(entry.snippet)):
            return self._on_lines(start, stop)
        found, rest = set[Memory](), f" {snippet} "
        # What a line has matched is taken out, so that "milk" is not found in "buy milk".
        for line in self._longest_first:
            if line in rest:
                count = rest.count(f" {line} ") + rest.count(f" {line};")
                rest = rest.replace(f" {line} ", " \n ").replace(f" {line};", " \n;")
                owners = self._owners[line] if count else []
                in_place = set(owners).intersection(self._on_lines(start, stop)) if len(owners) > count else ()
                found.update(in_place or owners)
        # The scan cuts a line before it collapses the white space, so a cut snippet can be shorter by that much.
        lines = () if found else self._memories[0].file_entry.file.markdown.lines[start:stop]
        lost_spaces = sum(len(line.strip()) - len(collapsed(line)) for line in lines)
        if utf16_length(entry.snippet) + lost_spaces >= _MIN_CUT_SNIPPET:
            found.update(self._past_the_cut(entry, snippet, rest.rpartition("\n")[2].strip()))
        return sorted(found, key=lambda memory: memory.entry.start)

    def _past_the_cut(self, entry: LogEntry, snippet: str, unmatched_end: str) -> list[Memory]:
        start, stop = entry.first_line - 1, entry.last_line
        if (place := self._text.find(snippet)) >= 0:
            is_in_place = 0 <= start < len(self._starts) and self._text.startswith(snippet, self._starts[start])
            shift = 0 if is_in_place else bisect_right(self._starts, place) - 1 - start
            return self._on_lines(start + shift, stop + shift)
        # The nightly scan adds a heading and drops the list markers, so only the start of the cut line can be found.
        cut = [
            owner
            for line, owners in self._owners.items()
            if (at := unmatched_end.find(line[:_MIN_PART_OF_LINE])) >= 0 and line.startswith(unmatched_end[at:])
            for owner in owners
        ]
        on_lines = self._on_lines(start, stop)
        if cut and cut[0] in on_lines and utf16_length(entry.snippet) <= _MAX_SCAN_SNIPPET:
            return on_lines[on_lines.index(cut[0]) :]
        return cut
