"""The folders in which Ebbscope keeps each store's history, and which store each of them belongs to."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core.errors import EbbscopeError, cannot
from ebbscope.models.core.instants import NO_TIME
from ebbscope.models.detection.item_sample import SampledItem
from ebbscope.models.detection.place import Place, is_other_spelling, is_still_there
from ebbscope.models.local_data.data_folder import JOURNAL_FILE, LOCATION_FILE, MARKS_FILE, StoreDataFolder
from ebbscope.models.local_data.own_file import OwnFile

VERSION = 1
IDENTITY_FILE = "identity.json"
REVIEW_FILE = "review.json"
PAIRS_FILE = "pairs.json"
VIEWS_FILE = "views.json"
_HISTORY_FILES = (JOURNAL_FILE, MARKS_FILE, REVIEW_FILE, PAIRS_FILE, VIEWS_FILE)
_SET_ASIDE = "aside-"
"""Starts the name of a folder whose store has been replaced by another at the same location."""
_LOCK_TIMEOUT_SECONDS = 2.0


@dataclass(frozen=True)
class Identity:
    """The store that a folder belongs to, as it was last seen."""

    place: Place
    samples: Mapping[str, list[SampledItem]] = field(default_factory=dict)
    """By the way in which the store was read."""
    declined: tuple[str, ...] = ()
    """The folders that the user has said belong to other stores."""
    sampled_at: int = NO_TIME


def _parse(saved: Any) -> Identity:
    samples = {
        key: [
            SampledItem(str(kind), str(item_id), int(created), int(checksum), bool(is_deleted))
            for kind, item_id, created, checksum, is_deleted in sample
        ]
        for key, sample in saved["samples"].items()
    }
    return Identity(
        Place(*map(str, saved["place"])), samples, tuple(map(str, saved["declined"])), int(saved["sampled_at"])
    )


@dataclass(frozen=True)
class HistoryFolder:
    """One store's folder among Ebbscope's own files."""

    path: Path

    @property
    def _file(self) -> OwnFile:
        return OwnFile(self.path / IDENTITY_FILE, VERSION)

    @property
    def data_folder(self) -> StoreDataFolder:
        return StoreDataFolder(self.path, "")

    def identity(self) -> Identity | None:
        """Version 0.1 saved only the location, and only once it had changed something."""
        if identity := self._file.read(_parse):
            return identity
        with suppress(OSError):
            if location := os.fsdecode((self.path / LOCATION_FILE).read_bytes()):
                return Identity(Place(location, ""))
        return None

    def save(self, identity: Identity) -> None:
        self._file.write(asdict(identity))

    @property
    def has_history(self) -> bool:
        """Whether it holds anything that the user made. The log of the agent's activity does not count."""
        return any(fingerprint(self.path / name) for name in _HISTORY_FILES)

    def has_lost_its_store(self, place: Place) -> bool:
        """Whether its store is no longer at that place. A server counts as gone, since checking would connect to it."""
        return self.path.name.startswith(_SET_ASIDE) or place.is_on_server or not is_still_there(place)

    def _rename(self, destination: Path) -> None:
        try:
            with self.data_folder.lock(_LOCK_TIMEOUT_SECONDS):  # not while another Ebbscope is changing the store
                pass  # Windows cannot rename a folder in which a lock is held
            self.path.rename(destination)
        except OSError as error:
            raise cannot(f"rename {self.path}, which holds the history of a store that has moved", error) from error

    def set_aside(self) -> str:
        """Makes room for another store's history. Returns the folder's new name, by which its store can find it."""
        name = f"{_SET_ASIDE}{uuid.uuid4().hex[:16]}"
        if self.has_history:
            self._rename(self.path.with_name(name))
        else:
            shutil.rmtree(self.path, ignore_errors=True)
        return name

    def move_to(self, destination: "HistoryFolder") -> None:
        destination.set_aside()
        self._rename(destination.path)
        with suppress(OSError):  # it names the old location, and is written again with the next step
            (destination.path / LOCATION_FILE).unlink()


def other_histories(own: HistoryFolder) -> Iterator[tuple[HistoryFolder, Identity]]:
    """The history folders of all other stores. One that cannot be read is reported when its own store is opened."""
    for path in sorted(own.path.parent.glob("*")):
        folder = HistoryFolder(path)
        with suppress(EbbscopeError):
            if folder != own and folder.has_history and (identity := folder.identity()):
                yield folder, identity


def data_folder_for(home: Path, place: Place) -> StoreDataFolder:
    """A store that already has a history under another spelling of its location goes on with that one."""
    data_folder = StoreDataFolder.at(home, place.location)
    if not HistoryFolder(data_folder.folder).has_history:
        for folder, identity in other_histories(HistoryFolder(data_folder.folder)):
            other = StoreDataFolder.at(home, identity.place.location)
            if other.folder == folder.path and is_other_spelling(identity.place, place):
                return other
    return data_folder
