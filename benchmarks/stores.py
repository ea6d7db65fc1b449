"""Generates large stores. Each is made once in the folder that the caller names; write only to a `copy_of` one."""

import fcntl
import functools
import itertools
import json
import random
import shutil
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from ebbscope.models.core import instants
from ebbscope.models.formats.builtin.wayneblacktea.timestamps import stamp
from support.claude_code import topic_file
from support.custom_database import HEAD, ITEM, NOTES, Notes
from support.mcp_memory import entity, write_graph
from support.memcode import Memcode
from support.memento import Memento
from support.on_postgres import Facts, ServerWayneblacktea
from support.openclaw import OpenClaw
from support.postgres import Postgres, find_binaries
from support.samples import SAMPLES
from support.shodh import Encoder, Shodh, id_of
from support.vector_stores import Chroma, Qdrant, payload, pickled_point
from support.wayneblacktea import Wayneblacktea

WORDS = ["tide", "cache", "index", "refund", "kayak", "harbour", "queue", "retry", "voucher", "schema", "token", "map"]
VECTOR = [place / 384 for place in range(384)]
"""Of the size that small local models give."""
LONG_NOTE_BYTES = 49_000
SHORTER_LOG_BYTES = 15_000
"""Just short enough for a check to compare it word by word."""
_WAYNEBLACKTEA_COLUMNS = (
    "source TEXT NOT NULL DEFAULT 'manual'",
    "learning_value INTEGER",
    "heading_level INTEGER",
    "project_id TEXT",
    "task_id TEXT",
)
_WAYNEBLACKTEA_INDEXES = """
CREATE INDEX idx_knowledge_archived_at ON knowledge_items (archived_at) WHERE archived_at IS NULL;
CREATE INDEX idx_knowledge_created_at ON knowledge_items (created_at DESC);
CREATE INDEX idx_knowledge_last_recalled_at ON knowledge_items (last_recalled_at);
"""
_PARENT_INDEX = "CREATE INDEX idx_knowledge_items_parent_id ON knowledge_items (parent_id) WHERE parent_id IS NOT NULL;"
_NOTE_COLUMNS = "id, created_at, title, content, importance, recall_count, last_recalled_at"
_PROFILE = """seen = "used"
tags = "labels"
pruned = "gone IS NOT NULL"
[fields]
importance = "weight"
[curve]
name = "half-life"
half_life = 30
start = "importance"
[actions.prune]
set = { gone = ":now_text" }
"""


def _cached(name):
    """The builder fills a folder of its own. The result is the entry `name` in it."""

    def decorate(build):
        @functools.wraps(build)
        def made(folder, size):
            own = Path(folder).resolve() / f"{build.__name__}-{size}"
            own.parent.mkdir(parents=True, exist_ok=True)
            with own.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not (own / "finished").exists():
                    shutil.rmtree(own, ignore_errors=True)
                    own.mkdir()
                    build(own / name, size)
                    (own / "finished").touch()
            return own / name

        return made

    return decorate


@contextmanager
def copy_of(store):
    """Gives the same store in a scratch folder. This process must have no connection to the original."""
    with tempfile.TemporaryDirectory(dir=store.parents[1]) as scratch:
        yield shutil.copytree(store.parent, Path(scratch, "copy")) / store.name


def notes(count):
    """Rows of `_NOTE_COLUMNS`, with 200 bytes of text. About a tenth of them are due, scattered among the rest."""
    now, chance = instants.now(), random.Random(1)
    for number in range(count):
        age, recalls = chance.uniform(0, 104), chance.choice([0, 0, 0, 1, 4])
        recalled = stamp(now - int(chance.uniform(0, age) * instants.DAY)) if recalls else None
        words = " ".join(chance.choices(WORDS, k=30))
        item_id, created = str(uuid.UUID(int=chance.getrandbits(128))), stamp(now - int(age * instants.DAY))
        yield item_id, created, f"{words[:32]} {number}", words[:160], chance.random(), recalls, recalled


