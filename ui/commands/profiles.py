"""Profiles and their wizard."""

from .command import Command

COMMANDS: tuple[Command, ...] = ()
