"""A small private JSON file among Ebbscope's records about a store, which two Ebbscopes may both change."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from ..models.backends.files import write_atomically
from ..models.errors import EbbscopeError, cannot
from ..models.records import Records, StoreBusy, require_known_version

Content = TypeVar("Content")
_PATIENCE_SECONDS = 5


class OwnFile:
    def __init__(self, records: Records, name: str, version: int, holds: str) -> None:
        self.path = records.folder / name
        self._records = records
        self._version = version
        self._holds = holds

    def read(self, parse: Callable[[Any], Content]) -> Content | None:
        """None if there is no file. `parse` may raise whatever JSON of another shape makes it raise."""
        try:
            saved = json.loads(self.path.read_bytes())
            require_known_version(self.path, saved["version"], self._version)
            return parse(saved)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise cannot(f"read {self.path}", error) from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise EbbscopeError(f"The {self._holds} in {self.path} are damaged. Mend or remove that file.") from None

    @contextmanager
    def changing(self) -> Iterator[Callable[[Mapping[str, Any]], None]]:
        """Gives the way to write. Its lock is not the store's, which an apply may hold for minutes."""
        from filelock import FileLock, Timeout

        def write(content: Mapping[str, Any]) -> None:
            write_atomically(self.path, json.dumps({"version": self._version, **content}).encode(), 0o600)

        try:
            with FileLock(self._records.private_file(f"{self.path.stem}.lock"), _PATIENCE_SECONDS, mode=0o600):
                yield write
        except Timeout:
            raise StoreBusy(f"Another Ebbscope is changing the {self._holds}. Try again.") from None
        except OSError as error:
            raise cannot(f"write {self.path}", error) from error
