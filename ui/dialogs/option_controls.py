"""A control for each option of an action."""

import re
from functools import partial
from os.path import commonprefix

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from ebbscope.app.window.actions.previews import Preview
from ebbscope.models.core.plan import OptionValue
from ebbscope.models.core.wording import one_line
from ebbscope.models.formats.common.interface import Option
from ebbscope.ui.widgets.builders import column, label, row

_LINE_MARK = "\u2029"
_ABOUT_MASKS = "A mask stands for a stored secret. Leave it to keep the secret, or delete it to remove the secret."


def _keep_line_ends(before: str, shown: str) -> str:
    """Returns the edited text with its original line ends.

    Qt shows every kind of line end as one mark, so only the part that differs is taken from the widget.
    """
    letters = re.findall(r"\r\n|.", before, re.DOTALL)
    was_shown = "".join(_LINE_MARK if letter[0] in "\r\n" else letter for letter in letters)
    head = len(commonprefix([was_shown, shown]))  # noqa: RUF071
    tail = len(commonprefix([was_shown[head:][::-1], shown[head:][::-1]]))  # noqa: RUF071
    typed = shown[head : len(shown) - tail].replace(_LINE_MARK, "\n").replace("\u2028", "\n")
    return "".join([*letters[:head], typed, *letters[len(letters) - tail :]])


class OptionControls(QWidget):
    """The options of an action in its preview. `values` holds those that have been set."""

    changed = Signal()

    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self.values: dict[str, OptionValue] = dict(preview.options)
        self._prefilled = preview.proposal.prefilled
        self.named: dict[str, QWidget] = {}
        form, inline = QFormLayout(), row()
        form.setSpacing(8)
        for option in preview.proposal.action.options:
            choices = preview.choices.get(option.name, ())
            if not preview.proposal.offers(option) or (option.choices_from and not choices):
                continue
            control = self.named[option.name] = self._control(option, choices)
            control.setAccessibleName(option.label)
            if option.is_free_text:
                form.addRow(option.label, control)
            else:
                for widget in [control] if isinstance(control, QCheckBox) else [label(option.label), control]:
                    inline.addWidget(widget)
                inline.addSpacing(10)
        if preview.proposal.form.has_masks:
            inline.addWidget(label(_ABOUT_MASKS, "muted"))
        inline.addStretch()
        self.setLayout(column(form, inline))

    def _set(self, name: str, value: OptionValue) -> None:
        self.values[name] = value
        self.changed.emit()

    def _control(self, option: Option, store_choices: tuple[str, ...]) -> QWidget:
        change = partial(self._set, option.name)
        start = self.values.get(option.name, self._prefilled.get(option.name, option.default))
        if isinstance(start, bool):
            box = QCheckBox(option.label)
            box.setChecked(start)
            box.toggled.connect(change)
            return box
        if not isinstance(start, str):
            is_fine = option.most <= 1 or start < 1
            spin = QDoubleSpinBox(decimals=3 if is_fine else 0, maximum=option.most)
            spin.setSingleStep(0.01 if is_fine else 10)
            spin.setValue(start)
            spin.valueChanged.connect(change)
            return spin
        if option.multiline:
            text = QPlainTextEdit(tabChangesFocus=True)
            text.setPlainText(start)
            text.moveCursor(QTextCursor.MoveOperation.End)
            text.setFixedHeight(5 * self.fontMetrics().lineSpacing())
            text.textChanged.connect(
                lambda: change(_keep_line_ends(str(self.values.get(option.name, start)), text.document().toRawText()))
            )
            return text
        if option.is_free_text:
            line = QLineEdit(start)
            line.textChanged.connect(change)
            return line
        words, combo = option.choices or ("", *store_choices), QComboBox()
        combo.addItems([one_line(word, 60) or "All" for word in words])
        combo.setCurrentIndex(words.index(start))
        combo.currentIndexChanged.connect(lambda index: change(words[index]))
        return combo
