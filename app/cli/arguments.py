"""The commands and their flags."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ...models.formats.base import ACTIONS, Option
from ...models.formats.registry import FORMATS

WINDOW = "window"
OPTION_PREFIX = "option:"
COMMANDS = {
    "demo": "open the window on invented stores",
    "list": "list a store's items",
    "show": "explain items, with their evidence",
    "decay": "bring stored strengths up to date",
    "prune": "take items out of use",
    "promote": "strengthen items, or make them rules",
    "demote": "weaken items, or take rules out of force",
    "restore": "bring pruned items back",
    "undo": "take back the last action",
    "redo": "apply the last undone action again",
    "history": "list the actions applied to a store",
}


def _add_time(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="TIME", help="set the host's clock: ISO 8601, or an offset such as +30d")


def _add_screenshot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--screenshot", metavar="FILE", type=Path, help="save the window as a PNG and exit")


def _add_option(parser: argparse.ArgumentParser, option: Option, owner: str) -> None:
    flag, dest, about = f"--{option.name}", OPTION_PREFIX + option.name, f"{owner}: {option.label.lower()}"
    if isinstance(option.default, bool):
        parser.add_argument(flag, dest=dest, action="store_true", default=argparse.SUPPRESS, help=about)
    elif isinstance(option.default, float):
        about += f" (default {option.default:g})"
        parser.add_argument(flag, dest=dest, type=float, metavar="N", default=argparse.SUPPRESS, help=about)
    else:
        parser.add_argument(flag, dest=dest, metavar="NAME", default=argparse.SUPPRESS, help=about)


def _window_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<9}{about}" for name, about in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="ebbscope",
        usage="%(prog)s [STORE ...] [options]\n       %(prog)s COMMAND STORE [options]",
        description="Inspect the memory of an AI agent. With no command, opens the window.",
        epilog=f"commands (each has its own --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("stores", metavar="STORE", nargs="*", help="default: the store of the working folder")
    parser.add_argument("--read-only", action="store_true", help="allow no action")
    _add_time(parser)
    _add_screenshot(parser)
    return parser


def _command_parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"ebbscope {command}", description=COMMANDS[command], allow_abbrev=False)
    if command == "demo":
        parser.add_argument("--dir", type=Path, help="where to write the stores (default: Ebbscope's data folder)")
        _add_screenshot(parser)
        return parser
    parser.add_argument("store", metavar="STORE", help="a project folder, its .memcode, or a database file")
    if command in ("show", *ACTIONS):
        about = "an id, or a unique prefix of one" + ("" if command == "show" else "; with none, what is due")
        parser.add_argument("ids", metavar="ID", nargs="+" if command == "show" else "*", help=about)
    if command in ("list", *ACTIONS):
        parser.add_argument("--query", metavar="Q", help="only items whose text has all of these words")
    if command in ("list", "show", *ACTIONS):
        _add_time(parser)
    if command in ACTIONS:
        parser.add_argument("--apply", action="store_true", help="write the changes; without it, only preview them")
        options = {
            option.name: (option, known.name)
            for known in FORMATS
            if (action := known.action(command))
            for option in action.options
        }
        for option, owner in options.values():
            _add_option(parser, option, owner)
    if command == "undo":
        parser.add_argument("--step", type=int, metavar="N", help="take back what is left of that step of the history")
    parser.add_argument("--read-only", action="store_true", help="refuse to write")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object")
    if command == "list":
        output.add_argument("--csv", action="store_true", help="print CSV")
        parser.add_argument("--all", action="store_true", help="include pruned items")
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    words = list(arguments)
    command = words.pop(0) if words and words[0] in COMMANDS else WINDOW
    for place in reversed(range(len(words) - 1)):  # argparse would take the -30d of `--at -30d` for a flag
        if words[place] in ("--at", "--query") and not words[place + 1].startswith("--"):
            words[place : place + 2] = [f"{words[place]}={words[place + 1]}"]
    parser = _window_parser() if command == WINDOW else _command_parser(command)
    return parser.parse_intermixed_args(words, argparse.Namespace(command=command))
