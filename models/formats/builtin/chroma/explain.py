"""What the inspector and the checks take from Chroma's log of requests."""

from collections.abc import Iterator, Mapping
from typing import Any

from ebbscope.models.core.cells import leaves
from ebbscope.models.core.detail import Evidence, EvidenceGroup
from ebbscope.models.core.edits import Row, as_text
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.instants import iso_or_none
from ebbscope.models.core.json_cells import json_object
from ebbscope.models.core.wording import date
from ebbscope.models.formats.builtin.mem0.explain import MemoryChecks, MemoryExplainer
from ebbscope.models.formats.builtin.mem0.memories import instant_of
from ebbscope.models.formats.common.checks import check

from .database import DOCUMENT, QUEUE, requests_for

_OPERATIONS: Mapping[object, str] = {0: "add", 1: "update", 2: "upsert", 3: "delete"}
_ABOUT_LOG = "Chroma keeps only its latest requests. Some had no effect, such as an add under an id that was taken."


def _evidence(row: Row) -> Evidence:
    metadata, at = json_object(row["metadata"]) or {}, instant_of(row["created_at"])
    operation = _OPERATIONS.get(row["operation"], "request")
    text = as_text(metadata.get(DOCUMENT, metadata.get("data")))
    record = {"operation": operation, "at": iso_or_none(at), "text": text or None}
    return Evidence(text, record, at, f"{operation.capitalize()}, {date(at)}")


class ChromaExplainer(MemoryExplainer):
    def title(self) -> str:
        return self.item.text or "A record without a text"

    def evidence_group(self) -> EvidenceGroup:
        if self.fields["is_mem0"] and self.snapshot.extra:
            return super().evidence_group()
        requests = requests_for(self.reader.database, self.item.data.data, self.fields["record_id"])
        return EvidenceGroup("evidence", "Requests", tuple(map(_evidence, requests)), _ABOUT_LOG)


def _text_of(metadata: Any) -> str:
    """Each value stands beside its key, since a password may be known only by that."""
    return "\n".join(f"{'.'.join(path)}: {value}" for path, value in leaves(metadata))


class ChromaChecks(MemoryChecks):
    @check("secret-in-log")
    def secrets_in_requests(self) -> Iterator[Finding]:
        database = self.reader.database
        if QUEUE in database.tables():
            pages = ([_text_of(metadata) for _, metadata in page] for page in database.pages(QUEUE, "metadata"))
            why = f"The table {QUEUE} keeps the texts of the latest requests, even of a record that was deleted."
            yield from self.secrets_in_log("Chroma's log", pages, why)
