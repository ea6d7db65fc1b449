"""The facts of one snapshot, with their totals and problems."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Categories, Floats, Ints, Mask
from ebbscope.models.core.detail import Line, Section
from ebbscope.models.core.instants import DAY
from ebbscope.models.core.snapshot import RECENT_DAYS, Risk, Snapshot
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.fact_table import Fact
from ebbscope.models.formats.common.table_pages import Columns

from .limits import MAX_BYTES, MAX_KEYS, size_of

_MAX_PROJECTS_SHOWN = 30


def meter(label: str, used: int, limit: int, unit: str) -> Line:
    state = " (over the limit)" if used > limit else " (full)" if used == limit else ""
    return Line(f"{used:,} of {limit:,} {unit}{state}", label=label, meter=used / limit)


def fact_columns(facts: Sequence[Fact]) -> Columns:
    return {
        "keys": np.array([fact.item_key for fact in facts], np.int64),
        "deleted": np.array([fact.is_deleted for fact in facts], np.bool_),
        "created": np.array([fact.time("created_at") for fact in facts], np.int64),
        "updated": np.array([fact.time("updated_at") for fact in facts], np.int64),
        "sizes": np.array([size_of(fact.value) for fact in facts], np.float64),
        "projects": Categories.of(fact.project for fact in facts),
        "is_secret": np.array([secrets.is_secret_by_name(fact.key, fact.value) for fact in facts], np.bool_),
    }


class FactSheet:
    """All facts that were read at one time. A fact's place is its index in `facts` and in each array."""

    def __init__(self, facts: Sequence[Fact], columns_of: Callable[[Sequence[Fact]], Columns] = fact_columns) -> None:
        """A reader can pass a `columns_of` that keeps the results of `fact_columns`."""
        self.facts = [fact for fact in facts if fact.is_named]
        self._unnamed = len(facts) - len(self.facts)
        columns = columns_of(self.facts)
        # Only its key may tell that a value is a password, and the value is also shown alone.
        for fact in compress(self.facts, columns["is_secret"].tolist()):
            secrets.note_named(fact.key, fact.value)
        self.keys: Ints = columns["keys"]
        self.deleted: Mask = columns["deleted"]
        self.created: Ints = columns["created"]
        self.updated: Ints = columns["updated"]
        self.sizes: Floats = columns["sizes"]
        self.projects: Categories = columns["projects"]
        counts = np.bincount(self.projects.codes[~self.deleted], minlength=len(self.projects.labels)).tolist()
        self.keys_used = Counter({name: used for name, used in zip(self.projects.labels, counts, strict=True) if used})

    def named(self, project: str, key: str) -> Fact | None:
        """The fact that it returns may be a deleted one."""
        return next((fact for fact in self.facts if (fact.project, fact.key) == (project, key)), None)

    def place_of(self, snapshot: Snapshot, row: int) -> int:
        """The facts are the last rows of their snapshot."""
        return row - (len(snapshot) - len(self.facts))

    def risk(self, at: int, first_row: int = 0) -> Risk:
        """No store records that a fact was read. `first_row` is where the facts start in their snapshot."""
        recent = np.concatenate([np.zeros(first_row, np.bool_), self.updated >= at - RECENT_DAYS * DAY])
        return Risk("recently-written", "prune", f"written in the last {RECENT_DAYS} days", recent)

    def problems(self) -> tuple[str, ...]:
        found = [
            f"The project “{one_line(project, 60)}” has {used} keys, over its cap of {MAX_KEYS}."
            for project, used in self.keys_used.items()
            if used > MAX_KEYS
        ]
        if self._unnamed:
            found.append(f"Left out {counted(self._unnamed, 'fact')} whose project or key is not text.")
        long = [self.facts[place].id for place in np.flatnonzero((self.sizes > MAX_BYTES) & ~self.deleted).tolist()]
        if long:
            names = one_line(", ".join(long), 200)
            found.append(f"{counted(len(long), 'fact')} with a value over {MAX_BYTES:,} bytes: {names}.")
        return tuple(found)

    def overview(self) -> tuple[Section, ...]:
        fullest = self.keys_used.most_common(_MAX_PROJECTS_SHOWN)
        meters = tuple(meter(one_line(project, 24), used, MAX_KEYS, "keys") for project, used in fullest)
        return (Section("Room for facts", meters),) if meters else ()
