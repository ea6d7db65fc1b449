"""Runs the checks on a store."""

from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import Format
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import Marks

from .checks import (
    came_back,
    conflicts,
    duplicates,
    floods,
    format_checks,
    hidden,
    journal_secrets,
    junk,
    leaks,
    missing_files,
    past_the_cut,
    risks,
    stale_dates,
    values,
)
from .context import Check, CheckContext
from .dismissals import with_dismissals
from .journal_summary import JournalScanner, JournalSummary
from .results import CheckResults

COMMON_CHECKS = (
    *(leaks.CHECK, journal_secrets.CHECK, hidden.CHECK, came_back.CHECK, risks.CHECK, past_the_cut.CHECK),
    *(conflicts.CHECK, values.CHECK, duplicates.CHECK),
    *(junk.CHECK, floods.CHECK, stale_dates.CHECK, missing_files.CHECK),
)
"""The checks of every store. Their order does not matter, since a check asks for the findings that it needs."""


def checks_of(store: Store) -> list[Check]:
    return [*COMMON_CHECKS, format_checks.check_of(store)]


def group_titles(store: Store) -> dict[str, str]:
    """Returns every code that a check of this store can give, with the heading of its findings."""
    return {code: title for check in checks_of(store) for code, title in check.titles.items()}


class CheckRunner:
    """Checks one store, and remembers what it has read of the journal. Use it from one thread at a time."""

    def __init__(self, store_format: Format, store: Store, marks: Marks, data_folder: StoreDataFolder) -> None:
        self._format = store_format
        self._store = store
        self._marks = marks
        self._scanner = JournalScanner(data_folder, marks)

    def run(self, snapshot: Snapshot, at: int, progress: Progress) -> CheckResults:
        warnings: tuple[str, ...] = ()
        try:
            journal_summary = self._scanner.read(progress)
        except Cancelled:
            raise
        except EbbscopeError as error:
            journal_summary = JournalSummary([], 0, self._scanner.count_marks_with_secrets())
            warnings = (f"{error} Without the journal, Ebbscope cannot tell which items have come back.",)
        context = CheckContext(self._format, self._store, snapshot, at, journal_summary, progress, COMMON_CHECKS)
        findings = [finding for check in checks_of(self._store) for finding in context.findings_of(check)]
        warnings += context.corpus.warnings
        entries = with_dismissals(self._store, snapshot, self._marks, self._store.revised(snapshot, findings))
        return CheckResults(snapshot, entries, group_titles(self._store), warnings)

    def with_current_dismissals(self, results: CheckResults) -> CheckResults:
        """Updates which findings are dismissed, which is much quicker than checking again."""
        findings = [entry.finding for entry in results.entries]
        return results._replace(entries=with_dismissals(self._store, results.snapshot, self._marks, findings))
