"""Gives ids to entries that have none, so that an id stays with its entry as the file changes.

A new entry's id is a hash of its file, its headings and its text. Ebbscope remembers which entry has which id, and
compares each read with the last. So an id follows an entry that is reworded or moved, and equal entries stay apart.
What it remembers holds no text, only checksums.
"""

import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import count, groupby, zip_longest
from typing import Any, NamedTuple

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core.edits import RowEdit
from ebbscope.models.formats.common.item_marks import PIN_MARK, marked_items
from ebbscope.models.formats.common.records import TRASH
from ebbscope.models.local_data.data_folder import UNWRITTEN_FILE
from ebbscope.models.local_data.marks import Mark, Marks, mark_edit
from ebbscope.models.local_data.own_file import OwnFile

VERSION = 1
FILE_NAME = "entry-ids.json"
_KEPT_ID = "entry id"
"""The mark that names the id of an entry that Ebbscope itself has reworded or moved to another file."""
_MAX_GONE = 200
"""This many entries that have left a file get their ids back if they return, as they do after an undo."""
_MAX_WORDS = 40
_MAX_COMPARISONS = 10_000
_MIN_SHARED_IN_PLACE = 0.3
"""The share of words that makes one entry a rewording of the one that it has replaced."""
_MIN_SHARED_AMONG_SEVERAL = 0.6


class _Known(NamedTuple):
    """An entry as it is remembered."""

    id: str
    text: int
    headings: int
    words: Sequence[int]
    """Checksums of 16 bits, which are too short to give away a word."""

    @property
    def key(self) -> int:
        return self.text << 32 | self.headings


class _KnownFile(NamedTuple):
    present: Sequence[_Known] = ()
    gone: Sequence[_Known] = ()


class _Assigned(NamedTuple):
    """The ids of a file's entries. They hold while the hash of those entries stays the same."""

    digest: int
    ids: list[str]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _checksum(text: str) -> int:
    return int.from_bytes(hashlib.sha256(_bytes(" ".join(text.split()))).digest()[:6])


def _words(text: str) -> list[int]:
    # Chinese and Japanese have no spaces, so each of their signs counts as a word.
    words = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text[:2000].casefold())
    return sorted({zlib.crc32(_bytes(word)) & 0xFFFF for word in words[:_MAX_WORDS]})


def _shared_words(one: Sequence[int], other: Sequence[int]) -> float:
    return 2 * len(set(one).intersection(other)) / (len(one) + len(other) or 1)


def _new_ids(file: str, entry: _Known) -> Iterator[str]:
    for number in count():
        digest = hashlib.sha256(_bytes(f"{file}\n{entry.key}\n{number}")).hexdigest()
        yield "abcdef"[int(digest[-2:], 16) % 6] + digest[:11]  # with a letter, it is never taken for a row number


def _parse(saved: Any) -> dict[str, _KnownFile]:
    def entries(found: Any) -> list[_Known]:
        return [_Known(str(name), int(text), int(above), list(map(int, words))) for name, text, above, words in found]

    return {file: _KnownFile(entries(present), entries(gone)) for file, (present, gone) in saved["files"].items()}


