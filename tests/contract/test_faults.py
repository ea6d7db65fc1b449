"""A kill, a full disk or a read-only folder in the middle of an apply, an undo or a redo loses nothing."""

import sys
from contextlib import contextmanager
from random import Random

import pytest

from support import faults
from support.fault_trial import MOVES, every_action
from support.samples import WRITERS
from support.stress import IS_LONG

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's signals and limits")


@contextmanager
def named(*circumstances):
    try:
        yield
    except Exception as error:
        error.add_note(f"After {circumstances}")
        raise


def check_kills(trial, move, calls, random):
    """The long form kills before each call that changes anything, or at two of them for the lesser actions."""
    chosen = [number for number, (name, _) in enumerate(calls) if name in faults.CHANGING_CALLS]
    if not IS_LONG:  # The last commit marks the step as done, so the one before is at about its last write.
        commits = [number for number in chosen if calls[number][0] == "commit"]
        chosen = [chosen[len(chosen) // 2] if move == "undo" else commits[-2]]
    elif not (trial.is_main or (trial.action == "edit" and trial.syncs_of_drafts(calls))):
        chosen = random.sample(chosen[len(chosen) // 3 :], 2)
    for call in chosen:
        sequel = random.choice(("undo", "undo and go on", "the agent adds", "the agent changes the item"))
        with named("a kill", move, call, calls[call], sequel):
            assert trial.run(move, faults.kill, call) == "killed"
            if sequel == "the agent adds" and trial.sample.is_safe_for_the_agent():
                trial.check_undo_keeps(trial.add_as_the_agent())
            elif sequel == "the agent changes the item" and (cells := trial.updated_cells()):
                trial.check_undo_after_a_newer_value(*random.choice(cells))
            else:
                trial.check_undo(goes_on=sequel == "undo and go on")
    return len(chosen)


def check_failing_writes(trial, move, calls, random, fault):
    chosen = random.sample(range(len(calls)), 3 if IS_LONG and trial.is_main and fault is faults.fill_the_disk else 1)
    if not IS_LONG and fault is faults.fill_the_disk:  # A file has the most to lose while it is being replaced.
        chosen = trial.syncs_of_drafts(calls)[-1:] or chosen
    for call in chosen:
        with named(fault.__name__, move, call, calls[call]):
            trial.run(move, fault, call)
            trial.check_undo()
    return len(chosen)


@every_action(WRITERS)
def test_a_kill_a_full_disk_or_a_read_only_folder_loses_nothing(trial, name, action, count):
    """The faults share one test, because setting up a trial takes as long as several of them."""
    random, kills, full_disks, read_only = Random(name + action), 0, 0, 0
    protections = [faults.protect_the_journal, *([] if trial.sample.on_server else [faults.protect_the_store])]
    full_move, protected_move = random.sample(MOVES, 2)
    for move in MOVES:
        calls = trial.calls(move)
        kills += check_kills(trial, move, calls, random)
        if IS_LONG or move == full_move:
            full_disks += check_failing_writes(trial, move, calls, random, faults.fill_the_disk)
        for fault in protections if move == protected_move or (IS_LONG and trial.is_main) else ():
            read_only += check_failing_writes(trial, move, calls, random, fault)
    count("Kills", kills)
    count("Full disk", full_disks)
    count("Read-only", read_only)


@pytest.mark.parametrize(("name", "action"), [("agno", "restore"), ("openclaw", "edit")])
def test_the_store_and_its_items_are_still_known_after_a_kill_late_in_an_undo(trial):
    """One of these kills comes after the store is written, and before the marks that explain the change are."""
    commits = [number for number, (call, _) in enumerate(trial.calls("undo")) if call == "commit"]
    for call in commits[-4:-2]:
        assert trial.run("undo", faults.kill, call) == "killed"
        trial.check_undo()


@pytest.mark.parametrize(("name", "action"), [("hermes", "prune"), ("mcp-memory-jsonl", "review")])
def test_what_the_agent_adds_after_a_kill_does_not_take_the_id_of_a_pruned_entry(trial):
    """One of these kills comes after an entry has left its file, and before its copy is saved."""
    commits = [number for number, (call, _) in enumerate(trial.calls("apply")) if call == "commit"]
    for call in commits[-4:-1]:
        assert trial.run("apply", faults.kill, call) == "killed"
        trial.check_undo_keeps(trial.add_as_the_agent())
