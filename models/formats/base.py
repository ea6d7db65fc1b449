"""The one interface behind which a format lives. Nothing outside its package tests a format's name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..arrays import Ints
from ..backends.base import Backend
from ..detail import Detail
from ..marks import Marks
from ..plan import Plan
from ..progress import Progress
from ..snapshot import Moment, Snapshot

if TYPE_CHECKING:
    from ..backends.postgres import PostgresBackend
    from ..facts.table import FactTable

ACTIONS = ("decay", "prune", "promote", "demote", "restore")
"""Every store answers these, if only to say that it lacks them. A format may add its own."""

OptionValue = bool | float | str


@dataclass(frozen=True)
class Option:
    """A setting of an action: a flag on the command line, a control in the preview. Its default gives its type."""

    name: str
    label: str
    default: OptionValue
    most: float = 1.0
    choices_from: str = ""
    """The field whose words the option can take; empty stands for all of them."""
    choices: tuple[str, ...] = ()
    """The only words that it takes. A text option with neither kind of choices is free text."""
    multiline: bool = False
    prefill_from: str = ""
    """The key in the current item's `Detail.facts` that the window starts it from."""
    only_when_due: bool = False
    """It shapes what is due, so it means nothing for chosen items."""

    @property
    def is_free_text(self) -> bool:
        return isinstance(self.default, str) and not self.choices and not self.choices_from


@dataclass(frozen=True)
class Action:
    name: str
    summary: str
    unchosen: str = ""
    """What it covers when no item is chosen. Empty if it needs chosen items."""
    host_does_it: str = ""
    """When the host takes the action by itself, if it does."""
    clock_only: bool = False
    """There is nothing to write, because time alone does it."""
    options: tuple[Option, ...] = ()
    repeat_seconds: float = 0
    """If it can be left to run on the whole store again and again: how often, unless the user says otherwise."""

    @property
    def is_form(self) -> bool:
        """Its options say what it works on, so it takes no chosen items."""
        return any(option.is_free_text for option in self.options)


@dataclass(frozen=True, eq=False)
class Request:
    action: str
    at: int
    rows: Ints | None
    """None for what is due."""
    options: Mapping[str, Any]


class Threshold(NamedTuple):
    label: str
    value: float


class Label(NamedTuple):
    id: str
    text: str
    lead: str = ""
    """Shown before the text where that alone does not tell what the item is, such as a fact's key."""


class Store(ABC):
    """An open store. Its methods do I/O and may be called from several threads; none of them writes."""

    backends: Mapping[str, Backend]
    """By the `target` of edits, in the order in which they commit."""
    facts: "FactTable | None" = None
    """Its project facts, for `ebbscope facts`, if it has any."""

    @abstractmethod
    def token(self) -> Hashable:
        """Cheap. Changes whenever `read` might give another result. Raises if the store is out of reach."""

    @abstractmethod
    def watched_folders(self) -> Sequence[Path]:
        """Where file events hint at a change."""

    @abstractmethod
    def read(self, now: int, progress: Progress, first_rows: Callable[[Snapshot], None] | None = None) -> Snapshot:
        """A slow read hands an incomplete snapshot to `first_rows` early on."""

    @abstractmethod
    def labels(self, snapshot: Any, rows: Ints) -> list[Label]: ...

    @abstractmethod
    def texts(self, snapshot: Any) -> Iterator[tuple[Ints, Sequence[str]]]:
        """Pages of rows with all that a search looks at, the item's own text first."""

    @abstractmethod
    def find(self, snapshot: Any, prefix: str, most: int) -> Ints:
        """Rows whose id starts so. An exact match is among them."""

    @abstractmethod
    def detail(self, snapshot: Any, row: int, moment: Moment) -> Detail: ...

    @abstractmethod
    def plan(self, snapshot: Any, request: Request, progress: Progress) -> Plan: ...

    def close(self) -> None:
        for backend in self.backends.values():
            backend.close()


@dataclass(frozen=True)
class Format:
    name: str
    strength_name: str
    """Empty where nothing has a strength, which leaves the window without plots."""
    thresholds: tuple[Threshold, ...]
    actions: tuple[Action, ...]
    past: str
    """What a replay can show, in a sentence."""
    locate: Callable[[Path], Path | None] = lambda _: None
    """The store that a path stands for, if it is one of this format."""
    nearby: Callable[[Path], Path | None] = lambda _: None
    """The store that the host would use when started in a folder."""
    title: Callable[[Path], str] = lambda path: path.name
    open: Callable[[Path, Marks], Store] | None = None
    open_on_server: "Callable[[PostgresBackend, Marks], Store | None] | None" = None
    """Gives None if the database is not one of this format."""
    main_table: str = ""
    """On a server, the store is wherever this table is found."""
    create: Callable[[str], None] | None = None
    """Makes a new, empty store at a path or a PostgreSQL URL. It refuses to touch anything that is there."""
    write_demo: Callable[[Path, int], Path] | None = None
    """Writes an invented store into a folder, over nothing, dated from an instant, and returns its location."""
    days_plotted: tuple[int, int] = (180, 90)
    """How far the curves reach back and ahead at first. A curve that falls within days needs less."""
    curve_names: tuple[str, str] | None = None
    """Where there is a second curve to compare with: what to call the strength's own, and the other."""

    def action(self, name: str) -> Action | None:
        return next((action for action in self.actions if action.name == name), None)
