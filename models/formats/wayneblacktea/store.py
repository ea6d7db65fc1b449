"""An open wayneblacktea database on SQLite."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ... import marks as marks_module
from ...arrays import Ints
from ...backends.sqlite import SqliteBackend
from ...detail import Detail
from ...marks import Marks
from ...plan import Plan
from ...progress import Progress
from ...snapshot import Moment, Snapshot
from ..base import Label, Request, Store
from .explaining import Explainer
from .fetching import Fetcher, as_text
from .loading import Loader
from .planning import Planner
from .schema import ATOM, DATABASE, TABLES
from .snapshot import WayneblackteaSnapshot, keys_of

_GONE = Label("", "(no longer in the store)")


class WayneblackteaStore(Store):
    def __init__(self, path: Path, marks: Marks) -> None:
        self._database = SqliteBackend(path)
        self._marks = marks
        self.backends = {marks_module.TARGET: marks.backend, DATABASE: self._database}

    def token(self) -> Hashable:
        return self._database.token(), self._marks.token()

    def watched_folders(self) -> Sequence[Path]:
        return [self._database.path.parent]

    def read(
        self, now: int, progress: Progress, first_rows: Callable[[Snapshot], None] | None = None
    ) -> WayneblackteaSnapshot:
        return Loader(self._database).load(self._marks, progress, first_rows)

    def labels(self, snapshot: WayneblackteaSnapshot, rows: Ints) -> list[Label]:
        fetcher = Fetcher(self._database, snapshot)
        found: dict[int, Label] = {}
        for table in snapshot.schema.columns:
            records = fetcher.rows(table, rows[snapshot.kind.codes[rows] == TABLES.index(table)], [table.title])
            found |= {row: Label(as_text(it["id"]), as_text(it[table.title])) for row, it in records.items()}
        return [found.get(row, _GONE) for row in rows.tolist()]

    def texts(self, snapshot: WayneblackteaSnapshot) -> Iterator[tuple[Ints, Sequence[str]]]:
        schema = snapshot.schema
        for table in schema.columns:
            names = (table.title, *table.body, "tags", "keywords")
            text = " || char(10) || ".join(f"ifnull({name}, '')" for name in names if name in schema.columns[table])
            for page in self._database.pages(table.name, f"id, CAST({text} AS TEXT)"):
                _, ids, texts = zip(*page, strict=True)
                rows = snapshot.rows_of(keys_of(table, ids))
                yield rows[rows >= 0], texts if rows.min() >= 0 else [texts[it] for it in np.flatnonzero(rows >= 0)]
        atoms = [mark.data["row"] for mark in snapshot.deleted]
        yield np.arange(snapshot.first_deleted, len(snapshot)), [as_text(atom["content"]) for atom in atoms]

    def find(self, snapshot: WayneblackteaSnapshot, prefix: str, most: int) -> Ints:
        names = [
            (ATOM.kind, it.data["row"]["id"]) for it in snapshot.deleted if it.data["row"]["id"].startswith(prefix)
        ]
        for table in snapshot.schema.columns:
            sql = f"SELECT id FROM {table.name} WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
            found = self._database.rows(sql, (prefix, prefix + "\U0010ffff", most))
            names += [(table.kind, item_id) for (item_id,) in found]
        return snapshot.rows_named(sorted(names, key=lambda name: name[1])[:most])

    def detail(self, snapshot: WayneblackteaSnapshot, row: int, moment: Moment) -> Detail:
        return Explainer(Fetcher(self._database, snapshot), row, moment).detail()

    def plan(self, snapshot: WayneblackteaSnapshot, request: Request, progress: Progress) -> Plan:
        return Planner(Fetcher(self._database, snapshot), self._marks, request).plan(progress)
