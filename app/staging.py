"""The choices of a review, which wait on disk until they are applied as one step."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..models.backends.files import write_atomically
from ..models.errors import EbbscopeError, os_cause
from ..models.formats.base import Action
from ..models.item_marks import Name
from ..models.plan import Intent, Plan
from ..models.progress import Progress
from ..models.records import require_known_version
from ..models.snapshot import Snapshot
from .session import Session

VERSION = 1
FILE = "review.json"
CHOICES = ("keep", "prune", "promote", "demote", "pin")
REVIEW = Action("review", "Apply the choices of the review as one step.")


class Choice(NamedTuple):
    action: str
    until: str = ""
    """For a keep: an ISO date."""


class Staging:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._path = session.records.folder / FILE

    def _load(self) -> dict[Name, Choice]:
        try:
            saved = json.loads(self._path.read_bytes() or b'{"version": 0, "choices": []}')
            require_known_version(self._path, saved["version"], VERSION)
            choices = {(str(kind), str(item)): Choice(*map(str, rest)) for kind, item, *rest in saved["choices"]}
            if any(choice.action not in CHOICES for choice in choices.values()):
                raise ValueError
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise EbbscopeError(f"Cannot read {self._path}: {os_cause(error)}.") from error
        except (ValueError, TypeError, KeyError, RecursionError):
            raise EbbscopeError(f"The staged choices in {self._path} are damaged. Delete it to review.") from None
        return choices

    def by_key(self, snapshot: Snapshot) -> dict[int, Choice]:
        """Those whose items are in the snapshot."""
        names: defaultdict[Choice, list[Name]] = defaultdict(list)
        for name, choice in self._load().items():
            names[choice].append(name)
        return {key: it for it in names for key in snapshot.keys[snapshot.rows_named(names[it])].tolist()}

    def update(self, snapshot: Snapshot, choices: Mapping[int, Choice | None]) -> None:
        """By key; None takes a choice back. Those that another Ebbscope has made meanwhile stay."""
        saved, keys = self._load(), np.array(list(choices), np.int64)
        rows = snapshot.rows_of(keys)
        keys, rows = keys[rows >= 0], rows[rows >= 0]
        for key, row, label in zip(keys.tolist(), rows, self._session.store.labels(snapshot, rows), strict=True):
            saved.pop(name := (snapshot.kind[row], label.id), None)
            if label.id and (choice := choices[key]):
                saved[name] = choice
        content = {"version": VERSION, "choices": [(*name, *choice) for name, choice in saved.items()]}
        try:
            write_atomically(self._session.records.private_file(FILE), json.dumps(content).encode(), 0o600)
        except OSError as error:
            raise EbbscopeError(f"Cannot save the review's choices in {self._path}: {os_cause(error)}.") from error

    def plan(self, choices: Mapping[int, Choice], at: int, progress: Progress) -> Plan:
        keys: defaultdict[Choice, list[int]] = defaultdict(list)
        for key, choice in choices.items():
            keys[choice].append(key)
        intents = [
            Intent(it.action, np.array(keys[it], np.int64), {"until": it.until} if it.until else {})
            for it in sorted(keys, key=lambda it: (it.action == "prune", it))  # what may delete comes last
        ]
        return self._session.plan_together(REVIEW.name, at, intents, progress)
