"""Writes a Codex home as Codex does."""

import uuid
from collections import Counter

from .database import AgentDatabase
from .sample import SIDE_FILES, Sample
from .times import DAY, SECOND, whole_second_now

MEMORIES_SCHEMA = """PRAGMA journal_mode = WAL;
    CREATE TABLE stage1_outputs (thread_id TEXT PRIMARY KEY, source_updated_at INTEGER NOT NULL,
        raw_memory TEXT NOT NULL, rollout_summary TEXT NOT NULL, rollout_slug TEXT, generated_at INTEGER NOT NULL,
        usage_count INTEGER, last_usage INTEGER, selected_for_phase2 INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE jobs (kind TEXT, job_key TEXT, finished_at INTEGER, last_error TEXT)"""
STATE_SCHEMA = """PRAGMA journal_mode = WAL;
    CREATE TABLE threads (id TEXT PRIMARY KEY, rollout_path TEXT, created_at INTEGER, updated_at INTEGER, cwd TEXT,
        title TEXT, first_user_message TEXT, git_branch TEXT, memory_mode TEXT NOT NULL DEFAULT 'enabled')"""


def thread_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


class CodexHome:
    """One version's store in a home. Sessions are known by a name, from which their id is made."""

    def __init__(self, home, stem="memories", now=None, databases=None, settings=""):
        self.path, self.folder, self.now = home, home / stem, now or whole_second_now()
        (self.folder / "rollout_summaries").mkdir(parents=True, exist_ok=True)
        self.summary = self.folder / "memory_summary.md"
        self.memories = AgentDatabase((databases or home) / f"{stem}_1.sqlite")
        self.state = AgentDatabase((databases or home) / "state_5.sqlite")
        for database, schema in ((self.memories, MEMORIES_SCHEMA), (self.state, STATE_SCHEMA)):
            if not database.file.exists():
                database.script(schema)
        self.configure(settings)

    def configure(self, settings):
        """`settings` are the lines under [memories]."""
        (self.path / "config.toml").write_text(f"[features]\nmemories = true\n[memories]\n{settings}\n")

    def seconds_ago(self, days):
        return (self.now - round(days * DAY)) // SECOND

    def copy_of(self, name):
        return self.folder / "rollout_summaries" / f"{name}.md"

    def session(self, name, age, mode="enabled"):
        at, transcript = self.seconds_ago(age), f"/home/dana/.codex/sessions/2026/{name}.jsonl"
        values = thread_id(name), transcript, at, at, "/home/dana/shop", "", f"Tell me of {name}", "main", mode
        self.state.sql("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)
        return self.path / "sessions" / "2026" / f"{name}.jsonl"

    def memory(self, name, age=1, uses=None, used=None, mode="enabled", **columns):
        """With no `mode`, it has no session."""
        if mode:
            self.session(name, age, mode)
        at, last_usage = self.seconds_ago(age), None if used is None else self.seconds_ago(used)
        row = {"thread_id": thread_id(name), "source_updated_at": at, "generated_at": at, "usage_count": uses}
        row |= {"last_usage": last_usage, "rollout_summary": f"About {name}", "raw_memory": "Details"} | columns
        self.copy_of(name).write_text(f"thread_id: {thread_id(name)}\n\n{row['rollout_summary']}\n")
        self.memories.insert("stage1_outputs", row)
        return thread_id(name)

    def content(self):
        skipped = (".sqlite", ".lock", *SIDE_FILES)
        files = (path for path in self.path.rglob("*") if path.is_file() and not path.name.endswith(skipped))
        rows = [*self.memories.table("stage1_outputs"), *self.state.table("threads")]
        return Counter([*(f"{path.relative_to(self.path)}: {path.read_bytes()}" for path in files), *map(str, rows)])


class CodexSample(Sample):
    format = "codex"
    actions = ("prune", "promote", "restore", "edit")
    stress_topics = 100

    def create(self):
        self._home = CodexHome(self.folder, now=self.now)
        self._home.summary.write_text("v1\n\n## User Profile\n\nThe hub\n")
        self.path = self.folder

    def add(self, word, age):
        self._home.memory(word, age)

    def remove(self, word):
        self.sql("DELETE FROM stage1_outputs WHERE thread_id = ?", thread_id(word))
        self._home.copy_of(word).unlink()

    def sql(self, statement, *parameters):
        return (self._home.state if " threads " in statement else self._home.memories).sql(statement, *parameters)

    def state(self):
        return self._home.content()
