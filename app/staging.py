"""The choices of a review, which wait on disk until they are applied as one step."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..models.arrays import Ints, in_pages
from ..models.backends.base import PAGE_ROWS
from ..models.formats.base import Action
from ..models.item_marks import Name
from ..models.plan import Intent, Plan
from ..models.progress import Progress
from ..models.snapshot import Snapshot
from .own_file import OwnFile
from .session import Session

VERSION = 1
FILE = "review.json"
CHOICES = ("keep", "prune", "promote", "demote", "pin")
REVIEW = Action("review", "Apply the choices of the review as one step.")


class Choice(NamedTuple):
    action: str
    until: str = ""
    """For a keep: an ISO date."""


def _parse(saved: Any) -> dict[Name, Choice]:
    choices = {(str(kind), str(item)): Choice(*map(str, rest)) for kind, item, *rest in saved["choices"]}
    if any(choice.action not in CHOICES for choice in choices.values()):
        raise ValueError
    return choices


class Staging:
    """Serves one thread at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = OwnFile(session.records.folder / FILE, VERSION)
        self._saved_as: defaultdict[int, set[Name]] = defaultdict(set)
        """By key. An item cannot tell its name once it has left the store, nor the one it had before its id drifted."""
        self._gone: set[Name] = set()

    def _names(self, snapshot: Snapshot, rows: Ints) -> dict[int, Name]:
        """By key."""
        names = {}
        for page in in_pages(rows, PAGE_ROWS):
            for row, label in zip(page.tolist(), self._session.store.labels(snapshot, page), strict=True):
                if label.id:
                    names[int(snapshot.keys[row])] = snapshot.kind[row], label.id
        return names

    def by_key(self, snapshot: Snapshot) -> dict[int, Choice]:
        """Those whose items are in the snapshot. Of two for one item, the later counts."""
        saved, choices = self._file.read(_parse) or {}, {}
        keys: defaultdict[Name, list[int]] = defaultdict(list)
        for key, name in self._names(snapshot, snapshot.rows_named(saved)).items():
            keys[name].append(key)
        self._gone = set()
        for name, choice in saved.items():
            if not (named := keys.get(name) or snapshot.keys[snapshot.rows_named([name])].tolist()):
                self._gone.add(name)
            for key in named:
                choices[key] = choice
                self._saved_as[key].add(name)
        return choices

    def update(self, snapshot: Snapshot, choices: Mapping[int, Choice | None], ends_review: bool = False) -> None:
        """By key; None takes a choice back. Those that another Ebbscope has made meanwhile stay."""
        if not choices and not self._gone:
            return
        rows = snapshot.rows_found(np.array([key for key, choice in choices.items() if choice], np.int64))
        names = self._names(snapshot, rows)
        dropped = {name for key in choices for name in self._saved_as.get(key, ())}
        dropped |= {*names.values(), *(self._gone if ends_review else ())}
        with self._file.locked():
            saved = {name: it for name, it in (self._file.read(_parse) or {}).items() if name not in dropped}
            saved |= {name: choice for key, name in names.items() if (choice := choices[key])}
            self._file.write({"choices": [(*name, *choice) for name, choice in saved.items()]})
        for key, name in names.items():
            self._saved_as[key].add(name)

    def plan(self, choices: Mapping[int, Choice], at: int, progress: Progress) -> Plan:
        keys: defaultdict[Choice, list[int]] = defaultdict(list)
        for key, choice in choices.items():
            keys[choice].append(key)
        intents = [
            Intent(it.action, np.array(keys[it], np.int64), {"until": it.until} if it.until else {})
            for it in sorted(keys, key=lambda it: (it.action == "prune", it))  # what may delete comes last
        ]
        return self._session.plan_together(REVIEW.name, at, intents, progress)
