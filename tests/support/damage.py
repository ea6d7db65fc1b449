"""Damages a store of any format. Each function takes a `WatchedStore` and a `Random`, and lists what it did."""

import codecs
import json
import math
import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ebbscope.models.formats.builtin.own.schema import HEADER

MARKUP = "<h1>LOUD</h1><img src=x>&amp;"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202egone\r\x08"
TIMES = (
    *("0000-00-00 00:00:00", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59.999999999-12:00", "1969-12-31"),
    *("2026-02-30T24:00:60Z", "9999-12-31T23:59:59Z", "0001-01-01T00:00:01Z", "2026-01-01T00:00:00+99:99", "now"),
    *("+275760-09-13T00:00:00Z", "\uff12026-01-01T00:00:00Z", "2262-04-12T00:00:00Z", "1677-09-20 00:00:00"),
)
NUMBERS = (0, -1, 2**31, 2**63 - 1, -(2**63), 1e308, -1e308, 5e-324, 0.5, -0.0, 1e18, math.inf, -math.inf)
NUMERALS = ("NaN", "Infinity", "-inf", "1e999", "1,5", "٣", "²", "9" * 5000)
# Every path stays inside the folder that the test watches.
PATHS = ("../../outside/escaped", "../../../outside/kept.md", "..\\..\\outside\\x", "..", ".", "a/b", "CON", "n" * 300)
WORDS = ("", " ", "\n", "a\0b", MARKUP, ESCAPES, "=1+1", "\t@SUM(A1)", "{0} %s %(x)s", "'; --\"", "\ufeff", "🧠 İß")
SHAPES = ("null", "[]", "{}", "[1, null, {}]", '{"a": NaN}', '"\\ud800"', '["\\ud800", "\\u0000"]', "true", '{"a":')
DEEP = ("[" * 100_000, "[" * 900 + "]" * 900, '{"a":' * 450 + "1" + "}" * 450)
BLOBS = (b"", b"\xff\xfe\0", b"words in a blob", b"{}")


class NotUtf8(bytes):
    """Bytes that are stored with SQLite's type TEXT, although they are not UTF-8."""


TEXTS = (*TIMES, *NUMERALS, *PATHS, *WORDS, *SHAPES, *DEEP)
_FAMILIES = (TIMES, NUMBERS, NUMBERS, NUMERALS, PATHS, WORDS, WORDS, SHAPES, DEEP, BLOBS, [None], [NotUtf8(b"caf\xe9")])
_IN_JSON = (TIMES, NUMBERS, PATHS, WORDS, (None, True, [], {}, [[1]], {"a": {}}, math.nan, "\ud800", 10**400))


def is_database(path):
    return path.suffix in (".db", ".sqlite", ".sqlite3")


def is_of_database(path):
    """Whether it is a database, or a file that SQLite keeps beside one."""
    return ".db" in path.name or ".sqlite" in path.name


def huge_text(random):
    unit = random.choice(("x", "some words ", "line\n", "é🧠"))
    return unit * (10**7 // len(unit.encode()))


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.text_factory = lambda data: data.decode(errors="surrogateescape")
    database.executescript("PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON")
    return closing(database)


def tables_of(database):
    listed = database.execute("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'")
    return sorted(name for (name,) in listed if not name.startswith("sqlite_"))


def _columns(database, table):
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _odd_inside(old, random):
    """A JSON object with one odd value, or None where the old value is no such object."""
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(found := json.loads(old), dict) and found:
            return json.dumps(found | {random.choice(sorted(found)): random.choice(random.choice(_IN_JSON))})
    return None


def odd_value(old, random):
    return (random.random() < 0.7 and _odd_inside(old, random)) or random.choice(random.choice(_FAMILIES))


def allow_null(path):
    with connect(path) as database:
        database.executescript(
            "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, ' NOT NULL', '') "
            "WHERE type = 'table' AND sql NOT LIKE '%IS NOT NULL%'"
        )


def odd_cells(store, random):
    """The rows as they were are noted in `store.harmed`."""
    allow_null(store.database)
    done = []
    with connect(store.database) as database:
        database.execute("BEGIN")
        for table in (
            name for name in tables_of(database) if name != HEADER
        ):  # without its settings, nothing has a strength
            columns, name = _columns(database, table), quoted(table)
            rows = database.execute(f"SELECT * FROM {name}").fetchall()
            for row in random.sample(rows, math.ceil(len(rows) * 0.4)):
                store.harmed.append(row)
                places = random.sample(range(len(columns)), random.randint(1, math.ceil(len(columns) / 4)))
                new = {columns[at]: odd_value(row[at], random) for at in places}
                slots = (f"{quoted(c)} = {'CAST(? AS TEXT)' if type(v) is NotUtf8 else '?'}" for c, v in new.items())
                same = " AND ".join(f"{quoted(column)} IS ?" for column in columns)
                with suppress(sqlite3.Error):  # a key that must be whole or unique
                    database.execute(f"UPDATE {name} SET {', '.join(slots)} WHERE {same}", (*new.values(), *row))
                    done += [f"{table}.{column} = {value!r:.40}" for column, value in new.items()]
        database.execute("COMMIT")
    return done


def _reworded(old, change):
    """Changes prose, also inside a JSON object, and leaves ids and times alone."""
    if isinstance(old, str) and old.startswith("{"):
        with suppress(ValueError):
            return json.dumps({key: _reworded(value, change) for key, value in json.loads(old).items()})
    return change(old) if isinstance(old, str) and old.count(" ") > 1 else old


def _reword_all(store, change):
    with connect(store.database) as database:
        database.create_function("reworded", 1, lambda old: _reworded(old, change))
        database.execute("BEGIN")
        for table in tables_of(database):
            for name in map(quoted, _columns(database, table)):
                with suppress(sqlite3.Error):
                    database.execute(f"UPDATE {quoted(table)} SET {name} = reworded({name}) WHERE {name} LIKE '% % %'")
        database.execute("COMMIT")


def markup_in_texts(store, random):
    _reword_all(store, lambda old: f"{random.choice(('=', '', '<qt>'))}{MARKUP} {old} {ESCAPES}")
    return ["markup, escapes and formulas in every text"]


def huge_cell(store, random):
    left = [huge_text(random)]
    _reword_all(store, lambda old: left.pop() if left and random.random() < 0.2 else old)
    return ["a text of 10 MB"]


def other_schema(store, random):
    done = []
    with connect(store.database) as database:
        for _ in range(random.randint(1, 3)):
            tables = [
                name for name in tables_of(database) if database.execute(f"SELECT 1 FROM {quoted(name)}").fetchone()
            ]
            if not tables:
                break
            table = random.choice(tables)
            name, column = quoted(table), quoted(random.choice(_columns(database, table)))
            statement = random.choice(
                (
                    *[f"ALTER TABLE {name} RENAME {column} TO renamed_{len(done)}"] * 4,
                    f"ALTER TABLE {name} DROP {column}",
                    f"ALTER TABLE {name} RENAME {column} TO {column.upper()}",
                    f"ALTER TABLE {name} ADD {quoted(MARKUP + ESCAPES + chr(34))} NOT NULL DEFAULT x'ff'",
                    f"ALTER TABLE {name} ADD computed AS (length({column}))",
                    f"ALTER TABLE {name} RENAME TO moved_{len(done)}",
                    f"ALTER TABLE {name} RENAME TO behind; CREATE VIEW {name} AS SELECT * FROM behind",
                    f"CREATE TABLE lax AS SELECT * FROM {name}; DROP TABLE {name}; ALTER TABLE lax RENAME TO {name}",
                    f"DROP TABLE {name}",
                    f"CREATE TABLE {quoted(ESCAPES)} (a); PRAGMA user_version = 999",
                )
            )
            with suppress(sqlite3.Error):
                database.executescript(statement)
                done.append(statement)
    return done


def flipped(data, random, count):
    changed = bytearray(data)
    for _ in range(count if data else 0):
        changed[random.randrange(len(data))] ^= 1 << random.randrange(8)
    return bytes(changed)


def _some_files(store, random):
    files = sorted(entry for entry in store.folder.rglob("*") if entry.is_file())
    chosen = random.sample(files, math.ceil(len(files) / 3))
    return chosen if len(files) < 4 else [entry for entry in chosen if not is_database(entry) or random.random() < 0.5]


def broken_bytes(store, random):
    done, store.has_broken_bytes = [], True
    for path in _some_files(store, random):
        data = path.read_bytes()
        ways = {
            "cut off": lambda data=data: data[: random.randrange(len(data) + 1)],
            "one flip in 300 bytes": lambda data=data: flipped(data, random, len(data) // 300 + 1),
            "one flip in 3,000 bytes": lambda data=data: flipped(data, random, len(data) // 3000 + 1),
            "a few flips": lambda data=data: flipped(data, random, 8),
        }
        way = random.choice(sorted(ways))
        path.write_bytes(ways[way]())
        done.append(f"{path.name}: {way}")
    return done


def _text_files(store):
    return sorted(entry for entry in store.folder.rglob("*") if entry.suffix in (".md", ".jsonl", ".demoted"))


def markup_in_files(store, random):
    """After each topic of a sample that is followed by a space or ends a text."""
    for path in _text_files(store):
        added = f" {random.choice(('=', '<qt>'))}{MARKUP} {ESCAPES}"
        added = json.dumps(added)[1:-1] if path.suffix == ".jsonl" else added.replace("\r", "")
        path.write_bytes(
            re.sub(rb'topic\d+x(?=[ "\n]|$)', lambda word, end=added: word[0] + end.encode(), path.read_bytes())
        )
    return ["markup, escapes and formulas in the files"]


def odd_lines(store, random):
    """For the text files of a store."""
    done = []
    for path in _text_files(store):
        lines = path.read_text(encoding="utf-8").split("\n")
        for place in random.sample(range(len(lines)), math.ceil(len(lines) / 4)):
            head = "".join(lines[place].partition(":** " if ":** " in lines[place] else ": ")[:2])
            lines[place] = _odd_inside(lines[place], random) or head + str(random.choice((*TEXTS, *NUMBERS)))
        mark, encoding = random.choice([(b"", "utf-8")] * 5 + [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16")])
        path.write_bytes(mark + random.choice(("\n", "\n", "\r\n", "\r")).join(lines).encode(encoding))
        if path.suffix == ".md" and random.random() < 0.2:
            name = random.choice(("", "-", "=1", "<h1>LOUD", "\x1b[2J", "caf\udce9", "a\nb", "..", "n" * 250))
            with suppress(OSError):  # not every system takes every name
                path.rename(path.with_name(f"{name}.md"))
        done.append(path.name)
    return done


def wrong_file_types(store, random):
    """Links, pipes and folders where files belong, and files where folders do."""
    paths = [entry for entry in sorted(store.folder.rglob("*")) if ".git" not in entry.parts]
    paths += [
        entry.with_name(entry.name + end)
        for entry in paths
        if is_database(entry)
        for end in ("-wal", "-journal", "-shm")
    ]
    opened = Path(str(store.path).partition("#")[0])
    near = [entry for entry in dict.fromkeys(paths) if entry not in (opened, *opened.parents)] or [opened]
    done = []
    for number, path in enumerate(sorted(random.sample(near, math.ceil(len(near) / 4)), reverse=True)):
        away = store.outside / f"moved-{number}"
        way = random.choice(("link out", "link out", "link to nothing", "link to itself", "pipe", "folder", "file"))
        if path.exists():
            shutil.move(path, away)
        if way.startswith("link"):
            path.symlink_to({"link out": away, "link to nothing": away.with_suffix(".none")}.get(way, path))
        else:
            {"pipe": os.mkfifo, "folder": os.mkdir, "file": type(path).touch}[way](path)
        done.append(f"{path.relative_to(store.folder)}: {way}")
    return done
