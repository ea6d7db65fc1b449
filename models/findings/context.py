"""The interface of a check, and the context that it runs in."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core.arrays import NO_ROWS, Categories, Floats, Ints, Mask, in_pages
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.finding import Finding, Fix
from ebbscope.models.core.plan import Intent, OptionValue
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import always_masked
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.interface import Format, Label, Pages, Request
from ebbscope.models.formats.common.item_marks import each_label
from ebbscope.models.formats.common.store import Store

from .corpus import Corpus
from .journal_summary import JournalSummary, PastChoices
from .other_fields import Cells, OtherFields, other_fields_of, owner_of, read_whole
from .rewrites import REWRITES, plan_rewrite

_MAX_ROWS_EXPLAINED = 100
_MAX_QUOTED = 80


def quoted(text: str) -> str:
    """Quotes an item. Secrets are always masked, since a finding's words go into the journal."""
    return f"“{one_line(always_masked(text, _MAX_QUOTED * 4), _MAX_QUOTED)}”"


def quoted_label(label: Label) -> str:
    return quoted(label.line)


def and_other_items(rows: Ints) -> str:
    """What follows a quotation of the first of these rows."""
    return f" and {counted(len(rows) - 1, 'other item')}" if len(rows) > 1 else ""


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def rows_in(groups: Iterable[Ints]) -> Ints:
    return np.concatenate([NO_ROWS, *groups])


@dataclass(frozen=True, eq=False)
class Check:
    """One check. To add one, write a file in checks/ and list it in `runner.COMMON_CHECKS`."""

    titles: Mapping[str, str]
    """Each code that it can give, with the heading of those findings."""
    run: Callable[["CheckContext"], Iterable[Finding]]
    screen: Callable[[str], object] | None = None
    """A quick test of every live item's text. `run` gets those that pass from `CheckContext.screened`."""
    excerpt: Callable[[str], str] = str
    """What `run` needs of a text that passes. Only that is kept, since the texts may be long."""


class _CancelOnly(Progress):
    """Passes a cancellation on to work that counts in its own units, and ignores what that work reports."""

    def __init__(self, whole: Progress) -> None:
        super().__init__()
        self._whole = whole

    def check(self) -> None:
        self._whole.check()


