"""The command palette and the list of keys, both made from the table of commands."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem

from ebbscope.models.core.wording import one_line
from ebbscope.ui.commands import COMMANDS, MENUS
from ebbscope.ui.commands.command import Command, Window
from ebbscope.ui.widgets.builders import Dialog, column, escaped, label, row, text_browser

_MOVES = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_OTHER_KEYS = (
    ("Arrows", "Select a row. Hold Shift for several, or Ctrl to only move"),
    ("Space", "Select or unselect a row; tick or untick a change in a preview"),
    ("Tab, Enter", "Move between the inspector's links, and follow one"),
    ("Left, Right", "Move the time slider by a day"),
    ("Page Up, Page Down", "Move the time slider by 30 days"),
    ("Left, Right, with Shift", "Select the items of one bar of the histogram, or of several"),
)
_FINDING_KEYS = (
    ("Left, Right", "Collapse or expand a group"),
    ("Enter", "Fix the finding"),
    ("E", "Fix everything"),
    ("R", "Review pairs"),
    ("D", "Dismiss the finding"),
)


def _keys(command: Command) -> str:
    return ", ".join(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText) for keys in command.shortcuts)


def _menu(command: Command) -> str:
    return command.menu.replace("&", "")


class CommandPalette(Dialog):
    """Finds a command by some words of its name or its description, and runs it."""

    def __init__(self, window: Window, actions: Mapping[str, QAction]) -> None:
        super().__init__(window.window(), "Find a command")
        self._window = window
        self._actions = actions
        self._listed: list[Command] = []
        self.box = QLineEdit(placeholderText="Type a command, and press Enter to run it")
        self.box.setAccessibleName("Find a command")
        self.list = QTreeWidget(columnCount=3)
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Commands")
        self.list.setHeaderHidden(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.header().setStretchLastSection(False)
        self.note = label(wrap=True)
        self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.setLayout(column(self.box, self.list, self.note, margins=(12, 12, 12, 10), spacing=8))
        self.resize_within_parent(760, 440)
        self.box.textChanged.connect(self._list_matches)
        self.list.currentItemChanged.connect(self._explain)
        self.list.itemClicked.connect(self._run)
        self._list_matches("")

    def _description(self, command: Command) -> str:
        reason = command.why_not(self._window)
        return one_line(f"Not available: {reason}" if reason else command.about(self._window), 600)

    def _list_matches(self, typed: str) -> None:
        window, words = self._window, typed.casefold().split()

        def has_words(text: str) -> bool:
            return all(word in text.casefold() for word in words)

        def rank(command: Command) -> tuple[bool, ...]:
            starts_so = command.title.casefold().startswith(" ".join(words))
            return not starts_so, not has_words(command.title), not words and bool(command.why_not(window))

        shown = (command for command in COMMANDS if command.is_shown(window) and command.name != "palette")
        found = (each for each in shown if has_words(f"{each.title} {_menu(each)} {each.about(window)}"))
        self.list.clear()
        self._listed = sorted(found, key=rank)
        for command in self._listed:
            item = QTreeWidgetItem(self.list, [command.title, self._description(command), _keys(command)])
            item.setSizeHint(1, QSize(0, self.fontMetrics().height() + 8))
            for section in (0, 1, 2) if command.why_not(window) else (1, 2):
                item.setForeground(section, QColor(window.theme.colors.muted))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._explain()

    @property
    def _chosen(self) -> Command | None:
        place = self.list.currentIndex().row()
        return self._listed[place] if 0 <= place < len(self._listed) else None

    def _explain(self) -> None:
        command = self._chosen
        self.note.setText(self._description(command) if command else "No command has those words.")

    def _run(self) -> None:
        if (command := self._chosen) and not command.why_not(self._window):
            self.accept()
            self._actions[command.name].trigger()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            self.list.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run()
        else:
            super().keyPressEvent(event)


class KeyList(Dialog):
    """Every key, by menu. A command that only some stores or modes have is listed too."""

    def __init__(self, window: Window) -> None:
        super().__init__(window.window(), "Keys")
        groups: dict[str, list[tuple[str, str]]] = {menu.replace("&", ""): [] for menu in MENUS}
        for command in COMMANDS:
            if command.shortcuts:
                groups.setdefault(command.mode or _menu(command), []).append((_keys(command), command.title))
        groups["In the table, the inspector, the histogram and the slider"] = list(_OTHER_KEYS)
        groups["In the list of findings"] = list(_FINDING_KEYS)
        lines = []
        for title, entries in groups.items():
            lines.append(f'<tr><td colspan="2" style="padding-top: 10px"><b>{title}</b></td></tr>')
            lines += [
                f'<tr><td width="190">{escaped(keys)}</td><td>{escaped(what.rstrip("…"))}</td></tr>'
                for keys, what in entries
            ]
        self.text = text_browser("Keys", margin=10)
        self.text.setHtml(f"<table>{''.join(lines)}</table>")
        close = self.cancel_button("Close")
        close.setDefault(True)
        self.setLayout(column(self.text, row(None, close), margins=(12, 12, 12, 12), spacing=8))
        self.resize_within_parent(640, 800)
