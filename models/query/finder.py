"""Turns a search into a mask of rows. Whatever does not depend on the time is computed only once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from ebbscope.models.core.arrays import Floats, Mask
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.folded_text import as_name, searchable
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.core.tags import Tags
from ebbscope.models.formats.common.store import Store

from .comparisons import Test
from .errors import QueryError, Span, advice, cited, closest
from .syntax import FIELD, Group, Node, Not, Term, Text, parse
from .terms import Terms
from .text_search import FoundSoFar, TextSearch
from .vocabulary import BY_MEANING, Vocabulary, search_named

MAX_TERMS = 200
MAX_VIEW_DEPTH = 5
# A short word or number, such as "dead" or "404", would be found in ids by chance.
_MIN_ID_LENGTH = 8
Similarities = Callable[[str, Progress], Floats]
"""Gives each row's similarity in meaning to a phrase, which is 0 where it does not match."""


class Search:
    """A parsed search. Call `rows` only after `Finder.read_text` and `Finder.read_meanings`."""

    def __init__(self, query: str, vocabulary: Vocabulary, terms: Terms) -> None:
        self._vocabulary = vocabulary
        self._terms = terms
        self._count = 0
        self._enclosing_views: list[Term] = []
        self._possible_typos: dict[str, QueryError] = {}
        """Words that look like a mistyped field. Each is an error unless some item contains it."""
        self.asks_for_pruned = False
        self.notes: list[str] = []
        self.words: set[str] = set()
        self.found: Mapping[str, Mask] = {}
        self.phrases: dict[str, Span] = {}
        """What the search asks for by meaning."""
        self.similarities: dict[str, Floats] = {}
        self._ranked_by: list[str] = []
        self._test = self._compile(parse(query, vocabulary.names), False)

    @property
    def lacks_text(self) -> bool:
        return not (self.words <= self.found.keys() and self.phrases.keys() <= self.similarities.keys())

    @property
    def closeness(self) -> Floats | None:
        """For a search by meaning, a number for each row by which the closest can be listed first."""
        return reduce(np.maximum, map(self.similarities.__getitem__, self._ranked_by)) if self._ranked_by else None

    def rows(self, state: StateAtTime) -> Mask:
        for word, error in self._possible_typos.items():
            if not self.found[word].any():
                raise QueryError(error.reason, error.span)
        return self._test(state).copy()

    def rows_so_far(self, state: StateAtTime, found: Mapping[str, Mask], searched: Mask) -> Mask:
        """The matches among the rows that `Finder.read_text` has searched by now. Not for a search by meaning."""
        earlier, self.found = self.found, found
        try:
            return self._test(state) & searched
        finally:
            self.found = earlier

    def _compile(self, node: Node, is_negated: bool) -> Test:
        if isinstance(node, Not):
            inner = self._compile(node.inner, not is_negated)
            return lambda state: ~inner(state)
        if isinstance(node, Group):
            parts = [self._compile(part, is_negated) for part in node.parts]
            join = np.logical_and if node.needs_all else np.logical_or
            return lambda state: reduce(join, (part(state) for part in parts))
        self._count += 1
        if self._count > MAX_TERMS:
            raise QueryError(f"A search can have {MAX_TERMS} terms at most, with those of its views.", node.span)
        return self._text(node, is_negated) if isinstance(node, Text) else self._term(node, is_negated)

    def _text(self, node: Text, is_negated: bool) -> Test:
        word = node.text
        self.words.add(word)
        if not node.is_quoted and (field := FIELD.match(word)) and (is_negated or field.end() < len(word)):
            self._note_possible_typo(node, searchable(field[1]), is_negated)
        rows = self._terms.named_by(word) if len(word) >= _MIN_ID_LENGTH and not node.is_quoted else None
        if rows is None or not len(rows):
            return lambda _: self.found[word]
        self._possible_typos.pop(word, None)
        named = self._terms.mask_of(rows)
        return lambda _: self.found[word] | named

    def _note_possible_typo(self, node: Text, name: str, is_negated: bool) -> None:
        known = self._vocabulary.offered
        if name not in self._vocabulary.names and (is_negated or closest(name, known)):
            reason = f"There is no field {cited(name)}, and no item has this text.{advice(name, known)}"
            span: Span = self._enclosing_views[0].span if self._enclosing_views else node.span
            self._possible_typos[node.text] = QueryError(reason, span)

    def _term(self, term: Term, is_negated: bool) -> Test:
        if self._vocabulary.names[term.name].style in ("word", "flag") and term.operator != "=":
            if term.operator != "!=":
                raise QueryError(f"Expected a colon after {cited(term.name)}, which is not a number.", term.span)
            return self._compile(Not(replace(term, operator="=")), is_negated)
        if term.name == "view":
            return self._view(term, is_negated)
        if self._vocabulary.names[term.name] is BY_MEANING:
            self.phrases[term.value] = (self._enclosing_views or [term])[0].span
            if not is_negated:
                self._ranked_by.append(term.value)
            return lambda _: self.similarities[term.value] > 0
        meaning = self._terms.meaning(term, is_negated)
        self.asks_for_pruned |= meaning.asks_for_pruned and not is_negated
        if meaning.note:
            self.notes.append(meaning.note)
        return meaning.test

    def _view(self, term: Term, is_negated: bool) -> Test:
        views, wanted = self._vocabulary.views, as_name(term.value)
        query = search_named(views, term.value)
        if query is None:
            raise QueryError(f"No view is saved as {cited(term.value)}.{advice(term.value, views)}", term.span)
        if any(as_name(outer.value) == wanted for outer in self._enclosing_views):
            raise QueryError("A view cannot use itself.", term.span)
        if len(self._enclosing_views) == MAX_VIEW_DEPTH:
            raise QueryError(f"Views can be nested {MAX_VIEW_DEPTH} deep at most.", term.span)
        self._enclosing_views.append(term)
        try:
            return self._compile(parse(query, self._vocabulary.names), is_negated)
        except QueryError as inner:
            raise QueryError(f"In the view {cited(term.value)}: {inner.reason}", term.span) from None
        finally:
            self._enclosing_views.pop()


