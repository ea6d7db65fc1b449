"""A store's items at one moment, as immutable columns. Long text stays in the store."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from .arrays import NO_ROWS, Categories, Floats, Ints, Mask
from .detail import Section
from .errors import UsageError
from .instants import DAY, NEVER, NO_TIME
from .prompt_budget import NEXT_PROMPT, Budget, Prompt

_generations = itertools.count(1)
HIGH_IMPORTANCE = 0.7
RECENT_DAYS = 30


@dataclass(frozen=True, eq=False)
class Field:
    """One of a format's own columns. Its key in `Snapshot.fields` is its key in JSON."""

    title: str
    values: NDArray[Any] | Categories
    style: Literal["number", "count", "flag", "word"]
    in_table: bool = False
    facet: str = ""
    """The heading under which each of its words becomes a view, if any."""
    times: Ints | None = None
    """Where its words spell times: the instants, or NO_TIME."""
    is_place: bool = False
    """It tells where an item stands, such as its file. The checks compare items across places, even if it is a facet,
    but no bulk fix prunes a copy in another place."""


@dataclass(frozen=True, eq=False)
class View:
    """A named set of items in the sidebar. `when_empty` is shown in place of an empty table."""

    key: str
    title: str
    rows: Mask
    when_empty: str


@dataclass(frozen=True, eq=False)
class StateAtTime:
    """The values of a snapshot that depend on the time, such as the strengths, at one instant."""

    at: int
    strength: Floats
    """NaN where an item has none."""
    due: Mapping[str, Mask]
    """By action. Empty in a replay, since no store records its past statuses."""
    exists: Mask | None = None
    """Only in a replay: the items that were there at the time."""
    fields: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The values of those fields that change with time."""

    @property
    def is_replay(self) -> bool:
        return self.exists is not None


@dataclass(frozen=True, eq=False)
class Upcoming:
    """Per row, the next thing that becomes due and when; NEVER if nothing does."""

    what: Categories
    when: Ints


class Risk(NamedTuple):
    """Items to which an action would likely be a mistake, whoever takes it."""

    code: str
    action: str
    title: str
    """Completes "3 items …"."""
    rows: Mask


class Parameter(NamedTuple):
    """A constant of the agent that a what-if can change."""

    name: str
    label: str
    value: float
    """The value that the agent really uses."""
    least: float
    most: float
    unit: str = ""
    is_logarithmic: bool = False


class _KeyIndex:
    """Sorts keys when first asked. Snapshots that have the same keys share it."""

    def __init__(self) -> None:
        self._sorted = NO_ROWS, NO_ROWS, NO_ROWS

    def of(self, keys: Ints) -> tuple[Ints, Ints]:
        """The order of the keys, and the keys in that order."""
        found = self._sorted
        if found[0] is not keys:
            order = np.argsort(keys)
            found = self._sorted = keys, order, keys[order]
        return found[1:]


def _lasting_hash(value: Hashable) -> int:
    """Unlike `hash`, it gives a value from a database the same number in every process."""
    if isinstance(value, str):
        return xxh3_64_intdigest(value.encode(errors="surrogatepass"))
    return xxh3_64_intdigest(value or b"", seed=1) if isinstance(value, bytes | None) else hash(value) % 2**64


def item_key(kind: str, item_id: Hashable) -> int:
    """An item's entry in `Snapshot.keys`. It comes from the id, since rows move and SQLite reuses rowids."""
    unsigned = _lasting_hash(kind) ^ _lasting_hash(item_id)
    return unsigned - 2**64 if unsigned >> 63 else unsigned


def item_keys(kind: str, ids: Sequence[Any]) -> Ints:
    """`item_key` for many ids."""
    try:
        hashes = np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64, len(ids))
    except (TypeError, UnicodeError):  # not all of them are valid text
        hashes = np.fromiter(map(_lasting_hash, ids), np.uint64, len(ids))
    return (hashes ^ np.uint64(_lasting_hash(kind))).view(np.int64)


def _nothing_upcoming(rows: Ints) -> Upcoming:
    return Upcoming(Categories.repeated("", len(rows)), np.full(len(rows), NEVER))


