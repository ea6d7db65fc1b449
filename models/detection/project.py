"""The stores that apply in a working folder, wherever their programs keep them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ebbscope.models.backends.git import repository_root
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.formats.common.interface import Format, Specificity
from ebbscope.models.formats.common.places import demo_home, is_above_projects, project_folders

from .paths import detect, existing_path
from .registry import FORMATS, all_formats

ALL_STORES = "#all-stores"
"""After a folder's path, it makes the address of the comparison of all stores that apply there."""


class ProjectStore(NamedTuple):
    """A store that an agent would use when started in the project."""

    address: str
    path: Path
    format: Format
    is_user_wide: bool = False
    """It applies in every other project too."""


class Project(NamedTuple):
    """What applies in one working folder."""

    root: Path
    stores: tuple[ProjectStore, ...]
    """The agents' memories of this project, then its instruction files, then what applies everywhere."""
    spare_rules: ProjectStore | None
    """Where the project has no instruction files: the store that has the user's own, and could take a first one."""
    errors: tuple[EbbscopeError, ...]


def compared_folder(address: str) -> Path | None:
    """The working folder, if this is the address of a comparison."""
    if not address.endswith(ALL_STORES) or os.path.lexists(address):
        return None
    folder = existing_path(address.removesuffix(ALL_STORES))
    if not folder.is_dir():
        raise EbbscopeError(f"{folder} is a file. To compare all stores, give the project's folder.")
    return folder


def _address_of(known: Format, path: Path, home: Path) -> str:
    """A folder that would open another store, or none, gets the format's name after it."""
    with suppress(EbbscopeError):
        if not known.holds_rules or detect(str(path), home).only_store()[:2] == (known, path):
            return str(path)
    return f"{path}#{known.name}"


def is_in_another_store(path: Path, home: Path) -> bool:
    """Whether a path is a program's own store or a part of one. Its files are then no instruction files."""
    stores = detect(str(path), home).stores
    return any(store.specificity is not Specificity.INSIDE and not store.format.holds_rules for store in stores)


def _nearest(known: Format, folders: list[Path]) -> Iterator[tuple[Path | None, Path]]:
    """A format's store for the project, with the folder that leads to it, and its store for all projects, with None."""
    everywhere = None if demo_home(folders[0]) else known.nearby(Path(folders[0].anchor))
    found = ((folder, known.nearby(folder)) for folder in folders)
    if own := next(((folder, place) for folder, place in found if place and place != everywhere), None):
        yield own
    elif everywhere and known.nearby(folders[0]):
        yield None, everywhere


def project_at(folder: Path, home: Path) -> Project:
    """`home` holds the user's profiles. A format that cannot look is an error, and hides no other."""
    folders = project_folders(folder) or [folder]
    stores, errors, tops = list[ProjectStore](), list[EbbscopeError](), [folder]
    # The demo is only shown with its own stores, whatever the user's settings and variables name.
    in_demo = (known for known in FORMATS if known.write_demo or known.holds_rules)
    for known in in_demo if demo_home(folder) else all_formats(home):
        try:
            for top, place in _nearest(known, folders):
                if not (known.holds_rules and is_in_another_store(place, home)):
                    path = place.resolve()
                    stores.append(ProjectStore(_address_of(known, path, home), path, known, top is None))
                    tops.append(top or folder)
        except OSError as error:
            errors.append(cannot(f"read {error.filename or folder}", error))
        except EbbscopeError as error:
            errors.append(error)
    root = folders[-1] if repository_root(folder) == folders[-1] else max(tops, key=folders.index)
    rules, spare = next(known for known in FORMATS if known.holds_rules), None
    has_rules = any(store.format is rules for store in stores)
    if not (has_rules or is_above_projects(root) or is_in_another_store(root, home)):
        spare = ProjectStore(f"{root}#{rules.name}", root, rules)
    stores.sort(key=lambda store: (store.is_user_wide, store.format.holds_rules))
    return Project(root, tuple(stores), spare, tuple(errors))
