"""Stores whose items are all held in memory, such as files."""

import zlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS, fingerprint
from ebbscope.models.backends.files import FolderBackend
from ebbscope.models.core.arrays import Categories, Ints, made_unique
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.edits import Edit, edit_from_list, edit_to_list
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.plan import CHOSEN, Change, LazyEdits
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import Prompt
from ebbscope.models.core.snapshot import Field, Snapshot, item_key
from ebbscope.models.local_data.marks import Marks

from .interface import Item, Label, Pages, WholeRows
from .planner import Planner
from .record_columns import RecordColumns
from .store import Column, FirstRows, Problem, Store, summarise
from .table_pages import Columns

FILES = "files"
"""The `target` of edits to the store's files."""
TRASH = "deleted record"
"""The name of the marks that hold the copies of pruned records."""
_SAVED = ("id", "text", "kind", "created", "seen", "tags", "scope", "lead", "title")


class Record(NamedTuple):
    """One item, as a format reads it."""

    id: str
    """It must outlive edits to the item's neighbours, so it is never a line number."""
    text: str
    kind: str = "memory"
    created: int = NO_TIME
    seen: int = NO_TIME
    """When it was last used. Both times are in microseconds since 1970."""
    status: str = "active"
    """Any word. "pruned" makes it count as pruned."""
    tags: Sequence[str] = ()
    fields: Mapping[str, Any] = MappingProxyType({})
    """Everything else that is stored with it, as plain values. `Store.columns` names those to show."""
    data: Any = None
    """Whatever the format needs later, such as the bytes that an edit must find."""
    scope: str = ""
    """Items are copies of each other, or in conflict, only within one scope, such as a project."""
    lead: str = ""
    """Shown before the text where that alone does not tell what the item is, such as a fact's key."""
    identity: Hashable = None
    """Only where the id can change while the item stays the same: what does stay the same."""
    owner: str = ""
    """See `Snapshot.owners`. `TextFileReader` sets it."""
    title: str = ""
    """The start of the text, where that is enough in a list."""


class Extra(NamedTuple):
    """`read` yields this to set `Snapshot.extra`. The window then waits for all items before it shows any."""

    value: Any


