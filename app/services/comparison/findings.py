"""The findings of a comparison: those of each store's own checks, and where the items of each finding are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import who_loads
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted, listed
from ebbscope.models.findings.checks import duplicates
from ebbscope.models.findings.context import quoted
from ebbscope.models.findings.other_fields import owner_of
from ebbscope.models.findings.similar.sides import OPPOSING_CODES
from ebbscope.models.formats.common.interface import WholeRows

from .members import by_member, origin_at, place_of, translated

_MAX_PLACES = 4
_NEEDS_PROJECT = "missing-file"
_COMPARING = {*OPPOSING_CODES, *duplicates.CHECK.titles}


def of_members(snapshot: Snapshot, at: int, progress: Progress) -> Iterator[Finding]:
    known = dict(by_member(snapshot, np.arange(len(snapshot))))
    for member, own in snapshot.extra.items():
        keys = known.get(member, {})
        for finding in member.session.store.findings(own, own.state_at(at), progress):
            if (fix := finding.fix) and any(intent.keys is None for intent in fix.intents):
                finding = replace(finding, fix=None, why_no_fix=f"Open {member.session.title} to fix it.")
            elif fix:
                intents = tuple(replace(intent, keys=translated(intent.keys, keys)) for intent in fix.intents)
                finding = replace(finding, fix=fix._replace(intents=intents, keeps=translated(fix.keeps, keys)))
            yield replace(finding, keys=translated(finding.keys, keys))


def _is_ruled_out(snapshot: Snapshot, code: str, rows: Ints, whole_rows: Callable[[Ints], WholeRows]) -> bool:
    """Whether a finding's items are all in one store, whose own checks would not report it."""
    origins = [origin_at(snapshot, row) for row in rows.tolist()]
    if len({origin.member for origin in origins}) != 1:
        return False
    session = origins[0].member.session
    if not session.format.checks.get(code, True) or (code == _NEEDS_PROJECT and session.store.project is None):
        return True
    if code not in _COMPARING:
        return False
    has_several_scopes = len({origin.scope for origin in origins}) > 1
    return has_several_scopes or len({owner_of(whole) for _, whole in whole_rows(rows)}) > 1


def _with_places(snapshot: Snapshot, finding: Finding, rows: Ints) -> Finding:
    records = [snapshot.stored[row] for row in rows.tolist()]
    if len(records) > 1 and finding.code not in _COMPARING:
        stores = list(dict.fromkeys(record.fields["store"] for record in records))
        return replace(finding, places=(f"Its items are in {listed(stores)}.",))
    subject = "It" if len(records) == 1 else "One" if len({record.text for record in records}) == 1 else ""
    places = [
        f"{subject or quoted(record.text)} is in {place_of(record)}, {who_loads(record.data.loads)}."
        for record in records[:_MAX_PLACES]
    ]
    if more := len(records[_MAX_PLACES:]):
        places.append(f"It has {counted(more, 'more item')}.")
    return replace(finding, places=tuple(places))


def with_places(snapshot: Snapshot, found: Sequence[Finding], whole_rows: Callable[[Ints], WholeRows]) -> list[Finding]:
    with_rows = ((finding, snapshot.rows_found(finding.keys)) for finding in found)
    return [
        _with_places(snapshot, finding, rows)
        for finding, rows in with_rows
        if not _is_ruled_out(snapshot, finding.code, rows, whole_rows)
    ]
