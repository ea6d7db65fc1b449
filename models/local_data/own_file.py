"""A small JSON file of Ebbscope's own: private, versioned, and written whole."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ebbscope.models.backends.atomic_write import sync_folder, write_atomically
from ebbscope.models.core.errors import EbbscopeError, cannot

from .data_folder import require_known_version

Content = TypeVar("Content")
_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class OwnFile:
    """Reads and writes one such file. A damaged or newer file is named in an error, and is left as it is."""

    path: Path
    version: int
    indent: int | None = None
    """Give an indent to a file that people may edit."""
    max_megabytes: float = math.inf

    def _damage(self, cause: object) -> EbbscopeError:
        return EbbscopeError(f"{self.path} is damaged ({cause}), and is left as it is. Fix it or move it away.")

    def _require_plain(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise self._damage("it is not a plain file")

    def load(self) -> dict[str, Any] | None:
        """The file's JSON, whatever its version, or None if there is no file."""
        try:
            self._require_plain()
            if self.path.stat().st_size > self.max_megabytes * 2**20:
                raise self._damage(f"it may have at most {self.max_megabytes:g} MB")
            saved = json.loads(self.path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise cannot(f"read {self.path}", error) from error
        except (ValueError, RecursionError) as error:
            raise self._damage(f"it is not JSON: {error}") from None
        return saved if isinstance(saved, dict) else {}

    def read(self, parse: Callable[[dict[str, Any]], Content]) -> Content | None:
        """`parse` may say what is wrong in an EbbscopeError, or raise whatever JSON of another shape makes it raise."""
        if (saved := self.load()) is None:
            return None
        if type(version := saved.get("version")) is not int or version < 1:
            raise self._damage("it has no version")
        require_known_version(self.path, version, self.version)
        try:
            return parse(saved)
        except EbbscopeError as error:
            raise self._damage(error) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._damage("it holds something other than what Ebbscope saves there") from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise cannot(f"write {self.path}", error) from error

    def write(self, content: Mapping[str, Any]) -> None:
        self.write_json(json.dumps({"version": self.version, **content}, indent=self.indent, ensure_ascii=False))

    def write_json(self, text: str) -> None:
        """For a caller that encodes the content itself, with the version."""
        with self._writing():
            self._require_plain()
            target = Path(os.path.realpath(self.path))  # A symbolic link stays a link.
            write_atomically(target, text.encode(errors="backslashreplace"))  # JSON escapes it the same way.
            sync_folder(target.parent)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this around a read and the write that follows. The store's lock would be taken for too long."""
        from filelock import FileLock, Timeout  # slow to import

        with self._writing():
            try:
                with FileLock(self.path.with_suffix(".lock"), _TIMEOUT_SECONDS, mode=0o600):
                    yield
            except Timeout:
                raise EbbscopeError(f"Another Ebbscope is changing {self.path.name}. Try again.") from None
