"""Finds the stores that a path stands for, and chooses one of them for a command."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from ebbscope.models.backends.addresses import without_passwords
from ebbscope.models.backends.sqlite import is_lock, is_not_a_database
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.wording import first_few
from ebbscope.models.formats.common.interface import Format, Specificity
from ebbscope.models.formats.common.places import expanded, real
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, StoreDataFolder

from .registry import FORMATS, GUESSED, load_profiles

if TYPE_CHECKING:
    from ebbscope.models.profiles.registry import ProfileRegistry

_MAX_NAMED = 5


class Candidate(NamedTuple):
    """A store at or in the path that the user gave."""

    format: Format
    path: Path
    specificity: Specificity = Specificity.EXACT
    is_default: bool = False


class NoStore(EbbscopeError):
    """A folder holds no store, although some may apply there."""


class SeveralStores(EbbscopeError):
    """A folder holds several stores, and none is its default."""


Answer = Candidate | EbbscopeError


class Detected(NamedTuple):
    """The stores or errors that the formats found at a path, in the order in which they were asked."""

    path: Path
    answers: tuple[Answer, ...]

    @property
    def stores(self) -> list[Candidate]:
        """The most specific first. A folder gives all of its stores, and a file only its closest match."""
        found = [answer for answer in self.answers if isinstance(answer, Candidate)]
        ranked: dict[Path, Candidate] = {}
        for store in sorted(found, key=lambda store: -store.specificity):
            ranked.setdefault(store.path, store)
        stores = list(ranked.values())
        return stores if self.path.is_dir() else stores[:1]

    @property
    def errors(self) -> list[EbbscopeError]:
        return list({str(answer): answer for answer in self.answers if isinstance(answer, EbbscopeError)}.values())

    def only_store(self) -> Candidate:
        """The store that a command works on. Where that is in doubt, the error lists the stores to choose from."""
        stores = self.stores
        if not stores:
            names = ", ".join(store_format.name for store_format in FORMATS)
            unknown = f"The folder {self.path} holds no store that Ebbscope knows ({names})."
            raise next(iter(self.errors), NoStore(f"{unknown} For a SQLite file, give its own path."))
        if not self.path.is_dir():
            return stores[0]
        # An error counts as an answer, since the store that the folder usually opens may be the one that is broken.
        deciding = (answer for answer in self.answers if isinstance(answer, EbbscopeError) or answer.is_default)
        meant = [store for store in stores if not store.format.fallback_file or store.path == self.path] or stores
        is_itself = meant[0].format.fallback_file and meant[0].path == self.path
        usual = next(deciding, meant[0] if len(meant) == 1 or is_itself else None)
        if isinstance(usual, Candidate):
            return usual
        problem = f"{usual} " if usual else ""
        raise SeveralStores(f"{problem}Give the path of the store in {self.path} that you mean: {names_of(stores)}")


def names_of(stores: Iterable[Candidate]) -> str:
    return first_few((f"{shlex.quote(str(store.path))} ({store.format.name})" for store in stores), _MAX_NAMED, ".")


def existing_path(address: str) -> Path:
    if "://" in address:  # not repeated in the message: it may hold a password
        raise EbbscopeError("The only URLs that Ebbscope opens are PostgreSQL's: postgresql://…")
    if not address:  # such as an unset shell variable, which must not stand for the working folder
        raise EbbscopeError("The store's path is empty.")
    path = real(expanded(address))
    try:
        path.stat()
    except FileNotFoundError:
        # It may be a server's address with a typing error in it.
        raise EbbscopeError(f"{re.sub(r'(?<=..):.*@', ':…@', without_passwords(str(path)))} does not exist.") from None
    except OSError as error:
        raise cannot(f"read {path}", error) from error
    if not path.is_dir() and not path.is_file():
        raise EbbscopeError(f"{path} is neither a file nor a folder.")
    return _database_of(path)


def _database_of(path: Path) -> Path:
    """A side file stands for its database. Opening it would drop the locks that this process holds on it."""
    name, _, ending = path.name.rpartition("-")
    is_side_file = name and ending in ("wal", "shm", "journal") and path.is_file()
    return path.parent / name if is_side_file and (path.parent / name).is_file() else path


def _ask(path: Path, find: Callable[[], Iterable[Candidate]]) -> Iterator[Answer]:
    """An error is an answer too, so that it does not hide what other formats find."""
    try:
        for store in find():
            yield store._replace(path=store.path.resolve())
    except OSError as error:
        yield cannot(f"read {error.filename or path}", error)
    except EbbscopeError as error:
        yield error


def stores_of(store_format: Format, path: Path) -> Iterator[Candidate]:
    for location, specificity, is_default in store_format.detect(path):
        assert isinstance(location, Path)
        yield Candidate(store_format, location, specificity, is_default)


def _emptied(folder: Path, home: Path | None) -> list[Answer]:
    """A store of which too little is left to recognise it still opens if it has a history, so that undo works."""
    if not home or not (StoreDataFolder.at(home, str(folder)).folder / JOURNAL_FILE).exists():
        return []
    return list(_ask(folder, lambda: [Candidate(known, folder) for known in FORMATS if known.may_be_emptied(folder)]))


def detect(address: str, home: Path | None = None, profile: Path | None = None, bundled: bool = True) -> Detected:
    """Asks every format about a path. `home` holds the user's profiles, and `profile` names the one to use."""
    named = real(expanded(address))
    if not profile and not os.path.lexists(named) and (removed := _emptied(named, home)):
        return Detected(named, tuple(removed))
    path = existing_path(address)
    if profile:
        return Detected(path, tuple(_ask(path, lambda: [Candidate(*load_profiles(home).chosen(profile, path))])))
    answers: list[Answer] = []
    lesser_errors: list[Answer] = []  # They come last, so that they do not keep a folder from opening its default.
    for known in FORMATS:
        for answer in _ask(path, partial(stores_of, known, path)):
            is_lesser = isinstance(answer, EbbscopeError) and not known.has_defaults and path.is_dir()
            (lesser_errors if is_lesser else answers).append(answer)
        if path.is_file() and any(map(_is_lock, answers)):  # every other format would wait for the same lock
            break
    is_known = any(isinstance(answer, Candidate) and answer.specificity is Specificity.EXACT for answer in answers)
    if is_known and path.is_file():
        return Detected(path, _with_fallbacks_last(path, answers))
    profiles = load_profiles(home, bundled)
    for file in () if path.is_file() and any(map(_is_lock, answers)) else profiles.files_at(path):
        described = list(_ask(path, partial(_described, profiles, file, path)))
        if any(map(_is_not_a_database, described)) and (encrypted := profiles.about_encryption(file)):
            answers.insert(0, encrypted)
        answers += described
    answers += lesser_errors
    if not answers and path.is_dir():
        answers += _emptied(path, home)
    if not answers and path.is_file():
        answers += _ask(path, lambda: [Candidate(profiles.guess(path, GUESSED), path, Specificity.GUESSED)])
    explained = (profiles.about_lock(path) or answer if _is_lock(answer) else answer for answer in answers)
    return Detected(path, _with_fallbacks_last(path, list(explained)))


