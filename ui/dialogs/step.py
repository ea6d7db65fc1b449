"""One step of the history: what it did to each item, and the undo or redo of all of them or of some."""

import shlex
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from ebbscope.app.services.step_items import StepItem, StepListing
from ebbscope.app.window.actions.action_runner import ActionRunner
from ebbscope.models.core.wording import counted, date_and_time, one_line, paragraphs_in_line
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row, selected_rows, style_table, tooltip
from ebbscope.ui.widgets.row_model import DISPLAY, FOREGROUND, TOOLTIP, Index, RowModel
from ebbscope.ui.widgets.theme import Theme

_MAX_SHOWN_LENGTH = 1_000


class _ItemModel(RowModel):
    def __init__(self, items: list[StepItem], theme: Theme, parent: QObject) -> None:
        super().__init__(("Item", "What happened", "Now"), parent)
        self._items = items
        self._theme = theme

    def count(self) -> int:
        return len(self._items)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        item = self._items[index.row()]
        if role in (DISPLAY, TOOLTIP):
            cells = item.text or item.id, item.what_happened, "applied" if item.in_effect else "undone"
            text = paragraphs_in_line(cells[index.column()], _MAX_SHOWN_LENGTH)
            return text if role == DISPLAY else tooltip(text)
        return QColor(self._theme.colors.muted) if role == FOREGROUND and not item.in_effect else None


class StepDialog(Dialog):
    """Its buttons work on the selected items, or on the whole step while none is selected."""

    def __init__(self, parent: QWidget, theme: Theme, actions: ActionRunner, listing: StepListing) -> None:
        self._step, self._items = step, items = listing
        title = f"Step {step.number}: {step.title}"
        super().__init__(parent.window(), title)
        self.table = QTableView()
        self.table.setObjectName("step")
        self.table.setAccessibleName("The items of this step")
        self.table.setModel(_ItemModel(items, theme, self))
        style_table(self.table, row_padding=8)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(2, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(2, self.fontMetrics().horizontalAdvance("undone") + 30)
        self._can_be_split = step.size > 1 and not step.is_unfinished
        notes = [f"{date_and_time(step.at)} · {step.outcome}."]
        if self._can_be_split:
            notes.append("Select items to undo or redo only those.")
        if step.size > len(items):
            command = f"ebbscope history {one_line(shlex.quote(step.owner or 'STORE'))} --step {step.number}"
            notes.append(f"The first {len(items):,} are listed. `{command}` has all.")
        self.whole_line = label(wrap=True)
        self.undo, self.redo, close = button("Undo"), button("Redo"), button("Close")
        close.setDefault(True)
        parts = label(title, "title"), label(" ".join(notes), "muted", wrap=True), self.table, self.whole_line
        self.setLayout(column(*parts, row(self.undo, self.redo, None, close), margins=(16, 14, 16, 14), spacing=8))
        self.resize_within_parent(900, 520)
        self.undo.clicked.connect(lambda: actions.undo(step.number, step.owner, self._chosen(in_effect=True)))
        self.redo.clicked.connect(lambda: actions.redo(step.number, step.owner, self._chosen(in_effect=False)))
        for each in (self.undo, self.redo, close):
            each.clicked.connect(self.accept)
        self.undo.setVisible(bool(step.in_effect))
        self.redo.setVisible(step.can_be_redone)
        self.table.selectionModel().selectionChanged.connect(self._name_buttons)
        self.table.selectionModel().currentRowChanged.connect(self._show_whole_line)
        self._name_buttons()

    def _show_whole_line(self, index: Index) -> None:
        self.whole_line.setText(one_line(self._items[index.row()].what_happened, _MAX_SHOWN_LENGTH))

    def _chosen(self, in_effect: bool) -> set[int] | None:
        """The selected items that are in that state. None stands for the whole step."""
        selected = selected_rows(self.table)
        if not selected or not self._can_be_split:
            return None
        return {place for place in selected if self._items[place].in_effect == in_effect}

    def _name_buttons(self) -> None:
        whole = "the rest of this step" if 0 < self._step.in_effect < self._step.size else "this step"
        for offered, verb, in_effect in ((self.undo, "Undo", True), (self.redo, "Redo", False)):
            chosen = self._chosen(in_effect)
            offered.setText(f"{verb} {whole if chosen is None else counted(len(chosen), 'selected item')}")
            offered.setEnabled(chosen is None or bool(chosen))
