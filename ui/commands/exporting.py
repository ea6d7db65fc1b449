"""Exports, backups and saved views."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
