"""An invented store, written through the API as an agent would."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ....resources import load_toml
from ...instants import DAY, to_datetime
from .memory_store import MemoryStore

# The passes stopped some days ago, so that the next one has something to do.
_LAST_PASS_DAYS_AGO = 5


def write(folder: Path, now: int) -> Path:
    content = load_toml("demo-own.toml")
    path: Path = folder / content["file"]
    at = now
    ids: dict[str, str] = {}

    def remember(name: str) -> None:
        memory = content["memories"][name]
        ids[name] = store.remember(memory["text"], importance=memory["importance"], tags=memory["tags"]).id

    def recall(name: str, note: str) -> None:
        store.recall(ids[name], note=note)

    def link(source: str, relation: str, target: str) -> None:
        store.link(ids[source], ids[target], relation=relation)

    with MemoryStore.create(path, clock=lambda: to_datetime(at)) as store:
        story: list[tuple[float, Callable[[], object]]] = [(_LAST_PASS_DAYS_AGO, store.consolidate)]
        for name, memory in content["memories"].items():
            story.append((memory["days"], partial(remember, name)))
            story += [(days, partial(recall, name, note)) for days, note in memory.get("recalls", ())]
        story += [(days, partial(link, *rest)) for days, *rest in content["links"]]
        story += [(days, partial(store.facts.set, *rest)) for days, *rest in content["facts"]]
        for days_ago, happen in sorted(story, key=lambda entry: -entry[0]):
            at = now - round(days_ago * DAY)
            happen()
    return path
