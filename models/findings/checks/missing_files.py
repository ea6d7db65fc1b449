"""Rules that name a file of their project that is gone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from ebbscope.models.core.finding import Finding
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.context import Check, CheckContext, quoted, sentences

CODE = "missing-file"
MAX_FILES = 200_000
_PATH = re.compile(
    r"""(?<![^\s`"'(\[*“])((?:\./|\.?[\w-]++/)(?:[\w.-]++/)*+[\w.-]*\.[a-z][a-z0-9]{0,5})(?![\w/*{<$(-]|\.\w)"""
)
_NOT_IN_A_CHECKOUT = frozenset(
    (
        "node_modules",
        ".git",
        ".venv",
        "venv",
        "__pycache__",
        "dist",
        "build",
        "out",
        "target",
        "tmp",
        "logs",
        "coverage",
    )
)
_MADE_UP = re.compile(
    r"(?i)(?<![a-z])(?:foo|bar|path/to|my|your|some|example|specific|x{3}|y{4}|name|file|local)(?![a-z])|(?-i:Here)|\.\."
)
_SOURCE_SUFFIXES = frozenset(
    {"py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "go", "rs", "rb", "java", "kt", "swift", "php"}
    | {"c", "h", "cc", "cpp", "hpp", "cs", "ex", "dart", "lua", "sh", "ps1", "sql", "proto", "prisma", "tf", "css"}
    | {"scss", "md", "mdx", "rst", "toml"}
)
"""Other files, such as JSON or CSV, are often written by the project itself when it runs."""
_SETTINGS_SUFFIXES = frozenset({"json", "yaml", "yml", "ini", "cfg", "xml"})
_SETTINGS_PATH = re.compile(r"(?i)conf|setting|schema|workflows/|compose|package|spec|openapi")
_MAX_PARTS_WITHOUT_FOLDER = 3
_NEED_NOT_EXIST = re.compile(
    r"(?i)\be\.g\b|\b(?:example|such as|like|creat\w+|generat\w+|writes?|written|saves?|outputs?|if|optional\w*|never"
    r"|no longer|removed|deleted|renamed|moved|gitignored)\b"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?]\s|\n")
_WHY = "The agent will look for a file that is not there. Edit the rule if the file has moved, or else prune it."
_ONLY_ALONE = "Only you can tell whether the file has moved, or is on another branch."


def _is_source(path: str) -> bool:
    *folders, name = path.split("/")
    suffix = name.rpartition(".")[2]
    is_kept = suffix in _SOURCE_SUFFIXES or (suffix in _SETTINGS_SUFFIXES and bool(_SETTINGS_PATH.search(path)))
    return is_kept and not name.startswith(".") and _NOT_IN_A_CHECKOUT.isdisjoint(folders)


def _paths_in(text: str) -> Iterator[str]:
    """The relative paths that a text expects to be there. Examples, and files that are yet to be made, are not."""
    for sentence in _SENTENCE_END.split(text):
        if not _NEED_NOT_EXIST.search(_PATH.sub("", sentence)):
            for path in _PATH.findall(sentence):
                if _is_source(path) and not _MADE_UP.search(path):
                    yield path.removeprefix("./")


def _files_by_name(project: Path, progress: Progress) -> dict[str, list[str]] | None:
    """The folders that hold a file of each name. None if the project is too large to tell."""
    folders_of: dict[str, list[str]] = defaultdict(list)
    count = 0
    for folder, folders, files in os.walk(project):
        progress.check()
        folders[:] = [name for name in folders if name not in _NOT_IN_A_CHECKOUT]
        for name in files:
            folders_of[name].append(folder.replace(os.sep, "/"))
        if (count := count + 1 + len(files)) > MAX_FILES:
            return None
    return folders_of


def _missing(project: Path, paths: list[str], progress: Progress) -> Iterator[str]:
    """A rule may give a path from a package inside the project, so a file counts wherever its path ends that way."""
    absent = [path for path in paths if not os.path.lexists(project / path)]
    if not absent or (folders_of := _files_by_name(project, progress)) is None:
        return
    suffixes = {PurePosixPath(name).suffix for name in folders_of}
    for path in absent:
        parts = PurePosixPath(path)
        is_elsewhere = any(f"{folder}/{parts.name}".endswith(f"/{path}") for folder in folders_of.get(parts.name, ()))
        # Without its first folder it may be "React/Next.js", or a file of another project.
        looks_local = parts.suffix in suffixes and path[0].islower() and len(parts.parts) <= _MAX_PARTS_WITHOUT_FOLDER
        if (looks_local or os.path.lexists(project / parts.parts[0])) and not is_elsewhere:
            yield path


def _find(context: CheckContext) -> Iterator[Finding]:
    project, in_force = context.store.project, context.format.in_force
    # Where the project is the user's home, the rules are for all projects.
    if project is None or project == Path.home():
        return
    is_rule = context.snapshot.status.matching(*in_force) if in_force else context.in_use
    by_path: dict[str, list[int]] = defaultdict(list)
    for rows, texts in context.store.contents(context.snapshot):
        for row, text in zip(rows.tolist(), texts, strict=True):
            for path in dict.fromkeys(_paths_in(text)) if is_rule[row] and "/" in text else ():
                by_path[path].append(row)
    for path in _missing(project, list(by_path), context.progress):
        rows = np.array(by_path[path])
        fix, why_no_fix = context.prune_to_confirm(rows, _ONLY_ALONE)
        title = f"{counted(len(rows), 'rule names', 'rules name')} {quoted(path)}, which is not in the project"
        keys = context.snapshot.keys[rows]
        yield Finding(CODE, title, sentences(_WHY, why_no_fix), keys, "warn", fix, quoted(path), why_no_fix)


CHECK = Check({CODE: "Files that are gone"}, _find)
