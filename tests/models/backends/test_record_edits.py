"""Edits of single records in real files, through the engine and its journal."""

import codecs
import os
import random
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from ebbscope.models.backends import files
from ebbscope.models.backends.files import FolderBackend, FolderTransaction
from ebbscope.models.changes import batches
from ebbscope.models.changes.engine import Engine
from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.core.edits import FileEdit
from ebbscope.models.core.errors import Conflict
from ebbscope.models.core.plan import Change, Group, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.record_file import EditSequence, RecordFile
from ebbscope.models.core.record_lines import Lines
from ebbscope.models.findings.purge import Purger
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import Marks
from support.stress import short_or_long

BOM = codecs.BOM_UTF8
SECTION = "\n§\n".encode()
LONG_AGO = 1_600_000_000 * 10**9


def plan_of(*items):
    """Each item is one edit, or a list of them."""
    edits = [item if isinstance(item, list) else [item] for item in items]
    changes = [Change(str(number), "note", "A note", "", {}, {}, own) for number, own in enumerate(edits)]
    return Plan.of("prune", 0, [(Group("Notes"), change) for change in changes])


class Notes:
    def __init__(self, folder):
        self.path = folder / "store" / "MEMORY.md"
        self.home = folder / "agent home"
        self.path.parent.mkdir()
        self.home.mkdir()
        self.data_folder = StoreDataFolder(folder / "data", "store")
        self.engine = Engine({"files": FolderBackend(self.path.parent, reaches_outside=True)}, self.data_folder)

    def holding(self, content, **options):
        self.path.write_bytes(content)
        return RecordFile("files", self.path.name, content, **options)

    @property
    def content(self):
        return self.path.read_bytes()

    def apply(self, *items):
        return self.engine.apply(plan_of(*items), Progress())

    def undo(self):
        return [item.reason for item in self.engine.undo(Progress()).skipped]

    def redo(self):
        return [item.reason for item in self.engine.redo(Progress()).skipped]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "PAUSE_SECONDS", 0)
    return Notes(tmp_path)


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        (b"a\nb\nc\n", [(1, 2)], b"a\nc\n"),
        (b"a\rb\r", [(1, 1, b"c")], b"a\rb\r\r\nc"),
        (b"a\r\nb\r\nc", [(1, 2, b"x\ny"), (3, 3, b"z")], b"a\r\nx\r\ny\r\nc\r\nz"),
        (BOM + b"a\nb", [(0, 1)], BOM + b"b"),
        (b"a\nb\r\nc", [(2, 3)], b"a\nb"),
        (b"a\n\nb", [(2, 3)], b"a\n\n"),
        (b"\xff\nx\nx\nx\n", [(3, 4), (1, 2, b"y")], b"\xff\ny\nx\n"),
        (b"a\n\nb\n\nc\n", [(2, 4), (3, 5)], b"a\n\n"),
        (b"a", [(0, 1)], b""),
    ],
)
def test_only_the_records_change_and_undo_restores_every_byte(notes, before, edits, after):
    file = notes.holding(before)
    planned = [file.edit(*edit) for edit in edits]
    notes.apply(*planned)
    assert notes.content == after
    assert (notes.undo(), notes.content) == ([], before)
    assert (notes.redo(), notes.content) == ([], after)


@pytest.mark.parametrize(
    ("before", "edit", "by_agent", "undone"),
    [
        (b"a\nb", (1, 2), b"a\nc\n", b"a\nb\nc\n"),
        (b"a\r\nb", (1, 2, b"x"), b"a\r\nx\r\nc", b"a\r\nb\r\nc"),
        (b"a\nb\nc\n", (1, 2), b"new\nreworded\nc\n", b"new\nreworded\nb\nc\n"),
        (b"- a\n- b\n", (1, 2), b"- a\n  - child\n", b"- a\n  - child\n- b\n"),
        (b"a\nb\n", (1, 2), b"a\nb and more\n", b"a\nb\nb and more\n"),
        (b"a\nb\nc\n", (1, 2, b"x"), b"c\nx\na\n", b"c\nb\na\n"),
        (b"# A\nx\n# B\ny\n", (1, 2), b"# A\n# B\ny\nx\n", b"# A\nx\n# B\ny\nx\n"),
        (b"# A\nx\n# B\ny\n", (3, 4, b"x"), b"new\n# A\nx\n# B\nx\nz\n", b"new\n# A\nx\n# B\ny\nz\n"),
    ],
)
def test_undo_keeps_what_the_agent_has_written(notes, before, edit, by_agent, undone):
    notes.apply(notes.holding(before).edit(*edit))
    notes.path.write_bytes(by_agent)
    assert (notes.undo(), notes.content) == ([], undone)
    assert (notes.redo(), notes.content) == ([], by_agent)


