"""Runs every command of the command line on one store, and collects what goes wrong."""

import csv
import io
import json
import re
import signal
import traceback
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from ebbscope.app.main import main

from .damage import BLOBS
from .processes import Run

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e]|\r(?!\n)")
EVERYTHING = "is:pruned or -is:pruned"
SEARCHES = (
    'the or "a b" or -(x y) or tag:o* or id:1* or is:pinned or is:due',
    "strength<0.1 or age>90d or seen>30d or due<14d or created<2026-01-31 or status:a* or kind:a*",
)
_LOOKS = (
    *(("list", "--all"), ("list", "--all", "--csv"), ("list", "--at", "9999-12-31", "--json")),
    *(("list", "--at", "-40d"), ("check", "--all"), ("check", "--json"), ("changes",), ("changes", "--json")),
    *(("forecast",), ("forecast", "--json"), ("prompt",), ("prompt", "--json"), ("facts",), ("purge",), ("history",)),
    *(("list", "--query", query) for query in SEARCHES),
)
_CHANGES = (
    *((name,) for name in ("decay", "prune", "promote", "demote", "consolidate")),
    *((name, "--query", EVERYTHING) for name in ("prune", "promote", "demote", "restore", "pin", "unpin", "keep")),
    ("check", "--mend", "all"),
    ("check", "--dismiss", "all"),
)
_TIMEOUT_SECONDS = 90


class Hang(BaseException):
    """A command ran past its time limit. It is no `Exception`, so that the product cannot catch it."""


@contextmanager
def without_hanging():
    def give_up(*_):
        raise Hang

    if not hasattr(signal, "alarm"):  # as on Windows, where a hang therefore stops the whole run
        yield
        return
    earlier = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


def _is_formula(cell):
    return cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[\d.e+-]+", cell)


def _refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class CommandRunner:
    """Collects `faults` (a traceback, unsafe output, an inexact undo) and `refusals` (error messages)."""

    def __init__(self, store):
        self.store, self.faults, self.refusals, self.undone = store, [], [], 0

    def run(self, command, *words):
        out, err, status = io.StringIO(newline=""), io.StringIO(), None
        try:
            with without_hanging(), redirect_stdout(out), redirect_stderr(err):
                status = main([command, str(self.store.path), *words])
            self._require_text(out.getvalue(), err.getvalue(), words if status == 0 else ())
        except (Exception, Hang, SystemExit):
            self.faults.append(f"{command} {' '.join(words)[:60]!r}\n{traceback.format_exc(-5)[-2500:]}")
        # Every action is tried on every item, so some have nothing that they fit.
        if status == 1 and not re.search("every item was skipped|This store has no \\w+. Nothing", err.getvalue()):
            self.refusals.append(f"{command}: {err.getvalue().rpartition('ebbscope: ')[2][:300]}")
        return Run(status, out.getvalue(), err.getvalue())

    def _require_text(self, out, err, words):
        assert not (found := CONTROL_CHARACTERS.search(out + err)), (out + err)[
            max(found.start() - 80, 0) : found.end()
        ]
        if "--json" in words:
            json.loads(out, parse_constant=_refuse)
        if "--csv" in words:
            csv.field_size_limit(2**30)
            rows = list(csv.reader(io.StringIO(out, newline="")))
            assert len({len(row) for row in rows}) == 1
            assert not [cell for row in rows for cell in row if _is_formula(cell)]

    def ids(self):
        """The ids of all items, or None if Ebbscope refuses to open the store."""
        listed = self.run("list", "--all", "--json")
        return [item["id"] for item in json.loads(listed.out)["items"]] if listed.status == 0 else None

    def change(self, *words):
        """Applies an action and undoes it. It is a fault if the store then differs."""
        before = self.store.state()
        done = self.run(*words, "--apply")
        if "`ebbscope undo` takes it back." in done.out:
            self.run("undo")
            self.undone += 1
        if (after := self.store.state()) != before:
            differing = [record for record in {*before, *after} if before.get(record) != after.get(record)]
            self.faults.append(f"{words}: not as it was after undo: {[f'{record}'[:400] for record in differing[:4]]}")

    def everything(self, random, share=1.0):
        """Runs a random share of all commands, and returns the ids that are listed."""
        surroundings, before, ids = self.store.surroundings(), self.store.state(), self.ids()
        typed = [item_id for item_id in ids or () if item_id and not re.search("^-|[\0\ufffd]", item_id)]
        typed = [
            item_id for item_id in typed if item_id.encode(errors="replace") not in BLOBS
        ]  # a blob cannot be typed
        looks, changes = list(_LOOKS), list(_CHANGES)
        if typed:
            looks += [("show", *typed), ("show", *typed, "--json"), ("show", *typed, "--at", "-40d")]
            alone = [item_id for item_id in typed if typed.count(item_id) == 1]
            changes += [
                ("edit", item_id, "--text", "New words → here") for item_id in random.sample(alone, min(len(alone), 2))
            ]
        share = share if ids is not None else min(share, 0.15)
        for words in random.sample(looks, round(len(looks) * share)):
            self.run(*words)
        if self.store.state() != before:
            self.faults.append("Looking changed the store.")
        for words in random.sample(changes, round(len(changes) * share)):
            self.change(*words)
        if (after := self.store.surroundings()) != surroundings:
            self.faults.append(f"Written outside: {[path for path in after if after[path] != surroundings.get(path)]}")
        return ids
