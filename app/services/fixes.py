"""Plans the fixes of any number of findings as one step that can be undone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ebbscope.models.changes.pins import PIN
from ebbscope.models.core.coded_text import Code, CodedText, code_of
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.plan import Change, Group, Intent, OptionValue, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.checks import leaks
from ebbscope.models.findings.checks.duplicates import EXACT
from ebbscope.models.findings.runner import CheckRunner, group_titles
from ebbscope.models.formats.common.interface import Action

from .fix_guards import compatible_fixes, guarding_kept_items, pruned_by
from .session import Session

FIX = Action("mend", "Each row gives the reason for its change. Untick any item that should stay as it is.")


def check_runner_of(session: Session) -> CheckRunner:
    return CheckRunner(session.format, session.store, session.marks, session.data_folder)


def _checked_again(session: Session, findings: Sequence[Finding], at: int, progress: Progress) -> list[Finding]:
    """The store has changed since the check, so a copy may be the last one by now, or no copy any more."""
    wanted = {(finding.code, mark) for finding in findings for mark in finding.keys.tolist() or [finding.subject]}
    results = check_runner_of(session).run(session.snapshot(progress), at, progress)
    fresh = (entry.finding for group in results.groups(with_dismissed=False) for entry in group.entries)
    return [
        finding
        for finding in fresh
        if any((finding.code, mark) in wanted for mark in finding.keys.tolist() or [finding.subject])
    ]


class _IntentMerger:
    """Merges fixes into one intent for each action.

    An item gets the change of the first finding that asks for it, but one that is to be pruned is not pinned.
    """

    def __init__(self, session: Session, pruned: set[int]) -> None:
        self._session = session
        self._to_prune = pruned
        self._keys: dict[tuple[str, tuple[tuple[str, OptionValue], ...], int | None], list[int]] = {}
        self._whole_store: list[Intent] = []
        self._actions: dict[int, str] = {}
        self._has_rival_fixes = False
        self.finding_of: dict[int, Finding] = {}
        """For each item's key, the finding whose fix it gets."""

    def add(self, intent: Intent, finding: Finding) -> None:
        if intent.keys is None:
            self._whole_store.append(intent)
            return
        action = self._session.action(intent.action)
        for key in intent.keys.tolist():
            if intent.action == PIN.name and key in self._to_prune:
                continue
            self._has_rival_fixes |= self._actions.setdefault(key, intent.action) not in (intent.action, "prune")
            if key not in self.finding_of:
                self.finding_of[key] = finding
                alone = key if action and action.on_one_item else None
                self._keys.setdefault((intent.action, tuple(sorted(intent.options.items())), alone), []).append(key)

    def intents(self) -> list[Intent]:
        """An intent for the whole store would collide with any other, so it waits for a step of its own."""
        merged = [Intent(name, np.array(keys), dict(options)) for (name, options, _), keys in self._keys.items()]
        return merged or self._whole_store[:1]

    @property
    def leaves_some(self) -> bool:
        """Whether some fixes did not fit into this step."""
        return self._has_rival_fixes or len({intent.action for intent in self._whole_store}) > (0 if self._keys else 1)


def _with_reasons(plan: Plan, finding_of: Mapping[int, Finding]) -> Plan:
    def with_reason(change: Change, key: int) -> Change:
        finding = finding_of.get(key)
        if finding is None or finding.fix is None:
            return change
        own = change.reason
        if isinstance(own, CodedText) and own.code == Code.CHOSEN:
            own = own.appended.strip()
        # The title of a finding on many items counts them, which tells nothing about this one.
        title = "" if own and len(finding.keys) > 1 else f"{finding.title.rstrip('.')}."
        reason = f"{finding.fix.reason or title} {own}".strip()
        return change._replace(reason=CodedText(reason, code_of(finding.fix.reason)))

    return plan.with_changes(with_reason)


