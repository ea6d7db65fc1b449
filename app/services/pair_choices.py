"""The choices of a review of pairs, which wait on disk until they are applied as one step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.core import secrets
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.finding import Fix
from ebbscope.models.core.plan import CHOSEN, MERGED_INTO, Change, Intent, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.context import quoted
from ebbscope.models.findings.dismissals import plan_dismissal
from ebbscope.models.formats.common.edit_action import UNCHANGED
from ebbscope.models.formats.common.interface import Action
from ebbscope.models.local_data.own_file import OwnFile

from .fix_guards import guarding_kept_items
from .history_folders import PAIRS_FILE
from .pair_merge import plan_merged_text
from .pairs import Pair, Side, read_sides
from .session import Session

VERSION = 1
LEFT, RIGHT, BOTH, MERGE = "left", "right", "both", "merge"
PAIR_REVIEW = Action("review", "Keeping both dismisses the finding.")


class PairChoice(NamedTuple):
    """What the user has decided to keep. A merge edits the right item, and prunes the left one."""

    keep: str
    edited: Mapping[str, str] = {}
    """For a merge: the values of its form, by name."""

    def pruned_side(self, pair: Pair) -> Side | None:
        return {LEFT: pair.right, RIGHT: pair.left, MERGE: pair.left}.get(self.keep)

    def pruned(self, pair: Pair) -> list[Side]:
        """The pruned side with its copies. A merge also prunes the copies of the right item's old text."""
        lost = self.pruned_side(pair)
        return [*lost.with_copies, *(pair.right.copies if self.keep == MERGE else ())] if lost else []


Decided = Sequence[tuple[Pair, PairChoice]]


def _parse(saved: Any) -> dict[str, PairChoice]:
    choices = {key: PairChoice(keep, dict(edited)) for key, (keep, edited) in saved["choices"].items()}
    if any(choice.keep not in (LEFT, RIGHT, BOTH, MERGE) for choice in choices.values()):
        raise ValueError
    return choices


class SavedPairChoices:
    """Reads and writes the choices by the ids of their pairs."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = OwnFile(session.data_folder.folder / PAIRS_FILE, VERSION)

    def read(self) -> dict[str, PairChoice]:
        return self._file.read(_parse) or {}

    def update(self, changes: Mapping[str, PairChoice | None]) -> None:
        """None takes a choice back. A merged text with a secret is not saved, since no purge would find it here."""
        self._session.prepare_own_write()
        with self._file.locked():
            choices = {**self.read(), **changes}
            safe = {key: one for key, one in choices.items() if one and not any(map(secrets.find, one.edited.values()))}
            self._file.write({"choices": safe})


def _unchanged(session: Session, decided: Decided, at: int, progress: Progress) -> Decided:
    """The choices whose items are still as the user saw them."""
    seen = {pair.id: (*pair.left.with_copies, *pair.right.with_copies) for pair, _ in decided}
    keys = np.array([side.key for sides in seen.values() for side in sides], np.int64)
    now = read_sides(session.store, session.snapshot(progress), keys, at, progress)

    def is_as_seen(side: Side) -> bool:
        return side.key in now and (now[side.key].name, now[side.key].parts) == (side.name, side.parts)

    return [(pair, choice) for pair, choice in decided if all(map(is_as_seen, seen[pair.id]))]


def _plan_prunes(session: Session, decided: Decided, at: int, progress: Progress) -> Plan:
    """Each prune names the item that stays, and fails if that item changes before it is applied."""
    finding_of, reasons, merges = {}, {}, {}
    for pair, choice in decided:
        kept = pair.left if choice.keep == LEFT else pair.right
        for lost in choice.pruned(pair):
            finding_of[lost.key] = replace(pair.entry.finding, fix=Fix("", (), keeps=np.array([kept.key])))
            reasons[lost.key] = f"You {'merged it into' if choice.keep == MERGE else 'kept'} {quoted(kept.start)}."
            merges[lost.key] = {MERGED_INTO: kept.name[1]} if choice.keep == MERGE else {}
    intents = [Intent("prune", np.array(list(finding_of), np.int64))] if finding_of else []
    plan = session.plan_together(PAIR_REVIEW.name, at, intents, progress)

    def with_reason(change: Change, key: int) -> Change:
        if (reason := reasons.get(key)) is None:
            return change
        reason = f"{reason} {change.reason.removeprefix(CHOSEN).strip()}".strip()
        return change._replace(reason=reason, after={**change.after, **merges[key]})

    return guarding_kept_items(plan.with_changes(with_reason), finding_of, session, progress)


def plan_choices(session: Session, decided: Decided, at: int, progress: Progress) -> Plan:
    current = _unchanged(session, decided, at, progress)
    edits, merged_into = [], dict[int, int]()
    for pair, choice in current:
        if choice.keep == MERGE:
            edit = plan_merged_text(session, pair.right, choice.edited, at, progress)
            if edit.warnings != (UNCHANGED,):
                edits.append(edit)
                merged_into |= {lost.key: pair.right.key for lost in choice.pruned(pair)}
    both = [pair.entry for pair, choice in current if choice.keep == BOTH]
    dismissals = plan_dismissal(session.store, session.snapshot(progress), session.marks, both, at)
    whole = joined(PAIR_REVIEW.name, at, [*edits, _plan_prunes(session, current, at, progress), dismissals])

    def unmerged(plan: Plan) -> list[int]:
        """The items that the plan would prune without writing their text into the other side."""
        keys = set(plan.keys.tolist())
        return [lost for lost, kept in merged_into.items() if lost in keys and kept not in keys]

    def verify(ticked: Plan) -> None:
        if unmerged(ticked):
            raise EbbscopeError("The edit of a merge is unticked, but its prune is not. Nothing was changed.")
        if whole.verify:
            whole.verify(ticked)

    notes, waiting = [], np.array(unmerged(whole), np.int64)
    if outdated := len(decided) - len(current):
        notes.append(f"Left out: {counted(outdated, 'choice')}, because an item has changed since you saw it.")
    if len(waiting):
        notes.append(f"Left out: {counted(len(waiting), 'merge')}, because the edit cannot be made in this step.")
    plan = whole.only(~np.isin(whole.keys, waiting))
    put_off = np.concatenate([plan.put_off, waiting])
    return replace(plan, warnings=(*plan.warnings, *notes), put_off=put_off, verify=verify)
