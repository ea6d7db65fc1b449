"""The wizard's state: a guess that the user corrects, a live sample of it, and its saving as a profile."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...models import instants
from ...models.errors import EbbscopeError
from ...models.formats.registry import profiles_folder
from ...models.guessing import saving
from ...models.guessing.actions import Offer, offers
from ...models.guessing.choosing import guess
from ...models.guessing.mapping import Choice, TableMapping
from ...models.profiles.parsing import parse_profile
from ...models.profiles.store import ProfileStore
from ...models.progress import Progress
from ..settings import home
from .events import Event
from .lanes import Lane, Latest
from .notices import Notice
from .trying import Trial, tried


class _Start(NamedTuple):
    path: Path
    mappings: list[TableMapping]
    name: str
    taken: frozenset[str]
    rival: str


def _guessed(address: str, folder: Path) -> _Start:
    mappings = guess(path := saving.database_at(address))
    name = saving.name_for(path, folder)
    saved = saving.as_saved(mappings, folder / f"{name}.toml")
    ordered = [saved, *(it for it in mappings if it.table != saved.table)] if saved else list(mappings)
    return _Start(path, ordered, name, frozenset(file.stem for file in folder.glob("*.toml")), saving.rival_of(path))


class Describing:
    def __init__(self, address: str, lane: Lane) -> None:
        self.path = Path(address)
        self.folder = profiles_folder(home())
        self.tables: dict[str, TableMapping] = {}
        """The likeliest first. Each keeps its corrections while another is looked at."""
        self.mapping: TableMapping | None = None
        self.trial: Trial | None = None
        self.name = ""
        self.is_saving = False
        self.changed: Event[[]] = Event()
        self.saved: Event[[Path, Path | None]] = Event()
        """The profile, and where the one that it replaced is kept."""
        self._lane = lane
        self._taken: frozenset[str] = frozenset()
        self._mistake = self._refusal = self._rival = ""
        self._trials = Latest(lane, self._show, self._fail)
        lane.run(lambda _: _guessed(address, self.folder), self._start, self._fail)

    def _start(self, start: _Start) -> None:
        self.path, self.name, self._taken, self._rival = start.path, start.name, start.taken, start.rival
        self.tables = {mapping.table: mapping for mapping in start.mappings}
        self._use(start.mappings[0])

    def _use(self, mapping: TableMapping) -> None:
        mapping = replace(mapping, actions=mapping.actions.intersection(offers(mapping)))
        self.mapping = self.tables[mapping.table] = mapping
        self._refusal, path = "", self.path
        self._trials.request(lambda _: tried(path, mapping, instants.now()))
        self.changed.fire()

    def _show(self, trial: Trial) -> None:
        self.trial, self._mistake = trial, ""
        self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.trial, self._mistake = None, str(error)
        self.changed.fire()

    @property
    def notice(self) -> Notice | None:
        if problem := self._refusal or self._mistake:
            return Notice(problem, "error")
        if problems := self.trial.problems if self.trial else ():
            return Notice(problems[0], "warn", details=problems if len(problems) > 1 else ())
        return Notice(self._rival, "warn") if self._rival else None

    @property
    def offers(self) -> dict[str, Offer]:
        return offers(self.mapping) if self.mapping else {}

    @property
    def replaces(self) -> bool:
        return self.name in self._taken

    @property
    def why_not_save(self) -> str:
        if self.is_saving:
            return "It is being saved."
        if self.trial is None:
            return self._mistake or "The file is being read."
        try:
            saving.file_named(self.name, self.folder)
        except EbbscopeError as error:
            return str(error)
        return ""

    def choose_table(self, table: str) -> None:
        self._use(self.tables[table])

    def choose(self, role: str, choice: Choice | None) -> None:
        if self.mapping:
            self._use(self.mapping.with_choice(role, choice))

    def choose_reading(self, role: str, reading: str) -> None:
        if self.mapping:
            self.choose(role, replace(self.mapping.chosen[role], reading=reading))

    def choose_curve(self, curve: str, days: int) -> None:
        if self.mapping:
            self._use(replace(self.mapping, curve=curve, days=days))

    def allow(self, offer: str, is_allowed: bool) -> None:
        if self.mapping:
            allowed = self.mapping.actions
            self._use(replace(self.mapping, actions=allowed | {offer} if is_allowed else allowed - {offer}))

    def rename(self, name: str) -> None:
        self.name, self._refusal = name.strip(), ""
        self.changed.fire()

    def close(self) -> None:
        """What is still under way then reaches no widget."""
        self.changed = Event()

    def save(self) -> None:
        if self.why_not_save or self.mapping is None:
            return
        path, mapping, replaces = self.path, self.mapping, self.replaces
        file = saving.file_named(self.name, self.folder)

        def write(_: Progress) -> Path | None:
            text = saving.text_for(path, mapping)
            ProfileStore(parse_profile(text), path).close()  # the last correction may not have been tried yet
            return saving.save(file, text, replaces)

        def failed(error: EbbscopeError) -> None:
            self.is_saving, self._refusal = False, str(error)
            self.changed.fire()

        self.is_saving = True
        self._lane.run(write, lambda kept: self.saved.fire(file, kept), failed)
        self.changed.fire()
