"""Opens every store that a folder holds, or that applies in a project, for the window, which gives each a tab."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ebbscope.app.config.settings import home
from ebbscope.models.backends.addresses import is_server
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.paths import Candidate, Detected, detect, existing_path, names_of
from ebbscope.models.detection.project import ALL_STORES, Project, is_in_another_store, project_at
from ebbscope.models.formats.common.places import is_above_projects

from .session import Session

MAX_STORES = 8


def _open_each(
    addresses: Iterable[str], read_only: bool, errors: list[EbbscopeError], profile: Path | None = None
) -> list[Session]:
    """Several addresses can lead to one store, which is opened once."""
    sessions: dict[tuple[Path, str], Session] = {}
    for address in dict.fromkeys(addresses):
        try:
            session = Session(address, read_only, profile)
        except EbbscopeError as error:
            errors.append(error)
            continue
        if sessions.setdefault((session.data_folder.folder, session.store.part), session) is not session:
            session.close()
    return list(sessions.values())


def _with_notes(sessions: list[Session], errors: Sequence[EbbscopeError], folder: Path) -> list[Session]:
    """If some of the stores cannot be opened, the first of the others says so among its warnings."""
    if errors and not sessions:
        raise errors[-1]
    if errors:
        causes = dict.fromkeys(map(str, errors))
        sessions[0].notes = tuple(f"Another store in {folder} could not be opened. {cause}" for cause in causes)
    return sessions


def _too_many(folder: Path, stores: Sequence[Candidate]) -> EbbscopeError:
    return EbbscopeError(f"{folder} holds more than {MAX_STORES} stores. Open the one you mean: {names_of(stores)}")


def _users_rules(project: Project, read_only: bool) -> list[Session]:
    """The user's own instruction files apply also in a project that has none."""
    sessions = _open_each([project.spare_rules.address] if project.spare_rules else [], read_only, [])
    for session in sessions:
        with suppress(EbbscopeError):
            if len(session.snapshot(Progress())):
                return sessions
        session.close()
    return []


def _open_project(folder: Path, project: Project, read_only: bool, inside: Detected | None = None) -> list[Session]:
    """Opens a project's stores in the order of their tabs: the folder's default stores, the comparison, the rest."""
    held, errors = inside.stores if inside else [], [*project.errors, *(inside.errors if inside else ())]
    defaults = [str(store.path) for store in held if store.is_default]
    others = [str(store.path) for store in held if not store.format.holds_rules or project.spare_rules]
    addresses = [*defaults, *(store.address for store in project.stores)]
    if len(held) > MAX_STORES:
        errors.append(_too_many(folder, [store for store in held if str(store.path) not in addresses]))
    else:
        addresses += others
    sessions = _open_each(addresses, read_only, errors)
    if not any(session.format.holds_rules for session in sessions):
        sessions += _users_rules(project, read_only)
    has_rules = any(session.format.holds_rules for session in sessions)
    if sum(has_rules or session.format.has_prompt for session in sessions) > 1:
        place = sum(session.address in defaults for session in sessions)
        sessions[place:place] = _open_each([f"{folder}{ALL_STORES}"], read_only, errors)
        for session in sessions:
            session.opened_as = str(folder)
    return _with_notes(sessions, errors, folder)


def open_working_folder(folder: Path, read_only: bool, profile: Path | None = None) -> list[Session]:
    """Opens the stores for a start without arguments.

    A start from the desktop's menu is in the home folder. There, the stores that apply in all projects are not opened,
    so that the welcome page appears.
    """
    project = project_at(folder, home())
    own = [store.address for store in project.stores if not store.is_user_wide]
    if profile or is_above_projects(folder):
        errors = list(project.errors)
        return _with_notes(_open_each(own, read_only, errors, profile), errors, folder)
    return _open_project(folder, project, read_only)


def _is_project(project: Project, detected: Detected) -> bool:
    """A folder with a store that is not its own, such as an agent's home, is opened for the stores that it holds."""
    own = {store.address for store in project.stores if not store.is_user_wide}
    holds_others = any(not store.format.holds_rules and str(store.path) not in own for store in detected.stores)
    if (project.root / ".git").exists():
        return project.root == detected.path or not holds_others
    return bool(own) and not holds_others


def open_sessions(address: str, read_only: bool, profile: Path | None = None) -> list[Session]:
    names_a_part = "#" in address and not os.path.lexists(address)  # as in shop#all-stores
    if profile or is_server(address) or names_a_part or not existing_path(address).is_dir():
        return [Session(address, read_only, profile)]
    detected = detect(address, home())
    folder, stores = detected.path, detected.stores
    if not (is_above_projects(folder) or is_in_another_store(folder, home())):
        project = project_at(folder, home())
        if _is_project(project, detected) and (sessions := _open_project(folder, project, read_only, detected)):
            return sessions
    errors = detected.errors
    if len(stores) > MAX_STORES:
        stores, errors = [store for store in stores if store.is_default], [*errors, _too_many(folder, stores)]
        if not 0 < len(stores) <= MAX_STORES:
            raise errors[-1]
    addresses = [str(store.path) for store in stores or [detected.only_store()]]
    return _with_notes(_open_each(addresses, read_only, errors), errors, folder)
