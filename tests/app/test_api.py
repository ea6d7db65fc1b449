"""The public API, as an agent uses it."""

import re
import subprocess
import sys
import traceback
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from ebbscope.app.api import EbbscopeError, MemoryStore, NotFound, ProjectFull, Settings, ValueTooLong
from support.database import AgentDatabase
from support.own import START, Clock, Own
from support.platforms import IS_WINDOWS
from support.postgres import ENCODED_PASSWORD, with_password
from support.processes import WITHOUT_PRIVILEGES, needs_permission_bits

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["memory", "postgres"])
def anywhere(request, clock):
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    with MemoryStore.create(url, clock=clock) if url else MemoryStore.in_memory(clock=clock) as made:
        yield made


@pytest.fixture
def store(clock):
    with MemoryStore.in_memory(clock=clock) as made:
        yield made


def test_the_manuals_examples_run_without_qt_and_leave_the_programs_own_tables_alone(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    check = "import sys, sqlmodel; print('PySide6' in sys.modules, list(sqlmodel.SQLModel.metadata.tables))"
    call = [sys.executable, "-W", "error", "-c", "\n".join([*examples, check])]
    done = subprocess.run(call, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120, check=False)
    printed = re.findall(r"print\(.*\)  # (.*)", "\n".join(examples))
    assert (done.stderr, done.stdout.splitlines()) == ("", [*printed, "False []"])
    assert printed


def test_strength_follows_the_reference_table(store):
    memory = store.remember("a")
    table = {0: 1, 24: 0.3438966638612363, 96: 0.06586934038852145, 168: 1 / 13, 8760: 0.010683736294369339, -1: 0}
    assert {hours: store.strength(memory.id, at=START + timedelta(hours=hours)) for hours in table} == pytest.approx(
        table
    )


def test_only_a_gap_longer_than_the_optimal_interval_is_spaced(anywhere, clock):
    memory, seen = anywhere.remember("a"), []
    for gap in (timedelta(hours=24), timedelta(hours=24, microseconds=1), timedelta(hours=47), timedelta(hours=49)):
        clock.time += gap
        recalled = anywhere.recall(memory.id, note="used")
        seen.append((recalled.strength, recalled.optimal_interval.days))
    assert seen == [(1.025, 1), (1.0625, 2), (1.0875, 2), (1.125, 4)]
    assert (anywhere.get(memory.id), recalled.recalls, recalled.last_recalled) == (recalled, 4, clock.time)
    assert [(it.kind, it.note) for it in anywhere.history(memory.id)] == [("create", ""), *[("recall", "used")] * 4]
    assert anywhere.strength(memory.id, at=START + timedelta(hours=48)) == pytest.approx(1.025 * 0.3438966638612363)


def test_a_clock_that_runs_backwards_keeps_the_history_in_order(store, clock):
    memory = store.remember("a")
    clock.set(hours=-5)
    assert store.recall(memory.id).strength == 1.025
    assert [event.at for event in store.history(memory.id)] == [START, START]


def test_search_finds_every_word_strongest_first_and_recalls_nothing(anywhere, clock):
    old = anywhere.remember("CAFÉ opens 100% of days", tags=["hours", "hours", "a, b"])
    clock.set(hours=5)
    new, gone = anywhere.remember("The café has 1000 cups"), anywhere.remember("cafe_closed", strength=0.1)
    anywhere.link(old.id, new.id, relation="cafe")
    anywhere.forget(gone.id)

    def found(query, **options):
        return [memory.id for memory in anywhere.search(query, **options)]

    assert found("cafe") == found("") == [new.id, old.id]
    assert found("Café HOURS") == found("100%") == [old.id]
    assert (found("cafe", limit=1), found("cafe", limit=0), found("e_")) == ([new.id], [], [])
    assert found("e_", include_pruned=True, limit=None) == [gone.id]
    assert (anywhere.get(old.id).tags, anywhere.get(old.id).recalls) == (("hours", "a, b"), 0)


def test_links_and_forgetting(anywhere, clock):
    a, b, c = (anywhere.remember(text).id for text in "abc")
    faint, strong = anywhere.link(a, b, strength=0.5), anywhere.link(c, a, relation="causes")
    assert anywhere.links(a) == [strong, faint]
    anywhere.forget(c, note="wrong")
    anywhere.forget(c)
    assert (anywhere.links(a), [it.note for it in anywhere.history(c)]) == ([faint], ["", "wrong"])
    for attempt in (lambda: anywhere.recall(c), lambda: anywhere.link(a, c), lambda: anywhere.get(faint.id)):
        with pytest.raises(NotFound):
            attempt()
    anywhere.restore(c)
    anywhere.forget(faint.id)
    assert anywhere.links(a) == [strong]
    clock.set(hours=1)
    again = anywhere.link(a, b)
    assert (again.id, again.strength, anywhere.links(b)) == (faint.id, 0.525, [again])


def test_facts_are_rejected_and_never_evicted(store, clock):
    facts = store.facts
    for number in range(200):
        facts.set("shop", f"key {number}", "é" * 1000)
    before = facts.list("shop")
    with pytest.raises(ProjectFull):
        facts.set("shop", "Key 0", "v")
    with pytest.raises(ValueTooLong):
        facts.set("shop", "new", "é" * 1000 + "x")
    assert facts.list("shop") == before
    clock.set(days=1)
    changed = facts.set("shop", "key 0", "")
    assert (changed.value, changed.created, changed.updated) == ("", START, clock.time)
    assert (facts.delete("shop", "key 1"), facts.delete("shop", "key 1"), facts.get("shop", "key 1")) == (
        True,
        False,
        None,
    )
    assert facts.set("shop", "new", "v") == facts.get("shop", "new")
    assert facts.set("Other", "k", "v") == facts.list()[0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda it: it.remember(" "), "text is empty"),
        (lambda it: it.remember("a\0b"), "plain UTF-8"),
        (lambda it: it.search("\udc80"), "plain UTF-8"),
        (lambda it: it.remember("a", importance=float("nan")), "importance must be a number from 0 to 1"),
        (lambda it: it.remember("a", strength=10**400), "strength must be a number from 0 to 100"),
        (lambda it: it.remember("a", tags="one"), "as a list"),
        (lambda it: it.remember("a", tags=None), "as a list"),
        (lambda it: it.recall(it.remember("a")), "id must be a string, not Memory"),
        (lambda _: MemoryStore("agent.db"), "MemoryStore.open"),
        (lambda _: MemoryStore.open(None), "Give the path"),
        (lambda it: it.remember("a", tags=["a\nb"]), "line break"),
        (lambda it: it.link("a", "a"), "itself"),
        (lambda it: it.search(limit=-1), "limit"),
        (lambda it: it.strength("nobody"), "No memory or link"),
        (lambda it: it.facts.set("shop", "", "v"), "key is empty"),
        (lambda it: it.configure(curve="bell"), "curve must be one of"),
        (lambda it: it.configure(bost=1), "no setting bost"),
        (lambda it: it.configure(replay_every_days=0.01), "more than 1,000 times"),
        (lambda it: (it.close(), it.search()), "closed"),
    ],
)
def test_bad_input_is_named(store, attempt, message):
    with pytest.raises(EbbscopeError, match=message):
        attempt(store)


