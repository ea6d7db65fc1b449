"""Finds in one transcript where a session wrote or read the files of a memory folder."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ebbscope.models.backends.base import Fingerprint, fingerprint
from ebbscope.models.backends.files import lines_of
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.json_values import json_object_or_empty, text_at, value_at
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import cut
from ebbscope.models.formats.common.transcripts import MAX_LINE_BYTES, json_spellings

from .memory_folder import INDEX

MAX_QUOTATION = 300
Event = Literal["created", "changed", "read"]
_NOT_TYPED = ("<command-name>", "<local-command-", "<task-notification>", "<bash-", "[Request interrupted")
_ADDED_BY_PROGRAM = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)


class Use(NamedTuple):
    """One tool call on a file of the folder that worked."""

    at: int
    event: Event
    file: str
    session: str
    words: str
    """The start of what the user had last typed."""
    transcript: Path
    call: str
    uuid: str
    branch: str
    is_subagent: bool
    lines_before: frozenset[int] = frozenset()
    lines_after: frozenset[int] = frozenset()
    """For the index: the keys of the lines that it is known to have had before the call, and after it."""


def line_key(line: str) -> int:
    """Transcripts hold secrets, so their lines are not kept."""
    return hash(line.strip())


def _keys(*texts: str) -> frozenset[int]:
    return frozenset(line_key(line) for text in texts for line in text.split("\n"))


def typed_text(line: dict[str, Any]) -> str:
    """What the user has typed in this line, without what the program has added."""
    if line.get("type") != "user" or any(map(line.get, ("isMeta", "isCompactSummary", "isSidechain"))):
        return ""
    text = _ADDED_BY_PROGRAM.sub("", text_at(line, "message", "content")).strip()
    return "" if any(tag in text for tag in _NOT_TYPED) else text


def _blocks(line: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = value_at(line, "message", "content")
    return [block for block in content if value_at(block, "type") == kind] if isinstance(content, list) else []


def _with_index_lines(use: Use, given: Any, result: Any) -> Use:
    original = text_at(result, "originalFile") or text_at(result, "file", "content")
    edits = value_at(given, "edits")
    before, after, edited = [original], [text_at(given, "content")], original
    for edit in edits if isinstance(edits, list) else [given]:
        old, new = text_at(edit, "old_string"), text_at(edit, "new_string")
        edited = edited.replace(old, new) if old else edited
        before.append(old)
        after += [new, edited]
    return use._replace(lines_before=_keys(*before), lines_after=_keys(*after))


class TranscriptScanner:
    """Remembers how far it has read, so that of a session that is running only the new lines are read."""

    def __init__(self, path: Path, endings: Sequence[str]) -> None:
        """`endings` are how the folder's path can end, with a slash on both sides."""
        self.path = path
        self._endings = endings
        self._folder_names = json_spellings(ending.split("/")[-2] for ending in endings)
        self._fingerprint: Fingerprint | None = None
        self._start_over()

    def _start_over(self) -> None:
        self.uses: tuple[Use, ...] = ()
        self._offset = 0
        self._words = ""
        self._waiting: dict[bytes, tuple[Use, Any]] = {}
        """The calls that have no result yet, with their input."""

    def catch_up(self, progress: Progress) -> None:
        found, known = fingerprint(self.path), self._fingerprint
        if found == known:
            return
        if found is None or (known and (found.inode != known.inode or found.size <= known.size)):
            self._start_over()
        try:
            if self.path.is_file():  # Opening a pipe would wait for ever.
                self._read_new_lines(progress)
        except OSError:
            pass  # A transcript that cannot be read gives no evidence, like one that has been deleted.
        self._fingerprint = found

    def _read_new_lines(self, progress: Progress) -> None:
        with self.path.open("rb", buffering=2**18) as file:
            file.seek(self._offset)
            for line in lines_of(file, MAX_LINE_BYTES):
                progress.check()
                is_whole = line.endswith(b"\n")
                if not is_whole and len(line) < MAX_LINE_BYTES and not json_object_or_empty(line):
                    return  # The session is still writing it.
                if self._may_matter(line):
                    self._note_line(json_object_or_empty(line))
                self._offset = self._offset + len(line) if is_whole else file.tell()

    def _may_matter(self, line: bytes) -> bool:
        if b'"tool_result"' in line:
            return any(call in line for call in self._waiting)
        return b'"user"' in line or (b'"file_path"' in line and any(name in line for name in self._folder_names))

    def _note_line(self, line: dict[str, Any]) -> None:
        results = _blocks(line, "tool_result")
        for block in results:
            self._note_result(block, line.get("toolUseResult"))
        for block in _blocks(line, "tool_use"):
            self._note_call(block, line)
        if not results:
            self._words = cut(typed_text(line), MAX_QUOTATION) or self._words

    def _note_call(self, block: dict[str, Any], line: dict[str, Any]) -> None:
        tool, call = text_at(block, "name"), text_at(block, "id")
        path = "/" + text_at(block, "input", "file_path").replace("\\", "/")
        file = next((path.rpartition(ending)[2] for ending in self._endings if ending in path), "")
        if file and call and tool in ("Read", "Write", "Edit", "MultiEdit"):
            use = Use(
                at=rfc3339_instant(text_at(line, "timestamp")),
                event="read" if tool == "Read" else "changed",
                file=file,
                session=text_at(line, "sessionId") or self.path.stem,
                words=self._words,
                transcript=self.path,
                call=call,
                uuid=text_at(line, "uuid"),
                branch=text_at(line, "gitBranch"),
                is_subagent=bool(line.get("isSidechain")),
            )
            self._waiting[call.encode(errors="replace")] = use, block.get("input")

    def _note_result(self, block: dict[str, Any], result: Any) -> None:
        waiting = self._waiting.pop(text_at(block, "tool_use_id").encode(errors="replace"), None)
        if waiting is None or block.get("is_error"):
            return
        use, given = waiting
        is_new = text_at(result, "type") == "create" or text_at(block, "content").startswith("File created")
        if use.event == "changed" and is_new:
            use = use._replace(event="created")
        self.uses += (_with_index_lines(use, given, result) if use.file == INDEX else use,)
