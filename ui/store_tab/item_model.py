"""The model of the table of items. The text of a cell is made only when it is asked for."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.columns import (
    CONTENT,
    NEXT,
    STATUS,
    STRENGTH,
    TAGS,
    TEXT,
    TIME_DEPENDENT,
    Column,
    cell_text,
    columns_of,
    instants_of,
    next_texts,
)
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.models.core.instants import EARLIEST, LATEST
from ebbscope.models.core.prompt_budget import NEVER_SEEN, NEXT_PROMPT
from ebbscope.models.core.wording import NOTHING, local_and_utc, one_line
from ebbscope.ui.widgets.builders import LEFT, RIGHT, tooltip
from ebbscope.ui.widgets.row_model import ALIGNMENT, DISPLAY, ROOT, TOOLTIP, Index
from ebbscope.ui.widgets.theme import Theme

_DESCRIPTION = Qt.ItemDataRole.AccessibleDescriptionRole.value
_LEADING = (STRENGTH, TEXT)
_MAX_CACHED = 5000
_BATCH_SIZE = 20


class ItemModel(QAbstractTableModel):
    """Presents a `ViewResult` to Qt, without copying its rows."""

    def __init__(self, tab: TabController, theme: Theme, parent: QObject) -> None:
        super().__init__(parent)
        self._tab = tab
        self._theme = theme
        self.result: ViewResult | None = None
        self.columns: tuple[Column, ...] = ()
        self._count = 0
        self._cells: dict[tuple[int, str], str] = {}

    def show(self, result: ViewResult) -> None:
        """Switches to a new result.

        Rows are added and removed at the end only, so that the view keeps its scroll position and column widths.
        """
        columns = columns_of(self._tab.session.format, result.snapshot, result.tags.count > 0)
        count = len(result.order)
        if [column.key for column in columns] != [column.key for column in self.columns]:
            self.beginResetModel()
            self.result, self.columns, self._count, self._cells = result, columns, count, {}
            self.endResetModel()
            return
        if count < self._count:
            self.beginRemoveRows(ROOT, count, self._count - 1)
            self._count = count
            self.endRemoveRows()
        self.result, self.columns, self._cells = result, columns, {}
        if self._count:
            self.dataChanged.emit(self.index(0, 0), self.index(self._count - 1, len(columns) - 1))
        if count > self._count:
            self.beginInsertRows(ROOT, self._count, count - 1)
            self._count = count
            self.endInsertRows()

    def move_clock(self, result: ViewResult) -> list[int]:
        """Switches to a result that differs only in its time. Returns the columns whose text may have changed."""
        keys = {*TIME_DEPENDENT, *result.moment.fields, *(self.result.moment.fields if self.result else ())}
        self.result, self._cells = result, {}
        keys |= {key for key, field in result.snapshot.fields.items() if field.times is not None}
        return [section for section, column in enumerate(self.columns) if column.key in keys]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, ALIGNMENT) or orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == ALIGNMENT:
            return self.alignment(section)
        # Not Qt's indicator, which points the other way on Linux.
        result, column = self.result, self.columns[section]
        return column.title + (
            f" {'▾' if result.options.descending else '▴'}" if result and result.sorted_by == column.key else ""
        )

    def alignment(self, section: int) -> Qt.AlignmentFlag:
        return RIGHT if self.columns[section].is_numeric and self.columns[section].key != STRENGTH else LEFT

    def _text(self, result: ViewResult, place: int, key: str) -> str:
        row = int(result.order[place])
        if key == TEXT:
            return self._tab.labels.text(result.snapshot, row)
        if key == CONTENT:
            return self._tab.bodies.text(result.snapshot, row)
        if (row, key) not in self._cells:
            if len(self._cells) > _MAX_CACHED:
                self._cells.clear()
            if key == NEXT:
                rows = result.order[place : place + _BATCH_SIZE]
                texts = zip(rows.tolist(), next_texts(result.snapshot, result.moment, rows), strict=True)
                self._cells |= {(each, NEXT): text for each, text in texts}
            elif key == TAGS:
                self._cells[row, key] = one_line(result.tags.text(row)) or NOTHING
            else:
                self._cells[row, key] = cell_text(result.snapshot, result.moment, key, row)
        return self._cells[row, key]

    def cell(self, place: int, key: str) -> tuple[str, str]:
        """Returns a cell's text and colour."""
        result, colors = self.result, self._theme.colors
        assert result is not None
        row = int(result.order[place])
        if key == STATUS and (choice := self._tab.review.choices.get(int(result.snapshot.keys[row]))):
            return f"→ {choice.action}", colors.bad if choice.action == "prune" else colors.accent
        if key == NEXT_PROMPT:
            mark = self._text(result, place, key)
            return mark, colors.good if mark == "enters" else colors.bad if mark in NEVER_SEEN else colors.muted
        is_due = key == NEXT and any(due[row] for due in result.moment.due.values())
        normal = colors.text if key in _LEADING else colors.muted
        return self._text(result, place, key), colors.warn if is_due else normal

    def is_selected(self, place: int) -> bool:
        result, view = self.result, self._tab.view
        # While rows are being removed, the marks already belong to the next result.
        return result is not None and result is view.listed and bool(view.marked[result.order[place]])

    def _tooltip(self, result: ViewResult, place: int, key: str) -> str:
        rows = result.order[place : place + 1]
        if key in (TEXT, CONTENT, TAGS):
            lead = "Pinned: " if key == TEXT and result.snapshot.pinned[rows[0]] else ""
            return lead + self.cell(place, key)[0]
        times = instants_of(result.snapshot, result.moment, key, rows)
        return local_and_utc(int(times[0])) if times is not None and EARLIEST < times[0] <= LATEST else ""

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        """Only tooltips and screen readers ask for this, since `paint_items` draws the table."""
        if self.result is None or not index.isValid():
            return None
        place, key = index.row(), self.columns[index.column()].key
        if role == DISPLAY:
            return self.cell(place, key)[0]
        if role == TOOLTIP:
            return tooltip(self._tooltip(self.result, place, key)) or None
        return "selected" if role == _DESCRIPTION and self.is_selected(place) else None
