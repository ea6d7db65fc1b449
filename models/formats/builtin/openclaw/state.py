"""A workspace's rows in OpenClaw's database. The database is the program's whole state, so nothing else is read."""

import hashlib
import json
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.edits import Edit, Row, RowEdit
from ebbscope.models.core.instants import MILLISECOND, NO_TIME
from ebbscope.models.core.json_cells import json_object, with_change
from ebbscope.models.formats.common.records import FILES

from .recall_log import number
from .settings import is_same_place, object_at

TABLE = "plugin_state_entries"
VALUE = "value_json"
_PLUGIN = "memory-core"
RECALLS = _PLUGIN, "short-term-recall"
PHASES = _PLUGIN, "short-term-phase-signals"
LOCKS = _PLUGIN, "short-term-locks"
TRUST = "core:memory-artifact-provenance", "workspace-files"
_EVENTS = _PLUGIN, "memory-host.events"
_UPDATES = _PLUGIN, "short-term-meta"
_IN_NAMESPACE = f"FROM {TABLE} WHERE plugin_id = ? AND namespace = ?"
Namespace = tuple[str, str]


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def content_hash(content: bytes | None) -> str:
    """OpenClaw hashes a file's text, which differs from its bytes where these are not UTF-8."""
    return sha256((content or b"").decode(errors="replace"))


def workspace_key(workspace: Path | str) -> str:
    path = str(workspace).replace("\\", "/")
    return sha256(path.lower() if sys.platform == "win32" else path)


def row_key(namespace: Namespace, entry_key: str) -> Row:
    return {"plugin_id": namespace[0], "namespace": namespace[1], "entry_key": entry_key}


def _rows(database: SqliteBackend, namespace: Namespace, prefix: str) -> list[Row]:
    sql = f"SELECT * {_IN_NAMESPACE} AND entry_key > ? AND entry_key < ? ORDER BY entry_key"
    return database.records(sql, [*namespace, f"{prefix}:", f"{prefix};"])


def digest_of_rows(database: SqliteBackend) -> int:
    """Changes with the rows that a read depends on. A running OpenClaw writes to other tables all the time."""
    sql = f"SELECT {VALUE} {_IN_NAMESPACE} ORDER BY entry_key"
    return hash(tuple(tuple(database.rows(sql, namespace)) for namespace in (RECALLS, PHASES, TRUST)))


class KeyPrefixes(NamedTuple):
    """What the keys of a workspace's rows start with."""

    log: str
    trust: str
    moved_from: str = ""
    """The workspace's earlier path, if the rows are those from before a move."""


def key_prefixes_of(database: SqliteBackend, workspace: Path, other_workspaces: Collection[Path]) -> KeyPrefixes:
    """`workspace` is its path as the settings have it. The rows of `other_workspaces` are never taken for its own."""
    own = KeyPrefixes(workspace_key(workspace), workspace_key(os.path.realpath(workspace)))
    folders = {}
    for namespace in (RECALLS, _UPDATES):
        sql = f"SELECT substr(entry_key, 1, 64), min({VALUE}) {_IN_NAMESPACE} GROUP BY 1"
        for key, value in database.rows(sql, namespace):
            folders[key] = str(object_at(json_object(value)).get("workspaceDir", "")).replace("\0", "")
    if own.log in folders:
        return own
    places = {key: folder for key, folder in folders.items() if Path(folder).is_absolute()}
    if linked := [key for key, folder in places.items() if is_same_place(folder, workspace)]:
        return own._replace(log=linked[0])
    taken = set(map(workspace_key, other_workspaces))
    moved = [key for key, folder in folders.items() if re.split(r"[/\\]", folder)[-1] == workspace.name]
    if len(moved) != 1 or moved[0] in taken:
        return own
    return KeyPrefixes(moved[0], own.trust if _rows(database, TRUST, own.trust) else moved[0], folders[moved[0]])


class Trust(NamedTuple):
    """What OpenClaw noted when its agent last wrote a file."""

    file_hash: str
    is_trusted: bool
    at: int
    session: str


def read_trust(database: SqliteBackend, keys: KeyPrefixes) -> dict[str, Trust]:
    """By the file's path in the workspace."""
    found = {}
    for row in _rows(database, TRUST, keys.trust):
        value = object_at(json_object(row[VALUE]))
        if value.get("originClass") in ("agent", "untrusted"):
            at = number(value.get("observedAt"))
            found[str(value.get("relativePath"))] = Trust(
                str(value.get("fileHash")),
                value["originClass"] == "agent",
                int(at) * MILLISECOND if 0 < at < 2**47 else NO_TIME,
                str(value.get("sessionId") or ""),
            )
    return found


@dataclass(eq=False)
class StoredLog(ABC):
    """The recall log as it is stored: the entries and their phase signals, by key."""

    recalls: Mapping[str, Any]
    phases: Mapping[str, Any]
    why_unseen: str
    """Why OpenClaw does not see this log, if it does not."""

    @abstractmethod
    def events(self) -> Iterator[Mapping[str, Any]]:
        """They are many, so they are read only when an item is explained."""

    @abstractmethod
    def removal(self, key: str) -> list[Edit]:
        """The edits that delete an entry and its phase signal."""

    @abstractmethod
    def promotion(self, key: str, time: str) -> list[Edit]:
        """The edits that set an entry's `promotedAt`."""


class DatabaseLog(StoredLog):
    """The log in the database."""

    def __init__(self, database: SqliteBackend, keys: KeyPrefixes) -> None:
        self._database, self._keys = database, keys
        self._rows: dict[tuple[Namespace, str], Row] = {}
        why_unseen = (
            f"The recall log was written for {keys.moved_from}. OpenClaw finds a log by the workspace's path, so here "
            "it sees an empty one. Ebbscope shows the log from before the move."
        )
        super().__init__(self._read(RECALLS), self._read(PHASES), why_unseen if keys.moved_from else "")

    def _read(self, namespace: Namespace) -> dict[str, Any]:
        values = {}
        for row in _rows(self._database, namespace, self._keys.log):
            stored = object_at(json_object(row[VALUE]))
            if isinstance(key := stored.get("key"), str):
                values[key], self._rows[namespace, key] = stored.get("value"), row
        return values

    def events(self) -> Iterator[Mapping[str, Any]]:
        return (
            object_at(json_object(row[VALUE]), "event") for row in _rows(self._database, _EVENTS, self._keys.log[:24])
        )

    def removal(self, key: str) -> list[Edit]:
        # OpenClaw writes all rows anew at each recall, so only their values are compared.
        return [
            RowEdit(FILES, TABLE, row_key(namespace, str(row["entry_key"])), row, None, watched={VALUE: None})
            for namespace in (RECALLS, PHASES)
            if (row := self._rows.get((namespace, key)))
        ]

    def promotion(self, key: str, time: str) -> list[Edit]:
        row = self._rows[RECALLS, key]
        new = with_promotion(str(row[VALUE]), time, "value")
        return [RowEdit(FILES, TABLE, row_key(RECALLS, str(row["entry_key"])), {VALUE: row[VALUE]}, {VALUE: new})]


def with_promotion(text: str, time: str, *keys: str) -> str:
    """The JSON text with `promotedAt` set in the object under those keys. The rest keeps its bytes."""
    entry = object_at(json_object(text), *keys)
    old = {name: entry[name] for name in entry.keys() & {"promotedAt"}}
    new: dict[str, Any] = {"promotedAt": time}
    for key in reversed(keys):
        old, new = {key: old}, {key: new}
    return str(with_change(json.dumps(old), json.dumps(new), text))
