"""The actions that change a store."""

from dataclasses import replace

from ebbscope.app.window import decay
from ebbscope.app.window.background.notices import STILL_LOADING
from ebbscope.app.window.tab_controller import TabController

from .command import Command, Window, on_store


def _action(name: str, shortcut: str, icon: str) -> Command:
    def about(tab: TabController) -> str:
        action = tab.session.action(name)
        if action is None or not action.unchosen:
            return action.summary if action else ""
        return f"{action.summary}\nWith nothing selected, it works on {action.unchosen}."

    def run(tab: TabController) -> None:
        tab.actions.start(name)

    title = name.capitalize()
    shortcuts = (shortcut,) if shortcut else ()
    return on_store(name, title, "&Actions", run, shortcuts, icon, lambda tab: tab.actions.why_not(name), about)


def _optional_action(name: str, title: str, shortcut: str, icon: str) -> Command:
    """An action that only some formats have. Its command is hidden for the others."""

    def is_shown(window: Window) -> bool:
        return window.tab is not None and window.tab.session.action(name) is not None

    return replace(_action(name, shortcut, icon), title=title, is_shown=is_shown)


def _about_repeating(tab: TabController) -> str:
    if (action := tab.actions.repeating_action) is None:
        return ""
    return f"Apply it every {action.repeat_seconds / 60:g} minutes, with no preview, until this tab closes."


def _trust_locks(tab: TabController) -> None:
    tab.session.trusts_locks = True
    tab.live.refresh()


COMMANDS = (
    on_store(
        "decay",
        "Decay",
        "&Actions",
        decay.show_decay,
        ("Ctrl+D",),
        "hourglass-medium",
        lambda tab: "" if tab.view.result else STILL_LOADING,
        lambda _: (
            f"Show what {decay.DAYS_SHOWN} days do to the strengths. If the store keeps them, offer to write them."
        ),
    ),
    on_store(
        decay.SAVE_COMMAND,
        "Write today's strengths…",
        "&Actions",
        decay.save_strengths,
        ("Ctrl+Shift+D",),
        why_not=lambda tab: tab.actions.why_not("decay", at_today=True),
        about=lambda _: "Preview writing what time has done until today into the store.",
        is_shown=decay.keeps_strengths,
    ),
    _action("prune", "Del", "scissors"),
    _action("promote", "Ctrl+P", "arrow-fat-up"),
    _action("demote", "Ctrl+Shift+P", "arrow-fat-down"),
    _action("restore", "Ctrl+R", "clock-counter-clockwise"),
    replace(_action("pin", "Ctrl+I", "push-pin"), starts_group=True),
    _action("unpin", "Ctrl+Shift+I", "push-pin-slash"),
    replace(_action("keep", "", ""), title="Keep…"),
    _optional_action("relink", "Relink…", "", ""),
    _optional_action("move-up", "Move up", "Ctrl+U", "arrow-line-up"),
    _optional_action("copy", "Copy to…", "Ctrl+Shift+M", "copy"),
    _optional_action("move", "Move to…", "Ctrl+M", "arrow-square-out"),
    _optional_action("edit", "Edit…", "F2", "pencil-simple"),
    _optional_action("set", "Set fact", "Ctrl+E", "note-pencil"),
    _optional_action("consolidate", "Consolidate", "Ctrl+Shift+K", "moon-stars"),
    on_store(
        "repeat",
        "Consolidate when idle",
        "&Actions",
        lambda tab: tab.actions.set_repeats(not tab.actions.repeats),
        about=_about_repeating,
        is_checked=lambda tab: tab.actions.repeats,
        starts_group=True,
        is_shown=lambda tab: tab.session.action("consolidate") is not None,
    ),
    on_store(
        "trust-locks",
        "Allow writing",
        "&Actions",
        _trust_locks,
        starts_group=True,
        is_shown=lambda tab: tab.session.doubts_locks,
    ),
)
