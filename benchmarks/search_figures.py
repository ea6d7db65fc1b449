"""The first search in the window, in wall time: `python benchmarks/search_figures.py [ITEMS] [FOLDER]`.

Each word is searched for in a fresh window, in turns with the baseline, and the best of each counts.
"""

import gc
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import launch
import numpy as np
import stores
from data_figures import ALL_ROWS, fetch_all
from measure import TARGETS_FROM, Figure, run_alone, wall_seconds

WORDS = {"a rare word": "7777", "a word in most items": "kayak"}
"""Of a million items, 280 hold the first, and nine in ten the second."""
_TURNS = 3


def _window_seconds(variables, store, word):
    probes = Path(__file__).with_name("window_probes.py")
    return json.loads(launch.python(variables, probes, "search", store, word))


def _turns(variables, store, baseline):
    """The baseline's time, and for each word the time until its first matches and until all of them."""
    baselines, searches = [], []
    for _ in range(_TURNS):
        gc.disable()  # as on the window's threads
        baselines.append(wall_seconds(baseline))
        gc.enable()
        searches.append([_window_seconds(variables, store, word) for word in WORDS.values()])
    return min(baselines), np.min(searches, axis=0).tolist()


def _fetch_from_server(url):
    import psycopg

    with psycopg.connect(url) as connection:
        return connection.execute(ALL_ROWS).fetchall()


def _figures(prefix, size, baseline, seconds, has_targets):
    for name, (first, whole) in zip(WORDS, seconds, strict=True):
        title = f"{prefix}First search for {name} until painted, against `fetchall`"
        yield Figure(title, size, whole, baseline, 0.3 if has_targets else None)
        title = f"{prefix}First matches of {name} painted, against `fetchall`"
        yield Figure(title, size, first, baseline, 0.03 if has_targets else None)


def figures(folder, size) -> Iterator[Figure]:
    with launch.window_environment() as variables:
        with stores.copy_of(stores.wayneblacktea(folder, size)) as copy:
            yield from _figures("", size, *_turns(variables, copy, partial(fetch_all, copy)), size >= TARGETS_FROM)
        if size >= TARGETS_FROM:
            with stores.wayneblacktea_on_postgres(size) as url:
                if url:
                    yield from _figures(
                        "PostgreSQL: ", size, *_turns(variables, url, partial(_fetch_from_server, url)), False
                    )


if __name__ == "__main__":
    run_alone(figures)
