"""Asks before the sentence model is downloaded, and offers a folder of the user's own instead."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ebbscope.app.services.sentence_model import VARIABLE, downloaded_folder, named_folder
from ebbscope.app.window.panels.findings import Findings
from ebbscope.models.core.wording import printable
from ebbscope.models.findings.similar import download
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row, set_enabled

_PURPOSE = (
    "A sentence model finds reworded copies and likely conflicts. It runs on this computer, and no text of your store "
    "is sent anywhere."
)
_OWN = "For other languages, choose a folder that holds a multilingual model: a tokenizer.json and an .onnx file."


class SentenceModelDialog(Dialog):
    """`problem` says why the model that was tried cannot be used, if one was."""

    def __init__(self, parent: QWidget, findings: Findings, problem: str = "") -> None:
        super().__init__(parent.window(), "Compare by meaning")
        self._findings = findings
        standard = f"The standard model is {download.ABOUT}. It is downloaded once, into {downloaded_folder().parent}."
        in_use = f"You have chosen the model in {folder}." if (folder := named_folder()) else ""
        texts = filter(None, [problem, _PURPOSE, standard, _OWN, in_use])
        self.own, cancel = button("Choose a &folder…"), self.cancel_button()
        is_there = download.is_intact(downloaded_folder())
        self.standard = button("&Use the standard model" if is_there else "&Download", "primary")
        for control in (self.own, self.standard):
            set_enabled(control, f"{VARIABLE} names the model." if os.environ.get(VARIABLE) else "")
        self.text = label(printable("\n\n".join(texts)), wrap=True)
        buttons = row(self.own, None, cancel, self.standard)
        heading = label("Choose a sentence model", "title", scale=1.25)
        self.setLayout(column(heading, self.text, buttons, margins=(18, 14, 18, 14), spacing=12))
        self.setMinimumWidth(560)
        cancel.setFocus()
        self.own.clicked.connect(self._choose_folder)
        self.standard.clicked.connect(lambda: self._use(None, may_download=not is_there))

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose the folder of a sentence model"):
            self._use(Path(name))

    def _use(self, folder: Path | None, may_download: bool = False) -> None:
        self.accept()
        self._findings.use_model(folder, may_download)
