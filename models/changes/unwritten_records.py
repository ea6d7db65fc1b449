"""Tells the undo of an interrupted step which edits of records are in their files.

The journal runs ahead of the store. A row, or a whole file, shows by its value whether it was written. A record does
not, once the agent has rewritten its file, because the same lines may be there for another reason.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ebbscope.models.backends.files import content_of_file
from ebbscope.models.core.edits import Edit, JsonEdit, RecordEdit
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.plan import Change
from ebbscope.models.core.record_lines import file_digest
from ebbscope.models.local_data.data_folder import UNWRITTEN_FILE
from ebbscope.models.local_data.own_file import OwnFile

VERSION = 1

_Part = tuple[int, int, str, str]
"""The edits of one change in one file: the number of its batch, its place in that, and the file's root and path."""


class UnwrittenRecords:
    """The parts of a step that the journal counts as in effect, although their files do not hold them.

    Just before a file is replaced, it saves what that will make of them, with the file's digest and the name of its
    draft. The rename takes the draft away, so after a kill the draft tells whether the write has happened.
    """

    def __init__(self, folder: Path, is_recovering: bool) -> None:
        self._file = OwnFile(folder / UNWRITTEN_FILE, VERSION)
        self._parts: set[_Part] = set()
        self._batch: dict[int, tuple[Edit, _Part]] = {}
        """By `id`, since equal edits can be different parts. Each is held here, so that its `id` is not used again."""
        self._is_undo = False
        if not is_recovering:
            self.forget()
        elif (parts := self._file.read(_parts_now)) is not None:
            self._parts = parts
            self._save()  # The undo removes the draft.

    def _save(self, **more: Any) -> None:
        self._file.write({"parts": list(self._parts), **more})

    def forget(self) -> None:
        """Call this once the journal says truly which changes are in effect."""
        try:
            if os.path.lexists(self._file.path):
                self._file.path.unlink()
        except OSError as error:
            raise cannot(f"remove {self._file.path}", error) from error

    def start_batch(self, number: int, changes: Mapping[int, Change], is_undo: bool) -> None:
        """Takes the changes by their places. Unless `is_undo`, call it before the journal counts them as in effect."""
        self._is_undo = is_undo
        self._batch = {
            id(edit): (edit, (number, place, edit.root, edit.path))
            for place, change in changes.items()
            for edit in change.edits
            if isinstance(edit, RecordEdit | JsonEdit)
        }
        if self._batch and not is_undo:
            self._parts.update(part for _, part in self._batch.values())
            self._save()

    def drop_unflagged(self, number: int, flags: bytes) -> None:
        """Keeps the file small: the journal now says itself which changes of that batch are not in effect."""
        self._parts = {part for part in self._parts if part[0] != number or flags[part[1]]}

    def has_nothing_to_undo(self, edit: Edit) -> bool:
        return self._is_undo and id(edit) in self._batch and self._batch[id(edit)][1] in self._parts

    @contextmanager
    def replacing(self, path: Path, old: bytes | None, draft: Path | None, edits: Sequence[Edit]) -> Iterator[None]:
        if not (written := {self._batch[id(edit)][1] for edit in edits if id(edit) in self._batch}):
            yield
            return
        after = self._parts | written if self._is_undo else self._parts - written
        self._save(write={"path": str(path), "old": file_digest(old), "draft": draft and draft.name, "parts": [*after]})
        try:
            yield
        except Exception:
            with suppress(EbbscopeError):  # Then the file's digest has to tell.
                self._save()  # The draft is about to be removed without a rename.
            raise
        self._parts = after


def _parts_now(saved: dict[str, Any]) -> set[_Part]:
    if write := saved.get("write"):
        path = Path(write["path"])
        is_gone = not os.path.lexists(path.with_name(write["draft"]) if write["draft"] else path)
        if is_gone and file_digest(content_of_file(path)) != write["old"]:
            saved = write
    return {(int(batch), int(place), str(root), str(name)) for batch, place, root, name in saved["parts"]}
