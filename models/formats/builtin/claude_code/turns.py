"""How a line of a transcript reads in a conversation."""

from collections.abc import Iterator
from typing import Any

from ebbscope.models.core.conversation import Turn
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.json_values import text_at, value_at
from ebbscope.models.core.readable_json import readable

from .transcript import typed_text


def turns_of(line: dict[str, Any]) -> Iterator[Turn]:
    kind, content = line.get("type"), value_at(line, "message", "content")
    at = rfc3339_instant(text_at(line, "timestamp"))
    if kind not in ("user", "assistant"):
        return
    text, is_subagent = text_at(content), line.get("isSidechain")
    if kind == "assistant":
        yield Turn("agent", text, at, "Subagent" if is_subagent else "")
    elif typed := typed_text(line):
        yield Turn("user", typed, at)
    elif text:
        yield Turn("agent", text, at) if is_subagent else Turn("tool", text, at, "Added by Claude Code")
    for block in content if isinstance(content, list) else ():
        match text_at(block, "type"):
            case "tool_use":
                yield Turn("tool", readable(block.get("input")), at, f"Tool call: {text_at(block, 'name')}")
            case "tool_result":
                title = "Tool error" if block.get("is_error") else "Tool result"
                yield Turn("tool", readable(text_at(block, "content")), at, title)
            case "thinking" if thought := text_at(block, "thinking"):
                yield Turn("tool", thought, at, "Thinking")
            case "image":
                yield Turn("event", "", at, "A picture")