class CheckContext:
    """The input of every check: one store at one time. What several checks need is computed once, on demand."""

    def __init__(
        self,
        store_format: Format,
        store: Store,
        snapshot: Snapshot,
        at: int,
        summary: JournalSummary,
        progress: Progress,
        checks: Iterable[Check] = (),
    ) -> None:
        self.format = store_format
        self.store = store
        self.snapshot = snapshot
        self.state = snapshot.state_at(at)
        self.at = at
        self.journal_summary = summary
        self.progress: Progress = _CancelOnly(progress)
        self.live: Mask = ~snapshot.pruned
        self._report = progress.report
        self._rows_read = 0
        self._findings: dict[Check, list[Finding]] = {}
        self._screened: dict[Check, dict[int, str]] = {check: {} for check in checks}
        self._labels: dict[int, Label] = {}
        self._refusals: dict[tuple[str, int], str] = {}

    def findings_of(self, check: Check) -> list[Finding]:
        """Runs a check, unless it has run. This is also how one check uses the findings of another."""
        if check not in self._findings:
            found = check.run(self) if any(map(self.is_on, check.titles)) else ()
            self._findings[check] = [finding for finding in found if self.is_on(finding.code)]
        return self._findings[check]

    def is_on(self, code: str) -> bool:
        return self.format.checks.get(code, True)

    def advance(self, rows: int) -> None:
        """Reports rows as read. The store is read twice, and the last third of the bar is for comparing texts."""
        self._rows_read += rows
        self._report(min(self._rows_read, 2 * len(self.snapshot)), 3 * len(self.snapshot) + 1)

    @cached_property
    def past_choices(self) -> PastChoices:
        return PastChoices(self.store, self.snapshot, self.journal_summary.choices)

    @cached_property
    def corpus(self) -> Corpus:
        """The words of the live items, and of those that the user pruned, which may come back."""
        wanted = self.live.copy()
        wanted[list(self.past_choices.name_of)] = True
        return Corpus.of(self.snapshot, self._screened_pages, wanted)

    def _screened_pages(self) -> Pages:
        """The screens share the corpus's pass through the store, which saves reading it once for each."""
        for rows, texts in self.store.contents(self.snapshot):
            live = list(compress(zip(rows.tolist(), texts, strict=True), self.live[rows].tolist()))
            for check, passed in self._screened.items():
                if (screen := check.screen) and any(map(self.is_on, check.titles)):
                    passed.update((row, check.excerpt(text)) for row, text in live if screen(text))
            yield rows, texts
            self.advance(len(rows))

    def screened(self, check: Check) -> dict[int, str]:
        """By row, the `excerpt` of each text that passes the check's `screen`."""
        _ = self.corpus
        return self._screened[check]

    @cached_property
    def protected(self) -> Mask:
        """The items that are never pruned as a copy, or as the older side of a conflict."""
        return self.snapshot.protected(self.at) | self.snapshot.status.matching(*self.format.in_force)

    @cached_property
    def current(self) -> Mask:
        """The items that the agent still recalls. Only these can be copies of each other, or in conflict."""
        return self.live & ~self.snapshot.status.matching("superseded")

    @cached_property
    def in_use(self) -> Mask:
        """The current items that the user has not demoted."""
        return self.current & ~self.snapshot.status.matching("demoted")

    @cached_property
    def comparable(self) -> Mask:
        """The items in use that have words."""
        return self.in_use & (self.corpus.text_number >= 0)

    @cached_property
    def importance(self) -> Floats | None:
        """None unless the store has a number of that name."""
        field = self.snapshot.fields.get("importance")
        return None if field is None or isinstance(field.values, Categories) else field.values

    def whole_rows(self, rows: Ints) -> dict[int, WholeRow]:
        """Reads those items that are still in the store."""
        return dict(read_whole(self.store, self.snapshot, np.unique(rows), self.progress))

    def owners(self, rows: Ints) -> dict[int, Cells]:
        """Whose each of those items is, if it is still in the store."""
        found = read_whole(self.store, self.snapshot, np.unique(rows), self.progress)
        return {row: owner_of(whole) for row, whole in found}

    def other_fields(self, rows: Ints) -> dict[int, OtherFields]:
        """Reads the whole rows of those items that are still in the store."""
        found = read_whole(self.store, self.snapshot, np.unique(rows), self.progress)
        return {row: other_fields_of(whole) for row, whole in found}

    def labels(self, rows: Ints) -> dict[int, Label]:
        wanted = np.unique(rows).tolist()
        for page in in_pages(np.array([row for row in wanted if row not in self._labels], np.int64), PAGE_ROWS):
            self.progress.check()
            self._labels.update(zip(page.tolist(), self.store.labels(self.snapshot, page), strict=True))
        return {row: self._labels[row] for row in wanted}

    def quotes(self, rows: Ints) -> dict[int, str]:
        """Unlike `labels`, it keeps no whole text."""
        rows, found = np.unique(rows), {}
        for row, label in zip(rows.tolist(), each_label(self.store, self.snapshot, rows), strict=True):
            self.progress.check()
            found[row] = quoted_label(label)
        return found

    def changeable(self, name: str, rows: Ints, options: Mapping[str, OptionValue] | None = None) -> Mask:
        """Returns which of the rows the action would change. Only the format's planner can tell."""
        action = REWRITES.get(name) or self.format.action(name)
        spared = self.snapshot.shared if action and action.covers_pinned else self.snapshot.protected(self.at)
        rows = np.unique(rows[~spared[rows]])
        if action is None or self.snapshot.read_only or not len(rows):
            return np.zeros(len(self.snapshot), np.bool_)
        defaults = {option.name: option.default for option in action.options}
        request = Request(name, self.at, rows, {**defaults, **(options or {})})
        if name in REWRITES:
            plan = plan_rewrite(self.format, self.store, self.snapshot, request, self.progress)
        else:
            plan = self.store.plan(self.snapshot, request, self.progress)
        can_change = np.isin(self.snapshot.keys, np.concatenate([plan.keys, plan.put_off]))
        reasons = {skipped.id: skipped.reason for skipped in plan.skipped}
        for row, label in self.labels(rows[~can_change[rows]]).items():
            self._refusals[name, row] = reasons.get(label.id) or " ".join(plan.warnings)
        return can_change

    def why_refused(self, name: str, rows: Ints) -> str:
        """Explains why a fix cannot change these rows, which are protected or were left out by `changeable`."""
        if self.snapshot.read_only:
            return f"The store is read-only. {self.snapshot.read_only}"
        if name not in REWRITES and self.format.action(name) is None:
            return f"This store has no {name} action."
        return " ".join(
            filter(None, dict.fromkeys(self._refusal(name, row) for row in rows[:_MAX_ROWS_EXPLAINED].tolist()))
        )

    def _refusal(self, name: str, row: int) -> str:
        if self.snapshot.pinned[row]:
            return "A pinned item is left alone."
        if self.snapshot.shared[row]:
            return "An entry in a file that other projects share is left alone."
        if self._kept[row]:
            return "An item that you chose to keep is left alone."
        return self._refusals.get((name, row)) or ("A rule in force is left alone." if self.protected[row] else "")

    @cached_property
    def _kept(self) -> Mask:
        return self.snapshot.kept(self.at)

    def prune_to_confirm(self, rows: Ints, why_alone: str, keeps: Ints = NO_ROWS) -> tuple[Fix | None, str]:
        """A fix that is applied only if its finding is chosen, or else why there is none.

        It may cover most of a large store, so it is not tried out first. Its preview lists what cannot be pruned.
        """
        free = NO_ROWS if self.snapshot.read_only or not self.format.action("prune") else rows[~self.protected[rows]]
        fix = self.fix(f"Prune {counted(len(free), 'item')}", "prune", free, "", keeps, why_alone)
        return fix, "" if fix else self.why_refused("prune", rows)

    def fix(
        self, title: str, action: str, rows: Ints, reason: str, keeps: Ints = NO_ROWS, only_alone: str = ""
    ) -> Fix | None:
        keys = self.snapshot.keys
        return Fix(title, (Intent(action, keys[rows]),), reason, keys[keeps], only_alone) if len(rows) else None
