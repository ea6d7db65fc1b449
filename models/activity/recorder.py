"""Writes what a comparison has found into the log, and keeps each item's text for the next one."""

from collections.abc import Iterator

import numpy as np

from ebbscope.models.backends.base import PAGE_ROWS
from ebbscope.models.core import instants, secrets
from ebbscope.models.core.arrays import Ints, in_pages
from ebbscope.models.core.cells import leaves, words_in_name
from ebbscope.models.core.instants import NEVER, NO_TIME
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.core.wording import counted
from ebbscope.models.formats.common.store import Store

from .differences import Differences
from .digest import MAX_ITEMS_WITH_TEXT, Digest, Wording, may_be_reused
from .entries import CHANGE_KINDS, Entry
from .log import MAX_BYTES, MAX_ENTRIES, KeptItem, Log
from .own_changes import OwnChanges

MAX_ITEMS_WITH_COPIES = 20_000
MAX_TEXT_LENGTH = 100_000
SECRET, TOO_LARGE, PURGED = "secret", "too large", "purged"
_MAX_LABEL_LENGTH = 200
_MAX_DATED_FROM_CELLS = 2_000
_WORDS_OF_A_WRITE = frozenset(("updated", "modified", "edited", "changed", "archived", "deleted", "pruned"))
_LOSSES = ("removed", "pruned")


def _has_secret(text: str) -> bool:
    return any(secret.is_certain for secret in secrets.to_mask(text))


def _texts_of(item: KeptItem) -> set[str]:
    return {item.id, item.label, item.text or "", item.tags or ""}


def without_secrets(item: KeptItem) -> KeptItem:
    """A secret is never kept, as it would outlive its removal from the store."""
    if not any(map(_has_secret, _texts_of(item))):
        return item
    text, tags = (value and secrets.always_masked(value) for value in (item.text, item.tags))
    return KeptItem(item.kind, secrets.always_masked(item.id), secrets.always_masked(item.label), text, SECRET, tags)


def _tags_detail(before: KeptItem, after: KeptItem) -> str:
    if before.tags is None:
        return "new tags"
    old, new = (
        secrets.cut(", ".join((item.tags or "none").splitlines()), _MAX_LABEL_LENGTH) for item in (before, after)
    )
    return f"tags {old} → {new}"


def _instants_in(value: object) -> Iterator[int]:
    """What a cell may mean as a time. Stores count in seconds, milliseconds or microseconds."""
    if (moment := instants.from_iso(value)) != instants.NO_TIME:
        yield moment
    elif isinstance(value, int | float) and 0 < value < NEVER:
        yield from (int(value * unit) for unit in (instants.SECOND, instants.MILLISECOND, 1))


