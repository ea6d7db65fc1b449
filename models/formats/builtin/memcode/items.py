"""The items of a memcode store: preferences and lessons, orphan rule files and plain items."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ebbscope.models.core.edits import Row
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.wording import counted
from ebbscope.models.local_data.marks import Mark

from . import events, rule_files
from .clusters import Cluster
from .constants import CANDIDATE, CONFIRMED, CONTRADICTION_LIMIT, DEMOTED, IN_FORCE, PINNED, PREFERENCE, PRUNED, Family
from .contents import PlainItem
from .events import Signal, Verdict
from .reworded_rules import is_reworded
from .rule_files import RuleFile


class Stored(NamedTuple):
    """The row, files, marker and Ebbscope's own marks that are stored under one id."""

    id: str
    row: Row | None
    files: tuple[RuleFile, ...]
    """The one that memcode would pick comes first."""
    marker: bytes | None
    choice: Mark | None
    """What the user last chose in Ebbscope, with the files that a prune removed."""
    pin: Mark | None = None

    @property
    def is_protected(self) -> bool:
        """Whether it is stored in a form that memcode neither demotes nor promotes again."""
        is_hidden = self.marker == rule_files.PERMANENT_MARKER and not all(file.has_slug for file in self.files)
        return is_hidden or self.row_status == PINNED

    @property
    def row_status(self) -> str:
        return str(self.row["status"] or CANDIDATE) if self.row else CANDIDATE

    @property
    def recorded_path(self) -> str:
        """Where memcode believes the file to be. Nothing is ever read or written through it."""
        recorded = self.row["confirmed_path"] if self.row else None
        return recorded if isinstance(recorded, str) else ""

    @property
    def chosen_status(self) -> str:
        return str(self.choice.data["status"]) if self.choice else ""

    @property
    def holds_a_decision(self) -> bool:
        return bool(self.files or self.choice) or self.marker is not None or self.row_status != CANDIDATE

    @property
    def inherited_status(self) -> str:
        """The status that an item gets when it is relinked to this id's decision."""
        if self.row_status != CANDIDATE:
            return self.row_status
        if self.files:
            return PINNED if self.chosen_status == PINNED else CONFIRMED
        return CANDIDATE if self.chosen_status == PINNED else DEMOTED


