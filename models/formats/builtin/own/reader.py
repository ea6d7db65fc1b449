"""Reads an own store for the window and the command line, on SQLite or PostgreSQL."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from string import ascii_letters, digits
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import Ints, Mask, columns_of
from ebbscope.models.core.cells import Dependent, WholeRow
from ebbscope.models.core.detail import Line, Section
from ebbscope.models.core.edits import Row, RowEdit, Value, as_text
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, View
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.fact_table import KIND as FACT
from ebbscope.models.formats.common.fact_table import FactTable
from ebbscope.models.formats.common.facts.checks import FactChecks
from ebbscope.models.formats.common.facts.explain import FactExplainer
from ebbscope.models.formats.common.facts.planner import PIN_NOTE, SET, SetPlanner
from ebbscope.models.formats.common.facts.sheet import FactSheet
from ebbscope.models.formats.common.interface import Location, Pages, PinEdits, WholeRows
from ebbscope.models.formats.common.row_cache import Source
from ebbscope.models.formats.common.store import Column, FirstRows, Problem, summarise
from ebbscope.models.formats.common.table_loader import KEPT, Query, Table
from ebbscope.models.formats.common.table_pages import Columns, TablePage, concatenated, words
from ebbscope.models.formats.common.tables import DATABASE, TableReader, where_in
from ebbscope.models.local_data.marks import Marks

from .actions import ActionPlanner, MemoryEditor
from .consolidation import due_times
from .curve import EventLog, OwnCurve
from .explain import OwnExplainer
from .schema import EVENTS, FACTS, ITEMS, LINK, LINK_ENDS, MEMORY, READ_HEADER, TABLES, policy_of
from .settings import MAX_INTEGER, Policy, Settings
from .states import EVENT_COLUMNS, EVENT_TYPE, STATE_COLUMNS, STATE_TYPE, States, valid_columns

_MEMORIES = Table(MEMORY, ITEMS, "text", tags="tags", where=f"kind <> '{LINK}'", key="number")
_LINKS = Table(LINK, ITEMS, "", where=f"kind = '{LINK}'", key="number")
_FACTS = Table(FACT, "", "key_and_value", also_searched=("project",), lead="key")

# A shortened text loses its whole last word, since half a secret would no longer be recognised and masked.
_START = f"rtrim(rtrim(substr(other.text, 1, 49), '{ascii_letters}{digits}_-+/=.,:@~!#$&*^'))"
_SHORTENED = f"CASE WHEN length(other.text) > 50 THEN {_START} || '…' ELSE other.text END"
_SOURCE, _TARGET = (
    f"coalesce((SELECT {_SHORTENED} FROM {ITEMS} AS other WHERE other.id = {ITEMS}.{end}), '(gone)')"
    for end in LINK_ENDS
)
# The relation comes first, or else in a narrow column a link would look like the memory that it starts from.
_LINK_TITLE = f"coalesce(text || ': ' || {_SOURCE} || ' → ' || {_TARGET}, '')"


class OwnReader(TableReader):
    """The rows of its snapshots are the memories, the links, and then the facts, whose `FactSheet` is the `extra`."""

    tables = (_MEMORIES, _LINKS, _FACTS)
    other_tables = TABLES
    columns = {
        "importance": Column("Importance", "number", in_table=True),
        "recalls": Column("Recalls", "count", in_table=True),
        "base": Column("Base", "number"),
        "project": Column("Project", facet="Projects"),
        "key": Column("Key"),
    }
    planners = {
        **dict.fromkeys(("prune", "promote", "demote", "restore", "consolidate"), ActionPlanner),
        EDIT: MemoryEditor,
        SET.name: SetPlanner,
    }
    explainer = OwnExplainer
    explainer_of_kind = {FACT: FactExplainer}
    checks = FactChecks
    has_disk_cache = True
    facts: FactTable

    def __init__(self, location: Location, marks: Marks) -> None:
        super().__init__(location, marks)
        self.facts = FactTable(self.database, FACTS, marks)

    def current_policy(self) -> Policy:
        return policy_of(self.database.records(READ_HEADER))

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        """The header comes first, since it may refuse the store. `copies` and `complete` use what is read here."""
        self._policy = self.current_policy()
        self._sheet = FactSheet(self.facts.read(progress))
        return super().load(now, progress, first_rows, quickly)

    def find_tables(self) -> Mapping[Table, set[str]]:
        """No column is optional, so the database is left to name one that is missing."""
        columns = {"id", "text", "tags", "folded", *LINK_ENDS, *STATE_COLUMNS}
        return {_MEMORIES: columns, _LINKS: columns, _FACTS: {_FACTS.title, *_FACTS.also_searched}}

    def query(self, table: Table, columns: set[str]) -> Query:
        return Query(STATE_COLUMNS, "count(*), total(step), total(changed_at), total(pinned * number)")

    def to_columns(
        self, table: Table, ids: Sequence[Value], values: list[list[Any]], now: int
    ) -> tuple[Columns, Iterable[Problem]]:
        states, is_valid = valid_columns([[table is _LINKS] * len(ids), *values])
        if set(map(type, ids)) - {str}:
            has_id = np.array([isinstance(item_id, str) for item_id in ids])
            states, is_valid = states[has_id[is_valid]], is_valid & has_id
        blanks = [""] * len(states)
        return _columns(states, blanks, blanks) | {KEPT: is_valid}, _damaged(ITEMS, values[0], is_valid)

    def copies(self, table: Table) -> Sequence[Row]:
        return [
            {"id": fact.id, "project": fact.project, "key": fact.key, "value": fact.value, _FACTS.title: fact.text}
            for fact in (self._sheet.facts if table is _FACTS else ())
        ]

    def copies_to_columns(self, table: Table, rows: Sequence[Row], now: int) -> Columns:
        sheet, states = self._sheet, np.zeros(len(rows), STATE_TYPE)
        states["created_at"], states["accessed_at"], states["pruned"] = sheet.created, sheet.updated, sheet.deleted
        states["base"] = states["importance"] = np.nan
        states["number"] = MAX_INTEGER  # No event has this as its item.
        columns = _columns(states, [row["project"] for row in rows], [row["key"] for row in rows])
        return columns | {"recalls": np.full(len(rows), np.nan)}

    def side_sources(self) -> Sequence[Source]:
        checksum = "" if self.on_server else "count(*), total(at)"  # An event is added or undone, but never edited.
        return [Source(EVENTS, "number", tuple(EVENT_COLUMNS), checksum)]

    def side_page(self, source: Source, rows: list[Any]) -> TablePage:
        if not rows:
            return TablePage(0, {EVENTS: np.empty(0, EVENT_TYPE)}, [])
        numbers, *values = columns_of(rows)
        events, is_valid = valid_columns(values, EVENT_TYPE)
        return TablePage(0, {EVENTS: events}, _damaged(EVENTS, numbers, is_valid))

    def complete(self, snapshot: Snapshot) -> Snapshot:
        columns, policy, first_fact = snapshot.stored.columns, self._policy, snapshot.stored.first_copy
        sheet = self._sheet if snapshot.complete or snapshot.stored.copies else FactSheet([])
        event_pages = snapshot.stored.side_pages
        events = concatenated([np.empty(0, EVENT_TYPE), *(page.columns[EVENTS] for page in event_pages)])
        problems = [problem for page in event_pages for problem in page.problems]
        states, least = columns["state"], policy.settings.replay_importance
        none_important = f"No memory has an importance of {least:g} or more, so consolidation replays none."
        never_recalled = snapshot.kind.matching(MEMORY) & (columns["recalls"] == 0)
        return replace(
            snapshot,
            curve=OwnCurve(policy, states, EventLog.of(states, events, policy)),
            extra=sheet,
            pins=states["pinned"].copy() if states["pinned"].any() else None,
            scopes=columns["project"],
            views=(
                View("important", "Important", columns["importance"] >= least, none_important),
                View("unrecalled", "Never recalled", never_recalled, "Every memory has been recalled."),
            ),
            problems=(*snapshot.problems, *summarise(problems), *sheet.problems()),
            overview=(Section("Settings", tuple(_settings_lines(policy.settings))), *sheet.overview()),
            former_names=lambda: {(FACT, fact.former_id): row for row, fact in enumerate(sheet.facts, first_fact)},
        )

    def titles(self, snapshot: Snapshot, table: Table, rows: Sequence[Row]) -> list[str]:
        if table is not _LINKS:
            return [as_text(row["value" if table is _FACTS else "text"]) for row in rows]
        links = where_in(self.database, ITEMS, f"id, {_LINK_TITLE} AS title", "id", [row["id"] for row in rows])
        titles = {link["id"]: link["title"] for link in links}
        return [as_text(titles.get(row["id"])) for row in rows]

    def texts(self, snapshot: Snapshot) -> Pages:
        yield from super().texts(snapshot)
        yield from self.scan(snapshot, _LINKS, _LINK_TITLE, as_text)

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        """It leaves out the curve's numbers and the folded text, and adds the notes of the events."""
        first_fact, size = snapshot.stored.first_copy, PageSize()
        for page in size.pages(rows[rows < first_fact]):
            items = list(self.items(snapshot, page, ("number", "text", "tags")))
            size.adjust(item.text for item in items)
            notes, links = defaultdict(list), defaultdict(list)
            for event in where_in(self.database, EVENTS, "item, note", "item", [item.data["number"] for item in items]):
                notes[event["item"]].append(event["note"])
            ids = [item.id for item in items]
            for end in LINK_ENDS if with_linked_items else ():
                for link in where_in(self.database, ITEMS, "source_id, target_id, text, pruned", end, ids):
                    if not link.pop("pruned"):
                        links[link[end]].append(Dependent(link, LINK_ENDS))
            for item in items:
                cells = {"id": item.id, "tags": as_text(item.data["tags"]).split("\n")}
                text = as_text(item.data["text"])
                yield item.row, WholeRow(cells, [text], links[item.id], notes[item.data["number"]])
        for row in rows[rows >= first_fact].tolist():
            yield row, snapshot.extra.facts[row - first_fact].whole_row()

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> list[PinEdits]:
        reasons = {
            MEMORY: "It still fades, but never becomes due for pruning.",
            LINK: "It still fades, but consolidation no longer prunes it.",
            FACT: PIN_NOTE,
        }
        return self._set_pins(snapshot, rows, [reasons[snapshot.kind[row]] for row in rows.tolist()], pinned=1)

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> list[PinEdits]:
        assert isinstance(snapshot.curve, OwnCurve)
        states = snapshot.curve.states[rows]
        states["pinned"] = False
        is_weak = states["is_link"] & (due_times(states, snapshot.curve.policy) <= at)
        reasons = np.where(is_weak, "It is a weak link, so the next consolidation prunes it.", "").tolist()
        return self._set_pins(snapshot, rows, reasons, pinned=0)

    def _set_pins(self, snapshot: Snapshot, rows: Ints, reasons: Sequence[str], pinned: int) -> list[PinEdits]:
        """A pin is a column of the item, so that the agent's own consolidation respects it too."""
        edits = {}
        for item in self.items(snapshot, rows, ("pinned", "pruned")):
            if item.kind != FACT and bool(item.data["pinned"]) != pinned:
                old, guard = {"pinned": item.data["pinned"]}, {"pruned": item.data["pruned"]}
                edits[item.row] = [RowEdit(DATABASE, ITEMS, {"id": item.id}, old, {"pinned": pinned}, guard)]
        return [PinEdits(reason, edits=edits.get(row, ())) for row, reason in zip(rows.tolist(), reasons, strict=True)]


