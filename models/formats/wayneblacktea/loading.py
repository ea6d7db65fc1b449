"""Reads the four tables, a page at a time, straight into columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import NO_ROWS, Categories, Ints, Mask
from ...backends.base import PAGE_ROWS, Database
from ...edits import Value
from ...instants import NEVER, NO_TIME
from ...marks import Mark, Marks
from ...progress import Progress
from ...snapshot import Field, Snapshot
from ...wording import counted, one_line
from .dialects import Dialect
from .fading import Fading
from .schema import ATOM, DECAY_COLUMNS, DELETED_MARK, TABLES, Schema, Table
from .snapshot import WayneblackteaSnapshot, keys_of

_BEFORE_DECAY = "This store is from before wayneblacktea had decay, so its items have no strength and it is read-only."
_LEAST_EXPONENT, _GREATEST_EXPONENT = -745.1, 709.7
_STOPS_THE_JOB = "and one such old row makes the daily job skip the whole table"


class Loader:
    """Serves one read."""

    def __init__(self, database: Database, dialect: Dialect, now: int) -> None:
        self._database = database
        self._schema = Schema.probe(database, dialect)
        self._dialect = dialect
        self._now = now
        self._workspaces: dict[Value, int] = {None: 0, "": 0}
        self._fadings: list[Fading] = []
        self._columns: dict[str, list[Ints]] = {name: [NO_ROWS] for name in ("key", "kind", "workspace")}
        self._locators = [np.empty(0, "S36" if dialect.locator == "id" else np.int64)]
        self._deleted: list[Mark] = []
        self._job_stoppers = [NO_ROWS]
        self._faults: defaultdict[tuple[Table, str], list[Value]] = defaultdict(list)

    def load(
        self, marks: Marks, progress: Progress, first_rows: Callable[[Snapshot], None] | None
    ) -> WayneblackteaSnapshot:
        tables, done = list(self._schema.columns), 0
        total = sum(self._database.rows(self._dialect.size.format(it.name))[0][0] or 0 for it in tables)
        for table in tables:
            wanted = ["id", self._schema.column(table, "workspace_id"), "created_at"]
            if self._schema.fades(table):
                wanted += [*DECAY_COLUMNS, self._dialect.bad_tags.format(self._schema.column(table, "tags"))]
            for page in self._database.pages(table.name, ", ".join(wanted), key=self._dialect.locator):
                progress.report(done, max(total, done, 1))
                self._add_page(table, *zip(*page, strict=True))
                done += len(page)
                if first_rows and done >= PAGE_ROWS:
                    first_rows(self._snapshot(complete=False))
                    first_rows = None
        self._add_deleted_atoms(marks)
        return self._snapshot(complete=True)

    def _add_page(self, table: Table, locators: Sequence[Value], ids: Sequence[Value], *rest: Sequence[Value]) -> None:
        workspaces, created, *decay = rest
        if decay:
            curve = dict(zip(DECAY_COLUMNS, decay, strict=False))
            fading = Fading.of_curves(created, lenient=self._dialect.lenient, **curve)
        else:
            fading = Fading.of_dates(created, self._dialect.lenient, expires=table is ATOM)
        keys = keys_of(table, ids)
        if set(map(type, ids)) != {str}:
            nameless = np.array([not isinstance(item_id, str) for item_id in ids])
            keys[nameless] = keys_of(table, locators)[nameless]
            fading.old_from[nameless] = NEVER
            self._note(
                table,
                "no id in text, so Ebbscope cannot change it",
                nameless,
                [f"rowid {it}" for it in map(str, locators)],
            )
            ids = [item_id if isinstance(item_id, str) else "" for item_id in ids]
        self._note(table, "a created_at that the host cannot read", fading.created == NO_TIME, ids)
        if decay:
            self._job_stoppers.append(keys[self._check_curves(table, fading, np.array(decay[-1], np.bool_), ids)])
        self._append(table, keys, locators, workspaces, fading)

    def _check_curves(self, table: Table, fading: Fading, bad_tags: Mask, ids: Sequence[Value]) -> Mask:
        """Returns the rows that make the daily job fail."""
        unreadable = np.isnan(fading.peak) | np.isnan(fading.rate)
        self._note(table, "no number in importance, base_lambda or recall_count, so no strength", unreadable, ids)
        stops_job: Mask = fading.recalls > np.floor(fading.recalls)
        self._note(table, f"a fractional recall_count, {_STOPS_THE_JOB}", stops_job, ids)
        self._note(table, f"tags that are not JSON, {_STOPS_THE_JOB}", bad_tags, ids)
        if not self._dialect.lenient:
            with np.errstate(all="ignore"):
                exponent = -fading.rate * fading.age_days(self._now)
            beyond = ((exponent < _LEAST_EXPONENT) | (exponent > _GREATEST_EXPONENT)) & ~fading.archived
            self._note(table, "a strength that PostgreSQL cannot compute, which fails the table's prune", beyond, ids)
            stops_job |= beyond
        if (joined := "".join(ids)) != joined.lower():  # type: ignore[arg-type]
            upper = np.array([item_id != str(item_id).lower() for item_id in ids])
            fading.old_from[upper] = NEVER
            self._note(table, "an upper-case id, which the host never archives", upper, ids)
        return stops_job | bad_tags

    def _note(self, table: Table, fault: str, rows: Mask, ids: Sequence[Value]) -> None:
        if rows.any():
            self._faults[table, fault] += [ids[row] for row in np.flatnonzero(rows).tolist()]

    def _append(
        self, table: Table, keys: Ints, locators: Sequence[Value], workspaces: Sequence[Value], fading: Fading
    ) -> None:
        for workspace in dict.fromkeys(workspaces):
            self._workspaces.setdefault(workspace, len(self._workspaces) - 1)
        self._columns["key"].append(keys)
        self._locators.append(np.array(locators, self._locators[0].dtype))
        self._columns["kind"].append(np.full(len(keys), TABLES.index(table), np.int8))
        self._columns["workspace"].append(np.fromiter(map(self._workspaces.__getitem__, workspaces), np.int32))
        self._fadings.append(fading)

    def _add_deleted_atoms(self, marks: Marks) -> None:
        deleted = [mark for _, mark in marks.each(DELETED_MARK)] if ATOM in self._schema.columns else []
        if not deleted:
            return
        keys = keys_of(ATOM, [mark.data["row"]["id"] for mark in deleted])
        gone = ~np.isin(keys, np.concatenate(self._columns["key"]))
        self._deleted = [mark for mark, is_gone in zip(deleted, gone, strict=True) if is_gone]
        rows = [mark.data["row"] for mark in self._deleted]
        fading = Fading.of_dates(
            [row["created_at"] for row in rows], self._dialect.lenient, expires=False, archived=True
        )
        self._append(ATOM, keys[gone], [0] * len(rows), [row.get("workspace_id") for row in rows], fading)

    def _problems(self) -> tuple[str, ...]:
        return tuple(
            f"{counted(len(ids), 'row')} of {table.name} with {fault}: "
            + ", ".join(one_line(str(item_id), 40) for item_id in ids[:3])
            + (", …" if len(ids) > 3 else ".")
            for (table, fault), ids in self._faults.items()
        )

    def _snapshot(self, complete: bool) -> WayneblackteaSnapshot:
        fading = Fading.joined(self._fadings)
        keys, kinds, workspaces = (np.concatenate(parts) for parts in self._columns.values())
        workspace = Categories(workspaces.astype(np.int32), ("", *map(str, list(self._workspaces)[2:])))
        scopes = (f"{table.kind} {name}".strip() for name in workspace.labels for table in TABLES)
        return WayneblackteaSnapshot(
            keys=keys,
            kind=Categories(kinds.astype(np.int8), tuple(table.kind for table in TABLES)),
            status=Categories(fading.archived.view(np.int8), ("active", "pruned")),
            pruned=fading.archived,
            created=fading.created,
            seen=fading.anchor,
            fields={
                "importance": Field("Importance", fading.importance, "number", in_table=True),
                "recall_count": Field("Recalls", fading.recalls, "count", in_table=True),
                "workspace": Field("Workspace", workspace, "word", facet="Workspaces"),
            },
            pins=fading.is_held if fading.is_held.any() else None,
            scopes=Categories(workspace.codes * len(TABLES) + kinds, tuple(scopes)),
            problems=self._problems(),
            read_only=self._database.refusal or ("" if self._schema.has_decay else _BEFORE_DECAY),
            complete=complete,
            schema=self._schema,
            locators=np.concatenate(self._locators),
            fading=fading,
            workspace=workspace,
            deleted=self._deleted,
            job_stoppers=np.concatenate(self._job_stoppers),
        )
