"""Reads a table of facts: `project_name`, `key`, `value`, `updated_at` and `created_at`, with ISO 8601 times."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ebbscope.models.backends.base import Database, quoted
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.edits import Row, Value, as_text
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
        self._projects: dict[Value, tuple[Hashable, list[Fact]]] = {}
        """The facts of each project as they were last read, with their version."""

    def _versions(self) -> dict[Value, Hashable]:
        """For each project, a value that every write to it changes. SQLite has none, so it is new each time."""
        table = quoted(self.name)
        if isinstance(self._database, SqliteBackend):
            return {
                project: object() for (project,) in self._database.rows(f"SELECT DISTINCT project_name FROM {table}")
            }
        columns = frozenset(self._database.columns(self.name))
        sums = "count(*), sum(xmin::text::bigint), min(tableoid::bigint)"
        found = self._database.rows(f"SELECT project_name, {sums} FROM {table} GROUP BY 1")
        return {name: (columns, *version) for name, *version in found}

    def _read_projects(self, projects: Sequence[Value], progress: Progress) -> dict[Value, list[Fact]]:
        """Each project's facts are sorted, which makes it quick to sort them all."""
        facts = defaultdict[Value, list[Fact]](list)
        for start in range(0, len(projects), _PROJECTS_PER_QUERY):
            progress.check()
            page = projects[start : start + _PROJECTS_PER_QUERY]
            sql = f"SELECT * FROM {quoted(self.name)} WHERE project_name IN ({', '.join('?' * len(page))})"
            rows = self._database.records(f"{sql} OR project_name IS NULL" if None in page else sql, page)
            if missing := [name for name in COLUMNS if rows and name not in rows[0]]:
                raise EbbscopeError(f"The table {self.name} has no column “{missing[0]}”.")
            for fact in sorted(map(_fact, rows), key=attrgetter("key")):
                facts[fact.row["project_name"]].append(fact)
        return facts

    def read(self, progress: Progress) -> list[Fact]:
        """Returns the facts sorted by project and key, including those that Ebbscope deleted.

        On a server, those of a project that has not changed are the same objects as before.
        """
        versions = self._versions()  # first, so that a commit in between shows at the next read
        projects = {name: known for name, known in self._projects.items() if known[0] == versions.get(name)}
        changed = self._read_projects([name for name in versions if name not in projects], progress)
        self._projects = projects = projects | {
            name: (versions.get(name, object()), facts) for name, facts in changed.items()
        }
        facts = [fact for _, of_project in projects.values() for fact in of_project]
        if marks := dict(self._marks.each(DELETED_MARK)):
            facts = [fact._replace(mark=mark) if (mark := marks.pop(fact.mark_id, None)) else fact for fact in facts]
            facts += [_fact(mark.data)._replace(mark=mark, is_deleted=True) for mark in marks.values()]
        return sorted(facts, key=attrgetter("project", "key"))
