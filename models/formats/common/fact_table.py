"""Reads a table of facts: `project_name`, `key`, `value`, `updated_at` and `created_at`, with ISO 8601 times."""

from typing import NamedTuple

from ebbscope.models.backends.base import Database, quoted
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.edits import Row, as_text
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.ids import joined_id
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import item_key
from ebbscope.models.local_data.marks import Mark, Marks

COLUMNS = ("project_name", "key", "value", "updated_at", "created_at")
KIND = "fact"
DELETED_MARK = "deleted-fact"
_PROJECTS_PER_QUERY = 25


class Fact(NamedTuple):
    """One value under a key of a project."""

    project: str
    key: str
    value: str
    row: Row
    mark: Mark | None = None
    """Ebbscope's copy from when it last deleted this key."""
    is_deleted: bool = False

    @property
    def id(self) -> str:
        return joined_id((self.project, self.key))

    @property
    def former_id(self) -> str:
        """The first release stored pins under this id, with the slashes of the project unescaped."""
        return f"{self.project}/{self.key}"

    @property
    def text(self) -> str:
        """It includes the key, since two keys may well hold the same short value."""
        return f"{self.key}: {self.value}"

    @property
    def item_key(self) -> int:
        """Its entry in `Snapshot.keys`."""
        return item_key(KIND, self.id)

    @property
    def mark_id(self) -> str:
        return f"{len(self.project)}:{self.project}/{self.key}"

    @property
    def is_named(self) -> bool:
        """Unless its project and key are text, a fact cannot be told from others or changed."""
        return isinstance(self.row["project_name"], str) and isinstance(self.row["key"], str)

    def whole_row(self) -> WholeRow:
        return WholeRow(self.row, [self.text, self.value])

    def time(self, column: str) -> int:
        return rfc3339_instant(str(self.row[column]))


def _fact(row: Row) -> Fact:
    return Fact(str(row["project_name"]), str(row["key"]), as_text(row["value"]), row)


class FactTable:
    """A store's table of facts, with the copies of those that Ebbscope deleted."""

    def __init__(self, database: Database, name: str, marks: Marks) -> None:
        self.name = name
        self._database = database
        self._marks = marks

    def read(self, progress: Progress) -> list[Fact]:
        """Returns the facts sorted by project and key, including those that Ebbscope deleted."""
        table = quoted(self.name)
        facts: list[Fact] = []
        projects = [project for (project,) in self._database.rows(f"SELECT DISTINCT project_name FROM {table}")]
        for start in range(0, len(projects), _PROJECTS_PER_QUERY):
            progress.check()
            page = projects[start : start + _PROJECTS_PER_QUERY]
            sql = f"SELECT * FROM {table} WHERE project_name IN ({', '.join('?' * len(page))})"
            rows = self._database.records(f"{sql} OR project_name IS NULL" if None in page else sql, page)
            if missing := [name for name in COLUMNS if rows and name not in rows[0]]:
                raise EbbscopeError(f"The table {self.name} has no column “{missing[0]}”.")
            facts += map(_fact, rows)
        marks = dict(self._marks.each(DELETED_MARK))
        facts = [fact._replace(mark=marks.pop(fact.mark_id, None)) for fact in facts]
        facts += [_fact(mark.data)._replace(mark=mark, is_deleted=True) for mark in marks.values()]
        return sorted(facts, key=lambda fact: (fact.project, fact.key))