class RecordReader(Store):
    """A subclass defines `read`, and `files` if the store is more than the one file at its location."""

    def __init__(self, location: Any, marks: Marks) -> None:
        super().__init__(marks)
        self.location = location
        self._known_columns = RecordColumns(self._columns_of)
        self.backends = {}
        if isinstance(location, Path):
            self.backends = {FILES: FolderBackend(location if location.is_dir() else location.parent)}

    @abstractmethod
    def read(self, now: int, progress: Progress) -> Iterable[Record | Problem | Extra | Prompt]:
        """Every item of the store. A bad file or row is a `Problem`, and must not hide the rest."""

    def files(self) -> Iterable[Path]:
        """The files and folders whose change makes Ebbscope read the store again. They need not exist."""
        return [self.location]

    # What few formats need.

    def search_text(self, record: Record) -> str:
        """All that a search looks at, with the item's own text first."""
        return "\n".join((record.text, *record.tags))

    def content(self, record: Record) -> str:
        """What the item itself says. The checks compare this."""
        return record.text

    def tags_of(self, record: Record) -> Sequence[str]:
        return record.tags

    def whole_row(self, record: Record) -> WholeRow:
        """Everything that is stored with the item, for the search for secrets."""
        return WholeRow({"tags": list(record.tags), **record.fields}, [record.text])

    def former_ids(self, record: Record) -> Iterable[str]:
        """Other ids under which pins and the journal may know the item."""
        return ()

    # The rest is the same for every format.

    def token(self) -> Hashable:
        if fingerprint(self.location) is None:
            raise EbbscopeError(f"{self.location} is gone.")
        return tuple((path, fingerprint(path)) for path in self.files())

    def watched_folders(self) -> Sequence[Path]:
        return list(dict.fromkeys(path if path.is_dir() else path.parent for path in self.files()))

    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        records: list[Record] = []
        problems: list[Problem] = []
        prompts: list[Prompt] = []
        extra = None
        try:
            for found in self.read(now, progress):
                if isinstance(found, Record):
                    records.append(found)
                    if len(records) % PAGE_ROWS == 0:
                        progress.check()
                        if first_rows:
                            first_rows(self._snapshot(records[:], (), is_complete=False))
                            first_rows = None
                elif isinstance(found, Problem):
                    problems.append(found)
                elif isinstance(found, Prompt):
                    prompts.append(found)
                else:
                    extra, first_rows = found.value, None
        except OSError as error:
            raise cannot(f"read {error.filename or self.location}", error) from error
        _make_ids_unique(records)
        return self._snapshot(
            records + self.deleted_records(records), problems, is_complete=True, extra=extra, prompts=prompts
        )

    def deleted_records(self, live: Sequence[Record]) -> list[Record]:
        """The items that `DeleteRecords` removed, and that have not come back."""
        copies = self.trash(TRASH).copies.values() if self.reads_marks else ()
        names = {(record.kind, record.id) for record in live} if copies else set()
        deleted = (Record(**copy.data["record"], status="pruned", data=_IN_TRASH) for copy in copies)
        return [record for record in deleted if (record.kind, record.id) not in names]

    def _columns_of(self, records: Sequence[Record]) -> Columns:
        keys = (item_key(record.kind, record.identity or record.id) for record in records)
        return {
            "keys": np.fromiter(keys, np.int64, len(records)),
            **{name: Categories.of(map(attrgetter(name), records)) for name in ("kind", "status", "scope", "owner")},
            **{name: np.fromiter(map(attrgetter(name), records), np.int64) for name in ("created", "seen")},
            **{f"fields.{name}": _values(name, column, records) for name, column in self.columns.items()},
        }

    def _snapshot(
        self,
        records: list[Record],
        problems: Iterable[Problem],
        is_complete: bool,
        extra: Any = None,
        prompts: Sequence[Prompt] = (),
    ) -> Snapshot:
        columns = self._known_columns.of(records)
        status, scopes, owners = columns["status"], columns["scope"], columns["owner"]
        snapshot = Snapshot(
            keys=made_unique(columns["keys"]),
            kind=columns["kind"],
            status=status,
            pruned=status.matching("pruned"),
            created=columns["created"],
            seen=columns["seen"],
            fields={name: _field(column, columns[f"fields.{name}"]) for name, column in self.columns.items()},
            scopes=scopes if any(scopes.labels) else None,
            owners=owners if any(owners.labels) else None,
            problems=summarise(problems),
            complete=is_complete,
            curve=self.curve,
            stored=records,
            extra=extra,
            prompts=tuple(prompts),
            other_names=cache(
                lambda: {(record.kind, record.id): row for row, record in enumerate(records) if record.identity}
            ),
            former_names=cache(partial(self._former_names, records)),
        )
        return self.complete(snapshot)

    def _former_names(self, records: Sequence[Record]) -> dict[tuple[str, str], int]:
        return {(record.kind, old): row for row, record in enumerate(records) for old in self.former_ids(record)}

    def items(self, snapshot: Snapshot, rows: Ints, columns: Sequence[str] | None = None) -> Iterator[Item]:
        for row in rows.tolist():
            record = snapshot.stored[row]
            yield Item(row, record.id, record.kind, record.text, record, record.data is _IN_TRASH)

    def labels(self, snapshot: Snapshot, rows: Ints) -> list[Label]:
        records = map(snapshot.stored.__getitem__, rows.tolist())
        return [Label(record.id, record.text, record.lead, record.title) for record in records]

    def bodies(self, snapshot: Snapshot, rows: Ints) -> list[str]:
        records = map(snapshot.stored.__getitem__, rows.tolist())
        return [self.content(record).removeprefix(record.text) for record in records]

    def _pages(self, snapshot: Snapshot, text_of: Callable[[Record], str]) -> Pages:
        size = PageSize(PAGE_ROWS)
        for rows in size.pages(np.arange(len(snapshot))):
            texts = list(map(text_of, snapshot.stored[rows[0] : rows[-1] + 1]))
            size.adjust(texts)
            yield from ((rows[part], texts[part]) for part in size.parts(len(rows)))

    def texts(self, snapshot: Snapshot) -> Pages:
        return self._pages(snapshot, self.search_text)

    def contents(self, snapshot: Snapshot) -> Pages:
        for rows, texts in self._pages(snapshot, self.content):
            if places := [place for place, text in enumerate(texts) if text.strip()]:
                yield rows[places], [texts[place] for place in places]

    def tags(self, snapshot: Snapshot) -> Pages:
        return self._pages(snapshot, lambda record: "\n".join(self.tags_of(record)))

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        return ((row, self.whole_row(snapshot.stored[row])) for row in rows.tolist())

    def find(self, snapshot: Snapshot, prefix: str, limit: int) -> Ints:
        found = sorted((record.id, row) for row, record in enumerate(snapshot.stored) if record.id.startswith(prefix))
        return np.array([row for _, row in found[:limit]], np.int64)


