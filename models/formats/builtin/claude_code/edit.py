"""Edits a note, or a topic with its summary in the index and its description."""

import json
from typing import Any

from ebbscope.models.core.edits import RecordEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change
from ebbscope.models.formats.common.edit_action import what_changes
from ebbscope.models.formats.common.interface import Item
from ebbscope.models.formats.common.text_files.actions import EditEntry, rewording

from .memories import Topic


def editable_values(topic: Topic) -> dict[str, str]:
    """By the name of the edit's option."""
    summary = topic.lines[0].summary if topic.lines else ""
    return {"text": topic.body.text, "summary": summary, "description": topic.value("description")}


def _with_text(topic: Topic, text: str) -> RecordEdit:
    body = topic.body
    if body.text:
        return rewording(topic.file, body, text)
    return topic.file.records.edit(body.start, body.stop, text.encode())


def _with_summary(topic: Topic, summary: str) -> RecordEdit:
    if not topic.lines:
        raise EbbscopeError("An unlisted topic has no summary. Move it up first, which gives it a line in the index.")
    _, index, entry = topic.entries[0]
    return rewording(index, entry, topic.lines[0].with_summary(summary))


def _with_description(topic: Topic, description: str) -> RecordEdit:
    markdown = topic.file.markdown
    closing = markdown.body_start - 1
    if closing < 0:
        raise EbbscopeError(f"{topic.id} has no front matter, so it has no description.")
    start = next((at for at in range(closing) if markdown.lines[at].startswith("description:")), closing)
    further = range(start + 1, closing)
    stop = next((at for at in further if markdown.lines[at][:1].strip()), closing)
    return topic.file.records.edit(start, stop, f"description: {json.dumps(description, ensure_ascii=False)}".encode())


_EDITS = {"text": _with_text, "summary": _with_summary, "description": _with_description}


class Edit(EditEntry):
    """A topic's text is the body of its file."""

    def edit(self, item: Item, wanted: dict[str, Any]) -> Change | None:
        topic = item.data.data
        if not isinstance(topic, Topic):
            if any(value for name, value in wanted.items() if name != "text"):
                raise EbbscopeError("Only a topic has a summary and a description. Change this note's text instead.")
            return super().edit(item, wanted) if "text" in wanted else None
        old = editable_values(topic)
        new = {name: value.replace("\r\n", "\n").rstrip("\n") for name, value in wanted.items()}
        if "text" in new:  # It may have been copied from a listing, which starts with the index line's words.
            new["text"] = new["text"].removeprefix(f"{topic.words}\n\n").lstrip("\n")
        new = {name: value for name, value in new.items() if value != old[name]}
        if not new:
            return None
        if "text" in new and "summary" not in new and old["summary"]:
            self.warnings.append(
                "The summary in the index stays, and it is all that the agent sees without opening the file. "
                "Change it and the description too if they no longer hold."
            )
        edits = [_EDITS[name](topic, value) for name, value in new.items()]
        return item.change(what_changes(list(new)), {name: old[name] for name in new}, new, edits)
