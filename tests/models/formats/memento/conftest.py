import pytest

from support.memento import Memento


@pytest.fixture
def store(tmp_path):
    """Has the plain memories a and b, which a link joins unless it names others."""
    built = Memento(tmp_path.resolve() / "context.db")
    with built.transaction():
        built.memory("a", type="solution")
        built.memory("b", type="problem")
    return built


@pytest.fixture
def app(store, drive):
    return drive(store)
