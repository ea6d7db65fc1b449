"""The calls of the memory tool that state.db records. Ebbscope never writes this database."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.edits import as_text
from ebbscope.models.core.instants import from_seconds
from ebbscope.models.core.json_values import json_object_or_empty, json_value, text_at, value_at
from ebbscope.models.core.progress import Progress

from .memory_file import NOTES, with_line_feeds

_PAGE_MESSAGES = 20_000
_CALLS = """SELECT id, session_id, timestamp, tool_calls FROM messages
    WHERE id > ? AND id <= ? AND tool_calls LIKE '%"memory"%' ORDER BY id"""
_RESULT = "SELECT content FROM messages WHERE session_id = ? AND id > ? AND tool_call_id = ? ORDER BY id LIMIT 1"
_USER_WORDS = "SELECT content FROM messages WHERE session_id = ? AND id < ? AND role = 'user' ORDER BY id DESC LIMIT 1"


class Write(NamedTuple):
    """One addition, replacement or removal that the agent has asked for."""

    message: int
    session: str
    call: str
    at: int
    target: str
    action: str
    text: str
    old_text: str


def words_of(content: Any) -> str:
    """Hermes stores a message with pictures as JSON, after a marker."""
    words = as_text(content)
    return text_at(json_value(words.removeprefix("\0json:"))) if words.startswith("\0json:") else words


def tool_calls(cell: Any) -> Iterator[tuple[str, str, Any]]:
    """The id, the tool's name and the arguments of each call in a message."""
    for call in calls if isinstance(calls := json_value(cell), list) else ():
        yield text_at(call, "id"), text_at(call, "function", "name"), value_at(call, "function", "arguments")


def _writes_in(message: int, session: Any, seconds: Any, calls: Any) -> Iterator[Write]:
    at = from_seconds(seconds)
    for call_id, tool, given in tool_calls(calls):
        if tool == "memory":
            arguments = given if isinstance(given, dict) else json_object_or_empty(given)
            operations, target = arguments.get("operations"), text_at(arguments, "target") or NOTES.name
            for each in operations if operations and isinstance(operations, list) else [arguments]:
                action, text, old_text = (text_at(each, key).strip() for key in ("action", "content", "old_text"))
                yield Write(message, as_text(session), call_id, at, target, action, with_line_feeds(text), old_text)


class Sessions:
    """The database can be large, so only messages that are new since the last read are searched."""

    def __init__(self, database: SqliteBackend) -> None:
        self.database = database
        self._mutex = threading.Lock()
        self._searched_to = 0
        self._writes: dict[tuple[str, ...], list[Write]] = {}
        """Equal calls with the same id, as when a compressed session repeats earlier ones."""
        self._results: dict[Write, dict[str, Any]] = {}

    def writes(self, progress: Progress) -> list[Write]:
        """In the order in which they were made."""
        with self._mutex:
            ((first, last),) = self.database.rows(
                "SELECT (SELECT min(id) FROM messages), (SELECT max(id) FROM messages)"
            )
            if (last or 0) < self._searched_to:  # Sessions have been deleted, or the database has been replaced.
                self._searched_to, self._writes, self._results = 0, {}, {}
            while self._searched_to < (last or 0):
                progress.check()
                end = min(max(self._searched_to, first) + _PAGE_MESSAGES, last)
                for row in self.database.rows(_CALLS, [self._searched_to, end]):
                    for write in _writes_in(*row):
                        key = write.call, write.target, write.action, write.text, write.old_text
                        self._writes.setdefault(key, []).append(write)
                self._searched_to = end
            return sorted(map(self._first_that_worked, self._writes.values()), key=lambda write: write.message)

    def _first_that_worked(self, equal: list[Write]) -> Write:
        """The first that worked, if any did, since a second try can have the id of the call that was rejected."""
        worked = (write for write in equal if self.result_of(write).get("success"))
        return next(worked, equal[0]) if len(equal) > 1 else equal[0]

    def result_of(self, write: Write) -> dict[str, Any]:
        """What the tool has answered. It is empty while there is no answer."""
        if write not in self._results:
            for (content,) in self.database.rows(_RESULT, [write.session, write.message, write.call]):
                self._results[write] = json_object_or_empty(content)
        return self._results.get(write, {})

    def words_before(self, write: Write) -> str:
        """What the user had last said."""
        rows = self.database.rows(_USER_WORDS, [write.session, write.message])
        return words_of(rows[0][0]) if rows else ""
