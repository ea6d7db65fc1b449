"""Reads a SQLite file through a profile."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS, fingerprint
from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Ints, in_pages
from ebbscope.models.core.detail import Line, Section
from ebbscope.models.core.edits import RowEdit
from ebbscope.models.core.plan import Change
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import one_line
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.interface import GONE, Item, Label, Pages, PinEdits, WholeRows
from ebbscope.models.formats.common.rewrite import REWRITE
from ebbscope.models.formats.common.store import FirstRows, Store
from ebbscope.models.formats.common.table_pages import TablePage
from ebbscope.models.formats.common.tables import DATABASE, deletions_of_updated_rows
from ebbscope.models.local_data.marks import Marks

from .bound_action import check_actions
from .cells import as_id, ids_of
from .copies import Copies
from .delete import DeletePlanner
from .edit import EditPlanner
from .explain import ProfileExplainer
from .fetch import Fetcher
from .guarded_database import GuardedDatabase
from .loader import Loader, page_of
from .page_cache import PageCache
from .planner import RestoreCopies
from .profile import TAGS, Profile
from .rewrite import RewritePlanner
from .source import Source
from .stored import StoredItems
from .update import UpdatePlanner, pin_edits, unpin_edits
from .whole_rows import WholeRowReader

FIRST_ROWS_SECONDS = 0.1
_EDITED = "The profile has changed on disk, so the store is read-only until you close it and open it again."
_RANDOM_VALUE = "q7Lm2Xw9" * 3


def open_database(profile: Profile, path: Path) -> GuardedDatabase:
    """Raises ProfileError if the profile, or one of its actions, does not fit the file."""
    database = GuardedDatabase(path.absolute(), profile.agent if profile.is_exclusive else "", profile.lock_suffix)
    with ExitStack() as on_error:
        on_error.callback(database.close)
        check_actions(Source(profile, database))
        on_error.pop_all()
    return database


def read_first_rows(profile: Profile, path: Path, count: int, now: int) -> tuple[Snapshot, list[Label]]:
    """Reads the start of a table without opening a store, to try out a profile that is not saved yet."""
    with closing(open_database(profile, path)) as database:
        source, labels = Source(profile, database), list[Label]()
        loader = Loader(source)
        for locators, (ids, texts, *cells) in Fetcher(source).pages([source.id, source.text, *source.cells]):
            room = count - loader.count
            loader.add(locators[:room], ids[:room], [values[:room] for values in cells])
            labels += map(Label, map(as_id, ids[:room]), texts)
            if loader.count >= count:
                break
        return loader.snapshot(now), labels


class ProfileReader(Store):
    """A profile's values are SQL expressions that run under time limits, so `TableReader` does not fit."""

    explainer = ProfileExplainer

    def __init__(self, profile: Profile, path: Path, marks: Marks, notes: Sequence[str] = ()) -> None:
        """`notes` are shown before the problems of every snapshot."""
        super().__init__(marks)
        self._profile = profile
        self._notes = notes
        self._profile_as_opened = self._profile_fingerprint()
        self._database = open_database(profile, path)
        self._cache = PageCache(self._database)
        self.backends = {DATABASE: self._database}
        planners = {name: DeletePlanner if spec.deletes else UpdatePlanner for name, spec in profile.actions.items()}
        self.planners = {"restore": RestoreCopies, REWRITE: RewritePlanner, **planners}
        if EDIT in planners:
            self.planners = {**self.planners, EDIT: EditPlanner}

    def row_deletions(self, snapshot: Snapshot, prunes: Mapping[int, Change]) -> dict[int, RowEdit]:
        return deletions_of_updated_rows(self._database, prunes)

    def _profile_fingerprint(self) -> Hashable:
        return fingerprint(self._profile.file) if self._profile.file else None

    def token(self) -> Hashable:
        return self._cache.token(), self._profile_fingerprint()

    def watched_folders(self) -> Sequence[Path]:
        return [self._database.path.parent]

    @property
    def is_in_doubt(self) -> bool:
        return self._cache.is_in_doubt

    def reread(self, now: int, progress: Progress, seconds: float) -> None:
        self._cache.reread(progress, seconds)

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        source = Source(self._profile, self._database)  # made anew, since the agent may have changed its tables
        loader, fetcher, started = Loader(source), Fetcher(source), time.monotonic()
        total = fetcher.size()

        def offer_first_rows(rows_so_far: Callable[[], TablePage] | None = None) -> None:
            nonlocal first_rows
            progress.check()
            if first_rows and time.monotonic() - started >= FIRST_ROWS_SECONDS:
                early = loader
                if rows_so_far and not loader.count:
                    early = Loader(source)
                    early.add_page(rows_so_far())
                first_rows(replace(self.complete(early.snapshot(now)), complete=False))
                first_rows = None

        if quickly and source.table.has_key:
            pages = self._cache.pages(source, total, offer_first_rows)
        else:
            fetched = fetcher.pages([source.id, *source.cells])
            pages = (page_of(source, locators, ids, cells) for locators, (ids, *cells) in fetched)
        for page in pages:
            if loader.count:
                offer_first_rows()
            loader.add_page(page)
            progress.report(loader.count, max(total or 2 * loader.count, loader.count))
        loader.add_copies(Copies(source, self))
        return self.complete(loader.snapshot(now))

    def complete(self, snapshot: Snapshot) -> Snapshot:
        profile, notes = self._profile, list(self._notes)
        _note_named_secrets(snapshot.stored)
        if profile.curve and profile.curve.is_estimate:
            notes.append(f"Strengths are Ebbscope's estimate: {profile.agent} is not known to have this curve.")
        notes += _other_stores(snapshot.stored.source)
        lines = [Line(profile.about)] if profile.about else []
        lines += [Line(profile.source, label="Profile"), Line(snapshot.stored.source.table.name, label="Table")]
        if self._profile_fingerprint() != self._profile_as_opened:
            read_only = _EDITED
        elif profile.actions:
            read_only = self._database.refusal
        else:
            read_only = f"The store is read-only: its profile, {profile.name}, {profile.why_no_actions}."
        overview = (Section("How it is read", tuple(lines)),)
        return replace(snapshot, problems=(*notes, *snapshot.problems), overview=overview, read_only=read_only)

    def items(self, snapshot: Snapshot, rows: Ints, columns: Sequence[str] | None = None) -> Iterator[Item]:
        """The `data` of a deleted item is its `Copy`. Other items have none."""
        stored, kind = snapshot.stored, self._profile.kind
        fetched = stored.fetch(rows, [stored.source.text])
        found = {row: Item(row, item_id, kind, text, None) for row, item_id, (text,) in fetched}
        for row in rows[rows >= stored.first_copy].tolist():
            listed_id, copy = stored.copies[row - stored.first_copy]
            found[row] = Item(row, listed_id, kind, copy.text, copy, is_copy=True)
        return filter(None, map(found.get, rows.tolist()))

    def labels(self, snapshot: Snapshot, rows: Ints) -> list[Label]:
        found = {item.row: Label(item.id, item.text) for item in self.items(snapshot, rows)}
        return [found.get(row, GONE) for row in rows.tolist()]

    def contents(self, snapshot: Snapshot) -> Pages:
        stored = snapshot.stored
        yield from stored.scan(snapshot, stored.source.text)
        yield np.arange(stored.first_copy, len(snapshot)), [copy.text for _, copy in stored.copies]

    def texts(self, snapshot: Snapshot) -> Pages:
        has_tags = TAGS in snapshot.stored.words
        for rows, texts in self.contents(snapshot):
            if has_tags:
                pairs = zip(texts, tags_of(snapshot, rows), strict=True)
                texts = [f"{text}\n{tags}" if tags else text for text, tags in pairs]
            yield rows, texts

    def tags(self, snapshot: Snapshot) -> Pages:
        if TAGS in snapshot.stored.words:
            yield from ((rows, tags_of(snapshot, rows)) for rows in in_pages(np.arange(len(snapshot)), PAGE_ROWS))

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        return WholeRowReader(snapshot).read(rows)

    def find(self, snapshot: Snapshot, prefix: str, limit: int) -> Ints:
        stored = snapshot.stored
        exact = np.flatnonzero(stored.id_keys == stored.keys_of([prefix])) if prefix else ()
        if len(exact) or len(exact := stored.rows_numbered(prefix)):
            return np.array(exact[:limit], np.int64)
        pages = (zip(rows.tolist(), ids_of(ids), strict=True) for rows, ids in stored.scan(snapshot, stored.source.id))
        copies = enumerate((listed_id for listed_id, _ in stored.copies), stored.first_copy)
        found = (row for row, item_id in chain(chain.from_iterable(pages), copies) if item_id.startswith(prefix))
        return np.fromiter(islice(found, limit), np.int64)

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> Sequence[PinEdits]:
        found = pin_edits(self, snapshot, "pin", rows, at)
        return [found.get(row, PinEdits()) for row in rows.tolist()]

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> Sequence[PinEdits]:
        written = {row: values for row, values in zip(rows.tolist(), kept, strict=True) if values}
        found = unpin_edits(self, snapshot, written, at)
        return [found.get(row, PinEdits()) for row in rows.tolist()]


def _other_stores(source: Source) -> Iterator[str]:
    """Tells of memories that the agent may keep outside the table that is shown."""
    path = source.database.path
    for name, warning in source.profile.warn_if_beside.items():
        if name != path.name and os.path.lexists(path.parent / name):
            yield warning
    if others := one_line(", ".join(source.tables_not_read), 200):
        yield (
            f"Other tables have the same columns, and are not shown: {others}. To read one, "
            "copy the profile and name it as its `table`."
        )


def tags_of(snapshot: Snapshot, rows: Ints) -> list[str]:
    """Each row's tags, one to a line. The profile must have `item.tags`."""
    tags = snapshot.stored.words[TAGS]
    return [tags.labels[code] for code in tags.codes[rows].tolist()]


def _note_named_secrets(stored: StoredItems) -> None:
    """Registers values for masking where only the column's name shows that they are secrets, as with `password`."""
    for column, cell in zip(stored.source.profile.columns, stored.source.cells, strict=True):
        for name in {column.name, *cell.reads} if column.is_words else ():
            if secrets.find(f"{name}: {_RANDOM_VALUE}"):
                for label in stored.words[column.key].labels:
                    secrets.note_named(name, label)
