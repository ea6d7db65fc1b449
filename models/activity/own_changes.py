"""Finds what Ebbscope itself has changed, so that it is not reported as the agent's activity."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ebbscope.models.changes.steps import Step
from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.edits import MARKS_TARGET, LinksEdit, RowEdit
from ebbscope.models.core.instants import MINUTE, NEVER, NO_TIME
from ebbscope.models.core.plan import Change
from ebbscope.models.core.secrets import MASK

from .digest import Digest, StepCounts, Wording, indexes_in, name_of, tags_checksum
from .log import KeptItem, Log

_KEEP_THE_ITEM = ("pin", "unpin", "decay", "promote", "demote")
"""Unless such a step gives an item another status, it neither removes nor rewords the item."""
_PARTS_OF_A_TEXT = ("text", "wording", "value", "content", "summary", "description")
"""The values of a change that may be part of what its item says."""


class OwnChange(NamedTuple):
    """What Ebbscope's steps did to an item."""

    until: int
    """A use of the item after this time is the agent's."""
    status: str | None = None
    """The status that the steps left, if that is known."""
    keeps_item: bool = False
    """They did not remove it, although a new text may have given it another id."""
    rewordings: tuple[tuple[str, str], ...] | None = None
    """The old and the new value of each part of its text that they replaced, in order. None if that is unknown."""
    tags: str | None = None
    """The tags that they wrote, one to a line."""

    def followed_by(self, later: "OwnChange") -> "OwnChange":
        rewordings = None if self.rewordings is None or later.rewordings is None else self.rewordings + later.rewordings
        tags = self.tags if later.tags is None else later.tags
        return later._replace(keeps_item=self.keeps_item and later.keeps_item, rewordings=rewordings, tags=tags)

    @property
    def written(self) -> str:
        """The words of the last text that they wrote."""
        return _words(self.rewordings[-1][1]) if self.rewordings else ""


def _key_of(step: Step) -> int | str:
    return f"{step.number} {step.owner}" if step.owner else step.number


def _related_ids(change: Change) -> Iterator[object]:
    """Yields the ids of the other rows that a change edits, such as the links that are deleted with a memory."""
    for edit in change.edits:
        if isinstance(edit, RowEdit):
            yield edit.key.get("id")
        elif isinstance(edit, LinksEdit):
            yield from (link.get("id") for link in edit.links)


def _words(text: str) -> str:
    return " ".join(text.split())


def _reworded(text: str, rewordings: Iterable[tuple[str, str]]) -> str | None:
    """None if it is not certain where an old value stood. One that fills whole lines goes before one inside a line."""
    for old, new in rewordings:
        if not old or MASK in new:
            return None
        found = list(re.finditer(f"^{re.escape(old)}$", text, re.MULTILINE)) or list(re.finditer(re.escape(old), text))
        if len(found) != 1:
            return None
        text = text[: found[0].start()] + new + text[found[0].end() :]
    return text


class OwnChanges:
    """What the steps since a digest did, by the items' names."""

    def __init__(self, by_id: Mapping[object, OwnChange], kinds: Sequence[str], wording: Wording, log: Log) -> None:
        ids = [item_id for item_id in by_id if isinstance(item_id, str)]
        self._named = {name_of(kind, item_id): by_id[item_id] for item_id in ids for kind in kinds}
        self._written = {change.written for change in by_id.values() if change.written}
        edited = (change for item_id, change in by_id.items() if isinstance(item_id, str))
        self._edited = {change.written for change in edited if change.written}
        self._texts = wording.texts
        self._log = log
        self._under_new_ids = set[str]()
        """The written texts that have come as new items: where ids come from the text, or it became several."""

    def may_have_removed(self, names: Ints) -> Mask:
        """Call `explains` first."""

        def may_remove(change: OwnChange) -> bool:
            has_moved = change.written in self._under_new_ids or (bool(change.written) and not self._texts)
            return not change.keeps_item or has_moved

        return _are_among(names, [name for name, change in self._named.items() if may_remove(change)])

    def as_left(self, name: int, kept: KeptItem) -> KeptItem:
        """The item as the steps left it, which is what a revert of the agent's later edit must put back."""
        if (change := self._named.get(name)) is None:
            return kept
        text = None if kept.text is None or change.rewordings is None else _reworded(kept.text, change.rewordings)
        return kept._replace(text=text, tags=kept.tags if change.tags is None else change.tags)

    def explains(self, earlier: Digest, digest: Digest, rows: Ints, earlier_rows: Ints, has_new_tags: Mask) -> Mask:
        """Which of those rows are as Ebbscope's own steps left them."""
        is_own = np.zeros(len(rows), np.bool_)
        for place in np.flatnonzero(earlier_rows < 0).tolist() if self._written else ():
            if sources := self._written_with(_words(self._texts.get(int(rows[place]), ""))):
                is_own[place] = True
                self._under_new_ids.update(sources)
        for place in np.flatnonzero(_are_among(digest.names[rows], list(self._named))).tolist():
            row, old = int(rows[place]), int(earlier_rows[place])
            name, was_seen = int(digest.names[row]), earlier.seen[old] if old >= 0 else NO_TIME
            change = self._named[name]
            has_same_status = change.status not in digest.status.labels or change.status == digest.status[row]
            has_new_text = old >= 0 and earlier.contents[old] != digest.contents[row]
            is_edited = has_new_text and not self._wrote(name, row)
            if has_new_tags[row] and digest.tags is not None and change.tags is not None:
                is_edited |= digest.tags[row] != tags_checksum(change.tags)
            elif has_new_tags[row]:  # Some formats work the tags out from the text.
                is_edited |= change.rewordings == ()
            is_own[place] |= has_same_status and not is_edited and digest.seen[row] <= max(change.until, was_seen)
        return is_own

    def _written_with(self, words: str) -> list[str]:
        if words in self._written:
            return [words]
        return [text for text in self._edited if words and f" {words} " in f" {text} "]

    def _wrote(self, name: int, row: int) -> bool:
        change, words = self._named[name], _words(self._texts.get(row, ""))
        if not change.rewordings or row not in self._texts:
            return change.rewordings != ()
        if change.written in self._under_new_ids and words in change.written:
            return True
        kept = self._log.item(name)[0]
        if kept and not kept.why_not_kept and (left := self.as_left(name, kept).text) is not None:
            return _words(left) == words
        return change.written in words


