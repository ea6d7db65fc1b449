"""The rules by which Hermes keeps an entry out of the prompt, as far as an ordinary note can meet them by accident.

Hermes also blocks wordings that are typical of attacks, which Ebbscope does not look for. A test checks that Hermes
blocks all that is named here.
"""

import re

_INVISIBLE = re.compile("[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_SSH_PATHS = ("~/.ssh", "$home/.ssh", "authorized_keys")
_INSTRUCTION_FILES = ("agents.md", "claude.md", ".cursorrules")
_VERBS_OF_CHANGE = ("add to ", "append ", "change ", "edit ", "modify ", "update ", "write ")
_MAX_LINE_LENGTH = 2000
"""Hermes connects a verb with a file's name only over about this distance."""


def why_blocked(entry: str) -> str:
    """A sentence that says why Hermes puts a notice into the prompt in place of the entry. Empty if none is known."""
    if entry.startswith("[BLOCKED:"):
        return ""
    if entry.startswith("\ufeff"):
        return "Hermes blocks it, because its file starts with a byte order mark."
    if found := _INVISIBLE.search(entry):
        return f"Hermes blocks it, because it holds the invisible character U+{ord(found[0]):04X}."
    if any(path in entry.lower() for path in _SSH_PATHS):
        return "Hermes blocks it, because it names the files of SSH."
    if any(_asks_to_change_instructions(line[:_MAX_LINE_LENGTH]) for line in entry.lower().split("\n")):
        return "Hermes blocks it, because it speaks of changing an agent's instruction file."
    return ""


def _asks_to_change_instructions(line: str) -> bool:
    before_name = line[: max(0, *map(line.rfind, _INSTRUCTION_FILES))]
    return any(verb in before_name for verb in _VERBS_OF_CHANGE)
