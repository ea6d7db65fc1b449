"""Masked keys and passwords."""

from typing import TYPE_CHECKING

from ...models import secrets
from .command import Command

if TYPE_CHECKING:
    from ..main_window import MainWindow


def _toggle(window: "MainWindow") -> None:
    secrets.reveal(not secrets.is_revealed())
    window.toast.hide()
    for document in window.desk.documents:
        document.labels.forget()
        document.view.look()  # a new frame redraws the inspector and the plots
        document.live.changed.fire()
    window.update()


COMMANDS = (
    Command(
        "reveal",
        "Reveal secrets",
        "&View",
        _toggle,
        about=lambda _: "Show keys and passwords as they are, in every tab and in exports, until Ebbscope closes.",
        is_checked=lambda _: secrets.is_revealed(),
        starts_group=True,
    ),
)
