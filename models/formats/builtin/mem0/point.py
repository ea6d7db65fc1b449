"""One row of Qdrant's table: a pickled point with an id, a vector and a payload."""

import hashlib
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from .inert_pickle import BoundedConverter, Constructed, Unreadable, load

MAX_POINT_BYTES = 16 * 2**20
_PROTOCOL_3 = b"\x80\x03"
_KEYWORD_VECTOR = "bm25"


class Point(NamedTuple):
    """A point without its vector."""

    id: str
    payload: dict[str, Any]


def _fields_of(loaded: Any) -> dict[Any, Any]:
    match loaded:
        case Constructed(state={"__dict__": dict(fields)}) if "id" in fields:
            return fields
    raise Unreadable("not a Qdrant point")


def decode(cell: object) -> Point:
    if not isinstance(cell, bytes):
        raise Unreadable("not a pickle, or too large")
    fields, converter = _fields_of(load(cell)), BoundedConverter(len(cell))
    point_id, payload = converter.plain(fields["id"]), converter.plain(fields.get("payload") or {})
    if not isinstance(point_id, str | int) or not isinstance(payload, dict):
        raise Unreadable("not a Qdrant point")
    with suppress(ValueError):  # Qdrant takes all spellings of a UUID for one id.
        point_id = str(UUID(point_id)) if isinstance(point_id, str) else point_id
    return Point(str(point_id), payload)


def _with_text(payload: dict[str, Any], text: str) -> dict[str, Any]:
    changes = {"data": text, "hash": hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()}
    return changes | {"text_lemmatized": text} if "text_lemmatized" in payload else changes


def with_changes(cell: bytes, changes: dict[str, Any]) -> bytes:
    """With a new text the keyword vector goes, since only mem0's own encoder can make a new one."""
    if cell[:2] < _PROTOCOL_3:  # It has Python 2's names for modules, which a newer pickle would not translate.
        raise Unreadable("in an older form than Ebbscope writes")
    loaded, old = load(cell), decode(cell)
    fields = _fields_of(loaded)
    # `decode` spells out what JSON has no type for, such as a date within a list, and that must not be written back.
    if any(fields["payload"].get(key) != old.payload[key] for key in changes if key != "data"):
        raise Unreadable("made of values that Ebbscope can only show")
    if "data" in changes:
        changes = changes | _with_text(old.payload, changes["data"])
        if isinstance(fields.get("vector"), dict):
            fields["vector"].pop(_KEYWORD_VECTOR, None)
    fields["payload"] |= changes
    new = BoundedConverter(len(cell) + len(ascii(changes))).dump(loaded)
    if repr(decode(new)) != repr(old._replace(payload=old.payload | changes)):  # One bad row stops mem0 from starting.
        raise Unreadable("not the same once it is written again")
    return new
