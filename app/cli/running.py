"""Runs one command line, and turns errors into a message and an exit status."""

import difflib
import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ...models import instants
from ...models.errors import EbbscopeError, os_cause
from ...models.formats.registry import find_nearby
from ...models.progress import Progress
from .. import demo
from ..opening import NoWindow, WindowRequest
from ..session import Session
from .actions import run_action, run_redo, run_undo
from .arguments import ACTION_COMMANDS, COMMANDS, WINDOW, parse
from .facts import run_facts
from .looking import list_items, show_history, show_items
from .printing import say, warn

DEMO_PICTURE = "ebbscope-demo.png"
HANDLERS: dict[str, Callable[[Session, Namespace, Progress], None]] = {
    "list": list_items,
    "show": show_items,
    "history": show_history,
    "undo": run_undo,
    "redo": run_redo,
    "facts": run_facts,
    **dict.fromkeys(ACTION_COMMANDS, run_action),
}


def run(words: Sequence[str], show_window: Callable[[WindowRequest], None]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    arguments = parse(words)
    try:
        if arguments.command in HANDLERS:
            with closing(Session(arguments.store, arguments.read_only)) as session, _progress() as progress:
                HANDLERS[arguments.command](session, arguments, progress)
        else:
            _open_window(arguments, show_window)
        sys.stdout.flush()
    except EbbscopeError as error:
        warn(f"ebbscope: {error}")
        return 1
    except KeyboardInterrupt:
        warn("ebbscope: Stopped.")
        return 1
    except BrokenPipeError:  # as in `ebbscope list | head`
        _drop_output()
    except OSError as error:  # such as a full disk under the output, or a working folder that is gone
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        warn(f"ebbscope: {error.filename or 'Stopped'}: {os_cause(error)}.")
        return 1
    return 0


def _drop_output() -> None:
    """Or Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _progress() -> Iterator[Progress]:
    """Shown on a terminal only. Ctrl+C asks the work to stop, which takes a half-done action back; twice, at once."""

    def show(done: int, total: int) -> None:
        if total > 20_000 and sys.stderr.isatty():
            print(f"{min(done / total, 1):4.0%}", end="\r", file=sys.stderr, flush=True)

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, earlier)
        progress.cancel()

    progress = Progress(show)
    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield progress
    finally:
        signal.signal(signal.SIGINT, earlier)


def _addresses(arguments: Namespace) -> list[str]:
    if arguments.command != WINDOW:
        folder = arguments.dir or demo.default_folder()
        locations = demo.write_demo(folder)
        warn(f"The demo's invented stores are in {folder}")
        return list(map(str, locations))
    if not arguments.stores:
        return [str(found)] if (found := find_nearby(Path.cwd())) else []
    first = arguments.stores[0]
    if (meant := difflib.get_close_matches(first, COMMANDS, 1, 0.75)) and not os.path.lexists(first):
        raise EbbscopeError(f"“{first}” is neither a store nor a command. Did you mean `ebbscope {meant[0]} …`?")
    return list(arguments.stores)


def _open_window(arguments: Namespace, show_window: Callable[[WindowRequest], None]) -> None:
    is_demo = arguments.command != WINDOW
    read_only, when = (False, None) if is_demo else (arguments.read_only, arguments.at)
    at = None if when is None else instants.parse_when(when, instants.now())
    with ExitStack() as stack:
        sessions = [stack.enter_context(closing(Session(address, read_only))) for address in _addresses(arguments)]
        try:
            show_window(
                WindowRequest(sessions, read_only, at, arguments.screenshot, Path(DEMO_PICTURE) if is_demo else None)
            )
        except NoWindow as reason:
            if arguments.screenshot or not sessions:
                raise
            for session in sessions:
                say(f"\n{session.address}")
                list_items(session, Namespace(at=when, all=False, query=None, json=False, csv=False), Progress())
            warn(f"\n{reason}")
