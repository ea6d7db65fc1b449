"""The text of memories and relationships, a page at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...edits import Row, Value, as_text
from ..base import Pages
from ..by_id import with_rows
from .fetching import Fetcher
from .properties import GONE, Memory, note_of, read_object, relationship_text
from .schema import INDEX, MEMORY, MEMORY_LABEL, RELATIONSHIP, Table
from .snapshot import keys_of

ITEMS = {MEMORY: f"label = '{MEMORY_LABEL}'", RELATIONSHIP: "TRUE"}
_COLUMNS = {MEMORY: ("id", "properties"), RELATIONSHIP: ("id", "properties", "from_id", "rel_type", "to_id")}
_WORDING = ("title", "content", "summary")


def wording_of(memory: Row) -> str:
    """Of a memory's properties, or of its entry in the search index."""
    return "\n".join(filter(None, (as_text(memory.get(name)) for name in _WORDING)))


def table_pages(fetcher: Fetcher, table: Table, text: Callable[..., str]) -> Pages:
    """`text` takes an item's id and properties, and then a relationship's start, type and end."""
    snapshot, names = fetcher.snapshot, _COLUMNS[table]
    for page in fetcher.database.pages(table.name, ", ".join(names), ITEMS[table]):
        keys = keys_of(table, [it[1] for it in page], [it[0] for it in page])
        yield with_rows(snapshot, keys, [text(*it[1:]) for it in page])
    rows = snapshot.of_table(table, np.arange(snapshot.first_deleted, len(snapshot)))
    saved = (snapshot.deleted[place] for place in (rows - snapshot.first_deleted).tolist())
    yield rows, [text(*(row[name] for name in names)) for row in saved]


def _has_no_note(properties: Value) -> bool:
    """The usual case needs no parsing."""
    return isinstance(properties, str) and '"context": null' in properties


def searched(fetcher: Fetcher) -> Pages:
    """Memories come first, since their titles name the relationships."""
    titles: dict[Value, str] = {}

    def of_memory(memory_id: Value, properties: Value) -> str:
        found = read_object(properties)
        memory = Memory.of(found)
        titles[memory_id] = memory.title
        return "\n".join(
            [memory.title, *(as_text(found.get(it)) for it in ("content", "summary", "type")), *memory.tags]
        )

    def of_relationship(_: Value, properties: Value, start: Value, rel_type: Value, end: Value) -> str:
        text = relationship_text(titles.get(start, GONE.title), rel_type, titles.get(end, GONE.title))
        return text if _has_no_note(properties) else f"{text}\n{note_of(read_object(properties))}"

    yield from table_pages(fetcher, MEMORY, of_memory)
    yield from table_pages(fetcher, RELATIONSHIP, of_relationship)


def _context_lines(context: dict[str, Any]) -> Iterator[str]:
    for name, value in context.items():
        if value and name != "timestamp":
            yield f"{name}: {', '.join(map(as_text, value)) if isinstance(value, list) else as_text(value)}"


def _earlier_wordings(fetcher: Fetcher) -> Pages:
    """An update adds an entry to the host's search index, and leaves the old one there."""
    latest: dict[Value, Value] = {}
    for page in fetcher.database.pages(INDEX, "id") if fetcher.snapshot.has_index else ():
        superseded = []
        for rowid, memory_id in page:
            superseded += [latest[memory_id]] if memory_id in latest else []
            latest[memory_id] = rowid
        entries = fetcher.where_in(INDEX, "rowid", superseded)
        yield with_rows(
            fetcher.snapshot, keys_of(MEMORY, [as_text(it["id"]) for it in entries]), map(wording_of, entries)
        )


def of_evidence(fetcher: Fetcher) -> Pages:
    def context_of(_: Value, properties: Value) -> str:
        return "\n".join(_context_lines(read_object(read_object(properties).get("context"))))

    yield from table_pages(fetcher, MEMORY, context_of)
    yield from _earlier_wordings(fetcher)
