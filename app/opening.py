"""What the command line asks of the window."""

from dataclasses import dataclass
from pathlib import Path

from ..models.errors import EbbscopeError
from .session import Session


@dataclass(frozen=True)
class WindowRequest:
    sessions: list[Session]
    read_only: bool = False
    at: int | None = None
    screenshot: Path | None = None
    """Save a picture there instead of showing the window."""
    fallback_picture: Path | None = None
    """Where to save a picture if no window can be shown."""


class NoWindow(EbbscopeError):
    """Says what is missing for a window, and how to get it."""
