import pytest

from support.profiled import Notes


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path / "notes.db")
