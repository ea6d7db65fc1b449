"""Signals from the session logs, which stand in where the database has none."""

import codecs
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import os_cause
from ...instants import rfc3339_nanoseconds
from ...progress import Progress
from ...wording import counted
from .events import SIGNAL_KEYS, parse_object, read_keys
from .rules import FAMILIES, Family

LARGEST_LOG_BYTES = 512 * 2**20
_KEYS = {"ts", "kind", *(key for keys in SIGNAL_KEYS.values() for key in keys)} - {"session_id"}
_FAMILY_OF = {family.signal_kind: family for family in FAMILIES}


class Logged(NamedTuple):
    family: Family
    nanoseconds: int
    values: dict[str, Any]


def log_path(folder: Path, session: str) -> Path | None:
    """The log of a session, if there is one. A session id comes from the store, so it may look like a path."""
    if session in ("", ".", "..") or any(mark in session for mark in "/\\:\0"):
        return None
    path = folder / "sessions" / session / "events.jsonl"
    try:
        return path if path.is_file() else None
    except OSError:
        return None


def all_logs(folder: Path) -> list[Path]:
    return sorted(folder.glob("sessions/*/events.jsonl"))


def read_signals(folder: Path, now: int, progress: Progress, problems: list[str]) -> list[Logged]:
    """In order of time."""
    signals: list[Logged] = []
    for path in all_logs(folder):
        progress.check()
        name = path.relative_to(folder).as_posix()
        try:
            if not path.is_file() or path.stat().st_size > LARGEST_LOG_BYTES:
                problems.append(f"{name} is left out: it is not a file of at most {LARGEST_LOG_BYTES >> 20} MiB.")
                continue
            with path.open("rb") as file:
                dropped = []
                for number, line in enumerate(file, 1):
                    if number == 1 and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                        problems.append(f"{name} is saved as UTF-16, so memcode cannot read it. Save it as UTF-8.")
                        break
                    if b"_signal" not in line:
                        continue
                    if number == 1 and line.startswith(codecs.BOM_UTF8):
                        problems.append(f"{name} starts with a byte order mark, so memcode skips its first line.")
                    elif not _add(signals, line, path.parent.name, now):
                        dropped.append(number)
        except OSError as error:
            problems.append(f"Cannot read {name}: {os_cause(error)}.")
            continue
        if dropped:
            lines = counted(len(dropped), "unreadable signal")
            problems.append(f"{name} has {lines}, which memcode skips too (first at line {dropped[0]}).")
    return sorted(signals, key=lambda signal: signal.nanoseconds)


def _add(signals: list[Logged], line: bytes, session: str, now: int) -> bool:
    values = read_keys(parse_object(line), _KEYS)
    if values is None:
        return False
    if family := _FAMILY_OF.get(values["kind"]):
        nanoseconds = rfc3339_nanoseconds(values["ts"]) if values["ts"] else now * 1000
        if nanoseconds is None:
            return False
        signals.append(Logged(family, nanoseconds, values | {"session_id": session}))
    return True