@pytest.mark.parametrize(
    ("before", "by_agent", "reason"),
    [
        (b"a\nx\nb\n", b"a\nx and more\nnot x\nb\n", "changed or removed"),
        (b"a\nx\nb\n", b"a\nx\n  - child\nb\n", "lines have been added"),
        (b"a\nx\nb\nx\n", b"a\nb\nx\n", "cannot tell"),
        (b"a\nx\nx\nb\n", b"a\nx\nb\nx\n", "cannot tell"),
        (b"a\nx\nx\nb\n", b"a\nx\nx\nx\nb\n", "cannot tell"),
        (b"a\nx\nb\nx\nc\n", b"d\nx\ne\nx\nf\n", "cannot tell"),
    ],
)
def test_a_record_that_is_in_doubt_is_refused(notes, before, by_agent, reason):
    edit = notes.holding(before).edit(1, 2, b"y")
    notes.path.write_bytes(by_agent)
    with pytest.raises(Conflict, match=reason):
        notes.apply(edit)
    assert notes.content == by_agent


def test_an_entry_goes_with_one_separator(notes):
    file = notes.holding(SECTION.join([b"a\nb", b"b", b"c\n"]), separator=SECTION)
    notes.apply(file.edit(1, 2), file.edit(2, 3))
    assert notes.content == b"a\nb\n"
    notes.path.write_bytes(SECTION.join([b"a\nb", b"d"]))
    assert (notes.undo(), notes.content) == ([], SECTION.join([b"a\nb", b"b", b"c", b"d"]))


def test_an_item_with_several_edits_is_undone_whole_or_not_at_all(notes):
    file = notes.holding(b"a\nb\nc\nd\n")
    notes.apply(file.edit(3, 4), [file.edit(0, 1, b"x"), file.edit(1, 2)])
    notes.path.write_bytes(b"reworded\nc\n")
    assert (len(notes.undo()), notes.content) == (1, b"reworded\nc\nd\n")


def test_two_changes_of_one_record_are_not_applied_together(notes):
    file = notes.holding(b"a\nb\n")
    with pytest.raises(Conflict, match="same lines"):
        notes.apply(file.edit(0, 1, b"x"), file.edit(0, 1))
    plan = joined("review", 0, [plan_of(file.edit(0, 1, b"x")), plan_of(file.edit(0, 1), file.edit(1, 2))])
    notes.engine.apply(plan, Progress())
    assert (len(plan.skipped), notes.content) == (1, b"x\n")


def test_insertions_create_a_file_under_another_root_and_undo_removes_it(notes):
    file = RecordFile("files", "rules/new/a.md", None, root=str(notes.home))
    notes.apply(file.edit(0, 0, b"a"), file.edit(0, 0, b"b"))
    assert (notes.home / file.path).read_bytes() == b"a\nb\n"
    assert (notes.undo(), (notes.home / file.path).exists()) == ([], False)


def test_a_line_that_the_agent_appends_during_the_write_is_kept(notes, monkeypatch):
    file = notes.holding(b"a\nb\n")
    appended = [b"a\nb\nc\n"]
    monkeypatch.setattr(files, "finish_draft", lambda *_: appended and notes.path.write_bytes(appended.pop()))
    notes.apply(file.edit(0, 1))
    assert notes.content == b"b\nc\n"


@pytest.mark.parametrize(("by_agent", "lost"), [(None, 0), (b"a\nb\nc\nnew\n", 2)])
def test_reading_back_notices_an_agent_that_rewrote_the_file(notes, monkeypatch, by_agent, lost):
    file = notes.holding(b"a\nb\nc\n")
    monkeypatch.setattr(files, "sync_folder", lambda _: by_agent and notes.path.write_bytes(by_agent))
    plan = replace(plan_of(file.edit(0, 1), file.edit(1, 2, b"x")), read_back=True)
    assert len(notes.engine.apply(plan, Progress()).warnings) == lost


@pytest.mark.parametrize("keeps_time", [False, True])
def test_the_modification_time_is_restored_unless_the_agent_has_written(notes, keeps_time):
    notes.apply(notes.holding(b"a\nb\n", modified=LONG_AGO, keeps_time=keeps_time).edit(0, 1))
    assert (notes.path.stat().st_mtime_ns == LONG_AGO) == keeps_time
    assert (notes.undo(), notes.path.stat().st_mtime_ns) == ([], LONG_AGO)
    notes.redo()
    notes.path.write_bytes(b"b\nc\n")
    os.utime(notes.path, ns=(LONG_AGO + 10**10,) * 2)
    assert (notes.undo(), notes.path.stat().st_mtime_ns) == ([], LONG_AGO + 10**10)


