"""`ebbscope review`: the choices that were staged in the window."""

from argparse import ArgumentParser, Namespace

from ...models import instants
from ...models.progress import Progress
from ..session import Session
from ..staging import Staging
from .actions import carry_out
from .command import add_apply, add_json, on_store
from .reading import read_with_warnings


def _run(session: Session, arguments: Namespace, progress: Progress) -> None:
    now, staging = instants.now(), Staging(session)
    snapshot = read_with_warnings(session, now, progress)
    choices = staging.by_key(snapshot)
    plan = staging.plan(choices, now, progress)
    carry_out(session, plan, arguments, progress)
    if arguments.apply:
        staging.update(snapshot, dict.fromkeys(choices.keys() - set(plan.put_off.tolist())), ends_review=True)


def _declare(parser: ArgumentParser) -> None:
    add_apply(parser)
    add_json(parser)


COMMANDS = {"review": on_store(_run, _declare)}
