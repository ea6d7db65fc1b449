"""Exports, backups and saved views."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from ...app import backup, exporting
from ...app.saved_views import SavedViews
from ...app.saving import require_outside
from ...app.window.document import Document
from ...app.window.frame import Frame
from ...app.window.notices import Notice
from ...app.window.views import saved_key, saved_name
from ...models.progress import Progress
from ...models.wording import counted
from ..errand import Errand
from ..save_dialog import ask_where_to_save
from .command import NO_STORE, Command, open_sessions

if TYPE_CHECKING:
    from ..main_window import MainWindow

_LOCKED = "The store is opened read-only."


def _save(
    window: "MainWindow",
    doing: str,
    name: str,
    kinds: dict[str, str],
    writer: Callable[[Path], Callable[[Progress], Notice]],
) -> None:
    """`writer` runs on the GUI thread, and gives the work for the lane."""

    def start(path: Path) -> None:
        sessions, write = open_sessions(window), writer(path)

        def work(progress: Progress) -> Notice:
            require_outside(path, sessions)
            return write(progress)

        Errand(window, doing, work)

    ask_where_to_save(window, doing, name, kinds, start)


def _export_view(window: "MainWindow", document: Document, frame: Frame) -> None:
    def write(path: Path, progress: Progress) -> Notice:
        exporting.export_items(path, document.session, frame.snapshot, frame.moment, frame.order, progress)
        return Notice(f"Exported {counted(len(frame.order), 'item')} to {path}", "done")

    name = f"{backup.stem_of(document.session)} {frame.view.title}"
    _save(window, "Export the view", name, exporting.KINDS, lambda path: partial(write, path))


def _back_up(window: "MainWindow", document: Document, _: Frame) -> None:
    session = document.session

    def write(path: Path, progress: Progress) -> Notice:
        backup.back_up(session, path, replace=True, progress=progress)  # the dialog has asked
        return Notice(" ".join([f"Backed up to {path}.", *backup.left_out(session)]), "done")

    kinds = {"db": "SQLite database"}
    _save(window, "Back up the store", backup.usual_name(session), kinds, lambda path: partial(write, path))


def _question(window: "MainWindow", title: str, question: str, verb: str) -> QInputDialog:
    dialog = QInputDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    dialog.setOkButtonText(verb)
    return dialog


def _export_plot(window: "MainWindow", document: Document, _: Frame) -> None:
    from ..plots.exporting import KINDS, export_of, plots_in_sight  # brings pyqtgraph

    plots = {plot.accessibleName(): plot for plot in plots_in_sight(window.tabs)}

    def ask(title: str) -> None:
        name = f"{backup.stem_of(document.session)} {title}"
        _save(window, "Export the plot", name, KINDS, partial(export_of, plots[title]))

    if not plots:
        window.toast.show_notice(Notice("No plot is in sight. Choose a view in the sidebar first."))
    elif len(plots) == 1:
        ask(*plots)
    else:
        dialog = _question(window, "Export a plot", "Which plot?", "Export…")
        dialog.setComboBoxItems(list(plots))
        dialog.textValueSelected.connect(ask)
        dialog.open()


def _show(window: "MainWindow", document: Document, view: str, query: str) -> None:
    document.view.look(query=query)
    document.view.choose_view(view)
    window.bars.search.show_query()


def _save_view(window: "MainWindow", document: Document, frame: Frame) -> None:
    query = window.bars.search.text().strip()

    def start(typed: str) -> None:
        name = " ".join(typed.split())

        def work(progress: Progress) -> Notice:
            replaced = SavedViews(document.session).save(name, query, frame.snapshot, frame.moment, progress)
            return Notice(f"Saved the view “{name}”." + f" Its search was: {replaced}" * bool(replaced), "done")

        Errand(window, "Save the view", work, lambda: _show(window, document, saved_key(name), ""))

    dialog = _question(window, "Save the search as a view", "A name for it in the sidebar:", "Save")
    dialog.setInputMode(QInputDialog.InputMode.TextInput)
    dialog.textValueSelected.connect(start)
    dialog.resize(360, dialog.sizeHint().height())
    dialog.open()


def _remove_view(window: "MainWindow", document: Document, frame: Frame) -> None:
    name = saved_name(frame.view.key)
    query = frame.searched.vocabulary.views[name]

    def work(_: Progress) -> Notice:
        SavedViews(document.session).remove(name)
        return Notice(f"Removed the view “{name}”. Its search is now in the box, to change or save again.", "done")

    Errand(window, "Remove the view", work, lambda: _show(window, document, frame.views[0].key, query))


def _why_not_save(window: "MainWindow", document: Document, frame: Frame) -> str:
    if document.session.is_locked:
        return _LOCKED
    if not document.view.lens.query.strip():
        return "Type a search first."
    is_wrong = frame.searched.mistake and frame.lens.query == document.view.lens.query
    return "Mend the search first." if is_wrong else frame.searched.views_fault


def _why_not_remove(window: "MainWindow", document: Document, frame: Frame) -> str:
    if document.session.is_locked:
        return _LOCKED
    return "" if saved_name(frame.view.key) else "Choose a saved view in the sidebar first."


def _on_frame(
    name: str,
    title: str,
    menu: str,
    run: Callable[["MainWindow", Document, Frame], object],
    why_not: Callable[["MainWindow", Document, Frame], str],
    about: str,
    shortcuts: tuple[str, ...] = (),
    starts_group: bool = False,
) -> Command:
    def run_if_loaded(window: "MainWindow") -> None:
        if (document := window.document) and (frame := document.view.frame):
            run(window, document, frame)

    def reason(window: "MainWindow") -> str:
        if (document := window.document) is None:
            return NO_STORE
        frame = document.view.frame
        return why_not(window, document, frame) if frame and frame.snapshot.complete else "The store is not loaded yet."

    return Command(name, title, menu, run_if_loaded, shortcuts, "", reason, lambda _: about, starts_group=starts_group)


COMMANDS = (
    _on_frame(
        "export-view",
        "Export the view…",
        "&File",
        _export_view,
        lambda _, __, frame: "" if len(frame.order) else "The table is empty.",
        "Save the rows of the table as CSV or JSON.",
        ("Ctrl+Shift+E",),
        starts_group=True,
    ),
    _on_frame(
        "export-plot",
        "Export a plot…",
        "&File",
        _export_plot,
        lambda _, document, __: "" if document.session.format.strength_name else "This store has no plots.",
        "Save a plot as PNG or SVG.",
    ),
    _on_frame(
        "backup",
        "Back up the store…",
        "&File",
        _back_up,
        lambda _, document, __: backup.why_no_backup(document.session),
        "Copy its SQLite file safely, even while the host writes.",
    ),
    _on_frame(
        "save-view",
        "Save the search as a view…",
        "&Edit",
        _save_view,
        _why_not_save,
        "List it in the sidebar, with its count.",
        ("Ctrl+S",),
    ),
    _on_frame(
        "remove-view",
        "Remove the saved view",
        "&Edit",
        _remove_view,
        _why_not_remove,
        "Its items stay, and its search goes back into the box.",
    ),
)
