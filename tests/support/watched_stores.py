"""The stores that the damage tests start from, each in a folder that is watched for writes outside the store."""

import os
import sqlite3
import stat
from contextlib import closing

from . import damage, schemas
from .on_postgres import Facts
from .sample import SqlSample
from .samples import SAMPLES, WRITERS
from .shodh import VERSIONS, Encoder, Shodh, id_of, wrapped
from .stress import DEMOS, IS_LONG
from .times import DAY, SECOND, whole_second_now

SEED = os.environ.get("EBBSCOPE_SEED", "")
"""Set it to anything for other damage."""
EVERY_FORMAT = (*(name for name, builder in SAMPLES.items() if not builder.on_server), "comparison")
_ONLY_IN_SQLITE = [name for name in EVERY_FORMAT if issubclass((SAMPLES | WRITERS)[name], SqlSample)]
IN_SQLITE = (*_ONLY_IN_SQLITE, "codex", "openclaw")
IN_TEXT_FILES = tuple(name for name in EVERY_FORMAT if name not in (*_ONLY_IN_SQLITE, "shodh"))


def long_only(test):
    """Marks a test that only `make stress` collects."""
    test.__test__ = IS_LONG
    return test


class WatchedStore:
    """A format's demo store, or else its sample. `harmed` collects the rows that a test damages."""

    def __init__(self, name, root):
        self.name, self.root, self.now = name, root.resolve(), whole_second_now()
        self.folder, self.outside = self.root / "deep" / "down" / "store", self.root / "deep" / "down" / "outside"
        self.harmed, self.has_broken_bytes = [], False
        for folder in (self.folder, self.outside):
            folder.mkdir(parents=True)
        (self.outside / "kept.md").write_text("# Standing preference: not of this store\n")
        self.path = self._build()
        self.database = min(filter(damage.is_database, self.folder.rglob("*")), default=None)

    def _build(self):
        if self.name in DEMOS:
            return DEMOS[self.name].write_demo(self.folder, self.now)
        if self.name == "guessed":
            return schemas.jottings(self.folder / "store.db")
        return (SAMPLES | WRITERS)[self.name](self.folder, topics=8).path

    def surroundings(self):
        """Every file and folder outside the store, to compare before and after."""
        return {path: content for path, content in _tree(self.root).items() if self.folder not in (path, *path.parents)}

    def state(self):
        """Every file's bytes, and every row's values with their types. Folders and the files of locks are left out."""
        files = {
            path: content
            for path, content in _tree(self.folder).items()
            if not damage.is_of_database(path) and path.suffix != ".lock" and content != stat.S_IFDIR
        }
        if not self.database or not self.database.is_file() or self.has_odd_side_file:
            return files
        try:
            with damage.connect(self.database) as database:
                if self.has_broken_bytes and database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                    return files
                for table in damage.tables_of(database):
                    rows = database.execute(f"SELECT * FROM {damage.quoted(table)}")
                    files |= {(table, repr(row)): True for row in rows}
        except (sqlite3.Error, UnicodeError):
            pass  # what SQLite cannot read cannot be compared
        return files

    @property
    def has_odd_side_file(self):
        return any(
            path.is_symlink() or not path.is_file() for path in self.database.parent.glob(f"{self.database.name}*")
        )


def _tree(root):
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (root / folder / name for name in (*folders, *names)):
            kind = stat.S_IFMT(path.lstat().st_mode)
            # Opening a database would drop the locks that this process has on it.
            if kind == stat.S_IFREG:
                found[path] = (path.stat().st_mtime_ns,) if damage.is_of_database(path) else path.read_bytes()
            else:
                found[path] = kind
    return found


class WatchedShodhStore(WatchedStore):
    """A shodh store with records in every version of the layout."""

    def __init__(self, root, random=None):
        """With `random`, every other record is odd or broken."""
        self._random = random
        super().__init__("shodh", root)

    def _build(self):
        with closing(Shodh(self.folder / "alice")) as built:
            for number in range(1, 41):
                version, at = VERSIONS[number // 2 % 4], self.now - number * DAY
                built.add(number, f"The memory number {number}", days=number, version=version, full=number % 3 == 0)
                if self._random and number % 2:
                    built.put(number, self._odd_record(number, version, at))
                if number == 20:
                    built.flush()
        return built.path

    def _odd_record(self, number, version, at):
        pick = self._random.choice
        fields = {"importance": pick((0.5, -1.0, 3e38, float("nan"), float("inf"))), "tags": [pick(damage.WORDS)]}
        times = [pick((at, at, 0, 253402300799 * SECOND, -62135596800 * SECOND)) for _ in range(2)]
        text = pick((*damage.WORDS, *damage.PATHS, damage.MARKUP + damage.ESCAPES))
        data = Encoder(version, True).record(id_of(number), text, *times, accesses=pick((0, 2**32 - 1)), **fields)
        if self._random.random() < 0.6:
            return data
        if data.startswith(b"SHO"):  # with a checksum that fits, or nothing would be decoded
            return wrapped(damage.flipped(data[4:-4], self._random, 2), data[3])
        return damage.flipped(data, self._random, 2)


class WatchedFactsStore(WatchedStore):
    """A server checks types and encodings itself, which leaves odd texts, odd times, NULL and other columns."""

    def __init__(self, root, url, random):
        self._facts, self._random = Facts(url), random
        super().__init__("project_facts", root)

    def _build(self):
        facts, pick = self._facts, self._random.choice
        texts = [text for text in (*damage.WORDS, *damage.PATHS, *damage.SHAPES) if "\0" not in text]
        facts.fill("sound", 10)
        facts.sql("ALTER TABLE project_memory DROP CONSTRAINT project_memory_pkey, ADD newer jsonb DEFAULT '[1]'")
        for column in ("project_name", "key", "value", "updated_at", "created_at"):
            facts.sql(f"ALTER TABLE project_memory ALTER {column} DROP NOT NULL")
        times = ("infinity", "-infinity", "4000-01-01 BC", "294276-01-01", "1969-01-01", None)
        for number in range(20):
            key, value = pick((None, *(f"{text}{number}" for text in texts))), pick((None, *texts, *damage.DEEP))
            row = pick((None, *texts)), key, value, pick(times), pick(times)
            facts.sql("INSERT INTO project_memory VALUES (%s, %s, %s, %s, %s)", *row)
        return facts.path

    def state(self):
        return {row["whole"]: True for row in self._facts.state()["project_memory"]}
