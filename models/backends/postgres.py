"""A PostgreSQL database. It needs psycopg, so it is imported only once `Server.parse` has succeeded.

Numbers, booleans and blobs arrive as themselves, times as ISO 8601 in UTC, and all else as its text, which the
server reads back exactly.
"""

import math
import os
import re
import threading
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, Self

import psycopg
from psycopg.abc import RV, Buffer, PQGen
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

from ebbscope.models.core.edits import Value
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.wording import one_line

from .addresses import Server, make_url
from .base import Database, quoted
from .joined_columns import JoinedColumns, Numbers, on_postgres
from .sql_edits import SqlTransaction

CONNECT_TIMEOUT_SECONDS = 4
GRACE_SECONDS = 3.0
TIMEOUTS = {"statement_timeout": "15s", "lock_timeout": "2s"}
_SPELLING = {"TimeZone": "UTC", "DateStyle": "ISO", "extra_float_digits": "3"}
# Without these, a connection whose network has gone would wait for many minutes.
_LIVENESS = {"keepalives_idle": "10", "keepalives_interval": "3", "keepalives_count": "3", "tcp_user_timeout": "20000"}
_NATIVE_TYPES = ("int2", "int4", "int8", "float4", "float8", "bool", "bytea")
_QUICK_DIGEST_SECONDS = 0.2
_PAUSE_FACTOR = 5
"""After a slow digest, the next one waits this many times as long as it took."""
_SQL_PARTS = re.compile(r"`((?:[^`]|``)*)`|'[^']*'|\?")
_CAUSES = {
    "55P03": "is locked by another program. Try again when it has finished",
    "57014": "took too long to answer",
    "25006": "is read-only",
}


class _TimeLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "ascii")
        return f"{text[:10]}T{text[11:-3]}Z" if text[4:5] == "-" and text.endswith("+00") else text


@lru_cache(512)
def _translated(sql: str) -> bytes:
    def translate(part: re.Match[str]) -> str:
        if part[1] is not None:
            return '"' + part[1].replace("``", "`").replace('"', '""') + '"'
        return "%s" if part[0] == "?" else part[0]

    return _SQL_PARTS.sub(translate, sql.replace("%", "%%")).encode()


class _Connection(psycopg.Connection[Any]):
    """Gives up on a server that is reachable but stuck, which enforces no timeout of its own."""

    timeout_seconds = float(CONNECT_TIMEOUT_SECONDS)

    def wait(self, gen: PQGen[RV], *args: Any, **kwargs: Any) -> RV:
        return super().wait(self._until(time.monotonic() + self.timeout_seconds, gen), *args, **kwargs)

    def _until(self, deadline: float, work: PQGen[RV]) -> PQGen[RV]:
        try:
            wanted = next(work)
            while (ready := (yield wanted)) or time.monotonic() < deadline:
                wanted = work.send(ready)
        except StopIteration as finished:
            result: RV = finished.value
            return result
        self.pgconn.finish()
        raise psycopg.OperationalError("it has stopped answering")


def connect(server: Server) -> psycopg.Connection[Any]:
    """Uses Ebbscope's timeouts, unless the address or libpq's environment has its own. Raises psycopg's errors."""
    defaults = _LIVENESS | {"fallback_application_name": "ebbscope"}
    if "PGCONNECT_TIMEOUT" not in os.environ:
        defaults["connect_timeout"] = str(CONNECT_TIMEOUT_SECONDS)
    parameters: dict[str, Any] = defaults | server.parameters | {"client_encoding": "UTF8"}
    connection = _Connection.connect(autocommit=True, prepare_threshold=None, **parameters)
    try:
        unset = "SELECT name FROM pg_settings WHERE name = ANY(%s) AND setting = '0'"
        timeouts = {name: TIMEOUTS[name] for (name,) in connection.execute(unset, [list(TIMEOUTS)])}
        for setting in (timeouts | server.settings | _SPELLING).items():
            connection.execute("SELECT set_config(%s, %s, false)", setting)
        ((limit,),) = connection.execute("SELECT setting::int FROM pg_settings WHERE name = 'statement_timeout'")
        connection.timeout_seconds = limit / 1000 + GRACE_SECONDS if limit else math.inf
    except psycopg.Error:
        connection.close()
        raise
    return connection


