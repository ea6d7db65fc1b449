"""What OpenClaw puts into the prompt of a direct chat outside any project. Lengths are in UTF-16 units."""

import re
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from ebbscope.models.core.prompt_budget import Load, Prompt, PromptFile, Size, utf16_length
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile

from .constants import CURATED_FILES, MAX_USER_CHARS, MEMORY_FILE, USER_FILE
from .items import Memory
from .long_files import Kept, kept_of_agents_file, kept_of_file
from .settings import Agent

_AGENTS_FILE = "AGENTS.md"
_FILES = (_AGENTS_FILE, "SOUL.md", "IDENTITY.md", USER_FILE, "BOOTSTRAP.md", MEMORY_FILE)
_UNIT = "characters"
_MISSING_NOTICE, _SYMBOLIC_LINK_NOTICE, _HARD_LINK_NOTICE = 23, 48, 41
"""The lengths of the notices that stand in the prompt for a file that is not read."""
_MIN_ROOM = 64
_MAX_BYTES = 2 * 2**20
_WHITE_SPACE = " \t\n\v\f\r\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_NOTE = "This is a direct chat outside any project. Groups, channels, cron jobs and subagents get no MEMORY.md."


def _lines_for_projects(file: TextFile) -> set[int]:
    """OpenClaw drops all from the "- " or the heading above a project's comment up to the next one."""
    lines = file.text.split("\n")
    starts = [0, *(at for at, line in enumerate(lines) if at and re.match(r"- |#{1,6}(?:\s|$)", line)), len(lines)]
    marked = {bisect_right(starts, at) for at, line in enumerate(lines) if re.search(r"(?i)<!--\s*project\s*:", line)}
    return {at for place in marked for at in range(starts[place - 1], starts[place])}


def _why_left_out(path: Path, file: TextFile, agent: Agent, is_untrusted: bool) -> tuple[str, int]:
    """The reason, if any, and the length of the notice that the prompt gets in the file's place."""
    if agent.values.get("contextInjection") == "never":
        return "The setting contextInjection is “never”.", 0
    if is_untrusted:
        return "OpenClaw has marked it as untrusted.", 0
    if path.is_symlink():
        return "It is a symbolic link, which OpenClaw does not follow.", _SYMBOLIC_LINK_NOTICE
    with suppress(OSError):
        if path.stat().st_nlink > 1:
            return "It has a second name by a hard link, so OpenClaw does not read it.", _HARD_LINK_NOTICE
    return "It has more than 2 MB, which OpenClaw does not read." if len(file.content or b"") > _MAX_BYTES else "", 0


def _prompt_file(
    name: str, file: TextFile, memories: Sequence[Memory], limit: int, why_off: str
) -> tuple[PromptFile, int]:
    """A file's part of the prompt, and how much of the total it takes."""
    text = file.text.rstrip(_WHITE_SPACE)
    length, lines = utf16_length(text), file.text.split("\n")
    starts = [0, *accumulate(utf16_length(line) + 1 for line in lines)]
    load: Load = "loaded"
    kept, note, lost_lines = Kept(length, 0, length), why_off, None
    if why_off:
        load, kept = "off", Kept(0, 0, 0)
    elif not limit and length:
        load, kept, lost_lines = "cut", Kept(0, 0, 0), (1, text.count("\n") + 1)
        note = "The files before it leave no room in the prompt."
    elif length > limit:
        kept = kept_of_agents_file(text, length, limit) if name == _AGENTS_FILE else kept_of_file(name, text, limit)
        load, lost_lines = "cut", (bisect_right(starts, kept.head), bisect_right(starts, length - kept.tail - 1))
        digest = ", and a digest of the rule lines" if name == _AGENTS_FILE else ""
        note = f"OpenClaw keeps the first {kept.head:,} and the last {kept.tail:,} characters{digest}."
    for_projects, entries = _lines_for_projects(file) if memories else (), []
    for memory in memories:
        start, last = memory.entry.start, memory.entry.stop - 1
        end = min(starts[last] + utf16_length(lines[last].rstrip(_WHITE_SPACE)), length)
        own_load, own_note = load, ""
        if not why_off and start in for_projects:
            own_load, own_note = "on demand", "It is loaded only in its project, but it takes up room everywhere."
        elif not why_off and (end <= kept.head or starts[start] >= length - kept.tail):
            own_load = "loaded"
        size = min(starts[last + 1], length) - starts[memory.first_line]
        entries.append(memory.file_entry.in_prompt(memory.kind, size, own_load, own_note))
    sizes = (Size(length, _UNIT, limit or None),)
    return PromptFile(name, sizes, tuple(entries), file.path, load, lost_lines, note), kept.cost


def prompt_of(
    agent: Agent, name: str, disk: Disk, memories: Mapping[str, Sequence[Memory]], untrusted: Collection[str]
) -> Prompt:
    """`memories` has the items of each file."""
    files, room = [], agent.max_prompt_chars
    for file_name in _FILES:
        path = agent.workspace / file_name
        if (file := disk.read(path)) is None:
            room -= 0 if file_name in CURATED_FILES else min(_MISSING_NOTICE + utf16_length(str(path)), room)
            continue
        limit = min(agent.max_file_chars, MAX_USER_CHARS if file_name == USER_FILE else room, room)
        why_off, notice = _why_left_out(path, file, agent, file_name in untrusted)
        listed, cost = _prompt_file(
            file_name, file, memories.get(file_name, ()), limit if room >= _MIN_ROOM else 0, why_off
        )
        files.append(listed)
        room -= cost + min(notice, room)
    return Prompt(name, tuple(files), Size(agent.max_prompt_chars - room, _UNIT, agent.max_prompt_chars), _NOTE)
