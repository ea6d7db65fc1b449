"""Divides a memory folder into topics, notes and broken lines."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ebbscope.models.core.json_values import text_at
from ebbscope.models.formats.common.text_files.disk import Disk, TextFile
from ebbscope.models.formats.common.text_files.markdown import Entry
from ebbscope.models.formats.common.text_files.reader import BARE_RETURNS, FileEntry, Reading

from .memory_folder import INDEX, MemoryFolder

# The Markdown parser gives no positions within a line, which an edit of the summary needs.
_LINK = re.compile(
    r"""[*_]{0,3}\[(?P<title>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]*\])*)\]
    \(\ *(?:<(?P<bracketed>[^<>\n]+)>\ *|(?P<target>(?:[^()\n"]|\([^()\n]*\))+))(?:"[^"\n]*"\ *)?\)
    [*_]{0,3}(?P<separator>[ \t]*(?:[—–:\uff1a]+|-+(?=\s))?[ \t]*)(?P<summary>.*)""",
    re.VERBOSE,
)
_URL = re.compile(r"[A-Za-z][\w+.-]+:|//")


class IndexLine(NamedTuple):
    """A list entry that starts with a link to a Markdown file."""

    found: FileEntry
    link: re.Match[str]
    target: str

    @property
    def summary(self) -> str:
        """All that follows the link, with the entry's further lines."""
        return self.link["summary"].strip() + self.nested

    @property
    def nested(self) -> str:
        """Its further lines."""
        return self.found.entry.text[self.link.end() :]

    @property
    def title(self) -> str:
        return re.sub(r"\\(\W)", r"\1", self.link["title"]).strip("* ")

    @property
    def words(self) -> str:
        return " — ".join(filter(None, (self.title, self.link["summary"].strip()))) + self.nested

    def with_summary(self, summary: str) -> str:
        """The entry's text with another summary."""
        link = self.found.entry.text[: self.link.start("separator")]
        if not summary.partition("\n")[0]:
            return link + summary
        return link + (self.link["separator"] if self.link["summary"] else " — ") + summary


def index_line(found: FileEntry) -> IndexLine | None:
    link = _LINK.match(found.entry.text) if found.entry.marker else None
    if link is None:
        return None
    target = unquote((link["bracketed"] or link["target"]).strip().partition("#")[0]).replace("\\", "/")
    is_local = target.lower().endswith(".md") and not _URL.match(target) and "\0" not in target
    return IndexLine(found, link, posixpath.normpath(target)) if is_local else None


@dataclass(eq=False)
class Topic:
    """A file of the folder, with the index lines that name it. An unlisted topic has none."""

    id: str
    """Its path from the folder."""
    file: TextFile
    lines: list[IndexLine] = field(default_factory=list)

    @property
    def entries(self) -> list[FileEntry]:
        return [line.found for line in self.lines]

    @property
    def is_link(self) -> bool:
        return self.file.name != self.id

    @cached_property
    def body(self) -> Entry:
        """All that follows the front matter, without the blank lines around it."""
        markdown = self.file.markdown
        filled = [at for at in range(markdown.body_start, len(markdown.lines)) if not markdown.is_blank(at)]
        start, stop = (filled[0], filled[-1] + 1) if filled else (len(self.file.records.lines.lines),) * 2
        return Entry(start, stop, "\n".join(markdown.lines[start:stop]))

    @property
    def words(self) -> str:
        return "\n".join(line.words for line in self.lines)

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.words, self.body.text))) or self.value("description") or self.id

    def value(self, key: str) -> str:
        """From the front matter, in its newer or its older form."""
        markdown = self.file.markdown
        if (values := markdown.front_matter) is not None:
            return (text_at(values, "metadata", key) or text_at(values, key)).strip()
        # The agent often leaves a colon in a description unquoted, and the other lines still say what they mean.
        pairs = (line.partition(":") for line in markdown.lines[: markdown.body_start])
        return next((value.strip().strip("\"'") for name, _, value in pairs if name.strip() == key), "")


class Note(NamedTuple):
    """An entry of the index that owns no file."""

    file_entry: FileEntry
    missing_file: str = ""
    """For a broken line, the file that it names."""

    @property
    def id(self) -> str:
        return self.file_entry.id

    @property
    def entries(self) -> list[FileEntry]:
        return [self.file_entry]

    @property
    def text(self) -> str:
        return self.file_entry.entry.text


Memory = Topic | Note


def last_needed_line(memory: Memory) -> int:
    """A listed memory is in the prompt if all lines of the index before this one load."""
    entry = memory.entries[0].entry
    return entry.start + 1 if isinstance(memory, Topic) else entry.stop


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _topic_paths(disk: Disk, folder: Path) -> dict[str, Path]:
    paths = disk.walk(folder, lambda inner: inner.name == ".git" or inner.is_symlink())
    return {path.relative_to(folder).as_posix(): path for path in paths if path.suffix.lower() == ".md"}


def _name_in_folder(target: str, place: MemoryFolder) -> str:
    """A whole path is matched by its end, since homes get copied."""
    ending = "/".join(("", *place.path.parts[-2:], ""))
    return target.rpartition(ending)[2] if ending in target else target.removeprefix(f"../{place.path.name}/")


def _is_gone(target: str, disk: Disk, place: MemoryFolder) -> bool:
    """A line may also name a document of the project, or one on another computer."""
    if re.match("[/~]|[A-Za-z]:", target):
        return False
    return not any(disk.is_file(folder / target) for folder in (place.path, place.local_project) if folder)


def read_memories(reading: Reading, place: MemoryFolder, index: TextFile | None) -> list[Memory]:
    """In the order of the index, and then the unlisted topics."""
    disk, of_file, topics = reading.disk, dict[TextFile, Topic](), dict[str, Topic]()
    for name, path in sorted(_topic_paths(disk, place.path).items(), key=lambda found: found[1].is_symlink()):
        reading.progress.check()
        if name != INDEX and (file := disk.read(path)) and file is not index:
            if file.has_bare_returns:
                disk.report(BARE_RETURNS, file.path)
            topics[name] = of_file.setdefault(file, Topic(name, file))
    spellings: Mapping[str, Topic] = {_folded(name): topic for name, topic in topics.items()}
    memories: list[Memory] = []
    for found in reading.entries(index) if index else ():
        if (line := index_line(found)) is None:
            memories.append(Note(found))
            continue
        name = _name_in_folder(line.target, place)
        # Some file systems find a file under another case or another form of its accents.
        if topic := topics.get(name) or (spellings.get(_folded(name)) if disk.is_file(place.path / name) else None):
            if not topic.lines:
                memories.append(topic)
            topic.lines.append(line)
        else:
            memories.append(Note(found, name if _is_gone(name, disk, place) else ""))
    return [*memories, *(topic for topic in of_file.values() if not topic.lines)]


def unreachable(memories: Sequence[Memory], index: TextFile) -> set[str]:
    """The ids of the unlisted topics that neither the index nor a listed topic mentions."""
    topics = [memory for memory in memories if isinstance(memory, Topic)]
    text = unquote("\n".join([index.text, *(topic.body.text for topic in topics if topic.lines)]))

    def is_mentioned(path: str) -> bool:
        name = posixpath.basename(path)
        is_named = name in text and re.search(rf"(?<![A-Za-z0-9_.-]){re.escape(name)}(?![A-Za-z0-9])", text)
        return bool(is_named) or f"[[{name[: -len('.md')]}]]" in text

    return {topic.id for topic in topics if not topic.lines and not is_mentioned(topic.id)}
