"""The stores in a comparison, and where each of its items comes from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ebbscope.app.services.store_session import StoreSession
from ebbscope.models.core.arrays import Categories, Ints
from ebbscope.models.core.prompt_budget import IN_PROMPT, Load, Prompt, loads_by_item
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.findings.corpus import scopes_of
from ebbscope.models.formats.common.item_marks import labelled
from ebbscope.models.formats.common.records import Record


class Member(NamedTuple):
    """One of the compared stores."""

    session: StoreSession
    is_user_wide: bool
    name: str
    """Its title without the project's name."""


class Origin(NamedTuple):
    """An item in its own store. It is the `data` of its record in the comparison."""

    member: Member
    snapshot: Snapshot
    row: int
    content: str
    loads: dict[str, Load]
    """By agent. It is empty for an item that is in no prompt."""
    scope: int
    """Its own store compares it only with items that have the same scope."""

    @property
    def key(self) -> int:
        return int(self.snapshot.keys[self.row])


def origin_at(snapshot: Snapshot, row: int) -> Origin:
    origin: Origin = snapshot.stored[row].data
    return origin


def by_member(snapshot: Snapshot, rows: Ints) -> Iterator[tuple[Member, dict[int, int]]]:
    """Each store that has some of these rows, with the comparison's key for each of its own keys."""
    found: dict[Member, dict[int, int]] = {}
    for row in rows.tolist():
        origin = origin_at(snapshot, row)
        found.setdefault(origin.member, {})[origin.key] = int(snapshot.keys[row])
    return iter(found.items())


def translated(keys: Ints, known: dict[int, int]) -> Ints:
    """Turns a store's own keys into those of the comparison."""
    return np.array([known.get(key, key) for key in keys.tolist()], np.int64)


def place_of(record: Record) -> str:
    """Such as "AGENTS.md, line 4 (instructions)"."""
    file, line, store = (record.fields[name] for name in ("file", "line", "store"))
    return f"{file}{f', line {line}' if line else ''} ({store})" if file else store


def records_of(member: Member, snapshot: Snapshot, prompts: Sequence[Prompt], taken: set[Path]) -> Iterator[Record]:
    """A store's items, without those in the `taken` files. A line that two stores list would look like a duplicate."""
    store, loads = member.session.store, loads_by_item(prompts)
    places = {entry.name: (file, entry) for prompt in prompts for file, entry in prompt.entries}
    contents = {row: text for rows, texts in store.contents(snapshot) for row, text in zip(rows, texts, strict=True)}
    tags = {row: text for rows, texts in store.tags(snapshot) for row, text in zip(rows, texts, strict=True)}
    files = field.values if (field := snapshot.fields.get("file")) and isinstance(field.values, Categories) else None
    sections, scopes = snapshot.fields.get("section"), scopes_of(snapshot)
    shared_store = member.session.address if member.is_user_wide else ""
    for row, name, label in labelled(store, snapshot, np.arange(len(snapshot))):
        fields: dict[str, object] = {"store": member.name, "file": files[row] if files else "", "line": None}
        if name in places:
            file, entry = places[name]
            if file.path in taken:
                continue
            if member.session.format.holds_rules or fields["file"] in ("", file.name):
                fields |= {"file": file.target_name or file.name, "line": entry.line}
        own = loads.get(name, {})
        fields["loaded_by"] = ", ".join(agent for agent, load in own.items() if load == "loaded")
        fields[IN_PROMPT] = "loaded" in own.values()
        fields["section"] = sections.values[row] if sections else ""
        yield Record(
            label.id,
            label.text,
            name[0],
            int(snapshot.created[row]),
            int(snapshot.seen[row]),
            "pruned" if snapshot.pruned[row] else snapshot.status[row],
            tuple(tags.get(row, "").splitlines()),
            fields,
            Origin(member, snapshot, row, contents.get(row, ""), own, int(scopes[row])),
            lead=label.lead,
            title=label.title,
            owner=(snapshot.owners[row] if snapshot.owners else "") or shared_store,
        )


def merged_prompts(prompts: Sequence[Prompt]) -> list[Prompt]:
    """One for each agent. A limit that only some of its files share is still shown by each of those files."""
    by_agent: dict[str, list[Prompt]] = {}
    for prompt in prompts:
        by_agent.setdefault(prompt.agent, []).append(prompt)
    return [
        Prompt(
            agent,
            tuple(file for part in parts for file in part.files),
            parts[0].total if len(parts) == 1 else None,
            " ".join(filter(None, (part.note for part in parts))),
        )
        for agent, parts in by_agent.items()
    ]
