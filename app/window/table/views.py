"""The views of a store, each with its count."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ebbscope.models.core.arrays import Categories, Ints, Mask
from ebbscope.models.core.prompt_budget import Budget
from ebbscope.models.core.snapshot import Snapshot, StateAtTime
from ebbscope.models.formats.common.interface import Format

from .search import Matches, SearchResult
from .tags import TagIndex

ALL = "all"
PRUNED = "pruned"
FOCUS = "focus"
SAVED = "Saved views"
TAG_PREFIX = "tag:"
MAX_FACETS = 40
NO_PAST_PROMPT = "The store does not record what was in the prompt in the past. Press Now."


class ViewEntry(NamedTuple):
    """A view as the sidebar lists it."""

    section: str
    key: str
    title: str
    count_shown: int | None
    """None if the count is not known."""
    when_empty: str


def saved_key(name: str) -> str:
    return f"{SAVED}:{name}"


def saved_name(key: str) -> str:
    """Returns the name of the saved view with that key, or nothing for any other view."""
    section, _, name = key.partition(":")
    return name if section == SAVED else ""


class Facets:
    """A view for each kind, workspace and the like.

    They are listed whatever the search, so that the sidebar does not change while the user types.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._kind = snapshot.kind
        self.columns = {"Kinds": snapshot.kind} | {
            field.facet: field.values
            for field in snapshot.fields.values()
            if field.facet and isinstance(field.values, Categories)
        }
        self._listed = {section: _most_common(column) for section, column in self.columns.items()}
        self._counted: tuple[Mask, list[ViewEntry]] | None = None

    def entries(self, rows: Mask) -> list[ViewEntry]:
        if self._counted is None or not np.array_equal(self._counted[0], rows):
            self._counted = (
                rows,
                [self._entry(section, code, rows) for section, codes in self._listed.items() for code in codes],
            )
        return self._counted[1]

    def _entry(self, section: str, code: int, rows: Mask) -> ViewEntry:
        column = self.columns[section]
        label, count = column.labels[code], int(np.count_nonzero((column.codes == code) & rows))
        title = label.capitalize() if column is self._kind else label or "(none)"
        return ViewEntry(section, f"{section}:{label}", title, count, "Every item here is pruned.")


def _most_common(column: Categories) -> list[int]:
    if len(column.labels) < 2:
        return []
    totals = np.bincount(column.codes, minlength=len(column.labels))
    codes = [code for code in np.argsort(-totals, kind="stable")[:MAX_FACETS].tolist() if totals[code]]
    return sorted(codes) if len(codes) > 1 else []


class Views:
    """The rows of every view. Each holds only rows that match the search and existed at the chosen time."""

    def __init__(
        self,
        store_format: Format,
        snapshot: Snapshot,
        moment: StateAtTime,
        searched: SearchResult,
        due_actions: Iterable[str],
        facets: Facets,
    ) -> None:
        self._facets = facets
        self._candidates = candidates = searched.rows if moment.exists is None else searched.rows & moment.exists
        self._live = candidates if searched.asks_for_pruned else candidates & ~snapshot.pruned
        self._masks: dict[str, Mask] = {}
        self.entries: list[ViewEntry] = []
        self._add(ALL, "All", self._live, "There are no items yet. They appear here as the agent adds them.")
        if store_format.has_prompt:
            self._add_prompt_views(snapshot.budget(moment), moment)
        for view in snapshot.views:
            self._add(view.key, view.title, view.rows & self._live, view.when_empty)
        for name in due_actions:
            self._add_due(name, moment, candidates)
        if snapshot.pins is not None and snapshot.pins.any():
            self._add("pinned", "Pinned", candidates & snapshot.pins, "Nothing is pinned.")
        self._add(
            PRUNED,
            "Pruned",
            candidates & snapshot.pruned,
            "Nothing is pruned."
            + (" You can restore pruned items from here." if store_format.action("restore") else ""),
        )
        for name, found in searched.saved.items():
            self._add_saved(name, searched.vocabulary.views[name], found)
        self.entries += facets.entries(self._live)

    def _add(self, key: str, title: str, rows: Mask, when_empty: str, is_known: bool = True) -> None:
        self._masks[key] = rows
        self.entries.append(
            ViewEntry("Views", key, title, int(np.count_nonzero(rows)) if is_known else None, when_empty)
        )

    def _add_prompt_views(self, budget: Budget, moment: StateAtTime) -> None:
        is_known = bool(budget.prompts) or not moment.is_replay
        for key, title, rows, when_empty in (
            ("prompt", "In the prompt", budget.loaded, "No agent loads any of these items at its next start."),
            ("never-loaded", "Never loaded", budget.never_seen, "Nothing is cut, hidden or left out of the prompt."),
        ):
            self._add(key, title, rows & self._live, when_empty if is_known else NO_PAST_PROMPT, is_known)

    def _add_due(self, action: str, moment: StateAtTime, candidates: Mask) -> None:
        key, title = f"due:{action}", f"{action.capitalize()} due"
        if moment.is_replay:
            why = "The store does not record what was due in the past. Press Now."
            self._add(key, title, np.zeros_like(candidates), why, is_known=False)
        else:
            hint = f"Nothing is due to be {action}d. Drag the time slider to look ahead."
            self._add(key, title, moment.due[action] & candidates, hint)

    def _add_saved(self, name: str, query: str, found: Matches) -> None:
        key, count = saved_key(name), None
        if found.rows is not None:
            self._masks[key] = found.rows & (self._candidates if found.asks_for_pruned else self._live)
            count = None if found.error else int(np.count_nonzero(self._masks[key]))
        hint = f"The search {query} no longer works. {found.error.reason}" if found.error else ""
        self.entries.append(ViewEntry(SAVED, key, name, count, hint or f"Nothing matches the search {query}"))

    def add_tags(self, tags: TagIndex, chosen_view: str) -> None:
        """Lists the most common tags. A chosen one stays, even if it has become rare, or all items would appear."""
        listed = dict(tags.most_common)
        if chosen_view.startswith(TAG_PREFIX):
            chosen = chosen_view.removeprefix(TAG_PREFIX)
            listed[chosen] = tags.rows_with(chosen)
            self._masks[chosen_view] = np.zeros_like(self._live)
            self._masks[chosen_view][listed[chosen]] = self._live[listed[chosen]]
        section = f"{len(listed)} of {tags.count:,} tags" if tags.count > len(listed) else "Tags"
        for tag, rows in listed.items():
            count = int(np.count_nonzero(self._live.take(rows)))
            self.entries.append(ViewEntry(section, TAG_PREFIX + tag, tag, count, "No item here has this tag."))

    def entry(self, key: str) -> ViewEntry:
        """Returns the view with that key, or All if it no longer exists."""
        return next((entry for entry in self.entries if entry.key == key), self.entries[0])

    def focused(self, title: str, rows: Ints) -> ViewEntry:
        mask = np.zeros_like(self._candidates)
        mask[rows] = True
        self._masks[FOCUS] = mask & self._candidates
        return ViewEntry(
            "", FOCUS, title, int(np.count_nonzero(self._masks[FOCUS])), "These items are no longer in the store."
        )

    def rows(self, entry: ViewEntry) -> Mask:
        if entry.key in self._masks:
            return self._masks[entry.key]
        return self._live & self._facets.columns[entry.section].matching(entry.key.partition(":")[2])