class Recorder:
    """Records one look at a store."""

    def __init__(self, store: Store, snapshot: Snapshot, wording: Wording, log: Log, progress: Progress):
        self._store = store
        self._snapshot = snapshot
        self._texts, self._tags = wording
        self._log = log
        self._progress = progress
        self._keeps_texts = len(snapshot) <= MAX_ITEMS_WITH_TEXT and not store.member_addresses

    def _items_at(self, rows: Ints, label_length: int) -> Iterator[tuple[int, KeptItem]]:
        for page in in_pages(rows, PAGE_ROWS):
            self._progress.check()
            items = {}
            for row, label in zip(page.tolist(), self._store.labels(self._snapshot, page), strict=True):
                text, kind = self._texts.get(row, ""), self._snapshot.kind[row]
                secrets.note_named(label.lead, label.text)
                item = KeptItem(kind, secrets.note_id(label.id), label.text, text, tags=self._tags.get(row, ""))
                if not self._keeps_texts or len(text) > MAX_TEXT_LENGTH:
                    item = item._replace(text=None, why_not_kept=TOO_LARGE)
                items[row] = item
            doubtful = secrets.may_be_masked(text for item in items.values() for text in _texts_of(item))
            for row, item in items.items():
                if not doubtful.isdisjoint(_texts_of(item)):
                    item = without_secrets(item)
                yield row, item._replace(label=secrets.cut(item.label, label_length))

    def _times_of_writes(self, rows: Ints, after: int, now: int) -> dict[int, int]:
        """From cells such as `updated_at`. Only a time between the two looks counts, so a wrong guess does no harm."""
        found = {}
        for row, whole in self._store.whole_rows(self._snapshot, rows[:_MAX_DATED_FROM_CELLS], False):
            named = (
                value
                for path, value in leaves(whole.cells)
                if path and _WORDS_OF_A_WRITE & set(words_in_name(path[-1]))
            )
            if times := [at for value in named for at in _instants_in(value) if after - instants.SECOND <= at <= now]:
                found[row] = max(times)
        return found

    def add_entries(self, found: Differences, own: OwnChanges, after: int) -> None:
        """`after` is the time of the look before. Changes past the limit get one entry for each kind."""
        now, listed = found.digest.at, min(len(found.rows), MAX_ENTRIES - len(CHANGE_KINDS))
        rows, was_live = found.rows[:listed], np.append(~found.earlier.pruned, False)[found.earlier_rows]
        items = dict(self._items_at(rows[rows >= 0], MAX_TEXT_LENGTH))
        written = self._times_of_writes(rows[(rows >= 0) & (found.when[:listed] == NO_TIME)], after, now)
        added = []
        for index in reversed(range(listed)):
            row, old, what = int(rows[index]), int(found.earlier_rows[index]), CHANGE_KINDS[found.what[index]]
            name = int(found.digest.names[row] if row >= 0 else found.earlier.names[old])
            kept, copy = self._log.item(name) if old >= 0 else (None, None)
            kept = kept or KeptItem(label="(its text was not kept)", why_not_kept=TOO_LARGE)
            item, has_new_text = items.get(row, kept), found.has_new_text(index)
            if row >= 0:
                kept = without_secrets(own.as_left(name, kept))
            has_new_tags = row >= 0 and bool(found.has_new_tags[row]) and kept.tags != item.tags
            copy = copy if what in _LOSSES else None
            entry = Entry(
                what,
                noticed=now,
                after=after,
                at=written.get(row, int(found.when[index])),
                kind=item.kind,
                id=item.id,
                text=item.label,
                detail=found.detail(index, _tags_detail(kept, item) if has_new_tags else ""),
                has_new_text=has_new_text,
                old_text=kept.text if has_new_text or row < 0 else None,
                new_text=item.text if has_new_text else None,
                checksum=int(found.digest.contents[row] if row >= 0 else found.earlier.contents[old]),
                old_tags=kept.tags if has_new_tags else None,
                new_tags=item.tags if has_new_tags else None,
                why_not_kept=kept.why_not_kept if has_new_text or has_new_tags or what in _LOSSES else "",
                has_copy=copy is not None,
                name=name,
            )
            if what == "added" and may_be_reused(item.id):  # It waits for the removal of the item that had its id.
                added.append(entry)
            else:
                self._log.add(entry, int(what in _LOSSES and was_live[index]), copy)
        for entry in added:
            self._log.detach_other_item(entry.name, entry.checksum)
            self._log.add(entry, 0, None)
        for code in np.unique(found.what[listed:]).tolist():
            what, is_of_kind = CHANGE_KINDS[code], found.what[listed:] == code
            count, lost = int(is_of_kind.sum()), int(was_live[listed:][is_of_kind].sum()) if what in _LOSSES else 0
            text = f"{counted(count, 'more item')}, too many to list"
            self._log.add(Entry(what, now, after, text=text, items=count), lost, None)

    def keep_items(self, digest: Digest, touched: Ints) -> None:
        """Brings the kept items up to date. Their copies are made afterwards, since that takes longer."""
        known = self._log.checksums()
        if not self._keeps_texts:
            self._log.drop_items(known)
            return
        names, contents = digest.names.tolist(), digest.contents.tolist()
        is_stale = np.array([known.get(name) != content for name, content in zip(names, contents, strict=True)], bool)
        is_stale[touched] = True
        changed = np.flatnonzero(is_stale)  # The copy of an entry in a file finds its place by its neighbours.
        is_stale[np.clip(np.concatenate([changed - 1, changed + 1]), 0, len(names) - 1)] = True
        self._log.drop_items(known.keys() - set(digest.names[~is_stale].tolist()))
        room, has_copies = self._log.room_for_items(), len(names) <= MAX_ITEMS_WITH_COPIES
        for row, item in self._items_at(np.flatnonzero(is_stale), _MAX_LABEL_LENGTH):
            if room <= 0:
                return
            if len(item.text or "") > room - MAX_BYTES // 10:  # The last of the room is for naming the other items.
                item = item._replace(text=None, why_not_kept=item.why_not_kept or TOO_LARGE)
            awaits_copy = has_copies and not item.why_not_kept and not digest.pruned[row]
            room -= self._log.keep_item(names[row], contents[row], item, awaits_copy)
