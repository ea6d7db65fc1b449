"""The decay lab."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
