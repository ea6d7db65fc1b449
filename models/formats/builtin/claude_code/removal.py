"""The actions that take a memory out of the folder: prune, and promote to a rule of the project."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from ebbscope.models.backends.base import fingerprint
from ebbscope.models.core import secrets
from ebbscope.models.core.edits import Edit, FileEdit
from ebbscope.models.core.plan import CHOSEN, Change
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.places import real
from ebbscope.models.formats.common.planner import Skip
from ebbscope.models.formats.common.records import DeleteRecords, Record, RestoreRecords
from ebbscope.models.formats.common.text_files.actions import removal

from .memories import Memory, Topic

RULE_FILE = "rule_file"
"""In the fields of a promoted item's copy: the file that it became."""
RUNNING_SESSION = "A session that is running keeps the index that it has loaded, and may write a line back."
_MAX_NAME_WORDS = 5
_MAX_NAME_LENGTH = 60


def index_removals(memory: Memory) -> list[Edit]:
    return [removal(index, entry.start, entry.stop) for _, index, entry in memory.entries]


class Prune(DeleteRecords):
    """A topic's file leaves the folder too, as the agent could still find it by searching."""

    def set_up(self) -> None:
        super().set_up()
        self.warnings.append(RUNNING_SESSION)

    def removal(self, record: Record) -> Sequence[Edit]:
        memory: Memory = record.data
        if not isinstance(memory, Topic):
            return index_removals(memory)
        if memory.is_link:
            raise Skip(f"Its file is a symbolic link to {memory.file.path}, and Ebbscope does not remove links.")
        return [*index_removals(memory), memory.file.replacement(None)]


def _rule_text(memory: Memory) -> bytes:
    if isinstance(memory, Topic):
        body = b"".join(memory.file.records.lines.lines[memory.body.start : memory.body.stop])
        # The summary repeats the body, but what is nested under the index line may be nowhere else.
        kept = (line.words for line in memory.lines if line.nested or not body)
        parts = [*(words.encode() for words in kept), body] if body or memory.lines else [memory.text.encode()]
    else:
        _, index, entry = memory.file_entry
        heading = f"# {entry.headings[-1]}" if entry.headings else ""
        parts = [heading.encode(), b"".join(index.records.lines.lines[entry.start : entry.stop])]
    return b"\n\n".join(part.replace(b"\r\n", b"\n").rstrip(b"\n") for part in parts if part) + b"\n"


class Promote(Prune):
    """Writes a file in `.claude/rules`, never a CLAUDE.md, which would stop Claude Code from reading AGENTS.md.

    The rule file is among the edits that are saved with the item's copy, so restoring the item removes it.
    """

    deletes = False

    def set_up(self) -> None:
        super().set_up()
        self._taken: set[str] = set()

    def _free_path(self, rules: Path, memory: Memory) -> Path:
        source = PurePosixPath(memory.id).stem if isinstance(memory, Topic) else memory.text.lower()
        stem = "-".join(re.findall(r"\w+", source)[:_MAX_NAME_WORDS])[:_MAX_NAME_LENGTH] or "memory"
        if stem.casefold() in ("claude", "agents", "gemini"):  # Agents would take such a file for their own.
            stem += "-memory"
        paths = (rules / (f"{stem}.md" if number == 1 else f"{stem}-{number}.md") for number in count(1))
        unused = (path for path in paths if path.name.casefold() not in self._taken)
        path = next(path for path in unused if fingerprint(path) is None and not path.is_symlink())
        self._taken.add(path.name.casefold())
        return path

    def _rules_folder(self) -> Path:
        place = self.reader.place
        if place.project is None:
            raise Skip("A rule belongs in the project's folder, and nothing says which folder that is.")
        if place.local_project is None:
            raise Skip(f"A rule belongs in the project's folder, and {place.project} is not on this computer.")
        rules: Path = place.local_project / ".claude" / "rules"
        if real(rules) == real(place.home / "rules"):
            raise Skip(f"A rule in {rules} would load in all of your projects.")
        return rules

    def plan_item(self, item: Item) -> Change:
        record: Record = item.data
        if record.status == "broken":
            raise Skip("The file that it names is gone.")
        if secrets.find(item.text):
            raise Skip("It holds a secret, and a project's rules get committed. Edit it first.")
        rule = str(self._free_path(self._rules_folder(), record.data))
        change = super().plan_item(item._replace(data=record._replace(fields={**record.fields, RULE_FILE: rule})))
        reason = CHOSEN + " The rule loads whole in every session, and your team gets it once it is committed."
        return change._replace(reason=reason, after={"status": "promoted", RULE_FILE: rule})

    def removal(self, record: Record) -> Sequence[Edit]:
        rule = self.reader.file_at(Path(record.fields[RULE_FILE]))
        return [rule.replacement(_rule_text(record.data)), *super().removal(record)]


class Restore(RestoreRecords):
    """For a promoted item, it also removes the rule file, unless that is gone already."""

    def plan_item(self, item: Item) -> Change:
        change, rule = super().plan_item(item), item.data.fields.get(RULE_FILE)
        if rule is None:
            return change
        removing = next(edit for edit in change.edits if isinstance(edit, FileEdit) and edit.new is None)
        if (content := self.reader.file_at(Path(rule)).content) not in (removing.old, None):
            raise Skip(f"{rule} has been changed since. Delete that file first, if you do not need the change.")
        edits = [edit for edit in change.edits if edit is not removing or content is not None]
        return change._replace(before={"status": "promoted", RULE_FILE: rule}, edits=edits)
