"""The table of commands, and the parsing of a command line."""

import argparse
import importlib
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ebbscope.models.backends.addresses import without_passwords

from .command import Command


class CommandInfo(NamedTuple):
    """What is known of a command before its module is imported."""

    module: str
    """The module whose `COMMANDS` has it. It is imported only when it is needed, for a quick start."""
    summary: str
    examples: list[str]
    """The words after the command's name. A test runs them."""


_MAY_TAKE_A_MINUS = ("--at", "--before", "--since", "--until", "--query")
WINDOW = "window"
_WINDOW_INFO = CommandInfo(
    "window",
    "Inspect and clean up the memory of an AI agent. With no command, Ebbscope opens its window.",
    ["", "agent.db my-project --read-only"],
)
COMMANDS = {
    "demo": CommandInfo(
        "window", "open the window on sample stores with invented memories", ["", "--screenshot demo.png"]
    ),
    "lab": CommandInfo("lab", "open the decay lab, to try forgetting curves without a store", ["", "--present"]),
    "find": CommandInfo("find", "list the stores on this computer", [""]),
    "list": CommandInfo(
        "list_and_show",
        "list a store's items, the strongest first",
        ["agent.db", 'agent.db --query "deploy age>30d" --json'],
    ),
    "show": CommandInfo("list_and_show", "explain an item's strength, and show its evidence", ["agent.db 3f9a"]),
    "check": CommandInfo(
        "check",
        "find duplicates, conflicts and secrets, and fix them",
        ["agent.db", "agent.db --mend duplicate --apply"],
    ),
    "compare": CommandInfo(
        "across_stores", "check all stores that apply in a project against each other", ["my-project"]
    ),
    "changes": CommandInfo("changes", "list what the agent has changed since you last looked", ["agent.db"]),
    "forecast": CommandInfo(
        "forecast",
        "count the items that become due for an action in each coming week",
        ["agent.db --weeks 12", "agent.db --set below=0.1"],
    ),
    "prompt": CommandInfo("prompt", "show what each agent loads at its next start, and what is cut", ["my-project"]),
    "decay": CommandInfo("actions", "lower the stored strengths by the time that has passed", ["agent.db --apply"]),
    "relink": CommandInfo(
        "actions", "in memcode, move an item's status and rule file to its new id", ["my-project --apply"]
    ),
    "prune": CommandInfo(
        "actions",
        "remove items from the agent's memory; restore brings them back",
        ["agent.db", "agent.db 3f9a --apply", 'agent.db --query "age>180d" --apply'],
    ),
    "promote": CommandInfo("actions", "strengthen items, or turn them into rules", ["agent.db 3f9a --apply"]),
    "demote": CommandInfo(
        "actions", "weaken items, or stop the agent from using them as rules", ["agent.db 3f9a --apply"]
    ),
    "move-up": CommandInfo(
        "actions",
        "move items that do not fit into the prompt to where the agent loads them",
        ["my-project --all-stores --query next_prompt:cut"],
    ),
    "copy": CommandInfo(
        "across_stores",
        "add items to an instruction file, such as AGENTS.md",
        ['my-project --query "pnpm" --to AGENTS.md'],
    ),
    "move": CommandInfo(
        "across_stores",
        "move items to an instruction file, such as AGENTS.md",
        ['my-project --query "pnpm" --to AGENTS.md'],
    ),
    "restore": CommandInfo("actions", "bring pruned items back", ["agent.db --query is:pruned --apply"]),
    "pin": CommandInfo(
        "actions", "protect items from bulk actions and, where possible, from the agent", ["agent.db 3f9a --apply"]
    ),
    "unpin": CommandInfo("actions", "remove the pins of items", ["agent.db --query is:pinned --apply"]),
    "keep": CommandInfo(
        "actions", "leave items out of reviews and bulk actions until a date", ["agent.db 3f9a --until +30d --apply"]
    ),
    "review": CommandInfo(
        "review", "preview or apply the choices that you made in the window's review", ["agent.db --apply"]
    ),
    "edit": CommandInfo(
        "actions",
        "change an item's text, tags or importance",
        ['agent.db 3f9a --text "Deploys go out on Friday" --apply'],
    ),
    "consolidate": CommandInfo(
        "actions", "in Ebbscope's own store, strengthen important memories and prune weak links", ["agent.db --apply"]
    ),
    "facts": CommandInfo(
        "facts",
        "list, get, set or delete the key-value facts of projects",
        ["agent.db set shop region eu-west --apply", "agent.db get shop region"],
    ),
    "undo": CommandInfo("actions", "take back the last step (one applied action)", ["agent.db"]),
    "redo": CommandInfo("actions", "apply the last undone step again", ["agent.db"]),
    "history": CommandInfo(
        "history",
        "list the steps that were applied to a store, or clear them",
        ["agent.db", "agent.db --clear --before -90d --apply"],
    ),
    "views": CommandInfo(
        "views",
        "list, save or remove views, which are saved searches",
        ['agent.db --save old --query "age>180d"', "agent.db --remove old"],
    ),
    "purge": CommandInfo(
        "purge",
        "erase the secrets that Ebbscope has saved for undo and restore",
        ["agent.db", "agent.db --erase-from-store --apply"],
    ),
    "backup": CommandInfo(
        "backup", "copy a SQLite store safely, even while the agent writes to it", ["agent.db agent-backup.db"]
    ),
    "profile": CommandInfo(
        "profile",
        "guess a profile, which tells Ebbscope how to read a SQLite file",
        ["notes.db", "notes.db --table notes --save"],
    ),
    "completion": CommandInfo("setup", "print a script that completes Ebbscope's commands in a shell", ["bash"]),
    "desktop-entry": CommandInfo("setup", "add Ebbscope to the application menu, on Linux", [""]),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def command_named(name: str) -> Command:
    module = importlib.import_module(f"{__package__}.{COMMANDS.get(name, _WINDOW_INFO).module}")
    command: Command = module.COMMANDS[name]
    return command


def examples_of(name: str) -> list[str]:
    start = "ebbscope" if name == WINDOW else f"ebbscope {name}"
    return [f"{start} {words}".strip() for words in COMMANDS.get(name, _WINDOW_INFO).examples]


def parser_of(name: str) -> argparse.ArgumentParser:
    parser = _Parser(
        f"ebbscope {name}",
        description=COMMANDS.get(name, _WINDOW_INFO).summary,
        epilog="\n  ".join(["examples:", *examples_of(name)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if name == WINDOW:
        listing = "\n".join(f"  {command:<15}{info.summary}" for command, info in COMMANDS.items())
        parser.prog = "ebbscope"
        parser.usage = "%(prog)s [STORE ...] [options]\n       %(prog)s COMMAND STORE [options]"
        parser.epilog = f"commands (each has its own --help):\n{listing}\n\n{parser.epilog}"
    command_named(name).declare(parser)
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    words = list(arguments)
    name = words.pop(0) if words and words[0] in COMMANDS else WINDOW
    flags_end = words.index("--") if "--" in words else len(words)
    for place in reversed(range(flags_end - 1)):  # argparse would take the -30d of `--at -30d` for a flag
        if words[place] in _MAY_TAKE_A_MINUS and not words[place + 1].startswith("--"):
            words[place : place + 2] = [f"{words[place]}={words[place + 1]}"]
    parser = parser_of(name)
    # parse_intermixed_args forgets a `--`, so what follows one is kept away from it.
    end = words.index("--") if parser.get_default("words") is not None and "--" in words else len(words)
    parsed = parser.parse_intermixed_args(words[:end], argparse.Namespace(command=name))
    if end < len(words):
        parsed.words = [*parsed.words, *words[end + 1 :]]
    if reason := command_named(name).usage_error(parsed):
        parser.error(reason)
    return parsed
