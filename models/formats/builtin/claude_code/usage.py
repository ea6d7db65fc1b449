"""The uses of a memory folder in all the transcripts of its project. No other project's transcripts are read."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common.places import paths_in

from .memories import Memory, Topic
from .memory_folder import INDEX, MemoryFolder
from .projects import name_of, shares_memory, worktrees
from .transcript import TranscriptScanner, Use, line_key

_TRANSCRIPTS_POLLED_EACH_SECOND = 200


class Usage:
    """The uses that have been found, by memory."""

    def __init__(self, uses: Iterable[Use] = ()) -> None:
        # A session that is resumed starts its transcript with copies of the earlier lines.
        distinct: dict[tuple[str, str], Use] = {}
        for use in sorted(uses, key=lambda use: (use.at, use.transcript.stem != use.session)):
            distinct.setdefault((use.uuid or use.session, use.call), use)
        self._by_file: defaultdict[str, list[Use]] = defaultdict(list)
        for use in distinct.values():
            self._by_file[use.file].append(use)
        self._origins: dict[int, Use | None] = {}
        """None for a line that the index had before any write that is known."""
        for use in self._by_file[INDEX]:
            self._origins |= dict.fromkeys(use.lines_before - self._origins.keys())
            self._origins |= dict.fromkeys(use.lines_after - self._origins.keys(), use)

    def of(self, memory: Memory) -> Sequence[Use]:
        """The earliest first. Loading the index is no use of its lines, so a note has at most its origin."""
        if isinstance(memory, Topic):
            return self._by_file.get(memory.id, ())
        _, index, entry = memory.file_entry
        origin = self._origins.get(line_key(index.markdown.lines[entry.start]))
        return [origin._replace(event="created")] if origin else ()


def _transcripts_in(sessions: Path, only: Collection[str] | None = None) -> Iterator[Path]:
    """With `only`, just those of the sessions with these ids."""
    for path in paths_in(sessions):
        if only is not None and path.stem not in only:
            continue
        if path.suffix == ".jsonl":
            yield path
        elif path.name != "memory":
            yield from (inner for inner in paths_in(path / "subagents") if inner.suffix == ".jsonl")


class Transcripts:
    """Follows the transcripts that can have used a memory folder. Its methods may be called from several threads."""

    def __init__(self, place: MemoryFolder) -> None:
        self._place = place
        folders = [place.path, *([place.sessions / "memory"] if place.sessions and place.is_usual else [])]
        self._endings = ["/".join(("", *folder.parts[1:][-2:], "")) for folder in folders]
        self._transcripts: dict[Path, TranscriptScanner] = {}
        self._related: set[Path] = set()
        self._unrelated: set[Path] = set()
        self._origin_sessions: Collection[str] = ()
        self._lock = threading.Lock()
        self._next_poll: float | None = None
        self._change_count = 0
        self._uses: list[Use] = []
        self.usage = Usage()

    def read(self, origin_sessions: Collection[str], progress: Progress) -> Usage:
        """A folder that belongs to no one project is looked for only in the sessions that its topics name."""
        with self._lock:
            self._origin_sessions = origin_sessions
            self._catch_up(progress)
            return self.usage

    def token(self) -> int:
        """It changes when a session has used a memory since the last `read`, but not when a transcript merely grows."""
        if self._next_poll is not None and time.monotonic() >= self._next_poll and self._lock.acquire(blocking=False):
            try:
                self._change_count += self._catch_up(Progress())
            finally:
                self._lock.release()
        return self._change_count

    def _catch_up(self, progress: Progress) -> bool:
        """Returns whether the uses have changed."""
        known = self._transcripts
        self._transcripts = {path: known.get(path) or TranscriptScanner(path, self._endings) for path in self._paths()}
        for done, transcript in enumerate(self._transcripts.values()):
            progress.report(done, len(self._transcripts))
            transcript.catch_up(progress)
        uses = [use for transcript in self._transcripts.values() for use in transcript.uses]
        if has_changed := uses != self._uses:
            self._uses, self.usage = uses, Usage(uses)
        looked_at = len(self._transcripts) + len(self._unrelated)
        self._next_poll = time.monotonic() + looked_at // _TRANSCRIPTS_POLLED_EACH_SECOND
        return has_changed

    def _paths(self) -> list[Path]:
        projects = self._place.home / "projects"
        if self._place.sessions is None:
            self._unrelated = set(paths_in(projects) if self._origin_sessions else ())
            folders = sorted(self._unrelated)
            return [path for folder in folders for path in _transcripts_in(folder, self._origin_sessions)]
        self._find_related(paths_in(projects), self._place.sessions)
        return [path for folder in (self._place.sessions, *sorted(self._related)) for path in _transcripts_in(folder)]

    def _find_related(self, folders: Sequence[Path], own: Path) -> None:
        """Sessions in a subfolder or a worktree are filed under another name."""
        project, local = self._place.project, self._place.local_project
        names = (f"{own.name}-", *map(name_of, worktrees(local) if local else ()))
        for folder in folders:
            is_new = folder not in self._related and folder not in self._unrelated and folder != own
            if project and is_new and folder.name.startswith(names) and any(_transcripts_in(folder)):
                (self._related if shares_memory(folder, project) else self._unrelated).add(folder)
