"""The dialogs about a store's history as a whole: clearing it, and saying which store it belongs to."""

from itertools import islice

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QMessageBox, QPlainTextEdit, QRadioButton, QWidget

from ebbscope.app.services.clear_history import WHAT_STAYS, ClearPlan
from ebbscope.app.services.store_identity import Question
from ebbscope.app.window.actions.action_runner import ActionRunner
from ebbscope.models.core import instants
from ebbscope.models.core.wording import printable, with_rest_counted
from ebbscope.ui.widgets.builders import Dialog, as_date, button, column, date_edit, label, message_box, row

_MAX_LISTED = 500
_DEFAULT_DAYS_KEPT = 30


class ClearHistoryDialog(Dialog):
    """Lets the user clear all of the history or its older part, and lists the steps that would be lost."""

    def __init__(self, parent: QWidget, actions: ActionRunner, everything: ClearPlan) -> None:
        super().__init__(parent.window(), "Clear history")
        self._everything = self._chosen = everything
        self.older, self.all = QRadioButton("Steps &older than"), QRadioButton("&All steps")
        self.older.setChecked(True)
        self.date = date_edit("Clear what is older than this date", QDate.currentDate().addDays(-_DEFAULT_DAYS_KEPT))
        self.steps = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.steps.setAccessibleName("The steps that would be cleared")
        self.loss = label(wrap=True)
        self.clear, cancel = button("&Clear permanently"), self.cancel_button()
        cancel.setDefault(True)
        about = f"Ebbscope keeps what you change or delete, so that you can undo and restore it. {WHAT_STAYS}"
        about = f"{about} {everything.not_cleared}".strip()
        parts = (
            label("Clear history", "title"),
            label(about, "muted", wrap=True),
            row(self.older, self.date, self.all, None),
        )
        self.setLayout(
            column(*parts, self.steps, self.loss, row(None, self.clear, cancel), margins=(16, 14, 16, 14), spacing=8)
        )
        self.resize(640, 420)
        self.older.toggled.connect(self._show_choice)
        self.date.dateChanged.connect(self._show_choice)
        self.clear.clicked.connect(self.accept)
        self.accepted.connect(lambda: actions.clear_history(self._chosen))
        self._show_choice()

    def _show_choice(self) -> None:
        before = instants.start_of_day(as_date(self.date.date()))
        self._chosen = self._everything.only_before(before) if self.older.isChecked() else self._everything
        self.date.setEnabled(self.older.isChecked())
        lines = list(islice(self._chosen.lines, _MAX_LISTED))
        self.steps.setPlainText("\n".join(with_rest_counted(lines, len(self._chosen.steps))))
        nothing = "There is nothing to clear." if self._everything.is_empty else "Nothing is that old."
        self.loss.setText(nothing if self._chosen.is_empty else self._chosen.loss)
        self.clear.setEnabled(not self._chosen.is_empty)


def ask_which_store(parent: QWidget, actions: ActionRunner, question: Question) -> None:
    box = message_box(parent, "Is this the same store?", printable(f"{question.text} Is this the same store?"))
    box.setInformativeText(
        "If it is, its undo, pins and saved views apply here. If it is another store, such as a second clone, "
        "it starts a history of its own, and the old one is kept for its own store."
    )
    for title, is_same in (("The &same store", True), ("&Another store", False)):
        answer = box.addButton(title, QMessageBox.ButtonRole.ActionRole)
        answer.clicked.connect(lambda _=False, is_same=is_same: actions.answer(question, is_same))
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()
