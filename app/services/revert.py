"""Plans the reverse of the agent's changes. A revert is a step like any other, so it has a preview and an undo."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ebbscope.models.activity.copies import ItemCopy
from ebbscope.models.activity.digest import MAX_ITEMS_WITH_TEXT, checksum, tags_checksum
from ebbscope.models.activity.entries import Entries, Entry
from ebbscope.models.activity.log import MAX_BYTES
from ebbscope.models.activity.recorder import MAX_ITEMS_WITH_COPIES, PURGED, SECRET, TOO_LARGE
from ebbscope.models.backends.base import Database
from ebbscope.models.backends.files import FolderBackend, FolderTransaction
from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.core import secrets
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.edits import ROWID, Edit, FileEdit, FolderEdit, LinksEdit, RecordEdit, RowEdit
from ebbscope.models.core.errors import Cancelled, Conflict, EbbscopeError
from ebbscope.models.core.plan import Change, Group, Intent, Plan, Skipped
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot
from ebbscope.models.formats.common.edit_action import EDIT, TAGS
from ebbscope.models.formats.common.interface import Action, Pages
from ebbscope.models.formats.common.rewrite import REWRITE

from .activity_tracker import ActivityTracker
from .old_values import old_values
from .planner import ActionPlanner
from .session import Session
from .text_replacement import plan_replacement

REVERT = Action("revert", "The agent may make the same change again.")
_REVERSES = {"added": "prune", "pruned": "restore", "restored": "prune", "promoted": "demote", "demoted": "promote"}
_NOT_KEPT = {
    SECRET: "It held a secret, so Ebbscope did not keep it.",
    PURGED: "A purge has erased what Ebbscope had kept of it.",
    TOO_LARGE: (
        f"Ebbscope did not keep the old text. It keeps at most {MAX_BYTES // 2**20} MB, "
        f"for one store of up to {MAX_ITEMS_WITH_TEXT:,} items."
    ),
}
_NO_COPY = (
    "Ebbscope has no copy of it. It copies the live items that it could itself delete and put back, "
    f"in a store of up to {MAX_ITEMS_WITH_COPIES:,} items."
)
_CHANGED_AGAIN = "It has changed since. If the agent changed it again, revert that later change too."
_GONE = "It is no longer in the store."
_OLD_TEXT_RETURNS = "It gets back what it said before the agent's edit."
_NOT_EDITABLE = "The agent changed a part of it that Ebbscope cannot edit."


def _why_not_reverse(session: Session, snapshot: Snapshot, entry: Entry, row: int) -> str:
    name, is_pruned = _REVERSES[entry.what], bool(snapshot.pruned[row])
    is_rule = snapshot.status[row] in session.format.in_force
    is_undone = {"prune": is_pruned, "restore": not is_pruned, "demote": not is_rule, "promote": is_rule}[name]
    if is_undone:
        return f"It is {snapshot.status[row]} now, so there is nothing to revert."
    return "" if session.action(name) else f"Ebbscope cannot {name} items in this store."


def _why_not_reword(session: Session, entries: Entries, entry: Entry, row: int) -> str:
    if entry.why_not_kept or entry.old_text is None:
        return _NOT_KEPT.get(entry.why_not_kept, "Ebbscope had not kept the old text.")
    if entries.digest.contents[row] == checksum(entry.old_text):
        return "It has its old text again."
    if REWRITE not in session.store.planners and not _forms(session):
        return "Ebbscope cannot change the text of this store's items."
    return ""


def _why_not_retag(session: Session, entries: Entries, entry: Entry, row: int) -> str:
    if entry.why_not_kept in (SECRET, PURGED) or entry.old_tags is None:
        return _NOT_KEPT.get(entry.why_not_kept, "Ebbscope had not kept the old tags.")
    if entries.digest.tags is not None and entries.digest.tags[row] == tags_checksum(entry.old_tags):
        return "It has its old tags again."
    if not any(TAGS in form.options for form in _forms(session)):
        return "Ebbscope cannot change the tags of this store's items."
    return "An old tag has a comma, which Ebbscope cannot write into a tag." if "," in entry.old_tags else ""


def why_not_revert(session: Session, entries: Entries, index: int) -> str:
    """Empty if it can be tried. It does no I/O, so the preview may still find a reason."""
    entry, row = entries[index], int(entries.rows[index])
    if not entry.name:
        return "Ebbscope kept nothing of these items."
    if entry.what == "removed" or (entry.what == "pruned" and row < 0):
        if row >= 0:
            return "It is back in the store."
        return "" if entry.has_copy else _NOT_KEPT.get(entry.why_not_kept, _NO_COPY)
    if row < 0:
        return _GONE
    reasons = [_why_not_reverse(session, entries.snapshot, entry, row)] if entry.what in _REVERSES else []
    reasons += [_why_not_reword(session, entries, entry, row)] if entry.has_new_text else []
    reasons += [_why_not_retag(session, entries, entry, row)] if entry.new_tags is not None else []
    if reasons:
        return reasons[0] if all(reasons) else ""
    if entry.what == "recalled":
        return "A recall is a use of the item, which cannot be taken back."
    return "Its strength or status follows from the agent's own rules, so there is no stored value to put back."


def _forms(session: Session) -> list[Action]:
    return [action for action in session.format.actions if action.name in (EDIT, "set")]


def _without_links(edit: Edit, ids: Set[tuple[str, object]]) -> Edit:
    """Leaves out the links with these tables and ids, which come back as items from their own copies."""
    if not isinstance(edit, LinksEdit) or edit.others:
        return edit
    return edit._replace(links=[link for link in edit.links if (edit.table, link.get("id")) not in ids])


class _Values(NamedTuple):
    """What a revert can write back to an item."""

    text: str
    tags: str


def _at_rows(pages: Pages, rows: Ints) -> dict[int, str]:
    return {int(page[at]): found[int(at)] for page, found in pages for at in np.flatnonzero(np.isin(page, rows))}


class _Reverter:
    """Plans the revert of some entries on the store as it is now."""

    def __init__(self, session: Session, at: int, progress: Progress) -> None:
        self._session, self._at, self._progress = session, at, progress
        self._snapshot = session.snapshot(progress)
        self._staged: dict[str, FolderTransaction] = {}
        self._created: set[tuple[str, str]] = set()
        self.skipped: list[Skipped] = []

    def skip(self, entry: Entry, why: str) -> None:
        self.skipped.append(Skipped(entry.id, entry.text, why))

    def changes_to_items(self, entries: Entries, chosen: Sequence[tuple[Entry, int]]) -> Iterator[Plan]:
        """`chosen` has each entry with its row in the snapshot of `entries`, which may be out of date by now."""
        if not chosen:
            return
        session, snapshot = self._session, self._snapshot
        rows = snapshot.rows_of(entries.snapshot.keys[[row for _, row in chosen]])
        texts, tags = (_at_rows(read(snapshot), rows) for read in (session.store.texts_to_revert, session.store.tags))
        by_row, keys_by_action = defaultdict[int, list[tuple[Entry, int]]](list), defaultdict[str, list[int]](list)
        for (entry, listed_row), row in zip(chosen, rows.tolist(), strict=True):
            by_row[row].append((entry, listed_row))
        for entry, _ in by_row.pop(-1, ()):
            self.skip(entry, _GONE)
        edits = []
        for row, of_item in by_row.items():
            now = _Values(texts.get(row, ""), tags.get(row, ""))
            wanted, action = self._before_changes(entries, of_item, row, now)
            if action:
                keys_by_action[action].append(int(snapshot.keys[row]))
            try:
                if wanted != now and action != "prune":
                    edit = self._plan_edit(row, now, wanted)
                    edits.append(edit.with_changes(lambda change, _: change._replace(reason=_OLD_TEXT_RETURNS)))
            except Cancelled:
                raise
            except EbbscopeError as error:
                self.skip(of_item[0][0], str(error))
        for name, keys in keys_by_action.items():
            yield session.plan_intent(Intent(name, np.unique(keys)), self._at, self._progress)
        yield from edits

    def _before_changes(
        self, entries: Entries, of_item: Sequence[tuple[Entry, int]], row: int, values: _Values
    ) -> tuple[_Values, str]:
        """Takes one item back through its changes, newest first. Returns its values then, and an action if any."""
        session, action = self._session, ""
        for entry, listed_row in sorted(of_item, key=lambda each: -each[0].number):
            has_other_tags = entry.new_tags is not None and tags_checksum(entry.new_tags) != tags_checksum(values.tags)
            if entry.checksum != checksum(values.text) or (has_other_tags and not entry.has_new_text):
                self.skip(entry, _CHANGED_AGAIN)
                continue
            if entry.what in _REVERSES and not _why_not_reverse(session, self._snapshot, entry, row):
                action = _REVERSES[entry.what]
            if entry.has_new_text and not _why_not_reword(session, entries, entry, listed_row):
                values = values._replace(text=entry.old_text or "")
            if not has_other_tags and not _why_not_retag(session, entries, entry, listed_row):
                values = values._replace(tags=entry.old_tags or "")
        return values, action

    def _plan_edit(self, row: int, now: _Values, wanted: _Values) -> Plan:
        """Writes the old text and tags back: by replacing the stored values, or else through the format's form."""
        session, snapshot, rows = self._session, self._snapshot, np.array([row])
        text, old_text = now.text, wanted.text
        old_tags = {TAGS.name: wanted.tags.replace("\n", ", ")} if wanted.tags != now.tags else {}
        if REWRITE in session.store.planners and not old_tags:
            values = [value for _, whole in session.store.whole_rows(snapshot, rows, False) for value in whole.text]
            if not (old := old_values(values, text, old_text)):
                raise EbbscopeError(_NOT_EDITABLE)
            heading = "Put back the old text"
            return plan_replacement(session.store, snapshot, rows, old, heading, self._at, self._progress)
        facts = session.store.detail(snapshot, row, snapshot.state_at(self._at)).facts
        for form in _forms(session):
            fields = (option for option in form.options if option.is_free_text and option.name != TAGS.name)
            shown = {
                option.name: value for option in fields if isinstance(value := facts.get(option.prefill_from), str)
            }
            # The other options of a fact's form name the fact.
            editable = shown if form.on_one_item else {name: shown[name] for name in shown.keys() & {"value"}}
            old = old_values(list(editable.values()), text, old_text)
            changed = {name: old[value] for name, value in editable.items() if value in old}
            if changed or (text == old_text and TAGS in form.options):
                options = changed | old_tags if form.on_one_item else shown | changed
                intent = Intent(form.name, snapshot.keys[rows], options)
                return session.plan_intent(intent, self._at, self._progress)
        raise EbbscopeError(_NOT_EDITABLE)

    def _still_needed(self, edit: Edit) -> Iterator[Edit]:
        """Drops an edit whose part of the item is still there, and first creates a file that the agent has deleted.

        Raises Conflict if the edit no longer fits the file.
        """
        backend = self._session.store.backends.get(edit.target)
        if isinstance(edit, FolderEdit) and isinstance(backend, FolderBackend):
            staged, file = self._staged.setdefault(edit.target, FolderTransaction(backend)), (edit.root, edit.path)
            edits: list[Edit] = [edit]
            is_missing = not backend.resolve(edit.path, edit.root, keeps_file=True).exists()
            if isinstance(edit, RecordEdit) and is_missing and file not in self._created:
                self._created.add(file)
                edits.insert(0, FileEdit(edit.target, edit.path, None, b"", None, edit.root))
            yield from filter(staged.is_pending, edits)
        elif (
            isinstance(edit, RowEdit)
            and isinstance(backend, Database)
            and edit.identity is None
            and ROWID not in edit.key
        ):
            if not backend.rows_with_key(edit.table, edit.key):
                yield edit
        else:
            yield edit

    def bring_back(self, chosen: Sequence[tuple[Entry, ItemCopy]]) -> Iterator[Plan]:
        """Puts removed items back from their copies, with one plan for each store that must write them."""
        by_owner, every_edit = defaultdict(list), (edit for _, copy in chosen for edit in copy.edits)
        rows = {(edit.table, edit.key["id"]) for edit in every_edit if isinstance(edit, RowEdit) and "id" in edit.key}
        for entry, copy in sorted(chosen, key=lambda each: (-each[0].noticed, each[1].row)):
            for staged in self._staged.values():
                staged.start_item()
            inverses = (_without_links(edit.inverse(), rows) for edit in reversed(copy.edits))
            try:
                edits = [needed for edit in inverses for needed in self._still_needed(edit)]
            except Conflict as conflict:
                self.skip(entry, f"It cannot be put back: {conflict}.")
                continue
            if not edits:
                self.skip(entry, "It is in the store already, perhaps under another id.")
                continue
            for edit in edits:
                if edit.target in self._staged:
                    self._staged[edit.target].write(edit)
            states = {"status": "removed"}, {"status": copy.status}
            change = Change(entry.id, entry.kind, entry.text, "It returns as Ebbscope last saw it.", *states, edits)
            # The store that owns a shared file can apply only edits that name the file by its whole path.
            owner = copy.owner if all(isinstance(edit, FolderEdit) and edit.root for edit in edits) else ""
            by_owner[owner].append((Group("Bring back"), change))
        for owner, changes in by_owner.items():
            yield replace(Plan.of("restore", self._at, changes), owner=owner)

    def joined(self, plans: Sequence[Plan]) -> Plan:
        session, plan = self._session, joined(REVERT.name, self._at, plans)
        plan = replace(plan, skipped=[*self.skipped, *plan.skipped], find_effects=None)
        if reason := session.why_read_only(self._snapshot):
            plan = replace(plan, warnings=tuple(dict.fromkeys((*plan.warnings, reason))))
        planner = ActionPlanner(session.format, session.store, session.marks, self._snapshot, self._at)
        return planner.with_prompt_effects(plan)


@secrets.never_revealed()
def plan_revert(
    session: Session, tracker: ActivityTracker, entries: Entries, indexes: Sequence[int], at: int, progress: Progress
) -> Plan:
    """A status goes back through the format's own action, so that the agent's rules about it hold."""
    reverter = _Reverter(session, at, progress)
    in_store, removed = [], dict[int, tuple[Entry, ItemCopy]]()
    for index in indexes:
        entry, row = entries[index], int(entries.rows[index])
        if why := why_not_revert(session, entries, index):
            reverter.skip(entry, why)
        elif row < 0:
            if copy := tracker.copy_of(entry):
                removed.setdefault(entry.name, (entry, copy))
            else:
                reverter.skip(entry, _NO_COPY)
        else:
            in_store.append((entry, row))
    plans = [*reverter.changes_to_items(entries, in_store), *reverter.bring_back(list(removed.values()))]
    return reverter.joined(plans)
