"""Short messages for the user, each with at most one thing to do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ebbscope.models.core.coded_text import Code, code_of
from ebbscope.models.core.secrets import NOT_ERASED
from ebbscope.models.core.wording import paragraphs_in_line, with_rest_counted

if TYPE_CHECKING:
    from ebbscope.models.changes.outcome import Outcome
    from ebbscope.models.core.plan import Plan

MAX_DETAILS = 500
STILL_LOADING = "The store is still loading."


@dataclass(frozen=True)
class Notice:
    """A message for the user, shown in a banner or floating over the window."""

    text: str
    tone: Literal["info", "done", "warn", "error"] = "info"
    offer: str = ""
    """The name of a command to offer beside it."""
    details: tuple[str, ...] = ()
    run: Callable[[], object] | None = None
    """Runs in place of the offered command, for example to undo one particular step."""


def notice_of(outcome: "Outcome", plan: "Plan | None") -> Notice:
    """Words the result of an apply, undo or redo, and offers the command that reverses it."""
    from ebbscope.models.core.prompt_effects import effects_summary  # brings NumPy

    report = plan.report() if plan else None
    refused = outcome.skipped if outcome.direction != "apply" else ()
    details = [f"{paragraphs_in_line(item.text or item.id, 80)}: {item.reason}" for item in refused[:MAX_DETAILS]]
    details = with_rest_counted(details, len(refused))
    if refused and outcome.direction == "undo":
        details += ["", "To try these again, open this step under History. You can also undo an earlier step there."]
    details += report.lines if report else ()
    warnings = plan.warnings if plan and outcome.count else ()
    if about_secrets := [warning for warning in warnings if code_of(warning) == Code.SECRET_NOT_ERASED]:
        return Notice(f"{outcome.summary} {NOT_ERASED}", "warn", "purge", (*about_secrets, *outcome.warnings, *details))
    offer = "" if not outcome.count else "redo" if outcome.direction == "undo" else "undo"
    text = " ".join(filter(None, [outcome.summary, effects_summary(outcome.effects), *outcome.warnings]))
    return Notice(text, "warn" if refused else "done", offer, tuple(details))
