"""wayneblacktea's tables and constants, and which of them a store has."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from ebbscope.models.backends.base import Database
from ebbscope.models.core.edits import Row, Value, as_text
from ebbscope.models.core.instants import DAY, iso_trimmed
from ebbscope.models.formats.common.table_loader import Table
from ebbscope.models.formats.common.tables import where_in

from .timestamps import stamp

THRESHOLD = 0.05
MINIMUM_AGE = 90 * DAY
DEFAULT_LAMBDA = 0.1
PINNED_LAMBDA = 1e-9
"""Never 0, which wayneblacktea takes for the default on SQLite."""
MAX_RECALLS = 2**31 - 1

REVIEWS = "review_schedule"
SIGNATURE = {"knowledge_items", "concepts", REVIEWS, "decisions"}
DECAY_COLUMNS = ("importance", "base_lambda", "recall_count", "last_recalled_at", "archived_at")
CURVE_COLUMNS = ("created_at", *DECAY_COLUMNS)
LINKS = "memory_links"
LINK_ENDS = ["from_atom_id", "to_atom_id"]
AUDIT_TRAIL = "Decisions are an audit trail and are never touched."

_SEARCHED = ("tags", ("keywords",))
KNOWLEDGE = Table("knowledge", "knowledge_items", "title", ("content",), *_SEARCHED)
CONCEPT = Table("concept", "concepts", "title", ("content",), *_SEARCHED)
ATOM = Table("atom", "memory_atoms", "content", (), *_SEARCHED, trash="deleted")
DECISION = Table("decision", "decisions", "title", ("context", "decision", "rationale", "alternatives"), *_SEARCHED)
TABLES = {table.kind: table for table in (KNOWLEDGE, CONCEPT, ATOM, DECISION)}
ALL_TABLES = (*sorted(SIGNATURE), ATOM.name, LINKS)


@lru_cache(1024)
def words_of(value: Value) -> tuple[str, ...]:
    """Tags or keywords, from JSON or a PostgreSQL array. Anything else is one word."""
    if isinstance(value, str) and value.startswith("{") and value.endswith("}") and "\0" not in value:
        return tuple(next(csv.reader([" ".join(value[1:-1].splitlines())[:10_000]], escapechar="\\"), []))
    try:
        words = json.loads(as_text(value))
    except (ValueError, RecursionError):
        words = as_text(value)
    return tuple(map(str, words)) if isinstance(words, list) else (as_text(value),) if words else ()


def words_of_each(texts: Sequence[str]) -> Iterable[Sequence[str]]:
    """`words_of` for many values. Flat JSON lists of text, which are the usual ones, are parsed all at once."""
    joined = ",".join(texts)
    if joined.count("[") == joined.count("]") == len(texts) and all(text[:1] + text[-1:] == "[]" for text in texts):
        with suppress(ValueError, RecursionError):
            lists: list[list[str]] = json.loads(f"[{joined}]")
            if len(lists) == len(texts) and set(map(type, chain.from_iterable(lists))) <= {str}:
                return lists
    return map(words_of, texts)


def has_curve(table: Table, columns: set[str]) -> bool:
    return table in (KNOWLEDGE, CONCEPT) and columns.issuperset(DECAY_COLUMNS)


@dataclass(frozen=True)
class Schema:
    """What one store has. Older versions of wayneblacktea lack some tables and columns. It is `Snapshot.extra`."""

    columns: Mapping[Table, set[str]]
    has_links: bool
    is_sqlite: bool

    def fades(self, table: Table) -> bool:
        return has_curve(table, self.columns.get(table, set()))

    def stamp(self, at: int) -> str:
        """An instant as wayneblacktea writes it to this kind of database."""
        return stamp(at) if self.is_sqlite else iso_trimmed(at)

    def links(self, database: Database, atom_ids: Sequence[Value]) -> dict[Value, list[Row]]:
        """Each atom's links, in both directions."""
        found: dict[Value, list[Row]] = {atom_id: [] for atom_id in atom_ids}
        for end in LINK_ENDS if self.has_links else ():
            for link in where_in(database, LINKS, "*", end, atom_ids):
                if end == LINK_ENDS[0] or link[LINK_ENDS[0]] != link[end]:
                    found[link[end]].append(link)
        return found
