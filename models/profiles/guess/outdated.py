"""Guesses how a table marks a row that is no longer current, because a newer one has replaced it or its time is up."""

import re
from collections.abc import Iterable

from . import sql, values
from .mapping import MIN_SCORE, Choice, Fit
from .names import describes_row, is_state_name, own_words
from .table_sample import Cells, Sample

OUTDATED_WORDS = (
    *("superseded", "replaced", "merged", "invalidated", "invalid", "retracted", "revoked", "rejected", "deprecated"),
    *("obsolete", "outdated", "expired", "retired", "inactive", "disabled", "archived", "forgotten", "deleted"),
    *("removed", "purged", "pruned", "trashed", "discarded", "tombstoned", "soft_deleted"),
)
_TIME = "(_(at|on|time|date|ts|ms|epoch))*"
_SUCCESSOR = re.compile(
    r"((is_)?(superseded|superceded|replaced)|(superseded|superceded|replaced|invalidated|merged"
    r"|consolidated|obsoleted|overridden)_(by|into)|successor)(_memory)?(_id|_uuid)?"
    r"|(replacement|next_version)_(id|uuid)"
)
_PREDECESSOR = re.compile(r"(supersedes|supercedes|replaces)(_memory)?(_id)?")
_END = re.compile(rf"((valid|effective)_(to|end)|(t_)?invalid(ated)?|superseded|replaced|retracted|deprecated){_TIME}")
# `merged` may as well mark the row that took the others in.
_FLAG = re.compile(rf"(is_)?(?!merged)({'|'.join(OUTDATED_WORDS)})(_flag)?{_TIME}")
_DEADLINE = re.compile(
    rf"((valid|effective)_(until|till|through)|expire[sd]?|expiry|expiration|(forget|delete)_(after|at)){_TIME}"
)
_CURRENT = re.compile(r"is_(latest|current|valid)|latest|current|valid")
_REMOVAL = re.compile(rf"(is_)?(archived|forgotten|deleted){_TIME}")


def _is_set(cell: str, cells: Cells, is_flag: bool = False) -> str:
    """In a flag, some programs write -1 for true."""
    placeholders = {str(value).lower() for value in cells.present if values.is_placeholder(value)}
    unset = {"", *sql.FALSE_WORDS, "null", "none", "[]", *placeholders} - ({"-1"} if is_flag else set())
    return f"lower(coalesce({cell}, '')) NOT IN ({', '.join(map(sql.literal, sorted(unset)))})"


def _case(sample: Sample, cells: Cells) -> str:
    """The branch of a CASE that gives the status which these cells mark, if they mark one."""
    source, cell = cells.source, sql.value(cells.source)
    name = "_".join(own_words(source))
    may_be_time = cells.has_times or all(map(values.is_placeholder, cells.present))
    may_be_flag = {str(value).lower() for value in cells.present} <= {*sql.TRUE_WORDS, *sql.FALSE_WORDS}
    if _SUCCESSOR.fullmatch(name):
        return f"WHEN {_is_set(cell, cells, name.endswith('ed'))} THEN 'superseded'"
    if _PREDECESSOR.fullmatch(name) and (keys := _keys_named_by(sample, cells)):
        named = f"(SELECT {cell} FROM {sql.name(sample.table)})"
        return f"WHEN {' OR '.join(f'{sql.name(key)} IN {named}' for key in keys)} THEN 'superseded'"
    if not describes_row(source):
        return ""
    if _END.fullmatch(name) and may_be_time:
        return f"WHEN has_passed({cell}) THEN 'superseded'"
    if _DEADLINE.fullmatch(name) and may_be_time:
        return f"WHEN has_passed({cell}) THEN 'expired'"
    if _CURRENT.fullmatch(name) and may_be_flag:
        return f"WHEN lower({cell}) IN ({', '.join(map(sql.literal, sql.FALSE_WORDS))}) THEN 'superseded'"
    if removal := _REMOVAL.fullmatch(name):
        return f"WHEN {_is_set(cell, cells, not removal[3])} THEN '{removal[2]}'"
    if (flag := _FLAG.fullmatch(name)) and (may_be_flag or may_be_time):
        return f"WHEN {_is_set(cell, cells)} THEN '{flag[2]}'"
    if is_state_name(source) and all(isinstance(value, str) for value in cells.present):
        # The words that the sample lacks are listed too, since few rows may have them.
        return f"WHEN lower({cell}) IN ({', '.join(map(sql.literal, OUTDATED_WORDS))}) THEN lower({cell})"
    return ""


def _keys_named_by(sample: Sample, cells: Cells) -> list[str]:
    """The unique columns that these cells may refer to. A list of ids refers to none."""
    kinds = {type(value) for value in cells.present}
    unique = (other for other in sample.cells if other.is_unique and other is not cells)
    fitting = [other for other in unique if kinds <= {str, *map(type, other.present)}]
    named = (
        [other for other in fitting if not set(other.present).isdisjoint(cells.present)] if list not in kinds else []
    )
    return [other.source.column for other in named or fitting if named or (other.source.column,) == sample.key]


def outdated(sample: Sample, deleted: Choice | None) -> Iterable[Fit]:
    """The flag or the time that marks a row as `deleted` is left to that role."""
    taken = deleted.sources if deleted and deleted.reading != "words" else ()
    cases = {cells.source: _case(sample, cells) for cells in sample.cells if cells.source not in taken}
    cases = {source: case for source, case in cases.items() if case}
    if len(cases) > 1:
        yield Fit(MIN_SCORE + 1, Choice(tuple(cases), expression=f"CASE {' '.join(cases.values())} END"))
    yield from (Fit(MIN_SCORE, Choice((source,), expression=f"CASE {case} END")) for source, case in cases.items())