def test_a_removed_file_comes_back_with_its_time(notes):
    notes.holding(b"a")
    notes.apply(FileEdit("files", "MEMORY.md", b"a", None, old_time=LONG_AGO))
    assert (notes.undo(), notes.path.stat().st_mtime_ns) == ([], LONG_AGO)


def test_a_link_is_written_through_only_under_a_root_and_stays_a_link(notes, tmp_path):
    notes.path.symlink_to(target := notes.path.with_name("AGENTS.md"))
    notes.apply(notes.holding(b"a\nb\n").edit(0, 1))
    assert (notes.path.is_symlink(), target.read_bytes()) == (True, b"b\n")
    with pytest.raises(Conflict, match="is a symbolic link"):
        notes.apply(FileEdit("files", "MEMORY.md", b"b\n", None))
    notes.path.unlink()
    notes.path.symlink_to(tmp_path / "outside.md")
    with pytest.raises(Conflict, match="leads out of the store"):
        notes.apply(notes.holding(b"a\nb\n").edit(0, 1))
    assert notes.content == b"a\nb\n"


def test_a_purge_finds_a_secret_in_the_record_and_none_in_its_neighbour(notes):
    secret = b"The token is " + b"ghp" + b"_" + b"aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"
    file = notes.holding(b"a\n" + secret + b"\n")
    notes.apply(file.edit(0, 1), file.edit(1, 2))
    marks = Marks(notes.data_folder)
    with closing(marks.backend):
        purger = Purger(notes.data_folder, marks)
        found = purger.copies(Progress())
        assert [(copy.id, copy.gives_up) for copy in found] == [("1", "undo")]
        purger.purge(found, Progress())
    assert (notes.undo(), notes.content) == ([], b"a\n")


class Killed(BaseException):
    """Passes every handler, so that the journal stays as a kill would leave it."""


@pytest.mark.parametrize("appended", [b"", b"new\n"])
@pytest.mark.parametrize("is_written", [False, True])
@pytest.mark.parametrize("fatal_commit", range(4))
def test_undo_after_an_interruption_knows_what_was_written(notes, monkeypatch, fatal_commit, is_written, appended):
    before = b"a\nx\nx\nx\nb\ny\nc\n"
    file, commit, commits = notes.holding(before), FolderTransaction.commit, iter(range(99))

    def interrupted(transaction):
        is_fatal = next(commits) == fatal_commit
        if is_written or not is_fatal:
            commit(transaction)
        if is_fatal:
            raise Killed

    def apply_and_undo():
        notes.apply(file.edit(1, 2), file.edit(3, 4), [file.edit(0, 0, b"y"), file.edit(5, 6)], file.edit(6, 7, b"x"))
        notes.undo()

    monkeypatch.setattr(batches, "FIRST_BATCH_COST", 2)
    monkeypatch.setattr(FolderTransaction, "commit", interrupted)
    with pytest.raises(Killed):
        apply_and_undo()
    notes.path.write_bytes(notes.content + appended)
    assert (notes.undo(), notes.content) == ([], before + appended)


def random_step(rng):
    """A file with many equal lines, edits of it in any order, and the texts of the lines that they should leave."""
    separator = rng.choice([b"\n", b"\n", SECTION])
    words = [b"x", b"x", b"x y", b"\xff", *([b""] if separator == b"\n" else [])]
    texts = [rng.choice([*words, b"line %d" % number, b"line %d" % number]) for number in range(rng.randint(1, 9))]
    endings = rng.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]])
    lines = [text + separator.replace(b"\n", rng.choice(endings)) for text in texts]
    if texts[-1] and (separator == SECTION or rng.random() < 0.5):
        lines[-1] = texts[-1] + rng.choice([b"", endings[0]])
    file = RecordFile("files", "a.md", rng.choice([b"", BOM]) + b"".join(lines), separator=separator)
    edits, expected, start = [], [], 0
    while start < len(texts):
        stop = min(start + rng.randint(1, 2), len(texts))
        new = rng.choice([None, None, [], [], [b"x"], [b"new %d" % start, b"x"]])
        if rng.random() < 0.15:
            edits.append(file.edit(start, start, b"x"))
            expected.append(b"x")
        if new is not None and new != texts[start:stop]:
            edits.append(file.edit(start, stop, separator.join(new)))
        expected += texts[start:stop] if new is None else new
        start = stop
    rng.shuffle(edits)
    return file, edits, expected


