"""The model of a preview's table."""

import bisect
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont

from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.plan import Plan, describe
from ebbscope.models.core.wording import one_line, paragraphs_in_line
from ebbscope.ui.widgets.builders import tooltip
from ebbscope.ui.widgets.row_model import BACKGROUND, DISPLAY, FONT, FOREGROUND, ICON, TOOLTIP, Index, RowModel
from ebbscope.ui.widgets.theme import Theme

TITLES = ("Item", "Before", "After", "Why")
_MAX_MEASURED_ROWS = 150
_CHECK = Qt.ItemDataRole.CheckStateRole.value


class PreviewModel(RowModel):
    """A plan as rows to tick: a heading for each group, then its changes.

    A change is computed only when its row is shown, so a large plan opens quickly.
    """

    ticks_changed = Signal()

    def __init__(self, plan: Plan, ticked: Mask, theme: Theme, parent: QObject) -> None:
        super().__init__(TITLES, parent)
        self.plan = plan
        self.ticked = ticked
        self._theme = theme
        self.fits_rows = len(plan) <= _MAX_MEASURED_ROWS
        """Measuring a row computes its change, so only a small plan gets rows as tall as their text."""
        self._separator = "\n" if self.fits_rows else ", "
        self._runs = plan.runs()
        self.heading_rows = [start + place for place, (_, start, _) in enumerate(self._runs)]
        self._cells = lru_cache(500)(self._describe)

    def _flags_of(self, index: int) -> str:
        return ", and ".join(title for title, flagged in self.plan.flagged if flagged[index])

    def _describe(self, index: int) -> tuple[str, ...]:
        change = self.plan[index]
        flags = self._flags_of(index)
        return (
            paragraphs_in_line(change.text or change.id),
            describe(change.before, self._separator),
            describe(change.after, self._separator),
            one_line(f"{change.reason} Note that this is an item {flags}." if flags else change.reason, 600),
        )

    def _locate(self, row: int) -> tuple[int, slice, bool]:
        """Returns the row's group, the changes that it stands for, and whether it is the group's heading."""
        run = bisect.bisect_right(self.heading_rows, row) - 1
        is_heading = row == self.heading_rows[run]
        return run, slice(*self._runs[run][1:]) if is_heading else slice(row - run - 1, row - run), is_heading

    def count(self) -> int:
        return len(self.plan) + len(self._runs)

    def flags(self, index: Index) -> Qt.ItemFlag:
        tickable = Qt.ItemFlag.ItemIsUserCheckable if index.column() == 0 else Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | tickable if index.isValid() else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if not index.isValid():
            return None
        run, changes, is_heading = self._locate(index.row())
        if role == _CHECK and index.column() == 0:
            ticks = self.ticked[changes]
            if ticks.all():
                return Qt.CheckState.Checked
            return Qt.CheckState.PartiallyChecked if ticks.any() else Qt.CheckState.Unchecked
        if is_heading:
            return self._heading(run, role) if index.column() == 0 else None
        if role in (DISPLAY, TOOLTIP):
            text = self._cells(changes.start)[index.column()]
            return text if role == DISPLAY else tooltip(text)
        if role == ICON and index.column() == 0 and self._flags_of(changes.start):
            return self._theme.icon("warning", self._theme.colors.warn)
        if role == FOREGROUND and not self.ticked[changes.start]:
            return QColor(self._theme.colors.disabled)
        return None

    def _heading(self, run: int, role: int) -> Any:
        (group, start, end), colors = self._runs[run], self._theme.colors
        if role == DISPLAY:
            return f"{one_line(group.title)} ({end - start:,})"
        if role == BACKGROUND:
            return QColor(colors.bad_ground if group.deletes else colors.window)
        if role == FONT:
            font = QFont()
            font.setBold(True)
            return font
        return self._theme.icon("trash", colors.bad) if role == ICON and group.deletes else None

    def untick(self, keys: Ints) -> None:
        self.ticked &= ~np.isin(self.plan.keys, keys)
        self.ticks_changed.emit()

    def toggle(self, row: int) -> None:
        changes = self._locate(row)[1]
        self.ticked[changes] = not np.all(self.ticked[changes])
        self.ticks_changed.emit()
