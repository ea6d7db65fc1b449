"""The agent's locks, against a second process that holds them or is killed."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial

import pytest

from ebbscope.models.backends import agent_locks
from ebbscope.models.backends.files import FolderBackend, FolderTransaction
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.changes.engine import Engine
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import Change, Group, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.record_file import RecordFile
from ebbscope.models.local_data.data_folder import StoreDataFolder
from support.platforms import IS_WINDOWS
from support.processes import forked

TAKE_SYSTEM_LOCK = (
    "import msvcrt; msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)"
    if IS_WINDOWS
    else "import fcntl; fcntl.flock(file, fcntl.LOCK_EX)"
)
CONTENT = b"a\nx\nx\nb\n"
AGENT_LOCKS = {
    "system": (f"file = open('lock', 'a'); {TAKE_SYSTEM_LOCK}", "file.close()"),
    "pid file": ("json.dump({'pid': os.getpid()}, file := open('lock', 'x')); file.close()", "os.remove('lock')"),
    "row": (
        "db = sqlite3.connect('state.db', isolation_level=None); db.execute(\"INSERT INTO locks VALUES ('w', '{}')\")",
        "db.execute('DELETE FROM locks')",
    ),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "MEMORY.md").write_bytes(CONTENT)
    with closing(sqlite3.connect(tmp_path / "state.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE locks (name PRIMARY KEY, value)")
    return tmp_path


@contextmanager
def engine_with(kind, folder):
    with closing(SqliteBackend(folder / "state.db")) as database:
        lock = {
            "system": partial(agent_locks.system_lock, folder / "lock"),
            "pid file": partial(agent_locks.pid_file_lock, folder / "lock"),
            "row": partial(agent_locks.row_lock, database, "locks", {"name": "w"}, "value", lambda: {"value": "{}"}),
        }[kind]
        yield Engine({"files": FolderBackend(folder, locks=[lock])}, StoreDataFolder(folder / "data", "store"))


def prune(engine):
    file = RecordFile("files", "MEMORY.md", CONTENT)
    changes = [(Group("Notes"), Change(str(line), "", "", "", {}, {}, [file.edit(line, line + 1)])) for line in (1, 3)]
    engine.apply(Plan.of("prune", 0, changes), Progress())


@contextmanager
def agent(kind, folder):
    """Takes its lock and reads the file. A moment after it is given a line, it writes the file and lets go."""
    take, release = AGENT_LOCKS[kind]
    code = f"""import json, os, pathlib, sqlite3, time
{take}
path = pathlib.Path('MEMORY.md'); content = path.read_bytes()
print(flush=True); input(); time.sleep(0.3)
path.write_bytes(content + b'new\\n')
{release}"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=folder, bufsize=0, **pipes) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("kind", AGENT_LOCKS)
def test_ebbscope_waits_for_the_agent_and_gives_up_without_a_change(kind, folder, monkeypatch):
    with engine_with(kind, folder) as engine, agent(kind, folder) as process:
        with monkeypatch.context() as patch:
            patch.setattr(agent_locks, "TIMEOUT_SECONDS", 0.1)
            with pytest.raises(EbbscopeError, match=r"holds the lock.*Nothing was changed"):
                prune(engine)
        assert (folder / "MEMORY.md").read_bytes() == CONTENT
        process.stdin.write(b"\n")
        prune(engine)
    assert (folder / "MEMORY.md").read_bytes() == b"a\nx\nnew\n"
    assert (folder / "lock").exists() == (kind == "system")


def test_a_pid_file_names_its_process_and_one_of_a_dead_agent_is_left_alone(folder, monkeypatch):
    with agent_locks.pid_file_lock(folder / "lock"):
        assert json.loads((folder / "lock").read_bytes())["pid"] == os.getpid()
    with agent("pid file", folder) as process:
        process.kill()
    monkeypatch.setattr(agent_locks, "TIMEOUT_SECONDS", 0)
    with engine_with("pid file", folder) as engine, pytest.raises(EbbscopeError, match="holds the lock"):
        prune(engine)


@pytest.mark.skipif(IS_WINDOWS, reason="Windows cannot fork")
@pytest.mark.parametrize("kind", AGENT_LOCKS)
def test_the_next_write_clears_the_lock_of_a_killed_ebbscope(kind, folder):
    def prune_and_die():
        FolderTransaction.commit = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        with engine_with(kind, folder) as engine:
            prune(engine)

    (process := forked(prune_and_die)).join()
    assert process.exitcode == -signal.SIGKILL
    with engine_with(kind, folder) as engine:
        assert not engine.undo(Progress()).skipped
    with closing(sqlite3.connect(folder / "state.db")) as database:
        assert database.execute("SELECT * FROM locks").fetchall() == []
    assert ((folder / "MEMORY.md").read_bytes(), (folder / "lock").exists()) == (CONTENT, kind == "system")
