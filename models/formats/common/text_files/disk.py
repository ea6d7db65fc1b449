"""One read of a store's files. It notes what it looks at, so that Ebbscope knows what to watch."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core.edits import FileEdit
from ebbscope.models.core.record_file import RecordFile
from ebbscope.models.formats.common.places import demo_home, expanded, real
from ebbscope.models.formats.common.records import FILES
from ebbscope.models.formats.common.store import Problem

from .markdown import Markdown

MAX_FILE_BYTES = 16 * 2**20
_FILES = ("file", "files")


@dataclass(frozen=True, eq=False)
class TextFile:
    """A file's content, and the edits that can be planned on it."""

    path: Path
    """With symbolic links followed, so that an edit reaches the target and a link stays a link."""
    name: str
    """Its path from the store's folder, or its whole path if it is outside that folder."""
    content: bytes | None
    """None for a file that an edit would create."""
    modified: int | None = None
    """In nanoseconds."""
    mode: int | None = None
    hard_link: Hashable = None
    """Only for a file that has several names by hard links: what those have in common."""

    @property
    def is_outside(self) -> bool:
        return Path(self.name).is_absolute()

    @cached_property
    def text(self) -> str:
        """As an agent reads it: a byte order mark and carriage returns are still there."""
        return (self.content or b"").decode(errors="replace")

    @cached_property
    def is_utf8(self) -> bool:
        return self.text.encode() == self.content

    @cached_property
    def has_bare_returns(self) -> bool:
        """Whether a line ends in a carriage return alone. Agents and git take that for no line end."""
        return re.search(r"\r[^\r\n]", self.text) is not None

    @cached_property
    def markdown(self) -> Markdown:
        return Markdown(self.text)

    @cached_property
    def records(self) -> RecordFile:
        """Plans edits of lines, whose undo also restores the modification time."""
        path, root = (self.path.name, str(self.path.parent)) if self.is_outside else (self.name, "")
        return RecordFile(FILES, path, self.content, root, modified=self.modified)

    def with_separator(self, separator: bytes) -> RecordFile:
        return replace(self.records, separator=separator)

    def replacement(self, new: bytes | None) -> FileEdit:
        """The edit that writes or creates the whole file, or with None removes it."""
        return FileEdit(FILES, self.records.path, self.content, new, self.mode, self.records.root, self.modified)


