"""What Ebbscope keeps in its marks: deleted items, and the confidences that it wrote."""

from collections import defaultdict
from functools import cached_property

from ...edits import Row, Value
from ...marks import Mark, Marks
from .schema import ENDS, MEMORY, RELATIONSHIP, Table

WRITTEN = "confidence written"
DELETED = {MEMORY: "deleted memory", RELATIONSHIP: "deleted relationship"}


class Kept:
    """Serves until the marks change, and loads each kind on first use."""

    def __init__(self, marks: Marks) -> None:
        self._marks = marks

    @cached_property
    def written(self) -> dict[str, Mark]:
        """By relationship: the `confidence`, and the `clock` that went with it."""
        return dict(self._marks.each(WRITTEN))

    @cached_property
    def deleted(self) -> dict[Table, dict[str, Mark]]:
        """Each has its `row`, and the ends that were `dangling`. A memory also has its `links` and `index` rows."""
        return {table: dict(self._marks.each(name)) for table, name in DELETED.items()}

    @cached_property
    def links_to(self) -> dict[Value, dict[Value, Row]]:
        """By memory and id: the relationships that left with a neighbour."""
        found: defaultdict[Value, dict[Value, Row]] = defaultdict(dict)
        for memory_id, mark in self.deleted[MEMORY].items():
            for link in mark.data["links"]:
                for other in {link[end] for end in ENDS} - {memory_id}:
                    found[other][link["id"]] = link
        return found

    def rows(self, table: Table) -> list[Row]:
        """Every saved row of a table, once."""
        along = [link for mark in self.deleted[MEMORY].values() for link in mark.data["links"]]
        rows = [*(along if table is RELATIONSHIP else ()), *(it.data["row"] for it in self.deleted[table].values())]
        return list({row["id"]: row for row in rows if isinstance(row["id"], str)}.values())
