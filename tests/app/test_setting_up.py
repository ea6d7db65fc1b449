"""The version, completion, the desktop entry, and the generated reference of commands."""

import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.processes import run

ROOT = Path(__file__).parents[2]


def test_the_version_is_the_projects(capsys):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert run(capsys, "--version") == (0, f"ebbscope {project['version']}\n", "")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="it needs a recent bash")
@pytest.mark.parametrize(
    ("typed", "offered"), [("pru", "prune"), ("prune te", "team.db"), ("prune team.db --app", "--apply")]
)
def test_bash_completes_commands_stores_and_flags(capsys, tmp_path, typed, offered):
    (tmp_path / "team.db").touch()
    ask = f"COMP_WORDS=(ebbscope {typed}); COMP_CWORD={len(typed.split())}; _shtab_ebbscope; echo ${{COMPREPLY[@]}}"
    script = run(capsys, "completion", "bash").out + ask
    assert subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True).stdout == f"{offered}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_the_desktop_entry_starts_ebbscope_and_can_be_removed(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    entry = Path(run(capsys, "desktop-entry").out.removeprefix("Wrote ").strip())
    keys = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
    assert [path.stem for path in tmp_path.rglob("*.svg")] == [keys["Icon"]]
    subprocess.run(
        [*shlex.split(keys["Exec"])[:-1], "--screenshot", entry.with_suffix(".png")], cwd=tmp_path, check=True
    )
    run(capsys, "desktop-entry", "--remove")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["ebbscope.png"]


def test_the_reference_of_commands_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "make_command_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "run `make docs`"
