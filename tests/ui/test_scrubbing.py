import math
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt

from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.plots import strengths
from ebbscope.app.window.table import view_result
from ebbscope.app.window.table.view_state import days_until
from ebbscope.models.core.instants import DAY
from support.user import commit_from_another_process
from support.wayneblacktea import Wayneblacktea

COUNT, SAMPLE = 1200, 300


@pytest.fixture
def many(user, tmp_path, monkeypatch):
    for module in (strengths, view_result):
        monkeypatch.setattr(module, "SCRUB_SAMPLE", SAMPLE)
    store = Wayneblacktea(tmp_path / "many.db", "old")
    with store.transaction():
        for number in range(COUNT):
            store.knowledge(f"note {number}", age=number / COUNT * 100)
    return user.open(store.path)


def legend(user):
    return user.page.strengths.legend.accessibleName()


def test_only_the_plot_is_a_sample_while_the_slider_is_held_and_it_says_so(many):
    many.slide_to(30, release=False)
    views, cells = many.views(), many.column("Strength")
    assert legend(many).startswith("1,200 items, from a sample")
    many.qtbot.mouseRelease(many.page.slider.slider, Qt.MouseButton.LeftButton)
    many.settle()
    assert f"not due, {views['Prune due']} due" in legend(many)
    assert (many.views(), many.column("Strength")) == (views, cells)


@pytest.mark.parametrize("days", [40, -40])
def test_the_sample_has_the_exact_strengths_of_the_slider_s_day_without_waiting_for_its_frame(many, monkeypatch, days):
    view, pane, may_go_on = many.tab.view, many.page.strengths, threading.Event()
    many.slide_to(10, release=False)
    result = view._builder.result
    monkeypatch.setattr(view._builder, "result", lambda *it: may_go_on.wait() and result(*it))
    try:
        many.page.slider.slider.setValue(days)
        many.qtbot.waitUntil(lambda: days_until(pane.strengths.at) == days)
        sample, was_behind = pane.strengths, view.result.options.at != view.options.at
    finally:
        may_go_on.set()
    many.settle()
    exact = strengths.compute_strengths(view.result, (), view.options.at)
    assert was_behind and sample.is_sample and not exact.is_sample
    assert sample.counts == pytest.approx(exact.counts, abs=COUNT / SAMPLE + 1)


def test_the_band_is_kept_for_another_day_but_not_for_other_items(many):
    band = many.tab.plots.curves.band
    many.page.slider.slider.setValue(20)
    many.settle()
    assert many.tab.plots.curves.band.percentiles is band.percentiles
    many.search("age<40d")
    assert many.tab.plots.curves.band.percentiles[1, 0] == pytest.approx(0.5 * math.exp(-0.06 * 10), rel=0.02)


def test_the_band_has_the_percentiles_of_its_sample(many):
    curves = many.tab.plots.curves
    values = curves.snapshot.trace(curves.band.sample, curves.band.times, replay=False)
    assert curves.band.percentiles == pytest.approx(np.percentile(values, [10, 50, 90], axis=0), rel=1e-12)


def test_faint_curves_are_kept_for_a_new_selection_and_drawn_again_after_a_write(many, tmp_path):
    pane, view = many.page.curves, many.tab.view
    view.select(np.array([1]))
    many.settle()
    faint, picture = many.tab.plots.curves.faint, pane.plot.grab().toImage()
    for row in (2, 1):
        view.select(np.array([row]))
        many.settle()
    assert (many.tab.plots.curves.faint is faint, pane.plot.grab().toImage()) == (True, picture)
    row = many.tab.plots.curves.faint_rows[10]
    commit_from_another_process(
        tmp_path / "many.db", "UPDATE knowledge_items SET importance = 1 WHERE title = ?", f"note {row}"
    )
    many.wait_for(lambda: many.tab.plots.curves.faint.future[10, 0] > 1.5 * faint.future[10, 0])
    assert pane.plot.grab().toImage() != picture


def test_a_sample_that_is_ahead_of_its_frame_selects_among_all_items_at_its_own_time(many):
    result = many.tab.view.result
    ahead = strengths.compute_strengths(result, (), result.now + 20 * DAY, may_sample=True)
    later = result.snapshot.state_at(ahead.at).strength
    assert ahead.is_sample
    assert ahead.rows_in(1, 2).tolist() == np.flatnonzero((later >= 0.05) & (later < 0.15)).tolist() != []


def test_a_click_on_a_sample_from_before_any_item_selects_nothing(many):
    result = many.tab.view.result
    empty = strengths.compute_strengths(result, (), result.now - 200 * DAY, may_sample=True)
    many.tab.plots.strengths_ready.fire(empty)
    assert legend(many) == "No item here has a strength."
    many.click(many.page.strengths.chart)
    assert not len(many.tab.view.selection)


def test_what_is_painted_piece_by_piece_while_the_slider_is_held_is_what_a_whole_paint_gives(user, notes):
    user.open(notes.path).slide_to(120, release=False)
    for widget in (user.page.table.viewport(), user.page.sidebar.views.viewport()):
        corner = widget.mapTo(user.window, widget.rect().topLeft())
        area = user.window.winId(), corner.x(), corner.y(), widget.width(), widget.height()
        painted = user.window.screen().grabWindow(*area).toImage()
        widget.repaint()
        assert not painted.isNull() and painted == user.window.screen().grabWindow(*area).toImage()


def test_items_that_are_pointed_at_are_selected_unless_the_user_selects_first(user, notes):
    view = user.open(notes.path).tab.view
    keys, rows = view.result.snapshot.keys, view.result.order[:3]
    view.focus_on("two", keys[rows[[2, 1]]])
    user.settle()
    assert (set(view.selection), view.current) == (set(rows[1:]), rows[2])
    view.focus_on("three", keys[rows])
    view.select(rows[:1])
    user.settle()
    assert (view.selection.tolist(), len(view.result.order)) == ([rows[0]], 3)


def test_the_banner_grows_and_shrinks_with_its_text(user, notes):
    banner = user.open(notes.path).page.banner
    heights = []
    for words in (2, 3, 100, 2):
        banner.show_notice(Notice("word " * words))
        user.qtbot.wait(20)
        assert banner.text.height() >= banner.text.heightForWidth(banner.text.width())
        heights.append(banner.height())
    assert heights[0] == heights[1] == heights[3] < heights[2]
