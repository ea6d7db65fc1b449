"""Writes the invented stores of `ebbscope demo`."""

import shutil
import stat
from contextlib import closing
from pathlib import Path

import numpy as np

from ..models import instants
from ..models.errors import EbbscopeError, os_cause
from ..models.formats.registry import FORMATS
from ..models.progress import Progress
from .session import Session
from .settings import home

_MARKER = ".ebbscope-demo"


def default_folder() -> Path:
    return home() / "demo"


def write_demo(folder: Path) -> list[Path]:
    """Into a new or empty folder, or over an earlier demo. Returns the stores' locations."""
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        ours = (folder / _MARKER).is_file()
        for known in FORMATS:
            if (folder / known.name).exists() and not ours:
                raise EbbscopeError(f"{folder / known.name} is not an earlier demo. Choose another folder with --dir.")
        (folder / _MARKER).write_text("`ebbscope demo` rewrites its stores in this folder.\n", encoding="utf-8")
        locations = []
        for known in FORMATS:
            _remove(folder / known.name)
            (folder / known.name).mkdir()
            locations.append(known.write_demo(folder / known.name, instants.now()))
            _start_history(locations[-1])
    except OSError as error:
        raise EbbscopeError(f"Cannot write the demo into {folder}: {os_cause(error)}.") from error
    return locations


def _remove(folder: Path) -> None:
    if folder.exists():
        for path in folder.rglob("*"):
            if not path.is_symlink():  # git's objects are read-only, which stops their removal on Windows
                path.chmod(path.stat().st_mode | stat.S_IWUSR)
        shutil.rmtree(folder)


def _start_history(location: Path) -> None:
    """Forget the earlier demo's journal, and prune one item, so that History and Restore have something to show."""
    with closing(Session(str(location))) as session:
        _remove(session.records.folder)
        plan = session.plan("prune", instants.now(), None, {}, Progress())
        session.apply(plan.only(np.arange(len(plan)) == 0), Progress())
