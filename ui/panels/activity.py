"""The Activity panel, which lists what the agent has added, recalled, changed or removed, and can revert it."""

import html
from typing import Any

from PySide6.QtCore import QDate, QItemSelection, QItemSelectionModel, QObject
from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QDateEdit, QHeaderView

from ebbscope.app.services.word_diff import word_diff
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.activity.entries import Entries, Entry, Period, named_period, start_of_day
from ebbscope.models.core import instants
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import counted, date_and_time, one_line, relative, utc_date_and_time
from ebbscope.ui.widgets.builders import (
    as_date,
    button,
    clipped_label,
    column,
    date_edit,
    escaped,
    label,
    row,
    selected_rows,
    set_enabled,
    text_browser,
    tooltip,
)
from ebbscope.ui.widgets.row_model import DISPLAY, FOREGROUND, ICON, TOOLTIP, Index, RowModel
from ebbscope.ui.widgets.theme import Colors, Theme, blended

from .panel import Panel, PanelTable

_TITLES = ("What", "Item", "When")
_WIDEST_TEXTS = ("promoted, icon", "", "noticed 10 min ago")
_RANGE = "range"
_PERIODS = {
    "": "Since the last look",
    "today": "Today",
    "yesterday": "Since yesterday",
    "week": "Last 7 days",
    _RANGE: "From … to …",
}
_ICONS = {
    "removed": "trash",
    "added": "plus",
    "pruned": "scissors",
    "restored": "clock-counter-clockwise",
    "promoted": "arrow-fat-up",
    "demoted": "arrow-fat-down",
    "recalled": "eye",
    "changed": "pencil-simple",
}
_MAX_TEXT_SHOWN = 2_000
_MAX_COUNTS_SHOWN = 3


class _EntryModel(RowModel):
    def __init__(self, theme: Theme, parent: QObject) -> None:
        super().__init__(_TITLES, parent)
        self._theme = theme
        self.entries: Entries | None = None

    def show(self, entries: Entries | None) -> None:
        self.beginResetModel()
        self.entries = entries
        self.endResetModel()

    def count(self) -> int:
        return 0 if self.entries is None else len(self.entries)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if self.entries is None or not index.isValid():
            return None
        if role in (DISPLAY, TOOLTIP):
            entry = self.entries[index.row()]
            note_id(entry.id)
            if index.column() < 2:
                text = one_line(entry.text or entry.id) if index.column() else entry.what
                return text if role == DISPLAY else tooltip(text)
            when = f"{'' if entry.is_dated else 'noticed '}{relative(entry.time, instants.now())}"
            return when if role == DISPLAY else tooltip(f"{entry.when}\n{utc_date_and_time(entry.time)}")
        if role == ICON and index.column() == 0:
            return self._theme.icon(_ICONS[self.entries.saved[index.row()].what], self._theme.colors.muted)
        return QColor(self._theme.colors.muted) if role == FOREGROUND and index.column() > 1 else None


def _entry_html(entry: Entry, why_not: str, colors: Colors) -> str:
    """Words that went are struck out and those that came are bold, so that colour is not the only cue."""
    gone, new = (blended(color, colors.surface, 0.25).name() for color in (colors.bad, colors.good))
    styles = {
        "same": "",
        "removed": f"text-decoration:line-through; background-color:{gone}",
        "added": f"font-weight:bold; background-color:{new}",
    }
    whole = one_line(entry.text if entry.has_new_text else entry.old_text or entry.text, _MAX_TEXT_SHOWN)
    parts = word_diff(entry) or [("removed" if entry.what == "removed" else "same", whole)]
    text = "".join(
        f'<span style="{styles[mark]}">{html.escape(words.rstrip())}</span>{words[len(words.rstrip()) :]}'
        for mark, words in parts
    )
    what = f"{entry.what.capitalize()}{': ' if entry.detail else ''}{one_line(entry.detail)}."
    notes = filter(None, [f"{what} {entry.when}", why_not and f"It cannot be reverted. {why_not}"])
    muted = "".join(f'<p style="margin:6px 0 0 0; color:{colors.muted}">{escaped(note)}</p>' for note in notes)
    return f'<p style="margin:0">{text.replace(chr(10), "<br>")}</p>{muted}'


def _date_edit(name: str, days_ago: int) -> QDateEdit:
    edit = date_edit(name, QDate.currentDate().addDays(-days_ago))
    edit.setMinimumDate(QDate(2000, 1, 1))
    edit.hide()
    return edit


