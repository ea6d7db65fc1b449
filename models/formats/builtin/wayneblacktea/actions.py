"""Prune, promote, demote and restore. They are planned a page at a time, since a prune can cover a million items."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, repeat
from operator import eq
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import NO_ROWS, Floats, Ints, in_pages
from ebbscope.models.core.edits import Edit, LinksEdit, Row, RowEdit, Value
from ebbscope.models.core.instants import DAY, NEVER, NO_TIME
from ebbscope.models.core.plan import CHOSEN, Change, Group, ListedChanges, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import beside, counted
from ebbscope.models.formats.common.edit_action import UNCHANGED
from ebbscope.models.formats.common.interface import Item, Request, short_texts
from ebbscope.models.formats.common.planner import (
    LEFT_THE_STORE,
    PlannedPage,
    Planner,
    compressed_if_long,
    first_match,
    is_planned,
)
from ebbscope.models.formats.common.table_loader import Table
from ebbscope.models.formats.common.tables import DATABASE, where_in

from .decay import DecayColumns
from .schema import (
    ATOM,
    AUDIT_TRAIL,
    CURVE_COLUMNS,
    DECISION,
    LINK_ENDS,
    LINKS,
    MAX_RECALLS,
    MINIMUM_AGE,
    TABLES,
    THRESHOLD,
    Schema,
)

_NO_LONGER_DUE = "It has changed and is no longer due."
_IS_BELOW = f"is below {THRESHOLD}"
_PAST_THE_LIMIT = f"past the limit of {MINIMUM_AGE // DAY} days."
_PLURALS = {"knowledge": "knowledge", "concept": "concepts", "atom": "atoms"}


class ActionPlanner(Planner):
    """Archives or updates knowledge and concepts through `_CurvePage`, and deletes or restores atoms."""

    nothing_due = "The daily job would prune nothing."

    def set_up(self) -> None:
        self._trash = self.reader.trash(ATOM.trash)
        self._with_curve = {kind for kind, table in TABLES.items() if self.snapshot.extra.fades(table)}
        self._atoms_due_again = self._others_due_again = 0

    def due_rows(self) -> Ints | None:
        rows, request = super().due_rows(), self.request
        if rows is not None and request.options["workspace"]:
            rows = rows[self.snapshot.selected_by(request.action, request.options, request.at)[rows]]
        return rows

    def ordered(self, rows: Ints) -> Ints:
        """By kind and workspace, as the groups are."""
        workspaces = self.snapshot.stored.columns["workspace"]
        return rows[np.lexsort((rows, workspaces.codes[rows], self.snapshot.kind.codes[rows]))]

    def columns(self, kind: str) -> Sequence[str]:
        """A deleted atom is saved whole."""
        return list(self.snapshot.extra.columns[ATOM]) if kind == ATOM.kind else CURVE_COLUMNS

    def skip_reason(self, item: Item) -> str:
        if item.kind != ATOM.kind:
            return AUDIT_TRAIL if item.kind == DECISION.kind else "Its table has no decay columns."
        has_action = self.request.action in ("prune", "restore")
        return super().skip_reason(item) if has_action else "An atom has no strength to change."

    def plan_rows(self, rows: Ints, progress: Progress) -> None:
        """Items with a curve are read by column. `_CurvePage` decides by each row as it is now."""
        table = TABLES[self.snapshot.kind[rows[0]]]
        if table.kind not in self._with_curve:
            super().plan_rows(rows, progress)
            return
        for page in in_pages(rows, self.page_rows):
            self.advance(len(page), progress)
            found, cells = self._read_curves(table, page)
            if not len(found):
                continue
            curves = _CurvePage(self.request, table, cells, self.snapshot.extra)
            self._others_due_again += curves.due_afterwards
            reasons, listed = curves.skip_reasons, curves.listed if self.request.action == "prune" else None
            whole_texts = (label.text for label in self.reader.labels(self.snapshot, found[~is_planned(reasons)]))
            self.skipped += map(Skipped, compress(curves.ids, reasons), whole_texts, filter(None, reasons))
            groups = self._groups_of(table.kind, found)
            self.add(self.snapshot.keys[found], PlannedPage(reasons, curves.change, groups, listed))

    def _read_curves(self, table: Table, rows: Ints) -> tuple[Ints, dict[str, list[Any]]]:
        """The rows that an action can change, and their cells. It adds the others to `skipped`."""
        parts, cells = [NO_ROWS], defaultdict[str, list[Any]](list)
        for found, columns in self.reader.column_pages(self.snapshot, table, rows, CURVE_COLUMNS):
            parts.append(found)
            for name, values in columns.items():
                cells[name] += short_texts(values) if name == table.title else values
        found, ids = np.concatenate(parts), cells[table.id]
        self.skipped += [LEFT_THE_STORE] * (len(rows) - len(found))
        if set(map(type, ids)) <= {str}:
            return found, cells
        has_id = np.array([isinstance(item_id, str) for item_id in ids])
        self.skipped += [Skipped(item.id, item.text, item.problem) for item in self.items(found[~has_id])]
        return found[has_id], {name: list(compress(values, has_id)) for name, values in cells.items()}

    def plan_page(self, items: Sequence[Item]) -> PlannedPage:
        groups = self._groups_of(ATOM.kind, np.array([item.row for item in items]))
        return self._atoms(items)._replace(groups=groups)

    def _groups_of(self, kind: str, rows: Ints) -> list[Group]:
        codes = self.snapshot.stored.columns["workspace"].codes[rows].tolist()
        group_of = {code: self._group(kind, code) for code in set(codes)}
        return list(map(group_of.__getitem__, codes))

    def _group(self, kind: str, workspace: int) -> Group:
        labels, verb = self.snapshot.stored.columns["workspace"].labels, self.request.action
        deletes = verb == "prune" and kind == ATOM.kind
        how = ", by deleting" if deletes else ", by archiving" if verb == "prune" else ""
        where = f" in workspace {labels[workspace]}" if workspace else " with no workspace" if len(labels) > 1 else ""
        return Group(f"{verb.capitalize()} {_PLURALS[kind]}{where}{how}", deletes)

    @cached_property
    def _links_in_trash(self) -> dict[Value, list[Row]]:
        """By atom, its links that were deleted with the atom at their other end."""
        found = defaultdict(list)
        for atom_id, copy in self._trash.copies.items():
            for link in copy.data["links"]:
                for other in {link[end] for end in LINK_ENDS} - {atom_id}:
                    found[other].append(link)
        return found

    def _atoms(self, items: Sequence[Item]) -> PlannedPage:
        request, schema, database, trash = self.request, self.snapshot.extra, self.reader.database, self._trash
        decay = DecayColumns.of_dates([item.data["created_at"] for item in items], schema.is_sqlite, expires=True)
        expired = decay.old_from <= request.at
        ids, items = [item.id for item in items], compressed_if_long(items)

        def restore(place: int) -> Change:
            item, reason = items[place], CHOSEN + " Its links return where their other atom is there."
            edits = _atom_deletion(schema, item.id, trash.copies[item.id].data)
            return item.deletion(reason, [*edits, trash.drop(item.id).inverse()]).inverse()

        if request.action == "restore":
            self._atoms_due_again += int(expired.sum())
            return PlannedPage([""] * len(items), restore)
        links, in_trash = schema.links(database, ids), self._links_in_trash
        ends = list({link[end] for found in links.values() for link in found for end in LINK_ENDS})
        missing = set(ends) - {atom["id"] for atom in where_in(database, ATOM.name, "id", "id", ends)}

        def delete(place: int) -> Change:
            item, live = items[place], links[ids[place]]
            dangling = sorted({link[end] for link in live for end in LINK_ENDS} & missing, key=str)
            # Links that left with a neighbour are saved here too, so that they return with whichever comes back last.
            saved = live + [link for link in in_trash.get(item.id, ()) if link not in live]
            copy = {"row": item.data, "links": saved, "dangling": dangling}
            reason = _why_pruned(request, int(decay.created[place]))
            if live:
                reason += f" This also deletes its {counted(len(live), 'link')}."
            edits = [*_atom_deletion(schema, item.id, copy), trash.save(item.id, copy, request.at)]
            return item.deletion(reason, edits)

        return PlannedPage(np.where(expired | (request.rows is not None), "", _NO_LONGER_DUE).tolist(), delete)

    def finish(self, plan: Plan) -> Plan:
        warnings, others = list(plan.warnings), counted(self._others_due_again, "item")
        if any(group.deletes for group in plan.groups):
            warnings.append("Atoms are deleted, not archived. Ebbscope keeps a copy of each for undo and restore.")
        if self._atoms_due_again:
            atoms = counted(self._atoms_due_again, "atom")
            warnings.append(f"The next daily job will delete {atoms} again, for age alone.")
        if self._others_due_again and self.request.action == "demote":
            warnings.append(f"The next daily job will then archive {others}.")
        elif self._others_due_again:
            remedy = "A recall and a higher importance (promote) would keep them."
            warnings.append(f"The next daily job will archive {others} again. {remedy}")
        return replace(plan, warnings=tuple(warnings))


def _atom_deletion(schema: Schema, atom_id: str, copy: Any) -> list[Edit]:
    row = RowEdit(DATABASE, ATOM.name, {"id": atom_id}, copy["row"], None)
    links = LinksEdit(DATABASE, LINKS, LINK_ENDS, ATOM.name, atom_id, copy["links"], copy["dangling"], remove=True)
    return [links, row] if schema.has_links else [row]


def _why_pruned(request: Request, created: int, strength: float | None = None) -> str:
    if request.rows is not None:
        return CHOSEN
    age = "" if created == NO_TIME else f"{(request.at - created) / DAY:.1f} days old, "
    if strength is None:
        return f"{age}{_PAST_THE_LIMIT}".capitalize()
    return f"Strength {beside(strength, THRESHOLD)} {_IS_BELOW}; {age}{_PAST_THE_LIMIT}"


def _status(archived_at: Value) -> str:
    return "active" if archived_at is None else "pruned"


def _stepped(importance: Floats, step: float) -> Floats:
    """Rounded, so that 0.3 less 0.2 is stored as 0.1."""
    return np.array([round(value + step, 12) for value in importance.tolist()])


class _CurvePage:
    """What an action writes to a page of knowledge or concepts. It keeps columns, and makes changes on demand."""

    def __init__(self, request: Request, table: Table, cells: dict[str, list[Any]], schema: Schema) -> None:
        self.request = request
        self.table = table
        self.ids, self.texts = cells[table.id], cells[table.title]
        self._schema = schema
        at, action = request.at, request.action
        self._old = {name: cells[name] for name in CURVE_COLUMNS}
        before = self._decay({})
        self._created, self._strength = before.created, before.strength(at)
        self._new = self._writes(before)
        after = replace(before, old_from=np.full(len(self.ids), NEVER)) if action == "prune" else self._decay(self._new)
        self._strength_after = after.strength(at)
        refusals = {
            "prune": [(before.archived, "It is pruned already.")],
            "demote": [(before.archived, "It is archived."), (before.importance <= 0, "Its importance is 0 already.")],
            "restore": [(~before.archived, "It is not pruned.")],
        }.get(action, [])
        if action in ("promote", "demote"):
            refusals.append((np.isnan(self._strength), "One of its numbers cannot be read."))
        if request.rows is None:
            refusals.append((~before.due(at, self._strength), _NO_LONGER_DUE))
        same = [list(map(eq, self._old[name], new)) for name, new in self._new.items()]
        refusals.append((np.all(same, axis=0), UNCHANGED))
        self.skip_reasons = first_match(*refusals)
        self.due_afterwards = int((after.due(at, self._strength_after) & is_planned(self.skip_reasons)).sum())

    def _decay(self, writes: dict[str, list[Any]]) -> DecayColumns:
        return DecayColumns.of_curves(is_sqlite=self._schema.is_sqlite, **self._old | writes)

    def _writes(self, before: DecayColumns) -> dict[str, list[Any]]:
        at, options, size = self.request.at, self.request.options, len(self.ids)
        if self.request.action == "prune":
            return {"archived_at": [self._schema.stamp(at)] * size}
        if self.request.action == "demote":
            return {"importance": np.maximum(0, _stepped(before.importance, -options["by"])).tolist()}
        writes: dict[str, list[Any]] = {"archived_at": [None] * size}
        recalled = np.isfinite(before.recalls)
        if self.request.action == "promote":
            raised = np.minimum(1, _stepped(before.importance, options["by"]))
            writes["importance"] = np.maximum(before.importance, raised).tolist()
        else:  # un-archiving alone would last only until the next daily job
            recalled &= self._decay(writes).due(at, self._strength) & (not options["no-recall"])
        counts, times, now = self._old["recall_count"], self._old["last_recalled_at"], self._schema.stamp(at)
        writes["recall_count"] = [
            min(max(int(old), 0) + 1, MAX_RECALLS) if new else old for old, new in zip(counts, recalled, strict=True)
        ]
        writes["last_recalled_at"] = [now if new else old for old, new in zip(times, recalled, strict=True)]
        return writes

    def listed(self, places: Ints) -> ListedChanges:
        """Only for a prune, whose changes differ in nothing but their reasons."""
        ids, texts = ([values[place] for place in places.tolist()] for values in (self.ids, self.texts))
        created, strengths = self._created[places].tolist(), self._strength[places].tolist()
        reasons = list(map(_why_pruned, repeat(self.request), created, strengths))
        first = self.change(int(places[0]))
        return ListedChanges(ids, texts, reasons, [(first.before, first.after)] * len(ids))

    def change(self, place: int) -> Change:
        old = {name: values[place] for name, values in self._old.items()}
        new = {name: values[place] for name, values in self._new.items() if values[place] != old[name]}
        strength = float(self._strength[place])
        before: dict[str, Any] = {"status": _status(old["archived_at"])} if "archived_at" in new else {}
        after: dict[str, Any] = {"status": _status(new["archived_at"])} if "archived_at" in new else {}
        if "importance" in new:
            before["importance"], after["importance"] = old["importance"], new["importance"]
        if new.keys() != {"archived_at"}:
            before["strength"], after["strength"] = strength, float(self._strength_after[place])
        if self.request.action == "prune":
            reason = _why_pruned(self.request, int(self._created[place]), strength)
        elif "recall_count" in new:
            lasting = ", or the next daily job would archive it again" if self.request.action == "restore" else ""
            reason = CHOSEN + f" It counts as a recall{lasting}."
        else:
            reason = CHOSEN
        written = {name: old.pop(name) for name in new}
        # A demotion does not depend on the recalls, which every search by the agent counts.
        guard = {"archived_at": old["archived_at"]} if self.request.action == "demote" else old
        edit = RowEdit(DATABASE, self.table.name, {"id": self.ids[place]}, written, new, guard)
        return Change(self.ids[place], self.table.kind, self.texts[place], reason, before, after, (edit,))
