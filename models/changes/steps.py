"""The history of a store as plain values."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from ebbscope.models.core.plan import action_label
from ebbscope.models.core.wording import counted


class State(StrEnum):
    """The journal stores these values. A step that is left neither done nor undone was interrupted."""

    APPLYING = "applying"
    DONE = "done"
    UNDOING = "undoing"
    UNDONE = "undone"
    REDOING = "redoing"


@dataclass(frozen=True)
class Step:
    """One applied action. Of its `size` items, `in_effect` are changed in the store now."""

    number: int
    action: str
    at: int
    state: State
    size: int
    in_effect: int
    redo_rank: int | None
    owner: str = ""
    """For a step in a file that other projects share: the address of the store whose journal has it."""
    store: str = ""
    """In a comparison of stores: the title of the one that it changed."""

    @property
    def title(self) -> str:
        where = f" in the shared {PurePath(self.owner).name}" if self.owner else ""
        where = f" in {self.store}" if self.store else where
        return f"{action_label(self.action)} of {counted(self.size, 'item')}{where}"

    @property
    def is_unfinished(self) -> bool:
        return self.state not in (State.DONE, State.UNDONE)

    @property
    def can_be_redone(self) -> bool:
        return self.redo_rank is not None and self.in_effect < self.size

    @property
    def redo_was_refused(self) -> bool:
        return self.can_be_redone and (self.redo_rank or 0) < 0

    @property
    def is_next_for_undo(self) -> bool:
        """A step whose undo was refused for every item stays next, or a second undo would take back another step."""
        return self.state is State.DONE or 0 < self.in_effect == self.size

    @property
    def outcome(self) -> str:
        if self.is_unfinished:
            return "interrupted"
        if self.state is State.DONE:
            return "applied" if self.in_effect == self.size else f"applied to {self.in_effect:,}"
        return f"undo refused for {self.in_effect:,}" if self.in_effect else "undone"


@dataclass(frozen=True)
class History:
    """The steps of a store, and which of them undo and redo take next."""

    steps: tuple[Step, ...] = ()
    """Newest first."""

    @property
    def unfinished(self) -> Step | None:
        return next((step for step in self.steps if step.is_unfinished), None)

    @property
    def to_undo(self) -> Step | None:
        return self.unfinished or next((step for step in self.steps if step.is_next_for_undo), None)

    @property
    def to_redo(self) -> Step | None:
        """Each journal ranks its own steps. Among journals, the oldest step was the last to be undone."""
        if self.unfinished:
            return None
        since = self.to_undo.at if self.to_undo else 0
        undone = (step for step in self.steps if step.can_be_redone and (not step.owner or step.at > since))
        ranked = sorted(undone, key=lambda step: -(step.redo_rank or 0))
        return min({step.owner: step for step in reversed(ranked)}.values(), key=lambda step: step.at, default=None)

    def next_for(self, direction: str) -> Step | None:
        """The step that "undo" or "redo" takes next."""
        return self.to_undo if direction == "undo" else self.to_redo
