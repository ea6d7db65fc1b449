"""Writes lines to the terminal, where text from a store stays text."""

import errno
import shutil
import sys
import unicodedata
from typing import Any

from ebbscope.models.backends.addresses import without_passwords
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import one_line, printable


def say(text: str = "") -> None:
    print(printable(text))


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader of the output has gone, as in `ebbscope list | head`. Windows calls that a bad argument."""
    return isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    )


def warn(text: str) -> None:
    sys.stdout.flush()
    print(printable(without_passwords(text)), file=sys.stderr)


def print_warning(text: str) -> None:
    warn(f"warning: {text}")


def print_note(text: str) -> None:
    warn(f"note: {text}")


def shown_id(item_id: str) -> str:
    """An id on one line. It is not masked for only looking like a key, since the user needs it to name the item."""
    return one_line(note_id(item_id))


def fitted(line: str) -> str:
    """Cuts a line to the terminal's width. A pipe gets the whole line."""
    if not sys.stdout.isatty():
        return line
    room = max(shutil.get_terminal_size().columns, 100) - 1
    for place, letter in enumerate(line):
        room -= 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        if room < 0:
            return line[: place - 1] + "…"
    return line


def say_fitted(line: str) -> None:
    say(fitted(line))


def print_json(record: dict[str, Any]) -> None:
    from ebbscope.app.export.records import write_json  # brings NumPy, which the window's start should not wait for

    write_json(sys.stdout, record)
