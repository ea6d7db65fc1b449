"""Joined columns hold exactly what an ordinary query gives, or are refused."""

import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ebbscope.models.backends.addresses import Server
from ebbscope.models.backends.joined_columns import Numbers
from ebbscope.models.backends.parallel_reads import read_ahead
from ebbscope.models.backends.postgres import PostgresBackend
from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.errors import EbbscopeError
from support.postgres import Postgres
from support.seeded import seeded

USUAL_FLOATS = st.floats(1e-20, 3.9) | st.sampled_from([0.0, 1e-9, 0.1, 1 / 3, 1.0, 3.9, 1e-20])
USUAL_CELLS = st.none() | st.text() | st.integers(-(2**63), 2**63 - 1) | st.sampled_from(["[]", "null", '"', "\0"])


def written(path, rows, declared=""):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"DROP TABLE IF EXISTS t; CREATE TABLE t (cell {declared}, number {declared})")
        database.executemany("INSERT INTO t VALUES (?, ?)", rows)
    return closing(SqliteBackend(path))


def both_ways(database, columns=("rowid", "cell", "number"), rest="FROM t"):
    joined = database.joined_columns(columns, Numbers(("number",), ("cell",)), rest, [])()
    ordinary = database.rows(f"SELECT {', '.join(columns)} {rest} ORDER BY 1")
    lists = (column.tolist() if isinstance(column, np.ndarray) else column for column in joined or ())
    return joined and list(zip(*lists, strict=True)), ordinary


@seeded(60)
@given(st.lists(st.tuples(USUAL_CELLS, USUAL_FLOATS | st.integers(0, 3)), min_size=1, max_size=20))
def test_usual_values_come_back_exactly(tmp_path, rows):
    with written(tmp_path / "t.db", rows) as database:
        joined, ordinary = both_ways(database)
    assert joined == ordinary
    assert [type(row[1]) for row in joined] == [type(row[1]) for row in ordinary]


@pytest.mark.parametrize(
    "odd",
    [
        *((cell, 0.5) for cell in (b"\0", b"text", 0.1 + 0.2, float("inf"))),
        *(("text", number) for number in (None, "0.5", b"1", -0.5, 1e-30, 4, float("inf"))),
    ],
    ids=repr,
)
def test_a_page_with_a_value_that_would_change_is_refused(tmp_path, odd):
    with written(tmp_path / "t.db", [("text", 0.5), odd]) as database:
        assert both_ways(database)[0] is None


def test_a_number_in_a_column_of_text_is_not_taken_for_one(tmp_path):
    with written(tmp_path / "t.db", [("text", 0.5)], "TEXT") as database:
        assert both_ways(database) == (None, [(1, "text", "0.5")])


def test_stray_bytes_in_a_text_are_kept(tmp_path):
    with written(tmp_path / "t.db", [(b"caf\xe9 \xe2\x82", 0.5)]) as database:
        joined, ordinary = both_ways(database, ("rowid", "CAST(cell AS TEXT)", "number"))
    assert joined == ordinary == [(1, "caf\udce9 \udce2\udc82", 0.5)]


def test_rows_that_an_index_gives_in_another_order_are_refused(tmp_path):
    with written(tmp_path / "t.db", [("b", 0.5), ("a", 0.5)]) as database:
        with closing(sqlite3.connect(database.path)) as writer:
            writer.execute("CREATE INDEX by_cell ON t (cell, number)")
        assert both_ways(database, rest="FROM t INDEXED BY by_cell")[0] is None


def test_on_postgres_each_type_comes_back_exactly_or_is_refused(postgres):
    url = postgres.new_database()
    exact = [
        *(
            "'2026-01-02 03:04:05.120+02'::timestamptz",
            "'2026-01-02 03:04:05Z'::timestamptz",
            "'infinity'::timestamptz",
        ),
        *("0.1::float8 + 0.2", "1e-300::float8", "3::float8", "0.1::real", "9223372036854775807", "TRUE"),
        *("'é \"\\ +00:00'::text", "'x'::varchar", "md5('')::uuid"),
    ]
    refused = ["'NaN'::float8", "1.5", "'{a}'::text[]", "'[1]'::jsonb", "'0044-03-15 BC'::timestamptz", "now()::date"]
    Postgres.sql(url, "CREATE TABLE t AS SELECT generate_series(3, 1, -1) AS n")
    with closing(PostgresBackend(Server.parse(url))) as database:
        for sql in exact + refused:
            joined, ordinary = both_ways(database, ("n", f"CASE WHEN n <> 2 THEN {sql} END"))
            assert repr(joined) == repr(ordinary if sql in exact else None), sql


def test_parallel_reads_keep_their_order_and_leave_no_thread_after_an_error(tmp_path):
    with written(tmp_path / "t.db", [("text", 0.5)]) as database:
        found = []

        def read(reader, number):
            assert reader is not database
            return reader.rows("SELECT ? FROM t" if number < 30 else "SELECT ? FROM gone", [number])[0][0]

        with pytest.raises(EbbscopeError, match="no such table: gone"):
            found.extend(read_ahead(database, read, range(50)))
        assert found == list(range(30))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ebbscope-read")]


def test_a_server_that_allows_one_connection_is_read_through_that_one(postgres):
    url = postgres.new_database()
    with closing(PostgresBackend(Server.parse(url))) as database:
        (name,) = database.rows("SELECT current_database()")[0]
        Postgres.sql(postgres.new_database(), f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS false')
        found = read_ahead(database, lambda reader, number: reader.rows("SELECT ?::int", [number])[0][0], range(20))
        assert list(found) == list(range(20))
