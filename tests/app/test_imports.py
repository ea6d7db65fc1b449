"""A command loads only what it needs."""

import pytest

from support.processes import run_in_subprocess
from support.wayneblacktea import Wayneblacktea

LOADED = "print(*sorted({'PySide6', 'pyqtgraph', 'sqlmodel', 'watchdog'} & set(sys.modules)), file=sys.stderr)"


@pytest.mark.parametrize(("words", "loaded"), [(("list",), []), (("prune", "--apply"), ["sqlmodel"])])
def test_the_command_line_loads_no_qt(tmp_path, words, loaded):
    team = Wayneblacktea(tmp_path / "team.db")
    team.knowledge(age=100)
    result = run_in_subprocess(*words, team.path, after=LOADED)
    assert (result.status, result.err.split()) == (0, loaded)


def test_a_history_is_read_without_sqlmodel(tmp_path, drive):
    team = Wayneblacktea(tmp_path / "team.db")
    team.knowledge(age=100)
    drive(team).do("prune")
    for command in ("history", "check", "changes"):
        result = run_in_subprocess(command, team.path, after=LOADED)
        assert (result.status, "sqlmodel" in result.err) == (0, False)
