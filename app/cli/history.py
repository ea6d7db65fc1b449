"""`ebbscope history`: lists or clears a store's history, and says which store a history belongs to."""

from argparse import ArgumentParser, Namespace

from ebbscope.app.export.records import Record
from ebbscope.app.services.clear_history import WHAT_STAYS, preview_clearing
from ebbscope.app.services.session import Session
from ebbscope.app.services.step_items import numbered_step, step_items
from ebbscope.models.changes.steps import Step
from ebbscope.models.core import instants
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.instants import iso
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted, date_and_time, one_line

from .command import on_store
from .store_access import warn_if_another_store
from .terminal import print_json, print_note, print_warning, say, say_fitted, shown_id


def _step_record(step: Step) -> Record:
    facts = {"step": step.number, "action": step.action, "at": iso(step.at), "state": step.state.value}
    if step.owner:
        facts["store"] = step.owner
    return facts | {"items": step.size, "in_effect": step.in_effect, "unfinished": step.is_unfinished}


def _list_steps(session: Session, as_json: bool) -> None:
    steps, journal = session.history().steps, session.journal.path
    size = journal.stat().st_size if journal.exists() else 0
    if as_json:
        print_json({"file": str(journal), "bytes": size, "steps": map(_step_record, steps)})
        return
    for step in steps:
        say(f"{'-' if step.owner else step.number:>4}  {date_and_time(step.at):<23} {step.title}: {step.outcome}")
    if not steps:
        say("This store has no history.")
    elif size:
        say(f"The journal is {journal} ({size:,} bytes).")


def _list_items(session: Session, number: int, as_json: bool) -> None:
    step = numbered_step(session, number)
    items = step_items(session, step)
    if as_json:
        print_json(_step_record(step) | {"changes": (item._asdict() for item in items)})
        return
    say(f"Step {step.number}, {date_and_time(step.at)}: {step.title}, {step.outcome}")
    for item in items:
        say_fitted(f"  {shown_id(item.id)}  {one_line(item.text)}")
        say(f"      {item.what_happened}{'' if item.in_effect else ' (undone)'}")
    say(f"`ebbscope undo STORE ID --step {step.number}` takes back one of these, and `redo` applies it again.")


def _clear(session: Session, arguments: Namespace) -> None:
    clearing = preview_clearing(session)
    if arguments.before is not None:
        clearing = clearing.only_before(instants.parse_when(arguments.before, instants.now()))
    if arguments.apply:
        session.clear_history(clearing)
    if arguments.json:
        applied, steps = bool(arguments.apply and not clearing.is_empty), map(_step_record, clearing.steps)
        warnings = [] if clearing.is_empty else [clearing.loss]
        warnings += filter(None, [clearing.not_cleared])
        print_json({"applied": applied, "steps": steps, "copies": len(clearing.copy_times), "warnings": warnings})
    elif clearing.is_empty:
        say("There is nothing to clear.")
    else:
        for line in clearing.lines:
            say(f"  {line}")
        say(f"{clearing.loss} {WHAT_STAYS}")
        cleared = counted(len(clearing.steps), "step") if clearing.steps else "this"
        say(
            f"Cleared {cleared}." if arguments.apply else f"This is a preview. Add --apply to clear {cleared} for good."
        )
    if clearing.not_cleared and not arguments.json:
        print_note(clearing.not_cleared)


def _run(session: Session, arguments: Namespace, progress: Progress) -> None:
    if arguments.same_store or arguments.other_store:
        session.snapshot(progress)
        if session.question is None:
            raise EbbscopeError("Ebbscope has no doubt about which store this is, so nothing was changed.")
        session.answer(session.question, arguments.same_store, progress)
    elif error := warn_if_another_store(session, progress):
        print_warning(f"The store cannot be read, so any steps in files that it shares are left out. {error}")
    if arguments.clear:
        _clear(session, arguments)
    elif arguments.step is not None:
        _list_items(session, arguments.step, arguments.json)
    else:
        _list_steps(session, arguments.json)


def _declare(parser: ArgumentParser) -> None:
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--step", type=int, metavar="N", help="list what this step did to each of its items")
    job.add_argument("--clear", action="store_true", help="erase the steps, and the saved copies of deleted items")
    job.add_argument(
        "--same-store", action="store_true", help="answer that this is the same store as before, and use its history"
    )
    job.add_argument(
        "--other-store", action="store_true", help="answer that this is a different store, and start a new history"
    )
    parser.add_argument("--before", metavar="TIME", help="with --clear: only what is older, such as 2027-01-31 or -90d")
    parser.add_argument("--apply", action="store_true", help="make --clear erase; without --apply, it only previews")


def _usage_error(arguments: Namespace) -> str:
    lacks_clear = (arguments.apply or arguments.before is not None) and not arguments.clear
    return "--before and --apply go with --clear" if lacks_clear else ""


COMMANDS = {"history": on_store(_run, _declare, _usage_error)}