class Finder:
    """Searches one snapshot. Use it from one thread only."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        actions: Iterable[str],
        max_cached_bytes: int = 0,
        similarities: Similarities | None = None,
    ) -> None:
        """`actions` names the actions that can be due, and `max_cached_bytes` limits the text kept between searches."""
        self._store = store
        self.snapshot = snapshot
        self._actions = tuple(actions)
        self._text_search = TextSearch(store, snapshot, max_cached_bytes)
        self._similarities = similarities
        self._tags: Tags | None = None

    def tags(self, progress: Progress) -> Tags:
        if self._tags is None:
            self._tags = self._store.tag_arrays(self.snapshot, progress)
        return self._tags

    def vocabulary(self, views: Mapping[str, str]) -> Vocabulary:
        """Returns the names that a search can use. Tags are included only after something has asked for them."""
        return Vocabulary(self.snapshot, views, self._tags.words.labels if self._tags else (), self._actions)

    def parse(self, query: str, views: Mapping[str, str], progress: Progress) -> Search:
        vocabulary = self.vocabulary(views)
        return Search(query, vocabulary, Terms(self._store, vocabulary, lambda: self.tags(progress)))

    def read_text(self, searches: Iterable[Search], progress: Progress, so_far: FoundSoFar | None = None) -> None:
        """Looks for the words of all these searches in one pass. It reads nothing if no word is new."""
        waiting = [search for search in searches if search.lacks_text]
        found = self._text_search.find({word for search in waiting for word in search.words}, progress, so_far)
        for search in waiting:
            search.found = {word: found[word] for word in search.words}

    def read_meanings(self, search: Search, progress: Progress) -> None:
        """Compares the search's phrases with the items. A model that cannot be used is an error in the search."""
        for phrase in search.phrases.keys() - search.similarities.keys():
            if self._similarities is None:
                reason = "Similarity alone never chooses items to change. List them first, and then give their ids."
                raise QueryError(reason, search.phrases[phrase])
            try:
                search.similarities[phrase] = self._similarities(phrase, progress)
            except Cancelled:
                raise
            except EbbscopeError as error:
                raise QueryError(str(error), search.phrases[phrase]) from error

    def release_text(self) -> None:
        self._text_search.release()
