"""Reads every column of a profile's items, with their evidence and the rows that a prune deletes along with them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS, quoted
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.cells import Dependent, WholeRow, names_a_vector
from ebbscope.models.core.edits import Value, as_text
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.tables import where_in

from .bound_action import BoundAction, Links
from .cells import evidence_entries
from .copies import Copy
from .errors import ProfileError
from .fetch import Fetcher
from .guarded_database import MAX_VALUE_BYTES
from .profile import CREATED, OWN_ROW, SEEN, STRENGTH
from .source import Expression, NotInFileError, Source

_JSON_PATH = re.compile(r"'\$\.([\w.]+)'")
_Page = dict[int, Sequence[Any]]


def _readable(column: str) -> str:
    """SQL that leaves out a vector. A blob too large to read is replaced by a random one, which equals no other."""
    name = quoted(column)
    readable = f"iif(length({name}) < {MAX_VALUE_BYTES}, {name}, randomblob(16))"
    return f"CASE WHEN typeof({name}) <> 'blob' THEN {name} ELSE {'NULL' if names_a_vector(column) else readable} END"


def _bookkeeping(source: Source) -> frozenset[str]:
    """The columns that the profile itself takes for the id, the times, the scores, or the input of the curve."""
    profile = source.profile
    roles = {CREATED, SEEN}
    # An estimated curve rests on guessed columns, and `weight` may be a person's weight.
    if profile.curve and not profile.curve.is_estimate:
        roles.update(profile.calculation.needed_for(STRENGTH))
        roles.update(field.key for field in profile.fields if field.name in ("importance", "recalls"))
    columns = zip(profile.columns, source.cells, strict=True)
    cells = [cell for column, cell in columns if column.key in roles and not column.is_words]
    # A sub-query reads the column that it joins on, which may be the owner.
    plain = (cell for cell in (source.id, *cells) if len(cell.reads) == 1 and "select" not in cell.sql.lower())
    # In a key of several columns, the others say what the item belongs to.
    key = [name for name in source.table.primary_key if len(source.table.primary_key) == 1 or name == "key"]
    json_keys = (f"{name}.{path}" for cell in cells for name in cell.reads for path in _JSON_PATH.findall(cell.sql))
    return frozenset((*key, *json_keys, *(name for cell in plain for name in cell.reads)))


def _links_of_a_prune(source: Source) -> list[Links]:
    if spec := source.profile.actions.get("prune"):
        with suppress(NotInFileError):
            return BoundAction(source, spec).links
    return []


def _deleted(copy: Copy) -> WholeRow:
    links = [Dependent(link, edit.ends) for edit in copy.links for link in edit.links]
    return WholeRow(copy.deletion.old or {}, [copy.text], links)


class WholeRowReader:
    """Reads all that the store holds of items, for the checks for secrets and copies."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._source = source = snapshot.stored.source
        # A column that is shown as evidence says where an item came from, and two copies may differ in that.
        evidence = {query.source.text.choices for query in source.evidence if query.source.rows == OWN_ROW}
        self._columns = list(source.table.types)
        self._evidence_columns = {name for name in self._columns if (f"({name})",) in evidence} - source.text.reads
        self._links = _links_of_a_prune(source)
        self._bookkeeping = _bookkeeping(source)
        self._expressions = [
            source.text,
            *(Expression("table", _readable(name)) for name in self._columns),
            # A field may come from another table.
            *(cell for column, cell in zip(source.profile.columns, source.cells, strict=True) if column.is_words),
            *(query.entries for query in source.evidence),
        ]

    def read(self, rows: Ints) -> Iterator[tuple[int, WholeRow]]:
        stored, size = self._snapshot.stored, PageSize()
        present = rows[rows < stored.first_copy]
        if self._source.table.is_view and len(present) > PAGE_ROWS:
            pages = self._scanned(present)
        else:
            pages = (part for page in size.pages(present) for part in self._fetched(page))
        for page in pages:
            size.adjust(value for values in page.values() for value in values)
            yield from self._whole(page)
        for row in rows[rows >= stored.first_copy].tolist():
            yield row, _deleted(stored.copies[row - stored.first_copy][1])

    def _fetched(self, rows: Ints) -> Iterator[_Page]:
        try:
            yield {row: values for row, _, values in self._snapshot.stored.fetch(rows, self._expressions)}
        except ProfileError:  # large rows can exceed the limits of one query, so try fewer
            if len(rows) == 1:
                raise
            for half in np.array_split(rows, 2):
                yield from self._fetched(half)

    def _scanned(self, rows: Ints) -> Iterator[_Page]:
        """A view may be read whole for each query, so many rows of it are read in one."""
        wanted = set(rows.tolist())
        for _, (ids, *columns) in Fetcher(self._source).pages([self._source.id, *self._expressions]):
            found = self._snapshot.rows_of(self._snapshot.stored.keys_of(ids)).tolist()
            yield {row: values for row, values in zip(found, zip(*columns, strict=True), strict=True) if row in wanted}

    def _dependents(self, links: Links, values: Sequence[Value]) -> dict[str, list[Dependent]]:
        """Dependent rows by the value that they refer to, as text, since SQLite finds 1 in a text column with '1'."""
        found: dict[str, list[Dependent]] = defaultdict(list)
        columns = ", ".join(f"{_readable(name)} AS {quoted(name)}" for name in links.table.types)
        for end in links.ends:
            for cells in where_in(self._source.database, links.table.name, columns, end, values):
                found[str(cells[end])].append(Dependent(cells, links.ends))
        return found

    def _whole(self, page: _Page) -> Iterator[tuple[int, WholeRow]]:
        first_field = 1 + len(self._columns)
        first_evidence = len(self._expressions) - len(self._source.evidence)
        cells_of = {row: dict(zip(self._columns, values[1:], strict=False)) for row, values in page.items()}
        dependents = [
            (links.refers_to, self._dependents(links, [cells[links.refers_to] for cells in cells_of.values()]))
            for links in self._links
        ]
        for row, values in page.items():
            cells, text = cells_of[row], values[0]
            parts = (cells[name] for name in self._source.text.reads)
            wording = [
                text,
                *(part for part in parts if isinstance(part, str) and part != text and part.strip() in text),
            ]
            along = [link for column, found in dependents for link in found.get(str(cells[column]), ())]
            evidence = [entry for listed in values[first_evidence:] for entry, _ in evidence_entries(listed)]
            history = [*values[first_field:first_evidence], *evidence]
            history += [as_text(cells.pop(name)) for name in self._evidence_columns]
            yield row, WholeRow(cells, wording, along, history, self._bookkeeping)
