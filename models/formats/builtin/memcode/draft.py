"""Collects the row, file and mark edits of one item's change."""

import json
from pathlib import Path
from typing import Any

from ebbscope.models.backends.files import FolderBackend, permissions
from ebbscope.models.core.edits import Edit, FileEdit, Row, RowEdit, Value
from ebbscope.models.formats.common.item_marks import PIN_MARK, item_mark_edit
from ebbscope.models.formats.common.records import FILES
from ebbscope.models.formats.common.tables import DATABASE
from ebbscope.models.local_data.marks import Mark, mark_edit

from . import events
from .constants import CANDIDATE, CANDIDATES, CHOICE_MARK, CONFIRMED, PINNED, PREFERENCE, SIDELINED_KIND
from .contents import Contents
from .items import Orphan, Rule, Stored

# memcode rewrites every other column at each start, and treats a missing row as a candidate.
_WATCHED: Row = {"status": CANDIDATE, "confirmed_path": None}

CREATE_CANDIDATES = f"""CREATE TABLE IF NOT EXISTS {CANDIDATES} (
    id TEXT PRIMARY KEY, axis TEXT NOT NULL, text TEXT NOT NULL, scope TEXT NOT NULL DEFAULT '.',
    weight REAL NOT NULL, signal_count INTEGER NOT NULL DEFAULT 0, session_count INTEGER NOT NULL DEFAULT 0,
    first_seen TEXT NOT NULL, last_seen TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'candidate',
    confirmed_path TEXT, evidence_json TEXT
)"""


def candidate_row(rule: Rule, weight: float, status: str, confirmed_path: Value) -> Row:
    """A preference's whole row, as memcode's rebuild would write it."""
    members = rule.cluster.members
    times = [member.nanoseconds for member in members]
    evidence = json.dumps([member.reference() for member in members], ensure_ascii=False, separators=(",", ":"))
    return {
        "id": rule.id,
        "axis": rule.cluster.axis,
        "text": rule.cluster.text,
        "scope": rule.scope,
        "weight": weight,
        "signal_count": len(members),
        "session_count": rule.sessions,
        "first_seen": events.stamp(min(times)),
        "last_seen": events.stamp(max(times)),
        "status": status,
        "confirmed_path": confirmed_path,
        "evidence_json": evidence,
    }


class Draft:
    """The edits for one item. An edit that would change nothing is not added."""

    def __init__(self, folder: Path, contents: Contents, at: int) -> None:
        self._folder = folder
        self._files = contents.files
        self._at = at
        self.edits: list[Edit] = []

    def set_file(self, path: str, content: bytes | None) -> None:
        """Writes a file, or removes it if the content is None."""
        if self._files.get(path) != content:
            self.edits.append(FileEdit(FILES, path, self._files.get(path), content, permissions(self._folder / path)))

    def move(self, source: str, destination: str) -> None:
        if source != destination:
            mode = permissions(self._folder / source)
            self.edits.append(FileEdit(FILES, destination, self._files.get(destination), self._files[source], mode))
            self.set_file(source, None)

    @property
    def file_edits(self) -> list[FileEdit]:
        return [edit for edit in self.edits if isinstance(edit, FileEdit)]

    def refusal(self, files: FolderBackend) -> str:
        """Why one of its files cannot be written, if so."""
        return next(filter(None, (files.refusal(edit.path) for edit in self.file_edits)), "")

    def would_overwrite(self, path: str, content: bytes) -> bool:
        return self._files.get(path, content) != content

    def absolute(self, path: str) -> str:
        return str(self._folder / path)

    def set_row(self, rule: Rule, weight: float, status: str, confirmed_path: Value) -> None:
        old, new = rule.own.row, candidate_row(rule, weight, status, confirmed_path)
        if old is None or not _says_the_same(old, new):
            self.edits.append(RowEdit(DATABASE, CANDIDATES, {"id": rule.id}, old, new, watched=_WATCHED))

    def set_status(self, stored: Stored, status: str) -> None:
        """Changes only the status of an existing row."""
        assert stored.row is not None
        new = stored.row | {"status": status}
        self.edits.append(RowEdit(DATABASE, CANDIDATES, {"id": stored.id}, stored.row, new, watched=_WATCHED))

    def unpin(self, stored: Stored) -> None:
        if stored.row_status == PINNED:
            self.set_status(stored, CONFIRMED)
        if stored.chosen_status == PINNED:
            self.edits.append(mark_edit(CHOICE_MARK, stored.id, stored.choice, None))

    def drop_former_pins(self, rule: Rule) -> None:
        self.edits += [item_mark_edit(PIN_MARK, (rule.kind, old.id), old.pin, None) for old in rule.former if old.pin]

    def carry_pin(self, rule: Rule) -> None:
        """Moves a pin to the current id, since a former id is known only while memcode still reads its signals."""
        self.drop_former_pins(rule)
        if rule.pin and not rule.own.pin:
            self.edits.append(item_mark_edit(PIN_MARK, (rule.kind, rule.id), None, rule.pin))

    def sideline(self, event_id: int) -> None:
        self.edits.append(
            RowEdit(DATABASE, "events", {"id": event_id}, {"kind": PREFERENCE.signal_kind}, {"kind": SIDELINED_KIND})
        )

    def drop_row(self, row: Row) -> None:
        self.edits.append(RowEdit(DATABASE, CANDIDATES, {"id": row["id"]}, row, None, watched=_WATCHED))

    def remember(self, item: Rule | Orphan, choice: dict[str, Any] | None) -> None:
        """Saves the user's choice, which memcode loses when an id changes."""
        key, old = (item.id, item.own.choice) if isinstance(item, Rule) else (item.file.path, item.choice)
        for stored in item.former if isinstance(item, Rule) else ():
            if stored.choice:  # The new choice replaces it, so a later relink must not bring it back.
                self.edits.append(mark_edit(CHOICE_MARK, stored.id, stored.choice, None))
        if old or choice:
            text = item.cluster.text if isinstance(item, Rule) else item.text
            new = Mark(self._at, choice | {"text": text}) if choice else None
            self.edits.append(mark_edit(CHOICE_MARK, key, old, new))


def _says_the_same(old: Row, new: Row) -> bool:
    stored, computed = old["weight"], new["weight"]
    if not isinstance(stored, int | float) or not isinstance(computed, float) or abs(stored - computed) > 1e-12:
        return False
    # memcode formats the evidence a little differently, and the counts and times tell when it has changed.
    return all(old.get(name) == value for name, value in new.items() if name not in ("weight", "evidence_json"))
