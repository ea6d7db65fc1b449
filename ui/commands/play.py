"""The commands that play the time slider, and those of the demo."""

from ebbscope.app.window.background.notices import STILL_LOADING
from ebbscope.ui.store_tab.play_controls import CONTROLS, Control

from .command import NO_STORE, Command, Window

_SPEEDS = (
    Control("faster", "Play faster", "Alt+Up", lambda playback: playback.shift_speed(1)),
    Control("slower", "Play slower", "Alt+Down", lambda playback: playback.shift_speed(-1)),
)


def _why_no_time(window: Window) -> str:
    if window.tab is None:
        return NO_STORE
    return "" if window.tab.session.format.strength_name else "Nothing in this store changes with time."


def _why_not_present(window: Window) -> str:
    """The full screen has no banner to say that cached rows are still being checked."""
    return _why_no_time(window) or (STILL_LOADING if window.tab and window.tab.view.shows_cached_rows else "")


def _command(control: Control) -> Command:
    def why_not(window: Window) -> str:
        return _why_no_time(window) or (control.why_not(window.page.slider.playback) if window.page else "")

    def is_on(window: Window) -> bool:
        return window.page is not None and window.page.slider.playback.mode == control.mode

    return Command(
        control.name,
        control.title,
        "&View",
        lambda window: window.page and control.run(window.page.slider.playback),
        (control.shortcut,),
        why_not=why_not,
        is_checked=is_on if control.mode else None,
        starts_group=control is CONTROLS[0],
    )


COMMANDS = (
    *map(_command, (*CONTROLS, *_SPEEDS)),
    Command(
        "present",
        "Present",
        "&View",
        lambda window: window.page.slider.start_presenting() if window.page else None,
        ("F5",),
        why_not=_why_not_present,
        about=lambda _: "Play this store in full screen, large enough for a room.",
    ),
    Command(
        "agent",
        "Simulated agent",
        "&Tools",
        lambda window: window.demo.toggle(),
        ("Ctrl+G",),
        why_not=lambda window: "" if window.demo.is_running else window.demo.why_not(window.tab),
        about=lambda _: "Let a second process add signals, recalls and contradictions to the demo's stores.",
        is_checked=lambda window: window.demo.is_running,
        starts_group=True,
    ),
    Command(
        "reset-demo",
        "Reset the demo",
        "&Tools",
        lambda window: window.reset_demo(),
        why_not=lambda window: window.demo.why_not(window.tab),
        about=lambda _: "Put the demo's stores back as they were before you or the simulated agent changed them.",
        is_shown=lambda window: window.demo.is_demo(window.tab),
    ),
)
