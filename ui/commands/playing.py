"""Time that plays, and the live demo."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
