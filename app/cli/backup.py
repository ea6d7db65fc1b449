"""`ebbscope backup`: copies a SQLite store."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ebbscope.app.export.backup import back_up, left_out
from ebbscope.app.services.session import Session
from ebbscope.models.core.progress import Progress

from .command import on_store
from .terminal import print_json, print_note, say


def _run(session: Session, arguments: Namespace, progress: Progress) -> None:
    path = arguments.file.absolute()
    size = back_up(session, path, arguments.replace, progress)
    if arguments.json:
        print_json({"file": str(path), "bytes": size, "warnings": left_out(session)})
        return
    say(f"Backed up to {path} ({size:,} bytes).")
    for sentence in left_out(session):
        print_note(sentence)


def _declare(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the copy to make")
    parser.add_argument("--replace", action="store_true", help="overwrite FILE if it exists")


COMMANDS = {"backup": on_store(_run, _declare)}
