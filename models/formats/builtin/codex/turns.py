"""How a line of a transcript reads in a conversation."""

from collections.abc import Iterator
from typing import Any

from ebbscope.models.core.conversation import Turn
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.json_values import text_at, value_at
from ebbscope.models.core.readable_json import readable

from .citations import OPENING_TAG

_NOT_TYPED = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>")


def turns_of(line: dict[str, Any]) -> Iterator[Turn]:
    """Lines of the type `event_msg` repeat those of the type `response_item`, and are left out."""
    item, at = line.get("payload"), rfc3339_instant(text_at(line, "timestamp"))
    if line.get("type") != "response_item":
        return
    kind, role, text = text_at(item, "type"), text_at(item, "role"), text_at(item, "content")
    if role == "assistant":
        reply, tag, sources = text.partition(OPENING_TAG)
        yield Turn("agent", reply, at)
        if tag:
            yield Turn("tool", tag + sources, at, "The memories that it cites")
    elif role == "user" and not text.lstrip().startswith(_NOT_TYPED):
        yield Turn("user", text, at)
    elif role:
        yield Turn("tool", text, at, "Added by Codex")
    elif kind.endswith("_call"):
        given = value_at(item, "arguments") or value_at(item, "input") or value_at(item, "action") or ""
        yield Turn("tool", readable(given), at, f"Tool call: {text_at(item, 'name') or kind.removesuffix('_call')}")
    elif kind.endswith("_output"):
        yield Turn("tool", readable(text_at(item, "output")), at, "Tool result")
    elif thought := text_at(item, "summary"):
        yield Turn("tool", thought, at, "Thinking")
