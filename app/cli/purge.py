"""`ebbscope purge`: erases Ebbscope's own copies of secrets, and on request what the store keeps of deleted text."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from ebbscope.app.services.purge import (
    BEYOND_REACH,
    NO_COPIES,
    StoreErasure,
    beyond_reach,
    caches_note,
    find_copies,
    plan_erasure,
    purge,
    store_note,
    why_not_erase,
)
from ebbscope.app.services.session import Session
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted, with_rest_counted
from ebbscope.models.findings.purge import Copy, cost_of_erasing, erased_and_left

from .command import add_apply, on_store
from .store_access import warn_if_another_store
from .terminal import print_json, print_note, say

_MAX_POSSIBLE_LISTED = 10


def run_purge(session: Session, arguments: Namespace, progress: Progress) -> None:
    warn_if_another_store(session, progress)
    found, erasure, warnings = find_copies(session, progress), None, [store_note(session)]
    if arguments.erase_from_store:
        erasure = plan_erasure(session, found, progress)
        warnings = list(filter(None, [why_not_erase(session, session.snapshot(progress))]))
    warnings += filter(None, [caches_note(session)])
    if arguments.apply:
        erasure = purge(session, found, arguments.possible_keys, erasure, progress)
    copies, left = erased_and_left(found, arguments.possible_keys)
    if arguments.json:
        print_json(
            {
                "applied": bool(arguments.apply and (copies or erasure)),
                "copies": map(_copy_record, copies),
                "possible_keys": map(_copy_record, left),
                "store": _erasure_record(erasure) if erasure else None,
                "beyond_reach": beyond_reach(session),
                "warnings": [*warnings, *(erasure.still_held if erasure else ())],
            }
        )
    else:
        _print_copies(copies, left, arguments.apply)
        if erasure:
            _print_erasure(erasure)
        _print_list(BEYOND_REACH, beyond_reach(session))
        for warning in warnings:
            print_note(warning)
        if not erasure and not why_not_erase(session, session.snapshot(progress)):
            print_note("--erase-from-store also clears what the store's search index and free space keep.")
    if erasure and erasure.unfinished:
        raise EbbscopeError(" ".join(["The store may still hold deleted text.", *erasure.unfinished]))


def _copy_record(copy: Copy) -> dict[str, Any]:
    return copy._asdict() | {"gives_up": copy.gives_up or None, "store": copy.store or None}


def _erasure_record(erasure: StoreErasure) -> dict[str, Any]:
    files = [
        {
            "path": str(file.database.path),
            "indexes": [
                {"name": index.name, "why_not_rebuilt": index.why_not_rebuilt or None} for index in file.indexes
            ],
            "rows_with_secrets": file.rows_with_secrets,
        }
        for file in erasure.files
    ]
    return {
        "files": files,
        "live_ids": erasure.live_ids,
        "pruned_ids": erasure.pruned_ids,
        "unfinished": erasure.unfinished,
    }


def _print_list(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        say(f"\n{title}")
    for line in lines:
        say(f"  {line}")


def _print_copies(copies: list[Copy], left: list[Copy], is_applied: bool) -> None:
    for copy in copies:
        say(f"  {copy.line}")
    count = counted(len(copies), "copy", "copies")
    if not copies:
        say(NO_COPIES)
    elif is_applied:
        say(f"Erased {count}. That {cost_of_erasing(copies)}.")
    else:
        say(f"This is a preview. Add --apply to erase {count}, which {cost_of_erasing(copies)}.")
    lines = with_rest_counted([copy.name for copy in left[:_MAX_POSSIBLE_LISTED]], len(left))
    _print_list(
        f"Left alone: {counted(len(left), 'copy', 'copies')} with text that may be a key or only an id. "
        f"--possible-keys erases these too, which {cost_of_erasing(left)}.",
        lines,
    )


def _print_erasure(erasure: StoreErasure) -> None:
    title = "In the store:" if erasure.is_applied else "In the store, --apply does this, and changes no row:"
    _print_list(title, erasure.steps)
    _print_list("Not erased:", erasure.still_held)


def _declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--erase-from-store",
        action="store_true",
        help="also erase deleted text from a SQLite store's full-text indexes, free space and write-ahead log",
    )
    parser.add_argument(
        "--possible-keys",
        action="store_true",
        help="also erase copies with text that looks like a key but may be an id",
    )
    add_apply(parser)


COMMANDS = {"purge": on_store(run_purge, _declare)}
