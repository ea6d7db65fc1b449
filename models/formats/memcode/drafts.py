"""Collects the row, file and mark edits of one item's change."""

import json
from pathlib import Path
from typing import Any

from ...backends.files import permissions
from ...edits import Edit, FileEdit, Row, RowEdit, Value
from ...marks import Mark, mark_edit
from . import events
from .items import Orphan, Rule
from .rules import CANDIDATE, CANDIDATES, CHOICE_MARK
from .snapshot import MemcodeSnapshot

FILES, DATABASE = "files", "database"

# The host rewrites every other column at each start, and treats a missing row as a candidate.
_WATCHED: Row = {"status": CANDIDATE, "confirmed_path": None}

CREATE_CANDIDATES = f"""CREATE TABLE IF NOT EXISTS {CANDIDATES} (
    id TEXT PRIMARY KEY, axis TEXT NOT NULL, text TEXT NOT NULL, scope TEXT NOT NULL DEFAULT '.',
    weight REAL NOT NULL, signal_count INTEGER NOT NULL DEFAULT 0, session_count INTEGER NOT NULL DEFAULT 0,
    first_seen TEXT NOT NULL, last_seen TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'candidate',
    confirmed_path TEXT, evidence_json TEXT
)"""


def candidate_row(rule: Rule, weight: float, status: str, confirmed_path: Value) -> Row:
    """A preference's whole row, as the host's rebuild would write it."""
    members = rule.cluster.members
    times = [member.nanoseconds for member in members]
    evidence = json.dumps([member.reference() for member in members], ensure_ascii=False, separators=(",", ":"))
    return {
        "id": rule.id,
        "axis": rule.cluster.axis,
        "text": rule.text,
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
    def __init__(self, folder: Path, snapshot: MemcodeSnapshot, at: int) -> None:
        self._folder = folder
        self._files = snapshot.assembly.contents.files
        self._at = at
        self.edits: list[Edit] = []

    def file(self, path: str, content: bytes | None) -> None:
        if self._files.get(path) != content:
            self.edits.append(FileEdit(FILES, path, self._files.get(path), content, permissions(self._folder / path)))

    def would_overwrite(self, path: str, content: bytes) -> bool:
        return self._files.get(path, content) != content

    def absolute(self, path: str) -> str:
        return str(self._folder / path)

    def row(self, rule: Rule, weight: float, status: str, confirmed_path: Value) -> None:
        old, new = rule.own.row, candidate_row(rule, weight, status, confirmed_path)
        if old is None or not _says_the_same(old, new):
            self.edits.append(RowEdit(DATABASE, CANDIDATES, {"id": rule.id}, old, new, watched=_WATCHED))

    def drop_row(self, row: Row) -> None:
        self.edits.append(RowEdit(DATABASE, CANDIDATES, {"id": row["id"]}, row, None, watched=_WATCHED))

    def remember(self, item: Rule | Orphan, choice: dict[str, Any] | None) -> None:
        """Keep the user's choice, which the host loses when an id drifts."""
        key, old = (item.id, item.own.choice) if isinstance(item, Rule) else (item.file.path, item.choice)
        for remains in item.former if isinstance(item, Rule) else ():
            if remains.choice:  # overtaken, so a later re-link must not bring it back
                self.edits.append(mark_edit(CHOICE_MARK, remains.id, remains.choice, None))
        if old or choice:
            new = Mark(self._at, choice | {"text": item.text}) if choice else None
            self.edits.append(mark_edit(CHOICE_MARK, key, old, new))


def _says_the_same(old: Row, new: Row) -> bool:
    stored, computed = old["weight"], new["weight"]
    if not isinstance(stored, int | float) or not isinstance(computed, float) or abs(stored - computed) > 1e-12:
        return False
    # The host spells the evidence a little differently, and the counts and times tell when it has changed.
    return all(old.get(name) == value for name, value in new.items() if name not in ("weight", "evidence_json"))
