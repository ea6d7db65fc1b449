"""How a format describes itself, and the values that it exchanges with the rest of Ebbscope.

No code outside a format's own package may test the format's name.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path, PurePath
from pkgutil import resolve_name
from random import Random
from typing import Any, NamedTuple

from ebbscope.models.backends.base import Database
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.edits import Edit, Value, as_text
from ebbscope.models.core.plan import Change, OptionValue, Plan, Shown
from ebbscope.models.core.secrets import cut
from ebbscope.models.local_data.marks import Marks

ACTIONS = ("decay", "prune", "promote", "demote", "restore")
"""Every store answers these, if only to say that it lacks them. A format may add its own."""

_MAX_PLANNED_TEXT = 200

Pages = Iterator[tuple[Ints, Sequence[str]]]
"""Rows of a snapshot with a text for each, some thousands at a time."""
WholeRows = Iterator[tuple[int, WholeRow]]
"""All that is stored with each item, after its row in the snapshot."""
CellPages = Iterator[tuple[Ints, Mapping[str, str]]]
"""Rows of a snapshot, and by column their cells as text, with `joined_texts.SEPARATOR` between them.

A blob must give a text with a backslash. A number may give an empty one.
"""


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
    """It is part of the rule for what is due, such as a threshold. Given with chosen items, it narrows them."""
    always_on_in_window: bool = False
    """It is a switch of the command line alone. The window turns it on, and shows no control for it."""

    @property
    def is_free_text(self) -> bool:
        return isinstance(self.default, str) and not self.choices and not self.choices_from


@dataclass(frozen=True)
class Action:
    """What the user is told about an action. A `Planner` of the same name in `Store.planners` plans it."""

    name: str
    summary: str
    unchosen: str = ""
    """What it covers when no item is chosen. Empty if it needs chosen items."""
    when_agent_does_it: str = ""
    """When the agent takes the action by itself, if it does."""
    clock_only: bool = False
    """There is nothing to write, because time alone does it."""
    options: tuple[Option, ...] = ()
    repeat_seconds: float = 0
    """If it can be left to run on the whole store again and again: how often, unless the user says otherwise."""
    on_one_item: bool = False
    """It is an editor: it needs one chosen item, and its request holds only the options that the user changed."""
    only_for_fixes: bool = False
    """Only a finding offers it."""
    covers_pinned: bool = False
    """It does no harm, so a bulk run does not leave pinned items out."""

    @property
    def is_form(self) -> bool:
        """Whether the user types the values that it writes. Unless it is `on_one_item`, they also name the item."""
        return self.on_one_item or any(option.is_free_text for option in self.options)


@dataclass(frozen=True, eq=False)
class Request:
    """An action with its rows and its checked options, as a planner gets it."""

    action: str
    at: int
    rows: Ints | None
    """None for what is due."""
    options: Mapping[str, Any]

    def nothing_due(self) -> Plan:
        """The answer where the action needs chosen items, and has none."""
        return Plan.empty(self.action, self.at, f"Nothing is due: choose the items to {self.action}.")


class Threshold(NamedTuple):
    """A strength at which the agent acts. The plots draw it as a line."""

    label: str
    value: float

    @property
    def is_high(self) -> bool:
        """Whether it is for the items above it, as for promotion. A low threshold is for those below it."""
        return self.value > 0.5


class Label(NamedTuple):
    """What stands for an item in a list."""

    id: str
    text: str
    lead: str = ""
    """Shown before the text where that alone does not tell what the item is, such as a fact's key."""
    title: str = ""
    """The start of the text, where that is enough in a list."""

    @property
    def line(self) -> str:
        """What a list shows."""
        text = self.title or self.text
        return f"{self.lead}: {text}" if self.lead else text


GONE = Label("", "(no longer in the store)")


class Item(NamedTuple):
    """One item, as a planner or an explainer gets it."""

    row: int
    """Its place in the snapshot."""
    id: str
    kind: str
    text: str
    data: Any
    """Its `Record`, or its row of the database by column."""
    is_copy: bool = False
    """It is not read from the store but from a copy, as a deleted item is."""
    problem: str = ""
    """Why no action can change it, if so."""

    @property
    def short_text(self) -> str:
        """The start of its text, for plans that may hold very many items."""
        return cut(self.text, _MAX_PLANNED_TEXT)

    def deletion(self, reason: str, edits: Sequence[Edit]) -> Change:
        """The change that deletes it. Its inverse restores it."""
        return Change(self.id, self.kind, self.short_text, reason, {"status": "active"}, {"status": "deleted"}, edits)

    def change(self, reason: str, before: Shown, after: Shown, edits: Sequence[Edit]) -> Change:
        return Change(self.id, self.kind, self.text, reason, before, after, edits)


def short_texts(cells: Sequence[Value]) -> list[str]:
    """`Item.short_text` of a column of titles."""
    return [
        cell if isinstance(cell, str) and len(cell) <= _MAX_PLANNED_TEXT else cut(as_text(cell), _MAX_PLANNED_TEXT)
        for cell in cells
    ]


