"""Which files Codex loads, and where it cuts them."""

import os
import tomllib
from pathlib import Path
from typing import Any

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.backends.git import repository_root
from ebbscope.models.core.json_values import value_at
from ebbscope.models.core.prompt_budget import Size
from ebbscope.models.formats.common.places import real, settings_text

from .loads import AgentStart, LoadedFile, Loads, texts_in
from .locations import CODEX_FILES, folders_down

AGENT = "Codex"
DEFAULT_MAX_BYTES = 32_768


def _main_work_tree(folder: Path) -> Path | None:
    """A linked work tree is trusted as the repository that it belongs to is."""
    if (root := repository_root(folder)) is None:
        return None
    pointer = settings_text(root / ".git").removeprefix("gitdir:").strip()
    linked = Path(os.path.normpath(root / pointer))
    return linked.parents[2] if linked.match(".git/worktrees/*") else root


class CodexSettings:
    """The user's config.toml, and over it those of the project's trusted folders."""

    def __init__(self, start: AgentStart) -> None:
        self._values = start.settings(start.homes.codex / "config.toml", tomllib.loads)
        self.folders: list[Path] = []
        """From the project's root down to the working folder."""
        self.is_untrusted = False
        if (folder := start.folder) is None:
            return
        markers = texts_in(self._values.get("project_root_markers", ".git"))
        roots = (each for each in (folder, *folder.parents) if any(os.path.lexists(each / name) for name in markers))
        self.folders = folders_down(next(roots, folder), folder)
        projects, repository = self._values.get("projects"), _main_work_tree(folder)

        def trust(*places: Path | None) -> Any:
            return next(filter(None, (value_at(projects, str(each), "trust_level") for each in places if each)), None)

        self.is_untrusted = trust(folder, repository) == "untrusted"
        for each in self.folders:
            if trust(each, self.folders[0], repository) == "trusted":
                self._values = self._values | start.settings(each / ".codex" / "config.toml", tomllib.loads)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys((*CODEX_FILES, *texts_in(self._values.get("project_doc_fallback_filenames")))))

    @property
    def max_bytes(self) -> int:
        limit = self._values.get("project_doc_max_bytes")
        return limit if isinstance(limit, int) and limit >= 0 else DEFAULT_MAX_BYTES


def _is_blank(content: bytes) -> bool:
    return not content.decode(errors="replace").strip()


def _hidden(start: AgentStart, path: Path, by: Path) -> list[LoadedFile]:
    note = f"{start.name_of(by)} hides it: {AGENT} reads only one file in each folder."
    return [LoadedFile(file, path, "hidden", note, by)] if (file := start.disk.read(path)) else []


def loads(start: AgentStart) -> Loads:
    settings, disk = CodexSettings(start), start.disk
    limit, wanted = settings.max_bytes, 0
    files: list[LoadedFile] = []
    home_paths = [start.homes.codex / name for name in CODEX_FILES]
    in_home = [path for path in home_paths if disk.text_of(path).strip()]
    if in_home and (file := disk.read(in_home[0])):
        files.append(LoadedFile(file, in_home[0], note="Your own file does not count towards the limit."))
        files += [hidden for path in in_home[1:] for hidden in _hidden(start, path, in_home[0])]
    for folder in settings.folders:
        if not (paths := [folder / name for name in settings.names if disk.is_file(folder / name)]):
            continue
        file, room = disk.read(paths[0]), max(limit - wanted, 0)
        if file is None:  # Ebbscope cannot read it, but Codex spends its bytes all the same
            wanted += found.size if (found := fingerprint(paths[0])) else 0
        elif settings.is_untrusted:
            files.append(LoadedFile(file, paths[0], "off", "config.toml marks this project as untrusted."))
        else:
            content = file.content or b""
            if len(content) <= room or _is_blank(content):
                files.append(LoadedFile(file, paths[0], room=room))
            else:
                note = f"The project's files share {limit:,} bytes (project_doc_max_bytes)."
                if wanted:
                    note += f" Those above it take {min(wanted, limit):,} of them."
                files.append(LoadedFile(file, paths[0], "cut", note, room=room))
            wanted += 0 if _is_blank(content[: room or None]) else len(content)
        files += [
            hidden for path in paths[1:] if real(path) != real(paths[0]) for hidden in _hidden(start, path, paths[0])
        ]
    note = "The limit is spent from the project's root down, and the prompt has no mark where the cut falls."
    result = Loads(AGENT, note, Size(wanted, "bytes", limit) if settings.folders else None, files)
    for path in home_paths:  # One that a prune has emptied stays in the store, so that undo and restore reach it.
        result.add_once(start, path, "off", f"{AGENT} skips it, because it is empty.")
    for subfolder in start.subfolders:
        note = f"{AGENT} reads it only when it is started in {start.name_of(subfolder)} or below."
        for path in start.in_subfolder(subfolder, settings.names):
            result.add_once(start, path, "off", note)
    return result
