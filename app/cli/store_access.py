"""How every command reads a store: at the time of `--at`, and with its warnings printed."""

from argparse import Namespace

from ebbscope.app.services.session import Session
from ebbscope.models.core import instants
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.snapshot import Snapshot

from .terminal import print_warning


def time_of(arguments: Namespace) -> int:
    return instants.parse_when("now" if arguments.at is None else arguments.at, instants.now())


def read_with_warnings(session: Session, at: int, progress: Progress) -> Snapshot:
    snapshot = session.snapshot(progress, at)
    for problem in snapshot.problems:
        print_warning(problem)
    try:
        if step := session.history().unfinished:
            print_warning(f"step {step.number} ({step.title}) was interrupted. `ebbscope undo` takes it back.")
    except EbbscopeError as error:  # a damaged journal should not stop a command that only reads
        print_warning(str(error))
    return snapshot


def warn_if_another_store(session: Session, progress: Progress) -> EbbscopeError | None:
    """Warns if the history may be another store's, for a command that does not use `read_with_warnings`.

    Only the store's items can tell. If they cannot be read, it returns why, and the command goes on without them.
    """
    try:
        session.snapshot(progress)
    except Cancelled:
        raise
    except EbbscopeError as error:
        return error
    if session.question:
        print_warning(session.question_text)
    return None
