"""Reads a memory folder of Claude Code."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.cells import WholeRow
from ebbscope.models.core.instants import NO_TIME, rfc3339_instant
from ebbscope.models.core.plan import Plan
from ebbscope.models.core.prompt_budget import IN_PROMPT, PromptFile
from ebbscope.models.core.prompt_effects import PromptsWithTexts
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.age_estimate import AgeEstimate
from ebbscope.models.formats.common.claude_settings import ClaudeSettings
from ebbscope.models.formats.common.interface import Pages
from ebbscope.models.formats.common.records import Extra, Record
from ebbscope.models.formats.common.store import Column
from ebbscope.models.formats.common.text_files.reader import Found, Reading, TextFileReader
from ebbscope.models.local_data.marks import Marks

from .checks import ClaudeCodeChecks
from .contents import Contents
from .cut import Cut
from .edit import Edit
from .explain import MemoryExplainer
from .memories import Memory, Topic, read_memories
from .memory_folder import INDEX, locate
from .moves import Demote, MoveUp
from .prompt import prompt_of, route_of, rule_in_prompt
from .removal import RULE_FILE, Promote, Prune, Restore
from .transcript import Use
from .usage import Transcripts

_UNLISTED = "(not in the index)"


def _record(memory: Memory, uses: Sequence[Use]) -> Record:
    made = [use.at for use in uses if use.event == "created"]
    record = Record(memory.id, memory.text, "note", made[-1] if made else NO_TIME, data=memory)
    fields: dict[str, object] = {"file": INDEX}
    if memory.entries:
        entry = memory.entries[0].entry
        fields |= {"line": entry.start + 1, "section": " › ".join(entry.headings)}
    if not isinstance(memory, Topic):
        return record._replace(status="broken" if memory.missing_file else "active", fields=fields)
    fields |= {"file": memory.id, "type": memory.value("type"), "reads": sum(use.event == "read" for use in uses)}
    status, seen = "active" if memory.lines else "unlisted", uses[-1].at if uses else NO_TIME
    return record._replace(kind="topic", status=status, seen=seen, fields=fields, title=memory.words)


def _last_change(record: Record, uses: Sequence[Use]) -> int:
    """For a topic whose writes are in no transcript. Claude Code also tells the agent a topic's age by this."""
    topic = record.data
    if not isinstance(topic, Topic) or any(use.event != "read" for use in uses):
        return NO_TIME
    stated = rfc3339_instant(topic.value("modified"))
    return topic.file.modified // 1000 if stated == NO_TIME and topic.file.modified else stated


