"""Chooses the banner above a tab's table, which stays for as long as its cause lasts."""

from ebbscope.models.core.coded_text import Code, code_of
from ebbscope.models.core.wording import counted, date
from ebbscope.models.detection.registry import is_guessed

from .actions.action_runner import UNANSWERED
from .background.notices import Notice
from .tab_controller import TabController


def banner_of(tab: TabController) -> Notice | None:
    """Returns the most pressing thing that the user should know about the tab, if there is any."""
    result, at = tab.view.result, tab.view.options.at
    if tab.live.error_text:
        seen = "The table shows what was last read. " if result else ""
        return Notice(f"{tab.live.error_text} {seen}Ebbscope keeps trying to read the store.", "error")
    if error_text := tab.live.journal_error or tab.view.error_text:
        return Notice(error_text, "error")
    if tab.view.shows_cached_rows:
        return Notice("These are the items as Ebbscope last saw them. You can make changes once it has checked them.")
    if question := tab.session.question:
        return Notice(f"{question.text} {UNANSWERED}", "warn", "which-store")
    if (step := tab.live.history.unfinished) and not tab.actions.doing:
        return Notice(f"The {step.title} was interrupted. Undo it before you apply anything else.", "warn", "undo")
    if result and at is not None:
        if result.options.scrubbing and result.options.at is not None:  # the table may lag behind the slider
            at = result.options.at
        if at < result.now:
            return Notice(f"Replaying {date(at)}. {tab.session.format.past} Press Now to make changes.", "warn", "now")
        changes = "Pin and Keep work here. Press Now for other changes."
        return Notice(f"Forecast for {date(at)}, if nothing new happens. {changes}", "warn", "now")
    if result and result.options.focus:
        return Notice(f"The table shows only: {result.options.focus.title}", offer="unfocus")
    if tab.activity.entries and tab.activity.entries.warning:
        return Notice(tab.activity.entries.warning, "warn", "" if tab.view.panel == "activity" else "activity")
    if tab.review.choices and not tab.review.is_on:
        return Notice(f"A review has {counted(len(tab.review.choices), 'choice')} still to be applied.", offer="review")
    if result and is_guessed(tab.session.format):
        guessed = "No profile fits this file, so Ebbscope guessed its columns and estimates strengths. It is read-only."
        if any(code_of(problem) == Code.UNSURE_GUESS for problem in result.snapshot.problems):
            guessed = "No profile fits this file, and Ebbscope is unsure of its guess. It is read-only."
        return Notice(guessed, offer="describe", details=result.snapshot.problems)
    if result and result.snapshot.read_only:
        offer = "trust-locks" if tab.session.doubts_locks and tab.session.format.actions else ""
        return Notice(result.snapshot.read_only, "warn" if tab.session.format.actions else "info", offer)
    return None
