"""Runs the previews of a purge, and the purge, in the background."""

from collections.abc import Callable
from functools import partial

from ebbscope.app.services.purge import (
    BEYOND_REACH,
    StoreErasure,
    beyond_reach,
    find_copies,
    plan_erasure,
    purge,
    store_note,
)
from ebbscope.app.services.session import Session
from ebbscope.app.window.background.events import Event
from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.background.workers import Worker
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted
from ebbscope.models.findings.purge import Copy, cost_of_erasing, erased_and_left

from .action_runner import ActionRunner


class PurgeRunner:
    """Finds the copies of secrets and erases them in the background, and words the result."""

    def __init__(self, session: Session, actions: ActionRunner, worker: Worker) -> None:
        self._session = session
        self._actions = actions
        self._worker = worker
        self.finished: Event[[]] = Event()

    def preview(self, show: Callable[[list[Copy]], object]) -> None:
        self._worker.run(partial(find_copies, self._session), show, self._actions.report)

    def preview_erasure(
        self, found: list[Copy], show: Callable[[StoreErasure], object], failed: Callable[[EbbscopeError], object]
    ) -> Progress:
        return self._worker.run(partial(plan_erasure, self._session, found), show, failed)

    def apply(self, found: list[Copy], with_possible: bool, erasure: StoreErasure | None) -> None:
        def finish(done: StoreErasure | None) -> None:
            self._actions.noticed.fire(self._notice(erased_and_left(found, with_possible)[0], done))
            self.finished.fire()

        self._actions.run_writing("Purging", partial(purge, self._session, found, with_possible, erasure), finish)

    def _notice(self, copies: list[Copy], done: StoreErasure | None) -> Notice:
        sentences = (
            [f"Erased {counted(len(copies), 'copy', 'copies')}. That {cost_of_erasing(copies)}."] if copies else []
        )
        beyond = ("", BEYOND_REACH, *beyond_reach(self._session))
        if done is None:
            return Notice(
                " ".join(sentences) or "Erased the saved vectors.", "done", details=(store_note(self._session), *beyond)
            )
        is_partial = done.unfinished or any(index.why_not_rebuilt for file in done.files for index in file.indexes)
        sentences.append(
            "The store may still hold deleted text." if is_partial else "Deleted text is erased from the store."
        )
        if done.still_held:
            sentences.append("Some of its rows or files still hold a secret.")
        details = (*done.steps, *done.unfinished, *done.still_held, *beyond)
        return Notice(" ".join(sentences), "warn" if is_partial or done.still_held else "done", details=details)
