"""Runs one command line, and turns errors into a message and an exit status."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from ebbscope.models.core import secrets
from ebbscope.models.core.errors import CheckFailed, EbbscopeError, UsageError, os_cause
from ebbscope.models.core.wording import in_utc

from .arguments import command_named, parse
from .command import ShowWindow
from .terminal import is_closed_pipe, print_note, warn


def run(words: Sequence[str], show_window: ShowWindow, error_prefix: str = "ebbscope: ") -> int:
    # Windows would write to a file or a pipe in its code page, which turns most of the world's letters into "?".
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")
    try:
        arguments = parse(words)
        masking = secrets.Masking(is_revealed=getattr(arguments, "reveal", False))
        with masking.active(), in_utc() if getattr(arguments, "json", False) else nullcontext():
            command_named(arguments.command).run(arguments, show_window)
        sys.stdout.flush()
        if masking.has_masked and hasattr(arguments, "store"):
            print_note(secrets.MASKED_NOTE)
    except EbbscopeError as error:
        _flush_output()
        warn(f"{error_prefix}{error}")
        return 3 if isinstance(error, CheckFailed) else 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        warn(f"{error_prefix}Stopped.")
        return 1
    except OSError as error:  # such as a full disk under the output, or a working folder that is gone
        if is_closed_pipe(error):
            _drop_output()
            return 0
        _flush_output()
        warn(f"{error_prefix}{error.filename or 'Stopped'}: {os_cause(error)}.")
        return 1
    return 0


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()


def _drop_output() -> None:
    """Discards further output, so that Python does not report the error again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
