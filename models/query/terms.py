"""Turns each `name:value` term of a search into a test on one snapshot."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ebbscope.models.core.arrays import NO_ROWS, Ints, Mask
from ebbscope.models.core.folded_text import as_name
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.core.prompt_budget import NEXT_PROMPT
from ebbscope.models.core.snapshot import StateAtTime
from ebbscope.models.core.tags import Tags
from ebbscope.models.formats.common.store import Store

from .comparisons import Test, number_test, time_test, utc_day_note
from .errors import QueryError, advice, cited, closest
from .syntax import Term
from .vocabulary import Vocabulary

_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_MAX_SHARING_AN_ID = 100


class Meaning(NamedTuple):
    """The test that a term stands for."""

    test: Test
    asks_for_pruned: bool = False
    note: str = ""
    """Tells the user why the term matches nothing, or what else may surprise about it."""


def _fixed(rows: Mask) -> Test:
    return lambda _: rows


def _value_and_prefix(term: Term) -> tuple[str, bool]:
    """Returns the term's value, and whether it is a prefix (it ends in `*`)."""
    is_prefix = term.value.endswith("*") and not term.is_quoted
    return term.value.removesuffix("*") if is_prefix else term.value, is_prefix


def _matching_labels(term: Term, labels: Sequence[str]) -> Mask:
    value, is_prefix = _value_and_prefix(term)
    value = as_name(value)
    names = map(as_name, labels)
    return np.array([bool(name) and name.startswith(value) if is_prefix else name == value for name in names], bool)


def _explain_no_match(term: Term, labels: Sequence[str], is_negated: bool, column_title: str = "") -> str:
    """Explains that no item has the value. It is an error if it looks like a typo, or if the term is negated."""
    known = [label for label in labels if label]
    value = cited(term.value)
    text = "No item has " + (
        f"{value} in the column {cited(column_title)}" if column_title else f"the {term.name} {value}"
    )
    if is_negated:
        raise QueryError(f"{text}, so this would leave nothing out.{advice(term.value, known)}", term.span)
    if closest(term.value, known):
        raise QueryError(f"{text}.{advice(term.value, known)}", term.span)
    return f"{text}.{advice(term.value, known)} To find the term as text, put it in quotes."


class Terms:
    """Builds the test for each kind of term: times, flags, categories, numbers, tags, ids and states."""

    def __init__(self, store: Store, vocabulary: Vocabulary, tags: Callable[[], Tags]) -> None:
        self._store = store
        self._vocabulary = vocabulary
        self._snapshot = snapshot = vocabulary.snapshot
        self._tags = tags
        self._next_due = lru_cache(1)(lambda state: snapshot.upcoming(state, np.arange(len(snapshot))).when)

    def mask_of(self, rows: Ints) -> Mask:
        mask = np.zeros(len(self._snapshot), np.bool_)
        mask[rows] = True
        return mask

    def meaning(self, term: Term, is_negated: bool) -> Meaning:
        """For a word or a flag the operator is always `=`, because the caller turns `!=` into a negation."""
        name = self._vocabulary.names[term.name]
        if name.style == "time":
            return Meaning(self._time(term), note=utc_day_note(term))
        if name.style == "flag":
            if (wanted := _FLAGS.get(as_name(term.value))) is None:
                raise QueryError(f"Expected {term.name}:yes or {term.name}:no.", term.span)
            return Meaning(self._flag(name.field, wanted))
        if column := self._vocabulary.column(term.name):
            matches = _matching_labels(term, column.labels)
            rows, status = matches[column.codes], as_name(term.value) if term.name == "status" else ""
            rows = rows | self._snapshot.pruned if status == "pruned" else rows
            is_known, title = matches.any() or status == "pruned", name.about if name.field else ""
            note = "" if is_known else _explain_no_match(term, column.labels, is_negated, title)
            if name.field == NEXT_PROMPT:
                return Meaning(lambda state: matches[self._snapshot.budget(state).marks.codes], note=note)
            return Meaning(_fixed(rows), bool(status and (rows & self._snapshot.pruned).any()), note)
        if name.field or term.name == "strength":
            return Meaning(number_test(term, lambda state: self._numbers(name.field, state)))
        return {"tag": self._tag, "id": self._id, "is": self._state}[term.name](term, is_negated)

    def _numbers(self, key: str, state: StateAtTime) -> NDArray[Any]:
        return np.asarray(state.fields.get(key, self._snapshot.fields[key].values)) if key else state.strength

    def _flag(self, key: str, wanted: bool) -> Test:
        return lambda state: self._numbers(key, state).astype(np.bool_) == wanted

    def _time(self, term: Term) -> Test:
        snapshot = self._snapshot
        if term.name == "seen":  # a replay does not know the use before the last one
            return time_test(
                term, lambda state: np.where(state.is_replay & (snapshot.seen > state.at), NO_TIME, snapshot.seen)
            )
        if term.name != "due":
            return time_test(term, lambda _: snapshot.created)
        if term.operator == "=" and (action := as_name(term.value)).isalpha():
            if action not in (actions := self._vocabulary.actions):
                raise QueryError(
                    f"No item in this store can be due for {cited(action)}.{advice(action, actions)}", term.span
                )
            return lambda state: state.due.get(action, self.mask_of(NO_ROWS))
        return time_test(term, lambda state: np.where(self._due(state), state.at, self._next_due(state)))

    def _due(self, state: StateAtTime) -> Mask:
        due: Mask = np.logical_or.reduce([self.mask_of(NO_ROWS), *state.due.values()])
        return due

    def _state(self, term: Term, _: bool) -> Meaning:
        word, states = as_name(term.value), self._vocabulary.states
        if word not in states:
            raise QueryError(f"There is no {cited('is:' + term.value)}.{advice(word, states)}", term.span)
        tests = {"pinned": _fixed(self._snapshot.pinned), "pruned": _fixed(self._snapshot.pruned), "due": self._due}
        return Meaning(tests.get(word) or self._flag(self._vocabulary.names[word].field, True), word == "pruned")

    def _tag(self, term: Term, is_negated: bool) -> Meaning:
        rows, words = self._tags()
        matches = _matching_labels(term, words.labels)
        note = "" if matches.any() else _explain_no_match(term, words.labels, is_negated)
        return Meaning(_fixed(self.mask_of(rows[matches[words.codes]])), note=note)

    def _find_by_prefix(self, start: str, limit: int) -> tuple[str, Ints]:
        rows = self._store.find(self._snapshot, start, limit)
        if len(rows) or start == start.lower():
            return start, rows
        return self._find_by_prefix(start.lower(), limit)

    def named_by(self, start: str) -> Ints | None:
        """Returns the item with this id, or the only one whose id starts with it. Returns None if several do."""
        start, rows = self._find_by_prefix(start, _MAX_SHARING_AN_ID)
        ids = [label.id for label in self._store.labels(self._snapshot, rows)]
        if start in ids:
            return rows[[item_id == start for item_id in ids]]
        return rows if len(set(ids)) <= 1 else None

    def _id(self, term: Term, is_negated: bool) -> Meaning:
        start, is_prefix = _value_and_prefix(term)
        if not start:
            raise QueryError("Expected the start of an id before the star.", term.span)
        rows = self._find_by_prefix(start, len(self._snapshot))[1] if is_prefix else self.named_by(start)
        if rows is None:
            raise QueryError(
                f"{cited(start)} starts more than one id. Type more of it, or add * for them all.", term.span
            )
        return Meaning(_fixed(self.mask_of(rows)), note="" if len(rows) else _explain_no_match(term, (), is_negated))
