from functools import cache

import pytest

from ebbscope.models.changes import batches, journal
from support.fault_trial import FaultTrial
from support.plans import MIXED


@pytest.fixture
def count(record_property, name):
    """Notes a figure of the sample, for the table that `make stress` prints."""
    record_property("sample", name)
    return record_property


@pytest.fixture
def trial(second_process, build_sample, home, no_pauses, monkeypatch, name, action):
    """Each step has two batches, if it has two items."""

    def in_halves(writer, changes):
        changes = [change for batch in split(writer, changes) for change in batch]
        return filter(None, (changes[: len(changes) // 2], changes[len(changes) // 2 :]))

    split = batches.BatchWriter.split
    monkeypatch.setattr(batches.BatchWriter, "split", in_halves)
    monkeypatch.setattr(batches, "MAX_TURN_SECONDS", 3600)  # so that every run makes the same calls
    # An engine holds no connection. Sharing it saves compiling the journal's statements anew for each fault.
    monkeypatch.setattr(journal, "create_engine", cache(journal.create_engine))
    return FaultTrial(build_sample(name, topics=4 if action == MIXED else 2), home, action)
