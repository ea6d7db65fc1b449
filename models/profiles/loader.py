"""Turns pages of a profile's rows into the columns of a snapshot."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import Categories, Floats, Mask, made_unique
from ebbscope.models.core.coded_text import CodedText
from ebbscope.models.core.edits import Value, as_text
from ebbscope.models.core.snapshot import Field, Snapshot, item_keys
from ebbscope.models.core.wording import counted
from ebbscope.models.formats.common.store import Problem, summarise
from ebbscope.models.formats.common.table_pages import KEYS, LOCATORS, TablePage, joined, words

from .calculation import Evaluator
from .cells import ids_of, instants_of, list_of, numbers_of
from .copies import Copies, Copy
from .curve import ProfileCurve
from .fetch import Locator
from .profile import CREATED, PRUNED, SEEN, STATUS, Column
from .source import Source
from .stored import StoredItems

MAX_WORD_CHARACTERS = 500_000_000
_MAX_FACET_WORDS = 40


def page_of(
    source: Source, locators: Sequence[Locator], ids: Sequence[Value], cells: Sequence[Sequence[Any]]
) -> TablePage:
    """`cells` has a list of values for each of the profile's columns. A problem's message is its column's key."""
    columns: dict[str, Any] = {
        KEYS: item_keys(source.profile.kind, ids_of(ids)),
        LOCATORS: np.fromiter(locators, np.int64 if source.table.rowid else object, len(locators)),
    }
    problems = []
    for column, values in zip(source.profile.columns, cells, strict=True):
        if column.is_words:
            columns[column.key] = words(values)
            continue
        columns[column.key], unreadable = numbers_of(column, values)
        if unreadable:
            problems.append(Problem(column.key, list(map(as_text, unreadable))))
    return TablePage(0, columns, problems)


