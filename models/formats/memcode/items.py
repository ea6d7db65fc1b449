"""Joins clusters with their rows, files, verdicts and the user's earlier choices."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...edits import Row
from ...instants import NO_TIME
from ...marks import Mark
from ...wording import one_line
from . import events, rule_files
from .clusters import Cluster
from .events import Signal, Verdict
from .reading import Contents, Plain
from .rule_files import RuleFile
from .rules import (
    CANDIDATE,
    CONFIRMED,
    CONTRADICTION_LIMIT,
    CONTRADICTION_STRENGTH,
    DEMOTED,
    IN_FORCE,
    LESSON,
    ORPHAN,
    PREFERENCE,
    PRUNED,
    Family,
)


class Remains(NamedTuple):
    """What is stored under one id."""

    id: str
    row: Row | None
    files: tuple[RuleFile, ...]
    """The host's pick first."""
    marker: bytes | None
    choice: Mark | None

    @property
    def row_status(self) -> str:
        return str(self.row["status"] or CANDIDATE) if self.row else CANDIDATE

    @property
    def recorded_path(self) -> str:
        """Where the host believes the file to be. Nothing is ever read or written through it."""
        recorded = self.row["confirmed_path"] if self.row else None
        return recorded if isinstance(recorded, str) else ""

    @property
    def chosen_status(self) -> str:
        return str(self.choice.data["status"]) if self.choice else ""

    @property
    def holds_a_decision(self) -> bool:
        return bool(self.files or self.choice) or self.marker is not None or self.row_status != CANDIDATE


@dataclass(eq=False)
class Rule:
    """A preference or a lesson."""

    cluster: Cluster
    scope: str
    own: Remains
    verdicts: list[Verdict]
    opposing: list[Signal]
    """Strong signals of the other polarity on its axis, whatever their topic."""
    former: list[Remains] = field(default_factory=list)
    """What is left under ids that it had before, oldest first."""
    shares_id: bool = False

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
        return self.cluster.text

    @cached_property
    def sessions(self) -> int:
        return len({member.session for member in self.cluster.members})

    @cached_property
    def contradictions(self) -> int:
        return len(self.opposing) + sum(verdict.is_violation for verdict in self.verdicts)

    @property
    def is_contested(self) -> bool:
        return self.contradictions >= CONTRADICTION_LIMIT

    @cached_property
    def is_blocked(self) -> bool:
        return rule_files.blocks(self.own.marker, self.cluster.members)

    @property
    def has_slugged_file(self) -> bool:
        return any(file.has_slug for file in self.own.files)

    @property
    def all_files(self) -> list[RuleFile]:
        return [file for remains in (self.own, *reversed(self.former)) for file in remains.files]

    @cached_property
    def host_status(self) -> str:
        if self.family is PREFERENCE:
            return self.own.row_status
        return CONFIRMED if self.own.files else DEMOTED if self.is_blocked else CANDIDATE

    @property
    def status(self) -> str:
        """A dismissal shows only while the host still honours it."""
        holds = self.own.chosen_status == PRUNED and self.host_status == DEMOTED and not self.own.files
        return PRUNED if holds else self.host_status

    @property
    def in_force(self) -> bool:
        return self.host_status in IN_FORCE or bool(self.all_files)


@dataclass(eq=False)
class Orphan:
    """A rule file whose id is no current item's, or one such that was dismissed here."""

    file: RuleFile
    choice: Mark | None
    is_removed: bool = False
    successor: Rule | None = None
    kind = ORPHAN

    @property
    def id(self) -> str:
        return self.file.stem

    @property
    def text(self) -> str:
        return self.file.text or self.file.path

    @property
    def status(self) -> str:
        return PRUNED if self.is_removed else "active"


Item = Rule | Orphan | Plain


def lifetime(item: Item) -> tuple[int, int]:
    """When an item was first and last seen."""
    if isinstance(item, Rule):
        times = [member.at for member in item.cluster.members if member.nanoseconds != events.UNREADABLE_TIME]
        return min(times, default=NO_TIME), max(times, default=NO_TIME)
    at = item.at if isinstance(item, Plain) else item.file.confirmed_at or NO_TIME
    return at, at


