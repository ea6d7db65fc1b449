"""Copies or moves items of any store into an instruction file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ebbscope.app.config.settings import home
from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import Edit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change, Group, Intent, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import Load, Prompt, loads_by_item, who_loads
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.spread_plans import edit_for, spread
from ebbscope.models.core.wording import counted, listed
from ebbscope.models.detection.project import is_in_another_store
from ebbscope.models.formats.common.interface import Action, Option
from ebbscope.models.formats.common.item_marks import labelled
from ebbscope.models.formats.common.text_files.actions import addition
from ebbscope.models.formats.common.text_files.markdown import Entry, Markdown
from ebbscope.models.formats.common.text_files.reader import TextFileReader

from .store_session import StoreSession

COPY, MOVE, TO = "copy", "move", "to"
SUMMARIES = {
    COPY: "Add the item to the end of an instruction file. It also stays where it is.",
    MOVE: "Add the item to the end of an instruction file, and prune it where it is.",
}
_READ: tuple[Load, ...] = ("loaded", "on demand")
"""The loads with which an agent gets to read an entry."""


def transfer_action(name: str, snapshot: Snapshot | None) -> Action | None:
    """The copy or move action of that name, if the store has a file to add items to."""
    if name not in SUMMARIES or snapshot is None or not (files := snapshot.destinations):
        return None
    return Action(name, SUMMARIES[name], options=(Option(TO, "To", files[0], choices=files),))


class _Chosen(NamedTuple):
    """An item that is to be copied or moved."""

    key: int
    id: str
    kind: str
    text: str
    place: str
    section: str
    loads: dict[str, Load]


def _chosen(source: StoreSession, snapshot: Snapshot, rows: Ints) -> Iterator[_Chosen]:
    texts, loads = source.store.texts_to_copy(snapshot, rows), loads_by_item(snapshot.prompts)
    files, sections = snapshot.fields["file"].values, snapshot.fields["section"].values
    for row, name, label in labelled(source.store, snapshot, rows):
        text = "" if snapshot.pruned[row] else texts.get(row, "").replace("\r\n", "\n").strip("\n")
        text = f"{label.lead}: {text}" if label.lead and text else text
        place = str(files[row]), str(sections[row] or "")
        yield _Chosen(int(snapshot.keys[row]), label.id, name[0], text, *place, loads.get(name, {}))


class Transfer:
    """Plans one copy or move. `source` shows the items. It is a project's instruction files, or a comparison."""

    def __init__(self, source: StoreSession, intent: Intent, at: int, progress: Progress) -> None:
        members = map(source.session_at, source.store.member_addresses)
        rules = next((member for member in members if member.format.holds_rules), source)
        assert isinstance(rules.store, TextFileReader)
        self._source, self._reader = source, rules.store
        self._intent, self._at, self._progress = intent, at, progress
        snapshot = rules.snapshot(progress)
        self._name = str(intent.options.get(TO, next(iter(snapshot.destinations), "")))
        file, self._warnings = self._reader.destination(snapshot, self._name)
        if file.content is not None and is_in_another_store(file.path, home()):
            raise EbbscopeError(f"{file.path} belongs to another program's store, so Ebbscope adds nothing to it.")
        owner = self._reader.owner_of(file)
        self._is_shared = owner is not None
        self._address = str(owner) if owner else "" if rules is source else rules.address
        self._writer = self._reader.owner_at(owner) if owner else self._reader
        self._file = self._writer.file_at(file.path)
        with_entry = Markdown("\n".join([*self._file.markdown.lines, "", "Text"])).entries
        self._section = " › ".join(with_entry[-1].headings) if with_entry else ""
        """The headings that are above the end of the file."""

    def _why_not(self, item: _Chosen, present: set[str], chosen: set[str]) -> str:
        if not item.text.strip():
            return "It is pruned, or has no text."
        if item.text in present:
            return f"{self._name} has it already."
        if item.text in chosen:
            return "Another of the chosen items has the same text."
        if any(secret.is_certain for secret in secrets.find(item.text)):
            return "It holds a secret, which would then be in another file. Edit it first."
        return ""

    def _removals(self, keys: Ints, is_bulk: bool | None) -> Plan:
        if self._intent.action != MOVE or not len(keys):
            return Plan.of(self._intent.action, self._at, ())
        plan = self._source.plan_intent(Intent("prune", keys), self._at, self._progress, is_bulk)
        return plan if plan.is_spread else spread(plan, "")

    def _addition(self, item: _Chosen) -> Edit:
        markdown = "\n".join(Entry(0, 0, "", marker="- ").lines_with(item.text))
        return addition(self._file, f"{markdown}\n")

    def _loads_after(self, items: Sequence[_Chosen]) -> list[dict[str, Load]]:
        """For each item, what each agent will do with it in its new place."""
        planned = self._writer.file_backend.contents_after([self._addition(item)] for item in items)
        found = self._reader.read_planned(planned, self._progress)
        loads: list[dict[str, Load]] = [{} for _ in items]
        old_count = len(self._file.markdown.entries)
        for prompt in (each for each in found if isinstance(each, Prompt)):
            for file in (file for file in prompt.files if file.path == self._file.path):
                if len(added := file.entries[old_count:]) < len(items):
                    raise EbbscopeError(f"{self._name} ends inside a code block or a comment. Close that first.")
                for of_item, entry in zip(loads, added, strict=False):
                    if of_item.get(prompt.agent) not in _READ:
                        of_item[prompt.agent] = entry.load
        return loads

    def _reason(self, item: _Chosen, loads: dict[str, Load]) -> str:
        sentences = [f"In {self._name}, it is {who_loads(loads or {'': 'off'})}."]
        if cut := [agent for agent, load in loads.items() if load == "cut"]:
            sentences.append(f"It is past the cut for {listed(cut)}.")
        lost = [agent for agent, load in item.loads.items() if load in _READ and loads.get(agent) not in _READ]
        if lost and self._intent.action == MOVE:
            sentences.append(f"{listed(lost)} will lose it.")
        if item.section != self._section:  # A heading such as "Never do this" decides what an entry means.
            old, new = (f"“{section}”" if section else "no heading" for section in (item.section, self._section))
            sentences.append(f"It was under {old}, and will be under {new}.")
        return " ".join(sentences)

    def plan(self, is_bulk: bool | None) -> Plan:
        action, snapshot = self._intent.action, self._source.snapshot(self._progress)
        if self._intent.keys is None:
            return Plan.empty(action, self._at, f"Choose the items to {action}.")
        items, skipped, present = [], [], {entry.text for entry in self._file.markdown.entries}
        chosen: set[str] = set()
        for item in _chosen(self._source, snapshot, np.sort(snapshot.rows_found(self._intent.keys))):
            if reason := self._why_not(item, present, chosen):
                skipped.append(Skipped(item.id, item.text, reason))
            else:
                items.append(item)
                chosen.add(item.text)
        is_bulk = len(self._intent.keys) > 1 if is_bulk is None else is_bulk
        removals = self._removals(np.array([item.key for item in items], np.int64), is_bulk)
        removing = dict(zip(removals.keys.tolist(), removals, strict=True))
        items = [item for item in items if action == COPY or item.key in removing]
        group, changes = Group(f"{action.capitalize()} to {self._name}"), []
        loads_after = self._loads_after(items) if items else []
        for item, loads in zip(items, loads_after, strict=True):
            # The addition comes first, so that an interrupted move leaves the item in both places.
            edits = [edit_for(self._address, self._addition(item))]
            if removal := removing.get(item.key):
                edits += removal.edits
                if removal.edits[0].target == edits[0].target:  # In one store, its id and its pin can go along.
                    edits.append(
                        edit_for(self._address, self._writer.keep_id(item.id, self._file, item.text, self._at))
                    )
            before, after = {"file": item.place or None}, {"file": self._name}
            changes.append(
                (group, Change(item.id, item.kind, item.text, self._reason(item, loads), before, after, edits))
            )
        keys = np.array([item.key for item in items], np.int64)

        def verify(ticked: Plan) -> None:
            if removals.verify:
                removals.verify(removals.only(np.isin(removals.keys, ticked.keys)))

        notes = [f"All your projects that load {self._name} get the change."] if self._is_shared else []
        if unread := sum(set(loads.values()).isdisjoint(_READ) for loads in loads_after):
            notes.append(
                f"In {self._name}, no agent will load {counted(unread, 'item')}. Make room, or choose another file."
            )
        return replace(
            Plan.of(action, self._at, changes, keys),
            skipped=[*skipped, *removals.skipped],
            warnings=(*self._warnings, *notes, *removals.warnings) if changes else removals.warnings,
            verify=verify,
            read_back=removals.read_back,
            is_spread=True,
        )
