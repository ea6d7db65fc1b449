"""The real window on damaged stores. An exception in a slot or on a lane, or a warning of Qt's, fails the test."""

from random import Random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QAbstractItemView, QLabel, QTextBrowser, QWidget

from support import damage
from support.command_runner import CONTROL_CHARACTERS, SEARCHES, without_hanging
from support.stress import DEMOS, IS_LONG, short_or_long
from support.watched_stores import EVERY_FORMAT, IN_TEXT_FILES, SEED, WatchedShodhStore, WatchedStore

_HARMS = {"odd": (damage.markup_in_texts, damage.odd_cells, damage.odd_lines), "huge": (damage.huge_cell,)}
_CASES = [*((name, "odd") for name in EVERY_FORMAT), *((name, "huge") for name in DEMOS)]


def _as_shown(text, is_rich):
    return QTextDocumentFragment.fromHtml(text).toPlainText() if is_rich else text


def _texts(window):
    """Of labels, pages, tooltips and the cells in sight, as they reach the eye."""
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        tips = [widget.toolTip()]
        if isinstance(widget, QLabel):
            is_guessed = widget.textFormat() == Qt.TextFormat.AutoText and GuiQt.mightBeRichText(widget.text())
            yield _as_shown(widget.text(), is_guessed or widget.textFormat() == Qt.TextFormat.RichText)
        elif isinstance(widget, QTextBrowser):
            yield widget.toPlainText()
        elif isinstance(widget, QAbstractItemView):
            width, height = widget.viewport().width(), widget.viewport().height()
            points = (QPoint(x, y) for x in range(5, width, 50) for y in range(5, height, 20))
            for index in {widget.indexAt(point) for point in points}:
                yield str(index.data() or "")
                tips.append(index.data(Qt.ItemDataRole.ToolTipRole) or "")
        yield from (_as_shown(tip, GuiQt.mightBeRichText(tip)) for tip in tips)


def require_text(user):
    user.window.grab()
    for text in _texts(user.window):
        assert text.count("LOUD") == text.count("<h1>LOUD"), "markup was obeyed"
        assert not CONTROL_CHARACTERS.search(text), text


def _inspect(user, random):
    count = len(user.tab.view.result.snapshot)
    for row in random.sample(range(count), min(count, short_or_long(2, 4))):
        user.tab.view.select(np.array([row]), row)
        user.settle()
        require_text(user)


def _act(user, name):
    user.command("select-all")
    if user.window.bars.named[name].isEnabled():
        user.command(name)
        require_text(user)
        if user.page.preview and user.page.preview.isVisible():
            if not user.page.preview.apply.isEnabled():
                return user.press(Qt.Key.Key_Escape)
            user.apply()
            require_text(user)
            user.command("undo")
    return None


@pytest.mark.parametrize(("name", "harm"), short_or_long([("memcode", "odd")], _CASES))
def test_every_part_of_the_window_shows_a_damaged_store(user, tmp_path, name, harm):
    random = Random(f"{name} {harm} {SEED}")
    subject = WatchedShodhStore(tmp_path, random) if name == "shodh" else WatchedStore(name, tmp_path)
    for step in _HARMS[harm] if subject.database else ():
        step(subject, random)
    if name in IN_TEXT_FILES and not subject.database:
        damage.markup_in_files(subject, random)
    before = subject.state(), subject.surroundings()
    with without_hanging():
        user.open(subject.path)
        _inspect(user, random)
        for panel in user.page.panels.values():
            user.panel(panel.title)
            require_text(user)
        user.view("All")
        if IS_LONG:
            for column in random.sample(user.page.table.items.columns, 3):
                user.tab.view.update(sort=column.key)
                user.settle()
            user.search(SEARCHES[0])
            user.search("")
        for action in short_or_long(["prune"], ["prune", "promote"]):
            _act(user, action)
    assert (subject.state(), subject.surroundings()) == before
