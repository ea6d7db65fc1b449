"""The table of items. The selection is a mask in the view state: Qt's own takes seconds for a million rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QPoint, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.columns import STRENGTH, TEXT, Column
from ebbscope.app.window.table.view_result import ViewOptions, ViewResult
from ebbscope.models.formats.common.interface import ACTIONS
from ebbscope.ui.widgets.row_table import RowTable
from ebbscope.ui.widgets.theme import Theme

from .item_model import ItemModel
from .item_painter import paint_items

_MIN_TEXT_WIDTH = 270
_Modifier = Qt.KeyboardModifier
_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Home, Qt.Key.Key_End)


class ItemTable(RowTable):
    """Shows the rows of the current view, and turns clicks and keys into selections and sort orders."""

    def __init__(self, tab: TabController, theme: Theme, commands: Mapping[str, QAction]) -> None:
        super().__init__("Items", theme)
        self._tab = tab
        self._view = tab.view
        self._anchor = 0
        self._widths: list[int] = []
        self._is_selecting = False
        self.chosen_columns: dict[str, bool] = {}
        self.items = ItemModel(tab, theme, self)
        self.setModel(self.items)
        self._text_section = int(bool(tab.session.format.strength_name))
        self.setAutoScroll(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions([commands[name] for name in (*ACTIONS, "pin", "unpin", "edit", "copy-rows")])
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self.show_column_menu)
        header.sectionClicked.connect(self._sort_by)
        self._view.result_changed.connect(self._show)
        self._view.first_matches_changed.connect(self._show_listed)
        self._view.selected.connect(self._follow_selection)
        tab.review.changed.connect(self.viewport().update)
        tab.labels.arrived.connect(self.viewport().update)
        tab.bodies.arrived.connect(self.viewport().update)
        tab.live.changed.connect(lambda: self.items.rowCount() or self.viewport().update())

    def paint_rows(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for area in event.region():  # type: ignore[attr-defined]  # the stubs lack its iterator
                painter.setClipRect(area)
                paint_items(painter, area, self, self.items, self._theme)
            if self._view.first_matches and self.items.rowCount():
                painter.setClipping(False)
                self._paint_unfinished(painter)

    def _paint_unfinished(self, painter: QPainter) -> None:
        """It covers the last row, since a banner would move every row when it comes and goes."""
        strip = self.viewport().rect()
        strip.setTop(strip.bottom() - self.rowHeight(0) - 4)
        painter.fillRect(strip, QColor(self._theme.colors.warn_ground))
        painter.setPen(QColor(self._theme.colors.text))
        painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, "Searching… These are only the matches so far.")

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if self._view.first_matches:  # Qt has moved the strip with the rows
            self.viewport().update()

    def _place_of(self, row: int | None) -> int | None:
        return self.items.result.place_of(row) if self.items.result else None

    def _show_listed(self) -> None:
        if listed := self._view.listed:
            self._show(listed)

    def _show(self, result: ViewResult) -> None:
        earlier, columns, top = self.items.result, self.items.columns, self.verticalScrollBar().value()
        if (
            earlier
            and result.options.scrubbing
            and earlier.order is result.order
            and _row_options(earlier) == _row_options(result)
        ):
            for section in self.items.move_clock(result):
                self.viewport().update(
                    self.columnViewportPosition(section), 0, self.columnWidth(section), self.height()
                )
            return
        self.items.show(result)
        if [column.key for column in columns] != [column.key for column in self.items.columns]:
            self._size_columns()
        elif columns != self.items.columns:
            self._fit_columns()
        self.horizontalHeader().viewport().update()
        current = self._place_of(self._view.current)
        if current is not None:
            self._put_cursor(current)
        if earlier and _row_options(earlier) != _row_options(result):
            self._anchor = current or 0
            self.scrollTo(self.items.index(current or 0, 0), QTableView.ScrollHint.PositionAtCenter)
        elif earlier and result.moved is not None and 0 < top < len(earlier.order):
            # After a reload, the item that was at the top stays there.
            place = self._place_of(int(result.moved[earlier.order[top]]))
            self.updateGeometries()
            self.verticalScrollBar().setValue(top if place is None else place)
        self.viewport().update()

    def _put_cursor(self, place: int) -> None:
        self.selectionModel().setCurrentIndex(
            self.items.index(place, self._text_section), QItemSelectionModel.SelectionFlag.NoUpdate
        )

    def _follow_selection(self) -> None:
        if not self._is_selecting and (place := self._place_of(self._view.current)) is not None:
            self._anchor = place
            self._put_cursor(place)
            if not self.viewport().rect().contains(self.visualRect(self.currentIndex())):
                self.scrollTo(self.items.index(place, 0), QTableView.ScrollHint.PositionAtCenter)
        self.viewport().update()

    def _choose(self, place: int, modifiers: Qt.KeyboardModifier) -> None:
        if self.items.result is None or not 0 <= place < self.items.rowCount():
            return
        if self._view.first_matches:  # a range would lack the matches that are still to come
            modifiers &= ~_Modifier.ShiftModifier
        order, adds = self.items.result.order, bool(modifiers & _Modifier.ControlModifier)
        self._put_cursor(place)
        self.scrollTo(self.items.index(place, 0))
        self._is_selecting = True
        if not modifiers & _Modifier.ShiftModifier:
            self._anchor = place
        if adds and not modifiers & _Modifier.ShiftModifier:
            self._view.toggle(int(order[place]))
        else:
            self._view.select(order[min(place, self._anchor) : max(place, self._anchor) + 1], int(order[place]), adds)
        self._is_selecting = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place, result = self.rowAt(int(event.position().y())), self.items.result
        if place < 0 or result is None:
            self._view.select_none()
        elif event.button() == Qt.MouseButton.LeftButton:
            self._choose(place, event.modifiers())
        elif not self._view.marked[result.order[place]]:
            self._choose(place, _Modifier.NoModifier)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.rowAt(int(event.position().y()))
        if event.buttons() & Qt.MouseButton.LeftButton and place != self.currentIndex().row():
            self._choose(place, event.modifiers() | _Modifier.ShiftModifier)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers, place = event.key(), event.modifiers(), self.currentIndex().row()
        if key == Qt.Key.Key_Space:
            self._choose(max(place, 0), _Modifier.ControlModifier)
        elif key in _MOVES and (count := self.items.rowCount()):
            page = max(1, self.viewport().height() // self.rowHeight(0) - 1)
            steps = dict(zip(_MOVES, (-1, 1, -page, page, -count, count), strict=True))
            only_cursor = modifiers & _Modifier.ControlModifier and not modifiers & _Modifier.ShiftModifier
            starts_here = key == Qt.Key.Key_Down and self._view.current is None and not only_cursor
            place = min(max(place + (0 if starts_here else steps[Qt.Key(key)]), 0), count - 1)
            if only_cursor:
                self._put_cursor(place)
                self.scrollTo(self.items.index(place, 0))
            else:
                self._choose(place, modifiers)
        else:
            event.ignore()  # Qt's type-ahead search would fetch the text of every row

    def _sort_by(self, section: int) -> None:
        column, options = self.items.columns[section], self._view.options
        self._view.update(
            sort=column.key,
            descending=not options.descending if options.sort == column.key else column.starts_descending,
        )

    def _size_columns(self) -> None:
        header, width = self.horizontalHeader(), self.fontMetrics().horizontalAdvance
        self._widths = [max(width(column.typical) + 18, width(column.title) + 30) for column in self.items.columns]
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for section, pixels in enumerate(self._widths):
            header.resizeSection(section, pixels)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Hides the last columns until the text has enough room, except those that the user has asked for."""
        room, columns = self.width() - _MIN_TEXT_WIDTH, list(enumerate(self.items.columns[: len(self._widths)]))
        for section, column in sorted(columns, key=lambda pair: not self.chosen_columns.get(pair[1].key)):
            chosen = True if column.key in (STRENGTH, TEXT) else self.chosen_columns.get(column.key)
            if column.key != TEXT and (column.shown_by_default if chosen is None else chosen):
                self._widths[section] = self.columnWidth(section) or self._widths[section]  # 0 while hidden
                room -= self._widths[section]
            self.setColumnHidden(section, not (column.shown_by_default and room >= 0 if chosen is None else chosen))
        # With many chosen columns the table scrolls sideways, and the text keeps some room.
        if columns:
            others = sum(self.columnWidth(section) for section, column in columns if column.key != TEXT)
            is_crowded, modes = self.width() - others < _MIN_TEXT_WIDTH // 2, QHeaderView.ResizeMode
            self.horizontalHeader().setSectionResizeMode(
                self._text_section, modes.Fixed if is_crowded else modes.Stretch
            )
            if is_crowded:
                self.setColumnWidth(self._text_section, _MIN_TEXT_WIDTH // 2)

    @property
    def shown_columns(self) -> list[Column]:
        return [column for section, column in enumerate(self.items.columns) if not self.isColumnHidden(section)]

    def show_column_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for section, column in enumerate(self.items.columns):
            if column.key not in (STRENGTH, TEXT):
                action = menu.addAction(
                    column.title, partial(self._choose_column, column.key, self.isColumnHidden(section))
                )
                action.setCheckable(True)
                action.setChecked(not self.isColumnHidden(section))
        menu.popup(self.horizontalHeader().mapToGlobal(position))

    def _choose_column(self, key: str, shown: bool) -> None:
        self.chosen_columns[key] = shown
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    @property
    def empty_message(self) -> str:
        result = self.items.result
        if result is None:
            return "" if self._tab.live.error_text else "Loading…"
        if len(result.order):
            return ""
        if self._view.first_matches:
            return "Searching…"
        if result.options.query.strip():
            return f"Nothing in “{result.view.title}” matches the search. Try fewer words, or another view."
        return (
            "Nothing here had been recorded by then."
            if result.moment.is_replay and result.view.count_shown == 0
            else result.view.when_empty
        )


def _row_options(result: ViewResult) -> ViewOptions:
    """Returns the options without the time, which leaves those that choose the rows and their order."""
    return replace(result.options, at=None, scrubbing=False)
