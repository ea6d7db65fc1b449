"""One action on one sample store, which is applied, undone or redone again and again, each time with another fault."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from ebbscope.models.core.edits import MARKS_TARGET, RowEdit

from . import faults, plans
from .driver import Driver
from .samples import WRITERS
from .saved_state import SavedState, plain_files
from .stress import IS_LONG

MOVES = ("apply", "undo", "redo")


def actions_of(builder):
    """The main one comes first. Where a single store can prune, it is the mixed step, in place of its actions."""
    if builder.format and "prune" in builder.actions:
        return [plans.MIXED, *(action for action in builder.actions if action not in plans.IN_MIXED)]
    return list(builder.actions)


def every_action(names):
    """The quick form has only the main action of each sample."""
    pairs = [(name, action) for name in names for action in actions_of(WRITERS[name])[: None if IS_LONG else 1]]
    return pytest.mark.parametrize(("name", "action"), pairs)


class State(NamedTuple):
    """All that a fault must not harm."""

    records: object
    files: dict
    items: dict


def items_of(app):
    pins = app.snapshot().pinned.tolist()
    return {
        item["id"]: (item["text"], item["status"], repr(item["strength"]), pin)
        for item, pin in zip(app.listed(), pins, strict=True)
    }


class FaultTrial:
    """It first makes each move without a fault, to save the state from which that move starts."""

    def __init__(self, sample, home, action):
        self.sample, self._home, self.action = sample, home, action
        self.is_main = action == actions_of(sample)[0]
        with self._open() as app:
            plans.prepare(app, sample, action)
        self._starts = {"apply": SavedState(sample, home)}
        with self._open() as app:
            self.before, self._earlier_step = self._state(app), app.session.history().to_undo
            self._changes = list(plan := self._plan(app))
            self._is_spread = plan.is_spread  # After an interrupted apply, redo refuses such a plan.
            assert app.apply(plan).count > 0
            self.after = self._state(app)
        self._starts["undo"] = SavedState(sample, home)
        with self._open() as app:
            app.undo()
            assert self._state(app) == self.before != self.after
        self._starts["redo"] = SavedState(sample, home)

    def _open(self):
        app = Driver(self.sample)
        app.snapshot()
        return closing(app)

    def _plan(self, app):
        return plans.plan_for(app, self.action, self.sample.topics[: 4 if self.action == plans.MIXED else 2])

    def _state(self, app):
        return State(self.sample.state(), plain_files(self.sample), items_of(app))

    def _run(self, move, fault=None, call=None):
        def get_ready():
            app = self._open().thing
            return partial(app.apply, self._plan(app)) if move == "apply" else getattr(app, move)

        self._starts[move].put_back()
        return faults.run_with(get_ready, partial(fault, self.sample) if fault else None, call)

    def calls(self, move):
        """The name and path of each call that the move makes without a fault."""
        ending, calls = self._run(move)
        assert ending == "done", ending
        return calls

    def syncs_of_drafts(self, calls):
        """The numbers of the calls that sync the new content of one of the store's files."""
        syncs = ((number, Path(path)) for number, (name, path) in enumerate(calls) if name == "sync")
        return [number for number, path in syncs if path.suffix == ".tmp" and self.sample.folder in path.parents]

    def run(self, move, fault, call):
        """Returns how the move ended."""
        ending, calls = self._run(move, fault, call)
        assert ending == "killed" or (ending in ("done", "refused") and len(calls) == call + 1), ending
        if fault in (faults.protect_the_store, faults.protect_the_journal):
            for path in (self._home, self.sample.folder, *self._home.rglob("*"), *self.sample.folder.rglob("*")):
                path.chmod(0o700)
        if fault is faults.protect_the_store:  # where nothing may be removed, a draft or a lock has to stay
            for path in [*self.sample.folder.rglob(".ebbscope-*.tmp"), *self.sample.folder.rglob("*.db.lock")]:
                path.unlink()
        if fault is not faults.kill and any(self.sample.folder.rglob("*-journal")):
            # The fault stopped SQLite's own rollback. Ebbscope asks for a start of the agent then, which finishes it.
            self.sample.sql("PRAGMA schema_version")
        return ending

    def _take_back(self, app):
        """One undo, if the history has anything of the action to undo. Returns the ids of the refused items."""
        has_step = not self._earlier_step or app.session.history().to_undo != self._earlier_step
        return {item.id for item in app.undo().skipped} if has_step else set()

    def check_undo(self, goes_on=False):
        """One undo brings everything back. With `goes_on`, the action is then made again, by redo where it can be."""
        with self._open() as app:
            assert (self._take_back(app), app.session.history().to_undo) == (set(), self._earlier_step)
            assert self._state(app) == self.before
            if goes_on and app.session.history().to_redo and not self._is_spread:
                assert (list(app.redo().skipped), self._state(app)) == ([], self.after)
            elif goes_on:
                assert app.apply(self._plan(app)).count == len(self._changes)

    def check_undo_keeps(self, written):
        """Undo takes back the action, and keeps the records that the agent has added."""
        with self._open() as app:
            refused, items = self._take_back(app), items_of(app)
        if refused and self.action in plans.ON_THE_WHOLE_STORE:  # It has rewritten a file that the agent then changed.
            assert not written - self.sample.state()
        else:
            assert (refused, self.sample.state()) == (set(), self.before.records + written)
            assert {name: items.get(name) for name in self.before.items} == self.before.items

    def add_as_the_agent(self):
        """Returns the new records."""
        earlier = self.sample.state()
        faults.write_as_the_agent(self.sample)
        return self.sample.state() - earlier

    def what_the_agent_adds(self):
        self._starts["apply"].put_back()
        return self.add_as_the_agent()

    def updated_cells(self):
        """The numbers and texts that the plan changes in the agent's rows, each as its item, edit and column."""
        return [
            (change.id, edit, name)
            for change in self._changes
            for edit in change.edits
            if isinstance(edit, RowEdit) and not edit.target.endswith(MARKS_TARGET) and edit.old and edit.new
            for name in (edit.watched or edit.new)
            if name in edit.new and isinstance(edit.new[name], float | str) and edit.new[name] != edit.old[name]
            if isinstance(edit.new[name], float) or not self.sample.on_server  # a server returns times as objects
        ]

    def check_undo_after_a_newer_value(self, item, edit, column):
        """Undo keeps the agent's value, names its item, and takes back all the others."""
        where = " AND ".join(f"{name} = ?" for name in edit.key)
        value = 0.0123 if isinstance(edit.new[column], float) else "2020-01-01T00:00:00.000Z"
        read = f"SELECT {column} FROM {edit.table} WHERE {where}", *edit.key.values()
        was_applied = self.sample.sql(*read) == [{column: edit.new[column]}]
        self.sample.sql(f"UPDATE {edit.table} SET {column} = ? WHERE {where}", value, *edit.key.values())
        with self._open() as app:
            refused = self._take_back(app)
            differing = {name for name, _ in items_of(app).items() ^ self.before.items.items()}
        if refused:  # What the refused change has added stays too, such as the copy that a promotion makes.
            added = differing - set(self.before.items)
            differing -= added if len(added) == 1 else set()
        assert (self.sample.sql(*read), differing - {item}, refused - {item}) == ([{column: value}], set(), set())
        assert item in refused or not was_applied
