"""An agent that writes while Ebbscope applies, undoes or redoes an action loses nothing."""

import re
import sys
from collections import Counter
from contextlib import closing
from random import Random

import pytest

from ebbscope.app.window.background.watcher import Watcher
from ebbscope.models.changes import batches
from ebbscope.models.core.errors import Conflict, EbbscopeError
from support import faults, plans
from support.busy_agent import BusyAgent
from support.fault_trial import MOVES, every_action
from support.samples import WRITERS
from support.stress import IS_LONG, short_or_long
from support.watched_stores import long_only

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the agent's process is a fork of this one"),
    pytest.mark.usefixtures("second_process"),
]

WITH_LOCKS = [name for name, builder in WRITERS.items() if not builder.takes_no_lock]
IN_SQLITE = [name for name in WITH_LOCKS if not WRITERS[name].on_server and hasattr(WRITERS[name], "sql")]


def check_that_nothing_is_lost(sample, state_before, agent, count):
    """Every record is back, and each write of the agent's has left as many new ones as the others."""
    state = sample.state()
    assert not state_before - state
    records = (state - state_before).elements()
    added = Counter(word for record in records for word in set(re.findall(r"topic\d+x", record)))
    assert (set(added), len(set(added.values()))) == (agent.topics, 1)
    count("Agent's writes", len(agent.waits))
    count("Longest wait", round(max(agent.waits), 2))


def plan_on_all(app, sample, action):
    if action == "prune":  # This is quick for many items.
        return app.plan_for_keys(action, app.keys_of(item["id"] for item in app.listed() if "topic" in item["text"]))
    return plans.prepared_plan(app, sample, action, sample.topics)


def apply_and_take_back(app, plan):
    try:
        assert app.apply(plan).count == len(plan) > 0
    except Conflict:  # An action that rewrites a whole file is refused once the agent has changed that file.
        assert plan.action in plans.ON_THE_WHOLE_STORE
        return
    for move in short_or_long([app.undo], [app.undo, app.redo, app.undo]):
        assert move().count == len(plan)


def work_beside_the_agent(sample, drive, action, count):
    with closing(BusyAgent(sample, 0.01)) as agent:
        app = drive(sample)
        plan, before = plan_on_all(app, sample, action), sample.state()
        watcher = Watcher(app.session.token, [sample.folder], lambda: None)
        try:
            with agent:
                apply_and_take_back(app, plan)
        finally:
            watcher.stop()
    check_that_nothing_is_lost(sample, before, agent, count)


@every_action(WITH_LOCKS)
def test_an_agent_that_takes_a_lock_loses_no_write(build_sample, drive, monkeypatch, name, action, count):
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 0.02)
    work_beside_the_agent(build_sample(name, topics=4), drive, action, count)


@long_only
@pytest.mark.parametrize(
    ("name", "journal_mode"),
    [
        (name, mode)
        for name in WITH_LOCKS
        for mode in (("WAL", "DELETE") if name in IN_SQLITE else (None,))
        if "prune" in WRITERS[name].actions
    ],
)
def test_it_gets_its_turn_during_a_large_prune(build_sample, drive, name, journal_mode, count):
    sample = build_sample(name, topics=WRITERS[name].stress_topics)
    if journal_mode:
        sample.sql(f"PRAGMA journal_mode = {journal_mode}")
    work_beside_the_agent(sample, drive, "prune", count)


@pytest.mark.parametrize("name", ["wayneblacktea"])
def test_an_agent_that_leaves_no_gap_loses_no_write_and_the_prune_can_be_taken_back(build_sample, drive, name, count):
    sample = build_sample(name, topics=short_or_long(20, 500))
    with closing(BusyAgent(sample, 0)) as agent:
        app = drive(sample)
        plan, before = plan_on_all(app, sample, "prune"), sample.state()
        with agent:
            try:
                assert app.apply(plan).count == len(plan)
            except EbbscopeError as error:
                assert "is locked by another program" in str(error)
    assert not app.undo().skipped
    check_that_nothing_is_lost(sample, before, agent, count)


@every_action(name for name in WRITERS if name not in WITH_LOCKS)
def test_an_agent_that_takes_no_lock_loses_no_write_before_the_last_comparison(trial, name, action, count):
    """A write between that comparison and the rename is lost, so this agent writes at chosen moments instead.

    It takes the last sync before each rename, which is just before the comparison, and one other sync.
    """
    random, written, writes = Random(name + action), trial.what_the_agent_adds(), 0
    for move in MOVES:
        calls = trial.calls(move)
        syncs = [number for number, (call, _) in enumerate(calls) if call == "sync"]
        renames = [at for at, (call, path) in enumerate(calls) if call == "rename" and str(trial.sample.folder) in path]
        last_syncs = {max(number for number in syncs if number < rename) for rename in renames}
        for call in sorted({*last_syncs, random.choice(syncs)}) if IS_LONG else [max(last_syncs)]:
            assert trial.run(move, faults.write_as_the_agent, call) == "done", (move, call)
            trial.check_undo_keeps(written)
            writes += 1
    count("Agent's writes", writes)
