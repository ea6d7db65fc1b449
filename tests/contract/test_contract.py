"""What every format promises. A format joins these tests with a builder in support/samples.py.

They use only the session and the command line, so they hold however a format is written. The promises about a kill,
a full disk and a busy agent are in the files beside this one.
"""

from contextlib import closing
from importlib.resources import files

import numpy as np
import pytest

from ebbscope.models.core.instants import iso
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.registry import FORMATS, GUESSED
from ebbscope.models.formats.common import row_cache
from support.driver import Driver
from support.plans import ON_THE_WHOLE_STORE, ids_about, prepared_plan
from support.processes import run, run_in_subprocess
from support.sample import SIDE_FILES, topic
from support.samples import SAMPLES, WRITABLE_SAMPLES

pytestmark = pytest.mark.usefixtures("no_pauses")

MARKS = ("pin", "unpin", "keep")
READING_COMMANDS = (
    *(("list", "--all"), ("list", "--csv"), ("list", "--at", "-40d"), ("list", "--query", "about or is:due")),
    *(("check", "--all"), ("check", "--mend", "all"), ("changes",), ("forecast",), ("history",), ("purge",)),
)

every_format = pytest.mark.parametrize("sample", SAMPLES, indirect=True)


def every_action(on_the_whole_store):
    pairs = [
        (name, action)
        for name, builder in SAMPLES.items()
        for action in (*builder.actions, *MARKS)
        if (action in ON_THE_WHOLE_STORE) == on_the_whole_store
    ]
    return pytest.mark.parametrize(("sample", "action"), pairs, indirect=["sample"])


def shown(app, keys=None):
    """All that the user sees of each item, by id. It is text, because NaN differs from itself."""
    snapshot = app.snapshot()
    marks = zip(snapshot.pinned.tolist(), snapshot.protected(app.at).tolist(), strict=True)
    return {
        item["id"]: repr(({key: item[key] for key in keys or item}, mark))
        for item, mark in zip(app.listed(), marks, strict=True)
    }


def test_every_format_and_bundled_profile_has_a_builder():
    profiles = {file.name.removesuffix(".toml") for file in files("ebbscope.resources").joinpath("profiles").iterdir()}
    assert {builder.format for builder in SAMPLES.values()} == {known.name for known in FORMATS} | profiles | {GUESSED}


@every_format
def test_the_builder_names_the_format_and_every_action(sample, drive, capsys):
    assert run(capsys, "list", sample.path, "--json").json["format"] == sample.format
    actions = {action.name for action in drive(sample).session.format.actions if not action.clock_only}
    assert actions - set(MARKS) == set(sample.actions)


@every_format
def test_looking_and_previewing_change_nothing(sample, capsys):
    def on_disk():
        paths = [path for path in sample.files() if not path.name.endswith(SIDE_FILES)]
        return sample.state(), {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}

    before = on_disk()
    ids = [item["id"] for item in run(capsys, "list", sample.path, "--json").json["items"]]
    previews = [
        (name, *ids) for name in ("prune", "promote", "demote", "pin", "keep") if name in (*sample.actions, *MARKS)
    ]
    previews += [(name,) for name in ("decay", "consolidate") if name in sample.actions]
    for command, *words in (*READING_COMMANDS, ("show", *ids), *previews):
        done = run(capsys, command, sample.path, *words)
        assert done.status == 0, (command, done.err)
    assert on_disk() == before
    assert run(capsys, "history", sample.path, "--json").json["steps"] == []


@every_format
def test_ids_are_unique_and_outlive_changes_to_their_neighbours(sample, drive):
    def identities(app):
        items = app.listed()
        assert len({item["id"] for item in items}) == len(items)
        return {item["id"]: (item["kind"], item["text"]) for item in items}

    app, added, removed = drive(sample), topic(99), sample.topics[0]
    before, keys = identities(app), dict(zip(app.items(), app.snapshot().keys.tolist(), strict=True))
    assert all(ids_about(app, word) for word in sample.topics)
    staying = {item_id: item for item_id, item in before.items() if removed not in item[1]}
    sample.add(added, 250)
    sample.remove(removed)
    for reader in (app, drive(sample)):
        new_ids = ids_about(reader, added)
        assert len(new_ids) == len(before) - len(staying) and not set(new_ids) & set(before)
        assert {item_id: item for item_id, item in identities(reader).items() if item_id not in new_ids} == staying
    # The window keeps its selection across a reload by these keys.
    assert [app.snapshot().keys[app.row(item_id)] for item_id in staying] == [keys[item_id] for item_id in staying]


