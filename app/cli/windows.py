"""The commands that open the window: on the user's stores, or on the demo."""

import difflib
import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ...models import instants
from ...models.errors import EbbscopeError
from ...models.formats.registry import find_nearby
from ...models.progress import Progress
from .. import demo
from ..opening import NoWindow, WindowRequest
from ..session import Session
from ..settings import home
from . import arguments as table
from .command import Command, ShowWindow, add_opening, add_screenshot, add_time
from .looking import list_items
from .printing import say, warn

DEMO_PICTURE = "ebbscope-demo.png"


def _show(addresses: list[str], profile: Path | None, request: WindowRequest, show_window: ShowWindow) -> None:
    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(Session(it, request.read_only, profile))) for it in addresses]
        try:
            show_window(replace(request, sessions=sessions))
        except NoWindow as reason:
            if request.screenshot or not sessions:
                raise
            listing = table.parse(["list", "STORE", *(["--at", instants.iso(request.at)] if request.at else [])])
            for session in sessions:
                say(f"\n{session.address}")
                list_items(session, listing, Progress())
            warn(f"\n{reason}")


def _addresses(given: list[str]) -> list[str]:
    if not given:
        return [str(found)] if (found := find_nearby(Path.cwd(), home())) else []
    if (meant := difflib.get_close_matches(given[0], table.COMMANDS, 1, 0.75)) and not os.path.lexists(given[0]):
        raise EbbscopeError(f"“{given[0]}” is neither a store nor a command. Did you mean `ebbscope {meant[0]} …`?")
    return given


def _declare_window(parser: ArgumentParser) -> None:
    parser.add_argument("stores", metavar="STORE", nargs="*", help="default: the store of the working folder")
    add_opening(parser)
    add_time(parser)
    add_screenshot(parser)
    parser.add_argument("--version", action="store_true", help="print the version and exit")


def _open_stores(arguments: Namespace, show_window: ShowWindow) -> None:
    if arguments.version:
        from importlib.metadata import version

        say(f"ebbscope {version('ebbscope')}")
        return
    at = None if arguments.at is None else instants.parse_when(arguments.at, instants.now())
    request = WindowRequest([], arguments.read_only, at, arguments.screenshot)
    _show(_addresses(arguments.stores), arguments.profile, request, show_window)


def _declare_demo(parser: ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="where to write the stores (default: Ebbscope's data folder)")
    add_screenshot(parser)


def _open_demo(arguments: Namespace, show_window: ShowWindow) -> None:
    folder = arguments.dir or demo.default_folder()
    locations = demo.write_demo(folder)
    warn(f"The demo's invented stores are in {folder}")
    request = WindowRequest([], screenshot=arguments.screenshot, fallback_picture=Path(DEMO_PICTURE))
    _show(list(map(str, locations)), None, request, show_window)


COMMANDS = {table.WINDOW: Command(_declare_window, _open_stores), "demo": Command(_declare_demo, _open_demo)}
