"""Measures reloads and idle windows: `python benchmarks/reload_figures.py [ITEMS] [FOLDER] [NAME ...]`.

A reload is that of a window whose store has a history. Its baseline is the load by version 0.1.0, or today's load for a
format that is newer. Loads and reloads take turns, and the best of each counts. Times are CPU time with the garbage
collector off, as on the window's worker threads. On PostgreSQL they are wall time, so that the server's work counts.
The targets are for 100,000 items, and for an idle window with 5,000 files.
"""

import itertools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import first_release
import launch
import stores
from data_figures import RECALL, after_commits, open_session, own_home_and_no_gc, ready
from measure import Figure, cpu_seconds, print_table

from ebbscope.app.api import MemoryStore
from ebbscope.app.services.session import Session
from ebbscope.models.core import instants
from ebbscope.models.core.progress import Progress
from support.database import AgentDatabase
from support.mcp_memory import read_graph, write_graph
from support.postgres import Postgres
from support.vector_stores import payload, pickled_point

TARGETS_FROM = 100_000
TURNS = 3
_PROBES = Path(__file__).with_name("window_probes.py")
_numbers = itertools.count()


def _sql(statement, *values):
    return lambda store: AgentDatabase(store).sql(statement, *values)


def _recall_in_own(store):
    query = "SELECT id FROM ebbscope_items WHERE number = 1"
    (first,) = AgentDatabase(store).sql(query) if isinstance(store, Path) else Postgres.sql(store, query)
    with closing(MemoryStore.open(store)) as api:
        api.recall(first["id"])


def _add_to_mem0(store):
    name = f"new-{next(_numbers)}"
    point = pickled_point(name, payload("One more"), stores.VECTOR)
    AgentDatabase(store / "collection/mem0/storage.sqlite").sql("INSERT INTO points VALUES (?, ?)", name, point)


def _update_in_chroma(store):
    database = AgentDatabase(store)
    with database.transaction():
        database.sql(
            "UPDATE embedding_metadata SET string_value = string_value || '!' WHERE id = 1 AND key = 'user_id'"
        )
        database.sql("UPDATE embeddings SET seq_id = (SELECT max(seq_id) + 1 FROM embeddings) WHERE id = 1")


def _add_signal(store):
    signal = {"session_id": "s0", "text": f"Always ask {next(_numbers)}", "axis": "workflow", "strength": 0.8}
    event = {"ts": "2026-01-01T00:00:00Z", "kind": "preference_signal", "payload_json": json.dumps(signal)}
    AgentDatabase(store / "state.db").insert("events", event)


def _add_observation(store):
    first, *others = read_graph(store)
    first["observations"].append(f"One more {next(_numbers)}")
    write_graph(store, first, *others)


def _add_to_note(store):
    with max(store.glob("memory/*.md")).open("a", encoding="utf-8") as note:
        note.write(f"- One more {next(_numbers)}\n")


def _on_server(statement):
    return lambda url: Postgres.sql(url, statement)


def _bundled(name, table, assignment):
    return stores.of_bundled_profile(name), _sql(
        f"UPDATE {table} SET {assignment} WHERE rowid = (SELECT min(rowid) FROM {table})"
    )


_HALVE_FIRST = "UPDATE {0} SET weight = weight / 2 WHERE id = (SELECT min(id) FROM {0})"
WRITES = {
    "wayneblacktea": (stores.wayneblacktea, _sql(RECALL, 1)),
    "profile": (stores.profiled, _sql("UPDATE notes SET weight = weight / 2 WHERE rowid = 1")),
    "profile-without-rowid": (stores.profiled_without_rowid, _sql(_HALVE_FIRST.format("notes"))),
    "profile-of-view": (stores.profiled_view, _sql(_HALVE_FIRST.format("stored"))),
    "memento": (stores.memento, _sql("UPDATE relationships SET access_count = access_count + 1 WHERE rowid = 1")),
    "own": (stores.own, _recall_in_own),
    "mem0": (stores.mem0, _add_to_mem0),
    "mem0-in-chroma": (stores.mem0_in_chroma, _update_in_chroma),
    "chroma": (stores.chroma, _update_in_chroma),
    "shodh": (stores.shodh, lambda store: stores.add_to_shodh(store, 2**31 + next(_numbers))),
    "memcode-events": (stores.memcode, _add_signal),
    "mcp-memory": (stores.mcp_memory, _add_observation),
    "openclaw": (stores.openclaw, _add_to_note),
    **{
        name: _bundled(name, table, assignment)
        for name, table, assignment in (
            ("agno", "agno_memories", "updated_at = updated_at + 1"),
            ("anki", "cards", "reps = reps + 1"),
            ("claude-flow", "memory_entries", "access_count = access_count + 1"),
            ("claude-flow-2", "memory_entries", "access_count = access_count + 1"),
            ("crewai", "long_term_memories", "score = score + 1"),
            ("langgraph", "store", "ttl_minutes = ttl_minutes + 1"),
            ("mcp-memory-service", "memories", "last_accessed = last_accessed + 1"),
            ("openai-agents", "agent_messages", "session_id = session_id || '!'"),
            ("openmemory", "memories", "salience = salience / 2"),
        )
    },
}
"""By name: what builds a store, and one write as its agent makes it."""
SERVER_WRITES = {
    "wayneblacktea-postgres": (
        stores.wayneblacktea_on_postgres,
        _on_server(
            "UPDATE knowledge_items SET recall_count = recall_count + 1 "
            "WHERE id = (SELECT id FROM knowledge_items ORDER BY id LIMIT 1)"
        ),
    ),
    "own-postgres": (stores.own_on_postgres, _recall_in_own),
    "project-facts": (
        stores.facts_on_postgres,
        _on_server(
            "UPDATE project_memory SET value = value || '!' "
            "WHERE (project_name, key) = (SELECT project_name, key FROM project_memory ORDER BY 1, 2 LIMIT 1)"
        ),
    ),
}
IN_FIRST_RELEASE = {
    *("wayneblacktea", "memento", "own", "shodh", "memcode-events", *SERVER_WRITES),
    *("profile", "profile-without-rowid", "profile-of-view", "anki", "langgraph", "mcp-memory-service", "openmemory"),
}
NAMES = (*WRITES, *SERVER_WRITES, "idle")


