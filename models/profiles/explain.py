"""Explains an item: its strength with the formula's terms filled in, what is due for it, and its evidence."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ebbscope.models.core.detail import Evidence, EvidenceGroup, Line, Section
from ebbscope.models.core.instants import NEVER, NO_TIME, iso_or_none
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import date, date_and_time, number, with_capital
from ebbscope.models.formats.common.edit_action import EDIT
from ebbscope.models.formats.common.explainer import Explainer

from .calculation import Constant, Formula, Kind, Symbol
from .cells import evidence_entries, instants_of, numbers_of
from .curve import can_take, curve_of
from .formulas import filled_in
from .profile import CREATED, SEEN, STRENGTH, ActionSpec, Column, Profile
from .source import MAX_EVIDENCE


def _as_words(value: float, kind: Kind) -> str:
    if not math.isfinite(value):
        return "missing"
    if kind == "time":
        return date_and_time(int(value))
    if kind == "truth":
        return "yes" if value else "no"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _typeset(formula: str) -> str:
    return formula.replace(" ** ", "^").replace(" * ", " \u00d7 ")


def column_value(snapshot: Snapshot, column: Column, row: int) -> Any:
    """One of an item's values, as `--json` prints it."""
    if column.is_words:
        word = snapshot.stored.words[column.key][row]
        return list(filter(None, word.split("\n"))) if column.form == "list" else word or None
    value = float(snapshot.stored.numbers[column.key][row])
    if math.isnan(value):
        return None
    if column.is_time:
        return iso_or_none(int(value))
    return bool(value) if column.form == "flag" else int(value) if column.form == "count" and value % 1 == 0 else value


