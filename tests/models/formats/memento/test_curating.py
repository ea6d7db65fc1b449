"""Pins, findings, risks and what-ifs."""

from pytest import approx

from ebbscope.models.formats.builtin.memento import FORMAT
from support import hooks


def test_unpin_is_exact_and_keeps_what_memento_has_changed(store, app):
    store.link("r", age=95, last_accessed="2020-01-01 08:15")
    before = store.state()
    app.do("pin", "r", "a")
    assert (app.items(999)["r"]["strength"], app.due("prune", 999), hooks.found_ids(app)) == (0.8, [], {})
    assert not any(view.rows.any() for view in app.snapshot().views)
    store.update("r", decay_factor=0.8075)
    app.do("unpin", "r", "a")
    assert store.table("relationships") == [before["relationships"][0] | {"decay_factor": 0.8075}]


def test_unpin_leaves_a_clock_that_was_set_since(store, app):
    store.link("r", age=95)
    app.do("pin", "r")
    store.update("r", last_accessed=store.ago(1))
    app.do("unpin", "r")
    assert (store.row("r")["last_accessed"], hooks.pinned(app)) == (store.ago(1), [])


def test_a_boost_keeps_the_pin_and_is_not_charged_for_old_months(store, app):
    store.link("r", age=95)
    app.do("pin", "r")
    app.do("promote", "a")
    assert app.items(999)["r"]["strength"] == approx(0.9)
    app.do("unpin", "r")
    assert [app.items(days)["r"]["strength"] for days in (0, 30)] == approx([0.9, 0.855])


def test_a_pinned_relationship_goes_neither_alone_nor_with_its_memory(store, app):
    store.link("r")
    app.do("pin", "r")
    for item in ("r", "a"):
        plan = app.plan("prune", item)
        assert (len(plan), "Unpin" in plan.skipped[0].reason) == (0, True)


def test_a_healthy_store_has_no_findings(store, app):
    store.memory("key", "security")
    store.link("old", age=400)
    store.link("safe", "key", age=400, decay_factor=1)
    app.do("decay")
    assert hooks.found_ids(app) == {}


def test_a_decaying_critical_memory_is_named_and_protected(store, app):
    store.memory("key", " Auth", title="Rotate the key")
    store.link("r", "key", age=95)
    assert hooks.found_ids(app) == {"critical-memory-decaying": ["key", "r"]}
    assert "“Rotate the key”" in hooks.findings(app)["critical-memory-decaying"].why
    hooks.fix(app, "critical-memory-decaying")
    assert (hooks.found_ids(app), app.items(999)["r"]["strength"]) == ({}, 0.8)


def test_repair_leaves_each_month_charged_once(store, app):
    for link, months in (("twice", 6), ("once", 2)):
        store.link(link, age=95, confidence=0.8 * 0.95**months)
    before = store.state()
    assert hooks.found_ids(app) == {"compounded-decay": ["twice"], "decay-will-repeat": ["once"]}
    hooks.fix(app, "compounded-decay")
    hooks.fix(app, "decay-will-repeat")
    assert [app.items()[link]["strength"] for link in ("twice", "once")] == approx([0.8 * 0.95**3] * 2)
    assert hooks.found_ids(app) == {}
    app.undo()
    app.undo()
    assert store.state() == before


def test_each_other_fault_is_found_and_its_fix_clears_it(store, app):
    store.link("dangling-link", end="gone")
    store.link("confidence-at-risk", last_accessed="last week")
    store.link("clock-in-future", age=-45)
    store.link("confidence-above-one", confidence=1.2)
    store.memory("not-in-search-index", indexed=0)
    store.memory("summary-too-long", summary="x" * 201)
    assert hooks.found_ids(app) == {item: [item] for item in app.items() if "-" in item}
    for code in [code for code, finding in hooks.findings(app).items() if finding.fix]:
        hooks.fix(app, code)
    assert set(hooks.found_ids(app)) == {"not-in-search-index", "summary-too-long"}


def test_a_decay_is_no_use_but_a_boost_is(store, app):
    store.memory("key", "security")
    for link, start in (("decayed", "a"), ("boosted", "a"), ("critical", "key")):
        store.link(link, start, age=95, access_count=int(link == "decayed"))
    app.do("decay")
    app.do("promote", "boosted")
    flags = hooks.flagged(app, "prune", "decayed", "boosted", "critical")
    assert flags == {"used or updated in the last 30 days": ["boosted"], "with a critical tag": ["critical"]}


def test_contents_leave_out_relationships_and_evidence_has_earlier_wording(store, app):
    store.memory("c", " Ops", "db", content="First", context={"git_branch": "main"})
    store.link("r", note="A note")
    store.sql("UPDATE nodes SET properties = json_set(properties, '$.content', 'Second') WHERE id = 'c'")
    store.insert("nodes_fts", {"id": "c", "title": "C", "content": "Second"})
    assert hooks.texts(app, "contents") == {"a": "A", "b": "B", "c": "C\nSecond"}
    assert hooks.texts(app, "tags") == {"c": "ops\ndb"}
    assert hooks.history(app) == {"c": ["C\nFirst"]}
    assert [entry.text for entry in app.detail("c").evidence[-1].entries] == ["C\nFirst"]


def test_what_if_follows_each_parameter(store, app):
    store.link("r", age=65)
    store.link("fixed", age=65, decay_factor=1)
    assert hooks.what_if(app, "r", factor=0.8) == approx((0.8 * 0.8**2, 85))
    assert hooks.what_if(app, "r", below=0.7)[1] == approx(25)
    assert hooks.what_if(app, "fixed", factor=0.5) == (0.8, None)


def test_the_usual_places_follow_the_environment_and_the_settings(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("MEMENTO_DB_PATH", "~/named.db")
    monkeypatch.delenv("MEMENTO_SQLITE_PATH", raising=False)
    (tmp_path / ".mcp-memento").mkdir()
    (tmp_path / ".mcp-memento/config.yaml").write_text("db_path: ~/set.db\n")
    assert FORMAT.usual_places() == [tmp_path / it for it in ("named.db", "set.db", ".mcp-memento/context.db")]
