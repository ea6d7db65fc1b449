"""The recall log of earlier versions: JSON files in memory/.dreams/. An edit changes only the text of one entry."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ebbscope.models.core.edits import Edit, Row, RowEdit
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.json_cells import KeyChanged, json_members, json_object, still_holds, with_change
from ebbscope.models.formats.common.records import FILES
from ebbscope.models.formats.common.store import Problem
from ebbscope.models.formats.common.text_files.disk import Disk

from .constants import DREAMS_FOLDER
from .settings import object_at
from .state import VALUE, StoredLog, with_promotion

_RECALLS = f"{DREAMS_FOLDER}/short-term-recall.json"
_PHASES = f"{DREAMS_FOLDER}/phase-signals.json"
_EVENTS = f"{DREAMS_FOLDER}/events.jsonl"
_MAX_FOLLOWING = 100
_WHY_UNSEEN = (
    f"The recall log is the earlier kind, in {DREAMS_FOLDER}/. OpenClaw 2026.9.6 ignores it until its migration has "
    "imported it. Ebbscope scores it by that version's rules."
)


def _checksum(key: str) -> str:
    return str(zlib.crc32(key.encode(errors="surrogatepass")))


class LogFile:
    """A file's `entries`, each as the text of its key and the text of its value."""

    def __init__(self, content: bytes | None) -> None:
        self._entries: dict[str, tuple[str, str]] = {}
        text = (content or b"").decode(errors="surrogateescape")
        parsed = json_object(text.removeprefix("\ufeff")) or {}
        self.is_valid = isinstance(parsed.get("entries"), dict)
        self.values = object_at(parsed, "entries")
        if not self.is_valid:
            return
        whole = dict(json_members(text))["entries"]
        inner = text[whole.value_start : whole.end]
        members = list(json_members(inner))
        for key, member in members:
            self._entries[key] = inner[member.start : member.value_start], inner[member.value_start : member.end]
        start, end = (members[0][1].start, members[-1][1].end) if members else (1, 1)
        self._before, self._after = text[: whole.value_start + start], text[whole.value_start + end :]
        self._gap = inner[members[0][1].end : members[1][1].start] if len(members) > 1 else f",{inner[1:start]}"

    @property
    def content(self) -> bytes:
        entries = self._gap.join(map("".join, self._entries.values()))
        return f"{self._before}{entries}{self._after}".encode(errors="surrogateescape")

    def saved(self, key: str) -> Row:
        """An entry with all that it takes to put it back in its place."""
        keys = list(self._entries)
        following = " ".join(map(_checksum, keys[keys.index(key) + 1 :][:_MAX_FOLLOWING]))
        return {"name": self._entries[key][0], VALUE: self._entries[key][1], "gap": self._gap, "following": following}

    def apply(self, edit: RowEdit) -> bool:
        """Returns whether anything has changed. It passes over the same cases as `WorkspaceTransaction`."""
        key = str(edit.key["key"])
        if not self.is_valid or (key in self._entries) == (edit.old is None):
            return False
        if edit.old is None:
            self._insert(key, edit.new or {})
            return True
        (name, current), old = self._entries[key], str(edit.old[VALUE])
        changed = Conflict(f"its entry in {edit.table} has changed since")
        if edit.new is None:
            if json.loads(current, strict=False) != json.loads(old, strict=False):
                raise changed
            del self._entries[key]
        elif not still_holds(old, edit.new[VALUE], current):
            try:
                self._entries[key] = name, str(with_change(old, edit.new[VALUE], current))
            except KeyChanged:
                raise changed from None
        return True

    def _insert(self, key: str, saved: Row) -> None:
        entries, following = list(self._entries.items()), str(saved["following"]).split()
        if len(entries) < 2:
            self._gap = str(saved["gap"])
        if not entries and self._after.startswith(indent := self._gap[1:]):
            self._before, self._after = self._before + indent, self._after.removeprefix(indent)
        place = next((at for at, (other, _) in enumerate(entries) if _checksum(other) in following), len(entries))
        entries.insert(place, (key, (str(saved["name"]), str(saved[VALUE]))))
        self._entries = dict(entries)


class JsonLog(StoredLog):
    """The log in a workspace's JSON files. Its edits are rows whose table is the file."""

    def __init__(self, disk: Disk, workspace: Path) -> None:
        self._workspace = workspace
        self._files = {}
        for name in (_RECALLS, _PHASES):
            file = disk.read(workspace / name)
            self._files[name] = LogFile(file.content if file else None)
            if file and not self._files[name].is_valid:
                disk.problems.append(Problem(f"Left out {name}, which is not a recall log that OpenClaw can read."))
        recalls = self._files[_RECALLS].values
        super().__init__(recalls, self._files[_PHASES].values, _WHY_UNSEEN if recalls else "")

    def events(self) -> Iterator[Mapping[str, Any]]:
        lines = Disk(self._workspace).text_of(self._workspace / _EVENTS).removeprefix("\ufeff").split("\n")
        return filter(None, map(json_object, lines))

    def removal(self, key: str) -> list[Edit]:
        files = self._files.items()
        return [RowEdit(FILES, name, {"key": key}, file.saved(key), None) for name, file in files if key in file.values]

    def promotion(self, key: str, time: str) -> list[Edit]:
        old = str(self._files[_RECALLS].saved(key)[VALUE])
        return [RowEdit(FILES, _RECALLS, {"key": key}, {VALUE: old}, {VALUE: with_promotion(old, time)})]
