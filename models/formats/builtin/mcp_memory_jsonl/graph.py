"""The items in the server's file, and the lines that the server cannot read."""

import hashlib
import json
from typing import Any, NamedTuple

from ebbscope.models.core.json_lines import JsonLinesFile
from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.reader import Reading

OBSERVATION, RELATION, ENTITY = "observation", "relation", "entity"
"""The kinds of item. An entity is an item only while it has no observations."""
OBSERVATIONS = "observations"
_KEY_NAMES = ("type", "name", "from", "to", "relationType")
_TEXT_KEYS = {ENTITY: ("name", "entityType"), RELATION: ("from", "relationType", "to")}


class GraphLine:
    """What one line says. It is a record's `data`, and has no number, so that it can be reused when it has moved."""

    __slots__ = ("faults", "names", "observations", "type", "value")

    def __init__(self, text: str) -> None:
        self.type = ""
        """ENTITY or RELATION. It is empty for a line that the server ignores or cannot read."""
        self.value: dict[str, Any] = {}
        self.names: tuple[str, ...] = ()
        """An entity's name, or a relation's source, type and target. It is empty if one of them is missing."""
        self.observations: tuple[str, ...] = ()
        self.faults: tuple[str, ...] = ()
        try:
            value = _DECODER.decode(text)
        except (ValueError, RecursionError):
            value = None
        if value is None:
            self.faults = ("is not a JSON object",)
        elif isinstance(value, dict) and value.get("type") in (ENTITY, RELATION):
            self.type, self.value = value["type"], value
            self._read_value()

    def _read_value(self) -> None:
        value = self.value
        lacking = [name for name in _TEXT_KEYS[self.type] if not isinstance(value.get(name), str)]
        self.faults = (f"has no text under “{lacking[0]}”",) if lacking else ()
        if self.type == RELATION and not lacking:
            self.names = tuple(value[name] for name in _TEXT_KEYS[RELATION])
        elif self.type == ENTITY and "name" not in lacking:
            listed = value.get(OBSERVATIONS)
            texts = [text for text in listed if isinstance(text, str)] if isinstance(listed, list) else []
            if texts != listed:
                self.faults += (f"has no list of texts under “{OBSERVATIONS}”",)
            self.names, self.observations = (value["name"],), tuple(dict.fromkeys(texts))


class Fault(NamedTuple):
    """A line that makes the server's calls fail."""

    line: int
    cause: str
    """Completes "Line 3 …"."""
    stops_all_calls: bool


def checksum_id(*parts: str) -> str:
    """With a letter first, it is never taken for a row number."""
    return "c" + hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:15]


def _refuse(constant: str) -> None:
    raise ValueError(constant)


_DECODER = json.JSONDecoder(parse_constant=_refuse)


class Graph:
    """It is the snapshot's `extra`. What the file repeats is listed once, as the server also deletes it together."""

    def __init__(self, file: TextFile, reading: Reading) -> None:
        self.file = file
        self.editable = JsonLinesFile(file.records.target, file.records.path, "", file.content or b"", _KEY_NAMES)
        self.entities: dict[str, list[GraphLine]] = {}
        """By name, the lines of each entity. It usually has one."""
        self.observations: dict[str, tuple[str, ...]] = {}
        """By entity name."""
        self.relations: dict[tuple[str, ...], GraphLine] = {}
        self.line_numbers: dict[GraphLine, int] = {}
        """Counted from 1."""
        self.faults = [Fault(1, "starts with a byte order mark", True)] if file.text.startswith("\ufeff") else []
        self.ignored: list[int] = []
        """The numbers of the lines that are neither an entity nor a relation."""
        for number, text in enumerate(file.text.removeprefix("\ufeff").split("\n"), 1):
            if text.strip():
                self._add(number, reading.reused(text, GraphLine, text))

    def _add(self, number: int, line: GraphLine) -> None:
        self.line_numbers.setdefault(line, number)
        if line.faults:
            self.faults += [Fault(number, cause, not line.type) for cause in line.faults]
        elif not line.type:
            self.ignored.append(number)
        if not line.names:
            return
        if line.type == RELATION:
            self.relations.setdefault(line.names, line)
        elif (name := line.names[0]) in self.entities:
            self.entities[name].append(line)
            self.observations[name] = tuple(dict.fromkeys(self.observations[name] + line.observations))
        else:
            self.entities[name], self.observations[name] = [line], line.observations
