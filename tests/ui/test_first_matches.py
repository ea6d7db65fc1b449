"""While a search runs, the table lists its first matches, and nothing takes them for all."""

import threading

import pytest

from ebbscope.app.window.table import first_matches
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.formats.common import table_scan
from support.user import LEFT, SHIFT
from support.wayneblacktea import Wayneblacktea

TITLES = ["tea 0", "milk 1", "tea 2", "tea cake 3", "tea 4", "milk 5", "tea 6"]


class HeldSearch:
    """A store whose text stops coming after the first three items, until `finish`."""

    def __init__(self, user):
        self.user, self.view, self.table = user, user.tab.view, user.page.table
        self.may_go_on, self.error = threading.Event(), None
        self._texts, user.tab.session.store.texts = user.tab.session.store.texts, self._held_texts

    def _held_texts(self, snapshot):
        for page in self._texts(snapshot):
            yield page
            self.may_go_on.wait(60)
            if self.error:
                raise self.error

    def type(self, words):
        self.user.qtbot.keyClicks(self.user.window.bars.search, words)
        self.user.qtbot.waitUntil(lambda: self.view.listed.options.query == words, timeout=20_000)

    def listed(self):
        return [TITLES[row] for row in self.table.items.result.order]

    def click(self, place, *modifiers):
        position = self.table.visualRect(self.table.items.index(place, 1)).center()
        self.user.qtbot.mouseClick(self.table.viewport(), LEFT, *modifiers, pos=position)

    def finish(self):
        self.may_go_on.set()
        self.user.settle()


@pytest.fixture
def search(user, tmp_path, monkeypatch):
    store = Wayneblacktea(tmp_path / "team.db")
    for number, title in enumerate(TITLES):
        store.knowledge(title, age=200 - number)
    user.open(store.path)
    monkeypatch.setattr(table_scan, "PAGE_ROWS", 3)
    for name in ("FIRST_SECONDS", "LONG_SECONDS"):
        monkeypatch.setattr(first_matches, name, 0)
    held = HeldSearch(user)
    yield held
    held.may_go_on.set()


def test_the_first_matches_are_listed_in_order_and_are_neither_counted_nor_exported(user, search):
    search.click(0)
    search.type("tea -cake")
    commands = [user.window.bars.named[name] for name in ("export-view", "export-selection", "copy-rows")]
    assert (search.listed(), user.window.statusBar().summary.text()) == (
        ["tea 2", "tea 0"],
        "wayneblacktea · 2 found so far",
    )
    assert (user.views()["All"], [command.isEnabled() for command in commands]) == ("7", [False] * 3)
    search.finish()
    assert (user.column(), user.views()["All"]) == (["tea 6", "tea 4", "tea 2", "tea 0"], "4")
    assert (user.selected(), [command.isEnabled() for command in commands]) == (["tea 6"], [True] * 3)


def test_an_excluded_word_lets_no_item_in_that_has_not_been_searched(search):
    search.type("-milk")
    assert search.listed() == ["tea 2", "tea 0"]


@pytest.mark.parametrize("commands", [["prune"], ["select-all", "prune"]])
def test_select_all_and_an_action_wait_for_all_the_matches(user, search, commands):
    previews = []
    user.tab.actions.previewed.connect(previews.append)
    search.type("tea")
    for name in commands:
        user.window.bars.named[name].trigger()
    assert (user.tab.actions.doing, len(search.view.selection)) == ("", 0)
    search.finish()
    user.wait_for(lambda: previews)
    assert (len(previews[0].plan), len(search.view.selection)) == (5, 5 if "select-all" in commands else 0)


def test_a_first_match_can_be_selected_but_no_range_of_them(user, search):
    search.type("tea")
    search.click(0)
    search.click(1, SHIFT)
    search.finish()
    assert user.selected() == ["tea 0"]


def test_an_empty_table_says_that_the_search_goes_on(user, search):
    search.type("cake")
    assert (search.listed(), search.table.empty_message) == ([], "Searching…")
    search.finish()
    assert user.column() == ["tea cake 3"]


def test_a_search_that_fails_takes_its_first_matches_back(user, search):
    search.type("tea")
    search.error = EbbscopeError("The store is out of reach.")
    search.finish()
    assert (len(user.column()), user.banner()) == (7, "The store is out of reach.")
