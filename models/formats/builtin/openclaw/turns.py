"""Finds a session's transcript, and says how its events read in a conversation."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.conversation import Conversation, Transcript, Turn
from ebbscope.models.core.detail import Source
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.json_values import json_object_or_empty, text_at, value_at
from ebbscope.models.core.readable_json import readable
from ebbscope.models.formats.common.conversations import LineTranscript, TableTranscript

_EVENTS = "transcript_events"
_LAST_EVENT = f"SELECT max(seq) FROM {_EVENTS} WHERE session_id = ? AND created_at <= ?"


def _turns_of(event: dict[str, Any]) -> Iterator[Turn]:
    message, at = event.get("message"), rfc3339_instant(text_at(event, "timestamp"))
    role, content = text_at(message, "role"), value_at(message, "content")
    if role in ("user", "assistant"):
        yield Turn("user" if role == "user" else "agent", text_at(content), at)
    elif role:
        yield Turn("tool", readable(text_at(content)), at, "Tool result")
    for block in content if isinstance(content, list) else ():
        if text_at(block, "type") == "toolCall":
            yield Turn("tool", readable(block.get("arguments")), at, f"Tool call: {text_at(block, 'name')}")


def _turns_of_row(row: dict[str, Any]) -> Iterator[Turn]:
    if row.get("event_zstd"):
        yield Turn("event", "", title="A compressed turn, which Ebbscope cannot read")
    yield from _turns_of(json_object_or_empty(row.get("event_json")))


def _transcripts(state: Path, session: str, at: int, file_name: str) -> Iterator[tuple[Path, Transcript]]:
    """Newer versions keep each agent's sessions in a database, and older ones in a file for each."""
    for path in state.glob("agents/*/agent/openclaw-agent.sqlite"):
        with suppress(EbbscopeError), closing(SqliteBackend(path)) as database:
            rows = database.rows(_LAST_EVENT, [session, at // 1000]) if _EVENTS in database.tables() else []
            if rows and isinstance(last := rows[0][0], int):
                yield path, TableTranscript(path, _turns_of_row, _EVENTS, "seq", session, last)
    if session.replace("-", "").replace("_", "").isalnum():  # It comes from the store, so it may look like a path.
        for path in state.glob(f"agents/*/sessions/{session}.jsonl"):
            yield path, LineTranscript(path, _turns_of, at, (file_name, "toolCall"))


def source_of_write(state: Path | None, session: str, at: int, file_name: str) -> Source | None:
    """The conversation in which the agent wrote a file, if OpenClaw still has it."""
    for path, transcript in list(_transcripts(state, session, at, file_name)) if state and session else ():
        return Source("Conversation", path, conversation=Conversation(transcript, "OpenClaw"))
    return None
