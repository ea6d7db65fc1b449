"""The choices of a review, which wait on disk until they are applied as one step."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ebbscope.models.core import ids
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Intent, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import Action
from ebbscope.models.formats.common.item_marks import ItemStamp, labelled
from ebbscope.models.local_data.own_file import OwnFile

from .history_folders import REVIEW_FILE
from .session import Session

VERSION = 1
CHOICES = ("keep", "prune", "promote", "demote", "pin")
REVIEW = Action("review", "Apply the choices of the review as one step.")


class Choice(NamedTuple):
    """What the user has decided to do with one item."""

    action: str
    until: str = ""
    """For a keep: an ISO date."""


class _Saved(NamedTuple):
    choice: Choice
    stamp: ItemStamp | None


def _parse(saved: Any) -> dict[Name, _Saved]:
    stamps = {(str(kind), str(item)): ItemStamp(*map(int, rest)) for kind, item, *rest in saved.get("stamps", ())}
    choices = {(str(kind), str(item)): Choice(*map(str, rest)) for kind, item, *rest in saved["choices"]}
    if any(choice.action not in CHOICES for choice in choices.values()):
        raise ValueError
    return {name: _Saved(choice, stamps.get(name)) for name, choice in choices.items()}


class StagedChoices:
    """Reads and writes the file of a store's review. Use it from one thread at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._file = OwnFile(session.data_folder.folder / REVIEW_FILE, VERSION)
        self._saved_as: defaultdict[int, set[Name]] = defaultdict(set)
        """The names under which each key was saved. They are needed once the item is gone or its id has changed."""
        self._gone: set[Name] = set()
        """The saved names that no item had at the last read. They are dropped when the review ends."""

    def _items(self, snapshot: Snapshot, rows: Ints) -> dict[int, tuple[Name, ItemStamp]]:
        """Maps each item's key to what identifies it in the file."""
        return {
            int(snapshot.keys[row]): (name, ItemStamp.of(snapshot, row, label))
            for row, name, label in labelled(self._session.store, snapshot, rows)
        }

    def by_key(self, snapshot: Snapshot) -> dict[int, Choice]:
        """Returns the choices whose items are in the snapshot. Of two for one item, the later one counts."""
        saved, choices = self._file.read(_parse) or {}, {}
        items = self._items(snapshot, snapshot.rows_named(saved))
        keys: defaultdict[Name, list[int]] = defaultdict(list)
        for key, (name, _) in items.items():
            keys[name].append(key)
        self._gone = set()
        for name, (choice, stamp) in saved.items():
            named = keys.get(name) or snapshot.keys[snapshot.rows_named([name])].tolist()
            if stamp:  # its number may have passed to an item that the user has not seen
                named = [key for key in named if key in items and stamp.is_surely(items[key][1])]
            if not named:
                self._gone.add(name)
            for key in named:
                choices[key] = choice
                self._saved_as[key].add(name)
        return choices

    def update(self, snapshot: Snapshot, choices: Mapping[int, Choice | None], ends_review: bool = False) -> None:
        """Saves choices by key, where None takes one back. Choices that another Ebbscope has saved meanwhile stay."""
        if not choices and not self._gone:
            return
        rows = snapshot.rows_found(np.array([key for key, choice in choices.items() if choice], np.int64))
        added = {
            key: (name, _Saved(choice, stamp if ids.is_number(name[1]) else None))
            for key, (name, stamp) in self._items(snapshot, rows).items()
            if (choice := choices[key])
        }
        dropped = {name for key in choices for name in self._saved_as.get(key, ())}
        dropped |= {*(name for name, _ in added.values()), *(self._gone if ends_review else ())}
        self._session.prepare_own_write()
        with self._file.locked():
            saved = {name: entry for name, entry in (self._file.read(_parse) or {}).items() if name not in dropped}
            saved |= dict(added.values())
            self._file.write(
                {
                    "choices": [(*name, *choice) for name, (choice, _) in saved.items()],
                    "stamps": [(*name, *stamp) for name, (_, stamp) in saved.items() if stamp],
                }
            )
        for key, (name, _) in added.items():
            self._saved_as[key].add(name)

    def plan(self, choices: Mapping[int, Choice], at: int, progress: Progress) -> Plan:
        keys: defaultdict[Choice, list[int]] = defaultdict(list)
        for key, choice in choices.items():
            keys[choice].append(key)
        prunes_last = sorted(keys, key=lambda choice: (choice.action == "prune", choice))  # a prune may delete
        intents = [
            Intent(choice.action, np.array(keys[choice], np.int64), {"until": choice.until} if choice.until else {})
            for choice in prunes_last
        ]
        return self._session.plan_together(REVIEW.name, at, intents, progress)
