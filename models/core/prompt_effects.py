"""What enters and leaves each agent's prompt between two states of a store."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .ids import Name
from .plan import Effect, Plan
from .prompt_budget import Prompt, PromptEntry
from .wording import counted, listed

ENTERS, LEAVES = "Enters the prompt", "Leaves the prompt"
STAYS_IN, STAYS_OUT = "Stays in the prompt", "Stays outside the prompt"
NO_EFFECTS = "Nothing enters or leaves the prompt."


class PromptsWithTexts(NamedTuple):
    """The prompts of a store, and a way to get the texts of their items."""

    prompts: Sequence[Prompt]
    texts: Callable[[Sequence[Name]], Sequence[str]]

    def with_texts(self, entries: Sequence[PromptEntry]) -> list[PromptEntry]:
        texts = self.texts([entry.name for entry in entries])
        return [entry._replace(text=entry.text or text) for entry, text in zip(entries, texts, strict=True)]

    def reworded_by(self, plan: Plan) -> "PromptsWithTexts":
        """With the plan's new wordings, so that an entry counts as the same one however much its text changes."""
        new = {(change.kind, change.id): str(change.after["text"]) for change in plan if "text" in change.after}
        return self._replace(texts=lambda names: list(map(new.get, names, self.texts(names))))

    def entries_of(self, agent: str) -> dict[Name, PromptEntry]:
        return {name: entry for each in self.prompts if each.agent == agent for name, entry in each.by_item.items()}


def _is_loaded(entry: PromptEntry | None) -> bool:
    return entry is not None and entry.load == "loaded"


def _unmatched(entries: Sequence[PromptEntry], others: Sequence[PromptEntry]) -> Iterator[PromptEntry]:
    """An entry that only gets another id, as when it moves to another file, is matched by its text."""
    texts = Counter(entry.text.strip() for entry in others)
    for entry in entries:
        texts[entry.text.strip()] -= 1
        if texts[entry.text.strip()] < 0:
            yield entry


def _effects_for(agent: str, before: PromptsWithTexts, after: PromptsWithTexts) -> Iterator[Effect]:
    old, new = before.entries_of(agent), after.entries_of(agent)
    gained, lost = [], []
    for name in dict.fromkeys([*old, *new]):
        earlier, later = old.get(name), new.get(name)
        # What the agent was going to do at its start counts too, if the change does it now.
        is_done_early = earlier and earlier.change and not (later and later.change)
        if is_done_early or _is_loaded(earlier) != _is_loaded(later):
            if later and _is_loaded(later):
                gained.append(later)
            elif earlier:
                lost.append(earlier)
    gained, lost = after.with_texts(gained), before.with_texts(lost)
    for entry in _unmatched(gained, lost):
        was_leaving = entry.name in old and old[entry.name].change == "leaves"
        yield Effect(STAYS_IN if was_leaving else ENTERS, entry.id, entry.text, agent)
    for entry in _unmatched(lost, gained):
        yield Effect(STAYS_OUT if entry.change == "enters" else LEAVES, entry.id, entry.text, agent)


def prompt_effects(before: PromptsWithTexts, after: PromptsWithTexts) -> list[Effect]:
    """For each agent, what enters and then what leaves."""
    agents = dict.fromkeys(prompt.agent for prompt in (*before.prompts, *after.prompts))
    order = (ENTERS, STAYS_IN, LEAVES, STAYS_OUT)
    return [
        effect
        for agent in agents
        for effect in sorted(_effects_for(agent, before, after), key=lambda effect: order.index(effect.label))
    ]


def described_effects(effects: Sequence[Effect]) -> list[tuple[str, str]]:
    """A heading and a text for each effect. An effect that is the same for several agents is given once."""
    agents: dict[tuple[str, str, str], list[str]] = {}
    for effect in effects:
        agents.setdefault((effect.label, effect.id, effect.text), []).extend(filter(None, [effect.agent]))
    texts: dict[str, list[str]] = {}
    for (label, _, text), names in agents.items():
        texts.setdefault(f"{label} of {listed(names)}" if names else label, []).append(text)
    return [(heading, text) for heading, of_heading in texts.items() for text in of_heading]


def effects_summary(effects: Sequence[Effect]) -> str:
    """How many items enter and leave, in a sentence for each agent."""
    counts, sentences = Counter((effect.agent, effect.label) for effect in effects), []
    for agent in dict.fromkeys(effect.agent for effect in effects):
        verbs = ((counts[agent, ENTERS], "enter"), (counts[agent, LEAVES], "leave"))
        if parts := [f"{counted(count, 'item')} {verb}{'s' if count == 1 else ''}" for count, verb in verbs if count]:
            sentences.append(f"{listed(parts)} the prompt of {agent}.")
    return " ".join(sentences)
