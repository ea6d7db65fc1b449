"""The list of findings, in groups that expand and collapse. Only the visible lines are drawn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from ebbscope.models.core.wording import one_line
from ebbscope.models.findings.dismissals import Entry
from ebbscope.models.findings.results import FindingGroup
from ebbscope.ui.widgets.builders import style_table, tooltip
from ebbscope.ui.widgets.row_model import BACKGROUND, DISPLAY, FONT, FOREGROUND, ICON, TOOLTIP, Index, RowModel
from ebbscope.ui.widgets.row_table import RowTable
from ebbscope.ui.widgets.theme import Theme

_SPOKEN = Qt.ItemDataRole.AccessibleTextRole.value
_MAX_EXPANDED_AT_FIRST = 5
_SEVERITIES = {"danger": ("warning-octagon", "Danger"), "warn": ("warning", "Warning"), "info": ("info", "Note")}


class Line(NamedTuple):
    """One line of the list: a finding, or the heading of a group."""

    group: FindingGroup
    entry: Entry | None = None
    """None on a heading."""

    @property
    def entries(self) -> Sequence[Entry]:
        return [self.entry] if self.entry else self.group.entries

    @property
    def identity(self) -> tuple[str, ...]:
        finding = self.entry.finding if self.entry else None
        return (self.group.code, finding.subject, finding.title) if finding else (self.group.code,)


class _LineModel(RowModel):
    def __init__(self, theme: Theme, parent: RowTable) -> None:
        super().__init__(("", ""), parent)
        self._theme = theme
        self.lines: list[Line] = []
        self.expanded: dict[str, bool] = {}
        self.chosen = -1

    def count(self) -> int:
        return len(self.lines)

    def is_expanded(self, group: FindingGroup) -> bool:
        return self.expanded.setdefault(group.code, len(group.entries) <= _MAX_EXPANDED_AT_FIRST)

    def _heading(self, group: FindingGroup, column: int, role: int) -> Any:
        colors, (icon, severity), is_expanded = self._theme.colors, _SEVERITIES[group.severity], self.is_expanded(group)
        if role == DISPLAY:
            return f"{group.title} ({len(group.entries):,})" if column else None
        if role == _SPOKEN:
            return f"{severity}: {group.title}, {len(group.entries):,}, {'expanded' if is_expanded else 'collapsed'}"
        if role == ICON and column == 0:
            return self._theme.icon("caret-down" if is_expanded else "caret-right", colors.muted)
        if role == ICON and column == 1:
            color = {"danger": colors.bad, "warn": colors.warn, "info": colors.accent}[group.severity]
            return self._theme.icon(icon, color)
        if role == FONT:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        (group, entry), colors = self.lines[index.row()], self._theme.colors
        if role == BACKGROUND:
            return QColor(colors.selected) if index.row() == self.chosen else None
        if entry is None:
            return self._heading(group, index.column(), role)
        if role == FOREGROUND:
            return QColor(colors.muted) if entry.is_dismissed else None
        if index.column() == 1 and role in (DISPLAY, _SPOKEN, TOOLTIP):
            text = ("Dismissed: " if entry.is_dismissed else "") + one_line(entry.finding.title)
            return tooltip(text) if role == TOOLTIP else text
        return None


class FindingList(RowTable):
    """Left, Right and Space collapse or expand a group. Keys that the list does not use go to the panel."""

    chosen = Signal()
    """The user has moved to a line."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("Findings", theme)
        self._model = _LineModel(theme, self)
        self._groups: Sequence[FindingGroup] = ()
        self.setModel(self._model)
        style_table(self, row_padding=9)
        self.setWordWrap(True)
        self.verticalScrollBar().valueChanged.connect(self._fit_rows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.horizontalHeader()
        header.hide()
        header.setMinimumSectionSize(10)
        header.resizeSection(0, 24)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)

    @property
    def lines(self) -> Sequence[Line]:
        return self._model.lines

    @property
    def line(self) -> Line | None:
        return self.lines[self._model.chosen] if self._model.chosen >= 0 else None

    def show_groups(self, groups: Sequence[FindingGroup]) -> None:
        """Replaces the lines. The chosen line stays chosen, or else the line that has taken its place."""
        model, earlier, scrolled = self._model, self.line, self.verticalScrollBar().value()
        place, self._groups = model.chosen, groups
        model.beginResetModel()
        model.chosen, model.lines = -1, []
        for group in groups:
            entries = group.entries if model.is_expanded(group) else ()
            model.lines += [Line(group), *(Line(group, entry) for entry in entries)]
        model.endResetModel()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self._fit_rows()
        if earlier and self.lines:
            same = [at for at, line in enumerate(self.lines) if line.identity == earlier.identity]
            self._go_to(min(same, key=lambda at: abs(at - place), default=min(place, len(self.lines) - 1)))
        elif self.lines:
            self._go_to(0)

    def _fit_rows(self) -> None:
        """Makes the lines near those in sight as tall as their wrapped titles. There may be too many to measure all."""
        least, top = self.verticalHeader().defaultSectionSize(), max(self.rowAt(0), 0)
        for place in range(top, min(top + 2 * (self.height() // least + 1), len(self.lines))):
            self.setRowHeight(place, max(least, self.sizeHintForRow(place) + 4))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def _go_to(self, place: int) -> None:
        self._model.chosen = place
        self.setCurrentIndex(self._model.index(place, 1))
        self.viewport().update()

    def choose(self, place: int) -> None:
        if 0 <= place < len(self.lines):
            self._go_to(place)
            self.chosen.emit()

    def _set_expanded(self, group: FindingGroup, is_expanded: bool) -> None:
        self._model.expanded[group.code] = is_expanded
        self.choose(next(place for place, line in enumerate(self.lines) if line.group is group))
        self.show_groups(self._groups)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.rowAt(int(event.position().y()))
        if event.button() == Qt.MouseButton.LeftButton and place >= 0:
            group, entry = self.lines[place]
            if entry is None and (place == self._model.chosen or self.columnAt(int(event.position().x())) == 0):
                self._set_expanded(group, not self._model.is_expanded(group))
            else:
                self.choose(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, line, place, keys = event.key(), self.line, self._model.chosen, Qt.Key
        page = max(1, self.viewport().height() // self.verticalHeader().defaultSectionSize() - 1)
        moves: dict[int, int] = {keys.Key_Up: -1, keys.Key_Down: 1, keys.Key_PageUp: -page, keys.Key_PageDown: page}
        moves |= {keys.Key_Home: -len(self.lines), keys.Key_End: len(self.lines)}
        if key in moves:
            self.choose(max(0, min(place + moves[key], len(self.lines) - 1)))
        elif line and key in (keys.Key_Left, keys.Key_Right):
            self._set_expanded(line.group, key == keys.Key_Right)
        elif line and key == keys.Key_Space:
            self._set_expanded(line.group, not self._model.is_expanded(line.group))
        else:
            event.ignore()
