"""The options of the formats' actions, as flags."""

import argparse
from functools import partial

from ebbscope.app.services.planner import OWN_ACTIONS
from ebbscope.models.core.plan import OptionValue
from ebbscope.models.detection.registry import FORMATS
from ebbscope.models.formats.common.interface import ACTIONS, Option

_PREFIX = "option:"


def given_options(arguments: argparse.Namespace) -> dict[str, OptionValue]:
    flags = {name.removeprefix(_PREFIX): value for name, value in vars(arguments).items() if name.startswith(_PREFIX)}
    return flags | dict(getattr(arguments, "option", ()))


def _named_number(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().replace("_", "-"), float(value)  # a profile spells it with _
    except ValueError:
        raise argparse.ArgumentTypeError(f"“{text}” must be a name and a number, such as below=0.1") from None


def _option_help(option: Option, owner: str) -> str:
    has_default = not option.prefill_from and option.default not in ("", False)
    default = f"{option.default:g}" if isinstance(option.default, float) else option.default
    about = option.label[0].lower() + option.label[1:] + (f" (default: {default})" if has_default else "")
    return f"{owner}: {about}" if owner else about


def add_options(parser: argparse.ArgumentParser, command: str) -> None:
    """Adds the options of every format, since the store is not known yet. The planner refuses one that it lacks."""
    actions = {known.name: action for known in FORMATS if (action := known.action(command))}
    actions |= {"": OWN_ACTIONS[command]} if command in OWN_ACTIONS else {}
    owned = [(owner, option) for owner, action in actions.items() for option in action.options]
    for name, option in {option.name: option for _, option in owned}.items():
        about = "; ".join(
            _option_help(owned_option, owner) for owner, owned_option in owned if owned_option.name == name
        ).replace("%", "%%")
        add = partial(parser.add_argument, f"--{name}", dest=_PREFIX + name, default=argparse.SUPPRESS, help=about)
        if isinstance(option.default, bool):
            add(action="store_true")
        elif isinstance(option.default, float):
            add(type=float, metavar="N")
        else:
            add(
                choices=option.choices or None,
                metavar="|".join(option.choices) or ("TEXT" if option.is_free_text else "NAME"),
            )
    if command in ACTIONS:
        about = "set an option that the store's profile declares, such as below=0.1"
        parser.add_argument("--option", type=_named_number, action="append", default=[], metavar="NAME=N", help=about)
    if usual := max((action.repeat_seconds for action in actions.values()), default=0):
        about = f"apply now, and again every so many seconds (such as {usual:g}) until Ctrl+C"
        parser.add_argument("--every", type=float, metavar="SECONDS", help=about)
