"""What the inspector says about a session's memory, and about an entry of the summary or of MEMORY.md."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ebbscope.models.core.conversation import Conversation
from ebbscope.models.core.detail import Evidence, EvidenceGroup, Line, Section, Source, gate
from ebbscope.models.core.instants import NO_TIME, iso_or_none
from ebbscope.models.core.wording import counted, date, date_and_time, one_line, relative
from ebbscope.models.formats.common.conversations import LineTranscript
from ebbscope.models.formats.common.explainer import Explainer
from ebbscope.models.formats.common.text_files.explain import EntryExplainer

from .citations import OPENING_TAG, Citation, transcript_of
from .contents import Contents, note_slug
from .databases import Memory, Thread
from .selection import Selection
from .turns import turns_of

_WHY_DISABLED = {
    "disabled": "Memory is turned off for its session.",
    "polluted": "Its session used outside content, such as a web search, which a setting keeps out of memory.",
}


def _source(path: Path, thread: Thread, at: int, words: tuple[str, ...], quote: str) -> Source:
    transcript, project = LineTranscript(path, turns_of, at, words), Path(thread.folder) if thread.folder else None
    conversation = Conversation(transcript, "Codex", quote, thread.commit, project, thread.branch, at)
    return Source("Conversation", path, conversation=conversation)


def _origin(home: Path, thread: Thread) -> Evidence:
    record = {
        "type": "origin",
        "session_id": thread.id,
        "at": iso_or_none(thread.created),
        "text": thread.first_words,
        "cwd": thread.folder,
    }
    path = transcript_of(home, thread)
    words = thread.first_words.strip()
    source = _source(path, thread, thread.created, ("user", words[:80].partition("\n")[0]), words) if path else None
    captions = (f"Session {thread.id}", thread.folder)
    return Evidence(thread.first_words, record, thread.created, "Made from this session", captions, source=source)


def _use(citation: Citation, memory: Memory) -> Evidence:
    thread = citation.thread
    record = {
        "type": "use",
        "session_id": thread.id,
        "at": iso_or_none(citation.at),
        "text": thread.first_words,
        "reply": citation.reply,
        "notes": list(citation.notes),
        "cwd": thread.folder,
    }
    captions = (f"Session {thread.id}", *citation.notes)
    source = _source(citation.transcript, thread, citation.at, (memory.id, OPENING_TAG), citation.reply)
    return Evidence(thread.first_words, record, citation.at, "Cited in a reply", captions, source=source)


def _notes(contents: Contents, item_id: str) -> Iterator[Line]:
    for note in contents.notes.get(note_slug(item_id), ()):
        yield Line("A note tells Codex to keep what it says.", source=Source("Show it", note.path))


class MemoryExplainer(Explainer):
    """Explains whether Codex chooses a session's memory."""

    agent = "Codex"
    created_label = "Written"

    def set_up(self) -> None:
        self._contents: Contents = self.snapshot.extra
        self._memory: Memory | None = None if self.item.is_copy else self.item.data.data

    def title(self) -> str:
        return self.item.text.strip().partition("\n")[0].lstrip("# ")

    def body(self) -> str:
        return self.item.text.strip().partition("\n")[2].strip("\n")

    def why(self) -> Iterable[Section]:
        if self._memory and not self.state.is_replay:
            title = "Why Codex chooses it" if self.strength == 1 else "Why Codex does not choose it"
            yield Section(title, tuple(self._conditions(self._memory)))

    def _conditions(self, memory: Memory) -> Iterator[Line]:
        selection, row, at = self.snapshot.curve, self.item.row, self.state.at
        assert isinstance(selection, Selection)
        if memory.has_lost_thread:
            yield gate(False, "Codex no longer has its session.")
        elif memory.thread and not memory.is_enabled:
            mode = memory.thread.mode or ""
            yield gate(False, _WHY_DISABLED.get(mode, f"The memory mode of its session is “{mode}”."))
        elif memory.is_blank:
            yield gate(False, "It has no text.")
        else:
            event = "It was last used" if memory.last_use != NO_TIME else "It was never used. Its session ended"
            limit = counted(selection.max_unused_days, "day")
            qualifies = bool(at < selection.expires[row])
            yield gate(qualifies, f"{event} {relative(memory.unused_since, at)}, and the limit is {limit}.")
            if qualifies:
                rank, count = selection.rank(row, at)
                place = f"With {counted(memory.uses, 'use')}, it ranks {rank:,} of {count:,}"
                yield gate(rank <= selection.max_chosen, f"{place}. The first {selection.max_chosen:,} are chosen.")

    def noun(self) -> str:
        return "memory of a session"

    def visibility(self) -> str:
        if self.is_pruned:
            return "is pruned, so Codex no longer chooses it"
        if self.strength == 1:
            return "is among those that Codex summarises for its prompt"
        return "is not among those that Codex summarises for its prompt"

    def outlook(self) -> str:
        selection, row, memory = self.snapshot.curve, self.item.row, self._memory
        assert isinstance(selection, Selection)
        room, expires = int(selection.has_room_from[row]), int(selection.expires[row])
        if memory is None:
            return "Ebbscope has a copy, which Restore brings back"
        if self.strength == 1:
            return f"it drops out on {date(expires)}, unless a reply cites it or you promote it"
        if self.state.at < room < expires:
            return f"there is room for it from {date(room)}, unless others are made or used"
        if memory.row.get("selected_for_phase2"):
            return "the present summary still draws on it, and the next one will not"
        return f"Codex deletes it at a start when it has gone unused for {selection.max_unused_days} days"

    def what_happens_next(self) -> Iterable[Line]:
        return _notes(self._contents, self.item.id)

    def about(self) -> Iterable[Line]:
        if memory := self._memory:
            yield Line(f"{memory.uses:,}", label="Uses")
            if memory.last_use != NO_TIME:
                yield Line(date_and_time(memory.last_use), label="Last use", at=memory.last_use)
            if thread := memory.thread:
                values = {"Project": thread.folder, "Branch": thread.branch}
                yield from (Line(value, label=label) for label, value in values.items() if value)
        for copy in self._contents.copies.get(self.item.id, ()):
            yield Line("For the agent to look up.", label="Copy", source=Source("Show it", copy.path))

    def evidence_groups(self) -> Iterable[EvidenceGroup]:
        if (memory := self._memory) is None:
            return
        citations, has_stopped = self.reader.citations.uses_of(memory)
        origin = [_origin(self.reader.layout.home, memory.thread)] if memory.thread else []
        notes = [] if origin else ["Codex has no record of the session that it was made from."]
        if len(citations) < memory.uses:
            which = (
                "the most recent transcripts, which are all that was searched," if has_stopped else "the transcripts"
            )
            notes.append(
                f"Codex has counted {counted(memory.uses, 'use')}, and {which} hold {len(citations) or 'none'}."
            )
        uses = (_use(citation, memory) for citation in citations)
        yield EvidenceGroup("evidence", "Evidence", (*origin, *uses), " ".join(notes))

    def facts(self) -> Mapping[str, Any]:
        return {"text": self.item.text}