class EntryIds:
    """What one store remembers about the ids of its entries."""

    def __init__(self, marks: Marks) -> None:
        self.marks = marks
        self._file = OwnFile(marks.backend.path.with_name(FILE_NAME), VERSION)
        self._fingerprint: Hashable = None
        self._saved: Mapping[str, _KnownFile] = {}
        self._files: Mapping[str, _KnownFile] = {}
        self._assigned: Mapping[str, _Assigned] = {}
        self._encoded: Mapping[str, str] = {}
        """The JSON of each of `_saved`. To encode them all at each save would take longer than a reload."""

    def start(self) -> "IdAssigner":
        """Starts a read. What another Ebbscope has saved since the last one counts, as its pins use those ids."""
        if (found := fingerprint(self._file.path)) != self._fingerprint:
            self._files = self._saved = self._file.read(_parse) or {}
            self._fingerprint, self._assigned, self._encoded = found, {}, {}
        return IdAssigner(self._files, self._assigned, self.marks)

    def accept(self, assigner: "IdAssigner") -> None:
        """Nothing is learned from a step that is half written, or a new entry could take the id of a pruned one."""
        if fingerprint(self._file.path.with_name(UNWRITTEN_FILE)):
            return
        self._files = {**self._files, **assigner.files}
        self._assigned = {**self._assigned, **assigner.assigned}

    def save(self) -> None:
        if (files := self._files) != self._saved:
            encoded = dict(self._encoded)
            for file, known in files.items():
                if file not in encoded or known is not self._saved[file]:
                    encoded[file] = json.dumps({file: known})[1:-1]
            self._file.write_json(f'{{"version": {VERSION}, "files": {{{", ".join(encoded.values())}}}}}')
            self._saved, self._encoded, self._fingerprint = files, encoded, fingerprint(self._file.path)

    def keeping(self, entry_id: str, file: str, text: str, at: int) -> RowEdit:
        """The edit that gives an id to the entry with this text, which the same change writes to that file."""
        key = f"{_checksum(text)} {file}"
        return mark_edit(_KEPT_ID, key, dict(self.marks.each(_KEPT_ID)).get(key), Mark(at, entry_id))


class IdAssigner:
    """Gives out the ids of one read."""

    def __init__(self, known: Mapping[str, _KnownFile], assigned: Mapping[str, _Assigned], marks: Marks) -> None:
        self._known = known
        self._earlier = assigned
        self.assigned: dict[str, _Assigned] = {}
        self._pruned = {key.partition(":")[2] for key, _ in marks.each(TRASH)}
        self._pinned = {entry_id for _, entry_id in marked_items(marks, PIN_MARK)}
        kept = sorted(marks.each(_KEPT_ID), key=lambda found: found[1].at)
        self._kept = {key: entry_id for entry_id, key in {mark.data: key for key, mark in kept}.items()}
        """Only the latest place of each id counts."""
        self.files: dict[str, _KnownFile] = {}
        """Like `assigned`, it has only the files that have changed."""

    def _moved_away(self, file: str, old: Sequence[_Known], new: Sequence[_Known]) -> set[str]:
        elsewhere = {entry_id for key, entry_id in self._kept.items() if key.partition(" ")[2] != file}
        fewer = Counter(entry.text for entry in old) - Counter(entry.text for entry in new) if elsewhere else ()
        return {entry.id for entry in old if entry.id in elsewhere and entry.text in fewer}

    def assign(self, file: str, texts: Sequence[str], headings: Sequence[tuple[str, ...]] = ()) -> list[str]:
        """The id of each entry of a file, given their texts and any headings. Call it once for each file."""
        digest, earlier = hash((*texts, *headings)), self._earlier.get(file)
        if earlier and earlier.digest == digest and self._pruned.isdisjoint(earlier.ids):
            return earlier.ids
        known = self._known.get(file, _KnownFile())
        words = {entry.text: entry.words for entry in known.present}
        new = [
            _Known("", checksum, zlib.crc32(_bytes("\n".join(above))), words.get(checksum) or _words(text))
            for text, above in zip_longest(texts, headings, fillvalue="")
            for checksum in [_checksum(text)]
        ]
        # An entry that Ebbscope has pruned or moved away takes no part, or an equal one beside it might get its id.
        taken_out = self._pruned | self._moved_away(file, known.present, new)
        old = [entry for entry in known.present if entry.id not in taken_out]
        gone = [*known.gone, *(entry for entry in known.present if entry.id in taken_out)]
        matching = _Matching(old, new, self._pinned)
        matching.by_text([*gone, *old])
        for place in matching.open_places():
            matching.give(place, self._kept.get(f"{new[place].text} {file}", ""))
        matching.by_rewording()
        reserved = {*self._kept.values(), *(entry.id for entry in gone)}
        for place in matching.open_places():
            matching.give(
                place, next(n for n in _new_ids(file, new[place]) if n not in reserved and matching.is_free(n))
            )
        present = [entry._replace(id=entry_id) for entry, entry_id in zip(new, matching.ids, strict=True)]
        # The wording that Ebbscope has replaced is remembered too, because an undo brings it back.
        kept_ids = set(self._kept.values())
        reworded = {entry.id: entry.text for entry in present if entry.id in kept_ids}
        left = {
            entry.id: entry
            for entry in (*gone, *old)
            if matching.is_free(entry.id) or reworded.get(entry.id, entry.text) != entry.text
        }
        self.files[file] = _KnownFile(present, list(left.values())[-_MAX_GONE:])
        self.assigned[file] = _Assigned(digest, matching.ids)
        return matching.ids