@contextmanager
def _bulk_connection(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        yield database


@_cached("data.db")
def wayneblacktea(path, size):
    """Knowledge items, with the agent's columns, indexes, full-text index and triggers."""
    Wayneblacktea(path).script(
        "".join(f"ALTER TABLE knowledge_items ADD {column};" for column in _WAYNEBLACKTEA_COLUMNS)
    )
    with _bulk_connection(path) as database:
        ((trigger,),) = database.execute("SELECT sql FROM sqlite_master WHERE name = 'knowledge_items_ai'")
        database.execute("DROP TRIGGER knowledge_items_ai")  # one rebuild is quicker
        values = "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?2)"
        database.executemany(f"INSERT INTO knowledge_items ({_NOTE_COLUMNS}, updated_at) {values}", notes(size))
        database.execute("INSERT INTO knowledge_items_fts (knowledge_items_fts) VALUES ('rebuild')")
        database.executescript(f"{trigger}; {_WAYNEBLACKTEA_INDEXES} {_PARENT_INDEX}")


def _long_items(path, size, table, words, length=LONG_NOTE_BYTES, short_ones=0):
    """Items of that length that are all due, after some short ones. `words` gives those of one item."""
    Wayneblacktea(path).script("DROP TRIGGER knowledge_items_ai")  # nothing here reads the full-text index
    chance, created = random.Random(1), stamp(instants.now() - 400 * instants.DAY)
    with _bulk_connection(path) as database:
        for number in range(short_ones + size):
            row = {"id": str(uuid.UUID(int=chance.getrandbits(128))), "created_at": created}
            own_length = 60 if number < short_ones else length
            row["content"] = " ".join(words(chance, own_length))[:own_length]
            row |= {"title": f"Note {number}"} if table == "knowledge_items" else {}
            database.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
            )


