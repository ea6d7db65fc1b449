"""Which files Gemini CLI loads, with their imports."""

import json
import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ebbscope.models.core.json_values import value_at
from ebbscope.models.core.prompt_budget import Load
from ebbscope.models.formats.common.places import parse_json5, path_from, real
from ebbscope.models.formats.common.text_files.disk import TextFile

from .loads import AgentStart, Import, LoadedFile, Loads, texts_in
from .locations import GEMINI_FILE, folders_down

AGENT = "Gemini CLI"
MAX_HOPS = 5
_MAX_REPEATS = 10
"""Files that import each other can load thousands of times. Each is listed at most this often."""
_IMPORT = re.compile(r"(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n]*)")
_CODE = re.compile(r"(`+).*?\1", re.DOTALL)
"""Gemini CLI takes anything between two runs of backticks for code, even across paragraphs."""
_SYSTEM_FOLDERS = {"win32": "C:/ProgramData/gemini-cli", "darwin": "/Library/Application Support/GeminiCli"}


class GeminiSettings:
    """Its settings files, of which a later one overrides an earlier one, and whether it trusts the folder."""

    def __init__(self, start: AgentStart) -> None:
        def of_system(variable: str, name: str) -> dict[str, Any]:
            usual = Path(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"), name)
            path = path_from(variable, default=usual)
            return start.settings(path, parse_json5) if start.homes.managed else {}

        self._layers = [
            of_system("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json"),
            start.settings(start.homes.gemini / "settings.json", parse_json5),
            of_system("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"),
        ]
        self.is_untrusted = self._get("security", "folderTrust", "enabled") is not False and _is_distrusted(start)
        if start.folder and not self.is_untrusted and start.folder / ".gemini" != start.homes.gemini:
            self._layers.insert(2, start.settings(start.folder / ".gemini" / "settings.json", parse_json5))
        self.names = list(dict.fromkeys((*texts_in(self._get("context", "fileName")), GEMINI_FILE)))
        markers = self._get("context", "memoryBoundaryMarkers")
        self._markers = [".git"] if markers is None else texts_in(markers)
        self.is_flat = self._get("context", "importFormat") == "flat"

    def _get(self, *keys: str) -> Any:
        return next((value for layer in reversed(self._layers) if (value := value_at(layer, *keys)) is not None), None)

    def root_of(self, folder: Path) -> Path:
        above = (folder, *folder.parents)
        return next((each for each in above if any(os.path.lexists(each / name) for name in self._markers)), folder)


def _is_distrusted(start: AgentStart) -> bool:
    """The longest rule decides. About a folder without a rule, Gemini CLI asks, and Ebbscope assumes a yes."""
    rules = start.settings(start.homes.gemini / "trustedFolders.json", parse_json5)
    for name in sorted(texts_in(list(rules)), key=len, reverse=True):
        place = Path(name).parent if rules.get(name) == "TRUST_PARENT" else Path(name)
        if start.folder and start.folder.is_relative_to(real(place)):
            return rules.get(name) == "DO_NOT_TRUST"
    return False


def _mentions(text: str) -> Iterator[tuple[int, str]]:
    """Each `@path` outside code, after its line."""
    if found := list(_IMPORT.finditer(text)):
        code_bounds = [bound for code in _CODE.finditer(text) for bound in code.span()]
        for mention in found:
            if bisect_right(code_bounds, mention.start()) % 2 == 0:
                yield text.count("\n", 0, mention.start()), mention[1]


class _Loader:
    def __init__(self, start: AgentStart) -> None:
        self._start = start
        self._settings = GeminiSettings(start)
        self._loads = Loads(AGENT, "It loads each file whole, with its front matter and its comments.")
        self._named: set[TextFile] = set()
        self._imported: dict[TextFile, int] = {}
        self._imports: dict[Import, None] = {}

    def loads(self) -> Loads:
        start, settings = self._start, self._settings
        for name in settings.names:
            self._add(start.homes.gemini / name)
        if folder := start.folder:
            folders = folders_down(settings.root_of(folder), folder)
            if (home := real(start.homes.gemini)) in folders:
                folders = folders[folders.index(home) + 1 :]
            for path in sorted((each / name for each in folders for name in settings.names), key=str):
                self._add_of_project(path, "loaded", "")
            for path in self._private_files(folder):
                self._add(path, note="It is your private memory of this project.")
        for subfolder in start.subfolders:
            note = f"It loads when {AGENT} works on a file in {start.name_of(subfolder)}."
            for path in start.in_subfolder(subfolder, settings.names):
                self._add_of_project(path, "on demand", note)
        self._loads.imports = list(self._imports)
        return self._loads

    def _private_files(self, folder: Path) -> Sequence[Path]:
        home, key = self._start.homes.gemini, os.path.normcase(folder)
        for name in texts_in(value_at(self._start.settings(home / "projects.json", json.loads), "projects", key)):
            memory = home / "tmp" / name / "memory"
            has_index = self._start.disk.is_file(memory / "MEMORY.md")
            return [memory / each for each in (["MEMORY.md"] if has_index else self._settings.names)]
        return []

    def _add_of_project(self, path: Path, load: Load, note: str) -> None:
        if self._settings.is_untrusted:
            self._loads.add_once(self._start, path, "off", "trustedFolders.json marks this folder as not trusted.")
        else:
            self._add(path, load, note)

    def _add(self, path: Path, load: Load = "loaded", note: str = "") -> None:
        if (file := self._start.disk.read(path)) and file not in self._named:
            self._named.add(file)
            self._loads.files.append(LoadedFile(file, path, load, note))
            root = real(self._settings.root_of(path.parent))
            self._add_imports(self._loads.files[-1], root, {path} if self._settings.is_flat else set(), 1)

    def _add_imports(self, importer: LoadedFile, root: Path, taken: set[Path], hops: int) -> None:
        """`taken` has the files that are not imported again: those on the way here, or in the flat format, all."""
        start, is_flat = self._start, self._settings.is_flat
        for line, written in _mentions(importer.file.text):
            path = Path(os.path.normpath(importer.path.parent / written))
            if "\0" in written or not start.is_local(path) or not real(path).is_relative_to(root):
                file, failure = None, f"it is outside {root}"
            else:
                file, failure = start.disk.read(path), "there is no such file"
            is_too_deep = hops > MAX_HOPS and not is_flat
            if file or not is_too_deep:
                self._imports[Import(importer.file, line, written, file, "" if file else failure)] = None
            if file is None or path in taken or self._imported.get(file, 0) >= _MAX_REPEATS:
                continue
            note = f"{start.name_of(importer.path)} imports it."
            if is_too_deep:
                note = f"{note} That is past the limit of {MAX_HOPS} imports in a row."
                self._loads.add_once(start, path, "off", note, is_imported=True)
                continue
            self._imported[file] = self._imported.get(file, 0) + 1
            self._loads.files.append(LoadedFile(file, path, importer.load, note, is_imported=True))
            if is_flat:
                taken.add(path)
            self._add_imports(self._loads.files[-1], root, taken if is_flat else taken | {path}, hops + 1)


def loads(start: AgentStart) -> Loads:
    return _Loader(start).loads()
