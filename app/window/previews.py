"""What is proposed to the user, and the plan that they see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...models import instants
from ...models.arrays import Categories
from ...models.detail import Detail
from ...models.errors import Cancelled, EbbscopeError
from ...models.formats.base import Action
from ...models.outcome import Outcome
from ...models.plan import OptionValue, Plan, describe
from ...models.progress import Progress
from ...models.snapshot import Field

Options = Mapping[str, OptionValue]


def _as_typed(fact: Any) -> Any:
    return ", ".join(map(str, fact)) if isinstance(fact, list) else fact


@dataclass(frozen=True, eq=False)
class Proposal:
    """It can be planned again: with other options, or after a conflict."""

    title: str
    action: Action
    make_plan: Callable[[int, Options, Progress], Plan]
    """Given the time. It runs on the store's lane."""
    has_chosen_items: bool = True
    began_with: Detail | None = None
    """The item that a form was filled in from."""
    caution: str = ""
    applied: Callable[[Plan, Outcome], object] = lambda *_: None
    """Called on the GUI thread with the part that was ticked, once that is written."""

    @property
    def prefilled(self) -> Options:
        known = self.began_with.facts if self.began_with else {}
        values = {it.name: known.get(it.prefill_from) for it in self.action.options}
        return {name: _as_typed(it) for name, it in values.items() if it is not None}


@dataclass(frozen=True, eq=False)
class Preview:
    proposal: Proposal
    options: Options
    plan: Plan
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By option, the words that it can take."""
    conflict: str = ""
    """Why the plan before this one could not be applied."""
    refusal: str = ""
    """Why what was typed into a form makes no plan."""
    caution: str = ""


def _overtaken(plan: Plan, began_with: Detail | None) -> str:
    """A form plans afresh at each key, so its guards cannot notice a write since it was filled in."""
    for change in plan:
        if began_with and change.id == began_with.id:
            for name, value in change.before.items():
                if _as_typed(began_with.facts.get(name, value)) != value:
                    newer = describe({name: value})
                    return f"Its {name} has changed since you opened this, and applying replaces it: {newer}"
    return ""


def make_preview(
    proposal: Proposal, options: Options, fields: Mapping[str, Field], conflict: str, progress: Progress
) -> Preview:
    action, now = proposal.action, instants.now()
    try:
        plan = proposal.make_plan(now, options, progress)
    except EbbscopeError as error:
        if isinstance(error, Cancelled) or not action.is_form:
            raise
        return Preview(proposal, options, Plan.of(action.name, now, ()), {}, conflict, str(error))
    columns = {it.name: fields[it.choices_from].values for it in action.options if it.choices_from}
    choices = {name: tuple(filter(None, it.labels)) for name, it in columns.items() if isinstance(it, Categories)}
    caution = _overtaken(plan, proposal.began_with) if action.is_form else proposal.caution
    return Preview(proposal, options, plan, choices, conflict, caution=caution)
