"""Writes a home of Claude Code as its manual describes one."""

import json
import re
import uuid
from collections import Counter

from .sample import Sample
from .times import DAY, spelled, whole_second_now


def topic_file(name, body, **values):
    metadata = "".join(f"  {key}: {value}\n" for key, value in ({"type": "project"} | values).items())
    return f"---\nname: {name}\ndescription: About {name}\nmetadata:\n{metadata}---\n\n{body}\n"


def filler(count):
    return "".join(f"- Filler number {number}\n" for number in range(count))


class Transcript:
    """One session's file, to which each call appends."""

    def __init__(self, path, cwd, now):
        self.path, self.cwd, self.now, self.session = path, cwd, now, path.stem
        path.parent.mkdir(parents=True, exist_ok=True)

    def _new_id(self):
        """It follows from the file's size, so that the same call on the same file writes the same bytes."""
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{self.path} {self.path.exists() and self.path.stat().st_size}")

    def line(self, kind, content, age=0, **more):
        line = {"type": kind, "cwd": str(self.cwd), "sessionId": self.session, "uuid": str(self._new_id())}
        line |= {"timestamp": spelled(self.now - age * DAY), "message": {"role": kind, "content": content}}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line | more) + "\n")

    def says(self, words, **more):
        self.line("user", words, **more)

    def calls(self, tool, path, age=0, result=None, is_error=False, **given):
        call = f"toolu_{self._new_id().hex}"
        use = {"type": "tool_use", "id": call, "name": tool, "input": {"file_path": str(path), **given}}
        self.line("assistant", [use], age)
        answer = {"type": "tool_result", "tool_use_id": call, "content": "Done.", "is_error": is_error}
        self.line("user", [answer], age, toolUseResult=result)


class ClaudeHome:
    """A project, and its memory folder at `path`."""

    def __init__(self, folder, project="shop", now=None):
        self.now, self.home, self.project = now or whole_second_now(), folder / ".claude", folder / "code" / project
        self.sessions = self.sessions_of(self.project)
        self.path = self.sessions / "memory"
        self.index = self.path / "MEMORY.md"
        self.path.mkdir(parents=True)
        self.project.mkdir(parents=True)

    def sessions_of(self, folder):
        return self.home / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))

    def transcript(self, session="first", cwd=None):
        cwd = cwd or self.project
        return Transcript(self.sessions_of(cwd) / f"{session}.jsonl", cwd, self.now)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def append(self, text):
        with self.index.open("ab") as file:
            file.write(text.encode())

    def topic(self, name, body, summary=None, **values):
        self.write(f"{name}.md", topic_file(name, body, **values))
        self.append(f"- [{name.capitalize()}]({name}.md) — {summary or f'About {name}'}\n")


class ClaudeCodeSample(Sample):
    format = "claude-code"
    actions = ("prune", "promote", "demote", "restore", "move-up", "edit")
    takes_no_lock = True

    def create(self):
        self._home = ClaudeHome(self.folder, now=self.now)
        self.path, self._session = self._home.path, self._home.transcript()
        self._session.says("Hello")
        self._home.append("# Memory\n\n")

    def add(self, word, age):
        self._home.topic(word, f"All about {word}.")
        self._home.append(f"- A note on {word}\n")
        self._session.calls("Write", self.path / f"{word}.md", age, {"type": "create"})

    def remove(self, word):
        (self.path / f"{word}.md").unlink()
        lines = self._home.index.read_bytes().splitlines(keepends=True)
        self._home.index.write_bytes(b"".join(line for line in lines if word.encode() not in line))

    def prepare(self, action):
        if action == "move-up":
            headings = "".join(f"## Part {number}\n" for number in range(200)).encode()
            self._home.index.write_bytes(self._home.index.read_bytes().replace(b"\n\n", b"\n" + headings, 1))

    def state(self):
        """Each line counts by itself, as the agent and Ebbscope change different lines of one file."""
        lines = ((path, line) for path in self.files() for line in path.read_bytes().splitlines(keepends=True))
        return Counter(f"{path.relative_to(self.folder)}: {line}" for path, line in lines)
