"""Reads the files of a store, and writes whole files or single records in them."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from ebbscope.models.core.edits import Edit, FileEdit, FolderEdit, JsonEdit, RecordEdit
from ebbscope.models.core.errors import Conflict, EbbscopeError, cannot
from ebbscope.models.core.json_lines import JsonLines
from ebbscope.models.core.record_file import EditSequence
from ebbscope.models.core.record_lines import Lines

from .agent_locks import AgentLock
from .atomic_write import draft_beside, finish_draft, remove_drafts, sync_folder

MAX_WRITE_ATTEMPTS = 5
"""How often a file's edits are made again on content that the agent has changed in the middle of the write."""


def permissions(path: Path) -> int | None:
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except OSError:
        return None


def lines_of(file: BinaryIO, max_bytes: int) -> Iterator[bytes]:
    """Reads in bounded memory: a line that is longer than `max_bytes` is cut there, and its rest is skipped."""
    while line := file.readline(max_bytes):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(2**20)
        yield line


class WriteTracker(Protocol):
    """Follows which edits reach their files, so that the undo of an interrupted step takes back only those."""

    def has_nothing_to_undo(self, edit: Edit) -> bool: ...

    def replacing(
        self, path: Path, old: bytes | None, draft: Path | None, edits: Sequence[Edit]
    ) -> AbstractContextManager[None]:
        """Encloses the rename of the draft over the file or, with no draft, the file's removal."""


class FolderBackend:
    """The files under the store's folder.

    The agent's `locks` are held during each transaction. If it `reaches_outside`, an edit's `root` can name any
    other folder by its whole path, for formats whose files are wherever links, imports and settings lead.
    """

    def __init__(self, root: Path, locks: Sequence[AgentLock] = (), reaches_outside: bool = False) -> None:
        self.root = root
        self._locks = locks
        self._reaches_outside = reaches_outside
        self.may_create_root = False
        """A reader sets it while its folder is empty, if the agent removes such a folder."""
        self.parsed: dict[Path, JsonLines] = {}
        """Files as the last commit left them. Parsing a large one again would use up the next transaction's time."""

    def resolve(self, relative: str, root: str = "", keeps_file: bool = False) -> Path:
        """The file to write, with symbolic links followed. Raises Conflict if it must not be written.

        The file itself may be a link only if the edit `keeps_file`, since undo could not bring a link back.
        """
        if root and not (self._reaches_outside and Path(root).is_absolute()):
            raise Conflict(f"{relative} is in a folder that is no longer part of this store")
        folder = Path(root) if root else self.root
        path = folder / relative
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(os.path.realpath(folder)):
            raise Conflict(f"{relative} leads out of the store's folders, by a symbolic link or by its path")
        with suppress(OSError):  # Whatever keeps it from being looked at is reported when it is read.
            if path.is_symlink() and not keeps_file:
                raise Conflict(f"{relative} is a symbolic link, which Ebbscope does not remove or replace")
            if (real.exists() and not real.is_file()) or (real.parent.exists() and not real.parent.is_dir()):
                raise Conflict(f"{relative} cannot be written: something that is not a plain file is in its way")
        return real

    def refusal(self, relative: str, root: str = "", keeps_file: bool = False) -> str:
        """Why `resolve` refuses a path, if it does. A format asks this so that the preview can skip the item."""
        try:
            self.resolve(relative, root, keeps_file)
        except Conflict as conflict:
            return str(conflict)
        return ""

    def missing_folders(self, relative: str, root: str = "") -> int:
        """How many folders would have to be made for that file."""
        with suppress(Conflict):  # Writing it reports that.
            return sum(not os.path.lexists(folder) for folder in self.resolve(relative, root).parents)
        return 0

    @contextmanager
    def transaction(self) -> Iterator["FolderTransaction"]:
        if not self.root.is_dir() and not (self.may_create_root and self.root.parent.is_dir()):
            raise EbbscopeError(f"{self.root} is gone.")
        with ExitStack() as held:
            for lock in self._locks:
                held.enter_context(lock())
            yield FolderTransaction(self)

    def contents_after(self, items: Iterable[Iterable[Edit]]) -> dict[Path, bytes | None]:
        """The files that the edits of these items would change, as they would be. It writes nothing."""
        transaction, sequence = FolderTransaction(self), EditSequence()
        for edits in (sequence.fitted(list(edits)) for edits in items):
            with suppress(Conflict):  # Applying it reports that.
                transaction.start_item()
                for edit in [edit for edit in edits if isinstance(edit, FolderEdit) and transaction.is_pending(edit)]:
                    transaction.write(edit)
        return transaction.changed_contents()

    def settle(self) -> None:
        """Each commit is complete in itself."""

    def close(self) -> None:
        """No file is held open."""


