"""Which of their own files Cursor and GitHub Copilot load."""

import re

from ebbscope.models.formats.common.text_files.disk import TextFile

from .loads import AgentStart, Loads
from .locations import COPILOT_FILE, COPILOT_RULES, CURSOR_FILE, CURSOR_RULES, folders_down, project_root

CURSOR, COPILOT = "Cursor", "Copilot"
_NOTE = "Only its own files are counted here. It also reads AGENTS.md."
_ALWAYS_APPLY = re.compile(r"alwaysApply:\s*true\s*(?:#.*)?")


def _always_applies(rule: TextFile) -> bool:
    """Cursor writes front matter that is not YAML, such as `globs: **/*.sql`, so it is read line by line."""
    return any(map(_ALWAYS_APPLY.fullmatch, rule.markdown.lines[: rule.markdown.body_start]))


def cursor_loads(start: AgentStart) -> Loads:
    loads = Loads(CURSOR, _NOTE)
    for folder in folders_down(project_root(start.folder), start.folder) if start.folder else ():
        loads.add_once(start, folder / CURSOR_FILE, "loaded")
        for path in start.rules(folder, CURSOR_RULES):
            if (rule := start.disk.read(path)) and _always_applies(rule):
                loads.add_once(start, path, "loaded")
            else:
                loads.add_once(start, path, "on demand", "It loads by its `globs` or its `description`, or by name.")
    for subfolder in start.subfolders:
        note = f"It loads when {CURSOR} works on a file in {start.name_of(subfolder)}."
        for path in start.rules(subfolder, CURSOR_RULES) if start.in_subfolder(subfolder, [CURSOR_RULES.path]) else ():
            loads.add_once(start, path, "on demand", note)
    return loads


def copilot_loads(start: AgentStart) -> Loads:
    loads = Loads(COPILOT, _NOTE)
    for folder in folders_down(project_root(start.folder), start.folder) if start.folder else ():
        loads.add_once(start, folder / COPILOT_FILE, "loaded")
        for path in start.rules(folder, COPILOT_RULES):
            loads.add_once(start, path, "on demand", "It loads for the files that its `applyTo` matches.")
    return loads
