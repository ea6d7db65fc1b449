"""The base classes of the sample stores in `samples.py`, on which the contract and stress tests run."""

from collections import Counter
from contextlib import nullcontext

from .database import AgentDatabase
from .postgres import Postgres
from .times import DAY, SECOND, spelled, whole_second_now

SAMPLES = {}
"""Every subclass of `Sample` that has a `format`, by its name in test ids."""
SIDE_FILES = ("-wal", "-shm", "-journal")
_AGES_IN_DAYS = (200, 150, 100, 40, 5, 1)


def topic(number):
    """A word that marks some items of a sample store as belonging together. No topic contains another."""
    return f"topic{number:06}x"


class Sample:
    """A small store in files, written as its agent would write it and without the help of Ebbscope's formats.

    A subclass names its `format` and `actions`, and implements `create`, `add` and `remove`.
    """

    format = ""
    """The name of the format or profile, as `--json` gives it."""
    actions = ()
    """Every action of the format that writes. Pin, unpin and keep are left out, because every store has them."""
    on_server = False
    takes_no_lock = False
    """The agent writes its files without a lock, so nothing can keep a write at the same moment from being lost."""
    stress_topics = 500
    """How many topics the store holds in the long form of the tests with a busy agent."""

    def __init_subclass__(cls):
        if cls.format:
            SAMPLES[cls.format + ("-postgres" if cls.on_server else "")] = cls

    def __init__(self, folder, url=None, topics=6):
        self.folder, self.url, self.now = folder.resolve(), url, whole_second_now()
        self.topics = [topic(number) for number in range(topics)]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.path = self.url or self.folder / "store.db"
        self.create()
        with self.transaction():
            for number, word in enumerate(self.topics):
                self.add(word, _AGES_IN_DAYS[number % len(_AGES_IN_DAYS)])

    def create(self):
        """Makes the empty store. It sets `path`, which is what a user opens, if that is not the default."""
        raise NotImplementedError

    def add(self, word, age):
        """Adds an item of each kind, `age` days old. Each has the word in its text, and refers to no other topic."""
        raise NotImplementedError

    def remove(self, word):
        """Deletes what `add` wrote."""
        raise NotImplementedError

    def prepare(self, action):
        """Gives the action something to do, if it would otherwise find nothing."""

    def is_safe_for_the_agent(self):
        """False where a kill has left the store so that it must be undone before the agent's next write."""
        return True

    def transaction(self):
        """Makes many calls of `add` quicker, where the store has a way."""
        return nullcontext()

    def close(self):
        """Releases whatever the sample holds open."""

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def state(self):
        """The raw content of the store: it counts each file and each row, spelled as a text."""
        return Counter(f"{path.relative_to(self.folder)}: {path.read_bytes()}" for path in self._plain_files())

    def _plain_files(self):
        return self.files()

    def seconds_ago(self, days):
        return (self.now - days * DAY) // SECOND

    def time_ago(self, days):
        return spelled(self.now - days * DAY)


class SqlSample(Sample):
    """A sample in SQLite, with any files beside it, or in PostgreSQL if `on_server` is set."""

    schema = ""
    """The script that the default `create` runs."""

    def create(self):
        self.database = AgentDatabase(self.path)
        self.database.script(self.schema)

    def transaction(self):
        return nullcontext() if self.on_server else self.database.transaction()

    def sql(self, statement, *parameters):
        """Returns the rows as dictionaries. Parameters are marked with `?` for either database."""
        if self.on_server:
            return Postgres.sql(self.url, statement.replace("?", "%s"), *parameters)
        return self.database.sql(statement, *parameters)

    def insert(self, table, *values):
        self.sql(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    def delete(self, word, **column_by_table):
        """Deletes the rows that hold the word in that column."""
        for table, column in column_by_table.items():
            self.sql(f"DELETE FROM {table} WHERE CAST({column} AS TEXT) LIKE ?", f"%{word}%")

    def _plain_files(self):
        # Opening a database as a file would drop the locks that this process holds on it.
        return [path for path in self.files() if not path.name.endswith((".db", *SIDE_FILES))]

    def rows(self, table):
        return self.sql(f"SELECT * FROM {table}")

    def state(self):
        if self.on_server:
            tables = self.sql("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'")
        else:
            assert self.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
            tables = self.sql(
                "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
            )
        names = [table["name"] for table in tables]
        return super().state() + Counter(names) + Counter(f"{name}: {row}" for name in names for row in self.rows(name))
