"""The items whose forecast a what-if changes, with both dates."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView

from ..app.window.forecasting import Result
from ..app.window.labels import Labels
from .row_table import RowTable
from .theme import Theme
from .widgets import tooltip

_Index = QModelIndex | QPersistentModelIndex
_TITLES = ("Text", "Real", "What if")
_DISPLAY, _TOOLTIP = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.ToolTipRole)
_ROOT = QModelIndex()


class _Differences(QAbstractTableModel):
    def __init__(self, labels: Labels, parent: QObject) -> None:
        super().__init__(parent)
        self._labels = labels
        self.result: Result | None = None

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.result.comparison.differing) if self.result and not parent.isValid() else 0

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        return _TITLES[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if self.result is None or role not in (_DISPLAY, _TOOLTIP):
            return None
        (snapshot, *_), _, comparison = self.result
        row, side = int(comparison.differing[index.row()]), index.column() - 1
        text = self._labels.text(snapshot, row) if side < 0 else comparison.sides[side].fate(row)
        return text if role == _DISPLAY else tooltip(text)


class DifferenceTable(RowTable):
    chosen = Signal(int)
    """A row of the snapshot."""

    def __init__(self, labels: Labels, theme: Theme) -> None:
        super().__init__("Differences", theme)
        self.items = _Differences(labels, self)
        self.setModel(self.items)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("promote 28 May 2028") + 12)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionsClickable(False)
        labels.arrived.connect(self.viewport().update)

    def show_result(self, result: Result | None) -> None:
        top = self.verticalScrollBar().value()
        self.items.beginResetModel()
        self.items.result = result
        self.items.endResetModel()
        self.updateGeometries()
        self.verticalScrollBar().setValue(top)

    @property
    def empty_message(self) -> str:
        return "" if self.items.rowCount() else "No item differs. Change a value on the left."

    def currentChanged(self, current: _Index, previous: _Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.items.result:
            self.chosen.emit(int(self.items.result.comparison.differing[current.row()]))
