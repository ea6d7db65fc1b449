"""What the inspector says about an entry: its strength, its promotion score and gates, and its recalls."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ebbscope.models.core.arrays import Floats, Ints
from ebbscope.models.core.detail import Evidence, EvidenceGroup, Line, Section, gate
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import NEVER, NO_TIME, from_iso, iso_or_none
from ebbscope.models.core.wording import beside, counted, date, number, relative, utc_date
from ebbscope.models.curves.crossing import falls_below
from ebbscope.models.formats.common.text_files.explain import EntryExplainer

from . import recall_log
from .constants import HALF_LIFE_DAYS, MEMORY_FILE, MIN_SEARCH_SCORE
from .items import Memory, date_of
from .promotion import Sweep
from .recall_log import LogEntry, best_of, log_path
from .settings import object_at
from .turns import source_of_write
from .workspace import Workspace

_MAX_SEARCHES = 200


class MemoryExplainer(EntryExplainer):
    """Explains an entry of MEMORY.md, USER.md or a note."""

    agent = "OpenClaw"
    created_label = "Dated"

    def set_up(self) -> None:
        self.workspace: Workspace = self.snapshot.extra
        self.gates = self.workspace.dreaming.gates
        self.memory: Memory | None = None if self.item.is_copy else self.item.data.data
        self.best = best_of(self.memory.log if self.memory else (), self.state.at, self.gates)

    def why(self) -> Iterable[Section]:
        if memory := self.memory:
            yield Section("Strength in search", tuple(self._strength(memory)), is_technical=True)
            if self.best and not self.state.is_replay:
                yield Section("Conditions for promotion", tuple(self._gates(self.best)))
            yield Section("Trust", tuple(self._trust(memory.name)))

    def _strength(self, memory: Memory) -> Iterator[Line]:
        if (day := date_of(memory.name)) is None:
            yield Line("Its file has no date in its name, so it does not fade.")
        else:
            since = "the file's last change, as its name has an impossible date" if day == NO_TIME else utc_date(day)
            yield Line(
                f"Search multiplies its score by {number(self.strength)}. That factor halves every {HALF_LIFE_DAYS} "
                f"days from {since}, and a recall does not refresh it."
            )
        if self.strength < MIN_SEARCH_SCORE:
            yield Line(f"Search drops scores below {MIN_SEARCH_SCORE}, so it now drops even a perfect match.", "warn")
        if importance := memory.importance:
            yield Line(f"Its importance of {importance} multiplies its score by {0.75 + 0.05 * importance:.2f}.")

    def _gates(self, entry: LogEntry) -> Iterator[Line]:
        at, gates = self.state.at, self.gates
        passes, score = entry.passes(at, gates), beside(entry.score(at, gates), gates.min_score)
        last = "at an unknown time" if entry.last_recalled == NO_TIME else relative(entry.last_recalled, at)
        yield gate(passes["score"], f"Its score is {score}, and it needs {gates.min_score:g}.")
        yield gate(passes["signals"], f"It has {counted(entry.signals, 'signal')}, and needs {gates.min_signals:g}.")
        queries = counted(entry.queries, "query", "different queries")
        yield gate(passes["queries"], f"It was found by {queries}, and needs {gates.min_queries:g}.")
        yield gate(passes["age"], f"It was last recalled {last}, and the limit is {gates.max_age_days:g} days.")
        if not passes["origin"]:
            yield gate(False, f"Its origin is “{entry.origin}”, from which OpenClaw never promotes.")
        if not passes["dated"]:
            yield gate(False, "Only notes with a date in their name are promoted.")
        if not passes["new"]:
            yield gate(False, f"It was promoted on {date(from_iso(entry.promoted_at))}, and that happens only once.")
        if others := len(self.workspace.members[entry]) - 1:
            yield Line(f"Search found it together with {counted(others, 'other item')}, so they share these figures.")

    def _trust(self, name: str) -> Iterator[Line]:
        if self.workspace.is_untrusted(name):
            yield Line(f"OpenClaw distrusts {name}, so it neither loads it nor promotes from it.", "warn")
        elif self.workspace.has_stale_hash(name):
            yield Line(f"{name} has changed since the agent wrote it, so its next write makes it untrusted.", "warn")

    def noun(self) -> str:
        return "note" if self.memory and self.memory.is_note else super().noun()

    def visibility(self) -> str:
        if self.is_pruned or not (self.memory and self.memory.is_note):
            return super().visibility()
        if self.strength < MIN_SEARCH_SCORE:
            return "is not in OpenClaw's prompt, and has faded too far for a search to find it"
        return "is not in OpenClaw's prompt, but a search can find it"

    @cached_property
    def _sweep(self) -> Sweep:
        return Sweep(self.workspace, self.state.at)

    def outlook(self) -> str:
        memory, entry = self.memory, self.best
        if memory is None:
            return super().outlook()
        if entry and entry.is_due(self.state.at, self.gates):
            if entry in self._sweep.refusals:
                return "it is due for promotion, but OpenClaw will not promote it"
            if entry in self._sweep.waiting:
                return f"it is due for promotion, but a sweep takes only the best {self.workspace.dreaming.limit}"
            return f"the next nightly sweep will copy it to {MEMORY_FILE}"
        if (section := memory.promoted_section) and section in self._sweep.dropped_sections:
            return "the next nightly sweep will drop it to make room, unless you pin it"
        if self.prompt_mark == "cut":
            return "that changes only when it moves up or its file gets shorter"
        if section:
            return f"OpenClaw may drop it once {MEMORY_FILE} is full, unless you pin it"
        if not memory.is_note or date_of(memory.name) is None:
            return super().outlook()
        if entry and entry.promoted_at:
            copy = "has a copy" if self.workspace.has_copy(memory) else "no longer has a copy"
            return f"it was promoted, and {copy} in {MEMORY_FILE}"
        until = int(falls_below(MIN_SEARCH_SCORE, self._strength_at, np.array([self.state.at]))[0])
        if self.strength >= MIN_SEARCH_SCORE and until < NEVER:
            return f"it fades out of searches by {date(until)}, and only more recalls can get it promoted"
        return "OpenClaw never deletes it for its age"

    def _strength_at(self, at: Ints) -> Floats:
        return self.snapshot.curve.strength(self.snapshot, self.rows, at)

    def what_happens_next(self) -> Iterable[Line]:
        is_due = self.best and self.best.is_due(self.state.at, self.gates)
        if self.best and is_due and (refusal := self._sweep.refusals.get(self.best)):
            yield Line(refusal, "warn")

    def more(self) -> Iterable[Section]:
        if self.best and not self.state.is_replay:
            terms = self.best.terms(self.state.at, self.gates)
            lines = (Line(f"{term.weight * term.value:.3f} of {term.weight:.2f}", label=term.name) for term in terms)
            yield Section("Parts of the promotion score", tuple(lines), is_technical=True)

    def _entries(self, memory: Memory) -> list[LogEntry]:
        """A promoted copy has the evidence of its note."""
        return [self.workspace.log[memory.marker_key]] if memory.marker_key in self.workspace.log else memory.log

    def evidence_groups(self) -> Iterable[EvidenceGroup]:
        if (memory := self.memory) is None:
            return ()
        entries, note = self._entries(memory), ""
        try:
            searches = sorted(self._searches(entries), key=lambda search: search.at) if entries else []
        except EbbscopeError as error:
            searches, note = [], str(error)
        if len(searches) > _MAX_SEARCHES:
            note = f"These are the latest {_MAX_SEARCHES} of {len(searches):,} searches."
        elif not entries:
            note = "The recall log has nothing about it. OpenClaw logs only what search finds in dated notes."
        found = [*self._last_write(memory), *searches[-_MAX_SEARCHES:], *map(_of_log_entry, entries)]
        shown = tuple(each for each in found if not self.state.is_replay or each.at <= self.state.at)
        git_history = (replace(group, key="git_history") for group in super().evidence_groups() if group.entries)
        return EvidenceGroup("evidence", "Evidence", shown, note), *git_history

    def _last_write(self, memory: Memory) -> Iterator[Evidence]:
        if trust := self.workspace.trust.get(memory.name):
            record = {"type": "write", "at": iso_or_none(trust.at), "session": trust.session, "file": memory.name}
            text = f"The agent last wrote {memory.name}. OpenClaw does not record which lines."
            yield Evidence(
                text,
                record,
                trust.at,
                f"Written on {date(trust.at)}",
                (f"session {trust.session}",) if trust.session else (),
                source=source_of_write(self.reader.file_backend.state_folder, trust.session, trust.at, memory.name),
            )

    def _searches(self, entries: list[LogEntry]) -> Iterator[Evidence]:
        places = {(entry.path, entry.first_line, entry.last_line) for entry in entries}
        for event in self.workspace.stored_log.events():
            if event.get("type") != "memory.recall.recorded" or not isinstance(event.get("results"), list):
                continue
            for result in map(object_at, event["results"]):
                first, last, score = (recall_log.number(result.get(key)) for key in ("startLine", "endLine", "score"))
                if (log_path(result.get("path")), first, last) in places:
                    yield _of_search(event, score if score >= 0 else 0.0)
                    break

    def facts(self) -> Mapping[str, Any]:
        memory = self.memory
        keys = [entry.key for entry in self._entries(memory)] if memory else []
        return {**super().facts(), "comments": self.item.data.fields["comments"], "log_keys": keys}


def _of_search(event: Mapping[str, Any], score: float) -> Evidence:
    at, query = from_iso(event.get("timestamp")), str(event.get("query", ""))
    is_scan = query.startswith("__dreaming")
    record = {"type": "scan" if is_scan else "recall", "at": iso_or_none(at), "query": query, "score": score}
    text, event_name = ("OpenClaw read the note by itself.", "Nightly scan") if is_scan else (query, "Found by search")
    return Evidence(text, record, at, f"{event_name} on {date(at)}", (f"score {score:.2f}",))


def _of_log_entry(entry: LogEntry) -> Evidence:
    counts = {"signals": entry.signals, "recalls": entry.recalls, "queries": entry.queries}
    record = {"type": "log entry", "at": iso_or_none(entry.last_recalled), "key": entry.key, "snippet": entry.snippet}
    captions = counted(entry.signals, "signal"), f"on {counted(len(entry.days), 'day')}"
    headline = f"Log entry since {date(from_iso(entry.values.get('firstRecalledAt')))}"
    return Evidence(entry.snippet, record | counts, entry.last_recalled, headline, captions)
