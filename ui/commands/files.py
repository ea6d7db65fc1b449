"""Opening and closing stores."""

from functools import partial
from typing import TYPE_CHECKING

from ...models.formats.base import Format
from ...models.formats.registry import FORMATS
from .. import file_dialogs
from .command import Command, needs_store

if TYPE_CHECKING:
    from ..main_window import MainWindow


def _ask_for_new(known: Format, window: "MainWindow") -> None:
    file_dialogs.ask_for_new(window, partial(window.desk.create, known))


OPENING = (
    *(
        Command("new", "New store…", "&File", partial(_ask_for_new, known), ("Ctrl+N",))
        for known in FORMATS
        if known.create
    ),
    Command(
        "open-folder",
        "Open a project folder…",
        "&File",
        lambda it: file_dialogs.ask_for_folder(it, it.desk.open),
        ("Ctrl+O",),
    ),
    Command(
        "open-file",
        "Open a database file…",
        "&File",
        lambda it: file_dialogs.ask_for_file(it, it.desk.open),
        ("Ctrl+Shift+O",),
    ),
    Command("connect", "Connect to PostgreSQL…", "&File", lambda it: it.ask_for_server(), ("Ctrl+L",)),
    Command(
        "demo",
        "Open the demo",
        "&File",
        lambda it: it.desk.open_demo(),
        why_not=lambda it: "The demo is being reset." * it.demo.is_resetting,
    ),
)
CLOSING = (
    Command(
        "close", "Close the tab", "&File", lambda it: it.close_tab(), ("Ctrl+W",), "", needs_store, starts_group=True
    ),
    Command("quit", "Quit", "&File", lambda it: it.close(), ("Ctrl+Q",)),
)
