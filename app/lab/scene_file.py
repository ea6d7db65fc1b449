"""The user's own scenes, in Ebbscope's data folder. A file that cannot be read is never written."""

import json
from collections.abc import Callable
from pathlib import Path

from ...models.backends.files import write_atomically
from ...models.errors import EbbscopeError, cannot, os_cause
from ..settings import home
from .scenes import Scene

VERSION = 1
MOST_SCENES = 200
_MOST_BYTES = 2**20
_WAIT_SECONDS = 3


def path() -> Path:
    return home() / "scenes.json"


def _refusal(problem: str, advice: str = "Mend it or move it away to save scenes.") -> EbbscopeError:
    return EbbscopeError(f"{path()} {problem}, and is left as it is. {advice}")


def _scenes_of(records: object) -> list[Scene]:
    if not isinstance(records, list):
        raise _refusal("is damaged (it has no list of scenes)")
    scenes: list[Scene] = []
    for place, record in enumerate(records, 1):
        try:
            scene = Scene.from_record(record)
        except EbbscopeError as error:
            raise _refusal(f"is damaged (scene {place}: {error})") from None
        if any(earlier.is_named(scene.name) for earlier in scenes):
            raise _refusal(f"is damaged (two scenes are named “{scene.name}”)")
        scenes.append(scene)
    return scenes


def load() -> list[Scene]:
    try:
        if not path().exists():
            return []
        if not path().is_file() or path().stat().st_size > _MOST_BYTES:
            raise _refusal("is not a file of at most 1 MB")
        content = json.loads(path().read_bytes())
    except OSError as error:
        raise _refusal(f"cannot be read ({os_cause(error)})") from error
    except (ValueError, RecursionError) as error:
        raise _refusal(f"is damaged (it is not JSON: {error})") from None
    version = content.get("version") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise _refusal("is damaged (it has no version)")
    if version > VERSION:
        raise _refusal("was saved by a newer Ebbscope", "Upgrade to use its scenes.")
    return _scenes_of(content.get("scenes"))


def change(edit: Callable[[list[Scene]], list[Scene]]) -> list[Scene]:
    """Edits what the file holds now, so that two labs do not lose each other's scenes."""
    from filelock import FileLock, Timeout  # slow to import

    try:
        home().mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path().with_suffix(".lock"), _WAIT_SECONDS, mode=0o600):
            before = load()
            scenes = edit(before)
            if len(scenes) > max(MOST_SCENES, len(before)):
                raise EbbscopeError(f"The lab keeps at most {MOST_SCENES} scenes. Delete one first.")
            content = {"version": VERSION, "scenes": [scene.to_record() for scene in scenes]}
            text = json.dumps(content, indent=2, ensure_ascii=False)
            write_atomically(path().resolve(), text.encode(errors="backslashreplace"), 0o600)  # as JSON escapes it
    except Timeout:
        raise EbbscopeError("Another Ebbscope is saving scenes. Try again.") from None
    except OSError as error:
        raise cannot(f"write {path()}", error) from error
    return scenes
