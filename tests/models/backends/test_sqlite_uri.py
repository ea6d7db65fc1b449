"""How a path is given to SQLite."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from ebbscope.models.backends.sqlite import sqlite_uri

pytestmark = pytest.mark.filterwarnings("ignore:pathlib.PurePath.as_uri:DeprecationWarning")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"C:\a b\#1.db", "file:///C:/a%20b/%231.db?mode=ro"),
        (r"\\wsl.localhost\Debian\state.db", "file:////wsl.localhost/Debian/state.db?mode=ro"),
    ],
)
def test_a_windows_path_has_no_host(path, uri):
    assert sqlite_uri(PureWindowsPath(path), "mode=ro") == uri


def test_sqlite_opens_what_is_spelled_as_a_share(tmp_path):
    """On POSIX, //tmp/x is /tmp/x."""
    share = PureWindowsPath(f"/{tmp_path.as_posix()}/store.db") if tmp_path.anchor == "/" else tmp_path / "store.db"
    with closing(sqlite3.connect(sqlite_uri(share, "mode=rwc"), uri=True)) as database:
        database.execute("CREATE TABLE notes (text)")
    assert (tmp_path / "store.db").stat().st_size
