"""Gives findings their ids, and chooses findings by code or id."""

from collections.abc import Sequence
from typing import NamedTuple

from ebbscope.models.core.errors import EbbscopeError, UsageError
from ebbscope.models.core.finding import SEVERITIES, Finding
from ebbscope.models.findings.dismissals import Entry, id_of, names_of
from ebbscope.models.findings.results import CheckResults, FindingGroup

from .session import Session

EVERYTHING = "all"


class ListedFinding(NamedTuple):
    """A finding with its own id and the ids of its items."""

    group: FindingGroup
    entry: Entry
    id: str
    item_ids: list[str]


class ChosenFindings(NamedTuple):
    """The findings that the user named, the most severe first."""

    entries: list[Entry]
    is_single: bool
    """One finding was named by its id, so its fix applies even if that needs the user's judgement."""


def list_findings(session: Session, results: CheckResults, with_dismissed: bool) -> list[ListedFinding]:
    pairs = [(group, entry) for group in results.groups(with_dismissed) for entry in group.entries]
    names = names_of(session.store, results.snapshot, [entry.finding for _, entry in pairs])
    return [
        ListedFinding(group, entry, id_of(entry.finding, items), [item_id for _, item_id in items])
        for (group, entry), items in zip(pairs, names, strict=True)
    ]


def _place_of_id(listed: Sequence[ListedFinding], start: str) -> int:
    places = [place for place, found in enumerate(listed) if start and found.id.startswith(start)]
    if len(places) > 1:
        raise EbbscopeError(f"“{start}” starts the ids of {len(places):,} findings. Give more of the id.")
    if not places:
        present = ", ".join(dict.fromkeys(found.group.code for found in listed)) or "none"
        raise EbbscopeError(f"No finding has the code or id “{start}”. The codes found are: {present}.")
    return places[0]


def choose_findings(session: Session, results: CheckResults, names: Sequence[str]) -> ChosenFindings:
    """Each name is a code, the start of a finding's id, or "all". A known code without findings chooses nothing."""
    listed = list_findings(session, results, with_dismissed=True)
    codes = {EVERYTHING, *results.titles, *(found.group.code for found in listed)}
    by_code = {place for place, found in enumerate(listed) if EVERYTHING in names or found.group.code in names}
    by_id = {_place_of_id(listed, name) for name in names if name not in codes}
    return ChosenFindings([listed[place].entry for place in sorted(by_code | by_id)], len(by_id) == 1 and not by_code)


def failing_findings(session: Session, results: CheckResults, names: Sequence[str]) -> list[Finding]:
    """The findings that have one of these codes, or at least one of these severities, and are not dismissed."""
    codes = sorted(code for code in results.titles if session.format.checks.get(code, True))
    for name in names:
        if name not in (*SEVERITIES, *codes):
            raise UsageError(
                f"--fail-on does not know “{name}”. The severities are {', '.join(SEVERITIES)}. "
                f"The codes of this store are {', '.join(codes)}."
            )
    lowest = max((place for place, severity in enumerate(SEVERITIES) if severity in names), default=-1)
    findings = (entry.finding for entry in results.entries if not entry.is_dismissed)
    return [finding for finding in findings if finding.code in names or SEVERITIES.index(finding.severity) <= lowest]
