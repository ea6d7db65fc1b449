"""How a row of the table `messages` reads in a conversation."""

from collections.abc import Iterator
from typing import Any

from ebbscope.models.core.conversation import Turn
from ebbscope.models.core.edits import as_text
from ebbscope.models.core.instants import from_seconds
from ebbscope.models.core.readable_json import readable

from .sessions import tool_calls, words_of


def turns_of(row: dict[str, Any]) -> Iterator[Turn]:
    role, text, at = row.get("role"), words_of(row.get("content")), from_seconds(row.get("timestamp"))
    if thought := as_text(row.get("reasoning")):
        yield Turn("tool", thought, at, "Thinking")
    if role in ("user", "assistant"):
        yield Turn("user" if role == "user" else "agent", text, at)
    elif text:
        yield Turn("tool", readable(text), at, "Tool result" if role == "tool" else "Added by Hermes")
    for _, tool, arguments in tool_calls(row.get("tool_calls")):
        yield Turn("tool", readable(arguments), at, f"Tool call: {tool}")
