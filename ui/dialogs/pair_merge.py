"""Lets the user write the one item that takes the place of a pair."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.masked_form import MaskedForm
from ebbscope.models.core.secrets import require_unmasked
from ebbscope.models.core.wording import printable
from ebbscope.models.formats.common.interface import Option
from ebbscope.ui.widgets.builders import Dialog, button, column, label, row

_ABOUT = "The right item gets this text, and the left one is pruned. It starts with both, so delete what is repeated."


class MergeDialog(Dialog):
    """Has a field for each text that a merge can write. Secrets are masked in it, and put back on saving."""

    def __init__(
        self, parent: QWidget, draft: Mapping[Option, str], chosen: Callable[[dict[str, str]], object]
    ) -> None:
        super().__init__(parent, "Merge")
        self._form, self._chosen = MaskedForm({option.name: text for option, text in draft.items()}), chosen
        self.fields: dict[str, QPlainTextEdit] = {}
        parts: list[QWidget] = [label(_ABOUT, "muted", wrap=True)]
        for option in draft:
            field = self.fields[option.name] = QPlainTextEdit(tabChangesFocus=True)
            field.setPlainText(str(self._form.shown[option.name]))
            field.setAccessibleName(option.label)
            if not option.multiline:
                field.setMaximumHeight(4 * self.fontMetrics().lineSpacing())
            parts += [label(option.label, "title"), field]
        self.problem = label(wrap=True)
        cancel, self.merge = self.cancel_button(), button("Merge (Ctrl+Enter)", "primary")
        self.merge.clicked.connect(self._merge)
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self).activated.connect(self._merge)
        self.setLayout(column(*parts, self.problem, row(None, cancel, self.merge), margins=(16, 14, 16, 14), spacing=6))
        self.resize(640, 200 + 80 * len(self.fields))
        next(iter(self.fields.values())).setFocus()

    def _merge(self) -> None:
        typed = {name: field.toPlainText() for name, field in self.fields.items()}
        try:
            values = {name: str(value) for name, value in self._form.restored(typed).items()}
            for value in values.values():
                require_unmasked(value)
            if not next(iter(values.values())).strip():
                raise EbbscopeError("The text is empty.")
        except EbbscopeError as error:
            self.problem.setText(printable(str(error)))
        else:
            self.accept()
            self._chosen(values)
