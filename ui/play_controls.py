"""The buttons that play the time slider, and the timer behind them."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QElapsedTimer, QSize, QTimer
from PySide6.QtGui import QHideEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QToolButton, QWidget

from ..app.window.playback import SPEEDS, Playback
from .theme import Theme
from .widgets import row, tooltip

_FRAME_MILLISECONDS = 33
_STYLE = """
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 2px; }}
QToolButton:hover {{ background: {0.hover}; }}
QToolButton:checked {{ background: {0.selected}; }}
QToolButton:focus {{ border-color: {0.accent}; }}
"""


class Control(NamedTuple):
    """Both a button and a command of the menu."""

    name: str
    title: str
    shortcut: str
    icon: str
    run: Callable[[Playback], object]
    why_not: Callable[[Playback], str] = lambda _: ""
    mode: str = ""
    """The one in which it pauses."""


def _step(name: str, title: str, shortcut: str, icon: str, sign: int) -> Control:
    return Control(name, title, shortcut, icon, lambda it: it.step(sign), lambda it: it.why_no_step(sign))


CONTROLS = (
    Control("play-backward", "Play backward", "Shift+F8", "rewind", lambda it: it.toggle("backward"), mode="backward"),
    Control("play", "Play forward", "F8", "play", lambda it: it.toggle("forward"), mode="forward"),
    _step("previous-event", "Previous signal or recall", "Alt+Left", "skip-back", -1),
    Control(
        "replay",
        "Replay how it was learned",
        "F9",
        "",
        Playback.toggle_learning,
        Playback.why_no_replay,
        "learning",
    ),
    _step("next-event", "Next signal or recall", "Alt+Right", "skip-forward", 1),
)


class PlayControls(QWidget):
    def __init__(self, playback: Playback, theme: Theme) -> None:
        super().__init__()
        self._playback = playback
        self._theme = theme
        self.buttons = {control.name: self._make_button(control) for control in CONTROLS}
        self.speed = QComboBox()
        self.speed.setAccessibleName("Speed of play")
        self.speed.setToolTip("How much time passes in a second of play.")
        for name in SPEEDS:
            self.speed.addItem(f"{name}/s", name)
        backward, forward, *of_the_item = self.buttons.values()
        self.setLayout(row(row(backward, forward, spacing=0), self.speed, row(*of_the_item, spacing=0), spacing=4))
        self.timer = QTimer(self, interval=_FRAME_MILLISECONDS)
        self._clock = QElapsedTimer()
        self.timer.timeout.connect(lambda: playback.advance(self._clock.restart() / 1000))
        self.speed.activated.connect(lambda _: playback.set_speed(self.speed.currentData()))
        playback.changed.connect(self._follow)
        theme.changed.connect(self._restyle)
        self._restyle()

    def _make_button(self, control: Control) -> QToolButton:
        made = QToolButton()
        made.setText(control.title.split()[0])
        made.setAccessibleName(control.title)
        made.setIconSize(QSize(16, 16))
        made.setCheckable(bool(control.mode))
        made.clicked.connect(lambda: control.run(self._playback))
        return made

    def _restyle(self) -> None:
        self.setStyleSheet(_STYLE.format(self._theme.colors))
        self._follow()

    def _follow(self) -> None:
        playback = self._playback
        if playback.mode == "paused":
            self.timer.stop()
        elif not self.timer.isActive():
            self._clock.start()
            self.timer.start()
        self.speed.setCurrentIndex(self.speed.findData(playback.speed))
        for control in CONTROLS:
            is_on = control.mode == playback.mode
            self.buttons[control.name].setChecked(is_on)
            if control.icon:
                self.buttons[control.name].setIcon(self._theme.icon("pause" if is_on else control.icon))
        self.refresh()

    def refresh(self) -> None:
        for control in CONTROLS:
            reason, shown = control.why_not(self._playback), self.buttons[control.name]
            keys = QKeySequence(control.shortcut).toString(QKeySequence.SequenceFormat.NativeText)
            shown.setEnabled(not reason)
            shown.setToolTip(tooltip(f"{'Pause' if shown.isChecked() else control.title} ({keys})\n{reason}".strip()))

    def hideEvent(self, event: QHideEvent) -> None:
        self._playback.pause()