class Loader:
    """Collects pages of rows, and can make a snapshot of them at any point."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._profile = source.profile
        self._pages: list[TablePage] = []
        self._unreadable: dict[str, list[object]] = {}
        self._characters = 0
        self._copies: dict[str, Copy] = {}
        self.count = 0
        self._add_rows([])  # so that an empty table has its columns too

    def add(self, locators: Sequence[Locator], ids: Sequence[Value], cells: Sequence[Sequence[Any]]) -> None:
        self.add_page(page_of(self._source, locators, ids, cells))

    def add_page(self, page: TablePage) -> None:
        for key, column in page.columns.items():
            if isinstance(column, Categories):
                self._characters += sum(map(len, column.labels))
                if self._characters > MAX_WORD_CHARACTERS:
                    raise self._profile.error(key, "Its values are too long. Long text belongs in item.text.")
        for problem in page.problems:
            self._unreadable.setdefault(problem.message, []).extend(problem.places)
        self._pages.append(page)
        self.count += len(page.keys)

    def _add_rows(self, rows: Sequence[Sequence[Any]]) -> None:
        """Adds rows that cannot be fetched again. Each is an id followed by its cells."""
        ids, *cells = zip(*rows, strict=True) if rows else [()] * (1 + len(self._profile.columns))
        self.add((), ids, cells)

    def add_copies(self, copies: Copies) -> None:
        """Adds the deleted items. It must be called after the table's last page."""
        if ids := copies.ids():
            is_in_store = np.isin(
                item_keys(self._profile.kind, ids), np.concatenate([page.keys for page in self._pages])
            )
            self._copies = copies.listed(set(compress(ids, is_in_store)))
            keys = [column.key for column in self._profile.columns]
            self._add_rows([(name, *map(copy.mark.data["cells"].get, keys)) for name, copy in self._copies.items()])

    @classmethod
    def snapshot_of(cls, source: Source, rows: Sequence[Sequence[Any]], now: int) -> Snapshot:
        """Makes a snapshot of a few rows, each an id followed by its cells, to evaluate formulas on them."""
        loader = cls(source)
        loader._add_rows(rows)
        return loader.snapshot(now)

    def _problems(self, repeated_ids: int) -> Iterator[CodedText]:
        """Each has the profile's key as its code, and the cause as its `appended` part."""
        for column in self._profile.columns:
            if not (values := self._unreadable.get(column.key)):
                continue
            message = f"{{count}} could not be read as a {'time' if column.is_time else 'number'}"
            (cause,) = summarise([Problem(f"{message} and will count as missing", values, ("value", "values"))])
            yield CodedText(f"{column.key}: ", column.key) + cause
        if repeated_ids:
            have = counted(repeated_ids, "item has", "items have")
            effect = "Items that share an id are listed as id#row, and actions skip them."
            yield CodedText("item.id: ", "item.id") + f"{have} the id of another. {effect}"

    def snapshot(self, now: int) -> Snapshot:
        source, profile, size = self._source, self._profile, self.count
        numbers = joined(self._pages)
        id_keys, locators = numbers.pop(KEYS), numbers.pop(LOCATORS)
        texts = {column.key: _words(column, numbers.pop(column.key)) for column in profile.columns if column.is_words}
        created = numbers.setdefault(CREATED, np.full(size, np.nan))
        seen = numbers.get(SEEN, np.nan)
        numbers[SEEN] = np.where(np.isnan(seen), created, seen)
        numbers.setdefault(PRUNED, np.zeros(size))[size - len(self._copies) :] = 1
        tests = {key: test.of(texts[test.column]) for key, test in profile.calculation.tests.items()}
        keys, pruned = made_unique(id_keys), numbers[PRUNED] > 0
        stored = StoredItems(source, keys, id_keys, locators, numbers, texts, list(self._copies.items()))
        reading = source.table.name, source.id.sql, source.text.sql, source.where.sql
        return Snapshot(
            keys=keys,
            kind=Categories.repeated(profile.kind, size),
            status=_status(texts.get(STATUS) or Categories(np.zeros(size, np.int32), ("",)), pruned),
            pruned=pruned,
            created=instants_of(created),
            seen=instants_of(numbers[SEEN]),
            fields={
                column.name: _field(column, stored)
                for column in profile.fields
                if column.in_table or not column.is_time
            },
            scopes=texts.get(profile.scope),
            problems=tuple(self._problems(int((keys != id_keys).sum()))),
            read_as=f"{zlib.crc32(repr(reading).encode()):08x}",
            curve=ProfileCurve(profile, Evaluator(profile.calculation, numbers | tests, size, {}), now),
            stored=stored,
            resolve_ids=stored.resolve_ids,
        )


def _words(column: Column, found: Categories) -> Categories:
    if found.codes.all():  # joining lists the empty word first, even if no row has it
        found = Categories(found.codes - 1, found.labels[1:])
    if column.form == "word":
        return found
    lists = Categories.of(list_of(label, column.split) for label in found.labels)
    return Categories(lists.codes[found.codes], lists.labels)


def _status(own: Categories, pruned: Mask) -> Categories:
    merged = Categories.of([*(label or "active" for label in own.labels), "pruned"])
    return Categories(np.where(pruned, merged.codes[-1], merged.codes[own.codes]), merged.labels)


def _times_as_words(times: Floats) -> Categories:
    seconds, codes = np.unique(np.floor(times / 1e6), return_inverse=True)
    known = seconds[~np.isnan(seconds)].astype(np.int64).astype("datetime64[s]")
    return Categories(codes, (*np.datetime_as_string(known, timezone="UTC").tolist(), ""))


def _field(column: Column, stored: StoredItems) -> Field:
    title, in_table = column.title, column.in_table
    if column.is_words:
        found = stored.words[column.key]
        if column.form == "word":
            is_group = len(found.labels) <= _MAX_FACET_WORDS if column.in_sidebar is None else column.in_sidebar
            return Field(title, found, "word", in_table, title if is_group else "")
        labels = tuple(label.replace("\n", ", ") for label in found.labels)
        return Field(title, Categories(found.codes, labels), "word", in_table)
    numbers = stored.numbers[column.key]
    if column.is_time:
        return Field(title, _times_as_words(numbers), "word", in_table, times=instants_of(numbers))
    if column.form == "flag":
        return Field(title, numbers > 0, "flag", in_table)
    return Field(title, numbers, "count" if column.form == "count" else "number", in_table)
