"""Reads and writes pickles as data. Nothing that a pickle names is imported or called.

Python's own unpickler is not safe for this even with stand-ins for all classes: a few bytes can make it reserve
gigabytes, or overflow the C stack while it hashes nested tuples.
"""

import pickle
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, time
from functools import lru_cache
from typing import Any
from uuid import UUID

MAX_STEPS = 1_000_000
"""A run of numbers, such as a vector, is one step."""
MAX_DEPTH = 50
_MAX_GROWTH, _MIN_ALLOWANCE = 16, 2**16
_MAX_KEY_BITS = 60
"""Larger numbers can be chosen to share one hash, which would make a dictionary take quadratic time."""
_FLOAT_BYTES = 9
_FLOATS_AT_ONCE = 1000

_CONSTANTS = {ord(pickle.NONE): None, ord(pickle.NEWTRUE): True, ord(pickle.NEWFALSE): False}
_TUPLE_SIZES = {ord(pickle.EMPTY_TUPLE): 0, ord(pickle.TUPLE1): 1, ord(pickle.TUPLE2): 2, ord(pickle.TUPLE3): 3}
_WITH_NUMBER = {
    ord(opcode): (meaning, struct.Struct(layout))
    for meaning, layouts in {
        "number": {pickle.BININT: "<i", pickle.BININT1: "B", pickle.BININT2: "<H"},
        "get": {pickle.BINGET: "B", pickle.LONG_BINGET: "<I"},
        "put": {pickle.BINPUT: "B", pickle.LONG_BINPUT: "<I"},
        "text": {pickle.BINUNICODE: "<I"},
        "bytes": {pickle.SHORT_BINBYTES: "B", pickle.BINBYTES: "<I"},
        "long": {pickle.LONG1: "B"},
        "header": {pickle.PROTO: "B", pickle.FRAME: "<Q"},
    }.items()
    for opcode, layout in layouts.items()
}
"""The opcodes that a number follows. For a text, bytes or a long integer, that number is the length."""
_MEMOIZE, _SHORT_TEXT, _FLOAT, _MARK, _STOP = b"".join(
    (pickle.MEMOIZE, pickle.SHORT_BINUNICODE, pickle.BINFLOAT, pickle.MARK, pickle.STOP)
)


class Unreadable(Exception):
    """Its message says what is wrong with the pickle."""


@dataclass(eq=False, slots=True)
class Name:
    """Stands for a class or a function."""

    module: str
    name: str


@dataclass(eq=False, slots=True)
class Constructed:
    """Stands for a tuple, a set or an object, with the opcode that would make it. Its hash is its identity."""

    opcode: bytes
    parts: list[Any]
    """The members of a tuple or a set. For an object, its class and its arguments."""
    state: Any = None
    appended: list[Any] = field(default_factory=list)
    entries: dict[Any, Any] = field(default_factory=dict)
    """These two fill an object that acts as a list or a dictionary."""


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except (IndexError, KeyError, TypeError, ValueError, AttributeError, struct.error):
        raise Unreadable("damaged") from None


@lru_cache(64)
def _floats(count: int) -> struct.Struct:
    return struct.Struct(">" + "xd" * count)


