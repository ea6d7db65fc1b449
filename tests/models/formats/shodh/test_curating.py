"""What shodh offers to search, findings and what-ifs."""

from pytest import approx

from ebbscope.models.formats.builtin.shodh import FORMAT
from support import hooks


def test_contents_tags_and_evidence_are_apart(store, drive):
    item = store.add(1, "Now", days=2, tags=["a", "b"], revisions=[("Before", store.now)])
    app = drive(store)
    assert (hooks.texts(app, "contents"), hooks.texts(app, "tags")) == ({item: "Now"}, {item: "a\nb"})
    assert "Before" in hooks.history(app)[item]


def test_only_a_text_that_compression_has_cut_is_a_finding(store, drive):
    cut = store.add(1, "word " * 49 + "last...", full=True)
    store.add(2, "Short...", full=True)
    assert hooks.found_ids(drive(store)) == {"text-cut": [cut]}


def test_what_if_moves_the_steps(store, drive):
    item = store.add(1, days=5, importance=0.5)
    assert hooks.what_if(drive(store), item, speed=2) == approx((0.62, 11))


def test_the_usual_places_are_the_stores_under_the_root(store, monkeypatch):
    store.add(1)
    monkeypatch.setenv("SHODH_MEMORY_PATH", str(store.path.parent))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(store.path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    named, usual = FORMAT.usual_places()
    assert (named, usual.name, usual.is_relative_to(store.path)) == (store.path, "shodh-memory", True)
