"""Times a load by version 0.1.0, which is the baseline of a reload. Its code is taken from the git history."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

COMMIT = "4510058"
_LOAD = """
import gc, sys, time
from contextlib import closing
from pathlib import Path
from ebbscope.app.session import Session
from ebbscope.models import instants
from ebbscope.models.progress import Progress

store, profile, clock = sys.argv[1], Path(sys.argv[2]) if sys.argv[2] else None, getattr(time, sys.argv[3])
gc.disable()
times = []
for _ in range(2):  # the first load also imports the format
    gc.collect()
    started = clock()
    with closing(Session(store, profile=profile)) as session:
        snapshot = session.snapshot(Progress())
        snapshot.moment(instants.now())
    times.append(clock() - started)
    count = len(snapshot)
    del session, snapshot
print(count, min(times))
"""


def extracted(folder) -> Path | None:
    """The folder from which that version can be imported. None if git or the commit is missing."""
    target = Path(folder).resolve() / f"release-{COMMIT}"
    marker = target / "ebbscope/__init__.py"  # It also keeps the package from joining the installed one.
    if not marker.exists():
        command = ["git", "archive", "--prefix=ebbscope/", COMMIT, "app", "models", "resources"]
        try:
            archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            return None
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(target, filter="data")
        marker.touch()
    return target


def load(code: Path, store, profile: Path | None, clock) -> tuple[int, float]:
    """The number of items, and the seconds that it takes to load them and compute their strengths."""
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-c", _LOAD, str(store), str(profile or ""), clock.__name__]
        variables = os.environ | {"EBBSCOPE_HOME": home}
        count, seconds = subprocess.check_output(command, cwd=code, env=variables, text=True).split()
    return int(count), float(seconds)
