"""The stores that are open in the window."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from ...models.backends.addresses import is_server
from ...models.errors import EbbscopeError
from ...models.formats.base import Format
from ...models.progress import Progress
from .. import demo
from ..session import Session
from ..settings import Settings
from .document import Document
from .events import Event
from .lanes import Lane, Post
from .notices import Notice


class Desk:
    def __init__(self, post: Post, settings: Settings, read_only: bool = False) -> None:
        self._post = post
        self._lane = Lane("open", post)
        self._read_only = read_only
        self.settings = settings
        self._opening: set[str] = set()
        self._closing: list[threading.Thread] = []
        self.documents: list[Document] = []
        self.closed: Event[[]] = Event()
        self.added: Event[[Document]] = Event()
        self.raised: Event[[Document]] = Event()
        self.connection_failed: Event[[str, EbbscopeError]] = Event()
        self.noticed: Event[[Notice]] = Event()

    @property
    def is_settled(self) -> bool:
        return self._lane.is_idle and all(document.is_settled for document in self.documents)

    def _report(self, error: EbbscopeError) -> None:
        self.noticed.fire(Notice(str(error), "error"))

    def _open_all(
        self,
        find: Callable[[Progress], list[str]],
        failed: Callable[[EbbscopeError], object] | None = None,
        opened: Callable[[], object] = lambda: None,
    ) -> Progress:
        """After a cancel, neither `opened` nor `failed` is called."""

        def work(progress: Progress) -> list[Session]:
            with ExitStack() as unless_opened:
                sessions = [unless_opened.enter_context(closing(Session(it, self._read_only))) for it in find(progress)]
                progress.check()
                unless_opened.pop_all()
            return sessions

        def take(sessions: list[Session]) -> None:
            if job.cancelled:
                for session in sessions:
                    session.close()
            else:
                opened()
                self.adopt(sessions)

        job = self._lane.run(work, take, lambda error: job.cancelled or (failed or self._report)(error))
        return job

    def open(self, address: str) -> None:
        """A server that does not let the user in, as when its password was not saved, gets a chance to be mended."""

        def failed(error: EbbscopeError) -> None:
            self._opening.discard(address)
            (partial(self.connection_failed.fire, address) if is_server(address) else self._report)(error)

        if address not in self._opening:  # as by the second click of a double click
            self._opening.add(address)
            if is_server(address):
                self.noticed.fire(Notice("Connecting…"))
            self._open_all(lambda _: [address], failed, lambda: self._opening.discard(address))

    def _create(self, known: Format, address: str) -> None:
        if self._read_only:
            raise EbbscopeError("Ebbscope was started with --read-only, so it creates no store.")
        assert known.create is not None
        known.create(address)

    def create(self, known: Format, path: str) -> None:
        def make(_: Progress) -> list[str]:
            self._create(known, path)
            return [path]

        self._open_all(make)

    def connect_to(
        self,
        address: str,
        known: Format | None,
        is_new: bool,
        opened: Callable[[], object],
        failed: Callable[[EbbscopeError], object],
    ) -> Progress:
        def reach(_: Progress) -> list[str]:
            if known and is_new:
                self._create(known, address)
            return [f"{address}#{known.name}" if known else address]

        return self._open_all(reach, failed, opened)

    def open_demo(self) -> None:
        folder = demo.default_folder()
        if shown := [it for it in self.documents if Path(it.session.address).is_relative_to(folder)]:
            self.raised.fire(shown[0])
        else:
            self._open_all(lambda _: list(map(str, demo.write_demo(folder))))

    def adopt(self, sessions: list[Session], at: int | None = None, remember: bool = True) -> None:
        """Give each a tab, unless its store has one, and bring the first to the front."""
        tabs = []
        for session in sessions:
            document = next((it for it in self.documents if it.session.records.folder == session.records.folder), None)
            if document is None:
                document = Document(session, self._post, at)
                self.documents.append(document)
                self.added.fire(document)
            else:
                session.close()
            tabs.append(document)
        for session in reversed(sessions if remember else []):
            self.settings.add_recent(session.address)
        if tabs:
            self.raised.fire(tabs[0])

    def close_document(self, document: Document) -> None:
        self.documents.remove(document)
        self._closing.append(document.close())
        self.closed.fire()

    def close(self) -> None:
        self._lane.close()
        for document in tuple(self.documents):
            self.close_document(document)

    def wait_for_workers(self) -> None:
        """After `close`, once there is no window left to keep alive."""
        self._lane.join()
        for thread in self._closing:
            thread.join()
