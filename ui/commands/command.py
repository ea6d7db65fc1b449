"""The definition of a command, and what a command may ask of the window."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from PySide6.QtWidgets import QWidget

from ebbscope.app.services.session import Session
from ebbscope.app.window.background.notices import STILL_LOADING, Notice
from ebbscope.app.window.live_demo import LiveDemo
from ebbscope.app.window.open_stores import OpenStores
from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.models.core.progress import Progress
from ebbscope.ui.dialogs.task import TaskDialog
from ebbscope.ui.widgets.notice_bar import Toast
from ebbscope.ui.widgets.theme import Theme

if TYPE_CHECKING:  # it brings in the plots, which the welcome page does not need
    from ebbscope.ui.store_tab.store_page import StorePage

NO_STORE = "Open a store first."


class Window(Protocol):
    """The part of the main window that commands use."""

    theme: Theme
    open_stores: OpenStores
    demo: LiveDemo
    toast: Toast

    @property
    def page(self) -> "StorePage | None":
        """The widgets of the tab in front."""

    @property
    def tab(self) -> TabController | None:
        """The store and the services of the tab in front."""

    def window(self) -> QWidget:
        """The window as a widget, to be the parent of a dialog."""

    def close_tab(self) -> None: ...
    def ask_for_server(self) -> None: ...
    def choose_theme(self, choice: str) -> None: ...
    def focus_search(self) -> None: ...
    def show_keys(self) -> None: ...
    def show_palette(self) -> None: ...
    def show_query(self) -> None: ...
    def reset_demo(self) -> None: ...


@dataclass(frozen=True)
class Command:
    """An entry of a menu, which may also have shortcuts and a button in the toolbar."""

    name: str
    title: str
    menu: str
    run: Callable[[Window], object]
    shortcuts: tuple[str, ...] = ()
    icon: str = ""
    why_not: Callable[[Window], str] = lambda _: ""
    """Gives the reason why the command is disabled, or nothing if it can run."""
    about: Callable[[Window], str] = lambda _: ""
    """Gives its tooltip."""
    is_checked: Callable[[Window], bool] | None = None
    starts_group: bool = False
    is_shown: Callable[[Window], bool] = lambda _: True
    mode: str = ""
    """The heading under which the list of keys has it, if its key works only in one mode."""


def on_store(
    name: str,
    title: str,
    menu: str,
    run: Callable[[TabController], object],
    shortcuts: tuple[str, ...] = (),
    icon: str = "",
    why_not: Callable[[TabController], str] = lambda _: "",
    about: Callable[[TabController], str] = lambda _: "",
    is_checked: Callable[[TabController], bool] | None = None,
    starts_group: bool = False,
    is_shown: Callable[[TabController], bool] | None = None,
) -> Command:
    """A command that works on the tab in front, and is disabled while there is none."""
    return Command(
        name,
        title,
        menu,
        lambda window: window.tab and run(window.tab),
        shortcuts,
        icon,
        lambda window: why_not(window.tab) if window.tab else NO_STORE,
        lambda window: about(window.tab) if window.tab else "",
        is_checked and (lambda window: window.tab is not None and is_checked(window.tab)),
        starts_group,
        lambda window: is_shown is None or (window.tab is not None and is_shown(window.tab)),
    )


def on_loaded_store(
    name: str,
    title: str,
    menu: str,
    run: Callable[[Window, TabController, ViewResult], object],
    why_not: Callable[[TabController, ViewResult], str],
    about: str,
    shortcuts: tuple[str, ...] = (),
    starts_group: bool = False,
) -> Command:
    """A command that needs the tab in front to have read all of its store."""

    def run_if_loaded(window: Window) -> None:
        if (tab := window.tab) and (result := tab.view.result):
            run(window, tab, result)

    def reason(window: Window) -> str:
        if (tab := window.tab) is None:
            return NO_STORE
        result = tab.view.result
        return why_not(tab, result) if result and result.snapshot.complete else STILL_LOADING

    return Command(name, title, menu, run_if_loaded, shortcuts, "", reason, lambda _: about, starts_group=starts_group)


def run_task(
    window: Window, title: str, work: Callable[[Progress], Notice], then: Callable[[], object] = lambda: None
) -> None:
    """Runs work behind a progress dialog. It reads the store in front, so it is cancelled if that tab is closed."""
    tab, open_stores = window.tab, window.open_stores
    job = TaskDialog(window.window(), title, work, window.toast.show_notice, then).job
    open_stores.closed.connect(lambda: None if tab in open_stores.tabs else job.cancel())


def needs_store(window: Window) -> str:
    return "" if window.tab else NO_STORE


def needs_writable_store(window: Window) -> str:
    return window.tab.actions.why_not_propose() if window.tab else NO_STORE


def sessions_of(window: Window) -> list[Session]:
    return [tab.session for tab in window.open_stores.tabs]
