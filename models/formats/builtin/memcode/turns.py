"""How a line of a session log reads in a conversation."""

from collections.abc import Iterator
from typing import Any

from ebbscope.models.core.conversation import Turn
from ebbscope.models.core.instants import rfc3339_instant
from ebbscope.models.core.json_values import text_at
from ebbscope.models.core.readable_json import readable

_EVENTS = {
    "session_started": "The session started",
    "session_finished": "The session ended",
    "preference_signal": "memcode noted a preference",
    "facts": "memcode noted a fact",
}
_FOLDED = {
    "context_inlined": "The rules in this session's prompt",
    "compaction": "A summary of earlier turns",
    "plan_presented": "A plan",
}


def turns_of(line: dict[str, Any]) -> Iterator[Turn]:
    kind, text, at = text_at(line, "kind"), text_at(line, "text"), rfc3339_instant(text_at(line, "ts"))
    if kind in ("user_message", "assistant_message"):
        yield Turn("user" if kind == "user_message" else "agent", text, at)
    elif kind in _EVENTS:
        yield Turn("event", text, at, _EVENTS[kind])
    elif kind == "lesson_signal":
        yield Turn("event", f"{text_at(line, 'trigger')} → {text_at(line, 'strategy')}", at, "memcode noted a lesson")
    elif kind == "adherence":
        rule, verdict, outcome = (
            text_at(line, key).replace("not_", "not ") for key in ("rule_id", "verdict", "outcome")
        )
        judgement = f"The rule {rule} was {verdict}, and the work was {outcome}."
        yield Turn("event", judgement, at, "memcode judged an earlier session")
    else:
        title = _FOLDED.get(kind, kind.replace("_", " ").capitalize() or "A record")
        rest = {key: value for key, value in line.items() if key not in ("ts", "kind", "tool")}
        yield Turn("tool", readable(rest) if rest else "", at, ": ".join(filter(None, (title, text_at(line, "tool")))))
