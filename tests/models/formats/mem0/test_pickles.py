"""Pickles are data: they are read and written again without running anything, whatever they hold."""

import contextlib
import os
import pickle
from collections import OrderedDict, deque
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from random import Random
from uuid import UUID

import pytest

from ebbscope.models.formats.builtin.mem0.inert_pickle import BoundedConverter, Unreadable, load
from ebbscope.models.formats.builtin.mem0.point import decode, with_changes
from support.vector_stores import payload, pickled_point

PLAIN = {
    "texts": ["", "café ☕", "x" * 70_000],
    "numbers": [0, 255, 65_535, -1, 2**31, -(2**70), 0.5, True, False, None],
    "vector": [place / 7 for place in range(10_001)],
    "nested": {"one": {"two": [[], [1], {}]}},
}
OBJECTS = {
    "day": date(2026, 1, 2),
    "at": datetime(2026, 1, 2, 3, 4, 5, 6, UTC),
    "pacific": datetime(2026, 1, 2, tzinfo=timezone(timedelta(hours=-8))),
    "id": UUID(int=5),
    "price": Decimal("1.50"),
    "others": [(), (1,), (1, 2, 3, 4), {1, 2}, frozenset("a"), b"\0", OrderedDict(a=1), deque([1, 2]), {(1, 2): 3}],
}


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_every_value_is_read_and_written_back(protocol):
    data = pickle.dumps(PLAIN, protocol)
    assert BoundedConverter(len(data)).plain(load(data)) == PLAIN
    data = pickle.dumps(PLAIN | OBJECTS, protocol)
    written = BoundedConverter(len(data)).dump(load(data))
    assert pickle.loads(written) == PLAIN | OBJECTS


def test_objects_are_shown_with_what_they_hold():
    found = decode(pickled_point(UUID(int=5).hex.upper(), OBJECTS))
    assert found.id == str(UUID(int=5))
    assert [found.payload[key] for key in ("day", "at", "pacific", "id")] == [
        str(OBJECTS[key]) for key in ("day", "at", "pacific", "id")
    ]
    assert found.payload["price"] == ["decimal.Decimal", ["1.50"]]


def test_what_a_pickle_names_is_never_called(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    cell = with_changes(pickled_point("a", payload("Old", trap=MakesFolder())), {"data": "New"})
    assert decode(cell).payload["data"] == "New"
    assert not (tmp_path / "made").exists()


def test_a_pickle_with_the_names_of_python_2_is_read_but_not_written_again():
    cell = pickled_point("a", payload("Old"), protocol=2)
    assert decode(cell).payload["data"] == "Old"
    with pytest.raises(Unreadable, match="older"):
        with_changes(cell, {"data": "New"})


def doubled(times):
    value = ["x"]
    for _ in range(times):
        value = [value, value]
    return value


def holding_itself():
    value = []
    value.append(value)
    return value


BAD = {
    "cut": (pickled_point("a", payload("Text"))[:-30], "damaged"),
    "a length past the end": (b"\x80\x04X\xff\xff\xff\xffab", "damaged"),
    "a list as a key": (b"\x80\x04}]Ns.", "damaged"),
    "text protocol": (b"S'a'\n.", "not a pickle"),
    "a huge place in the memo": (b"\x80\x04Nr\xff\xff\xff\x7f.", "not a Qdrant point"),
    "deep tuples as a key": (b"\x80\x04})" + b"\x85" * 50_000 + b"Ns.", "not a Qdrant point"),
    "endless": (b"\x80\x04" + b"N" * 1_000_001, "too large"),
    "expanding": (pickled_point("a", payload("Text", more=doubled(40))), "too large"),
    "one long text many times": (pickled_point("a", payload("Text", more=["x" * 9000] * 9000)), "too large"),
    "a cycle": (pickled_point("a", payload("Text", more=holding_itself())), "nested too deeply"),
    "a list as the payload": (pickled_point("a", [1]), "not a Qdrant point"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_pickle_is_refused_with_its_cause(name):
    cell, cause = BAD[name]
    with pytest.raises(Unreadable, match=cause):
        decode(cell)


def test_random_damage_raises_nothing_else():
    sound, random, read = pickled_point("a", payload("Text", **OBJECTS)), Random(1), 0
    for _ in range(2000):
        cell = bytearray(sound)
        cell[random.randrange(len(cell))] = random.choice((random.randrange(256), random.choice(sound)))
        with contextlib.suppress(Unreadable):
            if {"data", "hash"} <= decode(bytes(cell)).payload.keys():
                read += decode(with_changes(bytes(cell), {"data": "New"})).payload["data"] == "New"
    assert 0 < read < 2000
