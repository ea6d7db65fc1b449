"""Runs a piece of work in a copy of this process, in which something goes wrong just before a chosen call.

The calls are those that begin or commit a transaction, or that sync, rename, link or remove a file or make a folder.
They are watched from outside Ebbscope, so that a new one cannot be missed.
"""

import gc
import multiprocessing
import os
import signal
import sqlite3
import sys
import traceback
from pathlib import Path

from ebbscope.models.core.errors import EbbscopeError

from .processes import WITHOUT_PRIVILEGES, forked
from .sample import topic

CHANGING_CALLS = ("commit", "rename", "link", "remove", "mkdir", "rmdir")
"""A kill at any other moment leaves the same rows and files as a kill before the next of these, but for drafts."""
AGENTS_TOPIC = topic(99)
_NEEDS_PATH = {"os.remove": True, "os.rmdir": True, "os.rename": True, "os.link": True, "os.mkdir": False}


def kill(_):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk(_):
    """From here on the system refuses every write to a file."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def _protect(folder):
    exec(WITHOUT_PRIVILEGES)
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o555 if path.is_dir() else 0o444)


def protect_the_store(sample):
    """Makes the store's files and folders read-only."""
    _protect(sample.folder)


def protect_the_journal(_):
    """Makes Ebbscope's own files and folders read-only."""
    _protect(Path(os.environ["EBBSCOPE_HOME"]))


def write_as_the_agent(sample):
    sample.add(AGENTS_TOPIC, 0)


def _watch(note):
    """From now on, `note` gets the name and the path of each call before it is made. This cannot be switched off."""
    connect, fsync = sqlite3.connect, os.fsync

    def on_statement(statement, in_transaction):
        word = str(statement).split(maxsplit=1)[0].lower()
        if word in ("begin", "commit"):
            note(word, "")
        elif word in ("insert", "update", "delete", "create", "alter", "drop") and not in_transaction:
            note("commit", "")

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: on_statement(statement, connection.in_transaction))
        return connection

    def on_event(event, arguments):
        if event in _NEEDS_PATH and os.path.lexists(arguments[0]) == _NEEDS_PATH[event]:
            note(event.removeprefix("os."), str(arguments[0]))

    sqlite3.connect = sqlite3.dbapi2.connect = traced
    os.fsync = lambda handle: note("sync", str(Path(f"/proc/self/fd/{handle}").readlink())) or fsync(handle)
    sys.addaudithook(on_event)
    if psycopg := sys.modules.get("psycopg"):
        execute = psycopg.Cursor.execute

        def watched(cursor, statement, *arguments, **options):
            on_statement(statement, cursor.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE)
            return execute(cursor, statement, *arguments, **options)

        psycopg.Cursor.execute = watched


def run_with(get_ready, fault=None, fatal_call=None):
    """`get_ready` returns the work, whose calls count from 0. Returns how it ended, and its calls unless it was killed.

    It ends as "done", "killed", "refused" with an error message, or with a traceback.
    """
    results, sender = multiprocessing.Pipe(duplex=False)
    calls, is_counting = [], False

    def note(name, path):
        nonlocal is_counting
        if is_counting:
            calls.append((name, path))
            if len(calls) - 1 == fatal_call:
                is_counting = False
                fault()

    def run():
        nonlocal is_counting
        gc.disable()  # A collection would copy much of the parent's memory.
        try:
            _watch(note)
            work = get_ready()
            is_counting = True
            try:
                work()
                ending = "done"
            except EbbscopeError:
                ending = "refused"
        except BaseException:
            ending = traceback.format_exc()
        sender.send((ending, calls))
        os._exit(0)

    process = forked(run)
    sender.close()
    with results:
        try:
            return results.recv()
        except EOFError:
            process.join()
            assert process.exitcode == -signal.SIGKILL
            return "killed", []
        finally:
            process.join()
