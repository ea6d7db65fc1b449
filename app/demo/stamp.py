"""Each store of the demo says inside itself that it is one, and where it was written.

So neither a copy of it nor another store that was put in its place is mistaken for the demo's.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ebbscope.models.backends.sqlite import SqliteBackend
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.detection.project import ALL_STORES
from ebbscope.models.detection.registry import FORMATS
from ebbscope.models.formats.common.interface import Format

NO_AGENT = ""
"""The format in the stamp of a project's folder. The simulated agent writes nothing there."""
_VERSION = 1
_TABLE = "ebbscope_demo"
_FILE = "ebbscope-demo.json"


class Stamp(NamedTuple):
    """What a demo store says about itself."""

    format: str
    location: str
    folder: str
    """The folder of the whole demo."""

    @property
    def store_format(self) -> Format | None:
        return next((known for known in FORMATS if known.name == self.format), None)


def put_stamp(stamp: Stamp) -> None:
    location, text = Path(stamp.location), json.dumps({"version": _VERSION, **stamp._asdict()})
    if location.is_dir():
        (location / _FILE).write_text(text, encoding="utf-8")
        return
    with closing(sqlite3.connect(location)) as database, database:
        database.execute(f"CREATE TABLE {_TABLE} (stamp TEXT)")
        database.execute(f"INSERT INTO {_TABLE} VALUES (?)", (text,))


def any_stamp(location: Path) -> Stamp | None:
    """The stamp in a store, even if the store has been copied or moved since."""
    try:
        if location.is_dir():
            text = (location / _FILE).read_text(encoding="utf-8")
        else:
            with closing(SqliteBackend(location)) as database:
                ((text,),) = database.rows(f"SELECT stamp FROM {_TABLE} LIMIT 1")
        saved = json.loads(text)
        return Stamp(*(str(saved[name]) for name in Stamp._fields)) if saved["version"] == _VERSION else None
    except (EbbscopeError, OSError, ValueError, TypeError, KeyError):
        return None


def stamp_of(address: str) -> Stamp | None:
    """None unless the demo wrote this very store, at this very place. A comparison has its project's stamp."""
    address = address.removesuffix(ALL_STORES)
    stamp = any_stamp(Path(address))
    is_in_place = stamp and stamp.location == os.path.realpath(address)
    return stamp if stamp and is_in_place and Path(stamp.location).is_relative_to(stamp.folder) else None
