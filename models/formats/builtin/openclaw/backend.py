"""Writes to a workspace: its files, its recall log, and the hashes on which OpenClaw's trust in a file rests.

No plan holds a hash, because a file's content depends on which items the user ticks and on what the agent has written
meanwhile. Each write moves the hash along instead, so an undo and a redo do that too.
"""

import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ebbscope.models.backends.agent_locks import pid_file_lock, row_lock
from ebbscope.models.backends.files import FolderBackend, FolderTransaction
from ebbscope.models.backends.sql_edits import SqlTransaction
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core import instants
from ebbscope.models.core.edits import Edit, FileEdit, Row, RowEdit
from ebbscope.models.core.errors import Conflict, cannot
from ebbscope.models.core.json_cells import json_object, with_change
from ebbscope.models.formats.common.places import real
from ebbscope.models.local_data.own_file import OwnFile

from .constants import DATABASE
from .json_log import LogFile
from .settings import Settings, object_at
from .state import (
    LOCKS,
    TABLE,
    TRUST,
    VALUE,
    KeyPrefixes,
    content_hash,
    key_prefixes_of,
    row_key,
    sha256,
    workspace_key,
)

_WRITES_FILE = "unconfirmed-writes.json"


def _lock_values() -> Row:
    now = instants.now() // instants.MILLISECOND
    value = json.dumps({"owner": f"{os.getpid()}:{uuid.uuid4()}", "acquiredAt": now})
    return {VALUE: value, "created_at": now, "expires_at": None}


def _parse_writes(saved: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    return [(str(name), str(old_hash), str(new_hash)) for name, old_hash, new_hash in saved["writes"]]


class WorkspaceBackend(FolderBackend):
    """One transaction covers the files and the database, and holds both of OpenClaw's locks."""

    def __init__(self, workspace: Path, state_folder: Path | None, own_folder: Callable[[], Path]) -> None:
        super().__init__(workspace, reaches_outside=True)
        self.state_folder = state_folder
        self._state = SqliteBackend(state_folder / DATABASE) if state_folder else None
        self._own_folder = own_folder

    def open_state(self) -> SqliteBackend | None:
        """OpenClaw's database, once that has its table. Raises if it cannot be read."""
        state = self._state
        return state if state and os.path.lexists(state.path) and TABLE in state.tables() else None

    def keys(self, state: SqliteBackend, settings: Settings) -> KeyPrefixes:
        own = settings.agents_of(self.root)
        others = [agent.workspace for agent in settings.agents() if agent.id not in {each.id for each in own}]
        return key_prefixes_of(state, own[0].workspace, others)

    @contextmanager
    def transaction(self) -> Iterator["WorkspaceTransaction"]:
        with ExitStack() as held:
            held.enter_context(super().transaction())
            if self.state_folder:
                name = f"memory-promotion-{sha256(os.path.realpath(self.root))}.lock"
                held.enter_context(pid_file_lock(self.state_folder / "locks" / name))
            rows, trust_key = None, ""
            if state := self.open_state():
                settings = Settings(self.state_folder)
                keys = self.keys(state, settings)
                lock = workspace_key(settings.agents_of(self.root)[0].workspace) if keys.moved_from else keys.log
                held.enter_context(row_lock(state, TABLE, row_key(LOCKS, lock), VALUE, _lock_values))
                # The agent's file tools note a hash before they write, so they too wait for this transaction.
                rows, trust_key = held.enter_context(state.transaction()), keys.trust
            yield WorkspaceTransaction(self, rows, trust_key, OwnFile(self._own_folder() / _WRITES_FILE, 1))

    def contents_after(self, items: Iterable[Iterable[Edit]]) -> dict[Path, bytes | None]:
        return super().contents_after([edit for edit in edits if not isinstance(edit, RowEdit)] for edits in items)

    def settle(self) -> None:
        if self._state and self._state.path.exists():
            self._state.settle()

    def close(self) -> None:
        if self._state:
            self._state.close()


class WorkspaceTransaction(FolderTransaction):
    """An edit of the log is passed over where OpenClaw has since dropped the entry, or has given its key to a new one.

    The log is only evidence, and must not keep an undo from bringing back the text.
    """

    def __init__(
        self, folder: FolderBackend, rows: SqlTransaction | None, trust_key: str, writes_file: OwnFile
    ) -> None:
        super().__init__(folder)
        self._workspace = real(folder.root)
        self._rows, self._trust_key, self._writes_file = rows, trust_key, writes_file
        self._writes = writes_file.read(_parse_writes) or []
        """Each file that is written, with its hash before and after. They are saved first, and deleted once the
        database has followed, so that the undo after a crash can catch up."""

    def _is_row_pending(self, edit: RowEdit) -> bool:
        if self._rows is None or bool(self._rows.rows_with(TABLE, edit.key)) == (edit.old is None):
            return False
        try:
            return self._rows.is_pending(edit)
        except Conflict:
            raise Conflict("its entry in the recall log has changed since") from None

    def is_pending(self, edit: Edit) -> bool:
        if not isinstance(edit, RowEdit):
            return super().is_pending(edit)
        if edit.table == TABLE:
            self._is_row_pending(edit)
        elif (log := LogFile(old := self.content_of(edit.table))).apply(edit):
            super().is_pending(FileEdit(edit.target, edit.table, old, log.content))
        return True

    def write(self, edit: Edit) -> None:
        super().write(edit)
        if isinstance(edit, RowEdit) and edit.table == TABLE and self._rows and self._is_row_pending(edit):
            self._rows.write(edit)

    def before_saving(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        if self._rows and path.is_relative_to(self._workspace):
            name = path.relative_to(self._workspace).as_posix()
            if self._rows.rows_with(TABLE, self._trust_row(name)):
                self._writes.append((name, content_hash(old), content_hash(new)))
                self._writes_file.write({"writes": self._writes})

    def commit(self) -> None:
        super().commit()
        if self._rows is None:
            return
        try:
            for name in {name for name, _, _ in self._writes}:
                self._update_trust_hash(self._rows, name)
            self._rows.commit()
            self._writes_file.path.unlink(missing_ok=True)
        except OSError as error:
            raise cannot(f"keep OpenClaw's trust in {self._workspace}", error) from error

    def _trust_row(self, name: str) -> Row:
        return row_key(TRUST, f"{self._trust_key}:{sha256(name)}")

    def _update_trust_hash(self, rows: SqlTransaction, name: str) -> None:
        """Updates a file's hash only if Ebbscope's own writes lead from that hash to the file's content."""
        path, key = self._workspace / name, self._trust_row(name)
        present = content_hash(path.read_bytes() if path.exists() else None)
        for row in rows.rows_with(TABLE, key):
            noted = str(object_at(json_object(row[VALUE])).get("fileHash"))
            reached = {noted}
            for written, old, new in self._writes:
                if written == name and old in reached:
                    reached.add(new)
            if present != noted and present in reached:
                value = with_change(json.dumps({"fileHash": noted}), json.dumps({"fileHash": present}), row[VALUE])
                rows.write(RowEdit("", TABLE, key, {VALUE: row[VALUE]}, {VALUE: value}))
