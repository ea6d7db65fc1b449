"""Opens the comparison of a project's stores, with a format that is made from theirs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ebbscope.app.config.settings import home
from ebbscope.app.services.history_folders import data_folder_for
from ebbscope.app.services.store_session import StoreSession
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.wording import one_line
from ebbscope.models.detection.open_store import OpenedStore
from ebbscope.models.detection.place import Place
from ebbscope.models.detection.project import ALL_STORES, ProjectStore, project_at
from ebbscope.models.formats.common.interface import Action, Format
from ebbscope.models.formats.common.places import is_above_projects
from ebbscope.models.local_data.marks import Marks

from .members import Member
from .store import Comparison

_MAX_NAME_LENGTH = 60


def _actions(formats: Sequence[Format]) -> Iterator[Action]:
    """What any of the stores can do to chosen items. What is due is left to each store's own tab."""
    by_name: dict[str, list[Action]] = {}
    for action in (action for known in formats for action in known.actions):
        if not action.clock_only and (action.on_one_item or not action.is_form) and not action.repeat_seconds:
            by_name.setdefault(action.name, []).append(action)
    for name, actions in by_name.items():
        options = {
            option.name: replace(option, prefill_from=option.name if option.prefill_from else "")
            for action in reversed(actions)
            for option in action.options
            if not (option.only_when_due or option.choices_from) and (option.multiline or not action.on_one_item)
        }
        summary = actions[0].summary if len(actions) == 1 else f"Each item's own store does the {name}, in its own way."
        yield replace(actions[0], summary=summary, unchosen="", when_agent_does_it="", options=tuple(options.values()))


def _format(formats: Sequence[Format]) -> Format:
    return Format(
        name="comparison",
        detect=lambda _: (),
        reader=lambda *_: None,
        actions=tuple(_actions(formats)),
        past="The comparison shows the stores as they are now.",
        copies_after_prune=" ".join(filter(None, (known.copies_after_prune for known in formats))),
        has_prompt=any(known.has_prompt for known in formats),
        in_force=tuple(status for known in formats for status in known.in_force),
    )


def _short_name(store: ProjectStore, title: str, root: Path) -> str:
    """Such as "Claude Code" for the store with the title "shop (Claude Code)", so that it fits a column."""
    if store.is_user_wide:
        return title
    if store.format.title_in_project:
        return one_line(store.format.title_in_project(store.path), _MAX_NAME_LENGTH)
    return one_line(store.path.name, _MAX_NAME_LENGTH) if store.path.parent == root else title


def open_comparison(folder: Path, open_member: Callable[[str], StoreSession]) -> OpenedStore:
    """Its own history has only its dismissed findings. Every change to an item is in that of the item's store."""
    project, address = project_at(folder, home()), f"{folder}{ALL_STORES}"
    members, problems = list[Member](), [str(error) for error in project.errors]
    with ExitStack() as unless_opened:
        for store in filter(None, (*project.stores, project.spare_rules)):
            try:
                session = open_member(store.address)
                unless_opened.callback(session.close)
                members.append(Member(session, store.is_user_wide, _short_name(store, session.title, project.root)))
            except EbbscopeError as error:
                problems.append(f"{store.address} is left out. {error}")
        if not members:
            no_project = f"{folder} is no project. Give a project's folder, or run `ebbscope find` to list them."
            cause = no_project if is_above_projects(folder) else f"No store applies in {folder}."
            raise EbbscopeError(" ".join([cause, *problems]))
        place = Place(f"{project.root}{ALL_STORES}", "")
        data_folder = data_folder_for(home(), place)
        marks = Marks(data_folder)
        comparison = Comparison(project.root, marks, members, problems)
        comparison.part = "" if folder == project.root else folder.relative_to(project.root).as_posix()
        unless_opened.pop_all()
    store_format, title = _format([member.session.format for member in members]), f"{project.root.name}: all stores"
    return OpenedStore(store_format, comparison, data_folder, marks, address, title, lambda: place)
