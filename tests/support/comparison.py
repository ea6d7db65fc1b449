"""A project's stores, opened together."""

import os
from collections import Counter

from ebbscope.models.detection.project import ALL_STORES

from .agent_project import AgentProject
from .sample import Sample


class ComparisonSample(Sample):
    """A memory of Claude Code and instruction files. Its folder becomes the user's home until the test ends."""

    actions = ("move", "copy", "prune", "restore", "edit")
    takes_no_lock = True

    def create(self):
        os.environ["HOME"] = os.environ["USERPROFILE"] = str(self.folder)
        self._project = AgentProject()
        self._files = self._project.write(self._project.index, "# Memory\n\n"), self._project.write("CLAUDE.md", "")
        self._project.write("AGENTS.md", "# Rules\n\n- The hub\n")
        self.path = f"{self._project.root}{ALL_STORES}"

    def add(self, word, age):
        for path in self._files:
            with path.open("ab") as file:
                file.write(f"- Mind {word} in {path.name[0]}\n".encode())

    def state(self):
        lines = ((path, line) for path in self.files() for line in path.read_bytes().splitlines(keepends=True))
        return Counter(f"{path.name}: {line}" for path, line in lines)
