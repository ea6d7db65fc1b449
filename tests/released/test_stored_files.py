"""What a release stored opens whole. Each archive here was written by that release, through write_files.py."""

import json
import os
import shutil
import tarfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from ebbscope.app.config.settings import Settings
from ebbscope.app.lab import scene_file
from ebbscope.app.services.fixes import check_runner_of
from ebbscope.app.services.pair_choices import MERGE, PairChoice, SavedPairChoices
from ebbscope.app.services.pairs import read_pairs
from ebbscope.app.services.session import Session
from ebbscope.models.core import instants
from ebbscope.models.core.progress import Progress
from ebbscope.models.detection.place import place_of_path
from ebbscope.models.local_data.data_folder import StoreDataFolder
from support.processes import run

FIRST_STORES = ("wayneblacktea", "memento", "memcode", "own", "notes", "langgraph")
STORES = {
    "0.1.0": FIRST_STORES,
    "0.2.0": (
        *FIRST_STORES,
        "claude-code",
        "codex",
        "hermes",
        "instruction-files",
        "mcp-memory-jsonl",
        "mem0",
        "openclaw",
    ),
}
FIRST_TEXTS = (
    "deploys go out on tuesday",
    "invoices are sent as pdf files",
    "the staging database is rebuilt nightly",
    "keep commits small",
    "answer with one example",
)
"""Those of the pruned, pinned, kept, undone and staged item in 0.1.0. Later archives name them."""
LATER_RELEASES = list(STORES)[1:]


def stores_of(releases):
    stores = [(release, name) for release in releases for name in STORES[release]]
    return pytest.mark.parametrize(("release", "name"), stores)


def unpack(release, folder):
    if release == "0.1.0":
        shutil.unpack_archive(Path(__file__).with_name("0.1.0.zip"), folder)
        return
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)


def settle_history(folder, location):
    """Puts a history where the release would have, had the store been at this location."""
    (folder / "location.txt").write_bytes(os.fsencode(location))
    return folder.rename(StoreDataFolder.at(folder.parents[1], location).folder)


def settle_histories(root, old_root):
    """Since 0.2.0 a history names its store's path and inode, and unpacking has changed both."""

    def here(old):
        return str(root / old.removeprefix(f"{old_root}/")) if old else old

    folders = {}
    for file in list(root.glob("home/stores/*/identity.json")):
        identity = json.loads(file.read_text(encoding="utf-8"))
        location, file_id, _ = identity["place"]
        identity["place"] = place_of_path(Path(here(location)), is_plain_file=not file_id.startswith("inode"))
        file.write_text(json.dumps(identity), encoding="utf-8")
        for links in file.parent.glob("links.json"):
            saved = json.loads(links.read_text(encoding="utf-8"))
            saved["steps"] = [[(here(address), *rest) for address, *rest in step] for step in saved["steps"]]
            links.write_text(json.dumps(saved), encoding="utf-8")
        folders[file.parent.name] = settle_history(file.parent, here(location))
    return folders


@pytest.fixture
def root(release, tmp_path, monkeypatch):
    unpack(release, tmp_path)
    monkeypatch.setenv("EBBSCOPE_HOME", str(tmp_path / "home"))
    return tmp_path.resolve()


