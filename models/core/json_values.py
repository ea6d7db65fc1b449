"""Takes values out of JSON that may have any shape, or be no JSON at all."""

import json
from typing import Any


def json_object_or_empty(text: object) -> dict[str, Any]:
    """The object that some JSON text holds. It is empty for anything else."""
    found = json_value(text)
    return found if isinstance(found, dict) else {}


def json_value(text: object) -> Any:
    """What some JSON text holds, or None if it is not JSON text."""
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def value_at(value: Any, *keys: str) -> Any:
    """Follows keys into nested objects. It gives None where one is missing, or something is not an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    """The text under those keys: a string, or the "text" of each part in a list, as a message's content has it."""
    found = value_at(value, *keys)
    parts = [value_at(part, "text") for part in found] if isinstance(found, list) else [found]
    return "\n".join(part for part in parts if isinstance(part, str))