_IN_TRASH = object()
"""The `data` of a record that is only a saved copy."""


def _make_ids_unique(records: list[Record]) -> None:
    """Records that share an id get a suffix from their text, so that it does not depend on their order."""
    if len(set(map(attrgetter("id"), records))) == len(records):
        return
    sharing, suffixed = Counter((record.kind, record.id) for record in records), Counter[str]()
    for row, record in enumerate(records):
        if sharing[record.kind, record.id] > 1:
            new_id = f"{record.id}#{zlib.crc32(record.text.encode(errors='surrogatepass')):08x}"
            suffixed[new_id] += 1
            records[row] = record._replace(id=new_id if suffixed[new_id] == 1 else f"{new_id}-{suffixed[new_id]}")


def _values(name: str, column: Column, records: Sequence[Record]) -> Any:
    values: Iterable[Any] = (
        column.value(record.data) if column.value and record.data is not _IN_TRASH else record.fields.get(name)
        for record in records
    )
    found: Any
    if column.style == "word":
        found = Categories.of("" if value is None else str(value) for value in values)
    elif column.style == "flag":
        found = np.fromiter(map(bool, values), np.bool_, len(records))
    else:
        found = np.array([value if isinstance(value, int | float) else np.nan for value in values], np.float64)
        found[np.isinf(found)] = np.nan
    return found


def _field(column: Column, values: Any) -> Field:
    return Field(column.title, values, column.style, column.in_table, column.facet, is_place=column.is_place)


def _trash_key(item: Item) -> str:
    return f"{item.kind}:{item.id}"


class _TrashPlanner(Planner):
    def set_up(self) -> None:
        self._trash = self.reader.trash(TRASH)


class DeleteRecords(_TrashPlanner):
    """A prune that removes records from the store, and saves a copy of each for `RestoreRecords`."""

    deletes = True
    why_due = "It is due."

    def removal(self, record: Record) -> Sequence[Edit]:
        """The edits that take one record out of the store."""
        raise NotImplementedError

    def saved_with(self, record: Record) -> dict[str, Any]:
        """Plain values to add to the copy, for a restore that needs more than the edits."""
        return {}

    def plan_item(self, item: Item) -> Change:
        record, trash, at = item.data, self._trash, self.request.at
        edits, more = self.removal(record), self.saved_with(record)

        def with_copy() -> list[Edit]:
            saved = {name: getattr(record, name) for name in _SAVED} | {"fields": dict(record.fields)}
            copy = {"record": saved, "edits": list(map(edit_to_list, edits))} | more
            return [*edits, trash.save(_trash_key(item), copy, at)]

        reason = self.reason(self.why_due)
        return item.change(reason, {"status": record.status}, {"status": "deleted"}, LazyEdits(with_copy))


class RestoreRecords(_TrashPlanner):
    """Puts back what `DeleteRecords` removed, by reversing its edits."""

    def skip_reason(self, item: Item) -> str:
        return super().skip_reason(item) or ("" if item.is_copy else "Ebbscope did not prune it, so it has no copy.")

    def plan_item(self, item: Item) -> Change:
        trash, key = self._trash, _trash_key(item)
        edits = [edit_from_list(saved).inverse() for saved in reversed(trash.copies[key].data["edits"])]
        return item.change(CHOSEN, {"status": "deleted"}, {"status": "active"}, [*edits, trash.drop(key)])