@pytest.fixture
def expected(root, monkeypatch):
    """It also sets the clock to an hour after the archive was written, since Activity forgets after 90 days."""
    saved = json.loads((root / "expected.json").read_text(encoding="utf-8"))
    if "written" in saved:
        offset = saved["written"] + instants.HOUR - instants.now()
        monkeypatch.setattr(instants, "now", lambda: time.time_ns() // 1000 + offset)
        saved["folders"] = settle_histories(root, saved["root"])
    return saved


@pytest.fixture
def store(name, root, expected):
    saved = SimpleNamespace(**expected[name])
    saved.path = root / saved.path
    saved.pruned, saved.pinned, saved.kept, saved.undone, saved.staged = getattr(saved, "texts", FIRST_TEXTS)
    if "folders" in expected:
        saved.folder = expected["folders"][saved.history_folder]
    else:
        location = str(saved.path / ".memcode" if (saved.path / ".memcode").is_dir() else saved.path)
        saved.folder = settle_history(root / "home" / "stores" / saved.history_folder, location)
    return saved


def texts(records):
    return [record["text"].lower() for record in records]


def states(items):
    return sorted((item["kind"], item["text"], item["status"], item["created"]) for item in items)


@stores_of(STORES)
def test_the_items_and_steps_are_as_the_release_listed_them(store, capsys):
    items = run(capsys, "list", store.path, "--all", "--at", store.at, "--json").json["items"]
    assert states(items) == states(store.items)
    assert [item["strength"] for item in items] == pytest.approx([item["strength"] for item in store.items])
    assert run(capsys, "history", store.path, "--json").json["steps"] == store.steps


@stores_of(STORES)
def test_marks_views_the_review_and_the_last_look_are_there(store, capsys):
    assert texts(run(capsys, "list", store.path, "--query", "is:pinned", "--json").json["items"]) == [store.pinned]
    skipped = run(capsys, "prune", store.path, "--query", f'"{store.kept}"', "--json").json["skipped"]
    assert [item["reason"] for item in skipped] == ["It is kept until 1 Jan 2099."]
    findings = run(capsys, "check", store.path, "--all", "--json").json["findings"]
    assert [finding["code"] for finding in findings if finding["dismissed"]] == store.dismissed
    assert run(capsys, "views", store.path, "--json").json["views"] == [{"name": "old", "query": "age>5d"}]
    assert texts(run(capsys, "review", store.path, "--json").json["changes"]) == [store.staged]
    assert run(capsys, "changes", store.path, "--peek", "--json").json["since"] == store.last_look


@stores_of(STORES)
def test_the_undone_step_is_redone_and_every_step_is_undone(store, capsys):
    assert texts(run(capsys, "redo", store.path, "--json").json["changes"]) == [store.undone]
    for _ in store.steps:
        assert run(capsys, "undo", store.path, "--json").json["applied"]
    assert states(run(capsys, "list", store.path, "--all", "--json").json["items"]) == states(store.items_at_first)
    assert run(capsys, "list", store.path, "--query", "is:pinned", "--json").json["items"] == []


@stores_of(STORES)
def test_a_pin_can_be_taken_away(store, capsys):
    assert run(capsys, "unpin", store.path, "--query", "is:pinned", "--apply", "--json").json["applied"]
    assert run(capsys, "list", store.path, "--query", "is:pinned", "--json").json["items"] == []


@stores_of(STORES)
def test_a_pruned_item_is_restored(store, capsys):
    items = run(capsys, "list", store.path, "--all", "--json").json["items"]
    (pruned,) = (item["id"] for item in items if item["text"].lower() == store.pruned)
    assert run(capsys, "restore", store.path, pruned, "--apply", "--json").json["applied"]
    assert store.pruned in texts(run(capsys, "list", store.path, "--json").json["items"])


@stores_of(["0.1.0"])
@pytest.mark.parametrize("is_listed_first", [True, False])
def test_a_store_that_moved_before_the_upgrade_is_offered_its_history(store, root, capsys, is_listed_first):
    """The other stores are gone too, and several had the same file name."""
    store.folder.rename(store.folder.with_name("0" if is_listed_first else "z"))
    folder = root / store.path.relative_to(root).parts[0]
    moved = folder.rename(root / "moved") / store.path.relative_to(folder)
    assert run(capsys, "prune", moved, "--query", "invoices", "--apply").status == 1
    assert run(capsys, "history", moved, "--same-store", "--json").json["steps"] == store.steps


@pytest.mark.parametrize("release", STORES)
def test_settings_and_scenes_are_there(root):
    assert Settings().text("theme") == "dark"
    assert [(scene.name, scene.sentence) for scene in scene_file.load()] == [("My scene", "What it shows.")]


@stores_of(LATER_RELEASES)
def test_a_copy_that_took_the_place_of_the_store_is_recognised_by_the_saved_sample(store, root, name, capsys):
    shutil.copytree(root / name, root / "copy")
    shutil.rmtree(root / name)
    (root / "copy").rename(root / name)
    assert run(capsys, "undo", store.path).status == 1
    assert run(capsys, "history", store.path, "--same-store", "--json").json["steps"] == store.steps


@stores_of(LATER_RELEASES)
def test_activity_lists_what_it_had_recorded(store, capsys):
    def records(changes):
        return [[change[key] for key in ("number", "what", "id", "text", "noticed", "old_text")] for change in changes]

    listed = run(capsys, "changes", store.path, "--since", "-1d", "--json").json["changes"]
    assert records(listed) == records(store.activity)


@pytest.mark.parametrize("release", LATER_RELEASES)
class TestFilesThatFewStoresHave:
    def test_what_the_agent_removed_is_put_back_from_activity(self, root, expected, capsys):
        path = root / expected["codex"]["path"]
        (removed,) = (change for change in expected["codex"]["activity"] if change["what"] == "removed")
        assert run(capsys, "changes", path, "--revert", removed["number"], "--apply", "--json").json["applied"]
        assert removed["text"].lower() in texts(run(capsys, "list", path, "--json").json["items"])

    def test_a_reworded_entry_keeps_its_id_and_its_pin(self, root, expected, capsys):
        (item,) = run(capsys, "list", root / "reworded_entry", "--query", "is:pinned", "--json").json["items"]
        assert (item["id"], item["text"]) == (expected["reworded_entry"], "Run the linter before each push.")

    def test_a_move_is_undone_in_both_stores(self, root, expected, capsys):
        path, rules = root / "moved_item/.memcode", root / "moved_item/AGENTS.md"
        assert FIRST_TEXTS[0] in rules.read_text().lower()
        assert run(capsys, "undo", path, "--json").json["applied"]
        assert rules.read_text() == "- Be brief.\n"
        assert FIRST_TEXTS[0] in texts(run(capsys, "list", path, "--json").json["items"])

    def test_a_row_that_came_back_under_a_new_number_is_still_the_same_item(self, root, expected, capsys):
        (change,) = run(capsys, "redo", path := root / "renumbered_row/store.db", "--json").json["changes"]
        left = texts(run(capsys, "list", path, "--json").json["items"])
        assert (left.count(change["text"].lower()), left.count("a newer note")) == (1, 1)

    def test_the_choice_for_a_pair_still_belongs_to_that_pair(self, root, expected):
        with closing(Session(str(root / "merged_pair"))) as session:
            snapshot, at = session.snapshot(Progress()), instants.now()
            results = check_runner_of(session).run(snapshot, at, Progress())
            (pair,) = read_pairs(session.store, snapshot, results, at, Progress())
            assert SavedPairChoices(session).read() == {pair.id: PairChoice(MERGE, {"text": "Squash only fixups."})}
