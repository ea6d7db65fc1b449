"""A large store that has changed shows its saved rows while it is being checked."""

import threading

from ebbscope.app.window.background.notices import STILL_LOADING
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
