"""Something that is wrong with a store, and how to fix it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .arrays import NO_ROWS, Ints
from .plan import Intent

Severity = Literal["danger", "warn", "info"]
SEVERITIES: tuple[Severity, ...] = ("danger", "warn", "info")
"""The most severe first."""
OPTIONAL_CHECKS = (
    *("duplicate", "near-duplicate", "possible-duplicate", "same-rule", "conflict", "value-conflict"),
    "one-word-apart",
    *("junk", "flood", "stale-date", "missing-file", "hidden-characters", "came-back", "prune-risk", "demote-risk"),
    "past-the-cut",
)
"""The codes of the general checks that a format can turn off. The checks for secrets always run."""


class Fix(NamedTuple):
    """The actions that would resolve a finding."""

    title: str
    """What it does, for a button: "Prune 12 copies"."""
    intents: tuple[Intent, ...]
    """Previewed and applied as one step."""
    reason: str = ""
    """Shown beside each of its items in the preview. If it is empty, the finding's title is used."""
    keeps: Ints = NO_ROWS
    """The keys of the items that must stay. The fix is not applied once one of them is pruned, reworded or gone."""
    only_alone: str = ""
    """Why it needs the user's judgement, if it does. It is then applied only if this one finding was chosen."""


@dataclass(frozen=True, eq=False)
class Finding:
    """One problem that a check has found."""

    code: str
    """The same for all findings of a group, such as "orphan-rule-file". It is part of `check --json`."""
    title: str
    """What is wrong, in a line."""
    why: str
    """Why it matters, and what to do where there is no fix."""
    keys: Ints = field(default_factory=lambda: NO_ROWS)
    """Its items, by `Snapshot.keys`."""
    severity: Severity = "warn"
    fix: Fix | None = None
    subject: str = ""
    """Distinguishes findings with the same code and items. It is saved with a dismissal, so it must be stable."""
    why_no_fix: str = ""
    """Why it has no fix, if findings with its code usually have one."""
    similarity: float = 0.0
    """How close in meaning its two items are, from 0 to 1, if a sentence model has measured that."""
    first_side: int = 0
    """If it sets two sides against each other: how many of `keys`, from the start, are on the first."""
    places: tuple[str, ...] = ()
    """In a comparison of stores: a sentence for each of its first items, on where it is and which agents load it."""

    @property
    def short_why(self) -> str:
        """The first sentence of `why`."""
        return f"{self.why.partition('. ')[0].rstrip('.')}."

    @property
    def has_bulk_fix(self) -> bool:
        return self.fix is not None and not self.fix.only_alone
