"""Writes a file that the user has named: whole or not at all, private, and never over a store."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ebbscope.app.config.settings import home
from ebbscope.models.backends.atomic_write import atomic_draft
from ebbscope.models.backends.sqlite import SIDE_FILES
from ebbscope.models.core.errors import EbbscopeError, cannot

if TYPE_CHECKING:
    from ebbscope.app.services.session import Session  # brings the formats, which the lab does without


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return one == other


def require_outside(path: Path, sessions: Iterable["Session"]) -> None:
    """Raises if the path is one of the stores or of their side files, in a store's folder, or among the records."""
    real, places = Path(os.path.realpath(path)), list[Path]()
    for session in sessions:
        places += [Path(session.address), *(database.path for database in session.databases)]
    places += [Path(f"{place}{ending}") for place in places for ending in SIDE_FILES]
    if any(_is_same(part, place) for part in (real, *real.parents) for place in places if place.is_absolute()):
        raise EbbscopeError(f"{path} would be written over the store, or into it. Choose another place.")
    if real.is_relative_to(home() / "stores"):
        raise EbbscopeError(f"{path} is among Ebbscope's own records. Choose another place.")


def _already_there(path: Path) -> EbbscopeError:
    return EbbscopeError(f"{path} is already there. Choose another name, or give --replace.")


def _require_free(path: Path, replace: bool) -> None:
    if os.path.lexists(path) and not replace:
        raise _already_there(path)
    if path.exists() and not path.is_file():
        raise EbbscopeError(f"{path} is not a plain file. Give the name of a file.")
    if side := next(filter(os.path.lexists, (f"{path}{ending}" for ending in SIDE_FILES)), None):
        raise EbbscopeError(f"{side} shows that a database of that name is or was in use. Choose another name.")


@contextmanager
def new_file(path: Path, session: "Session", replace: bool) -> Iterator[Path]:
    """Gives an empty draft beside `path`, which takes its place unless the block raises."""
    try:
        require_outside(path, [session])
        _require_free(path, replace)
        with atomic_draft(path, replace=replace) as draft:
            try:
                yield draft
            finally:
                for ending in SIDE_FILES:
                    Path(f"{draft}{ending}").unlink(missing_ok=True)
    except FileExistsError:
        raise _already_there(path) from None
    except OSError as error:
        raise cannot(f"write {path}", error) from error
