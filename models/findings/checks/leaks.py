"""Secrets anywhere in the rows of items, and where they remain once those are pruned."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.coded_text import Code, CodedText
from ebbscope.models.core.finding import Finding, Fix
from ebbscope.models.core.page_size import in_batches
from ebbscope.models.core.plan import Intent, describe_counts
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, one_line, with_capital
from ebbscope.models.findings.cell_secrets import Match, in_rows, may_hold_secrets
from ebbscope.models.findings.context import Check, CheckContext, and_other_items, quoted_label, rows_in, sentences
from ebbscope.models.findings.rewrites import POSSIBLE_KEY, REDACT, REDACTED, digest_of
from ebbscope.models.formats.common.interface import Format, Label
from ebbscope.models.formats.common.store import Store

CODE, IN_PRUNED = "secret", "secret-in-pruned"
_REVOKE = "Revoke it where it was issued, because removing it here does not make it safe again."
_EXPOSED = "The agent sends what it recalls to its model, so this secret may appear in its answers."
_UNCERTAIN = "It may be only an id: nothing but its shape or the name of its field suggests a secret."
_KEEPS_THE_REST = f"The fix puts {REDACTED} in its place, and keeps the rest. You can also prune the item instead."
_ONLY_IN_RECORDS = "The text is redacted already, but the agent's other records of the item still hold the secret."
_MAX_LISTED_PER_FIELD = 3
_MAX_TRIED = 200
_ITEMS_AT_ONCE = 2000
_STORE_KEEPS = "The store may keep the pruned row, and the agent may keep logs and backups."


class Leak(NamedTuple):
    """One secret, with the items that hold it."""

    name: str
    digest: str
    """A hash that tells secrets apart, and is too short to recover one from."""
    rows: Ints
    is_certain: bool
    fields: dict[int, str]
    """For each row, the field that holds it. It is empty if it is in the text, or in another row."""


def where_copies_remain(store_format: Format) -> str:
    return store_format.copies_after_prune or _STORE_KEEPS


def prune_warning(store_format: Format) -> str:
    return CodedText(
        f"{secrets.NOT_ERASED} {where_copies_remain(store_format)} Ebbscope's journal may keep a copy too, until "
        "you purge it (Tools ▸ Purge secrets, or `ebbscope purge`). Revoke the secret itself.",
        Code.SECRET_NOT_ERASED,
    )


def _matches(
    store: Store, snapshot: Snapshot, rows: Ints, with_linked_items: bool, advance: Callable[[int], None]
) -> Iterator[tuple[int, Match]]:
    for some, columns in store.cell_pages(snapshot, rows):
        doubtful = np.sort(some[may_hold_secrets(columns, len(some))]) if columns else some
        advance(len(some) - len(doubtful))
        items = store.whole_rows(snapshot, doubtful, with_linked_items)
        for page in in_batches(items, _ITEMS_AT_ONCE, lambda item: (*item[1].text, *item[1].cells.values())):
            yield from ((page[place][0], match) for place, match in in_rows([whole for _, whole in page]))
            advance(len(page))


def any_leaks(store: Store, snapshot: Snapshot, rows: Ints) -> bool:
    """Whether a prune of those items would copy a secret, or leave one behind. It reads no other item."""
    return any(_matches(store, snapshot, rows, with_linked_items=True, advance=lambda _: None))


def find_leaks(store: Store, snapshot: Snapshot, advance: Callable[[int], None] = lambda _: None) -> list[Leak]:
    """Returns one leak for each different secret in the store."""
    matches: dict[str, Match] = {}
    fields: dict[str, dict[int, str]] = {}
    for row, match in _matches(store, snapshot, np.arange(len(snapshot)), with_linked_items=False, advance=advance):
        if match.value not in matches or match.is_certain > matches[match.value].is_certain:
            matches[match.value] = match
        fields.setdefault(match.value, {}).setdefault(row, ".".join(match.path))
    return [
        Leak(match.name, digest_of(value), np.array(list(fields[value]), np.int64), match.is_certain, fields[value])
        for value, match in matches.items()
    ]


def _named(field: str) -> str:
    return f"the field “{one_line(secrets.always_masked(field), 60)}”"


def _of_a_field(context: CheckContext, field: str, found: list[Leak]) -> Finding:
    """Gives one finding for a whole field, or a program that saves an id with each item would flood the list."""
    rows = np.unique(rows_in(leak.rows for leak in found))
    title = f"Possible secrets in {_named(field)} of {counted(len(rows), 'item')}"
    why = "These values only look like secrets. If they are ids, dismiss this finding. If not, revoke each of them."
    return Finding(CODE, title, why, context.snapshot.keys[rows], "warn", subject=field, why_no_fix=_UNCERTAIN)


def _fix(context: CheckContext, leak: Leak, to_redact: Ints, to_prune: Ints, only_alone: str) -> Fix | None:
    parts = [
        (Intent(action, context.snapshot.keys[rows], options), len(rows))
        for action, rows, options in ((REDACT.name, to_redact, _redact_options(leak)), ("prune", to_prune, {}))
        if len(rows)
    ]
    if not parts:
        return None
    title = describe_counts({intent.action: count for intent, count in parts})
    return Fix(title, tuple(intent for intent, _ in parts), f"It holds a secret ({leak.name}).", only_alone=only_alone)


def _redact_options(leak: Leak) -> dict[str, str]:
    return {} if leak.is_certain else {POSSIBLE_KEY: leak.digest}


def _finding(context: CheckContext, leak: Leak, can_redact: Mask, can_prune: Mask, label: Label) -> Finding:
    name, rows = leak.name, leak.rows
    field = leak.fields[int(rows[0])]
    place = f"It is in {_named(field)}." if field else ""
    to_redact, rest = rows[can_redact[rows]], rows[~can_redact[rows]]
    to_prune, refused = rest[can_prune[rest]], ""
    if len(to_prune) < len(rest):
        which = "Not all of them can" if len(to_prune) or len(to_redact) else "It cannot"
        refused = sentences(
            f"{which} be redacted or pruned here.", context.why_refused("prune", rest[~can_prune[rest]])
        )
    # The user chose to keep the rest of a redacted item, so a second round of fixes must not prune it.
    doubt = _UNCERTAIN if not leak.is_certain else _ONLY_IN_RECORDS if len(rest) and REDACTED in label.text else ""
    fix = _fix(context, leak, to_redact, to_prune, doubt)
    return Finding(
        CODE,
        f"{with_capital(name)} in {quoted_label(label)}{and_other_items(rows)}",
        sentences(_EXPOSED, place, doubt, _REVOKE, _KEEPS_THE_REST if len(to_redact) else "", refused),
        context.snapshot.keys[rows],
        "danger" if leak.is_certain else "warn",
        fix,
        f"{name} {leak.digest}",
        "" if fix else refused,
    )


def _redactable(context: CheckContext, rows: Ints) -> Mask:
    """Once a slow trial has worked for some of very many items, the preview tries the rest, and may skip some."""
    tried, rest = rows[:_MAX_TRIED], rows[_MAX_TRIED:]
    if not (found := context.changeable(REDACT.name, tried)).any():
        return context.changeable(REDACT.name, rest)
    found[rest] = ~context.snapshot.protected(context.at)[rest]
    return found


def _findings(context: CheckContext, found: list[Leak]) -> Iterator[Finding]:
    """A secret is redacted where the store allows that. Otherwise its item is pruned."""
    sure = _redactable(context, np.unique(rows_in(leak.rows for leak in found if leak.is_certain)))
    unsure = [leak for leak in found if not leak.is_certain]
    of_unsure = context.changeable(
        REDACT.name, rows_in(leak.rows for leak in unsure), {POSSIBLE_KEY: " ".join(leak.digest for leak in unsure)}
    )
    can_redact = {True: sure, False: of_unsure}
    can_prune = context.changeable(
        "prune", rows_in(leak.rows[~can_redact[leak.is_certain][leak.rows]] for leak in found)
    )
    labels = context.labels(rows_in(leak.rows[:1] for leak in found))
    for leak in found:
        yield _finding(context, leak, can_redact[leak.is_certain], can_prune, labels[int(leak.rows[0])])


def _outside_items(context: CheckContext) -> Iterator[Finding]:
    why_no_fix = "It is in no item, but in a heading, a comment or the like. Remove it in a text editor."
    for file, text in context.store.texts_outside_items():
        found = {text[each.start : each.end]: each for each in reversed(secrets.find(text)) if each.is_certain}
        for value, secret in found.items():
            line = text.count("\n", 0, secret.start) + 1
            yield Finding(
                CODE,
                f"{with_capital(secret.name)} in line {line} of {one_line(file, 120)}",
                sentences(_EXPOSED, _REVOKE, why_no_fix),
                severity="danger",
                subject=f"{file} {digest_of(value)}",
                why_no_fix=why_no_fix,
            )


def _find(context: CheckContext) -> Iterator[Finding]:
    found = find_leaks(context.store, context.snapshot, context.advance)
    holders = rows_in(leak.rows for leak in found)
    exposed = [
        leak._replace(rows=leak.rows[context.live[leak.rows]]) for leak in found if context.live[leak.rows].any()
    ]
    by_field: dict[str, list[Leak]] = {}
    for leak in exposed:
        by_field.setdefault("" if leak.is_certain else leak.fields[int(leak.rows[0])], []).append(leak)
    crowded = {field: leaks for field, leaks in by_field.items() if field and len(leaks) > _MAX_LISTED_PER_FIELD}
    yield from _findings(context, [leak for field, leaks in by_field.items() if field not in crowded for leak in leaks])
    yield from (_of_a_field(context, field, leaks) for field, leaks in crowded.items())
    yield from _outside_items(context)
    if len(pruned := np.unique(holders[~context.live[holders]])):
        yield Finding(
            IN_PRUNED,
            f"Secrets remain in {counted(len(pruned), 'pruned item')}",
            f"Pruning does not erase a secret, so revoke it where it was issued. {where_copies_remain(context.format)}",
            context.snapshot.keys[pruned],
            "info",
        )


CHECK = Check({CODE: "Secrets", IN_PRUNED: "Secrets in pruned items"}, _find)