def load(data: bytes) -> Any:
    """Reads a pickle of protocol 2 to 5. The opcodes that every row is full of are tested first."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}
    place = 0
    with _checked():
        for _ in range(MAX_STEPS):
            opcode = data[place]
            place += 1
            if opcode == _MEMOIZE:
                memo[len(memo)] = stack[-1]
            elif opcode == _SHORT_TEXT:
                start, place = place + 1, place + 1 + data[place]
                stack.append(data[start:place].decode("utf-8", "surrogatepass"))
            elif opcode == _MARK:
                marks.append(len(stack))
            elif opcode in _WITH_NUMBER:
                place = _read_number(data, place, opcode, stack, memo)
            elif opcode == _FLOAT:
                opcodes = data[place - 1 : place - 1 + _FLOATS_AT_ONCE * _FLOAT_BYTES : _FLOAT_BYTES]
                count = len(opcodes) - len(opcodes.lstrip(pickle.BINFLOAT))
                stack += _floats(count).unpack_from(data, place - 1)
                place += count * _FLOAT_BYTES - 1
            elif opcode in _CONSTANTS:
                stack.append(_CONSTANTS[opcode])
            elif opcode == _STOP:
                (value,) = stack
                return value
            elif opcode == ord(pickle.GLOBAL):
                middle = data.index(b"\n", place)
                start, place = place, data.index(b"\n", middle + 1) + 1
                stack.append(Name(data[start:middle].decode(), data[middle + 1 : place - 1].decode()))
            else:
                _combine(data[place - 1 : place], stack, marks)
    raise Unreadable("too large")


def _read_number(data: bytes, place: int, opcode: int, stack: list[Any], memo: dict[int, Any]) -> int:
    """Returns the place of the next opcode."""
    meaning, layout = _WITH_NUMBER[opcode]
    (number,), place = layout.unpack_from(data, place), place + layout.size
    match meaning:
        case "get":
            stack.append(memo[number])
        case "number":
            stack.append(number)
        case "put":
            memo[number] = stack[-1]
        case "text":
            stack.append(data[place : (place := place + number)].decode("utf-8", "surrogatepass"))
        case "bytes":
            stack.append(data[place : (place := place + number)])
        case "long":
            stack.append(int.from_bytes(data[place : (place := place + number)], "little", signed=True))
    return place


def _take(stack: list[Any], start: int) -> list[Any]:
    if start < 0:
        raise Unreadable("damaged")
    taken = stack[start:]
    del stack[start:]
    return taken


def _combine(opcode: bytes, stack: list[Any], marks: list[int]) -> None:
    """Carries out an opcode that works on the stack alone."""
    match opcode:
        case pickle.EMPTY_DICT:
            stack.append({})
        case pickle.SETITEMS | pickle.SETITEM:
            values = _take(stack, marks.pop() if opcode == pickle.SETITEMS else len(stack) - 2)
            keys = [sys.intern(key) if type(key) is str else _checked_key(key) for key in values[::2]]
            target = stack[-1].entries if isinstance(stack[-1], Constructed) else stack[-1]
            target.update(zip(keys, values[1::2], strict=True))
        case pickle.EMPTY_LIST:
            stack.append([])
        case pickle.APPENDS | pickle.APPEND:
            values = _take(stack, marks.pop() if opcode == pickle.APPENDS else len(stack) - 1)
            (stack[-1].appended if isinstance(stack[-1], Constructed) else stack[-1]).extend(values)
        case pickle.STACK_GLOBAL:
            module, name = _take(stack, len(stack) - 2)
            if not (isinstance(module, str) and isinstance(name, str)):
                raise Unreadable("damaged")
            stack.append(Name(module, name))
        case pickle.NEWOBJ | pickle.REDUCE:
            stack.append(Constructed(opcode, _take(stack, len(stack) - 2)))
        case pickle.BUILD:
            state = stack.pop()
            stack[-1].state = state
        case pickle.EMPTY_SET:
            stack.append(Constructed(opcode, []))
        case pickle.ADDITEMS:
            values = _take(stack, marks.pop())
            stack[-1].parts.extend(values)
        case pickle.TUPLE | pickle.FROZENSET:
            stack.append(Constructed(opcode, _take(stack, marks.pop())))
        case _ if ord(opcode) in _TUPLE_SIZES:
            stack.append(Constructed(pickle.TUPLE, _take(stack, len(stack) - _TUPLE_SIZES[ord(opcode)])))
        case _:
            raise Unreadable("not a pickle as Qdrant writes it")


def _checked_key(key: Any) -> Any:
    if isinstance(key, int) and key.bit_length() > _MAX_KEY_BITS:
        raise Unreadable("too large")
    return key


class BoundedConverter:
    """Converts what `load` gave. A pickle can use one value again and again, or in itself, so the result is bounded."""

    def __init__(self, pickle_size: int) -> None:
        self._allowance = _MAX_GROWTH * pickle_size + _MIN_ALLOWANCE

    def _count(self, value: Any, depth: int) -> None:
        self._allowance -= _FLOAT_BYTES + (len(value) if isinstance(value, str | bytes) else 0)
        if depth > MAX_DEPTH or self._allowance < 0:
            raise Unreadable("nested too deeply" if depth > MAX_DEPTH else "too large")

    def plain(self, value: Any, depth: int = 0) -> Any:
        """As values that JSON can hold. An object becomes a list of its class's name and all that it holds."""
        self._count(value, depth)
        if isinstance(value, str):
            return value if value.isascii() else value.encode(errors="replace").decode()
        if isinstance(value, dict):
            return {str(self.plain(key, depth + 1)): self.plain(inner, depth + 1) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.plain(inner, depth + 1) for inner in value]
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if isinstance(value, Name):
            return self.plain(f"{value.module}.{value.name}", depth)
        if isinstance(value, Constructed):
            rest = filter(None, (value.state, value.appended, value.entries))
            return _as_text(value) or self.plain([*value.parts, *rest], depth)
        return value

    def dump(self, value: Any) -> bytes:
        """A pickle that gives the same objects as the one that the value came from."""
        with _checked():
            return b"".join((pickle.PROTO, b"\4", *self._opcodes([value], 0), pickle.STOP))

    def _opcodes(self, values: list[Any], depth: int) -> Iterator[bytes]:
        def marked(members: list[Any], opcode: bytes) -> list[bytes]:
            return [pickle.MARK, *self._opcodes(members, depth + 1), opcode] if members else []

        def set_items(entries: dict[Any, Any]) -> list[bytes]:
            return marked([part for entry in entries.items() for part in entry], pickle.SETITEMS)

        for value in values:
            self._count(value, depth)
            match value:
                case dict():
                    yield from (pickle.EMPTY_DICT, *set_items(value))
                case list():
                    yield from (pickle.EMPTY_LIST, *marked(value, pickle.APPENDS))
                case Name():
                    yield from (*self._opcodes([value.module, value.name], depth), pickle.STACK_GLOBAL)
                case Constructed(opcode=pickle.EMPTY_SET):
                    yield from (value.opcode, *marked(value.parts, pickle.ADDITEMS))
                case Constructed(opcode=pickle.TUPLE | pickle.FROZENSET):
                    yield from (pickle.MARK, *self._opcodes(value.parts, depth + 1), value.opcode)
                case Constructed():
                    yield from (*self._opcodes(value.parts, depth + 1), value.opcode)
                    yield from (*marked(value.appended, pickle.APPENDS), *set_items(value.entries))
                    if value.state is not None:
                        yield from (*self._opcodes([value.state], depth + 1), pickle.BUILD)
                case _:  # Protocol 3 has no frames, so a single value is all that lies between header and end.
                    yield pickle.dumps(value, 3)[2:-1]


