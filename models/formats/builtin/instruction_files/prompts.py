"""Turns the files that an agent loads into its `Prompt`, entry by entry."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from ebbscope.models.core.prompt_budget import Prompt, PromptEntry, PromptFile, Size
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.reader import FileEntry

from .loads import AgentStart, LoadedFile, Loads

KIND = "instruction"


def _prompt_file(start: AgentStart, loaded: LoadedFile, entries: Sequence[FileEntry]) -> PromptFile:
    content, room = loaded.file.content or b"", loaded.room
    lines = content.split(b"\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    parts: list[PromptEntry] = []
    for found in entries:
        first, last = found.entry.start, found.entry.stop - 1
        size, load, note = min(offsets[last + 1], len(content)) - offsets[first], loaded.load, ""
        if load == "cut" and room is not None:
            if offsets[last] + len(lines[last].rstrip()) <= room:
                load = "loaded"
            elif offsets[first] < room:
                note = f"The cut falls inside it, after {room - offsets[first]:,} of its {size:,} bytes."
        parts.append(found.in_prompt(KIND, size, load, note))
    lost_lines = None
    if loaded.load == "cut" and (lost := content[room:].strip()):
        first_lost = content.count(b"\n", 0, content.index(lost, room)) + 1
        lost_lines = first_lost, first_lost + lost.count(b"\n")
    name = start.name_of(loaded.path)
    target = "" if (real_name := start.name_of(loaded.file.path)) == name else real_name
    name = f"{name} → {target}" if target else name
    size_of_file = Size(len(content) if loaded.size is None else loaded.size, "bytes", room)
    load = "loaded" if loaded.load == "cut" and not lost_lines else loaded.load
    return PromptFile(name, (size_of_file,), tuple(parts), loaded.file.path, load, lost_lines, loaded.note, target)


def prompt_of(start: AgentStart, loads: Loads, entries: Mapping[TextFile, Sequence[FileEntry]]) -> Prompt:
    files = (_prompt_file(start, loaded, entries[loaded.file]) for loaded in loads.files)
    return Prompt(loads.agent, tuple(files), loads.total, loads.note)
