"""Reads a wayneblacktea database, on SQLite or PostgreSQL."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ebbscope.models.backends.joined_columns import Numbers
from ebbscope.models.core.arrays import Categories, Ints, Mask
from ebbscope.models.core.cells import Dependent
from ebbscope.models.core.edits import Row, Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NEVER, NO_TIME
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.interface import CellPages, Item, PinEdits
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.formats.common.table_loader import Query, Table
from ebbscope.models.formats.common.table_pages import Columns, words
from ebbscope.models.formats.common.tables import TableReader

from .actions import ActionPlanner
from .checks import WayneblackteaChecks
from .decay import DecayColumns, WayneblackteaCurve
from .edit import EditPlanner
from .explain import WayneblackteaExplainer
from .pins import PinPlanner
from .schema import (
    ALL_TABLES,
    ATOM,
    DECAY_COLUMNS,
    LINK_ENDS,
    LINKS,
    SIGNATURE,
    TABLES,
    Schema,
    has_curve,
    words_of_each,
)

_MIN_EXPONENT, _MAX_EXPONENT = -745.1, 709.7
_STOPS_THE_JOB = "and one such old row makes the daily job skip the whole table"
_BEFORE_DECAY = "This store is from before wayneblacktea had decay, so its items have no strength and it is read-only."


class WayneblackteaReader(TableReader):
    """Each page holds its rows' `DecayColumns`, and the snapshot's `extra` is the store's `Schema`."""

    tables = tuple(TABLES.values())
    other_tables = ALL_TABLES
    columns = {
        "importance": Column("Importance", "number", in_table=True),
        "recall_count": Column("Recalls", "count", in_table=True),
        "workspace": Column("Workspace", facet="Workspaces"),
    }
    bookkeeping = ("importance",)
    planners = dict.fromkeys(("prune", "promote", "demote", "restore"), ActionPlanner) | {EDIT: EditPlanner}
    explainer = WayneblackteaExplainer
    checks = WayneblackteaChecks
    has_disk_cache = True

    def find_tables(self) -> Mapping[Table, set[str]]:
        if missing := sorted(SIGNATURE - self.database.tables()):
            raise EbbscopeError(f"This is no longer a wayneblacktea store: it has no table {missing[0]}.")
        tables = super().find_tables()
        for table, columns in tables.items():
            if missing := sorted({"id", "created_at", table.title} - columns):
                raise EbbscopeError(f"The table {table.name} has no column {missing[0]}.")
        return tables

    def query(self, table: Table, columns: set[str]) -> Query:
        # wayneblacktea never rewrites these two, so the checksum leaves them out and stays quick.
        selected = ["workspace_id" if "workspace_id" in columns else "CAST(NULL AS TEXT)", "created_at"]
        if not has_curve(table, columns):
            return Query(selected, joined=Numbers())
        has_json_tags = "tags" in columns and not self.on_server
        has_bad_tags = "NOT json_valid(ifnull(tags, '[]'))" if has_json_tags else "0"
        selected += [*DECAY_COLUMNS, has_bad_tags]
        # The factors differ, so that a step in one number does not make up for a step in another.
        numbers = "importance + base_lambda * 3.14159 + recall_count * 0.27183"
        checksum = f"total({numbers}), group_concat(last_recalled_at), count(archived_at), count(*)"
        return Query(selected, checksum, Numbers(("importance", "base_lambda"), ("recall_count", has_bad_tags)))

    def to_columns(
        self, table: Table, ids: Sequence[Value], values: list[list[Any]], now: int
    ) -> tuple[Columns, Iterable[Problem]]:
        workspaces, created, *curve_values = values
        if curve_values:
            by_name = dict(zip(DECAY_COLUMNS, curve_values, strict=False))
            decay = DecayColumns.of_curves(created, is_sqlite=not self.on_server, **by_name)
        else:
            decay = DecayColumns.of_dates(created, not self.on_server, expires=table is ATOM)
        names = ids
        if set(map(type, ids)) - {str}:
            decay.old_from[[not isinstance(item_id, str) for item_id in ids]] = NEVER
            names = [name if isinstance(name, str) else "" for name in ids]
        faults = [("a created_at that wayneblacktea cannot read", decay.created == NO_TIME, False)]
        faults += _curve_faults(decay, np.array(curve_values[-1], np.bool_), names, now) if curve_values else ()
        stops_job, problems = np.zeros(len(ids), np.bool_), []
        for fault, rows, is_fatal in faults:
            if rows.any():
                stops_job |= rows & is_fatal
                problems.append(Problem(f"{{count}} of {table.name} with {fault}", list(compress(names, rows))))
        return decay.columns() | {"workspace": words(workspaces), "stops_job": stops_job}, problems

    def copies_to_columns(self, table: Table, rows: Sequence[Row], now: int) -> Columns:
        created, workspaces = ([row.get(name) for row in rows] for name in ("created_at", "workspace_id"))
        decay = DecayColumns.of_dates(created, not self.on_server, expires=False, archived=True)
        return decay.columns() | {"workspace": words(workspaces), "stops_job": np.zeros(len(rows), np.bool_)}

    def complete(self, snapshot: Snapshot) -> Snapshot:
        stored = snapshot.stored
        schema = Schema(stored.tables, LINKS in self.database.tables(), not self.on_server)
        decay, workspace = DecayColumns.of_columns(stored.columns, schema.is_sqlite), stored.columns["workspace"]
        has_decay, has_pinned_rate = any(map(schema.fades, self.tables)), decay.has_pinned_rate
        scopes = (f"{kind} {name}".strip() for name in workspace.labels for kind in TABLES)
        return replace(
            snapshot,
            curve=WayneblackteaCurve(decay, has_decay),
            extra=schema,
            pins=has_pinned_rate if has_pinned_rate.any() else None,
            scopes=Categories(workspace.codes * len(TABLES) + snapshot.kind.codes, tuple(scopes)),
            read_only=snapshot.read_only or ("" if has_decay else _BEFORE_DECAY),
        )

    def split_tags(self, texts: list[str]) -> Iterable[Sequence[str]]:
        return words_of_each(texts)

    def dependents(self, snapshot: Snapshot, items: Sequence[Item]) -> Mapping[str, Sequence[Dependent]]:
        links = snapshot.extra.links(self.database, [item.id for item in items if item.kind == ATOM.kind])
        return {atom_id: [Dependent(link, LINK_ENDS) for link in found] for atom_id, found in links.items()}

    def cell_pages(self, snapshot: Snapshot, rows: Ints) -> CellPages:
        for table, of_table in self._by_table(snapshot, rows):
            yield from [(of_table, {})] if table is ATOM else self.own_cells(snapshot, table, of_table)

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> list[PinEdits]:
        return PinPlanner(self, snapshot, rows, at).pin()

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> list[PinEdits]:
        return PinPlanner(self, snapshot, rows, at).unpin(kept)


def _curve_faults(
    decay: DecayColumns, bad_tags: Mask, ids: Sequence[Any], now: int
) -> Iterator[tuple[str, Mask, bool]]:
    """Each fault with its rows, and whether it makes the daily job fail. It also marks rows that the job skips."""
    unreadable = np.isnan(decay.peak) | np.isnan(decay.rate)
    yield "no number in importance, base_lambda or recall_count, so no strength", unreadable, False
    yield f"a fractional recall_count, {_STOPS_THE_JOB}", decay.recalls > np.floor(decay.recalls), True
    yield f"tags that are not JSON, {_STOPS_THE_JOB}", bad_tags, True
    if not decay.is_sqlite:
        with np.errstate(all="ignore"):
            exponent = -decay.rate * decay.age_days(now)
        beyond = ((exponent < _MIN_EXPONENT) | (exponent > _MAX_EXPONENT)) & ~decay.archived
        yield "a strength that PostgreSQL cannot compute, which fails the table's prune", beyond, True
    if (all_ids := "".join(ids)) != all_ids.lower():
        upper = np.array([item_id != item_id.lower() for item_id in ids])
        decay.old_from[upper] = NEVER
        yield "an upper-case id, which wayneblacktea never archives", upper, False
