"""Whether Claude Code loads a memory folder at its next start, and how much of it."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ebbscope.models.core.prompt_budget import Load, Prompt, PromptEntry, PromptFile, Size, utf16_length
from ebbscope.models.formats.common.claude_settings import CLAUDE_FILES, ClaudeSettings
from ebbscope.models.formats.common.places import demo_home, expanded, is_local, real
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile

from .cut import MAX_CHARACTERS, MAX_LINES, Cut
from .memories import Memory, Topic, last_needed_line
from .memory_folder import INDEX, MemoryFolder, chosen_folder

_LIMITS = (
    f"Claude Code loads the first {MAX_LINES} lines, as far as they fit in {MAX_CHARACTERS:,} characters. "
    "It usually adds lines at the end, so the newest are the ones lost."
)
_AT_EDGE = (
    "It is at the edge of the cut. Whether it loads depends on a point that Claude Code's manual leaves open, such as "
    "whether a comment leaves a blank line."
)


class Route(NamedTuple):
    """How the index gets into the prompt."""

    kind: Literal["memory", "import", "off", "none"] = "memory"
    """As "memory" it loads up to the cut, and by an "import" it loads whole. It is "off" if a setting keeps it out, and
    "none" if nothing is known to lead Claude Code to it."""
    note: str = ""


def _imports_index(disk: Disk, place: MemoryFolder, name: str) -> bool:
    file = disk.read(place.local_project / name) if place.local_project else None
    if file is None:
        return False
    prose = "\n".join(token.content for token in file.markdown.tokens if token.type == "inline")
    targets = re.findall(r"(?<!\S)@([^\s\0]+\.md)\b", re.sub(r"`[^`]*`", "", prose))
    paths = (file.path.parent / expanded(target) for target in targets)
    return any(is_local(path, place.path, file.path) and real(path) == real(place.path / INDEX) for path in paths)


def route_of(disk: Disk, place: MemoryFolder, settings: ClaudeSettings) -> Route:
    if importing := next((name for name in CLAUDE_FILES if _imports_index(disk, place, name)), None):
        return Route("import", f"{importing} imports the index, so it loads whole.")
    variable = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").strip().lower()
    if variable in ("1", "true") and not demo_home(place.path):
        return Route("off", "CLAUDE_CODE_DISABLE_AUTO_MEMORY is set, so Claude Code loads no memory.")
    if (enabled := settings.get("autoMemoryEnabled")) and enabled.value is False:
        return Route("off", f"autoMemoryEnabled is false in {enabled.file}, so Claude Code loads no memory.")
    chosen = chosen_folder(settings)
    if place.subagent or (chosen.value == place.path if chosen else place.is_usual):
        return Route()
    if chosen and place.is_usual:
        return Route("off", f"autoMemoryDirectory in {chosen.file} makes Claude Code use {chosen.value} instead.")
    return Route(
        "none",
        "Claude Code does not look in this folder by itself, and Ebbscope found no setting, link or import that points "
        "at it. The prompt is shown as it would be if autoMemoryDirectory named this folder.",
    )


def _entry(memory: Memory, cut: Cut, route: Route, unit: str) -> PromptEntry:
    entries, stop = [found.entry for found in memory.entries], last_needed_line(memory)
    size = sum(each.stop - each.start if unit == "lines" else cut.characters(each.start, each.stop) for each in entries)
    is_limited = route.kind in ("memory", "none")
    load: Load = "off" if route.kind == "off" else "cut" if is_limited and not cut.loads(stop) else "loaded"
    note = _AT_EDGE if is_limited and cut.is_at_edge(stop) else ""
    kind = "topic" if isinstance(memory, Topic) else "note"
    return PromptEntry(memory.id, kind, size, load, entries[0].start + 1, note)


def _index_file(index: TextFile, cut: Cut, route: Route, memories: Sequence[Memory]) -> PromptFile:
    sizes: tuple[Size, ...] = cut.sizes()
    entries = tuple(_entry(memory, cut, route, sizes[0].unit) for memory in memories if memory.entries)
    if route.kind == "off":
        return PromptFile(INDEX, sizes, entries, index.path, "off", note=route.note)
    if route.kind == "import":
        return PromptFile(INDEX, (sizes[0]._replace(limit=None),), entries, index.path, note=route.note)
    if all(map(index.markdown.is_blank, range(cut.first_lost, cut.end))):
        return PromptFile(INDEX, sizes, entries, index.path, note=_LIMITS)
    return PromptFile(INDEX, sizes, entries, index.path, "cut", (cut.first_lost + 1, cut.end), _LIMITS)


def rule_in_prompt(path: Path, kind: str, memory_id: str, text: str) -> PromptFile:
    """The rule file that a promoted memory has become."""
    size = Size(utf16_length(text), "characters")
    entry = PromptEntry(memory_id, kind, size.used, text=text.strip())
    note = "It was promoted to a rule of the project, which loads whole."
    return PromptFile(f".claude/rules/{path.name}", (size,), (entry,), path, note=note)


def prompt_of(
    place: MemoryFolder,
    index: TextFile,
    cut: Cut,
    route: Route,
    memories: Sequence[Memory],
    rules: Iterable[PromptFile],
) -> Prompt:
    files = [_index_file(index, cut, route, memories), *rules]
    if unlisted := [memory for memory in memories if not memory.entries]:
        entries = tuple(PromptEntry(topic.id, "topic", utf16_length(topic.text), "on demand") for topic in unlisted)
        size = Size(sum(entry.size for entry in entries), "characters")
        note = "No index line lists it. The agent reads it only if a mention or a search leads there."
        files.append(PromptFile("Unlisted topics", (size,), entries, load="on demand", note=note))
    agent = f"Claude Code's subagent {place.subagent}" if place.subagent else "Claude Code"
    usual_note = "Of the memory folder, only the index loads. The agent opens a topic's file when it wants to."
    return Prompt(agent, tuple(files), note=route.note if route.kind == "none" else usual_note)
