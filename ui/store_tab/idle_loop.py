"""Runs a store's repeating action now and then, once the user has turned that on and is not busy."""

import time

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from ebbscope.app.window.tab_controller import TabController

IDLE_SECONDS = 5.0


class IdleLoop(QTimer):
    """Applies the repeating action when its interval has passed and the user has been idle for a few seconds."""

    def __init__(self, tab: TabController, parent: QObject) -> None:
        super().__init__(parent, interval=int(IDLE_SECONDS * 200))
        self._runner = tab.actions
        self._not_before = 0.0
        self.timeout.connect(self._tick)
        tab.view.selected.connect(self._postpone)
        self._runner.noticed.connect(lambda _: self._postpone())
        self._runner.changed.connect(self._follow)

    def _postpone(self) -> None:
        self._not_before = max(self._not_before, time.monotonic() + IDLE_SECONDS)

    def _follow(self) -> None:
        if not self._runner.repeats:
            self.stop()
        elif not self.isActive():
            self._not_before = 0.0
            self.start()

    def _tick(self) -> None:
        action = self._runner.repeating_action
        if QApplication.activeModalWidget() or QApplication.activePopupWidget():
            self._postpone()
        elif action and time.monotonic() >= self._not_before and self._runner.repeat():
            self._not_before = time.monotonic() + action.repeat_seconds
