"""What the stress tests share. `make stress` sets EBBSCOPE_STRESS, which gives their long form."""

import os
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from types import SimpleNamespace

from ebbscope.models.detection.registry import FORMATS
from ebbscope.models.formats.common.age_estimate import ESTIMATE_NAME

from .times import whole_second_now

IS_LONG = bool(os.environ.get("EBBSCOPE_STRESS"))
DEMOS = {known.name: known for known in FORMATS if known.write_demo and known.strength_name != ESTIMATE_NAME}
"""The demo's stores that decay, all of which are in SQLite."""
_SIDE_FILES = ("-wal", "-shm", "-journal")


def short_or_long(quick, long):
    """The first value under `make test`, and the second under `make stress`."""
    return long if IS_LONG else quick


def figures(reports):
    """The table of docs/safety.md: what the tests have counted with `record_property`, for each sample."""
    columns, rows = {}, defaultdict(lambda: defaultdict(list))
    for report in reports:
        counts = dict(report.user_properties)
        if sample := counts.pop("sample", None):
            for name, value in counts.items():
                columns[name] = max if name.startswith("Longest") else sum
                rows[sample][name].append(value)
                rows["~ all"][name].append(value)
    if rows:
        yield f"| Sample | {' | '.join(columns)} |"
    for sample, row in sorted(rows.items()):
        cells = (f"{total(row[name]):,}" if row[name] else "" for name, total in columns.items())
        yield f"| {sample.removeprefix('~ ')} | {' | '.join(cells)} |"


class DemoStore(SimpleNamespace):
    """A format's demo store, which can be put back as it was. memcode's rows hold paths, so it never moves."""

    def __init__(self, name, folder):
        self.folder, self._copy, self.now = folder.resolve() / "store", folder / "copy", whole_second_now()
        self.folder.mkdir()
        self.path = DEMOS[name].write_demo(self.folder, self.now)
        for git in list(self.folder.rglob(".git")):
            shutil.rmtree(git)
        shutil.copytree(self.folder, self._copy)

    def reset(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self._copy, self.folder)

    @property
    def database(self):
        return next(self.folder.rglob("*.db"))

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.database)) as connection, connection:
            return connection.execute(statement, parameters).fetchall()

    def state(self):
        """Every file and every row, after SQLite's own check of them."""
        assert self.sql("PRAGMA integrity_check") == [("ok",)]
        listed = self.sql("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual')")
        tables = {
            name: sorted(self.sql(f"SELECT * FROM {name}"), key=repr) for (name,) in listed if "sqlite_" not in name
        }
        paths = (
            path for path in self.folder.rglob("*") if path.is_file() and not path.name.endswith((".db", *_SIDE_FILES))
        )
        return tables, {path: path.read_bytes() for path in paths}
