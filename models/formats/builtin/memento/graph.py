"""Looks up what is joined to an item: a relationship's memories, and a memory's relationships and index entries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import ROWID, Row, Value
from ebbscope.models.core.page_size import PageSize
from ebbscope.models.formats.common.table_loader import row_keys
from ebbscope.models.formats.common.tables import where_in
from ebbscope.models.local_data.marks import Mark

from .database import MementoDatabase
from .properties import MISSING, OTHER_NODE, Memory, relationship_text
from .schema import ENDS, INDEX, MEMORY, MEMORY_LABEL, RELATIONSHIP


def ends_of(links: Iterable[Row]) -> set[Value]:
    return {link[end] for link in links for end in ENDS}


def link_keys(links: Sequence[Row]) -> Ints:
    return row_keys(RELATIONSHIP, [link["id"] for link in links], [link[ROWID] for link in links])


def memory_of(label: Value, properties: Value) -> Memory:
    return Memory.of(properties) if label == MEMORY_LABEL else OTHER_NODE


def links_saved_with(copies: Mapping[Any, Mark], memory_ids: Iterable[Value]) -> Iterator[Row]:
    """The relationships that were deleted together with those memories."""
    return (link for memory_id in memory_ids if memory_id in copies for link in copies[memory_id].data["links"])


class Graph:
    """Each snapshot has one as its `extra`. Except for titles, it reads the database afresh."""

    def __init__(self, database: MementoDatabase, deleted_memories: Mapping[Value, Row]) -> None:
        self.database = database
        self.deleted_memories = deleted_memories
        self.has_index = INDEX in database.tables()
        self._titles: dict[Value, str] = {}

    def _rows(self, table: str, column: str, values: Sequence[Value]) -> list[Row]:
        return where_in(self.database, table, f"rowid AS {ROWID}, *", column, values)

    def memories(self, ids: Iterable[Value]) -> dict[Value, Memory]:
        """Gives one for each id. A memory that Ebbscope has deleted counts as missing, but keeps its title."""
        found = dict.fromkeys(ids, MISSING)
        for memory_id in found.keys() & self.deleted_memories.keys():
            found[memory_id] = MISSING._replace(title=Memory.of(self.deleted_memories[memory_id]["properties"]).title)
        size = PageSize()
        for page in size.pages(list(found)):
            nodes = self._rows(MEMORY.name, "id", page)
            size.adjust(node["properties"] for node in nodes)
            found |= {node["id"]: memory_of(node["label"], node["properties"]) for node in nodes}
        return found

    def link_texts(self, links: Sequence[Row]) -> list[str]:
        """Titles are cached, since many relationships share a memory, and parsing its JSON is the slow part."""
        titles = self._titles
        unknown = self.memories(end for end in ends_of(links) if end not in titles)
        titles |= {memory_id: memory.short_title for memory_id, memory in unknown.items()}
        return [relationship_text(titles[link["from_id"]], link["rel_type"], titles[link["to_id"]]) for link in links]

    def links(self, memory_ids: Sequence[Value]) -> dict[Value, list[Row]]:
        """Each memory's relationships in both directions, once each, in the order of the table."""
        found: dict[Value, dict[Any, Row]] = {memory_id: {} for memory_id in memory_ids}
        for end in ENDS:
            for link in self._rows(RELATIONSHIP.name, end, memory_ids):
                found[link[end]][link[ROWID]] = link
        return {memory_id: [links[rowid] for rowid in sorted(links)] for memory_id, links in found.items()}

    def index_rowids(self) -> Mapping[Value, list[Value]]:
        """Reads the whole search index, and gives the rowids of each memory's entries."""
        found = defaultdict(list)
        for page in self.database.pages(INDEX, "id") if self.has_index else ():
            for rowid, memory_id in page:
                found[memory_id].append(rowid)
        return dict(found)

    def index_rows(
        self, memory_ids: Sequence[Value], rowids: Mapping[Value, list[Value]] | None = None
    ) -> dict[Value, list[Row]]:
        """Each search of the index by id reads all of it, so a caller with many pages passes `index_rowids`."""
        column, values = "id", memory_ids if self.has_index else ()
        if rowids is not None:
            column, values = ROWID, [rowid for memory_id in memory_ids for rowid in rowids.get(memory_id, ())]
        found = defaultdict(list)
        for entry in self._rows(INDEX, column, values):
            found[entry["id"]].append(entry)
        return {memory_id: found[memory_id] for memory_id in memory_ids}