def _with_fallbacks_last(path: Path, answers: Sequence[Answer]) -> tuple[Answer, ...]:
    """A format with a `fallback_file` gives way where the path is another store, is in one, or holds one.

    In a folder that holds another store, it stays beside that under the path of its file.
    """
    fallbacks = [answer for answer in answers if isinstance(answer, Candidate) and answer.format.fallback_file]
    others = [answer for answer in answers if not any(answer is fallback for fallback in fallbacks)]
    stores = [answer for answer in others if isinstance(answer, Candidate)]
    if any(store.specificity is not Specificity.INSIDE for store in stores):
        return tuple(others)
    opens_another = any(store.is_default or store.path.is_relative_to(path) for store in stores)
    if path.is_dir() and (opens_another or len(stores) < len(others)):
        files = ((store, file_of(path)) for store in fallbacks if (file_of := store.format.fallback_file))
        fallbacks = [store._replace(path=file, specificity=Specificity.GUESSED) for store, file in files if file]
    return (*others, *fallbacks)


def _described(profiles: "ProfileRegistry", file: Path, path: Path) -> Iterator[Candidate]:
    if known := profiles.recognise(file):
        yield Candidate(known, file, Specificity.EXACT if file == path else Specificity.INSIDE, is_default=True)


def _is_lock(answer: Answer) -> TypeGuard[EbbscopeError]:
    return isinstance(answer, EbbscopeError) and is_lock(answer)


def _is_not_a_database(answer: Answer) -> bool:
    return isinstance(answer, EbbscopeError) and is_not_a_database(answer)
