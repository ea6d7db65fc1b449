"""A project that has instruction files, a memory of Claude Code, and the user's own files."""

import os
from pathlib import Path

from ebbscope.models.formats.builtin.claude_code.projects import name_of

from .platforms import IS_WINDOWS


class AgentProject:
    def __init__(self, name="shop"):
        self.user = Path(os.environ["HOME"])
        self.root = self.user / "code" / name
        self.memory = self.user / ".claude" / "projects" / name_of(self.root) / "memory"
        self.index, self.own_file = self.memory / "MEMORY.md", self.user / ".claude" / "CLAUDE.md"
        self.hermes_memory = self.user / ("AppData/Local/hermes" if IS_WINDOWS else ".hermes") / "memories/MEMORY.md"
        self.write(".git/HEAD", "ref: refs/heads/main\n")

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def files(self):
        return {path: path.read_bytes() for path in self.user.rglob("*") if path.is_file()}

    def filled(self):
        self.write(
            "CLAUDE.md", "# Rules\n\n- Never squash commits.\n- Run the linter first.\n- Write short docstrings.\n"
        )
        self.write("AGENTS.md", "- Run the linter first.\r\n")
        self.write(self.index, "- Always squash commits.\n- Write short docstrings.\n- Prices are whole cents.\n")
        self.write(self.own_file, "- Answer in English.\n")
        return self
