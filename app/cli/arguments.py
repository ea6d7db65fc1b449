"""The commands and their flags."""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from ...models.backends.addresses import without_passwords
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
    "consolidate": "replay important memories and prune weak links",
    "facts": "list, get, set or delete project facts",
    "undo": "take back the last action",
    "redo": "apply the last undone action again",
    "history": "list the actions applied to a store",
}
ACTION_COMMANDS = (*ACTIONS, "consolidate")
_FACT_WORDS = {"list": (0, 1), "get": (2,), "set": (3,), "delete": (2,)}
_FACTS_USAGE = "%(prog)s STORE [list [PROJECT] | get PROJECT KEY | set PROJECT KEY VALUE | delete PROJECT KEY]"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def _add_time(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="TIME", help="set the host's clock: ISO 8601, or an offset such as +30d")


def _add_screenshot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--screenshot", metavar="FILE", type=Path, help="save the window as a PNG and exit")


def _option_help(option: Option, owner: str) -> str:
    has_default = option.choices or isinstance(option.default, float)
    default = f"{option.default:g}" if isinstance(option.default, float) else option.default
    return f"{owner}: {option.label[0].lower()}{option.label[1:]}" + (f" (default {default})" if has_default else "")


def _add_options(parser: argparse.ArgumentParser, command: str) -> None:
    """Those of every format, since the store is not known yet. The session refuses one that its format lacks."""
    actions = {known.name: action for known in FORMATS if (action := known.action(command))}
    owned = [(owner, option) for owner, action in actions.items() for option in action.options]
    for name, option in {option.name: option for _, option in owned}.items():
        about = "; ".join(_option_help(it, owner) for owner, it in owned if it.name == name).replace("%", "%%")
        add = partial(
            parser.add_argument, f"--{name}", dest=OPTION_PREFIX + name, default=argparse.SUPPRESS, help=about
        )
        if isinstance(option.default, bool):
            add(action="store_true")
        elif isinstance(option.default, float):
            add(type=float, metavar="N")
        else:
            add(choices=option.choices or None, metavar="|".join(option.choices) or "NAME")
    if usual := max((action.repeat_seconds for action in actions.values()), default=0):
        about = f"apply it now and again after each pause, such as {usual:g}, until Ctrl+C"
        parser.add_argument("--every", type=float, metavar="SECONDS", help=about)


def _window_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<13}{about}" for name, about in COMMANDS.items())
    parser = _Parser(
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
    parser = _Parser(f"ebbscope {command}", description=COMMANDS[command], allow_abbrev=False)
    if command == "demo":
        parser.add_argument("--dir", type=Path, help="where to write the stores (default: Ebbscope's data folder)")
        _add_screenshot(parser)
        return parser
    parser.add_argument("store", metavar="STORE", help="a project folder, a database file or a PostgreSQL URL")
    if command in ("show", *ACTION_COMMANDS):
        about = "an id, or a unique prefix of one" + ("" if command == "show" else "; with none, what is due")
        parser.add_argument("ids", metavar="ID", nargs="+" if command == "show" else "*", help=about)
    if command in ("list", *ACTION_COMMANDS):
        parser.add_argument("--query", metavar="Q", help="only items whose text has all of these words")
    if command in ("list", "show", *ACTION_COMMANDS):
        _add_time(parser)
    if command in ("facts", *ACTION_COMMANDS):
        parser.add_argument("--apply", action="store_true", help="write the changes; without it, only preview them")
        _add_options(parser, command)
    if command == "facts":
        parser.usage = _FACTS_USAGE
        parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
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
    flags_end = words.index("--") if "--" in words else len(words)
    for place in reversed(range(flags_end - 1)):  # argparse would take the -30d of `--at -30d` for a flag
        if words[place] in ("--at", "--query") and not words[place + 1].startswith("--"):
            words[place : place + 2] = [f"{words[place]}={words[place + 1]}"]
    parser = _window_parser() if command == WINDOW else _command_parser(command)
    # parse_intermixed_args forgets a `--`, so what follows one is kept away from it.
    literal = words[words.index("--") + 1 :] if command == "facts" and "--" in words else None
    parsed = parser.parse_intermixed_args(
        words[: -len(literal) - 1] if literal is not None else words, argparse.Namespace(command=command)
    )
    if command == "facts":
        parsed.verb, *rest = [*parsed.words, *(literal or ())] or ["list"]
        if len(rest) not in _FACT_WORDS.get(parsed.verb, ()):
            parser.error("the words after STORE must have one of the forms above")
        parsed.project, parsed.key, parsed.value = [*rest, None, None, None][:3]
    if getattr(parsed, "every", None) is not None and (not 0 < parsed.every < math.inf or parsed.at or parsed.ids):
        parser.error("--every takes a number of seconds above 0, and neither --at nor ids")
    return parsed
