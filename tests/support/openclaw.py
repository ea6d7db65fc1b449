"""Writes a workspace and its rows as OpenClaw 2026.9.6 does."""

import hashlib
import json
from collections import Counter

from .database import AgentDatabase
from .platforms import IS_WINDOWS
from .sample import Sample
from .times import DAY, spelled, whole_second_now

SCHEMA = """PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS plugin_state_entries (
    plugin_id TEXT NOT NULL, namespace TEXT NOT NULL, entry_key TEXT NOT NULL, value_json TEXT NOT NULL,
    created_at INTEGER NOT NULL, expires_at INTEGER, PRIMARY KEY (plugin_id, namespace, entry_key)) STRICT"""
TRUST = "workspace-files"
RECALLS = "short-term-recall"


def sha256(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def named(app, words):
    """The id of the one item that holds those words."""
    (found,) = (item["id"] for item in app.listed() if words in item["text"])
    return found


class OpenClaw:
    """One workspace in the state folder `.openclaw` of a home."""

    def __init__(self, home, name="workspace", now=None):
        self.state_folder, self.now = home.resolve() / ".openclaw", now or whole_second_now()
        self.path = self.state_folder / name
        (self.path / "memory").mkdir(parents=True, exist_ok=True)
        (self.state_folder / "state").mkdir(exist_ok=True)
        self.database = AgentDatabase(self.state_folder / "state" / "openclaw.sqlite")
        self.database.script(SCHEMA)
        self.key = sha256(self.path.as_posix().lower() if IS_WINDOWS else self.path.as_posix())

    def settings(self, text):
        (self.state_folder / "openclaw.json").write_text(text if isinstance(text, str) else json.dumps(text))

    def note_name(self, age):
        return f"memory/{spelled(self.now - age * DAY)[:10]}.md"

    def put(self, namespace, key, value, plugin="memory-core"):
        row = plugin, namespace, key, json.dumps(value, separators=(",", ":")), self.now // 1000, None
        self.database.sql("INSERT OR REPLACE INTO plugin_state_entries VALUES (?, ?, ?, ?, ?, ?)", *row)

    def values(self, namespace):
        rows = self.database.sql("SELECT value_json FROM plugin_state_entries WHERE namespace = ?", namespace)
        return [json.loads(row["value_json"]) for row in rows]

    def log(self):
        return {row["key"]: row["value"] for row in self.values(RECALLS) if row["workspaceKey"] == self.key}

    def read(self, name):
        return (self.path / name).read_bytes().decode() if (self.path / name).exists() else ""

    def save(self, name, text):
        """As a person's editor does, which OpenClaw does not notice."""
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())

    def trust(self, name):
        rows = self.values(TRUST)
        return next((row for row in rows if (row["workspaceKey"], row["relativePath"]) == (self.key, name)), None)

    def is_trusted(self, name):
        """Whether the file would still be trusted after the agent's next write."""
        row = self.trust(name)
        return row is None or (row["originClass"], row["fileHash"]) == ("agent", sha256(self.read(name)))

    def write(self, name, text, origin="agent"):
        """As the agent's file tools do."""
        row = {"version": 1, "workspaceKey": self.key, "relativePath": name, "fileHash": sha256(text)}
        row |= {"originClass": origin if self.is_trusted(name) else "untrusted", "observedAt": self.now // 1000}
        row |= {"sessionId": "session-one", "reservationId": "reserved"}
        self.put(TRUST, f"{self.key}:{sha256(name)}", row, "core:memory-artifact-provenance")
        self.save(name, text)

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def entry(self, name, first, last=None, **values):
        """A log entry for those lines, which passes every gate unless `values` say otherwise."""
        last = last or first
        return {
            "key": f"memory:{name}:{first}:{last}",
            "path": name,
            "startLine": first,
            "endLine": last,
            "source": "memory",
            "snippet": " ".join(" ".join(self.read(name).split("\n")[first - 1 : last]).split()),
            "recallCount": 5,
            "totalScore": 4.5,
            "firstRecalledAt": spelled(self.now - 8 * DAY),
            "lastRecalledAt": spelled(self.now - DAY),
            "queryHashes": list("abcde"),
            "recallDays": [spelled(self.now - age * DAY)[:10] for age in (8, 6, 4, 2, 1)],
            "conceptTags": ["one", "two", "three", "four", "five", "six"],
            "provenance": {"originClass": "agent"},
        } | values

    def put_entry(self, entry, namespace=RECALLS):
        row = {"version": 1, "workspaceKey": self.key, "workspaceDir": str(self.path), "key": entry["key"]}
        self.put(namespace, f"{self.key}:{sha256(entry['key'])}", row | {"value": entry})
        return entry["key"]

    def recall(self, name, first, last=None, **values):
        return self.put_entry(self.entry(name, first, last, **values))


class OpenClawSample(Sample):
    format = "openclaw"
    actions = ("prune", "promote", "demote", "restore", "edit")
    stress_topics = 100

    def create(self):
        self.agent = OpenClaw(self.folder, now=self.now)
        self.path, self.sql = self.agent.path, self.agent.database.sql
        self.agent.write("MEMORY.md", "## Promoted From Short-Term Memory (2026-01-05)\n\n")

    def is_safe_for_the_agent(self):
        return self.agent.is_trusted("MEMORY.md")

    def transaction(self):
        return self.agent.database.transaction()

    def add(self, word, age):
        name = self.agent.note_name(age).replace(".md", f"-{word}.md")
        self.agent.save(name, f"- The note about {word}.\n")
        self.agent.recall(name, 1)
        self.agent.append("MEMORY.md", f"<!-- openclaw-memory-promotion:{word} -->\n- A lasting {word} fact.\n")

    def remove(self, word):
        for note in self.path.glob(f"memory/*{word}.md"):
            note.unlink()
        lines = self.agent.read("MEMORY.md").splitlines(keepends=True)
        self.agent.write("MEMORY.md", "".join(line for line in lines if word not in line))
        self.agent.database.sql("DELETE FROM plugin_state_entries WHERE value_json LIKE ?", f"%{word}%")

    def state(self):
        """The topics share files, so it counts lines, except headings. A file's hash counts by whether it fits."""
        notes = sorted(self.path.rglob("*.md"))
        lines = [
            f"{note.name}: {line}" for note in notes for line in note.read_bytes().split(b"\n") if line[:1] not in b"#"
        ]
        rows = [str(row) for row in self.agent.values(RECALLS)]
        return Counter([*lines, *rows, f"trusted: {self.agent.is_trusted('MEMORY.md')}"])
