"""An invented memento store."""

import json
import random
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from typing import Any

from ....resources import load_toml
from ...instants import DAY, to_datetime
from .schema import INDEX, MEMORY, MEMORY_LABEL, RELATIONSHIP, USUAL_CONFIDENCE, USUAL_FACTOR
from .timestamps import stamp

_TIME = "TIMESTAMP DEFAULT CURRENT_TIMESTAMP"
_END = "TEXT NOT NULL REFERENCES nodes (id) ON DELETE CASCADE"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE nodes (id TEXT PRIMARY KEY, label TEXT NOT NULL, properties TEXT NOT NULL, created_at {_TIME},
    updated_at {_TIME});
CREATE TABLE relationships (id TEXT PRIMARY KEY, from_id {_END}, to_id {_END}, rel_type TEXT NOT NULL,
    properties TEXT NOT NULL, created_at {_TIME}, confidence FLOAT DEFAULT 0.8, last_accessed {_TIME},
    access_count INTEGER DEFAULT 0, decay_factor FLOAT DEFAULT 0.95);
CREATE INDEX idx_rel_from ON relationships (from_id);
CREATE INDEX idx_rel_to ON relationships (to_id);
CREATE VIRTUAL TABLE nodes_fts USING fts5 (id, title, content, summary);
"""


class _Writer:
    def __init__(self, database: sqlite3.Connection, now: int) -> None:
        self._database = database
        self._now = now
        self._random = random.Random(23)
        self._memories: dict[str, tuple[str, int]] = {}

    def _new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _insert(self, table: str, *values: object) -> None:
        self._database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    def memory(self, name: str, facts: list[Any], context: dict[str, Any]) -> None:
        age, kind, importance, tags, title, content = facts
        memory_id, created = self._new_id(), self._now - int((age + self._random.random()) * DAY)
        self._memories[name] = memory_id, created
        properties = {"title": title, "content": content, "summary": None, "type": kind, "importance": importance}
        properties |= {"tags": tags.split(), "context": context, "version": 1}
        properties |= {"created_at": stamp(created), "updated_at": stamp(created), "last_accessed": None}
        column = f"{to_datetime(created):%Y-%m-%d %H:%M:%S}"
        self._insert(MEMORY.name, memory_id, MEMORY_LABEL, json.dumps(properties), column, column)
        self._insert(INDEX, memory_id, title, content, "")

    def relationship(self, link: dict[str, Any]) -> None:
        start, rel_type, end = link["is"].split()
        ends = [self._memories.get(name) or (self._new_id(), 0) for name in (start, end)]
        created = stamp(max(born for _, born in ends) + int(self._random.random() * DAY / 24))
        first, factor = link.get("confidence", USUAL_CONFIDENCE), link.get("factor", USUAL_FACTOR)
        note = json.dumps({"text": link["note"]}) if "note" in link else None
        frozen = {"strength": 0.5, "context": note, "evidence_count": self._random.randint(1, 4), "confidence": first}
        frozen |= {"validation_count": 0, "counter_evidence_count": 0, "created_at": created, "last_validated": created}
        live = (
            link.get("stored", first * factor ** link.get("charged", 0)),
            created if link.get("clock", True) else None,
        )
        ids = self._new_id(), *(memory_id for memory_id, _ in ends)
        self._insert(RELATIONSHIP.name, *ids, rel_type, json.dumps(frozen), created, *live, 0, factor)


def write(folder: Path, now: int) -> Path:
    content = load_toml("demo-memento.toml")
    path: Path = folder / content["file"]
    path.touch(exist_ok=False)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        writer = _Writer(database, now)
        for name, facts in content["memories"].items():
            writer.memory(name, facts, content["context"])
        for link in content["relationships"]:
            writer.relationship(link)
    return path
