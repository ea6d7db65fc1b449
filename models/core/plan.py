"""What one action would do, item by item. The preview shows a plan, and that same plan is applied."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import wording
from .arrays import NO_ROWS, Ints, Mask
from .coded_text import Code, CodedText
from .edits import Edit
from .page_size import in_batches

Shown = Mapping[str, str | int | float | None]
OptionValue = bool | float | str

CHOSEN = CodedText("Chosen by you.", Code.CHOSEN)
"""The reason of a change that no rule asked for. A fix replaces it, but keeps what was appended with `+`."""
MERGED_INTO = "merged_into"
"""In `Change.after`: the id of the item whose edit, in the same step, takes over this item's text."""
_LISTED_AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class Intent:
    """What the user asks for, before it is planned."""

    action: str
    keys: Ints | None
    """The chosen items, by `Snapshot.keys`, or None for what is due."""
    options: Mapping[str, OptionValue] = field(default_factory=dict)


class LazyEdits(Sequence[Edit]):
    """Edits that are made on first use. A preview or a printed list shows a change without them."""

    def __init__(self, make: Callable[[], list[Edit]]) -> None:
        self._make = make

    @cached_property
    def _edits(self) -> list[Edit]:
        return self._make()

    def __len__(self) -> int:
        return len(self._edits)

    def __iter__(self) -> Iterator[Edit]:
        return iter(self._edits)

    def __getitem__(self, index: Any) -> Any:
        return self._edits[index]


class Change(NamedTuple):
    """One item's part of a plan. It is applied and undone whole."""

    id: str
    kind: str
    text: str
    reason: str
    before: Shown
    after: Shown
    edits: Sequence[Edit]

    def inverse(self) -> "Change":
        edits = [edit.inverse() for edit in reversed(self.edits)]
        return Change(self.id, self.kind, self.text, self.reason, self.after, self.before, edits)


class ListedChanges(NamedTuple):
    """What a list shows of a page of changes, by column."""

    ids: Sequence[str]
    texts: Sequence[str]
    reasons: Sequence[str]
    values: Sequence[tuple[Shown, Shown]]
    """Each change's `before` and `after`. Changes may share one pair, which is then described only once."""


def in_listed_pages(changes: Iterable[Change]) -> Iterator[ListedChanges]:
    """The edits are dropped at once, since they may hold whole rows."""
    shown = ((change.id, change.text, change.reason, (change.before, change.after)) for change in changes)
    for page in in_batches(shown, _LISTED_AT_ONCE, lambda parts: (parts[1], *parts[3][0].values())):
        yield ListedChanges(*zip(*page, strict=True))


@dataclass(frozen=True, eq=False)
class ListingMaker:
    """A `Plan.make_change` that can also list changes without making them, which is several times quicker.

    The two are one object, so that a plan whose `make_change` is replaced cannot list the changes that it had before.
    """

    make_change: Callable[[int], Change]
    list_changes: Callable[[Ints], Iterator[ListedChanges]]

    def __call__(self, index: int) -> Change:
        return self.make_change(index)


def describe(values: Shown, separator: str = ", ") -> str:
    """Describes a change's `before` or `after` in a few words."""
    words = []
    for name, value in values.items():
        name = name.replace("_", " ")
        if isinstance(value, bool):
            words.append(f"{'with a' if value else 'no'} {name}")
        else:
            shown = wording.number(value) if isinstance(value, float) else "none" if value is None else str(value)
            if (name, value) == ("status", "deleted"):  # as `--json` and the journal call one way to prune
                shown = "pruned"
            words.append(shown if name in ("status", "value", "text") else f"{name} {shown}")
    return separator.join(map(wording.one_line, words))


def action_label(action: str) -> str:
    """Returns the name that users see for a step's action. The journal and `--json` call a fix "mend"."""
    return action.replace("mend", "fix").replace("-", " ")


def describe_counts(counts: Mapping[str, int]) -> str:
    """Describes counts by verb, as in "Prune 12 items, pin 3 items and restore 1 item"."""
    nouns = {verb: "finding" if verb.startswith(("dismiss", "reopen")) else "item" for verb in counts}
    parts = [f"{verb.replace('-', ' ')} {wording.counted(count, nouns[verb])}" for verb, count in counts.items()]
    return wording.listed(parts).capitalize()


class Skipped(NamedTuple):
    """An item that a plan leaves unchanged, and why."""

    id: str
    text: str
    reason: str


class Group(NamedTuple):
    """A heading in the preview, above changes of one kind."""

    title: str
    deletes: bool = False
    action: str = ""
    """The action of these changes, in a step that joins several plans."""


class Effect(NamedTuple):
    """A consequence of a plan as a whole, such as a rule leaving the prompt."""

    label: str
    id: str
    text: str
    agent: str = ""


class Flag(NamedTuple):
    """Items of a plan that the user may want to leave out."""

    title: str
    """Completes "3 items …", such as "with a high importance"."""
    keys: Ints


