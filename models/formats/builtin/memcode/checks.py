"""The checks for what can go wrong in a memcode store without memcode reporting it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding, Fix, Severity
from ebbscope.models.core.plan import Intent, OptionValue
from ebbscope.models.core.wording import counted, one_line
from ebbscope.models.formats.common.checks import Checks, check

from . import constants, rule_files
from .assembly import Assembly
from .constants import CANDIDATE, DEMOTED, IN_FORCE, PREFERENCE
from .items import MemcodeItem, Orphan, Rule
from .next_start import NextStart
from .reworded_rules import is_reworded

_REBUILD_FAILS = "memcode fails to rebuild its preferences at every start, so it cannot promote or demote any."


def _named(items: Sequence[MemcodeItem], noun: str = "rule") -> str:
    return f"“{one_line(items[0].text, 60)}”" if len(items) == 1 else counted(len(items), noun)


class MemcodeChecks(Checks):
    """Most of these look for a status, a row and a rule file that no longer agree."""

    @property
    def _assembly(self) -> Assembly:
        assembly: Assembly = self.snapshot.extra
        return assembly

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {id(item): row for row, item in enumerate(self._assembly.items)}

    @cached_property
    def _start(self) -> NextStart:
        return NextStart(self._assembly, self.state.strength.tolist())

    def _keys(self, items: Sequence[MemcodeItem]) -> Ints:
        return self.snapshot.keys[[self._rows[id(item)] for item in items]]

    def _fix(self, title: str, action: str, items: Sequence[MemcodeItem], **options: OptionValue) -> Fix:
        # Promoting a contested rule pins it, and so takes its side against the signals that contradict it.
        takes_sides = action == "promote" and any(isinstance(item, Rule) and item.is_contested for item in items)
        only_alone = "It would pin a contradicted rule." if takes_sides else ""
        return Fix(title, (Intent(action, self._keys(items), options),), only_alone=only_alone)

    def _about_rules(
        self,
        applies: Callable[[Rule], object],
        title: str,
        why: str,
        fix: tuple[str, str] | None,
        severity: Severity = "warn",
    ) -> Iterator[Finding]:
        """One finding for all the rules that it applies to. `fix` is a title and an action."""
        if found := list(filter(applies, self._assembly.rules)):
            remedy = self._fix(*fix, found) if fix else None
            yield Finding("", f"{title}: {_named(found)}", why, self._keys(found), severity, remedy)

    @check("colliding-ids")
    def colliding_ids(self) -> Iterator[Finding]:
        by_id: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in self._assembly.rules:
            if rule.shares_id and rule.family is PREFERENCE:
                by_id[rule.id].append(rule)
        for shared_id, rules in by_id.items():
            title = f"{len(rules)} preferences have the same id, {shared_id}"
            why = f"{_REBUILD_FAILS} It makes an id from only the ASCII words of a text, and these have the same ones."
            fix = self._fix("Hide all but the latest from memcode", "sideline", rules[:-1])
            yield Finding("", title, why, self._keys(rules), "danger", fix)

    @check("unreadable-time")
    def unreadable_time(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.family is PREFERENCE and not rule.shares_id and rule.undated_last_signals,
            "The last signal has an unreadable time",
            f"{_REBUILD_FAILS} Such a signal adds no weight.",
            ("Hide those signals from memcode", "sideline"),
            "danger",
        )

    @check("unreadable-row")
    def unreadable_rows(self) -> Iterator[Finding]:
        if ids := self._assembly.contents.unreadable_rows:
            title = f"There is text where a number belongs in {counted(len(ids), 'row')} of {constants.CANDIDATES}"
            why = "At its next start memcode forgets the status of every preference, so demoted rules can return."
            keys = self._keys([rule for rule in self._assembly.rules if rule.id in ids])
            yield Finding("", title, why, keys, "danger", Fix("Rewrite the rows", (Intent("relink", None),)))

    @check("orphan-rule-file")
    def orphans(self) -> Iterator[Finding]:
        return (self._orphan(orphan) for orphan in self._assembly.orphans if orphan.file.text and not orphan.is_removed)

    def _orphan(self, orphan: Orphan) -> Finding:
        successor, file = orphan.successor, orphan.file
        fix = self._fix("Remove the file", "prune", [orphan])
        if successor is None:
            cause = "It was written by hand, or its signals are older than any that memcode still reads."
        elif successor.lost_decision and file in successor.lost_decision.files:
            cause = (
                f"A signal with a new word changed its id to {successor.id}, which memcode treats as a new candidate."
            )
            fix = self._fix("Relink it", "relink", [successor])
        elif successor.own.files:
            cause = f"Its id changed to {successor.id}, which has a file too, so the agent may read the rule twice."
            if successor.text == successor.cluster.text and is_reworded(file, successor.cluster):
                reword = Intent("edit", self._keys([successor]), {"text": file.text})
                fix = Fix("Keep its wording, and remove the file", (reword, *fix.intents))
        else:
            cause = f"Its id changed to {successor.id}, which is {successor.status}."
        why = f"{cause} No current item has the id of {file.path}, so memcode will never demote it."
        keys = self._keys([orphan, successor] if successor else [orphan])
        return Finding("", f"Orphan rule file: {_named([orphan])}", why, keys, "warn" if successor else "info", fix)

    @check("drifted-id")
    def lost_statuses(self) -> Iterator[Finding]:
        def is_lost(rule: Rule) -> bool:
            old = rule.lost_decision  # A file under a former id is reported as an orphan instead.
            return old is not None and (old is rule.own or not old.files) and old.inherited_status != CANDIDATE

        why = "A new word changed the id, or its row is gone. memcode sees a new candidate, and can promote it at once."
        return self._about_rules(is_lost, "memcode has lost a status", why, ("Relink", "relink"))

    @check("pin-unprotected")
    def unprotected_pins(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.needs_protection,
            "Pinned, but memcode can still demote",
            "memcode promoted it after you pinned it, or under a new id.",
            ("Protect from demotion", "relink"),
        )

    @check("foreign-path")
    def foreign_paths(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.own.recorded_path in self._assembly.contents.foreign_paths,
            "memcode looks for the rule file in another project",
            "This project was moved or copied. A demotion by memcode would leave the rule in this prompt, and delete "
            "the file in the original project.",
            ("Point it at this project", "relink"),
        )

    @check("scope-tie")
    def scope_ties(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.cluster.has_scope_tie and rule.own.holds_a_decision,
            "The id can change at any start",
            "The id depends on the scope. Its signals are split evenly between scopes, so memcode picks one at random, "
            "and loses the status if it picks another. Relink brings it back. One more signal ends the tie.",
            None,
            "info",
        )

    @check("unreadable-rule-file")
    def unreadable_files(self) -> Iterator[Finding]:
        owners: list[tuple[MemcodeItem, rule_files.RuleFile]] = [
            (orphan, file) for orphan in self._assembly.orphans for file in orphan.all_files
        ]
        owners += [(rule, file) for rule in self._assembly.rules for file in rule.own.files]
        for item, file in owners:
            if not file.text or file.is_one_long_line:
                title = f"memcode cannot read {one_line(file.path, 80)}"
                why = f"The agent does not get this rule: {rule_files.why_not_loaded(file)}."
                yield Finding("", title, why, self._keys([item]), subject=file.path)

    @check("missing-rule-file")
    def missing_files(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.memcode_status in IN_FORCE and not rule.all_files and rule not in self._start.demoted,
            "Confirmed, but without a rule file",
            "Only rule files reach the prompt, and memcode never writes a missing one again. Promote writes it.",
            ("Write the file", "promote"),
        )

    @check("demoted-with-file")
    def demoted_with_file(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.memcode_status == DEMOTED and rule.own.files,
            "Demoted, but still loaded",
            "memcode loads a rule file whatever the status of its rule.",
            ("Remove the file", "demote"),
        )

    @check("file-without-status")
    def files_without_status(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule.memcode_status == CANDIDATE and rule.own.files and not rule.lost_decision,
            "Loaded, but not confirmed",
            "memcode has no record of promoting it, so it cannot demote it. "
            f"{constants.DATABASE_FILE} may have been lost.",
            ("Confirm", "promote"),
        )

    @check("short-lived-promotion")
    def short_lived_promotions(self) -> Iterator[Finding]:
        return self._about_rules(
            lambda rule: rule in self._start.promoted and rule.is_contested,
            "Will be a rule for one session only",
            "memcode promotes it at its next start. It is contradicted already, so memcode demotes it permanently at "
            "the start after that. Promoting it here pins it, which prevents the demotion.",
            ("Promote and pin", "promote"),
            "info",
        )

    @check("outside-the-prompt")
    def outside_the_prompt(self) -> Iterator[Finding]:
        """Finds the rules that are in neither today's prompt nor the next."""
        files = self._assembly.files
        loaded = {file.id for file in (*rule_files.prompt(files), *rule_files.prompt(self._start.files))}
        readable = [rule for rule in self._assembly.rules if any(file.text for file in rule.own.files)]
        for family in constants.FAMILIES:
            ranked = [rule for rule in readable if rule.family is family]
            outside = [rule for rule in ranked if rule.id not in loaded and rule not in self._start.demoted]
            if not outside:
                continue
            why = (
                f"memcode loads only the {constants.PROMPT_LIMIT} {family.kind}s with the highest file weight: the "
                "weight that was written into the rule file at promotion. Demote another rule, or promote this one "
                "with a file weight that reaches the prompt."
            )
            today = {rule.id: round(float(self.state.strength[self._rows[id(rule)]]), 2) for rule in ranked}
            reranked = [file._replace(weight=today.get(file.id, file.weight)) for file in files]
            helps = {file.id for file in rule_files.prompt(reranked)} & {rule.id for rule in outside}
            fix = self._fix("Rank by today's weights", "decay", ranked, rerank=True) if helps else None
            title = f"In force, but never in the prompt: {_named(outside, family.kind)}"
            yield Finding("", title, why, self._keys(outside), "info", fix)