class Assembly:
    """`rules`, `orphans` and what is wrong with them, for one reading of the folder."""

    def __init__(self, contents: Contents, choices: Mapping[str, Mark]) -> None:
        self.contents = contents
        self._choices = choices
        self.files = rule_files.parse_all(contents.files)
        self._files_of: defaultdict[tuple[Family, str], list[RuleFile]] = defaultdict(list)
        for file in sorted(self.files, key=lambda file: not file.has_slug):
            self._files_of[file.family, file.id].append(file)
        self.rules = self._make_rules()
        current = {(rule.family, rule.id) for rule in self.rules}
        self.orphans = [
            Orphan(file, choices.get(file.path)) for file in self.files if (file.family, file.id) not in current
        ]
        self._link_former_ids({rule.id for rule in self.rules})
        self.orphans += [
            Orphan(rule_files.parse(path, choice.data["files"][path]), choice, is_removed=True)
            for path, choice in choices.items()
            if "/" in path and path not in contents.files
        ]
        self.stall = self._find_stall()

    def _remains(self, family: Family, item_id: str) -> Remains:
        row = self.contents.rows.get(item_id) if family is PREFERENCE else None
        marker = self.contents.files.get(rule_files.marker_path(item_id)) if family is LESSON else None
        return Remains(
            item_id, row, tuple(self._files_of.get((family, item_id), ())), marker, self._choices.get(item_id)
        )

    def _make_rules(self) -> list[Rule]:
        verdicts: defaultdict[tuple[str, str], list[Verdict]] = defaultdict(list)
        for verdict in self.contents.verdicts:
            verdicts[verdict.rule_kind, verdict.rule_id].append(verdict)
        strong: defaultdict[tuple[Family, str, int], list[Signal]] = defaultdict(list)
        for cluster in self.contents.clusters:
            strong[cluster.family, cluster.axis, cluster.polarity] += [
                member for member in cluster.members if member.strength >= CONTRADICTION_STRENGTH
            ]
        in_use = self.contents.rows.keys() | {file.id for file in self.files}
        rules = []
        for cluster in self.contents.clusters:
            family, (item_id, scope) = cluster.family, cluster.identity(in_use)
            opposing = strong[family, cluster.axis, -cluster.polarity]
            judged = verdicts[family.adherence_kind, item_id]
            rules.append(Rule(cluster, scope, self._remains(family, item_id), judged, opposing))
        uses = Counter(rule.id for rule in rules)
        for rule in rules:
            rule.shares_id = uses[rule.id] > 1
        return rules

    def _link_former_ids(self, current: set[str]) -> None:
        markers = (path.partition("/")[2].removesuffix(rule_files.MARKER_SUFFIX) for path in self.contents.files)
        stored = {*self.contents.rows, *self._choices, *markers, *(file.id for file in self.files)}
        strays = {name for name in stored - current if name.startswith(("prefcand_", "lesson_")) and "." not in name}
        for rule in self.rules if strays else ():
            for former in rule.cluster.ids_over_time():
                if former in strays:
                    strays.remove(former)
                    rule.former.append(self._remains(rule.family, former))
        # Once members have left the scan, the old id cannot be worked out; its wording may still be there.
        said = {(rule.family, member.text): rule for rule in reversed(self.rules) for member in rule.cluster.members}
        for former in sorted(strays):
            family = LESSON if former.startswith("lesson_") else PREFERENCE
            remains = self._remains(family, former)
            if heir := next(filter(None, (said.get((family, text)) for text in _wordings(remains))), None):
                heir.former.insert(0, remains)
        heirs = {file.path: rule for rule in self.rules for remains in rule.former for file in remains.files}
        for orphan in self.orphans:
            orphan.successor = heirs.get(orphan.file.path)

    def _find_stall(self) -> str:
        """Why the host's rebuild fails at every start, if it does."""
        for rule in self.rules:
            if rule.family is PREFERENCE and rule.shares_id:
                cause = f"two preferences have the same id, {rule.id}"
            elif rule.family is PREFERENCE and rule.cluster.members[-1].nanoseconds == events.UNREADABLE_TIME:
                cause = f"the last signal of “{one_line(rule.text, 60)}” has an unreadable time"
            else:
                continue
            return f"memcode promotes and demotes no preference while {cause}: its rebuild fails at every start."
        return ""

    def problems(self) -> list[str]:
        unloaded = [file for file in self.files if not file.text]
        skipped = [f"memcode does not load {file.path}: {rule_files.why_skipped(file)}." for file in unloaded]
        misread = [
            f"memcode reads all of {file.path} as its title: its lines end in carriage returns alone."
            for file in self.files
            if file.text and file.is_one_long_line
        ]
        return [*filter(None, [self.stall]), *self.contents.problems, *skipped, *misread]


def _wordings(remains: Remains) -> list[str]:
    texts = [file.text for file in remains.files]
    if remains.choice:
        texts.append(remains.choice.data["text"])
    if remains.row:
        saved = events.parse_object('{"all": ' + str(remains.row.get("evidence_json")) + "}")
        references = saved[0][1] if saved and isinstance(saved[0][1], list) else []
        found = (events.read_keys(it, ["text"]) for it in references if isinstance(it, events.Pairs))
        texts += [str(remains.row.get("text")), *(values["text"] for values in found if values)]
    return texts
