"""`ebbscope views`: lists, saves and removes a store's saved searches."""

from argparse import ArgumentParser, Namespace

from ebbscope.app.services.saved_views import SavedViews, term_for
from ebbscope.app.services.session import Session
from ebbscope.models.core import instants
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import one_line

from .command import on_store
from .store_access import warn_if_another_store
from .terminal import print_json, say


def _run(session: Session, arguments: Namespace, progress: Progress) -> None:
    warn_if_another_store(session, progress)
    saved = SavedViews(session)
    if arguments.save is not None:
        snapshot = session.snapshot(progress)
        was = saved.save(arguments.save, arguments.query, snapshot, snapshot.state_at(instants.now()), progress)
        lines = [f"Saved. Use it in a search as {term_for(arguments.save)}"]
        if was:
            lines.append(f"Its search was: {was}")
    elif arguments.remove is not None:
        lines = [f"Removed. Its search was: {saved.remove(arguments.remove)}"]
    else:
        lines = [f"{one_line(name):<24}  {one_line(query, 1000)}" for name, query in saved.read().items()]
    if arguments.json:
        print_json({"views": ({"name": name, "query": query} for name, query in saved.read().items())})
    else:
        say("\n".join(lines) or "No view is saved for this store. Save one with --save NAME --query Q.")


def _declare(parser: ArgumentParser) -> None:
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--save", metavar="NAME", help="save --query under this name, replacing any view of that name")
    change.add_argument("--remove", metavar="NAME", help="remove a saved view")
    parser.add_argument("--query", metavar="Q", help="the search to save")


def _usage_error(arguments: Namespace) -> str:
    return "--save and --query go together" if (arguments.save is None) != (arguments.query is None) else ""


COMMANDS = {"views": on_store(_run, _declare, _usage_error)}