def texts_of(content, separator):
    file = Lines(content, separator)
    return [file.text_of(line) for line in file.lines]


def edited(content, edits):
    """The file is read anew for each edit, as it is where a batch ends."""
    for edit in edits:
        content = (Lines(content, edit.separator).edited(edit) or Lines(content, edit.separator)).content
    return content


def test_random_steps_are_undone_exactly_and_also_after_the_agent_has_appended():
    rng = random.Random(1)
    for _ in range(1500):
        file, planned, expected = random_step(rng)
        edits = EditSequence().fitted(planned)
        undo = [edit.inverse() for edit in reversed(edits)]
        after = edited(file.content, edits)
        assert texts_of(after, file.separator) == expected
        assert after.startswith(BOM) == file.content.startswith(BOM)
        assert edited(after, undo) == file.content
        appended = file.separator.join([*expected, b"appended"])
        original = [*texts_of(file.content, file.separator), b"appended"]
        assert texts_of(edited(appended, undo), file.separator) == original


def kill_at_a_rename(monkeypatch, fatal_rename, is_renamed):
    """Stops just before or after that one of the renames and removals of MEMORY.md, and cleans nothing up."""
    renames, unlink = iter(range(99)), Path.unlink

    def fatal(call):
        def interrupted(path, *target, **options):
            if (target or [path])[0].name != "MEMORY.md" or next(renames) != fatal_rename:
                return call(path, *target, **options)
            if is_renamed:
                call(path, *target, **options)
            monkeypatch.setattr(Path, "unlink", lambda *_, **__: None)
            raise Killed

        return interrupted

    monkeypatch.setattr(Path, "replace", fatal(Path.replace))
    monkeypatch.setattr(Path, "unlink", fatal(unlink))


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("move", ["apply", "undo", "redo"])
def test_after_a_kill_and_a_rewrite_undo_does_what_it_would_have_done_without_the_kill(notes, move, is_renamed):
    """The entries have one or two lines, most of which other entries have too."""
    rng, is_in_effect = random.Random(3), is_renamed != (move == "undo")
    for _ in range(short_or_long(8, 150)):
        lines = [rng.choice([b"X\n", b"X\n", b"Y\n", b"%d\n" % number]) for number in range(8)]
        file = notes.holding(b"".join(lines))
        planned = [file.edit(line, line + rng.randint(1, 2)) for line in sorted(rng.sample([0, 2, 4, 6], 2))]
        moves = {"apply": partial(notes.apply, planned), "undo": notes.undo, "redo": notes.redo}
        for earlier in list(moves)[: list(moves).index(move)]:
            moves[earlier]()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
            kill_at_a_rename(patch, 0, is_renamed)
            moves[move]()
        lines = notes.content.splitlines(keepends=True)
        lines.insert(rng.randrange(len(lines)), rng.choice([b"by the agent\n", b"X\n"]))
        notes.path.write_bytes(rewritten := b"# New\n" + b"".join(lines))
        undo = [edit.inverse() for edit in reversed(EditSequence().fitted(planned))]
        assert (notes.undo(), notes.content) == ([], edited(rewritten, undo) if is_in_effect else rewritten)
        assert list(notes.path.parent.iterdir()) == [notes.path]


def test_a_draft_that_the_user_deletes_after_a_kill_is_not_taken_for_a_write(notes):
    file = notes.holding(b"X\nX\nY\nX\nY\n")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        kill_at_a_rename(patch, 0, is_renamed=False)
        notes.apply(file.edit(0, 1), file.edit(1, 3), file.edit(3, 5))
    next(notes.path.parent.glob("*.tmp")).unlink()
    assert (notes.undo(), notes.content) == ([], file.content)


@pytest.mark.parametrize("first", [0, 1])
def test_undo_removes_the_folders_that_its_step_made_unless_they_hold_more(notes, monkeypatch, first):
    monkeypatch.setattr(batches, "FIRST_BATCH_COST", 1)
    (own := notes.path.with_name("own")).mkdir()
    rules = own / "new" / "rules"
    notes.apply(
        FileEdit("files", "own/new/rules/a.md", None, b"a"),
        RecordFile("files", "own/new/rules/b.md", None).edit(0, 0, b"b"),
    )
    notes.engine.undo(Progress(), 1, {first})
    assert len(list(rules.iterdir())) == 1
    assert (notes.undo(), list(own.iterdir())) == ([], [])
    notes.redo()
    rules.with_name("settings.json").touch()
    assert (notes.undo(), list(own.rglob("*"))) == ([], [rules.parent, rules.with_name("settings.json")])
