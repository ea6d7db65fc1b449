"""memory_summary.md, which is all that Codex puts into the prompt, and how Codex cuts it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from ebbscope.models.core.prompt_budget import Load, PromptFile, Size
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.markdown import Entry, Markdown
from ebbscope.models.formats.common.text_files.reader import FileEntry

SUMMARY_ENTRY = "summary"
HANDBOOK_ENTRY = "handbook"
"""The kinds of the entries of memory_summary.md and of MEMORY.md."""
MAX_BYTES = 10_000
_KEPT_AT_EACH_END = MAX_BYTES // 2
_FIRST_LINE = "v1"
_V2_HEADINGS = ("## User Profile", "## User preferences", "## General Tips", "## What's in Memory")


def summary_entries(file: TextFile) -> list[Entry]:
    """The line that names the file's version is no entry, even if text follows it without a blank line."""
    lines = list(file.markdown.lines)
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != _FIRST_LINE:
        return file.markdown.entries
    lines[first] = ""
    return Markdown("\n".join(lines)).entries


def _size(text: str) -> int:
    return len(text.encode())


def summary_in_prompt(file: TextFile, entries: Sequence[FileEntry], why_off: str) -> PromptFile:
    """Codex trims the text, and of one that is too long keeps the start and the end."""
    why_off = why_off or ("" if file.is_utf8 else "It is not saved as UTF-8, so Codex loads none of it.")
    lines, size = file.text.split("\n"), _size(file.text.strip())
    trimmed = _size(file.text) - _size(file.text.lstrip())
    starts = list(accumulate((_size(line) + 1 for line in lines), initial=-trimmed))

    def is_lost(start: int, stop: int) -> bool:
        """Whether the cut takes any of those lines, apart from the white space around them."""
        first = starts[start] + _size(lines[start]) - _size(lines[start].lstrip())
        end = starts[stop - 1] + _size(lines[stop - 1].rstrip())
        return size > MAX_BYTES and end > _KEPT_AT_EACH_END and first < size - _KEPT_AT_EACH_END

    def load_of(entry: Entry) -> Load:
        return "off" if why_off else "cut" if is_lost(entry.start, entry.stop) else "loaded"

    placed = tuple(
        found.in_prompt(SUMMARY_ENTRY, starts[found.entry.stop] - starts[found.entry.start], load_of(found.entry))
        for found in entries
    )
    sizes = (Size(size, "bytes", MAX_BYTES),)
    if why_off:
        return PromptFile(file.name, sizes, placed, file.path, "off", note=why_off)
    note = f"Of more than {MAX_BYTES:,} bytes, Codex loads the first and the last {_KEPT_AT_EACH_END:,}."
    if lost := [number + 1 for number in range(len(lines)) if is_lost(number, number + 1)]:
        return PromptFile(file.name, sizes, placed, file.path, "cut", (lost[0], lost[-1]), note)
    return PromptFile(file.name, sizes, placed, file.path, note=note)


def handbook_in_prompt(file: TextFile, entries: Sequence[FileEntry]) -> PromptFile:
    placed = tuple(found.in_prompt(HANDBOOK_ENTRY, _size(found.entry.text), "on demand") for found in entries)
    note = "It is not in the prompt. Codex searches it when the summary suggests that it may help."
    return PromptFile(file.name, (Size(_size(file.text), "bytes"),), placed, file.path, "on demand", note=note)


def faults_of(text: str, version: str) -> Iterator[str]:
    """Why a consolidation that left this summary would fail. Each completes "The summary …"."""
    lines = text.replace("\r\n", "\n").split("\n")
    if lines[0] != _FIRST_LINE:
        has_mark = text.startswith("\ufeff")
        yield "starts with a byte order mark" if has_mark else f"does not start with the line “{_FIRST_LINE}”"
    if version == "v2":
        if _size(text) >= MAX_BYTES:
            yield f"has {_size(text):,} bytes, and must have fewer than {MAX_BYTES:,}"
        present = {line.strip() for line in lines}
        yield from (f"lacks the heading “{heading}”" for heading in _V2_HEADINGS if heading not in present)
