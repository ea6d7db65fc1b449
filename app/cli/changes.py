"""`ebbscope changes`: lists what the agent has done, and reverts it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, suppress

from ebbscope.app.export.records import Record
from ebbscope.app.services.activity_tracker import ActivityTracker
from ebbscope.app.services.revert import plan_revert, why_not_revert
from ebbscope.app.services.session import Session
from ebbscope.app.services.word_diff import word_diff
from ebbscope.models.activity.entries import Entries, Entry, Period, named_period
from ebbscope.models.core import instants, secrets
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import date_and_time, one_line, relative

from .actions import apply_and_print
from .command import add_apply, on_store
from .store_access import read_with_warnings
from .terminal import print_json, print_warning, say, say_fitted, shown_id

_BRACKETS = {"same": ("", ""), "removed": ("[-", "-]"), "added": ("{+", "+}")}
_MAX_DIFF_LENGTH = 2_000


def _diff_text(entry: Entry) -> str:
    """As `git diff --word-diff` writes it."""
    parts = ((_BRACKETS[mark], text.rstrip(), text[len(text.rstrip()) :]) for mark, text in word_diff(entry))
    return "".join(f"{start}{words}{end}{space}" for (start, end), words, space in parts)


def _revealed(session: Session, entries: Entries) -> Iterator[Entry]:
    """The log keeps no secret, so --reveal takes the text of such an item from the store."""
    for index, entry in enumerate(entries):
        if secrets.MASK in entry.text and secrets.active_masking().is_revealed and entries.rows[index] >= 0:
            entry = entry._replace(text=session.store.labels(entries.snapshot, entries.rows[index : index + 1])[0].text)
        yield entry._replace(id=secrets.note_id(entry.id))


def _record(entry: Entry, why_not: str) -> Record:
    return {
        **{name: getattr(entry, name) for name in ("number", "what", "id", "kind", "text", "detail", "items")},
        "at": instants.iso_or_none(entry.at),
        "noticed": instants.iso(entry.noticed),
        "old_text": entry.old_text,
        "new_text": entry.new_text,
        "old_tags": None if entry.old_tags is None else entry.old_tags.splitlines(),
        "new_tags": None if entry.new_tags is None else entry.new_tags.splitlines(),
        "why_not_revert": why_not or None,
    }


def _print_entries(session: Session, entries: Entries, as_json: bool) -> None:
    warnings, until = list(filter(None, [entries.warning, entries.caveat])), entries.period.until
    listed = enumerate(_revealed(session, entries))
    if as_json:
        changes = (_record(entry, why_not_revert(session, entries, index)) for index, entry in listed)
        times = {
            "since": instants.iso(entries.since),
            "until": None if until == instants.NEVER else instants.iso(until),
        }
        print_json(times | {"counts": entries.counts, "warnings": warnings, "changes": changes})
        return
    counts = ", ".join(f"{count:,} {what}" for what, count in entries.counts.items())
    end = "" if until == instants.NEVER else f" until {date_and_time(until)}"
    say(f"Since {date_and_time(entries.since)}{end}: {counts or 'nothing has changed'}.")
    for _, entry in listed:
        when = f"{'' if entry.is_dated else 'noticed '}{relative(entry.time, entries.digest.at)}"
        detail = entry.detail and f" ({one_line(entry.detail)})"
        item = f"{shown_id(entry.id)}  {one_line(entry.text, 80)}"
        say_fitted(f"{entry.number:>4}  {when:>18}  {entry.what:<8}  {item}{detail}")
        if diff := _diff_text(entry):
            say(f"      {one_line(diff, _MAX_DIFF_LENGTH)}")
    if entries:
        say("--revert N previews the reverse of the change with that number.")
    for warning in warnings:
        print_warning(warning)


def _period(arguments: Namespace, now: int) -> Period:
    if arguments.revert:
        return Period(0)
    if arguments.since is None and arguments.until is None:
        return Period()

    def instant(text: str) -> int:
        return (named_period(text.strip().lower(), now) or Period()).since or instants.parse_when(text, now)

    since = 0 if arguments.since is None else instant(arguments.since)
    until = instants.NEVER if arguments.until is None else instant(arguments.until)
    if since >= min(until, now + 1):
        raise EbbscopeError("--since must be in the past, and before --until. For two days ago, give --since -2d.")
    return Period(since, until)


def _require_known(numbers: Sequence[int], known: Container[int]) -> None:
    if missing := [number for number in numbers if number not in known]:
        raise EbbscopeError(
            f"The activity of this store has no change {missing[0]}. Take the number from `ebbscope changes`, "
            "run without --read-only."
        )


def _revert(
    session: Session, tracker: ActivityTracker, entries: Entries, arguments: Namespace, progress: Progress
) -> None:
    index_of = {saved.number: index for index, saved in enumerate(entries.saved)}
    _require_known(arguments.revert, index_of)
    indexes = sorted({index_of[number] for number in arguments.revert})
    apply_and_print(
        session, plan_revert(session, tracker, entries, indexes, instants.now(), progress), arguments, progress
    )


def _run(session: Session, arguments: Namespace, progress: Progress) -> None:
    now = instants.now()
    period = _period(arguments, now)
    with closing(ActivityTracker(session)) as tracker:
        if arguments.apply:  # A change that is logged only now cannot be the one that the user has seen listed.
            _require_known(arguments.revert, range(tracker.last_number() + 1))
        entries = tracker.entries(read_with_warnings(session, now, progress), period, progress)
        tracker.make_copies(entries, progress)
        if arguments.revert:
            _revert(session, tracker, entries, arguments, progress)
            if arguments.apply:  # so that the agent's next change is told apart from this step
                with suppress(EbbscopeError):  # The revert is done, and the next look reports the cause.
                    tracker.make_copies(tracker.entries(session.snapshot(progress), Period(), progress), progress)
            return
        _print_entries(session, entries, arguments.json)
        if period.since is None and not arguments.peek:
            tracker.mark_seen(entries)


def _declare(parser: ArgumentParser) -> None:
    parser.add_argument("--peek", action="store_true", help="do not mark the changes as seen, so they are listed again")
    parser.add_argument(
        "--since", metavar="TIME", help="list from this time, seen or not: today, yesterday, week, a date, or -3d"
    )
    parser.add_argument("--until", metavar="TIME", help="list only what happened before this time")
    parser.add_argument(
        "--revert", type=int, nargs="+", metavar="N", help="take back the changes that have these numbers in the list"
    )
    add_apply(parser)


def _usage_error(arguments: Namespace) -> str:
    if arguments.revert and (arguments.since is not None or arguments.until is not None):
        return "--revert takes the numbers of changes, and cannot be used with --since or --until"
    return "--apply goes with --revert" if arguments.apply and not arguments.revert else ""


COMMANDS = {"changes": on_store(_run, _declare, _usage_error)}
