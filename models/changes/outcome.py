"""What an apply, undo or redo did."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ebbscope.models.core.plan import Change, Effect, Skipped, action_label, describe_counts
from ebbscope.models.core.wording import counted

Direction = Literal["apply", "undo", "redo"]
_IRREGULAR = {
    "set": "set",
    "pin": "pinned",
    "unpin": "unpinned",
    "keep": "kept",
    "stop-keeping": "stopped keeping",
    "copy": "copied",
    "move-up": "moved up",
    "relink": "relinked",
}


def past_tense(action: str) -> str:
    return _IRREGULAR.get(action) or action.removesuffix("e") + "ed"


@dataclass(frozen=True)
class Outcome:
    """The result that the window and the command line report."""

    action: str
    direction: Direction
    step: int | None
    count: int
    changes: Callable[[], Iterator[Change]]
    """After an undo or redo, these come without their edits."""
    skipped: Sequence[Skipped] = ()
    warnings: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    """After an apply: how many items each action has changed."""
    owner: str = ""
    """See `Step.owner`."""
    effects: Sequence[Effect] = ()
    """After an undo or redo: what has entered and left the prompt."""

    @classmethod
    def nothing(cls, direction: Direction) -> "Outcome":
        return cls(direction, direction, None, 0, lambda: iter(()))

    @property
    def summary(self) -> str:
        if self.step is None:
            return f"There is nothing to {self.direction}."
        items = counted(self.count, "item")
        if self.direction == "apply":
            counts = self.counts or {self.action: self.count}
            return f"{describe_counts({past_tense(action): count for action, count in counts.items()})}."
        done = f"{'Undid' if self.direction == 'undo' else 'Redid'} the {action_label(self.action)} of {items}."
        if not self.skipped:
            return done
        refused = f"{counted(len(self.skipped), 'item')} had to be left alone, because the store has changed since."
        if self.count:
            return f"{done} {refused}"
        return f"Could not {self.direction} the {action_label(self.action)}: {refused}"
