"""A large store that has changed shows its saved rows while it is being checked."""

import threading

from ebbscope.app.window.background.notices import STILL_LOADING
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.formats.common import disk_cache
from ebbscope.models.formats.common.row_cache import RowCache


def test_saved_rows_are_marked_and_allow_no_action_until_they_are_checked(launch, notes, monkeypatch):
    monkeypatch.setattr(disk_cache, "MIN_ROWS", 1)
    saved = launch().open(notes.path).column()
    notes.knowledge("New note")
    may_read, columns = threading.Event(), RowCache.columns
    monkeypatch.setattr(RowCache, "columns", lambda *page: may_read.wait(20) and columns(*page))
    user = launch()
    try:
        user.window.open_stores.open(str(notes.path))
        user.qtbot.waitUntil(lambda: bool(user.page) and "as Ebbscope last saw them" in user.banner(), timeout=20_000)
        assert (user.tab.work[0], user.tab.view.result.snapshot.keys.size) == ("Checking", 8)
        assert not user.tool("prune").isEnabled()
        assert user.tab.threshold_prune.why_not_start() == user.tab.review.why_not_start() == STILL_LOADING
        assert not user.page.slider.present.isEnabled()
    finally:
        may_read.set()
    user.settle()
    assert sorted(user.column()) == sorted([*saved, "New note"])
    assert "last saw" not in user.banner()
    user.select("New note")
    assert user.tool("prune").isEnabled()
    assert user.page.slider.present.isEnabled()


def test_saved_rows_allow_no_action_while_the_store_cannot_be_read(launch, notes, monkeypatch):
    monkeypatch.setattr(disk_cache, "MIN_ROWS", 1)
    launch().open(notes.path)
    notes.knowledge("New note")

    def fail(*page):
        raise EbbscopeError("The store is locked.")

    with monkeypatch.context() as failing:
        failing.setattr(RowCache, "columns", fail)
        user = launch()
        user.window.open_stores.open(str(notes.path))
        user.qtbot.waitUntil(lambda: bool(user.page) and "what was last read" in user.banner(), timeout=20_000)
        assert user.tab.view.shows_cached_rows
        assert "locked" in user.tab.actions.why_not("prune")
    user.qtbot.waitUntil(lambda: not user.tab.view.shows_cached_rows, timeout=20_000)
    assert "New note" in user.column()
