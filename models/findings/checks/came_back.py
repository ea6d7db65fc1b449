"""What was pruned or demoted here and has come back, under its own id or a new one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.wording import date
from ebbscope.models.findings.context import Check, CheckContext, rows_in, sentences
from ebbscope.models.findings.journal_summary import Choice, lowered

CODE = "came-back"
_NEW_ID = " under a new id"
_MAY_BE_ANOTHER = "It has the same words as an item that you removed, but its other fields may differ."


class _Return(NamedTuple):
    choice: Choice
    rows: Ints
    how: str
    doubt: str = ""


class _ReturnFinder:
    def __init__(self, context: CheckContext) -> None:
        self._context = context
        past = context.past_choices
        self._choices, self._row_of, self._name_of = past.latest, past.row_of, past.name_of
        self._demoted = context.snapshot.status.matching("demoted")

    def _is_reversed(self, choice: Choice, row: int) -> bool:
        context = self._context
        if not choice.action or not context.live[row] or self._demoted[row]:
            return False
        if "status" in choice.after:
            return True
        was = lowered(choice.before, choice.after)
        if "importance" in was and context.importance is not None:
            return bool(context.importance[row] >= was["importance"])
        return "strength" in was and bool(context.state.strength[row] >= was["strength"])

    def _under_new_ids(self) -> Iterator[tuple[Choice, Ints]]:
        """Finds items with the words of a removed one. If one is older than the choice, the user removed a copy."""
        context, snapshot, corpus = self._context, self._context.snapshot, self._context.corpus
        by_text: dict[int, Choice] = {}
        vanished: dict[tuple[str, bytes], Choice] = {}
        for choice in self._choices:
            if (row := self._row_of.get(choice.name)) is None:
                vanished[choice.name[0], corpus.vocabulary.encode(choice.text)] = choice
            else:
                by_text[int(corpus.text_number[row])] = choice
        same_text: dict[int, list[int]] = defaultdict(list)
        is_candidate = context.live & ~self._demoted & (corpus.text_number >= 0)
        for row in np.flatnonzero(is_candidate).tolist() if self._choices else ():
            text_number = int(corpus.text_number[row])
            for place in (text_number, corpus.title_number[row]) if vanished and text_number not in by_text else ():
                if found := vanished.get((snapshot.kind[row], corpus.texts[place].words)):
                    by_text[text_number] = found
            if text_number in by_text:
                same_text[text_number].append(row)
        for text_number, rows in same_text.items():
            choice = by_text[text_number]
            is_rejection = choice.action and "status" in choice.after and not choice.is_of_copy
            if is_rejection and snapshot.created[rows].min() > choice.at:
                yield choice, np.array(rows, np.int64)

    def _compared(self, same_text: list[tuple[Choice, Ints]]) -> Iterator[_Return]:
        """Another user's item with the same words has not come back, and one with other fields only may have."""
        originals = np.array(
            [self._row_of[choice.name] for choice, _ in same_text if choice.name in self._row_of], np.int64
        )
        other_fields = self._context.other_fields(rows_in([originals, *(rows for _, rows in same_text)]))
        for choice, rows in same_text:
            original = other_fields.get(self._row_of.get(choice.name, -1))
            found = {row: other_fields[row] for row in rows.tolist() if row in other_fields}
            found = {row: twin for row, twin in found.items() if original is None or twin.owner == original.owner}
            is_same = original is not None and all(
                (twin.cells, twin.spelling) == (original.cells, original.spelling) for twin in found.values()
            )
            if found:
                yield _Return(choice, np.array(list(found), np.int64), _NEW_ID, "" if is_same else _MAY_BE_ANOTHER)

    def findings(self) -> Iterator[Finding]:
        context, snapshot = self._context, self._context.snapshot
        found = [
            _Return(choice, np.array([row]), "" if self._name_of[row] == choice.name else _NEW_ID)
            for choice in self._choices
            if (row := self._row_of.get(choice.name)) is not None and self._is_reversed(choice, row)
        ]
        named = {int(back.rows[0]) for back in found}
        found += self._compared([twin for twin in self._under_new_ids() if named.isdisjoint(twin[1].tolist())])
        protected = snapshot.protected(context.at)
        found = [back for back in found if not protected[back.rows].any()]
        quotes = context.quotes(rows_in(back.rows[:1] for back in found))
        can_change = {
            action: context.changeable(action, rows_in(back.rows for back in found if back.choice.action == action))
            for action in ("prune", "demote")
        }
        for choice, rows, how, doubt in found:
            chosen = f"You {choice.action}d it on {date(choice.at)}"
            title, to_change = f"{choice.action.capitalize()} it again", rows[can_change[choice.action][rows]]
            why_no_fix = "" if len(to_change) else context.why_refused(choice.action, rows)
            why = (
                f"{chosen}, and the agent has since restored or relearned it. If that keeps happening, "
                "find out where the agent gets it from."
            )
            yield Finding(
                CODE,
                f"{quotes[int(rows[0])]} is back{how}",
                sentences(why, doubt, why_no_fix),
                snapshot.keys[rows],
                "warn",
                context.fix(title, choice.action, to_change, f"{chosen}, and it came back{how}.", only_alone=doubt),
                f"{choice.action} {choice.at}",
                why_no_fix,
            )


CHECK = Check({CODE: "Came back"}, lambda context: _ReturnFinder(context).findings())
