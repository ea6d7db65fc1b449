"""What was pruned or demoted here and has come back, under its own id or a new one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Categories, Ints
from ..finding import Finding
from ..wording import date
from .case import Case, rows_in
from .corpus import Corpus
from .traces import Choice, lowered

CODE = "came-back"
_NEW_ID = " under a new id"


class Returns:
    def __init__(self, case: Case, choices: Sequence[Choice]) -> None:
        self._case = case
        snapshot, names = case.snapshot, {choice.name for choice in choices}
        labels = case.labels(snapshot.rows_named(names))
        self._name_of = {row: (snapshot.kind[row], label.id) for row, label in labels.items()}
        self._row_of = {name: row for row, name in self._name_of.items()}
        if not names.issuperset(self._row_of):  # a former id names its heir
            for name in names - self._row_of.keys():
                if len(heirs := snapshot.rows_named([name])):
                    self._row_of[name] = int(heirs[0])
        latest = {self._row_of.get(choice.name, choice.name): choice for choice in choices}
        self._choices = sorted(latest.values(), key=lambda choice: choice.at)
        self._demoted = snapshot.status.matching("demoted")

    @property
    def rows(self) -> Ints:
        """The items that were chosen, whose words are needed even if they are pruned."""
        return np.array(list(self._name_of), np.int64)

    def _is_reversed(self, choice: Choice, row: int) -> bool:
        case = self._case
        if not choice.action or not case.live[row] or self._demoted[row]:
            return False
        if "status" in choice.after:
            return True
        was = lowered(choice.before, choice.after)
        importance = case.snapshot.fields.get("importance")
        if "importance" in was and importance and not isinstance(importance.values, Categories):
            return bool(importance.values[row] >= was["importance"])
        return "strength" in was and bool(case.moment.strength[row] >= was["strength"])

    def _under_new_ids(self, corpus: Corpus) -> Iterator[tuple[Choice, Ints]]:
        """If a twin was there before the choice, the user only thinned out copies."""
        case, snapshot = self._case, self._case.snapshot
        by_saying: dict[int, Choice] = {}
        vanished: dict[tuple[str, bytes], Choice] = {}
        for choice in self._choices:
            if (row := self._row_of.get(choice.name)) is None:
                vanished[choice.name[0], corpus.vocabulary.encode(choice.text)] = choice
            else:
                by_saying[int(corpus.said[row])] = choice
        twins: dict[int, list[int]] = defaultdict(list)
        for row in np.flatnonzero(case.live & ~self._demoted & (corpus.said >= 0)).tolist() if self._choices else ():
            said = int(corpus.said[row])
            for place in (said, corpus.headed[row]) if vanished and said not in by_saying else ():
                if found := vanished.get((snapshot.kind[row], corpus.sayings[place].words)):
                    by_saying[said] = found
            if said in by_saying:
                twins[said].append(row)
        for said, rows in twins.items():
            choice = by_saying[said]
            is_rejection = choice.action and "status" in choice.after and not choice.is_of_copy
            if is_rejection and snapshot.created[rows].min() > choice.at:
                yield choice, np.array(rows, np.int64)

    def findings(self, corpus: Corpus) -> Iterator[Finding]:
        case, snapshot = self._case, self._case.snapshot
        found = [
            (choice, np.array([row]), _NEW_ID * (self._name_of[row] != choice.name))
            for choice in self._choices
            if (row := self._row_of.get(choice.name)) is not None and self._is_reversed(choice, row)
        ]
        named = {int(rows[0]) for _, rows, _ in found}
        found += [(it, rows, _NEW_ID) for it, rows in self._under_new_ids(corpus) if named.isdisjoint(rows.tolist())]
        found = [(choice, rows, how) for choice, rows, how in found if not snapshot.pinned[rows].any()]
        quotes = case.quotes(rows_in(rows[:1] for _, rows, _ in found))
        fits = {
            action: case.fitting(action, rows_in(rows for choice, rows, _ in found if choice.action == action))
            for action in ("prune", "demote")
        }
        for choice, rows, how in found:
            chosen = f"You {choice.action}d it on {date(choice.at)}"
            title, going = f"{choice.action.capitalize()} it again", rows[fits[choice.action][rows]]
            yield Finding(
                CODE,
                f"{quotes[int(rows[0])]} is back{how}",
                f"{chosen}, and the host has since brought it back or learnt it again. If that keeps happening, "
                "look for where the agent gets it from.",
                snapshot.keys[rows],
                "warn",
                case.mend(title, choice.action, going, f"{chosen}, and it came back{how}."),
                f"{choice.action} {choice.at}",
            )
