"""The views with their counts, the tools, and the history of applied steps."""

from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.app.window.table.views import ALL
from ebbscope.models.changes.steps import History
from ebbscope.models.core.wording import NOTHING, day_and_month, local_and_utc, one_line, with_capital
from ebbscope.ui.panels.panel import Panel
from ebbscope.ui.widgets.builders import LEFT, RIGHT, column, tooltip
from ebbscope.ui.widgets.row_model import Index
from ebbscope.ui.widgets.theme import Theme

_KEY, _COUNT, _CAPTION = (Qt.ItemDataRole.UserRole + offset for offset in range(3))
_MAX_STEPS = 200


class _EntryPainter(QStyledItemDelegate):
    """Draws an entry with its count and caption. An entry without a key is drawn as a heading."""

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line = option.fontMetrics.height()
        return QSize(100, 2 * line + 6 if index.data(_CAPTION) else line + (14 if index.data(_KEY) is None else 8))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, area, font = self._theme.colors, option.rect.adjusted(14, 0, -14, 0), QFont(option.font)
        is_heading, count, caption = index.data(_KEY) is None, index.data(_COUNT) or "", index.data(_CAPTION)
        is_selected, has_focus = (
            bool(option.state & flag) for flag in (QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_HasFocus)
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not is_heading and (is_selected or has_focus or option.state & QStyle.StateFlag.State_MouseOver):
            painter.setPen(QColor(colors.accent) if has_focus else QColor(Qt.GlobalColor.transparent))
            painter.setBrush(QColor(colors.selected if is_selected else colors.hover))
            painter.drawRoundedRect(option.rect.toRectF().adjusted(6.5, 1.5, -6.5, -0.5), 5, 5)
        painter.setPen(QColor(colors.muted))
        painter.drawText(area, RIGHT, count)
        if caption:
            half = area.height() // 2
            shown = option.fontMetrics.elidedText(caption, Qt.TextElideMode.ElideRight, area.width() + 8)
            painter.drawText(area.adjusted(0, half - 1, 8, -2), LEFT, shown)
            area.adjust(0, 2, 0, 1 - half)
        font.setBold(is_heading or is_selected)
        if is_heading:
            font.setPointSizeF(font.pointSizeF() * 0.85)
            area.adjust(0, 8, 0, 0)
        painter.setFont(font)
        painter.setPen(QColor(colors.muted if is_heading else colors.text))
        room = area.width() - option.fontMetrics.horizontalAdvance(count) - 6
        painter.drawText(area, LEFT, QFontMetrics(font).elidedText(index.data(), Qt.TextElideMode.ElideRight, room))
        painter.restore()


def _entry(title: str, key: object = None, caption: str = "") -> QListWidgetItem:
    item = QListWidgetItem(title)
    item.setData(_KEY, key)
    item.setData(_CAPTION, caption)
    if key is None:
        item.setFlags(Qt.ItemFlag.NoItemFlags)
    else:
        item.setToolTip(tooltip(f"{title}\n{caption}".strip()))
    return item


def _set_count(item: QListWidgetItem, count: str) -> None:
    if item.data(_COUNT) != count:
        listing = item.listWidget()
        with QSignalBlocker(listing.model()):  # or the whole list is laid out and painted again
            item.setData(_COUNT, count)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{item.text()}, {count}")
        listing.viewport().update(listing.visualItemRect(item))


class Sidebar(QWidget):
    """The pane on the left, in which the user chooses a view, a tool or a step of the history."""

    def __init__(self, tab: TabController, theme: Theme, panels: Mapping[str, Panel]) -> None:
        super().__init__()
        self._panels = panels
        self.panel_items: dict[str, QListWidgetItem] = {}
        self._tab = tab
        self.view_items: dict[str, QListWidgetItem] = {}
        self._listed: object = None
        self._history: History | None = None
        self.views, self.history = QListWidget(), QListWidget()
        for widget, name in ((self.views, "Views"), (self.history, "History")):
            widget.setObjectName("sidebar")
            widget.setAccessibleName(name)
            widget.setItemDelegate(_EntryPainter(theme, widget))
            widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            widget.setMouseTracking(True)
        self.history.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setLayout(column(self.views, self.history))
        self.setMinimumWidth(140)
        self.views.currentItemChanged.connect(self._choose_view)
        self.views.itemClicked.connect(self._focus_panel)
        self.history.itemClicked.connect(self._open_step)
        self.history.itemActivated.connect(self._open_step)
        tab.view.result_changed.connect(self._show_views)
        tab.live.changed.connect(self._show_history)
        for panel in panels.values():
            panel.badge_changed.connect(self._show_badges)
        self._show_history()

    def _show_views(self, result: ViewResult) -> None:
        self.views.blockSignals(True)
        listed = self._tab.masking.is_revealed, [(entry.section, entry.key) for entry in result.views]
        if listed != self._listed:
            self._listed, scrolled = listed, self.views.verticalScrollBar().value()
            self._list_views(result)
            self.views.doItemsLayout()
            self.views.verticalScrollBar().setValue(scrolled)
        for entry in result.views:
            _set_count(self.view_items[entry.key], NOTHING if entry.count_shown is None else f"{entry.count_shown:,}")
        view = self._tab.view
        self.views.setCurrentItem(
            self.panel_items.get(view.panel) or self.view_items.get(view.options.view) or self.view_items[ALL]
        )
        self.views.blockSignals(False)

    def _list_views(self, result: ViewResult) -> None:
        self.views.clear()
        self.view_items = {view.key: _entry(one_line(view.title, 80), view.key) for view in result.views}
        self.panel_items = {key: _entry(panel.title, key) for key, panel in self._panels.items()}
        sections = [
            (section, [self.view_items[entry.key] for entry in entries])
            for section, entries in groupby(result.views, attrgetter("section"))
        ]
        sections.insert(1, ("Tools", list(self.panel_items.values())))
        for section, items in sections:
            for item in (_entry(section.upper()), *items):
                self.views.addItem(item)
        self._show_badges()

    def _show_badges(self) -> None:
        for key, item in self.panel_items.items():
            _set_count(item, self._panels[key].badge)

    def _choose_view(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            view, key = self._tab.view, item.data(_KEY)
            (view.show_panel if self.panel_items.get(key) is item else view.choose_view)(key)

    def _focus_panel(self, item: QListWidgetItem) -> None:
        """Gives a clicked panel the keyboard, so that its keys work at once. The arrow keys leave the focus here."""
        if (panel := self._panels.get(item.data(_KEY))) and panel.isVisible():
            panel.main_control.setFocus()

    def _show_history(self) -> None:
        history = self._tab.live.history
        if history == self._history:
            return
        self._history = history
        self.history.clear()
        self.history.addItem(_entry("HISTORY"))
        for step in history.steps[:_MAX_STEPS]:
            caption = f"{step.outcome} · {day_and_month(step.at)}"
            title = with_capital(step.title)
            item = _entry(title, f"{step.number} {step.owner}", caption)
            item.setToolTip(tooltip(f"{title}: {step.outcome}\n{local_and_utc(step.at)}"))
            self.history.addItem(item)
        self.history.setVisible(bool(history.steps))
        self.history.setFixedHeight(sum(map(self.history.sizeHintForRow, range(min(4, self.history.count())))) + 6)

    def _open_step(self, item: QListWidgetItem) -> None:
        steps = {f"{step.number} {step.owner}": step for step in self._tab.live.history.steps}
        if step := steps.get(item.data(_KEY)):
            self._tab.actions.list_step(step)
