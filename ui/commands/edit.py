"""Undo, redo and the selection."""

from collections.abc import Callable

from ebbscope.app.window.tab_controller import TabController

from .command import Command, needs_store, on_store


def _undo_or_redo(name: str, run: Callable[[TabController], object], shortcuts: tuple[str, ...], icon: str) -> Command:
    def about(tab: TabController) -> str:
        step = tab.live.history.next_for(name)
        return f"{name.capitalize()} the {step.title}." if step else ""

    return on_store(
        name, name.capitalize(), "&Edit", run, shortcuts, icon, lambda tab: tab.actions.why_not(name), about
    )


def _escape(tab: TabController) -> None:
    if tab.review.is_on:
        tab.review.turn(False)
    elif tab.threshold_prune.is_on:
        tab.threshold_prune.turn(False)
    else:
        tab.view.select_none()


COMMANDS = (
    _undo_or_redo("undo", lambda tab: tab.actions.undo(), ("Ctrl+Z",), "arrow-u-up-left"),
    _undo_or_redo("redo", lambda tab: tab.actions.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), "arrow-u-up-right"),
    on_store("select-all", "Select all", "&Edit", lambda tab: tab.view.select_all(), ("Ctrl+A",), starts_group=True),
    on_store("select-none", "Select none", "&Edit", _escape, ("Esc",)),
    Command("search", "Search", "&Edit", lambda window: window.focus_search(), ("Ctrl+F",), "", needs_store),
)