@dataclass(eq=False)
class Rule:
    """A preference or a lesson."""

    cluster: Cluster
    scope: str
    own: Stored
    verdicts: list[Verdict]
    opposing: list[Signal]
    """The strong signals on its axis that have the opposite polarity, whatever their topic."""
    former: list[Stored] = field(default_factory=list)
    """What is left under ids that it had before, oldest first."""
    shares_id: bool = False
    place_among_same_id: int = 1

    @property
    def id(self) -> str:
        return self.own.id

    @property
    def family(self) -> Family:
        return self.cluster.family

    @property
    def kind(self) -> str:
        return self.family.kind

    @cached_property
    def text(self) -> str:
        """Its strongest signal's wording, unless somebody has reworded its file. A former id's file is not its own."""
        saved = rule_files.parse_all(self.own.choice.data.get("files", {})) if self.own.choice else []
        file = next((file for file in self.own.files or saved if file.id == self.id and file.text), None)
        return file.text if file and is_reworded(file, self.cluster) else self.cluster.text

    @cached_property
    def sessions(self) -> int:
        return len({member.session for member in self.cluster.members})

    @cached_property
    def contradictions(self) -> int:
        return len(self.opposing) + sum(verdict.is_violation for verdict in self.verdicts)

    @property
    def counted_contradictions(self) -> str:
        return counted(self.contradictions, "contradiction" if self.family is PREFERENCE else "violation")

    @property
    def is_contested(self) -> bool:
        """Whether it has enough contradictions for memcode to demote it."""
        return self.contradictions >= CONTRADICTION_LIMIT

    @cached_property
    def is_blocked(self) -> bool:
        return rule_files.blocks(self.own.marker, self.cluster.members)

    @property
    def has_slugged_file(self) -> bool:
        return any(file.has_slug for file in self.own.files)

    @property
    def all_files(self) -> list[RuleFile]:
        return [file for stored in (self.own, *reversed(self.former)) for file in stored.files]

    @cached_property
    def memcode_status(self) -> str:
        if self.family is PREFERENCE:
            return self.own.row_status
        return CONFIRMED if self.own.files else DEMOTED if self.is_blocked else CANDIDATE

    @property
    def status(self) -> str:
        """It counts as pruned only as long as memcode has it as demoted."""
        holds = self.own.chosen_status == PRUNED and self.memcode_status == DEMOTED and not self.own.files
        return PRUNED if holds else self.memcode_status

    @property
    def undated_last_signals(self) -> list[Signal]:
        latest_first = reversed(self.cluster.members)
        return list(takewhile(lambda signal: signal.nanoseconds == events.UNREADABLE_TIME, latest_first))

    @property
    def is_protected(self) -> bool:
        return self.own.is_protected

    @property
    def pin(self) -> Mark | None:
        return next((stored.pin for stored in (self.own, *reversed(self.former)) if stored.pin), None)

    @property
    def is_pinned(self) -> bool:
        """Whether it is pinned in Ebbscope or in the store, under this id or a former one."""
        lost = self.former if self.memcode_status != DEMOTED else ()
        was_protected = any(stored.is_protected or stored.chosen_status == PINNED for stored in lost)
        return self.is_protected or was_protected or self.pin is not None

    @property
    def in_force(self) -> bool:
        return self.memcode_status in IN_FORCE or bool(self.all_files)

    @property
    def needs_protection(self) -> bool:
        """It was pinned before memcode promoted it, or under another id, so memcode can still demote it."""
        return self.is_pinned and self.memcode_status == CONFIRMED and not self.is_protected

    @property
    def lost_decision(self) -> Stored | None:
        """The latest decision that memcode has lost, if nothing has been decided since."""
        own = self.own
        if self.memcode_status != CANDIDATE:
            return None
        # The id is the same, but the row was lost with state.db, or while the item had another id.
        if self.family is PREFERENCE and own.choice and bool(own.files) == (own.chosen_status == PINNED):
            return own
        if own.files:
            return None
        for stored in self.former[::-1]:
            is_unblocked = self.family is not PREFERENCE and not rule_files.blocks(stored.marker, self.cluster.members)
            if stored.files or (stored.holds_a_decision and not is_unblocked):
                return stored
        return None


@dataclass(eq=False)
class Orphan:
    """A rule file whose id is that of no current item. It stays listed after Ebbscope has pruned it."""

    file: RuleFile
    choice: Mark | None
    is_removed: bool = False
    successor: Rule | None = None
    kind = "orphan"

    @property
    def id(self) -> str:
        return self.file.stem

    @property
    def text(self) -> str:
        return self.file.text or self.file.path

    @property
    def status(self) -> str:
        return PRUNED if self.is_removed else "active"

    @property
    def all_files(self) -> list[RuleFile]:
        return [] if self.is_removed else [self.file]


MemcodeItem = Rule | Orphan | PlainItem


def lifetime(item: MemcodeItem) -> tuple[int, int]:
    """When an item was first and last seen."""
    if isinstance(item, Rule):
        times = [member.at for member in item.cluster.members if member.nanoseconds != events.UNREADABLE_TIME]
        return min(times, default=NO_TIME), max(times, default=NO_TIME)
    at = item.at if isinstance(item, PlainItem) else item.file.confirmed_at or NO_TIME
    return at, at


def listed_id(item: MemcodeItem) -> str:
    """memcode can give two rules the same id. Ebbscope lists the second as `id#2`."""
    place = item.place_among_same_id if isinstance(item, Rule) else 1
    return item.id if place == 1 else f"{item.id}#{place}"
