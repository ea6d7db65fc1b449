"""The menus and the toolbar, built from the table of commands."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QToolButton, QWidget

from ebbscope.ui.commands import COMMANDS, MENUS, TOOLBAR_GROUPS
from ebbscope.ui.commands.command import Command, Window
from ebbscope.ui.widgets.builders import menu_text, tooltip

from .search_box import SearchBox


class CommandBars(QToolBar):
    """The toolbar, which also fills the menu bar. `named` has the QAction of each command."""

    def __init__(self, window: Window, menu_bar: QMenuBar) -> None:
        super().__init__("Actions", window.window())
        self._window = window
        self.named = {command.name: self._make_action(command) for command in COMMANDS}
        self._drawn: dict[str, tuple[str, str, bool]] = {}
        self._recent = QMenu("Open recent", self)
        self._recent.aboutToShow.connect(self._list_recent)
        self._build_menus(menu_bar)
        self._build_toolbar()
        window.theme.changed.connect(self._draw_icons)
        self._draw_icons()

    def _make_action(self, command: Command) -> QAction:
        action = QAction(command.title, self._window.window())
        action.setShortcuts([QKeySequence(keys) for keys in command.shortcuts])
        action.setCheckable(command.is_checked is not None)
        action.triggered.connect(lambda: command.run(self._window))
        return action

    def _build_menus(self, menu_bar: QMenuBar) -> None:
        menus = {title: menu_bar.addMenu(title) for title in MENUS}
        for command in COMMANDS:
            menu = menus[command.menu]
            menu.setToolTipsVisible(True)
            if command.starts_group:
                menu.addSeparator()
            if command.name == "demo":
                menu.addMenu(self._recent)
            menu.addAction(self.named[command.name])

    def _build_toolbar(self) -> None:
        self.setObjectName("actions")
        self.setMovable(False)
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self._open = QToolButton(self, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._open.setText("Open ▾")
        self._open.setToolButtonStyle(self.toolButtonStyle())
        menu = QMenu(self._open)
        menu.addActions([self.named[name] for name in ("open-folder", "open-file", "connect", "demo")])
        menu.insertMenu(self.named["demo"], self._recent)
        self._open.setMenu(menu)
        self.addWidget(self._open)
        for group in TOOLBAR_GROUPS:
            self.addSeparator()
            self.addActions([self.named[name] for name in group])
        gap = QWidget(self)
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.search = SearchBox(self._window)
        self.addWidget(self.search)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()
        super().resizeEvent(event)

    def _fit_buttons(self) -> None:
        """Where the buttons would push the search box out of sight, they lose their names."""
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        if self.sizeHint().width() > self.width():
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def _list_recent(self) -> None:
        self._recent.clear()
        for location in self._window.open_stores.settings.recent:
            self._recent.addAction(menu_text(location), partial(self._window.open_stores.open, location))
        if self._recent.isEmpty():
            self._recent.addAction("No store has been opened yet").setEnabled(False)

    def _draw_icons(self) -> None:
        theme = self._window.theme
        self._open.setIcon(theme.icon("folder-open"))
        for command in COMMANDS:
            if command.icon:
                self.named[command.name].setIcon(theme.icon(command.icon))

    def refresh(self, commands: Sequence[Command] = COMMANDS) -> None:
        """Updates which commands are shown, enabled and checked. A disabled command says why in its tooltip."""
        shown = [action.isVisible() for action in self.actions()]
        for command in commands:
            action, reason = self.named[command.name], command.why_not(self._window)
            about, is_shown = "" if reason else command.about(self._window), command.is_shown(self._window)
            if self._drawn.get(command.name) != (reason, about, is_shown):
                self._drawn[command.name] = reason, about, is_shown
                keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                action.setVisible(is_shown)
                action.setEnabled(not reason)
                action.setToolTip(tooltip(reason or (f"{about} ({keys})" if about and keys else about)))
            if command.is_checked:
                action.setChecked(command.is_checked(self._window))
        if shown != [action.isVisible() for action in self.actions()]:
            self._fit_buttons()
