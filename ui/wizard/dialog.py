"""The wizard that writes a profile for a SQLite file which Ebbscope does not know."""

from PySide6.QtWidgets import QLineEdit, QWidget

from ebbscope.app.window.wizard.controller import WizardController
from ebbscope.models.core.wording import one_line
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row, scroll_area, set_enabled
from ebbscope.ui.widgets.notice_bar import NoticeBar
from ebbscope.ui.widgets.theme import Theme

from .form import MappingForm
from .sample import SamplePane

_FORM_WIDTH = 430
_HINT = "Ebbscope has guessed the columns. Correct them until the rows look right. Saving does not change the store."


class WizardDialog(Dialog):
    """The user corrects the guess on the left, sees the resulting rows on the right, and saves the profile."""

    def __init__(self, parent: QWidget, state: WizardController, theme: Theme) -> None:
        super().__init__(parent, f"Describe {one_line(state.path.name, 60)}")
        self._state = state
        self.form = MappingForm(state)
        self._scroll = scroll_area()
        self._scroll.setFixedWidth(_FORM_WIDTH)
        self._scroll.setWidget(self.form)
        self.sample = SamplePane(theme)
        self.problem = NoticeBar(theme, {})
        self.name = QLineEdit()
        self.name.setAccessibleName("Name of the profile")
        self.name.setFixedWidth(200)
        self.note = label(role="muted", wrap=True)
        self.cancel, self.save = self.cancel_button(), button("Save and open", "primary")
        footer = row(label("Save as"), self.name, self.note, self.cancel, self.save, stretch={self.note: 1})
        hint = label(_HINT)
        middle = row(self._scroll, column(self.problem, self.sample, spacing=8), spacing=12)
        self.setLayout(column(hint, middle, footer, margins=(18, 14, 18, 14), spacing=12))
        self.resize_within_parent(1320, 700)
        self.name.textEdited.connect(state.rename)
        self.save.clicked.connect(state.save)
        self.finished.connect(state.close)
        state.changed.connect(self._draw)
        state.saved.connect(lambda *_: self.accept())
        self._draw()

    def _draw(self) -> None:
        state = self._state
        if state.mapping:
            self.form.show_mapping(state.mapping)
        if state.mapping and self.form.isHidden():
            self.form.show()
            self.form.table.setFocus()
            self.name.setText(state.name)
        self.form.setVisible(state.mapping is not None)
        self.name.setEnabled(state.mapping is not None)
        self.sample.show_sample(state.sample)
        if state.notice and not state.sample:
            self.sample.title.setText("There are no rows to show")
        self.problem.show_notice(state.notice)
        self.cancel.setEnabled(not state.is_saving)
        self.save.setText("Replace and open" if state.replaces else "Save and open")
        set_enabled(self.save, state.why_not_save, f"Save the profile in {state.folder}")
        replaced = "You have a profile of this name. It will be replaced, and a copy kept." if state.replaces else ""
        self.note.setText((state.why_not_save or replaced) if state.sample else "")

    def reject(self) -> None:
        if not self._state.is_saving:
            super().reject()
