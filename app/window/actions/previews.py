"""The proposal of an action, and the preview that is made from it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ebbscope.app.services.session import Session
from ebbscope.models.changes.joined_plans import joined
from ebbscope.models.core import instants
from ebbscope.models.core.arrays import Categories, Ints
from ebbscope.models.core.detail import Detail
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.masked_form import MaskedForm
from ebbscope.models.core.plan import OptionValue, Plan, describe
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Field
from ebbscope.models.formats.common.interface import Action, Option

Options = Mapping[str, OptionValue]


def _as_typed(fact: Any) -> Any:
    return ", ".join(map(str, fact)) if isinstance(fact, list) else fact


@dataclass(frozen=True, eq=False)
class Proposal:
    """An action that the user has asked for. It can be planned again, with other options or after a conflict."""

    title: str
    action: Action
    make_plan: Callable[[int, Options, Progress], Plan]
    """Makes the plan for a given time. It runs on the store's worker."""
    has_chosen_items: bool = True
    began_with: Detail | None = None
    """The item that a form was filled in from."""
    caution: str = ""
    applied: Callable[[Plan, Plan], object] = lambda *_: None
    """Called on the GUI thread with the previewed plan and its ticked part, once that part is written."""
    adds_pins: bool = False
    """The user has chosen to pin some of its items instead."""
    parts: Collection[str] = ()
    """The names of the actions that it is made of, if it joins several, as a review does."""

    @property
    def action_names(self) -> Collection[str]:
        return self.parts or [self.action.name]

    def offers(self, option: Option) -> bool:
        """Whether the preview shows this option. An edit form leaves out the fields that its item lacks."""
        if option.always_on_in_window:
            return False
        if not self.action.on_one_item:
            return not (option.only_when_due and self.has_chosen_items)
        if option.multiline:
            return self.began_with is not None and option.prefill_from in self.began_with.facts
        return option.is_free_text or option.name in self.prefilled

    @cached_property
    def form(self) -> MaskedForm:
        known = self.began_with.facts if self.began_with else {}
        values = {option.name: known.get(option.prefill_from) for option in self.action.options}
        return MaskedForm({name: _as_typed(value) for name, value in values.items() if value is not None})

    @property
    def prefilled(self) -> Options:
        """The values that the form starts with, with masks in place of secrets."""
        return self.form.shown


@dataclass(frozen=True, eq=False)
class Preview:
    """A proposal with its plan for one set of options, ready to be shown."""

    proposal: Proposal
    options: Options
    plan: Plan
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The values that each option can take, by its name."""
    conflict: str = ""
    """Why the plan before this one could not be applied."""
    refusal: str = ""
    """Why no plan could be made from what was typed into a form."""
    caution: str = ""


def left_over(previewed: Plan, ticked: Plan) -> set[int]:
    """The keys of the items that were unticked, or that have to wait for a later step."""
    return {*previewed.keys.tolist(), *previewed.put_off.tolist()} - set(ticked.keys.tolist())


def with_pins_instead(proposal: Proposal, keys: Ints, session: Session) -> Proposal:
    """Returns the same proposal, except that the items with these keys are pinned in the same step."""

    def make_plan(at: int, options: Options, progress: Progress) -> Plan:
        plan = proposal.make_plan(at, options, progress)
        pins, rest = session.plan("pin", at, keys, {}, progress), plan.only(~np.isin(plan.keys, keys))
        return joined(plan.action if proposal.adds_pins else f"{plan.action} and pin", at, [pins, rest])

    return replace(proposal, make_plan=make_plan, adds_pins=True)


def _warn_if_changed(plan: Plan, began_with: Detail | None) -> str:
    """Warns if the item has changed since the form was filled in.

    A form is planned again at each keystroke, so the plan's own guards cannot notice that.
    """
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
        plan = proposal.make_plan(now, proposal.form.restored(options), progress)
    except EbbscopeError as error:
        if isinstance(error, Cancelled) or not action.is_form:
            raise
        return Preview(proposal, options, Plan.of(action.name, now, ()), {}, conflict, str(error))
    columns = {option.name: fields[option.choices_from].values for option in action.options if option.choices_from}
    choices = {
        name: tuple(filter(None, column.labels)) for name, column in columns.items() if isinstance(column, Categories)
    }
    caution = _warn_if_changed(plan, proposal.began_with) if action.is_form else proposal.caution
    _ = plan.flagged  # computed here, since it takes too long for the GUI thread
    return Preview(proposal, options, plan, choices, conflict, caution=caution)
