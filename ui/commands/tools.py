"""The commands for the decay lab, the profile wizard, secrets and the history."""

from pathlib import Path

from ebbscope.models.core.secrets import Masking
from ebbscope.models.detection.registry import FORMATS
from ebbscope.ui.dialogs.files import ask_for_file
from ebbscope.ui.dialogs.purge import PurgeDialog

from .command import Command, Window, needs_store, needs_writable_store, sessions_of


def _show_lab(window: Window) -> None:
    from ebbscope.ui.lab.window import show_lab  # brings pyqtgraph, which the first paint should not wait for

    with Masking().active():  # the lab belongs to no tab
        show_lab(window.window(), window.theme, lambda: sessions_of(window))


def _show_wizard(window: Window, address: str) -> None:
    from ebbscope.ui.wizard.dialog import WizardDialog  # brings pyqtgraph, which the first paint should not wait for

    def reopen(profile: Path, kept: Path | None) -> None:
        message = f"The profile is saved as {profile}." + (f" The previous one is kept as {kept.name}." if kept else "")
        window.open_stores.reopen(str(controller.path), profile, window.close_tab, message)

    controller = window.open_stores.describe(address)
    WizardDialog(window.window(), controller, window.theme).open()
    controller.saved.connect(reopen)


def _describe(window: Window) -> None:
    if (tab := window.tab) and tab.session.format not in FORMATS:  # a built-in format needs no profile
        _show_wizard(window, tab.session.address)
    else:
        ask_for_file(window.window(), lambda path: _show_wizard(window, path))


def _toggle_reveal(window: Window) -> None:
    if window.tab:
        window.toast.show_notice(None)
        window.tab.toggle_reveal()
        window.window().update()


def _purge(window: Window) -> None:
    if tab := window.tab:
        tab.findings.purge.preview(lambda copies: PurgeDialog(window.window(), window.theme, tab, copies).open())


def _clear_history(window: Window) -> None:
    from ebbscope.ui.dialogs.history import ClearHistoryDialog

    if tab := window.tab:
        tab.actions.preview_clearing(lambda found: ClearHistoryDialog(window.window(), tab.actions, found).open())


def _ask_which_store(window: Window) -> None:
    from ebbscope.ui.dialogs.history import ask_which_store

    if (tab := window.tab) and (question := tab.session.question):
        ask_which_store(window.window(), tab.actions, question)


LAB = (
    Command(
        "lab",
        "Decay lab",
        "&Tools",
        _show_lab,
        ("Ctrl+Shift+L",),
        about=lambda _: "Compare forgetting curves side by side, or present them. No store needs to be open.",
    ),
)
PROFILES = (
    Command(
        "describe",
        "Describe a table…",
        "&Tools",
        _describe,
        about=lambda _: "Say which columns of a SQLite file mean what, and save that as a profile.",
        starts_group=True,
    ),
)
SECRETS = (
    Command(
        "reveal",
        "Reveal secrets",
        "&View",
        _toggle_reveal,
        why_not=needs_store,
        about=lambda _: "Show keys and passwords unmasked in this tab and its exports. Other tabs stay masked.",
        is_checked=lambda window: window.tab is not None and window.tab.masking.is_revealed,
        starts_group=True,
    ),
    Command(
        "purge",
        "Purge secrets…",
        "&Tools",
        _purge,
        why_not=needs_writable_store,
        about=lambda _: "Erase the keys and passwords that Ebbscope keeps for undo, and deleted text in the store.",
        starts_group=True,
    ),
)
HISTORY = (
    Command(
        "clear-history",
        "Clear history…",
        "&Tools",
        _clear_history,
        why_not=needs_writable_store,
        about=lambda _: (
            "Delete past steps and Ebbscope's copies of deleted items: all of them, or those before a date."
        ),
    ),
    Command(
        "which-store",
        "Is this the same store?…",
        "&Tools",
        _ask_which_store,
        is_shown=lambda window: window.tab is not None and window.tab.session.question is not None,
    ),
)
