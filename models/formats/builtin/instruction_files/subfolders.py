"""Finds the subfolders that have instruction files, and notices new ones without looking at every folder each time."""

import fnmatch
import os
import re
import threading
from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from ebbscope.models.formats.common.places import is_file, settings_text

from .locations import folders_down, project_root

MAX_FOLDERS = 20_000
_MAX_PATTERN = 1000
"""A longer line is no real pattern, and can take minutes to compile."""
_FOLDERS_PER_POLL = 200
_SKIPPED = (".git", "node_modules", "__pycache__", ".claude", ".cursor")
_MARKS_OF_SKIPPED = (".git", "pyvenv.cfg", "conda-meta")
"""A folder that has one of these is another repository or a virtual environment."""
_COUNTS_IF_IGNORED = "CLAUDE.local.md"
_IGNORE_FILE = ".gitignore"


def glob_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Leaves out a line that is no valid pattern, as git does."""
    patterns = GitIgnoreSpec([])
    for line in lines:
        with suppress(ValueError):
            patterns += GitIgnoreSpec.from_lines([line])
    return patterns


@lru_cache(1000)
def _parsed(ignore_file: str) -> tuple[re.Pattern[str], GitIgnoreSpec]:
    """The patterns, after a quick test that the last part of a path must pass if any of them is to match."""
    lines = [
        line for line in ignore_file.splitlines() if 0 < len(line.strip()) <= _MAX_PATTERN and not line.startswith("#")
    ]
    names = (line.removeprefix("!").strip().rstrip("/").rpartition("/")[2] for line in lines)
    globs = ("*" if "\\" in name else re.sub(r"\[.*\]", "*", name) for name in names)
    return re.compile("|".join(map(fnmatch.translate, globs))), glob_patterns(lines)


class _IgnoreFile(NamedTuple):
    """The patterns that apply below a folder."""

    folder: str
    text: str


class _Listing(NamedTuple):
    """What matters of one folder."""

    stamp: Hashable
    inherited: tuple[_IgnoreFile, ...]
    ignore_files: tuple[_IgnoreFile, ...]
    names: tuple[str, ...] = ()
    subfolders: tuple[str, ...] = ()


def _stamp(folder: str, has_ignore_file: bool) -> Hashable:
    try:
        paths = (folder, f"{folder}/{_IGNORE_FILE}") if has_ignore_file else (folder,)
        return tuple((found.st_ino, found.st_mtime_ns) for found in map(os.stat, paths))
    except OSError:
        return None


def _is_current(folder: str, listing: _Listing) -> bool:
    return listing.stamp == _stamp(folder, listing.ignore_files != listing.inherited)


def _is_ignored(entry: os.DirEntry[str], ignore_files: Sequence[_IgnoreFile]) -> bool:
    for folder, text in reversed(ignore_files):
        names, patterns = _parsed(text)
        if names.match(entry.name):
            path = entry.path[len(folder) + 1 :] + ("/" if entry.is_dir() else "")
            if (verdict := patterns.check_file(path).include) is not None:
                return verdict
    return False


class SubfolderSearch:
    """It lists a folder again only when that has changed. Paths are plain text here, as `Path` is several times slower.

    It skips links to folders, other repositories, virtual environments and what git ignores.
    """

    def __init__(self, folder: Path, max_folders: int = MAX_FOLDERS) -> None:
        self._top = str(folder)
        self._max_folders = max_folders
        self._wanted: frozenset[str] = frozenset()
        self._listings: dict[str, _Listing] = {}
        self._to_poll = cycle(self._listings)
        self._changes = 0
        self._lock = threading.Lock()
        self.is_complete = True

    def _ignore_files_above(self) -> tuple[_IgnoreFile, ...]:
        root = project_root(Path(self._top))
        files = [(root, root / ".git/info/exclude")]
        files += [(folder, folder / _IGNORE_FILE) for folder in folders_down(root, Path(self._top))[:-1]]
        return tuple(_IgnoreFile(str(folder), text) for folder, file in files if (text := settings_text(file)))

    def _list(self, folder: str, inherited: tuple[_IgnoreFile, ...]) -> _Listing:
        ignore_file = f"{folder}/{_IGNORE_FILE}"
        has_ignore_file = is_file(ignore_file)
        stamp, ignore_files = _stamp(folder, has_ignore_file), inherited
        if has_ignore_file:
            ignore_files += (_IgnoreFile(folder, settings_text(Path(ignore_file))),)
        names, subfolders = [], []
        with suppress(OSError), os.scandir(folder) as found:
            for each in found:
                if each.name in _MARKS_OF_SKIPPED and folder != self._top:
                    return _Listing(stamp, inherited, ignore_files)
                if each.name in self._wanted:
                    if each.name == _COUNTS_IF_IGNORED or not _is_ignored(each, ignore_files):
                        names.append(each.name)
                elif each.is_dir(follow_symlinks=False) and each.name not in _SKIPPED:
                    subfolders.append(each)
        kept = sorted(each.path for each in subfolders if not _is_ignored(each, ignore_files))
        return _Listing(stamp, inherited, ignore_files, tuple(sorted(names)), tuple(kept))

    def find(self, names: frozenset[str]) -> dict[Path, tuple[str, ...]]:
        """Each subfolder that has any of those names, with the ones that it has. The nearest are searched first."""
        with self._lock:
            earlier = self._listings if names == self._wanted else {}
            self._wanted, listings = names, dict[str, _Listing]()
            waiting = deque([(self._top, self._ignore_files_above())])
            while waiting and len(listings) < self._max_folders:
                folder, inherited = waiting.popleft()
                listing = earlier.get(folder)
                if listing is None or listing.inherited != inherited or not _is_current(folder, listing):
                    listing = self._list(folder, inherited)
                listings[folder] = listing
                waiting += ((subfolder, listing.ignore_files) for subfolder in listing.subfolders)
            if listings.keys() != earlier.keys():
                self._to_poll = cycle(list(listings))
            self._listings, self.is_complete = listings, not waiting
            found = sorted(folder for folder, listing in listings.items() if listing.names and folder != self._top)
            return {Path(folder): listings[folder].names for folder in found}

    def token(self) -> int:
        """Looks at the next few folders. It changes when `find` might give another result."""
        with self._lock:
            for folder in islice(self._to_poll, min(_FOLDERS_PER_POLL, len(self._listings))):
                if not _is_current(folder, old := self._listings[folder]):
                    new = self._listings[folder] = self._list(folder, old.inherited)
                    if new[1:] != old[1:]:
                        self._changes += 1
            return self._changes
