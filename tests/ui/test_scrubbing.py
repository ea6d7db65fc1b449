import numpy as np
import pytest
from PySide6.QtCore import Qt

from ebbscope.app.window import strengths
from support.wayneblacktea import Wayneblacktea

COUNT, SAMPLE = 1200, 300


@pytest.fixture
def many(user, tmp_path, monkeypatch):
    monkeypatch.setattr(strengths, "SCRUB_SAMPLE", SAMPLE)
    monkeypatch.setattr(strengths, "MOST_POINTS", 200)
    store = Wayneblacktea(tmp_path / "many.db", "old")
    with store.transaction():
        for number in range(COUNT):
            store.knowledge(f"note {number}", age=number / COUNT * 100)
    return user.open(store.path)


def caption(user):
    return user.page.strengths.caption.accessibleName()


def test_only_the_plot_is_a_sample_while_the_slider_is_held_and_it_says_so(many):
    many.slide_to(30, release=False)
    views, cells = many.views(), many.column("Strength")
    assert caption(many) == "Density of a sample of 300 items · drag to select"
    many.qtbot.mouseRelease(many.page.slider.slider, Qt.MouseButton.LeftButton)
    many.settle()
    assert caption(many) == f"Density of 1,200 items · drag to select, {views['Prune due']} due"
    assert (many.views(), many.column("Strength")) == (views, cells)


def test_a_drag_or_a_click_on_a_sample_selects_among_all_items(many):
    many.document.view.look(scrubbing=True)
    many.settle()
    pane = many.page.strengths
    assert pane.strengths.is_sample
    many.drag(pane.plot.viewport(), many.point(pane.plot, 10, 0.6), many.point(pane.plot, 30, 0.01))
    selection = many.document.view.selection
    assert len(selection) == np.ptp(selection) + 1 == pytest.approx(0.2 * COUNT, abs=15)
    unsampled = int(np.setdiff1d(selection, pane.strengths.rows)[0])
    place = unsampled / COUNT * 100, many.document.view.frame.moment.strength[unsampled]
    assert pane.strengths.nearest(*place, 1, 0.01).tolist() == [unsampled]


def test_what_is_painted_piece_by_piece_while_the_slider_is_held_is_what_a_whole_paint_gives(user, notes):
    user.open(notes.path).slide_to(120, release=False)
    for widget in (user.page.table.viewport(), user.page.sidebar.views.viewport()):
        corner = widget.mapTo(user.window, widget.rect().topLeft())
        area = user.window.winId(), corner.x(), corner.y(), widget.width(), widget.height()
        painted = user.window.screen().grabWindow(*area).toImage()
        widget.repaint()
        assert not painted.isNull() and painted == user.window.screen().grabWindow(*area).toImage()


def test_items_that_are_pointed_at_are_selected_unless_the_user_selects_first(user, notes):
    view = user.open(notes.path).document.view
    keys, rows = view.frame.snapshot.keys, view.frame.order[:3]
    view.focus_on("two", keys[rows[[2, 1]]])
    user.settle()
    assert (set(view.selection), view.current) == (set(rows[1:]), rows[2])
    view.focus_on("three", keys[rows])
    view.select(rows[:1])
    user.settle()
    assert (view.selection.tolist(), len(view.frame.order)) == ([rows[0]], 3)
