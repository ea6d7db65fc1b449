"""Items, details and plans as the plain values of `--json`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from ...models.arrays import Categories, Ints, in_pages
from ...models.detail import Detail
from ...models.formats.base import Store
from ...models.instants import iso, iso_or_none
from ...models.plan import Change, Skipped
from ...models.snapshot import Field, Moment, Snapshot
from ...models.steps import Step

Record = dict[str, Any]
COMMON_KEYS = ("id", "kind", "text", "strength", "status", "created", "seen")
_PAGE_ROWS = 2000


def _column(field: Field, rows: Ints) -> list[Any]:
    if isinstance(field.values, Categories):
        return [field.values[row] or None for row in rows]
    values: list[Any] = field.values[rows].tolist()
    return [int(it) if float(it).is_integer() else it for it in values] if field.style == "count" else values


def item_records(store: Store, snapshot: Snapshot, moment: Moment, rows: Ints) -> Iterator[Record]:
    for page in in_pages(rows, _PAGE_ROWS):
        own = {key: _column(field, page) for key, field in snapshot.fields.items()}
        for place, (row, label) in enumerate(zip(page.tolist(), store.labels(snapshot, page), strict=True)):
            common = (
                label.id,
                snapshot.kind[row],
                label.text,
                float(moment.strength[row]),
                snapshot.status[row],
                iso_or_none(snapshot.created[row]),
                iso_or_none(snapshot.seen[row]),
            )
            yield dict(zip(COMMON_KEYS, common, strict=True)) | {key: values[place] for key, values in own.items()}


def detail_record(detail: Detail) -> Record:
    explanation = [
        {
            "title": section.title,
            "lines": [{"label": it.label, "text": it.text, "tone": it.tone} for it in section.lines if it.text],
        }
        for section in detail.sections
    ]
    groups = {group.key: [entry.record for entry in group.entries] for group in detail.evidence}
    return {**detail.facts, "body": detail.body, "explanation": explanation, "evidence": [], **groups}


def plan_record(action: str, applied: bool, changes: Iterable[Change], skipped: Iterable[Skipped]) -> Record:
    shown = ("id", "kind", "text", "reason", "before", "after")
    return {
        "action": action,
        "applied": applied,
        "changes": ({name: getattr(change, name) for name in shown} for change in changes),
        "skipped": (item._asdict() for item in skipped),
    }


def step_record(step: Step) -> Record:
    facts = {"step": step.number, "action": step.action, "at": iso(step.at), "state": step.state.value}
    return facts | {"items": step.size, "in_effect": step.in_effect, "unfinished": step.is_unfinished}


def plain(value: Any) -> Any:
    """Only what JSON can hold: a number that is not finite becomes null, and a blob its hex digits."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    return value.hex() if isinstance(value, bytes) else value
