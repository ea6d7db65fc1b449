"""Reads Ebbscope's record of applied plans. It does without SQLModel, which would delay every start by its import."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.sqlite import WRITE_TIMEOUT_SECONDS, sqlite_problem, sqlite_uri
from ebbscope.models.core.coded_text import Code, CodedText
from ebbscope.models.core.edits import edit_from_list, load_exactly
from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.core.plan import Change
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder, require_known_version

from .steps import History, State, Step

VERSION = 2
"""Version 2 only adds to what version 1 could hold, so a version 1 journal is read as it is."""
CLEARED = "cleared"
"""The state of an empty step that stays behind when the history is cleared, so that no number is used twice."""
_STEPS = """SELECT id, action, at, state, ifnull(sum(size), 0), ifnull(sum(in_effect_count), 0), redo_rank
    FROM steps LEFT JOIN batches ON step_id = id WHERE state <> ? GROUP BY id ORDER BY id DESC"""


def _unpacked(saved: list[Any]) -> Change:
    item_id, kind, text, reason, before, after, edits, *rest = saved
    # Version 1 stored no code. The words that it wrote for a copy can no longer change, so they stand in for one.
    code = rest[0] if rest else Code.COPY if reason.startswith("A copy of “") else ""
    reason = CodedText(reason, code) if code else reason
    return Change(item_id, kind, text, reason, before, after, [edit_from_list(edit) for edit in edits])


class JournalReader:
    """The steps of one store in journal.db. A journal that does not exist has none, and looking never creates it."""

    def __init__(self, data_folder: StoreDataFolder) -> None:
        self._path = data_folder.folder / JOURNAL_FILE

    def _rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        if fingerprint(self._path) is None:
            return []
        uri = sqlite_uri(self._path.absolute(), "mode=rw")  # which it takes to roll back after a crash
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=WRITE_TIMEOUT_SECONDS)) as connection:
                ((version,),) = connection.execute("PRAGMA user_version").fetchall()
                require_known_version(self._path, version, VERSION)
                return connection.execute(sql, parameters).fetchall() if version else []
        except sqlite3.Error as error:
            raise EbbscopeError(f"The journal {sqlite_problem(self._path, error)}") from error

    def history(self) -> History:
        rows = self._rows(_STEPS, [CLEARED])
        return History(
            tuple(Step(number, action, at, State(state), *rest) for number, action, at, state, *rest in rows)
        )

    def lengths(self) -> dict[int, int]:
        """The bytes that each step takes, which only a purge changes."""
        return dict(self._rows("SELECT step_id, sum(length(changes)) FROM batches GROUP BY step_id"))

    def in_effect(self, step: int) -> list[bytes]:
        """For each batch of a step, one flag per change."""
        rows = self._rows("SELECT in_effect FROM batches WHERE step_id = ? ORDER BY number", [step])
        return [flags for (flags,) in rows]

    def changes(self, step: int, number: int) -> list[Change]:
        found = self._rows("SELECT changes FROM batches WHERE step_id = ? AND number = ?", [step, number])
        if not found:  # A reader holds no lock, so the step may be gone by now.
            raise Conflict(f"Step {step} has just been removed from the history.")
        try:
            saved = load_exactly(zlib.decompress(found[0][0]).decode())
        except (zlib.error, ValueError) as error:
            raise EbbscopeError(f"The journal {self._path} is damaged: step {step} cannot be read.") from error
        return list(map(_unpacked, saved))

    def changes_of(self, step: int) -> Iterator[Change]:
        for number in range(len(self.in_effect(step))):
            yield from self.changes(step, number)
