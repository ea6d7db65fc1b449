"""Prints the changes of a plan or a step, two lines for each."""

import sys
from collections.abc import Iterable
from itertools import chain, compress, filterfalse
from operator import ne

from ebbscope.models.core.plan import ListedChanges, Shown, describe
from ebbscope.models.core.secrets import Masking, active_masking, may_be_masked
from ebbscope.models.core.wording import one_line, printable, unmasked_lines

from .terminal import fitted, shown_id


def _transition(before: Shown, after: Shown) -> str:
    return f"{describe(before)} → {describe(after)}"


def _masked(item_id: str, text: str, reason: str, values: tuple[Shown, Shown]) -> str:
    first = fitted(f"  {shown_id(item_id)}  {one_line(text)}")
    return f"{printable(first)}\n{printable(f'      {_transition(*values)}. {reason}')}"


def _page_as_text(page: ListedChanges) -> str:
    """One search for secrets serves the page. Only the changes that may hold one are masked part by part."""
    ids, texts = unmasked_lines(page.ids), unmasked_lines(page.texts)
    firsts = [f"  {item_id}  {text}" for item_id, text in zip(ids, texts, strict=True)]
    raw = [*page.ids, *page.texts]
    if sys.stdout.isatty():
        firsts = list(map(fitted, firsts))
    elif not active_masking().named_values:  # what is shown as it is gets searched in its line
        raw = list(compress(raw, map(ne, raw, ids + texts)))
    pairs, reasons = dict(zip(map(id, page.values), page.values, strict=True)), set(page.reasons)
    with Masking(is_revealed=True).active():
        transitions = {key: _transition(*pair) for key, pair in pairs.items()}
    values = {key: [str(value) for side in pair for value in side.values()] for key, pair in pairs.items()}
    doubtful = may_be_masked(chain(raw, firsts, reasons, *values.values())) | may_be_masked(transitions.values())
    doubtful.update(filterfalse(str.isprintable, reasons))
    lines = [
        f"{first}\n      {transitions[id(pair)]}. {reason}"
        for first, pair, reason in zip(firsts, page.values, page.reasons, strict=True)
    ]
    for place, (item_id, text, reason, pair) in enumerate(zip(*page, strict=True)) if doubtful else ():
        if not doubtful.isdisjoint([item_id, text, firsts[place], reason, transitions[id(pair)], *values[id(pair)]]):
            lines[place] = _masked(item_id, text, reason, pair)
    return "\n".join(lines)


def print_changes(pages: Iterable[ListedChanges]) -> None:
    for page in pages:
        print(_page_as_text(page))
