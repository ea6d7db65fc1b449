"""Asks for the title and the sentence of a scene."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from ebbscope.app.lab.controller import LabController
from ebbscope.app.lab.saved_scenes import SavedScenes
from ebbscope.app.lab.scenes import MAX_NAME_LENGTH, MAX_SENTENCE_LENGTH, Scene, tidied
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row


class SceneDialog(Dialog):
    """The dialog stays open until the scene is saved, so that an error loses nothing that was typed."""

    def __init__(self, parent: QWidget, controller: LabController, saved_scenes: SavedScenes) -> None:
        super().__init__(parent, "Save the scene")
        self._controller, self._saved_scenes = controller, saved_scenes
        own = saved_scenes.named(controller.scene.name) if controller.scene else None
        self.name = QLineEdit(own.name if own else "", maxLength=MAX_NAME_LENGTH)
        self.sentence = QLineEdit(own.sentence if own else "", maxLength=MAX_SENTENCE_LENGTH)
        self.sentence.setPlaceholderText("What should the audience notice?")
        form = QFormLayout()
        form.addRow("&Title", self.name)
        form.addRow("&Sentence", self.sentence)
        self.remark = label(role="muted", wrap=True)
        self.save, cancel = button("Save", "primary"), self.cancel_button()
        self.save.setDefault(True)
        about = label("A scene saves this tab's settings, so that you can open or present them later.", wrap=True)
        self.setLayout(column(about, form, self.remark, row(None, cancel, self.save), margins=(16,) * 4, spacing=10))
        self.setMinimumWidth(600)
        self.name.textChanged.connect(self._check)
        self.save.clicked.connect(self._save)
        self._check()

    def _check(self) -> None:
        name = self.name.text()
        why_not, replaces = self._saved_scenes.why_not_named(name), self._saved_scenes.named(name)
        self.remark.setText(why_not or ("This replaces your scene of that name." if replaces else ""))
        self.save.setText("Replace" if replaces else "Save")
        self.save.setEnabled(not why_not)

    def _save(self) -> None:
        self._saved_scenes.save(Scene(tidied(self.name.text()), tidied(self.sentence.text()), self._controller.setup))

    def show_problem(self, text: str) -> None:
        self.remark.setText(text)
        self.adjustSize()
