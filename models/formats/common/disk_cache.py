"""Saves the pages of a large SQLite store in its data folder, so that the window can open it again at once.

The file has a checksum of the rest, a line of JSON that describes the pages, and then the bytes of their arrays. It
holds numbers, tags and short words such as workspaces, and never an item's text. A store with a secret in one of those
is not saved. The file can be deleted at any time.
"""

import json
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_digest, xxh3_64_hexdigest

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Categories
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.tags import Tags
from ebbscope.models.local_data.data_folder import StoreDataFolder

from .row_cache import CachedRows, RowCache, Source, Span
from .store import Problem
from .table_pages import KEYS, TablePage

MIN_ROWS = 50_000
"""A smaller store is read about as quickly as its cache."""
_FILE = "columns"
_CHECKSUM_BYTES = 8

Pages = list[CachedRows[TablePage]]


class DiskCache:
    """Fills and saves a `RowCache`. A file that is damaged, or that cannot be read or written, is simply not used."""

    def __init__(self, rows: RowCache[TablePage], database: SqliteBackend, data_folder: StoreDataFolder) -> None:
        self._rows = rows
        self._database = database
        self._data_folder = data_folder
        self._saved: Hashable = None
        """The state of the database that the file is known to show, with its token at that time."""

    def restore(self, sources: Sequence[Source]) -> Pages:
        """Returns the saved pages. If the database is exactly as it was then, the `RowCache` takes them as its own."""
        try:
            content = (self._data_folder.cache_folder / _FILE).read_bytes()
        except OSError:
            return []
        if xxh3_64_digest(memoryview(content)[_CHECKSUM_BYTES:]) != content[:_CHECKSUM_BYTES]:
            return []
        end = content.index(b"\n", _CHECKSUM_BYTES)
        header = json.loads(content[_CHECKSUM_BYTES:end])
        if header["layout"] != _layout(sources):
            return []
        token, arrays = self._rows.database_token(), _Arrays(memoryview(content)[end + 1 :])
        pages = [
            CachedRows(sources[source], Span(*span), checksum, arrays.page(*page), token, token, 0.0)
            for source, span, checksum, page in header["pages"]
        ]
        if header["state"] and header["state"] == self._database.state_on_disk():
            self._rows.pages, self._saved = pages, (header["state"], token)
        return pages

    def save(self) -> None:
        """Saves the pages only while they are known to be what the database holds."""
        pages = self._rows.pages
        with suppress(OSError, EbbscopeError):
            if sum(len(page.content.columns.get(KEYS, ())) for page in pages) < MIN_ROWS:
                if pages:
                    self._data_folder.delete_cache()
                return
            state, token = self._database.state_on_disk(), self._rows.database_token()
            if self._rows.is_current and (state, token) != self._saved:
                if any(secret.is_certain for _, secret in secrets.find_in_each(list(set(_words(pages))))):
                    self._data_folder.delete_cache()
                else:
                    self._write(pages, state)
                self._saved = state, token

    def _write(self, pages: Pages, state: str | None) -> None:
        sources, arrays = list(dict.fromkeys(page.source for page in pages)), list[NDArray[Any]]()
        described = [
            (sources.index(page.source), page.span, page.checksum, _describe_page(page.content, arrays))
            for page in pages
        ]
        # The keys of a damaged table may be blobs, for which JSON has no place.
        if any(isinstance(key, bytes) for page in pages for key in page.span):
            return
        header = json.dumps({"layout": _layout(sources), "state": state, "pages": described}).encode() + b"\n"
        parts, checksum = [memoryview(header), *(array.view(np.uint8).data for array in arrays)], xxh3_64()
        for part in parts:
            checksum.update(part)
        self._data_folder.make_cache_folder()
        path = self._data_folder.cache_folder / _FILE
        try:
            path.touch(0o600)
            # A file that a crash cuts short fails its checksum, so nothing needs to wait for the disk.
            with path.open("wb") as file:
                file.writelines([checksum.digest(), *parts])
        except OSError:
            self._data_folder.delete_cache()  # It must not keep the last of a disk that the agent needs too.
            raise


def _words(pages: Pages) -> Iterator[str]:
    """All of the store's text that the file would hold."""
    for page in pages:
        for column in (*page.content.columns.values(), page.content.tags.words):
            if isinstance(column, Categories):
                yield from column.labels
        for problem in page.content.problems:
            yield from map(str, problem.places)


@cache
def _code_version() -> str:
    """The version number is not enough: an install from git has other code under the same one."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return repr([(found.st_size, found.st_mtime_ns) for found in map(Path.stat, files)])


def _layout(sources: Sequence[Source]) -> str:
    """Stands for all that decides what the pages of a given database hold."""
    return xxh3_64_hexdigest(ascii([*sources, _code_version(), sqlite3.sqlite_version]).encode())


def _describe(column: NDArray[Any] | Categories, arrays: list[NDArray[Any]]) -> Any:
    """Adds the column's array to `arrays`."""
    array, labels = (column.codes, column.labels) if isinstance(column, Categories) else (column, None)
    arrays.append(np.ascontiguousarray(array))
    return np.lib.format.dtype_to_descr(array.dtype), len(array), labels


def _describe_page(page: TablePage, arrays: list[NDArray[Any]]) -> Any:
    columns = {name: _describe(column, arrays) for name, column in page.columns.items()}
    problems = [(problem.message, list(map(str, problem.places)), problem.noun) for problem in page.problems]
    return page.kind, columns, problems, [_describe(column, arrays) for column in page.tags]


class _Arrays:
    """Takes the arrays out of the file's bytes, in the order in which they were described."""

    def __init__(self, content: memoryview) -> None:
        self._rest = content

    def _column(self, dtype: Any, length: int, labels: list[str] | None) -> Any:
        array = np.frombuffer(self._rest, np.lib.format.descr_to_dtype(dtype), length)
        self._rest = self._rest[array.nbytes :]
        array = array.copy()  # A view would keep the whole file in memory.
        return array if labels is None else Categories(array, tuple(labels))

    def page(self, kind: int, columns: dict[str, Any], problems: list[Any], tags: list[Any]) -> TablePage:
        found = {name: self._column(*described) for name, described in columns.items()}
        rows, words = (self._column(*described) for described in tags)
        told = [Problem(message, places, tuple(noun)) for message, places, noun in problems]
        return TablePage(kind, found, told, Tags(rows, words))
