"""Finds folders that have instruction files."""

import os
from collections.abc import Iterator
from pathlib import Path

from ebbscope.models.formats.common.interface import Match
from ebbscope.models.formats.common.places import project_folders, real

from .locations import FILES, Homes, has_own_files, is_markdown

_MAX_FOLDERS_SEARCHED = 300


def detect(path: Path) -> Iterator[Match]:
    if _has_instructions(path) if path.is_dir() else opens_as_file(path):
        yield Match(path)


def opens_as_file(file: Path) -> bool:
    """Any Markdown file does, since an instruction file may import it. So does the target of a link, like `.rules`."""
    if is_markdown(file):
        return True
    of_project = (folder / name for folder in project_folders(file.parent) for name in FILES)
    return any(os.path.islink(path) and real(path) == file for path in (*Homes.near(file).main_files(), *of_project))  # noqa: PTH114


def _has_instructions(folder: Path) -> bool:
    if any(map(has_own_files, project_folders(folder) or [folder])):
        return True
    from .agents import has_other_files  # the files in subfolders, and those that a setting names

    return has_other_files(folder, _MAX_FOLDERS_SEARCHED)


def nearby(folder: Path) -> Path | None:
    return next(filter(has_own_files, project_folders(folder)), None)


def usual_places() -> Iterator[Path]:
    """The user's own files, and the projects in which an agent has been started."""
    from .agents import known_projects

    homes = Homes.near(Path(os.sep))
    yield from homes.main_files()
    yield from (folder for folder in known_projects(homes) if nearby(folder) == folder)
