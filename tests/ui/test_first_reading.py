"""What a newcomer reads first must be whole, must not repeat itself, and must say which time it is about."""

import os
import subprocess
import time

import pytest

from ebbscope.models.core.instants import DAY, SECOND, parse_when
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.wording import date, utc_date_and_time
from ebbscope.models.forecast.due_by_week import forecast
from ebbscope.ui.dialogs.conversation import ConversationDialog
from ebbscope.ui.dialogs.step import StepDialog
from support.claude_code import ClaudeHome
from support.processes import run


@pytest.fixture
def in_sydney():
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be changed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "AEST-10")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def claude(tmp_path):
    """A topic that a session on the branch "fares" wrote five days ago."""
    home = ClaudeHome(tmp_path)
    home.topic("deploys", "Never deploy on a Friday.\n\n**Why:** Nobody is on call.", "Not on Fridays")
    session = home.transcript()
    session.says("No more Friday deploys", age=5)
    given = {"file_path": str(home.path / "deploys.md")}
    session.line("assistant", [{"type": "tool_use", "id": "t1", "name": "Write", "input": given}], 5, gitBranch="fares")
    session.line("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "File created"}], 5)
    return home


def test_a_topics_index_line_is_kept_apart_from_its_body_in_the_preview_and_in_history(user, claude):
    line = "Deploys — Not on Fridays · Never deploy on a Friday. · **Why:** Nobody is on call."
    user.open(claude.path).select("Deploys — Not on Fridays")
    user.use("prune")
    assert user.page.preview.model.index(1, 0).data() == line
    user.apply()
    user.page.sidebar.history.itemClicked.emit(user.page.sidebar.history.item(1))
    user.settle()
    assert user.window.findChild(StepDialog).table.model().index(0, 0).data() == line


def conversation(user, claude):
    user.open(claude.path).select("Deploys — Not on Fridays")
    user.follow("Conversation")
    return user.window.findChild(ConversationDialog)


def test_a_topic_is_listed_by_its_index_line_and_keeps_its_whole_text(user, claude, capsys):
    assert user.open(claude.path).column() == ["Deploys — Not on Fridays"]
    for command in ("list", "prompt"):
        _, printed, _ = run(capsys, command, claude.path)
        assert "Deploys — Not on Fridays\n" in printed and "Never deploy" not in printed
    assert "Nobody is on call" in run(capsys, "list", claude.path, "--json")[1]


def test_a_conversation_has_its_branch_and_the_commit_of_that_time(user, claude):
    def git(*words, age=0):
        when = f"@{(claude.now - age * DAY) // SECOND} +0000"
        command = ["git", "-C", claude.project, "-c", "user.name=Dana", "-c", "user.email=dana@example.com", *words]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"GIT_COMMITTER_DATE": when})

    git("init", "--initial-branch=fares")
    for message, age in (("Too early", 9), ("Add the fares", 7), ("Too late", 2)):
        git("commit", "--allow-empty", "-m", message, age=age)
    git("checkout", "-b", "other", "HEAD~1")
    git("commit", "--allow-empty", "-m", "On another branch", age=6)
    beside = conversation(user, claude).commit
    assert beside.isVisible() and "Branch fares" in beside.toPlainText() and "Add the fares" in beside.toPlainText()


def test_times_in_the_inspector_and_a_conversation_have_utc_in_their_tooltips(in_sydney, user, claude):
    viewer = conversation(user, claude)
    assert "Git does not find its commit" in viewer.commit.toPlainText()
    for browser in (user.page.inspector, viewer.text):
        assert utc_date_and_time(claude.now - 5 * DAY) in browser.document().find("AEST").charFormat().toolTip()


def test_a_month_starts_on_the_local_first_in_the_forecast(in_sydney, user, notes):
    user.open(notes.path).panel("Forecast")
    start = parse_when("2030-01-10T20:00Z", 0)
    ticks = user.page.panels["forecast"].chart._ticks(
        forecast(user.tab.view.result.snapshot, start, 13, None, Progress()), 1000
    )
    assert [date(at) for at, _ in ticks] == ["1 Feb 2030", "1 Mar 2030", "1 Apr 2030"]


def test_the_inspector_says_when_it_is_not_about_today(user, notes):
    user.open(notes.path).select("Middling note")
    assert "\nOn " not in user.inspector()
    user.slide_to(30)
    assert f"On {date(user.tab.view.options.at)}: This note" in user.inspector()


def test_the_welcome_page_fits_a_small_screen_at_double_scale(launch):
    welcome = launch(size=(632, 324)).window.welcome
    assert welcome.minimumSizeHint().width() <= 632
    assert all(each.width() >= each.sizeHint().width() for each in welcome.buttons.values())


def test_a_topic_enters_and_leaves_the_prompt_by_its_index_line(claude, capsys):
    for action in ("prune", "restore"):
        effects = run(capsys, action, claude.path, "deploys.md", "--apply", "--json").json["effects"]
        assert [effect["text"] for effect in effects] == ["Deploys — Not on Fridays"]
