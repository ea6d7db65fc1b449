"""The files that an entry can be copied or moved to."""

from collections.abc import Iterator
from pathlib import Path

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.formats.common.claude_settings import CLAUDE_FILES
from ebbscope.models.formats.common.places import expanded, real
from ebbscope.models.formats.common.text_files.disk import TextFile

from .actions import generated_header
from .locations import CLAUDE_RULES, GEMINI_FILE, is_markdown
from .overview import Overview

_AGENTS_FILE = "AGENTS.md"
_NEW_RULES_FILE = f"{CLAUDE_RULES.path}/notes.md"


def choices(overview: Overview, project: Path | None, files: list[TextFile]) -> tuple[str, ...]:
    """The project's AGENTS.md comes first, since most agents read it."""
    if project is None:
        return ()
    paths = [real(project / _AGENTS_FILE), *(file.path for file in files if is_markdown(file.path))]
    return tuple(dict.fromkeys(map(overview.start.name_of, [*paths, real(project / _NEW_RULES_FILE)])))


def path_named(overview: Overview, project: Path, name: str) -> Path:
    """Takes one of `choices`, or a path from the project's folder."""
    known = {overview.name_of(file): file.path for file in overview.entries}
    return known.get(name) or real(project / expanded(name))


def require_creatable(project: Path, path: Path) -> None:
    if path.name.casefold() in {name.casefold() for name in CLAUDE_FILES}:
        raise EbbscopeError(
            f"Ebbscope creates no {path.name}, because a new one can stop Claude Code from reading {_AGENTS_FILE}. "
            f"Choose {_AGENTS_FILE}, or a file in {CLAUDE_RULES.path}."
        )
    if not path.is_relative_to(project):
        raise EbbscopeError(f"{path} does not exist, and Ebbscope creates files only in the project.")
    is_rule = path.is_relative_to(project / CLAUDE_RULES.path) and path.suffix == CLAUDE_RULES.ending
    if not is_rule and not (path.name in (_AGENTS_FILE, GEMINI_FILE) and path.parent.is_dir()):
        raise EbbscopeError(
            f"No agent would read a new {path}. A new file can be {_AGENTS_FILE} or {GEMINI_FILE} in one of the "
            f"project's folders, or a {CLAUDE_RULES.ending} file in {CLAUDE_RULES.path}."
        )


def warnings_about(overview: Overview, file: TextFile) -> Iterator[str]:
    if file.content is None:
        yield f"This creates {overview.name_of(file)}."
    elif generated_header(file):
        yield f"The top of {overview.name_of(file)} says that a tool generates it, which may overwrite this change."