class Report(NamedTuple):
    """Totals of a plan, in sentences and as the `report` of `--json`."""

    lines: tuple[str, ...]
    record: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Plan:
    """Changes are made on demand from the planner's columns, so a large plan holds few objects."""

    action: str
    at: int
    make_change: Callable[[int], Change]
    """Makes the change for a value of `order`. It must have no side effects."""
    order: Ints
    """The changes that are in the plan, group after group."""
    keys: Ints
    """The key of each change's item. The preview uses these to keep its ticks when it plans again."""
    group_of: Ints
    groups: tuple[Group, ...]
    skipped: Sequence[Skipped] = ()
    put_off: Ints = field(default_factory=lambda: NO_ROWS)
    """The keys of those skipped items that only have to wait for a later step."""
    warnings: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    find_effects: Callable[["Plan"], Sequence[Effect]] | None = None
    find_report: Callable[["Plan"], Report] | None = None
    """Like `find_effects`, it is given the ticked part of the plan."""
    verify: Callable[["Plan"], None] | None = None
    """Raises Conflict for what no edit can guard. Runs just before the first write."""
    read_back: bool = False
    """The agent may overwrite a write that it races with, so the engine reads the items again afterwards."""
    owner: str = ""
    """If its items are in a file that other projects share: the address of the store that made it and applies it."""
    is_spread: bool = False
    """Its edits name the stores that must write them. See `spread_plans`."""
    step_time: int | None = None
    """The time that its step gets, if not the present one. The steps of one action in several stores share it."""

    @classmethod
    def grouped(
        cls,
        action: str,
        at: int,
        make_change: Callable[[int], Change],
        keys: Ints,
        group_of: Ints,
        groups: Sequence[Group],
    ) -> "Plan":
        """Changes keep their order within a group. Groups that delete come last."""
        deletes = np.array([group.deletes for group in groups], np.bool_)[group_of]
        order = np.lexsort((group_of, deletes))
        return cls(action, at, make_change, order, keys[order], group_of[order], tuple(groups))

    @classmethod
    def of(cls, action: str, at: int, changes: Sequence[tuple[Group, Change]], keys: Ints | None = None) -> "Plan":
        codes = {group: code for code, group in enumerate(dict.fromkeys(group for group, _ in changes))}
        group_of = np.array([codes[group] for group, _ in changes], np.int64)
        if keys is None:
            keys = np.array([hash((change.kind, change.id)) for _, change in changes], np.int64)
        return cls.grouped(action, at, lambda index: changes[index][1], keys, group_of, list(codes))

    @classmethod
    def empty(cls, action: str, at: int, why: str) -> "Plan":
        return replace(cls.of(action, at, ()), warnings=(why,))

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, index: int) -> Change:
        return self.make_change(int(self.order[index]))

    def __iter__(self) -> Iterator[Change]:
        return map(self.make_change, map(int, self.order))

    def listed(self, start: int, end: int) -> Iterator[ListedChanges]:
        """What a list shows of the changes from `start` up to `end`."""
        if isinstance(self.make_change, ListingMaker):
            return self.make_change.list_changes(self.order[start:end])
        return in_listed_pages(map(self.make_change, self.order[start:end].tolist()))

    def only(self, ticked: Mask) -> "Plan":
        return replace(self, order=self.order[ticked], keys=self.keys[ticked], group_of=self.group_of[ticked])

    @cached_property
    def flagged(self) -> list[tuple[str, Mask]]:
        """Each flag's title, with the changes that it is on."""
        return [(flag.title, np.isin(self.keys, flag.keys)) for flag in self.flags]

    def effects(self) -> Sequence[Effect]:
        return self.find_effects(self) if self.find_effects else ()

    def report(self) -> Report | None:
        return self.find_report(self) if self.find_report else None

    def with_changes(self, adapt: Callable[[Change, int], Change]) -> "Plan":
        """The same plan with each change adapted, such as in its reason. `adapt` also gets the key of its item."""
        keys = dict(zip(self.order.tolist(), self.keys.tolist(), strict=True))
        return replace(self, make_change=lambda index: adapt(self.make_change(index), keys[index]))

    @property
    def is_joined(self) -> bool:
        return any(group.action for group in self.groups)

    def counts(self) -> dict[str, int]:
        """How many items each action changes, the one with the most first."""
        counts: Counter[str] = Counter()
        for group, count in zip(self.groups, np.bincount(self.group_of).tolist(), strict=False):
            if count:
                counts[group.action or self.action] += count
        return dict(counts.most_common())

    def runs(self) -> list[tuple[Group, int, int]]:
        """Each group with the start and end of its changes."""
        starts = np.flatnonzero(np.diff(self.group_of, prepend=-1)).tolist()
        ends = [*starts[1:], len(self)]
        return [(self.groups[self.group_of[start]], start, end) for start, end in zip(starts, ends, strict=False)]
