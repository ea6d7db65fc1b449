"""Previews a purge, with its two further choices, and offers to run it."""

from PySide6.QtWidgets import QCheckBox, QWidget

from ebbscope.app.services.purge import (
    BEYOND_REACH,
    NO_COPIES,
    StoreErasure,
    beyond_reach,
    caches_note,
    store_note,
    why_not_erase,
)
from ebbscope.app.window.background.notices import STILL_LOADING
from ebbscope.app.window.tab_controller import TabController
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import counted, printable, with_rest_counted
from ebbscope.models.findings.purge import Copy, cost_of_erasing, erased_and_left
from ebbscope.ui.widgets.builders import label
from ebbscope.ui.widgets.text_dialog import TextDialog
from ebbscope.ui.widgets.theme import Theme

_MAX_LISTED, _MAX_POSSIBLE_LISTED = 500, 10


def _section(title: str, lines: list[str], limit: int = _MAX_LISTED) -> list[str]:
    lines = with_rest_counted(lines[:limit], len(lines))
    return [title, *(f"  • {line}" for line in lines), ""] if lines else []


class PurgeDialog(TextDialog):
    """Lists what a purge would erase, and lets the user add possible keys and the store's deleted text."""

    def __init__(self, parent: QWidget, theme: Theme, tab: TabController, found: list[Copy]) -> None:
        super().__init__(parent, theme, "Purge secrets", [])
        self._session, self._runner, self._found = tab.session, tab.findings.purge, found
        self._erasure: StoreErasure | None = None
        self._search: Progress | None = None
        self._error_text = ""
        self._is_open = True
        snapshot, possible = tab.live.snapshot, erased_and_left(found, with_possible=False)[1]
        why_not = STILL_LOADING if snapshot is None else why_not_erase(self._session, snapshot)
        self.possible = QCheckBox(f"Also erase {counted(len(possible), 'copy', 'copies')} with a &possible key")
        self.store = QCheckBox("Also erase deleted text from the &store's search index, free space and write-ahead log")
        self.store.setEnabled(not why_not)
        self._cost = label(role="muted", wrap=True)
        if possible:
            self.add_below(self.possible)
        self.add_below(self.store)
        if why_not:
            self.add_below(label(printable(why_not), "muted", wrap=True))
        self.add_below(self._cost)
        self.erase = self.offer("", self._apply)
        self.possible.toggled.connect(self._show)
        self.store.toggled.connect(self._choose_store)
        self.finished.connect(self._stop)
        self._show()

    def _choose_store(self) -> None:
        if self._search is None:  # it reads the whole store, so only on request
            self._search = self._runner.preview_erasure(self._found, self._take, self._fail)
        self._show()

    def _take(self, erasure: StoreErasure) -> None:
        self._erasure = erasure
        self._show()

    def _fail(self, error: EbbscopeError) -> None:
        self._error_text = str(error)
        self._show()

    def _stop(self) -> None:
        self._is_open = False
        if self._search:
            self._search.cancel()

    def _store_lines(self) -> list[str]:
        if not self.store.isChecked():
            return [store_note(self._session), ""]
        if self._erasure is None:
            return [self._error_text or "Searching the store…", ""]
        title = "In the store (no row changes, but the agent cannot write until this is done):"
        return _section(title, self._erasure.steps) + _section("Not erased:", self._erasure.still_held)

    def _show(self) -> None:
        if not self._is_open:
            return
        copies, left = erased_and_left(self._found, self.possible.isChecked())
        own = _section("Ebbscope's own copies:", [copy.line for copy in copies]) or [NO_COPIES, ""]
        caches = caches_note(self._session)
        own += [caches, ""] if caches else []
        own += _section(
            "Not erased, since what looks like a key in them may be only an id:",
            [copy.name for copy in left],
            _MAX_POSSIBLE_LISTED,
        )
        # What was just ticked comes first, where a long list of copies cannot hide it.
        with_store = self.store.isChecked()
        lines = self._store_lines() + own if with_store else own + self._store_lines()
        lines += _section(BEYOND_REACH, beyond_reach(self._session))
        self.text.setPlainText(printable("\n".join(lines).rstrip()))
        self._cost.setText(f"A purge cannot be undone. This one {cost_of_erasing(copies)}.")
        parts = [counted(len(copies), "copy", "copies")] if copies else []
        if caches:
            parts.append("the caches")
        if with_store:
            parts.append("the store's deleted text")
        self.erase.setText(f"&Erase {' and '.join(parts)}" if parts else "Nothing to erase")
        self.erase.setEnabled(self._erasure is not None if with_store else bool(parts))

    def _apply(self) -> None:
        self._runner.apply(self._found, self.possible.isChecked(), self._erasure if self.store.isChecked() else None)
