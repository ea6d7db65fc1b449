"""Guesses which table of a file holds the memories, and which of its columns plays which role."""

import math
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.wording import one_line
from ebbscope.models.profiles.guarded_database import GuardedDatabase
from ebbscope.models.profiles.source import references_to

from . import doubts, roles, table_sample
from .mapping import MIN_SCORE, Source, TableMapping
from .names import is_history_or_queue, table_weight
from .outdated import outdated
from .table_sample import Sample, TableKind

_MAX_TABLES = 40
_MAX_DOUBTS = 3
_PENALTY = {"table": 0, "full-text": 3, "view": 5}
"""A full-text index or a view may be only a copy, or a part, of a table."""
_ROLE_BONUS = {"created": 1.0, "seen": 0.7, "importance": 1.2, "count": 0.7, "tags": 0.7, "deleted": 0.3}


def guess(path: Path, table: str | None = None) -> tuple[TableMapping, ...]:
    """A mapping for each table that can be shown, the likeliest first, or else for the one `table`."""
    with closing(GuardedDatabase(path)) as database:
        names = table_sample.table_kinds(database)
        if table is not None:
            names = _only(table, names)
        scored: list[tuple[float, TableMapping]] = []
        failures: list[EbbscopeError] = []
        passed_over: list[str] = []
        for name in sorted(names, key=lambda name: (names[name] == "view", -table_weight(name)))[:_MAX_TABLES]:
            try:
                with database.short_timeout() if names[name] == "view" and (scored or failures) else nullcontext():
                    sample = table_sample.sample(database, name, names[name])
            except EbbscopeError as error:  # such as a function that only its own program has
                database.tables()  # raises if the whole file cannot be read
                failures.append(error)
                continue
            if table is None and is_history_or_queue(name, sample.columns):
                passed_over.append(name)
            elif found := _scored_mapping(sample, _dependents(database, sample)):
                scored.append(found)
        if not scored and passed_over:
            raise _only_histories(path, passed_over)
        if not scored:
            raise failures[0] if failures else _unusable(path, database.tables() if table is None else set(names))
    scored.sort(key=lambda pair: -pair[0])
    best, *others = (mapping for _, mapping in scored)
    about_table = () if table else doubts.about_table([(score, mapping.table) for score, mapping in scored])
    return replace(best, doubts=(*about_table, *best.doubts)), *others


def _only_histories(path: Path, tables: list[str]) -> EbbscopeError:
    return EbbscopeError(
        f"{path} seems to hold no memories, only a history of changes or a queue of work: "
        f"{one_line(', '.join(tables), 200)}. To read such a table all the same, run "
        "`ebbscope profile FILE --table NAME --save`."
    )


def _only(table: str, names: dict[str, TableKind]) -> dict[str, TableKind]:
    if named := {name: kind for name, kind in names.items() if name.lower() == table.lower()}:
        return named
    raise EbbscopeError(f"There is no table “{table}” to guess from. The tables are {one_line(', '.join(names), 200)}.")


def _unusable(path: Path, tables: set[str]) -> EbbscopeError:
    if not tables:
        return EbbscopeError(f"{path} is not a store: it is empty.")
    listed = one_line(", ".join(sorted(tables)), 200)
    return EbbscopeError(f"{path} is not a store that Ebbscope can read: it found no text in {listed}.")


def _dependents(database: GuardedDatabase, sample: Sample) -> tuple[dict[str, Any], ...]:
    ends: dict[tuple[str, str], list[str]] = {}
    for reference in references_to(database, sample.table):
        refers_to = reference.refers_to[0] or next(iter(sample.key), "")
        if reference.cascades and len(reference.columns) == 1 and reference.table != sample.table and refers_to:
            ends.setdefault((reference.table, refers_to), []).extend(reference.columns)
    return tuple({"table": table, "columns": columns, "refers_to": to} for (table, to), columns in ends.items())


def _scored_mapping(sample: Sample, dependents: tuple[dict[str, Any], ...]) -> tuple[float, TableMapping] | None:
    ranked = roles.ranked(sample)
    if not ranked["text"] or ranked["text"][0].score <= 0:
        return None
    chosen = {role: ranked[role][0] for role in ("id", "text")}
    taken: set[Source] = set(chosen["text"].choice.sources)  # an id may well be the time of creation too
    for role, fits in ranked.items():
        free = (fit for fit in fits if fit.score >= MIN_SCORE and taken.isdisjoint(fit.choice.sources))
        if role not in chosen and (fit := next(free, None)):
            chosen[role] = fit
            taken.update(fit.choice.sources)
    ranked["outdated"] = list(outdated(sample, chosen["deleted"].choice if "deleted" in chosen else None))
    if ranked["outdated"]:
        chosen["outdated"] = ranked["outdated"][0]
    score = table_weight(sample.table) + chosen["text"].score + sum(_ROLE_BONUS.get(role, 0) for role in chosen)
    score += 0.5 * math.log10(sample.size) if sample.size else -5
    return score - _PENALTY[sample.kind], TableMapping(
        sample.table,
        sample.columns,
        {role: fit.choice for role, fit in chosen.items()},
        {role: tuple(fit.choice for fit in fits) for role, fits in ranked.items()},
        sample.kind == "view",
        dependents,
        doubts=tuple(doubts.about_columns(sample, chosen, ranked["text"]))[:_MAX_DOUBTS],
    )
