"""Every command of the window, declared once. Menus, toolbar and shortcuts are built from this table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ..app.window.document import Document
from ..app.window.view_state import days_from_now, days_until
from ..models.formats.base import Format
from ..models.formats.registry import FORMATS
from .theme import CHOICES

if TYPE_CHECKING:
    from .main_window import MainWindow

NO_STORE = "Open a store first."


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    menu: str
    run: Callable[["MainWindow"], object]
    shortcuts: tuple[str, ...] = ()
    icon: str = ""
    why_not: Callable[["MainWindow"], str] = lambda _: ""
    about: Callable[["MainWindow"], str] = lambda _: ""
    is_checked: Callable[["MainWindow"], bool] | None = None
    starts_group: bool = False
    is_shown: Callable[["MainWindow"], bool] = lambda _: True


def _on_store(
    name: str,
    title: str,
    menu: str,
    run: Callable[[Document], object],
    shortcuts: tuple[str, ...],
    icon: str = "",
    why_not: Callable[[Document], str] = lambda _: "",
    about: Callable[[Document], str] = lambda _: "",
    starts_group: bool = False,
) -> Command:
    return Command(
        name,
        title,
        menu,
        lambda window: window.document and run(window.document),
        shortcuts,
        icon,
        lambda window: why_not(window.document) if window.document else NO_STORE,
        lambda window: about(window.document) if window.document else "",
        starts_group=starts_group,
    )


def _action(name: str, shortcut: str, icon: str) -> Command:
    def about(document: Document) -> str:
        action = document.session.format.action(name)
        if action is None or not action.unchosen:
            return action.summary if action else ""
        return f"{action.summary}\nWith nothing selected: {action.unchosen}."

    def run(document: Document) -> None:
        document.actions.start(name)

    title = name.capitalize()
    return _on_store(name, title, "&Actions", run, (shortcut,), icon, lambda it: it.actions.why_not(name), about)


def _own_action(name: str, title: str, shortcut: str, icon: str) -> Command:
    """One that only some formats have, and that is shown only for them."""

    def is_shown(window: "MainWindow") -> bool:
        return window.document is not None and window.document.session.format.action(name) is not None

    return replace(_action(name, shortcut, icon), title=title, is_shown=is_shown)


def _repeat_when_idle(beside: Command) -> Command:
    def toggle(document: Document) -> None:
        document.actions.set_repeats(not document.actions.repeats)

    def about(document: Document) -> str:
        action = document.actions.repeating_action
        return (
            f"Apply it every {action.repeat_seconds / 60:g} minutes, with no preview, until this tab closes."
            if action
            else ""
        )

    command = _on_store("repeat", f"{beside.title} when idle", "&Actions", toggle, (), about=about, starts_group=True)
    return replace(
        command, is_shown=beside.is_shown, is_checked=lambda it: bool(it.document and it.document.actions.repeats)
    )


def _retrace(name: str, run: Callable[[Document], object], shortcuts: tuple[str, ...], icon: str) -> Command:
    def about(document: Document) -> str:
        step = document.live.history.to_undo if name == "undo" else document.live.history.to_redo
        return f"{name.capitalize()} the {step.title}." if step else ""

    return _on_store(name, name.capitalize(), "&Edit", run, shortcuts, icon, lambda it: it.actions.why_not(name), about)


def _theme(choice: str) -> Command:
    return Command(
        f"theme-{choice}",
        f"{choice.capitalize()} theme",
        "&View",
        lambda window: window.choose_theme(choice),
        is_checked=lambda window: window.theme.choice == choice,
        starts_group=choice == CHOICES[0],
    )


def _shift_time(name: str, title: str, shortcut: str, days: int) -> Command:
    def run(document: Document) -> None:
        document.view.look(at=days_from_now(days_until(document.view.lens.at) + days))

    return _on_store(name, title, "&View", run, (shortcut,))


def _select_all(document: Document) -> None:
    if frame := document.view.frame:
        document.view.select(frame.order, document.view.current)


def _ask_for_new(known: Format, window: "MainWindow") -> None:
    window.ask_for_new(known)


def _needs_store(window: "MainWindow") -> str:
    return "" if window.document else NO_STORE


_CONSOLIDATE = _own_action("consolidate", "Consolidate", "Ctrl+K", "moon-stars")
COMMANDS = (
    *(
        Command("new", "New store…", "&File", partial(_ask_for_new, known), ("Ctrl+N",))
        for known in FORMATS
        if known.create
    ),
    Command("open-folder", "Open a project folder…", "&File", lambda it: it.ask_for_folder(), ("Ctrl+O",)),
    Command("open-file", "Open a database file…", "&File", lambda it: it.ask_for_file(), ("Ctrl+Shift+O",)),
    Command("connect", "Connect to PostgreSQL…", "&File", lambda it: it.ask_for_server(), ("Ctrl+L",)),
    Command("demo", "Open the demo", "&File", lambda it: it.desk.open_demo()),
    Command(
        "close", "Close the tab", "&File", lambda it: it.close_tab(), ("Ctrl+W",), "", _needs_store, starts_group=True
    ),
    Command("quit", "Quit", "&File", lambda it: it.close(), ("Ctrl+Q",)),
    _retrace("undo", lambda it: it.actions.undo(), ("Ctrl+Z",), "arrow-u-up-left"),
    _retrace("redo", lambda it: it.actions.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), "arrow-u-up-right"),
    _on_store("select-all", "Select all", "&Edit", _select_all, ("Ctrl+A",), starts_group=True),
    _on_store("select-none", "Select none", "&Edit", lambda it: it.view.select_none(), ("Esc",)),
    Command("search", "Search", "&Edit", lambda it: it.focus_search(), ("Ctrl+F",), "", _needs_store),
    _action("decay", "Ctrl+D", "hourglass-medium"),
    _action("prune", "Del", "scissors"),
    _action("promote", "Ctrl+P", "arrow-fat-up"),
    _action("demote", "Ctrl+Shift+P", "arrow-fat-down"),
    _action("restore", "Ctrl+R", "clock-counter-clockwise"),
    _own_action("set", "Set fact", "Ctrl+E", "note-pencil"),
    _CONSOLIDATE,
    _repeat_when_idle(_CONSOLIDATE),
    _on_store(
        "now",
        "Now",
        "&View",
        lambda it: it.view.look(at=None),
        ("Ctrl+0",),
        why_not=lambda it: "The time slider is at now." if it.view.lens.at is None else "",
    ),
    _shift_time("earlier", "A week earlier", "Ctrl+[", -7),
    _shift_time("later", "A week later", "Ctrl+]", 7),
    Command(
        "next-pane",
        "Go to the next pane",
        "&View",
        lambda it: it.focus_next_pane(),
        ("F6",),
        "",
        _needs_store,
        starts_group=True,
    ),
    *map(_theme, CHOICES),
    Command("about", "About Ebbscope", "&Help", lambda it: it.show_about(), ("F1",)),
)
TOOLBAR_GROUPS = (("decay", "prune", "promote", "demote", "restore", "set", "consolidate"), ("undo", "redo"))
