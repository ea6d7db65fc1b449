"""Opens the one store that a command works on, and says which that is if a folder could mean another."""

import os
from pathlib import Path

from ebbscope.app.config.settings import home
from ebbscope.app.services.session import Session
from ebbscope.models.backends.git import repository_root
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.detection.paths import Candidate, NoStore, SeveralStores, existing_path, names_of
from ebbscope.models.detection.project import Project, project_at
from ebbscope.models.formats.common.places import expanded, is_above_projects

from .terminal import print_note


def _own_stores(project: Project) -> list[Candidate]:
    own = (store for store in project.stores if not store.is_user_wide)
    return [Candidate(store.format, Path(store.address)) for store in own]


def _store_that_applies(folder: Path, error: NoStore) -> str:
    """For a folder that holds no store: the only one of its repository."""
    own, root = _own_stores(project_at(folder, home())), repository_root(folder)
    is_in_repository = root is not None and not is_above_projects(root)
    if len(own) == 1 and is_in_repository:
        return str(own[0].path)
    if own:
        raise EbbscopeError(f"{folder} holds no store. Give the path of one that applies there: {names_of(own)}")
    if is_in_repository:
        raise EbbscopeError(f"{error} For the files and memories that apply in all your projects, add --all-stores.")
    raise error


def _tell_choice(session: Session, given: Path) -> None:
    others = list(session.neighbours)
    if session.format.holds_rules and not others and not is_above_projects(given):
        others = [store for store in _own_stores(project_at(given, home())) if not store.format.holds_rules]
    if others:
        verb = "also holds" if all(store.path.is_relative_to(given) for store in others) else "also has"
        print_note(f"This is {session.address}. The folder {verb} {names_of(others)}")
        if any(known.holds_rules for known in (session.format, *(store.format for store in others))):
            print_note("Add --all-stores to work on them together.")
    elif not given.is_relative_to(store := Path(session.address)) and store.parent != given:
        print_note(f"This is {session.address}.")


def open_for_command(address: str, read_only: bool, profile: Path | None) -> Session:
    try:
        session = Session(address, read_only, profile)
    except NoStore as error:
        session = Session(_store_that_applies(existing_path(address), error), read_only, profile)
    except SeveralStores as error:
        if len(_own_stores(project_at(existing_path(address), home()))) < 2:
            raise
        raise SeveralStores(f"{error} Or add --all-stores, for all that an agent loads there.") from error
    if os.path.isdir(expanded(address)):  # noqa: PTH112  (Path raises on a long address)
        _tell_choice(session, existing_path(address))
    return session
