"""A store's journal as a session uses it. It is opened only when needed, and again when its folder has moved."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.changes.journal_reader import JournalReader
from ebbscope.models.changes.outcome import Direction
from ebbscope.models.changes.steps import History
from ebbscope.models.core.edits import MARKS_TARGET
from ebbscope.models.core.plan import Change
from ebbscope.models.core.wording import counted
from ebbscope.models.detection.open_store import OpenedStore
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreBusy

if TYPE_CHECKING:
    from ebbscope.models.changes.engine import Engine


class StoreJournal:
    """Reads the steps that were applied to a store. Changes go through `Session`, which first checks that they may."""

    def __init__(self, opened: OpenedStore) -> None:
        self._opened = opened
        self.path = opened.data_folder.folder / JOURNAL_FILE
        self.reader = JournalReader(opened.data_folder)
        self._engine: tuple[int | None, Engine] | None = None

    def token(self) -> Hashable:
        """A value that changes whenever the journal does. It is None while there is no journal."""
        return fingerprint(self.path)

    def _inode(self) -> int | None:
        return found.inode if (found := fingerprint(self.path)) else None

    @property
    def engine(self) -> "Engine":
        from ebbscope.models.changes.engine import Engine  # brings SQLModel, which takes a second to import

        # The journal is another file once the store's folder has been renamed.
        if self._engine is None or self._engine[0] != self._inode():
            opened = self._opened
            engine = Engine({**opened.store.backends, MARKS_TARGET: opened.marks.backend}, opened.data_folder)
            self._engine = self._inode(), engine
        return self._engine[1]

    def changes_of(self, step: int) -> Iterator[Change]:
        return self.reader.changes_of(step)

    def history(self) -> History:
        history = self.reader.history()
        if history.unfinished:
            try:
                with self._opened.data_folder.lock(0):
                    return self.reader.history()
            except StoreBusy:  # not interrupted: another process is still at it
                return History(tuple(step for step in history.steps if not step.is_unfinished))
        return history

    def next_step(self, direction: Direction) -> tuple[int | None, list[str]]:
        """Returns the step that an undo or a redo would take, and a note on each refused step that it passes over."""
        history = self.history()
        if (step := history.next_for(direction)) is None:
            return None, []
        if direction == "undo":
            return step.number, [
                f"Step {later.number} ({later.title}) is still in effect for {counted(later.in_effect, 'item')}, "
                "whose undo was refused."
                for later in history.steps
                if later.number > step.number and later.in_effect
            ]
        return step.number, [
            f"Step {other.number} ({other.title}) still waits: its redo was refused for "
            f"{counted(other.size - other.in_effect, 'item')}."
            for other in history.steps
            if other is not step and other.redo_was_refused
        ]
