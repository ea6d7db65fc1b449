"""Moves the keyboard focus among the panes of a tab."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QWidget


def _is_stop(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and widget.focusProxy() is None


def tab_before(pane: QWidget, later: QWidget) -> None:
    """Puts the pane before `later` in the Tab order. By default, a pane that is built late would come last."""
    later = next(filter(_is_stop, [later, *later.findChildren(QWidget)]))  # a container does not move with its stops
    earlier = later.previousInFocusChain()
    while earlier and not _is_stop(earlier):
        earlier = earlier.previousInFocusChain()
    for stop in filter(_is_stop, pane.findChildren(QWidget)):
        if stop.window() is pane.window():  # the list of a combo box is a window of its own
            QWidget.setTabOrder(earlier or later, stop)
            earlier = stop


def focus_next(panes: Sequence[QWidget]) -> None:
    panes = [pane for pane in panes if pane.isVisible()]
    focused = next((index for index, pane in enumerate(panes) if pane.hasFocus()), -1)
    panes[(focused + 1) % len(panes)].setFocus()


class FocusReturner(QObject):
    """An event filter that gives the focus to `target` when a bar or panel closes. Qt would pick any button."""

    def __init__(self, target: QWidget) -> None:
        super().__init__(target)
        self._target = target

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and isinstance(watched, QWidget) and watched.isHidden():
            focused = watched.window().focusWidget()
            if focused and watched.isAncestorOf(focused):
                self._target.setFocus()
        return False
