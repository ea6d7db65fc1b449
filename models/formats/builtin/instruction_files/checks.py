"""What can be wrong with the way in which instruction files load."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.secrets import always_masked
from ebbscope.models.core.wording import first_few, one_line
from ebbscope.models.formats.common.checks import Checks, check
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.reader import FileEntry

from . import claude_code, gemini_cli
from .loads import Import
from .locations import is_markdown
from .overview import Overview
from .prompts import KIND

_MAX_NAMED = 3
_MAX_LINK_BYTES = 260
_ADVICE_FOR_CLAUDE = (
    "Claude Code reads AGENTS.md only where it finds no CLAUDE.md or CLAUDE.local.md. To load both, import it with "
    "a line such as `@AGENTS.md`, or set instructionFiles to claude-md-and-agents-md."
)
_ADVICE_FOR_CODEX = (
    "Codex reads only the first of AGENTS.override.md, AGENTS.md and its fallback names in each folder. "
    "To load these entries, move them to the file that it reads, or remove that file."
)


class InstructionChecks(Checks):
    @property
    def _overview(self) -> Overview:
        overview: Overview = self.snapshot.extra
        return overview

    def _keys(self, entries: Iterable[FileEntry]) -> Ints:
        return self.snapshot.keys[self.snapshot.rows_named((KIND, entry.id) for entry in entries)]

    @check("hidden-file")
    def hidden_files(self) -> Iterator[Finding]:
        """An entry is no loss if the agent gets the same text from another file, as where one is a copy."""
        overview = self._overview
        for loads in overview.loads:
            read = (loaded.file for loaded in loads.files if loaded.load in ("loaded", "cut", "on demand"))
            texts = {found.entry.text for file in read for found in overview.entries[file]}
            lost: defaultdict[Path, list[FileEntry]] = defaultdict(list)
            for loaded in loads.files:
                for found in overview.entries[loaded.file]:
                    if loaded.hidden_by and found.entry.text not in texts:
                        lost[loaded.hidden_by].append(found)
            for hiding_file, entries in lost.items():
                name = overview.start.name_of(hiding_file)
                hidden = first_few(dict.fromkeys(overview.name_of(found.file) for found in entries), _MAX_NAMED)
                advice = _ADVICE_FOR_CLAUDE if loads.agent == claude_code.AGENT else _ADVICE_FOR_CODEX
                title = f"{name} hides {hidden} from {loads.agent}"
                yield Finding("", title, advice, self._keys(entries), subject=f"{loads.agent} {name}")

    @check("link-as-text")
    def links_checked_out_as_text(self) -> Iterator[Finding]:
        for file, entries in self._overview.entries.items():
            text = file.text.strip()
            if len(text) < _MAX_LINK_BYTES and text.isprintable() and self._names_a_file(file, text):
                why = (
                    "Git checks a symbolic link out like this where links are turned off, as often on Windows. The "
                    f"agent gets only that name. Turn core.symlinks on, or make the line an import: `@{text}`."
                )
                yield Finding(
                    "", f"{self._overview.name_of(file)} holds only the name {text}", why, self._keys(entries)
                )

    def _names_a_file(self, file: TextFile, text: str) -> bool:
        path = file.path.parent / text
        return is_markdown(path) and self._overview.start.is_local(path) and path.is_file()

    @check("broken-import")
    def broken_imports(self) -> Iterator[Finding]:
        for loads in self._overview.loads:
            for each in loads.imports:
                if each.failure and each.file in self._overview.entries:
                    yield self._broken_import(loads.agent, each)

    def _broken_import(self, agent: str, broken: Import) -> Finding:
        written, name = one_line(always_masked(broken.written, 400), 80), self._overview.name_of(broken.file)
        why = f"{agent} imports nothing, because {broken.failure}."
        if agent == gemini_cli.AGENT:
            why += " It takes all up to the next space for the path, and puts an error comment in its place."
        why += " A relative path starts at the file that holds it."
        entries = self._overview.entries[broken.file]
        return Finding(
            "",
            f"{agent} cannot import @{written} in {name}",
            f"{why} Correct the path, or put it in backticks if it is not meant as an import.",
            self._keys(found for found in entries if found.entry.start <= broken.line < found.entry.stop),
            "warn" if ".md" in written else "info",
            subject=f"{agent} {written}",
        )

    @check("broken-front-matter")
    def broken_front_matter(self) -> Iterator[Finding]:
        why = (
            "Its front matter is not valid YAML, so its `paths` are ignored. "
            'A glob that starts with * or { needs quotes, as in paths: "**/*.ts".'
        )
        for loads in self._overview.loads:
            for file in filter(self._overview.entries.__contains__, dict.fromkeys(loads.broken_rules)):
                title = f"{loads.agent} loads {self._overview.name_of(file)} at every start"
                yield Finding("", title, why, self._keys(self._overview.entries[file]))
