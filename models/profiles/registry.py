"""The user's profiles and the bundled ones, and which of them reads a file."""

import fnmatch
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ebbscope.models.core.coded_text import Code, CodedText
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.formats.common.interface import Format
from ebbscope.resources import resource_path

from .as_format import file_names, files_in, format_of, formats_to_find, has_signature, names_file
from .bound_action import check_actions
from .errors import ProfileError, suggestion
from .guarded_database import GuardedDatabase, locked_by
from .parser.document import load_profile, parse_profile
from .profile import Profile
from .source import Source

_START_BYTES = 64
_WHY_GUESS_IS_READ_ONLY = "has no actions. To add some, describe the table in the window, or run `ebbscope profile`"
_WHY_OTHER_FILE_IS_READ_ONLY = (
    "acts only on the files in its `places`. Add this file there, or save a new profile for it"
)
_TRIED_FIRST = ("anki", "langgraph", "mcp-memory-service", "openmemory")
"""Those of Ebbscope 0.1.0. A folder that opened one of their stores then must keep opening it."""


@cache
def bundled_profiles() -> tuple[Profile, ...]:
    files = sorted(resource_path("profiles").glob("*.toml"), key=lambda file: (file.stem not in _TRIED_FIRST, file))
    return tuple(load_profile(file, f"The bundled profile {file.stem}") for file in files)


def _files(folder: Path) -> list[Path]:
    """The profiles in a folder, the latest first, without the hidden files that editors leave there."""
    try:
        files = sorted(
            file for file in folder.iterdir() if file.suffix.lower() == ".toml" and not file.name.startswith(".")
        )
        return sorted(files, key=lambda file: -file.lstat().st_mtime_ns)
    except OSError:
        return []


class ProfileRegistry:
    """Loads the profiles in a folder, and chooses the one that reads a file."""

    def __init__(self, folder: Path | None, bundled: bool = True) -> None:
        self._own: list[Profile] = []
        self._broken: dict[Path, ProfileError] = {}
        self._by_file_name: dict[str, Profile] = {}
        self._bundled = bundled_profiles() if bundled else ()
        for file in _files(folder) if folder else ():
            try:
                self._own.append(load_profile(file))
                self._by_file_name[file.stem] = self._own[-1]
            except ProfileError as error:
                self._broken[file] = error
        self._warnings = [f"A profile was skipped. {error}" for error in self._broken.values()]

    def __iter__(self) -> Iterator[Profile]:
        return iter((*self._own, *self._bundled))

    def formats(self) -> Iterator[Format]:
        return (known for profile in self for known in formats_to_find(profile))

    def chosen(self, given: Path, path: Path) -> tuple[Format, Path]:
        profile = self._named(given)
        if (file := next(files_in(profile, path), None) if path.is_dir() else path) is None:
            raise EbbscopeError(f"{path} is a folder. With a profile, give the database file.")
        return format_of(profile), file

    def _named(self, given: Path) -> Profile:
        """Finds a profile by its path, or else by its name."""
        name = str(given)
        if name != given.name or given.is_file():
            return load_profile(given)
        if broken := next((error for file, error in self._broken.items() if name in (file.stem, file.name)), None):
            raise broken
        known = {profile.name: profile for profile in reversed(list(self))} | self._by_file_name
        if found := known.get(name.removesuffix(".toml")):
            return found
        raise EbbscopeError(f"There is no profile file or profile named “{name}”.{suggestion(name, sorted(known))}")

    def _fits(self, profile: Profile, database: GuardedDatabase, is_bundled: bool) -> bool:
        if not has_signature(profile, database):
            if not is_bundled and names_file(profile, database.path):
                error = profile.error(
                    "detect" if profile.signature else "table", "The file lacks a table or a column that is named here."
                )
                self._warnings.append(f"A profile was skipped. {error}")
            return False
        try:
            check_actions(Source(profile, database))
        except ProfileError as error:
            if is_bundled:
                raise EbbscopeError(
                    f"{database.path} looks like a store of {profile.name}, but its profile does not fit. {error}"
                ) from error
            self._warnings.append(f"A profile was skipped. {error}")
            return False
        return True

    def _candidates(self, file: Path) -> Iterator[tuple[Profile, bool]]:
        """The profiles to try, each with whether it is bundled.

        One that is meant for other files loses its actions, since equal columns do not show that a write is safe.
        """
        others = []
        for profile in self._own:
            if names_file(profile, file):
                yield profile, False
            else:
                others.append(profile)
        bundled_names = {profile.name for profile in self._bundled}
        elsewhere = [profile for profile in others if profile.places and profile.name not in bundled_names]
        yield from ((profile, False) for profile in others if profile not in elsewhere)
        yield from ((profile, True) for profile in self._bundled)
        for profile in elsewhere:
            yield (
                replace(profile, actions={}, why_no_actions=_WHY_OTHER_FILE_IS_READ_ONLY)
                if profile.actions
                else profile,
                False,
            )

    def files_at(self, path: Path) -> list[Path]:
        """The file itself, or those files in a folder that a profile names."""
        if not path.is_dir():
            return [path]
        return list(dict.fromkeys(file for profile in self for file in files_in(profile, path)))

    def recognise(self, file: Path) -> Format | None:
        """The format of the first profile that fits the file."""
        with closing(GuardedDatabase(file)) as database:
            for profile, is_bundled in self._candidates(file.resolve()):
                if self._fits(profile, database, is_bundled):
                    return format_of(profile, *self._warnings)
        return None

    def guess(self, path: Path, name: str) -> Format:
        """A read-only format for the likeliest table. Raises if no table has any text."""
        from .guess.best_mapping import guess
        from .guess.profile_text import profile_text

        try:
            mapping = guess(path)[0]
            profile = parse_profile(profile_text(mapping, name), "The guessed profile")
        except EbbscopeError as error:
            if not self._warnings:
                raise
            raise EbbscopeError(" ".join((str(error), *self._warnings))) from error
        guessed = f"No profile fits this file, so Ebbscope guessed. {profile.about}"
        doubts = [CodedText(mapping.caution, Code.UNSURE_GUESS)] if mapping.doubts else []
        return format_of(
            replace(profile, about="", why_no_actions=_WHY_GUESS_IS_READ_ONLY), guessed, *doubts, *self._warnings
        )

    def about_encryption(self, file: Path) -> EbbscopeError | None:
        """Names the agent that has encrypted a file. Call it only for a file that is no database, since it opens it."""
        with suppress(OSError), file.open("rb") as opened:
            start = opened.read(_START_BYTES)
            for profile in self:
                if profile.encrypted_start and start.startswith(profile.encrypted_start.encode()):
                    return EbbscopeError(f"{file} was encrypted by {profile.agent}, so Ebbscope cannot read it.")
        return None

    def about_lock(self, path: Path) -> EbbscopeError | None:
        """Names the agent that has locked a file. A locked file cannot be read, so this goes by its name."""
        for profile in self:
            is_named = any(fnmatch.fnmatch(path.name, name) for name in file_names(profile))
            if profile.is_exclusive and (any(files_in(profile, path)) if path.is_dir() else is_named):
                return locked_by(profile.agent, path)
        return None
