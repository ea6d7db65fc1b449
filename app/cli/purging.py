"""`ebbscope purge`: erases Ebbscope's own copies of secrets."""

from argparse import ArgumentParser, Namespace

from ...models.findings.leaks import where_copies_remain
from ...models.findings.purge import Purger, summary
from ...models.progress import Progress
from ...models.wording import counted
from ..mending import purge
from ..session import Session
from .command import add_apply, add_json, on_store
from .printing import print_json
from .terminal import say, warn


def run_purge(session: Session, arguments: Namespace, progress: Progress) -> None:
    copies = Purger(session.records, session.marks).copies(progress)
    if arguments.apply:
        purge(session, copies, progress)
    remains = f"The store itself is not touched. {where_copies_remain(session.format)}"
    if arguments.json:
        records = (copy._asdict() | {"gives_up": copy.gives_up or None} for copy in copies)
        print_json({"applied": bool(arguments.apply and copies), "copies": records, "warnings": [remains]})
        return
    for copy in copies:
        say(f"  {copy.line}")
    count = counted(len(copies), "copy", "copies")
    if not copies:
        say("Ebbscope's journal and marks hold no secret.")
    elif arguments.apply:
        say(f"Erased {count}. That {summary(copies)}.")
    else:
        say(f"This is a preview. Add --apply to erase {count}, which {summary(copies)}.")
    warn(f"note: {remains}")


def _declare(parser: ArgumentParser) -> None:
    add_apply(parser)
    add_json(parser)


COMMANDS = {"purge": on_store(run_purge, _declare)}
