"""A builder of sample stores for each format. Adding a class here puts its format under tests/contract."""

import json
import uuid
import zlib
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from ebbscope.app.api import MemoryStore

from . import (
    claude_code,  # noqa: F401
    frameworks,  # noqa: F401
    instruction_files,  # noqa: F401
)
from .codex import CodexSample  # noqa: F401
from .comparison import ComparisonSample
from .database import AgentDatabase
from .hermes import HermesSample  # noqa: F401
from .mcp_memory import McpMemorySample  # noqa: F401
from .memcode import Memcode
from .memento import Memento
from .on_postgres import Facts, ServerWayneblacktea
from .openclaw import OpenClawSample  # noqa: F401
from .own import Clock
from .sample import SAMPLES, Sample, SqlSample
from .shodh import Shodh
from .times import DAY, EPOCH
from .vector_stores import ChromaSample, Mem0Sample  # noqa: F401  (importing a builder adds it)
from .wayneblacktea import Wayneblacktea


def _number(word):
    return zlib.crc32(word.encode())


def _uuid(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


class MemcodeSample(SqlSample):
    format = "memcode"
    actions = ("decay", "prune", "promote", "demote", "restore", "edit", "sideline", "relink")
    stress_topics = 50

    def create(self):
        self.database = Memcode(self.folder, now=self.now)
        self.path = self.database.path

    def add(self, word, age):
        """memcode merges signals that share most of their words, so each text has only words of its own."""
        self.database.confirmed(f"{word} {word}rule", ages=(age + 2, age + 1, age))
        self.database.signal(f"{word}wish {word}candidate", age)
        lesson = self.database.lesson(f"{word}fails", f"{word}retry", ages=(age + 1, age))
        self.database.rule_file(lesson, f"{word}fails", strategy=f"{word}retry")

    def remove(self, word):
        self.delete(word, events="payload_json", preference_candidates="text")
        for path in self.path.glob("*/*.md"):
            if word in path.read_text():
                path.unlink()

    def prepare(self, action):
        if action == "sideline":
            self.database.signal("a signal with an unreadable time", ts="yesterday")
        if action == "relink":  # as if the project had been moved
            self.sql("UPDATE preference_candidates SET confirmed_path = '/elsewhere/prefs/' || id || '.md'")


class MementoSample(SqlSample):
    format = "memento"
    actions = ("decay", "prune", "promote", "demote", "restore", "repair")

    def create(self):
        self.database = Memento(self.path)
        self.database.memory("hub")

    def add(self, word, age):
        self.database.memory(word, "ops", title=f"About {word}")
        self.database.link(f"{word}-link", word, "hub", age)

    def remove(self, word):
        self.delete(word, relationships="id", nodes="id", nodes_fts="id")

    def prepare(self, action):
        if action == "repair":  # as if memento had charged the same six months in each of three runs
            self.database.update(f"{self.topics[0]}-link", confidence=0.8 * 0.95**18)


class OwnSample(SqlSample):
    format = "ebbscope"
    actions = ("prune", "promote", "demote", "restore", "consolidate", "edit", "set")
    stress_topics = 200

    def create(self):
        self.database = AgentDatabase(self.path)
        self._api, self._clock = None, Clock()
        self._set_clock(300)
        with MemoryStore.create(self.path, clock=self._clock) as store:
            self._hub = store.remember("The hub").id

    def _set_clock(self, age):
        self._clock.time = EPOCH + timedelta(microseconds=self.now - age * DAY)

    @contextmanager
    def transaction(self):
        """The API commits each call by itself, but opening it is slow, so it stays open for the block."""
        with MemoryStore.open(self.path, clock=self._clock) as self._api:
            try:
                yield
            finally:
                self._api = None

    def add(self, word, age):
        with nullcontext() if self._api else self.transaction():
            self._set_clock(age)
            self._api.link(self._api.remember(f"About {word}", importance=0.7).id, self._hub)
            self._api.facts.set(word, "owner", f"About {word}")

    def remove(self, word):
        (memory,) = self.sql("SELECT id FROM ebbscope_items WHERE text = ?", f"About {word}")
        items = "FROM ebbscope_items WHERE ? IN (id, source_id)"
        self.sql(f"DELETE FROM ebbscope_events WHERE item IN (SELECT number {items})", memory["id"])
        self.sql(f"DELETE {items}", memory["id"])
        self.delete(word, ebbscope_facts="value")

    def rows(self, table):
        """An event is known by its item and step. Its own number only serves paging, and a redo gives it a new one."""
        return [row | {"number": None} if table == "ebbscope_events" else row for row in super().rows(table)]


class OwnServerSample(OwnSample):
    on_server = True
    stress_topics = 100


class WayneblackteaSample(SqlSample):
    format = "wayneblacktea"
    actions = ("prune", "promote", "demote", "restore", "edit")
    stress_topics = 3400

    def create(self):
        self.database = ServerWayneblacktea(self.url) if self.on_server else Wayneblacktea(self.path)
        self._add_row("memory_atoms", "hub", 1, content="The hub")

    def _add_row(self, table, name, age, **columns):
        row = {"id": _uuid(name), "created_at": self.time_ago(age)} | columns
        self.sql(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def add(self, word, age):
        for table in ("knowledge_items", "concepts"):
            self._add_row(table, word + table, age, title=f"About {word}")
        self._add_row("memory_atoms", word, age, content=f"About {word}")
        self.insert("memory_links", _uuid(word), _uuid("hub"), "same_entity", 0.5, self.time_ago(age))

    def remove(self, word):
        self.delete(_uuid(word), memory_links="from_atom_id")
        self.delete(word, knowledge_items="title", concepts="title", memory_atoms="content")


class WayneblackteaServerSample(WayneblackteaSample):
    on_server = True
    stress_topics = 100


class ProjectFactsSample(SqlSample):
    format = "project-facts"
    actions = ("prune", "restore", "set")
    on_server = True
    stress_topics = 30

    def create(self):
        self._facts = Facts(self.url)

    def add(self, word, age):
        self._facts.add(word, "owner", f"About {word}")

    def remove(self, word):
        self.delete(word, project_memory="value")


class ShodhSample(Sample):
    format = "shodh"

    def create(self):
        self._agent = Shodh(self.folder / "alice")
        self.path = self._agent.path

    def add(self, word, age):
        self._agent.add(_number(word), f"About {word}", days=age)
        if age > 100:  # so that some records are in table files, and the others only in the write-ahead log
            self._agent.flush()

    def remove(self, word):
        self._agent.delete(_number(word))

    def files(self):
        """RocksDB's own diagnostic log is left out, because the open database writes it in the background."""
        return [path for path in super().files() if path.name != "LOG"]

    def close(self):
        self._agent.close()


class McpMemoryServiceSample(SqlSample):
    format = "mcp-memory-service"
    actions = ("prune", "promote", "demote", "restore")
    schema = """CREATE TABLE memory_embeddings (vector);
        CREATE TABLE memories (id INTEGER PRIMARY KEY, content_hash TEXT UNIQUE, content TEXT, tags TEXT,
            memory_type TEXT, metadata TEXT, created_at REAL, updated_at REAL, created_at_iso TEXT, deleted_at REAL,
            last_accessed INTEGER, superseded_by TEXT);
        CREATE TABLE memory_graph (source_hash, target_hash, relationship_type)"""

    def add(self, word, age):
        metadata, at = '{"importance_score": 0.7, "quality_score": 0.6}', self.seconds_ago(age)
        self.insert(
            "memories", None, word, f"About {word}", "ops,style", "decision", metadata, at, at, "", None, at, None
        )
        self.insert("memory_graph", word, "hub", "related")

    def remove(self, word):
        self.delete(word, memories="content", memory_graph="source_hash")


class OpenMemorySample(SqlSample):
    format = "openmemory"
    actions = ("prune", "promote", "demote", "restore")
    schema = """CREATE TABLE memories (id TEXT PRIMARY KEY, content, primary_sector, tags, created_at INTEGER,
            last_seen_at INTEGER, salience REAL, decay_lambda REAL);
        CREATE TABLE openmemory_vectors (id, v); CREATE TABLE waypoints (src_id, dst_id)"""

    def add(self, word, age):
        at = self.seconds_ago(age) * 1000
        self.insert("memories", word, f"About {word}", "emotional", '["ops"]', at, at, 0.9, 0.02)
        self.insert("openmemory_vectors", word, b"\0")
        self.insert("waypoints", word, "hub")

    def remove(self, word):
        self.delete(word, memories="id", openmemory_vectors="id", waypoints="src_id")


class LangGraphSample(SqlSample):
    format = "langgraph"
    actions = ("prune", "restore")
    schema = """CREATE TABLE store_migrations (v); CREATE TABLE store (prefix text, key text, value text,
        created_at, updated_at, expires_at TIMESTAMP, ttl_minutes REAL, PRIMARY KEY (prefix, key))"""

    def add(self, word, age):
        value, at = json.dumps({"content": f"About {word}"}), self.time_ago(age)
        self.insert("store", "user", word, value, at, at, self.time_ago(age - 120), 120 * 24 * 60)

    def remove(self, word):
        self.delete(word, store="key")


class AnkiSample(SqlSample):
    format = "anki"
    schema = """CREATE TABLE col (ver); CREATE TABLE decks (id, name); CREATE TABLE notes (id, flds, tags);
        CREATE TABLE revlog (id, cid INTEGER, ease, type, factor);
        CREATE TABLE cards (id INTEGER PRIMARY KEY, nid, did, type, queue, reps, data);
        INSERT INTO decks VALUES (1, 'The only deck')"""

    def add(self, word, age):
        number = _number(word)
        self.insert("notes", number, f"About {word}\x1fback", " x y ")
        self.insert("cards", number, number, 1, 2, 2, 2, '{"s": 10, "decay": 0.2}')
        self.insert("revlog", self.seconds_ago(age) * 1000, number, 3, 1, 0)

    def remove(self, word):
        self.delete(_number(word), notes="id", cards="id", revlog="cid")


class GuessedSample(SqlSample):
    format = "guessed"
    schema = "CREATE TABLE jottings (id INTEGER PRIMARY KEY, body TEXT, created_at TEXT, importance REAL)"

    def add(self, word, age):
        self.insert("jottings", None, f"The user often asks about {word}.", self.time_ago(age), 0.5)

    def remove(self, word):
        self.delete(word, jottings="body")


WRITABLE_SAMPLES = [name for name, builder in SAMPLES.items() if "prune" in builder.actions]
WRITERS = {name: builder for name, builder in SAMPLES.items() if builder.actions} | {"comparison": ComparisonSample}
"""The samples on which a kill, a full disk and a busy agent are tried."""
