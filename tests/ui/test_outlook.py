"""The panel of what the agent sees."""

from PySide6.QtCore import Qt


def lines(user, panel):
    user.settle()
    return [panel.list.topLevelItem(row).text(0).strip() for row in range(panel.list.topLevelItemCount())]


def test_it_follows_the_slider_and_the_store(user, project):
    panel = user.open(project.path).panel("Agent's view")
    now = ["keep commits small", "run the linter first"]
    assert sorted(lines(user, panel)[1:3]) == now
    assert lines(user, panel)[3:] == ["Promoted (1)", "run the linter first"]
    user.slide_to(60)
    assert lines(user, panel) == ["In the prompt (1)", "keep commits small"]
    project.write("prefs/mine.md", "# Be brief\n")
    user.wait_for(lambda: "Be brief" in lines(user, panel))
    user.slide_to(-30)
    assert (lines(user, panel), "in the past" in panel.note.text()) == ([], True)


def test_choosing_a_line_selects_its_item(user, project):
    user.open(project.path).view("Prune due")
    panel = user.panel("Agent's view")
    first, second = lines(user, panel)[1:3]
    user.click(panel.list.viewport(), panel.list.visualItemRect(panel.list.topLevelItem(1)).center())
    assert user.selected() == [first]
    user.press(Qt.Key.Key_Down)
    assert user.selected() == [second]


def test_a_store_without_a_prompt_has_no_panel(user, notes):
    assert "outlook" not in user.open(notes.path).page.panels


def test_end_goes_to_the_last_line_before_any_is_chosen(user, project):
    panel = user.open(project.path).panel("Agent's view")
    panel.home.setFocus()
    user.press(Qt.Key.Key_End)
    assert (panel.list.currentIndex().row(), user.selected()) == (4, ["run the linter first"])
