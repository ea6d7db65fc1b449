"""What the inspector says about an item: its entity, that entity's relations, and its line's git history."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ebbscope.models.core.detail import EvidenceGroup, Line, Section, Source
from ebbscope.models.core.wording import with_rest_counted
from ebbscope.models.formats.common.explainer import Explainer
from ebbscope.models.formats.common.text_files.git_history import git_evidence

from .graph import OBSERVATION, RELATION, Graph

_MAX_RELATIONS = 20
_LABELS = {"entity": "Entity", "entity_type": "Entity type", "relation_type": "Relation type", "to": "To"}


class GraphExplainer(Explainer):
    """It also explains the copy of a pruned item."""

    def outlook(self) -> str:
        return super().outlook() if self.is_pruned else "it does not fade or expire"

    def place(self) -> Iterable[Line]:
        fields, path = self.item.data.fields, self.reader.location
        yield from (Line(fields[name], label=label) for name, label in _LABELS.items() if fields.get(name))
        if not self.item.is_copy:
            number = self._line_number()
            yield Line(str(number), label="Line", source=Source("Open the file", path, number))

    def _line_number(self) -> int:
        graph: Graph = self.snapshot.extra
        return graph.line_numbers[self.item.data.data]

    def more(self) -> Iterable[Section]:
        graph: Graph | None = self.snapshot.extra
        if graph and self.item.kind != RELATION:
            entity = self.item.data.fields["entity"]
            related = [" ".join(names) for names in graph.relations if entity in (names[0], names[-1])]
            lines = with_rest_counted(related[:_MAX_RELATIONS], len(related))
            yield Section("Relations of its entity", tuple(map(Line, lines)))

    def evidence_groups(self) -> Iterable[EvidenceGroup]:
        if not self.item.is_copy:
            number = self._line_number()
            history = git_evidence(self.snapshot.extra.file, number - 1, number)
            notes = ["The server records no sessions or dates.", history.note]
            if history.entries and self.item.kind == OBSERVATION:
                notes.append("This is the last commit to its entity's line, so the observation may be older.")
            yield replace(history, note=" ".join(filter(None, notes)))

    def facts(self) -> Mapping[str, Any]:
        return {"text": self.item.text}
