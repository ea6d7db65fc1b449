"""Writes the invented stores of `ebbscope demo`."""

import shutil
import sqlite3
import stat
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path, PurePath

import numpy as np

from ebbscope.app.config.settings import home
from ebbscope.app.services.session import Session
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.project import ALL_STORES
from ebbscope.models.detection.registry import FORMATS
from ebbscope.models.formats.common.interface import Format
from ebbscope.models.formats.common.places import DEMO_MARKER

from .stamp import NO_AGENT, Stamp, any_stamp, put_stamp

_STORE_LINE = "store: "
"""Starts the marker's line that says where the store itself is."""


def default_folder() -> Path:
    return home() / "demo"


def write_demo(folder: Path) -> list[Path]:
    """Writes into a new or empty folder, or over an earlier demo. Returns the stores' locations."""
    folder = folder.expanduser().resolve()
    shown = [known for known in FORMATS if known.write_demo]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for place in (folder / known.name for known in shown):
            _require_free(place)
        locations = [_write_store(known, folder / known.name) for known in shown]
    except OSError as error:
        raise cannot(f"write the demo into {folder}", error) from error
    except sqlite3.Error as error:
        raise EbbscopeError(f"Cannot write the demo into {folder}: {error}.") from error
    return locations


def with_comparison(locations: Sequence[Path]) -> list[str]:
    """The addresses for the demo's tabs: its stores, and then the comparison of its project."""
    projects = filter(None, map(_project_of, locations))
    return [*map(str, locations), *(f"{project}{ALL_STORES}" for project in projects)]


def _project_of(location: Path) -> PurePath | None:
    """The store's project, if that has instruction files to compare it with."""
    stamp = any_stamp(location)
    known = stamp.store_format if stamp else None
    project = known.project_of(location) if known and known.project_of else None
    return project if project and Path(project, "CLAUDE.md").is_file() else None


def _marker_lines(place: Path) -> list[str]:
    """The marker file names what an earlier demo wrote here. Nothing else is ever removed."""
    return (place / DEMO_MARKER).read_text(encoding="utf-8", errors="replace").splitlines()


def _require_free(place: Path) -> None:
    if not place.exists():
        return
    if not (place / DEMO_MARKER).is_file():
        raise EbbscopeError(f"{place} is not an earlier demo. Choose another folder with --dir.")
    stores = (line.removeprefix(_STORE_LINE) for line in _marker_lines(place) if line.startswith(_STORE_LINE))
    for store in map(place.joinpath, stores):
        if store.exists() and any_stamp(store) is None:
            raise EbbscopeError(f"{store} is no longer the store that the demo wrote. Move it away, and try again.")


def _write_store(known: Format, place: Path) -> Path:
    assert known.write_demo is not None
    place.mkdir(exist_ok=True)
    marker = place / DEMO_MARKER
    marker.touch()
    listed = _marker_lines(place)
    for path in list(place.iterdir()):
        if path.name.removesuffix("-wal").removesuffix("-shm") in listed:
            _remove(path)
    foreign = set(place.iterdir())
    try:
        location = known.write_demo(place, instants.now())
    finally:
        marker.write_text("".join(f"{path.name}\n" for path in set(place.iterdir()) - foreign), encoding="utf-8")
    put_stamp(Stamp(known.name, str(location.resolve()), str(place.parent)))
    with marker.open("a", encoding="utf-8") as lines:
        lines.write(f"{_STORE_LINE}{location.relative_to(place).as_posix()}\n")
    if project := _project_of(location):
        put_stamp(Stamp(NO_AGENT, str(project), str(place.parent)))
        for address in (f"{project}{ALL_STORES}", str(project)):
            with closing(Session(address)) as session:
                _drop_history(session)
    _start_history(location)
    return location


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for inner in path.rglob("*"):
        if not inner.is_symlink():  # git's objects are read-only, which stops their removal on Windows
            inner.chmod(inner.stat().st_mode | stat.S_IWUSR)
    shutil.rmtree(path)


def _drop_history(session: Session) -> None:
    _remove(session.data_folder.folder)
    session.snapshot(Progress())
    while session.question:  # it looks like an earlier demo that has been deleted, but it is a new store
        session.answer(session.question, is_same=False, progress=Progress())


def _start_history(location: Path) -> None:
    """Drops the earlier demo's journal, and prunes one item, so that History and Restore have something to show."""
    with closing(Session(str(location))) as session:
        _drop_history(session)
        snapshot, now = session.snapshot(Progress()), instants.now()
        # Nothing is due by an estimate, so there the weakest item is chosen.
        weakest = snapshot.keys[np.argsort(snapshot.state_at(now).strength)[:1]]
        plan = session.plan("prune", now, weakest if snapshot.curve.is_estimate else None, {}, Progress())
        session.apply(plan.only(np.arange(len(plan)) == 0), Progress())
