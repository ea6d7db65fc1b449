"""Secrets in the text or the evidence of items, and where they remain once those are pruned."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from .. import secrets
from ..arrays import Ints
from ..finding import Finding
from ..formats.base import Format, Store
from ..snapshot import Snapshot
from ..wording import counted
from .case import Case, rows_in
from .traces import holds_secret

CODE, IN_PRUNED, IN_RECORDS = "secret", "secret-in-pruned", "secret-in-journal"
_REVOKE = "Revoke it where it was issued: that is the only sure cure."
_MOST_LOOKED_AT, _MOST_SCANNED = 25, 20_000
_STORE_KEEPS = "The store may keep the pruned row, and the host its logs and backups."


class Leak(NamedTuple):
    name: str
    digest: str
    """Tells one value from the next, and is too short to find a value by."""
    rows: Ints


def where_copies_remain(store_format: Format) -> str:
    return store_format.copies_after_prune or _STORE_KEEPS


def prune_warning(store_format: Format) -> str:
    return (
        f"{secrets.NOT_ERASED} {where_copies_remain(store_format)} Ebbscope's journal may keep a copy too, until "
        "you purge it (Tools › Purge secrets, or `ebbscope purge`). Revoke the secret itself."
    )


def any_leaks(store: Store, snapshot: Snapshot, rows: Ints, at: int) -> bool:
    """For a preview, which must be quick: of many items in a large store, it looks only at the first few."""
    if len(rows) > _MOST_LOOKED_AT and len(snapshot) <= _MOST_SCANNED:
        return bool(np.isin(rows_in(leak.rows for leak in find_leaks(store, snapshot)), rows).any())
    moment = snapshot.moment(at)
    return any(holds_secret(asdict(store.detail(snapshot, row, moment))) for row in rows[:_MOST_LOOKED_AT].tolist())


def find_leaks(store: Store, snapshot: Snapshot, advance: Callable[[int], None] = lambda _: None) -> list[Leak]:
    holders: dict[str, dict[int, None]] = defaultdict(dict)
    names: dict[str, str] = {}
    for rows, texts in chain(store.texts(snapshot), store.evidence_texts(snapshot)):
        for place, secret in secrets.find_in_each(texts):
            value = texts[place][secret.start : secret.end]
            holders[value][int(rows[place])] = None
            names.setdefault(value, secret.name)
        advance(len(rows))
    return [
        Leak(names[value], hashlib.sha256(value.encode(errors="replace")).hexdigest()[:4], np.array(list(rows)))
        for value, rows in holders.items()
    ]


def leaks(case: Case, found: list[Leak]) -> Iterator[Finding]:
    holders = rows_in(leak.rows for leak in found)
    exposed = [leak._replace(rows=leak.rows[case.live[leak.rows]]) for leak in found if case.live[leak.rows].any()]
    can_go = case.fitting("prune", holders[case.live[holders]])
    quotes = case.quotes(rows_in(leak.rows[:1] for leak in exposed))
    for name, digest, rows in exposed:
        others = f" and {counted(len(rows) - 1, 'other item')}" * (len(rows) > 1)
        going = rows[can_go[rows]]
        stuck = " Not all of them can be pruned here: unpin them, or take it out in the host." * (
            len(going) < len(rows)
        )
        yield Finding(
            CODE,
            f"{name[0].upper()}{name[1:]} in {quotes[int(rows[0])]}{others}",
            f"What the agent recalls goes to its model, and may end up in its answers. {_REVOKE}{stuck}",
            case.snapshot.keys[rows],
            "danger",
            case.mend(f"Prune {counted(len(going), 'item')}", "prune", going, f"It holds a secret ({name})."),
            f"{name} {digest}",
        )
    if len(pruned := np.unique(holders[~case.live[holders]])):
        yield Finding(
            IN_PRUNED,
            f"Secrets remain in {counted(len(pruned), 'pruned item')}",
            f"Pruning does not erase. {where_copies_remain(case.format)} Revoke each where it was issued.",
            case.snapshot.keys[pruned],
            "info",
        )


def own_copies(in_journal: int, in_marks: int) -> Iterator[Finding]:
    places = [f"{counted(in_journal, 'change')} of its journal"] * bool(in_journal)
    places += [f"{counted(in_marks, 'saved item')}"] * bool(in_marks)
    if places:
        yield Finding(
            IN_RECORDS,
            f"Ebbscope itself holds secrets, in {' and '.join(places)}",
            "It keeps what it changes or deletes, for undo and restore. A purge erases those copies, and first says "
            "which undo or restore that gives up.",
            subject=f"{in_journal} {in_marks}",
        )
