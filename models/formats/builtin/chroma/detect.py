"""Finds Chroma's SQLite file. The vector files beside it are not needed."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ebbscope.models.formats.builtin.mem0 import layout as mem0
from ebbscope.models.formats.common import places
from ebbscope.models.formats.common.interface import Match, Specificity

FILE_NAME = "chroma.sqlite3"
_TABLES = {
    "collections": ("id", "name"),
    "segments": ("id", "collection"),
    "embeddings": ("id", "segment_id", "embedding_id"),
    "embedding_metadata": ("id", "key", "string_value"),
}
_USUAL_NAMES = ("chroma", "chroma_db", ".chroma", "chromadb", "chroma_data", "chroma_langchain_db")


def _files_in(folders: Iterable[Path]) -> list[Path]:
    return [folder / FILE_NAME for folder in folders if places.is_file(folder / FILE_NAME)]


def _stores_of_history(history: Path) -> Iterator[Match]:
    """mem0's log leads to the store in which mem0 keeps the memories that it names."""
    from ebbscope.models.formats.builtin.mem0.history import best_store

    from .database import record_ids

    folders = [history.parent, *mem0.entries_of(history.parent), mem0.TEMPORARY_FOLDER / _USUAL_NAMES[0]]
    if file := best_store(history, _files_in(folders), record_ids):
        yield Match(file, Specificity.AROUND)


def detect(path: Path) -> Iterator[Match]:
    if places.has_tables(path, _TABLES):
        yield Match(path)
    elif files := _files_in([path]) or _files_in(mem0.entries_of(path)):
        yield from (Match(file, Specificity.INSIDE) for file in files)
    elif history := mem0.history_at(path):
        yield from _stores_of_history(history)


def _crewai_root() -> Path:
    """CrewAI keeps a folder in it for each project."""
    if sys.platform == "win32":
        return places.windows_local_folder() / "CrewAI"
    return places.data_folder()


def nearby(folder: Path) -> Path | None:
    return next(iter(_files_in(folder / name for name in _USUAL_NAMES)), None)


def usual_places() -> list[Path]:
    root = _crewai_root()
    crews = [*(root / name for name in places.from_variables("CREWAI_STORAGE_DIR")), *mem0.entries_of(root)]
    of_mem0 = [entry for folder in mem0.home_folders() for entry in mem0.entries_of(folder)]
    return _files_in([mem0.TEMPORARY_FOLDER / _USUAL_NAMES[0], *of_mem0, *crews])
