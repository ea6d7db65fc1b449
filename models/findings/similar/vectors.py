"""The vectors of a store's texts, which are saved by text so that each is computed only once."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.sqlite import sqlite_uri
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import always_masked
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.store import Store
from ebbscope.models.local_data.data_folder import StoreDataFolder

from .encoder import Encoder, Vectors

FILE = "vectors.db"
_MAX_CHARACTERS = 2000
_TEXTS_PER_COMMIT = 500
_TIMEOUT_SECONDS = 30


class StoreTexts(NamedTuple):
    """The start of each distinct text of a store. Secrets are masked, so that no vector is made from one."""

    texts: list[str]
    place_of_row: Ints
    """Each row's place in `texts`, or -1 if it has no text."""

    @classmethod
    def read(cls, store: Store, snapshot: Snapshot, progress: Progress) -> "StoreTexts":
        places: dict[str, int] = {}
        place_of_row = np.full(len(snapshot), -1, np.int64)
        for rows, texts in store.contents(snapshot):
            progress.check()
            for row, text in zip(rows.tolist(), texts, strict=True):
                if start := " ".join(always_masked(text, _MAX_CHARACTERS).split()):
                    place_of_row[row] = places.setdefault(start, len(places))
        return cls(list(places), place_of_row)


def vectors_saved_at(data_folder: StoreDataFolder) -> int | None:
    """Returns when the store's saved vectors last changed, or None if there are none."""
    found = fingerprint(data_folder.folder / FILE)
    return found.modified // 1000 if found else None


def delete_vectors(data_folder: StoreDataFolder) -> None:
    for path in (data_folder.folder / FILE, data_folder.folder / f"{FILE}-journal"):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise cannot(f"delete {path}", error) from error


class VectorCache:
    """Gives the vectors of one store's texts. Its file holds hashes and vectors, and no text."""

    def __init__(self, encoder: Encoder, data_folder: StoreDataFolder, may_write: bool) -> None:
        self.encoder = encoder
        self._data_folder = data_folder
        self._may_write = may_write

    def vectors(self, texts: Sequence[str], wanted: Ints, progress: Progress) -> Vectors:
        """`texts` are all of the store's, and `wanted` has places in them. The vectors of other texts are deleted."""
        try:
            try:
                return self._vectors(texts, wanted, progress)
            except sqlite3.DatabaseError as error:
                is_damaged = error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
                if not (is_damaged and self._may_write):
                    raise
                delete_vectors(self._data_folder)  # all that it held can be computed again
                return self._vectors(texts, wanted, progress)
        except sqlite3.Error as error:
            raise EbbscopeError(
                f"Cannot use the saved vectors in {self._data_folder.folder / FILE}: {error}."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        path = self._data_folder.folder / FILE
        if not self._may_write and path.exists():
            return sqlite3.connect(sqlite_uri(path, "mode=ro"), _TIMEOUT_SECONDS, uri=True)
        target = self._data_folder.private_file(FILE) if self._may_write else ":memory:"
        return sqlite3.connect(target, _TIMEOUT_SECONDS)

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(text.encode(errors="replace"), digest_size=16, key=self.encoder.fingerprint).digest()

    def _vectors(self, texts: Sequence[str], wanted: Ints, progress: Progress) -> Vectors:
        keys = list(map(self._key, texts))
        with closing(self._connect()) as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            saved = dict(database.execute("SELECT key, vector FROM vectors"))
            if self._may_write:
                with database:
                    database.executemany("DELETE FROM vectors WHERE key = ?", zip(saved.keys() - set(keys)))
            missing = [place for place in np.unique(wanted).tolist() if keys[place] not in saved]
            missing.sort(key=lambda place: len(texts[place]))  # texts of one length make full batches
            for start in range(0, len(missing), _TEXTS_PER_COMMIT):
                progress.report(start, len(missing))
                places = missing[start : start + _TEXTS_PER_COMMIT]
                vectors = self.encoder.encode([texts[place] for place in places], progress).astype("<f2")
                new = {keys[place]: vector.tobytes() for place, vector in zip(places, vectors, strict=True)}
                saved |= new
                if self._may_write:  # so that a cancelled run has not been in vain
                    with database:
                        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
        joined = b"".join(saved[keys[place]] for place in wanted.tolist())
        return np.frombuffer(joined, "<f2").reshape(len(wanted), self.encoder.width).astype(np.float32)