def postgres_problem(server: Server, error: BaseException) -> EbbscopeError:
    if cause := _CAUSES.get(getattr(error, "sqlstate", None) or ""):
        return EbbscopeError(f"{server} {cause}.")
    message = one_line(str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:")).rstrip(".")
    if "no password supplied" in message:
        return EbbscopeError(f"{server} needs a password.")
    if isinstance(error, psycopg.OperationalError) and not error.sqlstate:
        return EbbscopeError(f"Cannot {'log in to' if 'FATAL:' in str(error) else 'reach'} {server}: {message}.")
    return EbbscopeError(f"PostgreSQL cannot work with {server}: {message}.")


class PostgresBackend(Database):
    """Reads through one connection that all threads share, and reconnects if it is lost. Each write has its own."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._mutex = threading.RLock()
        self._reader: psycopg.Connection[Any] | None = None
        self._digests: dict[tuple[str, ...], tuple[str, Hashable, float]] = {}
        """By tables: the server's transactions at the time, the digest, and when it may be taken again."""

    def _connect(self) -> psycopg.Connection[Any]:
        connection = connect(self.server)
        for known in psycopg.postgres.types:
            connection.adapters.register_loader(known.array_oid, TextLoader)
            if known.name not in _NATIVE_TYPES:
                connection.adapters.register_loader(
                    known.oid, _TimeLoader if known.name == "timestamptz" else TextLoader
                )
        return connection

    def _run(self, sql: str, parameters: Sequence[Value]) -> tuple[list[str], list[Any]]:
        with self._mutex:
            was_connected = self._reader is not None
            try:
                self._reader = self._reader or self._connect()
                cursor = self._reader.execute(_translated(sql), list(parameters))
                return [column.name for column in cursor.description or ()], cursor.fetchall()
            except (psycopg.Error, UnicodeError) as error:
                if self._reader is not None and self._reader.closed:
                    self.close()
                    if was_connected:  # the server may only have restarted
                        return self._run(sql, parameters)
                raise postgres_problem(self.server, error) from None

    def another(self) -> Self:
        return type(self)(self.server)

    def joined_columns(
        self, columns: Sequence[str], numbers: Numbers, rest: str, parameters: Sequence[Value]
    ) -> JoinedColumns:
        names = [f"c{place}" for place in range(len(columns))]
        rows = f"(SELECT {', '.join(columns)} {rest} ORDER BY 1) AS page({', '.join(names)})"
        are_integers = [sql in numbers.integers for sql in columns]
        return on_postgres(lambda what: self.rows(f"SELECT {what} FROM {rows}", parameters)[0], names, are_integers)

    def tables(self) -> set[str]:
        own = "relnamespace <> 'pg_catalog'::regnamespace AND pg_table_is_visible(oid)"
        return {name for (name,) in self.rows(f"SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND {own}")}

    def columns(self, table: str) -> set[str]:
        """Leaves out generated columns, which cannot be written back."""
        stored = "attnum > 0 AND NOT attisdropped AND attgenerated = ''"
        sql = f"SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(quote_ident(?)) AND {stored}"
        return {name for (name,) in self.rows(sql, (table,))}

    def cluster_id(self) -> str:
        """The server's unique identifier, or an empty text if this user may not ask for it."""
        if not self.rows("SELECT has_function_privilege('pg_control_system()', 'execute')")[0][0]:
            return ""
        return str(self.rows("SELECT system_identifier FROM pg_control_system()")[0][0])

    def location(self, table: str) -> str:
        """Where a table really is, whoever logged in and however the address was spelled. It keys the journal.

        The cluster's identifier tells apart two servers that were reached in turn through the same tunnel.
        """
        with self._mutex:
            sql = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass(quote_ident(?))"
            place = {"schema": next((schema for (schema,) in self.rows(sql, (table,))), "")}
            place["cluster"] = self.cluster_id()
            assert self._reader is not None
            found = self._reader.info
            host = found.host if found.host.startswith("/") else found.host.lower()
            return make_url({"host": host, "port": str(found.port), "dbname": found.dbname} | place)

    @property
    def refusal(self) -> str:
        ((read_only,),) = self.rows("SELECT current_setting('transaction_read_only') = 'on'")
        return "The server takes no writes on this connection, so the store is read-only." if read_only else ""

    def token(self, tables: Sequence[str] = ()) -> Hashable:
        """An idle server costs one tiny query. After a commit anywhere on it, the tables' row versions are summed."""
        with self._mutex:
            ((transactions,),) = self.rows("SELECT txid_current_snapshot()::text")
            seen, digest, next_at = self._digests.get(tuple(tables), ("", None, 0.0))
            started = time.monotonic()
            if transactions != seen and started >= next_at:
                sums = "SELECT count(*), sum(xmin::text::bigint), min(tableoid::bigint) FROM {}"
                digest = tuple(self.rows(sums.format(quoted(name)))[0] for name in sorted(self.tables() & set(tables)))
                took = time.monotonic() - started
                pause = took * _PAUSE_FACTOR if took > _QUICK_DIGEST_SECONDS else 0.0
                self._digests[tuple(tables)] = transactions, digest, time.monotonic() + pause
            return digest

    @contextmanager
    def transaction(self) -> Iterator[SqlTransaction]:
        try:
            with closing(self._connect()) as writer:
                writer.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                try:
                    yield _PostgresTransaction(writer, self.server)
                finally:
                    if not writer.closed:  # closing alone would free the locks only a moment later
                        writer.rollback()
        except psycopg.Error as error:
            raise postgres_problem(self.server, error) from None

    def settle(self) -> None:
        with self._mutex:
            self._digests.clear()

    def close(self) -> None:
        with self._mutex:
            if self._reader is not None:
                self._reader.close()
            self._reader = None
            self._digests.clear()


class _PostgresTransaction(SqlTransaction):
    row_lock = " FOR UPDATE"

    def __init__(self, connection: psycopg.Connection[Any], server: Server) -> None:
        self._connection = connection
        self._server = server

    def _execute(self, sql: str, parameters: Sequence[Value] = ()) -> psycopg.Cursor[Any]:
        try:
            return self._connection.execute(_translated(sql), list(parameters))
        except (psycopg.Error, UnicodeError) as error:
            raise postgres_problem(self._server, error) from None

    def _lock_table(self, table: str) -> None:
        # A weaker lock would let the agent count first, wait, and then add one too many.
        self._execute(f"LOCK TABLE {quoted(table)} IN ACCESS EXCLUSIVE MODE")