def content_of_file(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise cannot(f"read {path}", error) from error


class _StagedFile(NamedTuple):
    """A file as it was read, and as the edits of a transaction leave it."""

    original: bytes | None
    state: bytes | Lines | JsonLines | None
    """The content, which stays split for the next edit of the same kind."""
    edits: tuple[FolderEdit, ...] = ()
    keeps_time: bool = False
    """Whether the file keeps the modification time that it has, because the one that the edit names is out of date."""

    @classmethod
    def read(cls, path: Path) -> "_StagedFile":
        content = content_of_file(path)
        return cls(content, content)

    @property
    def content(self) -> bytes | None:
        return self.state.content if isinstance(self.state, Lines | JsonLines) else self.state

    def split(self, separator: bytes) -> Lines:
        if isinstance(self.state, Lines) and self.state.separator == separator:
            return self.state
        return Lines(self.content, separator)

    def _json_lines(self, edit: JsonEdit) -> JsonLines:
        if isinstance(self.state, JsonLines):
            return self.state
        if (content := self.content) is None:
            raise Conflict(f"{edit.path} has been removed since")
        return JsonLines(content, list(edit.key))

    def edited(self, edit: FolderEdit) -> "_StagedFile | None":
        """None if the file already holds the edit's result. Raises Conflict."""
        edits = (*self.edits, edit)
        if isinstance(edit, JsonEdit):
            result = self._json_lines(edit).edited(edit)
            return _StagedFile(self.original, result[0], edits) if result else None
        if isinstance(edit, RecordEdit):
            if (lines := self.split(edit.separator).edited(edit)) is None:
                return None
            keeps_time = edit.new_time is not None and lines.digest != edit.new_digest
            return _StagedFile(self.original, lines, edits, keeps_time)
        if self.content == edit.old:
            return _StagedFile(self.original, edit.new, edits)
        if self.content == edit.new:
            return None
        happened = "removed" if self.content is None else "created" if edit.old is None else "changed"
        raise Conflict(f"{edit.path} has been {happened} since")


class _ChangedMeanwhile(Exception):
    """The agent has written the file since the transaction read it."""


class FolderTransaction:
    """Works out the files' new contents in memory, and writes each file once, at the commit."""

    def __init__(self, folder: FolderBackend) -> None:
        self._folder = folder
        self._files: dict[Path, _StagedFile] = {}
        self._item_files: dict[Path, _StagedFile] = {}
        """The files with the edits of the item that is being checked, which may yet be refused."""
        self._folders_to_remove: set[Path] = set()
        self.tracker: WriteTracker | None = None

    def _path_of(self, edit: FolderEdit) -> Path:
        path = self._folder.resolve(edit.path, edit.root, keeps_file=edit.keeps_file)
        if path not in self._files:
            file, parsed = _StagedFile.read(path), self._folder.parsed.get(path)
            self._files[path] = file._replace(state=parsed) if parsed and parsed.content == file.original else file
        return path

    def content_of(self, relative: str) -> bytes | None:
        """A file of the store's folder, as the edits so far leave it."""
        path = self._path_of(FileEdit("", relative, b"", b""))
        return self._item_files.get(path, self._files[path]).content

    def has_new_text(self, edit: RecordEdit) -> bool:
        """Whether the lines that the edit writes are anywhere in its file, apart from the blank ones around them."""
        lines = self._files[self._path_of(edit)].split(edit.separator)
        return bool(lines.copies(lines.keys_of(edit.new.strip(b"\r\n"))))

    def before_saving(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        """For a subclass that keeps a record of the files' contents. It is called before each attempt to write one."""

    def start_item(self) -> None:
        """Each edit of an item is checked on what its earlier edits leave. This forgets those of the item before."""
        self._item_files = {}

    def is_pending(self, edit: Edit) -> bool:
        assert isinstance(edit, FolderEdit)
        path = self._path_of(edit)
        if not isinstance(edit, JsonEdit) and not edit.creates_file:  # also if a kill has left them without the file
            self._folders_to_remove.update(path.parents[: edit.new_folders])
        if self.tracker and self.tracker.has_nothing_to_undo(edit):
            return False
        if edited := self._item_files.get(path, self._files[path]).edited(edit):
            self._item_files[path] = edited
        return edited is not None

    def write(self, edit: Edit) -> None:
        """Accepts the edits that `is_pending` has worked out for the item."""
        self._files |= self._item_files
        self._item_files = {}

    def changed_contents(self) -> dict[Path, bytes | None]:
        return {path: file.content for path, file in self._files.items() if file.edits}

    def commit(self) -> None:
        # Removals go last, so that a rename never leaves its content in neither place.
        for path, file in sorted(self._files.items(), key=lambda entry: entry[1].content is None):
            try:
                if file.edits:
                    self._save(path, file)
            except OSError as error:
                raise cannot(f"write {path}", error) from error
        states = {path: file.state for path, file in self._files.items()}
        self._folder.parsed = {path: state for path, state in states.items() if isinstance(state, JsonLines)}
        for folder in {path.parent for path in self._files}:
            remove_drafts(folder)
            sync_folder(folder)
        for folder in sorted(self._folders_to_remove, reverse=True):
            with suppress(OSError):  # It stays if anything is in it.
                folder.rmdir()

    def _save(self, path: Path, file: _StagedFile) -> None:
        """Most agents take no lock, so the file is compared once more just before it is replaced."""
        edits = file.edits
        for _ in range(MAX_WRITE_ATTEMPTS):
            self.before_saving(path, file.original, file.content)
            with suppress(_ChangedMeanwhile):
                return self._replace(path, file) if file.edits else None
            file = _StagedFile.read(path)
            try:
                for edit in edits:
                    file = file.edited(edit) or file
            except Conflict as conflict:
                raise Conflict(f"The store changed while Ebbscope was writing: {conflict}.") from None
        raise Conflict(f"The agent keeps writing to {path}. Try again when it has finished.")

    def _replace(self, path: Path, file: _StagedFile) -> None:
        """All that is slow comes before the last comparison, because a write of the agent's after that is lost."""
        with (
            _draft_of(path, file) as draft,
            self.tracker.replacing(path, file.original, draft, file.edits) if self.tracker else nullcontext(),
        ):
            if content_of_file(path) != file.original:
                raise _ChangedMeanwhile
            if draft:
                draft.replace(path)
            else:
                path.unlink(missing_ok=True)


@contextmanager
def _draft_of(path: Path, file: _StagedFile) -> Iterator[Path | None]:
    """Gives the file's new content in a draft that is ready to be renamed, or None if the file is to be removed."""
    if (content := file.content) is None:
        yield None
        return
    last = file.edits[-1]
    path.parent.mkdir(parents=True, exist_ok=True)
    saved_mode = last.mode if isinstance(last, FileEdit) else None
    mode = permissions(path) or saved_mode or stat.S_IMODE(path.parent.stat().st_mode) & 0o666
    new_time = None if isinstance(last, JsonEdit) else last.new_time
    modified = path.stat().st_mtime_ns if file.keeps_time and path.exists() else new_time
    with draft_beside(path) as draft:
        draft.write_bytes(content)
        if modified is not None:
            os.utime(draft, ns=(modified, modified))
        finish_draft(draft, mode)
        yield draft