class ProfileExplainer(Explainer):
    """Explains an item in the terms that its profile names."""

    def set_up(self) -> None:
        self._curve = curve_of(self.snapshot)
        self._profile: Profile = self._curve.profile
        self.agent = self._profile.agent
        self.created_label = next((column.title for column in self._profile.columns if column.key == CREATED), "")

    def facts(self) -> Mapping[str, Any]:
        facts = {column.name: column_value(self.snapshot, column, self.item.row) for column in self._profile.fields}
        return facts | {"text": self.item.text} if EDIT in self._profile.actions else facts

    def _value(self, key: str) -> float:
        return float(self._curve.evaluator.values(key, self.rows, self.state.at)[0])

    def _symbol_value(self, symbol: Symbol) -> str | None:
        if symbol.kind == "word":
            return f"“{self.snapshot.stored.words[symbol.key][self.item.row]}”"
        if symbol.kind in ("list", "time"):
            return None
        text = _as_words(value := self._value(symbol.key), symbol.kind)
        return f"({text})" if value < 0 else text

    def _constant_value(self, symbol: Symbol) -> str | None:
        term = self._profile.calculation.terms.get(symbol.key)
        return self._symbol_value(symbol) if term and isinstance(term.value, Constant) else None

    def _worked_out(self, key: str, formula: Formula) -> str:
        """Shows the result, the formula, and the formula with its values, leaving out any that repeats another."""
        branch, value = self._curve.evaluator.branch_taken(formula, self.item.row, self.state.at), self._value(key)
        text, result = branch.text if branch else formula.text, _as_words(value, formula.kind)
        filled = filled_in(text, formula.names, self._symbol_value)
        if formula.kind == "truth":
            return _typeset(f"yes, because {text}") if value and math.isfinite(value) else result
        if not formula.uses & {symbol.key for symbol in formula.names.values()} and not branch:  # looked up by a word
            return f"{result}, {filled}" if filled != text else result
        steps = dict.fromkeys(step for step in (text, filled) if step not in (result, "null"))
        because = f", because {branch.condition}" if branch and branch.condition else ""
        return _typeset(" = ".join((result, *steps)) + because)

    def why(self) -> Iterator[Section]:
        calculation, curve = self._profile.calculation, self._profile.curve
        if curve is None:
            return
        if math.isnan(self.strength) and self.state.is_replay:
            yield Section(curve.title, (Line("The store does not record the item's strength at this time."),))
            return
        needed = calculation.needed_for(STRENGTH)
        lines = [
            Line(self._worked_out(key, term.value), label=term.title)
            for key, term in reversed(calculation.terms.items())
            if key in needed and isinstance(term.value, Formula)
        ]
        title = (
            f"Why it has no {lines[0].label.lower()}" if math.isnan(self.strength) else f"Why {number(self.strength)}"
        )
        if curve.is_estimate:
            lines.insert(0, Line(f"An estimate: {self._profile.agent} is not known to have this curve.", "warn"))
        yield Section(title, tuple(lines), is_technical=True)

    def _rules(self) -> list[ActionSpec]:
        """The actions that can become due for this item."""
        specs = self._profile.actions.items()
        return [
            spec
            for name, spec in specs
            if spec.due and name != "decay" and can_take(self.snapshot, name)[self.item.row]
        ]

    def _coming(self) -> list[str]:
        """A clause for each action that becomes due, the soonest first."""
        at, rules = self.state.at, (spec for spec in self._rules() if not spec.needs_threshold)
        times = [(int(self._curve.due_from(self.snapshot, spec, self.rows, at)[0]), spec) for spec in rules]
        return [self._when_due(spec, when) for when, spec in sorted(times, key=lambda pair: pair[0]) if when < NEVER]

    def _when_due(self, spec: ActionSpec, when: int) -> str:
        verb = "deleted" if spec.deletes else spec.action.name.removesuffix("e") + "ed"
        how = spec.action.when_agent_does_it
        who = f"which {self.agent} does {how}" if how else "which happens only if you apply it"
        if when <= self.state.at:
            return f"it is due to be {verb}, {who}"
        return f"if nothing changes, it becomes due to be {verb} on {date(when)}, {who}"

    def noun(self) -> str:
        return "item"

    def outlook(self) -> str:
        if self.item.is_copy:
            return f"it was deleted on {date(self.item.data.mark.at)}, and Restore puts back Ebbscope's copy"
        if coming := self._coming():
            return coming[0]
        if self.is_pruned and "restore" in self._profile.actions:
            return super().outlook()
        if any(spec.needs_threshold for spec in self._rules()):
            return "its strength is only an estimate, so it is not due unless you set a threshold"
        return "Ebbscope knows of nothing that is due to happen to it"

    def what_happens_next(self) -> Iterator[Line]:
        return (Line(f"{with_capital(clause)}.") for clause in self._coming()[1:])

    def more(self) -> Iterator[Section]:
        lines = []
        for spec in () if self.state.is_replay else self._rules():
            if spec.due and not spec.needs_threshold:
                rule = self._profile.calculation.terms[spec.due].value
                assert isinstance(rule, Formula)
                condition = _typeset(filled_in(rule.text, rule.names, self._constant_value))
                lines.append(Line(condition, label=f"{spec.action.name.capitalize()} if"))
        yield Section("When actions are due", tuple(lines), is_technical=True)

    def about(self) -> Iterator[Line]:
        stored, row = self.snapshot.stored, self.item.row
        for column in self._profile.columns:
            if column.key != SEEN and column not in self._profile.fields:
                continue
            if column.is_words:
                if text := stored.words[column.key][row]:
                    yield Line(text.replace("\n", ", "), label=column.title)
            elif not math.isnan(value := float(stored.numbers[column.key][row])):
                kind: Kind = "time" if column.is_time else "truth" if column.form == "flag" else "number"
                yield Line(_as_words(value, kind), label=column.title)

    def evidence_groups(self) -> Iterator[EvidenceGroup]:
        queries = self.snapshot.stored.source.evidence
        found = self.snapshot.stored.fetch(self.rows, [query.entries for query in queries]) if queries else ()
        for _, _, answers in found:
            for place, (query, answer) in enumerate(zip(queries, answers, strict=True)):
                pairs, column = evidence_entries(answer), query.source.at
                raw_times = [at for _, at in pairs]
                times = instants_of(numbers_of(column, raw_times)[0]).tolist() if column else [NO_TIME] * len(pairs)
                entries = [
                    Evidence(
                        text, {"text": text, "ts": iso_or_none(at)}, at, "" if at == NO_TIME else date_and_time(at)
                    )
                    for (text, _), at in zip(pairs, times, strict=True)
                ]
                entries.sort(key=lambda entry: -entry.at)
                note = f"Only the latest {MAX_EVIDENCE:,} are shown." if len(entries) == MAX_EVIDENCE else ""
                key = f"evidence_{place + 1}" if place else "evidence"
                yield EvidenceGroup(key, query.source.title, tuple(entries), note)