def _columns(states: States, projects: Sequence[Value], keys: Sequence[Value]) -> Columns:
    return {
        "state": states,
        "created": states["created_at"],
        "seen": states["accessed_at"],
        "pruned": states["pruned"],
        "importance": np.where(states["is_link"], np.nan, states["importance"]),
        "recalls": states["recalls"].astype(np.float64),
        "base": states["base"],
        "project": words(projects),
        "key": words(keys),
    }


def _damaged(table: str, numbers: Iterable[int], is_valid: Mask) -> list[Problem]:
    message = f"Left out {{count}} of {table} with a damaged value, by number"
    return [] if is_valid.all() else [Problem(message, list(compress(numbers, ~is_valid)))]


def _settings_lines(settings: Settings) -> Iterator[Line]:
    half_life = "" if settings.curve == "hybrid" else f", with a half-life of {settings.half_life_days:g} days"
    yield Line(f"{settings.curve}{half_life}", label="Curve")
    recall = (
        f"adds {settings.boost:g} to the base strength, and more after a long gap "
        f"(at first, over {settings.first_interval_hours:g} hours)"
    )
    yield Line(recall, label="Recall")
    replay = (
        f"adds {settings.replay_boost:g} to a memory of importance {settings.replay_importance:g} or more, "
        f"every {settings.replay_every_days:g} days in its first {settings.replay_for_days:g} days"
    )
    yield Line(replay, label="Replay")
    yield Line(f"is pruned by consolidation once its strength is below {settings.weak_link:g}", label="Link")
