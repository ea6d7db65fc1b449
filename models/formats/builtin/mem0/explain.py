"""What the inspector and the checks say about a record of a vector store."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ebbscope.models.core import secrets
from ebbscope.models.core.detail import Evidence, EvidenceGroup, Line, Section
from ebbscope.models.core.edits import Row, as_text
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.instants import DAY, NEVER, NO_TIME, iso_or_none
from ebbscope.models.core.wording import counted, date, utc_date
from ebbscope.models.formats.common.checks import Checks, check
from ebbscope.models.formats.common.explainer import Explainer

from . import history
from .memories import OWNERS, expiry_of, instant_of, spelled_out

_EVENTS = {"ADD": "Added", "UPDATE": "Updated", "DELETE": "Deleted"}


def _evidence(row: Row) -> Evidence:
    event, old, new = (as_text(row[name]) for name in ("event", "old_memory", "new_memory"))
    at = instant_of(row.get("updated_at") or row.get("created_at"))  # `created_at` is the memory's, in every row.
    speakers = {name: as_text(row.get(name)) or None for name in ("role", "actor_id")}
    record = {"event": event, "at": iso_or_none(at), "old_memory": old or None, "new_memory": new or None, **speakers}
    captions = [f"Before: {old}"] if old and new else []
    headline = _EVENTS.get(event, event) + ("" if at == NO_TIME else f" {date(at)}")
    return Evidence(new or old, record, at, headline, (*captions, *filter(None, speakers.values())))


class MemoryExplainer(Explainer):
    def set_up(self) -> None:
        self.fields: Mapping[str, Any] = self.item.data.fields

    def noun(self) -> str:
        return "memory" if self.fields["is_mem0"] else "record"

    def visibility(self) -> str:
        if not self.item.is_copy and (expiry := expiry_of(self.item.data)) <= self.state.at:
            return f"expired after {utc_date(expiry - DAY)}, so mem0's searches leave it out"
        return super().visibility()

    def outlook(self) -> str:
        if self.item.is_copy:
            return super().outlook()
        if (expiry := expiry_of(self.item.data)) <= self.state.at:
            return "it is still in the store"
        if expiry < NEVER:
            return f"it expires at the end of {utc_date(expiry - DAY)}, UTC"
        return "it does not fade or expire"

    def about(self) -> Iterator[Line]:
        for name, column in self.reader.columns.items():
            if value := self.fields.get(name):
                yield Line(value, label=column.title)

    def more(self) -> Iterator[Section]:
        shown = (*OWNERS, "created_at") if self.fields["is_mem0"] else OWNERS
        texts = {name: spelled_out(value) for name, value in self.fields["metadata"].items() if name not in shown}
        lines = (Line(secrets.note_named(name, text), label=name) for name, text in texts.items())
        yield Section("Metadata", tuple(lines), is_technical=True)

    def evidence_groups(self) -> Iterator[EvidenceGroup]:
        try:
            yield self.evidence_group()
        except EbbscopeError as error:
            yield EvidenceGroup("evidence", "History", (), str(error))

    def evidence_group(self) -> EvidenceGroup:
        if (file := self.snapshot.extra) is None:
            return EvidenceGroup("evidence", "History", (), history.NONE_FOUND)
        changes = history.changes_of(file, self.fields["record_id"])
        return EvidenceGroup("evidence", "History", tuple(map(_evidence, changes)), f"From {file}")

    def facts(self) -> Mapping[str, Any]:
        return {"text": self.item.text, "metadata": self.fields["metadata"]}


class MemoryChecks(Checks):
    def secrets_in_log(self, name: str, pages: Iterable[list[str]], why: str) -> Iterator[Finding]:
        """A log keeps the texts of items that have been changed or deleted, which no other check sees."""
        count = 0
        try:
            for texts in pages:
                self.progress.check()
                count += len({place for place, secret in secrets.find_in_each(texts) if secret.is_certain})
        except Cancelled:
            raise
        except EbbscopeError as error:
            yield Finding("", f"Cannot search {name} for secrets", str(error), subject=f"{name} unread")
        if count:
            title = f"Secrets remain in {counted(count, 'row')} of {name}"
            advice = "Ebbscope does not change it, so revoke each secret where it was issued."
            yield Finding("", title, f"{why} {advice}", subject=f"{name} {count}")

    @check("secret-in-history")
    def secrets_in_history(self) -> Iterator[Finding]:
        if file := self.snapshot.extra:
            why = f"{file} keeps the latest chat messages and every text that a memory has had, even a deleted one."
            yield from self.secrets_in_log("mem0's history", history.texts(file), why)
