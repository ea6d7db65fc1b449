"""Finds mem0's Qdrant folders and its history.db. Neither records where the other is."""

from collections.abc import Iterator
from pathlib import Path

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.formats.common.interface import Match, Specificity
from ebbscope.models.formats.common.places import is_file, is_folder

from . import layout
from .layout import COLLECTIONS, LOCK_FILE, META_FILE, POINTS_FILE, entries_of, history_at, home_folders

_USUAL_NAMES = ("qdrant", "qdrant_data", "qdrant_db", "qdrant_storage")


def _is_store(folder: Path) -> bool:
    return is_file(folder / META_FILE) and is_folder(folder / COLLECTIONS)


def _store_around(path: Path) -> Path | None:
    if path.name in (META_FILE, LOCK_FILE):
        return path.parent if _is_store(path.parent) else None
    inner = path.parent if path.name == POINTS_FILE else path
    stores = (part.parent for part in (inner, inner.parent) if part.name == COLLECTIONS)
    return next(filter(_is_store, stores), None)


def _store_of_history(history: Path) -> Path | None:
    from .history import best_store
    from .qdrant import QdrantFolder

    folders = [history.parent, *entries_of(history.parent), layout.TEMPORARY_FOLDER / _USUAL_NAMES[0]]
    return best_store(history, filter(_is_store, folders), QdrantFolder.point_ids)


def detect(path: Path) -> Iterator[Match]:
    if _is_store(path):
        yield Match(path)
    elif store := _store_around(path):
        yield Match(store, Specificity.AROUND)
    elif stores := list(filter(_is_store, entries_of(path))):
        yield from (Match(store, Specificity.INSIDE) for store in stores)
    elif (history := history_at(path)) and (store := _store_of_history(history)):
        yield Match(store, Specificity.AROUND)
    elif history == path:  # An error about a folder would keep its other stores from opening.
        raise EbbscopeError(
            f"{history} is mem0's log of changes, and not its store. No store beside it or at the default place has "
            "its memories. Open the folder that `vector_store.config.path` names in your program's settings."
        )


def nearby(folder: Path) -> Path | None:
    return next(filter(_is_store, (folder / name for name in _USUAL_NAMES)), None)


def usual_places() -> list[Path]:
    in_home = (entry for folder in home_folders() for entry in entries_of(folder))
    return list(filter(_is_store, (layout.TEMPORARY_FOLDER / _USUAL_NAMES[0], *in_home)))
