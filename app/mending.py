"""What is done about findings: one undoable step for any number of mends, and the purge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..models.errors import EbbscopeError
from ..models.finding import Finding, Mend
from ..models.findings import leaks
from ..models.findings.case import rows_in
from ..models.findings.purge import Copy, Purger
from ..models.findings.survey import Surveyor
from ..models.formats.base import Action
from ..models.plan import Change, Intent, OptionValue, Plan
from ..models.progress import Progress
from ..models.snapshot import Snapshot
from ..models.wording import counted
from .session import Session

MEND = Action("mend", "Each item says what is wrong with it. Untick any that should stay as it is.")
_CHOSEN = "Chosen by you."


def surveyor_of(session: Session) -> Surveyor:
    return Surveyor(session.format, session.store, session.marks, session.records)


def _still_holding(snapshot: Snapshot, findings: Sequence[Finding]) -> list[tuple[Finding, Mend]]:
    """Pruning the copies of an item that has gone since would leave none."""
    mends = [(finding, finding.mend) for finding in findings if finding.mend]
    kept = rows_in(mend.keeps for _, mend in mends)
    lost = set(kept[~np.isin(kept, snapshot.keys[~snapshot.pruned])].tolist())
    return [(finding, mend) for finding, mend in mends if lost.isdisjoint(mend.keeps.tolist())]


class _Merger:
    """One intent for each action. An item goes to the first finding that asks for it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._keys: dict[tuple[str, tuple[tuple[str, OptionValue], ...], int | None], list[int]] = {}
        self._whole_store: list[Intent] = []
        self.reasons: dict[int, str] = {}

    def add(self, intent: Intent, reason: str) -> None:
        if intent.keys is None:
            self._whole_store.append(intent)
            return
        action = self._session.action(intent.action)
        for key in intent.keys.tolist():
            if key not in self.reasons:
                self.reasons[key] = reason
                alone = key if action and action.on_one_item else None
                self._keys.setdefault((intent.action, tuple(sorted(intent.options.items())), alone), []).append(key)

    def intents(self) -> list[Intent]:
        """One for the whole store would collide with any other, so it waits for a step of its own."""
        merged = [Intent(name, np.array(keys), dict(options)) for (name, options, _), keys in self._keys.items()]
        return merged or self._whole_store[:1]

    @property
    def leaves_some(self) -> bool:
        return len({it.action for it in self._whole_store}) > (0 if self._keys else 1)


def plan_mends(session: Session, findings: Sequence[Finding], at: int, progress: Progress) -> Plan:
    """The most severe findings should come first."""
    holding, merger = _still_holding(session.snapshot(progress), findings), _Merger(session)
    for finding, mend in holding:
        for intent in mend.intents:
            merger.add(intent, mend.reason or f"{finding.title.rstrip('.')}.")
    plan = session.plan_together(MEND.name, at, merger.intents(), progress)
    keys = dict(zip(plan.order.tolist(), plan.keys.tolist(), strict=True))

    def make_change(index: int) -> Change:
        change = plan.make_change(index)
        reason = f"{merger.reasons.get(keys[index], '')} {change.reason.removeprefix(_CHOSEN).strip()}"
        return change._replace(reason=reason.strip())

    notes = []
    if outdated := sum(finding.mend is not None for finding in findings) - len(holding):
        notes.append(f"Left out: {counted(outdated, 'finding')} whose item to keep has been pruned since the check.")
    if merger.leaves_some:
        notes.append("A mend that covers the whole store is left for a step of its own.")
    if any(finding.code == leaks.CODE for finding, _ in holding):
        notes.append(
            f"Pruning does not erase a secret. {leaks.where_copies_remain(session.format)} "
            "Ebbscope's journal may keep a copy too, until you purge it. Revoke the secret itself."
        )
    return replace(plan, make_change=make_change, warnings=(*plan.warnings, *notes))


def purge(session: Session, previewed: list[Copy], progress: Progress) -> None:
    if session.is_locked:
        raise EbbscopeError("The store is opened read-only. Nothing was purged.")
    Purger(session.records, session.marks).purge(previewed, progress)