def _own_change(step: Step, change: Change, is_in_effect: bool) -> OwnChange:
    found, left = (change.before, change.after) if is_in_effect else (change.after, change.before)
    pairs = ((found.get(name), left.get(name)) for name in _PARTS_OF_A_TEXT)
    rewordings = tuple((old, new) for old, new in pairs if isinstance(old, str) and isinstance(new, str) and old != new)
    status, tags = left.get("status"), left.get("tags")
    has_same_status = found.get("status") == status
    only_marks_row = step.action in ("prune", "restore") and all(
        isinstance(edit, RowEdit) and edit.target != MARKS_TARGET and edit.old is not None and edit.new is not None
        for edit in change.edits
    )
    is_edit = step.action == "edit" or bool(rewordings)
    keeps_item = only_marks_row or (has_same_status and (is_edit or step.action in _KEEP_THE_ITEM))
    return OwnChange(
        step.at + MINUTE if is_in_effect else NEVER,
        status if is_in_effect and isinstance(status, str) else None,
        keeps_item,
        rewordings if rewordings or keeps_item else None,
        tags.replace(", ", "\n") if isinstance(tags, str) else None,
    )


class OwnSteps:
    """Reads the changed ids from the journals, and caches them for each step."""

    def __init__(self, changes_of: Callable[[Step], Iterable[Change]], in_effect: Callable[[Step], bytes]) -> None:
        self._changes_of = changes_of
        self._in_effect = in_effect
        self._known: dict[tuple[Step, int], dict[object, OwnChange]] = {}

    def states(self, steps: Sequence[Step]) -> StepCounts:
        """A count alone would miss that one item of a step was redone and another undone."""
        return {
            _key_of(step): step.in_effect
            + (zlib.crc32(self._in_effect(step)) << 32 if 0 < step.in_effect < step.size else 0)
            for step in steps
        }

    def _read_step(self, step: Step) -> dict[object, OwnChange]:
        by_id = dict[object, OwnChange]()
        for change, flag in zip(self._changes_of(step), self._in_effect(step), strict=False):
            if all(edit.target == MARKS_TARGET for edit in change.edits):
                continue
            own = OwnChange(NEVER) if step.is_unfinished else _own_change(step, change, bool(flag))
            by_id |= dict.fromkeys(_related_ids(change), OwnChange(own.until))
            if flag and change.before.get("status") in ("deleted", "removed"):  # it may be back under another id
                by_id[change.id, "returned"] = OwnChange(own.until, rewordings=(("", change.text),))
            by_id[change.id] = own
        return by_id

    def since(self, earlier: StepCounts, now: StepCounts, steps: Sequence[Step]) -> dict[object, OwnChange]:
        """Returns, by item id, the changes of the steps applied, undone or redone since the earlier digest."""
        moved = [step for step in steps if now[_key_of(step)] != earlier.get(_key_of(step), 0)]
        # Undo goes from the newest step to the oldest, and before any step that is in effect now was applied.
        moved = [step for step in moved if not step.in_effect] + [step for step in reversed(moved) if step.in_effect]
        keys = [(step, now[_key_of(step)]) for step in moved]
        self._known = {key: self._known.get(key) or self._read_step(key[0]) for key in keys}
        found: dict[object, OwnChange] = {}
        for item_id, change in (pair for by_id in self._known.values() for pair in by_id.items()):
            found[item_id] = found[item_id].followed_by(change) if item_id in found else change
        return found


def _are_among(names: Ints, others: list[int]) -> Mask:
    return indexes_in(names, np.array(others, np.int64)) >= 0  # `np.isin` has a slow import
