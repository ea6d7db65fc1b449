"""Reads the compared stores as one, and has each of them plan the changes to its own items."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.detail import Detail, Line, Section
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.ids import Name
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.plan import Intent, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import IN_PROMPT, Prompt, who_loads
from ebbscope.models.core.prompt_effects import PromptsWithTexts
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.core.spread_plans import parts_of, seen_from, spread
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.other_fields import other_fields_of
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.interface import Request, WholeRows
from ebbscope.models.formats.common.records import Extra, Record, RecordReader
from ebbscope.models.formats.common.store import Column, Problem
from ebbscope.models.local_data.marks import Marks

from . import findings
from .members import Member, by_member, merged_prompts, origin_at, place_of, records_of, translated

MAX_ITEMS = 50_000
"""Of one store. A comparison holds all texts in memory."""


class Comparison(RecordReader):
    """Its snapshot's `extra` has the snapshot of each member that could be read."""

    columns: Mapping[str, Column] = {
        "file": Column("File", in_table=True, is_place=True),
        "loaded_by": Column("Loaded by", in_table=True, facet="Loaded by", is_place=True),
        "store": Column("Store", in_table=True, facet="Stores", is_place=True),
        IN_PROMPT: Column("In prompt", "flag"),
        "line": Column("Line", "count"),
        "section": Column("Section", is_place=True),
    }
    reads_marks = False
    may_be_rewritten = True
    why_no_backup = "This is a comparison of several stores. Back up each of them by its own path."

    def __init__(self, root: Path, marks: Marks, members: Sequence[Member], problems: Sequence[str]) -> None:
        super().__init__(root, marks)
        self.backends = {}
        self.project = root
        self.members = members
        self.member_addresses = [member.session.address for member in members]
        self.rules = next((member for member in members if member.session.format.holds_rules), None)
        self._problems = problems

    def token(self) -> Hashable:
        return tuple(map(_token_of, self.members))

    def watched_folders(self) -> Sequence[Path]:
        folders = (folder for member in self.members for folder in member.session.store.watched_folders())
        return list(dict.fromkeys(folders))

    def _snapshots(self, now: int, progress: Progress, problems: list[str]) -> Iterator[tuple[Member, Snapshot]]:
        for member in self.members:
            title = member.session.title
            try:
                snapshot = member.session.snapshot(progress, now)
            except Cancelled:
                raise
            except EbbscopeError as error:
                problems.append(f"{title} is left out. {error}")
                continue
            if len(snapshot) > MAX_ITEMS:
                problems.append(f"{title} is left out, because it has more than {MAX_ITEMS:,} items.")
            else:
                problems += [f"{title}: {problem}" for problem in snapshot.problems]
                yield member, snapshot

    def read(self, now: int, progress: Progress) -> Iterator[Record | Problem | Extra | Prompt]:
        problems = list(self._problems)
        snapshots = dict(self._snapshots(now, progress, problems))
        yield Extra(snapshots)
        yield from map(Problem, problems)
        prompts = {member: own.budget(own.state_at(now)).prompts for member, own in snapshots.items()}
        files = {
            member: {file.path for each in own for file in each.files if file.path} for member, own in prompts.items()
        }
        of_memories = {path for member, own in files.items() if member is not self.rules for path in own}
        for member, snapshot in snapshots.items():
            yield from records_of(member, snapshot, prompts[member], of_memories if member is self.rules else set())
        yield from merged_prompts([prompt for member in self._rules_first(prompts) for prompt in prompts[member]])

    def _rules_first(self, members: Iterable[Member]) -> list[Member]:
        return sorted(members, key=lambda member: member is not self.rules)

    def complete(self, snapshot: Snapshot) -> Snapshot:
        origins = [origin_at(snapshot, row) for row in range(len(snapshot))]
        kept = [NO_TIME if (until := each.snapshot.kept_until) is None else until[each.row] for each in origins]
        lines = (
            Line(f"{counted(int((~own.pruned).sum()), 'item')} in {member.session.address}", label=member.session.title)
            for member, own in snapshot.extra.items()
        )
        return replace(
            snapshot,
            compares_kinds=True,
            pins=np.array([origin.snapshot.pinned[origin.row] for origin in origins], np.bool_),
            kept_until=np.array(kept, np.int64),
            overview=(Section("Compared stores", tuple(lines)),),
            destinations=snapshot.extra[self.rules].destinations if self.rules in snapshot.extra else (),
        )

    def content(self, record: Record) -> str:
        content: str = record.data.content
        return content

    def texts_to_copy(self, snapshot: Snapshot, rows: Ints) -> dict[int, str]:
        texts: dict[int, str] = {}
        for member, own, here in self._own_rows(snapshot, rows):
            found = member.session.store.texts_to_copy(own, np.array(list(here)))
            texts |= {here[row]: text for row, text in found.items()}
        return texts

    def search_text(self, record: Record) -> str:
        return "\n".join(dict.fromkeys((record.text, record.data.content, *record.tags)))

    def _own_rows(self, snapshot: Snapshot, rows: Ints) -> Iterator[tuple[Member, Snapshot, dict[int, int]]]:
        """Each store that has some of these rows, with its snapshot, and the row here for each of its own."""
        for member, keys in by_member(snapshot, rows):
            own = snapshot.extra[member]
            own_rows, here = (
                own.rows_of(np.array(list(keys), np.int64)),
                snapshot.rows_of(np.array(list(keys.values()))),
            )
            yield member, own, dict(zip(own_rows.tolist(), here.tolist(), strict=True))

    def own_whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool = True) -> WholeRows:
        """As each item's own store gives them."""
        for member, own, here in self._own_rows(snapshot, rows):
            found = member.session.store.whole_rows(own, np.array(list(here), np.int64), with_linked_items)
            yield from ((here[row], whole) for row, whole in found)

    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        """Stores have different columns, which must not keep their items apart. They are still searched for secrets."""
        for row, whole in self.own_whole_rows(snapshot, rows, with_linked_items):
            rest = [whole.cells, *whole.history, *(dependent.cells for dependent in whole.dependents)]
            yield row, WholeRow({}, whole.text, history=rest)

    def texts_outside_items(self) -> Iterable[tuple[str, str]]:
        return dict.fromkeys(found for member in self.members for found in member.session.store.texts_outside_items())

    def other_readers(self, snapshot: Snapshot, row: int) -> Iterator[Hashable]:
        origin = origin_at(snapshot, row)
        # A written rule is no copy of a memory, which its agent may drop and which the user's team does not have.
        if origin.member is self.rules or origin.member.is_user_wide or not origin.loads:
            yield origin.member.session.address, origin.scope
        for _, whole in () if origin.loads else self.own_whole_rows(snapshot, np.array([row])):
            yield other_fields_of(whole)

    def detail(self, snapshot: Snapshot, row: int, state: StateAtTime) -> Detail:
        record, (member, own, own_row, _, loads, _) = snapshot.stored[row], origin_at(snapshot, row)
        detail, edit = member.session.store.detail(own, own_row, own.state_at(state.at)), member.session.action(EDIT)
        form = {
            option.name: detail.facts[option.prefill_from]
            for option in (edit.options if edit else ())
            if option.prefill_from in detail.facts
        }
        facts = {**detail.facts, **form, "store_address": member.session.address}
        return replace(detail, id=record.id, tags=(place_of(record), who_loads(loads), *detail.tags), facts=facts)

    def _plan_in(self, snapshot: Snapshot, member: Member, keys: dict[int, int], request: Request) -> Plan:
        session, name = member.session, request.action
        if (action := session.action(name)) is None or action.clock_only:
            records = (snapshot.stored[row] for row in snapshot.rows_found(np.array(list(keys.values()))).tolist())
            skipped = [Skipped(record.id, record.text, f"{session.title} has no {name}.") for record in records]
            return replace(Plan.of(name, request.at, ()), skipped=skipped)
        known = {option.name for option in action.options if not option.only_when_due}
        options = {option: value for option, value in request.options.items() if option in known}
        is_bulk = request.rows is not None and len(request.rows) > 1
        plan = session.plan_intent(Intent(name, np.array(list(keys)), options), request.at, Progress(), is_bulk)
        groups = tuple(group._replace(title=f"{group.title} · {session.title}") for group in plan.groups)
        if member.is_user_wide and len(plan):
            note = f"{session.title} has one memory for all projects, so the change counts for all of them."
            plan = replace(plan, warnings=(*plan.warnings, note))
        return replace(spread(plan, session.address), keys=translated(plan.keys, keys), groups=groups, flags=())

    def plan(self, snapshot: Snapshot, request: Request, progress: Progress) -> Plan:
        if request.rows is None:
            return request.nothing_due()
        plans = []
        for member, keys in by_member(snapshot, request.rows):
            progress.check()
            plans.append(self._plan_in(snapshot, member, keys, request))
        plan = joined(request.action, request.at, plans)
        return replace(plan, groups=tuple(group._replace(action="") for group in plan.groups))

    def prompts_after(self, snapshot: Snapshot, plan: Plan) -> PromptsWithTexts | None:
        parts, after = dict(parts_of(plan)), list[PromptsWithTexts]()
        for member in self._rules_first(snapshot.extra):
            store, own = member.session.store, snapshot.extra[member]
            part = parts.get(address := member.session.address)
            if member is self.rules:  # It also reads the files that projects share.
                part = seen_from(plan, address, {"", *self.member_addresses} - {address}) if plan.is_spread else plan
            changed = store.prompts_after(own, part) if part else None
            after.append(changed or store.prompts_at(own, plan.at))
        holders = {name: each for each in after for prompt in each.prompts for name in prompt.by_item}

        def texts(names: Sequence[Name]) -> list[str]:
            return [holders[name].texts([name])[0] for name in names]

        return PromptsWithTexts(merged_prompts([prompt for each in after for prompt in each.prompts]), texts)

    def finding_codes(self) -> Iterable[str]:
        return dict.fromkeys(code for member in self.members for code in member.session.store.finding_codes())

    def findings(self, snapshot: Snapshot, state: StateAtTime, progress: Progress) -> Iterable[Finding]:
        return findings.of_members(snapshot, state.at, progress)

    def revised(self, snapshot: Snapshot, found: Sequence[Finding]) -> list[Finding]:
        return findings.with_places(snapshot, found, lambda rows: self.own_whole_rows(snapshot, rows))


def _token_of(member: Member) -> Hashable:
    try:
        return member.session.token()
    except EbbscopeError as error:  # The read reports it, and still lists the other stores.
        return str(error)