class Curve:
    """A program's rules about time, computed on arrays. This base class stands for items that have no strength.

    Every method is optional, pure, and safe on any thread.
    """

    is_estimate = False
    """The program has no such curve. Nothing becomes due by an estimate."""
    parameters: tuple[Parameter, ...] = ()

    def strength(self, snapshot: "Snapshot", rows: Ints | slice, at: Ints | int) -> Floats:
        """NaN where an item has none. `at` is an instant, or an array that NumPy broadcasts against the rows."""
        return np.full(np.broadcast_shapes(np.shape(at), snapshot.keys[rows].shape), np.nan)

    def due(self, snapshot: "Snapshot", at: int, strength: Floats) -> Mapping[str, Mask]:
        """By action, the items that it covers when none is chosen."""
        return {}

    def upcoming(self, snapshot: "Snapshot", state: StateAtTime, rows: Ints) -> Upcoming:
        return _nothing_upcoming(rows)

    def what_if(self, values: Mapping[str, float]) -> "Curve":
        """The curve with other constants. `values` has one for each of `parameters`, by its name."""
        return self

    # What few formats need.

    def past_strength(self, snapshot: "Snapshot", rows: Ints | slice, at: Ints | int) -> Floats:
        """As `strength`, as far as the store records the past. Most record nothing before the last use."""
        return np.where(at < snapshot.seen[rows], np.nan, self.strength(snapshot, rows, at))

    def fields_at(self, snapshot: "Snapshot", at: int) -> Mapping[str, NDArray[Any]]:
        """The values of those fields that time alone changes, such as a score that fades."""
        return {}

    def past_fields(self, snapshot: "Snapshot", at: int) -> Mapping[str, NDArray[Any]]:
        """The values of those fields that were different at a past instant; NaN where they are unknown."""
        return {}

    def second_strength(self, snapshot: "Snapshot", rows: Ints, at: Ints) -> Floats | None:
        """As `strength`, for the second of `Format.curve_names`."""
        return None

    def events(self, snapshot: "Snapshot", row: int) -> Ints:
        """When an item's curve jumps, such as at a recall."""
        return NO_ROWS

    def parts(self, snapshot: "Snapshot", row: int, times: Ints, replay: bool) -> Floats | None:
        """What each of `events` adds to the strength, by event and time, where the strength is a sum."""
        return None

    def prompts(self, snapshot: "Snapshot", state: StateAtTime) -> tuple[Prompt, ...]:
        """What each agent loads if it starts at that time. Define it where that depends on the time."""
        return snapshot.prompts

    def risks(self, snapshot: "Snapshot", at: int) -> tuple[Risk, ...]:
        """The items that a preview warns about. By default, a prune of recently used or important ones."""
        used = (snapshot.seen > snapshot.created) & (snapshot.seen >= at - RECENT_DAYS * DAY)
        risks = [Risk("recently-used", "prune", f"used in the last {RECENT_DAYS} days", used)]
        if (importance := snapshot.fields.get("importance")) and not isinstance(importance.values, Categories):
            title = f"with an importance of {HIGH_IMPORTANCE} or more"
            risks.append(Risk("important", "prune", title, importance.values >= HIGH_IMPORTANCE))
        return tuple(risks)

    def selected_by(self, snapshot: "Snapshot", action: str, options: Mapping[str, Any], at: int) -> Mask:
        """The items that pass every one of these options, which are all `Option.only_when_due`."""
        selected = np.ones(len(snapshot), np.bool_)
        for name, value in options.items():
            if name == "below":
                selected &= snapshot.state_at(at).strength < value
            elif name == "older-than":
                selected &= (snapshot.created != NO_TIME) & (snapshot.created < at - value * DAY)
            else:
                raise UsageError(f"--{name} cannot narrow a {action} of chosen items. Leave out one or the other.")
        return selected


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """The items of a store of any format. Every method is pure and safe on any thread."""

    keys: Ints
    """A number for each item, from `item_key`. It stays the same across reloads. Only a cache may keep it longer."""
    kind: Categories
    status: Categories
    pruned: Mask
    created: Ints
    seen: Ints
    """When each item was last used. Both times are in microseconds since 1970, or NO_TIME."""
    fields: Mapping[str, Field]
    pins: Mask | None = None
    """None where nothing is pinned. A format gives the pins that the store itself holds; the session adds the rest."""
    kept_until: Ints | None = None
    """Until when the user has marked each item Keep, or NO_TIME. None where nothing is kept. The session adds it."""
    scopes: Categories | None = None
    """Items are copies of each other, or in conflict, only within one scope, such as a workspace."""
    compares_kinds: bool = False
    """Whether items of different kinds can be copies of each other, or in conflict."""
    owners: Categories | None = None
    """For each item in a file that other projects share: the address of the store that has its history and its pins."""
    views: tuple[View, ...] = ()
    problems: tuple[str, ...] = ()
    overview: tuple[Section, ...] = ()
    """What to say about the store as a whole."""
    prompts: tuple[Prompt, ...] = ()
    """What each agent loads at its next start, where that does not depend on the time."""
    destinations: tuple[str, ...] = ()
    """The instruction files that its items can be copied or moved to, the usual one first."""
    read_only: str = ""
    """Why this store must not be written, if so."""
    complete: bool = True
    """False for the first rows of a store that is still being read."""
    is_cached: bool = False
    """Whether those are all its rows as they were saved earlier, which may be out of date."""
    read_as: str = ""
    """Tells apart ways of reading one file that give its items other ids or texts, such as two profiles."""
    curve: Curve = field(default_factory=Curve)
    stored: Any = None
    """What the reader needs to fetch the items: their records, or where their rows are."""
    extra: Any = None
    """Whatever else the format has worked out for its planners, explainer and checks."""
    other_names: Callable[[], Mapping[tuple[str, str], int]] = dict
    """The row of each kind and id that does not lead to its item's key."""
    former_names: Callable[[], Mapping[tuple[str, str], int]] = dict
    """The same for ids that items once had. These can be slow to work out, so they are asked for last."""
    resolve_ids: Callable[["Snapshot", Sequence[str]], Ints] | None = None
    """Finds the rows of ids that are still unknown, where there are too many spellings to list."""
    generation: int = field(default_factory=lambda: next(_generations))
    key_index: _KeyIndex = field(default_factory=_KeyIndex)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def pinned(self) -> Mask:
        return np.zeros(len(self), np.bool_) if self.pins is None else self.pins

    @cached_property
    def shared(self) -> Mask:
        return np.zeros(len(self), np.bool_) if self.owners is None else ~self.owners.matching("")

    def kept(self, at: int) -> Mask:
        return np.zeros(len(self), np.bool_) if self.kept_until is None else self.kept_until > at

    def protected(self, at: int) -> Mask:
        """The items that bulk actions leave out: those that are pinned, kept, or shared with other projects."""
        protected = self.pinned | self.kept(at)
        return protected if self.owners is None else protected | self.shared

    def selected_by(self, action: str, options: Mapping[str, Any], at: int) -> Mask:
        """The items that pass every one of these options, which are all `Option.only_when_due`."""
        return self.curve.selected_by(self, action, options, at)

    def following(self, earlier: "Snapshot") -> "Snapshot":
        """As a new generation, which shares the keys of an earlier one if no row has come, gone or moved."""
        same = earlier if np.array_equal(self.keys, earlier.keys) else self
        return replace(self, keys=same.keys, key_index=same.key_index, generation=next(_generations))

    def rows_of(self, keys: Ints) -> Ints:
        """The row of each key, or -1 where it is gone."""
        if not len(self) or not len(keys):
            return np.full(len(keys), -1, np.int64)
        order, in_order = self.key_index.of(self.keys)
        asked = np.argsort(keys)  # a search in order stays in the processor's cache
        wanted, rows = keys[asked], np.empty(len(keys), np.int64)
        places = np.minimum(np.searchsorted(in_order, wanted), len(self) - 1)
        rows[asked] = np.where(in_order[places] == wanted, order[places], -1)
        return rows

    def rows_found(self, keys: Ints) -> Ints:
        """The rows of those keys that are still there, in their order."""
        rows = self.rows_of(keys)
        return rows[rows >= 0]

    def rows_since(self, earlier: "Snapshot") -> Ints:
        """The diff of a reload: where each row of an earlier snapshot is now, or -1."""
        if np.array_equal(self.keys[: len(earlier)], earlier.keys):
            return np.arange(len(earlier))
        return self.rows_of(earlier.keys)

    def _rows_by_key(self, names: Sequence[tuple[str, str]]) -> Ints:
        return self.rows_of(np.fromiter(itertools.starmap(item_key, names), np.int64, len(names)))

    def _fill_in_other_names(self, names: Sequence[tuple[str, str]], rows: Ints) -> bool:
        """Looks for the missing rows under other ids. Returns whether any row may have been filled in."""
        has_looked = False
        for look_up in (self.other_names, self.former_names):
            if len(missing := np.flatnonzero(rows < 0)) and (others := look_up()):
                rows[missing] = [others.get(names[place], -1) for place in missing.tolist()]
                has_looked = True
        return has_looked

    def row_of_each(self, names: Sequence[tuple[str, str]]) -> Ints:
        """The row of each (kind, id) pair, or -1."""
        rows = self._rows_by_key(names)
        self._fill_in_other_names(names, rows)
        return rows

    def rows_named(self, names: Iterable[tuple[str, str]]) -> Ints:
        """The rows of those (kind, id) pairs that are there."""
        names = list(dict.fromkeys(names))
        rows = self._rows_by_key(names)
        may_repeat = self._fill_in_other_names(names, rows)
        if self.resolve_ids and (unknown := [item_id for _, item_id in itertools.compress(names, rows < 0)]):
            rows, may_repeat = np.concatenate([rows, self.resolve_ids(self, unknown)]), True
        if may_repeat:
            rows = np.fromiter(dict.fromkeys(rows.tolist()), np.int64)
        return rows[rows >= 0]

    def state_at(self, at: int) -> StateAtTime:
        """The store as it stands, with the agent's clock set to `at`."""
        strength = self.curve.strength(self, slice(None), at)
        due = {} if self.curve.is_estimate else self.curve.due(self, at, strength)
        return StateAtTime(at, strength, due, fields=self.curve.fields_at(self, at))

    def replay(self, at: int) -> StateAtTime:
        """The store as it was at a past instant, as far as it records that."""
        strength = self.curve.past_strength(self, slice(None), at)
        return StateAtTime(at, strength, {}, self.created <= at, self.curve.past_fields(self, at))

    def trace(self, rows: Ints, times: Ints, replay: bool) -> Floats:
        """Strengths by row and time, as `state_at` or `replay` would give them."""
        return (self.curve.past_strength if replay else self.curve.strength)(self, rows, times[:, None]).T

    def second_trace(self, rows: Ints, times: Ints) -> Floats | None:
        """Like `trace`, for the second of `Format.curve_names`. NaN where that curve says nothing."""
        values = self.curve.second_strength(self, rows, times[:, None])
        return None if values is None else values.T

    def upcoming(self, state: StateAtTime, rows: Ints) -> Upcoming:
        if state.is_replay or self.curve.is_estimate:
            return _nothing_upcoming(rows)
        return self.curve.upcoming(self, state, rows)

    def risks(self, at: int) -> tuple[Risk, ...]:
        return self.curve.risks(self, at)

    def parameters(self) -> tuple[Parameter, ...]:
        return self.curve.parameters

    def what_if(self, values: Mapping[str, float]) -> "Snapshot":
        """The same rows, as an agent with those values of `parameters` would see them. It is never planned on."""
        real = {parameter.name: parameter.value for parameter in self.parameters()}
        return replace(self, curve=self.curve.what_if(real | dict(values))) if real else self

    @cached_property
    def _budgets(self) -> WeakKeyDictionary[StateAtTime, Budget]:
        return WeakKeyDictionary()

    @cached_property
    def _fixed_budget(self) -> Budget:
        return Budget(self.prompts, len(self), self.row_of_each)

    def budget(self, state: StateAtTime) -> Budget:
        """What the agents load at their next start. All that Ebbscope says about the prompt comes from this."""
        if (budget := self._budgets.get(state)) is None:
            prompts = self.curve.prompts(self, state)
            is_fixed = prompts is self.prompts
            budget = self._fixed_budget if is_fixed else Budget(prompts, len(self), self.row_of_each)
            self._budgets[state] = budget
        return budget

    def with_prompt_field(self, at: int) -> "Snapshot":
        marks = Field("Next prompt", self.budget(self.state_at(at)).marks, "word", in_table=True)
        return replace(self, fields={NEXT_PROMPT: marks, **self.fields})

    def field_values(self, key: str, state: StateAtTime) -> NDArray[Any] | Categories:
        """The values of one of `fields` at that time."""
        return self.budget(state).marks if key == NEXT_PROMPT else state.fields.get(key, self.fields[key].values)

    def events(self, row: int) -> Ints:
        return self.curve.events(self, row)

    def parts(self, row: int, times: Ints, replay: bool) -> Floats | None:
        return self.curve.parts(self, row, times, replay)
