"""Keeps a fix from pruning the last copy of something."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.findings.context import rows_in
from ebbscope.models.findings.other_fields import other_fields_of, read_whole

from .session import Session


def pruned_by(findings: Sequence[Finding]) -> set[int]:
    """The keys of the items that their fixes prune."""
    intents = (intent for finding in findings if finding.fix for intent in finding.fix.intents)
    return set(
        rows_in(intent.keys for intent in intents if intent.action == "prune" and intent.keys is not None).tolist()
    )


def compatible_fixes(findings: Sequence[Finding]) -> list[Finding]:
    """Drops each finding whose fix relies on an item that another fix prunes, unless it is pruned as a copy."""
    from ebbscope.models.findings.checks.duplicates import EXACT, NEAR  # every window imports this module

    lost = pruned_by([finding for finding in findings if finding.code not in (EXACT, NEAR)])
    return [finding for finding in findings if finding.fix and lost.isdisjoint(finding.fix.keeps.tolist())]


def current_rows(snapshot: Snapshot, keys: Ints) -> Ints:
    """The rows of those items, without any that is pruned, superseded or gone."""
    rows = snapshot.rows_found(keys)
    return rows[~(snapshot.pruned | snapshot.status.matching("superseded"))[rows]]


def _contents(session: Session, snapshot: Snapshot, keys: Ints, progress: Progress) -> dict[int, int]:
    """Hashes all that a person wrote in each of those items, unless it is pruned or superseded."""
    found = read_whole(session.store, snapshot, current_rows(snapshot, keys), progress)
    return {int(snapshot.keys[row]): hash((*whole.text, other_fields_of(whole))) for row, whole in found}


def guarding_kept_items(plan: Plan, finding_of: Mapping[int, Finding], session: Session, progress: Progress) -> Plan:
    """Makes the plan fail if an item that must stay has changed. No edit guards that item, as none writes to it."""
    keeps = {key: finding.fix.keeps for key, finding in finding_of.items() if finding.fix and len(finding.fix.keeps)}
    if not keeps:
        return plan

    def compared(part: Plan) -> Ints:
        changed = [key for key in part.keys.tolist() if key in keeps]
        return np.unique(rows_in([np.array(changed, np.int64), *map(keeps.__getitem__, changed)]))

    planned_on = session.snapshot(progress)
    earlier = _contents(session, planned_on, compared(plan), progress)

    def verify(ticked: Plan) -> None:
        if plan.verify:
            plan.verify(ticked)
        if (snapshot := session.snapshot(Progress())) is not planned_on:
            keys = compared(ticked)
            now = _contents(session, snapshot, keys, Progress())
            if any(now.get(key) != earlier.get(key) for key in keys.tolist()):
                raise Conflict(
                    "An item that this fix relies on was pruned or edited after the preview. Nothing was changed."
                )

    return replace(plan, verify=verify)
