"""The values that a what-if gives to a host's constants."""

import math
from collections.abc import Iterable, Mapping, Sequence

from . import stops
from .errors import EbbscopeError
from .snapshot import Knob
from .wording import one_line


def is_whole(knob: Knob) -> bool:
    """It counts something."""
    return all(isinstance(number, int) for number in (knob.value, knob.least, knob.most))


def bounds(knob: Knob) -> tuple[float, float]:
    """They always hold the real value."""
    return min(knob.least, knob.value), max(knob.most, knob.value)


def stops_of(knob: Knob) -> tuple[float, ...]:
    """Where its slider rests: on round numbers, and on the real value."""
    least, most = bounds(knob)
    if not 0 < most - least < math.inf:
        return (knob.value,)
    if knob.is_logarithmic and least > 0 and not is_whole(knob):
        return stops.growing(least, most, knob.value)
    return stops.even(least, most, max(stops.round_step(most - least), is_whole(knob)), knob.value)


def with_unit(knob: Knob, value: float) -> str:
    return f"{value:g} {knob.unit}".strip()


def range_of(knob: Knob) -> str:
    least, most = bounds(knob)
    return f"{least:g} to {with_unit(knob, most)}"


def changed_values(knobs: Sequence[Knob], values: Mapping[str, float]) -> dict[str, float]:
    return {knob.name: values[knob.name] for knob in knobs if values.get(knob.name, knob.value) != knob.value}


def read_values(knobs: Sequence[Knob], settings: Iterable[str]) -> dict[str, float]:
    """From `NAME=VALUE` as a user typed it."""
    known, values = {knob.name: knob for knob in knobs}, dict[str, float]()
    for setting in settings:
        name, _, text = (part.strip() for part in setting.partition("="))
        if (knob := known.get(name.lower().replace("_", "-")) or known.get(name)) is None:
            has = f"It has {', '.join(known)}." if known else "It has none that can be changed."
            raise EbbscopeError(f"This store has no constant “{one_line(name, 60)}”. {has}")
        if knob.name in values:
            raise EbbscopeError(f"{knob.name} is set twice.")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        least, most = bounds(knob)
        if not least <= value <= most or (is_whole(knob) and not value.is_integer()):
            kind = "a whole number" if is_whole(knob) else "a number"
            raise EbbscopeError(f"{knob.name} takes {kind} from {range_of(knob)}, not “{one_line(text, 60)}”.")
        values[knob.name] = value
    return values
