"""The commands that take data out of a store: exports, copied rows and backups."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QLabel, QTextEdit

from ebbscope.app.export import backup, records
from ebbscope.app.export.output_file import require_outside
from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.copied_rows import MAX_ROWS, copied_rows
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.secrets import active_masking, always_masked
from ebbscope.models.core.wording import counted, one_line
from ebbscope.ui.dialogs.files import ask_where_to_save
from ebbscope.ui.widgets.builders import input_dialog

from .command import Window, on_loaded_store, run_task, sessions_of

_SEARCHING = "The search has not finished yet."


def _save(
    window: Window,
    doing: str,
    name: str,
    kinds: dict[str, str],
    writer: Callable[[Path], Callable[[Progress], Notice]],
) -> None:
    """Asks for a file name and writes the file. `writer` runs on the GUI thread, and returns the background job."""
    masking = active_masking()  # another tab may be in front by the time a name is chosen

    def start(path: Path) -> None:
        sessions, write = sessions_of(window), writer(path)

        def work(progress: Progress) -> Notice:
            require_outside(path, sessions)
            return write(progress)

        with masking.active():
            run_task(window, doing, work)

    ask_where_to_save(window.window(), doing, name, kinds, start)


def _export_rows(window: Window, tab: TabController, result: ViewResult, rows: Ints, doing: str, title: str) -> None:
    def write(path: Path, progress: Progress) -> Notice:
        records.export_items(path, tab.session, result.snapshot, result.moment, rows, progress)
        return Notice(f"Exported {counted(len(rows), 'item')} to {path}", "done")

    _save(window, doing, f"{backup.stem_of(tab.session)} {title}", records.KINDS, lambda path: partial(write, path))


def _export_view(window: Window, tab: TabController, result: ViewResult) -> None:
    _export_rows(window, tab, result, result.order, "Export the view", one_line(always_masked(result.view.title), 60))


def _export_selection(window: Window, tab: TabController, result: ViewResult) -> None:
    rows = result.order[tab.view.marked[result.order]]
    _export_rows(window, tab, result, rows, "Export the selection", "selection")


def _copy(window: Window, tab: TabController, result: ViewResult) -> None:
    """Qt gives Ctrl+C to this command even while text that cannot be edited is selected, as in the inspector."""
    focused = window.window().focusWidget()
    if isinstance(focused, QTextEdit) and focused.textCursor().hasSelection():
        focused.copy()
    elif isinstance(focused, QLabel) and focused.hasSelectedText():
        QApplication.clipboard().setText(focused.selectedText())
    elif len(tab.view.selection) > MAX_ROWS:
        text = f"Nothing was copied, because the limit is {MAX_ROWS:,} rows. Use File ▸ Export the selection."
        window.toast.show_notice(Notice(text, "warn"))
    elif window.page:
        rows, columns = result.order[tab.view.marked[result.order]], window.page.table.shown_columns

        def take(text: str) -> None:
            QApplication.clipboard().setText(text)
            window.toast.show_notice(Notice(f"Copied {counted(len(rows), 'row')}.", "done"))

        tab.lookup_worker.run(
            lambda _: copied_rows(tab.session.store, result, rows, columns),
            take,
            lambda error: window.toast.show_notice(Notice(str(error), "error")),
        )


def _back_up(window: Window, tab: TabController, _: ViewResult) -> None:
    session = tab.session

    def write(path: Path, progress: Progress) -> Notice:
        backup.back_up(session, path, replace=True, progress=progress)  # the dialog has asked
        return Notice(" ".join([f"Backed up to {path}.", *backup.left_out(session)]), "done")

    kinds = {"db": "SQLite database"}
    _save(window, "Back up the store", backup.usual_name(session), kinds, lambda path: partial(write, path))


def _export_plot(window: Window, tab: TabController, _: ViewResult) -> None:
    from ebbscope.ui.plots.export import KINDS, export_of, plots_in_sight  # brings pyqtgraph

    plots = {plot.accessibleName(): plot for plot in plots_in_sight(window.window())}

    def ask(title: str) -> None:
        name = f"{backup.stem_of(tab.session)} {title}"
        _save(window, "Export the plot", name, KINDS, partial(export_of, plots[title]))

    if not plots:
        window.toast.show_notice(Notice("No plot is shown. Choose a view in the sidebar first."))
    elif len(plots) == 1:
        ask(*plots)
    else:
        dialog = input_dialog(window.window(), "Export a plot", "Which plot?", "Export…")
        dialog.setComboBoxItems(list(plots))
        dialog.textValueSelected.connect(ask)
        dialog.open()


def _why_not_export_view(tab: TabController, result: ViewResult) -> str:
    if tab.view.is_searching:
        return _SEARCHING
    return "" if len(result.order) else "The table is empty."


def _why_not_take_selection(tab: TabController, _: ViewResult) -> str:
    if tab.view.is_searching:
        return _SEARCHING
    return "" if len(tab.view.selection) else "Select some rows first."


COMMANDS = (
    on_loaded_store(
        "export-view",
        "Export the view…",
        "&File",
        _export_view,
        _why_not_export_view,
        "Save the rows of the table as CSV or JSON.",
        ("Ctrl+Shift+E",),
        starts_group=True,
    ),
    on_loaded_store(
        "export-selection",
        "Export the selection…",
        "&File",
        _export_selection,
        _why_not_take_selection,
        "Save the selected rows, with their ids, as CSV or JSON.",
    ),
    on_loaded_store(
        "export-plot",
        "Export a plot…",
        "&File",
        _export_plot,
        lambda tab, _: "" if tab.session.format.strength_name else "This store has no plots.",
        "Save a plot as PNG or SVG.",
    ),
    on_loaded_store(
        "backup",
        "Back up the store…",
        "&File",
        _back_up,
        lambda tab, _: backup.why_no_backup(tab.session),
        "Copy its SQLite file safely, even while the agent is writing.",
    ),
    on_loaded_store(
        "copy-rows",
        "Copy rows",
        "&Edit",
        _copy,
        _why_not_take_selection,
        f"Copy up to {MAX_ROWS:,} selected rows for a spreadsheet, with secrets masked.",
        ("Ctrl+C",),
    ),
)
