"""Builds projects with instruction files, and a home for the agents."""

from collections import Counter
from pathlib import Path

from .sample import Sample
from .times import whole_second_now


def write(folder, files):
    """A text or bytes becomes a file, and a `Path` a symbolic link."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Project:
    """A repository in the test's home. A name that starts with `~/` is in the home itself."""

    def __init__(self, files, name="code/shop", opened=""):
        self.home = Path.home().resolve()
        self.root = self.home / name
        self.path, self.now = self.root / opened, whole_second_now()
        self.write({".git/HEAD": "ref: refs/heads/main\n", **files})

    def write(self, files):
        for name, content in files.items():
            write(self.home if name.startswith("~/") else self.root, {name.removeprefix("~/"): content})


class InstructionFilesSample(Sample):
    format = "instruction-files"
    actions = ("prune", "restore", "edit")
    takes_no_lock = True
    _NAMES = ("CLAUDE.md", "AGENTS.md")

    def create(self):
        self.path = self.folder
        write(self.folder, dict.fromkeys(self._NAMES, "# Rules\n\n"))

    def add(self, word, age):
        for name in self._NAMES:
            with (self.folder / name).open("ab") as file:
                file.write(f"- Mind {word} in {name[0]}\n".encode())

    def remove(self, word):
        for path in (self.folder / name for name in self._NAMES):
            lines = path.read_bytes().splitlines(keepends=True)
            path.write_bytes(b"".join(line for line in lines if word.encode() not in line))

    def state(self):
        """Each line counts by itself, as a person and Ebbscope change different lines of one file."""
        lines = ((path, line) for path in self.files() for line in path.read_bytes().splitlines(keepends=True))
        return Counter(f"{path.name}: {line}" for path, line in lines)