class ActivityPanel(Panel):
    """Lists the agent's changes in a period. Choosing one shows it word by word, and selects its item in the table."""

    key = "activity"
    title = "Activity"

    def __init__(self, tab: TabController, theme: Theme) -> None:
        super().__init__(tab, theme)
        tab.activity.changed.connect(self.badge_changed.emit)

    def build(self) -> None:
        tab, theme = self.tab, self.theme
        self._is_redrawing = False
        self._shown_html = ""
        self.model = _EntryModel(theme, self)
        self.table = PanelTable("Activity", theme)
        self.table.setModel(self.model)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        header = self.table.horizontalHeader()
        for section, widest in enumerate(_WIDEST_TEXTS):
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(widest) + 14)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.change = text_browser("The selected change", margin=8)
        self.period = QComboBox()
        self.period.setAccessibleName("Period")
        for name, title in _PERIODS.items():
            self.period.addItem(title, name)
        self.first_day, self.last_day = _date_edit("First day", 7), _date_edit("Last day", 0)
        self.summary = clipped_label(role="muted")
        self.seen, self.revert = button("Mark as seen", "link"), button("Revert…")
        self.seen.setToolTip("Empty this list, as closing the store does. The other periods still have its changes.")
        choice = label(self.title, "title"), self.period, self.first_day, self.last_day
        head = row(*choice, self.summary, self.seen, self.revert, margins=(12, 4, 8, 4), stretch={self.summary: 1})
        body = row(self.table, self.change, spacing=0, stretch={self.table: 3, self.change: 2})
        self.setLayout(column(head, body))
        self.main_control = self.table
        self.seen.clicked.connect(tab.activity.mark_seen)
        self.revert.clicked.connect(lambda: tab.activity.revert(selected_rows(self.table)))
        for changed in (self.period.currentIndexChanged, self.first_day.dateChanged, self.last_day.dateChanged):
            changed.connect(self._choose_period)
        self.table.selectionModel().selectionChanged.connect(lambda: self._go_to(self.table.currentIndex()))
        self.table.selectionModel().selectionChanged.connect(self._show_change)
        self.table.clicked.connect(self._go_to)
        tab.activity.changed.connect(self._show)
        tab.changed.connect(self._show_change)
        self._show()

    @property
    def badge(self) -> str:
        entries = self.tab.activity.entries
        return "" if entries is None else f"{entries.unseen:,}"

    def _choose_period(self) -> None:
        name = self.period.currentData()
        for edit in (self.first_day, self.last_day):
            edit.setVisible(name == _RANGE)
        first, last = sorted((self.first_day.date(), self.last_day.date()))
        days = Period(start_of_day(as_date(first)), start_of_day(as_date(last.addDays(1))))
        self.tab.activity.choose(days if name == _RANGE else named_period(name, instants.now()) or Period())

    def _go_to(self, index: Index) -> None:
        """Qt makes the first row current as soon as the list gets the focus, so only a selected row counts."""
        if self.table.selectionModel().isSelected(index) and not self._is_redrawing:
            self.tab.activity.go_to(index.row())

    def _show_change(self) -> None:
        entries, selected = self.model.entries, selected_rows(self.table)
        if entries is not self.tab.activity.entries:
            return
        why_not = self.tab.activity.why_not_revert(selected)
        set_enabled(self.revert, why_not, "Preview the reverse of the selected changes.")
        self.change.setVisible(bool(entries))
        if entries and len(selected) == 1:
            shown = _entry_html(entries[selected[0]], why_not, self.theme.colors)
        else:
            hint = f"{len(selected):,} changes are selected." if selected else "Select a change to see it or revert it."
            shown = (
                f'<p style="color:{self.theme.colors.muted}">{hint} {escaped(entries.caveat if entries else "")}</p>'
            )
        if shown != self._shown_html:
            self._shown_html = shown
            self.change.setHtml(shown)

    def _select_again(self, entries: Entries, numbers: set[int]) -> None:
        places = [place for place, saved in enumerate(entries.saved) if saved.number in numbers] if numbers else []
        runs: list[list[int]] = []
        for place in places:
            if runs and runs[-1][1] == place - 1:
                runs[-1][1] = place
            else:
                runs.append([place, place])
        selection = QItemSelection()
        for first, last in runs:
            selection.select(self.model.index(first, 0), self.model.index(last, len(_TITLES) - 1))
        if places:
            self.table.setCurrentIndex(self.model.index(places[0], 0))
            self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _show(self) -> None:
        activity, top = self.tab.activity, self.table.verticalScrollBar().value()
        entries, earlier = activity.entries, self.model.entries
        numbers = {earlier.saved[place].number for place in selected_rows(self.table)} if earlier else set()
        self._is_redrawing = True
        self.model.show(entries)
        if entries:
            self._select_again(entries, numbers)
        self.table.verticalScrollBar().setValue(top)
        self._is_redrawing = False
        self.seen.setVisible(bool(entries) and activity.period.since is None)
        self._show_change()
        if entries is None:
            self.table.message = activity.error_text or "Looking for changes…"
            self.summary.setText("")
            return
        advice = "Choose a period to see earlier changes." if entries.period.since is None else entries.caveat
        self.table.message = f"Nothing has changed since {date_and_time(entries.since)}. {advice}"
        if entries.period.until != instants.NEVER:
            self.table.message = f"Nothing changed on those days. {advice}"
        counts = " · ".join(f"{count:,} {what}" for what, count in entries.counts.items())
        has_room = len(entries.counts) <= _MAX_COUNTS_SHOWN and self.period.currentData() != _RANGE
        self.summary.setText(counts if has_room else counted(sum(entries.counts.values()), "change"))
        self.summary.setToolTip(tooltip(f"Since {date_and_time(entries.since)}: {counts or 'no changes'}"))

    def showEvent(self, event: QShowEvent) -> None:
        self.tab.activity.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.tab.activity.watch(False)
