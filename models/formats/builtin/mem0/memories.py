"""What the keys of a mem0 memory mean, and the reader that its Qdrant and Chroma stores share."""

import json
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from ebbscope.models.core import instants
from ebbscope.models.core.cells import WholeRow, leaves
from ebbscope.models.core.detail import Line, Section
from ebbscope.models.core.ids import joined_id
from ebbscope.models.core.instants import DAY, NEVER
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.records import Record, RecordReader
from ebbscope.models.formats.common.store import Column, Problem

from . import history, layout

OWNERS = {
    "user_id": Column("User", in_table=True, facet="Users"),
    "agent_id": Column("Agent", in_table=True, facet="Agents"),
    "run_id": Column("Run", facet="Runs"),
}
_TEXT_KEYS = ("data", "hash", "text_lemmatized")
_TIME_KEYS = ("created_at", "updated_at")
_SPEAKER_KEYS = ("attributed_to", "role")


def is_memory(payload: Mapping[str, Any]) -> bool:
    return isinstance(payload.get("data"), str) and "hash" in payload


def is_bookkeeping(collection: str, payload: Mapping[str, Any]) -> bool:
    """Whether a record that is no memory is a name that mem0 found in memories, or its id for telemetry."""
    is_entity = "data" in payload and (collection.endswith("_entities") or "entity_type" in payload)
    return is_entity or collection == "mem0migrations"


def spelled_out(value: Any) -> str:
    """A value of the payload as text: a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def instant_of(value: object) -> int:
    return instants.from_iso(str(value))


def expiry_of(record: Record) -> int:
    """mem0 uses a memory until its expiration date has ended in UTC. A value that is no date never expires."""
    if record.fields["is_mem0"] and (value := record.fields["metadata"].get("expiration_date")):
        with suppress(ValueError):
            return (date.fromisoformat(str(value)) - date(1970, 1, 1)).days * DAY + DAY
    return NEVER


def plain_record(collection: str, record_id: str, text: str, created: int, metadata: dict[str, Any]) -> Record:
    """A record whose keys mean nothing to the store, except that some say whose it is."""
    owners = {key: str(metadata[key]) for key in OWNERS if metadata.get(key) not in (None, "")}
    fields = {"collection": collection, "record_id": record_id, **owners, "is_mem0": False, "metadata": metadata}
    scope = joined_id([collection, *(owners.get(key, "") for key in OWNERS)])
    return Record(record_id, text, created=created, fields=fields, scope=scope)


def memory_record(collection: str, memory_id: str, payload: Mapping[str, Any]) -> Record:
    metadata = {key: value for key, value in payload.items() if key not in _TEXT_KEYS}
    record = plain_record(collection, memory_id, payload["data"], instant_of(payload.get("created_at")), metadata)
    return record._replace(fields={**record.fields, "is_mem0": True})


def pruned_if_expired(record: Record, now: int) -> Record:
    return record._replace(status="pruned") if expiry_of(record) <= now else record


def warning_if_temporary(store: Path) -> Iterator[Problem]:
    if store.is_relative_to(layout.TEMPORARY_FOLDER.resolve()):
        yield Problem(
            f"The store lies in {layout.TEMPORARY_FOLDER}, which the system may empty at any restart. To keep the "
            "memories, move it, and set `vector_store.config.path` in your program's mem0 settings."
        )


class MemoryReader(RecordReader):
    """Its records come from `plain_record` and `memory_record`. `Snapshot.extra` is the history file, if any."""

    columns = {"collection": Column("Collection", in_table=True, facet="Collections"), **OWNERS}

    @property
    def folder(self) -> Path:
        path: Path = self.location if self.location.is_dir() else self.location.parent
        return path

    def token(self) -> Hashable:
        """Memories expire at midnight, with no change to a file."""
        return super().token(), history.token(self.folder), instants.now() // DAY

    def complete(self, snapshot: Snapshot) -> Snapshot:
        memory_ids = {record.fields["record_id"] for record in snapshot.stored if record.fields["is_mem0"]}
        if not (memory_ids and snapshot.complete):
            return snapshot
        file, problems = history.best_history(self.folder, memory_ids)
        source = f"The earlier texts of mem0's memories come from {file}." if file else history.NONE_FOUND
        overview = Section("mem0's history", (Line(source),))
        return replace(snapshot, extra=file, overview=(overview,), problems=(*snapshot.problems, *problems))

    def _written(self, record: Record) -> dict[str, Any]:
        """The metadata without the times that mem0 adds. Its two keys for who spoke become one, if they agree."""
        metadata = dict(record.fields["metadata"])
        if record.fields["is_mem0"]:
            for key in _TIME_KEYS:
                metadata.pop(key, None)
            speakers = {str(speaker) for key in _SPEAKER_KEYS if (speaker := metadata.pop(key, None))}
            metadata[_SPEAKER_KEYS[0]] = sorted(speakers)
        return metadata

    def search_text(self, record: Record) -> str:
        values = leaves({key: value for key, value in self._written(record).items() if key not in _SPEAKER_KEYS})
        return "\n".join((record.text, *(value for _, value in values if isinstance(value, str))))

    def whole_row(self, record: Record) -> WholeRow:
        return WholeRow(self._written(record), [record.text])