def _as_text(value: Constructed) -> str:
    """An id, a date or a time, as `str` would spell it. Empty for any other object."""
    with suppress(ValueError, OverflowError):
        match value.parts, value.state:
            case [Name("uuid", "UUID"), _], {"int": int(number)}:
                return str(UUID(int=number))
            case [Name("datetime", "date"), Constructed(parts=[bytes(packed)])], None if len(packed) == 4:
                return str(date(*struct.unpack(">HBB", packed)))
            case [Name("datetime", "datetime"), Constructed(parts=[bytes(packed), *zone])], None if len(packed) == 10:
                year, month, day, hour, minute, second = struct.unpack_from(">H5B", packed)
                clock = time(hour, minute, second, int.from_bytes(packed[7:]))
                return f"{date(year, month & 0x7F, day)} {clock}{_offset(zone)}"
    return ""


def _offset(zone: list[Any]) -> str:
    match zone:
        case [
            Constructed(
                parts=[
                    Name("datetime", "timezone"),
                    Constructed(parts=[Constructed(parts=[_, Constructed() as span]), *_]),
                ]
            )
        ]:
            match span.parts:
                case [int(days), int(seconds), _]:
                    hours, minutes = divmod(abs(days * 86_400 + seconds) // 60, 60)
                    return f"{'-' if days < 0 else '+'}{hours:02}:{minutes:02}"
    return " (local time)" if zone else ""