class Disk:
    """A format reads every file, lists every folder and tests every path through this.

    A file that cannot be read becomes one of `problems`. With `planned`, it shows the files as a plan would leave them.
    """

    def __init__(
        self, folder: Path, earlier: "Disk | None" = None, planned: Mapping[Path, bytes | None] | None = None
    ) -> None:
        self._folder = real(folder)
        self._earlier = earlier._files if earlier else {}
        self._planned = planned or {}
        self.is_planned = planned is not None
        self._files: dict[Path, tuple[Hashable, TextFile]] = {}
        self.seen: dict[Path, Hashable] = {}
        """Each path that the result depends on, with its fingerprint from just before it was read."""
        self.problems: list[Problem] = []

    def watch(self, path: Path) -> Hashable:
        """Notes that the store must be read again when this path changes. It returns None if nothing is there."""
        if path not in self.seen:
            self.seen[path] = fingerprint(path)
        return self.seen[path]

    def is_file(self, path: Path) -> bool:
        if self._planned and (target := real(path)) in self._planned:
            return self._planned[target] is not None
        return self.watch(path) is not None and os.path.isfile(path)  # noqa: PTH113 Path.is_file can raise

    def name_of(self, path: Path) -> str:
        """What `TextFile.name` would be for that path."""
        return path.relative_to(self._folder).as_posix() if path.is_relative_to(self._folder) else path.as_posix()

    @cached_property
    def _user_home(self) -> Path:
        return demo_home(self._folder) or real(expanded("~"))

    def shown_name(self, path: Path) -> str:
        """For messages. It has `~` for the user's home."""
        name, home = self.name_of(path), self._user_home
        is_in_home = Path(name).is_absolute() and path.is_relative_to(home)
        return f"~/{path.relative_to(home).as_posix()}" if is_in_home else name

    def new_file(self, path: Path) -> TextFile:
        """For a path where nothing is: a file that an edit can create."""
        target = real(path)
        return TextFile(target, self.name_of(target), None)

    def read(self, path: Path) -> TextFile | None:
        """None if there is no such file, or if it cannot be read. All links to one file give the same object."""
        if not self.is_file(path):
            is_broken_link = self.watch(path) is None and os.path.islink(path)  # noqa: PTH114
            return self._leave_out(path, "whose symbolic link leads nowhere") if is_broken_link else None
        target = real(path)
        if target not in self._files:
            mark, known = self.watch(target), self._earlier.get(target)
            if target in self._planned:
                modified = known[1].modified if known else None
                known = None, TextFile(target, self.name_of(target), self._planned[target], modified)
            elif known is None or known[0] != mark:
                if (file := self._read(target)) is None:
                    return None
                known = mark, file
            self._files[target] = known
        return self._files[target][1]

    def text_of(self, path: Path) -> str:
        """Empty if there is no such file, or if it cannot be read."""
        file = self.read(path)
        return file.text if file else ""

    def _read(self, path: Path) -> TextFile | None:
        try:
            found = path.stat()
            if found.st_size > MAX_FILE_BYTES:
                return self._leave_out(path, f"of more than {MAX_FILE_BYTES // 2**20} MB")
            content = path.read_bytes()
        except OSError as error:
            return self._leave_out(path, f"that cannot be read ({error.strerror})")
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return self._leave_out(path, "saved as UTF-16, which the agent cannot read either (it needs UTF-8)")
        hard_link = (found.st_dev, found.st_ino) if found.st_nlink > 1 else None
        return TextFile(path, self.name_of(path), content, found.st_mtime_ns, stat.S_IMODE(found.st_mode), hard_link)

    def _leave_out(self, path: Path, which: str) -> TextFile | None:
        self.report(f"Left out {{count}} {which}", path)
        return None

    def report(self, message: str, path: Path, nouns: tuple[str, str] = _FILES) -> None:
        """Adds a problem of one file, once."""
        if (problem := Problem(message, [self.shown_name(path)], nouns)) not in self.problems:
            self.problems.append(problem)

    def report_broken_settings(self, path: Path) -> None:
        message = "Ignored {count} that cannot be parsed, so the agent may load other files than are shown"
        self.report(message, path, ("settings file", "settings files"))

    def contents(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """The folders in a folder, and everything else in it, each sorted. Both are empty if it is missing."""
        folders: set[Path] = set()
        others: set[Path] = set()
        try:
            if self.watch(folder) is not None:
                with os.scandir(folder) as found:
                    for each in found:
                        (folders if os.path.isdir(each) else others).add(Path(each))  # noqa: PTH112
        except NotADirectoryError:
            pass
        except OSError as error:
            message = f"Left out {{count}} that cannot be listed ({error.strerror})"
            self.report(message, folder, ("folder", "folders"))
        target = real(folder) if self._planned else folder
        for path, content in self._planned.items():
            if path.parent == target:
                (others.discard if content is None else others.add)(folder / path.name)
            elif content is not None and target in path.parents:
                folders.add(folder / path.relative_to(target).parts[0])
        return sorted(folders), sorted(others)

    def walk(self, folder: Path, skips: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
        """The files at any depth, except in folders that it `skips`. A folder that links lead to is entered once."""
        waiting, entered = [folder], set()
        while waiting:
            if (target := real(current := waiting.pop())) not in entered:
                entered.add(target)
                folders, files = self.contents(current)
                yield from files
                waiting += [each for each in reversed(folders) if not skips(each)]
