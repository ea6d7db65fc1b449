"""Review mode and the prune by threshold."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