class ClaudeCodeReader(TextFileReader):
    """Reads the index and the topics, and takes their uses from the project's transcripts."""

    columns = {
        IN_PROMPT: Column("In prompt", "flag"),
        "line": Column("Line", "count", in_table=True),
        "reads": Column("Reads", "count", in_table=True),
        "type": Column("Type", facet="Types", is_place=True),
        "file": Column("File", is_place=True),
        "section": Column("Section", is_place=True),
    }
    planners = {
        "prune": Prune,
        "restore": Restore,
        "promote": Promote,
        "demote": Demote,
        "move-up": MoveUp,
        "edit": Edit,
    }
    explainer = MemoryExplainer
    checks = ClaudeCodeChecks
    pin_note = "Claude Code knows nothing of pins. It can still rewrite the item, or cut it from the prompt."

    def __init__(self, location: Path, marks: Marks) -> None:
        super().__init__(location, marks, folder=location)
        self.file_backend.may_create_root = not location.exists()
        self.place = locate(location)
        self.project = self.place.local_project
        self._transcripts = Transcripts(self.place)

    def token(self) -> Hashable:
        return super().token(), self._transcripts.token()

    def read_files(self, reading: Reading) -> Iterator[Found]:
        disk, place = reading.disk, self.place
        index = disk.read(place.path / INDEX)
        memories = read_memories(reading, place, index)
        index = index or disk.new_file(place.path / INDEX)
        settings = ClaudeSettings(place.home, place.local_project, disk.text_of)
        cut, route = Cut(index), route_of(disk, place, settings)
        sessions = {memory.value("originSessionId") for memory in memories if isinstance(memory, Topic)} - {""}
        usage = self._transcripts.usage if disk.is_planned else self._transcripts.read(sessions, reading.progress)
        yield Extra(Contents(index, cut, route, memories, usage))
        yield from (records := [_record(memory, usage.of(memory)) for memory in memories])
        yield prompt_of(place, index, cut, route, memories, self._promoted(reading, records))
        for file in settings.broken:
            disk.report_broken_settings(file)

    def _promoted(self, reading: Reading, live: Sequence[Record]) -> Iterator[PromptFile]:
        for copy in self.deleted_records(live):
            if RULE_FILE in copy.fields and (rule := reading.disk.read(Path(copy.fields[RULE_FILE]))):
                yield rule_in_prompt(rule.path, copy.kind, copy.id, rule.text)

    def prompts_after(self, snapshot: Snapshot, plan: Plan) -> PromptsWithTexts | None:
        """The files alone do not tell which memory a new rule was."""
        if (after := super().prompts_after(snapshot, plan)) is None:
            return None
        promoted = (change for change in plan if RULE_FILE in change.after)
        rules = (rule_in_prompt(Path(str(each.after[RULE_FILE])), each.kind, each.id, each.text) for each in promoted)
        (prompt,) = after.prompts
        return after._replace(prompts=[replace(prompt, files=(*prompt.files, *rules))])

    def complete(self, snapshot: Snapshot) -> Snapshot:
        self.file_backend.may_create_root = bool(snapshot.pruned.all())

        def uses(record: Record) -> Sequence[Use]:
            return snapshot.extra.usage.of(record.data) if isinstance(record.data, Memory) else ()

        changed = np.array([_last_change(record, uses(record)) for record in snapshot.stored], np.int64)
        curve = AgeEstimate(lambda record: (use.at for use in uses(record)), changed)
        return replace(snapshot, curve=curve, compares_kinds=True)

    def search_text(self, record: Record) -> str:
        topic = record.data
        if not isinstance(topic, Topic):
            return record.text
        return "\n".join((record.text, topic.value("description"), topic.id))

    def content(self, record: Record) -> str:
        """The checks also compare first lines, and a topic states its fact in the first line of its body."""
        topic = record.data
        if not isinstance(topic, Topic):
            return record.text
        added = [line.summary for line in topic.lines]
        parts = (topic.body.text, *(words for words in added if words not in topic.body.text))
        return "\n\n".join(filter(None, parts))

    def texts_to_revert(self, snapshot: Snapshot) -> Pages:
        """A topic's index line comes first, because only the body can have several paragraphs."""

        def text_of(record: Record) -> str:
            topic = record.data
            return f"{topic.words or _UNLISTED}\n\n{topic.body.text}" if isinstance(topic, Topic) else record.text

        return self._pages(snapshot, text_of)

    def texts_to_copy(self, snapshot: Snapshot, rows: Ints) -> dict[int, str]:
        texts = {}
        for row in rows.tolist():
            texts[row], topic = self.content(record := snapshot.stored[row]), record.data
            if isinstance(topic, Topic):
                for words in (topic.value("description"), *(line.title for line in topic.lines)):
                    if words.casefold() not in texts[row].casefold():
                        texts[row] = f"{words}\n\n{texts[row]}".strip()
        return texts

    def whole_row(self, record: Record) -> WholeRow:
        topic = record.data
        if not isinstance(topic, Topic):
            return WholeRow({}, [record.text])
        markdown = topic.file.markdown
        front_matter = "\n".join(markdown.lines[: markdown.body_start])
        return WholeRow({}, [record.text], history=[{"front_matter": front_matter}])
