"""Runs the command line, in this process or in a real second one."""

import json
import multiprocessing
import subprocess
import sys
import warnings
from typing import NamedTuple

import pytest

from ebbscope.app.main import main

needs_permission_bits = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")

# Permission bits bind root too, once it has given up its capabilities.
WITHOUT_PRIVILEGES = """
import ctypes, os
if os.geteuid() == 0:
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
"""


class Run(NamedTuple):
    """The exit status and the output of one command."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


def run(capsys, *words):
    try:
        status = main([str(word) for word in words])
    except SystemExit as stop:
        status = stop.code
    return Run(status, *capsys.readouterr())


def forked(work):
    """Starts a copy of this process, which is quick because it has imported everything. Close all databases first."""
    process = multiprocessing.get_context("fork").Process(target=work)
    with warnings.catch_warnings():  # The test runner's other threads hold nothing that the copy needs.
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        process.start()
    return process


def command(*words, before="", after=""):
    """The arguments that start Ebbscope in a new process, which also runs the Python code `before` and `after`."""
    code = f"{before}\nimport sys\nfrom ebbscope.app.main import main\nstatus = main()\n{after}\nsys.exit(status)"
    return [sys.executable, "-c", code, *map(str, words)]


def run_in_subprocess(*words, **code):
    done = subprocess.run(command(*words, **code), capture_output=True, encoding="utf-8", timeout=120, check=False)
    return Run(done.returncode, done.stdout, done.stderr)
