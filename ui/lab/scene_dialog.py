"""Asks for the title and the sentence of a scene."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from ...app.lab.bench import Bench
from ...app.lab.scenes import LONGEST_NAME, LONGEST_SENTENCE, Scene, tidied
from ...app.lab.shelf import Shelf
from ..widgets import button, column, label, row


class SceneDialog(QDialog):
    """It stays open until the scene is on disk, so that a refusal loses nothing that was typed."""

    def __init__(self, parent: QWidget, bench: Bench, shelf: Shelf) -> None:
        super().__init__(parent)
        self._bench, self._shelf = bench, shelf
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Save the scene")
        own = shelf.named(bench.scene.name) if bench.scene else None
        self.name = QLineEdit(own.name if own else "", maxLength=LONGEST_NAME)
        self.sentence = QLineEdit(own.sentence if own else "", maxLength=LONGEST_SENTENCE)
        self.sentence.setPlaceholderText("What should the room see in it?")
        form = QFormLayout()
        form.addRow("&Title", self.name)
        form.addRow("&Sentence", self.sentence)
        self.remark = label(role="muted", wrap=True)
        self.save, cancel = button("Save", "primary"), button("Cancel")
        self.save.setDefault(True)
        about = label("A scene keeps this tab as it is set: curves, sliders, recalls and time.", wrap=True)
        self.setLayout(column(about, form, self.remark, row(None, cancel, self.save), margins=(16,) * 4, spacing=10))
        self.setMinimumWidth(600)
        self.name.textChanged.connect(self._check)
        self.save.clicked.connect(self._save)
        cancel.clicked.connect(self.reject)
        self._check()

    def _check(self) -> None:
        why_not, replaces = self._shelf.why_not_named(self.name.text()), self._shelf.named(self.name.text())
        self.remark.setText(why_not or ("This replaces your scene of that name." if replaces else ""))
        self.save.setText("Replace" if replaces else "Save")
        self.save.setEnabled(not why_not)

    def _save(self) -> None:
        self._shelf.save(Scene(tidied(self.name.text()), tidied(self.sentence.text()), self._bench.setup))

    def show_problem(self, text: str) -> None:
        self.remark.setText(text)
        self.adjustSize()
