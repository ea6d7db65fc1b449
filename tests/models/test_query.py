"""Text search."""

from ebbscope.models.progress import Progress
from ebbscope.models.query import alphabetical_ranks


def test_every_word_must_occur_whatever_its_case_or_accents(team, drive):
    both = team.knowledge("Café hours", content="Closed in the STRASSE", tags='["opening"]')
    one = team.decision("A cafe")
    app = drive(team)
    assert app.search("CAFE") == sorted([both, one])
    assert app.search("straße café opening") == [both]
    assert app.search("%") == []


def test_a_short_word_is_not_found_in_ids_by_chance(team, drive):
    by_id, by_text = team.knowledge(id="dead404a-0000"), team.knowledge("A 404 means a dead link")
    app = drive(team)
    assert (app.search("404"), app.search("dead"), app.search("dead404a")) == ([by_text], [by_text], [by_id])


def test_a_rule_is_found_by_any_of_its_wordings_but_not_by_its_kind_of_id(project, drive):
    project.signal("Run the tests", strength=0.9)
    project.signal("Run the tests first")
    app = drive(project)
    assert (len(app.search("first")), app.search("pref")) == (1, [])


def test_sorting_ignores_case_and_accents(team, drive):
    for title in ("Zebra", "école", "apple"):
        team.knowledge(title)
    app = drive(team)
    assert alphabetical_ranks(app.session.store, app.snapshot(), Progress()).tolist() == [2, 1, 0]