def test_numpy_numbers_are_numbers(store):
    memory = store.remember("a", importance=np.float32(0.5), strength=np.int64(2))
    assert (memory.importance, memory.strength, store.search(limit=np.int64(1))) == (0.5, 2, [memory])


def test_a_query_may_be_as_long_as_a_prompt(anywhere):
    text = " ".join(map(str, range(1500))) + " " + "x" * 60_000
    memory = anywhere.remember(text)
    assert [anywhere.search(text + more) for more in ("", "y", " z")] == [[memory], [], []]


@pytest.mark.parametrize("wrong", [{"settings": {"boost": 1}}, {"clock": START}])
def test_a_wrong_argument_leaves_no_file(tmp_path, wrong):
    with pytest.raises(EbbscopeError, match=next(iter(wrong))):
        MemoryStore.create(tmp_path / "new.db", **wrong)
    assert not list(tmp_path.iterdir())


@needs_permission_bits
def test_a_read_only_file_gets_no_side_files_that_would_lock_writers_out(tmp_path):
    MemoryStore.create(path := tmp_path / "own.db").close()
    path.chmod(0o444)
    code = f"{WITHOUT_PRIVILEGES}\nfrom ebbscope.app.api import MemoryStore\nMemoryStore.open({str(path)!r})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert ("is read-only" in done.stderr, list(tmp_path.iterdir())) == (True, [path])


def test_a_clock_needs_a_time_zone():
    with MemoryStore.in_memory(clock=datetime.now) as store, pytest.raises(EbbscopeError, match="time zone"):
        store.remember("a")


def test_a_file_keeps_its_memories_and_settings(tmp_path):
    with closing(Own(tmp_path / ("a%b #1.db" if IS_WINDOWS else "a?b #1.db"), boost=0.5)) as own:
        memory = own.api.remember("a")
        own.api.configure(weak_link=0.2)
    with MemoryStore.open(own.path, create=True, clock=own.clock) as store:
        assert (store.get(memory.id), store.settings()) == (memory, Settings(boost=0.5, weak_link=0.2))
    assert own.sql("PRAGMA journal_mode") == [{"journal_mode": "wal"}]


def test_nothing_that_is_there_is_touched(tmp_path):
    AgentDatabase(tmp_path / "theirs.db").sql("CREATE TABLE theirs (id)")
    (tmp_path / "notes.txt").write_text("Not a database, and longer than the header of one. " * 9)
    (tmp_path / "moved.db-wal").write_text("commits")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, create, message in [
        ("theirs.db", True, "something other"),
        ("theirs.db", False, "not an Ebbscope store"),
        ("notes.txt", True, "not a SQLite database"),
        ("moved.db", True, "left from another database"),
        ("missing.db", False, "does not exist"),
        ("no/folder.db", True, "cannot be opened"),
    ]:
        with pytest.raises(EbbscopeError, match=message):
            MemoryStore.open(tmp_path / name, create=create)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_password_is_never_shown(postgres):
    url = with_password(postgres.new_database())
    with MemoryStore.create(url) as store:
        shown = [repr(store)]
    wrong = url.replace(ENCODED_PASSWORD, "s3cret")
    for address in (url, wrong, url + "_missing", url + "?nonsense=1", url.replace("postgresql", "mysql"), Path(url)):
        with pytest.raises(EbbscopeError) as raised:
            MemoryStore.create(address)
        shown += traceback.format_exception(raised.value)
    assert not re.search("s3cr|w0rd", "".join(shown))


def test_a_lost_connection_is_made_again(postgres):
    url = postgres.new_database()
    with MemoryStore.create(url) as store:
        memory = store.remember("a")
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        assert postgres.sql(url, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert store.recall(memory.id).recalls == 1
