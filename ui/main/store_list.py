"""The welcome page's lists of stores."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSizePolicy

from ebbscope.models.core import instants
from ebbscope.models.core.wording import one_line, relative
from ebbscope.models.detection.discovery import NO_PROJECT, Discovery
from ebbscope.models.formats.common.places import expanded
from ebbscope.ui.widgets.builders import label, tooltip

_SPACING = 2
_INDENT = " " * 6


class Row(NamedTuple):
    """One line of a list."""

    text: str
    address: str
    """What a click opens. It is empty for a heading that opens nothing."""
    heading: "Row | None" = None
    is_heading: bool = False

    def has(self, words: Sequence[str]) -> bool:
        own = f"{self.text} {self.heading.text if self.heading else ''}".casefold()
        return all(word in own for word in words)


def short_path(path: PurePath) -> str:
    user = expanded("~")
    return str(Path("~", path.relative_to(user))) if path.is_relative_to(user) else str(path)


def rows_by_project(discovery: Discovery) -> Iterator[Row]:
    now = instants.now()
    for project, stores in discovery.by_project().items():
        is_here = isinstance(project, Path) and os.path.isdir(project)  # noqa: PTH112  (Path.is_dir can raise)
        text = f"{project.name} · {short_path(project)}" if project else NO_PROJECT
        yield (heading := Row(text, str(project) if is_here else "", is_heading=True))
        for store in stores:
            text = f"{store.format} · {relative(store.modified, now)} · {short_path(store.path)}"
            yield Row(text, str(store.path), heading)


class StoreList(QListWidget):
    """Rows to click on. It is hidden, with its title, while it has none."""

    def __init__(self, title: str, name: str, chosen: Callable[[str], object], max_visible_rows: int) -> None:
        super().__init__()
        self.title = label(title, "title")
        self.title.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._rows: list[Row] = []
        self._chosen = chosen
        self._max_visible_rows = max_visible_rows
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSpacing(_SPACING)
        self.setUniformItemSizes(True)
        self.setObjectName("recent")
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self.choose)
        self.itemActivated.connect(self.choose)

    @property
    def is_long(self) -> bool:
        return len(self._rows) > self._max_visible_rows

    def choose(self, item: QListWidgetItem | None) -> None:
        if item and not item.isHidden() and (address := self._rows[self.row(item)].address):
            self._chosen(address)

    def show_rows(self, rows: Sequence[Row]) -> None:
        self._rows, bold = list(rows), self.font()
        bold.setBold(True)
        self.clear()
        for row in rows:
            self.addItem(item := QListWidgetItem((_INDENT if row.heading else "") + one_line(row.text, 1000)))
            if row.is_heading:
                item.setFont(bold)
            if row.address:
                item.setToolTip(tooltip(f"Open all stores of {row.address}" if row.is_heading else row.address))
        row_height = self.sizeHintForRow(0) + 2 * _SPACING
        visible_rows = self._max_visible_rows + 0.5 if self.is_long else len(rows)
        self.setMaximumHeight(max(round(visible_rows * row_height), 0) + 2 * _SPACING)
        self.setMinimumHeight(min(self.maximumHeight(), max(3 * row_height, 0)))
        for widget in (self.title, self):
            widget.setVisible(bool(rows))

    def narrow(self, typed: str) -> int:
        """Shows the rows that have every word, under their headings, and returns how many can be opened."""
        words = typed.casefold().split()
        matching = [place for place, row in enumerate(self._rows) if row.address and row.has(words)]
        shown = {row for place in matching for row in (self._rows[place], self._rows[place].heading)}
        for place, row in enumerate(self._rows):
            self.setRowHidden(place, row not in shown)
        self.setCurrentRow(matching[0] if words and matching else -1)
        return len(matching)


class StoreFilter(QLineEdit):
    """Narrows a list. The arrow keys move in that list, and Enter opens its current row."""

    def __init__(self, stores: StoreList) -> None:
        super().__init__(placeholderText="Filter by project, agent or path")
        self._stores = stores
        self.setAccessibleName("Filter the stores on this computer")
        self.returnPressed.connect(lambda: stores.choose(stores.currentItem()))

    def showEvent(self, event: QShowEvent) -> None:
        self.setClearButtonEnabled(True)  # its icon is slow to find, and a start with a store never shows it

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self._stores.keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
        else:
            super().keyPressEvent(event)
