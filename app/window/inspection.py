"""Keeps the detail of the current item up to date."""

from typing import NamedTuple

from ...models.detail import Detail, Source
from ...models.errors import EbbscopeError
from ...models.formats.base import Store
from .events import Event
from .excerpt import Excerpt, read_excerpt
from .lanes import Lane, Latest
from .view_state import ViewState


class Inspected(NamedTuple):
    key: int
    detail: Detail


class Inspection:
    def __init__(self, store: Store, view: ViewState, lane: Lane) -> None:
        self._store = store
        self._view = view
        self._lane = lane
        self.item: Inspected | None = None
        self.fault = ""
        self.changed: Event[[]] = Event()
        self.opened: Event[[Excerpt]] = Event()
        self.open_failed: Event[[EbbscopeError]] = Event()
        self._details: Latest[Inspected | None] = Latest(lane, self._take, self._fail)
        view.framed.connect(lambda _: self._refresh())
        view.selected.connect(self._refresh)

    def _refresh(self) -> None:
        frame, row = self._view.frame, self._view.current
        if frame is None or row is None:
            self._details.request(lambda _: None)
        else:
            key = int(frame.snapshot.keys[row])
            self._details.request(lambda _: Inspected(key, self._store.detail(frame.snapshot, row, frame.moment)))

    def _take(self, item: Inspected | None) -> None:
        self.item, self.fault = item, ""
        self.changed.fire()

    def _fail(self, error: EbbscopeError) -> None:
        self.item, self.fault = None, str(error)
        self.changed.fire()

    def open(self, source: Source) -> None:
        self._lane.run(lambda _: read_excerpt(source), self.opened.fire, self.open_failed.fire)
