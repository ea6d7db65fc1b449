"""Reads the assistant's table of facts."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from ebbscope.models.backends.base import Database
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Curve, Risk, Snapshot
from ebbscope.models.formats.common.fact_table import COLUMNS, KIND, Fact, FactTable
from ebbscope.models.formats.common.facts.checks import FactChecks
from ebbscope.models.formats.common.facts.explain import FactExplainer
from ebbscope.models.formats.common.facts.limits import size_of
from ebbscope.models.formats.common.facts.planner import PIN_NOTE, SET, FactPlanner, SetPlanner
from ebbscope.models.formats.common.facts.sheet import FactSheet, fact_columns
from ebbscope.models.formats.common.interface import Location, Match
from ebbscope.models.formats.common.record_columns import RecordColumns
from ebbscope.models.formats.common.records import Extra, Record, RecordReader
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.tables import DATABASE
from ebbscope.models.local_data.marks import Marks

TABLE = "project_memory"


def detect(place: Location) -> list[Match]:
    return [Match(place)] if not isinstance(place, Path) and place.columns(TABLE).issuperset(COLUMNS) else []


class _FactCurve(Curve):
    def risks(self, snapshot: Snapshot, at: int) -> tuple[Risk, ...]:
        return (snapshot.extra.risk(at),)


def _record(sheet: FactSheet, place: int) -> Record:
    fact, created, updated = sheet.facts[place], sheet.created.item(place), sheet.updated.item(place)
    status = "pruned" if fact.is_deleted else "active"
    return Record(fact.id, fact.value, KIND, created, updated, status, data=fact, scope=fact.project, lead=fact.key)


class FactsReader(RecordReader):
    """Each record's `data` is its `Fact`, and the snapshot's `extra` is their `FactSheet`."""

    facts: FactTable
    columns = {
        "project": Column("Project", in_table=True, facet="Projects", value=attrgetter("project")),
        "key": Column("Key", value=attrgetter("key")),
        "bytes": Column("Bytes", "count", in_table=True, value=lambda fact: size_of(fact.value)),
    }
    curve = _FactCurve()
    planners = {"prune": FactPlanner, "restore": FactPlanner, SET.name: SetPlanner}
    explainer = FactExplainer
    checks = FactChecks
    pin_note = PIN_NOTE

    def __init__(self, database: Database, marks: Marks) -> None:
        super().__init__(database, marks)
        self.facts = FactTable(database, TABLE, marks)
        self.backends = {DATABASE: database}
        self._fact_columns = RecordColumns(fact_columns)
        self._records: dict[int, Record] = {}
        """Those of the last read, by the address of the fact that each holds."""

    def files(self) -> Iterable[Path]:
        return ()

    def token(self) -> Hashable:
        token: Hashable = self.location.token([TABLE])
        return token

    def read(self, now: int, progress: Progress) -> Iterable[Record | Problem | Extra]:
        if not detect(self.location):
            raise EbbscopeError(f"The table {TABLE} is gone.")
        sheet = FactSheet(self.facts.read(progress), self._fact_columns.of)
        yield Extra(sheet)
        yield from map(Problem, sheet.problems())
        known = self._records
        self._records = {
            id(fact): known.get(id(fact)) or _record(sheet, place) for place, fact in enumerate(sheet.facts)
        }
        yield from self._records.values()

    def complete(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, overview=snapshot.extra.overview(), read_only=self.location.refusal)

    def content(self, record: Record) -> str:
        return str(record.data.text)

    def search_text(self, record: Record) -> str:
        return f"{record.data.text}\n{record.scope}"

    def whole_row(self, record: Record) -> WholeRow:
        return Fact.whole_row(record.data)

    def former_ids(self, record: Record) -> Iterable[str]:
        return [record.data.former_id]
