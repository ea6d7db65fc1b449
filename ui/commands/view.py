"""Time, panes and the theme."""

from PySide6.QtCore import QPoint

from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_state import days_from_now, days_until
from ebbscope.ui.widgets.theme import CHOICES

from .command import Command, Window, needs_store, on_store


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
    def run(tab: TabController) -> None:
        tab.view.update(at=days_from_now(days_until(tab.view.options.at) + days))

    return on_store(name, title, "&View", run, (shortcut,))


def _panel(key: str, title: str, shortcut: str) -> Command:
    """Shows or hides a panel. It is named by its key, since importing it would delay the first paint."""

    def toggle(window: Window) -> None:
        if page := window.page:
            page.tab.view.show_panel("" if page.tab.view.panel == key else key)
            (page.panels[key].main_control if page.tab.view.panel else page.table).setFocus()

    return Command(
        key,
        title,
        "&View",
        toggle,
        (shortcut,),
        is_checked=lambda window: window.tab is not None and window.tab.view.panel == key,
        starts_group=shortcut == "Ctrl+1",
        is_shown=lambda window: window.page is not None and key in window.page.panels,
    )


TIME = (
    on_store(
        "unfocus",
        "Show all",
        "&View",
        lambda tab: tab.view.update(focus=None),
        why_not=lambda tab: "" if tab.view.options.focus else "No finding or other tool has narrowed the table.",
    ),
    on_store(
        "now",
        "Now",
        "&View",
        lambda tab: tab.view.update(at=None),
        ("Ctrl+0",),
        why_not=lambda tab: "The time slider is already at today." if tab.view.options.at is None else "",
    ),
    _shift_time("earlier", "A week earlier", "Ctrl+[", -7),
    _shift_time("later", "A week later", "Ctrl+]", 7),
)
LAYOUT = (
    _panel("findings", "Findings", "Ctrl+1"),
    _panel("activity", "Activity", "Ctrl+2"),
    _panel("forecast", "Forecast", "Ctrl+3"),
    _panel("prompt", "Prompt budget", "Ctrl+4"),
    Command(
        "next-pane",
        "Go to the next pane",
        "&View",
        lambda window: window.page.focus_next_pane() if window.page else None,
        ("F6",),
        "",
        needs_store,
        starts_group=True,
    ),
    Command(
        "columns",
        "Choose columns…",
        "&View",
        lambda window: window.page.table.show_column_menu(QPoint()) if window.page else None,
        why_not=needs_store,
        about=lambda _: "Show or hide columns of the table, such as Content, Tags and Created.",
    ),
    *map(_theme, CHOICES),
)