@every_format
def test_another_process_lists_the_same_items(second_process, sample, capsys, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    words = "list", sample.path, "--all", "--json", "--at", iso(sample.now)
    assert run_in_subprocess(*words).json["items"] == run(capsys, *words).json["items"] != []


def check_undo_and_redo_after_a_restart(sample, drive, app, before, count):
    after = sample.state(), shown(app)
    assert after != before
    app.close()
    app = drive(sample)
    for move, expected in ((app.undo, before), (app.redo, after), (app.undo, before)):
        outcome = move()
        assert (outcome.count, list(outcome.skipped)) == (count, [])
        assert (sample.state(), shown(app)) == expected


@every_action(on_the_whole_store=False)
def test_an_action_takes_only_the_ticked_items_and_is_undone_and_redone_exactly(sample, drive, action):
    app, (*ticked, unticked) = drive(sample), sample.topics[1:4]
    ticked_ids, chosen_ids = ids_about(app, *ticked), ids_about(app, *ticked, unticked)
    others = [word for word in sample.topics if word not in ticked]
    plan = prepared_plan(app, sample, action, (*ticked, unticked))
    assert {change.id for change in plan} <= set(chosen_ids)
    # By these keys, pins spare an item and the preview keeps its ticks.
    assert sorted(plan.keys) == sorted(app.keys_of(change.id for change in plan))
    plan = plan.only(np.array([change.id in ticked_ids for change in plan]))
    # Other fields may follow from a neighbour's change, such as a rule's place in memcode's prompt.
    own_keys = ("text", "strength", "status", "created", "seen")
    state, items, own_values = sample.state(), shown(app), shown(app, own_keys)

    outcome = app.apply(plan)

    assert (
        [change.id for change in app.session.journal.changes_of(outcome.step)] == [change.id for change in plan] != []
    )
    changed_ids = {item_id for item_id, _ in shown(app, own_keys).items() ^ own_values.items()}
    assert not changed_ids.intersection(ids_about(app, *others))
    new_state = sample.state()
    assert [record for record in state - new_state if not any(name in record for name in (*ticked, *ticked_ids))] == []
    assert [record for record in new_state - state if any(word in record for word in others)] == []
    check_undo_and_redo_after_a_restart(sample, drive, app, (state, items), len(plan))


@every_action(on_the_whole_store=True)
def test_an_action_on_the_whole_store_is_undone_and_redone_exactly(sample, drive, action):
    app = drive(sample)
    plan = prepared_plan(app, sample, action, sample.topics)
    before = sample.state(), shown(app)
    assert app.apply(plan).count == len(plan) > 0
    check_undo_and_redo_after_a_restart(sample, drive, app, before, len(plan))


@pytest.mark.parametrize("sample", WRITABLE_SAMPLES, indirect=True)
class TestPrune:
    @staticmethod
    def listed(capsys, sample):
        items = run(capsys, "list", sample.path, "--json").json["items"]
        return {item["id"]: (item["kind"], item["text"], item["status"], item["created"]) for item in items}

    def test_restore_brings_back_what_was_pruned(self, sample, capsys):
        before = self.listed(capsys, sample)
        ids = [item_id for item_id, (_, text, *_) in before.items() if sample.topics[1] in text]
        assert run(capsys, "prune", sample.path, *ids, "--apply", "--json").json["applied"]
        assert set(self.listed(capsys, sample)) == set(before) - set(ids)
        assert run(capsys, "restore", sample.path, *ids, "--apply", "--json").json["applied"]
        assert self.listed(capsys, sample) == before

    def test_undo_keeps_what_the_agent_wrote_meanwhile(self, sample, drive):
        app, before = drive(sample), sample.state()
        app.do("prune", *ids_about(app, *sample.topics[-2:]))
        pruned = sample.state()
        sample.add(topic(99), 0)
        written = sample.state() - pruned
        assert list(app.undo().skipped) == []
        assert sample.state() == before + written

    def test_a_bulk_prune_spares_a_pinned_item(self, sample, drive):
        app = drive(sample)
        pinned, others = ids_about(app, sample.topics[0]), ids_about(app, sample.topics[1])
        app.do("pin", *pinned)
        assert {change.id for change in app.plan("prune", *pinned, *others)} == set(others)

    def test_a_store_that_was_emptied_in_steps_is_still_known_and_can_be_filled_again(self, sample, drive):
        app, before = drive(sample), sample.state()
        steps = [ids_about(app, sample.topics[0]), ids_about(app, *sample.topics[1:]), list(app.items())]
        for ids in steps:
            app.do("prune", *ids)
        app.do("restore", *steps[0])
        while app.history().to_undo:
            assert list(app.undo().skipped) == []
        assert sample.state() == before


@every_format
def test_a_quick_reload_shows_what_a_full_load_does_after_each_write(sample, drive, monkeypatch):
    monkeypatch.setattr(row_cache, "PAGE_ROWS", 2)
    app = drive(sample)
    app.session.checks_quickly = True

    def check():
        with closing(Driver(sample)) as fresh:
            assert list(shown(app).items()) == list(shown(fresh).items())

    check()
    sample.add(topic(99), 3)
    sample.remove(sample.topics[2])
    del sample.topics[2]
    check()
    for action in (*sample.actions, "pin"):
        app.apply(prepared_plan(app, sample, action, sample.topics[:1]))
        check()
    app.undo()
    check()
    latest = app.snapshot()
    assert app.session.reread(Progress()) is latest
    assert not app.session.store.is_in_doubt
