"""Which profile reads a file."""

import os
import shutil

import pytest

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.detection.paths import detect
from ebbscope.models.detection.project import project_at
from ebbscope.models.detection.registry import all_formats, is_guessed
from support.custom_database import HEAD, ITEM, CustomDatabase
from support.processes import run, run_in_subprocess
from support.wayneblacktea import Wayneblacktea

OPENMEMORY = """CREATE TABLE waypoints (src_id, dst_id);
    CREATE TABLE memories (id, content, primary_sector, tags, created_at, last_seen_at, salience, decay_lambda);
    INSERT INTO memories (id, content) VALUES ('a', 'Some words that were remembered')"""


def reading(table, text):
    return f'version = 1\ntable = "{table}"\n[item]\nid = "id"\ntext = "{text}"'


def test_the_users_profile_wins_over_a_bundled_one_and_that_over_a_guess(tmp_path, home):
    built = CustomDatabase(tmp_path / "openmemory.db", OPENMEMORY)
    assert is_guessed(detect(str(built.path), home, bundled=False).only_store().format)
    assert (
        detect(str(built.path), home).only_store().format.name
        == detect(str(tmp_path), home).only_store().format.name
        == "openmemory"
    )
    built.describe(reading("memories", "content"), "mine")
    assert detect(str(built.path), home).only_store().format.name == "mine"


def test_a_profile_that_names_the_file_wins_and_then_the_latest(notes, home):
    os.utime(notes.describe(HEAD + ITEM, "a-earlier"), (0, 0))
    notes.describe(HEAD + ITEM, "later")
    assert detect(str(notes.path), home).only_store().format.name == "later"
    os.utime(notes.describe(f"places = ['{notes.path}']\n{HEAD}{ITEM}", "placed"), (0, 0))
    assert detect(str(notes.path), home).only_store().format.name == "placed"


def test_only_the_flag_overrides_a_built_in_format(tmp_path, notes, capsys):
    team = Wayneblacktea(tmp_path / "team.db")
    file = notes.describe(reading("knowledge_items", "title"), "mine")
    assert run(capsys, "list", team.path, "--json").json["format"] == "wayneblacktea"
    for given in (file, "mine"):
        assert run(capsys, "list", team.path, "--json", "--profile", given).json["format"] == "mine"
    assert "Did you mean “langgraph”?" in run(capsys, "list", team.path, "--profile", "langraph").err
    assert "anki: table: team.db has no table “cards”" in run(capsys, "list", team.path, "--profile", "anki").err


def test_a_broken_profile_is_named_and_stops_nothing(notes, drive):
    notes.note("a", body="Some words that were remembered")
    notes.describe("version = ", "cut")
    notes.describe(reading("notes", "bdy"), "misspelt")
    problems = drive(notes).problems()
    assert problems.startswith("No profile fits this file, so Ebbscope guessed.")
    assert "cut.toml: This is not TOML" in problems
    assert "misspelt.toml: item.text: There is no column “bdy”" in problems


def test_a_damaged_store_of_a_bundled_profile_is_not_guessed_at(tmp_path, home):
    built = CustomDatabase(tmp_path / "cut.db", OPENMEMORY.replace("content", "words"))
    with pytest.raises(EbbscopeError, match=r"looks like a store of openmemory.*no column “content”"):
        detect(str(built.path), home).only_store()


def test_places(tmp_path, home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "[data]"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("APPDATA", raising=False)
    files = [tmp_path / "[data]" / "Anki2" / "User 1" / "collection.anki2", tmp_path / "openmemory.db"]
    files[0].parent.mkdir(parents=True)
    for file in files:
        file.touch()
    anki = next(known for known in all_formats(home) if known.name == "anki")
    assert [*map(str, anki.usual_places()), project_at(tmp_path, home).stores[0].address] == list(map(str, files))


def test_a_built_in_format_does_not_load_profiles(tmp_path):
    check = "assert not [name for name in sys.modules if '.profiles' in name or '.guessing' in name]"
    assert run_in_subprocess("list", Wayneblacktea(tmp_path / "team.db").path, after=check).status == 0


def test_a_profile_with_places_acts_only_there(notes, tmp_path, capsys):
    notes.note("a")
    for name in ("other.db", "near.db"):
        shutil.copy(notes.path, tmp_path / name)
    notes.describe(f"places = ['{notes.path}', 'near.db']\n{HEAD}{ITEM}[actions.prune]\ndelete = true")

    def pruned(name, *more):
        return run(capsys, "prune", tmp_path / name, "a", "--apply", *more)

    assert "only on the files in its `places`" in pruned("other.db").err
    assert run(capsys, "list", tmp_path / "other.db", "--json").json["format"] == "notes"
    for done in (pruned("notes.db"), pruned("near.db"), pruned("other.db", "--profile", "notes")):
        assert "Pruned 1 item" in done.out


def test_a_profile_for_other_files_gives_way_to_a_bundled_one_unless_it_is_its_copy(tmp_path, home):
    built = CustomDatabase(tmp_path / "a.db", OPENMEMORY)
    built.describe(text := f"places = ['/elsewhere.db']\n{reading('memories', 'content')}", "mine")
    assert detect(str(built.path), home).only_store().format.strength_name == "Salience"
    built.describe(text, "openmemory")
    assert detect(str(built.path), home).only_store().format.strength_name == ""


def test_a_profile_that_no_longer_fits_its_own_file_is_named(notes, drive):
    notes.note("a", body="Some words that were remembered")
    notes.describe(f"places = ['{notes.path}']\n{HEAD}{ITEM}[detect]\nnotes = ['dropped']")
    assert "notes.toml: detect: The file lacks a table or a column" in drive(notes).problems()


def test_a_place_may_be_given_as_a_url(notes, home, monkeypatch):
    monkeypatch.setenv("OM_DB_URL", f"sqlite:///{notes.path}")
    assert notes.path in next(it for it in all_formats(home) if it.name == "openmemory").usual_places()