class _Matching:
    """Hands the ids of a file's earlier entries to its present ones, starting with those that are in place."""

    def __init__(self, old: Sequence[_Known], new: Sequence[_Known], pinned: Collection[str]) -> None:
        from rapidfuzz.distance import Levenshtein  # slow to import, and every start imports this module

        self._old, self._new = old, new
        self.ids = [""] * len(new)
        self._places: dict[str, int] = {}
        self._gaps: list[tuple[range, range]] = []
        """The old and the new places between two runs of unchanged entries."""
        numbers: dict[int, int] = {}
        keys = ([numbers.setdefault(entry.key, len(numbers)) for entry in side] for side in (old, new))
        for is_equal, run in groupby(Levenshtein.opcodes(*keys), lambda step: step.tag == "equal"):
            steps = list(run)
            before, after = range(steps[0].src_start, steps[-1].src_end), range(steps[0].dest_start, steps[-1].dest_end)
            if is_equal:
                for earlier, place in zip(before, after, strict=True):
                    self.give(place, old[earlier].id)
            else:
                self._gaps.append((before, after))
        self._unpin_ambiguous_copies(pinned)

    def is_free(self, entry_id: str) -> bool:
        return entry_id not in self._places

    def give(self, place: int, entry_id: str) -> None:
        if entry_id and self.is_free(entry_id) and not self.ids[place]:
            self.ids[place], self._places[entry_id] = entry_id, place

    def open_places(self) -> list[int]:
        return [place for place, entry_id in enumerate(self.ids) if not entry_id]

    def _unpin_ambiguous_copies(self, pinned: Collection[str]) -> None:
        """When one of two equal neighbours is deleted, nothing tells which. The one that is left gets no pin."""
        deleted = {self._old[place].id for before, after in self._gaps if not after for place in before}
        for _, run in groupby(self._old if deleted and pinned else (), lambda entry: entry.key):
            copy_ids = [entry.id for entry in run]
            unpinned = [copy_id for copy_id in copy_ids if copy_id in deleted and copy_id not in pinned]
            for copy_id in copy_ids:
                if unpinned and copy_id in pinned and not self.is_free(copy_id):
                    place = self._places.pop(copy_id)
                    self.ids[place] = ""
                    self.give(place, unpinned.pop())

    def by_text(self, candidates: Sequence[_Known]) -> None:
        """Finds entries that have moved or returned. One under the same headings, and then the latest, is preferred."""
        free: dict[int, list[_Known]] = {}
        for entry in reversed(candidates):
            if self.is_free(entry.id):
                free.setdefault(entry.text, []).append(entry)
        for needs_same_headings in (True, False):
            for place in self.open_places():
                for entry in free.get(self._new[place].text, ()):
                    if not needs_same_headings or entry.headings == self._new[place].headings:
                        self.give(place, entry.id)

    def by_rewording(self) -> None:
        for before, after in self._gaps:
            old = [self._old[place] for place in before if self.is_free(self._old[place].id)]
            places = [place for place in after if not self.ids[place]]
            if len(old) * len(places) > _MAX_COMPARISONS:
                continue
            min_shared = _MIN_SHARED_IN_PLACE if len(old) == len(places) == 1 else _MIN_SHARED_AMONG_SEVERAL
            pairs = ((_shared_words(entry.words, self._new[at].words), at, entry.id) for entry in old for at in places)
            for shared, place, entry_id in sorted(pairs, key=lambda pair: -pair[0]):
                if shared >= min_shared:
                    self.give(place, entry_id)
