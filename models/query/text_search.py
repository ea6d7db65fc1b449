"""Reads the text of a store in one pass, to find many words in it or to sort the items by it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np

from ebbscope.models.core.arrays import Ints, Mask
from ebbscope.models.core.folded_text import folded
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.interface import Pages
from ebbscope.models.formats.common.store import Store

from .text_page import Pattern, TextPage

_SORTED_BYTES = 32
_MAX_CACHED_WORDS = 32
FoundSoFar = Callable[[Mapping[str, Mask], Mask], None]
"""Is told after each page which rows hold each word so far, and which rows have been searched."""


def alphabetical_ranks(pages: Iterable[tuple[Ints, Sequence[str]]], count: int, progress: Progress) -> Ints:
    """Returns each row's position when the rows are sorted by the start of their text."""
    starts = np.zeros(count, f"S{_SORTED_BYTES}")
    for rows, texts in pages:
        progress.check()
        starts[rows] = [folded(text[:_SORTED_BYTES]).lstrip().encode(errors="replace") for text in texts]
    ranks = np.empty(count, np.int64)
    ranks[np.argsort(starts, kind="stable")] = np.arange(count)
    return ranks


class TextSearch:
    """Searches the text of one snapshot. It caches up to `max_bytes`, so that the next word needs no reading."""

    def __init__(self, store: Store, snapshot: Snapshot, max_bytes: int) -> None:
        self._store = store
        self._snapshot = snapshot
        self._max_bytes = max_bytes
        self._found: dict[str, Mask] = {}
        self.release()

    def release(self) -> None:
        self._cached: list[TextPage] = []
        self._unread = self._read()
        self._coming: Future[tuple[Ints, Sequence[str]] | None] | None = None
        """The page after those that are cached."""

    def _read(self) -> Pages:
        yield from ((rows, texts) for rows, texts in self._store.texts(self._snapshot) if len(rows))

    def _pages(self, reader: Executor) -> Iterator[TextPage]:
        """Yields the store's text in pages. A pass that was cancelled, as by a key press, resumes where it stopped.

        The `reader` reads the next page meanwhile. Most of that happens in the database, which runs beside Python.
        """
        yield from self._cached
        size, unread = sum(page.size for page in self._cached), self._unread
        coming = self._coming or reader.submit(next, unread, None)
        try:
            while read := coming.result():
                coming = reader.submit(next, unread, None)
                page = TextPage.of(*read)
                size += page.size
                if size <= self._max_bytes:
                    self._cached.append(page)
                    self._coming = coming
                else:
                    self._max_bytes = 0
                    self.release()
                yield page
        except Exception:  # a failed generator would look like the end of the text
            self.release()
            raise

    def find(self, wanted: Collection[str], progress: Progress, so_far: FoundSoFar | None = None) -> dict[str, Mask]:
        count, done = len(self._snapshot), 0
        patterns = {text: Pattern(text) for text in wanted if text not in self._found}
        found = {text: np.zeros(count, np.bool_) if text in patterns else self._found[text] for text in wanted}
        searched = np.zeros(count, np.bool_)
        with ThreadPoolExecutor(1, "ebbscope-text") as reader:
            for page in self._pages(reader) if patterns else ():
                progress.report(done, count)
                for text, pattern in patterns.items():
                    found[text][page.rows_with(pattern)] = True
                done += len(page.rows)
                if so_far:
                    searched[page.rows] = True
                    so_far(found, searched)
        self._found = dict(list((self._found | found).items())[-_MAX_CACHED_WORDS:])
        return found