@dataclass(frozen=True)
class PinEdits:
    """The edits that keep one pinned item safe from the agent, or that take this protection away."""

    reason: str = ""
    """What the agent will now do, or why it cannot be stopped."""
    before: Shown = field(default_factory=dict)
    after: Shown = field(default_factory=dict)
    edits: Sequence[Edit] = ()
    kept: Any = None
    """Plain values that are saved with the pin, for `plan_unpin`."""
    is_in_vain: bool = False
    """The agent will prune the item despite the pin."""


Location = Path | Database
"""A file or a folder, or the connection to a database on a server."""


class Specificity(IntEnum):
    """How closely a store fits the place that the user named. The highest wins."""

    GUESSED = 0
    """Nothing shows which program wrote it."""
    AROUND = 1
    """The place is a part of the store, such as one of its files."""
    INSIDE = 2
    """The place is a folder that holds the store where the program keeps it."""
    EXACT = 3
    """The place is the store itself."""


class Match(NamedTuple):
    """A store that a format has found. A format yields the one that its program would use first."""

    location: Location
    specificity: Specificity = Specificity.EXACT
    is_default: bool = False
    """A folder that holds several stores opens this one without asking which. A new format leaves it False.

    Only the formats of Ebbscope 0.1.0 set it, because a folder that opened one of their stores then must keep opening
    it. A folder with several newer stores is ambiguous, so the user must choose. See `Detected.only_store`.
    """


@dataclass(frozen=True, kw_only=True)
class Format:
    """Describes one program's stores. Only `name`, `detect` and `reader` are required."""

    name: str
    detect: Callable[[Any], Iterable[Match]]
    """Finds the stores at a path. A format that has a `main_table` is also asked about databases on a server."""
    reader: Callable[[Any, Marks], Any]
    """Opens the `Store` at a match's location. It is usually a subclass of `RecordReader` or `TableReader`."""
    actions: tuple[Action, ...] = ()
    strength_name: str = ""
    """Empty where nothing has a strength, which leaves the window without plots."""
    strength_is_estimate: bool = False
    """The curve is not the agent's, although the user may set a threshold for it. See also `Curve.is_estimate`."""
    thresholds: tuple[Threshold, ...] = ()
    past: str = "The store keeps only each item's latest state."
    """Tells the user, in a sentence, how much of the past the store records."""

    # Where stores are found without the user's help.

    nearby: Callable[[Path], Path | None] = lambda _: None
    """The store that the agent would use when started in a folder."""
    usual_places: Callable[[], Iterable[Path]] = lambda: ()
    """Where the agent keeps its stores for the whole user, whether or not anything is there."""

    # What few formats need.

    title: Callable[[Path], str] = lambda path: path.name
    title_in_project: Callable[[Path], str] | None = None
    """Its title without the project's name, for the comparison. By default the name of a store in the top folder."""
    project_of: Callable[[Path], PurePath | None] | None = None
    """The folder of the one project that a store belongs to, if any. It may be gone, or on another computer."""
    has_defaults: bool = False
    """Its matches may be defaults. If it cannot read a folder, another format's default is not taken in its place."""
    holds_rules: bool = False
    """It has the rules that people write for a working folder. Items of other stores can be copied or moved there."""
    history_of: Callable[[Path], Path] = lambda path: path
    """The place by which a store's history is known. Stores that have the same items give the same place."""
    fallback_file: Callable[[Path], Path | None] | None = None
    """Set by a format that opens only what is no other store. It gives the file that opens its store in a folder that
    opens another one."""
    may_be_emptied: Callable[[Path], bool] = lambda _: False
    """Where `detect` goes by the items: whether a folder that has a history may be a store whose items were pruned.

    It is also asked about such a folder that is gone, which some agents remove once it is empty.
    """
    main_table: str = ""
    """Set by a format whose stores can be on a PostgreSQL server. The store is wherever this table is found."""
    create: Callable[[str], None] | None = None
    """Makes a new, empty store at a path or a PostgreSQL URL. It refuses to touch anything that is there."""
    write_demo: Callable[[Path, int], Path] | None = None
    """Writes an invented store into a folder, over nothing, dated from an instant, and returns its location."""
    simulate_agent: Callable[[Path, int, Random], str] | None = None
    """Changes a demo store as its agent might, and says what it did, if anything. The number counts the calls."""
    copies_after_prune: str = ""
    """Where the store or its agent still holds the text of a pruned item, in a sentence."""
    checks: Mapping[str, bool] = field(default_factory=dict)
    """Turns general checks off or on, by the codes in `OPTIONAL_CHECKS`. A check that is not named is on."""
    has_prompt: bool = False
    in_force: tuple[str, ...] = ()
    """The statuses of a rule that is in force, where the format has rules."""
    days_plotted: tuple[int, int] = (180, 90)
    """How far the curves reach back and ahead at first. A curve that falls within days needs less."""
    curve_names: tuple[str, str] | None = None
    """Where there is a second curve to compare with: what to call the strength's own, and the other."""

    def action(self, name: str) -> Action | None:
        return next((action for action in self.actions if action.name == name), None)


def deferred(package: str, name: str) -> Callable[..., Any]:
    """A function or class, named as in "demo:write", that is imported only when it is called.

    Every start of Ebbscope imports every format, so a format uses this for what only its own stores need.
    """
    return lambda *arguments: resolve_name(f"{package}.{name}")(*arguments)