def _load(store):
    """As the command line does, without a history or the checksums that a window takes for its reloads."""
    with own_home_and_no_gc(), closing(Session(str(store), profile=stores.profile_of(Path(store)))) as session:
        return ready(session)


def _start_history(session):
    """With a history, each reload also checks that the store is the same one, and marks its pins."""
    last_item = session.snapshot(Progress()).keys[-1:]
    session.apply(session.plan("pin", instants.now(), last_item, {}, Progress()), Progress())


def _reload(name, folder, size, store, write) -> Iterator[Figure]:
    is_on_server = name in SERVER_WRITES
    clock = time.perf_counter if is_on_server else time.process_time
    release = first_release.extracted(folder) if name in IN_FIRST_RELEASE else None
    reloads, loads, released_loads = [], [], []
    with open_session(store) as session:

        def commit():
            write(store)
            if is_on_server:
                session.store.backends["database"].settle()  # else its token rests for a while after each look

        _start_history(session)
        for _ in range(TURNS):
            reloads.append(after_commits(session, commit, 2, clock))
            loads.append(cpu_seconds(lambda: _load(store), clock=clock))
            count = len(session.snapshot(Progress()))
            if release:
                released_count, seconds = first_release.load(release, store, stores.profile_of(Path(store)), clock)
                if released_count != count:
                    raise RuntimeError(f"Version 0.1.0 lists {released_count} items of {name}, and not {count}.")
                released_loads.append(seconds)
    title = f"{name}{' (wall)' if is_on_server else ''}: reload after one write, against"
    # memcode cannot have so many items: it reads only its latest signals, which make about a hundred here.
    target = 0.15 if size >= TARGETS_FROM and name != "memcode-events" else None
    if release:
        yield Figure(f"{title} its load in 0.1.0", size, min(reloads), min(released_loads), target)
        yield Figure(f"{title} its load today", size, min(reloads), min(loads))
    else:
        why = " today, since git does not have 0.1.0" if name in IN_FIRST_RELEASE else ""
        yield Figure(f"{title} its load{why}", size, min(reloads), min(loads), target)


def _idle(folder, files) -> Iterator[Figure]:
    for name, make in (("memcode, sessions", stores.memcode_sessions), ("Claude Code, topics", stores.claude_topics)):
        with launch.window_environment() as variables:
            share = float(launch.python(variables, _PROBES, "idle", make(folder, files)))
        yield Figure(f"CPU of an idle window ({name}), against one core", files, 100 * share, 100, 0.01, "%")


def figures(folder, size) -> Iterator[Figure]:
    """For a whole run, which has them at a tenth of its size."""
    return _figures(folder, size // 10, NAMES)


def _figures(folder, size, names) -> Iterator[Figure]:
    for name in names:
        with own_home_and_no_gc():  # a home for each, or one store would be taken for a moved copy of another
            if name == "idle":
                yield from _idle(folder, size // 20)
            elif name in SERVER_WRITES:
                serve, write = SERVER_WRITES[name]
                with serve(size) as url:
                    yield from _reload(name, folder, size, url, write) if url else ()
            else:
                make, write = WRITES[name]
                with stores.copy_of(make(folder, size)) as store:
                    yield from _reload(name, folder, size, store, write)


def main():
    size = int(sys.argv[1]) if len(sys.argv) > 1 else TARGETS_FROM
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = Path(sys.argv[2] if len(sys.argv) > 2 else scratch), sys.argv[3:]
        sys.exit(not print_table(_figures(folder, size, names or NAMES)))


if __name__ == "__main__":
    main()
