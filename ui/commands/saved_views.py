"""The commands that save a search as a view, and remove one."""

from PySide6.QtWidgets import QInputDialog

from ebbscope.app.services.saved_views import SavedViews
from ebbscope.app.window.background.notices import Notice
from ebbscope.app.window.tab_controller import TabController
from ebbscope.app.window.table.view_result import ViewResult
from ebbscope.app.window.table.views import saved_key, saved_name
from ebbscope.models.core.progress import Progress
from ebbscope.ui.widgets.builders import input_dialog

from .command import Window, on_loaded_store, run_task

_LOCKED = "The store is opened read-only."


def _show_view(window: Window, tab: TabController, view: str, query: str) -> None:
    tab.view.update(query=query)
    tab.view.choose_view(view)
    window.show_query()


def _save_view(window: Window, tab: TabController, result: ViewResult) -> None:
    query = tab.view.options.query.strip()

    def start(typed: str) -> None:
        name = " ".join(typed.split())

        def work(progress: Progress) -> Notice:
            replaced = SavedViews(tab.session).save(name, query, result.snapshot, result.moment, progress)
            return Notice(
                f"Saved the view “{name}”." + (f" Its previous search was: {replaced}" if replaced else ""), "done"
            )

        run_task(window, "Save the view", work, lambda: _show_view(window, tab, saved_key(name), ""))

    dialog = input_dialog(window.window(), "Save the search as a view", "A name for it in the sidebar:", "Save")
    dialog.setInputMode(QInputDialog.InputMode.TextInput)
    dialog.textValueSelected.connect(start)
    dialog.resize(360, dialog.sizeHint().height())
    dialog.open()


def _remove_view(window: Window, tab: TabController, result: ViewResult) -> None:
    name = saved_name(result.view.key)
    query = result.searched.vocabulary.views[name]

    def work(_: Progress) -> Notice:
        SavedViews(tab.session).remove(name)
        return Notice(f"Removed the view “{name}”. Its search is now in the box, to change or save again.", "done")

    run_task(window, "Remove the view", work, lambda: _show_view(window, tab, result.views[0].key, query))


def _why_not_save(tab: TabController, result: ViewResult) -> str:
    if tab.session.is_locked:
        return _LOCKED
    if not tab.view.options.query.strip():
        return "Type a search first."
    is_wrong = result.searched.error and result.options.query == tab.view.options.query
    return "Fix the error in the search first." if is_wrong else result.searched.views_error


def _why_not_remove(tab: TabController, result: ViewResult) -> str:
    if tab.session.is_locked:
        return _LOCKED
    return "" if saved_name(result.view.key) else "Choose a saved view in the sidebar first."


COMMANDS = (
    on_loaded_store(
        "save-view",
        "Save the search as a view…",
        "&Edit",
        _save_view,
        _why_not_save,
        "List this search in the sidebar, with the number of items that match.",
        ("Ctrl+S",),
    ),
    on_loaded_store(
        "remove-view",
        "Remove the saved view",
        "&Edit",
        _remove_view,
        _why_not_remove,
        "Its items stay, and its search goes back into the box.",
    ),
)
