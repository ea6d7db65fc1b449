"""Masked keys and passwords."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