class CodexEntryExplainer(EntryExplainer):
    """The folder's git repository is only Codex's baseline, so an entry's evidence is the sessions that it names."""

    agent = "Codex"

    def outlook(self) -> str:
        if self.is_pruned or self.prompt_mark == "cut":
            return super().outlook()
        return "it does not fade, but Codex may reword or remove it when it next rewrites the file"

    def what_happens_next(self) -> Iterable[Line]:
        return _notes(self.snapshot.extra, self.item.id) if self.found else ()

    def more(self) -> Iterable[Section]:
        contents: Contents = self.snapshot.extra
        named = (contents.memories.get(thread_id) for thread_id in contents.named_in(self.item.text))
        yield Section("Memories that it names", tuple(Line(one_line(each.text, 120)) for each in named if each))

    def evidence_groups(self) -> Iterable[EvidenceGroup]:
        contents: Contents = self.snapshot.extra
        named = contents.named_in(self.item.text)
        threads = (contents.memories[thread_id].thread for thread_id in named if thread_id in contents.memories)
        origins = tuple(_origin(self.reader.layout.home, thread) for thread in threads if thread)
        note = "" if named else "A consolidation wrote it. Codex does not record which sessions it comes from."
        if len(origins) < len(named):
            note = f"It names {counted(len(named) - len(origins), 'session')} whose memory Codex no longer has."
        yield EvidenceGroup("evidence", "Evidence", origins, note)
