"""Time, panes and the theme."""

from ...app.window.document import Document
from ...app.window.view_state import days_from_now, days_until
from ..theme import CHOICES
from .command import Command, needs_store, on_store


def _theme(choice: str) -> Command:
    return Command(
        f"theme-{choice}",
        f"{choice.capitalize()} theme",
        "&View",
        lambda window: window.choose_theme(choice),
        is_checked=lambda window: window.theme.choice == choice,
        starts_group=choice == CHOICES[0],
    )


def _shift_time(name: str, title: str, shortcut: str, days: int) -> Command:
    def run(document: Document) -> None:
        document.view.look(at=days_from_now(days_until(document.view.lens.at) + days))

    return on_store(name, title, "&View", run, (shortcut,))


TIME = (
    on_store(
        "unfocus",
        "Show all",
        "&View",
        lambda it: it.view.look(focus=None),
        why_not=lambda it: "" if it.view.lens.focus else "The table is not narrowed by a tool.",
    ),
    on_store(
        "now",
        "Now",
        "&View",
        lambda it: it.view.look(at=None),
        ("Ctrl+0",),
        why_not=lambda it: "The time slider is at now." if it.view.lens.at is None else "",
    ),
    _shift_time("earlier", "A week earlier", "Ctrl+[", -7),
    _shift_time("later", "A week later", "Ctrl+]", 7),
)
LOOKS = (
    Command(
        "next-pane",
        "Go to the next pane",
        "&View",
        lambda it: it.focus_next_pane(),
        ("F6",),
        "",
        needs_store,
        starts_group=True,
    ),
    *map(_theme, CHOICES),
)
