"""How often the window's search reads the store's text."""

from contextlib import closing

import pytest

from ebbscope.app.services.saved_views import SavedViews
from ebbscope.app.window.table import search
from ebbscope.app.window.table.view_result import ViewOptions, ViewResultBuilder
from ebbscope.app.window.table.views import saved_key
from ebbscope.models.core.errors import Cancelled, EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.formats.common import table_scan
from support.driver import Driver
from support.times import DAY
from support.wayneblacktea import Wayneblacktea


@pytest.fixture
def app(tmp_path, monkeypatch):
    """Its `passes` counts the readings of the text, which come in pages of two."""
    monkeypatch.setattr(table_scan, "PAGE_ROWS", 2)
    store = Wayneblacktea(tmp_path / "team.db")
    for age, title in enumerate(["tea", "green tea", "coffee", "black tea", "milk", "tea cake"]):
        store.knowledge(title, age=10 * age)
    with closing(Driver(store)) as app:
        texts, framer, app.passes = app.session.store.texts, ViewResultBuilder(app.session), 0

        def counted(snapshot):
            app.passes += 1
            yield from texts(snapshot)

        app.session.store.texts = counted
        app.result = lambda progress=None, **options: framer.result(
            app.snapshot(), ViewOptions(**options), progress or Progress()
        )
        yield app


def test_the_text_is_read_once_and_time_terms_follow_the_slider(app):
    assert (len(app.result(query="age>25d").order), app.passes) == (3, 0)
    sizes = [len(app.result(query="(tea or milk) -cake age>25d", at=app.at + days * DAY).order) for days in (1, 20, 40)]
    assert (sizes, len(app.result(query="coffee").order), app.passes) == ([2, 3, 4], 1, 1)


def test_text_that_does_not_fit_is_read_again_for_a_new_word_only(app, monkeypatch):
    monkeypatch.setattr(search, "MAX_TEXT_BYTES", 25)
    assert [len(app.result(query=query).order) for query in ("tea", "tea age>25d", "tea -cake")] == [4, 2, 3]
    assert app.passes == 2


def test_a_pass_that_is_cancelled_or_fails_loses_no_item(app):
    stop = Progress(lambda done, total: stop.cancel())
    with pytest.raises(Cancelled):
        app.result(stop, query="te")
    assert (len(app.result(query="tea").order), app.passes) == (4, 1)
    texts = app.session.store.texts

    def failing(snapshot):
        yield next(texts(snapshot))
        raise EbbscopeError("The store is out of reach.")

    app.result()
    app.session.store.texts = failing
    with pytest.raises(EbbscopeError, match="out of reach"):
        app.result(query="milk")
    app.session.store.texts = texts
    assert len(app.result(query="milk").order) == 1


def test_a_large_store_counts_a_saved_search_for_words_only_once_its_text_is_read(app, monkeypatch):
    monkeypatch.setattr(search, "LARGE_STORE", 2)
    for name, query in (("Milk", "milk"), ("Old", "age>25d"), ("Tea", "tea")):
        SavedViews(app.session).save(name, query, app.snapshot(), app.snapshot().state_at(app.at), Progress())
    app.passes = 0

    def counts(**options):
        return [it.count_shown for it in app.result(**options).views if it.section == "Saved views"], app.passes

    assert counts() == ([None, 3, None], 0)
    assert counts(view=saved_key("Tea")) == ([1, 3, 4], 1)


def test_a_search_that_stops_working_shows_nothing_rather_than_everything(app):
    saved, snapshot = SavedViews(app.session), app.snapshot()
    saved.save("Tea", "tea", snapshot, snapshot.state_at(app.at), Progress())
    saved.save("Rest", "-view:tea", snapshot, snapshot.state_at(app.at), Progress())
    assert len(app.result(query="-view:tea").order) == 2
    saved.remove("tea")
    assert len(app.result(query="-view:tea").order) == 0
    result = app.result(view=saved_key("Rest"))
    assert (len(result.order), "No view is saved as “tea”" in result.view.when_empty) == (0, True)
