"""The Findings panel, which lists what the checks found, explains each finding, and offers its fix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QPushButton, QSizePolicy

from ebbscope.app.services.pairs import open_pairs
from ebbscope.app.window.panels.findings import PANEL
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.findings.checks import journal_secrets
from ebbscope.models.findings.dismissals import Entry
from ebbscope.ui.dialogs.purge import PurgeDialog
from ebbscope.ui.widgets.builders import (
    button,
    clipped_label,
    column,
    escaped,
    menu_text,
    row,
    set_enabled,
    text_browser,
    tooltip,
)
from ebbscope.ui.widgets.theme import Theme

from .finding_list import FindingList, Line
from .finding_meaning import MeaningControls
from .panel import Panel

if TYPE_CHECKING:
    from ebbscope.ui.dialogs.pair_review import PairReviewDialog

_KEYS = "Press → to expand, Enter to fix,<br>E to fix everything, R to review pairs, or D to dismiss."
_CLEAN = "The checks found nothing: no secrets, conflicts, duplicates or other problems."


def _open_entries(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.is_dismissed]


def _fixable(entries: Sequence[Entry]) -> list[Entry]:
    """Returns the findings that may be fixed together with others."""
    return [entry for entry in _open_entries(entries) if entry.finding.has_bulk_fix]


def _why_no_fix(entries: Sequence[Entry]) -> str:
    if not (findings := [entry.finding for entry in _open_entries(entries)]):
        return "This finding is dismissed. Reopen it to fix it."
    if fix := next((finding.fix for finding in findings if finding.fix), None):
        return f"{fix.only_alone} Choose one finding to preview its fix."
    return findings[0].why_no_fix or "Ebbscope cannot fix this for you. It needs your judgement."


def _update_button(widget: QPushButton, title: str, why_not: str, about: str) -> None:
    widget.setText(menu_text(title))
    set_enabled(widget, why_not, about)


class FindingsPanel(Panel):
    """Shows the findings on the left, the chosen one's explanation on the right, and buttons to fix or dismiss it."""

    key = PANEL
    title = "Findings"

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__(tab, theme)
        self._findings = findings = tab.findings
        self._fixes: dict[str, list[Entry]] = {}
        """The findings that may be fixed together, by the code of their group."""
        self._with_fix: list[Entry] = []
        """Every open finding that has a fix, so that the preview of "Fix everything" can say which it leaves out."""
        self._pair_count = 0
        self.pair_dialog: PairReviewDialog | None = None
        self._is_listed = False
        self._pause_timer = QTimer(self, singleShot=True)
        self._pause_timer.timeout.connect(findings.catch_up)
        findings.postponed.connect(lambda seconds: self._pause_timer.start(int(seconds * 1000) + 20))
        findings.results_changed.connect(self._take_results)

    def build(self) -> None:
        tab, theme, findings = self.tab, self.theme, self._findings
        self.status = clipped_label(role="muted")
        self.with_dismissed = QCheckBox()
        self.again, self.fix_all = button("", "link"), button("")
        self.list = FindingList(theme)
        self.about = text_browser("About the finding")
        self.fix, self.fix_group, self.dismiss = button("", "primary"), button(""), button("")
        self.review, self.meaning = button(""), MeaningControls(findings)
        controls = self.with_dismissed, self.again, self.review, self.fix_all
        head = row(self.status, *controls, margins=(12, 8, 10, 6), stretch={self.status: 1})
        body = row(self.list, self.about, margins=(4, 0, 6, 0), stretch={self.list: 6, self.about: 5})
        buttons = self.dismiss, self.fix_group, self.fix
        foot = row(self.meaning, *buttons, margins=(12, 6, 10, 4), stretch={self.meaning: 1})
        self.setLayout(column(head, body, foot))
        for widget in (self.list, self.about):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            widget.setMinimumHeight(60)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.main_control = self.list
        self.with_dismissed.toggled.connect(self._fill_list)
        self.list.chosen.connect(self._choose)
        self.again.clicked.connect(lambda: findings.stop() if findings.is_checking else findings.check())
        for control in (self.fix, self.fix_group, self.fix_all, self.dismiss, self.review):
            control.clicked.connect(lambda: self.list.setFocus())  # or the focus would wander off when it is disabled
        self.fix_all.clicked.connect(lambda: findings.fix("Fix everything", self._with_fix))
        self.fix.clicked.connect(lambda: self._fix(self.list.line))
        self.fix_group.clicked.connect(lambda: self._fix(self.list.line and Line(self.list.line.group)))
        self.review.clicked.connect(lambda: self._review_pairs(()))
        self.dismiss.clicked.connect(self._dismiss)
        for part in (findings, findings.pair_review, tab):
            part.changed.connect(self._show_state)
        theme.changed.connect(self._show_line)

    @property
    def badge(self) -> str:
        return "" if (count := self._findings.open_count) is None else f"{count:,}"

    def showEvent(self, _: object) -> None:
        if not self._is_listed:
            self._fill_list()

    def _take_results(self) -> None:
        self._is_listed = False
        self.badge_changed.emit()
        if self.isVisible():
            self._fill_list()

    def _fill_list(self) -> None:
        results, earlier = self._findings.results, self.list.line
        groups = results.groups(self.with_dismissed.isChecked()) if results else []
        self._fixes, self._is_listed = {group.code: _fixable(group.entries) for group in groups}, True
        self._with_fix = [entry for group in groups for entry in _open_entries(group.entries) if entry.finding.fix]
        self._pair_count = len(open_pairs(results.entries)) if results else 0
        self.list.show_groups(groups)
        line = self.list.line
        if earlier and self.tab.view.options.focus and (line is None or line.identity != earlier.identity):
            self._choose()
        self._show_line()

    def _choose(self) -> None:
        line = self.list.line
        title = "" if line is None else line.entry.finding.title if line.entry else line.group.title.lower()
        findings = [entry.finding for entry in line.entries] if line else []
        self._findings.show_items(one_line(title, 70), findings, select=bool(line and line.entry))
        self._show_line()

    def _show_line(self) -> None:
        if line := self.list.line:
            first, items = line.entries[0].finding, sum(len(entry.finding.keys) for entry in line.entries)
            whole = f"{line.group.title}: {counted(len(line.entries), 'finding')} on {counted(items, 'item')}"
            example = f"For example: {one_line(first.title, 70)}\n{first.short_why}"
            own_why = "\n".join((*(one_line(place, 600) for place in first.places), first.why))
            title, why = (first.title, own_why) if len(line.entries) == 1 else (whole, example)
            keys = "" if line.entry else f'<p style="margin:4px 0 0 0; color:{self.theme.colors.muted}">{_KEYS}</p>'
            self.about.setHtml(f'<b>{escaped(title)}</b><p style="margin:4px 0 0 0">{escaped(why)}</p>{keys}')
        self.about.setVisible(bool(self.list.lines))
        self._show_state()

    def _status(self) -> str:
        findings, count = self._findings, self._findings.open_count
        if findings.pair_review.is_reading:
            return "Reading the pairs…"
        if findings.is_checking:
            return f"{findings.doing}… {findings.done_share:.0%}"
        if findings.error_text or findings.results is None or count is None:
            return findings.error_text or ("Waiting for the store…" if self.tab.live.is_loading else "Not checked yet.")
        changed = ", but the store has changed since" if findings.is_outdated else ""
        return " ".join([f"{counted(count, 'finding')}{changed}.", *findings.results.warnings])

    def _show_state(self) -> None:
        if not self.isVisible():
            return
        findings, status = self._findings, one_line(self._status())
        dismissed = len(findings.results.entries) - (findings.open_count or 0) if findings.results else 0
        self.status.setText(status)
        self.status.setToolTip(tooltip(status))
        if findings.results is None:
            self.list.message = "Findings appear here once the store is checked."
        else:
            self.list.message = "Every finding is dismissed." if dismissed else _CLEAN
        self.list.viewport().update()
        self.with_dismissed.setText(f"Show {dismissed:,} dismissed")
        self.with_dismissed.setVisible(bool(dismissed))
        self.again.setText("Stop" if findings.is_checking else "Check again")
        busy, count = self.tab.actions.why_not_propose(), sum(map(len, self._fixes.values()))
        about = f"Preview the fixes of {counted(count, 'finding')} as one step (E)"
        no_fix = "" if count else _why_no_fix(self._with_fix) if self._with_fix else "No finding has a fix."
        _update_button(self.fix_all, "Fix everything…", busy or no_fix, about)
        about = "Decide on conflicts and look-alikes side by side (R)"
        _update_button(self.review, f"Review {counted(self._pair_count, 'pair')}…", busy, about)
        self.review.setVisible(bool(self._pair_count))
        self._update_buttons(self.list.line, busy)

    def _update_buttons(self, line: Line | None, busy: str) -> None:
        entries = line.entries if line else ()
        in_group = self._fixes.get(line.group.code, []) if line else []
        fixes = [entry for entry in _open_entries(entries) if entry.finding.fix] if line and line.entry else in_group
        why_not = busy or ("" if line else "Choose a finding first.")
        if line and line.group.code == journal_secrets.CODE:
            _update_button(self.fix, "Purge…", why_not, "See what would be erased (Enter)")
        elif line and self._needs_review(line):
            _update_button(self.fix, "Review side by side…", why_not, "Choose which side to keep (Enter)")
        else:
            only = fixes[0].finding.fix if len(fixes) == 1 else None
            title = one_line(only.title, 40) if only else f"Fix all {len(fixes):,}" if fixes else "Fix"
            no_fix = "" if fixes else _why_no_fix(entries)
            _update_button(self.fix, f"{title}…", why_not or no_fix, "Preview the fix (Enter)")
        about = "Preview the fixes of this group as one step (Shift+Enter)"
        _update_button(self.fix_group, f"Fix all {len(in_group):,} in this group…", why_not, about)
        self.fix_group.setVisible(len(in_group) > max(len(fixes), 1))
        is_dismissed = bool(entries) and all(entry.is_dismissed for entry in entries)
        about = "List it as a finding again (D)" if is_dismissed else "Hide it until it affects another item (D)"
        title = "Reopen" if is_dismissed else "Dismiss"
        _update_button(self.dismiss, f"{title} all" if len(entries) > 1 else title, why_not, about)
        for widget in (self.fix, self.dismiss):
            widget.setVisible(bool(self.list.lines))

    def _fix(self, line: Line | None) -> None:
        if line and line.group.code == journal_secrets.CODE:
            self._findings.purge.preview(lambda copies: PurgeDialog(self, self.theme, self.tab, copies).open())
        elif line and self._needs_review(line):
            self._review_pairs(line.entries)
        elif line:
            title = line.entry.finding.title if line.entry else line.group.title.lower()
            self._findings.fix(f"Fix: {title}", _open_entries(line.entries), chosen_alone=line.entry is not None)

    def _needs_review(self, line: Line) -> bool:
        """Whether the line has pairs, and no fix that Enter would preview."""
        has_fix = line.entry.finding.fix if line.entry else self._fixes.get(line.group.code)
        return not has_fix and bool(open_pairs(line.entries))

    def _review_pairs(self, first_of: Sequence[Entry]) -> None:
        from ebbscope.ui.dialogs.pair_review import PairReviewDialog  # brings the checks

        if results := self._findings.results:
            dialog = self.pair_dialog = self.pair_dialog or PairReviewDialog(self, self.tab, self.theme)
            self._findings.pair_review.start(results, [entry.finding for entry in first_of], dialog.begin)

    def _dismiss(self) -> None:
        if line := self.list.line:
            is_dismissed = all(entry.is_dismissed for entry in line.entries)
            (self._findings.reopen if is_dismissed else self._findings.dismiss)(line.entries)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, modifiers = Qt.Key, event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        letters: dict[int, QPushButton] = {keys.Key_D: self.dismiss, keys.Key_E: self.fix_all}
        letters |= {keys.Key_R: self.review} if self._pair_count else {}
        if event.key() in (keys.Key_Return, keys.Key_Enter) and self.list.hasFocus():
            wants_group = modifiers & Qt.KeyboardModifier.ShiftModifier and self.fix_group.isVisible()
            (self.fix_group if wants_group else self.fix).click()
        elif event.key() in letters and not modifiers and not event.isAutoRepeat():
            letters[event.key()].click()
        else:
            super().keyPressEvent(event)
