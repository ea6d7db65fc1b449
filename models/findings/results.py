"""What the checks have found, and its groups. The window needs these before it needs any check."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ebbscope.models.core.finding import SEVERITIES, Severity
from ebbscope.models.core.snapshot import Snapshot

from .dismissals import Entry


class FindingGroup(NamedTuple):
    """The findings of one code."""

    code: str
    title: str
    severity: Severity
    entries: Sequence[Entry]


class CheckResults(NamedTuple):
    """What the checks found in one snapshot."""

    snapshot: Snapshot
    entries: Sequence[Entry]
    titles: Mapping[str, str]
    warnings: tuple[str, ...] = ()

    def groups(self, with_dismissed: bool) -> list[FindingGroup]:
        """Returns the most severe group first. Within a group, the finding with the most items comes first."""

        def order(entry: Entry) -> tuple[str, int, int, float, str]:
            finding = entry.finding
            severity = SEVERITIES.index(finding.severity)
            return finding.code, severity, -len(finding.keys), -finding.similarity, finding.title

        shown = sorted((entry for entry in self.entries if with_dismissed or not entry.is_dismissed), key=order)
        by_code = {code: list(entries) for code, entries in groupby(shown, lambda entry: entry.finding.code)}
        groups = [
            FindingGroup(code, self.titles.get(code, code), entries[0].finding.severity, entries)
            for code, entries in by_code.items()
        ]
        return sorted(groups, key=lambda group: SEVERITIES.index(group.severity))
