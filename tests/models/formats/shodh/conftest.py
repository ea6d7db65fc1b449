import tempfile
from contextlib import closing

import pytest

from support.shodh import Shodh


@pytest.fixture
def store(tmp_path):
    with closing(Shodh(tmp_path.resolve() / "alice")) as built:
        yield built


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where the copies are made."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