def _grouped_by_code(plan: Plan, finding_of: Mapping[int, Finding], titles: Mapping[str, str]) -> Plan:
    """Splits each group by finding code, so that a few conflicts are not lost among thousands of copies."""
    ranks = {code: rank for rank, code in enumerate(dict.fromkeys(finding.code for finding in finding_of.values()))}
    if len(ranks) < 2:
        return plan
    rank_of = np.array(
        [ranks[finding_of[key].code] if key in finding_of else len(ranks) for key in plan.keys.tolist()], np.int64
    )
    groups: list[Group] = []
    places, group_of = np.arange(len(plan)), np.zeros(len(plan), np.int64)
    for group, start, end in plan.runs():
        places[start:end] = start + np.argsort(rank_of[start:end], kind="stable")
        group_of[start:end] = len(groups) + rank_of[places[start:end]]
        groups += [*(group._replace(title=f"{titles.get(code, code)} · {group.title}") for code in ranks), group]
    return replace(plan, order=plan.order[places], keys=plan.keys[places], group_of=group_of, groups=tuple(groups))


def _without_flags_on_copies(plan: Plan, finding_of: Mapping[int, Finding]) -> Plan:
    """Pruning an exact copy needs no warning, however important it is, because the item that it copies stays."""
    copies = [key for key, finding in finding_of.items() if finding.code == EXACT]
    flags = (flag._replace(keys=flag.keys[~np.isin(flag.keys, copies)]) for flag in plan.flags)
    return replace(plan, flags=tuple(flag for flag in flags if len(flag.keys)))


def _left_out(findings: Sequence[Finding]) -> Iterator[str]:
    """Yields one note for each reason why findings are not fixed."""
    reasons = Counter(
        f"{finding.fix.only_alone} To preview such a fix, choose that one finding."
        if finding.fix
        else finding.why_no_fix or "There is no automatic fix for them."
        for finding in findings
    )
    return (f"Left out: {counted(count, 'finding')}. {reason}" for reason, count in reasons.items())


def plan_fixes(
    session: Session,
    checked: Snapshot,
    findings: Sequence[Finding],
    at: int,
    progress: Progress,
    chosen_alone: bool = False,
) -> Plan:
    """Takes findings about the snapshot `checked`, the most severe first.

    A fix that needs the user's judgement is planned only if its finding was `chosen_alone`, not as part of a group.
    """
    notes = []
    if session.snapshot(progress) is not checked:
        findings = _checked_again(session, findings, at, progress)
        notes.append("The store has changed since the check, so these findings were checked again.")
    if not (chosen_alone and len(findings) == 1 and findings[0].fix):
        notes += _left_out([finding for finding in findings if not finding.has_bulk_fix])
        findings = [finding for finding in findings if finding.has_bulk_fix]
    # Each item gets one fix, and none matters more than that of a secret.
    planned = sorted(compatible_fixes(findings), key=lambda finding: finding.code != leaks.CODE)
    pruned = pruned_by(planned)
    merger = _IntentMerger(session, pruned)
    for finding in planned:
        for intent in finding.fix.intents if finding.fix else ():
            merger.add(intent, finding)
    plan, finding_of = session.plan_together(FIX.name, at, merger.intents(), progress), merger.finding_of
    plan = _with_reasons(guarding_kept_items(plan, finding_of, session, progress), finding_of)
    plan = _grouped_by_code(plan, finding_of, group_titles(session.store))
    if spared := len(pruned_by(findings) - pruned):
        notes.append(f"Left out: {counted(spared, 'item')}, because another fix prunes the item that was to stay.")
    if merger.leaves_some:
        notes.append("A step changes each item only once, so some findings will remain. Fix them in a second step.")
    if any(key in pruned for key, finding in finding_of.items() if finding.code == leaks.CODE):
        notes.append(leaks.prune_warning(session.format))
    return replace(_without_flags_on_copies(plan, finding_of), warnings=tuple(dict.fromkeys((*plan.warnings, *notes))))