def _common_words(chance, length):
    return chance.choices(WORDS, k=length // 5)


def _log_words(chance, length):
    """None of them repeats."""
    return chance.randbytes(length // 2).hex(" ", 4).split()


@_cached("data.db")
def long_notes(path, size):
    """Each has a short title, and a long body of common words."""
    _long_items(path, size, "knowledge_items", _common_words)


@_cached("data.db")
def late_long_logs(path, size):
    """They follow twice as many short notes, so the pages have grown by the time that they begin."""
    _long_items(path, size, "knowledge_items", _log_words, short_ones=2 * size)


@_cached("data.db")
def shorter_logs(path, size):
    _long_items(path, size, "knowledge_items", _log_words, SHORTER_LOG_BYTES)


@_cached("context.db")
def long_memories(path, size):
    """memento holds each text twice: in the memory's row, and in its search index."""
    store, chance = Memento(path), random.Random(1)
    with store.transaction():
        for number in range(size):
            content = " ".join(_common_words(chance, LONG_NOTE_BYTES))[:LONG_NOTE_BYTES]
            store.memory(str(uuid.UUID(int=chance.getrandbits(128))), title=f"Note {number}", content=content)


@_cached("data.db")
def long_atoms(path, size):
    """An atom has no title, so lists show its whole text. A prune deletes it, and so saves a copy."""
    _long_items(path, size, "memory_atoms", _common_words)


@contextmanager
def _on_postgres(fill, size):
    """Gives the URL of a database on a throwaway server, which ends with the block. None without PostgreSQL."""
    if not (binaries := find_binaries()):
        yield None
        return
    server = Postgres(binaries)
    try:
        url = server.new_database()
        fill(url, size)
        Postgres.sql(url, "VACUUM ANALYZE")
        yield url
    finally:
        server.remove()


def _copy_rows(url, table, rows):
    import psycopg

    with psycopg.connect(url) as connection, connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _fill_wayneblacktea(url, size):
    store = ServerWayneblacktea(url)
    _copy_rows(url, f"knowledge_items ({_NOTE_COLUMNS})", notes(size))
    store.sql(_WAYNEBLACKTEA_INDEXES)


def _fill_facts(url, size):
    """A hundred facts to a project."""
    Facts(url)
    rows = ((f"project-{number // 100}", note[2], note[3], note[1], note[1]) for number, note in enumerate(notes(size)))
    _copy_rows(url, "project_memory", rows)


def _fill_own(url, size):
    """With the rows of `own`."""
    from ebbscope.app.api import MemoryStore

    MemoryStore.create(url).close()
    with tempfile.TemporaryDirectory() as scratch, closing(sqlite3.connect(own(scratch, size))) as database:
        for table in ("ebbscope_items", "ebbscope_events"):
            rows = database.execute(f"SELECT * FROM {table}")
            _copy_rows(url, f"{table} ({', '.join(json.dumps(column[0]) for column in rows.description)})", rows)
            Postgres.sql(url, f"SELECT setval(pg_get_serial_sequence('{table}', 'number'), {size})")


own_on_postgres = functools.partial(_on_postgres, _fill_own)
wayneblacktea_on_postgres = functools.partial(_on_postgres, _fill_wayneblacktea)
facts_on_postgres = functools.partial(_on_postgres, _fill_facts)


@_cached(".memcode")
def memcode(path, size):
    """`size` events, one in 200 a preference signal. About 1,000 preferences to 5,000 signals, with 500 verdicts."""
    store, chance = Memcode(path.parent), random.Random(1)
    vocabulary = [f"{one}{other}{number}" for one, other in itertools.product(WORDS, WORDS) for number in range(20)]
    topics = [chance.sample(vocabulary, 7) for _ in range(max(size // 1000, 1))]

    def event(number):
        session, kind = f"s{number // 1000}", chance.choice(["tool_call", "tool_result", "file_edit", "prompt"])
        payload = {"session_id": session, "summary": " ".join(chance.choices(WORDS, k=12))}
        if number % 200 == 0:
            kind, text = "preference_signal", "Always use the " + " ".join(chance.sample(chance.choice(topics), 6))
            payload = {"session_id": session, "text": text, "axis": "workflow", "scope": ".", "strength": 0.8}
        elif number % 2000 == 1:
            kind, about = "adherence", {"rule_kind": "pref", "rule_id": f"prefcand_{number:012x}"}
            payload = about | {"session_id": session, "verdict": "followed", "outcome": "accepted"}
        return stamp(store.now - 120 * instants.DAY * (size - number) // size), kind, json.dumps(payload)

    with _bulk_connection(store.file) as database:
        database.executemany("INSERT INTO events (ts, kind, payload_json) VALUES (?, ?, ?)", map(event, range(size)))
        database.executescript(
            "CREATE INDEX idx_events_ts ON events (ts); CREATE INDEX idx_events_kind ON events (kind)"
        )


@_cached("context.db")
def memento(path, size):
    """A fifth of the items are memories, and the rest links between them."""
    store, chance, ids = Memento(path), random.Random(1), []
    with store.transaction():
        for item_id, _, title, content, importance, *_ in notes(size // 5):
            store.memory(item_id, chance.choice(WORDS), title=title, content=content, importance=importance)
            ids.append(item_id)
        for number in range(size - len(ids)):
            store.link(str(uuid.UUID(int=number)), *chance.sample(ids, 2), age=chance.uniform(0, 400))


@_cached("memory.db")
def own(path, size):
    """One memory is made through the API, and the rest are copies of its rows with other ids, texts and times."""
    from ebbscope.app.api import MemoryStore

    with closing(MemoryStore.create(path)) as store:
        store.remember("The first memory")
    with _bulk_connection(path) as database:
        database.row_factory = sqlite3.Row
        item, event = (
            dict(database.execute(f"SELECT * FROM ebbscope_{table}").fetchone()) for table in ("items", "events")
        )
        for number, (item_id, created, _, text, importance, *_) in enumerate(notes(size - 1), 2):
            at = instants.rfc3339_nanoseconds(created) // 1000
            both = {"number": number, "since": at, "importance": importance}
            item |= both | {"id": item_id, "text": text, "folded": f"{text}\n"}
            item |= dict.fromkeys(("created_at", "changed_at", "accessed_at"), at)
            event |= both | {"item": number, "at": at}
            for table, row in (("items", item), ("events", event)):
                database.execute(f"INSERT INTO ebbscope_{table} VALUES ({', '.join('?' * len(row))})", [*row.values()])


@_cached("store")
def shodh(path, size):
    """Records in the 0.2.0 layout, without embeddings."""
    chance = random.Random(1)
    with closing(Shodh(path)) as store:
        for number, (_, _, _, content, importance, recalls, _) in enumerate(notes(size)):
            store.add(number, content, chance.uniform(0, 100), importance=importance, accesses=recalls)
        store.flush()


def add_to_shodh(path, number):
    """One more record, as a running agent would write it."""
    import rocksdict

    with closing(rocksdict.Rdict(str(path / "storage"), rocksdict.Options(raw_mode=True))) as database:
        database[uuid.UUID(id_of(number)).bytes] = Encoder().record(id_of(number), "One more", instants.now())


@_cached("notes.db")
def profiled(path, size):
    """A table of no known format. Open it with `profile_of` it."""
    Notes(path)
    profile_of(path).write_text(HEAD + ITEM + _PROFILE, encoding="utf-8")
    rows = ((note[0], note[3], note[1], note[6], note[4]) for note in notes(size))
    with _bulk_connection(path) as database:
        database.executemany("INSERT INTO notes (id, body, made, used, weight) VALUES (?, ?, ?, ?, ?)", rows)


@_cached("notes.db")
def profiled_view(path, size):
    """The same notes, behind a view."""
    profiled.__wrapped__(path, size)
    profile_of(path).write_text(HEAD + ITEM + _PROFILE.partition("[actions")[0], encoding="utf-8")
    with _bulk_connection(path) as database:
        database.executescript("ALTER TABLE notes RENAME TO stored; CREATE VIEW notes AS SELECT * FROM stored")


@_cached("notes.db")
def profiled_without_rowid(path, size):
    """The same notes, in a table that has only its primary key."""
    profiled.__wrapped__(path, size)
    with _bulk_connection(path) as database:
        database.executescript(f"ALTER TABLE notes RENAME TO old; {NOTES} WITHOUT ROWID")
        database.executescript("INSERT INTO notes SELECT * FROM old; DROP TABLE old")


_BUNDLED_PROFILE_CHANGES = {
    "anki": "CREATE INDEX notes_id ON notes (id); CREATE INDEX ix_revlog_cid ON revlog (cid)",
    "crewai": "UPDATE long_term_memories SET task_description = 'Task ' || (id % 50)",
    "mcp-memory-service": """CREATE INDEX idx_graph_source ON memory_graph (source_hash);
        CREATE INDEX idx_graph_target ON memory_graph (target_hash)""",
}
"""The indexes that those programs have, and a crew that repeats its tasks."""


def of_bundled_profile(name):
    """The builder of a store that has the rows of the tests' sample of that profile."""

    def build(path, size):
        SAMPLES[name](path.parent, topics=size).database.script(_BUNDLED_PROFILE_CHANGES.get(name, ""))

    build.__name__ = name
    return _cached("store.db")(build)


@_cached("qdrant")
def mem0(path, size):
    """Memories of one user, each with a vector."""
    rows = ((note[0], pickled_point(note[0], payload(note[3], created_at=note[1]), VECTOR)) for note in notes(size))
    with _bulk_connection(Qdrant(path).collection("mem0").file) as database:
        database.executemany("INSERT INTO points VALUES (?, ?)", rows)


@_cached("chroma.sqlite3")
def chroma(path, size):
    """Records of one collection, each with a document and two keys of metadata."""
    Chroma(path.parent).add("first", "The first record", topic="tide")
    with _bulk_connection(path) as database:
        for number, (item_id, created, title, text, *_) in enumerate(notes(size - 1), 2):
            values = "(id, segment_id, embedding_id, created_at, seq_id) VALUES (?1, 'notes', ?2, ?3, ?1)"
            database.execute(f"INSERT INTO embeddings {values}", (number, item_id, created))
            cells = [(number, "chroma:document", text), (number, "topic", title[:4]), (number, "user_id", "dana")]
            database.executemany("INSERT INTO embedding_metadata (id, key, string_value) VALUES (?, ?, ?)", cells)


@_cached("chroma.sqlite3")
def mem0_in_chroma(path, size):
    """Memories of one user."""
    store = Chroma(path.parent)
    with store.transaction():
        for item_id, created, _, text, *_ in notes(size):
            store.add(item_id, None, "mem0", **payload(text, created_at=created))


@_cached(".openclaw/workspace")
def openclaw(path, size):
    """A note for each day, with a hundred entries. The recall log is full, with 512 entries."""
    store, entries = OpenClaw(path.parents[1]), [f"- {note[2]} {note[3]}" for note in notes(size)]
    store.write("MEMORY.md", "- The user likes short answers\n")
    with store.database.transaction():
        for day, start in enumerate(range(0, size, 100)):
            store.write(store.note_name(day), "\n".join(entries[start : start + 100]) + "\n")
        for number in range(0, size, size // 512 + 1):
            store.recall(store.note_name(number // 100), number % 100 + 1)


@_cached("memory.jsonl")
def mcp_memory(path, size):
    """Ten observations to an entity. They are short, so that 100,000 stay below the limit for a text file."""
    titles = [note[2] for note in notes(size)]
    write_graph(path, *(entity(f"Entity {start}", *titles[start : start + 10]) for start in range(0, size, 10)))


@_cached(".memcode")
def memcode_sessions(path, size):
    """`size` session logs. The database has no lessons, so the logs are read and watched."""
    store = Memcode(path.parent)
    store.preference("Always run the linter first")
    for number in range(size):
        store.log(f"session-{number}", "prompt", text="Go on")


@_cached(".claude/projects/-project/memory")
def claude_topics(path, size):
    """A memory folder of Claude Code with `size` topics."""
    path.mkdir(parents=True)
    (path / "MEMORY.md").write_text("- [Topic 0](topic-0.md)\n", encoding="utf-8")
    for number, note in enumerate(notes(size)):
        (path / f"topic-{number}.md").write_text(topic_file(f"Topic {number}", note[3]), encoding="utf-8")


def profile_of(store):
    """For `Session`: None for a store of a built-in format."""
    return store.with_suffix(".toml") if store.name == "notes.db" else None
