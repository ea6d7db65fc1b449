"""Which files Claude Code loads, by its manual."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from pathspec import GitIgnoreSpec

from ebbscope.models.core.prompt_budget import LOAD_RANKS, Load
from ebbscope.models.formats.common.claude_settings import CLAUDE_FILES, ClaudeSettings
from ebbscope.models.formats.common.places import demo_home, real
from ebbscope.models.formats.common.text_files.disk import TextFile

from .loads import AgentStart, Import, LoadedFile, Loads
from .locations import AGENTS_FILES_OF_CLAUDE, CLAUDE_RULES, RulesFolder, folders_down, is_markdown
from .subfolders import glob_patterns

AGENT = "Claude Code"
MAX_HOPS = 4
MAX_FILE_BYTES = 4 * 2**20
_PLUGIN_NAMES = ("cc-plugin-agents-md@builtin", "agents-md@builtin")
_IMPORT = re.compile(r"(?<![\w@/\\])@((?:\\ |\S)+)")
_CLOSING_PUNCTUATION = ".,;:!?)]*_\"'"


@cache
def _code_spans() -> MarkdownIt:
    return MarkdownIt("zero").enable("backticks")


def _mentions(file: TextFile) -> Iterator[tuple[int, str]]:
    """Each `@path` outside code and block comments, after the first line of its block."""
    for token in file.markdown.tokens if "@" in file.text else ():
        if token.map and "@" in token.content and token.type in ("inline", "html_block"):
            text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", token.content) if token.type == "html_block" else token.content
            for part in _code_spans().parseInline(text)[0].children or ():
                if part.type == "text":
                    yield from ((token.map[0], path.replace("\\ ", " ")) for path in _IMPORT.findall(part.content))


def _size_without_comments(file: TextFile) -> int:
    lines = (file.content or b"").split(b"\n")
    comments = (line for start, stop in file.markdown.comments for line in lines[start:stop])
    return max(len(file.content or b"") - sum(len(line) + 1 for line in comments), 0)


class _Loader:
    def __init__(self, start: AgentStart) -> None:
        self._start = start
        self._disk = start.disk
        settings = ClaudeSettings(start.homes.claude, start.folder, start.disk.text_of)
        for path in settings.broken:
            start.disk.report_broken_settings(path)
        of_user = ClaudeSettings(start.homes.claude, None, start.disk.text_of)
        modes = (of_user.get("pluginConfigs", name, "options", "instructionFiles") for name in _PLUGIN_NAMES)
        self._mode = next((mode.value for mode in modes if mode), None)
        # A glob is matched against the whole path, whereas git would find a bare name in any folder.
        globs = (glob if glob.startswith("/") else f"/{glob}" for glob in settings.merged("claudeMdExcludes"))
        self._excludes: GitIgnoreSpec = glob_patterns(globs)
        self._files: dict[TextFile, LoadedFile] = {}
        self._hops: dict[TextFile, int] = {}
        self._imports: dict[Import, None] = {}
        self._broken_rules: list[TextFile] = []

    def loads(self) -> Loads:
        start, homes = self._start, self._start.homes
        if homes.managed:
            self._add(homes.managed / "CLAUDE.md", note="Your organisation manages it.", origin="managed")
        self._add(homes.claude / "CLAUDE.md", origin="user")
        for path in start.rules(homes.claude, RulesFolder("rules", CLAUDE_RULES.ending)):
            self._add_rule(path, origin="user")
        # In the user's home, `.claude` holds the user's files and not a project's.
        home = real(homes.claude)
        folders = (
            folders_down(demo_home(start.folder) or Path(start.folder.anchor), start.folder) if start.folder else []
        )
        names = (*CLAUDE_FILES, CLAUDE_RULES.path, *AGENTS_FILES_OF_CLAUDE)
        paths = {each: [each / name for name in names if real((each / name).parent) != home] for each in folders}
        hiding_file = self._hiding_file([path for found in reversed(paths.values()) for path in found])
        for folder, found in paths.items():
            self._add_folder(folder, found, hiding_file, "loaded", "")
        for subfolder in start.subfolders:
            found = start.in_subfolder(subfolder, names)
            note = f"It loads when {AGENT} reads a file in {start.name_of(subfolder)}."
            self._add_folder(subfolder, found, hiding_file or self._hiding_file(found), "on demand", note)
        files, imports = list(self._files.values()), list(self._imports)
        note = "It loads each file whole, apart from block comments."
        return Loads(AGENT, note, None, files, imports, self._broken_rules)

    def _hiding_file(self, paths: Sequence[Path]) -> Path | None:
        """The first of them that keeps Claude Code from reading AGENTS.md."""
        own = (path for path in paths if path.name in CLAUDE_FILES and not self._is_excluded(path))
        return None if self._mode == "claude-md-and-agents-md" else next(filter(self._disk.is_file, own), None)

    def _is_excluded(self, path: Path) -> bool:
        return bool(self._excludes) and any(self._excludes.match_file(each.as_posix()) for each in (path, real(path)))

    def _add_folder(self, folder: Path, paths: Sequence[Path], hiding_file: Path | None, load: Load, note: str) -> None:
        for path in sorted(paths, key=lambda path: (path.name == "AGENTS.md", path.name == "CLAUDE.local.md")):
            if path == folder / CLAUDE_RULES.path:
                for rule in self._start.rules(folder, CLAUDE_RULES):
                    self._add_rule(rule, load, note)
            elif path.name != "AGENTS.md":
                self._add(path, load, note)
            elif self._mode == "claude-md":
                self._add(path, "off", "The setting instructionFiles is claude-md.")
            elif hiding_file:
                why = f"{AGENT} reads AGENTS.md only where it finds no CLAUDE file."
                self._add(path, "hidden", f"{self._start.name_of(hiding_file)} hides it: {why}", hidden_by=hiding_file)
            else:
                self._add(path, load, note)

    def _add_rule(self, path: Path, load: Load = "loaded", note: str = "", origin: str = "project") -> None:
        if (file := self._disk.read(path)) is None:
            return
        front_matter = file.markdown.front_matter
        if front_matter is None and load == "loaded":
            note = "Its front matter is not valid YAML, so it loads at every start."
            if any(line.startswith("paths:") for line in file.markdown.lines[: file.markdown.body_start]):
                self._broken_rules.append(file)
        elif front_matter and front_matter.get("paths"):
            load, note = "on demand", f"It loads when {AGENT} reads a file that its `paths` match."
        self._add(path, load, note, origin)

    def _add(
        self,
        path: Path,
        load: Load = "loaded",
        note: str = "",
        origin: str = "project",
        hidden_by: Path | None = None,
        hops: int = 0,
    ) -> None:
        """A file that is reached twice is listed once, in the way that loads it best."""
        if (file := self._disk.read(path)) is None:
            return
        if origin != "managed" and self._mode == "managed-only":
            load, note = "off", "The setting instructionFiles is managed-only."
        elif origin != "managed" and self._is_excluded(path):
            load, note = "off", "The setting claudeMdExcludes names it."
        elif len(file.content or b"") > MAX_FILE_BYTES:
            load, note = "off", f"{AGENT} skips a file of more than 4 MiB."
        known = self._files.get(file)
        if known is None or LOAD_RANKS[load] > LOAD_RANKS[known.load]:
            self._files.pop(file, None)
            size = _size_without_comments(file) if is_markdown(path) else None
            hidden_by = hidden_by if load == "hidden" else None
            self._files[file] = LoadedFile(file, path, load, note, hidden_by, size=size, is_imported=hops > 0)
        elif load != known.load or hops >= self._hops[file]:
            return
        self._hops[file] = hops
        if load in ("loaded", "on demand"):
            self._add_imports(file, path, load, origin, hops + 1)

    def _target(self, written: str, folder: Path) -> Path | None:
        for name in dict.fromkeys((written, written.partition("#")[0].rstrip(_CLOSING_PUNCTUATION))):
            path = self._start.homes.user / name[2:] if name.startswith("~/") else folder / name
            if name and "\0" not in name and self._start.is_local(path) and self._disk.is_file(path):
                return real(path)
        return None

    def _add_imports(self, file: TextFile, path: Path, load: Load, origin: str, hops: int) -> None:
        for line, written in _mentions(file):
            # The manual does not say whether a link or its target counts as the importing file.
            target = self._target(written, path.parent) or self._target(written, file.path.parent)
            if target is None:
                name = written.rstrip(_CLOSING_PUNCTUATION)
                if is_markdown(Path(name)):  # anything else may be a person or a package
                    self._imports[Import(file, line, name, None, "there is no such file")] = None
                continue
            self._imports[Import(file, line, written, self._disk.read(target))] = None
            note, folder = f"{self._start.name_of(path)} imports it.", self._start.folder
            if hops > MAX_HOPS:
                self._add(target, "off", f"{note} That is past the limit of {MAX_HOPS} imports in a row.", hops=hops)
                continue
            if origin == "project" and folder and not target.is_relative_to(folder):
                note += " It is outside the working folder, so it loads only if you have approved that."
            self._add(target, load, note, origin, hops=hops)


def loads(start: AgentStart) -> Loads:
    return _Loader(start).loads()
